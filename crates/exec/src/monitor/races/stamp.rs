//! One remembered access, in 64 bits.

use crate::batch::MAX_LANES;
use crate::site::{MAX_SITES, SiteId};

/// From the highest bits down: a tick of the clock, a site, a flag and a lane. Zero is no access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp(pub u64);

impl Stamp {
    pub(super) const NONE: Self = Self(0);
    const LANE: u64 = MAX_LANES as u64 - 1;
    /// In the place of a cell's write, this says that the cell also has a record of atomics.
    const HAS_ATOMICS: u64 = MAX_LANES as u64;
    const SITE_SHIFT: u32 = MAX_LANES.ilog2() + 1;
    const TICK_SHIFT: u32 = Self::SITE_SHIFT + MAX_SITES.ilog2();
    pub(super) const MAX_TICK: u32 = (u64::MAX >> Self::TICK_SHIFT) as u32;

    /// The stamp of lane 0.
    #[inline]
    pub(super) fn new(tick: u32, site: SiteId) -> Self {
        Self(u64::from(tick) << Self::TICK_SHIFT | u64::from(site.0) << Self::SITE_SHIFT)
    }

    /// The least stamp of this tick.
    #[inline]
    pub(super) fn first_of(tick: u32) -> Self {
        Self::new(tick, SiteId(0))
    }

    /// The stamp of the same step, this many lanes further on.
    #[inline]
    pub(super) fn shifted(self, lanes: usize) -> Self {
        Self(self.0 + lanes as u64)
    }

    #[inline]
    pub(super) fn tick(self) -> u32 {
        (self.0 >> Self::TICK_SHIFT) as u32
    }

    #[inline]
    pub(super) fn site(self) -> SiteId {
        SiteId((self.0 >> Self::SITE_SHIFT) as u32 % MAX_SITES as u32)
    }

    #[inline]
    pub(super) fn lane(self) -> usize {
        (self.0 & Self::LANE) as usize
    }

    /// Whether it stands for an access.
    #[inline]
    pub(super) fn is_some(self) -> bool {
        self.tick() != 0
    }

    #[inline]
    pub(super) fn has_atomics(self) -> bool {
        self.0 & Self::HAS_ATOMICS != 0
    }

    pub(super) fn with_atomics(self) -> Self {
        Self(self.0 | Self::HAS_ATOMICS)
    }

    /// A number that orders atomics as they have run: by tick, and then by lane.
    pub(super) fn time(self) -> u64 {
        Self::time_of(self.tick()) + self.lane() as u64
    }

    /// The least [`time`](Self::time) of this tick.
    pub(super) fn time_of(tick: u32) -> u64 {
        u64::from(tick) * MAX_LANES as u64
    }
}
