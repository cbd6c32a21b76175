//! Optimisation.

use crate::binary::{Binary, from_binary};
use crate::error::{Message, MessageCallback};
use crate::val::ValidatorOptions;
use crate::{Error, SpirvResult, TargetEnv};
use spirvkit::compatibility::{self, Detail, Failure};
use spirvkit::opt::{Dialect, Level, Step};

back_ends!(SpirvkitOptimizer as CompiledOptimizer, ToolOptimizer, with super::Options);

macro_rules! passes {
    ($($(#[$attribute:meta])* $variant:ident $(= $flag:literal)?,)*) => {
        /// A pass, with its flag in `spirvkit opt`. One that spirvkit does not have makes the optimisation fail, with a
        /// message that names it.
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub enum Passes {
            $($(#[$attribute])* $(#[doc = concat!("`", $flag, "`")])? $variant,)*
        }

        impl Passes {
            fn flags(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($flag)?],)*
                }
            }
        }

        #[cfg(test)]
        const ALL: &[Passes] = &[$(Passes::$variant),*];
    };
}

passes! {
    AggressiveDCE = "--eliminate-dead-code-aggressive",
    AmdExtToKhr = "--amd-ext-to-khr",
    BlockMerge = "--merge-blocks",
    ConditionalConstantPropagation = "--ccp",
    CFGCleanup = "--cfg-cleanup",
    CodeSinking = "--code-sink",
    CombineAccessChains = "--combine-access-chains",
    CompactIds = "--compact-ids",
    ConvertRelaxedToHalf = "--convert-relaxed-to-half",
    CopyPropagateArrays = "--copy-propagate-arrays",
    DeadBranchElim = "--eliminate-dead-branches",
    DeadInsertElim = "--eliminate-dead-inserts",
    DeadVariableElimination = "--eliminate-dead-variables",
    DescriptorScalarReplacement = "--descriptor-scalar-replacement",
    EliminateDeadConstant = "--eliminate-dead-const",
    EliminateDeadFunctions = "--eliminate-dead-functions",
    EliminateDeadMembers = "--eliminate-dead-members",
    FixStorageClass = "--fix-storage-class",
    FlattenDecoration = "--flatten-decorations",
    FoldSpecConstantOpAndComposite = "--fold-spec-const-op-composite",
    FreezeSpecConstantValue = "--freeze-spec-const",
    GraphicsRobustAccess = "--graphics-robust-access",
    IfConversion = "--if-conversion",
    InlineExhaustive = "--inline-entry-points-exhaustive",
    InlineOpaque = "--inline-entry-points-opaque",
    InsertExtractElim = "--eliminate-insert-extract",
    InterpolateFixup = "--interpolate-fixup",
    LocalAccessChainConvert = "--convert-local-access-chains",
    LocalMultiStoreElim = "--eliminate-local-multi-store",
    LocalRedundancyElimination = "--local-redundancy-elimination",
    LocalSingleBlockLoadStoreElim = "--eliminate-local-single-block",
    LocalSingleStoreElim = "--eliminate-local-single-store",
    LoopInvariantCodeMotion = "--loop-invariant-code-motion",
    LoopPeeling = "--loop-peeling",
    LoopUnswitch = "--loop-unswitch",
    MergeReturn = "--merge-return",
    /// It does nothing.
    Null,
    PrivateToLocal = "--private-to-local",
    /// It does nothing.
    PropagateLineInfo,
    ReduceLoadSize = "--reduce-load-size",
    RedundancyElimination = "--redundancy-elimination",
    /// It does nothing.
    RedundantLineInfoElim,
    RelaxFloatOps = "--relax-float-ops",
    RemoveDuplicates = "--remove-duplicates",
    RemoveUnusedInterfaceVariables = "--remove-unused-interface-variables",
    ReplaceInvalidOpcode = "--replace-invalid-opcode",
    Simplification = "--simplify-instructions",
    SSARewrite = "--ssa-rewrite",
    StrengthReduction = "--strength-reduction",
    StripDebugInfo = "--strip-debug",
    StripNonSemanticInfo = "--strip-nonsemantic",
    UnifyConstant = "--unify-const",
    UpgradeMemoryModel = "--upgrade-memory-model",
    VectorDCE = "--vector-dce",
    Workaround1209 = "--workaround-1209",
    WrapOpKill = "--wrap-opkill",
}

/// The options of one optimisation.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How the input is validated. Without them it is validated with the defaults.
    pub validator_options: Option<ValidatorOptions>,
    /// The largest id bound, in place of the validator's limit.
    pub max_id_bound: Option<u32>,
    /// Whether unused descriptors stay.
    pub preserve_bindings: bool,
    /// Whether unused specialisation constants stay.
    pub preserve_spec_constants: bool,
}

/// A list of passes for one environment.
pub trait Optimizer {
    /// An empty list.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Validates `input`, and runs the list on it.
    ///
    /// # Errors
    ///
    /// If the input is invalid or a pass fails. The callback then hears the same message.
    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error>;

    /// Adds a pass.
    fn register_pass(&mut self, pass: Passes) -> &mut Self;

    /// Adds `-O`.
    fn register_performance_passes(&mut self) -> &mut Self;

    /// Adds `-Os`.
    fn register_size_passes(&mut self) -> &mut Self;

    /// Adds `--legalize-hlsl`.
    fn register_hlsl_legalization_passes(&mut self) -> &mut Self;
}

/// An optimiser with no passes, for an environment or the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Optimizer {
    SpirvkitOptimizer::with_env(target_env.unwrap_or_default())
}

/// The [`Optimizer`] under either feature.
#[derive(Clone, Debug, Default)]
pub struct SpirvkitOptimizer {
    env: TargetEnv,
    steps: Vec<Result<Step, spirvkit::opt::FlagError>>,
}

impl SpirvkitOptimizer {
    fn add(&mut self, level: Level) -> &mut Self {
        self.steps.push(Ok(level.into()));
        self
    }

    fn run(&self, input: &[u32], options: Options) -> Result<Vec<u32>, Error> {
        let mut validation = options.validator_options.unwrap_or_default().for_env(self.env)?;
        validation.limits.id_bound = options.max_id_bound.unwrap_or(validation.limits.id_bound);
        let mut optimizer = compatibility::optimizer(validation, true);
        optimizer.preserve.bindings = options.preserve_bindings;
        optimizer.preserve.spec_constants = options.preserve_spec_constants;
        let steps: Result<_, _> = self.steps.iter().cloned().collect();
        optimizer.steps = steps.map_err(|refusal| Error::new(SpirvResult::Unsupported, refusal.to_string()))?;
        let module = compatibility::read(from_binary(input)).map_err(Error::of)?;
        optimizer.run(&module).map_err(|error| Error::of(Failure::of_optimizer(module, &error, Detail::Names)))
    }
}

impl Optimizer for SpirvkitOptimizer {
    fn with_env(env: TargetEnv) -> Self {
        Self { env, steps: Vec::new() }
    }

    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error> {
        self.run(input.as_ref(), options.unwrap_or_default()).map(Binary::OwnedU32).inspect_err(|error| {
            error.diagnostic.iter().for_each(|diagnostic| msg_callback.on_message(Message::error(diagnostic)));
        })
    }

    fn register_pass(&mut self, pass: Passes) -> &mut Self {
        self.steps.extend(pass.flags().iter().map(|flag| Step::parse(flag, Dialect::SpirvOpt)));
        self
    }

    fn register_performance_passes(&mut self) -> &mut Self {
        self.add(Level::Performance)
    }

    fn register_size_passes(&mut self) -> &mut Self {
        self.add(Level::Size)
    }

    fn register_hlsl_legalization_passes(&mut self) -> &mut Self {
        self.add(Level::Legalize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_is_a_pass_or_is_known_to_be_absent() {
        for name in ALL.iter().flat_map(|pass| pass.flags()).map(|flag| flag.trim_start_matches('-')) {
            assert!(Step::named(name).is_some() || Step::absent().any(|absent| absent == name), "{name}");
        }
    }
}
