//! Making a composite from its constituents, or from another.

use crate::prelude::*;
use crate::topics::types::is_computable;

rules! {
    /// A composite is built from one constituent for each member, element or column, of exactly its type. A vector is
    /// built from at least two scalars or vectors whose components add up to its own, and a cooperative matrix from
    /// one component.
    CONSTRUCT = "composite.construct", fix "List every constituent, in order, converted to the type of its place.";
    /// The constituents of an array whose length is a specialisation constant have its element type too.
    SPECIALISED_ARRAY = "composite.specialised-array",
        fix "Convert each constituent to the element type.", level Strict;
    /// `OpCopyObject` keeps the type of a value, which is not void.
    COPY = "composite.copy", fix "Use `OpCopyLogical` between structs or arrays that differ in their decorations.";
    /// `OpCopyLogical` copies between two different array or struct types with the same length id or number of
    /// members, whose parts have the same type or match in this way.
    COPY_LOGICAL = "composite.copy-logical", fix "Use `OpCopyObject` for the same type, or copy member by member.";
    /// `OpTranspose` takes a matrix, and gives one of the same component type with rows and columns swapped.
    TRANSPOSE = "composite.transpose", fix "Declare the result with a column for each row of the operand.";
}

pub(super) fn construct(cx: &Context, inst: Inst) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let words = FIRST_OPERAND..inst.word_count();
    let given = inst.words_from(word::CompositeConstruct::CONSTITUENTS).len() as u64;
    let elements = |rule| words.clone().try_for_each(|word| constituent(cx, rule, inst, word, result.element));
    match result.op {
        Op::TypeVector | Op::TypeVectorIdEXT => vector(cx, inst, result)?,
        Op::TypeArray if result.count == 0 => _ = cx.passes(elements(&SPECIALISED_ARRAY)),
        Op::TypeArray | Op::TypeMatrix => {
            has_count(inst, result.count, given, "constituents")?;
            elements(&CONSTRUCT)?;
        }
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
            has_count(inst, 1, given, "constituent")?;
            elements(&CONSTRUCT)?;
        }
        Op::TypeStruct => {
            has_count(inst, result.count, given, "constituents")?;
            for (word, member) in words.zip(cx.members(result.id)) {
                constituent(cx, &CONSTRUCT, inst, word, member)?;
            }
        }
        _ => return Err(cx.wrong_type(&CONSTRUCT, inst, RESULT_TYPE, "a composite of known size")),
    }
    is_computable(cx, inst, RESULT_TYPE)
}

#[inline]
fn vector(cx: &Context, inst: Inst, result: &Type) -> Check {
    let mut components = 0;
    for word in FIRST_OPERAND..inst.word_count() {
        let ty = cx.type_of(inst.id(word));
        components += match ty.op {
            _ if ty.id == result.element => 1,
            Op::TypeVector if ty.element == result.element => u64::from(ty.count),
            _ => {
                let needed = format!("{} or a vector of them", cx.ty(result.element));
                return Err(cx.wrong_type(&CONSTRUCT, inst, word, needed));
            }
        };
    }
    if result.count != 0 {
        has_count(inst, result.count, components, "components")?;
    }
    let has_several =
        inst.word_count() > SECOND_OPERAND || result.op != Op::TypeVector || cx.has(Capability::LongVectorEXT);
    ensure!(has_several, CONSTRUCT, inst, "a vector must be built from at least two constituents");
    Ok(())
}

#[inline]
fn has_count(inst: Inst, needed: u32, given: u64, unit: &str) -> Check {
    ensure!(
        given == u64::from(needed),
        CONSTRUCT,
        inst,
        "{} takes {needed} {unit}, but is given {given}",
        inst.id(RESULT_TYPE)
    );
    Ok(())
}

#[inline]
fn constituent(cx: &Context, rule: &'static Rule, inst: Inst, word: usize, needed: Id) -> Check {
    if cx.type_of(inst.id(word)).id == needed { Ok(()) } else { Err(cx.wrong_type(rule, inst, word, cx.ty(needed))) }
}

pub(super) fn replicate(cx: &Context, inst: Inst) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let has_shape = result.op == Op::TypeTensorARM && cx.def(result.id).get(word::TypeTensorARM::SHAPE).is_some();
    match result.op {
        Op::TypeStruct if cx.holds(result.id, Part::MixedMembers) => {
            return Err(cx.wrong_type(&CONSTRUCT, inst, RESULT_TYPE, "made of one type, to replicate a value"));
        }
        Op::TypeStruct => cx
            .members(result.id)
            .take(1)
            .try_for_each(|ty| constituent(cx, &CONSTRUCT, inst, word::CompositeConstructReplicateEXT::VALUE, ty))?,
        Op::TypeArray | Op::TypeMatrix | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
            constituent(cx, &CONSTRUCT, inst, word::CompositeConstructReplicateEXT::VALUE, result.element)?;
        }
        _ if result.is_vector() || has_shape => {
            constituent(cx, &CONSTRUCT, inst, word::CompositeConstructReplicateEXT::VALUE, result.element)?
        }
        _ => return Err(cx.wrong_type(&CONSTRUCT, inst, RESULT_TYPE, "a composite of known size")),
    }
    is_computable(cx, inst, RESULT_TYPE)
}

pub(super) fn copy(cx: &Context, inst: Inst) -> Check {
    let ty = cx.need(&COPY, inst, word::CopyObject::OPERAND, AS_RESULT)?;
    ensure!(ty.op != Op::TypeVoid, COPY, inst.at(RESULT_TYPE), "`OpCopyObject` cannot copy void");
    Ok(())
}

pub(super) fn copy_logical(cx: &Context, inst: Inst) -> Check {
    let (result, source) = (cx.type_at(inst, RESULT_TYPE), cx.type_at(inst, word::CopyLogical::OPERAND));
    ensure!(
        result != source,
        COPY_LOGICAL,
        inst.at(word::CopyLogical::OPERAND),
        "`OpCopyLogical` must change the type, but both are {result}"
    );
    if !cx.logically_match(source.id, result.id) {
        return Err(cx.wrong_type(
            &COPY_LOGICAL,
            inst,
            word::CopyLogical::OPERAND,
            format_args!("a logical match for {result}"),
        ));
    }
    is_computable(cx, inst, RESULT_TYPE)
}

pub(super) fn transpose(cx: &Context, inst: Inst) -> Check {
    cx.signature(&TRANSPOSE, inst, Is(FLOAT.matrix()), FIRST_OPERAND, &[SameComponent(FLOAT.matrix(), RESULT_TYPE)])?;
    let size = |word| (cx.type_at(inst, word).count, cx.ty(cx.type_at(inst, word).element).count);
    let (columns, rows) = size(FIRST_OPERAND);
    if size(RESULT_TYPE) != (rows, columns) {
        return Err(cx.wrong_type(
            &TRANSPOSE,
            inst,
            RESULT_TYPE,
            format_args!("a matrix of {rows} columns and {columns} rows"),
        ));
    }
    is_computable(cx, inst, RESULT_TYPE)
}
