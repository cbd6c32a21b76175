//! How much workgroup memory an entry point takes.

use crate::TypeKind;
use crate::types::Types;
use spirvkit_core::Id;
use spirvkit_core::layout::{Extent, NaturalLayout, Standard, WorstOrder};
use std::cell::OnceCell;

/// What Vulkan counts for variables that have no explicit layout.
const STANDARD: Standard = Standard::Std430;

pub(crate) struct WorkgroupMemory<'a> {
    types: &'a Types<'a>,
    /// The room that each type takes. Few modules need it.
    layout: OnceCell<NaturalLayout<'a>>,
    orders: WorstOrder,
}

impl<'a> WorkgroupMemory<'a> {
    pub(crate) fn new(types: &'a Types<'a>) -> Self {
        Self { types, layout: OnceCell::new(), orders: WorstOrder::default() }
    }

    /// The most bytes that variables of these types can take together, unless one is untyped or has no size.
    ///
    /// Blocks have an explicit layout and share their memory. A driver may place the others in any order.
    pub(crate) fn of(&self, variables: impl Iterator<Item = Option<Id>>) -> Option<u64> {
        let (mut largest_block, mut others) = (0, Vec::new());
        for ty in variables {
            let ty = self.types.get(ty?);
            let size = ty.size?;
            if self.types.innermost(ty).traits.is_block {
                largest_block = largest_block.max(size);
            } else {
                others.push(self.extent_of(ty.id));
            }
        }
        Some(largest_block.max(self.orders.size(&others)))
    }

    /// Where the last member of a variable of the type `ty` ends, unless it has no size.
    pub(crate) fn end_of(&self, ty: Id) -> Option<u64> {
        let ty = self.types.get(ty);
        let declared = ty.size?;
        let mut packed = STANDARD.structure();
        let mut place = |part| {
            let extent = self.extent_of(part);
            packed.place(extent).saturating_add(extent.size)
        };
        Some(match ty.members() {
            [] => place(ty.id),
            [first, ..] if first.offset.is_some() => declared,
            members => members.iter().fold(0, |_, member| place(member.ty)),
        })
    }

    fn extent_of(&self, ty: Id) -> Extent {
        let length_of = |ty: &spirvkit_core::Type| match self.types.get(ty.id).kind {
            TypeKind::Array { length, .. } => length.fixed().unwrap_or(0),
            TypeKind::Vector { count, .. } => count.into(),
            _ => 0,
        };
        self.layout.get_or_init(|| NaturalLayout::new(self.types.module, STANDARD, length_of)).extent(ty)
    }
}
