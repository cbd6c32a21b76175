//! Operations that only checked mode has.

use super::Operation;
use crate::machine::{Machine, Step};
use crate::monitor::{Breach, Cause, Monitor};
use crate::rules;
use crate::shown::Shown;
use spirvkit_core::Rule;

/// Passes a value on, as undefined in the lanes where a condition holds.
///
/// Its inputs are the condition, the value, and the operands that a report shows.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub cause: Cause,
    pub operand_words: usize,
}

impl Operation for Mark {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        for (&input, &output) in step.inputs[1..].iter().zip(&step.outputs) {
            machine.registers.copy(input, output, &machine.active);
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let (value, operands) = step.inputs[1..].split_at(step.outputs.len());
        let (registers, condition) = (&machine.registers, step.inputs[0]);
        for (&input, &output) in value.iter().zip(&step.outputs) {
            monitor.origins.copy(input, output, &machine.active);
        }
        if registers.agreed(condition, &machine.active) == Some(0) {
            return;
        }
        monitor.spend_on_lanes(machine);
        for lane in registers.split(condition, 0, &machine.active)[1].lanes() {
            let inherited = Some(monitor.origin_of(operands, lane)).filter(|&origin| origin != 0);
            let origin = inherited.unwrap_or_else(|| {
                let values = operands.chunks(self.operand_words).map(|words| registers.wide(words).get(lane));
                monitor.note(step.site, lane, self.cause, values)
            });
            step.outputs.iter().for_each(|&output| monitor.origins.update(output).set(lane, origin));
        }
    }
}

/// Reports the lanes in which its first input holds. Its other inputs are scalars for the report to show.
pub(crate) struct Alarm {
    pub rule: &'static Rule,
    /// What completes a sentence about the invocation.
    pub problem: String,
    pub shown: Vec<Shown>,
}

impl Operation for Alarm {
    fn run(&self, _: &Machine<'_>, _: &Step) {}

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let [_, raised] = machine.registers.split(step.inputs[0], 0, &machine.active);
        if raised.is_empty() {
            return;
        }
        // What is undefined is reported where it is used, if it ever is.
        let [lanes, _] = monitor.origins.split(step.inputs[0], 0, &raised);
        monitor.report(machine, Breach::new(self.rule, step.site, &lanes), |lane| {
            let mut rest = &step.inputs[1..];
            let text = |shown: &Shown| shown.text(machine.registers.wide(shown.take(&mut rest)).get(lane));
            let operands: Vec<_> = self.shown.iter().map(text).collect();
            format!("{}{}{}", self.problem, if operands.is_empty() { "" } else { ", given " }, operands.join(" and "))
        });
    }
}

/// Passes on a value that the shader branches on.
pub(crate) struct Condition;

impl Operation for Condition {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        machine.registers.copy(step.inputs[0], step.outputs[0], &machine.active);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.require_values(machine, step.site, &step.inputs, "branches on");
        monitor.define(&step.outputs);
    }
}

pub(crate) struct Unreachable;

impl Operation for Unreachable {
    fn run(&self, _: &Machine<'_>, _: &Step) {}

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let breach = Breach::new(&rules::UNREACHABLE, step.site, &machine.active);
        monitor.report(machine, breach, |_| "reaches `OpUnreachable`".to_owned());
    }
}
