//! Atomic operations and barriers.

use super::Combine;
use super::{Operation, Primitive};
use crate::batch::{Mask, Region, Words, for_each_of};
use crate::machine::{Access, Machine, Step};
use crate::memory_model::{Barrier, Class, Reach, Semantics};
use crate::monitor::{Accessors, Monitor};
use crate::site::SiteId;
use hashbrown::HashMap;
use std::sync::PoisonError;
use std::sync::atomic::{Ordering, fence};

/// What an atomic operation leaves in memory. Its operands follow the pointer among the step's inputs.
#[derive(Clone)]
pub(crate) enum Change {
    /// What was there.
    None,
    /// The operand.
    Set,
    /// The first operand, if the second was there. Otherwise the access is only a read, with a site of its own.
    SetIfEqual { unequal_site: SiteId, unequal: Semantics },
    /// A function of what was there and the operand.
    Combine(Combine),
}

/// Gives what was in memory, unless the step has no outputs. Lanes take turns, lowest first.
#[derive(Clone)]
pub(crate) struct Atomic {
    pub access: Access,
    pub change: Change,
    pub semantics: Semantics,
}

impl Atomic {
    #[inline(always)]
    fn changed(&self, old: u64, operand: u64, comparator: u64) -> u64 {
        match &self.change {
            Change::None => old,
            Change::SetIfEqual { .. } if old != comparator => old,
            Change::Set | Change::SetIfEqual { .. } => operand,
            Change::Combine(combine) => combine.apply(old, operand),
        }
    }

    /// The lanes for which a compare-exchange is about to succeed.
    fn succeeding(&self, machine: &Machine<'_>, step: &Step) -> Mask {
        let (operands, comparators) = step.inputs[2..].split_at(self.access.bytes.div_ceil(4) as usize);
        let (operand, comparator) = (machine.registers.wide(operands), machine.registers.wide(comparators));
        let place = self.access.places(machine, step);
        let mut exchanged = HashMap::new();
        let succeeds = |&lane: &usize| {
            let (region, offset) = place(lane);
            let stored = || load_wide(machine.region(region), offset, self.access.bytes);
            let is_equal = exchanged.get(&(region, offset)).copied().unwrap_or_else(stored) == comparator.get(lane);
            if is_equal {
                exchanged.insert((region, offset), operand.get(lane));
            }
            is_equal
        };
        machine.active.lanes().filter(succeeds).collect()
    }

    /// The usual case, a sum on words that no other thread has, in a loop of its own.
    fn add_own_words(&self, machine: &Machine<'_>, step: &Step) -> Option<()> {
        let region = machine.region(self.access.common_region(machine, step).filter(|_| self.access.is_of_words())?);
        let (Change::Combine(Combine { primitive: Some(Primitive::Add), .. }), Words::Own(words)) =
            (&self.change, region.words)
        else {
            return None;
        };
        let (words, registers) = (self.access.displaced(&words[..region.bytes as usize / 4]), &machine.registers);
        let (offsets, addends) = (registers.row(step.inputs[0]), registers.row(step.inputs[2]));
        let output = registers.output(step.outputs[0], false);
        for chunk in machine.active.chunks() {
            let (offsets, addends, results) = (offsets.cells(chunk), addends.cells(chunk), output.cells(chunk));
            for_each_of(machine.active.bits(chunk), |lane| {
                let word = words.get(offsets[lane].get() as usize / 4);
                results[lane].set(word.map_or(0, |word| word.replace(word.get().wrapping_add(addends[lane].get()))));
            });
        }
        Some(())
    }
}

/// The number of up to eight `bytes` at `offset`, which is zero out of bounds.
fn load_wide(region: &Region<'_>, offset: u32, bytes: u32) -> u64 {
    let high = if bytes > 4 { region.load(offset.saturating_add(4), 4) } else { 0 };
    u64::from(high) << 32 | u64::from(region.load(offset, bytes.min(4)))
}

impl Operation for Atomic {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        if self.add_own_words(machine, step).is_some() {
            return;
        }
        if let Change::Combine(combine) = &self.change {
            machine.spend(combine.extra_steps(machine.active.count()));
        }
        let (registers, bytes) = (&machine.registers, self.access.bytes);
        // An operand that is absent is not looked at, so any other may stand in for it.
        let (inputs, words) = (&step.inputs, bytes.div_ceil(4) as usize);
        let operand = registers.wide(inputs.get(2..2 + words).unwrap_or(inputs));
        let comparator = registers.wide(&inputs[inputs.len() - words..]);
        let output = (!step.outputs.is_empty()).then(|| registers.wide_output(&step.outputs));
        let place = self.access.places(machine, step);
        let _guard = (words > 1).then(|| machine.directory.wide_atomics.lock().unwrap_or_else(PoisonError::into_inner));
        machine.active.lanes().for_each(|lane| {
            let (region, offset) = place(lane);
            let (region, operand, comparator) = (machine.region(region), operand.get(lane), comparator.get(lane));
            let old = if words == 1 {
                region.update(offset, bytes, |old| self.changed(old.into(), operand, comparator) as u32).into()
            } else if region.holds(offset, bytes) {
                let old = load_wide(region, offset, bytes);
                let new = self.changed(old, operand, comparator);
                region.store(offset, 4, new as u32);
                region.store(offset + 4, 4, (new >> 32) as u32);
                old
            } else {
                0
            };
            output.inspect(|output| output.set(lane, old));
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let Change::SetIfEqual { unequal_site, unequal } = self.change else {
            return monitor.access(machine, step, self.access, Some(self.semantics));
        };
        let succeeding = self.succeeding(machine, step);
        let failing = machine.active.without(&succeeding);
        let groups = [
            Accessors { lanes: &succeeding, site: step.site, semantics: Some(self.semantics) },
            Accessors { lanes: &failing, site: unequal_site, semantics: Some(unequal) },
        ];
        monitor.access_in_groups(machine, step, self.access, &groups);
    }
}

impl Barrier {
    /// Whether it puts accesses in order for other workgroups, which may run on other threads.
    pub(crate) fn concerns_other_threads(&self) -> bool {
        self.semantics.reach == Reach::Device && self.semantics.classes().any(|class| class != Class::Workgroup)
    }
}

/// The lanes of a workgroup move in step, so only other threads and the monitor need a barrier.
impl Operation for Barrier {
    fn run(&self, _: &Machine<'_>, _: &Step) {
        if self.concerns_other_threads() {
            fence(Ordering::SeqCst);
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.barrier(machine, step.site, self);
    }
}
