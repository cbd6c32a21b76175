//! Builds one module with a vertex and a fragment shader that draw a textured mesh.
//!
//! ```text
//! cargo run --example textured -- textured.spv
//! ```

use spirvkit::build::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: textured OUT.spv")?;
    let mut b = Builder::new(Target::VULKAN_1_0).declare_requirements().fill_interfaces();
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    vertex(&mut b);
    fragment(&mut b);
    let words = b.finish_validated()?;
    Ok(std::fs::write(path, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?)
}

fn vertex(b: &mut Builder) {
    let (void, vec2, vec3, vec4) = (b.type_void(), b.vector_of::<f32>(2), b.vector_of::<f32>(3), b.vector_of::<f32>(4));
    let mat4 = b.type_matrix(vec4, 4);
    let camera = b.struct_in(Standard::Std140, [mat4]);
    b.decorate(camera, Decoration::Block);
    let camera = descriptor(b, "camera", camera, StorageClass::Uniform, 0);
    let position = located(b, "position", vec3, StorageClass::Input, 0);
    let uv_in = located(b, "uv", vec2, StorageClass::Input, 1);
    let uv_out = located(b, "uv", vec2, StorageClass::Output, 0);
    let clip_position = b.variable_of(vec4, StorageClass::Output);
    b.decorate(clip_position, Decoration::BuiltIn(BuiltIn::Position));

    let main = b.define_function(void, [], |b, []| {
        let (pointer, first) = (b.type_pointer(StorageClass::Uniform, mat4), b.constant_of(0u32));
        let transform = b.access_chain(pointer, camera, [first]);
        let (transform, position) = (b.load(mat4, transform, None), b.load(vec3, position, None));
        let one = b.constant_of(1f32);
        let position = b.composite_construct(vec4, [position, one]);
        let projected = b.matrix_times_vector(vec4, transform, position);
        b.store(clip_position, projected, None);
        b.copy_memory(uv_out, uv_in, None, None);
    });
    b.entry_point(ExecutionModel::Vertex, main, "vertex", []);
}

fn fragment(b: &mut Builder) {
    let (void, float, vec2, vec4) = (b.type_void(), b.type_of::<f32>(), b.vector_of::<f32>(2), b.vector_of::<f32>(4));
    let image = b.type_image(float, Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown, None);
    let sampled_image = b.type_sampled_image(image);
    let texture = descriptor(b, "albedo", sampled_image, StorageClass::UniformConstant, 1);
    let uv = located(b, "uv", vec2, StorageClass::Input, 0);
    let output = located(b, "colour", vec4, StorageClass::Output, 0);

    let main = b.define_function(void, [], |b, []| {
        let (texture, uv) = (b.load(sampled_image, texture, None), b.load(vec2, uv, None));
        let sharpen = ImageOperands::new().bias(b.constant_of(-0.5f32));
        let colour = b.image_sample_implicit_lod(vec4, texture, uv, Some(sharpen));
        b.decorate(colour, Decoration::RelaxedPrecision);
        let (boolean, alpha, cutoff) = (b.type_bool(), b.composite_extract(float, colour, [3]), b.constant_of(0.5f32));
        let is_clear = b.f_ord_less_than(boolean, alpha, cutoff);
        b.if_then(is_clear, |b| b.kill());
        b.store(output, colour, None);
    });
    b.entry_point(ExecutionModel::Fragment, main, "fragment", []);
    b.execution_mode(main, ExecutionMode::OriginUpperLeft);
}

fn located(b: &mut Builder, name: &str, ty: TypeId, class: StorageClass, location: u32) -> ValueId {
    let variable = b.variable_of(ty, class);
    b.name(variable, name);
    b.decorate(variable, Decoration::Location(location));
    variable
}

fn descriptor(b: &mut Builder, name: &str, ty: TypeId, class: StorageClass, binding: u32) -> ValueId {
    let variable = b.variable_of(ty, class);
    b.name(variable, name);
    b.decorate(variable, Decoration::DescriptorSet(0));
    b.decorate(variable, Decoration::Binding(binding));
    variable
}
