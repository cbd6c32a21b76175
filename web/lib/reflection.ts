/** What `spirvkit reflect --format json` writes. Keys such as `variable` and `type_id` hold ids, for `idName`. */
export interface Reflection {
  entry_points: EntryPoint[];
  /** Every descriptor that is declared, used or not. */
  bindings: Binding[];
  push_constants: PushConstants[];
  spec_constants: SpecConstant[];
  /** The other shared variables: workgroup memory, payloads and the like. */
  variables: Variable[];
  capabilities: string[];
  extensions: string[];
  requirements: Requirements;
  types: Type[];
}

/** The least that a module needs of a Vulkan device. */
export interface Requirements {
  /** The oldest version that can run it, given the extensions among the requests, such as `1.1`. */
  vulkan: string;
  requests: DeviceRequest[];
}

export type RequestKind = "version" | "extension" | "feature" | "property" | "limit" | "shape" | "unknown";

/** One thing to ask a device for. */
export interface DeviceRequest {
  kind: RequestKind;
  name: string;
  /** The Vulkan struct that reports a feature, a property or a limit. */
  structure: string | null;
  /** What a property or a limit must be, in words. */
  value: string | null;
  at_least: number | null;
  at_most: number | null;
  /** Whether every device of that version has it anyway. */
  guaranteed: boolean;
  /** What would do instead. */
  alternatives: { kind: RequestKind; name: string }[];
  reason: string;
  /** The position of the module that needs it, which is 0 for a single one. */
  module: number;
  /** The position of the instruction that needs it. */
  instruction: number | null;
}

export interface Typed {
  type: string | null;
  type_id: number | null;
}

/** A variable, and its `OpName` or an empty string. */
export interface Named {
  name: string;
  variable: number;
}

export interface Slotted {
  set: number | null;
  binding: number | null;
}

/** What an entry point's call tree does to the contents of a variable. */
export interface Use extends Named {
  read: boolean;
  write: boolean;
  atomic: boolean;
}

export interface Range {
  offset: number;
  size: number;
}

export type Length = number | "runtime" | "unknown";

export interface EntryPoint {
  name: string;
  /** The execution model, as the grammar spells it. */
  stage: string;
  function: number;
  workgroup_size: [number, number, number] | null;
  workgroup_size_spec_ids: (number | null)[] | null;
  workgroup_memory: number | null;
  modes: { mode: string; operands: (number | string)[] }[];
  early_fragment_tests: boolean;
  depth_replacing: boolean;
  depth_bound: string | null;
  origin: string | null;
  spacing: string | null;
  vertex_order: string | null;
  point_mode: boolean;
  input_primitive: string | null;
  output_primitive: string | null;
  output_vertices: number | null;
  output_primitives: number | null;
  invocations: number | null;
  inputs: InterfaceVariable[];
  outputs: InterfaceVariable[];
  bindings: (Use & Slotted)[];
  push_constants: Range | null;
  push_constant_blocks: Use[];
  variables: Use[];
}

/** An input or output, or one member of a block of them. */
export interface InterfaceVariable extends Named, Typed {
  location: number | null;
  component: number | null;
  builtin: string | null;
  variable_name: string;
  member: number | null;
  per_vertex: Length | null;
  index: number | null;
  first_scalar: number | null;
  scalars: number | null;
  interpolation: string[];
  stream: number | null;
  transform_feedback: { buffer: number | null; stride: number | null; offset: number | null } | null;
  slots: Slot[];
}

/** The part of an input or output that is at one location. */
export interface Slot {
  location: number;
  component: number;
  count: number;
  scalar: string;
  first_scalar: number;
  interpolation: string[];
  format: string | null;
  vk_format: number | null;
}

export interface Binding extends Named, Slotted, Typed {
  /** The `VkDescriptorType` in lower case, such as `storage_buffer`, and its value. */
  kind: string;
  descriptor_type: number;
  /** Null for a run-time array. */
  count: number | null;
  input_attachment_index: number | null;
  non_writable: boolean;
  non_readable: boolean;
  aliased: boolean;
  image: Image | null;
  block: Block | null;
}

export interface PushConstants extends Named {
  range: Range | null;
  block: Block | null;
}

export interface SpecConstant extends Typed {
  /** Its `SpecId`. */
  id: number;
  name: string;
  default: number | boolean | string | null;
  value: number | boolean | string | null;
  constant: number;
}

export interface Variable extends Named, Typed {
  storage: string;
  location: number | null;
  binding: number | null;
  builtin: string | null;
}

export interface Image {
  dim: string;
  arrayed: boolean;
  multisampled: boolean;
  depth: boolean | null;
  sampled: boolean | null;
  format: string;
  access: string | null;
  sampled_type: string;
}

export interface Block {
  name: string;
  type_id: number;
  size: number;
  members: NestedMember[] | null;
}

export interface Member extends Typed {
  name: string;
  offset: number | null;
  size: number | null;
  array_stride: number | null;
  matrix_stride: number | null;
  row_major: boolean | null;
  non_writable: boolean;
  non_readable: boolean;
}

export interface NestedMember extends Member {
  /** Null where there are too many to write out. They are then found under `types`. */
  members: NestedMember[] | null;
}

export type Type = { id: number; name: string; size: number | null; scalars: number | null } & (
  | { kind: "scalar"; scalar: string }
  | { kind: "vector"; scalar: string; count: number }
  | { kind: "matrix"; scalar: string; columns: number; rows: number }
  | { kind: "array"; element: number; length: Length; stride: number | null }
  | { kind: "struct"; members: Member[] }
  | { kind: "pointer"; storage: string; pointee: number | null }
  | { kind: "image" | "sampled_image"; image: Image }
  | { kind: "tensor"; element: number; rank: number | null; shape: number[] | null }
  | { kind: "sampler" | "acceleration_structure" | "other" }
);
