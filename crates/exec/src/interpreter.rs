//! Runs each step over all the lanes of a batch that have reached it, as a GPU runs a subgroup.
//!
//! Steps stand in the order of the structured control flow. Lanes that branch forward are *parked* at their target, and
//! the lanes at the earliest step always run first. This is reconvergence by the lowest program counter: all lanes meet
//! again at each merge block, continue target and barrier.

use crate::batch::{Mask, Register, Registers, with_simd};
use crate::machine::{Machine, Step};
use crate::monitor::Monitor;
use crate::operations::Operation;
use fearless_simd::Simd;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A step, and what is done there.
pub(crate) struct Command {
    pub action: Action,
    pub step: Step,
    pub cost: Cost,
}

/// What a step counts for against the limit on steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub fixed: u32,
    /// What it adds for each active chunk after the first, if it may go lane by lane.
    pub for_chunk: u32,
}

/// A `target` is the position of a command.
pub(crate) enum Action {
    Run(Arc<dyn Operation>),
    /// Copies the input to the output. Lanes that are parked among `holders` need the output's old value.
    Move {
        holders: RangeInclusive<u32>,
        is_last_use: bool,
    },
    /// Sends forward the lanes whose input is `when`.
    Branch {
        when: bool,
        target: u32,
    },
    /// Sends all active lanes forward.
    Jump {
        target: u32,
    },
    /// Sends all active lanes back to the start of their loop.
    Repeat {
        target: u32,
    },
    /// Ends the active lanes.
    Stop,
}

/// Runs the active lanes from the command at `next` until all have ended. If they have spent more than `limit` steps at
/// the end of a loop, it stops there and returns that position, from which it can go on.
pub(crate) fn run(
    commands: &[Command],
    next: u32,
    machine: &mut Machine<'_>,
    monitor: Option<&mut Monitor<'_>>,
    limit: u64,
) -> Option<u32> {
    with_simd!(machine.registers.vectors, simd => run_with(simd, commands, next, machine, monitor, limit))
}

/// All that handles sets of lanes is inlined here, so that it has vector instructions.
#[inline(always)]
fn run_with<S: Simd>(
    simd: S,
    commands: &[Command],
    mut next: u32,
    machine: &mut Machine<'_>,
    mut monitor: Option<&mut Monitor<'_>>,
    limit: u64,
) -> Option<u32> {
    loop {
        let Command { action, step, cost } = &commands[next as usize];
        next += 1;
        machine.spend((cost.fixed + cost.for_chunk * (machine.active.chunk_count() - 1)).into());
        match *action {
            Action::Run(ref operation) => match &mut monitor {
                Some(monitor) => operation.check_and_run(machine, step, monitor),
                None => operation.run(machine, step),
            },
            Action::Move { ref holders, is_last_use } => {
                let (from, to) = (step.inputs[0], step.outputs[0]);
                let is_held = machine.parked.iter().any(|(position, _)| holders.contains(position));
                let apply = |registers: &Registers<'_>| match (is_held, is_last_use) {
                    (true, _) => registers.blend(from, to, &machine.active),
                    (false, true) => registers.swap(from, to),
                    (false, false) => registers.copy(from, to, &machine.active),
                };
                apply(&machine.registers);
                if let Some(monitor) = monitor.as_ref().filter(|monitor| !monitor.are_defined(&[from, to])) {
                    apply(&monitor.origins);
                }
            }
            Action::Branch { when, target } => {
                if let Some(monitor) = &monitor {
                    monitor.require_values(machine, step.site, &step.inputs, "branches on");
                }
                if branch(simd, machine, step.inputs[0], when, target) {
                    next = jump(machine, target);
                }
            }
            Action::Jump { target } => next = jump(machine, target),
            Action::Repeat { .. } if machine.spent.get() > limit => return Some(next - 1),
            Action::Repeat { target } => next = target,
            Action::Stop => (next, machine.active) = machine.parked.pop()?,
        }
    }
}

/// Parks the lanes whose `condition` is `when` at `target`, unless that is all of them: then it returns true.
#[inline(always)]
fn branch<S: Simd>(simd: S, machine: &mut Machine<'_>, condition: Register, when: bool, target: u32) -> bool {
    if let Some(value) = machine.registers.row(condition).uniform() {
        return (value != 0) == when;
    }
    let parts = machine.registers.row(condition).split(simd, 0, &machine.active);
    let (leaving, staying) = (&parts[usize::from(when)], &parts[usize::from(!when)]);
    if !leaving.is_empty() && !staying.is_empty() {
        park(&mut machine.parked, target, leaving);
        machine.active = *staying;
    }
    staying.is_empty()
}

/// Sends the active lanes to `target`, and returns where the earliest lanes are, which are then the active ones.
#[inline(always)]
fn jump(machine: &mut Machine<'_>, target: u32) -> u32 {
    if machine.parked.last().is_none_or(|&(earliest, _)| target < earliest) {
        return target;
    }
    park(&mut machine.parked, target, &machine.active);
    let position;
    (position, machine.active) = machine.parked.pop().expect("lanes were just parked");
    position
}

#[inline(always)]
fn park(parked: &mut Vec<(u32, Mask)>, target: u32, lanes: &Mask) {
    match parked.iter().rposition(|&(position, _)| position >= target) {
        Some(index) if parked[index].0 == target => parked[index].1.join(lanes),
        Some(last) if last + 1 == parked.len() => parked.push((target, *lanes)),
        later => parked.insert(later.map_or(0, |index| index + 1), (target, *lanes)),
    }
}
