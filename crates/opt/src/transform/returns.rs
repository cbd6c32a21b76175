//! Merges the returns of a function into one at its end, which inlining needs.
//!
//! The body is wrapped in a switch with only a default, and a return becomes a break. A break leaves only one loop or
//! switch, so a return inside one breaks out of that, and a new block at its exit tests a flag and breaks again.

use super::close::close_constructs;
use super::{Context, MOST_DEPTH};
use crate::ir::{Block, BlockId, Flow, Function, Ir, Value, Values};
use spirvkit_core::grammar::Op;
use std::collections::BTreeMap;

/// The most returns that one phi can take, with room for the other ways into its block.
const MOST_RETURNS: usize = 8192;

/// A block that returns are on their way to.
struct Landing {
    label: Value,
    /// For each block that a return comes from, the value that is returned, and the block's label.
    arrivals: Vec<[Value; 2]>,
}

/// Gives the function one return if it has several, and returns whether it has changed.
pub(crate) fn unify_returns(cx: &mut Context<'_>) -> bool {
    let has_merged = !has_one_return(cx) && merge_returns(cx, false);
    if has_merged {
        super::tidy(cx);
    }
    has_merged
}

/// Whether the only return of the function is in its last block, outside every construct.
fn has_one_return(cx: &Context<'_>) -> bool {
    let returns = |block: &Block| matches!(cx.ir.op(block.terminator), Op::Return | Op::ReturnValue);
    let last = cx.flow.blocks().end - 1;
    cx.function.blocks.iter().position(returns) == Some(last as usize) && cx.flow.nest(last).parent.is_none()
}

/// Leaves the function with one return, in its last block and outside every construct, and says whether it has that
/// shape now. With `ends_too`, an `OpUnreachable` also leads there, as it must in a continue construct. The caller
/// [tidies](super::tidy) the function, once it is where it will stay.
pub(super) fn merge_returns(cx: &mut Context<'_>, ends_too: bool) -> bool {
    let Context { ir, function, flow, .. } = cx;
    let is_exit = |&block: &BlockId| match ir.op(function.blocks[block as usize].terminator) {
        Op::Return | Op::ReturnValue => true,
        op => ends_too && op == Op::Unreachable,
    };
    let exits: Vec<BlockId> = flow.blocks().filter(is_exit).collect();
    if exits.len() == 1 && has_one_return(cx) {
        return true;
    }
    let Context { ir, function, flow, .. } = cx;
    let result_type = ir[function.header].ty;
    let can_carry_result = ir.op(result_type) == Op::TypeVoid || ir.allows_phi(result_type) || cx.scratch.is_legalising;
    let is_too_large = exits.len() > MOST_RETURNS
        || flow
            .blocks()
            .any(|block| flow.nest(block).depth + 2 > MOST_DEPTH || flow.predecessors(block).len() > 2 * MOST_RETURNS);
    if !can_carry_result || is_too_large {
        return false;
    }
    let mut is_left = vec![false; flow.blocks().len()];
    for &exit in &exits {
        let mut inner = exit;
        while let Some(header) =
            construct_left(flow, inner).filter(|&header| !std::mem::replace(&mut is_left[header as usize], true))
        {
            inner = header;
        }
    }
    if is_left.contains(&true) && !close_constructs(cx, &is_left) {
        return false;
    }
    route_returns(&mut cx.ir, &mut cx.function, &cx.flow, &exits);
    cx.flow.compute(&mut cx.ir, &mut cx.function);
    true
}

/// The header of the construct that a break from `block` should leave: a loop can be left from a switch inside it.
fn construct_left(flow: &Flow, block: BlockId) -> Option<BlockId> {
    flow.nest(block).in_loop.or(flow.nest(block).breakable)
}

fn route_returns(ir: &mut Ir<'_>, function: &mut Function, flow: &Flow, exits: &[BlockId]) {
    let result_type = Some(ir[function.header].ty).filter(|&ty| ir.op(ty) != Op::TypeVoid);
    // By the header of the construct that they end. The end of the function comes first, as `None`.
    let mut landings = BTreeMap::from([(None, Landing { label: ir.new_label(), arrivals: Vec::new() })]);
    let arrive = |ir: &mut Ir<'_>, landings: &mut BTreeMap<_, Landing>, from: BlockId, arrival| {
        let new_landing = || Landing { label: ir.new_label(), arrivals: Vec::new() };
        let landing = landings.entry(construct_left(flow, from)).or_insert_with(new_landing);
        landing.arrivals.push(arrival);
        landing.label
    };
    let mut last_return = function.blocks[0].terminator;
    for &exit in exits {
        let Block { label, terminator, .. } = function.blocks[exit as usize];
        let result = ir.first_arg(terminator).some().or_else(|| result_type.map(|ty| ir.placeholder(ty)));
        let landing = arrive(ir, &mut landings, exit, [result.unwrap_or_default(), label]);
        ir.rewrite(terminator, Op::Branch, &[landing], &[]);
        last_return = terminator;
    }
    while let Some((header, Landing { label, arrivals })) = landings.pop_last() {
        let mut block = Block { label, ..Block::default() };
        let result = result_type.map(|ty| ir.add(Op::Phi, ty, arrivals.as_flattened(), &[]));
        block.phis.extend(result);
        if let Some(header) = header {
            let outer = arrive(ir, &mut landings, header, [result.unwrap_or_default(), label]);
            take_over_exit(ir, function, flow, header, &mut block, &arrivals, outer);
        } else {
            let op = if result.is_some() { Op::ReturnValue } else { Op::Return };
            block.terminator = ir.derive(last_return, op, Value::NONE, result.as_slice(), &[]);
            if ir.traits.is_shader {
                wrap_body(ir, function, label);
            }
        }
        function.blocks.push(block);
    }
}

/// Makes `landing` the merge block of the construct at `header`. It goes on to `outer` if it has been entered by one
/// of `arrivals`, and else to the old merge block.
fn take_over_exit(
    ir: &mut Ir<'_>,
    function: &Function,
    flow: &Flow,
    header: BlockId,
    landing: &mut Block,
    arrivals: &[[Value; 2]],
    outer: Value,
) {
    let declaration = function.blocks[header as usize].merge;
    let old_label = std::mem::replace(&mut ir.args_mut(declaration)[0], landing.label);
    let old = ir.block_of(old_label);
    // If the old merge block is a loop header, its back edge stays where it is.
    let sources = &flow.predecessors(old)[..flow.predecessors(old).partition_point(|&source| source < old)];
    let sources = sources.iter().map(|&source| &function.blocks[source as usize]);
    sources.clone().for_each(|source| ir.retarget(source.terminator, old_label, landing.label));
    for &phi in &function.blocks[old as usize].phis {
        let entering = ir.duplicate(phi);
        let back_edges = Values::from_slice(&ir.args(phi)[2 * sources.len()..]);
        let args: Values =
            ir.args(phi)[..2 * sources.len()].iter().map(|&arg| if arg == phi { entering } else { arg }).collect();
        ir.set_args(entering, &args);
        ir.set_args(phi, &back_edges);
        ir.add_incoming(phi, [[entering, landing.label]]);
        landing.phis.push(entering);
    }
    let [yes, no] = [true, false].map(|truth| ir.bool_constant(truth));
    let has_returned = ir.add(Op::Phi, ir[yes].ty, &[], &[]);
    ir.add_incoming(
        has_returned,
        arrivals.iter().map(|&[_, from]| [yes, from]).chain(sources.map(|source| [no, source.label])),
    );
    landing.phis.push(has_returned);
    landing.terminator =
        ir.derive(declaration, Op::BranchConditional, Value::NONE, &[has_returned, outer, old_label], &[]);
}

/// Puts a new entry block before the function, with a switch whose merge block is `end`.
fn wrap_body(ir: &mut Ir<'_>, function: &mut Function, end: Value) {
    let first = &mut function.blocks[0];
    let mut entry = ir.new_block(first.terminator, first.label);
    entry.body = first.take_definitions(ir);
    ir.end_with_breakable(&mut entry, first.label, end);
    function.blocks.push(entry);
    let last = function.blocks.len() - 1;
    function.blocks.swap(0, last);
}
