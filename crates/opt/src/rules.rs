//! The rules that the optimiser reports.

spirvkit_core::rules! {
    /// Even when validation is skipped, the optimiser needs a module whose instructions are in their places, whose
    /// values are defined before they are used, and whose control flow is structured.
    MALFORMED = "opt.malformed", fix "Validate the module to see the fault in detail.";

    /// Legalisation must be able to tell which resource each access uses. Vulkan cannot keep an image, a sampler or a
    /// buffer in a local variable, nor choose between two of them while the shader runs.
    UNRESOLVED = "opt.unresolved-resource",
    fix "Choose the resource by a constant, mark the loop `[unroll]`, or put the resources in one array of descriptors.";

    /// Legalisation inlines, unrolls and splits whatever it has to, up to a limit on the size of the code. The
    /// structuriser stops at the specification's limits on the nesting of constructs and the cases of a switch.
    LIMIT = "opt.limit", fix "Call large functions from fewer places, unroll fewer trips, or split the function.";
}
