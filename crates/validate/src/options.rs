use spirvkit_core::Target;

/// What to validate against. Each switch is the `spirv-val` flag of the same name, and is off by default.
///
/// ```
/// # use spirvkit_core::Target;
/// # use spirvkit_validate::{DescriptorLayout, Options};
/// let mut options = Options::from(Target::VULKAN_1_2);
/// options.scalar_block_layout = true;
/// options.limits.struct_depth = 16;
/// options.image_descriptor_layout = Some(DescriptorLayout { size: 32, alignment: 32 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The environment; `spv1.6` by default.
    pub target: Target,
    /// The universal limits.
    pub limits: Limits,
    /// Report the rules that `spirv-val` misses as warnings, so that the verdict is exactly its own.
    pub like_spirv_val: bool,
    /// How many diagnostics to keep for one module; 100 by default. The rest are counted.
    pub max_diagnostics: usize,
    /// Allow variables that hold pointers, and functions that return them, under logical addressing.
    pub relax_logical_pointer: bool,
    /// Allow `VK_KHR_relaxed_block_layout`, as Vulkan 1.1 and later always do.
    pub relax_block_layout: bool,
    /// Allow `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Allow `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Allow the scalar layout in `Workgroup` blocks.
    pub workgroup_scalar_block_layout: bool,
    /// Do not check the offsets and strides of blocks.
    pub skip_block_layout: bool,
    /// Allow a store between different struct types that have the same members and layout.
    pub relax_struct_store: bool,
    /// Allow `LocalSizeId` before Vulkan 1.3.
    pub allow_localsizeid: bool,
    /// Allow the `Offset` image operand on more than gathers in Vulkan.
    pub allow_offset_texture_operand: bool,
    /// Allow bit-field operations on widths other than 32 in Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Allow what HLSL front ends emit before legalisation. It implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The layout of buffer and acceleration structure descriptors in a heap.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of image descriptors in a heap.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of sampler descriptors in a heap.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of tensor descriptors in a heap.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

impl From<Target> for Options {
    fn from(target: Target) -> Self {
        Self {
            target,
            limits: Limits::default(),
            like_spirv_val: false,
            max_diagnostics: 100,
            relax_logical_pointer: false,
            relax_block_layout: false,
            uniform_buffer_standard_layout: false,
            scalar_block_layout: false,
            workgroup_scalar_block_layout: false,
            skip_block_layout: false,
            relax_struct_store: false,
            allow_localsizeid: false,
            allow_offset_texture_operand: false,
            allow_vulkan_32_bit_bitwise: false,
            before_hlsl_legalization: false,
            buffer_descriptor_layout: None,
            image_descriptor_layout: None,
            sampler_descriptor_layout: None,
            tensor_descriptor_layout: None,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Target::default().into()
    }
}

/// The size and alignment, in bytes, that a device gives one kind of descriptor.
///
/// See the [example of `Options`](crate::Options).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    /// Its size.
    pub size: u32,
    /// Its alignment.
    pub alignment: u32,
}

/// The largest of each thing that a module may have. The defaults are the specification's universal limits.
///
/// See the [example of `Options`](crate::Options).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Members of a struct.
    pub struct_members: u32,
    /// Nesting of structs.
    pub struct_depth: u32,
    /// Variables in the `Function` storage class.
    pub local_variables: u32,
    /// Variables in any other storage class.
    pub global_variables: u32,
    /// Cases of an `OpSwitch`.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Nesting of structured control flow.
    pub control_flow_nesting_depth: u32,
    /// Indexes of an access chain.
    pub access_chain_indexes: u32,
    /// The header's id bound.
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 0x3f_ffff,
        }
    }
}
