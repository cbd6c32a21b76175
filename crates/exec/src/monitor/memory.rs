//! Checks accesses to memory and barriers.

use super::races::Conflict;
use super::{Monitor, Use};
use crate::machine::{Chunk, HALF, MAX_CHUNKS, Machine, Mask, NO_REGION, Ones, Row, Step, WIDTH, WORKGROUP_REGION};
use crate::operations::{Access, Barrier};
use crate::rules;
use crate::site::{Fault, SiteId};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use spirvkit_core::Related;
use spirvkit_core::grammar::Scope;

/// What an access does to memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub reads: bool,
    pub writes: bool,
    pub is_atomic: bool,
}

impl Touch {
    pub(crate) const READ: Self = Self { reads: true, writes: false, is_atomic: false };
    pub(crate) const WRITE: Self = Self { reads: false, writes: true, is_atomic: false };

    fn verb(self) -> &'static str {
        if self.writes { "writes" } else { "reads" }
    }
}

/// An instruction's access to one region.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub region: u32,
    pub access: Access,
    pub touch: Touch,
    pub site: SiteId,
}

impl Visit {
    /// Where a pointer with `offset` leads in the buffer, or in the memory of the lane's own workgroup.
    pub(super) fn own_offset(self, machine: &Machine<'_>, lane: usize, offset: u32) -> u32 {
        let group = if self.region == WORKGROUP_REGION { lane / machine.shape.group_stride } else { 0 };
        offset
            .saturating_add(self.access.displacement)
            .wrapping_sub(group as u32 * machine.program.needs.workgroup_bytes)
    }
}

/// The first of `lanes` whose access is misaligned, or not within `length` bytes of its start.
fn first_stray(
    machine: &Machine<'_>,
    access: Access,
    (offsets, starts): (Row<'_>, &[Chunk]),
    length: u32,
    lanes: &Mask,
) -> Option<usize> {
    let Some(last) = length.checked_sub(access.bytes) else { return lanes.first() };
    dispatch!(machine.registers.vectors.0, simd => {
        for chunk in lanes.chunks() {
            let (offsets, mut fits) = (offsets.chunk(chunk).get(), 0);
            for half in [0, HALF] {
                let offsets = u32x16::from_slice(simd, &offsets[half..][..HALF]);
                let starts = u32x16::from_slice(simd, &starts[chunk][half..][..HALF]);
                let own = offsets.saturating_add(access.displacement) - starts;
                fits |= ((own.simd_le(last) & (own & (access.bytes - 1)).simd_eq(0)).to_bitmask() as u32) << half;
            }
            if let Some(lane) = Ones(lanes.bits(chunk) & !fits).next() {
                return Some(chunk * WIDTH + lane);
            }
        }
        None
    })
}

impl Monitor<'_> {
    /// Checks a step whose inputs are a pointer and then what it writes, and whose outputs are what it reads.
    pub(crate) fn access(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        access: Access,
        touch: Touch,
    ) -> Result<(), Fault> {
        let (pointer, operands) = step.inputs.split_at(2);
        self.require(machine, step, pointer, Use::Address(touch.verb()))?;
        let common = access.common_region(machine, step);
        let is_workgroup = common == Some(WORKGROUP_REGION);
        if !is_workgroup && !self.are_defined(operands) {
            let action = format!("writes to {}", machine.program.site(step.site).variable());
            self.require(machine, step, operands, Use::Value(&action))?;
        }
        self.propagate(machine, &[], &step.outputs);
        if touch.is_atomic {
            self.races.synchronise(machine, is_workgroup, touch);
        }
        if let Some(region) = common {
            return self.access_region(
                machine,
                step,
                Visit { region, access, touch, site: step.site },
                &machine.active,
            );
        }
        let place = access.places(machine, step);
        machine.active.lanes().try_for_each(|lane| {
            let visit = Visit { region: place(lane).0, access, touch, site: step.site };
            self.access_region(machine, step, visit, &[lane].into_iter().collect())
        })
    }

    fn access_region(&mut self, machine: &Machine<'_>, step: &Step, visit: Visit, lanes: &Mask) -> Result<(), Fault> {
        let (region, offsets) = (machine.region(visit.region), machine.registers.row(step.inputs[0]));
        let is_workgroup = visit.region == WORKGROUP_REGION;
        let length = if is_workgroup { machine.program.needs.workgroup_bytes } else { region.bytes };
        let starts = if is_workgroup { &self.workgroup.starts[..] } else { &[[0; WIDTH]; MAX_CHUNKS] };
        let stray = first_stray(machine, visit.access, (offsets, starts), length, lanes);
        if let Some(lane) = if visit.touch.writes && !region.is_writable() { lanes.first() } else { stray } {
            let offset = visit.own_offset(machine, lane, offsets.get(lane));
            return Err(bad_access(machine, step, lane, (visit.region, offset, length), visit.access, visit.touch));
        }
        if is_workgroup {
            self.access_workgroup(machine, step, visit, lanes)
        } else if region.is_writable() {
            self.record(machine, visit, lanes, &|chunk| offsets.chunk(chunk).get())
        } else {
            Ok(())
        }
    }

    /// Looks for races, given the offsets of each chunk.
    pub(super) fn record(
        &mut self,
        machine: &Machine<'_>,
        visit: Visit,
        lanes: &Mask,
        offsets: &dyn Fn(usize) -> Chunk,
    ) -> Result<(), Fault> {
        let shift = machine.program.needs.granule.trailing_zeros();
        for (chunk, part) in
            lanes.chunks().flat_map(|chunk| (0..visit.access.bytes >> shift).map(move |part| (chunk, part)))
        {
            let mut cells = offsets(chunk);
            for cell in &mut cells {
                *cell = (cell.wrapping_add(visit.access.displacement) >> shift).wrapping_add(part);
            }
            self.races.watch(visit.region, machine.region(visit.region).bytes >> shift, &cells)?;
            if let Err((lane, earlier)) = self.races.record_chunk(visit, chunk, lanes.bits(chunk), &cells) {
                return Err(race(
                    machine,
                    visit,
                    lane,
                    visit.own_offset(machine, lane, offsets(chunk)[lane % WIDTH]),
                    earlier,
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn barrier(&mut self, machine: &Machine<'_>, step: &Step, barrier: &Barrier) -> Result<(), Fault> {
        let shape = machine.shape;
        if barrier.meeting.is_some_and(|scope| scope != Scope::Subgroup) {
            for group in 0..shape.groups {
                let lanes = group * shape.group_stride..group * shape.group_stride + shape.group_size;
                let count = machine.active.count_in(lanes.clone());
                if count != 0 && count != shape.group_size {
                    let find = |is_here| lanes.clone().find(|&lane| machine.active.contains(lane) == is_here);
                    let [here, absent] = [true, false].map(|it| machine.invocation(find(it).unwrap_or(lanes.start)));
                    let message = format!(
                        "only {count} of the {} invocations of a workgroup reach this barrier: {here} does, and \
                         {absent} does not",
                        shape.group_size
                    );
                    return Err(machine.program.site(step.site).fault(&rules::DIVERGENT_BARRIER, message));
                }
            }
        }
        self.pass_barrier(machine, barrier.meeting)?;
        self.races.barrier(machine, barrier);
        Ok(())
    }
}

#[cold]
fn bad_access(
    machine: &Machine<'_>,
    step: &Step,
    lane: usize,
    (region, offset, length): (u32, u32, u32),
    Access { bytes, is_physical, .. }: Access,
    touch: Touch,
) -> Fault {
    let site = machine.program.site(step.site);
    let address = u64::from(machine.registers.row(step.inputs[1]).get(lane)) << 32 | u64::from(offset);
    let target = if is_physical { format!("the address {address:#x}") } else { site.element(offset) };
    let (rule, problem) = if region == NO_REGION {
        (&rules::OUT_OF_BOUNDS, "but no buffer is bound there".to_owned())
    } else if u64::from(offset) + u64::from(bytes) > length.into() {
        let elements = site.elements_in(length).filter(|_| !is_physical && region != WORKGROUP_REGION);
        let elements = elements.map_or(String::new(), |count| format!(", enough for {count} elements"));
        (&rules::OUT_OF_BOUNDS, format!("at byte {offset}, but the buffer has {length} bytes{elements}"))
    } else if !offset.is_multiple_of(bytes) {
        (&rules::MISALIGNED, format!("but byte {offset} is not a multiple of the size, {bytes}"))
    } else {
        (&rules::OUT_OF_BOUNDS, "but that buffer is bound only for reading".to_owned())
    };
    site.fault(rule, format!("{} {} {target}, {problem}", machine.invocation(lane), touch.verb()))
}

#[cold]
fn race(machine: &Machine<'_>, Visit { site, touch, .. }: Visit, lane: usize, offset: u32, earlier: Conflict) -> Fault {
    let (site, other_site) = (machine.program.site(site), machine.program.site(earlier.site));
    let other = machine.stage.describe(earlier.batch, earlier.lane);
    let verb = if earlier.writes { "writes" } else { "reads" };
    let message = format!(
        "{} {} {}, which {other} {verb} with no barrier between them",
        machine.invocation(lane),
        touch.verb(),
        site.element(offset)
    );
    let mut fault = site.fault(&rules::DATA_RACE, message);
    fault.related.push(Related { place: other_site.place, message: format!("{other} {verb} it here") });
    fault
}
