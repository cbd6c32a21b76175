//! What a module's capabilities, modes and decorations allow a transform to assume.

use super::When;
use super::{Flags, Ir, Value};
use spirvkit_core::Module;
use spirvkit_core::grammar::{Capability, Decoration, ExecutionMode, FPFastMathMode, Op, Version, word};
use std::hash::BuildHasher;

bitflags::bitflags! {
    /// The liberties that a float instruction grants.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct FastMath: u8 {
        /// Its operands and its result are neither NaN nor infinite.
        const FINITE = 1 << 0;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZERO = 1 << 1;
        /// It may be regrouped with others that grant this too.
        const REASSOCIATE = 1 << 2;
    }
}

impl FastMath {
    fn of(mode: FPFastMathMode) -> Self {
        use FPFastMathMode as Mode;
        let has = |bits| mode.contains(bits) || mode.contains(Mode::Fast);
        Self::FINITE.when(has(Mode::NotNaN) && has(Mode::NotInf))
            | Self::NO_SIGNED_ZERO.when(has(Mode::NSZ))
            | Self::REASSOCIATE.when(has(Mode::AllowReassoc))
    }
}

/// Facts about a whole module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traits {
    /// Whether control flow must be structured. In a kernel it need not be.
    pub is_shader: bool,
    /// Whether it has declarations that the IR cannot summarise, so that only dead code is removed.
    pub has_unknown_declarations: bool,
    /// Whether float arithmetic rounds to nearest and flushes nothing on purpose, as folding assumes.
    pub has_default_rounding: bool,
    /// Whether `OpSelect` takes a scalar condition for any type, and `OpCopyLogical` exists.
    pub has_version_1_4: bool,
    /// Whether it uses one of the instruction sets that describe the source program.
    pub has_debug_info: bool,
    /// Whether a variable or a member is decorated `Volatile`.
    pub has_volatile: bool,
    /// Whether a variable or a member is decorated `Coherent`.
    pub has_coherent: bool,
    /// Whether two `Workgroup` variables may be the same memory.
    pub workgroups_alias: bool,
    /// Whether `HelperInvocation`, or a built-in of ray tracing, can change while an invocation runs.
    pub built_ins_change: bool,
    /// Whether a phi may choose between pointers into `StorageBuffer` memory.
    pub has_variable_pointers: bool,
    /// For each float type, what every entry point grants through `FPFastMathDefault`.
    fast_math_defaults: Vec<(spirvkit_core::Id, FastMath)>,
}

impl Traits {
    pub(super) fn of(module: &Module<'_>) -> Self {
        use Capability as C;
        let has = |capability| module.capabilities().contains(capability);
        let is_used = |kind| module.all_decorations().has(kind);
        let mut modes = module.entry_points().iter().flat_map(|entry| module.modes(entry.function));
        let may_round_otherwise =
            [C::RoundingModeRTZ, C::DenormFlushToZero, C::RoundToInfinityINTEL].into_iter().any(has);
        Self {
            is_shader: has(C::Shader) && !has(C::Kernel),
            has_unknown_declarations: [C::LongCompositesINTEL, C::SpecConditionalINTEL].into_iter().any(has),
            // A library does not know the modes of the entry points that will call it.
            has_default_rounding: !may_round_otherwise
                || !has(C::Linkage)
                    && !modes.any(|mode| ExecutionMode(mode.word(word::ExecutionMode::MODE)).changes_float_results()),
            has_version_1_4: module.header().version >= Version::V1_4,
            has_debug_info: module.imported_sets().iter().any(|set| set.is_debug_info()),
            has_volatile: is_used(Decoration::Volatile),
            has_coherent: is_used(Decoration::Coherent),
            workgroups_alias: has(C::WorkgroupMemoryExplicitLayoutKHR) || has(C::UntypedPointersKHR),
            built_ins_change: [C::DemoteToHelperInvocation, C::RayTracingKHR, C::RayTracingNV].into_iter().any(has),
            has_variable_pointers: has(C::VariablePointersStorageBuffer),
            fast_math_defaults: if has(C::FloatControls2) && !has(C::Linkage) { defaults(module) } else { Vec::new() },
        }
    }
}

/// What all entry points grant for each float type. A function may be called from any of them.
fn defaults(module: &Module<'_>) -> Vec<(spirvkit_core::Id, FastMath)> {
    let granted = |function, ty| {
        const TARGET_TYPE: usize = word::ExecutionModeId::PARAMETERS;
        const FAST_MATH_MODE: usize = TARGET_TYPE + 1;
        let mut modes = module.modes(function);
        let mode = modes.find(|mode| {
            mode.word(word::ExecutionModeId::MODE) == ExecutionMode::FPFastMathDefault.0 && mode.id(TARGET_TYPE) == ty
        });
        let bits = mode.and_then(|mode| module.constant_u32(mode.id(FAST_MATH_MODE)));
        FastMath::of(FPFastMathMode(bits.unwrap_or(0)))
    };
    let by_all = |ty| module.entry_points().iter().map(|entry| granted(entry.function, ty)).reduce(|a, b| a & b);
    let floats = module.types().iter().filter(|ty| ty.op == Op::TypeFloat);
    floats.filter_map(|ty| Some((ty.id, by_all(ty.id)?))).collect()
}

impl Ir<'_> {
    /// The liberties that the module grants for `inst`, which has a float result.
    pub(crate) fn fast_math(&self, inst: Value) -> FastMath {
        let node = &self[inst];
        if node.flags.contains(Flags::PRECISE) {
            return FastMath::empty();
        }
        if let Some(mode) = self.decorations(inst).value(Decoration::FPFastMathMode) {
            return FastMath::of(FPFastMathMode(mode));
        }
        let scalar = self[self.ty(node.ty).component].origin;
        let default = self.traits.fast_math_defaults.iter().find(|(ty, _)| *ty == scalar);
        default.map_or(FastMath::empty(), |&(_, granted)| granted)
    }

    /// The decorations of the input that apply to `value`, if it has any that its flags do not show.
    #[inline]
    pub(crate) fn decorations(&self, value: Value) -> spirvkit_core::Decorations<'_> {
        let node = &self[value];
        if node.flags.contains(Flags::DECORATED) { self.module.decorations(node.origin) } else { Default::default() }
    }

    /// Whether `a` and `b` compute alike as far as decorations go. `NonUniform` does not count.
    pub(crate) fn has_same_decorations(&self, a: Value, b: Value) -> bool {
        let compared = Flags::RELAXED | Flags::PRECISE | Flags::DECORATED;
        self[a].flags & compared == self[b].flags & compared && self.stated_on(a).eq(self.stated_on(b))
    }

    /// A hash that two values share if they have [the same decorations](Self::has_same_decorations).
    #[cold]
    pub(crate) fn hash_of_decorations(&self, value: Value) -> u64 {
        self.stated_on(value).fold(0, |hash, (kind, parameters)| self.hasher.hash_one((hash, kind.0, parameters)))
    }

    fn stated_on(&self, value: Value) -> impl Iterator<Item = (Decoration, &[u32])> {
        self.decorations(value).into_iter().map(|it| (it.kind, it.parameters(self.module)))
    }
}
