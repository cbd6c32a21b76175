//! Checked mode: watches the steps of the interpreter for undefined behaviour.
//!
//! A fault is counted in the [`Tally`], and the run goes on with the value that it would have without checks.
//!
//! | Module | Watches |
//! |---|---|
//! | `origins`, `bits` | Which words, and which bits of them, are undefined, and why |
//! | `memory` | Bounds and alignment |
//! | `workgroup`, `owners` | What is unwritten in workgroup memory, and which accesses there can be left unrecorded |
//! | `barriers` | Who reaches a barrier |
//! | `races` | Accesses that the memory model leaves in no order |

mod barriers;
mod bits;
mod memory;
mod origins;
mod owners;
mod races;
mod tally;
mod workgroup;

pub(crate) use memory::{Accessors, Stored};
pub(crate) use origins::Cause;
pub(crate) use races::Footprint;
pub(crate) use tally::{Breach, Tally};

use crate::batch::{Register, Registers};
use crate::machine::Machine;
use crate::site::{Fault, SiteId};
use bits::Parts;
use origins::Note;
use races::Races;
use std::cell::RefCell;
use std::ops::Range;
use workgroup::Workgroup;

/// What the monitor needs to know of a program.
#[derive(Clone)]
pub(crate) struct Watch {
    /// The bytes of each workgroup's memory, and the parts of them that start as zero.
    pub workgroup_bytes: u32,
    pub zeroed: Vec<Range<u32>>,
    /// The bytes of the smallest write to a resource, and to workgroup memory, or 4 if that is less. The monitor keeps
    /// a record for each such *granule*.
    pub granule: u32,
    pub workgroup_granule: u32,
    /// Whether order can pass through atomics, or through a fence that is not beside a control barrier.
    pub has_loose_order: bool,
    /// Whether an access outside a buffer or an image has a defined result, and so is only a warning.
    pub is_robust: bool,
    pub has_robust_images: bool,
}

pub(crate) struct Monitor<'a> {
    watch: &'a Watch,
    /// The origin of each register's word in each lane.
    pub origins: Registers<'a>,
    notes: Vec<Note>,
    parts: Parts,
    workgroup: Workgroup,
    races: Races,
    tally: RefCell<Tally>,
    /// Why the monitor cannot go on.
    failure: Option<Fault>,
}

impl<'a> Monitor<'a> {
    /// `origins` must be laid out as the machine's registers are. `undefined` are the constants that are so, each with
    /// the instruction that it comes from.
    pub(crate) fn new(
        machine: &Machine<'_>,
        watch: &'a Watch,
        origins: Registers<'a>,
        undefined: impl Iterator<Item = (Register, SiteId)>,
    ) -> Result<Self, Fault> {
        undefined.for_each(|(register, site)| origins.fill(register, origins::of_site(site)));
        Ok(Self {
            watch,
            origins,
            notes: Vec::new(),
            parts: Parts::default(),
            workgroup: Workgroup::new(machine.shape, watch)?,
            races: Races::new(machine, watch),
            tally: RefCell::default(),
            failure: None,
        })
    }

    pub(crate) fn begin_batch(&mut self, machine: &Machine<'_>) {
        self.notes.clear();
        self.parts.clear();
        self.races.begin_batch(machine.batch);
        self.workgroup.begin_batch(self.watch);
    }

    /// Why the run must end, if the system has refused memory.
    pub(crate) fn take_failure(&mut self) -> Option<Fault> {
        self.failure.take()
    }

    /// The faults that it has seen, and the memory that the run has touched.
    pub(crate) fn finish(self) -> (Tally, Footprint) {
        (self.tally.into_inner(), self.races.into_footprint())
    }
}
