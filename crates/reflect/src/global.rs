//! The instruction that declares a variable, read once.

use crate::context::{Context, Result, fault};
use crate::{Type, rules};
use spirvkit_core::grammar::{Op, StorageClass};
use spirvkit_core::{Id, Inst};

#[derive(Clone, Copy)]
pub(crate) struct Global<'m> {
    pub id: Id,
    pub storage: StorageClass,
    inst: Inst<'m>,
    /// The word that names its pointer type if it is typed, or else its data type, with that word's value.
    ty: Option<(usize, Id)>,
}

impl<'m> Global<'m> {
    /// The variable that `inst` declares, if it declares one.
    #[inline(always)]
    pub(crate) fn of(inst: Inst<'m>) -> Option<Self> {
        let &[first, pointer, id, storage, ref rest @ ..] = inst.words() else { return None };
        let ty = match Op(first & 0xffff) {
            Op::Variable => Some((1, Id(pointer))),
            Op::UntypedVariableKHR => rest.first().map(|&ty| (4, Id(ty))),
            _ => return None,
        };
        Some(Self { id: Id(id), storage: StorageClass(storage), inst, ty })
    }

    /// What it holds, unless it is untyped and does not say.
    #[inline(always)]
    pub(crate) fn data_type<'a>(self, cx: &Context<'a, 'm>) -> Result<Option<&'a Type<'m>>> {
        let Some((word, named)) = self.ty else { return Ok(None) };
        let pointee = || Some(cx.module.ty(named)).filter(|ty| ty.is_pointer()).map_or(Id::NONE, |ty| ty.element);
        let found = cx.types.find(if word == 1 { pointee() } else { named });
        let message = || format!("the variable {} is not a pointer to a type", self.id);
        found.map(Some).ok_or_else(|| fault(&rules::TYPE, self.inst.at(word), message()))
    }
}
