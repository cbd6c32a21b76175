//! Makes each invocation of a fragment shader enter and leave its critical section exactly once.
//!
//! HLSL has no such instructions, so DXC wraps every access to an ordered view in a pair. They are replaced with one
//! pair that spans them all. Both go on the *spine* of the entry point: the blocks outside every construct, which each
//! invocation passes once. A return from inside the section gets an end of its own.

use super::keys;
use hashbrown::HashSet;
use spirvkit_core::Module;
use spirvkit_core::grammar::{ExecutionModel, Op, word};
use spirvkit_graph::{EntryNode, Error, Graph, Node, NodeKey};

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

/// Leaves one begin and one end on each path through the critical section of a fragment entry point, and none in the
/// functions that it calls.
pub fn place_interlocks(graph: &mut Graph) -> Result<(), Error> {
    let old = keys(graph.nodes().filter(|node| matches!(node.op(), BEGIN | END)));
    let fragments = EntryNode::all(graph).filter(|entry| entry.model() == Some(ExecutionModel::Fragment));
    let mut entries = keys(fragments.map(EntryNode::function));
    entries.sort_unstable();
    entries.dedup();
    if old.is_empty() || entries.is_empty() {
        return Ok(());
    }
    let [begins, ends] = [BEGIN, END].map(|op| markers(graph, op));
    for entry in entries {
        for (op, before) in placements(graph.node(entry), &begins, &ends) {
            graph.before(before).raw(op, &[])?;
        }
    }
    graph.remove_all(old)
}

pub(crate) fn has_interlocks(module: &Module<'_>) -> bool {
    module.has_op(BEGIN) || module.has_op(END)
}

/// Each `op`, and each call that leads to one.
fn markers(graph: &Graph, op: Op) -> HashSet<NodeKey> {
    let mut pending: Vec<Node<'_>> = graph.nodes().filter(|node| node.op() == op).collect();
    let mut found = HashSet::new();
    let mut functions = HashSet::new();
    while let Some(marker) = pending.pop() {
        found.insert(marker.key());
        if let Some(function) = marker.function().filter(|function| functions.insert(function.key())) {
            pending.extend(function.users().filter(|user| user.op() == Op::FunctionCall));
        }
    }
    found
}

/// A block of the spine, and the blocks of the construct that it heads.
struct Segment<'g> {
    head: Node<'g>,
    nested: Vec<Node<'g>>,
}

impl<'g> Segment<'g> {
    /// Whether its head runs exactly once, which a loop's header does not.
    fn runs_once(&self) -> bool {
        self.head.merge().is_none_or(|merge| merge.op() != Op::LoopMerge)
    }

    fn blocks(&self) -> impl Iterator<Item = Node<'g>> {
        std::iter::once(self.head).chain(self.nested.iter().copied())
    }

    fn has(&self, markers: &HashSet<NodeKey>) -> bool {
        self.blocks().flat_map(Node::children).any(|inst| markers.contains(&inst.key()))
    }

    /// The merge instruction or the terminator of its head.
    fn closing(&self) -> Option<Node<'g>> {
        self.head.merge().or(self.head.terminator())
    }
}

fn spine(function: Node<'_>) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    let mut seen = HashSet::new();
    let mut next = function.blocks().next();
    while let Some(head) = next.filter(|head| seen.insert(head.key())) {
        next = match (head.merge(), head.terminator()) {
            (Some(merge), _) => Some(merge.input(word::SelectionMerge::MERGE_BLOCK)),
            (None, Some(branch)) if branch.op() == Op::Branch => head.successors().next(),
            _ => None,
        };
        let mut nested = Vec::new();
        let mut pending: Vec<Node<'_>> = head.successors().collect();
        while let Some(block) = pending.pop() {
            if Some(block) != next && seen.insert(block.key()) {
                nested.push(block);
                pending.extend(block.successors());
            }
        }
        segments.push(Segment { head, nested });
    }
    segments
}

/// The instructions to add to `function`, each with the one that it goes before.
fn placements(function: Node<'_>, begins: &HashSet<NodeKey>, ends: &HashSet<NodeKey>) -> Vec<(Op, NodeKey)> {
    let spine = spine(function);
    let mut placed = Vec::new();
    let first = spine.iter().position(|segment| segment.has(begins));
    let first = first.and_then(|first| spine[..=first].iter().rposition(Segment::runs_once));
    if let Some(first) = first {
        let own = spine[first].head.children().find(|inst| begins.contains(&inst.key()));
        placed.extend(own.or(spine[first].closing()).map(|before| (BEGIN, before.key())));
    }
    let Some(last) = spine.iter().rposition(|segment| segment.has(ends)) else { return placed };
    let segment = &spine[last];
    let is_nested = segment.nested.iter().flat_map(|block| block.children()).any(|inst| ends.contains(&inst.key()));
    // The section covers the constructs of the segments before `past`.
    let past = if segment.runs_once() && !is_nested {
        let own = segment.head.children().filter(|inst| ends.contains(&inst.key())).last();
        placed.extend(own.and_then(Node::next).map(|before| (END, before.key())));
        last
    } else {
        let past = (last + 1..spine.len()).find(|&index| spine[index].runs_once()).unwrap_or(spine.len());
        let start = |head: Node<'_>| head.phis().last().map_or(head.children().next(), Node::next).map(Node::key);
        placed.extend(spine.get(past).and_then(|segment| start(segment.head)).map(|before| (END, before)));
        past
    };
    let inside = spine.get(first.unwrap_or(last)..past).unwrap_or_default();
    let terminators = inside.iter().flat_map(Segment::blocks).filter_map(Node::terminator);
    placed.extend(terminators.filter(|it| it.op() == Op::Return).map(|before| (END, before.key())));
    placed
}
