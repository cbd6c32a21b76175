//! Common subexpression elimination, loop-invariant code motion and dead code elimination.
//!
//! One sweep over the blocks does the first two. A node without effects moves to the block before the outermost loop
//! that computes none of its inputs. It is then looked up by its function and its inputs, as in value numbering, and
//! gives way to an earlier equal node that dominates it. Dead code goes by mark and sweep, from branches and nodes with
//! effects. Each step that is saved is a pass over all lanes.

use super::{Code, Effect, Exit, Kind, Nesting, Source, Value};
use crate::machine::Access;
use crate::operations::Function;
use hashbrown::HashMap;

/// What gives the same outputs whenever it has the same inputs.
#[derive(PartialEq, Eq, Hash)]
enum Repeatable {
    Function(Function),
    ConstantLoad(Access),
}

impl Code {
    pub(super) fn optimise(&mut self, nesting: &Nesting) {
        self.share_and_hoist(nesting);
        self.rewrite_uses(nesting, |code, value, _| code.resolve(value));
        self.drop_unused();
    }

    /// Reuses what is already computed, and moves out of each loop what does not change in it.
    fn share_and_hoist(&mut self, nesting: &Nesting) {
        let mut computed: HashMap<(Repeatable, Vec<Value>), Vec<Value>> = HashMap::new();
        for block in 0..self.blocks.len() as u32 {
            for node in std::mem::take(&mut self.blocks[block as usize].nodes) {
                let Some(node) = self.simplified(node) else { continue };
                let mut home = block;
                if node.kind.effect() == Effect::None {
                    let latest = node.inputs.iter().map(|&input| self.block_of(input)).max().unwrap_or(0);
                    let outermost = nesting.loops(block).take_while(|around| around.header > latest).last();
                    home = outermost.map_or(block, |around| around.header - 1);
                }
                let key = match node.kind {
                    Kind::Pure(function) => Some(Repeatable::Function(function)),
                    Kind::Load(load, Effect::None) => Some(Repeatable::ConstantLoad(load.access)),
                    _ => None,
                };
                if let Some(key) = key {
                    let earlier = computed.entry((key, node.inputs.clone())).or_default();
                    let is_at_hand = |at: u32| {
                        nesting.dominators.dominates(at, home)
                            && nesting.loops(at).next().is_none_or(|it| it.contains(home))
                    };
                    if earlier.first().is_some_and(|&value| is_at_hand(self.block_of(value))) {
                        node.outputs.iter().zip(earlier).for_each(|(&output, value)| self.replace(output, *value));
                        continue;
                    }
                    earlier.clone_from(&node.outputs);
                }
                node.outputs.iter().for_each(|output| self.sources[output.0 as usize] = Source::Block(home));
                self.blocks[home as usize].nodes.push(node);
            }
        }
    }

    pub(super) fn drop_unused(&mut self) {
        let mut needs: Vec<&[Value]> = vec![&[]; self.sources.len()];
        let mut wanted = Vec::new();
        for block in &self.blocks {
            block.phis.iter().for_each(|phi| needs[phi.value.0 as usize] = &phi.sources);
            for node in &block.nodes {
                node.outputs.iter().for_each(|output| needs[output.0 as usize] = &node.inputs);
                if node.kind.effect() == Effect::Acts {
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
            block.nodes.retain(|node| {
                node.kind.effect() == Effect::Acts || node.outputs.iter().any(|output| is_used[output.0 as usize])
            });
        }
    }
}
