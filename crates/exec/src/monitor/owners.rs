//! A quick proof that plain accesses to workgroup memory do not race, for when the race detector is not needed.
//!
//! The first lane to touch a granule in an interval is its *owner*. Nothing races as long as no other lane touches a
//! granule that anyone writes.

use super::races::Visit;
use crate::batch::{Chunk, Chunks, Halves, MAX_LANES, Mask, Vectors, WIDTH, for_each_of, with_simd, zeros};
use crate::site::Fault;

/// A tag is the number of an interval, an owner, and these flags.
const WRITTEN: u32 = 1;
const SHARED: u32 = 2;
const FLAGS: u32 = WRITTEN | SHARED;
const LANE: u32 = FLAGS + 1;
const INTERVAL: u32 = LANE * MAX_LANES as u32;

pub(super) struct Owners {
    /// By granule.
    tags: Vec<u32>,
    /// The binary logarithm of the bytes in a granule.
    shift: u32,
    /// The least tag of this interval.
    current: u32,
}

impl Owners {
    pub(super) fn new(granules: u64, granule: u32) -> Result<Self, Fault> {
        Ok(Self { tags: zeros(granules, "checking workgroup memory")?, shift: granule.ilog2(), current: INTERVAL })
    }

    /// Begins a new interval.
    pub(super) fn forget(&mut self) {
        self.current = self.current.checked_add(INTERVAL).unwrap_or_else(|| {
            self.tags.fill(0);
            INTERVAL
        });
    }

    /// Notes an access that is within bounds, and returns false if it may race with an earlier one.
    pub(super) fn claim(&mut self, vectors: Vectors, visit: Visit, lanes: &Mask, offsets: Chunks<'_>) -> bool {
        let (current, shift, written) = (self.current, self.shift, u32::from(visit.manner.writes) * WRITTEN);
        let mut clashes = 0;
        for part in 0..(visit.access.bytes >> shift).max(1) {
            let tags = &mut self.tags[..];
            clashes |= with_simd!(vectors, simd => {
                let (displacement, mut clashes) = (visit.access.displacement + (part << shift), 0);
                for chunk in lanes.chunks() {
                    let offsets = Halves::of(simd, offsets.get(chunk));
                    let granules: Chunk = offsets.map(#[inline(always)] |offset| (offset + displacement) >> shift).into();
                    let first = current + (chunk * WIDTH) as u32 * LANE + written;
                    for_each_of(lanes.bits(chunk), #[inline(always)] |lane| {
                        let (tag, own) = (&mut tags[granules[lane] as usize], first + lane as u32 * LANE);
                        if *tag < current || *tag | written == own {
                            *tag = own;
                        } else {
                            *tag |= if *tag ^ own > FLAGS { written | SHARED } else { written };
                            clashes |= *tag & *tag >> 1;
                        }
                    });
                }
                clashes
            });
        }
        clashes & WRITTEN == 0
    }
}
