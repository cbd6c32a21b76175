import load, * as wasm from "../wasm/spirvkit.js";
import type { Reflection } from "./reflection.js";
import type {
  AssembleOptions,
  DisassembleOptions,
  Input,
  OptimizeOptions,
  Report,
  Target,
  Tokens,
  ValidateOptions,
} from "./types.js";
import { TOKEN_KINDS } from "./types.js";

export type * from "./reflection.js";
export * from "./types.js";

/**
 * Thrown when the input is at fault. A mistake in the call, such as an unknown option, is a plain `Error`, and running
 * out of memory a `RangeError`. Later calls work after any of them.
 */
export class SpirvError extends Error {
  override readonly name = "SpirvError";

  constructor(readonly report: Report) {
    super(report.rendered);
  }
}

let isLoaded = false;

/**
 * Loads the WebAssembly, which a browser must do before any other call. Node does it on import.
 *
 * @param source Where `spirvkit/spirvkit.wasm` is, or its contents. By default it is fetched from beside the package.
 */
export async function init(source?: string | URL | Response | BufferSource | WebAssembly.Module): Promise<void> {
  await load(source === undefined ? undefined : { module_or_path: source });
  isLoaded = true;
}

/** Checks a module against the rules of SPIR-V and of a target environment. Bad input gives a report too. */
export function validate(input: Input, options: ValidateOptions = {}): Report {
  return JSON.parse(call(() => wasm.validate(bytes(input), JSON.stringify(options))));
}

/** Gives the words of the optimised module. The input and the result are validated. */
export function optimize(input: Input, options: OptimizeOptions = {}): Uint32Array<ArrayBuffer> {
  const { passes = ["-O"], ...rest } = options;
  if (!Array.isArray(passes) || passes.some((flag) => typeof flag !== "string")) {
    throw new TypeError('`passes` must be an array of flags, such as ["-Os"]');
  }
  return call(() => wasm.optimize(bytes(input), passes, JSON.stringify(rest))) as Uint32Array<ArrayBuffer>;
}

/** Gives the words of `spirv-as`, without validating them. */
export function assemble(text: Input, options: AssembleOptions = {}): Uint32Array<ArrayBuffer> {
  return call(() => wasm.assemble(bytes(text), JSON.stringify(options))) as Uint32Array<ArrayBuffer>;
}

/** Gives the text of `spirv-dis`. Bytes of a string that are not UTF-8 become U+FFFD. */
export function disassemble(input: Input, options: DisassembleOptions = {}): string {
  return call(() => wasm.disassemble(bytes(input), JSON.stringify(options)));
}

/** Describes a module's entry points, interfaces, descriptors, constants and types. */
export function reflect(input: Input): Reflection {
  return JSON.parse(call(() => wasm.reflect(bytes(input))));
}

/** A module's functions in order. One that is only declared has no blocks. */
export function functions(input: Input): { name: string; blocks: number; entryPoint: boolean }[] {
  return JSON.parse(call(() => wasm.functions(bytes(input))));
}

/**
 * The control flow of the function at `index` of `functions`, as Graphviz DOT.
 *
 * @param options An `outline` has only the labels. `svg` gives an image with the blocks in one column instead of DOT.
 */
export function controlFlow(input: Input, index: number, options: { outline?: boolean; svg?: boolean } = {}): string {
  return call(() => wasm.control_flow(bytes(input), index, JSON.stringify(options)));
}

/** Every target environment. */
export function targets(): { name: Target; description: string }[] {
  return JSON.parse(call(wasm.targets));
}

/** What the rule with a diagnostic's `code` demands, as a paragraph of Markdown. */
export function explain(code: string): string | undefined {
  return call(() => wasm.explain(code));
}

/** Whether the input is assembly, as opposed to a binary or a hex stream. */
export function isAssembly(input: Input): boolean {
  return call(() => wasm.is_assembly(bytes(input)));
}

/** The words of the module that `validate` checks for this target, whichever form the input has. */
export function toWords(input: Input, options: { target?: Target } = {}): Uint32Array<ArrayBuffer> {
  return call(() => wasm.to_words(bytes(input), JSON.stringify(options))) as Uint32Array<ArrayBuffer>;
}

/** How the assembly, or the disassembly of a binary, spells an id: `%main`, say. */
export function idName(input: Input, id: number): string {
  return call(() => wasm.id_name(bytes(input), id));
}

/** As `idName`, for every function and for every id that is defined outside the functions. */
export function globalNames(input: Input): Record<number, string> {
  return JSON.parse(call(() => wasm.global_names(bytes(input))));
}

/**
 * As `validate`, for an editor: each diagnostic and related place has its `span` in `text`.
 *
 * @param options With `original`, that module is checked, and `text` is its disassembly in the module's order.
 */
export function lint(text: string, options: ValidateOptions & { original?: Input } = {}): Report {
  const { original, ...rest } = options;
  const module = original === undefined ? null : bytes(original);
  return JSON.parse(call(() => wasm.lint(bytes(text), module, JSON.stringify(rest))));
}

/** Splits any text as the assembler does, for an editor to colour. */
export function tokenize(text: string): Tokens {
  const packed = call(() => wasm.tokenize(bytes(text)));
  return {
    length: packed.length / 3,
    at(index) {
      const [from, to, kind] = [packed[3 * index], packed[3 * index + 1], TOKEN_KINDS[packed[3 * index + 2] ?? -1]];
      return from === undefined || to === undefined || kind === undefined ? undefined : { from, to, kind };
    },
  };
}

function bytes(input: Input): Uint8Array {
  if (typeof input === "string") return new TextEncoder().encode(input);
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  // `instanceof` would miss a buffer from a frame or a test runner's sandbox.
  if (Object.prototype.toString.call(input) === "[object ArrayBuffer]") return new Uint8Array(input);
  throw new TypeError("a module must be a string, an ArrayBuffer or a view of one");
}

function call<T>(job: () => T): T {
  if (!isLoaded) throw new Error("await init() before any other call to spirvkit");
  try {
    return job();
  } catch (thrown) {
    if (typeof thrown === "string") throw new SpirvError(JSON.parse(thrown));
    // A trap or a panic frees nothing, and may leave the allocator halfway through a change.
    wasm.__wbg_reset_state();
    const isOutOfMemory = thrown instanceof WebAssembly.RuntimeError && /unreachable/i.test(thrown.message);
    throw isOutOfMemory ? new RangeError("spirvkit ran out of WebAssembly memory", { cause: thrown }) : thrown;
  }
}
