//! Warns where stages see the bytes of one buffer, or of the push constants, in different ways.
//!
//! Vulkan allows that, but it usually means that one shader was compiled with an old declaration. A stage may leave
//! members out, and may give an array another length. Two blocks differ if members of theirs overlap without being laid
//! out alike, or if they have one name at two offsets. Nested structs are opened first, since HLSL and Rust wrap in a
//! struct what GLSL declares directly.

use super::shapes::{Layouts, Shapes, contrasted, describe};
use super::{Merger, Side, Stage, called};
use crate::{Member, TypeKind, rules};
use spirvkit_core::Id;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

/// How many members are compared in one pipeline. Each pair of stages could have thousands for each binding.
const MOST_COMPARED: usize = 1_000_000;

/// The memory that blocks share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Memory {
    Descriptor { set: u32, binding: u32 },
    PushConstants,
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding } => write!(f, "set {set}, binding {binding}"),
            Self::PushConstants => f.write_str("the push constants"),
        }
    }
}

/// A stage's declaration of a block.
#[derive(Clone, Copy)]
struct View {
    /// The stage's position.
    stage: usize,
    variable: Id,
    ty: Id,
}

impl View {
    fn side(self) -> Side {
        Side::variable(self.stage, self.variable)
    }
}

impl<'m> Merger<'_, 'm> {
    pub(super) fn compare_shared_blocks(&mut self) {
        let mut shapes = Shapes::new(Layouts::Compared);
        let mut budget = MOST_COMPARED;
        for (memory, views) in self.views() {
            for (position, &view) in views.iter().enumerate() {
                for &earlier in &views[..position] {
                    let [ours, theirs] =
                        [view, earlier].map(|it| Declaration::new(self.stages[it.stage], it.ty, &mut budget));
                    let Some((ours, theirs)) = ours.zip(theirs) else {
                        let message = format!("the blocks from {memory} on have too many members to be compared");
                        return self.report(&rules::BLOCK, view.side(), message, None);
                    };
                    if let Some((member, other)) = first_difference(&ours, &theirs, &mut shapes) {
                        let here = ours.describe(member);
                        let there = contrasted(&here, theirs.describe(other));
                        let message =
                            format!("in {memory}, {} has {here}, but {} has {there}", ours.stage, theirs.stage);
                        let related = (earlier.side(), "the other declaration".to_owned());
                        self.report(&rules::BLOCK, view.side(), message, Some(related));
                        break;
                    }
                }
            }
        }
    }

    /// The distinct blocks that stages use for each memory. A stage with several for one aliases them on purpose.
    fn views(&self) -> BTreeMap<Memory, Vec<View>> {
        let mut views: BTreeMap<Memory, Vec<View>> = BTreeMap::new();
        let mut seen = HashSet::new();
        for (index, stage) in self.stages.iter().enumerate() {
            let bindings = stage.entry.bindings.iter().filter_map(|used| {
                let it = &stage.reflection.bindings()[used.index];
                Some((Memory::Descriptor { set: it.set?, binding: it.binding? }, it.variable, it.block?.ty))
            });
            let push_constants = stage.entry.push_constant_blocks.iter().filter_map(|used| {
                let it = &stage.reflection.push_constants()[used.index];
                Some((Memory::PushConstants, it.variable, it.block?.ty))
            });
            let own: Vec<_> = bindings.chain(push_constants).collect();
            for same_memory in own.chunk_by(|a, b| a.0 == b.0) {
                if let &[(memory, variable, ty)] = same_memory
                    && seen.insert((stage.module_key(), variable))
                {
                    views.entry(memory).or_default().push(View { stage: index, variable, ty });
                }
            }
        }
        views
    }
}

/// A member that is not a struct, and where it starts in the block.
#[derive(Clone, Copy)]
struct Field<'a, 'm> {
    member: &'a Member<'m>,
    start: u64,
}

impl Field<'_, '_> {
    /// A run-time array has no size, and goes on for ever.
    fn end(self) -> u64 {
        self.member.size.filter(|&size| size > 0).map_or(u64::MAX, |size| size.saturating_add(self.start))
    }
}

/// The fields of a block that have offsets, in the order of those.
struct Declaration<'a, 'm> {
    stage: Stage<'a, 'm>,
    fields: Vec<Field<'a, 'm>>,
}

impl<'a, 'm> Declaration<'a, 'm> {
    /// It takes each member that it looks at from `budget`, and fails if that runs out.
    fn new(stage: Stage<'a, 'm>, block: Id, budget: &mut usize) -> Option<Self> {
        let mut fields = Vec::new();
        let mut structs = vec![(block, 0u64)];
        while let Some((ty, base)) = structs.pop() {
            let members = stage.reflection.ty(ty).members();
            *budget = budget.checked_sub(1 + members.len())?;
            for member in members {
                let Some(start) = member.offset.map(|offset| base.saturating_add(offset.into())) else { continue };
                match stage.reflection.ty(member.ty).kind {
                    TypeKind::Struct(_) => structs.push((member.ty, start)),
                    _ => fields.push(Field { member, start }),
                }
            }
        }
        fields.sort_by_key(|field| field.start);
        Some(Self { stage, fields })
    }

    /// The field with each name, or nothing for a name that several have.
    fn by_name(&self) -> HashMap<&'m [u8], Option<Field<'a, 'm>>> {
        let mut by_name = HashMap::new();
        for &field in self.fields.iter().filter(|field| !field.member.name.is_empty()) {
            by_name.entry(field.member.name.as_bytes()).and_modify(|only| *only = None).or_insert(Some(field));
        }
        by_name
    }

    /// All that must agree between overlapping fields. The length of an outermost array is not part of it.
    fn layout(&self, Field { member, start }: Field<'_, '_>, shapes: &mut Shapes) -> impl PartialEq + use<'a, 'm> {
        let ty = match self.stage.reflection.ty(member.ty).kind {
            TypeKind::Array { element, .. } => element,
            _ => member.ty,
        };
        (start, member.array_stride, member.matrix_stride, member.major, shapes.of(self.stage, ty))
    }

    fn describe(&self, Field { member, start }: Field<'_, '_>) -> String {
        let name = if member.name.is_empty() { "a member".to_owned() } else { called(member.name) };
        format!("{name} as {} at offset {start}", describe(self.stage, member.ty))
    }
}

/// The first of our fields that has moved in theirs, or that overlaps one with another layout, and that other field.
///
/// Both lists are in the order of their offsets, so one sweep over the two finds the overlaps.
fn first_difference<'a, 'm>(
    ours: &Declaration<'a, 'm>,
    theirs: &Declaration<'a, 'm>,
    shapes: &mut Shapes,
) -> Option<(Field<'a, 'm>, Field<'a, 'm>)> {
    let [our_names, their_names] = [ours, theirs].map(Declaration::by_name);
    let mut candidates = theirs.fields.iter().copied().peekable();
    ours.fields.iter().find_map(|&field| {
        while candidates.next_if(|other| other.end() <= field.start).is_some() {}
        let overlapping = candidates.peek().copied().filter(|other| other.start < field.end());
        let name = field.member.name.as_bytes();
        let namesake = our_names.get(name).copied().flatten().and(their_names.get(name).copied().flatten());
        let moved = namesake.filter(|other| other.start != field.start);
        let changed = || overlapping.filter(|&other| ours.layout(field, shapes) != theirs.layout(other, shapes));
        Some((field, moved.or_else(changed)?))
    })
}
