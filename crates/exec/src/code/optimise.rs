//! Makes fewer steps: every one saved is a pass over all lanes.

use super::{Code, Effect, Exit, Kind, Nesting, Node, Source, Value};
use crate::operations::Function;
use hashbrown::HashMap;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;

impl Code {
    pub(super) fn optimise(&mut self, nesting: &Nesting) {
        self.simplify_and_hoist(nesting);
        self.rewrite_uses(nesting, |code, value, _| code.resolve(value));
        self.drop_unused();
        self.fuse(nesting);
        self.drop_unused();
    }

    /// Folds constants, reuses what is already computed, and moves out of each loop what does not change in it.
    fn simplify_and_hoist(&mut self, nesting: &Nesting) {
        let mut computed: HashMap<(Function, Vec<Value>), Vec<Value>> = HashMap::new();
        for block in 0..self.blocks.len() as u32 {
            for mut node in std::mem::take(&mut self.blocks[block as usize].nodes) {
                node.inputs.iter_mut().for_each(|input| *input = self.resolve(*input));
                let mut home = block;
                if matches!(node.kind, Kind::Pure(_) | Kind::Other(_, Effect::None) | Kind::Load(_, Effect::None)) {
                    let latest = node.inputs.iter().map(|&input| self.block_of(input)).max().unwrap_or(0);
                    let outermost = nesting.loops(block).take_while(|around| around.header > latest).last();
                    home = outermost.map_or(block, |around| around.header - 1);
                }
                let mut known = self.simplify(&mut node);
                if let (Kind::Pure(function), None) = (&node.kind, &known) {
                    let earlier = computed.entry((*function, node.inputs.clone())).or_default();
                    let is_at_hand = |at: u32| {
                        nesting.dominators.dominates(at, home)
                            && nesting.loops(at).next().is_none_or(|it| it.contains(home))
                    };
                    if earlier.first().is_some_and(|&value| is_at_hand(self.block_of(value))) {
                        known = Some(earlier.clone());
                    } else {
                        earlier.clone_from(&node.outputs);
                    }
                }
                if let Some(known) = known {
                    node.outputs.iter().zip(known).for_each(|(&output, value)| self.replace(output, value));
                } else {
                    node.outputs.iter().for_each(|output| self.sources[output.0 as usize] = Source::Block(home));
                    self.blocks[home as usize].nodes.push(node);
                }
            }
        }
    }

    /// The outputs of `node`, if they are known without it. Otherwise it may become a cheaper one.
    fn simplify(&mut self, node: &mut Node) -> Option<Vec<Value>> {
        let Kind::Pure(function) = node.kind else { return None };
        if let Some(words) = node.inputs.iter().map(|&input| self.as_constant(input)).collect::<Option<Vec<_>>>() {
            let bits = function.kernel()?.apply_to_words(&words);
            return Some([bits as u32, (bits >> 32) as u32].map(|word| self.constant(word)).into());
        }
        match (function, &node.inputs[..]) {
            (Function::Select, &[condition, accept, reject]) => {
                Some(vec![if self.as_constant(condition)? != 0 { accept } else { reject }])
            }
            (Function::Core(Op::UConvert | Op::SConvert, Format::Int(64), Format::Int(32)), &[low, _]) => {
                Some(vec![low])
            }
            (Function::Core(Op::UConvert, Format::Int(..=32), Format::Int(32 | 64)), &[low]) => {
                Some(vec![low, self.constant(0)])
            }
            (Function::Core(op, format @ Format::Int(..=32), _), &[a, b]) => {
                let (op, operand) = match (op, self.as_constant(b)?) {
                    (Op::IAdd | Op::ISub | Op::BitwiseOr, 0) | (Op::IMul | Op::UDiv, 1) => return Some(vec![a]),
                    (Op::UDiv, power) if power.is_power_of_two() => (Op::ShiftRightLogical, power.ilog2()),
                    (Op::UMod | Op::SMod, power) if power.is_power_of_two() && power.ilog2() + 1 < format.width() => {
                        (Op::BitwiseAnd, power - 1)
                    }
                    _ => return None,
                };
                (node.kind, node.inputs[1]) = (Kind::Pure(Function::Core(op, format, format)), self.constant(operand));
                None
            }
            _ => None,
        }
    }

    fn drop_unused(&mut self) {
        let mut needs: Vec<&[Value]> = vec![&[]; self.sources.len()];
        let mut wanted = Vec::new();
        for block in &self.blocks {
            block.phis.iter().for_each(|phi| needs[phi.value.0 as usize] = &phi.sources);
            for node in &block.nodes {
                node.outputs.iter().for_each(|output| needs[output.0 as usize] = &node.inputs);
                if node.acts() {
                    wanted.extend(&node.inputs);
                }
            }
            if let Exit::Branch(condition, _) = block.exit {
                wanted.push(condition);
            }
        }
        let mut is_used = vec![false; self.sources.len()];
        while let Some(Value(value)) = wanted.pop() {
            if !std::mem::replace(&mut is_used[value as usize], true) {
                wanted.extend(needs[value as usize]);
            }
        }
        for block in &mut self.blocks {
            block.phis.retain(|phi| is_used[phi.value.0 as usize]);
            block.nodes.retain(|node| node.acts() || node.outputs.iter().any(|output| is_used[output.0 as usize]));
        }
    }

    /// Lets an operation also do the one that feeds only it, where there is a function for the pair.
    fn fuse(&mut self, nesting: &Nesting) {
        let mut uses = vec![0u32; self.sources.len()];
        self.rewrite_uses(nesting, |_, value, _| {
            uses[value.0 as usize] += 1;
            value
        });
        for block in &mut self.blocks {
            let mut feeders: HashMap<Value, (Function, [Value; 2])> = HashMap::new();
            for node in &mut block.nodes {
                let (&Kind::Pure(outer), &[a, b], &[output]) = (&node.kind, &node.inputs[..], &node.outputs[..]) else {
                    continue;
                };
                let fused = [(b, a), (a, b)].into_iter().find_map(|(fed, other)| {
                    let &(inner, [x, y]) = feeders.get(&fed)?;
                    Some((Function::fused(inner, outer)?, vec![x, y, other]))
                });
                if let Some((function, inputs)) = fused {
                    (node.kind, node.inputs) = (Kind::Pure(function), inputs);
                } else if uses[output.0 as usize] == 1 {
                    feeders.insert(output, (outer, [a, b]));
                }
            }
        }
    }
}

impl Node {
    fn acts(&self) -> bool {
        matches!(
            self.kind,
            Kind::Other(_, Effect::Acts) | Kind::Load(_, Effect::Acts) | Kind::Write(..) | Kind::Reset(_)
        )
    }
}
