//! The locals that are indexed at run time. Each word is a register, so one index for all lanes costs only a copy.
//!
//! The monitor follows undefined words by doing the same on its own registers.

use super::Operation;
use crate::batch::{Register, Registers, Row};
use crate::machine::{Machine, Step};
use crate::monitor::Monitor;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) struct LocalWords {
    pub first: Register,
    pub count: u32,
}

impl LocalWords {
    /// The register that is `offset` bytes after `word`, if the local has it.
    #[inline(always)]
    fn at(self, word: u32, offset: u32) -> Option<Register> {
        let index = word.saturating_add(offset / 4);
        (index < self.count).then(|| Register(self.first.0 + index))
    }
}

/// The offset in `input`, or its row if the active lanes differ in it.
fn common_offset<'a>(machine: &Machine<'a>, input: Option<&Register>) -> Result<u32, Row<'a>> {
    let Some(&input) = input else { return Ok(0) };
    machine.registers.agreed(input, &machine.active).ok_or_else(|| machine.registers.row(input))
}

pub(crate) struct ReadLocal {
    pub local: LocalWords,
    pub word: u32,
}

impl ReadLocal {
    fn read(&self, machine: &Machine<'_>, step: &Step, registers: &Registers<'_>) {
        match common_offset(machine, step.inputs.first()).map(|offset| self.local.at(self.word, offset)) {
            Ok(Some(source)) => registers.copy(source, step.outputs[0], &machine.active),
            Ok(None) => registers.fill(step.outputs[0], 0),
            Err(offsets) => {
                machine.spend(machine.active.chunk_count().into());
                let output = registers.output(step.outputs[0], false);
                machine.active.lanes().for_each(|lane| {
                    let source = self.local.at(self.word, offsets.get(lane));
                    output.set(lane, source.map_or(0, |source| registers.row(source).get(lane)));
                });
            }
        }
    }
}

impl Operation for ReadLocal {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        self.read(machine, step, &machine.registers);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.require_address(machine, step.site, &step.inputs, "reads");
        self.read(machine, step, &monitor.origins);
        monitor.settle(machine, step.outputs[0]);
    }
}

pub(crate) struct WriteLocal {
    pub local: LocalWords,
    pub word: u32,
}

impl WriteLocal {
    fn write(&self, machine: &Machine<'_>, step: &Step, registers: &Registers<'_>) {
        match common_offset(machine, step.inputs.get(1)).map(|offset| self.local.at(self.word, offset)) {
            Ok(Some(target)) if machine.parked.is_empty() => registers.copy(step.inputs[0], target, &machine.active),
            Ok(Some(target)) => registers.blend(step.inputs[0], target, &machine.active),
            Ok(None) => {}
            Err(offsets) => {
                machine.spend(machine.active.chunk_count().into());
                let values = registers.row(step.inputs[0]);
                machine.active.lanes().for_each(|lane| {
                    if let Some(target) = self.local.at(self.word, offsets.get(lane)) {
                        registers.update(target).set(lane, values.get(lane));
                    }
                });
            }
        }
    }
}

impl Operation for WriteLocal {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        self.write(machine, step, &machine.registers);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.require_address(machine, step.site, &step.inputs[1..], "writes");
        self.write(machine, step, &monitor.origins);
    }
}

pub(crate) struct ResetLocal(pub LocalWords);

impl ResetLocal {
    fn reset(&self, step: &Step, registers: &Registers<'_>) {
        let (LocalWords { first, count }, value) = (self.0, registers.row(step.inputs[0]).get(0));
        (first.0..first.0 + count).for_each(|register| registers.fill(Register(register), value));
    }
}

impl Operation for ResetLocal {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        self.reset(step, &machine.registers);
    }

    fn check(&self, _: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        self.reset(step, &monitor.origins);
    }
}

/// Reads the word of a constant table that is its input's bytes after `word`.
#[derive(Clone)]
pub(crate) struct Lookup {
    pub table: Arc<[u32]>,
    pub word: u32,
}

impl Lookup {
    #[inline]
    pub(crate) fn word_at(&self, offset: u32) -> u32 {
        self.table.get(self.word as usize + offset as usize / 4).copied().unwrap_or(0)
    }
}

impl Operation for Lookup {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (registers, offsets) = (&machine.registers, machine.registers.row(step.inputs[0]));
        let read = |lane| self.word_at(offsets.get(lane));
        if offsets.is_uniform() {
            return registers.fill(step.outputs[0], read(0));
        }
        let output = registers.output(step.outputs[0], false);
        machine.active.lanes().for_each(|lane| output.set(lane, read(lane)));
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.require_address(machine, step.site, &step.inputs, "reads");
        monitor.define(&step.outputs);
    }
}
