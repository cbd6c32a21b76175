//! Why modules do not link.

spirvkit_core::rules! {
    /// Each input can be decoded, defines every id that it uses, has schema 0 and one memory model, and puts
    /// `LinkageAttributes` only on functions and global variables.
    INPUT = "link.input", fix "Run `spirvkit validate` to see what is wrong with the module.";
    /// The inputs have the same version of SPIR-V, unless the highest is asked for. Then none of them uses anything
    /// that the highest has dropped.
    VERSION = "link.version", fix "Compile the inputs for one version, or pass `--use-highest-version`.";
    /// The inputs have the same addressing model, memory model and sampler addressing mode.
    MODEL = "link.model", fix "Compile the inputs with the same options.";
    /// No two entry points have the same name and execution model.
    ENTRY_POINT = "link.entry-point", fix "Rename one of them, as `spirvkit opt --rename-entry-point` does.";
    /// A constant decorated `WorkgroupSize` sets the size of every entry point in its module. If it is specialisable
    /// and other inputs have other sizes, it must become a `LocalSizeId`, which every Vulkan device takes only from
    /// SPIR-V 1.6.
    WORKGROUP_SIZE = "link.workgroup-size",
        fix "Compile the inputs for SPIR-V 1.6, or fix the size with `spirvkit opt --freeze-spec-const`.";
    /// A symbol that is exported has no other definition, apart from weak ones.
    DUPLICATE = "link.duplicate", fix "Rename one of them, or make both `LinkOnceODR` if they are the same.";
    /// Some input defines each symbol that is imported, unless linkage may be partial.
    UNRESOLVED = "link.unresolved", fix "Add the module that exports it, or pass `--allow-partial-linkage`.";
    /// A symbol has the same type in each input, down to the decorations of its parts.
    TYPE = "link.type", fix "Declare it with the same type in both modules.";
    /// An import has the same decorations as its definition. Those of a function's parameters may differ.
    DECORATIONS = "link.decorations", fix "Give it the same decorations in both modules.";
}
