//! Which types are blocks, and which pointers lead to buffers.

use crate::prelude::*;
use std::cell::OnceCell;

const KINDS: [Decoration; 2] = [Decoration::Block, Decoration::BufferBlock];

/// Answers that take a walk over the module, worked out when a rule first needs them.
pub(super) struct Blocks<'c> {
    cx: &'c Context<'c>,
    /// By type index, for each of [`KINDS`], whether it is on the struct or on a struct nested in it.
    nested: OnceCell<Vec<[bool; 2]>>,
    /// The types of the variables that are buffers, sorted.
    buffer_pointers: OnceCell<Vec<Id>>,
}

impl<'c> Blocks<'c> {
    pub(super) fn new(cx: &'c Context<'c>) -> Self {
        Self { cx, nested: OnceCell::new(), buffer_pointers: OnceCell::new() }
    }

    /// Whether `Block` or `BufferBlock` is on the struct `id` or, as `spirv-val` also counts, on one nested in it.
    pub(super) fn has(&self, id: Id, kind: Decoration) -> bool {
        let cx = self.cx;
        let is_used = || Decoration::table().id_by_value(kind.0).is_some_and(|kind| cx.entries_used().contains(kind));
        let is_nested = |index: usize| self.nested()[index][usize::from(kind == Decoration::BufferBlock)];
        cx.decorations(id).has(kind) || (is_used() && cx.type_index(id).is_some_and(is_nested))
    }

    fn nested(&self) -> &[[bool; 2]] {
        let cx = self.cx;
        self.nested.get_or_init(|| {
            let mut nested: Vec<[bool; 2]> = Vec::with_capacity(cx.types().len());
            for ty in cx.types() {
                let own = KINDS.map(|kind| ty.op == Op::TypeStruct && cx.decorations(ty.id).has(kind));
                let members = cx.members(ty.id).filter_map(|member| nested.get(cx.type_index(member)?));
                nested.push(members.fold(own, |found, member| [found[0] | member[0], found[1] | member[1]]));
            }
            nested
        })
    }

    /// Whether `object` is a uniform or storage buffer variable, or has the type of one.
    pub(super) fn points_to_buffer(&self, object: Inst) -> bool {
        let cx = self.cx;
        let all = || {
            let buffers = cx.global_variables().filter(|&variable| self.is_buffer(variable));
            let mut pointers: Vec<Id> = buffers.map(|variable| variable.id(1)).collect();
            pointers.sort_unstable();
            pointers
        };
        (object.op().is_variable() && self.is_buffer(object))
            || self.buffer_pointers.get_or_init(all).binary_search(&object.id(1)).is_ok()
    }

    fn is_buffer(&self, variable: Inst) -> bool {
        let decorations = self.cx.decorations(self.cx.descriptor_type(self.cx.data_type(variable)).id);
        match StorageClass(variable.word(3)) {
            StorageClass::Uniform => KINDS.iter().any(|&kind| decorations.has(kind)),
            StorageClass::StorageBuffer => decorations.has(Decoration::Block),
            _ => false,
        }
    }
}
