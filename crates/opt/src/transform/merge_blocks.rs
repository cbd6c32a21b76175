//! Block merging: joins a block to its only successor, if it is that block's only predecessor.
//!
//! A merge block or a continue target can be joined too, and the joined block then takes its role.

use super::{Context, tidy};
use crate::ir::{Block, BlockId, Class, Flow, Ir, Value};
use spirvkit_core::grammar::Op;

/// Joins every pair of blocks that can be.
pub(crate) fn merge_blocks(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, flow, .. } = cx;
    if !flow.is_regular {
        return false;
    }
    let mut has_changed = false;
    for first in flow.blocks().filter(|&block| flow.is_reachable(block)) {
        let mut is_declared = flow.nest(first).is_declared();
        while let Some(next) = joinable(ir, flow, &function.blocks, first, is_declared) {
            let Block { label, body, merge, terminator, .. } = std::mem::take(&mut function.blocks[next as usize]);
            let block = &mut function.blocks[first as usize];
            block.body.extend(body);
            block.merge = merge.some().unwrap_or(block.merge);
            block.terminator = terminator;
            ir.replace(label, block.label);
            is_declared |= flow.nest(next).is_declared();
            has_changed = true;
        }
    }
    if has_changed {
        function.blocks.retain(|block| block.label != Value::NONE);
        tidy(cx);
    }
    has_changed
}

/// The block that can be joined to the end of `first`. `is_declared` says whether a header names `first` by now.
fn joinable(ir: &Ir<'_>, flow: &Flow, blocks: &[Block], first: BlockId, is_declared: bool) -> Option<BlockId> {
    let block = &blocks[first as usize];
    if ir.op(block.terminator) != Op::Branch {
        return None;
    }
    let position = ir.block_of(ir.first_arg(block.terminator));
    if position <= first || flow.predecessors(position).len() != 1 {
        return None;
    }
    let (next, role) = (&blocks[position as usize], flow.nest(position));
    let is_loop_header = block.merge != Value::NONE;
    let can_end_header =
        next.merge == Value::NONE && matches!(ir.op(next.terminator), Op::Branch | Op::BranchConditional);
    let can_join = match (role.merge_of, role.continue_of) {
        (None, None) => !is_loop_header || can_end_header,
        // The loop becomes one block, which is its own continue target.
        (None, Some(header)) if header == first => can_end_header && flow.successors(position).contains(&header),
        (None, Some(header)) => !is_declared && !is_loop_header && flow.nest(first).parent == Some(header),
        (Some(_), None) => {
            let is_arm = matches!(*flow.predecessors(first), [source] if !is_switch(flow, source));
            !is_declared && !is_loop_header && is_arm && block.body.iter().all(|&inst| ignores_convergence(ir, inst))
        }
        (Some(_), Some(_)) => false,
    };
    can_join.then_some(position)
}

fn is_switch(flow: &Flow, block: BlockId) -> bool {
    matches!(flow.merge(block), Some(spirvkit_core::flow::Merge::Switch(_)))
}

/// Whether `inst` does the same after invocations have met again at a merge block as it did before.
fn ignores_convergence(ir: &Ir<'_>, inst: Value) -> bool {
    match ir[inst].class {
        Class::Pure | Class::Debug => true,
        Class::Load | Class::Store => {
            !ir.is_synchronised(ir.first_arg(inst)) && ir.space(ir.first_arg(inst)) != crate::ir::Space::Workgroup
        }
        _ => false,
    }
}
