//! Why a shader may be refused or stopped.

spirvkit_core::rules! {
    /// The executor runs Vulkan's shaders, without the features that need particular hardware or a pipeline around
    /// them, such as ray tracing, meshes, cooperative matrices and tensors. It refuses a shader whose entry point can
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

    /// The address of a scalar must be a multiple of its size.
    MISALIGNED = "run.misaligned",
        fix "Compute the address from an aligned one in whole elements.";

    /// Memory that nothing has written, `OpUndef`, a division by zero, a shift by the operand's width or more, a
    /// conversion out of range and a read from an inactive invocation give a value that differs between devices. It
    /// may be made and discarded, but must not reach a buffer, an image, an output, a branch or an address.
    UNDEFINED_VALUE = "run.undefined-value",
        fix "Initialise the variable, or guard the operation that has no result.";

    /// If two invocations access the same memory and one of them writes, both accesses must be atomic or something
    /// must put them in order: a barrier within a workgroup, or a fence and then an atomic between workgroups.
    DATA_RACE = "run.data-race",
        fix "Put a barrier between the accesses, make both atomic, or give each its own element.";

    /// A workgroup barrier must be reached by all the invocations of a workgroup, or by none.
    DIVERGENT_BARRIER = "run.divergent-barrier",
        fix "Move the barrier out of the branch, and do not return before it.";

    /// `OpUnreachable` promises that no invocation gets there.
    UNREACHABLE = "run.unreachable",
        fix "Handle the case that leads here.";
}
