//! Type declarations, and what the narrow scalar types may be used for.

mod aggregates;
mod narrow;
mod numeric;
mod pointers;
mod unique;

pub(super) use narrow::{is_computable, storage_only};
pub(super) use pointers::is_in_vulkan;

use crate::prelude::*;
use std::cell::{Cell, OnceCell};

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES, aggregates::RULES, narrow::RULES, numeric::RULES, pointers::RULES, unique::RULES],
    start: None,
    checks: &[
        (unique::OPS, unique::is_new),
        (&[Op::TypeInt], numeric::int),
        (&[Op::TypeFloat], numeric::float),
        (&[Op::TypeVector], numeric::vector),
        (&[Op::TypeVectorIdEXT], numeric::long_vector),
        (&[Op::TypeMatrix], numeric::matrix),
        (&[Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV], numeric::cooperative_matrix),
        (&[Op::TypeArray, Op::TypeRuntimeArray], aggregates::array),
        (&[Op::TypeStruct], aggregates::structure),
        (&[Op::TypePointer], pointers::pointer),
        (&[Op::TypeUntypedPointerKHR], pointers::untyped_pointer),
        (&[Op::TypeForwardPointer], pointers::forward_pointer),
        (&[Op::TypeBufferEXT], pointers::buffer),
        (&[Op::TypeFunction], function),
    ],
    finish: Some(narrow::uses),
};

rules! {
    /// The parts of a type are types, of a kind that it can hold: scalars in a vector, float vectors in a matrix,
    /// numbers in a cooperative matrix, and anything but void in an array, a struct or a list of parameters.
    PART = "type.part", fix "Check the order of the operands, and that each names a type rather than a value.";
    /// An array's length, and any other size that a type takes as an id, is an integer constant of at least 1.
    SIZE = "type.size",
        fix "Give an `OpConstant` or a specialisation constant. An unsized array is `OpTypeRuntimeArray`.";
    /// A function type is used only by `OpFunction`, unless `FunctionPointersINTEL` lets a pointer point to it.
    FUNCTION_USE = "type.function-use", fix "Use the function's return type, if that is what was meant.";
    /// A function has at most 255 parameters.
    PARAMETERS = "limit.function-args", fix "Pass a struct, or raise the limit with `--max-function-args`.";
}

/// What is remembered about the types that have been walked.
#[derive(Default)]
pub(crate) struct Memo {
    declared: unique::Declared,
    workgroup_sizes: OnceCell<numeric::WorkgroupSizes>,
    has_narrow_scalar: Cell<bool>,
    /// Whether a block is the element of an array or a member of a struct.
    has_inner_block: Cell<bool>,
}

/// Whether any scalar type that has been walked leaves part of a word unused.
pub(super) fn has_narrow_scalar(cx: &Context) -> bool {
    cx.state.types.has_narrow_scalar.get()
}

/// The type that the operand at `word` names, if it `fits`.
#[inline]
pub(super) fn part<'c>(
    cx: &'c Context,
    inst: Inst,
    word: usize,
    fits: impl Fn(&Type) -> bool,
    needed: &str,
) -> Check<&'c Type> {
    let ty = cx.ty(inst.id(word));
    if ty.op != Op::Nop && fits(ty) { Ok(ty) } else { Err(wrong_part(cx, inst, word, needed)) }
}

#[cold]
fn wrong_part(cx: &Context, inst: Inst, word: usize, needed: &str) -> Fault {
    let (id, op) = (inst.id(word), inst.op());
    if cx.op_of(id).is_type() {
        return cx.wrong_type(&PART, inst, word, needed);
    }
    fault!(PART, inst.at(word), "`{op}` needs a type here, but {id} is an `{}`", cx.op_of(id))
}

/// The type of a value that the operand at `word` names.
#[inline]
fn storable_part<'c>(cx: &'c Context, inst: Inst, word: usize) -> Check<&'c Type> {
    part(cx, inst, word, |ty| ty.op != Op::TypeVoid, "a type that has values")
}

/// Checks that the operand at `word` is a positive constant of a type in `pattern`.
pub(super) fn size(cx: &Context, inst: Inst, word: usize, pattern: TypePattern) -> Check {
    cx.constant(&SIZE, inst, word)?;
    let width = cx.expect(&SIZE, inst, word, pattern)?.width;
    let value = cx.constant_i128(inst.id(word)).filter(|_| width <= 64).unwrap_or(1);
    ensure!(value > 0, SIZE, inst.at(word), "`{}` must be at least 1, but is {value}", cx.operand_name(inst, word));
    Ok(())
}

fn function(cx: &Context, inst: Inst) -> Check {
    part(cx, inst, word::TypeFunction::RETURN_TYPE, |_| true, "a type")?;
    (word::TypeFunction::PARAMETER_TYPES..inst.word_count())
        .try_for_each(|word| storable_part(cx, inst, word).map(drop))?;
    let count = inst.words_from(word::TypeFunction::PARAMETER_TYPES).len();
    let limit = cx.options.limits.function_args;
    ensure!(count <= limit as usize, PARAMETERS, inst, "the type has {count} parameters, and the limit is {limit}");
    cx.watch_result(super::FUNCTION_TYPE_USE);
    Ok(())
}

pub(super) fn function_type_use(cx: &Context, inst: Inst, word: usize) -> Check {
    let op = inst.op();
    let is_allowed = matches!(op, Op::Function | Op::AsmINTEL)
        || op.is_debug()
        || op.is_decoration()
        || cx.is_non_semantic(inst)
        || (op == Op::TypePointer && cx.has(Capability::FunctionPointersINTEL));
    ensure!(is_allowed, FUNCTION_USE, inst.at(word), "`{op}` cannot use {}, which is a function type", inst.id(word));
    Ok(())
}
