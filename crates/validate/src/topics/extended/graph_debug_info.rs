//! `NonSemantic.Graph.DebugInfo`.

use super::metadata::{NUMBER_CONSTANT, gives_void, is_number, wrong_operand};
use crate::prelude::*;
use ext::graph_debug_info::Op as D;

rules! {
    /// Debug information for graphs gives a string as the name of a graph, of one or more instructions in a graph, or
    /// of a tensor. It selects a tensor with a constant index exactly when it is part of an array or a struct.
    OPERAND = "debug-info.graph-operand", fix "Check the order of the operands: what is named comes before its name.";
}

const NAME: usize = word::ExtInst::OPERANDS + 1;
const INDEX: usize = word::ExtInst::OPERANDS + 2;

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    gives_void(cx, inst)?;
    let require = |holds: bool, word, needed: &str| match holds {
        true => Ok(()),
        false => Err(wrong_operand(cx, &OPERAND, inst, word, &needed)),
    };
    let subject = cx.def(inst.id(word::ExtInst::OPERANDS));
    match D(inst.word(word::ExtInst::INSTRUCTION)) {
        D::DebugGraph => require(subject.op() == Op::GraphARM, word::ExtInst::OPERANDS, "an `OpGraphARM`")?,
        D::DebugOperation => {
            let is_graph = cx.ext_set_of(subject) == Some(ExtSet::GraphDebugInfo)
                && D(subject.word(word::ExtInst::INSTRUCTION)) == D::DebugGraph;
            require(is_graph, word::ExtInst::OPERANDS, "a `DebugGraph`")?;
            const INSTRUCTIONS: usize = word::ExtInst::OPERANDS + 2;
            ensure!(inst.word_count() > INSTRUCTIONS, OPERAND, inst, "`DebugOperation` names no instruction");
            let graph = graph_extent(cx, subject.id(word::ExtInst::OPERANDS));
            for word in INSTRUCTIONS..inst.word_count() {
                require(graph.contains(&cx.def(inst.id(word)).index()), word, "in the graph that is described")?;
            }
        }
        D::DebugTensor => {
            let (ty, is_tensor) = (cx.type_at(inst, word::ExtInst::OPERANDS), |ty| cx.op_of(ty) == Op::TypeTensorARM);
            if inst.word_count() > INDEX {
                let holds_tensors =
                    if ty.is_array() { is_tensor(ty.element) } else { cx.holds(ty.id, Part::OnlyTensors) };
                require(
                    holds_tensors,
                    word::ExtInst::OPERANDS,
                    "an array or a struct of tensors, since there is an index",
                )?;
                require(is_number(cx, inst.id(INDEX)), INDEX, NUMBER_CONSTANT)?;
            } else {
                require(is_tensor(ty.id), word::ExtInst::OPERANDS, "a tensor, since there is no index")?;
            }
        }
        _ => return Ok(()),
    }
    require(cx.op_of(inst.id(NAME)) == Op::String, NAME, "an `OpString`")
}

/// The positions of the instructions of `graph`.
fn graph_extent(cx: &Context, graph: Id) -> std::ops::Range<u32> {
    let ends = cx
        .state
        .sets
        .graph_ends
        .get_or_init(|| cx.instructions().filter(|inst| inst.op() == Op::GraphEndARM).map(Inst::index).collect());
    let start = cx.def(graph).index();
    start..ends.get(ends.partition_point(|&end| end < start)).copied().unwrap_or(cx.instruction_count())
}
