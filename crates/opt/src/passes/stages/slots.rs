//! Finds the locations and built-ins that each access to an input or an output touches.
//!
//! A constant index narrows an access to one member, element or column. A variable index leaves it as wide as the
//! array that it picks from, and an access to a component counts for its whole vector.

use crate::passes::support::{Chain, Typed, is_descriptive};
use hashbrown::HashMap;
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionModel, Op};
use spirvkit_core::{Footprints, Id, Module, Type};
use spirvkit_graph::{Node, Use};
use std::ops::Range;

/// What an access touches.
#[derive(Clone)]
pub(super) enum Slot {
    Locations(Range<u32>),
    BuiltIn(BuiltIn),
    /// It has no location, or a size that specialisation decides.
    Unknown,
}

/// Where a pointer into an interface variable points.
#[derive(Clone, Copy)]
struct Position<'m> {
    /// The type there, without the array over vertices.
    ty: &'m Type,
    location: Option<u32>,
    built_in: Option<BuiltIn>,
    /// Whether the next index picks a vertex.
    is_per_vertex: bool,
    /// Whether further indices still narrow it.
    is_exact: bool,
}

/// Where a member lies: so many locations after an earlier member's own location, or else after the struct's start.
#[derive(Clone, Copy)]
struct Member {
    ty: Id,
    anchor: Option<u32>,
    offset: u32,
    built_in: Option<BuiltIn>,
}

pub(super) struct Slots<'m> {
    module: &'m Module<'m>,
    stage: ExecutionModel,
    footprints: Footprints<'m>,
    structs: HashMap<Id, Vec<Member>>,
}

impl<'m> Slots<'m> {
    pub(super) fn new(module: &'m Module<'m>, stage: ExecutionModel) -> Self {
        Self { module, stage, footprints: Footprints::new(module), structs: HashMap::new() }
    }

    /// Calls `visit` with each pointer into `variable` that is used by more than access chains: with those uses, and
    /// with what they touch.
    pub(super) fn for_each_access<'g>(&mut self, variable: Node<'g>, mut visit: impl FnMut(&[Use<'g>], &[Slot])) {
        let start = Position {
            ty: self.module.interface_type(self.stage, variable.id()),
            location: variable.decorated_with(Decoration::Location),
            built_in: variable.decorated_with(Decoration::BuiltIn).map(BuiltIn),
            is_per_vertex: variable.pointee().is_array() && self.module.is_per_vertex(self.stage, variable.id()),
            is_exact: true,
        };
        let mut pointers = vec![(variable, start)];
        while let Some((pointer, position)) = pointers.pop() {
            let mut accesses = Vec::new();
            for found in pointer.uses().filter(|&found| !is_descriptive(found)) {
                match Chain::plain(found.user).filter(|chain| chain.steps().all(|step| step.word != found.word)) {
                    Some(chain) if chain.base == pointer => {
                        let end = chain.steps().fold(position, |at, step| self.enter(at, step.index.index_value()));
                        pointers.push((found.user, end));
                    }
                    _ => accesses.push(found),
                }
            }
            if !accesses.is_empty() {
                visit(&accesses, &self.slots_at(position));
            }
        }
    }

    fn members(&mut self, ty: &Type) -> &[Member] {
        let Self { module, footprints, structs, .. } = self;
        structs.entry(ty.id).or_insert_with(|| {
            let (mut anchor, mut next) = (None, 0u32);
            let place = |(index, member): (u32, Id)| {
                let decorations = module.member_decorations(ty.id, index);
                if let Some(location) = decorations.value(Decoration::Location) {
                    (anchor, next) = (Some(location), 0);
                }
                let offset = next;
                next = next.saturating_add(footprints.of(module.ty(member)).locations);
                Member { ty: member, anchor, offset, built_in: decorations.value(Decoration::BuiltIn).map(BuiltIn) }
            };
            (0..).zip(module.members(ty.id)).map(place).collect()
        })
    }

    fn at_member(&self, outer: Position<'m>, member: Member) -> Position<'m> {
        let location = member.anchor.or(outer.location).map(|start| start.saturating_add(member.offset));
        Position { ty: self.module.ty(member.ty), location, built_in: member.built_in, ..outer }
    }

    fn enter(&mut self, outer: Position<'m>, index: Option<u32>) -> Position<'m> {
        let whole = Position { is_exact: false, ..outer };
        match (outer.ty.op, index) {
            _ if outer.is_per_vertex => Position { is_per_vertex: false, ..outer },
            _ if !outer.is_exact || outer.built_in.is_some() => whole,
            (Op::TypeStruct, Some(index)) => {
                let member = self.members(outer.ty).get(index as usize).copied();
                member.map_or(whole, |member| self.at_member(outer, member))
            }
            (Op::TypeArray | Op::TypeMatrix, Some(index)) => {
                let ty = self.module.ty(outer.ty.element);
                let offset = index.saturating_mul(self.footprints.of(ty).locations);
                Position { ty, location: outer.location.map(|start| start.saturating_add(offset)), ..outer }
            }
            _ => whole,
        }
    }

    fn slots_at(&mut self, position: Position<'m>) -> Vec<Slot> {
        if position.ty.op != Op::TypeStruct || position.built_in.is_some() {
            return vec![self.slot_at(position)];
        }
        let members = self.members(position.ty).to_vec();
        members.into_iter().map(|member| self.slot_at(self.at_member(position, member))).collect()
    }

    fn slot_at(&self, position: Position<'m>) -> Slot {
        let has_unknown_length = position.ty.is_array() && position.ty.count == 0;
        match (position.built_in, position.location) {
            (Some(built_in), _) => Slot::BuiltIn(built_in),
            (None, Some(start)) if !has_unknown_length => {
                Slot::Locations(start..start.saturating_add(self.footprints.of(position.ty).locations))
            }
            _ => Slot::Unknown,
        }
    }
}
