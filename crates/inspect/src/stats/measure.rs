//! The things that are counted.

use spirvkit_core::grammar::Op;
use spirvkit_core::{Inst, Module};
use std::ops::Index;

macro_rules! measures {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// One figure of an entry point. Those from `Arithmetic` on are the mix of its instructions, and add up to them.
        ///
        /// See the [module's example](super).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Measure {
            $($(#[$doc])* $variant,)*
        }

        impl Measure {
            /// Every measure, in the order in which tables show them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in snake case, as JSON has it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

measures! {
    /// The bytes of its functions, without debug information.
    CodeBytes "code_bytes",
    /// Its functions.
    Functions "functions",
    /// Its blocks.
    Blocks "blocks",
    /// Its loops.
    Loops "loops",
    /// How deep its loops nest, through calls too.
    LoopDepth "loop_depth",
    /// The most scalars that its SSA values hold at one point, through calls too.
    PeakLiveScalars "peak_live_scalars",
    /// The scalars of its variables in `Function` and `Private` storage.
    VariableScalars "variable_scalars",
    /// The bytes of its workgroup memory.
    WorkgroupBytes "workgroup_bytes",
    /// Its instructions that do something: not labels, merges, variables, parameters or debug information.
    Instructions "instructions",
    /// Arithmetic, logic, comparisons, selects and derivatives.
    Arithmetic "arithmetic",
    /// Instructions of extended sets, such as `GLSL.std.450`.
    Extended "extended",
    /// Conversions and bit casts.
    Conversions "conversions",
    /// Extracts, inserts, constructs, shuffles, copies and phis, which only move data.
    Moves "moves",
    /// Access chains.
    Addresses "addresses",
    /// Loads.
    Loads "loads",
    /// Stores, and copies of memory.
    Stores "stores",
    /// Samples and gathers, which go through a sampler.
    Samples "samples",
    /// Other instructions on images: fetches, reads, writes and queries.
    Images "images",
    /// Atomics.
    Atomics "atomics",
    /// Barriers.
    Barriers "barriers",
    /// Operations across a subgroup or another group.
    Subgroups "subgroups",
    /// Calls.
    Calls "calls",
    /// Branches, returns and other ends of blocks.
    Branches "branches",
    /// Anything else, such as ray tracing.
    Other "other",
}

/// The first and last opcodes of the specification's sections of arithmetic, logic, bits and derivatives.
const ARITHMETIC: std::ops::RangeInclusive<u32> = Op::SNegate.0..=Op::FwidthCoarse.0;
const CONVERSIONS: std::ops::RangeInclusive<u32> = Op::ConvertFToU.0..=Op::Bitcast.0;
const COMPOSITES: std::ops::RangeInclusive<u32> = Op::VectorExtractDynamic.0..=Op::Transpose.0;
const DOT_PRODUCTS: std::ops::RangeInclusive<u32> = Op::SDot.0..=Op::SUDotAccSat.0;

impl Measure {
    /// Whether it is one of the kinds of instruction.
    pub fn is_in_mix(self) -> bool {
        self >= Self::Arithmetic
    }

    /// Whether the figure for several functions or modules is the greatest of theirs, rather than the sum.
    pub fn is_peak(self) -> bool {
        matches!(self, Self::LoopDepth | Self::PeakLiveScalars)
    }

    pub(super) fn kind_of(module: &Module<'_>, inst: Inst<'_>) -> Self {
        let op = inst.op();
        let name = op.entry().map_or("", |entry| entry.name());
        match op {
            _ if ARITHMETIC.contains(&op.0) || DOT_PRODUCTS.contains(&op.0) => Self::Arithmetic,
            _ if CONVERSIONS.contains(&op.0) => Self::Conversions,
            _ if COMPOSITES.contains(&op.0) => Self::Moves,
            Op::Phi | Op::CopyLogical | Op::Undef => Self::Moves,
            Op::Load => Self::Loads,
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => Self::Stores,
            Op::ControlBarrier | Op::MemoryBarrier => Self::Barriers,
            Op::FunctionCall => Self::Calls,
            _ if op.is_terminator() => Self::Branches,
            _ if op.is_typed_access_chain() || op.is_untyped_access_chain() => Self::Addresses,
            _ if op.is_atomic() => Self::Atomics,
            _ if op.is_extended() && module.ext_set_of(inst).is_some_and(|set| !set.is_non_semantic()) => {
                Self::Extended
            }
            Op::ImageQuerySamples | Op::SampledImage => Self::Images,
            _ if name.starts_with("OpImage") && (name.contains("Sample") || name.contains("Gather")) => Self::Samples,
            _ if name.starts_with("OpImage") => Self::Images,
            _ if name.starts_with("OpGroup") || name.starts_with("OpSubgroup") => Self::Subgroups,
            _ => Self::Other,
        }
    }
}

/// A figure for each [`Measure`], by which it is indexed.
///
/// See the [module's example](super).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measures([u64; Measure::ALL.len()]);

impl Measures {
    /// Makes these the figures of both themselves and `other`.
    pub fn include(&mut self, other: &Self) {
        Measure::ALL.iter().for_each(|&measure| self.add(measure, other[measure]));
    }

    /// Adds to a count, or raises a peak.
    pub(super) fn add(&mut self, measure: Measure, amount: u64) {
        let figure = &mut self.0[measure as usize];
        *figure = if measure.is_peak() { amount.max(*figure) } else { figure.saturating_add(amount) };
    }
}

impl Index<Measure> for Measures {
    type Output = u64;

    fn index(&self, measure: Measure) -> &u64 {
        &self.0[measure as usize]
    }
}
