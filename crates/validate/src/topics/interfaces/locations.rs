//! Finds the locations and components that each variable of a Vulkan graphics stage claims.

use super::overlap::{self, Claim, Space};
use crate::prelude::*;
use spirvkit_core::Footprints;
use std::collections::{BTreeMap, BTreeSet};

rules! {
    /// In Vulkan, each input and output that is not built in has a `Location`, or is a `Block` whose members all have
    /// one.
    MISSING = "location.missing", fix "Decorate it with `Location`.", vuids [4916, 4917, 4919];
    /// A struct's members have locations only if it is the `Block` of a variable that has none, and then one each.
    MEMBER = "location.member", fix "Give locations either to the variable or to its block's members.", vuids [4918];
    /// Only numbers, and vectors, matrices, sized arrays and structs of them, can be given a location.
    TYPE = "location.type", fix "Pass a Boolean as an integer, and keep handles out of the interface.";
    /// `Index` is for the outputs of a fragment shader.
    INDEX = "location.index", fix "Remove the decoration.";
    /// `PerVertexKHR` is for arrays in a fragment shader.
    PER_VERTEX = "location.per-vertex", fix "Declare an array with an element for each vertex.", vuids [6777, 6778];
    /// No two `TileImageEXT` variables of an entry point have the same location.
    TILE_IMAGE = "location.tile-image", fix "Use one variable for each colour attachment.", vuids [8723];
    /// An array of arrays has no `Component`, unless its outer level is the one for each vertex.
    NESTED_COMPONENT = "location.nested-component", fix "Flatten the array, or remove the decoration.",
        vuids [10584, 10585], level Strict;
    /// In Vulkan, the blocks whose members have their own locations have at most 500,000 members in all, counting a
    /// block again for each variable and each entry point. This limit is spirvkit's own.
    MEMBER_LIMIT = "limit.interface-members", fix "Split the module, or pass the data in buffers.";
}

/// Each entry point's locations are compared afresh, so this bounds the time and memory that sharing a block takes.
const MOST_MEMBERS: usize = 500_000;

const STAGES: Stages = Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::FRAGMENT);

/// What the decorations of a variable or a member say about its place.
#[derive(Clone, Copy, Default)]
struct Placing {
    location: Option<u32>,
    component: Option<u32>,
    index: Option<u32>,
    stream: u32,
    is_built_in: bool,
    is_patch: bool,
    is_per_vertex: bool,
    /// A bit for each decoration that affects interpolation.
    interpolation: u8,
}

impl Placing {
    fn of(decorations: Decorations) -> Self {
        let mut placing = Self::default();
        for on in decorations {
            match on.kind {
                Decoration::Location => placing.location = Some(on.value),
                Decoration::Component => placing.component = Some(on.value),
                Decoration::Index => placing.index = Some(on.value),
                Decoration::Stream => placing.stream = on.value,
                Decoration::BuiltIn => placing.is_built_in = true,
                Decoration::Patch => placing.is_patch = true,
                Decoration::PerVertexKHR => {
                    (placing.is_per_vertex, placing.interpolation) = (true, placing.interpolation | 1)
                }
                Decoration::Flat => placing.interpolation |= 2,
                Decoration::NoPerspective => placing.interpolation |= 4,
                Decoration::Sample => placing.interpolation |= 8,
                Decoration::Centroid => placing.interpolation |= 16,
                _ => {}
            }
        }
        placing
    }
}

/// Checks entry points one after another, and keeps what they can share.
pub(super) struct Locations<'c, 'm> {
    cx: &'c Context<'m>,
    footprints: Footprints<'m>,
    checked_structs: BTreeSet<Id>,
    claims: Vec<Claim>,
    /// How many members of blocks have been listed so far.
    members: usize,
}

impl<'c, 'm> Locations<'c, 'm> {
    pub(super) fn new(cx: &'c Context<'m>) -> Self {
        let footprints = Footprints::new(cx.module);
        Self { cx, footprints, checked_structs: BTreeSet::new(), claims: Vec::new(), members: 0 }
    }

    pub(super) fn check(&mut self, entry: &EntryInst) {
        let cx = self.cx;
        if !STAGES.has(entry.model) {
            return;
        }
        self.claims.clear();
        self.claims.reserve(entry.interface(cx).len());
        let mut tile_images = BTreeMap::new();
        for (id, storage) in super::variables(cx, entry) {
            if matches!(storage, StorageClass::Input | StorageClass::Output) {
                cx.passes(self.variable(entry.model, id, storage));
            } else if storage == StorageClass::TileImageEXT
                && let Some(location) = cx.decorations(id).value(Decoration::Location)
                && let Some(other) = tile_images.insert(location, id).filter(|&other| other != id)
            {
                let fault = fault!(TILE_IMAGE, cx.def(id), vuid 8723, "{id} and {other} both have location {location}");
                cx.report(fault.related(cx.def(other), "the other is here"));
            }
        }
        overlap::check(cx, entry, &mut self.claims);
    }

    fn variable(&mut self, model: ExecutionModel, id: Id, storage: StorageClass) -> Check {
        let cx = self.cx;
        let placing = Placing::of(cx.decorations(id));
        if placing.is_built_in {
            return Ok(());
        }
        let is_fragment = model == ExecutionModel::Fragment;
        let is_output = storage == StorageClass::Output;
        ensure!(
            placing.index.is_none() || (is_fragment && is_output),
            INDEX,
            cx.def(id),
            "`Index` is for fragment outputs, but {id} is an `{storage}` of the `{model}` stage"
        );
        if placing.is_per_vertex {
            let pointee = cx.ty(cx.type_of(id).element);
            ensure!(is_fragment, PER_VERTEX, cx.def(id), vuid 6777,
                "`PerVertexKHR` is for fragment shaders, but {id} belongs to the `{model}` stage");
            ensure!(pointee.is_array(), PER_VERTEX, cx.def(id), vuid 6778,
                "a `PerVertexKHR` variable must be an array, but {id} holds {pointee}");
        }
        let ty = cx.module.interface_type(model, id);
        let is_struct = ty.op == Op::TypeStruct;
        if ty.op == Op::Nop || (is_struct && cx.on_whole_or_member(ty.id, Decoration::BuiltIn).is_some()) {
            return Ok(());
        }
        let has_streams = model == ExecutionModel::Geometry && cx.has(Capability::GeometryStreams);
        let space = Space {
            is_output,
            is_patch: placing.is_patch,
            stream: if has_streams && is_output { placing.stream } else { 0 },
            is_second_source: placing.index == Some(1),
        };
        let claim = Claim { space, variable: id, interpolation: placing.interpolation, ..Claim::default() };
        let Some(location) = placing.location else {
            let is_block = cx.on_whole_or_member(ty.id, Decoration::Block).is_some();
            ensure!(is_block, MISSING, cx.def(id), vuid if is_struct { 4917 } else { 4916 },
                "the `{storage}` variable {id} has no `Location`");
            return self.block(ty.id, claim);
        };
        let element = if ty.op == Op::TypeArray { cx.module.ty(ty.element) } else { ty };
        self.placeable(element, id)?;
        if placing.component.is_some() && element.is_array() && ty.is_array() {
            cx.report(fault!(NESTED_COMPONENT, cx.def(id), vuid if is_output { 10585 } else { 10584 },
                "{id} has a `Component`, but is an array of arrays"));
        }
        let mut claim = claim.at(location, placing.component, self.footprints.of(ty));
        if element.is_array() {
            claim.seen_every = self.footprints.of(element).locations;
        }
        self.claims.push(claim);
        Ok(())
    }

    fn block(&mut self, block: Id, whole: Claim) -> Check {
        let cx = self.cx;
        if self.members > MOST_MEMBERS {
            return Ok(());
        }
        self.members += cx.members(block).len();
        ensure!(
            self.members <= MOST_MEMBERS,
            MEMBER_LIMIT,
            cx.def(whole.variable),
            "the interfaces of the entry points have more than {MOST_MEMBERS} members of blocks in all"
        );
        for (member, ty) in (0..).zip(cx.members(block).map(|id| cx.module.ty(id))) {
            let decorations = cx.member_decorations(block, member);
            let placing = Placing::of(decorations);
            let Some(location) = placing.location else {
                let fault = fault!(MISSING, cx.def(block), vuid 4919,
                    "neither {} nor member {member} of its block has a `Location`", whole.variable);
                return Err(fault.related(cx.def(whole.variable), "the variable is here"));
            };
            for (kind, last) in [(Decoration::Location, placing.location), (Decoration::Component, placing.component)] {
                ensure!(
                    decorations.into_iter().all(|on| on.kind != kind || Some(on.value) == last),
                    MEMBER,
                    cx.def(block),
                    "member {member} of {block} has two different `{kind}` decorations"
                );
            }
            self.placeable(ty, whole.variable)?;
            let footprint = self.footprints.of(ty);
            let mut claim = whole.at(location, placing.component, footprint);
            (claim.member, claim.interpolation) = (Some(member), whole.interpolation | placing.interpolation);
            if ty.is_array() && footprint.components >= 4 {
                claim.seen_every = u32::MAX;
            }
            self.claims.push(claim);
        }
        Ok(())
    }

    /// Checks that `ty` and the members in it can take locations. Like spirv-val, it does not look into arrays.
    fn placeable(&mut self, ty: &Type, variable: Id) -> Check {
        let cx = self.cx;
        let (mut next, mut pending) = (Some(ty.id), Vec::new());
        while let Some(ty) = next.map(|id| cx.ty(id)) {
            let fault = match ty.op {
                Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeArray => {
                    None
                }
                Op::TypePointer if ty.storage == Some(StorageClass::PhysicalStorageBuffer) => None,
                Op::TypeStruct if !self.checked_structs.insert(ty.id) => None,
                Op::TypeStruct => {
                    pending.extend(cx.members(ty.id));
                    cx.decorations_with_members(ty.id).find(Decoration::Location).map(|on| {
                        fault!(MEMBER, cx.def(ty.id), vuid 4918,
                            "the members of {} cannot have locations, since it is given one as a whole", ty.id)
                        .related(cx.inst(on.inst), "a member is given one here")
                    })
                }
                _ => Some(fault!(TYPE, cx.def(ty.id), "{variable} holds {ty}, which cannot be given a location")),
            };
            if let Some(fault) = fault {
                return Err(fault.related(cx.def(variable), "in this variable"));
            }
            next = pending.pop();
        }
        Ok(())
    }
}
