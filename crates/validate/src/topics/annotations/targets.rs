//! What each decoration can be put on.

use crate::prelude::*;
use Decoration as D;
use StorageClass as S;

rules! {
    /// Each decoration is for certain kinds of id: `Block` for a struct type, `Binding` for a variable, `SpecId` for
    /// a scalar specialisation constant, `MatrixStride` for a member, and so on.
    TARGET = "decoration.target", fix "Move the decoration to the kind of id that it describes, or remove it.";
    /// A member decoration names a struct type, and a member that the struct has. Members count from 0.
    MEMBER = "decoration.member", fix "Name the struct type itself, not a variable or pointer, and check the index.";
    /// In Vulkan, decorations that place a variable in an interface go only on storage classes that have that
    /// interface: `Binding` on resources, `Location` and interpolation on inputs and outputs.
    STORAGE = "decoration.storage-class", fix "Remove the decoration, or correct the variable's storage class.",
        vuids [4670, 6491, 6672, 6678, 6777];
    /// Vulkan has no `GLSLShared` or `GLSLPacked` layout, since it cannot be asked where the members went.
    GLSL_LAYOUT = "decoration.glsl-layout", fix "Use std140 or std430, with explicit offsets.", vuids [4669];
    /// An `FPFastMathMode` that has `AllowTransform` also has `AllowContract` and `AllowReassoc`.
    FAST_MATH = "decoration.fast-math", fix "Add both flags, or drop `AllowTransform`.";
}

// The kinds of target.
const MEMBERS: u16 = 1;
const VARIABLES: u16 = 1 << 1;
/// The memory object declarations that are not variables.
const OTHER_OBJECTS: u16 = 1 << 2;
const STRUCTS: u16 = 1 << 3;
const STRIDED_TYPES: u16 = 1 << 4;
const SPEC_SCALARS: u16 = 1 << 5;
const OTHER_IDS: u16 = 1 << 6;
const IDS: u16 = VARIABLES | OTHER_OBJECTS | STRUCTS | STRIDED_TYPES | SPEC_SCALARS | OTHER_IDS;
/// Its parameters are ids, so it needs `OpDecorateId`.
const BY_ID: u16 = 1 << 7;
/// It has a rule of its own in `particular`.
const PARTICULAR: u16 = 1 << 8;

#[rustfmt::skip]
#[inline]
const fn targets_of(kind: Decoration) -> u16 {
    match kind {
        D::SpecId => SPEC_SCALARS,
        D::Block | D::BufferBlock | D::CPacked => STRUCTS,
        D::GLSLShared | D::GLSLPacked => STRUCTS | PARTICULAR,
        D::ArrayStride => STRIDED_TYPES,
        D::RowMajor | D::ColMajor | D::MatrixStride => MEMBERS,
        D::OffsetIdEXT => MEMBERS | BY_ID,
        D::Invariant | D::Location => VARIABLES | MEMBERS,
        D::Constant | D::Index | D::Binding | D::DescriptorSet | D::InputAttachmentIndex => VARIABLES,
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::Restrict | D::Volatile | D::Coherent
            | D::NonWritable | D::NonReadable | D::XfbBuffer | D::XfbStride | D::Component | D::Stream
            | D::PerPrimitiveEXT => VARIABLES | OTHER_OBJECTS | MEMBERS,
        D::Aliased | D::RestrictPointer | D::AliasedPointer => VARIABLES | OTHER_OBJECTS,
        D::Uniform | D::SaturatedConversion | D::FuncParamAttr | D::FPRoundingMode | D::LinkageAttributes
            | D::NoContraction | D::Alignment | D::MaxByteOffset | D::NoSignedWrap | D::NoUnsignedWrap
            | D::NonUniform => IDS,
        D::FPFastMathMode => IDS | PARTICULAR,
        D::BuiltIn | D::CooperativeMatrixTransposeEXT | D::UTFEncodedKHR => IDS | MEMBERS | PARTICULAR,
        D::UniformId | D::AlignmentId | D::MaxByteOffsetId | D::CounterBuffer | D::ArrayStrideIdEXT => IDS | BY_ID,
        D::NodeMaxPayloadsAMDX | D::NodeSharesPayloadLimitsWithAMDX | D::PayloadNodeArraySizeAMDX
            | D::PayloadNodeNameAMDX | D::PayloadNodeBaseIndexAMDX | D::AliasScopeINTEL
            | D::NoAliasINTEL => IDS | MEMBERS | BY_ID,
        _ => IDS | MEMBERS,
    }
}

/// The storage classes that Vulkan allows a decoration in, and the valid usage id that says so.
#[rustfmt::skip]
#[inline]
const fn vulkan_storage_of(kind: Decoration) -> Option<(&'static [StorageClass], Option<u32>)> {
    Some(match kind {
        D::Location | D::Component => (
            &[
                S::Input, S::Output, S::RayPayloadKHR, S::IncomingRayPayloadKHR, S::HitAttributeKHR, S::CallableDataKHR,
                S::IncomingCallableDataKHR, S::ShaderRecordBufferKHR, S::HitObjectAttributeNV,
                S::HitObjectAttributeEXT, S::TileImageEXT,
            ],
            Some(6672),
        ),
        D::Binding | D::DescriptorSet => {
            (&[S::UniformConstant, S::Uniform, S::StorageBuffer, S::TileAttachmentQCOM], Some(6491))
        }
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => (&[S::Input, S::Output], Some(4670)),
        D::Index => (&[S::Output], None),
        D::InputAttachmentIndex => (&[S::UniformConstant], Some(6678)),
        D::PerVertexKHR => (&[S::Input], Some(6777)),
        _ => return None,
    })
}

#[inline]
fn kind_of_target(cx: &Context, id: Id) -> u16 {
    match cx.op_of(id) {
        Op::Variable | Op::UntypedVariableKHR => VARIABLES,
        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT if cx.type_of(id).is_pointer() => {
            OTHER_OBJECTS
        }
        Op::TypeStruct => STRUCTS,
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => STRIDED_TYPES,
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantDataKHR => SPEC_SCALARS,
        _ => OTHER_IDS,
    }
}

pub(super) fn takes_ids(kind: Decoration) -> bool {
    targets_of(kind) & BY_ID != 0
}

#[inline]
pub(super) fn decorate(cx: &Context, inst: Inst) -> Check {
    suits(cx, inst, inst.id(word::Decorate::TARGET))
}

/// Checks the decoration that the `OpDecorate` states against `target`, which is its own or that of its group.
#[inline]
pub(super) fn suits(cx: &Context, inst: Inst, target: Id) -> Check {
    let kind = Decoration(inst.word(word::Decorate::DECORATION));
    let allowed = targets_of(kind);
    if allowed & (BY_ID | PARTICULAR) != 0 {
        super::parameters::form(inst, kind)?;
        particular(cx, inst, target)?;
    }
    if allowed & kind_of_target(cx, target) == 0 {
        return wrong_target(cx, inst, target);
    }
    match vulkan_storage_of(kind) {
        Some((classes, vuid)) if cx.is_vulkan() => vulkan_storage(cx, inst, target, classes, vuid),
        _ => Ok(()),
    }
}

/// The kind of target that `OpDecorateId` needs: anything, unless the decoration is for members.
pub(super) fn allows_ids(cx: &Context, inst: Inst) -> Check {
    if targets_of(Decoration(inst.word(word::DecorateId::DECORATION))) & IDS == 0 {
        wrong_target(cx, inst, inst.id(word::DecorateId::TARGET))
    } else {
        Ok(())
    }
}

#[cold]
fn wrong_target(cx: &Context, inst: Inst, target: Id) -> Check {
    let kind = Decoration(inst.word(word::Decorate::DECORATION));
    let names = [
        (VARIABLES, "a variable"),
        (OTHER_OBJECTS, "a pointer parameter"),
        (STRUCTS, "a struct type"),
        (STRIDED_TYPES, "an array or pointer type"),
        (SPEC_SCALARS, "a scalar specialisation constant"),
        (MEMBERS, "a member of a struct"),
    ];
    let allowed = names.iter().filter(|(bit, _)| targets_of(kind) & bit != 0).map(|(_, name)| (*name).to_owned());
    needs_target(cx, inst, target, false, &spirvkit_core::either(&allowed.collect::<Vec<_>>()))
}

/// Fails unless `target` fits the decoration or is a group, which can hold any.
fn needs_target(cx: &Context, inst: Inst, target: Id, fits: bool, needed: &str) -> Check {
    let kind = Decoration(inst.word(word::Decorate::DECORATION));
    let op = cx.op_of(target);
    let holds = fits || op == Op::DecorationGroup;
    ensure!(
        holds,
        TARGET,
        inst.at(word::Decorate::TARGET),
        "`{kind}` can only decorate {needed}, but {target} is an `{op}`"
    );
    Ok(())
}

#[inline]
fn vulkan_storage(cx: &Context, inst: Inst, target: Id, classes: &[StorageClass], vuid: Option<u32>) -> Check {
    let kind = Decoration(inst.word(word::Decorate::DECORATION));
    let pointer = cx.type_of(target);
    // As in `spirv-val`, whatever is not a typed pointer counts as `Uniform`.
    let storage = pointer.storage.filter(|_| pointer.op == Op::TypePointer).unwrap_or(S::Uniform);
    if classes.contains(&storage) || cx.op_of(target) == Op::DecorationGroup {
        return Ok(());
    }
    let needed = format!("typed variables in {}", one_of(classes));
    Err(fault!(STORAGE, inst.at(word::Decorate::TARGET), vuid vuid,
        "`{kind}` is for {needed}, but {target} is {pointer}"))
}

fn particular(cx: &Context, inst: Inst, target: Id) -> Check {
    let kind = Decoration(inst.word(word::Decorate::DECORATION));
    let needs = |fits, needed| needs_target(cx, inst, target, fits, needed);
    match kind {
        D::BuiltIn
            if BuiltIn(inst.word(word::Decorate::PARAMETERS)) == BuiltIn::WorkgroupSize
                && cx.has(Capability::Shader) =>
        {
            needs(cx.op_of(target).is_constant(), "a constant, being a shader's `WorkgroupSize`")
        }
        D::BuiltIn => needs(cx.op_of(target).is_variable(), "a variable or a member of a struct"),
        D::CooperativeMatrixTransposeEXT => {
            #[rustfmt::skip]
            let converts = matches!(
                cx.op_of(target),
                Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF | Op::UConvert | Op::SConvert
                    | Op::FConvert | Op::CooperativeMatrixConvertUseEXT
            );
            let sides = [target, cx.def(target).id(FIRST_OPERAND)];
            let fits = converts && sides.iter().all(|&side| cx.type_of(side).op == Op::TypeCooperativeMatrixKHR);
            needs(fits, "a conversion between cooperative matrices")
        }
        D::UTFEncodedKHR => {
            let ty = cx.ty(target);
            needs(ty.is_array() && cx.ty(ty.element).is(INT.bits(8)), "an array type of 8-bit integers")
        }
        D::GLSLShared | D::GLSLPacked if cx.is_vulkan() => {
            Err(fault!(GLSL_LAYOUT, inst.at(word::Decorate::DECORATION), vuid 4669, "Vulkan does not allow `{kind}`"))
        }
        D::FPFastMathMode => {
            let mode = FPFastMathMode(inst.word(word::Decorate::PARAMETERS));
            let implied = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
            let holds = !mode.contains(FPFastMathMode::AllowTransform) || mode.contains(implied);
            ensure!(
                holds,
                FAST_MATH,
                inst.at(word::Decorate::PARAMETERS),
                "`AllowTransform` needs `{implied}` too, but the mode is `{mode}`"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn decorate_member(cx: &Context, inst: Inst) -> Check {
    member_exists(cx, &MEMBER, inst, word::MemberDecorate::STRUCTURE_TYPE)?;
    suits_members(inst, word::MemberDecorate::DECORATION)
}

/// Checks that the decoration at `word` can be on a member.
#[inline]
pub(super) fn suits_members(inst: Inst, word: usize) -> Check {
    let kind = Decoration(inst.word(word));
    ensure!(targets_of(kind) & MEMBERS != 0, TARGET, inst.at(word), "`{kind}` cannot decorate a member of a struct");
    Ok(())
}

/// Checks the struct at `word`, and the member's index after it.
#[inline]
pub(crate) fn member_exists(cx: &Context, rule: &'static Rule, inst: Inst, word: usize) -> Check {
    let (id, index) = (inst.id(word), inst.word(word + 1));
    let Type { op, count, .. } = *cx.ty(id);
    let name = inst.op();
    ensure!(
        op == Op::TypeStruct,
        rule,
        inst.at(word),
        "`{name}` needs a struct type, but {id} is an `{}`",
        cx.op_of(id)
    );
    if index >= count {
        let fault = fault!(rule, inst.at(word + 1), "{id} has no member {index}: its member count is {count}");
        return Err(fault.related(cx.def(id), format_args!("{id} is defined here")));
    }
    Ok(())
}
