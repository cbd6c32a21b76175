// Has Graphviz lay pictures out in a worker, and gives up on those that it is slow over.

import type { WorkerMessage } from "./layout-worker.js";

/** How long Graphviz may take, not counting the time to load it. */
const LONGEST_LAYOUT_MS = 3000;

export class Graphviz {
  private readonly script = URL.createObjectURL(
    new Blob([Uint8Array.from(atob(LAYOUT_WORKER), (c) => c.charCodeAt(0))]),
  );
  private worker: Worker | undefined;
  private isBusy = false;
  private deadline: number | undefined;

  /** Calls `done` with the SVG, or with nothing if Graphviz fails or is slow. A later call cancels this one. */
  layOut(dot: string, done: (svg: string | undefined) => void): void {
    this.cancel();
    const giveUp = () => {
      this.cancel();
      done(undefined);
    };
    this.worker ??= new Worker(this.script);
    this.worker.onerror = giveUp;
    this.worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      if (data.state === "started") this.deadline = window.setTimeout(giveUp, LONGEST_LAYOUT_MS);
      else if (data.state === "failed") giveUp();
      else {
        this.settle();
        done(data.svg);
      }
    };
    this.isBusy = true;
    this.worker.postMessage(dot);
  }

  cancel(): void {
    if (!this.isBusy) return;
    this.worker?.terminate();
    this.worker = undefined;
    this.settle();
  }

  private settle(): void {
    clearTimeout(this.deadline);
    this.isBusy = false;
  }
}
