//! Finds data races: accesses to the same memory, one of them a write, that the memory model leaves in no order.
//!
//! Each cell of written memory has a [`history`] of a few [`stamp`]s: its last write, and two of each other kind of
//! access. A new access is judged against those by [`order`], which asks the [`timeline`] about barriers and the
//! [`agents`] about fences and atomics. Of many reads, the two that are farthest apart are kept, which finds every race
//! where barriers are the only synchronisation. It reports no false races.

mod agents;
mod clock;
mod footprint;
mod history;
mod order;
mod recorder;
mod stamp;
mod timeline;

pub(crate) use footprint::Footprint;

use super::Watch;
use crate::batch::{Chunks, Halves, Mask, Row, WORKGROUP_REGION, with_simd};
use crate::machine::{Access, Machine};
use crate::memory_model::{Barrier, Class, Manner, Reach, Semantics};
use crate::site::{Fault, SiteId};
use agents::{Agents, Location};
use history::History;
use order::{Gap, Order};
use recorder::Recorder;
use stamp::Stamp;
use timeline::Timeline;

/// After this many releases have been left at locations, everything is forgotten, to bound the memory.
const MAX_PUBLISHED: usize = 1 << 20;

/// An instruction's access to one region.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub region: u32,
    pub access: Access,
    pub manner: Manner,
    pub site: SiteId,
}

/// The access of a lane, and the earlier one that it races with.
pub(super) struct Race {
    pub lane: usize,
    pub other_site: SiteId,
    pub other_batch: u64,
    pub other_lane: usize,
    pub gap: Gap,
}

/// Memory that is written, with all the regions that overlap it.
struct Piece {
    /// The binary logarithm of the bytes in a cell.
    shift: u32,
    cells: usize,
    history: History,
}

/// Where a region lies in a [`Piece`].
#[derive(Clone, Copy)]
struct Part {
    piece: u32,
    first_cell: u32,
}

pub(super) struct Races {
    order: Order,
    /// The first is workgroup memory.
    pieces: Vec<Piece>,
    /// By region. One that nothing writes has none.
    parts: Vec<Option<Part>>,
    is_doubtful: bool,
}

/// Groups the regions that overlap in memory, and returns the groups that are written and where each region lies.
fn find_pieces(machine: &Machine<'_>, watch: &Watch) -> (Vec<Piece>, Vec<Option<Part>>) {
    let piece = |bytes: usize, granule: u32| Piece {
        shift: granule.ilog2(),
        cells: bytes.div_ceil(granule as usize),
        history: History::default(),
    };
    let mut pieces = vec![piece(machine.region(WORKGROUP_REGION).bytes as usize, watch.workgroup_granule)];
    let mut parts = vec![None; machine.regions.len()];
    parts[WORKGROUP_REGION as usize] = Some(Part { piece: 0, first_cell: 0 });

    let regions =
        machine.regions.iter().zip(0..).filter(|&(region, number)| region.is_writable() && number != WORKGROUP_REGION);
    let mut spans: Vec<_> = regions.map(|(region, number)| (region.addresses(), number)).collect();
    spans.sort_unstable_by_key(|(span, number)| (span.start, *number));
    let mut rest = &spans[..];
    while let Some((first, _)) = rest.first() {
        let (start, mut end, mut count) = (first.start, first.end, 1);
        // A piece stays below 4 GiB, so that the numbers of its cells fit 32 bits.
        while let Some((next, _)) =
            rest.get(count).filter(|(it, _)| it.start < end && it.end - start <= u32::MAX as usize)
        {
            end = end.max(next.end);
            count += 1;
        }
        let overlapping;
        (overlapping, rest) = rest.split_at(count);
        if overlapping.iter().any(|&(_, number)| machine.directory.is_written(number)) {
            for (span, number) in overlapping {
                let first_cell = (span.start - start) as u32 / watch.granule;
                parts[*number as usize] = Some(Part { piece: pieces.len() as u32, first_cell });
            }
            pieces.push(piece(end - start, watch.granule));
        }
    }
    (pieces, parts)
}

impl Races {
    pub(super) fn new(machine: &Machine<'_>, watch: &Watch) -> Self {
        let agents = watch.has_loose_order.then(|| Agents::new(machine.shape.lanes()));
        let (pieces, parts) = find_pieces(machine, watch);
        Self { order: Order { timeline: Timeline::new(machine.shape), agents }, pieces, parts, is_doubtful: false }
    }

    pub(super) fn into_footprint(self) -> Footprint {
        let histories = self.pieces.into_iter().skip(1).map(|piece| piece.history).collect();
        Footprint { histories, is_doubtful: self.is_doubtful }
    }

    pub(super) fn tick(&self) -> u32 {
        self.order.timeline.tick
    }

    pub(super) fn begin_batch(&mut self, batch: u64) {
        let Order { timeline, agents } = &mut self.order;
        if timeline.tick > Stamp::MAX_TICK / 2 || agents.as_ref().is_some_and(|agents| agents.published > MAX_PUBLISHED)
        {
            // The order and the accesses are forgotten together, so this causes no false race.
            *timeline = Timeline::new(timeline.shape);
            *agents = agents.as_ref().map(|_| Agents::new(timeline.shape.lanes()));
            self.pieces.iter_mut().for_each(|piece| piece.history = History::default());
            self.is_doubtful = true;
        }
        timeline.begin_batch(batch);
        agents.iter_mut().for_each(Agents::begin_batch);
    }

    /// Moves the clock on. If it has run out, the rest of the batch counts as a new one with nothing remembered.
    fn advance(&mut self, machine: &Machine<'_>) {
        if self.tick() == Stamp::MAX_TICK {
            self.begin_batch(machine.batch);
        }
        self.order.timeline.tick += 1;
    }

    pub(super) fn barrier(&mut self, machine: &Machine<'_>, barrier: &Barrier) {
        self.advance(machine);
        let Order { timeline, agents } = &mut self.order;
        if let Some(agents) = agents {
            machine.spend(2 * machine.active.count() as u64);
            agents.barrier(timeline, &machine.active, barrier);
        }
        Class::ALL.into_iter().for_each(|class| timeline.meet(&machine.active, class, barrier.joint[class as usize]));
    }

    /// Follows the order that an atomic access passes on, before it is [recorded](Self::record).
    pub(super) fn atomic(
        &mut self,
        machine: &Machine<'_>,
        visit: Visit,
        semantics: Semantics,
        lanes: &Mask,
        offsets: Row<'_>,
    ) {
        self.is_doubtful |= visit.region != WORKGROUP_REGION && semantics.reach < Reach::Device;
        let Some(Part { piece, first_cell }) = self.part(visit.region).filter(|_| self.order.agents.is_some()) else {
            return;
        };
        self.advance(machine);
        machine.spend(8 * lanes.count() as u64);
        let Order { timeline, agents: Some(agents) } = &mut self.order else { return };
        let Piece { shift, history, .. } = &self.pieces[piece as usize];
        for lane in lanes.lanes() {
            let cell = first_cell + ((offsets.get(lane) + visit.access.displacement) >> shift);
            let location = Location { piece, cell };
            agents.end_overwritten_sequence(location, || history.look_up(cell as usize).0.write);
            agents.atomic(timeline, lane, location, visit.manner, semantics);
        }
    }

    fn part(&self, region: u32) -> Option<Part> {
        self.parts.get(region as usize).copied().flatten()
    }

    /// Remembers the accesses of `lanes`, which are within bounds, and returns their races with earlier ones.
    #[inline]
    pub(super) fn record(
        &mut self,
        machine: &Machine<'_>,
        visit: Visit,
        lanes: &Mask,
        offsets: Row<'_>,
    ) -> Result<Vec<Race>, Fault> {
        if self.part(visit.region).is_none() {
            return Ok(Vec::new());
        }
        if offsets.is_uniform() && !visit.manner.writes {
            // When all lanes read one cell that nothing has written, recording the first and the last lane is enough.
            let outermost = [lanes.first(), lanes.last()].into_iter().flatten().collect();
            if self.is_unwritten(visit, offsets.get(0)) {
                return self.record_at(machine, visit, &outermost, self.tick(), offsets.chunks());
            }
        }
        self.record_at(machine, visit, lanes, self.tick(), offsets.chunks())
    }

    /// Whether nothing has written the cells of an access at `offset`.
    fn is_unwritten(&self, visit: Visit, offset: u32) -> bool {
        self.part(visit.region).is_some_and(|Part { piece, first_cell }| {
            let Piece { shift, history, .. } = &self.pieces[piece as usize];
            let start = offset.saturating_add(visit.access.displacement);
            let mut cells = start >> shift..=start.saturating_add(visit.access.bytes - 1) >> shift;
            cells.all(|cell| history.look_up(first_cell as usize + cell as usize).0.write == Stamp::NONE)
        })
    }

    /// Remembers accesses that were made at an earlier `tick`, and are known not to race with any before them.
    pub(super) fn record_late(
        &mut self,
        machine: &Machine<'_>,
        visit: Visit,
        lanes: &Mask,
        tick: u32,
        offsets: Chunks<'_>,
    ) -> Result<(), Fault> {
        self.record_at(machine, visit, lanes, tick, offsets).map(drop)
    }

    fn record_at(
        &mut self,
        machine: &Machine<'_>,
        visit: Visit,
        lanes: &Mask,
        tick: u32,
        offsets: Chunks<'_>,
    ) -> Result<Vec<Race>, Fault> {
        let Some(Part { piece, first_cell }) = self.part(visit.region) else { return Ok(Vec::new()) };
        let Piece { shift, cells: count, history } = &mut self.pieces[piece as usize];
        let stamp = Stamp::new(tick, visit.site);
        let mut recorder = Recorder { machine, order: &self.order, visit, piece, stamp, races: Vec::new() };
        let (shift, displacement) = (*shift, visit.access.displacement);
        for part in 0..(visit.access.bytes >> shift).max(1) {
            with_simd!(machine.registers.vectors, simd => {
                for chunk in lanes.chunks() {
                    let offsets = Halves::of(simd, offsets.get(chunk));
                    let cells = offsets.map(#[inline(always)] |offset| ((offset + displacement) >> shift) + (first_cell + part));
                    recorder.record_chunk(history, *count, chunk, lanes.bits(chunk), cells)?;
                }
                Ok::<_, Fault>(())
            })?;
        }
        Ok(recorder.races)
    }
}
