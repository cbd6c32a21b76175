//! The variables that entry points reach only through global instructions: initialisers, operations on specialisation
//! constants and debug information.

use super::listing::{Listing, unlisted};
use crate::prelude::*;
use spirvkit_core::flow::{DepthFirst, Edges, Graph};

/// Reports, for each entry point, the first of `variables` that it reaches and does not list.
pub(super) fn check(cx: &Context, listing: &Listing, mut variables: Vec<Inst>) {
    if variables.is_empty() {
        return;
    }
    let (mut graph, mut search) = (Graph::default(), DepthFirst::default());
    graph.set(cx.instructions().map(|inst| (None, relied_on_by(cx, inst))));
    let start = |entry: &EntryPoint| cx.function_index(entry.function).map(|it| cx.functions()[it].insts.start);
    search.compute(&graph, Edges::Branches, cx.entry_points().iter().filter_map(start));
    variables.retain(|variable| search.reaches(variable.index()));
    if variables.is_empty() {
        return;
    }
    let Condensed { component_of, edges, count } = Condensed::of(&graph, &search);
    let component = |position: u32| component_of[position as usize] as usize;
    // One pass carries a bit for each of 64 entry points to all that they reach.
    for (first, entries) in (0..).step_by(u64::BITS as usize).zip(cx.entry_points().chunks(u64::BITS as usize)) {
        let mut reached_by = vec![0u64; count];
        for (bit, entry) in entries.iter().enumerate() {
            start(entry).into_iter().for_each(|start| reached_by[component(start)] |= 1 << bit);
        }
        edges.iter().for_each(|&(from, to)| reached_by[to as usize] |= reached_by[from as usize]);
        let mut reported = 0;
        for variable in &variables {
            let (id, mut bits) = (variable.id(2), reached_by[component(variable.index())] & !reported);
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                if listing.lacks(first + bit, id) {
                    cx.report(unlisted(cx, &entries[bit], id, " through a global instruction"));
                    reported |= 1 << bit;
                }
                bits &= bits - 1;
            }
        }
    }
}

/// The positions of the global instructions that `inst` uses. A function stands for its body, and has its callees too.
fn relied_on_by(cx: &Context, inst: Inst) -> Vec<u32> {
    let own = match inst.result() {
        Some(id) if cx.block_index(id).is_none() => {
            cx.function_index(id).map_or(inst.index()..inst.index() + 1, |it| cx.functions()[it].insts.clone())
        }
        _ => 0..0,
    };
    let mut positions = Vec::new();
    for user in cx.instructions_in(own) {
        cx.for_each_use(user, |_, id| {
            if cx.block_index(id).is_none() && (cx.op_of(id) != Op::Function || user.op() == Op::FunctionCall) {
                positions.push(cx.def(id).index());
            }
        });
    }
    positions
}

/// The part of a graph that a search reached, with each cycle drawn together into one component.
struct Condensed {
    component_of: Vec<u32>,
    /// The edges between components, each after all those that lead to its source.
    edges: Vec<(u32, u32)>,
    count: usize,
}

impl Condensed {
    /// This is Kosaraju's algorithm, of which `search` is the first half.
    fn of(graph: &Graph, search: &DepthFirst) -> Self {
        const NONE: u32 = u32::MAX;
        let (mut component_of, mut edges, mut count) = (vec![NONE; graph.blocks().len()], Vec::new(), 0);
        let mut pending = Vec::new();
        for root in search.reverse_post_order() {
            if component_of[root as usize] != NONE {
                continue;
            }
            component_of[root as usize] = count;
            pending.push(root);
            while let Some(node) = pending.pop() {
                for &source in graph.predecessors(node, Edges::Branches).iter().filter(|&&it| search.reaches(it)) {
                    match &mut component_of[source as usize] {
                        unseen @ &mut NONE => {
                            *unseen = count;
                            pending.push(source);
                        }
                        earlier => edges.push((*earlier, count)),
                    }
                }
            }
            count += 1;
        }
        Self { component_of, edges, count: count as usize }
    }
}
