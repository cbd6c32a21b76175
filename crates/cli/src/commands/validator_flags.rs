//! The flags that say what a valid module is, for every command that validates.

use spirvkit::Target;
use spirvkit::validate::{DescriptorLayout, Limits, Options};

#[derive(clap::Args)]
#[command(next_help_heading = "Validation")]
pub(crate) struct ValidatorFlags {
    /// The environment whose rules apply, such as vulkan1.3, opencl2.2 or opengl4.5
    #[arg(long, value_name = "ENV", default_value_t)]
    target_env: Target,
    /// The most diagnostics to show for one module; the rest are counted
    #[arg(long, value_name = "N", default_value_t = Options::default().max_diagnostics)]
    max_diagnostics: usize,
    /// Report the rules that spirv-val misses as warnings, to get exactly its verdict
    #[arg(long)]
    like_spirv_val: bool,
    /// Allow variables that hold pointers, and functions that return them, under logical addressing
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Allow VK_KHR_relaxed_block_layout, as Vulkan 1.1 and later always do
    #[arg(long)]
    relax_block_layout: bool,
    /// Allow VK_KHR_uniform_buffer_standard_layout
    #[arg(long)]
    uniform_buffer_standard_layout: bool,
    /// Allow VK_EXT_scalar_block_layout
    #[arg(long)]
    scalar_block_layout: bool,
    /// Allow the scalar layout in Workgroup blocks
    #[arg(long)]
    workgroup_scalar_block_layout: bool,
    /// Do not check the offsets and strides of blocks
    #[arg(long)]
    skip_block_layout: bool,
    /// Allow a store between different struct types with the same members and layout
    #[arg(long)]
    relax_struct_store: bool,
    /// Allow LocalSizeId before Vulkan 1.3
    #[arg(long)]
    allow_localsizeid: bool,
    /// Allow the Offset image operand on more than gathers in Vulkan
    #[arg(long)]
    allow_offset_texture_operand: bool,
    /// Allow bit-field operations on widths other than 32 in Vulkan
    #[arg(long)]
    allow_vulkan_32_bit_bitwise: bool,
    /// Allow what HLSL front ends emit before legalisation
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// The size and alignment of buffer and acceleration structure descriptors in a heap
    #[arg(long, value_name = "SIZE:ALIGN", value_parser = descriptor_layout)]
    buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The size and alignment of image descriptors in a heap
    #[arg(long, value_name = "SIZE:ALIGN", value_parser = descriptor_layout)]
    image_descriptor_layout: Option<DescriptorLayout>,
    /// The size and alignment of sampler descriptors in a heap
    #[arg(long, value_name = "SIZE:ALIGN", value_parser = descriptor_layout)]
    sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The size and alignment of tensor descriptors in a heap
    #[arg(long, value_name = "SIZE:ALIGN", value_parser = descriptor_layout)]
    tensor_descriptor_layout: Option<DescriptorLayout>,
    /// The most members in a struct
    #[arg(long, value_name = "N", default_value_t = Limits::default().struct_members)]
    max_struct_members: u32,
    /// The most levels of nested structs
    #[arg(long, alias = "max-struct_depth", value_name = "N", default_value_t = Limits::default().struct_depth)]
    max_struct_depth: u32,
    /// The most local variables
    #[arg(long, value_name = "N", default_value_t = Limits::default().local_variables)]
    max_local_variables: u32,
    /// The most global variables
    #[arg(long, value_name = "N", default_value_t = Limits::default().global_variables)]
    max_global_variables: u32,
    /// The most cases in a switch
    #[arg(long, value_name = "N", default_value_t = Limits::default().switch_branches)]
    max_switch_branches: u32,
    /// The most parameters of a function
    #[arg(long, value_name = "N", default_value_t = Limits::default().function_args)]
    max_function_args: u32,
    /// The most levels of nested control flow
    #[arg(long, value_name = "N", default_value_t = Limits::default().control_flow_nesting_depth)]
    max_control_flow_nesting_depth: u32,
    /// The most indexes in an access chain
    #[arg(long, value_name = "N", default_value_t = Limits::default().access_chain_indexes)]
    max_access_chain_indexes: u32,
    /// The most ids: the largest bound that the header may give
    #[arg(long, value_name = "N", default_value_t = Limits::default().id_bound)]
    max_id_bound: u32,
}

impl ValidatorFlags {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::from(self.target_env);
        options.max_diagnostics = self.max_diagnostics;
        options.like_spirv_val = self.like_spirv_val;
        options.relax_logical_pointer = self.relax_logical_pointer;
        options.relax_block_layout = self.relax_block_layout;
        options.uniform_buffer_standard_layout = self.uniform_buffer_standard_layout;
        options.scalar_block_layout = self.scalar_block_layout;
        options.workgroup_scalar_block_layout = self.workgroup_scalar_block_layout;
        options.skip_block_layout = self.skip_block_layout;
        options.relax_struct_store = self.relax_struct_store;
        options.allow_localsizeid = self.allow_localsizeid;
        options.allow_offset_texture_operand = self.allow_offset_texture_operand;
        options.allow_vulkan_32_bit_bitwise = self.allow_vulkan_32_bit_bitwise;
        options.before_hlsl_legalization = self.before_hlsl_legalization;
        options.buffer_descriptor_layout = self.buffer_descriptor_layout;
        options.image_descriptor_layout = self.image_descriptor_layout;
        options.sampler_descriptor_layout = self.sampler_descriptor_layout;
        options.tensor_descriptor_layout = self.tensor_descriptor_layout;
        options.limits.struct_members = self.max_struct_members;
        options.limits.struct_depth = self.max_struct_depth;
        options.limits.local_variables = self.max_local_variables;
        options.limits.global_variables = self.max_global_variables;
        options.limits.switch_branches = self.max_switch_branches;
        options.limits.function_args = self.max_function_args;
        options.limits.control_flow_nesting_depth = self.max_control_flow_nesting_depth;
        options.limits.access_chain_indexes = self.max_access_chain_indexes;
        options.limits.id_bound = self.max_id_bound;
        options
    }
}

fn descriptor_layout(text: &str) -> Result<DescriptorLayout, &'static str> {
    let numbers = text.split_once(':').and_then(|(size, alignment)| size.parse().ok().zip(alignment.parse().ok()));
    let (size, alignment) = numbers
        .filter(|&(size, alignment)| size > 0 && alignment > 0)
        .ok_or("give two positive numbers of bytes, as in 32:8")?;
    Ok(DescriptorLayout { size, alignment })
}
