//! Removes the constructs that have nothing left to choose: a selection whose branch has been folded, and a switch
//! with only a default, such as inlining and unrolling leave.
//!
//! Such a construct may still be needed, because an early exit may only go to the merge block of a construct. If all
//! the exits belong to one selection, that takes the merge block over.

use crate::ir::{BlockId, Flow, Function, Ir};
use spirvkit_core::flow::Merge;
use spirvkit_core::grammar::Op;

/// Returns whether any construct has changed.
pub(super) fn dissolve_constructs(ir: &mut Ir<'_>, function: &mut Function, flow: &Flow) -> bool {
    let mut has_changed = false;
    for header in flow.blocks().filter(|&block| flow.is_reachable(block)) {
        let terminator = function.blocks[header as usize].terminator;
        let heir = match flow.merge(header) {
            Some(Merge::Selection(merge)) if ir.op(terminator) == Op::Branch => first_early_exit(flow, header, merge),
            Some(Merge::Switch(merge)) if flow.is_regular && flow.successors(header).len() == 1 => {
                let Some(heir) = heir_of_switch(flow, header, merge) else { continue };
                let target = ir.targets(terminator)[0];
                ir.rewrite(terminator, Op::Branch, &[target], &[]);
                heir
            }
            _ => continue,
        };
        let declaration = std::mem::take(&mut function.blocks[header as usize].merge);
        if let Some(heir) = heir {
            let heir = &mut function.blocks[heir as usize];
            match heir.merge.some() {
                // The heir keeps its own selection control.
                Some(own) => ir.args_mut(own)[0] = ir.first_arg(declaration),
                None => heir.merge = declaration,
            }
        }
        has_changed = true;
    }
    has_changed
}

/// The blocks that are directly in the construct from `header` to `merge`, which has one way in, as they run.
fn spine(flow: &Flow, header: BlockId, merge: BlockId) -> impl Iterator<Item = BlockId> {
    let inside = move |from: BlockId| flow.successors(from).iter().copied().find(|&to| from < to && to < merge);
    std::iter::successors(inside(header), move |&block| flow.merge(block).map(Merge::block).or_else(|| inside(block)))
}

/// Whether `block` chooses between the rest of the construct and its `merge` block, without a selection of its own.
fn exits_early(flow: &Flow, block: BlockId, merge: BlockId) -> bool {
    let targets = flow.successors(block);
    flow.merge(block).is_none()
        && targets.contains(&merge)
        && targets.iter().any(|&target| block < target && target < merge)
}

fn first_early_exit(flow: &Flow, header: BlockId, merge: BlockId) -> Option<BlockId> {
    spine(flow, header, merge).find(|&block| exits_early(flow, block, merge))
}

/// Whether the switch at `header` can go, and which block must then become the header for `merge`.
fn heir_of_switch(flow: &Flow, header: BlockId, merge: BlockId) -> Option<Option<BlockId>> {
    // An ending is an exit that is the last thing in the construct `parent`.
    let is_ending = |exit: BlockId, parent: BlockId| {
        let has_other_way = flow.successors(exit).iter().any(|&to| to != merge && exit < to && to < merge);
        flow.nest(exit).parent == Some(parent) && flow.merge(exit).is_none() && !has_other_way
    };
    let exits = flow.predecessors(merge);
    let first = match *exits {
        [] => return Some(None),
        [only] if only == header || is_ending(only, header) => return Some(None),
        [first, ..] => first,
    };
    let heir = spine(flow, header, merge).take_while(|&block| block <= first).last()?;
    let can_inherit = match flow.merge(heir) {
        None => exits_early(flow, heir, merge) && exits[1..].iter().all(|&exit| is_ending(exit, header)),
        // What follows the selection becomes the end of its one arm that goes on.
        Some(Merge::Selection(join)) => {
            let is_fine = |&exit: &BlockId| exit == heir || is_ending(exit, if exit < join { heir } else { header });
            flow.successors(heir).len() == 2
                && flow.predecessors(join).len() <= 1
                && exits.iter().all(is_fine)
                && flow.predecessors(join).iter().all(|&last| last == heir || flow.successors(last).len() == 1)
        }
        Some(_) => false,
    };
    can_inherit.then_some(Some(heir))
}
