//! Profiles and `DebugPrintf`.

use super::layout::Layout;
use super::{Lowered, Lowering};
use crate::code::Effect;
use crate::operations::{Count, Printf};
use crate::shown::Shown;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Inst, Quoted};

impl<'m> Lowering<'m> {
    /// How to show each scalar of the type `id`. A pointer or a handle shows as its words.
    pub(super) fn shown(&mut self, id: Id) -> Lowered<Vec<Shown>> {
        let mut scalars = Vec::new();
        for (ty, _) in self.placed_leaves(id, Layout::Packed)? {
            let words = self.words_of_type(ty.id)?;
            let (width, count) = if words <= 2 { (32 * words as u32, 1) } else { (32, words) };
            scalars
                .extend(vec![Shown::of(ty).unwrap_or(Shown { format: Format::Int(width), is_signed: false }); count]);
        }
        Ok(scalars)
    }

    /// In a profile, starts a counter for the instructions up to the next branch or call.
    pub(super) fn begin_count(&mut self) {
        if self.options.profile {
            self.operation(Count(self.needs.counted.len()), Effect::Acts, &[], 0);
            self.needs.counted.push(Vec::new());
        }
    }

    /// Adds `inst` to those of the current counter, unless it is only a declaration or debug information.
    pub(super) fn count(&mut self, inst: Inst<'m>) {
        let Some(places) = self.needs.counted.last_mut() else { return };
        let is_debug = self.module.ext_set_of(inst).is_some_and(|set| set.is_non_semantic() || set.is_debug_info());
        if !is_debug && !matches!(inst.op(), Op::Line | Op::NoLine | Op::Variable | Op::SelectionMerge | Op::LoopMerge)
        {
            places.push(inst.into());
        }
    }

    pub(super) fn printf(&mut self, inst: Inst<'m>) -> Lowered {
        const FORMAT: usize = word::ExtInst::OPERANDS;
        const ARGUMENTS: usize = FORMAT + 1;
        let string = self.module.definition(inst.id(FORMAT)).filter(|it| it.op() == Op::String);
        let format = string.map_or(&[][..], |it| it.string(word::String::STRING));
        self.spend_lightly(format.len())?;
        let (mut operands, mut inputs) = (Vec::new(), Vec::new());
        for id in inst.ids_from(ARGUMENTS) {
            operands.push(self.shown(self.module.type_of(id).id)?);
            inputs.extend(self.words(id)?.iter());
        }
        let Some(printf) = Printf::new(&String::from_utf8_lossy(format), operands) else {
            return self.unsupported(format_args!("the format {} with these operands", Quoted(format)));
        };
        self.needs.is_sequential = true;
        self.operation(printf, Effect::Acts, &inputs, 0);
        Ok(())
    }
}
