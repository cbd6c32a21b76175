//! Access chains.

use super::operands::any_pointer;
use super::trace::Through;
use crate::prelude::*;
use StorageClass as S;

rules! {
    /// An access chain's base is a pointer. Its result points into the same storage class, and to exactly the type that
    /// the indexes reach. An untyped chain returns an untyped pointer, and its `Base Type` is not a pointer.
    TYPE = "access-chain.type", fix "Use the pointer type for the member or element, in the base's storage class.";
    /// Each index is an integer scalar that steps into a composite. One into a struct is an `OpConstant` that names a
    /// member. No index of a logical pointer is negative.
    INDEX = "access-chain.index", fix "Give one index for each level of the type; members are counted from 0.";
    /// An access chain has at most 255 indexes.
    INDEXES = "limit.access-chain-indexes",
        fix "Split the chain, or raise the limit with `--max-access-chain-indexes`.";
    /// An untyped access chain cannot reinterpret an array of blocks, since its elements are separate descriptors, or
    /// read other memory as one.
    BLOCK_ARRAY = "access-chain.block-array", fix "Use the variable's own type as the `Base Type`.";
    /// The `Element` of a pointer access chain is an integer, and zero if the base points to a block. In memory with an
    /// explicit layout, the base's pointer type has an `ArrayStride`.
    ELEMENT = "access-chain.element", fix "Decorate the pointer type with `ArrayStride`, and step over array elements.";
    /// In Vulkan, `OpPtrAccessChain` steps through `PhysicalStorageBuffer`, or with variable pointers through
    /// `StorageBuffer` or `Workgroup`.
    ELEMENT_STORAGE = "access-chain.element-storage", fix "Index the enclosing array with `OpAccessChain`.",
        vuids [7650, 7651, 7652];
    /// `OpRawAccessChainNV` points to a scalar or vector in a buffer, from a constant stride and a 32-bit index and
    /// offset. It has at most one kind of robustness, none in `PhysicalStorageBuffer`, and by element a nonzero stride.
    RAW = "access-chain.raw", fix "Match the operands to `SPV_NV_raw_access_chains`.";
}

/// A chain through typed pointers, whose indexes start at word `first`.
#[inline]
pub(super) fn typed(cx: &Context, inst: Inst, first: usize) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let base = cx.type_of(inst.id(word::AccessChain::BASE));
    if base.op != Op::TypePointer {
        return Err(cx.wrong_type(&TYPE, inst, word::AccessChain::BASE, "a typed pointer"));
    }
    let reached = walk(cx, inst, base, base.element, first, inst.word_count().saturating_sub(first))?;
    if (result.element, result.storage) != (reached, base.storage) {
        let storage = base.storage.unwrap_or_default();
        let ty = cx.ty(reached);
        return Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, format_args!("a pointer in `{storage}` to {ty}")));
    }
    Ok(())
}

/// A chain that states the type of its base, and whose indexes start at word `first`.
pub(super) fn untyped(cx: &Context, inst: Inst, first: usize) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let data = cx.ty(inst.id(word::UntypedAccessChainKHR::BASE_TYPE));
    if data.op == Op::Nop || data.is_pointer() {
        return Err(cx.wrong_type(&TYPE, inst, word::UntypedAccessChainKHR::BASE_TYPE, "a type other than a pointer"));
    }
    let base = any_pointer(cx, inst, word::UntypedAccessChainKHR::BASE)?;
    if (result.op, result.storage) != (Op::TypeUntypedPointerKHR, base.storage) {
        let storage = base.storage.unwrap_or_default();
        return Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, format_args!("an untyped pointer into `{storage}`")));
    }
    let root = Through::Copies.root(cx, inst.id(word::UntypedAccessChainKHR::BASE));
    let declared = if root.op().is_variable() { cx.data_type(root) } else { &Type::NONE };
    let is_block_array = |ty: &Type| ty.op == Op::TypeArray && cx.holds(ty.id, Part::AnyBlock);
    if declared.op != Op::Nop && declared != data && (is_block_array(declared) || is_block_array(data)) {
        let fault = fault!(
            BLOCK_ARRAY,
            inst.at(word::UntypedAccessChainKHR::BASE_TYPE),
            "{declared} is read as {data}, but one is an array of blocks"
        );
        return Err(fault.related(root, "the variable is declared here"));
    }
    // `spirv-val` counts the base towards the limit.
    walk(cx, inst, base, data.id, first, inst.word_count() + 1 - first).map(drop)
}

/// Follows the indexes from word `first` on into the type `reached`, and returns the type that they end at.
#[inline(always)]
fn walk(cx: &Context, inst: Inst, base: &Type, mut reached: Id, first: usize, counted: usize) -> Check<Id> {
    let limit = cx.options.limits.access_chain_indexes;
    ensure!(counted <= limit as usize, INDEXES, inst, "the chain has {counted} indexes, and the limit is {limit}");
    for word in first..inst.word_count() {
        let (index, ty) = (inst.id(word), cx.ty(reached));
        let index_type = cx.type_of(index);
        if index_type.op != Op::TypeInt {
            return Err(cx.wrong_type(&INDEX, inst, word, INT));
        }
        reached = if ty.op == Op::TypeStruct {
            let member = cx.constant_u64(index).filter(|&member| member < ty.count.into());
            cx.def(ty.id)
                .id(word::TypeStruct::MEMBER_TYPES + member.ok_or_else(|| no_such_member(cx, inst, word, ty))? as usize)
        } else {
            let is_sequence = ty.is_array() || ty.op == Op::TypeNodePayloadArrayAMDX || ty.component != Id::NONE;
            let has_parts = is_sequence && ty.element != Id::NONE;
            ensure!(has_parts, INDEX, inst.at(word), "the index {index} is applied to {ty}, which has no parts");
            if index_type.scalar == Scalar::Signed && cx.op_of(index) == Op::Constant {
                not_negative(cx, inst, word, base)?;
            }
            ty.element
        };
    }
    Ok(reached)
}

#[cold]
fn no_such_member(cx: &Context, inst: Inst, word: usize, ty: &Type) -> Fault {
    let index = inst.id(word);
    let at = inst.at(word);
    let id = ty.id;
    let fault = match cx.constant_i128(index) {
        Some(member) => fault!(INDEX, at, "the struct {id} has no member {member}: its member count is {}", ty.count),
        None => fault!(INDEX, at, "an index into the struct {id} must be an `OpConstant`, but {index} is not one"),
    };
    fault.related(cx.def(id), "the struct is declared here")
}

fn not_negative(cx: &Context, inst: Inst, word: usize, base: &Type) -> Check {
    let value = cx.constant_i128(inst.id(word)).unwrap_or(0);
    let is_allowed = value >= 0
        || cx.options.relax_logical_pointer
        || !cx.has_logical_pointers()
        || base.storage == Some(S::PhysicalStorageBuffer);
    ensure!(is_allowed, INDEX, inst.at(word), "the index is {value}, but a logical pointer cannot have a negative one");
    Ok(())
}

/// Checks the `Element` after the base at `word`, which steps over values of the type `pointee`.
pub(super) fn element(cx: &Context, inst: Inst, word: usize, pointee: Id) -> Check {
    let base = cx.type_of(inst.id(word));
    let at = inst.at(word);
    cx.expect(&ELEMENT, inst, word + 1, INT)?;
    let leaves_block = cx.constant_u64(inst.id(word + 1)).is_some_and(|step| step != 0) && cx.is_block(pointee);
    ensure!(!leaves_block, ELEMENT, inst.at(word + 1), "`Element` must be 0, since {pointee} is a block");
    let storage = base.storage.unwrap_or_default();
    let is_explicit = match storage {
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::PushConstant => cx.has(Capability::Shader),
        S::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    };
    if is_explicit && cx.array_stride(base.id) == spirvkit_core::layout::Distance::Missing {
        let fault = fault!(ELEMENT, at, "the base's type {} needs an `ArrayStride` to step by", base.id);
        return Err(fault.related(cx.def(base.id), "the type is declared here"));
    }
    if !cx.is_vulkan() || (inst.op() != Op::PtrAccessChain && cx.has(Capability::UntypedPointersKHR)) {
        return Ok(());
    }
    let (vuid, needed) = match storage {
        S::PhysicalStorageBuffer => return Ok(()),
        S::Workgroup => (7651, Capability::VariablePointers),
        S::StorageBuffer => (7652, Capability::VariablePointersStorageBuffer),
        _ => return Err(fault!(ELEMENT_STORAGE, at, vuid 7650, "Vulkan cannot step a pointer into `{storage}`")),
    };
    ensure!(
        cx.has(needed), ELEMENT_STORAGE, at, vuid vuid,
        "stepping a pointer into `{storage}` needs the capability `{needed}`"
    );
    Ok(())
}

pub(super) fn raw(cx: &Context, inst: Inst) -> Check {
    use RawAccessChainOperands as Robustness;
    cx.signature(
        &RAW,
        inst,
        Declared(Op::TypePointer),
        word::RawAccessChainNV::BYTE_STRIDE,
        &[Is(INT), Is(INT32), Is(INT32)],
    )?;
    let result = cx.ty(inst.id(RESULT_TYPE));
    if !matches!(result.storage, Some(S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform))
        || matches!(cx.op_of(result.element), Op::TypeArray | Op::TypeMatrix | Op::TypeStruct)
    {
        return Err(cx.wrong_type(&RAW, inst, RESULT_TYPE, "a pointer to a scalar or vector in a buffer"));
    }
    let stride = inst.id(word::RawAccessChainNV::BYTE_STRIDE);
    let robustness = RawAccessChainOperands(inst.word(word::RawAccessChainNV::RAW_ACCESS_CHAIN_OPERANDS));
    ensure!(
        cx.op_of(stride) == Op::Constant,
        RAW,
        inst.at(word::RawAccessChainNV::BYTE_STRIDE),
        "the stride {stride} must be an `OpConstant`"
    );
    let by_element = robustness.contains(Robustness::RobustnessPerElementNV);
    let by_component = robustness.contains(Robustness::RobustnessPerComponentNV);
    let problem = if by_element && cx.constant_u64(stride) == Some(0) {
        "with a stride of zero"
    } else if (by_element || by_component) && result.storage == Some(S::PhysicalStorageBuffer) {
        "in `PhysicalStorageBuffer`"
    } else if by_element && by_component {
        "together"
    } else {
        return Ok(());
    };
    Err(fault!(
        RAW,
        inst.at(word::RawAccessChainNV::RAW_ACCESS_CHAIN_OPERANDS),
        "`{robustness}` cannot be used {problem}"
    ))
}
