//! Makes long runs of straight code, which fuse well and take no splitting and joining of lanes.
//!
//! It goes through the blocks once, in order, and keeps the finished ones on a stack. Since the order is structured, a
//! construct lies on top of the stack when its end is reached, and is reduced there, inner ones first:
//!
//! - A block that only the top one jumps to is appended to that, and an edge is threaded through an empty block.
//! - A selection with short arms that have no effects is *if-converted*: both arms run, and each phi becomes a select.
//! - A loop of straight code that takes a small, constant number of turns is *unrolled*.

use super::{Block, Code, Effect, Exit, Kind, Label, Nesting, Node, Source, Value};
use crate::operations::{Function, Primitive};
use hashbrown::HashMap;

/// The most nodes in both arms of a selection that is if-converted. Splitting and joining lanes costs about as much.
const MAX_SPECULATED: usize = 12;
/// The most turns of a loop that is unrolled, and the most nodes that it may become.
const MAX_TURNS: usize = 32;
const MAX_UNROLLED: usize = 1024;
/// How many nodes may be copied for all loops together.
const COPIES: usize = 1 << 15;

/// A way into a block.
struct Edge {
    /// The position on the stack of the block that it leaves.
    from: usize,
    /// What it gives to each phi.
    arguments: Vec<Value>,
}

/// A block on the stack. Until the end, exits keep the labels that blocks had before.
struct Finished {
    label: Label,
    block: Block,
}

struct Straightener<'a> {
    code: &'a mut Code,
    nesting: &'a Nesting,
    stack: Vec<Finished>,
    /// By label, the edges that lead there, in the order of the stack.
    edges: Vec<Vec<Edge>>,
    copies_left: usize,
}

impl Code {
    /// Straightens the code, after which `nesting` is out of date.
    pub(super) fn straighten(&mut self, nesting: &Nesting) {
        let mut blocks = std::mem::take(&mut self.blocks);
        let sources: Vec<Vec<_>> = (blocks.iter_mut())
            .map(|block| block.phis.iter_mut().map(|phi| std::mem::take(&mut phi.sources)).collect())
            .collect();
        let edges = blocks.iter().map(|_| Vec::new()).collect();
        let mut this = Straightener { code: self, nesting, stack: Vec::new(), edges, copies_left: COPIES };
        for (block, index) in blocks.into_iter().zip(0..) {
            let arguments = |Label(target): Label| {
                let edge = nesting.predecessors(target).partition_point(|&from| from < index);
                sources[target as usize].iter().map(|sources| sources[edge]).collect()
            };
            this.add(Label(index), block, arguments);
        }
        this.finish();
    }
}

impl Straightener<'_> {
    fn edges(&mut self, label: Label) -> &mut Vec<Edge> {
        &mut self.edges[label.0 as usize]
    }

    fn top(&mut self) -> &mut Block {
        &mut self.stack.last_mut().expect("the prologue stays").block
    }

    fn is_header(&self, Label(block): Label) -> bool {
        self.nesting.loops(block).next().is_some_and(|innermost| innermost.header == block)
    }

    /// Puts a block on the stack, unless nothing leads to it. `arguments` gives those of its edge to a target.
    fn add(&mut self, label: Label, block: Block, arguments: impl Fn(Label) -> Vec<Value>) {
        if self.edges(label).is_empty() && !self.stack.is_empty() {
            return;
        }
        let Block { mut phis, nodes, mut exit, exit_site } = block;
        while self.if_convert(label).is_some() {}
        let mut is_appended = false;
        if let ([only], false) = (&self.edges[label.0 as usize][..], self.is_header(label)) {
            phis.drain(..).zip(&only.arguments).for_each(|(phi, &argument)| self.code.replace(phi.value, argument));
            is_appended = only.from + 1 == self.stack.len() && matches!(self.top().exit, Exit::Jump(_));
        }
        if !is_appended {
            self.stack.push(Finished { label, block: Block { phis, ..Block::default() } });
        }
        let nodes: Vec<_> = nodes.into_iter().filter_map(|node| self.code.simplified(node)).collect();
        if let Exit::Branch(condition, targets @ [accept, reject]) = exit {
            let condition = self.code.resolve(condition);
            exit = match self.code.as_constant(condition) {
                Some(word) => Exit::Jump(if word != 0 { accept } else { reject }),
                None => Exit::Branch(condition, targets),
            };
        }
        let (from, top) = (self.stack.len() - 1, self.top());
        top.nodes.extend(nodes);
        (top.exit, top.exit_site) = (exit, exit_site);
        for &mut target in exit.targets() {
            self.edges(target).push(Edge { from, arguments: arguments(target) });
        }
        match exit.targets().iter().find(|target| target.0 <= label.0) {
            Some(&header) => self.unroll(header),
            None => self.thread(),
        };
    }

    /// Leads the only edge into the top block on to its target, if it is empty.
    fn thread(&mut self) -> Option<()> {
        let Finished { label, block } = self.stack.last()?;
        let (Exit::Jump(target), &[Edge { from, .. }]) = (block.exit, &self.edges[label.0 as usize][..]) else {
            return None;
        };
        let (label, is_needed) = (*label, !block.nodes.is_empty() || self.is_header(*label) || self.is_header(target));
        let targets = self.stack[from].block.exit.targets();
        if is_needed || targets.contains(&target) {
            return None;
        }
        *targets.iter_mut().find(|old| **old == label)? = target;
        self.stack.pop();
        let edges = self.edges(target);
        let edge = Edge { from, ..edges.pop()? };
        edges.insert(edges.partition_point(|other| other.from < from), edge);
        Some(())
    }

    /// Reduces a selection on top of the stack whose two sides are the last two edges into `join`.
    fn if_convert(&mut self, join: Label) -> Option<()> {
        let [.., first, second] = &self.edges[join.0 as usize][..] else { return None };
        let only_way_in = |arm: usize| match (&self.edges[self.stack[arm].label.0 as usize][..], &self.stack[arm]) {
            ([only], Finished { block: Block { exit: Exit::Jump(_), phis, .. }, .. }) if phis.is_empty() => {
                Some(only.from)
            }
            _ => None,
        };
        let fork = only_way_in(second.from).filter(|_| second.from + 1 == self.stack.len())?;
        let is_triangle = first.from == fork && second.from == fork + 1;
        let is_diamond = first.from == fork + 1 && second.from == fork + 2 && only_way_in(first.from) == Some(fork);
        let Exit::Branch(mut condition, [accept, _]) = self.stack[fork].block.exit else { return None };
        let speculated = || self.stack[fork + 1..].iter().flat_map(|arm| &arm.block.nodes);
        if !is_triangle && !is_diamond || speculated().count() > MAX_SPECULATED || !speculated().all(can_speculate) {
            return None;
        }
        let mut pairs: Vec<[Value; 2]> = first.arguments.iter().zip(&second.arguments).map(|(&a, &b)| [a, b]).collect();
        pairs.as_flattened_mut().iter_mut().for_each(|argument| *argument = self.code.resolve(*argument));
        // In checked mode, a select with an undefined operand would make its whole fused step run one operation at a
        // time.
        if pairs.iter().any(|&[a, b]| a != b && (self.code.is_undefined(a) || self.code.is_undefined(b))) {
            return None;
        }
        if accept == self.stack[second.from].label {
            pairs.iter_mut().for_each(|pair| pair.reverse());
        }

        let nodes: Vec<_> = self.stack.drain(fork + 1..).flat_map(|arm| arm.block.nodes).collect();
        if self.code.is_checked {
            condition = self.append(Kind::Condition, vec![condition]);
        }
        self.top().nodes.extend(nodes);
        self.top().exit = Exit::Jump(join);
        let select =
            |[accept, reject]: [Value; 2]| self.append(Kind::Pure(Function::Select), vec![condition, accept, reject]);
        let arguments = pairs.into_iter().map(select).collect();
        let edges = self.edges(join);
        edges.truncate(edges.len() - 2);
        edges.push(Edge { from: fork, arguments });
        Some(())
    }

    /// Adds a node with one output to the top block.
    fn append(&mut self, kind: Kind, inputs: Vec<Value>) -> Value {
        let output = self.code.value(Source::Block(0));
        let node = Node { kind, inputs, outputs: vec![output], site: self.top().exit_site };
        let node = self.code.simplified(node);
        self.top().nodes.extend(node);
        self.code.resolve(output)
    }

    /// Unrolls the loop on top of the stack into the block before it, if it is a `header` that may leave the loop and
    /// at most one more block. It copies turns for as long as the condition folds, and gives up if that fails.
    fn unroll(&mut self, header: Label) -> Option<()> {
        let [entry, back] = &self.edges[header.0 as usize][..] else { return None };
        let (test, body, again) = match &self.stack[entry.from + 1..] {
            [test] => (&test.block, &[][..], header),
            [test, Finished { label, block: body @ Block { exit: Exit::Jump(_), .. } }] => {
                (&test.block, &body.nodes[..], *label)
            }
            _ => return None,
        };
        let Exit::Branch(condition, targets) = test.exit else { return None };
        let code = &mut *self.code;
        let mut turns = Turns::default();
        let mut arguments = entry.arguments.clone();
        let after = (0..=MAX_TURNS).find_map(|_| {
            turns.latest.extend(test.phis.iter().map(|phi| phi.value).zip(arguments.drain(..)));
            turns.add(code, &test.nodes);
            let size = test.phis.len() + test.nodes.len() + body.len();
            self.copies_left = self.copies_left.saturating_sub(size);
            let condition = turns.of(code, condition);
            let word =
                code.as_constant(condition).filter(|_| self.copies_left > 0 && turns.nodes.len() <= MAX_UNROLLED);
            let target = word.map(|word| targets[usize::from(word == 0)]);
            if target != Some(again) {
                return Some(target);
            }
            turns.add(code, body);
            arguments = back.arguments.iter().map(|&argument| turns.of(code, argument)).collect();
            None
        })??;

        let outputs = test.nodes.iter().flat_map(|node| node.outputs.iter().copied());
        let lasts: Vec<_> =
            test.phis.iter().map(|phi| phi.value).chain(outputs).map(|it| (it, turns.of(code, it))).collect();
        lasts.into_iter().for_each(|(value, last)| code.replace(value, last));
        let before = entry.from;
        self.stack.truncate(before + 1);
        self.top().nodes.extend(turns.nodes);
        self.top().exit = Exit::Jump(after);
        self.edges(after).last_mut()?.from = before;
        Some(())
    }

    /// Gives the code its new blocks.
    fn finish(self) {
        let mut positions = vec![0; self.edges.len()];
        self.stack.iter().zip(0..).for_each(|(finished, position)| positions[finished.label.0 as usize] = position);
        for (Finished { label, mut block }, position) in self.stack.into_iter().zip(0..) {
            block.exit.targets().iter_mut().for_each(|target| target.0 = positions[target.0 as usize]);
            for (index, phi) in block.phis.iter_mut().enumerate() {
                phi.sources = self.edges[label.0 as usize].iter().map(|edge| edge.arguments[index]).collect();
            }
            let outputs = block.nodes.iter().flat_map(|node| &node.outputs);
            for value in block.phis.iter().map(|phi| &phi.value).chain(outputs) {
                self.code.sources[value.0 as usize] = Source::Block(position);
            }
            self.code.blocks.push(block);
        }
    }
}

/// Whether a node is quick and harmless in lanes that would not have run it.
fn can_speculate(node: &Node) -> bool {
    match node.kind {
        Kind::Pure(function) => Primitive::of(function).is_some(),
        Kind::Load(_, effect) => effect == Effect::None,
        _ => false,
    }
}

/// The turns of a loop that have been copied.
#[derive(Default)]
struct Turns {
    nodes: Vec<Node>,
    /// What stands for each value of the loop in the latest turn.
    latest: HashMap<Value, Value>,
}

impl Turns {
    fn of(&self, code: &mut Code, value: Value) -> Value {
        let value = code.resolve(value);
        code.resolve(self.latest.get(&value).copied().unwrap_or(value))
    }

    fn add(&mut self, code: &mut Code, nodes: &[Node]) {
        for node in nodes {
            let inputs = node.inputs.iter().map(|&input| self.of(code, input)).collect();
            let outputs: Vec<_> = node.outputs.iter().map(|_| code.value(Source::Block(0))).collect();
            self.latest.extend(node.outputs.iter().copied().zip(outputs.iter().copied()));
            self.nodes.extend(code.simplified(Node { kind: node.kind.clone(), inputs, outputs, site: node.site }));
        }
    }
}
