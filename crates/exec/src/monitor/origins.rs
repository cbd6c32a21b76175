//! Follows undefined values, as Valgrind's Memcheck does.
//!
//! Each register has a shadow that holds its *origin* in each lane: zero if the word is defined, or else why it is
//! not. Origins flow as values do, and one is a fault only where it reaches a buffer, a branch or an address.

use super::{Breach, Monitor};
use crate::batch::{Mask, Register, WIDTH, each};
use crate::machine::Machine;
use crate::rules;
use crate::shown::Shown;
use crate::site::SiteId;
use spirvkit_core::Related;
use spirvkit_core::grammar::Op;

/// An origin with this bit is an index into the monitor's notes. Otherwise it is one more than a site, or one of the
/// [`Parts`](super::Parts).
const NOTED: u32 = 1 << 31;
/// A batch that makes more undefined values than this keeps only the instruction of each further one.
pub(super) const MAX_NOTES: usize = 1 << 18;
/// How many lanes can be followed one by one in the time of a step.
const LANES_IN_STEP: usize = 4;

/// The origin of a value of which only the instruction is known.
pub(super) fn of_site(site: SiteId) -> u32 {
    site.0 + 1
}

/// Why an instruction has no result in some lane.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    /// The text completes "the instruction ...", and the values are its operands.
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

/// How an undefined value was made.
pub(super) struct Note {
    site: SiteId,
    lane: usize,
    cause: Cause,
    values: [Option<u64>; 4],
}

/// An index that was out of bounds in an access chain.
struct BadIndex {
    chain: SiteId,
    index: i32,
    length: u32,
}

impl Monitor<'_> {
    /// Whether `registers` are known at a glance to be defined in every lane.
    #[inline]
    pub(crate) fn are_defined(&self, registers: &[Register]) -> bool {
        registers.iter().all(|&register| self.origins.row(register).uniform() == Some(0))
    }

    /// The origin of what is computed from all bits of `registers` in `lane`.
    #[inline]
    pub(crate) fn origin_of(&self, registers: &[Register], lane: usize) -> u32 {
        registers.iter().map(|&register| self.whole_origin(self.origins.row(register).get(lane))).max().unwrap_or(0)
    }

    /// `origin` for the whole word, if it is one for only some bits.
    pub(crate) fn whole_origin(&self, origin: u32) -> u32 {
        self.parts.split(origin).0
    }

    /// Makes `outputs` defined in every lane.
    #[inline]
    pub(crate) fn define(&self, outputs: &[Register]) {
        outputs.iter().filter(|&&output| !self.are_defined(&[output])).for_each(|&output| self.origins.fill(output, 0));
    }

    /// Makes `outputs` undefined in each lane where any of `inputs` is.
    #[inline]
    pub(crate) fn propagate(&self, machine: &Machine<'_>, inputs: &[Register], outputs: &[Register]) {
        if self.are_defined(inputs) { self.define(outputs) } else { self.propagate_undefined(machine, inputs, outputs) }
    }

    fn propagate_undefined(&self, machine: &Machine<'_>, inputs: &[Register], outputs: &[Register]) {
        if !self.parts.is_empty() {
            return self.set_origins(machine, outputs, &mut |lane| self.origin_of(inputs, lane));
        }
        let Some(&first) = outputs.first() else { return };
        machine.spend(inputs.len() as u64);
        let output = self.origins.output(first, false);
        for chunk in machine.active.chunks() {
            let mut latest = [0; WIDTH];
            for &input in inputs {
                let origins = self.origins.row(input).chunk(chunk).get();
                latest = each(|lane| latest[lane].max(origins[lane]));
            }
            output.chunk(chunk).set(latest);
        }
        self.spread_first(machine, outputs);
    }

    /// Gives `outputs` the `origin` of each active lane.
    pub(crate) fn set_origins(
        &self,
        machine: &Machine<'_>,
        outputs: &[Register],
        origin: &mut dyn FnMut(usize) -> u32,
    ) {
        let Some(&first) = outputs.first() else { return };
        self.spend_on_lanes(machine);
        let row = self.origins.output(first, false);
        machine.active.lanes().for_each(|lane| row.set(lane, origin(lane)));
        self.spread_first(machine, outputs);
    }

    /// Gives all of `outputs` the origins of the first.
    fn spread_first(&self, machine: &Machine<'_>, outputs: &[Register]) {
        self.settle(machine, outputs[0]);
        outputs[1..].iter().for_each(|&other| self.origins.copy(outputs[0], other, &machine.active));
    }

    /// Counts a pass over the active lanes, one by one, against the limit on steps.
    pub(crate) fn spend_on_lanes(&self, machine: &Machine<'_>) {
        machine.spend((machine.active.count() / LANES_IN_STEP) as u64);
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
            return of_site(site);
        }
        let mut values = values.into_iter();
        self.notes.push(Note { site, lane, cause, values: std::array::from_fn(|_| values.next()) });
        NOTED | (self.notes.len() as u32 - 1)
    }

    fn noted(&self, origin: u32) -> Option<&Note> {
        self.notes.get(origin.checked_sub(NOTED)? as usize)
    }

    /// The instruction that has made the undefined value with this whole origin.
    fn maker(&self, origin: u32) -> SiteId {
        self.noted(origin).map_or(SiteId(origin - 1), |note| note.site)
    }

    /// The active lanes in which one of `registers` is undefined.
    pub(super) fn undefined_lanes(&self, machine: &Machine<'_>, registers: &[Register]) -> Mask {
        let mut lanes = Mask::default();
        for &register in registers.iter().filter(|&&register| !self.are_defined(&[register])) {
            lanes.join(&self.origins.split(register, 0, &machine.active)[1]);
        }
        lanes
    }

    /// Reports the active lanes in which one of `registers` is undefined. `action` says what the step does with them,
    /// as in "branches on".
    #[inline]
    pub(crate) fn require_values(
        &self,
        machine: &Machine<'_>,
        site: SiteId,
        registers: &[Register],
        action: impl std::fmt::Display,
    ) {
        if !self.are_defined(registers) {
            let lanes = self.undefined_lanes(machine, registers);
            self.report_undefined(machine, Breach::new(&rules::UNDEFINED_VALUE, site, &lanes), registers, &action);
        }
    }

    /// Reports and returns the active lanes in which the address in `registers` is undefined, as it is after an index
    /// out of bounds. `verb` says what the step does there.
    #[inline]
    pub(crate) fn require_address(
        &self,
        machine: &Machine<'_>,
        site: SiteId,
        registers: &[Register],
        verb: &str,
    ) -> Option<Mask> {
        if self.are_defined(registers) { None } else { self.report_addresses(machine, site, registers, verb) }
    }

    #[cold]
    fn report_addresses(
        &self,
        machine: &Machine<'_>,
        site: SiteId,
        registers: &[Register],
        verb: &str,
    ) -> Option<Mask> {
        let lanes = Some(self.undefined_lanes(machine, registers)).filter(|lanes| !lanes.is_empty())?;
        self.spend_on_lanes(machine);
        let is_from_chain = |lane: &usize| machine.site(self.maker(self.origin_of(registers, *lane))).is_indexing;
        let outside: Mask = lanes.lanes().filter(is_from_chain).collect();
        let variable = || machine.site(site).variable();
        self.report_with(machine, Breach::new(&rules::OUT_OF_BOUNDS, site, &outside), |lane| {
            let Some(BadIndex { chain, index, length }) = self.bad_index(self.origin_of(registers, lane)) else {
                return (format!("{verb} {} with an index that is out of bounds", variable()), None);
            };
            let bounds =
                if index < 0 { "is negative".to_owned() } else { format!("is not below the length, {length}") };
            let related = Related { place: machine.site(chain).place, message: "indexed here".to_owned() };
            (format!("{verb} {} with the index {index}, which {bounds}", variable()), Some(related))
        });
        let others = lanes.without(&outside);
        if !others.is_empty() {
            let action = format!("{verb} {} at an address that depends on", variable());
            self.report_undefined(machine, Breach::new(&rules::UNDEFINED_VALUE, site, &others), registers, &action);
        }
        Some(lanes)
    }

    fn bad_index(&self, origin: u32) -> Option<BadIndex> {
        let &Note { site, cause: Cause::Index { length }, values: [Some(index), ..], .. } = self.noted(origin)? else {
            return None;
        };
        Some(BadIndex { chain: site, index: index as i32, length })
    }

    #[cold]
    fn report_undefined(
        &self,
        machine: &Machine<'_>,
        breach: Breach<'_>,
        registers: &[Register],
        action: &dyn std::fmt::Display,
    ) {
        self.report_with(machine, breach, |lane| {
            let origin = self.origin_of(registers, lane);
            let source = machine.site(self.maker(origin));
            let reason = match self.noted(origin) {
                Some(note) => {
                    format!("`{}` in {} {}", source.name(), machine.invocation(note.lane), note.tell(machine))
                }
                None if source.place == machine.site(breach.site).place => "nothing has written it".to_owned(),
                None if source.op == Op::Variable => {
                    format!("`OpLoad` reads {} before anything is written there", source.variable())
                }
                None => format!("it comes from `{}`", source.name()),
            };
            let related = Related { place: source.place, message: "the value comes from here".to_owned() };
            (format!("{action} an undefined value: {reason}"), Some(related))
        });
    }
}

impl Note {
    /// What its instruction has done, as the end of a sentence.
    fn tell(&self, machine: &Machine<'_>) -> String {
        let first = self.values[0].unwrap_or(0);
        let source = machine.site(self.site);
        match self.cause {
            Cause::Arithmetic(reason, shown) => {
                let operands: Vec<String> = self.values.iter().flatten().map(|&bits| shown.text(bits)).collect();
                if operands.is_empty() {
                    reason.to_owned()
                } else {
                    format!("{reason}, given {}", operands.join(" and "))
                }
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
        }
    }
}
