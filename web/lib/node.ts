import { readFile } from "node:fs/promises";
import { init } from "./index.js";

await init(await readFile(new URL("../wasm/spirvkit_bg.wasm", import.meta.url)));

export * from "./index.js";
