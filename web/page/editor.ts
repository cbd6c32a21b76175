import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import type { Diagnostic, Span } from "../lib/index.js";
import { element } from "./dom.js";
import { classesOf, highlighting, idAtCursor, type Place, syntax, withLineFeeds } from "./syntax.js";

/** How many characters of a line are quoted outside the editor. */
const LONGEST_QUOTE = 200;

export class Editor {
  private readonly view: EditorView;
  private readonly extensions: Extension;

  /** `undoPastStart` is called for an undo when there is nothing left to undo, and says whether it did something. */
  constructor(parent: HTMLElement, listener: { edited(): void; moved(): void; undoPastStart(): boolean }) {
    this.extensions = [
      syntax,
      highlighting,
      EditorState.lineSeparator.of("\n"),
      EditorView.clipboardInputFilter.of(withLineFeeds),
      history(),
      search({ top: true }),
      lintGutter(),
      lineNumbers(),
      highlightSpecialChars(),
      this.navigation(),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      keymap.of([{ key: "Mod-z", run: listener.undoPastStart }]),
      EditorView.contentAttributes.of({ "aria-label": "SPIR-V assembly" }),
      // A dropped file is opened, not pasted.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) listener.edited();
        else if (update.selectionSet) listener.moved();
      }),
    ];
    this.view = new EditorView({ parent, extensions: this.extensions });
  }

  private navigation(): Extension {
    const mousedown = (event: MouseEvent, view: EditorView) => {
      const position = event.ctrlKey || event.metaKey ? view.posAtCoords(event) : null;
      return position !== null && this.goToDefinition(this.source.idAt(position));
    };
    const hover = hoverTooltip((_, position) => {
      const name = this.source.idAt(position);
      const definition = name === undefined ? undefined : this.source.definition(name);
      if (!definition || (definition.from <= position && position <= definition.to)) return null;
      return { pos: position, above: true, create: () => ({ dom: element("div", "peek", this.quote(definition)) }) };
    });
    const keys = ["F12", "Mod-Enter"].map((key) => ({ key, run: () => this.goToDefinition(this.followed) }));
    return [EditorView.domEventHandlers({ mousedown }), hover, keymap.of(keys)];
  }

  get source() {
    return this.view.state.field(syntax);
  }

  /** The id under the cursor. */
  get followed(): string | undefined {
    return idAtCursor(this.view.state);
  }

  /** The function and the block of the cursor's line. */
  get place(): Place | undefined {
    const { doc, selection } = this.view.state;
    return this.source.placeAt(doc.lineAt(selection.main.head).to);
  }

  /** Starts afresh on `text`, which does not count as an edit. */
  open(text: string): void {
    this.view.setState(EditorState.create({ doc: withLineFeeds(text), extensions: this.extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  select({ from, to }: Span): void {
    // The text may have shrunk since the span was found.
    const [anchor, head] = [Math.min(from, this.view.state.doc.length), Math.min(to, this.view.state.doc.length)];
    this.view.dispatch({ selection: { anchor, head }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  goToDefinition(name: string | undefined): boolean {
    const definition = name === undefined ? undefined : this.source.definition(name);
    if (definition) this.select(definition);
    return definition !== undefined;
  }

  underline(diagnostics: Diagnostic[]): void {
    const marks = diagnostics.flatMap(({ span, severity, message }) => (span ? [{ ...span, severity, message }] : []));
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  lineNumber(span: Span): number {
    return this.view.state.doc.lineAt(span.from).number;
  }

  /** The line on which `span` starts, in colour. */
  quote(span: Span, followed?: string): HTMLElement {
    const [line, source, code] = [this.view.state.doc.lineAt(span.from), this.source, element("code", "")];
    let position = line.to - line.text.trimStart().length;
    const end = Math.min(line.to, position + LONGEST_QUOTE);
    for (const token of source.within({ from: position + 1, to: end - 1 })) {
      const [from, to] = [Math.max(token.from, position), Math.min(token.to, end)];
      const piece = element("span", classesOf(source, token, followed), source.text.slice(from, to));
      code.append(source.text.slice(position, from), piece);
      position = to;
    }
    return code;
  }
}
