//! The locations and components of inputs and outputs, clip and cull distances, and transform feedback.

use super::{Scan, at_least, feature};
use crate::{Enable, Feature as F, Need, Property as P};
use spirvkit_core::grammar::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel as Model, Op, StorageClass as S, word,
};
use spirvkit_core::layout::{NaturalLayout, Standard};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Contains, EntryInst, Footprints, Id, Inst, Module, Type};
use std::cell::RefCell;
use std::collections::BTreeMap;

const COMPONENTS_PER_LOCATION: u64 = 4;

/// Measures the types of inputs and outputs, after specialisation.
pub(super) struct Slots<'s> {
    module: &'s Module<'s>,
    constants: &'s Specialization<'s>,
    footprints: Footprints<'s>,
    /// The end of the last location of each block whose members have their own.
    block_ends: RefCell<BTreeMap<Id, u64>>,
}

impl<'s> Slots<'s> {
    pub(super) fn new(scan: &Scan<'s>) -> Self {
        let module = scan.module;
        Self { module, constants: scan.constants, footprints: Footprints::new(module), block_ends: RefCell::default() }
    }

    pub(super) fn locations(&self, ty: &Type) -> u64 {
        // A footprint counts an array of unknown length as one element.
        let length =
            if ty.op == Op::TypeArray && ty.count == 0 { self.constants.length(ty.id).unwrap_or(1) } else { 1 };
        u64::from(self.footprints.of(ty).locations).saturating_mul(length)
    }

    /// One more than the last location of the variable `id`, which holds `data`.
    fn end(&self, id: Id, data: &Type) -> u64 {
        let module = self.module;
        if let Some(location) = module.decorations(id).value(Decoration::Location) {
            return self.locations(data).saturating_add(location.into());
        }
        if data.op != Op::TypeStruct || module.member_decorations(data.id, 0).has(Decoration::BuiltIn) {
            return 0;
        }
        let member_end = |(ty, index)| {
            let location = module.member_decorations(data.id, index).value(Decoration::Location)?;
            Some(self.locations(module.ty(ty)).saturating_add(location.into()))
        };
        let ends = || module.members(data.id).zip(0..).filter_map(member_end).max().unwrap_or(0);
        *self.block_ends.borrow_mut().entry(data.id).or_insert_with(ends)
    }

    /// Calls `visit` with each built-in that the variable `id`, which holds `data`, is or has, and with its type.
    fn for_each_built_in(&self, id: Id, data: &'s Type, mut visit: impl FnMut(BuiltIn, &'s Type)) {
        let module = self.module;
        let is_block = data.op == Op::TypeStruct;
        // A block of built-ins has a few decorations for each of a few members.
        let decorations = module
            .decorations_with_members(if is_block { data.id } else { id })
            .into_iter()
            .take(BuiltIn::table().entries().len());
        for decorated in decorations.filter(|decorated| decorated.kind == Decoration::BuiltIn) {
            let member = decorated.member().and_then(|index| {
                Some(module.definition(data.id)?.id(word::TypeStruct::MEMBER_TYPES + index as usize))
            });
            visit(BuiltIn(decorated.value), member.map_or(data, |ty| module.ty(ty)));
        }
    }

    /// How many scalars a built-in of this type has.
    fn scalars(&self, ty: &Type) -> u64 {
        let each = if ty.is_array() { self.module.ty(ty.element).count.into() } else { 1 };
        self.constants.length(ty.id).unwrap_or(1).saturating_mul(each)
    }

    pub(super) fn built_in_components(&self, id: Id, data: &'s Type) -> u64 {
        let mut total = 0u64;
        self.for_each_built_in(id, data, |_, ty| total = total.saturating_add(self.scalars(ty)));
        total
    }
}

/// The limit on the inputs or outputs of a stage, and how many of its units a location takes.
fn location_limit(model: Model, storage: S, is_patch: bool) -> Option<(P, u64)> {
    let limit = match (model, storage == S::Input) {
        (Model::Vertex, true) => return Some((P::maxVertexInputAttributes, 1)),
        (Model::Fragment, false) => return Some((P::maxFragmentOutputAttachments, 1)),
        (Model::Vertex, false) => P::maxVertexOutputComponents,
        (Model::TessellationControl, true) => P::maxTessellationControlPerVertexInputComponents,
        (Model::TessellationControl, false) if is_patch => P::maxTessellationControlPerPatchOutputComponents,
        (Model::TessellationControl, false) => P::maxTessellationControlPerVertexOutputComponents,
        (Model::TessellationEvaluation, true) => P::maxTessellationEvaluationInputComponents,
        (Model::TessellationEvaluation, false) => P::maxTessellationEvaluationOutputComponents,
        (Model::Geometry, true) => P::maxGeometryInputComponents,
        (Model::Geometry, false) => P::maxGeometryOutputComponents,
        (Model::Fragment, true) => P::maxFragmentInputComponents,
        (Model::MeshEXT, false) => P::maxMeshOutputComponents,
        (Model::MeshNV, false) => P::maxFragmentInputComponents,
        _ => return None,
    };
    Some((limit, COMPONENTS_PER_LOCATION))
}

/// What the inputs or the outputs of one entry point add up to.
#[derive(Clone, Copy, Default)]
struct Side {
    location_end: u64,
    built_in_components: u64,
    clip_distances: u64,
    cull_distances: u64,
}

pub(super) fn scan(scan: &mut Scan) {
    let slots = Slots::new(scan);
    for entry in
        scan.module.entry_points().iter().filter(|entry| location_limit(entry.model, S::Output, false).is_some())
    {
        entry_point(scan, &slots, entry);
    }
    if scan.has(Capability::TransformFeedback) {
        feedback(scan);
    }
    if scan.has(Capability::GeometryStreams) {
        streams(scan);
    }
}

fn entry_point<'s>(scan: &mut Scan<'s>, slots: &Slots<'s>, entry: &'s EntryInst) {
    let (module, model) = (scan.module, entry.model);
    let (mut inputs, mut outputs) = (Side::default(), Side::default());
    for id in entry.interface(module) {
        let Some(storage @ (S::Input | S::Output)) = module.type_of(id).storage else { continue };
        let (side, direction) = if storage == S::Input { (&mut inputs, "input") } else { (&mut outputs, "output") };
        let data = module.interface_type(model, id);
        if data.contains(Contains::INT16.or(Contains::FLOAT16)) {
            scan.require(
                feature(F::storageInputOutput16),
                11162,
                scan.definition(id),
                format_args!("a 16-bit {direction}"),
            );
        }
        let end = slots.end(id, data);
        let is_patch = model == Model::TessellationControl && module.decorations(id).has(Decoration::Patch);
        if let Some((limit, units)) = location_limit(model, storage, is_patch).filter(|_| end > 0) {
            side.location_end = side.location_end.max(end);
            let need = at_least(limit, end.saturating_mul(units));
            scan.require(
                need,
                6272,
                scan.definition(id),
                format_args!("a `{model}` {direction} that reaches location {}", end - 1),
            );
            continue;
        }
        slots.for_each_built_in(id, data, |built_in, ty| {
            let scalars = slots.scalars(ty);
            side.built_in_components = side.built_in_components.saturating_add(scalars);
            match built_in {
                BuiltIn::ClipDistance => side.clip_distances = scalars,
                BuiltIn::CullDistance => side.cull_distances = scalars,
                BuiltIn::PrimitiveShadingRateKHR if model == Model::MeshEXT => {
                    let need = feature(F::primitiveFragmentShadingRateMeshShader);
                    scan.require(need, 12275, scan.definition(id), "`PrimitiveShadingRateKHR` in a mesh shader");
                }
                _ => {}
            }
        });
    }
    totals(scan, entry, S::Input, inputs);
    totals(scan, entry, S::Output, outputs);
}

fn totals<'s>(scan: &mut Scan<'s>, entry: &'s EntryInst, storage: S, side: Side) {
    let (inst, name) = (scan.module.inst(entry.inst), scan.name(entry));
    // Front ends declare one distance of each kind whether or not the shader has the capability to use it.
    let clip = if scan.has(Capability::ClipDistance) { side.clip_distances } else { 0 };
    let cull = if scan.has(Capability::CullDistance) { side.cull_distances } else { 0 };
    let both = if clip.min(cull) > 0 { clip.saturating_add(cull) } else { 0 };
    for (limit, count, vuid, kind) in [
        (P::maxClipDistances, clip, 708, "clip"),
        (P::maxCullDistances, cull, 709, "cull"),
        (P::maxCombinedClipAndCullDistances, both, 710, "clip and cull"),
    ] {
        if count > 0 {
            scan.require(at_least(limit, count), vuid, inst, format_args!("{name}, with {count} {kind} distances,"));
        }
    }
    // The specification's prose counts built-ins too, though no valid usage id does and it does not say how.
    let counts_built_ins =
        matches!(entry.model, Model::Vertex | Model::Geometry | Model::Fragment) && side.built_in_components > 0;
    if let Some((limit, COMPONENTS_PER_LOCATION)) =
        location_limit(entry.model, storage, false).filter(|_| counts_built_ins)
    {
        let located = side.location_end.saturating_mul(COMPONENTS_PER_LOCATION);
        if scan.device.is_none() || scan.is_met(at_least(limit, located)) {
            let built_in = side.built_in_components;
            let reason =
                format_args!("{name}, with {located} `{storage}` components and {built_in} more in built-ins,");
            scan.require(at_least(limit, located.saturating_add(built_in)), None, inst, reason);
        }
    }
}

fn feedback(scan: &mut Scan) {
    let module = scan.module;
    let layout = NaturalLayout::new(module, Standard::Scalar, |ty| scan.constants.length(ty.id).unwrap_or(1));
    for outputs in module.feedback_outputs() {
        // By stream and buffer, where the last output ends, and its variable.
        let mut ends: BTreeMap<(u32, u32), (u64, Id)> = BTreeMap::new();
        for output in outputs {
            let variable = scan.definition(output.variable);
            if let Some(stride) = output.stride {
                let need = at_least(P::maxTransformFeedbackBufferDataStride, stride);
                scan.require(need, 6313, variable, format_args!("an `XfbStride` of {stride}"));
            }
            let (Some(offset), Some(buffer)) = (output.offset, output.buffer) else { continue };
            let end = layout.extent(output.ty).size.saturating_add(offset.into());
            let need = at_least(P::maxTransformFeedbackBufferDataSize, end);
            scan.require(need, 6308, variable, format_args!("an output that is captured up to byte {end}"));
            let last = ends.entry((output.stream, buffer)).or_default();
            *last = (end, output.variable).max(*last);
        }
        let ends: Vec<_> = ends.into_iter().map(|((stream, _), last)| (stream, last)).collect();
        for buffers in ends.chunk_by(|one, other| one.0 == other.0) {
            let (stream, (_, variable)) = buffers[0];
            let bytes = buffers.iter().map(|(_, (end, _))| *end).fold(0, u64::saturating_add);
            let need = at_least(P::maxTransformFeedbackStreamDataSize, bytes);
            scan.require(
                need,
                6309,
                scan.definition(variable),
                format_args!("stream {stream}, with {bytes} bytes for each vertex,"),
            );
        }
    }
}

fn streams(scan: &mut Scan) {
    let module = scan.module;
    let mut require_stream = |stream: u32, vuid, inst: Inst| {
        scan.require(
            at_least(P::maxTransformFeedbackStreams, u64::from(stream) + 1),
            vuid,
            inst,
            format_args!("stream {stream}"),
        );
    };
    for decorated in module.all_decorations().into_iter().filter(|decorated| decorated.kind == Decoration::Stream) {
        require_stream(decorated.value, 6312, module.inst(decorated.inst));
    }
    let mut emitted = Vec::new();
    for inst in module.code_with(&[Op::EmitVertex, Op::EmitStreamVertex, Op::EndStreamPrimitive]) {
        let Some(stream) =
            (if inst.op() == Op::EmitVertex { Some(0) } else { scan.count(inst.id(word::EmitStreamVertex::STREAM)) })
        else {
            continue;
        };
        scan.require(
            at_least(P::maxTransformFeedbackStreams, u64::from(stream) + 1),
            6310,
            inst,
            format_args!("stream {stream}"),
        );
        emitted.extend(
            module
                .function_containing(inst.index())
                .filter(|_| inst.op() != Op::EndStreamPrimitive)
                .map(|it| (stream, it)),
        );
    }
    module.for_each_entry_use(emitted, |entry, streams| {
        let entry = &module.entry_points()[entry];
        if streams.count() > 1 && module.mode(entry.function, ExecutionMode::OutputPoints).is_none() {
            let need = Need::One(Enable::Flags(P::transformFeedbackStreamsLinesTriangles, 1));
            scan.require(need, 6311, module.inst(entry.inst), "emitting lines or triangles to several streams");
        }
    });
}
