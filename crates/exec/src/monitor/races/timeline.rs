//! Who made a remembered access and when, and the order that plain barriers give.
//!
//! A logical clock ticks at each batch and each barrier, and each access is stamped with its tick. For each subgroup
//! and workgroup, the timeline keeps the tick of the latest barrier at which it has *met*. An access by one of its
//! invocations with an earlier tick happens before all that they do now, so one comparison takes the place of a vector
//! clock.

use super::stamp::Stamp;
use crate::batch::{MAX_LANES, Mask, Shape};
use crate::memory_model::{Class, Joint, Reach};

/// What an access needs of the synchronisation between it and an earlier write, besides order.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// A release with `MakeAvailable`, since the write did not make itself available.
    pub availability: bool,
    /// An acquire with `MakeVisible`, since the access does not make writes visible itself.
    pub visibility: bool,
}

/// For each [`Class`], the tick of the latest barrier that has put all of a workgroup or a subgroup in order: by
/// whether it made writes available, and then by whether it made them visible.
pub(super) type Met = [[[u32; 2]; 2]; 3];

/// The scopes at which invocations can meet.
pub(super) const MEETINGS: [Reach; 2] = [Reach::Subgroup, Reach::Workgroup];

pub(super) struct Timeline {
    pub shape: Shape,
    /// The clock, which ticks at each batch, at each barrier, and at each atomic that may synchronise.
    pub tick: u32,
    /// The tick at which the current batch began.
    pub batch_start: u32,
    /// The first tick and the number of each batch that this thread has run.
    batches: Vec<(u32, u64)>,
    /// For each of the [`MEETINGS`], the number of each lane's instance, and the latest barriers of each instance.
    instances: Box<[[u16; MAX_LANES]; 2]>,
    met: [Vec<Met>; 2],
}

impl Timeline {
    pub(super) fn new(shape: Shape) -> Self {
        let mut instances = Box::new([[0; MAX_LANES]; 2]);
        let mut subgroups = 0;
        for group in 0..shape.groups {
            let lanes = group * shape.group_stride..(group + 1) * shape.group_stride;
            instances[1][lanes.clone()].fill(group as u16);
            for subgroup in instances[0][lanes].chunks_mut(shape.subgroup_size) {
                subgroup.fill(subgroups);
                subgroups += 1;
            }
        }
        let met = [subgroups.into(), shape.groups].map(|count| vec![Met::default(); count]);
        Self { shape, tick: 0, batch_start: 0, batches: Vec::new(), instances, met }
    }

    pub(super) fn begin_batch(&mut self, batch: u64) {
        self.tick += 1;
        self.batch_start = self.tick;
        self.batches.push((self.tick, batch));
    }

    /// The first tick and the number of the batch that has made an access.
    pub(super) fn batch_of(&self, stamp: Stamp) -> (u32, u64) {
        self.batches[self.batches.partition_point(|&(start, _)| start <= stamp.tick()).saturating_sub(1)]
    }

    /// The number, within its batch, of the instance of a scope that holds `lane`.
    #[inline]
    pub(super) fn instance(&self, reach: Reach, lane: usize) -> usize {
        match reach {
            Reach::Invocation => lane,
            Reach::Subgroup | Reach::Workgroup => self.instances[reach as usize - 1][lane % MAX_LANES].into(),
            Reach::Device => 0,
        }
    }

    /// The narrowest scope that holds both the maker of `old` and the invocation that `lane` has now.
    #[inline]
    pub(super) fn distance(&self, old: Stamp, lane: usize) -> Reach {
        let shares = |reach| self.instance(reach, old.lane()) == self.instance(reach, lane);
        match old.tick() >= self.batch_start && shares(Reach::Workgroup) {
            false => Reach::Device,
            true if old.lane() == lane => Reach::Invocation,
            true if shares(Reach::Subgroup) => Reach::Subgroup,
            true => Reach::Workgroup,
        }
    }

    /// The latest barriers of the subgroup or the workgroup of `lane`.
    #[inline]
    pub(super) fn met(&self, reach: Reach, lane: usize) -> &Met {
        &self.met[reach as usize - 1][self.instance(reach, lane)]
    }

    /// The tick before which barriers have put all accesses to `class` at this `distance` from `lane` before its own.
    #[inline]
    pub(super) fn met_at(&self, distance: Reach, lane: usize, class: Class, needs: Needs) -> u32 {
        let tick =
            |reach| self.met(reach, lane)[class as usize][needs.availability as usize][needs.visibility as usize];
        match distance {
            Reach::Invocation | Reach::Subgroup => tick(Reach::Subgroup).max(tick(Reach::Workgroup)),
            Reach::Workgroup => tick(Reach::Workgroup),
            Reach::Device => 0,
        }
    }

    /// Notes that the invocations of `lanes` have passed a barrier at the current tick.
    pub(super) fn meet(&mut self, lanes: &Mask, class: Class, joint: Joint) {
        let reach = joint.reach.min(Reach::Workgroup);
        if reach == Reach::Invocation {
            return;
        }
        let size = if reach == Reach::Subgroup { self.shape.subgroup_size } else { self.shape.group_stride };
        for first in (0..self.shape.lanes()).step_by(size).filter(|&first| lanes.has_any_of(first..first + size)) {
            let instance = self.instance(reach, first);
            let met = &mut self.met[reach as usize - 1][instance][class as usize];
            for by_visibility in &mut met[..=usize::from(joint.makes_available)] {
                by_visibility[..=usize::from(joint.makes_visible)].fill(self.tick);
            }
        }
    }
}
