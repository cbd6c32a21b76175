//! Tensor layouts and views.

use crate::prelude::*;

rules! {
    /// A tensor layout or view has 1 to 5 dimensions. A layout has a known clamp mode, and a view lists each of its
    /// dimensions once, in any order.
    TYPE = "tensor.addressing-type", fix "Give each as a 32-bit integer constant, and `HasDimensions` as a Boolean.";
    /// An instruction that changes a tensor layout or view keeps its type, and takes a 32-bit integer for each value
    /// that it sets.
    OPERANDS = "tensor.addressing-operands", fix "Give one value for each dimension, or an offset and a span to slice.";
}

const MOST_DIMENSIONS: u32 = 5;

/// The 32-bit integer at `word`, unless it is only known later.
fn integer(cx: &Context, inst: Inst, word: usize) -> Check<Option<u32>> {
    cx.expect(&TYPE, inst, word, INT32).map(|_| cx.constant_u32(inst.id(word)))
}

fn dimensions(cx: &Context, inst: Inst) -> Check<Option<u32>> {
    match integer(cx, inst, word::TypeTensorLayoutNV::DIM)? {
        Some(count) if !(1..=MOST_DIMENSIONS).contains(&count) => Err(fault!(
            TYPE,
            inst.at(word::TypeTensorLayoutNV::DIM),
            "`Dim` must be from 1 to {MOST_DIMENSIONS}, but is {count}"
        )),
        count => Ok(count),
    }
}

pub(super) fn layout_type(cx: &Context, inst: Inst) -> Check {
    dimensions(cx, inst)?;
    let mode = TensorClampMode(integer(cx, inst, word::TypeTensorLayoutNV::CLAMP_MODE)?.unwrap_or(0));
    ensure!(mode.entry().is_some(), TYPE, inst.at(word::TypeTensorLayoutNV::CLAMP_MODE), "{mode} is not a clamp mode");
    Ok(())
}

pub(super) fn view_type(cx: &Context, inst: Inst) -> Check {
    let listed = inst.words_from(word::TypeTensorViewNV::PS).len() as u32;
    let count = dimensions(cx, inst)?.unwrap_or(listed);
    cx.expect(&TYPE, inst, word::TypeTensorViewNV::HAS_DIMENSIONS, BOOL)?;
    ensure!(listed == count, TYPE, inst, "the view has {count} dimensions, but its permutation lists {listed}");
    let mut known = Vec::new();
    for word in word::TypeTensorViewNV::PS..inst.word_count() {
        let Some(dimension) = integer(cx, inst, word)? else { continue };
        ensure!(dimension < count, TYPE, inst.at(word), "a view of {count} dimensions has no dimension {dimension}");
        known.push(dimension);
    }
    known.sort_unstable();
    let is_permutation = known.len() < count as usize || known.into_iter().eq(0..count);
    ensure!(is_permutation, TYPE, inst, "the permutation lists a dimension twice");
    Ok(())
}

pub(super) fn makes(cx: &Context, inst: Inst, declared_by: Op) -> Check {
    cx.signature(&OPERANDS, inst, Declared(declared_by), FIRST_OPERAND, &[AS_RESULT])
}

pub(super) fn layout_setter(cx: &Context, inst: Inst, values: fn(u32) -> u32) -> Check {
    makes(cx, inst, Op::TypeTensorLayoutNV)?;
    has_values(cx, inst, values)
}

pub(super) fn view_setter(cx: &Context, inst: Inst, values: fn(u32) -> u32) -> Check {
    makes(cx, inst, Op::TypeTensorViewNV)?;
    has_values(cx, inst, values)
}

/// Checks the values that `inst` sets. `values` turns the number of dimensions into the number of values.
fn has_values(cx: &Context, inst: Inst, values: fn(u32) -> u32) -> Check {
    let found = inst.words_from(SECOND_OPERAND).len() as u32;
    let needed = cx
        .constant_u32(cx.def(inst.id(RESULT_TYPE)).id(word::TypeTensorLayoutNV::DIM))
        .filter(|&count| count <= MOST_DIMENSIONS)
        .map_or(found, values);
    ensure!(found == needed, OPERANDS, inst, "`{}` takes {needed} values here, but has {found}", inst.op());
    (SECOND_OPERAND..inst.word_count()).try_for_each(|word| cx.expect(&OPERANDS, inst, word, INT32).map(drop))
}
