import blur from "../../examples/blur.frag.spv";
import fullscreen from "../../examples/fullscreen.vert.spv";
import saxpy from "../../examples/saxpy.comp.spv";
import * as spirvkit from "../lib/index.js";
import wasm from "../wasm/spirvkit_bg.wasm";
import collatz from "./collatz.spvasm";
import { showReport, showVerdict } from "./diagnostics.js";
import { byId, download, note } from "./dom.js";
import { type Draft, Drafts } from "./drafts.js";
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
  private readonly examples = byId<HTMLSelectElement>("examples");
  private readonly editor: Editor = new Editor(byId("editor"), {
    edited: () => this.edited(),
    moved: () => this.moved(),
    undoPastStart: () => this.drafts.restoreLast(),
  });
  private readonly flow = new Flow({
    changed: () => this.showView(),
    chose: (label) => this.editor.goToDefinition(label),
  });
  private readonly drafts: Drafts = new Drafts({
    current: () => this.draft,
    restore: (draft) => this.restore(draft),
  });
  private name = "";
  /** The file that was disassembled. Until the text is edited, it is what is checked, since text hides some faults. */
  private original: Uint8Array | undefined;
  /** The text as it was opened or last saved. A restored draft has none. */
  private savedText: string | undefined = "";
  private view: (typeof VIEWS)[number] = "flow";
  private pause: number | undefined;

  constructor() {
    for (const { name, description } of spirvkit.targets()) {
      this.targets.append(Object.assign(new Option(name, name, false, name === FIRST_TARGET), { title: description }));
    }
    this.targets.addEventListener("change", () => this.refresh());
    this.offerViews();
    this.offerSaving();
    this.offerExamples();
    this.acceptFiles();
    const { interrupted } = this.drafts;
    if (interrupted) this.restore(interrupted);
    else this.openExample(FIRST_EXAMPLE);
  }

  /** The editor's text, if it has edits that are not saved. */
  private get draft(): Draft | undefined {
    const { text } = this.editor.source;
    return text === this.savedText ? undefined : { name: this.name, text };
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

  private offerViews(): void {
    for (const view of VIEWS) {
      const tab = byId(`${view}-tab`);
      tab.addEventListener("click", () => this.switchTo(view));
      tab.addEventListener("keydown", ({ key }) => {
        const other = view === "flow" ? "reflection" : "flow";
        if (key !== "ArrowLeft" && key !== "ArrowRight") return;
        byId(`${other}-tab`).focus();
        this.switchTo(other);
      });
    }
  }

  private offerSaving(): void {
    byId("save-text").addEventListener("click", () => {
      this.savedText = this.editor.source.text;
      download(`${this.stem}.spvasm`, this.savedText);
      this.drafts.store();
    });
    // A binary has neither the comments nor the names of the text, so this does not count as saving the edits.
    byId("save-binary").addEventListener("click", () => {
      download(`${this.stem}.spv`, spirvkit.toWords(this.input, { target: this.target }));
    });
  }

  private offerExamples(): void {
    this.examples.append(...[...EXAMPLES.keys()].map((name) => new Option(name)));
    this.examples.addEventListener("change", () => this.openExample(this.examples.value));
  }

  private openExample(name: string): void {
    this.open(name, EXAMPLES.get(name) ?? new Uint8Array());
    // The arrow keys go on from here.
    this.examples.value = name;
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
    if (!file) return;
    const isTooLarge = file.size > LARGEST_FILE_MIB << 20;
    if (another) showFileMessage("Open one file at a time.");
    else if (isTooLarge) showFileMessage(`${file.name} is larger than ${LARGEST_FILE_MIB} MiB.`);
    else this.open(file.name, new Uint8Array(await file.arrayBuffer()));
  }

  /** A file that has no text to show leaves the editor as it is. */
  private open(name: string, bytes: Uint8Array): void {
    const isText = spirvkit.isAssembly(bytes);
    let text: string;
    try {
      text = isText ? new TextDecoder().decode(bytes) : spirvkit.disassemble(bytes, { lenient: true });
    } catch (error) {
      showFileMessage(`${name} was not opened: ${reason(error)}`);
      return;
    }
    this.replaceText(name, text, isText ? undefined : bytes);
    if (text.includes("\ufffd")) {
      showFileMessage(`${name} has bytes that are not UTF-8. The text has U+FFFD for them, and is saved that way.`);
    }
    // The editor has its own line ends.
    this.savedText = this.editor.source.text;
    this.refresh();
  }

  private restore({ name, text }: Draft): void {
    this.replaceText(name, text, undefined);
    this.savedText = undefined;
    this.refresh();
  }

  private replaceText(name: string, text: string, original: Uint8Array | undefined): void {
    this.drafts.setCurrentAside();
    this.name = name;
    this.original = original;
    this.examples.value = "";
    this.editor.open(text);
    this.flow.reset();
    byId("reflection").replaceChildren();
    showFileMessage("");
  }

  private edited(): void {
    this.original = undefined;
    // So that the example can be chosen again.
    this.examples.value = "";
    clearTimeout(this.pause);
    this.pause = window.setTimeout(() => {
      this.flow.follow(this.editor.place);
      this.refresh();
    }, TYPING_PAUSE_MS);
  }

  private moved(): void {
    showUses(this.editor);
    this.flow.follow(this.editor.place);
  }

  private refresh(): void {
    const { editor, original, target } = this;
    byId("name").textContent = this.name;
    byId("form").textContent = original
      ? `disassembled from ${original.length.toLocaleString("en")} bytes`
      : "assembly";
    showReport(spirvkit.lint(editor.source.text, { target, original }), target, editor);
    showUses(editor);
    this.drafts.store();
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

  /** While the text has a typing mistake, the view keeps what it last showed, and says so. */
  private showView(): void {
    const { input, view } = this;
    byId("outdated").replaceChildren();
    try {
      if (view === "flow") this.flow.show(input);
      else this.showReflection();
    } catch (error) {
      if (!(error instanceof spirvkit.SpirvError)) throw error;
      const hasContent = view === "flow" ? this.flow.hasPicture : byId("reflection").querySelector("table") !== null;
      if (hasContent) byId("outdated").textContent = `From before the last edits: ${reason(error)}`;
      else if (view === "flow") this.flow.say(`No picture: ${reason(error)}`);
      else byId("reflection").replaceChildren(note(`No reflection: ${reason(error)}`));
    }
  }

  private showReflection(): void {
    const { input, editor } = this;
    const follow = (name: string) => editor.goToDefinition(name);
    byId("reflection").replaceChildren(tables(spirvkit.reflect(input), spirvkit.globalNames(input), follow));
  }
}

function showFileMessage(text: string): void {
  byId("file-message").textContent = text;
}

function reason(error: unknown): string {
  if (error instanceof spirvkit.SpirvError) return error.report.diagnostics[0]?.message ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

// Whatever goes wrong takes the verdict's place, so that an old verdict never passes for a new one.
addEventListener("error", (event) => event.error && showVerdict("error", `Failed: ${reason(event.error)}`));
addEventListener("unhandledrejection", (event) => showVerdict("error", `Failed: ${reason(event.reason)}`));

spirvkit.init(wasm).then(() => new Page());
