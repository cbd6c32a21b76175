/** A module: a binary in either byte order, a hex stream or assembly. */
export type Input = string | ArrayBuffer | ArrayBufferView;

/** A target environment, by the name that SPIRV-Tools gives it. `targets()` lists them. */
export type Target = `${"spv" | "vulkan" | "opencl" | "opengl"}${number}${string}`;

/** What to validate against. Each switch is the `spirv-val` flag of the same name, and is off by default. */
export interface ValidateOptions {
  /** `spv1.6` by default. */
  target?: Target;
  /** Report the rules that `spirv-val` misses as warnings, so that the verdict is exactly its own. */
  likeSpirvVal?: boolean;
  allowLocalSizeId?: boolean;
  allowOffsetTextureOperand?: boolean;
  allowVulkan32BitBitwise?: boolean;
  beforeHlslLegalization?: boolean;
  relaxBlockLayout?: boolean;
  relaxLogicalPointer?: boolean;
  relaxStructStore?: boolean;
  scalarBlockLayout?: boolean;
  skipBlockLayout?: boolean;
  uniformBufferStandardLayout?: boolean;
  workgroupScalarBlockLayout?: boolean;
}

/** How to optimise. Each switch is the flag of `spirvkit opt` with the same name, and is off by default. */
export interface OptimizeOptions extends ValidateOptions {
  /** The flags of the levels and passes, in order, such as `["--strip-debug", "-Os"]`. The default is `["-O"]`. */
  passes?: string[];
  preserveBindings?: boolean;
  preserveInterface?: boolean;
  preserveSpecConstants?: boolean;
  skipValidation?: boolean;
}

export interface AssembleOptions {
  /** Sets the module's version. Without it, that is the version in a `; Version: 1.3` comment, or else the newest. */
  target?: Target;
  /** Make `%7` id 7. */
  preserveNumericIds?: boolean;
}

/** The defaults are those of `spirv-dis`: `header`, `indent` and `friendlyNames` are on. */
export interface DisassembleOptions {
  /** Start with the header, as comments. */
  header?: boolean;
  /** Line the opcodes up. */
  indent?: boolean;
  /** Show ids by name instead of by number. */
  friendlyNames?: boolean;
  /** Show each instruction's offset in bytes. */
  offsets?: boolean;
  /** Title the sections, and repeat each id's decorations beside it. */
  comments?: boolean;
  /** Indent blocks by the constructs that they are in. */
  nestedIndent?: boolean;
  /** Print blocks in the order of the control flow. */
  reorderBlocks?: boolean;
  /** Print what cannot be decoded as `OpUnknown` instead of throwing. */
  lenient?: boolean;
}

/** A part of a string, in its own indices. */
export interface Span {
  from: number;
  to: number;
}

/** Something to say about a place in a module. */
export interface Remark {
  message: string;
  /** The instruction, counted from 0, and its offset in bytes. */
  instruction: number | null;
  offset: number | null;
  /** Counted from 1, if the input is text. */
  line: number | null;
  column: number | null;
  /** The shader's own line, if the module has debug information. */
  source: { file: string; line: number; column: number; text: string | null } | null;
  /** Only `lint` gives it. */
  span?: Span | null;
}

/** One breach of one rule. */
export interface Diagnostic extends Remark {
  severity: "error" | "warning";
  /** The rule's stable name, for `explain`. */
  code: string;
  /** The Vulkan valid usage id. */
  vuid: string | null;
  help: string;
  /** The other places that explain it. */
  related: Remark[];
}

/** What `spirvkit validate --format json` writes. */
export interface Report {
  file: string;
  /** Whether there is no error. */
  valid: boolean;
  /** Errors first. */
  diagnostics: Diagnostic[];
  /** At least this many more were found. */
  omitted: number;
  /** The diagnostics as the command prints them for people. */
  rendered: string;
}

/** In the order of the library's `TokenKind`. A `result` is an id where it is defined. */
export const TOKEN_KINDS = ["comment", "result", "id", "opcode", "string", "number", "punctuation", "word"] as const;

export interface Token extends Span {
  kind: (typeof TOKEN_KINDS)[number];
}

/** The tokens of a text, in order. They are packed, since a large module has millions. */
export interface Tokens {
  readonly length: number;
  at(index: number): Token | undefined;
}
