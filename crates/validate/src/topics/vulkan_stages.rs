//! The vendors' types and capabilities that Vulkan keeps from some stages.

use crate::prelude::*;

rules! {
    /// In Vulkan, a shader's tensor type has a rank and no shape. Only graphs fix the shape.
    TENSOR = "tensor.in-shader", fix "Give the type a `Rank`, and query the size with `OpTensorQuerySizeARM`.",
        vuids [9902, 9907], level Strict;
    /// In Vulkan, `ShaderEnqueueAMDX` and its `NodePayloadAMDX` variables are for compute and `MeshEXT` shaders.
    ENQUEUE = "capability.enqueue-stage", fix "Put the other stages in a module of their own.",
        vuids [9191, 9192], level Strict;
}

pub(super) const TOPIC: Topic = Topic { rules: &[RULES], finish: Some(check), ..Topic::EMPTY };

fn check(cx: &Context) {
    if !cx.is_vulkan() || cx.entry_points().is_empty() {
        return;
    }
    if cx.has(Capability::TensorsARM) && !cx.has(Capability::GraphARM) {
        let tensors = cx.types().iter().filter(|ty| ty.op == Op::TypeTensorARM && !cx.is_poisoned(ty.id));
        tensors.for_each(|ty| _ = cx.passes(tensor(cx.def(ty.id))));
    }
    if cx.has(Capability::ShaderEnqueueAMDX) {
        cx.entry_points().iter().for_each(|entry| _ = cx.passes(enqueue(cx, entry)));
    }
}

fn tensor(inst: Inst) -> Check {
    const RANK: usize = word::TypeTensorARM::RANK;
    const SHAPE: usize = word::TypeTensorARM::SHAPE;
    ensure!(inst.get(RANK).is_some(), TENSOR, inst, vuid 9907, "a shader's tensor type needs a `Rank`");
    ensure!(inst.get(SHAPE).is_none(), TENSOR, inst.at(SHAPE), vuid 9902,
        "a shader's tensor type cannot have a `Shape`");
    Ok(())
}

fn enqueue(cx: &Context, entry: &EntryInst) -> Check {
    const NODES: Stages = Stages::COMPUTE.or(Stages::MESH_EXT);
    let model = entry.model;
    if NODES.has(model) {
        return Ok(());
    }
    if let Some(payload) = entry.interface(cx).find(|&id| cx.type_of(id).storage == Some(StorageClass::NodePayloadAMDX))
    {
        return Err(
            fault!(ENQUEUE, cx.def(payload), vuid 9192, "the `{model}` stage cannot have the node payload {payload}"),
        );
    }
    ensure!(cx.module_stages().intersects(NODES), ENQUEUE, cx.inst(entry.inst), vuid 9191,
        "the `{model}` stage cannot have the capability `ShaderEnqueueAMDX`");
    Ok(())
}
