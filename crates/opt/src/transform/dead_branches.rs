//! Makes a branch that can go only one way go that way.

use super::{Context, tidy};
use crate::ir::{Block, BlockId, Flow, Ir, Value};
use spirvkit_core::grammar::Op;

/// How many `OpLogicalNot` are looked through, so that many branches on one long chain take linear time.
const MOST_NEGATIONS: usize = 16;

/// Folds the branches on constants, and removes the blocks that execution cannot reach.
pub(crate) fn eliminate_dead_branches(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, flow, .. } = cx;
    let mut has_changed = false;
    for (position, block) in flow.blocks().zip(&function.blocks) {
        let selector = constant_selector(ir, ir.first_arg(block.terminator));
        if let Some(target) = only_target(ir, block.terminator, selector) {
            has_changed |= fold_branch(ir, flow, position, block, target);
        }
    }
    if has_changed {
        tidy(cx);
    }
    has_changed
}

fn constant_selector(ir: &Ir<'_>, selector: Value) -> Option<u64> {
    let chain = std::iter::successors(Some(selector), |&it| (ir.op(it) == Op::LogicalNot).then(|| ir.first_arg(it)));
    let (negations, source) = chain.take(MOST_NEGATIONS + 1).enumerate().last()?;
    Some(ir.scalar_bits(source)? ^ (negations as u64 % 2))
}

/// The label that a conditional branch or a switch must go to, given the bits of its `selector` if they are known.
pub(super) fn only_target(ir: &Ir<'_>, terminator: Value, selector: Option<u64>) -> Option<Value> {
    match (ir.op(terminator), ir.args(terminator), selector) {
        (Op::BranchConditional, &[_, accept, reject], Some(condition)) => {
            Some(if condition != 0 { accept } else { reject })
        }
        (Op::Switch, &[chooser, default, ref cases @ ..], Some(bits)) if !cases.is_empty() => {
            let width = ir.type_of(chooser).format?.width();
            let literals = ir.literals(terminator).chunks(width.div_ceil(32) as usize);
            let number = |words: &[u32]| words.iter().rfold(0, |number, &word| number << 32 | u64::from(word));
            let mut pairs = literals.zip(cases);
            Some(
                pairs
                    .find(|(words, _)| number(words) & u64::MAX >> (64 - width) == bits)
                    .map_or(default, |(_, &to)| to),
            )
        }
        (Op::BranchConditional | Op::Switch, &[_, first, ref others @ ..], _) if !others.is_empty() => {
            others.iter().all(|&other| other == first).then_some(first)
        }
        _ => None,
    }
}

/// Makes `block` go to `target` alone, if the structure allows it. The caller then [tidies](tidy) the function, which
/// also removes the merge instruction where it can.
pub(super) fn fold_branch(ir: &mut Ir<'_>, flow: &Flow, position: BlockId, block: &Block, target: Value) -> bool {
    // A loop must keep its back edge.
    let is_lost_back_edge = |&to: &BlockId| to <= position && flow.is_loop_header(to) && to != ir.block_of(target);
    if !flow.is_regular || !flow.is_reachable(position) || flow.successors(position).iter().any(is_lost_back_edge) {
        return false;
    }
    if ir.op(block.terminator) == Op::Switch && block.merge != Value::NONE {
        let selector = ir.first_arg(block.terminator);
        let zero = ir.scalar_constant(ir[selector].ty, 0);
        ir.rewrite(block.terminator, Op::Switch, &[zero, target], &[]);
    } else {
        ir.rewrite(block.terminator, Op::Branch, &[target], &[]);
    }
    true
}
