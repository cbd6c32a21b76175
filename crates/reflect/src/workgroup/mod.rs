//! How much workgroup memory an entry point takes.

mod orders;

use crate::types::Types;
use crate::{ScalarType, Type, TypeKind};
use spirvkit_core::layout::{Extent, Standard};
use spirvkit_core::{Id, Scalar};
use std::cell::{Cell, OnceCell};

/// What Vulkan counts for variables that have no explicit layout.
const STANDARD: Standard = Standard::Std430;

/// How many steps the search for the worst order may take, over all the entry points of a module.
const MOST_STEPS: usize = 16_000_000;

pub(crate) struct WorkgroupMemory<'a> {
    types: &'a Types<'a>,
    /// The room that each type takes. Few modules need it.
    extents: OnceCell<Vec<Extent>>,
    steps_left: Cell<usize>,
}

impl<'a> WorkgroupMemory<'a> {
    pub(crate) fn new(types: &'a Types<'a>) -> Self {
        Self { types, extents: OnceCell::new(), steps_left: Cell::new(MOST_STEPS) }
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
        Some(largest_block.max(orders::largest_size(&others, &self.steps_left)))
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
        self.known(self.extents.get_or_init(|| self.all()), ty)
    }

    /// Only a pointer can be held before it is declared.
    fn known(&self, extents: &[Extent], id: Id) -> Extent {
        self.types.module.type_index(id).and_then(|index| extents.get(index)).copied().unwrap_or(Extent::POINTER)
    }

    fn all(&self) -> Vec<Extent> {
        let mut extents = Vec::with_capacity(self.types.types.len());
        for ty in &self.types.types {
            extents.push(extent(ty, |part| self.known(&extents, part)));
        }
        extents
    }
}

fn extent(ty: &Type<'_>, of_part: impl Fn(Id) -> Extent) -> Extent {
    let vector = |scalar: ScalarType, count| {
        STANDARD.vector(if scalar.kind == Scalar::Bool { 4 } else { scalar.width / 8 }, count)
    };
    match ty.kind {
        TypeKind::Scalar(scalar) => vector(scalar, 1),
        TypeKind::Vector { scalar, count } => vector(scalar, count),
        TypeKind::Matrix { scalar, columns, rows } => STANDARD.array(vector(scalar, rows), columns.into()),
        TypeKind::Array { element, length, .. } => STANDARD.array(of_part(element), length.fixed().unwrap_or(0)),
        TypeKind::Struct(ref members) => {
            let mut packed = STANDARD.structure();
            members.iter().for_each(|member| _ = packed.place(of_part(member.ty)));
            packed.extent()
        }
        TypeKind::Pointer { .. } => Extent::POINTER,
        _ => Extent::scalar(0),
    }
}
