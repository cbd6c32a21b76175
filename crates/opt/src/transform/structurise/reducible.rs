//! Finds the loops of any control flow, and gives each a single header.
//!
//! A loop is a strongly connected component, by Tarjan's algorithm, and the loops inside it are those of the component
//! without its header. A component that has several entries gets a *dispatcher* as its header: each edge to an entry
//! stores the entry's number and goes to the dispatcher, which switches on it.

use super::demote::new_variable;
use super::{Excess, MOST_CASES};
use crate::ir::{Block, Flow, Function, Ir, Value, Values};
use crate::transform::MOST_DEPTH;
use hashbrown::HashMap;
use spirvkit_core::grammar::Op;

/// The nesting of loops, each of which is known by the label of its header.
#[derive(Default)]
pub(super) struct Loops {
    /// The innermost loop of each block that is in one.
    innermost: HashMap<Value, Value>,
    /// For each loop, the one around it.
    outer: HashMap<Value, Option<Value>>,
}

impl Loops {
    pub(super) fn is_header(&self, label: Value) -> bool {
        self.outer.contains_key(&label)
    }

    /// The outermost loop that holds the block `from` and not the block `to`, which `from` immediately dominates.
    pub(super) fn outermost_left(&self, from: Value, to: Value) -> Option<Value> {
        let around_target = self.outer.get(&to).map_or_else(|| self.innermost.get(&to).copied(), |&outer| outer);
        let around_source = std::iter::successors(self.innermost.get(&from).copied(), |inner| self.outer[inner]);
        around_source.take_while(|&inner| Some(inner) != around_target).last()
    }
}

/// The edges of a function, which grow as dispatchers are added. Blocks are given by their positions.
struct Edges {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

/// Leaves each cycle of `function` with one entry, and returns its loops.
pub(super) fn make_reducible(ir: &mut Ir<'_>, function: &mut Function, flow: &Flow) -> Result<Loops, Excess> {
    let positions = |blocks: &[u32]| blocks.iter().map(|&block| block as usize).collect();
    let mut edges = Edges {
        successors: flow.blocks().map(|block| positions(flow.successors(block))).collect(),
        predecessors: flow.blocks().map(|block| positions(flow.predecessors(block))).collect(),
    };
    let mut loops = Loops::default();
    let mut lowest = Vec::new();
    let mut regions = vec![(Vec::from_iter(0..function.blocks.len()), None, 0)];
    while let Some((region, outer, depth)) = regions.pop() {
        for mut component in cycles(&edges.successors, &region, &mut lowest) {
            component.sort_unstable();
            let is_inside = |block: &usize| component.binary_search(block).is_ok();
            let entries: Vec<usize> =
                component.iter().copied().filter(|&it| !edges.predecessors[it].iter().all(is_inside)).collect();
            let header = match entries[..] {
                [only] => only,
                // The first entry is the dispatcher's default.
                _ if entries.len() > 1 + MOST_CASES => return Err(Excess::Entries),
                _ => add_dispatcher(ir, function, &mut edges, &entries, &mut component, &mut loops),
            };
            let label = function.blocks[header].label;
            loops.outer.insert(label, outer);
            loops
                .innermost
                .extend(component.iter().chain([&header]).map(|&block| (function.blocks[block].label, label)));
            component.retain(|&block| block != header);
            // Deeper loops could not be valid, and finding them all would take quadratic time.
            if depth == MOST_DEPTH {
                return Err(Excess::Depth);
            }
            regions.push((component, Some(label), depth + 1));
        }
    }
    Ok(loops)
}

/// Leads every edge to one of `entries` through a new header, and returns that. The new blocks on edges from inside
/// `component` join it.
fn add_dispatcher(
    ir: &mut Ir<'_>,
    function: &mut Function,
    edges: &mut Edges,
    entries: &[usize],
    component: &mut Vec<usize>,
    loops: &mut Loops,
) -> usize {
    let zero = ir.uint_constant(0);
    let variable = new_variable(ir, function, ir[zero].ty);
    let chosen = ir.add(Op::Load, ir[zero].ty, &[variable], &[]);
    let args: Values =
        std::iter::once(chosen).chain(entries.iter().map(|&entry| function.blocks[entry].label)).collect();
    let terminator = ir.add(Op::Switch, Value::NONE, &args, &Vec::from_iter(1..entries.len() as u32));
    let (dispatcher, label) = (function.blocks.len(), ir.new_label());
    function.blocks.push(Block { label, body: vec![chosen], terminator, ..Block::default() });
    edges.successors.push(entries.to_vec());
    edges.predecessors.push(Vec::new());
    for (number, &entry) in (0..).zip(entries) {
        for source in std::mem::replace(&mut edges.predecessors[entry], vec![dispatcher]) {
            let Block { terminator: branch, .. } = function.blocks[source];
            let mut stub = ir.new_block(branch, label);
            let number = ir.uint_constant(number);
            stub.body.push(ir.derive(branch, Op::Store, Value::NONE, &[variable, number], &[]));
            ir.retarget(branch, function.blocks[entry].label, stub.label);
            let position = function.blocks.len();
            edges.successors[source]
                .iter_mut()
                .filter(|target| **target == entry)
                .for_each(|target| *target = position);
            edges.successors.push(vec![dispatcher]);
            edges.predecessors.push(vec![source]);
            edges.predecessors[dispatcher].push(position);
            // The positions of new blocks only grow, so the component stays sorted.
            if component.binary_search(&source).is_ok() {
                component.push(position);
            } else {
                loops
                    .innermost
                    .extend(loops.innermost.get(&function.blocks[entry].label).map(|&around| (stub.label, around)));
            }
            function.blocks.push(stub);
        }
    }
    dispatcher
}

/// The strongly connected components of `region` that have a cycle. `lowest` is working memory for one call after another.
fn cycles(successors: &[Vec<usize>], region: &[usize], lowest: &mut Vec<usize>) -> Vec<Vec<usize>> {
    /// The number of a block whose component is complete, or that is outside the region.
    const DONE: usize = usize::MAX;
    // For each block, zero until it is found, and then the least number on the stack that it is known to reach.
    lowest.resize(successors.len(), DONE);
    region.iter().for_each(|&block| lowest[block] = 0);
    let (mut components, mut stack) = (Vec::new(), Vec::new());
    for &root in region {
        // Each block on the path, with its own number and how many of its edges have been followed.
        let mut path: Vec<(usize, usize, usize)> = Vec::new();
        let mut entering = Some(root).filter(|&root| lowest[root] == 0);
        loop {
            if let Some(block) = entering.take() {
                stack.push(block);
                lowest[block] = stack.len();
                path.push((block, stack.len(), 0));
            }
            let Some((block, number, followed)) = path.last_mut() else { break };
            match successors[*block].get(*followed).map(|&target| (target, lowest[target])) {
                Some((target, 0)) => entering = Some(target),
                Some((_, reached)) => {
                    lowest[*block] = lowest[*block].min(reached);
                    *followed += 1;
                }
                None => {
                    if lowest[*block] == *number {
                        let component = stack.split_off(*number - 1);
                        component.iter().for_each(|&member| lowest[member] = DONE);
                        components
                            .extend((component.len() > 1 || successors[*block].contains(block)).then_some(component));
                    }
                    path.pop();
                }
            }
        }
    }
    components
}
