//! The instruction that declares a variable, read once.

use crate::context::{Context, Result, fault};
use crate::{TypeInfo, rules};
use spirvkit_core::grammar::{Op, StorageClass, word};
use spirvkit_core::{Id, Inst};

#[derive(Clone, Copy)]
pub(crate) struct Global<'m> {
    pub id: Id,
    pub storage: StorageClass,
    inst: Inst<'m>,
    declared: Declared,
}

/// How a variable says what it holds.
#[derive(Clone, Copy)]
enum Declared {
    /// It holds what this pointer type points to.
    Pointer(Id),
    /// It is untyped, and has this data type.
    Data(Id),
    /// It is untyped, and does not say.
    Nothing,
}

impl<'m> Global<'m> {
    /// The variable that `inst` declares, if it declares one.
    #[inline]
    pub(crate) fn of(inst: Inst<'m>) -> Option<Self> {
        let &[first, pointer, id, storage, ref rest @ ..] = inst.words() else { return None };
        let declared = match word::opcode(first) {
            Op::Variable => Declared::Pointer(Id(pointer)),
            Op::UntypedVariableKHR => rest.first().map_or(Declared::Nothing, |&ty| Declared::Data(Id(ty))),
            _ => return None,
        };
        Some(Self { id: Id(id), storage: StorageClass(storage), inst, declared })
    }

    /// What it holds, unless it is untyped and does not say.
    #[inline]
    pub(crate) fn data_type<'a>(self, cx: &Context<'a, 'm>) -> Result<Option<&'a TypeInfo<'m>>> {
        let (data, word) = match self.declared {
            Declared::Pointer(pointer) => {
                let pointer = cx.module.ty(pointer);
                (if pointer.is_pointer() { pointer.element } else { Id::NONE }, word::RESULT_TYPE)
            }
            Declared::Data(data) => (data, word::UntypedVariableKHR::DATA_TYPE),
            Declared::Nothing => return Ok(None),
        };
        let message = || format!("the variable {} is not a pointer to a type", self.id);
        cx.types.find(data).map(Some).ok_or_else(|| fault(&rules::TYPE, self.inst.at(word), message()))
    }
}
