//! Why a module cannot be reflected, or stages do not make a pipeline.

spirvkit_core::rules! {
    /// The parts of a type are types declared before it; only a pointer may be declared later. A variable is a
    /// pointer to a type.
    TYPE = "reflect.type", fix "Run `spirvkit validate` to see what is wrong with the module.";
    /// An entry point names a function, and lists variables. Its inputs and outputs start at components 0 to 3.
    ENTRY_POINT = "reflect.entry-point", fix "Run `spirvkit validate` to see what is wrong with the module.";
    /// The sizes that a pipeline is built from have values once the specialisation constants do: descriptor counts,
    /// the sizes of blocks and workgroups, and the lengths of interface arrays. None of them is negative.
    SIZE = "reflect.size", fix "Give the specialisation constants values for which the size is defined.";
    /// A module's entry points have at most 200,000 variables, slots, modes and uses between them, beyond one for each
    /// word of the module.
    LIMIT = "reflect.limit", fix "Shorten the arrays of the interface, or split the module.";
    /// A block can be written as a Rust or C struct only if its members are numbers and addresses with explicit offsets
    /// and strides, do not overlap, and end within 4 GiB. Its arrays have at most 32 dimensions.
    RUST_LAYOUT = "reflect.rust-layout", fix "Check the layout with `spirvkit validate --target-env vulkan1.4`.";
    /// Every descriptor that a stage uses has a `DescriptorSet` and a `Binding`.
    UNBOUND = "pipeline.unbound", fix "Give the variable a set and a binding.";
    /// The variables at one set and binding need the same kind of descriptor. A combined image sampler can also serve
    /// a sampler and a sampled image.
    BINDING = "pipeline.binding", fix "Move one of them to a binding of its own.";
    /// A graphics pipeline has one entry point for each of its stages, and starts from vertices or from meshes. It has
    /// both tessellation stages or neither.
    STAGES = "pipeline.stages", fix "Choose the entry points that belong together; the command takes `--entry NAME`.";
    /// Each input of a stage has an output of the stage before it that starts at the same location and component and
    /// has the same type, except that an output vector may be the longer. Both are per-patch or per-primitive, or
    /// neither is. An input block has an output block with the same members.
    INTERFACE = "pipeline.interface", fix "Declare the variable with the same location and type in both stages.";
    /// A mesh shader's payload is no larger than the one that its task shader sends.
    TASK_PAYLOAD = "pipeline.task-payload", fix "Declare the payload with the same type in both stages.";
    /// A stage that receives a task payload, a ray payload or callable data has the type that some stage sends.
    PAYLOAD = "pipeline.payload", fix "Declare the payload with the same type in the sender and the receiver.",
        level Warning;
    /// Stages that share a buffer or the push constants agree on the offset and the layout of each member that they
    /// both declare.
    BLOCK = "pipeline.block", fix "Compile the stages with the same declaration of the block.", level Warning;
}
