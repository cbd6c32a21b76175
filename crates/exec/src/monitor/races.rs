//! Finds accesses to the same memory that nothing puts in order.
//!
//! Each cell of writable memory remembers its last write and its last read, and before each of those the last one by
//! another invocation that was not ordered with it. A clock ticks at each batch and barrier. Order through atomics is
//! judged for whole workgroups and in the shader's favour, so some races go unseen but none is made up.

use super::Touch;
use super::memory::Visit;
use super::runs::Runs;
use crate::machine::{Chunk, MAX_CHUNKS, MAX_LANES, Machine, Ones, WIDTH, WORKGROUP_REGION, zeros};
use crate::operations::Barrier;
use crate::site::{Fault, SiteId};
use hashbrown::HashMap;
use spirvkit_core::grammar::Scope;

/// One access: from the highest bits down its tick, its site, two flags and its lane. Zero is none.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp(u64);

impl Stamp {
    const LANE: u64 = MAX_LANES as u64 - 1;
    const IS_ATOMIC: u64 = 1 << 10;
    /// The cell also has an earlier access of this kind.
    const HAS_EARLIER: u64 = 1 << 11;
    const SITE_SHIFT: u32 = 12;
    const TICK_SHIFT: u32 = 36;
    const MAX_SITE: u32 = (1 << (Self::TICK_SHIFT - Self::SITE_SHIFT)) - 1;
    const MAX_TICK: u32 = (1 << (64 - Self::TICK_SHIFT)) - 1;

    /// The least stamp of this tick.
    #[inline(always)]
    fn first_of(tick: u32) -> u64 {
        u64::from(tick) << Self::TICK_SHIFT
    }

    #[inline(always)]
    fn tick(self) -> u32 {
        (self.0 >> Self::TICK_SHIFT) as u32
    }

    #[inline(always)]
    fn lane(self) -> usize {
        (self.0 & Self::LANE) as usize
    }

    #[inline(always)]
    fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

const READ: usize = 0;
const WRITE: usize = 1;
/// The history of fewer cells than this stays in the cache as it is.
const FEWEST_FOR_RUNS: u32 = 1 << 12;

/// The stamps of each cell of a region, by [`READ`] and [`WRITE`]. Pages that stay zero take no memory.
#[derive(Default)]
struct History {
    last: Vec<[u64; 2]>,
    earlier: Vec<[u64; 2]>,
    /// What stands in for `last` in a large buffer, until a run is split.
    runs: Option<Runs>,
}

/// The earlier access of a race.
pub(super) struct Conflict {
    pub site: SiteId,
    pub batch: u64,
    pub lane: usize,
    pub writes: bool,
}

/// The ticks of a workgroup's latest events. It has a fence for buffers and one for workgroup memory.
#[derive(Clone, Copy, Default)]
struct Group {
    barrier: u32,
    fence: [u32; 2],
    atomic_read: u32,
}

/// What puts the accesses of different invocations in order.
struct Order {
    tick: u32,
    /// The tick at which each batch from `first_batch` on began.
    batch_starts: Vec<u32>,
    first_batch: u64,
    batch_start: u32,
    group_of: Box<[u16; MAX_LANES]>,
    groups: Vec<Group>,
    subgroup_shift: u32,
    subgroup_barriers: Vec<u32>,
    /// By the start of a batch, a workgroup and the kind of memory: its latest fence that an atomic write followed.
    released: HashMap<(u32, usize, bool), u32>,
}

impl Order {
    /// Whether `old` is certain to come before what `lane` does at present.
    #[inline(always)]
    fn precedes(&self, old: Stamp, lane: usize, is_workgroup: bool) -> bool {
        let group = self.group_of[lane % MAX_LANES];
        let is_this_batch = old.tick() >= self.batch_start;
        let is_this_group = is_workgroup || is_this_batch && self.group_of[old.lane()] == group;
        old.0 == 0
            || is_this_batch && old.lane() == lane
            || is_this_group && old.tick() < self.groups[group as usize].barrier
            || self.precedes_otherwise(old, lane, is_workgroup)
    }

    #[inline]
    fn precedes_otherwise(&self, old: Stamp, lane: usize, is_workgroup: bool) -> bool {
        let (subgroup, is_this_batch) = (lane >> self.subgroup_shift, old.tick() >= self.batch_start);
        if is_this_batch
            && old.lane() >> self.subgroup_shift == subgroup
            && old.tick() < self.subgroup_barriers[subgroup]
        {
            return true;
        }
        let acquired = self.groups[self.group_of[lane] as usize].atomic_read;
        acquired > old.tick() && {
            let key = (self.batch_starts[self.batch_index(old)], self.group_of[old.lane()].into(), is_workgroup);
            self.released.get(&key).is_some_and(|&fence| fence > old.tick())
        }
    }

    fn batch_index(&self, stamp: Stamp) -> usize {
        self.batch_starts.partition_point(|&start| start <= stamp.tick()).saturating_sub(1)
    }
}

pub(super) struct Races {
    order: Order,
    histories: Vec<History>,
}

impl Races {
    pub(super) fn new(machine: &Machine<'_>) -> Self {
        let shape = machine.shape;
        let order = Order {
            tick: 0,
            batch_starts: Vec::new(),
            first_batch: 0,
            batch_start: 0,
            group_of: Box::new(std::array::from_fn(|lane| (lane / shape.group_stride) as u16)),
            groups: vec![Group::default(); shape.groups],
            subgroup_shift: shape.subgroup_size.ilog2(),
            subgroup_barriers: vec![0; shape.lanes().div_ceil(shape.subgroup_size)],
            released: HashMap::new(),
        };
        Self { order, histories: machine.regions.iter().map(|_| History::default()).collect() }
    }

    /// Makes room for the history of a region, given its `first` cells, before anything is recorded there.
    #[inline]
    pub(super) fn watch(&mut self, region: u32, cells: u32, first: &Chunk) -> Result<(), Fault> {
        let (history, stamps) = (&mut self.histories[region as usize], || zeros(cells.into(), "finding races"));
        if history.last.is_empty() {
            let is_large = region != WORKGROUP_REGION && cells >= FEWEST_FOR_RUNS;
            let runs = if is_large { Runs::suiting(first, cells)? } else { None };
            *history = History { last: stamps()?, earlier: stamps()?, runs };
        }
        Ok(())
    }

    pub(super) fn begin_batch(&mut self, batch: u64) {
        let order = &mut self.order;
        if order.tick == Stamp::MAX_TICK {
            // The clock has run out, so it starts again with nothing remembered.
            self.histories.fill_with(History::default);
            order.released.clear();
            order.batch_starts.clear();
            order.subgroup_barriers.fill(0);
            (order.tick, order.first_batch) = (0, batch);
        }
        order.tick += 1;
        order.batch_start = order.tick;
        order.batch_starts.push(order.tick);
        order.groups.fill(Group { barrier: order.tick, ..Group::default() });
    }

    /// Calls `visit` with each workgroup that has an active lane.
    fn for_each_group(&mut self, machine: &Machine<'_>, mut visit: impl FnMut(&mut Order, usize)) {
        let stride = machine.shape.group_stride;
        for group in 0..machine.shape.groups {
            if machine.active.count_in(group * stride..(group + 1) * stride) != 0 {
                visit(&mut self.order, group);
            }
        }
    }

    pub(super) fn barrier(&mut self, machine: &Machine<'_>, barrier: &Barrier) {
        if self.order.tick == Stamp::MAX_TICK {
            self.begin_batch(machine.batch);
        }
        self.order.tick += 1;
        self.for_each_group(machine, |order, group| {
            let (group, tick) = (&mut order.groups[group], order.tick);
            let orders = [barrier.orders_buffers, barrier.orders_workgroup_memory];
            group.fence.iter_mut().zip(orders).filter(|(_, orders)| *orders).for_each(|(fence, _)| *fence = tick);
            if barrier.meeting.is_some_and(|scope| scope != Scope::Subgroup) {
                group.barrier = tick;
            }
        });
        if barrier.meeting == Some(Scope::Subgroup) {
            let Order { subgroup_barriers, subgroup_shift, tick, .. } = &mut self.order;
            machine.active.lanes().for_each(|lane| subgroup_barriers[lane >> *subgroup_shift] = *tick);
        }
    }

    /// Notes an atomic access, through which a workgroup may pass on what it did before its latest fence.
    pub(super) fn synchronise(&mut self, machine: &Machine<'_>, is_workgroup: bool, touch: Touch) {
        self.for_each_group(machine, |order, group| {
            if touch.reads {
                order.groups[group].atomic_read = order.tick;
            }
            for (fence, orders_workgroup_memory) in order.groups[group].fence.into_iter().zip([false, true]) {
                let is_new = fence > order.groups[group].barrier || !orders_workgroup_memory && !is_workgroup;
                if touch.writes && fence != 0 && is_new {
                    order.released.insert((order.batch_start, group, orders_workgroup_memory), fence);
                }
            }
        });
    }

    /// Remembers the accesses of the lanes in `bits` to their `cells`, up to the first that races with an earlier one.
    pub(super) fn record_chunk(
        &mut self,
        visit: Visit,
        chunk: usize,
        bits: u32,
        cells: &Chunk,
    ) -> Result<(), (usize, Conflict)> {
        let Visit { region, touch, site, .. } = visit;
        let (order, history) = (&self.order, &mut self.histories[region as usize]);
        let (last, earlier) = (&mut history.last[..], &mut history.earlier[..]);
        let (is_workgroup, kind) = (region == WORKGROUP_REGION, usize::from(touch.writes));
        let atomic = if touch.is_atomic { Stamp::IS_ATOMIC } else { 0 };
        let stamp = Stamp::first_of(order.tick) | u64::from(site.0.min(Stamp::MAX_SITE)) << Stamp::SITE_SHIFT | atomic;
        let this_batch = Stamp::first_of(order.batch_start);
        // With these flags, an access of the same kind is no race whoever made it.
        let sharable = if touch.writes { Stamp::IS_ATOMIC } else { 0 };
        let can_share = is_workgroup && atomic & sharable == sharable;
        let first_lane = chunk % MAX_CHUNKS * WIDTH;
        let is_own = |old: u64, lane| (old >= this_batch) & (old & (Stamp::LANE | Stamp::HAS_EARLIER) == lane as u64);
        if let Some(runs) = &mut history.runs {
            if bits == u32::MAX
                && let Some(stamps) = runs.whole(cells)
                && stamps.iter().all(|&old| old == 0 || is_own(old, first_lane))
            {
                stamps[kind] = stamp | first_lane as u64;
                return Ok(());
            }
            Ones(bits).for_each(|index| runs.split(cells[index], last));
        }
        for index in Ones(bits) {
            let (lane, cell) = (first_lane + index, cells[index] as usize);
            let (stamps, new) = (&mut last[cell], stamp | lane as u64);
            // Most cells are untouched since the last barrier, or touched by this invocation alone.
            let settled =
                if is_workgroup { Stamp::first_of(order.groups[order.group_of[lane] as usize].barrier) } else { 1 };
            let is_quiet = |old: u64| (old < settled) | is_own(old, lane);
            let (same, other) = (stamps[kind], stamps[1 - kind]);
            if is_quiet(other) & is_quiet(same) {
                stamps[kind] = new;
            } else if is_quiet(other) && can_share && same & sharable == sharable {
                if Stamp(same).lane() != lane {
                    earlier[cell][kind] = same;
                }
                stamps[kind] = new | Stamp::HAS_EARLIER;
            } else {
                order.record(stamps, &mut earlier[cell], Stamp(new), kind, is_workgroup).map_err(|it| (lane, it))?;
            }
        }
        Ok(())
    }
}

impl Order {
    /// Remembers `new` in a cell with these stamps, unless it races with one of them.
    #[inline(never)]
    fn record(
        &self,
        last: &mut [u64; 2],
        earlier: &mut [u64; 2],
        new: Stamp,
        kind: usize,
        is_workgroup: bool,
    ) -> Result<(), Conflict> {
        let precedes = |old: Stamp| self.precedes(old, new.lane(), is_workgroup);
        for other in if kind == WRITE { READ } else { WRITE }..WRITE + 1 {
            let before = Stamp(last[other]).has(Stamp::HAS_EARLIER).then(|| earlier[other]);
            let mut stamps = [last[other]].into_iter().chain(before).map(Stamp);
            if let Some(old) =
                stamps.find(|&old| !(new.has(Stamp::IS_ATOMIC) && old.has(Stamp::IS_ATOMIC) || precedes(old)))
            {
                let (site, batch) =
                    ((old.0 >> Stamp::SITE_SHIFT) as u32 & Stamp::MAX_SITE, self.batch_index(old) as u64);
                return Err(Conflict {
                    site: SiteId(site),
                    batch: self.first_batch + batch,
                    lane: old.lane(),
                    writes: other == WRITE,
                });
            }
        }
        let old = std::mem::replace(&mut last[kind], new.0);
        if precedes(Stamp(old)) {
            last[kind] |= old & Stamp::HAS_EARLIER;
        } else {
            (last[kind], earlier[kind]) = (new.0 | Stamp::HAS_EARLIER, old);
        }
        Ok(())
    }
}
