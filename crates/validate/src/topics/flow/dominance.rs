//! The SSA rules: a definition dominates each use, and `OpPhi` has one value for each predecessor of its block.

use super::{Body, Shape};
use crate::engine::Phase;
use crate::prelude::*;
use spirvkit_core::flow::Edges;

rules! {
    /// Every path to a use of a value passes through its definition. For `OpPhi`, the use is at the end of the parent
    /// block. Unreachable blocks are exempt.
    DOMINANCE = "flow.dominance",
        fix "Define the value before the paths part, join it with `OpPhi`, or keep it in a variable.";
    /// A function's parameters and values are used only in that function.
    FOREIGN = "flow.foreign-id",
        fix "Pass the value as an argument. A producer's cache of ids may need clearing between functions.";
    /// `OpPhi` has values of its result type. That is not void, a sampled image or, in a shader, an image or sampler;
    /// under logical addressing it is a pointer only with variable pointers.
    PHI_TYPE = "flow.phi-type", fix "Convert each value in its parent block. For a resource, choose its index instead.";
    /// `OpPhi` lists each block that branches to its own exactly once, reachable or not.
    PHI_PARENTS = "flow.phi-parents",
        fix "Update the phis of a block whenever a branch to it is added, moved or removed.";
}

/// `OpPhi` has pairs of a value and a parent block.
const FIRST_PARENT: usize = word::Phi::INCOMING + 1;

/// Checks that the local id at `word` may be used there, and says whether that holds for the whole current block.
#[inline]
pub(crate) fn is_available(cx: &Context, inst: Inst, word: usize) -> bool {
    if inst.op() == Op::Phi {
        return false;
    }
    if cx.function.is_some() {
        let body = Body::of(cx);
        let block = cx.block.map(|block| block as u32 - body.function.blocks.start);
        reaches(body, inst, word, block);
    }
    true
}

/// Reports the id at `word` unless it is defined by the end of `block`.
#[inline]
fn reaches(body: Body, inst: Inst, word: usize, block: Option<u32>) {
    let (cx, id) = (body.cx, inst.id(word));
    let flow = &cx.state.flow;
    let blocks = &body.function.blocks;
    let Some(home) = cx.block_index(id).map(|home| home as u32) else {
        let definition = cx.def(id);
        if definition.op() == Op::FunctionParameter && !body.function.insts.contains(&definition.index()) {
            foreign(body, inst, word, block);
        }
        return;
    };
    let Some(block) = block else { return };
    let is_branching = flow.shape.get() == Shape::Branching;
    let dominators = flow.dominators.borrow();
    if !blocks.contains(&home) {
        if !is_branching || dominators.order().reaches(block) {
            foreign(body, inst, word, Some(block));
        }
    } else if is_branching && !dominators.dominates(home - blocks.start, block) && dominators.order().reaches(block) {
        undominated(body, inst, word, home - blocks.start, block);
    }
}

#[cold]
fn foreign(body: Body, inst: Inst, word: usize, block: Option<u32>) {
    let (cx, id) = (body.cx, inst.id(word));
    let Some(owner) = cx.function_containing(cx.def(id).index()).map(|owner| &cx.functions()[owner]) else { return };
    let fault = fault!(FOREIGN, inst.at(word), "{id} belongs to function {}, not to {}", owner.id, body.function.id)
        .related(cx.inst(owner.insts.start), "its function starts here")
        .related(block.map_or(Inst::MISSING, |block| body.label(block)), "it is needed in this block");
    cx.report_in(Phase::Module, fault);
}

#[cold]
fn undominated(body: Body, inst: Inst, word: usize, home: u32, block: u32) {
    let id = inst.id(word);
    let home = body.id(home);
    let label = body.label(block);
    let fault = fault!(
        DOMINANCE,
        inst.at(word),
        "{id} is defined in block {home}, which some paths to {} miss",
        label.id(word::RESULT_WITHOUT_TYPE)
    );
    body.cx.report_in(Phase::Module, fault.related(label, "it is needed in this block"));
}

pub(super) fn forward_references(cx: &Context, inst: Inst) -> Check {
    for word in
        (word::ExtInst::OPERANDS..inst.word_count()).filter(|&word| cx.def(inst.id(word)).index() > inst.index())
    {
        if cx.op_of(inst.id(word)) != Op::Label {
            is_available(cx, inst, word);
        }
    }
    Ok(())
}

/// Whether pointers cannot be chosen between or returned.
pub(super) fn lacks_pointer_values(cx: &Context) -> bool {
    cx.addressing == AddressingModel::Logical && !cx.has_variable_pointers()
}

pub(super) fn phi(cx: &Context, inst: Inst) -> Check {
    let ty = cx.ty(inst.id(RESULT_TYPE));
    let holds_resources = || cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV);
    let is_allowed = match ty.op {
        Op::TypeVoid => false,
        Op::TypeSampledImage => holds_resources(),
        Op::TypeImage | Op::TypeSampler => holds_resources() || !cx.has(Capability::Shader),
        _ => !(ty.is_pointer() && lacks_pointer_values(cx)),
    };
    let unless = if ty.is_pointer() { " without variable pointers" } else { "" };
    ensure!(is_allowed, PHI_TYPE, inst.at(RESULT_TYPE), "`OpPhi` cannot give {ty}{unless}");
    ensure!(inst.word_count() % 2 == 1, PHI_PARENTS, inst, "the last value of `OpPhi` has no parent block");

    let (body, flow) = (Body::of(cx), &cx.state.flow);
    let block = cx.block.map_or(0, |block| block as u32 - body.function.blocks.start);
    let sources = match flow.shape.get() {
        Shape::Straight => &[],
        Shape::Branching => body.graph.predecessors(block, Edges::Branches),
        Shape::Broken => return Ok(()),
    };
    let parents = || (FIRST_PARENT..inst.word_count()).step_by(2);
    if parents().len() != sources.len() {
        return Err(miscounted(body, inst, block, sources));
    }
    // A bit for each of the sources that is listed. Few blocks have more than fit in one word.
    let (mut few, mut many) = ([0u64], Vec::new());
    let listed = if sources.len() <= 64 {
        &mut few[..]
    } else {
        many.resize(sources.len().div_ceil(64), 0);
        &mut many[..]
    };
    for word in parents() {
        let id = inst.id(word);
        cx.need(&PHI_TYPE, inst, word - 1, AS_RESULT)?;
        let Some(position) = body.target(inst, word).and_then(|parent| sources.binary_search(&parent).ok()) else {
            return Err(fault!(PHI_PARENTS, inst.at(word), "{id} is not a block that branches to {}", body.id(block)));
        };
        let bits = &mut listed[position / 64];
        let bit = 1 << (position % 64);
        ensure!(*bits & bit == 0, PHI_PARENTS, inst.at(word), "`OpPhi` lists the parent {id} twice");
        *bits |= bit;
        reaches(body, inst, word - 1, Some(sources[position]));
    }
    Ok(())
}

#[cold]
fn miscounted(body: Body, inst: Inst, block: u32, sources: &[u32]) -> Fault {
    let mut listed: Vec<Id> = inst.ids_from(FIRST_PARENT).step_by(2).collect();
    listed.sort_unstable();
    let own = body.id(block);
    let parents = listed.len();
    let branches = sources.len();
    let missing = sources.iter().find(|&&source| listed.binary_search(&body.id(source)).is_err());
    fault!(PHI_PARENTS, inst, "`OpPhi` needs a parent for each block that branches to {own}: {branches}, not {parents}")
        .related(missing.map_or(Inst::MISSING, |&source| body.terminator(source)), "this branch has no value")
}
