//! Finds the samples that a triangle covers, with Pineda's edge functions in exact integers.
//!
//! An edge function is zero along its edge and positive inside, and a sample is covered if none of the three is
//! negative. The top-left rule subtracts 1 from the function of each edge that is neither a top nor a left one, so a
//! sample on an edge belongs to exactly one of two triangles that share it.
//!
//! From pixel to pixel, a function changes by a multiple of the subpixels in a pixel. Dividing it by that number, and
//! rounding down, keeps every sign and lets a block of pixels be tested in 32-bit lanes.

use super::packet::Corner;
use super::plan::{Bounds, Plan, SUBPIXELS};
use super::{BLOCK_WIDTH, Coverage, LANE_X, LANE_Y, MAX_SAMPLES, TOP_ROW};
use crate::limits::SUBPIXEL_BITS;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use std::ops::Range;

/// A value beyond this has the same sign in a whole block, and the sum with any lane's step still fits a word.
const FAR: i64 = 1 << 30;
/// The lanes of a block that are left of each column.
const LEFT_OF: [u16; BLOCK_WIDTH + 1] = [0, 0x5, 0xf, 0x5f, 0xff, 0x5ff, 0xfff, 0x5fff, 0xffff];

/// At a sample of the pixel (x, y), it is `x * steps[0] + y * steps[1] + at_origin[sample]`.
#[derive(Clone, Copy)]
struct Edge<S: Simd> {
    steps: [i64; 2],
    at_origin: [i64; MAX_SAMPLES],
    /// What each lane of a block adds to the value at its first.
    lanes: i32x16<S>,
}

impl<S: Simd> Edge<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new<const SAMPLES: usize>(simd: S, plan: &Plan<'_>, from: &Corner, to: &Corner) -> Self {
        let (step_x, step_y) = (from.y - to.y, to.x - from.x);
        let is_top_left = (step_x > 0) | (step_x == 0) & (step_y > 0);
        let (steps, mut at_origin) = ([i64::from(step_x), i64::from(step_y)], [0; MAX_SAMPLES]);
        for (sample, value) in at_origin[..SAMPLES].iter_mut().enumerate() {
            let [x, y] = if SAMPLES == 1 { [SUBPIXELS / 2; 2] } else { plan.sample_offsets[sample] };
            let exact = steps[0] * i64::from(x - from.x) + steps[1] * i64::from(y - from.y);
            *value = (exact - i64::from(!is_top_left)) >> SUBPIXEL_BITS;
        }
        let lanes = i32x16::from_slice(simd, &LANE_X) * step_x + i32x16::from_slice(simd, &LANE_Y) * step_y;
        Self { steps, at_origin, lanes }
    }

    /// Its values at one sample of each lane of the block at `x` and `y`.
    #[inline(always)]
    fn values(&self, x: i32, y: i32, sample: usize) -> i32x16<S> {
        let first = self.steps[0] * i64::from(x) + self.steps[1] * i64::from(y) + self.at_origin[sample];
        self.lanes + first.clamp(-FAR, FAR) as i32
    }
}

/// A clockwise triangle within some pixels.
pub(super) struct Edges<S: Simd, const SAMPLES: usize> {
    edges: [Edge<S>; 3],
    bounds: Bounds,
}

impl<S: Simd, const SAMPLES: usize> Edges<S, SAMPLES> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(simd: S, plan: &Plan<'_>, [a, b, c]: &[Corner; 3], bounds: Bounds) -> Self {
        let edges = [
            Edge::new::<SAMPLES>(simd, plan, a, b),
            Edge::new::<SAMPLES>(simd, plan, b, c),
            Edge::new::<SAMPLES>(simd, plan, c, a),
        ];
        Self { edges, bounds }
    }

    /// The columns of the rows `y` and `y + 1` outside which nothing is covered. The first is even.
    #[inline(always)]
    pub(super) fn columns(&self, y: i32) -> Range<i32> {
        let (mut start, mut end) = (self.bounds.start[0], self.bounds.end[0]);
        if end - start > 2 * BLOCK_WIDTH as i32 {
            for Edge { steps: [step_x, step_y], at_origin, .. } in &self.edges {
                let at_best = at_origin[..SAMPLES].iter().fold(i64::MIN, |a, &b| a.max(b));
                let in_first_column = at_best + step_y * i64::from(y) + step_y.max(&0);
                // The quotient of doubles is never on the wrong side of an integer, since these have few enough bits.
                let crossing = -in_first_column as f64 / *step_x as f64;
                match step_x.signum() {
                    1 => start = start.max(crossing as i32),
                    -1 => end = end.min((crossing as i32).saturating_add(1)),
                    _ if in_first_column < 0 => end = start,
                    _ => {}
                }
            }
        }
        start & !1..end
    }

    /// The samples that are covered in the block at `x` and `y`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn coverage(&self, x: i32, y: i32) -> Coverage {
        let Bounds { start, end } = self.bounds;
        let left_of = |column: i32| LEFT_OF[(column - x).clamp(0, BLOCK_WIDTH as i32) as usize];
        let rows = if y >= start[1] { TOP_ROW } else { 0 } | if y + 1 < end[1] { !TOP_ROW } else { 0 };
        let inside = left_of(end[0]) & !left_of(start[0]) & rows;
        let [a, b, c] = &self.edges;
        let mut coverage = [0; MAX_SAMPLES];
        for (sample, lanes) in coverage.iter_mut().enumerate().take(SAMPLES) {
            let signs = a.values(x, y, sample) | b.values(x, y, sample) | c.values(x, y, sample);
            *lanes = signs.simd_ge(0).to_bitmask() as u16 & inside;
        }
        coverage
    }
}
