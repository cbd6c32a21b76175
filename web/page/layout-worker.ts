// Runs Graphviz, which can take long over a large function, away from the page.

import { instance } from "@viz-js/viz";

export type Layout = { svg: string } | { failure: string };

const graphviz = instance();

addEventListener("message", async ({ data }: MessageEvent<string>) => {
  // Without fonts to measure, Graphviz knows the widths of only a few, by name.
  const dot = data.replace(/^( *\w+ \[fontname=)monospace/gm, "$1Courier");
  const graphAttributes = { ranksep: 0.25 };
  try {
    postMessage({ svg: (await graphviz).renderString(dot, { format: "svg", graphAttributes }) } satisfies Layout);
  } catch (error) {
    postMessage({ failure: String(error) } satisfies Layout);
  }
});
