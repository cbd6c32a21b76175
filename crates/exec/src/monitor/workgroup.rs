//! Checks workgroup memory, which starts undefined and is read far more often than it is written.

use super::memory::Visit;
use super::{Cause, Monitor};
use crate::machine::{Chunk, Machine, Mask, Step, WIDTH, zeros};
use crate::site::Fault;
use spirvkit_core::grammar::{Op, Scope};

/// The origin of a granule that nothing has written.
const UNWRITTEN: u32 = u32::MAX;
/// How many chunks of offsets may be put off.
const MAX_DEFERRED: usize = 1 << 16;

struct Deferred {
    visit: Visit,
    lanes: Mask,
    /// Where its chunks start in [`Workgroup::offsets`]. It has only one if it is uniform.
    first: usize,
    is_uniform: bool,
}

#[derive(Default)]
pub(super) struct Workgroup {
    /// Where the memory of each lane's workgroup starts.
    pub starts: Vec<Chunk>,
    /// The origin of each granule, and whether all are known to be zero.
    origins: Vec<u32>,
    is_defined: bool,
    /// Whether it has been written since the last barrier that the whole batch passed.
    is_written: bool,
    /// The reads before the first such write. They can race only if a write comes, so until then they are put off.
    deferred: Vec<Deferred>,
    offsets: Vec<Chunk>,
}

impl Workgroup {
    pub(super) fn new(machine: &Machine<'_>) -> Result<Self, Fault> {
        let (needs, shape) = (&machine.program.needs, machine.shape);
        let start = |lane: usize| ((lane / shape.group_stride) as u32).wrapping_mul(needs.workgroup_bytes);
        let granules = u64::from(needs.workgroup_bytes / needs.granule) * shape.groups as u64;
        let starts = (0..shape.chunks()).map(|chunk| std::array::from_fn(|lane| start(chunk * WIDTH + lane)));
        Ok(Self { starts: starts.collect(), origins: zeros(granules, "checking workgroup memory")?, ..Self::default() })
    }

    pub(super) fn begin_batch(&mut self, machine: &Machine<'_>) {
        let needs = &machine.program.needs;
        let granules = |bytes: u32| (bytes / needs.granule) as usize;
        self.origins.fill(UNWRITTEN);
        for group in self.origins.chunks_mut(granules(needs.workgroup_bytes).max(1)) {
            needs.zeroed.iter().for_each(|zeroed| group[granules(zeroed.start)..granules(zeroed.end)].fill(0));
        }
        self.is_defined = false;
        self.forget_accesses();
    }

    fn forget_accesses(&mut self) {
        self.is_written = false;
        self.deferred.clear();
        self.offsets.clear();
    }
}

impl Monitor<'_> {
    /// Checks an access that is within bounds.
    pub(super) fn access_workgroup(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        visit: Visit,
        lanes: &Mask,
    ) -> Result<(), Fault> {
        let (offsets, workgroup) = (machine.registers.row(step.inputs[0]), &mut self.workgroup);
        if visit.touch.writes || workgroup.is_written || workgroup.offsets.len() > MAX_DEFERRED {
            workgroup.is_written |= visit.touch.writes;
            self.record_deferred_reads(machine)?;
            self.record(machine, visit, lanes, &|chunk| offsets.chunk(chunk).get())?;
        } else {
            let (first, is_uniform) = (workgroup.offsets.len(), offsets.is_uniform());
            let count = if is_uniform { 1 } else { machine.shape.chunks() };
            workgroup.deferred.push(Deferred { visit, lanes: *lanes, first, is_uniform });
            workgroup.offsets.extend((0..count).map(|chunk| offsets.chunk(chunk).get()));
        }
        let are_operands_defined = self.are_defined(&step.inputs[2..]);
        self.workgroup.is_defined &= are_operands_defined;
        if self.workgroup.is_defined {
            return Ok(());
        }
        let shift = machine.program.needs.granule.trailing_zeros();
        for part in 0..visit.access.bytes >> shift {
            let cell = |lane| (((offsets.get(lane) + visit.access.displacement) >> shift) + part) as usize;
            let origins = &mut self.workgroup.origins[..];
            if are_operands_defined && !visit.touch.reads {
                lanes.lanes().for_each(|lane| origins[cell(lane)] = 0);
            } else if !are_operands_defined || lanes.lanes().fold(0, |any, lane| any | origins[cell(lane)]) != 0 {
                lanes.lanes().for_each(|lane| self.follow(machine, step, visit, lane, cell(lane)));
            }
        }
        Ok(())
    }

    pub(super) fn record_deferred_reads(&mut self, machine: &Machine<'_>) -> Result<(), Fault> {
        let (mut deferred, mut offsets) =
            (std::mem::take(&mut self.workgroup.deferred), std::mem::take(&mut self.workgroup.offsets));
        for Deferred { visit, lanes, first, is_uniform } in deferred.drain(..) {
            self.record(machine, visit, &lanes, &|chunk| offsets[first + if is_uniform { 0 } else { chunk }])?;
        }
        offsets.clear();
        (self.workgroup.deferred, self.workgroup.offsets) = (deferred, offsets);
        Ok(())
    }

    /// Comes before the clock ticks for a barrier or a fence.
    pub(super) fn pass_barrier(&mut self, machine: &Machine<'_>, meeting: Option<Scope>) -> Result<(), Fault> {
        let workgroup = &mut self.workgroup;
        if meeting.is_some_and(|scope| scope != Scope::Subgroup) && machine.parked.is_empty() {
            workgroup.is_defined |= workgroup.is_written && workgroup.origins.iter().all(|&origin| origin == 0);
            workgroup.forget_accesses();
        }
        self.record_deferred_reads(machine)
    }

    /// Carries one lane's origins into and out of a granule.
    fn follow(&mut self, machine: &Machine<'_>, step: &Step, visit: Visit, lane: usize, cell: usize) {
        let old = match self.workgroup.origins[cell] {
            _ if !visit.touch.reads => 0,
            UNWRITTEN => {
                let offset = visit.own_offset(machine, lane, machine.registers.row(step.inputs[0]).get(lane));
                self.note(step.site, lane, Cause::Unwritten, [offset.into()])
            }
            origin => origin,
        };
        if old != 0 {
            step.outputs.iter().for_each(|&output| self.origins.update(output).set(lane, old));
        }
        if visit.touch.writes {
            self.workgroup.origins[cell] = match machine.program.site(step.site).op {
                _ if !visit.touch.is_atomic => self.origins.row(step.inputs[2]).get(lane),
                Op::AtomicExchange => self.origin_of(&step.inputs[2..], lane),
                _ => self.origin_of(&step.inputs[2..], lane).max(self.parts.split(old).0),
            };
        }
    }
}
