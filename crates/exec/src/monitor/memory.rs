//! Checks accesses to memory and barriers.

use super::races::Conflict;
use super::{Cause, Monitor};
use crate::machine::{Machine, NO_REGION, Step, WORKGROUP_REGION};
use crate::operations::{Access, Barrier};
use crate::rules;
use crate::site::Fault;
use spirvkit_core::Related;
use spirvkit_core::grammar::{Op, Scope};

/// The origin of workgroup memory that nothing has written.
const UNWRITTEN: u32 = u32::MAX;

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

impl Monitor<'_> {
    pub(super) fn reset_workgroup_memory(&mut self, machine: &Machine<'_>) {
        let needs = &machine.program.needs;
        let granules = |bytes: u32| (bytes / needs.granule) as usize;
        self.workgroup_origins.clear();
        self.workgroup_origins.resize(granules(needs.workgroup_bytes) * machine.shape.groups, UNWRITTEN);
        for group in self.workgroup_origins.chunks_mut(granules(needs.workgroup_bytes).max(1)) {
            needs.zeroed.iter().for_each(|zeroed| group[granules(zeroed.start)..granules(zeroed.end)].fill(0));
        }
    }

    /// Checks a step whose inputs are a pointer and then what it writes, and whose outputs are what it reads.
    pub(crate) fn access(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        access: Access,
        touch: Touch,
    ) -> Result<(), Fault> {
        let (pointer, operands) = step.inputs.split_at(2);
        self.require_address(machine, step, pointer, touch.verb())?;
        let (place, common) = (access.places(machine, step), access.common_region(machine, step));
        let is_workgroup = common == Some(WORKGROUP_REGION);
        if !is_workgroup && !self.are_defined(operands) {
            let action = format!("writes to {}", machine.program.site(step.site).variable());
            self.require_defined(machine, step, operands, &action)?;
        }
        self.propagate(machine, &[], &step.outputs);
        if touch.is_atomic {
            self.races.synchronise(machine, is_workgroup, touch);
        }
        let (group_bytes, granule) = (machine.program.needs.workgroup_bytes, machine.program.needs.granule);
        let are_operands_defined = self.are_defined(operands);
        for lane in machine.active.lanes() {
            let (number, offset) = place(lane);
            let region = machine.region(number);
            let start = if number == WORKGROUP_REGION { self.races.group_of(lane) as u32 * group_bytes } else { 0 };
            let (length, own_offset) =
                (if is_workgroup { group_bytes } else { region.bytes }, offset.wrapping_sub(start));
            let is_inside = u64::from(own_offset) + u64::from(access.bytes) <= length.into();
            if !is_inside || offset & (access.bytes - 1) != 0 || touch.writes && !region.is_writable() {
                return Err(bad_access(machine, step, lane, (number, own_offset, length), access, touch));
            }
            if !region.is_writable() {
                continue;
            }
            let first = offset >> granule.trailing_zeros();
            for cell in first as usize..(first + (access.bytes >> granule.trailing_zeros())) as usize {
                if let Err(earlier) = self.races.record(number, cell, lane, step.site, touch) {
                    return Err(race(machine, step, lane, own_offset, touch, earlier));
                }
                if is_workgroup && (self.workgroup_origins[cell] != 0 || !are_operands_defined) {
                    self.follow_workgroup_cell(machine, step, lane, (cell, own_offset), touch);
                }
            }
        }
        Ok(())
    }

    /// Carries origins into and out of workgroup memory.
    fn follow_workgroup_cell(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        lane: usize,
        (cell, offset): (usize, u32),
        touch: Touch,
    ) {
        let old = match self.workgroup_origins[cell] {
            _ if !touch.reads => 0,
            UNWRITTEN => self.note(step.site, lane, Cause::Unwritten, [offset.into()]),
            origin => origin,
        };
        if old != 0 {
            step.outputs.iter().for_each(|&output| self.origins.update(output).set(lane, old));
        }
        if touch.writes {
            let inherited = if machine.program.site(step.site).op == Op::AtomicExchange { 0 } else { old };
            let operands = step.inputs[2..].iter().map(|&input| self.origins.row(input).get(lane));
            self.workgroup_origins[cell] = operands.fold(inherited, u32::max);
        }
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
fn race(machine: &Machine<'_>, step: &Step, lane: usize, offset: u32, touch: Touch, earlier: Conflict) -> Fault {
    let (site, other_site) = (machine.program.site(step.site), machine.program.site(earlier.site));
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
