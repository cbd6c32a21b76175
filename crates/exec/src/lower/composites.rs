//! Instructions that rearrange words. Most leave nothing to run.

use super::layout::Layout;
use super::numbers::WORD;
use super::{Lowered, Lowering, Number};
use crate::code::Value;
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Inst};
use std::ops::Range;

impl<'m> Lowering<'m> {
    pub(super) fn composite(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let words = match inst.op() {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                self.meanings[inst.id(word::RESULT)] = Some(self.meaning(inst.id(word::CopyObject::OPERAND))?);
                return Ok(true);
            }
            Op::Undef => vec![self.undefined(); self.words_of_type(inst.id(word::RESULT_TYPE))?],
            Op::CompositeConstruct if self.module.op_of(inst.id(word::RESULT_TYPE)) != Op::TypeCooperativeMatrixKHR => {
                let constituents = inst.ids_from(word::CompositeConstruct::CONSTITUENTS);
                let parts: Vec<_> = constituents.map(|id| self.words(id)).collect::<Lowered<_>>()?;
                self.words_of_type(inst.id(word::RESULT_TYPE))?;
                parts.concat()
            }
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => {
                let count = self.words_of_type(inst.id(word::RESULT_TYPE))?;
                let value = self.words(inst.id(word::CompositeConstructReplicateEXT::VALUE))?;
                value.iter().copied().cycle().take(count).collect()
            }
            Op::CompositeExtract => {
                use word::CompositeExtract::{COMPOSITE, INDEXES};
                let range = self.span(inst.id(COMPOSITE), inst.words_from(INDEXES))?;
                self.words(inst.id(COMPOSITE))?[range].to_vec()
            }
            Op::CompositeInsert => {
                use word::CompositeInsert::{COMPOSITE, INDEXES, OBJECT};
                let range = self.span(inst.id(COMPOSITE), inst.words_from(INDEXES))?;
                let mut words = self.words(inst.id(COMPOSITE))?.to_vec();
                words.splice(range, self.words(inst.id(OBJECT))?.iter().copied());
                words
            }
            Op::VectorShuffle => {
                use word::VectorShuffle::{COMPONENTS, VECTOR_1, VECTOR_2};
                let mut components = [self.numbers(inst.id(VECTOR_1))?, self.numbers(inst.id(VECTOR_2))?].concat();
                let undefined = Number::new(components[0].format, &[self.undefined()]);
                let positions = inst.words_from(COMPONENTS);
                components = positions.iter().map(|&it| *components.get(it as usize).unwrap_or(&undefined)).collect();
                Number::flatten(components)
            }
            Op::VectorExtractDynamic => {
                let components = self.numbers(inst.id(word::VectorExtractDynamic::VECTOR))?;
                let index = self.index(inst.id(word::VectorExtractDynamic::INDEX))?;
                let chosen = self.choose(&components, index);
                Number::flatten([self.within(chosen, index, components.len() as u32)])
            }
            Op::VectorInsertDynamic => {
                let components = self.numbers(inst.id(word::VectorInsertDynamic::VECTOR))?;
                let new = self.number(inst.id(word::VectorInsertDynamic::COMPONENT))?;
                let index = self.index(inst.id(word::VectorInsertDynamic::INDEX))?;
                Number::flatten(components.iter().zip(0..).map(|(&old, position)| {
                    let is_here = self.compare_constant(Op::IEqual, index, position);
                    let chosen = self.select(is_here, new, old);
                    self.within(chosen, index, components.len() as u32)
                }))
            }
            Op::Select => self.select_words(inst)?,
            _ => return Ok(false),
        };
        self.define(words).map(|()| true)
    }

    /// The one of `numbers` at `index`, or zero if there is none.
    pub(super) fn choose(&mut self, numbers: &[Number], index: Number) -> Number {
        let zero = self.integer(numbers[0].format, 0);
        numbers.iter().zip(0..).fold(zero, |chosen, (&number, position)| {
            let is_here = self.compare_constant(Op::IEqual, index, position);
            self.select(is_here, number, chosen)
        })
    }

    fn select_words(&mut self, inst: Inst<'m>) -> Lowered<Vec<Value>> {
        let conditions = self.numbers(inst.id(word::Select::CONDITION))?;
        let accept = self.words(inst.id(word::Select::OBJECT_1))?;
        let reject = self.words(inst.id(word::Select::OBJECT_2))?;
        let pairs = accept.iter().zip(reject.iter()).enumerate();
        Ok(pairs
            .map(|(word, (&a, &b))| self.select_word(conditions[word * conditions.len() / accept.len()], a, b))
            .collect())
    }

    /// The words of the part of `composite` that `indices` name.
    fn span(&mut self, composite: Id, indices: &[u32]) -> Lowered<Range<usize>> {
        let (mut ty, mut start) = (self.module.type_of(composite), 0u64);
        let whole = self.words(composite)?.len();
        for &index in indices {
            let part = self.part(ty, Layout::Packed, index)?;
            (ty, start) = (self.module.ty(part.ty), start.saturating_add(part.bytes / 4));
        }
        let end = start.saturating_add(self.any_words_of_type(ty.id)?);
        if end <= whole as u64 {
            Ok(start as usize..end as usize)
        } else {
            self.unsupported("an index past the components that an invocation has")
        }
    }

    /// An index as a word. One that is negative or does not fit is at least 2³¹.
    pub(super) fn index(&mut self, id: Id) -> Lowered<Number> {
        let index = self.number(id)?;
        Ok(match index.format {
            Format::Int(..32) => self.convert(Op::SConvert, index, WORD),
            _ => self.saturated_word(index),
        })
    }
}
