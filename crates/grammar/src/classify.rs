//! Families of instructions and sets that the specification defines and the grammar does not mark.

use crate::{ExtSet, Op, ext};

#[rustfmt::skip]
impl Op {
    /// The opcodes below this are the core ones, which nearly all instructions have: few enough to index a table by.
    pub const DENSE_LIMIT: usize = 404;

    /// Whether it declares a type. `OpTypeForwardPointer` and the `Continued` instructions do not.
    #[inline]
    pub const fn is_type(self) -> bool {
        matches!(
            self,
            Self::TypeVoid | Self::TypeBool | Self::TypeInt | Self::TypeFloat | Self::TypeVector | Self::TypeMatrix
            | Self::TypeImage | Self::TypeSampler | Self::TypeSampledImage | Self::TypeArray | Self::TypeRuntimeArray
            | Self::TypeStruct | Self::TypeOpaque | Self::TypePointer | Self::TypeFunction | Self::TypeEvent
            | Self::TypeDeviceEvent | Self::TypeReserveId | Self::TypeQueue | Self::TypePipe | Self::TypePipeStorage
            | Self::TypeNamedBarrier | Self::TypeAccelerationStructureKHR | Self::TypeCooperativeMatrixNV
            | Self::TypeCooperativeMatrixKHR | Self::TypeVectorIdEXT | Self::TypeRayQueryKHR | Self::TypeHitObjectNV
            | Self::TypeHitObjectEXT | Self::TypeUntypedPointerKHR | Self::TypeNodePayloadArrayAMDX
            | Self::TypeTensorLayoutNV | Self::TypeTensorViewNV | Self::TypeTensorARM | Self::TypeTaskSequenceINTEL
            | Self::TypeGraphARM | Self::TypeBufferEXT
        )
    }

    /// Whether it declares a specialisation constant.
    #[inline]
    pub const fn is_spec_constant(self) -> bool {
        matches!(
            self,
            Self::SpecConstant | Self::SpecConstantTrue | Self::SpecConstantFalse | Self::SpecConstantComposite
            | Self::SpecConstantCompositeReplicateEXT | Self::SpecConstantOp | Self::SpecConstantArchitectureINTEL
            | Self::SpecConstantTargetINTEL | Self::SpecConstantCapabilitiesINTEL | Self::SpecConstantDataKHR
        )
    }

    /// Whether it declares a constant, specialisable or not.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.is_spec_constant() || matches!(
            self,
            Self::Constant | Self::ConstantTrue | Self::ConstantFalse | Self::ConstantComposite
            | Self::ConstantCompositeReplicateEXT | Self::ConstantSampler | Self::ConstantNull
            | Self::ConstantFunctionPointerINTEL | Self::ConstantStringAMDX | Self::SpecConstantStringAMDX
            | Self::GraphConstantARM | Self::AsmTargetINTEL | Self::AsmINTEL | Self::ConstantSizeOfEXT
            | Self::ConstantDataKHR
        )
    }

    /// Whether it is a constant, `OpUndef` or `OpPoisonKHR`.
    #[inline]
    pub const fn is_constant_or_undef(self) -> bool {
        self.is_constant() || matches!(self, Self::Undef | Self::PoisonKHR)
    }

    /// Whether it declares a variable.
    #[inline]
    pub const fn is_variable(self) -> bool {
        matches!(self, Self::Variable | Self::UntypedVariableKHR)
    }

    /// Whether it applies a decoration.
    #[inline]
    pub const fn is_decoration(self) -> bool {
        matches!(
            self,
            Self::Decorate | Self::DecorateId | Self::DecorateString | Self::MemberDecorate | Self::MemberDecorateIdEXT
            | Self::MemberDecorateString | Self::GroupDecorate | Self::GroupMemberDecorate
        )
    }

    /// Whether it applies a decoration group to its targets.
    #[inline]
    pub const fn applies_group(self) -> bool {
        matches!(self, Self::GroupDecorate | Self::GroupMemberDecorate)
    }

    /// Whether it carries on the operands of the instruction before it.
    #[inline]
    pub const fn is_continuation(self) -> bool {
        matches!(
            self,
            Self::SourceContinued | Self::TypeStructContinuedINTEL | Self::ConstantCompositeContinuedINTEL
            | Self::SpecConstantCompositeContinuedINTEL
        )
    }

    /// Whether it is one of the core debug instructions.
    #[inline]
    pub const fn is_debug(self) -> bool {
        matches!(
            self,
            Self::Name | Self::MemberName | Self::Source | Self::SourceContinued | Self::SourceExtension | Self::String
            | Self::Line | Self::NoLine | Self::ModuleProcessed
        )
    }

    /// Whether it calls an instruction of an extended set.
    #[inline]
    pub const fn is_extended(self) -> bool {
        matches!(self, Self::ExtInst | Self::ExtInstWithForwardRefsKHR)
    }

    /// Whether it is an access chain through typed pointers.
    #[inline]
    pub const fn is_typed_access_chain(self) -> bool {
        matches!(
            self,
            Self::AccessChain | Self::InBoundsAccessChain | Self::PtrAccessChain | Self::InBoundsPtrAccessChain
        )
    }

    /// Whether it is an access chain that takes its base type as an operand.
    #[inline]
    pub const fn is_untyped_access_chain(self) -> bool {
        matches!(
            self,
            Self::UntypedAccessChainKHR | Self::UntypedInBoundsAccessChainKHR | Self::UntypedPtrAccessChainKHR
            | Self::UntypedInBoundsPtrAccessChainKHR
        )
    }

    /// Whether it is an atomic operation.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        matches!(
            self,
            Self::AtomicLoad | Self::AtomicStore | Self::AtomicExchange | Self::AtomicCompareExchange
            | Self::AtomicCompareExchangeWeak | Self::AtomicIIncrement | Self::AtomicIDecrement | Self::AtomicIAdd
            | Self::AtomicFAddEXT | Self::AtomicISub | Self::AtomicSMin | Self::AtomicUMin | Self::AtomicFMinEXT
            | Self::AtomicSMax | Self::AtomicUMax | Self::AtomicFMaxEXT | Self::AtomicAnd | Self::AtomicOr
            | Self::AtomicXor | Self::AtomicFlagTestAndSet | Self::AtomicFlagClear
        )
    }

    /// Whether it declares its block to be the header of a selection or a loop.
    #[inline]
    pub const fn is_merge(self) -> bool {
        matches!(self, Self::SelectionMerge | Self::LoopMerge)
    }

    /// Whether it ends a block by going to another.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self, Self::Branch | Self::BranchConditional | Self::Switch)
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_branch() || matches!(
            self,
            Self::Return | Self::ReturnValue | Self::Kill | Self::Unreachable | Self::TerminateInvocation
            | Self::TerminateRayKHR | Self::IgnoreIntersectionKHR | Self::EmitMeshTasksEXT | Self::AbortKHR
        )
    }

    /// Whether `OpSpecConstantOp` can name it in some environment.
    #[inline]
    pub const fn is_spec_constant_operation(self) -> bool {
        self.is_typed_access_chain() || self.is_untyped_access_chain() || matches!(
            self,
            Self::SConvert | Self::FConvert | Self::UConvert | Self::ConvertFToS | Self::ConvertSToF | Self::ConvertFToU
            | Self::ConvertUToF | Self::ConvertPtrToU | Self::ConvertUToPtr | Self::GenericCastToPtr
            | Self::PtrCastToGeneric | Self::Bitcast | Self::QuantizeToF16 | Self::SNegate | Self::Not | Self::IAdd
            | Self::ISub | Self::IMul | Self::UDiv | Self::SDiv | Self::UMod | Self::SRem | Self::SMod
            | Self::ShiftRightLogical | Self::ShiftRightArithmetic | Self::ShiftLeftLogical | Self::BitwiseOr
            | Self::BitwiseAnd | Self::BitwiseXor | Self::FNegate | Self::FAdd | Self::FSub | Self::FMul | Self::FDiv
            | Self::FRem | Self::FMod | Self::VectorShuffle | Self::CompositeExtract | Self::CompositeInsert
            | Self::LogicalOr | Self::LogicalAnd | Self::LogicalNot | Self::LogicalEqual | Self::LogicalNotEqual
            | Self::Select | Self::IEqual | Self::INotEqual | Self::ULessThan | Self::SLessThan | Self::UGreaterThan
            | Self::SGreaterThan | Self::ULessThanEqual | Self::SLessThanEqual | Self::UGreaterThanEqual
            | Self::SGreaterThanEqual | Self::CooperativeMatrixLengthNV | Self::CooperativeMatrixLengthKHR
        )
    }
}

impl ExtSet {
    /// The set that an `OpExtInstImport` of `name` imports.
    pub fn from_import_name(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().chain([Self::OtherNonSemantic]).find(|set| {
            let known = set.import_name().as_bytes();
            if known.ends_with(b".") { name.starts_with(known) } else { name == known }
        })
    }

    /// What messages call it: its import name, without the dot that a version follows.
    pub fn name(self) -> &'static str {
        self.import_name().trim_end_matches('.')
    }

    /// Whether its instructions can be removed without changing what a module does.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        self.import_name().starts_with("NonSemantic.")
    }

    /// Whether it is one of the three sets that describe the source program.
    #[inline]
    pub const fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo)
    }
}

#[rustfmt::skip]
impl ext::shader_debug_info::Op {
    /// Whether it stands in a function, and not among the types. The three sets that describe the source program give
    /// the instructions that they share the same numbers, so this answers for them all.
    #[inline]
    pub const fn is_local(self) -> bool {
        matches!(
            self,
            Self::DebugScope | Self::DebugNoScope | Self::DebugDeclare | Self::DebugValue | Self::DebugLine
            | Self::DebugNoLine | Self::DebugFunctionDefinition
        )
    }
}

impl ext::glsl::Op {
    /// The instructions that store through a pointer operand. The others that take a pointer take one to an input.
    pub const STORING: [Self; 2] = [Self::Modf, Self::Frexp];
}

impl crate::Decoration {
    /// Whether it has parameters and all are strings, so that `OpDecorateString` can apply it.
    pub fn takes_only_strings(self) -> bool {
        let parameters = self.entry().map_or(&[][..], crate::Entry::operands);
        !parameters.is_empty() && parameters.iter().all(|parameter| parameter.kind == crate::OperandKind::LiteralString)
    }
}

impl crate::ExecutionMode {
    /// Whether it makes float arithmetic differ from the default, which rounds to nearest and keeps denormals.
    pub const fn changes_float_results(self) -> bool {
        matches!(
            self,
            Self::DenormFlushToZero | Self::RoundingModeRTZ | Self::RoundingModeRTPINTEL | Self::RoundingModeRTNINTEL
        )
    }
}

impl crate::ExecutionModel {
    /// Whether its invocations run in workgroups.
    pub const fn has_workgroups(self) -> bool {
        matches!(self, Self::GLCompute | Self::Kernel | Self::TaskNV | Self::MeshNV | Self::TaskEXT | Self::MeshEXT)
    }
}
