//! A mesh shader sets its counts before it writes an output.
//!
//! Which path runs is not known, so only a write that no `OpSetMeshOutputsEXT` can come before is a fault. Each
//! function is summarised after its callees: whether it may set the counts, and its first write that nothing in it
//! can have set them for.

use crate::engine::Phase;
use crate::prelude::*;
use spirvkit_core::Function;
use spirvkit_core::flow::{ControlFlowGraph, DepthFirst, Edges};

rules! {
    /// In Vulkan, a `MeshEXT` shader calls `OpSetMeshOutputsEXT` before it writes any output.
    EARLY_WRITE = "mesh.early-write", fix "Call `SetMeshOutputsEXT` first, outside divergent control flow.",
        vuids [7106], level Strict;
}

#[derive(Clone, Copy, Default)]
struct Summary {
    may_set_counts: bool,
    /// The position of a write that comes before any call of `OpSetMeshOutputsEXT`, in it or in a callee.
    early_write: Option<u32>,
}

pub(super) fn check(cx: &Context) {
    let mut summaries = vec![Summary::default(); cx.functions().len()];
    cx.for_each_call_group(|group| {
        for &function in group.iter().filter(|&&function| cx.stages_of(function).intersects(Stages::MESH_EXT)) {
            summaries[function] = summarise(cx, &cx.functions()[function], &summaries);
        }
    });
    for entry in cx.entry_points().iter().filter(|entry| entry.model == ExecutionModel::MeshEXT) {
        if let Some(write) = cx.function_index(entry.function).and_then(|function| summaries[function].early_write) {
            let fault = fault!(EARLY_WRITE, cx.inst(write), vuid 7106,
                "the entry point {} writes an output before it calls `OpSetMeshOutputsEXT`", Quoted(entry.name(cx)));
            cx.report_in(Phase::Stage, fault.related(cx.inst(entry.inst), "the entry point is declared here"));
        }
    }
}

fn summarise(cx: &Context, function: &Function, callees: &[Summary]) -> Summary {
    let blocks = &cx.blocks()[function.blocks.start as usize..function.blocks.end as usize];
    let mut graph = ControlFlowGraph::default();
    if blocks.is_empty() || !graph.load(cx, function) {
        return Summary { may_set_counts: true, early_write: None };
    }
    let by_block: Vec<Summary> = blocks.iter().map(|block| straight_line(cx, block.insts.clone(), callees)).collect();
    let mut reachable = DepthFirst::default();
    reachable.compute(&graph, Edges::Branches, [0]);
    let setting =
        || graph.blocks().filter(|&block| reachable.reaches(block) && by_block[block as usize].may_set_counts);
    let mut after_setting = DepthFirst::default();
    let successors = setting().flat_map(|block| graph.successors(block, Edges::Branches).iter().copied());
    after_setting.compute(&graph, Edges::Branches, successors);
    let mut before_setting = graph.blocks().filter(|&block| reachable.reaches(block) && !after_setting.reaches(block));
    Summary {
        may_set_counts: setting().next().is_some(),
        early_write: before_setting.find_map(|block| by_block[block as usize].early_write),
    }
}

fn straight_line(cx: &Context, insts: std::ops::Range<u32>, callees: &[Summary]) -> Summary {
    let mut early_write = None;
    for inst in cx.instructions_in(insts) {
        let step = match inst.op() {
            Op::SetMeshOutputsEXT => Summary { may_set_counts: true, early_write: None },
            Op::FunctionCall => cx
                .function_index(inst.id(word::FunctionCall::FUNCTION))
                .map_or(Summary::default(), |callee| callees[callee]),
            Op::Store | Op::CopyMemory
                if cx.type_of(inst.id(word::Store::POINTER)).storage == Some(StorageClass::Output) =>
            {
                Summary { may_set_counts: false, early_write: Some(inst.index()) }
            }
            _ => continue,
        };
        early_write = early_write.or(step.early_write);
        if step.may_set_counts {
            return Summary { may_set_counts: true, early_write };
        }
    }
    Summary { may_set_counts: false, early_write }
}
