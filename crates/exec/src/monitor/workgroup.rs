//! Checks workgroup memory, which starts undefined, and where most accesses cannot race.
//!
//! An *interval* is the time between two barriers that the whole batch passes. In most intervals a variable is only
//! read, or only changed by atomics, or each granule of it that is written has one lane for its [owner](super::owners).
//! None of these can race, so such accesses are *deferred*: they go to the race detector only if one that does not fit
//! follows in the same interval.

use super::owners::Owners;
use super::races::Visit;
use super::{Cause, Monitor, Watch};
use crate::batch::{Chunk, Chunks, Halves, Mask, Ones, Row, Shape, Vectors, WIDTH, with_simd, zeros};
use crate::machine::{Machine, Step};
use crate::memory_model::Reach;
use crate::site::Fault;
use fearless_simd::prelude::*;
use spirvkit_core::grammar::Op;
use std::cell::Cell;
use std::ops::Range;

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
    /// Plain accesses whose owners have been noted, and have not clashed.
    Owned,
    /// The accesses have nothing in common, so they are all recorded.
    Mixed,
}

struct Deferred {
    visit: Visit,
    lanes: Mask,
    tick: u32,
    /// Its chunks in [`Variable::offsets`].
    chunks: Range<usize>,
}

#[derive(Default)]
struct Variable {
    pattern: Pattern,
    deferred: Vec<Deferred>,
    offsets: Vec<Cell<Chunk>>,
}

impl Variable {
    fn offsets_of(&self, deferred: &Deferred) -> Chunks<'_> {
        Chunks(&self.offsets[deferred.chunks.clone()])
    }

    /// Notes the owners of a plain access, and of the deferred ones if that has not been done. It says whether none clash.
    fn claim(&self, owners: &mut Owners, vectors: Vectors, visit: Visit, lanes: &Mask, offsets: Row<'_>) -> bool {
        let unclaimed = if self.pattern == Pattern::Owned { &[] } else { &self.deferred[..] };
        unclaimed.iter().all(|it| owners.claim(vectors, it.visit, &it.lanes, self.offsets_of(it)))
            && owners.claim(vectors, visit, lanes, offsets.chunks())
    }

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
    owners: Owners,
}

impl Workgroup {
    pub(super) fn new(shape: Shape, watch: &Watch) -> Result<Self, Fault> {
        let start = |lane: usize| ((lane / shape.group_stride) as u32).wrapping_mul(watch.workgroup_bytes);
        let chunks = if watch.workgroup_bytes == 0 { 0 } else { shape.chunks() };
        let starts = (0..chunks).map(|chunk| std::array::from_fn(|lane| start(chunk * WIDTH + lane))).collect();
        let granules = u64::from(watch.workgroup_bytes / watch.workgroup_granule) * shape.groups as u64;
        let (origins, owners) =
            (zeros(granules, "checking workgroup memory")?, Owners::new(granules, watch.workgroup_granule)?);
        Ok(Self { starts, origins, undefined: 0, variables: Vec::new(), owners })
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
        self.owners.forget();
    }

    fn set_origin(&mut self, granule: usize, origin: u32) {
        let old = std::mem::replace(&mut self.origins[granule], origin);
        self.undefined = self.undefined + usize::from(origin != 0) - usize::from(old != 0);
    }
}

/// Whether the offset of each of `lanes` is at least `bytes` beyond that of the one before.
fn rises(machine: &Machine<'_>, offsets: Row<'_>, lanes: &Mask, bytes: u32) -> bool {
    let (mut least, mut falls) = (0, false);
    with_simd!(machine.registers.vectors, simd => {
        let previous = Halves::lane_numbers(simd) - Halves::splat(simd, 1);
        for chunk in lanes.chunks() {
            let cells = offsets.cells(chunk);
            if lanes.bits(chunk) == u32::MAX {
                let own = Halves::of(simd, offsets.chunk(chunk).get());
                // Offsets within workgroup memory are too small for a rise to wrap.
                let margins = own - own.shuffled(previous) - Halves::splat(simd, bytes);
                falls |= margins.lanes_where(#[inline(always)] |margin| margin.simd_ge(1 << 31)) > 1;
                falls |= cells[0].get() < std::mem::replace(&mut least, cells[WIDTH - 1].get() + bytes);
                continue;
            }
            for lane in Ones(lanes.bits(chunk)) {
                falls |= cells[lane].get() < std::mem::replace(&mut least, cells[lane].get() + bytes);
            }
        }
    });
    !falls
}

impl Monitor<'_> {
    /// Defers an access that is within bounds, if it can; or else records the deferred ones before it.
    pub(super) fn defer(&mut self, machine: &Machine<'_>, visit: Visit, lanes: &Mask, offsets: Row<'_>) -> bool {
        let (Workgroup { variables, owners, .. }, number) = (&mut self.workgroup, visit.access.variable as usize);
        if variables.len() <= number {
            variables.resize_with(number + 1, Variable::default);
        }
        let variable = &mut variables[number];
        let pattern = match (visit.manner.atomic, visit.manner.writes, variable.pattern) {
            (Some(reach), _, Pattern::Untouched | Pattern::Atomics) if reach >= Reach::Workgroup => Pattern::Atomics,
            (Some(_), ..) | (_, _, Pattern::Atomics | Pattern::Mixed) => Pattern::Mixed,
            (None, false, Pattern::Untouched | Pattern::Reads) => Pattern::Reads,
            (None, true, Pattern::Untouched) if rises(machine, offsets, lanes, visit.access.bytes) => Pattern::OneWrite,
            _ if variable.claim(owners, machine.registers.vectors, visit, lanes, offsets) => Pattern::Owned,
            _ => Pattern::Mixed,
        };
        if pattern != Pattern::Mixed && variable.offsets.len() < MAX_DEFERRED {
            let count = lanes.last().filter(|_| !offsets.is_uniform()).map_or(1, |last| last / WIDTH + 1);
            let chunks = variable.offsets.len()..variable.offsets.len() + count;
            variable.pattern = pattern;
            variable.deferred.push(Deferred { visit, lanes: *lanes, tick: self.races.tick(), chunks });
            machine.registers.vectors.run(
                #[inline(always)]
                || {
                    for chunk in 0..count {
                        variable.offsets.push(offsets.chunk(chunk).clone());
                    }
                },
            );
            return true;
        }
        for deferred @ &Deferred { visit, ref lanes, tick, .. } in &variable.deferred {
            if let Err(fault) = self.races.record_late(machine, visit, lanes, tick, variable.offsets_of(deferred)) {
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
