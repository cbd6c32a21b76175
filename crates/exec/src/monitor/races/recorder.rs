//! Checks each access of a step against the history of its cell, and adds it there.

use super::agents::Location;
use super::history::{History, PAGE, Pair, Record};
use super::order::{Current, Order};
use super::stamp::Stamp;
use super::{Race, Visit};
use crate::batch::{Chunk, Halves, Ones, WIDTH, WORKGROUP_REGION};
use crate::machine::Machine;
use crate::memory_model::{Class, Manner, Reach};
use crate::site::Fault;
use fearless_simd::Simd;

/// Records one step's accesses.
pub(super) struct Recorder<'a, 'm> {
    pub machine: &'a Machine<'m>,
    pub order: &'a Order,
    pub visit: Visit,
    pub piece: u32,
    /// The stamp of lane 0.
    pub stamp: Stamp,
    pub races: Vec<Race>,
}

impl Recorder<'_, '_> {
    /// Records the accesses of a chunk's `lanes`, in a history of `count` cells.
    #[inline(always)]
    pub(super) fn record_chunk<S: Simd>(
        &mut self,
        history: &mut History,
        count: usize,
        chunk: usize,
        mut lanes: u32,
        cells: Halves<S>,
    ) -> Result<(), Fault> {
        history.prepare(count, &cells.into())?;
        if self.visit.region != WORKGROUP_REGION && self.visit.manner.atomic.is_none() {
            let this_batch = Stamp::first_of(self.order.timeline.batch_start);
            lanes = history.record_runs(
                cells,
                lanes,
                self.stamp.shifted(chunk * WIDTH),
                self.visit.manner.writes,
                this_batch,
            );
        }
        if lanes == 0 { Ok(()) } else { self.record_cells(history, chunk, lanes, &cells.into()) }
    }

    #[inline(never)]
    fn record_cells(
        &mut self,
        history: &mut History,
        chunk: usize,
        mut lanes: u32,
        cells: &Chunk,
    ) -> Result<(), Fault> {
        let Manner { writes, atomic, .. } = self.visit.manner;
        let timeline = &self.order.timeline;
        let this_batch = Stamp::first_of(timeline.batch_start);
        let is_own = |old: Stamp, lane: usize| (old >= this_batch) & (old.lane() == lane);
        let is_workgroup = self.visit.region == WORKGROUP_REGION;
        self.machine.spend(u64::from(lanes.count_ones() / 8));
        // Each round takes the lanes on one page for as long as their cells are quiet: untouched since the last
        // barrier, or touched by the same invocation alone.
        while let Some(first) = Ones(lanes).next() {
            let (records, page_start) = history.records(cells[first])?;
            let mut noisy = None;
            for index in Ones(lanes) {
                let place = cells[index].wrapping_sub(page_start) as usize;
                if place >= PAGE {
                    break;
                }
                lanes &= lanes - 1;
                let lane = chunk * WIDTH + index;
                let (record, stamp) = (&mut records[place], self.stamp.shifted(lane));
                let met =
                    || timeline.met(Reach::Workgroup, lane)[Class::Workgroup as usize][0][0].max(timeline.batch_start);
                let settled = Stamp::first_of(if is_workgroup { met() } else { 1 });
                let is_quiet = |old: Stamp| (old < settled) | is_own(old, lane);
                if atomic.is_some() | record.write.has_atomics() | !is_quiet(record.write) {
                    noisy = Some(index);
                    break;
                } else if !writes && is_quiet(record.reads.latest) {
                    record.reads.latest = stamp;
                } else if !writes {
                    self.share(&mut record.reads, lane, cells[index]);
                } else if is_quiet(record.reads.latest) & is_quiet(record.reads.earlier) {
                    *record = Record { write: stamp, reads: Pair::default() };
                } else {
                    noisy = Some(index);
                    break;
                }
            }
            if let Some(index) = noisy {
                self.judge(history, chunk * WIDTH + index, cells[index])?;
            }
        }
        Ok(())
    }

    fn current(&self, lane: usize, cell: u32) -> Current {
        Current { lane, manner: self.visit.manner, location: Location { piece: self.piece, cell } }
    }

    /// Makes the access of `lane` the latest of a `pair`, and keeps the one of the others that is farther from it.
    #[inline]
    fn share(&self, pair: &mut Pair, lane: usize, cell: u32) {
        let current = self.current(lane, cell);
        let kept = self.order.separation(pair.earlier, current);
        if kept < Reach::Device && self.order.separation(pair.latest, current) > kept {
            pair.earlier = pair.latest;
        }
        pair.latest = self.stamp.shifted(lane);
    }

    /// Checks the access of `lane` against all that its cell remembers, and then remembers it.
    fn judge(&mut self, history: &mut History, lane: usize, cell: u32) -> Result<(), Fault> {
        let Manner { writes, atomic, .. } = self.visit.manner;
        let (record, atomics) = history.cell(cell, atomic.is_some())?;
        let others = atomics.as_deref().copied().unwrap_or_default();
        let writers = [record.write, others.writes.latest, others.writes.earlier];
        let readers = [record.reads.latest, record.reads.earlier, others.reads.latest, others.reads.earlier];
        let mut displaced = Stamp::NONE;
        for old in writers.into_iter().chain(readers.into_iter().filter(|_| writes)).filter(|old| old.is_some()) {
            let manner = self.machine.site(old.site()).manner.unwrap_or_default();
            if let Some(gap) = self.order.gap(old, manner, self.current(lane, cell)) {
                let other_batch = self.order.timeline.batch_of(old).1;
                self.races.push(Race { lane, other_site: old.site(), other_batch, other_lane: old.lane(), gap });
                displaced = if old == record.write { old } else { displaced };
            }
        }
        match (atomics.filter(|_| atomic.is_some()), writes) {
            (Some(atomics), true) => self.share(&mut atomics.writes, lane, cell),
            (Some(atomics), false) => self.share(&mut atomics.reads, lane, cell),
            (None, false) => self.share(&mut record.reads, lane, cell),
            // An earlier write that has raced with this one is kept as if it were a read, so that only later writes are
            // checked against it.
            (None, true) => {
                *record =
                    Record { write: self.stamp.shifted(lane), reads: Pair { latest: Stamp::NONE, earlier: displaced } }
            }
        }
        Ok(())
    }
}
