//! The questions about decorations that several topics ask.

use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The position of each decoration that has been looked for among those of a struct that has many.
#[derive(Default)]
pub(super) struct WideStructs(RefCell<BTreeMap<(Id, u32), Option<usize>>>);

impl<'m> Context<'m> {
    /// Every decoration in the module, repeats included.
    #[inline]
    pub(crate) fn all_decorations(&self) -> Decorations<'m> {
        self.unthinned.all_decorations()
    }

    /// The first `kind` on `id` or on any of its members. Asking again is quick, however many members there are.
    #[inline]
    pub(crate) fn on_whole_or_member(&self, id: Id, kind: Decoration) -> Option<&'m Decorated> {
        const FEW: usize = 64;
        let all = self.module.decorations_with_members(id);
        if all.as_slice().len() <= FEW { all.find(kind) } else { self.remembered(all.as_slice(), kind) }
    }

    #[cold]
    fn remembered(&self, all: &'m [Decorated], kind: Decoration) -> Option<&'m Decorated> {
        let mut known = self.wide_structs.0.borrow_mut();
        let search = || all.iter().position(|decorated| decorated.kind == kind);
        known.entry((all[0].target, kind.0)).or_insert_with(search).map(|position| &all[position])
    }

    /// Whether the type `id` is decorated `Block` or `BufferBlock`.
    #[inline]
    pub(crate) fn is_block(&self, id: Id) -> bool {
        self.decorations(id).into_iter().any(|found| matches!(found.kind, Decoration::Block | Decoration::BufferBlock))
    }

    /// The `ArrayStride` or `ArrayStrideIdEXT` of the type `id`.
    #[inline]
    pub(crate) fn stride_decoration(&self, id: Id) -> Option<&'m Decorated> {
        let is_stride = |kind| matches!(kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT);
        self.module.decorations(id).into_iter().find(|found| is_stride(found.kind))
    }

    /// Whether a decoration group passed `decorated` on to its target.
    pub(crate) fn is_from_group(&self, decorated: &Decorated) -> bool {
        self.inst(decorated.inst).id(word::Decorate::TARGET) != decorated.target
    }
}

/// Names an id or one of its members, as "%7" or "member 2 of %7".
#[cold]
pub(crate) fn subject(id: Id, member: Option<u32>) -> String {
    member.map_or_else(|| id.to_string(), |member| format!("member {member} of {id}"))
}
