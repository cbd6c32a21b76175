//! The cases of a switch, and falling through from one to another.
//!
//! One pass in reverse post-order gives each block the case that it belongs to, from its immediate dominator. A branch
//! from a case to another child of the switch's header in the dominator tree is then a fall-through.

use super::structure::Structure;
use crate::prelude::*;
use spirvkit_core::flow::{Construct, ConstructKind, Edges};
use std::num::NonZeroU32;

rules! {
    /// Each target of a switch is its merge block or starts a case inside it. A case ends by breaking, by continuing,
    /// or by falling through to the start of another.
    CASE = "flow.case",
        fix "Give the case a block of its own that branches on, and join cases only at the merge block.";
    /// A case falls through to at most one other, and at most one falls through to it. That one comes next in the
    /// `OpSwitch`, unless the default lies between them.
    FALL_THROUGH = "flow.fall-through", fix "List the cases in the order in which they fall through.";
}

/// What is known of one block.
#[derive(Clone, Copy, Default)]
struct Standing {
    /// The outermost of its structural dominators that reaches it by real branches, or itself. Two blocks with
    /// different origins are joined only by the edges that merge instructions declare.
    origin: u32,
    /// The first block of the case or branch that it is in: its dominator just below the enclosing header.
    arm: u32,
    is_case: bool,
    /// For a case, the case that it falls through to. The function's first block is never one.
    falls_to: Option<NonZeroU32>,
    is_fallen_into: bool,
}

pub(super) fn check(structure: Structure) -> Check {
    let Structure { body, dominators, constructs } = structure;
    let switches = constructs.all().iter().filter(|construct| construct.kind == ConstructKind::Switch);
    if switches.clone().next().is_none() {
        return Ok(());
    }
    let mut blocks: Vec<_> = body.graph.blocks().map(|origin| Standing { origin, ..Standing::default() }).collect();
    for &Construct { header, merge, .. } in switches.clone() {
        for &case in body.graph.successors(header, Edges::Branches).iter().filter(|&&case| case != merge) {
            if dominators.immediate(case) != Some(header) {
                return Err(body.bad_branch(&CASE, header, case, "which cannot be a case: it is outside the switch"));
            }
            blocks[case as usize].is_case = true;
        }
    }
    let origin = |blocks: &[Standing], block: u32| blocks[block as usize].origin;
    for source in dominators.order().reverse_post_order() {
        let Some(above) = dominators.immediate(source) else {
            body.graph.successors(source, Edges::Branches).iter().for_each(|&it| blocks[it as usize].origin = 0);
            continue;
        };
        let starts_arm = constructs.around(source).is_some_and(|around| around.header == above);
        let case = if starts_arm { source } else { blocks[above as usize].arm };
        blocks[source as usize].arm = case;
        let own_origin = origin(&blocks, source);
        let switch = constructs.innermost(source).filter(|it| it.kind == ConstructKind::Switch && it.header != source);
        // Like spirv-val, this overlooks the blocks of a case that no branch leads to.
        let switch = switch.filter(|_| blocks[case as usize].is_case && origin(&blocks, case) == own_origin);
        for &target in body.graph.successors(source, Edges::Branches) {
            let Some(above) = dominators.immediate(target) else { continue };
            if origin(&blocks, above) == own_origin {
                blocks[target as usize].origin = own_origin;
            }
            if switch.is_some_and(|switch| switch.header == above && switch.merge != target) {
                let in_case = |fault: Fault| fault.related(body.label(case), "the case starts here");
                fall_through(structure, &mut blocks, case, source, target).map_err(in_case)?;
            }
        }
    }
    switches.into_iter().try_for_each(|switch| listed_in_order(structure, &blocks, switch.header))
}

fn fall_through(structure: Structure, blocks: &mut [Standing], case: u32, source: u32, target: u32) -> Check {
    let body = structure.body;
    if !blocks[target as usize].is_case {
        let fault = body.bad_branch(&CASE, source, target, "which is neither in its case nor the start of another");
        let other = body.graph.predecessors(target, Edges::Branches).iter().find(|&&other| other != source);
        return Err(fault.related(other.map_or(Inst::MISSING, |&other| body.label(other)), "this branches there too"));
    }
    match std::mem::replace(&mut blocks[case as usize].falls_to, NonZeroU32::new(target)).map(u32::from) {
        Some(other) if other != target => {
            let problem = format!("but its case also falls through to {}", body.id(other));
            Err(body.bad_branch(&FALL_THROUGH, source, target, problem))
        }
        None if std::mem::replace(&mut blocks[target as usize].is_fallen_into, true) => {
            Err(body.bad_branch(&FALL_THROUGH, source, target, "which another case also falls through to"))
        }
        _ => Ok(()),
    }
}

fn listed_in_order(structure: Structure, blocks: &[Standing], header: u32) -> Check {
    let body = structure.body;
    let switch = structure.body.terminator(header);
    let falls_to = |case: u32| blocks[case as usize].falls_to.map(u32::from);
    let mut cases = body.cx.target_words(switch).filter_map(|word| Some((word, body.target(switch, word)?))).peekable();
    // A default without a literal has no place in the list. So a case that falls into it must be listed just before the
    // case that the default falls into.
    let unlisted = cases.next().map(|(_, default)| default).filter(|&default| cases.clone().all(|it| it.1 != default));
    while let Some((word, case)) = cases.next() {
        let next = cases.peek().map(|&(_, next)| next);
        let wanted = falls_to(case).and_then(|to| if Some(to) == unlisted { falls_to(to) } else { Some(to) });
        if let Some(wanted) = wanted.filter(|&wanted| next != Some(case) && next != Some(wanted)) {
            let (from, to) = (body.id(case), body.id(wanted));
            return Err(fault!(
                FALL_THROUGH,
                switch.at(word),
                "case {from} falls through to {to}, which is not listed next"
            ));
        }
    }
    Ok(())
}
