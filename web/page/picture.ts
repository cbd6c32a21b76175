// Shows an SVG of blocks: its size, its current block, and moving about it with the mouse and the keyboard.

import { note } from "./dom.js";

/** A picture shrinks to fit the pane's width, but no further than this. */
const SMALLEST_FIT = 0.7;
export const ZOOM_STEP = 1.25;

export class Picture {
  /** The boxes by their labels, in the order of the function. */
  private blocks = new Map<string, SVGElement>();
  private current: string | undefined;
  private zoom = 1;

  /** `choose` is called with the label of a block that the user activates. */
  constructor(
    private readonly pane: HTMLElement,
    private readonly choose: (label: string) => void,
  ) {
    pane.addEventListener("click", ({ target }) => {
      const block = (target as Element).closest(".node");
      if (block) choose(labelOf(block));
    });
    pane.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey || event.altKey) && this.press(event.key)) event.preventDefault();
    });
  }

  get isEmpty(): boolean {
    return this.blocks.size === 0;
  }

  /** Shows `text` in place of a picture. */
  say(text: string): void {
    this.blocks.clear();
    this.current = undefined;
    this.pane.replaceChildren(note(text));
  }

  /** Replaces the picture, and brings the block `wanted` into view, or else the entry block. */
  draw(svg: string, wanted: string | undefined): void {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    // Graphviz numbers the boxes in their titles, and writes them in an order of its own.
    const number = (block: Element) => Number(block.querySelector("title")?.textContent?.slice(1) ?? 0);
    const blocks = [...picture.querySelectorAll<SVGElement>(".node")].sort((a, b) => number(a) - number(b));
    // The titles would show as tooltips.
    for (const title of picture.querySelectorAll("title")) title.remove();
    this.blocks = new Map(blocks.map((block) => [labelOf(block), block]));
    for (const [label, block] of this.blocks) Object.assign(block, { role: "button", ariaLabel: `Block ${label}` });

    const hadFocus = this.pane.contains(document.activeElement);
    const { scrollLeft, scrollTop } = this.pane;
    this.pane.replaceChildren(picture);
    this.resize();
    this.pane.scrollTo(scrollLeft, scrollTop);
    const [entry] = this.blocks.keys();
    this.mark(wanted !== undefined && this.blocks.has(wanted) ? wanted : entry, hadFocus);
  }

  /** Makes the block with this label the current one, if there is one, and scrolls to it if it is out of sight. */
  mark(label: string | undefined, takesFocus = false): void {
    const block = this.blocks.get(label ?? "");
    if (!block) return;
    const previous = this.blocks.get(this.current ?? "");
    previous?.removeAttribute("aria-current");
    this.current = label;
    // Only the current block is a stop for the Tab key.
    Object.assign(block, { ariaCurrent: "true", tabIndex: 0 });
    if (takesFocus) block.focus({ preventScroll: true });
    if (previous !== block) previous?.removeAttribute("tabindex");
    this.reveal(block);
  }

  scale(factor: number): void {
    this.zoom *= factor;
    this.resize();
    this.mark(this.current);
  }

  resetZoom(): void {
    this.zoom = 1;
  }

  private resize(): void {
    const picture = this.pane.querySelector("svg");
    if (!picture) return;
    const natural = picture.width.baseVal.value;
    picture.style.width = `calc(clamp(${SMALLEST_FIT * natural}px, 100%, ${natural}px) * ${this.zoom})`;
  }

  /** Scrolls only the pane. `scrollIntoView` would also scroll a narrow page away from the editor. */
  private reveal(block: Element): void {
    const [box, pane] = [block.getBoundingClientRect(), this.pane.getBoundingClientRect()];
    this.pane.scrollBy(
      shift(box.left - pane.left, box.width, this.pane.clientWidth),
      shift(box.top - pane.top, box.height, this.pane.clientHeight),
    );
  }

  /** Acts on a key, and says whether it has a meaning here. */
  private press(key: string): boolean {
    const labels = [...this.blocks.keys()];
    const position = labels.indexOf(this.current ?? "");
    const destinations: Record<string, number> = {
      ArrowUp: position - 1,
      ArrowDown: position + 1,
      Home: 0,
      End: labels.length - 1,
    };
    const destination = destinations[key];
    if (destination !== undefined) this.mark(labels[destination], true);
    else if ((key === "Enter" || key === " ") && this.current) this.choose(this.current);
    else if (key === "+" || key === "=") this.scale(ZOOM_STEP);
    else if (key === "-") this.scale(1 / ZOOM_STEP);
    else return false;
    return true;
  }
}

function labelOf(block: Element): string {
  return block.querySelector("text")?.textContent ?? "";
}

/** How far to scroll along one axis to centre a box that is not in the view. One that is too long shows its start. */
function shift(start: number, length: number, view: number): number {
  const MARGIN = 8;
  if (start >= 0 && start + Math.min(length, view - 2 * MARGIN) <= view) return 0;
  return start - Math.max(MARGIN, (view - length) / 2);
}
