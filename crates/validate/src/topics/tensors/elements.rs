//! Tensor types, and access to their elements.

use crate::prelude::*;
use crate::topics::types;
use TensorOperands as Mask;

rules! {
    /// A tensor's shape is a constant array with a positive integer for each dimension of its rank.
    SHAPE = "tensor.shape", fix "Make the array as long as the rank, or leave the shape out.";
    /// Reads, writes and queries take a tensor whose type has a rank, with an integer coordinate for each dimension or
    /// a constant dimension below the rank. The data is the tensor's element type, or an array of it.
    ACCESS = "tensor.access", fix "Give the tensor type a rank, and check the operand's type against it.";
    /// `OutOfBoundsValueARM` and `MakeElementVisibleARM` are for reads, and `MakeElementAvailableARM` for writes. The
    /// last two need `NonPrivateElementARM`.
    OPERANDS = "tensor.operands", fix "Remove the operand, or add `NonPrivateElementARM`.";
}

pub(super) fn tensor_type(cx: &Context, inst: Inst) -> Check {
    types::part(cx, inst, word::TypeTensorARM::ELEMENT_TYPE, |ty| ty.is(SCALAR), "a scalar")?;
    if inst.get(word::TypeTensorARM::RANK).is_some() {
        types::size(cx, inst, word::TypeTensorARM::RANK, INT)?;
    }
    if inst.get(word::TypeTensorARM::SHAPE).is_some() {
        cx.constant(&SHAPE, inst, word::TypeTensorARM::SHAPE)?;
        integer_for_each_dimension(
            cx,
            &SHAPE,
            inst,
            word::TypeTensorARM::SHAPE,
            cx.constant_u64(inst.id(word::TypeTensorARM::RANK)),
        )?;
        if let Some(dimension) = super::shape(cx, inst.id(word::RESULT_WITHOUT_TYPE)).empty {
            return Err(fault!(
                SHAPE,
                inst.at(word::TypeTensorARM::SHAPE),
                "dimension {dimension} of the tensor has size 0"
            ));
        }
    }
    Ok(())
}

fn integer_for_each_dimension(cx: &Context, rule: &'static Rule, inst: Inst, word: usize, rank: Option<u64>) -> Check {
    let array = cx.type_of(inst.id(word));
    let is_as_long = array.count == 0 || rank.is_none_or(|rank| rank == u64::from(array.count));
    if array.op == Op::TypeArray && cx.ty(array.element).is(INT) && is_as_long {
        return Ok(());
    }
    Err(cx.wrong_type(rule, inst, word, "an array with an integer for each dimension of the tensor"))
}

/// The element type of the tensor at `word`, and its rank unless that is only known later.
fn ranked(cx: &Context, inst: Inst, word: usize) -> Check<(Id, Option<u64>)> {
    let tensor = cx.type_of(inst.id(word));
    match cx.def(tensor.id).get(word::TypeTensorARM::RANK) {
        Some(rank) if tensor.op == Op::TypeTensorARM => Ok((tensor.element, cx.constant_u64(Id(rank)))),
        _ => Err(cx.wrong_type(&ACCESS, inst, word, "a tensor with a rank")),
    }
}

/// Checks the tensor at `word`, the coordinates after it and the type at `data`, and returns the element type.
fn access(cx: &Context, inst: Inst, word: usize, data: usize) -> Check<Id> {
    let (element, rank) = ranked(cx, inst, word)?;
    let ty = cx.type_at(inst, data);
    if ty.id != element && (ty.op, ty.element) != (Op::TypeArray, element) {
        return Err(cx.wrong_type(&ACCESS, inst, data, format_args!("{} or an array of them", cx.ty(element))));
    }
    integer_for_each_dimension(cx, &ACCESS, inst, word + 1, rank).map(|()| element)
}

fn operands(inst: Inst, word: usize, refused: Mask) -> Check {
    let mask = Mask(inst.word(word));
    ensure!(!mask.intersects(refused), OPERANDS, inst.at(word), "`{}` does not take `{}`", inst.op(), mask & refused);
    let scoped = mask & (Mask::MakeElementAvailableARM | Mask::MakeElementVisibleARM);
    let is_complete = scoped == Mask::NoneARM || mask.contains(Mask::NonPrivateElementARM);
    ensure!(is_complete, OPERANDS, inst.at(word), "`{scoped}` needs `NonPrivateElementARM` as well");
    Ok(())
}

pub(super) fn read(cx: &Context, inst: Inst) -> Check {
    const FALLBACK: usize = word::TensorReadARM::TENSOR_OPERANDS + 1;
    let element = access(cx, inst, word::TensorReadARM::TENSOR, RESULT_TYPE)?;
    let fallback = cx.type_of(inst.id(FALLBACK));
    let is_aggregate = fallback.is_array() || fallback.op == Op::TypeTensorARM;
    let fits = fallback.component == element || (is_aggregate && fallback.element == element);
    if Mask(inst.word(word::TensorReadARM::TENSOR_OPERANDS)).contains(Mask::OutOfBoundsValueARM) && !fits {
        return Err(cx.wrong_type(&ACCESS, inst, FALLBACK, cx.ty(element)));
    }
    operands(inst, word::TensorReadARM::TENSOR_OPERANDS, Mask::MakeElementAvailableARM)
}

pub(super) fn write(cx: &Context, inst: Inst) -> Check {
    access(cx, inst, word::TensorWriteARM::TENSOR, word::TensorWriteARM::OBJECT)?;
    operands(inst, word::TensorWriteARM::TENSOR_OPERANDS, Mask::OutOfBoundsValueARM | Mask::MakeElementVisibleARM)
}

pub(super) fn query_size(cx: &Context, inst: Inst) -> Check {
    cx.signature(&ACCESS, inst, Is(INT), word::TensorQuerySizeARM::DIMENSION, &[Is(INT)])?;
    let (_, rank) = ranked(cx, inst, word::TensorQuerySizeARM::TENSOR)?;
    cx.constant(&ACCESS, inst, word::TensorQuerySizeARM::DIMENSION)?;
    if let Some((dimension, rank)) = cx.constant_u64(inst.id(word::TensorQuerySizeARM::DIMENSION)).zip(rank) {
        ensure!(
            dimension < rank,
            ACCESS,
            inst.at(word::TensorQuerySizeARM::DIMENSION),
            "a tensor of rank {rank} has no dimension {dimension}"
        );
    }
    Ok(())
}
