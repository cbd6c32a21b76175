//! Warns where stages see the bytes of one buffer, or of the push constants, in different ways.
//!
//! Vulkan allows that, but it usually means that one shader was compiled with an old declaration. A stage may leave
//! members out, and may give an array another length. Two blocks differ if members of theirs overlap without being laid
//! out alike, or if they have one name at two offsets.

use super::shapes::{Layouts, Placement, Shape, Shapes, contrasted, describe};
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
        (self.stage, Some(self.variable))
    }
}

impl<'m> Merger<'_, 'm> {
    pub(super) fn compare_shared_blocks(&mut self) {
        let mut shapes = Shapes::new(Layouts::Compared);
        let mut budget = MOST_COMPARED;
        for (memory, views) in self.views() {
            for (position, &view) in views.iter().enumerate() {
                for &earlier in &views[..position] {
                    let count = |it: View| self.stages[it.stage].reflection.ty(it.ty).members().len();
                    let Some(left) = budget.checked_sub(1 + count(view) + count(earlier)) else {
                        let message = format!("the blocks from {memory} on have too many members to be compared");
                        return self.report(&rules::BLOCK, view.side(), message, None);
                    };
                    budget = left;
                    let [ours, theirs] = [view, earlier].map(|it| Declaration::new(self.stages[it.stage], it.ty));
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

/// The members of a block that have offsets, in the order of those.
struct Declaration<'a, 'm> {
    stage: Stage<'a, 'm>,
    members: Vec<&'a Member<'m>>,
}

impl<'a, 'm> Declaration<'a, 'm> {
    fn new(stage: Stage<'a, 'm>, ty: Id) -> Self {
        let mut members = Vec::from_iter(stage.reflection.ty(ty).members().iter().filter(|it| it.offset.is_some()));
        members.sort_by_key(|member| member.offset);
        Self { stage, members }
    }

    /// Where `member` ends. A run-time array has no size, and goes on for ever.
    fn end(member: &Member<'_>) -> u64 {
        member.size.filter(|&size| size > 0).map_or(u64::MAX, |size| size.saturating_add(Self::start(member)))
    }

    fn start(member: &Member<'_>) -> u64 {
        member.offset.unwrap_or(0).into()
    }

    /// All that must agree between overlapping members. The length of an outermost array is not part of it.
    fn layout(&self, member: &Member<'_>, shapes: &mut Shapes) -> (Placement, Option<u32>, Shape) {
        let ty = match self.stage.reflection.ty(member.ty).kind {
            TypeKind::Array { element, .. } => element,
            _ => member.ty,
        };
        (Placement::of(member), member.array_stride, shapes.of(self.stage, ty))
    }

    fn describe(&self, member: &Member<'_>) -> String {
        format!("{} as {} at offset {}", called(member.name), describe(self.stage, member.ty), Self::start(member))
    }
}

fn first_difference<'a, 'm>(
    ours: &Declaration<'a, 'm>,
    theirs: &Declaration<'a, 'm>,
    shapes: &mut Shapes,
) -> Option<(&'a Member<'m>, &'a Member<'m>)> {
    let named = theirs.members.iter().filter(|member| !member.name.is_empty());
    let by_name: HashMap<&[u8], &Member<'m>> = named.map(|&member| (member.name.as_bytes(), member)).collect();
    let mut candidates = theirs.members.iter().copied().peekable();
    ours.members.iter().find_map(|&member| {
        while candidates.next_if(|other| Declaration::end(other) <= Declaration::start(member)).is_some() {}
        let overlapping =
            candidates.peek().copied().filter(|other| Declaration::start(other) < Declaration::end(member));
        let namesake = by_name.get(member.name.as_bytes()).copied();
        let moved = namesake.filter(|other| other.offset != member.offset);
        let changed = || overlapping.filter(|other| ours.layout(member, shapes) != theirs.layout(other, shapes));
        Some((member, moved.or_else(changed)?))
    })
}
