//! What instructions do. One that is not listed here may do anything, and so is never moved, merged or removed.

use super::{Holds, Ir, Space, Value, as_glsl};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{Decoration, ImageOperands, MemoryAccess, Op};

/// The kind of an instruction, as far as transforms tell them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Class {
    /// A label, a function, a specialisation constant, or anything else that is declared and not computed.
    #[default]
    Declaration,
    Type,
    /// A constant whose value is known, which a specialisation constant's is not.
    Constant,
    Undef,
    Variable,
    Parameter,
    Phi,
    /// Its result depends only on its operands.
    Pure,
    /// Its result also depends on which invocations run it together: a derivative, or a subgroup operation.
    Convergent,
    /// It reads memory in a way that is not followed, and has no effect.
    Read,
    /// An `OpLoad` whose memory operands ask for no synchronisation.
    Load,
    /// Such an `OpStore`.
    Store,
    Call,
    /// It tells a debugger where a variable of the source is. It is no use of its operands.
    Debug,
    /// It may read and write anything.
    Effect,
    /// A merge instruction or a terminator.
    Control,
}

#[rustfmt::skip]
impl Class {
    pub(super) fn of(op: Op) -> Self {
        if let Some(function) = as_glsl(op) {
            return match function {
                _ if Glsl::STORING.contains(&function) => Self::Effect,
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => Self::Convergent,
                _ => Self::Pure,
            };
        }
        let is_in = |first: Op, last: Op| (first..=last).contains(&op);
        match op {
            Op::Load => Self::Load,
            Op::Store => Self::Store,
            Op::Phi => Self::Phi,
            Op::FunctionCall => Self::Call,
            Op::Variable | Op::UntypedVariableKHR => Self::Variable,
            Op::FunctionParameter => Self::Parameter,
            Op::Undef => Self::Undef,
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite | Op::ConstantNull
            | Op::ConstantCompositeReplicateEXT => Self::Constant,
            Op::Nop | Op::Label | Op::Function => Self::Declaration,
            Op::SelectionMerge | Op::LoopMerge => Self::Control,
            Op::ImageRead | Op::ImageSparseRead => Self::Read,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain
            | Op::ArrayLength | Op::ImageTexelPointer | Op::SampledImage | Op::Image | Op::ImageFetch | Op::ImageGather
            | Op::ImageDrefGather | Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod | Op::ImageSampleProjDrefExplicitLod | Op::ImageQueryFormat
            | Op::ImageQueryOrder | Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLevels
            | Op::ImageQuerySamples | Op::ImageSparseSampleExplicitLod | Op::ImageSparseSampleDrefExplicitLod
            | Op::ImageSparseFetch | Op::ImageSparseGather | Op::ImageSparseDrefGather | Op::ImageSparseTexelsResident
            | Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::CompositeConstructReplicateEXT
            | Op::CooperativeMatrixLengthKHR | Op::UntypedArrayLengthKHR | Op::FmaKHR => Self::Pure,
            Op::ImageSampleImplicitLod | Op::ImageSampleDrefImplicitLod | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleDrefImplicitLod | Op::ImageQueryLod => Self::Convergent,
            _ if is_in(Op::VectorExtractDynamic, Op::Transpose) || is_in(Op::ConvertFToU, Op::BitCount) => Self::Pure,
            _ if is_in(Op::DPdx, Op::FwidthCoarse) => Self::Convergent,
            _ if is_in(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => Self::Convergent,
            _ if is_in(Op::SDot, Op::SUDotAccSat) || op.is_untyped_access_chain() => Self::Pure,
            _ if op.is_terminator() => Self::Control,
            _ if op.is_type() => Self::Type,
            _ if op.is_constant() => Self::Declaration,
            _ => Self::Effect,
        }
    }

    /// Whether it can only stand in a function. An `Effect` can also be a non-semantic instruction among the globals.
    pub(crate) fn is_in_code(self) -> bool {
        self.is_computed() && self != Self::Effect
    }

    /// Whether it is the result of code, and not a declaration.
    pub(crate) fn is_computed(self) -> bool {
        !matches!(self, Self::Declaration | Self::Type | Self::Constant | Self::Undef | Self::Variable)
    }
}

impl Ir<'_> {
    /// The class of an instruction of the input, which its memory or image operands and its type can make stricter.
    pub(super) fn refined_class(&self, inst: Value) -> Class {
        let class = self[inst].class;
        let mask = self.literals(inst).first().copied().unwrap_or(0);
        let synchronises = match class {
            Class::Load | Class::Store => {
                let ordinary = MemoryAccess::Aligned | MemoryAccess::Nontemporal | MemoryAccess::NonPrivatePointer;
                mask & !ordinary.0 != 0
            }
            Class::Read => {
                ImageOperands(mask).intersects(ImageOperands::VolatileTexel | ImageOperands::MakeTexelVisible)
            }
            _ => false,
        };
        // All the invocations that share a cooperative matrix must work on it together.
        let is_cooperative =
            |value| matches!(self.type_of(value).op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV);
        match class {
            _ if synchronises => Class::Effect,
            Class::Pure if is_cooperative(inst) => Class::Convergent,
            _ => class,
        }
    }

    /// Whether `inst` must stay although nothing uses its result.
    pub(crate) fn has_effect(&self, inst: Value) -> bool {
        match self[inst].class {
            Class::Store | Class::Effect => true,
            Class::Load => self.is_synchronised(self.first_arg(inst)),
            Class::Read => self.reads_synchronised_image(inst),
            Class::Call => !self.callee(inst).is_some_and(|callee| self.functions[callee].is_pure),
            _ => false,
        }
    }

    /// Whether `inst` may run where it did not before: it has no effect, cannot fault, is defined for all operands,
    /// and does not depend on which invocations run it.
    pub(crate) fn can_speculate(&self, inst: Value) -> bool {
        let node = &self[inst];
        match node.class {
            // A promise not to wrap, or to be uniform, holds only where the instruction stands.
            _ if self
                .decorations(inst)
                .into_iter()
                .any(|it| it.kind != Decoration::FPFastMathMode && it.kind != Decoration::RelaxedPrecision) =>
            {
                false
            }
            Class::Load => {
                let pointer = self.first_arg(inst);
                self.space(pointer) == Space::ReadOnly && self.is_always_readable(pointer) && !self.has_effect(inst)
            }
            Class::Pure => self.is_total(inst),
            _ => false,
        }
    }

    /// Whether the pure instruction `inst` is harmless whatever its operands are.
    #[rustfmt::skip]
    fn is_total(&self, inst: Value) -> bool {
        let last_constant = || self.splat_bits(*self.args(inst).last()?);
        let width = || self.type_of(inst).format.map_or(0, Format::width);
        match self.op(inst) {
            Op::AccessChain | Op::InBoundsAccessChain => self.has_constant_indices(inst),
            Op::UDiv | Op::UMod => last_constant().is_some_and(|divisor| divisor != 0),
            Op::SDiv | Op::SRem | Op::SMod => last_constant().is_some_and(|divisor| divisor != 0 && divisor >> (width().max(1) - 1) == 0),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => false,
            op if as_glsl(op).is_some() || (Op::VectorShuffle..=Op::Transpose).contains(&op) => !self.type_of(inst).holds.contains(Holds::HANDLE),
            op => (Op::ConvertFToU..=Op::BitCount).contains(&op) && self.type_of(inst).storage.is_none(),
        }
    }

    /// Whether the two operands of `inst` can change places.
    #[rustfmt::skip]
    #[inline]
    pub(crate) fn is_commutative(&self, inst: Value) -> bool {
        matches!(
            self.op(inst),
            Op::IAdd | Op::IMul | Op::FAdd | Op::FMul | Op::Dot | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor
            | Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual | Op::IEqual | Op::INotEqual
            | Op::FOrdEqual | Op::FUnordEqual | Op::FOrdNotEqual | Op::FUnordNotEqual
        )
    }

    /// Whether `inst` computes each component of its result from the same component of its vector operands alone.
    #[rustfmt::skip]
    pub(crate) fn is_componentwise(&self, inst: Value) -> bool {
        let op = self.op(inst);
        if let Some(function) = as_glsl(op) {
            let is_in = |first: Glsl, last: Glsl| (first..=last).contains(&function);
            return is_in(Glsl::Round, Glsl::InverseSqrt) || is_in(Glsl::FMin, Glsl::FMix) || is_in(Glsl::Step, Glsl::Fma)
                || is_in(Glsl::FindILsb, Glsl::FindUMsb) || is_in(Glsl::NMin, Glsl::NClamp);
        }
        let is_in = |first: Op, last: Op| (first..=last).contains(&op);
        match op {
            Op::Bitcast => {
                let (from, to) = (self.type_of(self.first_arg(inst)), self.type_of(inst));
                from.format.is_some() && to.format.is_some() && from.count == to.count
            }
            Op::IsNan | Op::IsInf | Op::BitReverse | Op::BitCount => true,
            _ => is_in(Op::ConvertFToU, Op::QuantizeToF16) || is_in(Op::SNegate, Op::VectorTimesScalar)
                || is_in(Op::LogicalEqual, Op::FUnordGreaterThanEqual) || is_in(Op::ShiftRightLogical, Op::Not),
        }
    }
}
