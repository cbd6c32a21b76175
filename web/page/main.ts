import blur from "../../examples/blur.frag.spv";
import fullscreen from "../../examples/fullscreen.vert.spv";
import saxpy from "../../examples/saxpy.comp.spv";
import * as spirvkit from "../lib/index.js";
import wasm from "../wasm/spirvkit_bg.wasm";
import collatz from "./collatz.spvasm";
import { showReport, showVerdict } from "./diagnostics.js";
import { byId, download, note } from "./dom.js";
import { Editor } from "./editor.js";
import { Flow } from "./flow.js";
import { tables } from "./tables.js";
import { showUses } from "./uses.js";

const FIRST_EXAMPLE = "collatz.spvasm";
const EXAMPLES = new Map([
  [FIRST_EXAMPLE, new TextEncoder().encode(collatz)],
  ["blur.frag.spv", blur],
  ["fullscreen.vert.spv", fullscreen],
  ["saxpy.comp.spv", saxpy],
]);
const FIRST_TARGET: spirvkit.Target = "vulkan1.3";
const TYPING_PAUSE_MS = 200;
/** Far above real modules. The page holds several copies of a text that is a few times larger. */
const LARGEST_FILE_MIB = 32;
const VIEWS = ["flow", "reflection"] as const;

class Page {
  private readonly targets = byId<HTMLSelectElement>("target");
  private readonly editor = new Editor(byId("editor"), {
    edited: () => this.edited(),
    moved: () => showUses(this.editor),
  });
  private readonly flow = new Flow({
    changed: () => this.showView(),
    chose: (label) => this.editor.goToDefinition(label),
  });
  private name = "";
  /** The file that was disassembled. Until the text is edited, it is what is checked, since text hides some faults. */
  private original: Uint8Array | undefined;
  private view: (typeof VIEWS)[number] = "flow";
  private pause: number | undefined;

  constructor() {
    for (const { name, description } of spirvkit.targets()) {
      this.targets.append(Object.assign(new Option(name, name, false, name === FIRST_TARGET), { title: description }));
    }
    this.targets.addEventListener("change", () => this.refresh());
    for (const view of VIEWS) byId(`${view}-tab`).addEventListener("click", () => this.switchTo(view));
    byId("save-text").addEventListener("click", () => download(`${this.stem}.spvasm`, this.editor.source.text));
    byId("save-binary").addEventListener("click", () => {
      download(`${this.stem}.spv`, spirvkit.toWords(this.input, { target: this.target }));
    });
    this.offerExamples();
    this.acceptFiles();
  }

  private get input(): spirvkit.Input {
    return this.original ?? this.editor.source.text;
  }

  private get target(): spirvkit.Target {
    return this.targets.value as spirvkit.Target;
  }

  private get stem(): string {
    return this.name.replace(/\.(spv|spvasm|txt)$/, "");
  }

  private offerExamples(): void {
    const examples = byId<HTMLSelectElement>("examples");
    const openExample = (name: string) => {
      this.open(name, EXAMPLES.get(name) ?? new Uint8Array());
      examples.value = "";
    };
    examples.append(...[...EXAMPLES.keys()].map((name) => new Option(name)));
    examples.addEventListener("change", () => openExample(examples.value));
    openExample(FIRST_EXAMPLE);
  }

  private acceptFiles(): void {
    const picker = byId<HTMLInputElement>("file");
    byId("open").addEventListener("click", () => picker.click());
    picker.addEventListener("change", async () => {
      await this.openFiles(picker.files);
      // So that choosing the same file again reads it again.
      picker.value = "";
    });
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, async (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop") await this.openFiles(event.dataTransfer.files);
      });
    }
  }

  private async openFiles(files: FileList | null): Promise<void> {
    const [file, another] = files ?? [];
    if (another) throw new Error("open one file at a time");
    if (!file) return;
    if (file.size > LARGEST_FILE_MIB << 20) throw new Error(`${file.name} is larger than ${LARGEST_FILE_MIB} MiB`);
    this.open(file.name, new Uint8Array(await file.arrayBuffer()));
  }

  private open(name: string, bytes: Uint8Array): void {
    const isText = spirvkit.isAssembly(bytes);
    this.name = name;
    this.original = isText ? undefined : bytes;
    this.editor.open(
      isText
        ? new TextDecoder().decode(bytes)
        : (ifReadable(() => spirvkit.disassemble(bytes, { lenient: true })) ?? ""),
    );
    this.flow.reset();
    this.refresh();
  }

  private edited(): void {
    this.original = undefined;
    clearTimeout(this.pause);
    this.pause = window.setTimeout(() => this.refresh(), TYPING_PAUSE_MS);
  }

  private refresh(): void {
    const { editor, original, target } = this;
    byId("name").textContent = this.name;
    byId("form").textContent = original
      ? `disassembled from ${original.length.toLocaleString("en")} bytes`
      : "assembly";
    showReport(spirvkit.lint(editor.source.text, { target, original }), target, editor);
    showUses(editor);
    this.showView();
  }

  private switchTo(chosen: (typeof VIEWS)[number]): void {
    this.view = chosen;
    for (const view of VIEWS) {
      byId(`${view}-tab`).ariaSelected = String(view === chosen);
      byId(view).hidden = view !== chosen;
    }
    byId("flow-tools").hidden = chosen !== "flow";
    this.showView();
  }

  private showView(): void {
    const { input } = this;
    const follow = (id: number) => this.editor.goToDefinition(spirvkit.idName(input, id));
    try {
      if (this.view === "flow") this.flow.show(input);
      else byId("reflection").replaceChildren(tables(spirvkit.reflect(input), follow));
    } catch (error) {
      if (!(error instanceof spirvkit.SpirvError)) throw error;
      if (this.view === "flow") this.flow.say(`No picture: ${reason(error)}`);
      else byId("reflection").replaceChildren(note(`No reflection: ${reason(error)}`));
    }
  }
}

/** The result of `job`, unless the input is at fault, which the diagnostics then say. */
function ifReadable<T>(job: () => T): T | undefined {
  try {
    return job();
  } catch (error) {
    if (error instanceof spirvkit.SpirvError) return undefined;
    throw error;
  }
}

function reason(error: unknown): string {
  if (error instanceof spirvkit.SpirvError) return error.report.diagnostics[0]?.message ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

// Whatever goes wrong takes the verdict's place, so that an old verdict never passes for a new one.
addEventListener("error", (event) => event.error && showVerdict("error", `Failed: ${reason(event.error)}`));
addEventListener("unhandledrejection", (event) => showVerdict("error", `Failed: ${reason(event.reason)}`));

spirvkit.init(wasm).then(() => new Page());
