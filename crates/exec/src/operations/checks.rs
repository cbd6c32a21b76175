//! Operations that only checked mode has.

use crate::machine::{Machine, Operation, Step};
use crate::monitor::{Cause, Monitor};
use crate::rules;
use crate::site::Fault;

/// Passes a value on, as undefined in the lanes where a condition holds.
///
/// Its inputs are the condition, the value, and the operands that a report shows.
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

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        let (value, operands) = step.inputs[1..].split_at(step.outputs.len());
        let (registers, condition) = (&machine.registers, step.inputs[0]);
        for (&input, &output) in value.iter().zip(&step.outputs) {
            monitor.origins.copy(input, output, &machine.active);
        }
        if registers.agreed(condition, &machine.active) == Some(0) {
            return Ok(());
        }
        for lane in registers.split(condition, 0, &machine.active)[1].lanes() {
            let inherited = Some(monitor.origin_of(operands, lane)).filter(|&origin| origin != 0);
            let origin = inherited.unwrap_or_else(|| {
                let values = operands.chunks(self.operand_words).map(|words| registers.wide(words).get(lane));
                monitor.note(step.site, lane, self.cause, values)
            });
            step.outputs.iter().for_each(|&output| monitor.origins.update(output).set(lane, origin));
        }
        Ok(())
    }
}

pub(crate) struct Unreachable;

impl Operation for Unreachable {
    fn run(&self, _: &Machine<'_>, _: &Step) {}

    fn check(&self, machine: &Machine<'_>, step: &Step, _: &mut Monitor<'_>) -> Result<(), Fault> {
        let message = format!("{} reaches `OpUnreachable`", machine.invocation(machine.active.first().unwrap_or(0)));
        Err(machine.program.site(step.site).fault(&rules::UNREACHABLE, message))
    }
}
