//! Reading and replacing the parts of a composite.

use crate::prelude::*;
use crate::signature::first_operand;
use crate::topics::{false_alarms, types::is_computable};

rules! {
    /// `OpCompositeExtract` and `OpCompositeInsert` have from 1 to 255 indexes, each of which selects a part that the
    /// composite has.
    INDEX = "composite.index", fix "Count members, columns and components from zero, with one index for each level.";
    /// A literal index into an `OpTypeVectorIdEXT` of known length is below that length.
    LONG_VECTOR_INDEX = "composite.long-vector-index", fix "Count components from zero.", level Strict;
    /// What is extracted from or inserted into a composite has exactly the type of the selected part, and an insertion
    /// gives the composite's type. A dynamic index is an integer scalar, and selects from a vector.
    PART_TYPE = "composite.part-type", fix "Use the part's own type, and convert the value separately.";
    /// `OpVectorShuffle` takes two vectors of the result's component type, and one index for each component of the
    /// result. An index counts through both vectors, or is 0xFFFFFFFF for an undefined component.
    SHUFFLE = "composite.shuffle",
        fix "Use `OpCompositeConstruct` to bring in scalars, and `OpCompositeExtract` for one.";
}

const MOST_INDEXES: usize = 255;
const UNDEFINED_COMPONENT: u32 = u32::MAX;
const VECTOR: Need = Where("a vector", |cx, inst, word| cx.type_at(inst, word).is_vector());

pub(super) fn extract(cx: &Context, inst: Inst) -> Check {
    has_part_type(cx, inst, RESULT_TYPE, first_operand(inst))
}

pub(super) fn insert(cx: &Context, inst: Inst) -> Check {
    let object = first_operand(inst);
    cx.need(&PART_TYPE, inst, object + 1, AS_RESULT)?;
    has_part_type(cx, inst, object, object + 1)
}

/// Checks the type at `word` against the part that the indexes after the word `composite` select.
#[inline(always)]
fn has_part_type(cx: &Context, inst: Inst, word: usize, composite: usize) -> Check {
    let indexes = inst.words_from(composite + 1);
    ensure!(
        (1..=MOST_INDEXES).contains(&indexes.len()),
        INDEX,
        inst,
        "`{}` takes from 1 to {MOST_INDEXES} indexes, but has {}",
        cx.name_of(inst),
        indexes.len()
    );
    let mut ty = cx.type_of(inst.id(composite));
    for (word, &index) in (composite + 1..).zip(indexes) {
        let is_past_end = index >= ty.count;
        match ty.op {
            Op::TypeVector | Op::TypeMatrix | Op::TypeStruct | Op::TypeArray => {
                if is_past_end && !(ty.op == Op::TypeArray && matches!(ty.count, 0 | u32::MAX)) {
                    return Err(past_end(cx, &INDEX, inst, word, ty));
                }
            }
            Op::TypeVectorIdEXT if is_past_end && ty.count != 0 => {
                cx.report(past_end(cx, &LONG_VECTOR_INDEX, inst, word, ty));
            }
            Op::TypeVectorIdEXT | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {}
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {}
            _ => return Err(fault!(INDEX, inst.at(word), "index {index} selects from {ty}, which has no parts")),
        }
        ty = cx.ty(if ty.op == Op::TypeStruct {
            cx.def(ty.id).id(word::TypeStruct::MEMBER_TYPES + index as usize)
        } else {
            ty.element
        });
    }
    if cx.type_at(inst, word) != ty {
        return Err(cx.wrong_type(&PART_TYPE, inst, word, format_args!("{ty}, as the selected part is")));
    }
    is_computable(cx, inst, RESULT_TYPE)
}

#[cold]
fn past_end(cx: &Context, rule: &'static Rule, inst: Inst, word: usize, ty: &Type) -> Fault {
    fault!(rule, inst.at(word), "index {} is past the end of {ty}, whose length is {}", inst.word(word), ty.count)
        .related(cx.def(ty.id), "the type is declared here")
}

pub(super) fn extract_dynamic(cx: &Context, inst: Inst) -> Check {
    cx.row(&PART_TYPE, inst, &[Is(SCALAR), SameComponent(SCALAR.vector(), RESULT_TYPE), Is(INT)])?;
    is_computable(cx, inst, RESULT_TYPE)
}

pub(super) fn insert_dynamic(cx: &Context, inst: Inst) -> Check {
    cx.row(&PART_TYPE, inst, &[VECTOR, AS_RESULT, ComponentOf(RESULT_TYPE), Is(INT)])?;
    is_computable(cx, inst, RESULT_TYPE)
}

pub(super) fn shuffle(cx: &Context, inst: Inst) -> Check {
    let first = first_operand(inst);
    let result = cx.need(&SHUFFLE, inst, RESULT_TYPE, VECTOR)?;
    let source = |word| match cx.type_of(inst.id(word)) {
        ty if ty.is_vector() && ty.element == result.element => Ok(ty),
        _ => Err(cx.wrong_type(&SHUFFLE, inst, word, format_args!("a vector of the result's {}", result.element))),
    };
    let a = source(first)?;
    let b = source(first + 1)?;
    let indexes = inst.words_from(first + 2);
    let given = indexes.len();
    let needed = result.count as usize;
    ensure!(given == needed || needed == 0, SHUFFLE, inst, "{given} components are selected for {result}");
    let total = a.count.saturating_add(b.count);
    let is_plain = a.op == Op::TypeVector && b.op == Op::TypeVector;
    // `spirv-val` adds up the operands that give the lengths, even where they are ids.
    let assumed = if is_plain {
        total
    } else {
        cx.def(a.id)
            .word(word::TypeVectorIdEXT::COMPONENT_COUNT)
            .wrapping_add(cx.def(b.id).word(word::TypeVectorIdEXT::COMPONENT_COUNT))
    };
    let highest = (first + 2..).zip(indexes).filter(|it| *it.1 != UNDEFINED_COMPONENT).max_by_key(|it| it.1);
    if let Some((word, &index)) = highest.filter(|it| *it.1 >= total.min(assumed)) {
        let past_end = |rule: &'static Rule| {
            fault!(rule, inst.at(word), "index {index} is past the {total} components of the two vectors")
        };
        match (index >= total && a.count.min(b.count) != 0, index >= assumed) {
            (true, true) => return Err(past_end(&SHUFFLE)),
            (true, false) => cx.report(past_end(&LONG_VECTOR_INDEX)),
            (false, true) => false_alarms::raise(cx, inst.at(word), format_args!("index {index} into these vectors")),
            (false, false) => {}
        }
    }
    is_computable(cx, inst, RESULT_TYPE)
}
