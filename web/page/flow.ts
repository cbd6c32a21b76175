// The picture of a function's control flow.

import { controlFlow, functions, type Input } from "../lib/index.js";
import { byId, counted, note } from "./dom.js";
import type { Layout } from "./layout-worker.js";

const LONGEST_LAYOUT_SECONDS = 30;
/** A picture shrinks to fit the pane's width, but no further than this. */
const SMALLEST_FIT = 0.6;
const ZOOM_STEP = 1.25;

export class Flow {
  private readonly pane = byId("flow");
  private readonly choice = byId<HTMLSelectElement>("function");
  private readonly outline = byId<HTMLInputElement>("outline");
  private readonly script = URL.createObjectURL(
    new Blob([Uint8Array.from(atob(LAYOUT_WORKER), (c) => c.charCodeAt(0))]),
  );
  private worker: Worker | undefined;
  /** Set while the worker is busy. */
  private deadline: number | undefined;
  /** The DOT that is shown or on its way. */
  private dot = "";
  private zoom = 1;

  constructor(listener: { changed(): void; chose(label: string): void }) {
    this.choice.addEventListener("change", listener.changed);
    this.outline.addEventListener("change", listener.changed);
    byId("zoom-in").addEventListener("click", () => this.scale(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.scale(1 / ZOOM_STEP));
    this.pane.addEventListener("click", ({ target }) => {
      const label = (target as Element).closest(".node")?.querySelector("text")?.textContent;
      if (label) listener.chose(label);
    });
  }

  /** Forgets the choices that were made for another module. */
  reset(): void {
    this.choice.replaceChildren();
    this.zoom = 1;
    this.say("");
  }

  show(input: Input): void {
    const chosen = this.choice.selectedOptions[0]?.dataset.name;
    this.choice.replaceChildren();
    for (const [index, { name, blocks }] of functions(input).entries()) {
      if (blocks === 0) continue;
      const option = new Option(`${name} (${counted(blocks, "block")})`, String(index), false, name === chosen);
      option.dataset.name = name;
      this.choice.append(option);
    }
    if (this.choice.value === "") this.say("The module defines no function.");
    else this.layOut(controlFlow(input, Number(this.choice.value), { outline: this.outline.checked }));
  }

  /** Shows `text` in place of a picture. */
  say(text: string): void {
    this.cancel();
    this.dot = "";
    this.pane.replaceChildren(note(text));
  }

  private layOut(dot: string): void {
    if (dot === this.dot) return;
    this.cancel();
    this.dot = dot;
    this.worker ??= new Worker(this.script);
    this.worker.onmessage = ({ data }: MessageEvent<Layout>) => {
      if ("svg" in data) this.draw(data.svg);
      else this.say(`Graphviz could not lay this function out: ${data.failure}`);
    };
    this.worker.onerror = ({ message }) => this.say(`Graphviz could not start: ${message}`);
    this.worker.postMessage(dot);
    this.pane.ariaBusy = "true";
    const giveUp = () => this.say(`This function is too large to lay out in ${LONGEST_LAYOUT_SECONDS} seconds.`);
    this.deadline = window.setTimeout(giveUp, 1000 * LONGEST_LAYOUT_SECONDS);
  }

  private cancel(): void {
    if (this.deadline === undefined) return;
    this.worker?.terminate();
    this.worker = undefined;
    this.settle();
  }

  private settle(): void {
    clearTimeout(this.deadline);
    this.deadline = undefined;
    this.pane.ariaBusy = "false";
  }

  private draw(svg: string): void {
    this.settle();
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    // They would show Graphviz's own names for the boxes as tooltips.
    for (const title of picture.querySelectorAll("title")) title.remove();
    this.pane.replaceChildren(picture);
    this.scale(1);
  }

  private scale(factor: number): void {
    const picture = this.pane.querySelector("svg");
    if (!picture) return;
    this.zoom *= factor;
    const natural = picture.width.baseVal.value;
    picture.style.width = `calc(clamp(${SMALLEST_FIT * natural}px, 100%, ${natural}px) * ${this.zoom})`;
  }
}
