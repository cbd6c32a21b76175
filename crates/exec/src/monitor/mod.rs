//! Checked mode: watches the steps of the interpreter for undefined behaviour.
//!
//! Each register has a shadow that holds its *origin* in each lane: zero if the word is defined, or else why it is
//! not. Origins flow as values do, and one is a fault only where it reaches a buffer, a branch or an address.

mod bits;
mod memory;
mod races;
mod runs;
mod workgroup;

pub(crate) use memory::Touch;

use crate::machine::{Machine, Register, Registers, Step};
use crate::operations::Shown;
use crate::site::{Fault, SiteId};
use crate::{Program, rules};
use bits::Parts;
use races::Races;
use spirvkit_core::Related;
use spirvkit_core::grammar::Op;
use workgroup::Workgroup;

/// An origin with this bit is an index into [`Monitor::notes`]. Otherwise it is one more than a site, or
/// one of the [`Parts`].
const NOTED: u32 = 1 << 31;
/// A batch that makes more undefined values than this keeps only the instruction of each further one.
const MAX_NOTES: usize = 1 << 18;

/// Why an instruction has no result in some lane.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    /// The values are its operands.
    Arithmetic(&'static str, Shown),
    /// The value is an index.
    Index { length: u32 },
    /// The value is the invocation of the subgroup that it reads from.
    InactiveLane,
    /// It is a derivative, and has no value to show.
    InactiveNeighbour,
    /// It is an input that the stage before has left undefined.
    EarlierStage,
    /// The value is an offset in workgroup memory.
    Unwritten,
}

/// Why a word must be defined, with what the step does as a verb.
#[derive(Clone, Copy)]
pub(crate) enum Use<'a> {
    Value(&'a str),
    /// It is part of a pointer, which is undefined after an index out of bounds.
    Address(&'a str),
}

struct Note {
    site: SiteId,
    lane: usize,
    cause: Cause,
    values: [Option<u64>; 4],
}

pub(crate) struct Monitor<'a> {
    pub origins: Registers<'a>,
    notes: Vec<Note>,
    parts: Parts,
    workgroup: Workgroup,
    races: Races,
}

impl<'a> Monitor<'a> {
    /// `origins` must be laid out as the machine's registers are.
    pub(crate) fn new(machine: &Machine<'_>, origins: Registers<'a>) -> Result<Self, Fault> {
        let Program { code, .. } = machine.program;
        for (&(_, site), register) in code.constants.iter().zip(0..) {
            origins.fill(Register(register), site.map_or(0, |site| site.0 + 1));
        }
        Ok(Self {
            origins,
            notes: Vec::new(),
            parts: Parts::default(),
            workgroup: Workgroup::new(machine)?,
            races: Races::new(machine),
        })
    }

    pub(crate) fn begin_batch(&mut self, machine: &Machine<'_>) {
        self.notes.clear();
        self.parts.clear();
        self.races.begin_batch(machine.batch);
        self.workgroup.begin_batch(machine);
    }

    /// Whether `registers` are known at a glance to be defined in every lane.
    #[inline]
    pub(crate) fn are_defined(&self, registers: &[Register]) -> bool {
        registers.iter().all(|&register| self.origins.row(register).uniform() == Some(0))
    }

    /// The origin of what is computed from all bits of `registers` in `lane`.
    #[inline]
    pub(crate) fn origin_of(&self, registers: &[Register], lane: usize) -> u32 {
        registers.iter().map(|&register| self.parts.split(self.origins.row(register).get(lane)).0).max().unwrap_or(0)
    }

    /// Makes `outputs` undefined in each lane where any of `inputs` is.
    #[inline]
    pub(crate) fn propagate(&self, machine: &Machine<'_>, inputs: &[Register], outputs: &[Register]) {
        if !self.are_defined(inputs) {
            let origin = |lane| self.origin_of(inputs, lane);
            self.set_origins(machine, outputs, &mut { origin });
        } else if !self.are_defined(outputs) {
            outputs.iter().for_each(|&output| self.origins.fill(output, 0));
        }
    }

    /// Gives `outputs` the `origin` of each active lane.
    pub(crate) fn set_origins(
        &self,
        machine: &Machine<'_>,
        outputs: &[Register],
        origin: &mut dyn FnMut(usize) -> u32,
    ) {
        let Some((&first, others)) = outputs.split_first() else { return };
        let row = self.origins.output(first, false);
        machine.active.lanes().for_each(|lane| row.set(lane, origin(lane)));
        self.settle(machine, first);
        others.iter().for_each(|&other| self.origins.copy(first, other, &machine.active));
    }

    /// Makes the origins of a step's output uniform if the active lanes agree, so that later steps see so at a glance.
    pub(crate) fn settle(&self, machine: &Machine<'_>, output: Register) {
        self.origins.agreed(output, &machine.active).inspect(|&origin| self.origins.fill(output, origin));
    }

    /// The origin for a value that the instruction at `site` leaves undefined in `lane`.
    pub(crate) fn note(
        &mut self,
        site: SiteId,
        lane: usize,
        cause: Cause,
        values: impl IntoIterator<Item = u64>,
    ) -> u32 {
        if self.notes.len() == MAX_NOTES {
            return site.0 + 1;
        }
        let mut values = values.into_iter();
        self.notes.push(Note { site, lane, cause, values: std::array::from_fn(|_| values.next()) });
        NOTED | (self.notes.len() as u32 - 1)
    }

    fn noted(&self, origin: u32) -> Option<&Note> {
        self.notes.get(origin.checked_sub(NOTED)? as usize)
    }

    /// Fails if one of `registers` is undefined in an active lane.
    #[inline]
    pub(crate) fn require(
        &self,
        machine: &Machine<'_>,
        step: &Step,
        registers: &[Register],
        role: Use<'_>,
    ) -> Result<(), Fault> {
        if self.are_defined(registers) {
            return Ok(());
        }
        let found = registers.iter().find_map(|&register| {
            let lane = self.origins.split(register, 0, &machine.active)[1].first()?;
            Some((lane, self.origin_of(&[register], lane)))
        });
        match (found, role) {
            (None, _) => Ok(()),
            (Some(found), Use::Value(action)) => Err(self.undefined(machine, step, found, action)),
            (Some(found), Use::Address(action)) => Err(self.bad_address(machine, step, found, action)),
        }
    }

    #[cold]
    fn bad_address(&self, machine: &Machine<'_>, step: &Step, (lane, origin): (usize, u32), action: &str) -> Fault {
        let site = machine.program.site(step.site);
        let is_chain = |note: &&Note| machine.program.site(note.site).target.is_some();
        let Some(&Note { site: chain, cause: Cause::Index { length }, values: [Some(index), ..], .. }) =
            self.noted(origin).filter(is_chain)
        else {
            let action = format!("{action} {} at an address that depends on", site.variable());
            return self.undefined(machine, step, (lane, origin), &action);
        };
        let (invocation, variable, index) = (machine.invocation(lane), site.variable(), index as i32);
        let bounds = if index < 0 { "is negative".to_owned() } else { format!("is not below the length, {length}") };
        let message = format!("{invocation} {action} {variable} with the index {index}, which {bounds}");
        let mut fault = site.fault(&rules::OUT_OF_BOUNDS, message);
        fault.related.push(Related { place: machine.program.site(chain).place, message: "indexed here".to_owned() });
        fault
    }

    #[cold]
    fn undefined(&self, machine: &Machine<'_>, step: &Step, (lane, origin): (usize, u32), action: &str) -> Fault {
        let note = self.noted(origin);
        let source = machine.program.site(note.map_or(SiteId(origin - 1), |note| note.site));
        let reason = match note {
            Some(note) => {
                let mut values = note.values.iter().flatten();
                let first = note.values[0].unwrap_or(0);
                let what = match note.cause {
                    Cause::Arithmetic(reason, shown) => {
                        let operands: Vec<String> = values.by_ref().map(|&bits| shown.text(bits)).collect();
                        format!("{reason}, given {}", operands.join(" and "))
                    }
                    Cause::Index { length } => format!("has the index {} for a length of {length}", first as i32),
                    Cause::InactiveLane => {
                        format!("reads from invocation {} of the subgroup, which is not active", first as i32)
                    }
                    Cause::InactiveNeighbour => "needs a neighbour in its quad that is not active".to_owned(),
                    Cause::EarlierStage => {
                        format!("is the input {}, to which the vertex shader gives no defined value", source.variable())
                    }
                    Cause::Unwritten => format!("reads {}, which nothing has written", source.element(first as u32)),
                };
                format!("`{}` in {} {what}", source.op, machine.invocation(note.lane))
            }
            None if source.place == machine.program.site(step.site).place => "nothing has written it".to_owned(),
            None if source.op == Op::Variable => {
                format!("`OpLoad` reads {} before anything is written there", source.variable())
            }
            None => format!("it comes from `{}`", source.op),
        };
        let message = format!("{} {action} an undefined value: {reason}", machine.invocation(lane));
        let mut fault = machine.program.site(step.site).fault(&rules::UNDEFINED_VALUE, message);
        fault.related.push(Related { place: source.place, message: "the value comes from here".to_owned() });
        fault
    }
}
