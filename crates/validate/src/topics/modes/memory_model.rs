//! The addressing and memory models against the target and the capabilities.

use crate::prelude::*;

rules! {
    /// Vulkan takes the `Logical` and `PhysicalStorageBuffer64` addressing models. OpenCL takes `Physical32` and
    /// `Physical64`, with the `OpenCL` memory model.
    ENVIRONMENT = "memory-model.environment", fix "Compile for the API that will load the module.", vuids [4635];
    /// The `VulkanMemoryModel` capability goes only with the `Vulkan` memory model, and a shader that declares
    /// `CooperativeMatrixKHR` needs both.
    VULKAN = "memory-model.vulkan", fix "Declare both the capability and the `Vulkan` memory model, or neither.";
}

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    use AddressingModel as A;
    let addressing = A(inst.word(word::MemoryModel::ADDRESSING_MODEL));
    let model = MemoryModel(inst.word(word::MemoryModel::MEMORY_MODEL));
    if cx.has(Capability::VulkanMemoryModel) {
        ensure!(
            model == MemoryModel::Vulkan,
            VULKAN,
            inst.at(word::MemoryModel::MEMORY_MODEL),
            "the `VulkanMemoryModel` capability needs the `Vulkan` memory model, not `{model}`"
        );
    } else if cx.has(Capability::CooperativeMatrixKHR) && cx.has(Capability::Shader) {
        let is_declaration = |inst: &Inst| {
            inst.op() == Op::Capability && inst.word(word::Capability::CAPABILITY) == Capability::CooperativeMatrixKHR.0
        };
        // A capability that only implies it does not count.
        if let Some(declaration) = cx.instructions_in(0..inst.index()).find(is_declaration) {
            let needed = Capability::VulkanMemoryModel;
            return Err(fault!(
                VULKAN,
                declaration,
                "`CooperativeMatrixKHR` in a shader needs the `{needed}` capability"
            ));
        }
    }
    if cx.is_opencl() {
        ensure!(
            matches!(addressing, A::Physical32 | A::Physical64),
            ENVIRONMENT,
            inst.at(word::MemoryModel::ADDRESSING_MODEL),
            "OpenCL needs `Physical32` or `Physical64` addressing, not `{addressing}`"
        );
        ensure!(
            model == MemoryModel::OpenCL,
            ENVIRONMENT,
            inst.at(word::MemoryModel::MEMORY_MODEL),
            "OpenCL needs the `OpenCL` memory model, not `{model}`"
        );
    } else if cx.is_vulkan() {
        ensure!(matches!(addressing, A::Logical | A::PhysicalStorageBuffer64), ENVIRONMENT,
            inst.at(word::MemoryModel::ADDRESSING_MODEL), vuid 4635,
            "Vulkan needs `Logical` or `PhysicalStorageBuffer64` addressing, not `{addressing}`");
    }
    Ok(())
}
