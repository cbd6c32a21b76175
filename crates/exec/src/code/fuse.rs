//! Gathers the simple arithmetic of each block into groups, which each run as one [`Fused`](crate::operations::Fused) step.
//!
//! It is a list scheduler. Nodes that can be fused are held back until another node needs one of their results. Those
//! that are likely to be uniform make groups of their own, since such a group runs once and not for each tile.

use super::accumulate::Compiled;
use super::{Code, Kind, Nesting, Node, Source, Value};
use crate::machine::Input;
use crate::operations::Primitive;
use hashbrown::HashSet;
use spirvkit_core::grammar::BuiltIn;

/// The most nodes in a group.
const MAX_MEMBERS: usize = 128;
/// How many fresh rows a group may wait for. With more, the first would have left the cache before it runs.
const MAX_FRESH_ROWS: usize = 6;

/// Nodes that run as one step. Its outputs are their results, then temporaries, and in checked mode their other values, so
/// that they can also run one by one.
pub(crate) struct Group {
    pub(super) members: Vec<Node>,
    /// The inputs and then the outputs of that step, as the members know them.
    pub(super) operands: Vec<Value>,
    pub(super) compiled: Compiled,
}

/// Nodes that are held back.
#[derive(Default)]
struct Pending {
    nodes: Vec<Node>,
    outputs: HashSet<Value>,
    fresh_rows: usize,
}

struct Scheduler<'a> {
    code: &'a mut Code,
    block: u32,
    /// By value, how often it is used, and whether it is likely to be the same in all lanes.
    uses: &'a [u32],
    is_uniform: &'a [bool],
    uniform: Pending,
    varying: Pending,
    /// The rows that other nodes have made, and that no group has taken yet.
    fresh: HashSet<Value>,
    scheduled: Vec<Node>,
}

impl Code {
    pub(super) fn fuse(&mut self, nesting: &Nesting) {
        let mut uses = vec![0; self.sources.len()];
        self.rewrite_uses(nesting, |_, value, _| {
            uses[value.0 as usize] += 1;
            value
        });
        let is_uniform = self.guess_uniformity(nesting);
        for block in 0..self.blocks.len() {
            let nodes = std::mem::take(&mut self.blocks[block].nodes);
            let (uniform, varying, fresh, scheduled) = Default::default();
            let mut scheduler = Scheduler {
                code: self,
                block: block as u32,
                uses: &uses,
                is_uniform: &is_uniform,
                uniform,
                varying,
                fresh,
                scheduled,
            };
            nodes.into_iter().for_each(|node| scheduler.add(node));
            scheduler.release(false);
            self.blocks[block].nodes = scheduler.scheduled;
        }
    }

    /// By value, whether it is likely to be uniform. A wrong guess only costs time.
    fn guess_uniformity(&self, nesting: &Nesting) -> Vec<bool> {
        let is_given = |source: &Source| match source {
            Source::Input(input) => matches!(input, Input::BuiltIn(BuiltIn::NumWorkgroups, _)),
            _ => true,
        };
        let mut is_uniform: Vec<_> = self.sources.iter().map(is_given).collect();
        // Each pass carries what is found through one more back edge.
        for _ in 0..3 {
            for (block, index) in self.blocks.iter().zip(0..) {
                let is_header = nesting.loops(index).next().is_some_and(|innermost| innermost.header == index);
                let all =
                    |values: &[Value], is_uniform: &[bool]| values.iter().all(|value| is_uniform[value.0 as usize]);
                for phi in &block.phis {
                    is_uniform[phi.value.0 as usize] = is_header && all(&phi.sources, &is_uniform);
                }
                for node in &block.nodes {
                    let follows_inputs = !matches!(node.kind, Kind::Other(..) | Kind::Atomic(_) | Kind::Read(..));
                    let are_uniform = follows_inputs && all(&node.inputs, &is_uniform);
                    node.outputs.iter().for_each(|output| is_uniform[output.0 as usize] = are_uniform);
                }
            }
        }
        is_uniform
    }
}

fn can_fuse(node: &Node) -> bool {
    match node.kind {
        Kind::Pure(function) => Primitive::of(function).is_some(),
        Kind::Mark(_) | Kind::Alarm(_) | Kind::Condition => true,
        _ => false,
    }
}

impl Scheduler<'_> {
    fn add(&mut self, node: Node) {
        let is_uniform = node.inputs.iter().all(|input| self.is_uniform[input.0 as usize]);
        if can_fuse(&node) {
            let pending = if is_uniform { &mut self.uniform } else { &mut self.varying };
            pending.fresh_rows += node.inputs.iter().filter(|input| self.fresh.remove(*input)).count();
            pending.outputs.extend(&node.outputs);
            pending.nodes.push(node);
            if pending.nodes.len() == MAX_MEMBERS {
                self.release(is_uniform);
            }
            return;
        }
        let needs = |pending: &Pending| node.inputs.iter().any(|input| pending.outputs.contains(input));
        if needs(&self.varying) || self.varying.fresh_rows >= MAX_FRESH_ROWS {
            self.release(false);
        } else if needs(&self.uniform) {
            self.release(true);
        }
        self.fresh.extend(node.outputs.iter().filter(|output| !self.is_uniform[output.0 as usize]));
        self.scheduled.push(node);
    }

    /// Schedules the uniform nodes that are held back, and then the others unless `only_uniform`.
    fn release(&mut self, only_uniform: bool) {
        let uniform = std::mem::take(&mut self.uniform);
        self.schedule(uniform);
        if !only_uniform {
            let varying = std::mem::take(&mut self.varying);
            self.schedule(varying);
        }
    }

    fn schedule(&mut self, Pending { nodes: members, outputs: made, .. }: Pending) {
        if members.len() < 2 {
            return self.scheduled.extend(members);
        }
        let read = || members.iter().flat_map(|member| member.inputs.iter().copied());
        let mut seen = made;
        let inputs: Vec<_> = read().filter(|&input| seen.insert(input)).collect();
        let is_result =
            |&value: &Value| read().filter(|&input| input == value).count() < self.uses[value.0 as usize] as usize;
        let (mut outputs, inner): (Vec<_>, Vec<_>) =
            members.iter().flat_map(|member| member.outputs.iter().copied()).partition(is_result);
        let compiled = Compiled::new(&members, &inputs, &outputs);
        let site = members[0].site;
        outputs.extend((0..compiled.temporaries).map(|_| self.code.value(Source::Block(self.block))));
        if self.code.is_checked {
            outputs.extend(inner);
        }
        let group = Group { members, operands: [&inputs[..], &outputs].concat(), compiled };
        self.scheduled.push(Node { kind: Kind::Group(group.into()), inputs, outputs, site });
    }
}
