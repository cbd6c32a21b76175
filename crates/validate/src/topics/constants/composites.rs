//! Constants that are made of other constants.

use super::TYPE;
use crate::prelude::*;
use crate::topics::tensors;

rules! {
    /// A composite constant has one constituent for each component, column, element or member of its type, and of
    /// that part's type. A cooperative matrix has a single one.
    CONSTITUENTS = "constant.constituents", fix "List each part, in order; smaller vectors are not joined here.";
    /// The constituents of a constant are constants or undefined values, and are specialisable only if it is.
    NOT_CONSTANT = "constant.not-constant",
        fix "Use `OpSpecConstantComposite` for specialisation constants, and `OpCompositeConstruct` for other values.";
}

fn composite_type<'c>(cx: &'c Context, inst: Inst) -> Check<&'c Type> {
    let ty = cx.ty(inst.id(RESULT_TYPE));
    let is_composite = match ty.op {
        Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeStruct => true,
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => true,
        Op::TypeTensorARM => cx.def(ty.id).get(word::TypeTensorARM::SHAPE).is_some(),
        _ => false,
    };
    if is_composite { Ok(ty) } else { Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, "a composite")) }
}

pub(super) fn listed(cx: &Context, inst: Inst) -> Check {
    let ty = composite_type(cx, inst)?;
    let found = inst.words_from(word::ConstantComposite::CONSTITUENTS).len() as u64;
    let needed = match ty.op {
        Op::TypeVector | Op::TypeMatrix | Op::TypeStruct => Some(ty.count.into()),
        Op::TypeArray | Op::TypeVectorIdEXT => {
            cx.constant_u32(cx.def(ty.id).id(word::TypeArray::LENGTH)).map(u64::from)
        }
        Op::TypeTensorARM => tensors::shape(cx, ty.id).sizes.first().copied().flatten(),
        Op::TypeRuntimeArray => None,
        _ => Some(1),
    };
    let needed = needed.unwrap_or(found);
    ensure!(found == needed, CONSTITUENTS, inst, "{ty} takes {needed} constituents, but is given {found}");
    for word in FIRST_OPERAND..inst.word_count() {
        match ty.op {
            Op::TypeStruct => {
                has_type(cx, inst, word, cx.def(ty.id).id(word::TypeStruct::MEMBER_TYPES + word - FIRST_OPERAND))?
            }
            Op::TypeTensorARM => tensor_slice(cx, inst, word, ty)?,
            Op::TypeRuntimeArray => {}
            _ => has_type(cx, inst, word, ty.element)?,
        }
        is_constant(cx, inst, word)?;
    }
    Ok(())
}

pub(super) fn replicated(cx: &Context, inst: Inst) -> Check {
    let ty = composite_type(cx, inst)?;
    match ty.op {
        Op::TypeStruct if cx.holds(ty.id, Part::MixedMembers) => {
            return Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, "a composite whose parts all have one type"));
        }
        Op::TypeStruct => cx
            .members(ty.id)
            .take(1)
            .try_for_each(|member| has_type(cx, inst, word::ConstantCompositeReplicateEXT::VALUE, member))?,
        Op::TypeRuntimeArray => {}
        _ => has_type(cx, inst, word::ConstantCompositeReplicateEXT::VALUE, ty.element)?,
    }
    is_constant(cx, inst, word::ConstantCompositeReplicateEXT::VALUE)
}

#[inline]
fn has_type(cx: &Context, inst: Inst, word: usize, needed: Id) -> Check {
    if cx.type_of(inst.id(word)).id == needed { Ok(()) } else { Err(wrong_constituent(cx, inst, word, cx.ty(needed))) }
}

#[cold]
fn wrong_constituent(cx: &Context, inst: Inst, word: usize, needed: impl std::fmt::Display) -> Fault {
    let id = inst.id(word);
    fault!(
        CONSTITUENTS,
        inst.at(word),
        "constituent {} must be {needed}, but {id} is {}",
        word - FIRST_OPERAND,
        cx.type_of(id)
    )
}

#[inline]
fn is_constant(cx: &Context, inst: Inst, word: usize) -> Check {
    let op = cx.op_of(inst.id(word));
    ensure!(
        op.is_constant_or_undef() && (inst.op().is_spec_constant() || !op.is_spec_constant()),
        NOT_CONSTANT,
        inst.at(word),
        "`{}` cannot hold {}, which is an `{op}`",
        inst.op(),
        inst.id(word)
    );
    Ok(())
}

/// Checks that a constituent is `tensor` without its outermost dimension.
fn tensor_slice(cx: &Context, inst: Inst, word: usize, tensor: &Type) -> Check {
    let rank_of = |ty: &Type| cx.constant_u64(cx.def(ty.id).id(word::TypeTensorARM::RANK));
    let rank = match rank_of(tensor) {
        None | Some(0) => return Ok(()),
        Some(1) => return has_type(cx, inst, word, tensor.element),
        Some(rank) => rank,
    };
    let slice = cx.type_of(inst.id(word));
    let fits = slice.op == Op::TypeTensorARM
        && slice.element == tensor.element
        && cx.def(slice.id).get(word::TypeTensorARM::SHAPE).is_some()
        && rank_of(slice).is_none_or(|own| own == rank - 1)
        && tensors::is_slice_of(cx, slice.id, tensor.id);
    if fits {
        return Ok(());
    }
    let needed = format_args!("a tensor of rank {} with the element type and inner shape of {}", rank - 1, tensor.id);
    Err(wrong_constituent(cx, inst, word, needed))
}
