//! The state that steps work on: a batch, with the stage that feeds it and the lanes that are running.

mod access;
mod directory;
mod stage;

pub(crate) use access::Access;
pub(crate) use directory::Directory;
pub(crate) use stage::{Input, Stage};

use crate::Observer;
use crate::batch::{Mask, Region, Register, Registers, Shape};
use crate::profile::Counter;
use crate::site::{Site, SiteId};
use std::cell::Cell;

/// The registers that one step of a program reads and writes, and the instruction that it comes from.
pub(crate) struct Step {
    pub inputs: Box<[Register]>,
    pub outputs: Box<[Register]>,
    pub site: SiteId,
}

/// One thread's state.
pub(crate) struct Machine<'a> {
    pub sites: &'a [Site],
    pub stage: &'a dyn Stage,
    pub observer: &'a dyn Observer,
    pub directory: &'a Directory,
    pub shape: Shape,
    pub regions: Vec<Region<'a>>,
    pub registers: Registers<'a>,
    /// The number of the batch that is running.
    pub batch: u64,
    /// The lanes that run the current step. There is at least one.
    pub active: Mask,
    /// The other lanes with the steps that they wait at, the earliest last.
    pub parked: Vec<(u32, Mask)>,
    /// What the batch has counted against the limit on steps.
    pub spent: Cell<u64>,
    /// The counters of a profile.
    pub counters: Vec<Cell<Counter>>,
}

impl<'a> Machine<'a> {
    #[inline]
    pub(crate) fn region(&self, number: u32) -> &Region<'a> {
        self.regions.get(number as usize).unwrap_or(&Region::EMPTY)
    }

    #[inline]
    pub(crate) fn site(&self, SiteId(index): SiteId) -> &'a Site {
        &self.sites[index as usize]
    }

    /// Counts work that takes about as long as this many plain steps, so that an endless loop of any kind meets the
    /// limit within seconds.
    #[inline]
    pub(crate) fn spend(&self, steps: u64) {
        self.spent.set(self.spent.get() + steps);
    }

    /// Sets `output` to `compute` of each active lane, which is called only once if all of `inputs` are uniform.
    pub(crate) fn map_lanes(&self, inputs: &[Register], output: Register, compute: &dyn Fn(usize) -> u32) {
        if inputs.iter().all(|&input| self.registers.row(input).is_uniform()) {
            return self.registers.fill(output, compute(0));
        }
        let output = self.registers.output(output, false);
        self.active.lanes().for_each(|lane| output.set(lane, compute(lane)));
    }

    /// The invocation in `lane`, for a message.
    pub(crate) fn invocation(&self, lane: usize) -> String {
        self.stage.describe(self.batch, lane)
    }
}
