use super::keys;
use super::unreachable::{branch_to, reached, remove_unreachable_blocks};
use crate::{Error, Flow, Graph, Node, NodeKey, View};
use spirvkit_core::flow::{ConstructKind, Edges, Merge};
use spirvkit_core::grammar::Op;

/// How many `OpLogicalNot` are looked through, so that many branches on one long chain take linear time.
const MOST_NEGATIONS: usize = 16;

/// Makes each branch on a constant go one way only, and removes the blocks that execution cannot reach.
pub fn eliminate_dead_branches(graph: &mut Graph) -> Result<(), Error> {
    for function in keys(graph.functions()) {
        let has_constant = graph.node(function).blocks().any(|block| constant_target(block).is_some());
        if has_constant {
            fold_branches(graph, function)?;
        }
        remove_unreachable_blocks(graph, function, has_constant)?;
    }
    Ok(())
}

/// Where a block goes if it chooses by a constant.
fn constant_target(block: Node<'_>) -> Option<Node<'_>> {
    match block.terminator()?.view() {
        View::BranchConditional { condition, true_label, false_label, .. } => {
            let chain = std::iter::successors(Some(*condition), |it| (it.op() == Op::LogicalNot).then(|| it.input(3)));
            let (negations, source) = chain.take(MOST_NEGATIONS + 1).enumerate().last()?;
            Some(if (source.constant_bits()? != 0) == (negations % 2 == 0) { *true_label } else { *false_label })
        }
        View::Switch { selector, default, mut targets } => {
            let value = selector.constant_bits()?;
            Some(*targets.find(|&(literal, _)| literal == value).map_or(default, |(_, label)| label))
        }
        _ => None,
    }
}

fn fold_branches(graph: &mut Graph, function: NodeKey) -> Result<(), Error> {
    let flow = Flow::new(graph.node(function));
    let taken = targets_taken(graph, &flow);
    let is_reached = reached(&flow, |block| taken[block as usize]);
    let breaks = first_breaks(&flow, &taken, &is_reached);
    for block in flow.edges().blocks().filter(|&block| is_reached[block as usize]) {
        let label = graph.node(flow.block(block));
        let (Some(target), Some(terminator)) = (taken[block as usize], label.terminator()) else { continue };
        let (selector, target_id) = (terminator.word(1), graph.node(flow.block(target)).id().0);
        let (terminator, declaration) = (terminator.key(), label.merge().map_or(NodeKey::NONE, Node::key));
        match (flow.edges().merge(block), breaks[block as usize]) {
            (Some(Merge::Switch(_)), Some(_)) => {
                graph.set_words(terminator, Op::Switch, &[selector, target_id])?;
                continue;
            }
            // The block that leaves early becomes the header.
            (Some(Merge::Selection(_)), Some(leaver)) => {
                let branch = graph.node(flow.block(leaver)).terminator().map_or(NodeKey::NONE, Node::key);
                graph.before(branch).take(declaration)?;
            }
            (Some(Merge::Selection(_) | Merge::Switch(_)), None) => graph.remove(declaration)?,
            (Some(Merge::Loop { .. }) | None, _) => {}
        }
        branch_to(graph, terminator, flow.block(target));
    }
    Ok(())
}

/// For each block, the one successor that it can be left with.
fn targets_taken(graph: &Graph, flow: &Flow) -> Vec<Option<u32>> {
    let (edges, dominators) = (flow.edges(), flow.structural_dominators());
    let constant = |block| flow.number(constant_target(graph.node(flow.block(block)))?.key());
    let mut taken: Vec<Option<u32>> = edges.blocks().map(constant).collect();
    for block in edges.blocks() {
        let targets = edges.successors(block, Edges::Branches);
        for &target in targets.iter().filter(|_| targets.len() > 1) {
            // A loop must keep its back edge.
            let is_loop = matches!(edges.merge(target), Some(Merge::Loop { .. }));
            if is_loop && dominators.dominates(target, block) && taken[block as usize] != Some(target) {
                taken[block as usize] = None;
            }
            // A choice that needs no merge block because it falls through to a case needs that case to remain one.
            if let Some(around) = flow.constructs().innermost(block).filter(|it| it.header != block)
                && matches!(around.kind, ConstructKind::Selection | ConstructKind::Switch)
                && target != around.merge
                && dominators.immediate(target) == Some(around.header)
            {
                taken[around.header as usize] = None;
            }
        }
    }
    taken
}

/// For each header, the first block that goes to its merge block in a way that only a construct allows: on a
/// condition, or from inside another construct.
fn first_breaks(flow: &Flow, taken: &[Option<u32>], is_reached: &[bool]) -> Vec<Option<u32>> {
    let (edges, dominators) = (flow.edges(), flow.structural_dominators());
    let mut breaks = vec![None; taken.len()];
    for block in dominators.order().reverse_post_order().filter(|&block| is_reached[block as usize]) {
        let only = &taken[block as usize];
        let targets = if only.is_some() { only.as_slice() } else { edges.successors(block, Edges::Branches) };
        for &target in targets.iter().filter(|&&target| !dominators.dominates(target, block)) {
            let Some(header) = dominators.immediate(target).filter(|&header| header != block) else { continue };
            let is_direct = flow.constructs().innermost(block).is_some_and(|around| around.header == header);
            let needs_construct = match edges.merge(header) {
                Some(Merge::Selection(merge)) => merge == target && is_direct && targets.len() > 1,
                Some(Merge::Switch(merge)) => merge == target && (!is_direct || targets.len() > 1),
                _ => false,
            };
            if needs_construct {
                breaks[header as usize].get_or_insert(block);
            }
        }
    }
    breaks
}
