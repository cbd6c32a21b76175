//! Types as JSON: the table of them, and the members that are written out inside blocks.

use super::lazy::{Fields, List, Text, each, object};
use super::{length, typed};
use crate::{Block, Member, Reflection, TypeInfo, TypeKind};
use serde_core::ser::{Serialize, SerializeMap, Serializer};
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, ImageType};
use std::cell::Cell;

/// How many members may be written out inside blocks, beyond one for each word of the module. Structs that share parts
/// can hold exponentially many; those that do not fit have `null`, and are found under `types`.
const MEMBER_ALLOWANCE: usize = 100_000;
/// The most that one member of a block may expand to, and the deepest that it may nest.
const LARGEST_EXPANSION: usize = 10_000;
const DEEPEST_EXPANSION: usize = 32;

/// What a struct becomes when the members of its members are written out too.
#[derive(Clone, Copy, Default)]
struct Expansion {
    count: usize,
    depth: usize,
}

/// Writes out the blocks of one document, within the limits.
pub(super) struct Blocks<'a> {
    reflection: &'a Reflection<'a>,
    /// By the position of a type.
    expansions: Vec<Expansion>,
    members_left: Cell<usize>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(reflection: &'a Reflection<'a>) -> Self {
        let members_left = Cell::new(MEMBER_ALLOWANCE + reflection.module().words().len());
        let mut blocks = Self { reflection, expansions: Vec::new(), members_left };
        for ty in reflection.types() {
            let mut expansion = Expansion::default();
            for inner in ty.members().iter().map(|member| blocks.expansion(member.ty)) {
                expansion.count = expansion.count.saturating_add(inner.count).saturating_add(1);
                expansion.depth = expansion.depth.max(inner.depth + 1);
            }
            blocks.expansions.push(expansion);
        }
        blocks
    }

    fn expansion(&self, ty: Id) -> Expansion {
        let index = self.reflection.module().type_index(self.reflection.ty(ty).innermost);
        index.and_then(|index| self.expansions.get(index)).copied().unwrap_or_default()
    }

    /// Whether `count` more members may be written.
    fn take(&self, count: usize) -> bool {
        self.members_left.get().checked_sub(count).map(|left| self.members_left.set(left)).is_some()
    }

    pub(super) fn show(&self, block: Block<'_>) -> impl Serialize {
        let (reflection, members) = (self.reflection, self.reflection.ty(block.ty).members());
        let show = move |it: &'a Member<'a>| {
            let Expansion { count, depth } = self.expansion(it.ty);
            let fits = count <= LARGEST_EXPANSION && depth <= DEEPEST_EXPANSION && self.take(count);
            object! {..member(reflection, it), "members": fits.then_some(Nested(reflection, it.ty))}
        };
        object! {
            "name": block.name.to_str(),
            "type_id": block.ty.0,
            "size": block.size,
            "members": self.take(members.len()).then(|| each(members, show)),
        }
    }
}

/// The members of a type or of its elements, each with its own. It recurses no deeper than `DEEPEST_EXPANSION`.
struct Nested<'a>(&'a Reflection<'a>, Id);

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(reflection, ty) = *self;
        let members = reflection.ty(reflection.ty(ty).innermost).members().iter();
        serializer.collect_seq(members.map(|it| object! {..member(reflection, it), "members": Self(reflection, it.ty)}))
    }
}

fn member(reflection: &Reflection<'_>, member: &Member<'_>) -> impl Fields + Serialize {
    object! {
        "name": member.name.to_str(),
        "offset": member.offset,
        "size": member.size,
        "array_stride": member.array_stride,
        "matrix_stride": member.matrix_stride,
        "row_major": member.major.map(|major| major == Major::Row),
        "non_writable": member.non_writable,
        "non_readable": member.non_readable,
        ..typed(reflection, Some(member.ty)),
    }
}

pub(super) fn image(reflection: &Reflection<'_>, image: ImageType) -> impl Serialize {
    object! {
        "dim": Text(image.dim),
        "arrayed": image.arrayed,
        "multisampled": image.multisampled,
        "depth": image.depth,
        "sampled": image.sampled,
        "format": Text(image.format),
        "access": image.access.map(Text),
        "sampled_type": Text(reflection.shown_type(image.sampled_type)),
    }
}

pub(super) fn table(reflection: &Reflection<'_>) -> impl Serialize {
    List(reflection.shown_types().map(|ty| {
        object! {"id": ty.id.0, "name": Text(reflection.shown_type(ty.id)), ..Details(reflection, ty)}
    }))
}

/// The fields of a type from its `kind` on.
struct Details<'a>(&'a Reflection<'a>, &'a TypeInfo<'a>);

impl Fields for Details<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Self(reflection, ty) = *self;
        macro_rules! kind {
            ($kind:literal $($fields:tt)*) => {
                object!("kind": $kind, "size": ty.size, "scalars": ty.scalars $($fields)*).write(map)
            };
        }
        match &ty.kind {
            TypeKind::Scalar(scalar) => kind!("scalar", "scalar": Text(scalar)),
            TypeKind::Vector { scalar, count } => kind!("vector", "scalar": Text(scalar), "count": count),
            TypeKind::Matrix { scalar, columns, rows } => {
                kind!("matrix", "scalar": Text(scalar), "columns": columns, "rows": rows)
            }
            TypeKind::Array { element, length: count, stride } => {
                kind!("array", "element": element.0, "length": length(*count), "stride": stride)
            }
            TypeKind::Struct(members) => kind!("struct", "members": each(members, |it| member(reflection, it))),
            TypeKind::Pointer { storage, pointee } => {
                kind!("pointer", "storage": Text(storage), "pointee": pointee.map(|id| id.0))
            }
            TypeKind::Image(it) => kind!("image", "image": image(reflection, *it)),
            TypeKind::SampledImage(it) => kind!("sampled_image", "image": image(reflection, *it)),
            TypeKind::Sampler => kind!("sampler"),
            TypeKind::AccelerationStructure => kind!("acceleration_structure"),
            TypeKind::Tensor { element, rank, shape } => {
                kind!("tensor", "element": element.0, "rank": rank, "shape": shape)
            }
            TypeKind::Other(_) => kind!("other"),
        }
    }
}
