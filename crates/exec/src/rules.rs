//! Why a shader may be refused or stopped.

spirvkit_core::rules! {
    /// The executor runs Vulkan's shaders, without the features that need particular hardware or a pipeline around
    /// them, such as ray tracing pipelines, meshes and tensors. It refuses a shader whose entry point can
    /// reach such a feature before anything runs.
    UNSUPPORTED = "run.unsupported",
        fix "Run this shader on a device, or put the feature behind a specialisation constant.";

    /// The executor inlines every call and keeps the variables of many invocations at once, within limits on the size
    /// of the code and on memory.
    SIZE_LIMIT = "run.size-limit",
        fix "Make the shader or its arrays smaller, or raise the limit.";

    /// A loop that never ends cannot be told from a long one, so the executor stops after a limit on the steps that
    /// invocations take.
    STEP_LIMIT = "run.step-limit",
        fix "Make sure that the loop ends, or raise the limit on steps.";

    /// An access must lie within its buffer, and each index on the way to it within its array, matrix or vector.
    /// Devices differ in what they do otherwise.
    OUT_OF_BOUNDS = "run.out-of-bounds",
        fix "Compare the index with the length first, or bind a longer buffer.";

    /// The address of an access must be a multiple of the size of its scalars, and of the alignment that it declares.
    MISALIGNED = "run.misaligned",
        fix "Compute the address from an aligned one in whole elements, or declare the alignment that it has.";

    /// Memory that nothing has written, `OpUndef`, a division by zero, a shift by the operand's width or more, a
    /// conversion out of range, a function outside its domain, such as `pow` of a negative number, and a read from an
    /// inactive invocation give a value that differs between devices. It may be made and discarded, but must not reach
    /// a buffer, an image, an output, a branch or an address.
    UNDEFINED_VALUE = "run.undefined-value",
        fix "Initialise the variable, or guard the operation that has no result.";

    /// If two invocations access the same memory and one of them writes, both accesses must be atomics whose scopes
    /// take in both invocations, or the Vulkan memory model must put them in order. Within a workgroup that takes a
    /// barrier whose semantics name the memory's storage class. Between workgroups it takes coherent memory, a release
    /// before an atomic write, and an acquire after an atomic read of the same location.
    DATA_RACE = "run.data-race",
        fix "Put a barrier for that memory between the accesses, make both atomic, or give each its own element.";

    /// Two writes with no order between them are a data race even if they write the same value. Devices give that
    /// value in practice, so this is a warning.
    SAME_VALUE_RACE = "run.same-value-race",
        fix "Let one invocation do the write, or make it atomic.", level Warning;

    /// A workgroup barrier must be reached by all the invocations of a workgroup, or by none.
    DIVERGENT_BARRIER = "run.divergent-barrier",
        fix "Move the barrier out of the branch, and do not return before it.";

    /// All the invocations of a subgroup hold a cooperative matrix together, so all must load, store or multiply it,
    /// or none.
    PARTIAL_SUBGROUP = "run.partial-subgroup",
        fix "Move the instruction out of the branch, and make the workgroup a multiple of the subgroup size.";

    /// If the invocations of a subgroup use different elements of an array of descriptors in one instruction, the
    /// resource must be decorated `NonUniform`. Otherwise a device may use one element for all of them.
    NON_UNIFORM = "run.non-uniform",
        fix "Wrap the index in `nonuniformEXT` or `NonUniformResourceIndex`.";

    /// Vulkan defines `OpSRem` and `OpSMod` for negative operands only with the `maintenance8` feature. The executor
    /// gives the result that SPIR-V describes.
    NEGATIVE_REMAINDER = "run.negative-remainder",
        fix "Make the operands positive first, use unsigned integers, or enable `maintenance8`.", level Warning;

    /// A ray must be finite, with distances that are in order and not negative. Only a triangle can be confirmed, and
    /// only a box can generate a hit, which must lie between the start of the ray and the committed hit.
    RAY_QUERY = "run.ray-query",
        fix "Check the ray, the type of the candidate and the distance first.";

    /// On request, the executor reports each instruction that makes a NaN from operands that have none, or an infinity
    /// from finite operands. That is defined behaviour, but it is usually where a wrong result starts.
    NAN = "run.nan",
        fix "Guard the operation, or rescale its operands.";

    /// A member of the push constants that the shader reads, and that the command line has not set, is zero.
    UNSET_PUSH_CONSTANT = "run.unset-push-constant",
        fix "Give it a value with `--set`.", level Warning;

    /// `OpUnreachable` promises that no invocation gets there.
    UNREACHABLE = "run.unreachable",
        fix "Handle the case that leads here.";
}

/// Whether a run cannot start or go on after a breach of `rule`, which therefore cannot be allowed.
pub(crate) fn ends_the_run(rule: &spirvkit_core::Rule) -> bool {
    [&UNSUPPORTED, &SIZE_LIMIT, &STEP_LIMIT].contains(&rule)
}
