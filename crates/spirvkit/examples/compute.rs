//! Builds a compute kernel that computes `y = a * x + y`.
//!
//! ```text
//! cargo run --example compute -- saxpy.spv
//! ```

use spirvkit::build::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: compute OUT.spv")?;
    let words = saxpy()?;
    Ok(std::fs::write(path, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?)
}

fn saxpy() -> Result<Vec<u32>, Rejected> {
    let mut b = Builder::new(Target::VULKAN_1_2).declare_requirements().fill_interfaces();
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, boolean, float, uint) = (b.type_void(), b.type_bool(), b.type_of::<f32>(), b.type_of::<u32>());

    let floats = b.runtime_array_in(Standard::Std430, float);
    let buffer = b.struct_in(Standard::Std430, [floats]);
    b.decorate(buffer, Decoration::Block);
    let [x, y] = [("x", 0), ("y", 1)].map(|(name, binding)| {
        let variable = b.variable_of(buffer, StorageClass::StorageBuffer);
        b.name(variable, name);
        b.decorate(variable, Decoration::DescriptorSet(0));
        b.decorate(variable, Decoration::Binding(binding));
        variable
    });
    b.decorate(x, Decoration::NonWritable);

    let parameters = b.struct_in(Standard::Std430, [float]);
    b.decorate(parameters, Decoration::Block);
    let parameters = b.variable_of(parameters, StorageClass::PushConstant);

    let uvec3 = b.vector_of::<u32>(3);
    let invocation = b.variable_of(uvec3, StorageClass::Input);
    b.decorate(invocation, Decoration::BuiltIn(BuiltIn::GlobalInvocationId));

    let main = b.define_function(void, [], |b, []| {
        let invocation = b.load(uvec3, invocation, None);
        let (index, length) = (b.composite_extract(uint, invocation, [0]), b.array_length(uint, y, 0));
        let is_inside = b.u_less_than(boolean, index, length);
        b.if_then(is_inside, |b| {
            let zero = b.constant_of(0u32);
            let pushed = b.type_pointer(StorageClass::PushConstant, float);
            let stored = b.type_pointer(StorageClass::StorageBuffer, float);
            let a = b.access_chain(pushed, parameters, [zero]);
            let [x, y] = [x, y].map(|buffer| b.access_chain(stored, buffer, [zero, index]));
            let [a, x, old] = [a, x, y].map(|pointer| b.load(float, pointer, None));
            let new = b.glsl().fma(float, a, x, old);
            b.store(y, new, None);
        });
    });
    b.entry_point(ExecutionModel::GLCompute, main, "main", []);
    b.execution_mode(main, ExecutionMode::LocalSize(64, 1, 1));
    b.finish_validated()
}
