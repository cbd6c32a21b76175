// Colours the editor's text, and finds an id's definition and uses, from the assembler's own tokens.

import { type EditorState, RangeSetBuilder, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { type Span, type Token, type Tokens, tokenize } from "../lib/index.js";

/** A place in the code: the function's name, and the block's label unless it is before the first block. */
export interface Place {
  function: string | undefined;
  block?: string | undefined;
}

export class Syntax {
  private readonly tokens: Tokens;

  constructor(readonly text: string) {
    this.tokens = tokenize(text);
  }

  /** The index of the first token that ends at `position` or later. */
  private indexAt(position: number): number {
    let [low, high] = [0, this.tokens.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.tokens.at(middle)?.to ?? position) < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The tokens that touch `span`. */
  *within({ from, to }: Span): Generator<Token> {
    let index = this.indexAt(from);
    for (let token = this.tokens.at(index); token && token.from <= to; token = this.tokens.at(++index)) yield token;
  }

  /** The function and the block that have started by `position` and not ended. */
  placeAt(position: number): Place | undefined {
    let block: string | undefined;
    for (let index = this.indexAt(position + 1) - 1; index >= 0; index--) {
      const token = this.tokens.at(index);
      if (token?.kind !== "opcode") continue;
      const opcode = this.text.slice(token.from, token.to);
      // The result and the `=` stand before the opcode.
      const result = this.tokens.at(index - 2);
      if (opcode === "OpFunctionEnd") return undefined;
      if (opcode === "OpFunction") return { function: result && this.nameOf(result), block };
      if (opcode === "OpLabel") block ??= result && this.nameOf(result);
    }
    return undefined;
  }

  /** The spelling of `token`, if it is an id. */
  nameOf(token: Token): string | undefined {
    return token.kind === "id" || token.kind === "result" ? this.text.slice(token.from, token.to) : undefined;
  }

  idAt(position: number): string | undefined {
    return [...this.within({ from: position, to: position })].map((token) => this.nameOf(token)).find(Boolean);
  }

  isInString(position: number): boolean {
    const [token] = this.within({ from: position + 1, to: position });
    return token?.kind === "string";
  }

  /** Each place where the id `name` stands, in order. */
  mentions(name: string): Token[] {
    const found = [];
    for (let from = this.text.indexOf(name); from >= 0; from = this.text.indexOf(name, from + name.length)) {
      const [token] = this.within({ from: from + 1, to: from });
      if (token?.from === from && this.nameOf(token) === name) found.push(token);
    }
    return found;
  }

  definition(name: string): Token | undefined {
    return this.mentions(name).find((token) => token.kind === "result");
  }
}

/** `text` with LF for each line end. A CR in a string is part of the module, and stays. */
export function withLineFeeds(text: string): string {
  if (!text.includes("\r")) return text;
  const source = new Syntax(text);
  return text.replace(/\r\n?/g, (lineEnd, position: number) => (source.isInString(position) ? lineEnd : "\n"));
}

export const syntax = StateField.define<Syntax>({
  create: (state) => new Syntax(state.doc.toString()),
  update: (old, transaction) => (transaction.docChanged ? new Syntax(transaction.newDoc.toString()) : old),
});

export function idAtCursor(state: EditorState): string | undefined {
  return state.field(syntax).idAt(state.selection.main.head);
}

/** The CSS classes of a token, given the id that is being followed. */
export function classesOf(source: Syntax, token: Token, followed: string | undefined): string {
  return `token-${token.kind}${followed && source.nameOf(token) === followed ? " followed" : ""}`;
}

function colours(view: EditorView): DecorationSet {
  const [source, followed] = [view.state.field(syntax), idAtCursor(view.state)];
  const marks = new RangeSetBuilder<Decoration>();
  let end = 0;
  for (const range of view.visibleRanges) {
    for (const token of source.within(range)) {
      // A long token can reach into several ranges.
      if (token.from < end) continue;
      marks.add(token.from, token.to, Decoration.mark({ class: classesOf(source, token, followed) }));
      end = token.to;
    }
  }
  return marks.finish();
}

export const highlighting = ViewPlugin.define(
  (view) => ({
    marks: colours(view),
    update(update: ViewUpdate) {
      if (update.docChanged || update.viewportChanged || update.selectionSet) this.marks = colours(update.view);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);
