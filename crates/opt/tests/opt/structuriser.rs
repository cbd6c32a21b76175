//! Structures random graphs, irreducible ones too, and compares runs of the result with a plain walk of the graph.

use crate::shader::module;
use fastrand::Rng;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Target};
use spirvkit_exec::{Bindings, Execute};
use spirvkit_opt::{Level, Optimizer, Step};
use std::fmt::Write;

/// How many blocks a walk may visit. After that, every block takes its first edge, which leads forwards.
const FUEL: u32 = 40;

/// For each block, where it can go. Block 0 is the entry, and a block with no edge returns.
type Graph = Vec<Vec<usize>>;

fn random_graph(rng: &mut Rng) -> Graph {
    let count = rng.usize(2..24);
    let edges = |block: usize| match rng.usize(..if block == 0 { 9 } else { 10 }) {
        _ if block + 1 == count => Vec::new(),
        9 => Vec::new(),
        kind => {
            let forward = rng.usize(block + 1..count.min(block + 4));
            std::iter::once(forward)
                .chain((0..[0, 0, 1, 1, 1, 1, 1, 2, 3][kind]).map(|_| rng.usize(1..count)))
                .collect()
        }
    };
    (0..count).map(edges).collect()
}

/// The hash of the blocks that a walk visits. Each block picks its edge by the hash so far.
fn walk(graph: &Graph, mut hash: u32) -> u32 {
    let mut block = 0;
    for visits in 1.. {
        hash = hash.wrapping_mul(0x0100_0193).wrapping_add(block as u32);
        let Some(choice) = (hash >> 9).checked_rem(graph[block].len() as u32) else { break };
        block = graph[block][if visits < FUEL { choice as usize } else { 0 }];
    }
    hash
}

fn reachable(graph: &Graph, from: usize) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; graph.len()], vec![from]);
    while let Some(block) = pending.pop() {
        pending.extend(graph[block].iter().filter(|&&target| !std::mem::replace(&mut is_reached[target], true)));
    }
    is_reached
}

/// The walk as a shader in SSA form, with no merge instructions. A block with one way in uses the values of that block.
fn shader(graph: &Graph) -> String {
    let mut is_reached = reachable(graph, 0);
    is_reached[0] = true;
    let mut text = "OpBranch %b0\n".to_owned();
    for (n, edges) in graph.iter().enumerate().filter(|&(block, _)| is_reached[block]) {
        let sources: Vec<usize> =
            (0..graph.len()).filter(|&source| is_reached[source] && graph[source].contains(&n)).collect();
        let incoming = |name: &str, first: &str| match sources[..] {
            [] => format!("OpCopyObject %uint {first}"),
            [only] => format!("OpCopyObject %uint %{name}{only}"),
            _ => {
                sources.iter().fold("OpPhi %uint".to_owned(), |phi, source| format!("{phi} %{name}{source} %b{source}"))
            }
        };
        let (hash, visits, choices) = (incoming("hash", "%a"), incoming("visits", "%uint_0"), edges.len().max(1));
        let ending = match edges[..] {
            [] => format!("OpStore %out_a %hash{n}\nOpReturn"),
            [only] => format!("OpBranch %b{only}"),
            [first, second] => format!(
                "%is_first{n} = OpIEqual %bool %edge{n} %uint_0\nOpBranchConditional %is_first{n} %b{first} %b{second}"
            ),
            _ => (1..).zip(&edges[1..]).fold(format!("OpSwitch %edge{n} %b{}", edges[0]), |switch, (case, target)| {
                format!("{switch} {case} %b{target}")
            }),
        };
        write!(
            text,
            "%b{n} = OpLabel
            %old_hash{n} = {hash}
            %old_visits{n} = {visits}
            %product{n} = OpIMul %uint %old_hash{n} %uint_16777619
            %hash{n} = OpIAdd %uint %product{n} %uint_{n}
            %visits{n} = OpIAdd %uint %old_visits{n} %uint_1
            %high{n} = OpShiftRightLogical %uint %hash{n} %uint_9
            %choice{n} = OpUMod %uint %high{n} %uint_{choices}
            %has_fuel{n} = OpULessThan %bool %visits{n} %uint_{FUEL}
            %edge{n} = OpSelect %uint %has_fuel{n} %choice{n} %uint_0
            {ending}\n"
        )
        .unwrap();
    }
    text
}

fn structured(text: &str, optimises: bool) -> Module<'static> {
    let mut optimizer = Optimizer::new(Target::VULKAN_1_1).then(Step::named("structurize").unwrap());
    optimizer.steps.extend(optimises.then(|| Level::Performance.into()));
    let input = Module::from_words(module(text, Target::VULKAN_1_1)).unwrap();
    Module::from_words(optimizer.run(&input).unwrap_or_else(|error| panic!("{error}\n{text}"))).unwrap()
}

/// Whether some cycle can be entered at two blocks, by reducing the graph as Hecht and Ullman do.
fn is_irreducible(graph: &Graph) -> bool {
    let is_reached = reachable(graph, 0);
    let mut edges: Vec<(usize, usize)> = (0..graph.len())
        .filter(|&block| block == 0 || is_reached[block])
        .flat_map(|block| graph[block].iter().map(move |&target| (block, target)))
        .collect();
    loop {
        edges.retain(|(source, target)| source != target);
        let is_only_way_in =
            |&&(source, target): &&(usize, usize)| edges.iter().all(|edge| edge.1 != target || edge.0 == source);
        let Some(&(source, target)) = edges.iter().find(is_only_way_in) else { return !edges.is_empty() };
        edges.iter_mut().flat_map(|(a, b)| [a, b]).filter(|end| **end == target).for_each(|end| *end = source);
    }
}

#[test]
fn a_structured_graph_takes_the_same_walks() {
    let count = std::env::var("SPIRVKIT_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let mut irreducible = 0;
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let graph = random_graph(&mut rng);
        irreducible += u64::from(is_irreducible(&graph));
        let program = structured(&shader(&graph), seed % 2 == 1).prepare(&Default::default()).unwrap();
        for start in std::iter::repeat_with(|| rng.u32(..)).take(8) {
            let (inputs, mut outputs) = ([start; 28], [0u32; 28]);
            program
                .dispatch([1, 1, 1], &mut Bindings::new().read((0, 0), &inputs).write((0, 1), &mut outputs))
                .unwrap();
            assert_eq!(outputs[0], walk(&graph, start), "seed {seed}: {graph:?}");
        }
    }
    assert!(irreducible > count / 5, "only {irreducible} of {count} graphs were irreducible");
}

#[test]
fn plain_shapes_need_no_flags_or_switches() {
    let diamond = vec![vec![1, 2], vec![3], vec![3], vec![]];
    let loop_with_break = vec![vec![1], vec![2, 4], vec![3, 4], vec![4, 1], vec![]];
    for (graph, selections, loops) in [(diamond, 1, 0), (loop_with_break, 0, 1)] {
        let result = structured(&shader(&graph), false);
        let count = |op| result.instructions().filter(|inst| inst.op() == op).count();
        assert_eq!(
            [Op::SelectionMerge, Op::LoopMerge, Op::Switch, Op::Variable].map(count),
            [selections, loops, 0, 2],
            "{graph:?}"
        );
    }
}

#[test]
fn a_structured_function_keeps_its_constructs() {
    let text = "OpSelectionMerge %end DontFlatten
        OpBranchConditional %p %then %end
        %then = OpLabel
        OpStore %out_a %a
        OpBranch %end
        %end = OpLabel";
    assert_eq!(structured(text, false).words(), module(text, Target::VULKAN_1_1));
}
