// The control flow pane: which function is shown, and how it is laid out.

import { controlFlow, functions, type Input } from "../lib/index.js";
import { byId, counted } from "./dom.js";
import { Graphviz } from "./layout.js";
import { Picture, ZOOM_STEP } from "./picture.js";
import type { Place } from "./syntax.js";

/** A larger function goes straight to the column, since Graphviz would not finish it in time. */
const MOST_FOR_GRAPHVIZ = 2000;
/** A browser takes seconds over a picture of this many blocks. */
const MOST_BLOCKS = 20_000;

export class Flow {
  private readonly pane = byId("flow");
  private readonly choice = byId<HTMLSelectElement>("function");
  private readonly outline = byId<HTMLInputElement>("outline");
  private readonly graphviz = new Graphviz();
  private readonly picture: Picture;
  /** The functions that Graphviz has given up on, which are not tried again after each edit. */
  private readonly tooHard = new Set<string>();
  /** The name of the function to show, and the label of the block to show in it. */
  private wanted: Partial<Place> = {};
  /** The DOT that is shown or on its way. */
  private dot = "";

  /** `changed` asks for another call of `show`. */
  constructor(private readonly listener: { changed(): void; chose(label: string): void }) {
    this.picture = new Picture(this.pane, listener.chose);
    this.choice.addEventListener("change", () => {
      this.wanted = { function: this.shownFunction };
      listener.changed();
    });
    this.outline.addEventListener("change", listener.changed);
    byId("zoom-in").addEventListener("click", () => this.picture.scale(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.picture.scale(1 / ZOOM_STEP));
  }

  get hasPicture(): boolean {
    return !this.picture.isEmpty;
  }

  private get shownFunction(): string | undefined {
    return this.choice.selectedOptions[0]?.dataset.name;
  }

  /** Forgets the choices that were made for another module. */
  reset(): void {
    this.choice.replaceChildren();
    this.tooHard.clear();
    this.wanted = {};
    this.picture.resetZoom();
    this.say("");
  }

  /** Turns to the function and the block that the editor's cursor is in. */
  follow(place: Place | undefined): void {
    if (!place) return;
    const isAnother = place.function !== this.wanted.function && place.function !== this.shownFunction;
    this.wanted = place;
    if (isAnother) this.listener.changed();
    else this.picture.mark(place.block);
  }

  /** Throws a `SpirvError`, and leaves the picture as it is, if `input` is not a module. */
  show(input: Input): void {
    const defined = functions(input)
      .map((it, index) => ({ ...it, index }))
      .filter(({ blocks }) => blocks > 0);
    const named = (name: string | undefined) => defined.find((it) => it.name === name);
    const chosen =
      named(this.wanted.function) ?? named(this.shownFunction) ?? defined.find((it) => it.entryPoint) ?? defined[0];
    this.choice.replaceChildren();
    for (const it of defined) {
      const option = new Option(`${it.name} (${counted(it.blocks, "block")})`, String(it.index), false, it === chosen);
      option.dataset.name = it.name;
      this.choice.append(option);
    }
    if (!chosen) this.say("The module defines no function.");
    else if (chosen.blocks > MOST_BLOCKS) this.say(`A picture has at most ${MOST_BLOCKS.toLocaleString("en")} blocks.`);
    else this.layOut(input, chosen);
  }

  /** Shows `text` in place of a picture. */
  say(text: string): void {
    this.graphviz.cancel();
    this.dot = "";
    this.pane.ariaBusy = "false";
    this.picture.say(text);
  }

  private layOut(input: Input, { index, name, blocks }: { index: number; name: string; blocks: number }): void {
    const outline = this.outline.checked;
    const dot = controlFlow(input, index, { outline });
    if (dot === this.dot) {
      this.picture.mark(this.wanted.block);
      return;
    }
    this.dot = dot;
    const draw = (svg: string | undefined) => {
      if (svg === undefined) this.tooHard.add(name);
      this.pane.ariaBusy = "false";
      this.picture.draw(svg ?? controlFlow(input, index, { outline, svg: true }), this.wanted.block);
    };
    this.graphviz.cancel();
    this.pane.ariaBusy = "true";
    if (blocks > MOST_FOR_GRAPHVIZ || this.tooHard.has(name)) draw(undefined);
    else this.graphviz.layOut(dot, draw);
  }
}
