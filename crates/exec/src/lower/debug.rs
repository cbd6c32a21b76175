//! Traces and `DebugPrintf`.

use super::layout::Layout;
use super::{Lowered, Lowering, Meaning};
use crate::code::{Effect, Source};
use crate::machine::Input;
use crate::operations::{Printf, Trace};
use crate::shown::Shown;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, Inst, Quoted};

impl<'m> Lowering<'m> {
    /// How to show each scalar of the value `id`. A pointer or a handle shows as its words.
    fn shown(&mut self, id: Id) -> Lowered<Vec<Shown>> {
        let mut scalars = Vec::new();
        for (ty, _) in self.placed_leaves(self.module.type_of(id).id, Layout::Packed)? {
            let plain = Shown { format: Format::Int(32 * self.words_of_type(ty.id)? as u32), is_signed: false };
            scalars.push(Shown::of(ty).unwrap_or(plain));
        }
        Ok(scalars)
    }

    /// Reports the value that `inst` computes or stores, if an invocation is traced.
    pub(super) fn trace(&mut self, inst: Inst<'m>) -> Lowered {
        let id = if inst.op() == Op::Store { Some(inst.id(2)) } else { inst.result() };
        if let (Some(id), Some(_)) = (id, self.options.trace)
            && let Some(Meaning::Words(words)) = self.meanings[id].clone()
            && !words.is_empty()
        {
            let (trace, is_traced) = (
                Trace { scalars: self.shown(id)?, is_checked: self.options.checked },
                self.code.given(Source::Input(Input::IsTraced)),
            );
            self.operation(trace, Effect::Acts, &[&[is_traced], &*words].concat(), 0);
        }
        Ok(())
    }

    pub(super) fn printf(&mut self, inst: Inst<'m>) -> Lowered {
        let format =
            self.module.definition(inst.id(5)).filter(|it| it.op() == Op::String).map_or(&[][..], |it| it.string(2));
        self.spend_lightly(format.len())?;
        let (mut operands, mut inputs) = (Vec::new(), Vec::new());
        for id in inst.ids_from(6) {
            operands.push(self.shown(id)?);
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
