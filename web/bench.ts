// Times each function of the built package: npm run bench -- PATH...
//
// A PATH is a binary module, or a folder that stands for the .spv files below it. Each gets a table.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as kit from "spirvkit";
import { initSync, __wbg_reset_state as restart } from "./wasm/spirvkit.js";

/** A job is repeated until it has had this many rounds and this much time. */
const [LEAST_ROUNDS, LEAST_MS] = [3, 1000];
/** A round is repeated until it is long enough for the clock. */
const SHORTEST_ROUND_MS = 10;

interface Sample {
  bytes: Uint8Array;
  text: string;
}

const JOBS: Record<string, (sample: Sample) => unknown> = {
  validate: ({ bytes }) => kit.validate(bytes),
  optimize: ({ bytes }) => kit.optimize(bytes),
  disassemble: ({ bytes }) => kit.disassemble(bytes),
  assemble: ({ text }) => kit.assemble(text),
  reflect: ({ bytes }) => kit.reflect(bytes),
  functions: ({ bytes }) => kit.functions(bytes),
  controlFlow: ({ bytes }) => kit.controlFlow(bytes, 0),
  idName: ({ bytes }) => kit.idName(bytes, 1),
  toWords: ({ bytes }) => kit.toWords(bytes),
  lint: ({ text }) => kit.lint(text),
  tokenize: ({ text }) => kit.tokenize(text),
};

/** The result of `job`, or nothing if the module is at fault. */
function unlessRefused<T>(job: () => T): T | undefined {
  try {
    return job();
  } catch (error) {
    if (error instanceof kit.SpirvError) return undefined;
    throw error;
  }
}

/** The modules at `path` that can be read and have a function. They need not be valid. */
function samplesAt(path: string): Sample[] {
  const below = () => readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".spv"));
  const files = statSync(path).isDirectory() ? below().map((name) => join(path, name)) : [path];
  return files.flatMap((file) => {
    const bytes = readFileSync(file);
    return unlessRefused(() => kit.functions(bytes).length) ? [{ bytes, text: kit.disassemble(bytes) }] : [];
  });
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The CPU time of the best round, and the size that a new instance's memory grows to. */
function measure(round: () => void): { ms: number; bytes: number } {
  restart();
  // Once the package is loaded, this only returns the instance's exports.
  const { memory } = initSync({ module: new Uint8Array() });
  let best = Number.POSITIVE_INFINITY;
  for (let rounds = 0, end = cpuMs() + LEAST_MS; rounds < LEAST_ROUNDS || cpuMs() < end; rounds++) {
    const start = cpuMs();
    let repeats = 0;
    // Reading the CPU's clock takes as long as a small job, and the wall's does not.
    for (const until = performance.now() + SHORTEST_ROUND_MS; !repeats || performance.now() < until; repeats++) round();
    best = Math.min(best, (cpuMs() - start) / repeats);
  }
  return { ms: best, bytes: memory.buffer.byteLength };
}

const paths = process.argv.slice(2);
if (paths.length === 0) throw new Error("usage: npm run bench -- PATH...");
for (const path of paths) {
  // npm runs its scripts in the package's folder.
  const samples = samplesAt(resolve(process.env.INIT_CWD ?? "", path));
  if (samples.length === 0) throw new Error(`${path} has no readable module with a function`);
  const size = samples.reduce((sum, { bytes }) => sum + bytes.length, 0);
  console.log(`\n${path}: ${samples.length} modules, ${size} bytes\n`);
  console.log("| Function | Best time, ms | Peak memory, MB |\n|---|---|---|");
  for (const [name, job] of Object.entries(JOBS)) {
    const { ms, bytes } = measure(() => {
      for (const sample of samples) unlessRefused(() => job(sample));
    });
    console.log(`| \`${name}\` | ${Number(ms.toPrecision(3))} | ${(bytes / 1e6).toFixed(1)} |`);
  }
}
