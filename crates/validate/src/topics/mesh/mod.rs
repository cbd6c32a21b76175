//! The instructions and variables by which task and mesh shaders put out primitives.

mod indexes;
mod order;
mod view_index;

use super::modes::{distinct_entries, entries_of};
use crate::engine::Phase;
use crate::prelude::*;
use std::cell::OnceCell;

rules! {
    /// `OpEmitMeshTasksEXT` is for the `TaskEXT` stage, and `OpSetMeshOutputsEXT` for the `MeshEXT` stage.
    STAGE = "mesh.stage", fix "Call the function from that stage alone.";
    /// Counts of mesh workgroups, vertices and primitives are 32-bit unsigned integer scalars.
    COUNT_TYPE = "mesh.count-type", fix "Convert the count with `OpBitcast` or `OpUConvert`.";
    /// A mesh shader sets no more vertices than its `OutputVertices`, and no more primitives than its
    /// `OutputPrimitivesEXT`.
    COUNT = "mesh.count", fix "Raise the execution mode's limit, or set fewer.", vuids [7332, 7333];
    /// The payload of `OpEmitMeshTasksEXT` is a whole variable in `TaskPayloadWorkgroupEXT`.
    PAYLOAD = "mesh.payload", fix "Pass the payload's `OpVariable` itself.";
    /// A `PerPrimitiveEXT` variable is an output of a mesh shader or an input of a fragment shader.
    PER_PRIMITIVE = "mesh.per-primitive", fix "Remove the decoration, or change the storage class.", vuids [4336];
    /// The outputs of a `MeshEXT` shader are arrays, with an element for each vertex or primitive.
    OUTPUT_ARRAY = "mesh.output-array", fix "Wrap the variable's type in an array.";
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES, indexes::RULES, order::RULES, view_index::RULES],
    start: None,
    checks: &[(&[Op::EmitMeshTasksEXT], emit_tasks), (&[Op::SetMeshOutputsEXT], set_outputs)],
    finish: Some(finish),
};

fn finish(cx: &Context) {
    variables(cx);
    if cx.is_vulkan() && cx.module_stages().intersects(Stages::MESH) {
        order::check(cx);
        indexes::check(cx);
        view_index::check(cx);
    }
}

/// The modes that limit the operands of `OpSetMeshOutputsEXT`, in their order.
const LIMITS: [ExecutionMode; 2] = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT];

/// For each of [`LIMITS`], the result of [`tightest_limits`].
pub(crate) type OutputLimits = OnceCell<[Vec<Option<u32>>; 2]>;

fn emit_tasks(cx: &Context, inst: Inst) -> Check {
    cx.only_in(&STAGE, inst, Stages::TASK_EXT);
    cx.signature(&COUNT_TYPE, inst, Is(UINT32), word::EmitMeshTasksEXT::GROUP_COUNT_Y, &[Is(UINT32); 2])?;
    if let Some(id) = inst.get(word::EmitMeshTasksEXT::PAYLOAD).map(Id) {
        let payload = cx.def(id);
        ensure!(
            payload.op() == Op::Variable
                && payload.word(word::Variable::STORAGE_CLASS) == StorageClass::TaskPayloadWorkgroupEXT.0,
            PAYLOAD,
            inst.at(word::EmitMeshTasksEXT::PAYLOAD),
            "`Payload` must be a variable in `TaskPayloadWorkgroupEXT`, but {id} is not one"
        );
    }
    Ok(())
}

fn set_outputs(cx: &Context, inst: Inst) -> Check {
    cx.only_in(&STAGE, inst, Stages::MESH_EXT);
    cx.signature(&COUNT_TYPE, inst, Is(UINT32), word::SetMeshOutputsEXT::PRIMITIVE_COUNT, &[Is(UINT32)])?;
    let limits = cx.state.mesh_limits.get_or_init(|| LIMITS.map(|mode| tightest_limits(cx, mode)));
    for (word, limits) in (1..).zip(limits) {
        if let Some(count) = cx.constant_u32(inst.id(word))
            && let Some(function) = cx.function
            && let Some(limit) = limits[function].map(|position| cx.inst(position))
            && count > limit.word(word::ExecutionMode::PARAMETERS)
        {
            let operand = cx.operand_name(inst, word);
            let mode = LIMITS[word - 1];
            let most = limit.word(word::ExecutionMode::PARAMETERS);
            let fault = fault!(COUNT, inst.at(word),
                vuid if word == word::SetMeshOutputsEXT::VERTEX_COUNT { 7332 } else { 7333 },
                "`{operand}` is {count}, but `{mode}` allows at most {most}");
            let start = cx.inst(cx.functions()[function].insts.start);
            cx.report_in(
                Phase::Stage,
                fault.related(limit, "the limit is set here").related(start, "in this function"),
            );
        }
    }
    Ok(())
}

/// For each function, the position of the lowest `mode` among the entry points that reach it.
fn tightest_limits(cx: &Context, mode: ExecutionMode) -> Vec<Option<u32>> {
    let mut limits: Vec<Inst> = distinct_entries(cx).iter().filter_map(|entry| cx.mode(entry.function, mode)).collect();
    limits.sort_by_key(|limit| limit.word(word::ExecutionMode::PARAMETERS));
    let mut tightest = vec![None; cx.functions().len()];
    let mut pending = Vec::new();
    for limit in limits {
        pending.push(limit.id(word::ExecutionMode::ENTRY_POINT));
        while let Some(id) = pending.pop() {
            if let Some(function) = cx.function_index(id).filter(|&function| tightest[function].is_none()) {
                tightest[function] = Some(limit.index());
                pending.extend(cx.calls(&cx.functions()[function]).iter().map(|call| call.callee));
            }
        }
    }
    tightest
}

fn variables(cx: &Context) {
    if !cx.has(Capability::MeshShadingEXT) {
        return;
    }
    // Like spirv-val, this judges only modules in which every entry point's function is of the stage.
    let is_all = |model| {
        cx.entry_points().iter().all(|entry| entries_of(cx, entry.function).iter().any(|own| own.model == model))
    };
    for model in [ExecutionModel::Fragment, ExecutionModel::MeshEXT].into_iter().filter(|&model| is_all(model)) {
        let mut listed: Vec<Id> = cx.entry_points().iter().flat_map(|entry| entry.interface(cx)).collect();
        listed.sort_unstable();
        listed.dedup();
        for id in listed.into_iter().filter(|&id| cx.op_of(id) == Op::Variable && !cx.is_poisoned(id)) {
            if let Err(fault) = variable(cx, model, id) {
                cx.report_in(Phase::Instruction, fault);
            }
        }
    }
}

fn variable(cx: &Context, model: ExecutionModel, id: Id) -> Check {
    let inst = cx.def(id);
    let decorations = cx.decorations(id);
    let is_mesh = model == ExecutionModel::MeshEXT;
    let storage = StorageClass(inst.word(word::Variable::STORAGE_CLASS));
    let needed = if is_mesh { StorageClass::Output } else { StorageClass::Input };
    ensure!(storage == needed || !decorations.has(Decoration::PerPrimitiveEXT), PER_PRIMITIVE, inst,
        vuid is_mesh.then_some(4336),
        "`PerPrimitiveEXT` in the `{model}` stage is for `{needed}` variables, but {id} is in `{storage}`");
    let pointee = cx.ty(cx.type_of(id).element);
    if is_mesh && storage == StorageClass::Output && !decorations.has(Decoration::BuiltIn) {
        ensure!(
            matches!(pointee.op, Op::TypeArray | Op::Nop),
            OUTPUT_ARRAY,
            inst,
            "an output of a `MeshEXT` shader must be an array, but {id} holds {pointee}"
        );
    }
    Ok(())
}
