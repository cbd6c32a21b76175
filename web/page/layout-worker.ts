// Runs Graphviz, which can take long over a large function, away from the page.

import { instance } from "@viz-js/viz";

export type WorkerMessage = { state: "started" } | { state: "failed" } | { state: "done"; svg: string };

const graphviz = instance();
const tell = (message: WorkerMessage) => postMessage(message);

addEventListener("message", async ({ data }: MessageEvent<string>) => {
  // Without fonts to measure, Graphviz knows the widths of only a few, by name.
  const dot = data.replace(/^( *\w+ \[fontname=)monospace/gm, "$1Courier");
  const graphAttributes = { ranksep: 0.25 };
  try {
    const loaded = await graphviz;
    tell({ state: "started" });
    tell({ state: "done", svg: loaded.renderString(dot, { format: "svg", graphAttributes }) });
  } catch {
    tell({ state: "failed" });
  }
});
