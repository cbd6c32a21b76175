//! Removes the blocks that execution cannot reach, and keeps the control flow structured.

use super::keys;
use crate::aliases::Aliases;
use crate::{Error, Flow, Graph, Node, NodeKey};
use spirvkit_build::{Instructions, LabelId, TypeId};
use spirvkit_core::Id;
use spirvkit_core::flow::{Edges, Merge};
use spirvkit_core::grammar::{Decoration, Op};

/// What becomes of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Removed,
    /// A header that stays names it as its merge block, so it stays with only `OpUnreachable`.
    EmptyMerge,
    /// It is the continue target of this header, and stays with only the back edge.
    EmptyContinue(u32),
}

/// Which blocks the entry reaches, if each block for which `taken` gives a successor goes only there.
///
/// A continue construct must lead to its back edge, so inside one the blocks that a header declares count as reached.
pub(super) fn reached(flow: &Flow, taken: impl Fn(u32) -> Option<u32>) -> Vec<bool> {
    let edges = flow.edges();
    let mut is_reached = vec![false; edges.blocks().len()];
    let (mut pending, mut headers) = (Vec::from_iter(edges.blocks().next()), Vec::new());
    loop {
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_reached[block as usize], true) {
                continue;
            }
            let only = taken(block);
            pending.extend(if only.is_some() { only.as_slice() } else { edges.successors(block, Edges::Branches) });
            let stays_header = |merge: &Merge| only.is_none() || merge.continue_target().is_some();
            headers.extend(edges.merge(block).filter(stays_header).map(|_| block));
        }
        for header in headers.drain(..) {
            let missed = edges.successors(header, Edges::Declared).iter().filter(|&&to| !is_reached[to as usize]);
            pending.extend(missed.filter(|_| flow.constructs().innermost(header).is_some_and(|it| it.is_continuing)));
        }
        if pending.is_empty() {
            return is_reached;
        }
    }
}

/// Removes the unreachable blocks of `function`. If it has `lost_edges`, its phis and its order are mended too.
pub(super) fn remove_unreachable_blocks(graph: &mut Graph, function: NodeKey, lost_edges: bool) -> Result<(), Error> {
    if graph.node(function).blocks().nth(1).is_none() {
        return Ok(());
    }
    let flow = Flow::new(graph.node(function));
    let is_reached = reached(&flow, |_| None);
    if !lost_edges && !is_reached.contains(&false) {
        return Ok(());
    }
    let fates = fates(&flow, &is_reached);
    let (mut doomed, mut replaced) = (Vec::new(), ReplacedPhis::default());
    for (block, &fate) in (0..).zip(&fates) {
        let label = graph.node(flow.block(block));
        match (fate, label.terminator().map(Node::key)) {
            (Fate::Kept, _) => mend_phis(graph, &flow, &fates, block, &mut replaced)?,
            (Fate::Removed, _) | (_, None) => doomed.push(label.key()),
            (_, Some(terminator)) => {
                doomed.extend(label.children().map(Node::key).filter(|&key| key != terminator));
                match fate {
                    Fate::EmptyContinue(header) => branch_to(graph, terminator, flow.block(header)),
                    _ => graph.replace(terminator).unreachable(),
                }
            }
        }
    }
    replaced.ids.iter().for_each(|&id| graph.replace_uses(id, replaced.values.resolve(id)));
    graph.remove_all(keys(replaced.ids.iter().map(|&id| graph.def(id))))?;
    // A block that is kept only for the structure can use values from blocks that do not dominate it.
    let fate_of = |node: Node<'_>| Some(fates[flow.number(node.block()?.key())? as usize]);
    let values = doomed.iter().flat_map(|&key| graph.node(key).subtree());
    let values = values.filter(|value| value.users().any(|user| fate_of(user) == Some(Fate::Kept)));
    let values: Vec<(Id, TypeId)> =
        values.filter_map(|value| Some((value.id(), value.result_type()?.result()?))).collect();
    for (value, ty) in values {
        let undefined = graph.undef(ty);
        graph.replace_uses(value, undefined);
    }
    graph.remove_all(doomed)?;
    if lost_edges { put_dominators_first(graph, function) } else { Ok(()) }
}

/// Makes `terminator` an `OpBranch`.
pub(super) fn branch_to(graph: &mut Graph, terminator: NodeKey, label: NodeKey) {
    if let Some(label) = graph.node(label).result::<LabelId>() {
        graph.replace(terminator).branch(label);
    }
}

fn fates(flow: &Flow, is_reached: &[bool]) -> Vec<Fate> {
    let mut fates: Vec<Fate> = is_reached.iter().map(|&is| if is { Fate::Kept } else { Fate::Removed }).collect();
    for header in flow.edges().blocks().filter(|&block| is_reached[block as usize]) {
        let Some(declared) = flow.edges().merge(header) else { continue };
        if let fate @ Fate::Removed = &mut fates[declared.block() as usize] {
            *fate = Fate::EmptyMerge;
        }
        if let Some(target) = declared.continue_target().filter(|&target| !is_reached[target as usize]) {
            fates[target as usize] = Fate::EmptyContinue(header);
        }
    }
    fates
}

/// The phis that are left with one value. Their uses move only at the end, so that none moves along a whole chain.
#[derive(Default)]
struct ReplacedPhis {
    ids: Vec<Id>,
    values: Aliases,
}

/// Leaves each phi of `block` with the edges that remain, or replaces it if those bring only one value.
fn mend_phis(
    graph: &mut Graph,
    flow: &Flow,
    fates: &[Fate],
    block: u32,
    replaced: &mut ReplacedPhis,
) -> Result<(), Error> {
    let sources = flow.edges().predecessors(block, Edges::Branches);
    let remains = |from: u32| fates[from as usize] == Fate::Kept && sources.binary_search(&from).is_ok();
    let continue_target = flow.edges().merge(block).and_then(Merge::continue_target);
    let emptied = continue_target.filter(|&target| fates[target as usize] == Fate::EmptyContinue(block));
    for key in keys(graph.node(flow.block(block)).phis()) {
        let (phi, id) = (graph.node(key), graph.node(key).id());
        let pairs = phi.words_from(3).as_chunks().0.iter().copied();
        let mut pairs: Vec<[u32; 2]> =
            pairs.filter(|&[_, from]| flow.number(graph.def(Id(from)).key()).is_some_and(remains)).collect();
        // Along an edge that is never taken the phi can keep its own value, which unlike `OpUndef` suits every type.
        pairs.extend(emptied.map(|target| [id.0, graph.node(flow.block(target)).id().0]));
        if pairs.as_flattened() == phi.words_from(3) {
            continue;
        }
        let mut values =
            pairs.iter().map(|&[value, _]| replaced.values.resolve(Id(value))).filter(|&value| value != id);
        let is_plain = phi.decorations().all(|decorated| decorated.kind == Decoration::RelaxedPrecision);
        let value = match (values.next(), phi.result_type().and_then(Node::result)) {
            (None, Some(ty)) => graph.undef(ty).into(),
            (Some(first), _) if is_plain && values.all(|value| value == first) => first,
            _ => {
                graph.set_words(key, Op::Phi, &[&[phi.word(1), id.0], pairs.as_flattened()].concat())?;
                continue;
            }
        };
        replaced.values.insert(id, value);
        replaced.ids.push(id);
    }
    Ok(())
}

/// With fewer edges a block has more dominators, and each must stand before it.
fn put_dominators_first(graph: &mut Graph, function: NodeKey) -> Result<(), Error> {
    let (flow, end) = (Flow::new(graph.node(function)), graph.node(function).last_child().map(Node::key));
    let goes_back = |block| flow.edges().successors(block, Edges::Branches).iter().any(|&to| to < block);
    let is_early = |block| flow.dominators().immediate(block).is_some_and(|dominator| dominator > block);
    if let Some(end) = end.filter(|_| flow.edges().blocks().any(goes_back) && flow.edges().blocks().any(is_early)) {
        let order = flow.structural_dominators().order().reverse_post_order();
        order.skip(1).try_for_each(|block| graph.before(end).take(flow.block(block)))?;
    }
    Ok(())
}
