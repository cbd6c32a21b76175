//! Validator options.

use spirvkit::compatibility::{Detail, set_limit, validator_options};
use spirvkit::validate::{DescriptorLayout, Options};

/// `spv_validator_options_t`
#[derive(Clone, Copy)]
pub(crate) struct ValidatorOptions {
    /// Each call takes the target from its context.
    pub options: Options,
    friendly_names: bool,
}

impl Default for ValidatorOptions {
    fn default() -> Self {
        Self { options: validator_options(), friendly_names: true }
    }
}

impl ValidatorOptions {
    pub(crate) fn detail(&self) -> Detail {
        if self.friendly_names { Detail::Names } else { Detail::Numbers }
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsCreate() -> Box<ValidatorOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsDestroy(_: Option<Box<ValidatorOptions>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsSetUniversalLimit(this: Option<&mut ValidatorOptions>, which: u32, value: u32) {
    if let Some(this) = this {
        set_limit(&mut this.options, which, value);
    }
}

macro_rules! switches {
    ($($function:ident => $($($field:ident).+),+;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $function(this: Option<&mut ValidatorOptions>, value: bool) {
            if let Some(this) = this {
                $(this.$($field).+ = value;)+
            }
        }
    )*};
}

switches! {
    spvValidatorOptionsSetAllowLocalSizeId => options.allow_localsizeid;
    spvValidatorOptionsSetAllowOffsetTextureOperand => options.allow_offset_texture_operand;
    spvValidatorOptionsSetAllowVulkan32BitBitwise => options.allow_vulkan_32_bit_bitwise;
    spvValidatorOptionsSetBeforeHlslLegalization => options.before_hlsl_legalization, options.relax_logical_pointer;
    spvValidatorOptionsSetFriendlyNames => friendly_names;
    spvValidatorOptionsSetRelaxBlockLayout => options.relax_block_layout;
    spvValidatorOptionsSetRelaxLogicalPointer => options.relax_logical_pointer;
    spvValidatorOptionsSetRelaxStoreStruct => options.relax_struct_store;
    spvValidatorOptionsSetScalarBlockLayout => options.scalar_block_layout;
    spvValidatorOptionsSetSkipBlockLayout => options.skip_block_layout;
    spvValidatorOptionsSetUniformBufferStandardLayout => options.uniform_buffer_standard_layout;
    spvValidatorOptionsSetWorkgroupScalarBlockLayout => options.workgroup_scalar_block_layout;
}

macro_rules! descriptor_layouts {
    ($($function:ident => $field:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $function(this: Option<&mut ValidatorOptions>, size: u32, alignment: u32) {
            if let Some(this) = this {
                this.options.$field = (size > 0 && alignment > 0).then_some(DescriptorLayout { size, alignment });
            }
        }
    )*};
}

descriptor_layouts! {
    spvValidatorOptionsSetBufferDescriptorLayout => buffer_descriptor_layout;
    spvValidatorOptionsSetImageDescriptorLayout => image_descriptor_layout;
    spvValidatorOptionsSetSamplerDescriptorLayout => sampler_descriptor_layout;
    spvValidatorOptionsSetTensorDescriptorLayout => tensor_descriptor_layout;
}
