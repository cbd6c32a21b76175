//! The control-flow graph against the definitions that it computes.

use spirvkit_core::flow::{ConstructKind, Constructs, ControlFlowGraph, Dominators, Edges, Merge};

/// Which blocks the entry reaches without passing through `avoided`.
fn reached_without(graph: &ControlFlowGraph, edges: Edges, avoided: Option<u32>) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; graph.blocks().len()], vec![0]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut reached[block as usize], true) {
            pending.extend(graph.successors(block, edges));
        }
    }
    reached
}

#[test]
fn dominators_of_random_graphs_match_their_definition() {
    let mut seed = 1u64;
    let mut below = |limit: u32| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as u32 % limit
    };
    let (mut graph, mut dominators) = (ControlFlowGraph::default(), Dominators::default());
    for _ in 0..1000 {
        let count = 1 + below(24);
        assert!(graph.set((0..count).map(|block| {
            let merge = (below(6) == 0).then(|| Merge::Selection(below(count)));
            let next = (below(5) > 0).then_some((block + 1) % count);
            (merge, next.into_iter().chain((0..below(3)).map(|_| below(count))).collect::<Vec<_>>())
        })));
        for edges in [Edges::Branches, Edges::Structured] {
            dominators.compute(&graph, edges);
            let reachable = reached_without(&graph, edges, None);
            for a in graph.blocks() {
                assert_eq!(dominators.order().reaches(a), reachable[a as usize]);
                let around = reached_without(&graph, edges, Some(a));
                for b in graph.blocks() {
                    let dominates = reachable[b as usize] && !around[b as usize];
                    assert_eq!(dominators.dominates(a, b), dominates, "{a} over {b} in {graph:?}");
                    let is_above = dominators.immediate(b).is_some_and(|nearest| dominators.dominates(a, nearest));
                    assert_eq!(is_above, dominates && a != b);
                    assert_eq!(graph.successors(a, edges).contains(&b), graph.predecessors(b, edges).contains(&a));
                }
            }
        }
    }
}

/// The entry leads to every tooth both directly and through a long chain, which is quadratic for simpler algorithms.
#[test]
fn a_comb_takes_little_time_and_stack() {
    const LENGTH: u32 = 200_000;
    let check = || {
        let (mut graph, mut dominators) = (ControlFlowGraph::default(), Dominators::default());
        graph.set((0..2 * LENGTH).map(|block| {
            let teeth = if block == 0 || block == LENGTH - 1 { LENGTH..2 * LENGTH } else { 0..0 };
            (None, (block + 1 < LENGTH).then_some(block + 1).into_iter().chain(teeth))
        }));
        dominators.compute(&graph, Edges::Branches);
        assert!((1..LENGTH).all(|link| dominators.immediate(link) == Some(link - 1)));
        assert!((LENGTH..2 * LENGTH).all(|tooth| dominators.immediate(tooth) == Some(0)));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn repeated_and_missing_targets_are_dropped() {
    let mut graph = ControlFlowGraph::default();
    assert!(!graph.set([(Some(Merge::Switch(9)), vec![2, 1, 2, 7]), (None, vec![]), (None, vec![])]));
    assert_eq!(graph.successors(0, Edges::Structured), [2, 1]);
    assert_eq!(graph.merge(0), None);
}

#[test]
fn constructs_nest() {
    use ConstructKind::*;
    let (mut graph, mut dominators, mut constructs) =
        (ControlFlowGraph::default(), Dominators::default(), Constructs::default());
    graph.set([
        (None, vec![1]),
        (Some(Merge::Loop { merge: 8, continue_target: 7 }), vec![2]),
        (Some(Merge::Switch(6)), vec![6, 3]),
        (Some(Merge::Selection(5)), vec![4, 5]),
        (None, vec![8]),
        (None, vec![6]),
        (None, vec![7]),
        (None, vec![1]),
        (None, vec![]),
    ]);
    dominators.compute(&graph, Edges::Structured);
    constructs.compute(&graph, &dominators);
    let kinds: Vec<_> = (1..8).filter_map(|block| constructs.innermost(block)).map(|inner| inner.kind).collect();
    assert_eq!(kinds, [Loop, Switch, Selection, Selection, Switch, Loop, Continue]);
    assert!(constructs.innermost(0).is_none() && constructs.innermost(8).is_none() && constructs.around(7).is_none());
    let selection = constructs.innermost(4).unwrap();
    assert_eq!(constructs.nearest_breakable(selection).map(|switch| switch.merge), Some(6));
    assert_eq!(constructs.nearest_loop(selection).and_then(|outer| outer.continue_target()), Some(7));
}
