//! The rules for a whole graph that need no constructs.

use super::Body;
use super::branches::SAME_TARGETS;
use crate::prelude::*;
use spirvkit_core::flow::{Edges, Merge};

rules! {
    /// A block comes after every block that dominates it.
    ORDER = "flow.block-order", fix "Emit blocks in reverse post-order.";
    /// Structured control flow nests at most 1,023 deep.
    DEPTH = "limit.control-flow-depth",
        fix "Flatten the function, or raise the limit with `--max-control-flow-nesting-depth`.";
    /// Under `MaximallyReconvergesKHR`, paths join only at loop headers, merge blocks, continue targets and the
    /// targets of a switch.
    JOIN = "flow.reconvergence", fix "Join the paths at the merge block, or duplicate the block that they share.";
}

pub(super) fn dominators_come_first(body: Body) -> Check {
    let dominators = body.cx.state.flow.dominators.borrow();
    for block in body.graph.blocks() {
        if let Some(dominator) = dominators.immediate(block).filter(|&it| it > block) {
            let (label, later) = (body.label(block), body.label(dominator));
            let fault = fault!(
                ORDER,
                label,
                "block {} comes before {}, which dominates it",
                label.id(word::RESULT_WITHOUT_TYPE),
                later.id(word::RESULT_WITHOUT_TYPE)
            );
            return Err(fault.related(later, "every path to it passes through here"));
        }
    }
    Ok(())
}

/// Depth follows plain dominance, as in `spirv-val`, so unreachable constructs do not count.
pub(super) fn nesting_depth(body: Body) -> Check {
    let graph = body.graph;
    let dominators = body.cx.state.flow.dominators.borrow();
    let limit = body.cx.options.limits.control_flow_nesting_depth;
    if graph.blocks().end <= limit {
        return Ok(());
    }
    let mut depths = vec![0; graph.blocks().len()];
    for (block, dominator) in graph.blocks().filter_map(|block| Some((block, dominators.immediate(block)?))) {
        let headers = graph.predecessors(block, Edges::Declared);
        let continues = |header: u32| graph.merge(header).and_then(Merge::continue_target) == Some(block);
        let (above, is_deeper) = match (headers.iter().rfind(|&&header| continues(header)), headers.first()) {
            (Some(&header), _) => (if header == block { dominator } else { header }, true),
            (None, Some(&header)) => (header, false),
            (None, None) => (dominator, graph.merge(dominator).is_some()),
        };
        let depth = depths[above as usize] + u32::from(is_deeper);
        ensure!(depth <= limit, DEPTH, body.label(block), "control flow nests more than {limit} deep here");
        depths[block as usize] = depth;
    }
    Ok(())
}

pub(super) fn maximal_reconvergence(body: Body) -> Check {
    const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;
    let cx = body.cx;
    let graph = body.graph;
    let flow = &body.cx.state.flow;
    if !cx.has_extension(Extension::SPV_KHR_maximal_reconvergence) {
        return Ok(());
    }
    let reach = flow.reconverging.get_or_init(|| {
        let entries = cx.entry_points().iter().map(|entry| entry.function).enumerate();
        cx.reach(entries.filter(|&(_, function)| cx.mode(function, MODE).is_some()))
    });
    if reach.root(flow.function).is_none() {
        return Ok(());
    }
    for block in graph.blocks() {
        let last = body.terminator(block);
        let sources = graph.predecessors(block, Edges::Branches);
        let may_join = matches!(graph.merge(block), Some(Merge::Loop { .. }))
            || !graph.predecessors(block, Edges::Declared).is_empty()
            || sources.iter().any(|&source| body.terminator(source).op() == Op::Switch);
        let fault = if last.op() == Op::BranchConditional
            && last.id(word::BranchConditional::TRUE_LABEL) == last.id(word::BranchConditional::FALSE_LABEL)
            && cx.version < Version::V1_6
        {
            fault!(
                SAME_TARGETS,
                last.at(word::BranchConditional::FALSE_LABEL),
                "both targets are {}, which `{MODE}` forbids",
                last.id(word::BranchConditional::FALSE_LABEL)
            )
        } else if sources.len() > 1 && !may_join {
            fault!(JOIN, body.label(block), "`{MODE}` does not let paths join at {}", body.id(block))
                .related(body.terminator(sources[0]), "one comes from here")
                .related(body.terminator(sources[1]), "another comes from here")
        } else {
            continue;
        };
        return Err(cx.with_route(fault, reach, flow.function));
    }
    Ok(())
}
