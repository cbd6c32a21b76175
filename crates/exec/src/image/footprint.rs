//! The texels around the points of a chunk of lanes, and the weight of each.

use super::AddressMode;
use super::cube::across_edge;
use super::sampling::{Floats, Sampling};
use super::view::level_extent;
use crate::batch::{Chunk, HALF, Ones};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u32x16};

/// A filter in three dimensions has the most corners.
pub(super) const MAX_CORNERS: usize = 8;

/// Where to look.
pub(super) struct Points {
    pub coordinates: [Floats; 3],
    /// For a cube, this counts faces.
    pub layers: Chunk,
}

/// How to filter in one level.
pub(super) struct Filtering<'a> {
    pub levels: &'a Chunk,
    /// One in the lanes that have a linear filter, and zero in the rest.
    pub blends: &'a Floats,
    /// The sum of the corners' weights.
    pub share: &'a Floats,
}

/// The corners of the filter in one level. A corner's number has a bit for each axis along which it is the far one.
#[derive(Default)]
pub(super) struct Footprint {
    /// How many corners count: one if no lane blends.
    pub corners: usize,
    pub offsets: [Chunk; MAX_CORNERS],
    pub weights: [Floats; MAX_CORNERS],
    /// The lanes in which a corner has no texel, since it is in the border or beyond the corner of a cube.
    pub missing: [u32; MAX_CORNERS],
}

/// The near and the far texel along one axis, in half a chunk.
#[derive(Clone, Copy)]
pub(super) struct Span<S: Simd> {
    pub size: u32x16<S>,
    pub index: [u32x16<S>; 2],
    pub weight: [f32x16<S>; 2],
    /// The lanes of the chunk in which each is in the border or beyond a face.
    beyond: [u32; 2],
}

impl Sampling<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn find_corners(&self, points: &Points, filtering: &Filtering<'_>, footprint: &mut Footprint) {
        match self.request.axes {
            1 => self.find_corners_along::<1>(points, filtering, footprint),
            2 => self.find_corners_along::<2>(points, filtering, footprint),
            _ => self.find_corners_along::<3>(points, filtering, footprint),
        }
    }

    #[inline(never)]
    fn find_corners_along<const AXES: usize>(
        &self,
        points: &Points,
        filtering: &Filtering<'_>,
        footprint: &mut Footprint,
    ) {
        (footprint.corners, footprint.missing) = (1, [0; MAX_CORNERS]);
        dispatch!(self.vectors.0, simd => for start in [0, HALF] {
            self.fill_half::<_, AXES>(simd, start, points, filtering, footprint);
        });
    }

    /// Fills in the lanes of `footprint` from `start` on.
    #[inline(always)]
    fn fill_half<S: Simd, const AXES: usize>(
        &self,
        simd: S,
        start: usize,
        points: &Points,
        filtering: &Filtering<'_>,
        footprint: &mut Footprint,
    ) {
        let (half, image) = (start..start + HALF, &self.view.image);
        let levels = u32x16::from_slice(simd, &filtering.levels[half.clone()]);
        let blends = f32x16::from_slice(simd, &filtering.blends[half.clone()]);
        if (blends.simd_ne(0.0).to_bitmask() as u32) << start & self.lanes != 0 {
            footprint.corners = 1 << AXES;
        }
        let mut spans = [Span { size: levels, index: [levels; 2], weight: [blends; 2], beyond: [0; 2] }; AXES];
        for (axis, span) in spans.iter_mut().enumerate() {
            let point = f32x16::from_slice(simd, &points.coordinates[axis][half.clone()]);
            *span = self.span(simd, (axis, start), point, level_extent(simd, image.size[axis], levels), blends);
        }
        let layers = u32x16::from_slice(simd, &points.layers[half.clone()]);
        let starts = self.view.starts(simd, levels);
        for corner in 0..1 << AXES {
            let mut texel = layers;
            let mut weight = f32x16::from_slice(simd, &filtering.share[half.clone()]);
            let (mut beyond_any, mut beyond_all) = (0, u32::MAX);
            for axis in (0..AXES).rev() {
                let (span, side) = (&spans[axis], corner >> axis & 1);
                (texel, weight) = (texel * span.size + span.index[side], weight * span.weight[side]);
                (beyond_any, beyond_all) = (beyond_any | span.beyond[side], beyond_all & span.beyond[side]);
            }
            if let ([x, y], true) = (&spans[..], self.request.is_cube && beyond_any != 0) {
                let place = [x.index[corner & 1], y.index[corner >> 1 & 1], layers, x.size].map(u32x16::to_array);
                let moved = cross_edges(texel.to_array(), place, beyond_any >> start, beyond_all >> start);
                (texel, beyond_any) = (u32x16::from_slice(simd, &moved), beyond_all);
            }
            (texel * image.format.bytes() + starts).store_slice(&mut footprint.offsets[corner][half.clone()]);
            weight.store_slice(&mut footprint.weights[corner][half.clone()]);
            footprint.missing[corner] |= beyond_any;
        }
    }

    #[inline(always)]
    pub(super) fn span<S: Simd>(
        &self,
        simd: S,
        (axis, start): (usize, usize),
        point: f32x16<S>,
        size: u32x16<S>,
        blends: f32x16<S>,
    ) -> Span<S> {
        let length: f32x16<S> = size.to_float();
        let offset = u32x16::from_slice(simd, &self.words(self.request.offset[axis])[start..start + HALF]);
        let place = if self.sampler.unnormalized { point } else { point * length } - blends * 0.5;
        let fraction = (place - place.floor()).max_precise(0.0) * blends;
        let mut near = place.floor() + offset.bitcast::<i32x16<S>>().to_float::<f32x16<S>>();
        if self.request.is_cube {
            near = near.max_precise(-blends).min(length - 1.0);
        }
        let mut sides = [near, near + blends];
        let mut beyond = [self.outside(start, sides[0], length), self.outside(start, sides[1], length)];
        let mode = self.sampler.address[axis];
        if beyond != [0; 2] && !self.request.is_cube && mode != AddressMode::ClampToBorder {
            (sides, beyond) = ([mode.wrap(sides[0], length), mode.wrap(sides[1], length)], [0; 2]);
        }
        let index = [sides[0].to_int::<i32x16<S>>().bitcast(), sides[1].to_int::<i32x16<S>>().bitcast()];
        Span { size, index, weight: [f32x16::splat(simd, 1.0) - fraction, fraction], beyond }
    }

    /// The lanes from `start` on whose `index` is not in a row of `length`.
    #[inline(always)]
    fn outside<S: Simd>(&self, start: usize, index: f32x16<S>, length: f32x16<S>) -> u32 {
        ((!(index.simd_ge(0.0) & index.simd_lt(length))).to_bitmask() as u32) << start & self.lanes
    }
}

/// Moves the `texels` of a cube in `lanes`, which are beyond their face, to the next face. Those of them that are
/// beyond `corners` go back to their own.
#[cold]
fn cross_edges(
    mut texels: [u32; HALF],
    [x, y, layers, sizes]: [[u32; HALF]; 4],
    lanes: u32,
    corners: u32,
) -> [u32; HALF] {
    for lane in Ones(lanes) {
        let (size, layer) = (sizes[lane], layers[lane]);
        let mut index = [x[lane], y[lane]].map(|it| i64::from(it as i32));
        if corners >> lane & 1 != 0 {
            index = index.map(|it| it.clamp(0, i64::from(size) - 1));
        }
        let [x, y, face] = across_edge(layer % 6, index, size.into());
        texels[lane] = ((layer - layer % 6 + face) * size + y) * size + x;
    }
    texels
}
