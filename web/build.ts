// Bundles the page into one file, site/index.html, and gives the package its licences.

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type BuildOptions, buildSync } from "esbuild";

/** The folder of each package that is part of the page. */
const bundled = new Set<string>();

function bundle(entry: string, options: BuildOptions = {}): string {
  const common = { bundle: true, minify: true, legalComments: "none", metafile: true, write: false } as const;
  const { outputFiles, metafile } = buildSync({ entryPoints: [entry], ...options, ...common });
  for (const input of Object.keys(metafile.inputs)) {
    const [folder] = /^node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (folder) bundled.add(folder);
  }
  return outputFiles.map((file) => file.text).join("");
}

function notice(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join(
    "\n\n",
  );
}

// Nothing is loaded by address, so the scripts need none of their own.
const noAddress = { "import.meta.url": '"about:blank"' };
const worker = bundle("page/layout-worker.ts", { define: noAddress });
const script = bundle("page/main.ts", {
  // In base64, the worker's control characters get past the HTML parser.
  define: { ...noAddress, LAYOUT_WORKER: JSON.stringify(Buffer.from(worker).toString("base64")) },
  loader: { ".spv": "binary", ".spvasm": "text", ".wasm": "binary" },
});

const policy = [
  "default-src 'none'",
  `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}' 'wasm-unsafe-eval'`,
  // The editor writes its own style sheet, which has small images in it.
  "style-src 'unsafe-inline'",
  "img-src data:",
  "worker-src blob:",
  "base-uri 'none'",
  "form-action 'none'",
];
const notices = [readFileSync("page/notice.txt", "utf8"), ...[...bundled].sort().map(notice)];
const parts: Record<string, string> = {
  policy: policy.join("; "),
  style: `<style>${bundle("page/style.css")}</style>`,
  script: `<script>${script}</script>`,
  notices: `<!--\n${notices.join("\n\n").replaceAll("--", "- -")}\n-->`,
};
const page = readFileSync("page/index.html", "utf8").replace(/@(\w+)@/g, (whole, name) => parts[name] ?? whole);
mkdirSync("site", { recursive: true });
writeFileSync("site/index.html", page);

for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../${licence}`, `dist/${licence}`);
