//! The order and depth at which a function's blocks read best.
//!
//! One depth-first search gives both. It follows a header's merge block first and its branches last, so that in reverse
//! postorder each construct comes before its merge block. A block's depth is set by the first edge that names it. This
//! does not use the shared control-flow graph, since the text must match `spirv-dis` on invalid functions too.

use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Module, Value};
use std::ops::Range;

/// The deepest level, which is just past the specification's limit on nesting. Without a limit the text could grow as
/// the square of the module.
const DEEPEST: usize = 3 * 1024;

/// A label and the instructions up to the next one, whether or not they form a valid block.
pub(super) struct Block {
    pub(super) insts: Range<u32>,
    /// Two levels for each construct that it is in, and one for a continue target. Unreachable blocks have none.
    pub(super) level: Option<usize>,
}

/// Sets each block's level, and returns their indices in reverse postorder, followed by the unreachable ones.
pub(super) fn arrange(module: &Module<'_>, blocks: &mut [Block]) -> Vec<usize> {
    enum Visit {
        Enter(usize),
        Leave(usize),
    }
    let labels = blocks.iter().map(|block| module.inst(block.insts.start).id(word::RESULT_WITHOUT_TYPE));
    let indices: HashMap<Id, usize> = labels.zip(0..).collect();
    let mut order = Vec::with_capacity(blocks.len());
    let mut entered = vec![false; blocks.len()];
    let mut stack = vec![Visit::Enter(0)];
    let mut edges = Vec::new();
    while let Some(visit) = stack.pop() {
        match visit {
            Visit::Leave(index) => order.push(index),
            Visit::Enter(index) if entered[index] => {}
            Visit::Enter(index) => {
                entered[index] = true;
                stack.push(Visit::Leave(index));
                let level = *blocks[index].level.get_or_insert(0);
                list_edges(module, &blocks[index].insts, &mut edges);
                let targets = edges.iter().filter_map(|(label, deeper)| Some((*indices.get(label)?, deeper)));
                // A merge block or continue target keeps that role's level, even if it is also a branch's target.
                for (target, deeper) in targets.clone().rev() {
                    blocks[target].level.get_or_insert(DEEPEST.min(level + deeper));
                }
                stack.extend(targets.map(|(target, _)| Visit::Enter(target)));
            }
        }
    }
    order.reverse();
    order.extend((0..blocks.len()).filter(|&index| !entered[index]));
    order
}

/// The block's successors, then its continue target and its merge block, each with how many levels deeper it lies.
fn list_edges(module: &Module<'_>, insts: &Range<u32>, edges: &mut Vec<(Id, usize)>) {
    let mut from_end = module.instructions_in(insts.start + 1..insts.end).rev();
    let (branch, merge) = (from_end.next(), from_end.next());
    let merge = merge.filter(|merge| merge.op().is_merge());
    edges.clear();
    if let Some(branch) = branch.filter(|branch| branch.op().is_branch()) {
        let is_plain = branch.op() == Op::Branch;
        let deeper = if is_plain && merge.is_none() { 0 } else { 2 };
        // Any other branch starts with its condition or selector.
        for operand in module.operands(branch).skip(usize::from(!is_plain)) {
            if let Value::Id(label) = operand.value {
                edges.push((label, deeper));
            }
        }
    }
    edges.extend(
        merge.filter(|merge| merge.op() == Op::LoopMerge).map(|merge| (merge.id(word::LoopMerge::CONTINUE_TARGET), 1)),
    );
    edges.extend(merge.map(|merge| (merge.id(word::SelectionMerge::MERGE_BLOCK), 0)));
}
