//! The size of a workgroup, its memory, and the payloads and outputs of task and mesh shaders.

use super::interfaces::Slots;
use super::{Scan, at_least, for_each_used_variable};
use crate::Property as P;
use spirvkit_core::grammar::{
    BuiltIn, Capability, Decoration, ExecutionMode as M, ExecutionModel as Model, Op, StorageClass as S, word,
};
use spirvkit_core::layout::{Extent, MatrixLayout, NaturalLayout, Standard, WorstOrder, align_up};
use spirvkit_core::{EntryInst, Id, Inst};

pub(super) fn scan(scan: &mut Scan) {
    let entries = scan.module.entry_points();
    if !entries.iter().any(|entry| entry.model.has_workgroups()) {
        return;
    }
    scan.for_each_distinct_entry(size);
    memory(scan);
    if scan.has(Capability::MeshShadingEXT) {
        scan.module.code_with(&[Op::EmitMeshTasksEXT]).for_each(|inst| mesh_groups(scan, inst));
    }
    if scan.has(Capability::ShaderEnqueueAMDX) {
        node_payloads(scan);
    }
}

fn size<'s>(scan: &mut Scan<'s>, entry: &'s EntryInst) {
    // The valid usage ids are for x, y, z and their product, in that order.
    let (extent_limit, total_limit, first_vuid) = match entry.model {
        Model::GLCompute => (P::maxComputeWorkGroupSize, P::maxComputeWorkGroupInvocations, 6429),
        Model::TaskEXT => (P::maxTaskWorkGroupSize, P::maxTaskWorkGroupInvocations, 7291),
        Model::MeshEXT => (P::maxMeshWorkGroupSize, P::maxMeshWorkGroupInvocations, 7295),
        _ => return,
    };
    let Some(size @ [x, y, z]) = scan.constants.workgroup_size(entry) else { return };
    let mode = || [M::LocalSizeId, M::LocalSize].into_iter().find_map(|mode| scan.module.mode(entry.function, mode));
    let inst =
        scan.constants.workgroup_size_constant().map(|id| scan.definition(id)).or_else(mode).unwrap_or(Inst::MISSING);
    let name = scan.name(entry);
    let reason = format_args!("the workgroup of {x} by {y} by {z} in {name}");
    product_of_three(scan, inst, size, [extent_limit, total_limit], first_vuid, reason);
}

/// Requires a limit for each of three extents, and one for their product.
fn product_of_three(
    scan: &mut Scan,
    inst: Inst,
    extents: [u32; 3],
    limits: [P; 2],
    first_vuid: u32,
    reason: std::fmt::Arguments,
) {
    let [extent_limit, total_limit] = limits;
    for ((limit, extent), vuid) in extent_limit.components().zip(extents).zip(first_vuid..) {
        scan.require(at_least(limit, extent), vuid, inst, reason);
    }
    let total = extents.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    scan.require(at_least(total_limit, total), first_vuid + 3, inst, reason);
}

/// A count that is not a constant is at least 1 whenever the others matter.
fn mesh_groups(scan: &mut Scan, inst: Inst) {
    let counts @ [x, y, z] = [1, 2, 3].map(|word| scan.count(inst.id(word)).unwrap_or(1));
    let limits = [P::maxMeshWorkGroupCount, P::maxMeshWorkGroupTotalCount];
    product_of_three(scan, inst, counts, limits, 7299, format_args!("emitting {x} by {y} by {z} mesh workgroups"));
}

fn natural_layout<'s>(scan: &Scan<'s>) -> NaturalLayout<'s> {
    NaturalLayout::new(scan.module, Standard::Std430, |ty| scan.constants.length(ty.id).unwrap_or(0))
}

/// The variables of one entry point.
#[derive(Clone, Default)]
struct Usage {
    /// The `Workgroup` variables that have no explicit layout.
    plain: Vec<Extent>,
    /// The size of the largest `Workgroup` block. Blocks alias one another.
    block: u64,
    payload: u64,
    /// The largest variable and its size, for the message to point at.
    largest: Option<(u64, Id)>,
}

fn memory(scan: &mut Scan) {
    let module = scan.module;
    let is_counted = |id: Id| matches!(module.type_of(id).storage, Some(S::Workgroup | S::TaskPayloadWorkgroupEXT));
    let has_variables = module.global_variables().any(|variable| is_counted(variable.id(word::RESULT)));
    if !has_variables && !scan.has(Capability::MeshShadingEXT) {
        return;
    }
    let layout = natural_layout(scan);
    let constants = scan.constants;
    let declared = (scan.has(Capability::WorkgroupMemoryExplicitLayoutKHR))
        .then(|| module.declared_sizes(|id| constants.size(id).unwrap_or(0)));
    let add = |usage: &mut Usage, id: Id| {
        let variable = module.definition(id).unwrap_or(Inst::MISSING);
        let data = if variable.op() == Op::Variable {
            module.type_of(id).element
        } else {
            variable.id(word::UntypedVariableKHR::DATA_TYPE)
        };
        let mut extent = layout.extent(data);
        if module.type_of(id).storage == Some(S::TaskPayloadWorkgroupEXT) {
            usage.payload = usage.payload.saturating_add(extent.size);
        } else if let Some(declared) = declared.as_ref().filter(|_| module.decorations(data).has(Decoration::Block)) {
            extent.size = declared.of(data, MatrixLayout::default());
            usage.block = usage.block.max(extent.size);
        } else {
            usage.plain.push(extent);
        }
        usage.largest = usage.largest.max(Some((extent.size, id)));
    };
    // Most compute shaders fit even with every variable of the module, which saves finding those that each one uses.
    if module.entry_points().iter().all(|entry| entry.model == Model::GLCompute)
        && !scan.has(Capability::CooperativeMatrixKHR)
    {
        let mut all = Usage::default();
        module
            .global_variables()
            .map(|variable| variable.id(word::RESULT))
            .filter(|&id| is_counted(id))
            .for_each(|id| add(&mut all, id));
        let padded = all.plain.iter().map(|extent| extent.size.saturating_add(extent.alignment.into()));
        if scan.is_met(at_least(P::maxComputeSharedMemorySize, padded.fold(all.block, u64::saturating_add))) {
            return;
        }
    }
    let mut usages = vec![Usage::default(); module.entry_points().len()];
    for_each_used_variable(module, is_counted, |entry, id| add(&mut usages[entry], id));
    let reserves_memory = super::cooperative::has_workgroup_scope(scan);
    let (slots, orders) = (Slots::new(scan), WorstOrder::default());
    for (entry, usage) in module.entry_points().iter().zip(usages) {
        let output = if entry.model == Model::MeshEXT { mesh_output_size(scan, &slots, entry) } else { 0 };
        let shared = orders.size(&usage.plain).max(usage.block);
        let largest = usage.largest.map_or(module.inst(entry.inst), |(_, id)| scan.definition(id));
        require_memory(scan, entry, Sizes { shared, payload: usage.payload, output, reserves_memory }, largest);
    }
}

/// The bytes that one entry point takes of each kind of memory.
struct Sizes {
    shared: u64,
    payload: u64,
    output: u64,
    /// Whether the device keeps some workgroup memory for its cooperative matrices.
    reserves_memory: bool,
}

fn require_memory<'s>(scan: &mut Scan<'s>, entry: &'s EntryInst, sizes: Sizes, largest: Inst) {
    let Sizes { shared, payload, output, reserves_memory } = sizes;
    let both = shared.saturating_add(payload);
    let (name, entry_inst) = (scan.name(entry), scan.module.inst(entry.inst));
    let reserved = reserved_for_matrices(scan);
    let mut require = |limit, bytes: u64, vuid, inst, what: &str| {
        if bytes > 0 {
            scan.require(at_least(limit, bytes), vuid, inst, format_args!("{name}, with {bytes} bytes of {what},"));
        }
    };
    match entry.model {
        Model::GLCompute => {
            require(P::maxComputeSharedMemorySize, shared, 6530, largest, "workgroup memory");
            if reserves_memory {
                let what = "workgroup memory and memory reserved for cooperative matrices";
                require(P::maxComputeSharedMemorySize, shared.saturating_add(reserved), 10168, largest, what);
            }
        }
        Model::TaskEXT => {
            require(P::maxTaskPayloadSize, payload, 8758, largest, "payload");
            require(P::maxTaskSharedMemorySize, shared, 8759, largest, "workgroup memory");
            require(P::maxTaskPayloadAndSharedMemorySize, both, 8760, largest, "payload and workgroup memory");
        }
        Model::MeshEXT => {
            require(P::maxMeshSharedMemorySize, shared, 8754, largest, "workgroup memory");
            require(P::maxMeshPayloadAndSharedMemorySize, both, 8755, largest, "payload and workgroup memory");
            require(P::maxMeshOutputMemorySize, output, 8756, entry_inst, "outputs");
            require(
                P::maxMeshPayloadAndOutputMemorySize,
                output.saturating_add(payload),
                8757,
                entry_inst,
                "payload and outputs",
            );
        }
        _ => {}
    }
}

/// A device may reserve up to half of its workgroup memory, so one that does not say is taken to.
fn reserved_for_matrices(scan: &Scan) -> u64 {
    const RESERVED: P = P::cooperativeMatrixWorkgroupScopeReservedSharedMemory;
    let bytes = scan.device.map_or(0, |device| match device.listed(RESERVED) {
        Some(_) => device.limit(RESERVED),
        None => device.limit(P::maxComputeSharedMemorySize) / 2,
    });
    bytes.try_into().unwrap_or(0)
}

/// The specification's formula for one view: 16 bytes for each location of each vertex and primitive, whose numbers are
/// rounded up to the device's granularity. Without a device, it is the coarsest that Vulkan allows.
fn mesh_output_size<'s>(scan: &Scan<'s>, slots: &Slots<'s>, entry: &EntryInst) -> u64 {
    const BYTES_PER_LOCATION: u64 = 16;
    let module = scan.module;
    let (mut vertex_locations, mut primitive_locations) = (0u64, 0u64);
    for id in entry.interface(module).filter(|&id| module.type_of(id).storage == Some(S::Output)) {
        let built_in = module.decorations(id).value(Decoration::BuiltIn).map(BuiltIn);
        if built_in
            .is_some_and(|it| (BuiltIn::PrimitivePointIndicesEXT..=BuiltIn::PrimitiveTriangleIndicesEXT).contains(&it))
        {
            continue;
        }
        let data = module.interface_type(entry.model, id);
        let first_member = module.member_decorations(data.id, 0);
        let is_per_primitive =
            [module.decorations(id), first_member].iter().any(|it| it.has(Decoration::PerPrimitiveEXT));
        let locations = match slots.built_in_components(id, data) {
            0 => slots.locations(data),
            components => components.div_ceil(4),
        };
        let total = if is_per_primitive { &mut primitive_locations } else { &mut vertex_locations };
        *total = total.saturating_add(locations);
    }
    let bytes = |locations: u64, mode, granularity: P| {
        let coarsest = || granularity.required(crate::ApiVersion::V1_0).unwrap_or(1);
        let granularity = scan.device.map_or_else(coarsest, |device| device.limit(granularity));
        let count = module.mode(entry.function, mode).map_or(0, |inst| inst.word(word::ExecutionMode::PARAMETERS));
        align_up(count.into(), granularity.try_into().unwrap_or(1))
            .saturating_mul(locations)
            .saturating_mul(BYTES_PER_LOCATION)
    };
    let of_vertices = bytes(vertex_locations, M::OutputVertices, P::meshOutputPerVertexGranularity);
    of_vertices.saturating_add(bytes(primitive_locations, M::OutputPrimitivesEXT, P::meshOutputPerPrimitiveGranularity))
}

fn node_payloads(scan: &mut Scan) {
    let layout = natural_layout(scan);
    for variable in scan
        .module
        .global_variables()
        .filter(|variable| S(variable.word(word::Variable::STORAGE_CLASS)) == S::NodePayloadAMDX)
    {
        let data = scan.data_type(variable.id(word::RESULT));
        let bytes = layout.extent(if data.op == Op::TypeNodePayloadArrayAMDX { data.element } else { data.id }).size;
        let need = at_least(P::maxExecutionGraphShaderPayloadSize, bytes);
        scan.require(need, 9193, variable, format_args!("a node payload of {bytes} bytes"));
    }
}
