//! Checks workgroup memory, which starts undefined, and where most accesses cannot race.
//!
//! An *interval* is the time between two barriers that the whole batch passes. In most intervals a variable is only
//! read, only changed by atomics, or accessed by each lane at a place of its own. None of these can race, so such
//! accesses are *deferred*: they go to the race detector only if one of another kind follows in the same interval.

use super::races::Visit;
use super::{Cause, Monitor, Watch};
use crate::machine::{Chunk, Machine, Mask, Row, Shape, Step, WIDTH, zeros};
use crate::memory_model::Reach;
use crate::site::Fault;
use spirvkit_core::grammar::Op;

/// The origin of a granule that nothing has written.
const UNWRITTEN: u32 = u32::MAX;
/// How many chunks of offsets may be deferred for one variable.
const MAX_DEFERRED: usize = 1 << 16;

/// What all the accesses to a variable in this interval have in common.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pattern {
    #[default]
    Untouched,
    Reads,
    /// Atomics whose scope takes in the workgroup.
    Atomics,
    /// One write whose offsets rise from lane to lane.
    OneWrite,
    /// Nothing, so they are all recorded.
    Mixed,
}

struct Deferred {
    visit: Visit,
    lanes: Mask,
    tick: u32,
    /// Where its chunks start in [`Variable::offsets`]. It has only one if it is uniform.
    first: usize,
    is_uniform: bool,
}

#[derive(Default)]
struct Variable {
    pattern: Pattern,
    deferred: Vec<Deferred>,
    offsets: Vec<Chunk>,
}

impl Variable {
    fn reset(&mut self, pattern: Pattern) {
        self.pattern = pattern;
        self.deferred.clear();
        self.offsets.clear();
    }
}

pub(super) struct Workgroup {
    /// Where the memory of each lane's workgroup starts.
    pub starts: Vec<Chunk>,
    /// The origin of each granule, and how many of those are not zero.
    origins: Vec<u32>,
    undefined: usize,
    /// By [`Access::variable`](crate::machine::Access::variable).
    variables: Vec<Variable>,
}

impl Workgroup {
    pub(super) fn new(shape: Shape, watch: &Watch) -> Result<Self, Fault> {
        let start = |lane: usize| ((lane / shape.group_stride) as u32).wrapping_mul(watch.workgroup_bytes);
        let chunks = if watch.workgroup_bytes == 0 { 0 } else { shape.chunks() };
        let starts = (0..chunks).map(|chunk| std::array::from_fn(|lane| start(chunk * WIDTH + lane))).collect();
        let granules = u64::from(watch.workgroup_bytes / watch.workgroup_granule) * shape.groups as u64;
        Ok(Self { starts, origins: zeros(granules, "checking workgroup memory")?, undefined: 0, variables: Vec::new() })
    }

    pub(super) fn begin_batch(&mut self, watch: &Watch) {
        let granules = |bytes: u32| (bytes / watch.workgroup_granule) as usize;
        self.origins.fill(UNWRITTEN);
        for group in self.origins.chunks_mut(granules(watch.workgroup_bytes).max(1)) {
            watch.zeroed.iter().for_each(|zeroed| group[granules(zeroed.start)..granules(zeroed.end)].fill(0));
        }
        self.undefined = self.origins.iter().filter(|&&origin| origin != 0).count();
        self.end_interval();
    }

    pub(super) fn end_interval(&mut self) {
        self.variables.iter_mut().for_each(|variable| variable.reset(Pattern::Untouched));
    }

    fn set_origin(&mut self, granule: usize, origin: u32) {
        let old = std::mem::replace(&mut self.origins[granule], origin);
        self.undefined = self.undefined + usize::from(origin != 0) - usize::from(old != 0);
    }
}

/// Whether the offset of each of `lanes` is at least `bytes` beyond that of the one before.
fn rises(offsets: Row<'_>, lanes: &Mask, bytes: u32) -> bool {
    let mut least = 0;
    lanes.chunks().all(|chunk| {
        let words = offsets.chunk(chunk).get();
        if lanes.bits(chunk) == u32::MAX {
            let falls = (1..WIDTH).fold(false, |falls, lane| falls | (words[lane] < words[lane - 1] + bytes));
            return !falls && words[0] >= std::mem::replace(&mut least, words[WIDTH - 1] + bytes);
        }
        let mut own = crate::machine::Ones(lanes.bits(chunk)).map(|lane| words[lane]);
        own.all(|offset| offset >= std::mem::replace(&mut least, offset + bytes))
    })
}

impl Monitor<'_> {
    /// Defers an access that is within bounds, if it can; or else records the deferred ones before it.
    pub(super) fn defer(&mut self, machine: &Machine<'_>, visit: Visit, lanes: &Mask, offsets: Row<'_>) -> bool {
        let (variables, number) = (&mut self.workgroup.variables, visit.access.variable as usize);
        if variables.len() <= number {
            variables.resize_with(number + 1, Variable::default);
        }
        let variable = &mut variables[number];
        let is_first = variable.pattern == Pattern::Untouched;
        let pattern = match visit.manner.atomic {
            Some(reach) if reach >= Reach::Workgroup => Pattern::Atomics,
            None if !visit.manner.writes => Pattern::Reads,
            None if is_first && rises(offsets, lanes, visit.access.bytes) => Pattern::OneWrite,
            _ => Pattern::Mixed,
        };
        if pattern != Pattern::Mixed
            && (is_first || pattern == variable.pattern)
            && variable.offsets.len() < MAX_DEFERRED
        {
            let (first, is_uniform) = (variable.offsets.len(), offsets.is_uniform());
            let count = if is_uniform { 1 } else { lanes.chunks().last().map_or(0, |last| last + 1) };
            variable.pattern = pattern;
            variable.deferred.push(Deferred { visit, lanes: *lanes, tick: self.races.tick(), first, is_uniform });
            variable.offsets.extend((0..count).map(|chunk| offsets.chunk(chunk).get()));
            return true;
        }
        for &Deferred { visit, ref lanes, tick, first, is_uniform } in &variable.deferred {
            let offsets = |chunk| variable.offsets[first + if is_uniform { 0 } else { chunk }];
            if let Err(fault) = self.races.record_late(machine, visit, lanes, tick, &offsets) {
                self.failure = Some(fault);
            }
        }
        variable.reset(Pattern::Mixed);
        false
    }

    /// Carries origins into and out of workgroup memory, for an access that is within bounds.
    pub(super) fn follow_workgroup_origins(&mut self, machine: &Machine<'_>, step: &Step, visit: Visit, lanes: &Mask) {
        let are_operands_defined = self.are_defined(&step.inputs[2..]);
        if are_operands_defined && self.workgroup.undefined == 0 {
            return;
        }
        let offsets = machine.registers.row(step.inputs[0]);
        let shift = self.watch.workgroup_granule.ilog2();
        for part in 0..(visit.access.bytes >> shift).max(1) {
            let granule = |lane| (((offsets.get(lane) + visit.access.displacement) >> shift) + part) as usize;
            let origins = &self.workgroup.origins[..];
            if are_operands_defined && !visit.manner.reads {
                lanes.lanes().for_each(|lane| self.workgroup.set_origin(granule(lane), 0));
            } else if !are_operands_defined || lanes.lanes().fold(0, |any, lane| any | origins[granule(lane)]) != 0 {
                self.spend_on_lanes(machine);
                let word = (part << shift) as usize / 4;
                lanes.lanes().for_each(|lane| self.follow(machine, step, visit, lane, (granule(lane), word)));
            }
        }
    }

    /// Carries one lane's origins into and out of a granule, which is part of the step's word with this index.
    fn follow(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        visit: Visit,
        lane: usize,
        (granule, word): (usize, usize),
    ) {
        let old = match self.workgroup.origins[granule] {
            _ if !visit.manner.reads => 0,
            UNWRITTEN => {
                let offset = self.own_offset(machine, step, visit, lane);
                self.note(step.site, lane, Cause::Unwritten, [offset.into()])
            }
            origin => origin,
        };
        if old != 0 {
            self.origins.update(step.outputs[word]).set(lane, old);
        }
        if visit.manner.writes {
            let operands = &step.inputs[2..];
            let origin = match machine.site(step.site).op {
                _ if visit.manner.atomic.is_none() => self.origins.row(operands[word]).get(lane),
                Op::AtomicExchange => self.origin_of(operands, lane),
                _ => self.origin_of(operands, lane).max(self.parts.split(old).0),
            };
            self.workgroup.set_origin(granule, origin);
        }
    }
}
