//! Full unrolling of loops whose number of trips is known.
//!
//! The loop becomes a switch with only a default, so that its breaks stay breaks, around one copy of its blocks for
//! each trip. If it has continues instead, each copy gets such a switch. Tidying then removes the switches that are not
//! needed. Outer loops go first, since an inner one may count up to the outer one's counter.

use super::close::close_constructs;
use super::simplify::fold::is_scalar_operation;
use super::trips::{Loop, Trips};
use super::{Context, MOST_DEPTH, tidy};
use crate::ir::{Block, BlockId, Class, Flow, Ir, Space, Table, Value, Values};
use spirvkit_core::grammar::{LoopControl, Op};

/// The most trips that are counted for a loop that is unrolled only if the code shrinks.
const MOST_SHRINKING_TRIPS: usize = 16;

/// The most trips that are counted for any loop, and the most ways out that its copies may have in all.
const MOST_TRIPS: usize = 16_000;

/// Which loops are unrolled, besides those whose code shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unrolling {
    Shrinking,
    /// Those that are marked `Unroll`.
    Marked,
    /// Those too that are not marked either way.
    All,
}

struct Plan {
    shape: Loop,
    trips: Trips,
    has_continues: bool,
}

/// Unrolls the outermost loops that `which` names, as long as the copies fit in `budget` instructions.
pub(crate) fn unroll_loops(cx: &mut Context<'_>, which: Unrolling, budget: &mut usize) -> bool {
    if !cx.flow.has_loops || !cx.flow.is_regular {
        return false;
    }
    let plans = choose(cx, which, budget);
    let mut is_unrolled = vec![false; cx.flow.blocks().len()];
    plans.iter().for_each(|plan| is_unrolled[plan.shape.header as usize] = true);
    if plans.is_empty() || !close_constructs(cx, &is_unrolled) {
        return false;
    }
    let Context { ir, function, scratch, .. } = cx;
    for plan in &plans {
        let copies = unroll(ir, &mut function.blocks, plan, &mut scratch.values);
        function.blocks.extend(copies);
    }
    tidy(cx);
    true
}

fn choose(cx: &mut Context<'_>, which: Unrolling, budget: &mut usize) -> Vec<Plan> {
    let Context { ir, function, flow, scratch } = cx;
    let homes = scratch.homes.cleared();
    let mut sizes_before = vec![0];
    for (position, block) in flow.blocks().zip(&function.blocks) {
        block.phis.iter().for_each(|&phi| homes.set(phi, position));
        sizes_before.push(sizes_before[position as usize] + block.size(ir));
    }
    let mut plans: Vec<Plan> = Vec::new();
    for shape in flow.blocks().filter(|&block| flow.is_reachable(block)).filter_map(|header| Loop::at(flow, header)) {
        let control =
            LoopControl(ir.literals(function.blocks[shape.header as usize].merge).first().copied().unwrap_or(0));
        let size = sizes_before[shape.merge as usize] - sizes_before[shape.header as usize];
        let is_asked_for = match which {
            Unrolling::Shrinking => false,
            Unrolling::Marked => control.contains(LoopControl::Unroll),
            Unrolling::All => !control.contains(LoopControl::DontUnroll),
        };
        let most = match control.contains(LoopControl::DontUnroll) {
            true => 1,
            false if is_asked_for => {
                (*budget / size).clamp(1, MOST_TRIPS / flow.predecessors(shape.merge).len().clamp(1, MOST_TRIPS))
            }
            false if size < 512 => MOST_SHRINKING_TRIPS,
            false => 1,
        };
        if plans.last().is_some_and(|outer| shape.header < outer.shape.merge) {
            continue;
        }
        let Some(trips) = shape.trips(ir, &function.blocks, flow, homes, most) else {
            // Counting in vain takes time too, and many long loops must not each take the whole budget's worth.
            *budget -= if is_asked_for { *budget / 64 } else { 0 };
            continue;
        };
        let Some(has_continues) = has_continues(flow, &shape, &trips) else { continue };
        let blocks = &function.blocks[shape.header as usize..shape.merge as usize];
        if is_asked_for || trips.count == 1 || shrinks(ir, blocks, flow, &shape, &trips, scratch.numbers.cleared()) {
            *budget = budget.saturating_sub((trips.count - 1) * size);
            plans.push(Plan { shape, trips, has_continues });
        }
    }
    plans
}

/// Whether each copy of the body needs a construct for its continues. None if the loop cannot be unrolled, because
/// some jump would have to leave two constructs at once.
fn has_continues(flow: &Flow, shape: &Loop, trips: &Trips) -> Option<bool> {
    let &Loop { header, continue_target, merge, .. } = shape;
    let inside =
        |block| flow.predecessors(block).iter().copied().filter(move |&source| header < source && source < block);
    if inside(merge).chain(inside(continue_target)).any(|source| flow.nest(source).breakable != Some(header)) {
        return None;
    }
    let is_continue = |source: BlockId| {
        let goes_on = flow.successors(source).iter().any(|&target| target < continue_target);
        goes_on || flow.nest(source).parent != Some(header) || flow.merge(source).is_some()
    };
    let header_continues = continue_target != header
        && flow.successors(header).contains(&continue_target)
        && flow.successors(header).iter().any(|&target| target < continue_target);
    let has_continues = header_continues || inside(continue_target).any(is_continue);
    let has_breaks =
        flow.predecessors(merge).iter().any(|&source| source < continue_target && Some(source) != trips.exit);
    let is_too_deep = || (header..merge).any(|block| flow.nest(block).depth + 1 > MOST_DEPTH);
    (!has_continues || !has_breaks && !is_too_deep()).then_some(has_continues)
}

/// Whether the copies will be no larger than the loop, once what depends only on its counters has been folded.
fn shrinks(ir: &Ir<'_>, blocks: &[Block], flow: &Flow, shape: &Loop, trips: &Trips, is_known: &mut Table<u32>) -> bool {
    trips.counters.iter().for_each(|&counter| is_known.set(counter, 1));
    let (mut size, mut unrolled) = (0, 0);
    for (position, block) in (shape.header..).zip(blocks) {
        let is_constant =
            |is_known: &Table<u32>, value: Value| ir[value].class == Class::Constant || is_known.at(value) != 0;
        let mut stays = if position == shape.header { 0 } else { block.phis.iter().map(|&phi| ir[phi].size()).sum() };
        for inst in block.code(ir) {
            let (base, indices) = ir.base_and_indices(inst);
            // A variable that is indexed by the counters alone will be split and promoted.
            let vanishes = match ir[inst].class {
                _ if ir.is_chain(inst) => {
                    ir.space(base) == Space::Local && indices.iter().all(|&index| is_constant(is_known, index))
                }
                Class::Load | Class::Store => is_known.at(ir.first_arg(inst)) != 0,
                _ => is_scalar_operation(ir, inst) && ir.args(inst).iter().all(|&arg| is_constant(is_known, arg)),
            };
            is_known.set(inst, (vanishes && ir[inst].class != Class::Load).into());
            stays += if vanishes { 0 } else { ir[inst].size() };
        }
        let is_straight = position == shape.header
            || flow.nest(position).parent == Some(shape.header) && flow.merge(position).is_none();
        let is_decided = flow.successors(position).len() == 1 || Some(position) == trips.exit;
        let label_and_merge = 1 + usize::from(block.merge != Value::NONE);
        stays += if is_straight && is_decided { 0 } else { label_and_merge + ir[block.terminator].size() };
        let is_after_exit = trips.exit.is_some_and(|exit| position > exit);
        size += block.size(ir);
        unrolled += stays * (trips.count - usize::from(is_after_exit));
    }
    // The label of the merge block and the branch into the loop go too.
    unrolled <= size + 2
}

/// Turns the header of the loop into the switch around the copies, and returns them.
fn unroll(ir: &mut Ir<'_>, blocks: &mut [Block], plan: &Plan, copies: &mut Table<Value>) -> Vec<Block> {
    let Loop { header, continue_target, latch, merge } = plan.shape;
    let local = |block: BlockId| (block - header) as usize;
    let latch_label = blocks[latch as usize].label;
    let phis = std::mem::take(&mut blocks[header as usize].phis);
    let (originals, after) = blocks[header as usize..].split_at_mut(local(merge));
    let (merge_label, exit_phis) = (after[0].label, &after[0].phis);
    let labels: Values = originals.iter().map(|block| block.label).collect();
    let is_inside =
        |ir: &Ir<'_>, label: Value| labels.get(ir.block_of(label).wrapping_sub(header) as usize) == Some(&label);
    let exit_pairs: Vec<Vec<[Value; 2]>> = exit_phis
        .iter()
        .map(|&phi| ir.incoming(phi).iter().copied().filter(|&[_, from]| is_inside(ir, from)).collect())
        .collect();
    let mut new_pairs = vec![Vec::new(); exit_phis.len()];

    // What the header's phis are in the next trip. In the first they are themselves, without their back edge.
    let mut values = Values::from_slice(&phis);
    let mut unrolled: Vec<Block> = Vec::new();
    let mut back_edge = None;
    let mut entry = Value::NONE;
    for trip in 1..=plan.trips.count {
        let copies = copies.cleared();
        phis.iter().zip(&values).for_each(|(&phi, &value)| copies.set(phi, value));
        let mut copy = ir.duplicate_blocks(originals, copies);
        copy[0].merge = Value::NONE;
        let mut first = copy[0].label;
        let is_last = trip == plan.trips.count;
        // The copy of the back edge leads to its own trip, and is turned to the next one when that is known.
        let own_back_edge = (copy[local(latch)].terminator, first);
        if let Some(exit) = plan.trips.exit {
            let branch = copy[local(exit)].terminator;
            let stay = ir.targets(branch).iter().copied().find(|&target| target != merge_label);
            ir.rewrite(branch, Op::Branch, &[stay.filter(|_| !is_last).unwrap_or(merge_label)], &[]);
        }
        if plan.has_continues && !(is_last && plan.trips.exit.is_some_and(|exit| exit < continue_target)) {
            let mut wrapper = ir.new_block(copy[0].terminator, first);
            ir.end_with_breakable(&mut wrapper, first, copy[local(continue_target)].label);
            first = wrapper.label;
            unrolled.push(wrapper);
        }
        match back_edge.replace(own_back_edge) {
            Some((branch, old)) => ir.retarget(branch, old, first),
            None => entry = first,
        }
        for (new, pairs) in new_pairs.iter_mut().zip(&exit_pairs) {
            new.extend(pairs.iter().map(|pair| pair.map(|value| copies.map(value))));
        }
        values = phis.iter().map(|&phi| copies.map(ir.incoming_from(phi, latch_label).unwrap_or(phi))).collect();
        unrolled.append(&mut copy);
    }
    back_edge.into_iter().for_each(|(branch, old)| ir.retarget(branch, old, merge_label));
    for (&phi, pairs) in exit_phis.iter().zip(new_pairs) {
        // If the merge block is a loop header, it has a back edge of its own.
        let others: Values =
            ir.incoming(phi).iter().filter(|&&[_, from]| !is_inside(ir, from)).flatten().copied().collect();
        ir.set_args(phi, &others);
        ir.add_incoming(phi, pairs);
    }
    let header = &mut originals[0];
    header.phis = phis;
    header.body.clear();
    ir.end_with_breakable(header, entry, merge_label);
    unrolled
}
