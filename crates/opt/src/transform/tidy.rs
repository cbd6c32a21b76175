//! Restores the canonical form of a function after its edges have changed.
//!
//! In that form the blocks are in structured order, and a phi has one pair for each predecessor, in their order. A
//! block that execution cannot reach stays only if a header names it, and is empty. Along an edge from such a block
//! a phi keeps its own value, which unlike `OpUndef` suits every type.

use super::Context;
use super::dissolve::dissolve_constructs;
use crate::ir::{BlockId, Flow, Function, Ir, Value, Values};
use spirvkit_core::grammar::Op;

/// Analyses the control flow of the function again, and brings it into canonical form.
pub(crate) fn tidy(cx: &mut Context<'_>) {
    let Context { ir, function, flow, .. } = cx;
    ir.resolve_all(function);
    flow.compute(ir, function);
    while empty_unreachable_blocks(ir, function, flow) || dissolve_constructs(ir, function, flow) {
        flow.compute(ir, function);
    }
    for block in flow.blocks() {
        mend_phis(ir, function, flow, block);
    }
    ir.resolve_all(function);
}

/// Returns whether any edge has changed.
fn empty_unreachable_blocks(ir: &mut Ir<'_>, function: &mut Function, flow: &Flow) -> bool {
    let mut has_changed = false;
    for position in flow.blocks().filter(|&block| !flow.is_reachable(block)) {
        let header = flow.nest(position).continue_of.filter(|&header| header != position);
        let header_label = header.map(|header| function.blocks[header as usize].label);
        let block = &mut function.blocks[position as usize];
        block.phis.clear();
        block.body.clear();
        if header.is_none() && flow.continues_around(position) {
            // A continue construct must lead to its back edge, even through blocks that never run.
            if matches!(ir.op(block.terminator), Op::BranchConditional | Op::Switch) {
                let selector_type = ir[ir.first_arg(block.terminator)].ty;
                ir.args_mut(block.terminator)[0] = ir.undef(selector_type);
            }
            continue;
        }
        let op = if header.is_some() { Op::Branch } else { Op::Unreachable };
        if ir.op(block.terminator) != op
            || ir.args(block.terminator) != header_label.as_slice()
            || block.merge != Value::NONE
        {
            ir.rewrite(block.terminator, op, header_label.as_slice(), &[]);
            block.merge = Value::NONE;
            has_changed = true;
        }
    }
    has_changed
}

/// Gives each phi of `block` a pair for each predecessor, and replaces it if they all bring one value. Along a new
/// edge it is undefined.
fn mend_phis(ir: &mut Ir<'_>, function: &mut Function, flow: &Flow, block: BlockId) {
    let mut phis = std::mem::take(&mut function.blocks[block as usize].phis);
    let predecessors = flow.predecessors(block);
    let label = |block: BlockId| function.blocks[block as usize].label;
    phis.retain(|&phi| {
        let is_in_place = |(&[value, from], &predecessor): (&[Value; 2], &BlockId)| {
            from == label(predecessor) && (value == phi || flow.is_reachable(predecessor))
        };
        let pairs = ir.incoming(phi);
        if pairs.len() != predecessors.len() || !pairs.iter().zip(predecessors).all(is_in_place) {
            let mut args: Values = predecessors.iter().flat_map(|&from| [Value::NONE, label(from)]).collect();
            for &[value, from] in pairs {
                // The position of a block that is gone is stale, so its label is compared too.
                if let Some(at) =
                    predecessors.binary_search(&ir.block_of(from)).ok().filter(|at| args[2 * at + 1] == from)
                {
                    args[2 * at] = value;
                }
            }
            for (pair, &from) in args.chunks_mut(2).zip(predecessors) {
                if !flow.is_reachable(from) {
                    pair[0] = phi;
                } else if pair[0] == Value::NONE {
                    pair[0] = ir.placeholder(ir[phi].ty);
                }
            }
            ir.set_args(phi, &args);
        }
        !replace_if_trivial(ir, phi)
    });
    function.blocks[block as usize].phis = phis;
}

/// Replaces `phi` if it can only be one other value.
pub(super) fn replace_if_trivial(ir: &mut Ir<'_>, phi: Value) -> bool {
    ir.resolve_args(phi);
    let mut others = ir.incoming(phi).iter().map(|&[value, _]| value).filter(|&value| value != phi);
    let only = match others.next() {
        Some(first) if others.all(|value| value == first) => first,
        Some(_) => return false,
        None => {
            drop(others);
            ir.placeholder(ir[phi].ty)
        }
    };
    ir.replace(phi, only);
    true
}
