//! Validation, with the verdicts of `spirv-val`.

use crate::binary::from_binary;
use crate::{Error, TargetEnv};
use spirvkit::compatibility::{self, Detail};

back_ends!(SpirvkitValidator as CompiledValidator, ToolValidator, with super::ValidatorOptions);

/// One of the specification's universal limits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum ValidatorLimits {
    /// The members of a struct.
    StructMembers,
    /// The levels of nested structs.
    StructDepth,
    /// The local variables.
    LocalVariables,
    /// The global variables.
    GlobalVariables,
    /// The cases of a switch.
    SwitchBranches,
    /// The parameters of a function.
    FunctionArgs,
    /// The levels of nested control flow.
    ControlFlowNestingDepth,
    /// The indexes of an access chain.
    AccessChainIndexes,
    /// The id bound.
    IdBound,
}

/// What is allowed beyond the environment's rules.
#[derive(Clone, Debug, Default)]
pub struct ValidatorOptions {
    /// A store between different struct types with the same members and layout.
    pub relax_struct_store: bool,
    /// Variables that hold pointers, and functions that return them, under logical addressing.
    pub relax_logical_pointer: bool,
    /// What HLSL front ends emit before legalisation.
    pub before_legalization: bool,
    /// `VK_KHR_relaxed_block_layout`, which Vulkan 1.1 and later always allow.
    pub relax_block_layout: Option<bool>,
    /// `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Any offsets and strides in blocks.
    pub skip_block_layout: bool,
    /// Other values for some limits.
    pub max_limits: Vec<(ValidatorLimits, u32)>,
}

impl ValidatorOptions {
    pub(crate) fn for_env(&self, env: TargetEnv) -> Result<spirvkit::validate::Options, Error> {
        let mut options = compatibility::validator_options();
        options.target = env.target()?;
        options.relax_struct_store = self.relax_struct_store;
        options.relax_logical_pointer = self.relax_logical_pointer || self.before_legalization;
        options.before_hlsl_legalization = self.before_legalization;
        options.relax_block_layout = self.relax_block_layout.unwrap_or(false);
        options.uniform_buffer_standard_layout = self.uniform_buffer_standard_layout;
        options.scalar_block_layout = self.scalar_block_layout;
        options.skip_block_layout = self.skip_block_layout;
        for &(which, value) in &self.max_limits {
            compatibility::set_limit(&mut options, which as u32, value);
        }
        Ok(options)
    }
}

/// A validator for one environment.
pub trait Validator: Default {
    /// Makes one.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Validates a module.
    ///
    /// # Errors
    ///
    /// With the first error, if it is not valid.
    fn validate(&self, binary: impl AsRef<[u32]>, options: Option<ValidatorOptions>) -> Result<(), Error>;
}

/// A validator for an environment, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Validator {
    SpirvkitValidator::with_env(target_env.unwrap_or_default())
}

/// The [`Validator`] under either feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpirvkitValidator(TargetEnv);

impl Validator for SpirvkitValidator {
    fn with_env(target_env: TargetEnv) -> Self {
        Self(target_env)
    }

    fn validate(&self, binary: impl AsRef<[u32]>, options: Option<ValidatorOptions>) -> Result<(), Error> {
        let options = options.unwrap_or_default().for_env(self.0)?;
        compatibility::validate(from_binary(binary.as_ref()), options, Detail::Names).map_err(Error::of)
    }
}
