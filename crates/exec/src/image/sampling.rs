//! Sampling and gathering, by the ideal formulas of the Vulkan specification's chapter on sampling.
//!
//! It works on a chunk of lanes at a time. Only reading memory, and crossing the edge of a cube, go lane by lane.

use super::bilinear::Rows;
use super::channel::Channel;
use super::cube::{face_of, onto_face};
use super::footprint::{Filtering, Footprint, MAX_CORNERS, Points};
use super::{Filter, Sampler, Texels, View};
use crate::batch::{Chunk, Ones, Region, Row, Vectors, WIDTH, each, lanes_where};
use fearless_simd::dispatch;
use spirvkit_core::arithmetic::Word;
use spirvkit_core::arithmetic::log2;

/// The `maxSamplerLodBias` of this device.
const MAX_BIAS: f32 = 16.0;

pub(super) type Floats = [f32; WIDTH];

/// The operands of an instruction. Those that it lacks are zero.
pub(crate) struct Request<'a> {
    /// How many coordinates a point in one layer or face has.
    pub axes: usize,
    pub is_cube: bool,
    pub point: [Row<'a>; 3],
    pub layer: Row<'a>,
    pub offset: [Row<'a>; 3],
    pub reference: Option<Row<'a>>,
    pub min_lod: Row<'a>,
    /// The level of detail, or with gradients a bias.
    pub level: Row<'a>,
    /// The derivatives of the point along x and y.
    pub gradients: Option<[[Row<'a>; 3]; 2]>,
}

/// The request of some lanes of a chunk to one image, which must be there, through one sampler.
pub(crate) struct Sampling<'a> {
    pub view: &'a View,
    pub region: &'a Region<'a>,
    pub sampler: &'a Sampler,
    pub request: &'a Request<'a>,
    pub vectors: Vectors,
    pub chunk: usize,
    pub lanes: u32,
}

/// Working memory, which is too large to clear for each chunk.
#[derive(Default)]
pub(crate) struct Scratch {
    footprint: Footprint,
    /// One word of each corner's texels.
    words: [Chunk; MAX_CORNERS],
    rows: Rows,
}

/// A whole number as an integer, which is arbitrary if it does not fit. Unlike a cast, this has vector instructions.
#[inline(always)]
fn whole(value: f32) -> u32 {
    u32::from_whole(value.into())
}

impl Sampling<'_> {
    /// Whether the level of detail can change what `sampler` gives from `view`.
    #[inline]
    pub(crate) fn needs_detail(view: &View, sampler: &Sampler) -> bool {
        view.image.levels > 1 || sampler.mag_filter != sampler.min_filter || sampler.max_anisotropy > 1.0
    }

    #[inline(always)]
    pub(super) fn words(&self, row: Row<'_>) -> Chunk {
        row.chunk(self.chunk).get()
    }

    #[inline(always)]
    fn floats(&self, row: Row<'_>) -> Floats {
        bytemuck::cast(self.words(row))
    }

    #[inline(always)]
    fn vector(&self, [x, y, z]: [Row<'_>; 3]) -> [Floats; 3] {
        [self.floats(x), self.floats(y), self.floats(z)]
    }

    /// The point of each lane in its layer, or on its face of a cube.
    #[inline(always)]
    fn points(&self) -> Points {
        let (faces, mut layers) = (if self.request.is_cube { 6 } else { 1 }, [0; WIDTH]);
        if self.view.image.layers > faces {
            let layer = self.floats(self.request.layer);
            let last = self.view.image.layers / faces - 1;
            layers = each(|lane| whole(layer[lane].round_ties_even().max(0.0).min(last as f32)).min(last) * faces);
        }
        let mut coordinates = self.vector(self.request.point);
        if self.request.is_cube {
            let [x, y, z] = &mut coordinates;
            for lane in 0..WIDTH {
                let direction = [x[lane], y[lane], z[lane]];
                let face = face_of(direction);
                let [s, t, major] = onto_face(face, direction);
                (x[lane], y[lane]) = (0.5 * s / major + 0.5, 0.5 * t / major + 0.5);
                layers[lane] += face;
            }
        }
        Points { coordinates, layers }
    }

    /// The derivatives of the [`points`](Self::points), given those of the instruction's operand.
    #[inline(always)]
    pub(super) fn gradient(&self, rows: [Row<'_>; 3]) -> [Floats; 3] {
        let mut gradient = self.vector(rows);
        if self.request.is_cube {
            let ([x, y, z], [dx, dy, dz]) = (self.vector(self.request.point), &mut gradient);
            for lane in 0..WIDTH {
                let direction = [x[lane], y[lane], z[lane]];
                let face = face_of(direction);
                let [s, t, major] = onto_face(face, direction);
                let [ds, dt, d_major] = onto_face(face, [dx[lane], dy[lane], dz[lane]]);
                dx[lane] = 0.5 * (major * ds - s * d_major) / (major * major);
                dy[lane] = 0.5 * (major * dt - t * d_major) / (major * major);
            }
        }
        gradient
    }

    /// The square of the length of a gradient, in texels.
    #[inline(always)]
    pub(super) fn squared_length(&self, gradient: &[Floats; 3]) -> Floats {
        let mut square = [0f32; WIDTH];
        for (along, &size) in gradient.iter().zip(&self.view.image.size).take(self.request.axes) {
            let scale = if self.sampler.unnormalized { 1.0 } else { size as f32 };
            square = each(|lane| square[lane] + along[lane] * scale * (along[lane] * scale));
        }
        square
    }

    #[inline(always)]
    fn bias(&self, own: f32) -> f32 {
        (self.sampler.lod_bias + own).clamp(-MAX_BIAS, MAX_BIAS)
    }

    /// The biased level of detail of footprints whose widths have these squares.
    #[inline(always)]
    pub(super) fn with_bias(&self, squares: &Floats) -> Floats {
        let own = self.floats(self.request.level);
        each(
            #[inline(always)]
            |lane| 0.5 * log2(squares[lane]) + self.bias(own[lane]),
        )
    }

    /// The level of detail before the sampler's bounds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn biased_detail(&self) -> Floats {
        let level = self.floats(self.request.level);
        let Some(gradients) = self.request.gradients else { return each(|lane| level[lane] + self.bias(0.0)) };
        let mut longest = [0f32; WIDTH];
        for rows in gradients {
            let square = self.squared_length(&self.gradient(rows));
            longest = each(|lane| longest[lane].max(square[lane]));
        }
        self.with_bias(&longest)
    }

    /// One if `filter` blends texels, or else zero.
    #[inline(always)]
    fn blends(&self, filter: Filter) -> f32 {
        f32::from(filter == Filter::Linear && !self.view.image.format.is_integer())
    }

    /// The level, with a fraction if two are blended, and whether the filter within it [`blends`](Self::blends).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn choose(&self, biased: &Floats) -> (Floats, Floats) {
        let &Sampler { min_lod, max_lod, .. } = self.sampler;
        let last = (self.view.image.levels - 1) as f32;
        let least = self.floats(self.request.min_lod);
        let detail: Floats = each(|lane| biased[lane].max(min_lod).max(least[lane]).min(max_lod));
        let mut level: Floats = each(|lane| detail[lane].max(0.0).min(last));
        if self.blends(self.sampler.mip_filter) == 0.0 {
            level = each(|lane| (level[lane] + 0.5).ceil() - 1.0);
        }
        let magnified = self.blends(self.sampler.mag_filter);
        let minified = self.blends(self.sampler.min_filter);
        (level, each(|lane| if detail[lane] <= 0.0 { magnified } else { minified }))
    }

    /// The level that would be read, and the level of detail.
    pub(crate) fn query_detail(&self, result: &mut Texels) {
        let detail = self.biased_detail();
        [result[0], result[1]] = bytemuck::cast([self.choose(&detail).0, detail]);
    }

    #[inline(always)]
    pub(crate) fn sample(&self, scratch: &mut Scratch, result: &mut Texels) {
        self.filter_levels(scratch, result);
        self.view.apply_swizzle(result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn filter_levels(&self, scratch: &mut Scratch, result: &mut Texels) {
        let (image, points) = (&self.view.image, self.points());
        for (index, channel) in result.iter_mut().enumerate().skip(image.format.channel_count()) {
            *channel = [image.format.blank()[index]; WIDTH];
        }
        if !Self::needs_detail(self.view, self.sampler) {
            let blends = &[self.blends(self.sampler.mag_filter); WIDTH];
            let filtering = Filtering { levels: &[0; WIDTH], blends, share: &[1.0; WIDTH] };
            return self.filter(&points, &filtering, false, scratch, result);
        }
        if let Some(gradients) = self.request.gradients.filter(|_| self.is_anisotropic()) {
            return self.filter_anisotropically(&points, gradients, scratch, result);
        }
        let (level, blends) = &self.choose(&self.biased_detail());
        let (finer, fraction): (Chunk, Floats) = (each(|it| whole(level[it].trunc())), each(|it| level[it].fract()));
        let share = &each(|lane| 1.0 - fraction[lane]);
        self.filter(&points, &Filtering { levels: &finer, blends, share }, false, scratch, result);
        if lanes_where(|lane| fraction[lane] != 0.0) & self.lanes != 0 {
            let levels = &each(|lane| (finer[lane] + 1).min(image.levels - 1));
            self.filter(&points, &Filtering { levels, blends, share: &fraction }, true, scratch, result);
        }
    }

    /// Filters one level into `result`, or `adds` it to what is there.
    #[inline(never)]
    pub(super) fn filter(
        &self,
        points: &Points,
        filtering: &Filtering<'_>,
        adds: bool,
        scratch: &mut Scratch,
        result: &mut Texels,
    ) {
        let Scratch { footprint, words, rows } = scratch;
        let format = self.view.image.format;
        if let Some(words) = self.usual_words() {
            return dispatch!(self.vectors.0, simd => self.filter_usual(simd, (words, rows), (points, filtering), adds, result));
        }
        self.find_corners(points, filtering, footprint);
        let offsets = &footprint.offsets[..footprint.corners];
        let words = &mut words[..footprint.corners];
        let (channels, compares) = (format.channels(), self.request.reference.is_some());
        self.vectors.run(
            #[inline(always)]
            || {
                for &channel in channels {
                    if channel.starts_word() {
                        format.fetch(self.region, offsets, channel, words);
                    }
                    if compares && channel.index != 0 {
                        continue;
                    }
                    let sum = self.blend(footprint, words, channel);
                    let total = &mut result[channel.index];
                    let added = |lane: usize| (f32::from_bits(total[lane]) + sum[lane]).to_bits();
                    *total = if adds { each(added) } else { bytemuck::cast(sum) };
                }
            },
        );
    }

    /// The weighted sum of one channel at all corners. For integers, which have only one corner, these are its bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blend(&self, footprint: &Footprint, words: &[Chunk], channel: Channel) -> Floats {
        // The sum starts at negative zero, which leaves the sign of a zero texel as it is.
        let mut sum = [-0f32; WIDTH];
        for (corner, weight) in footprint.weights[..words.len()].iter().enumerate() {
            let value: Floats = bytemuck::cast(self.corner(footprint, words, channel, corner));
            if self.view.image.format.is_integer() {
                return value;
            }
            // An infinite texel that has no weight must not count.
            sum = each(|lane| if weight[lane] != 0.0 { sum[lane] + weight[lane] * value[lane] } else { sum[lane] });
        }
        sum
    }

    /// One channel of the four texels that a linear filter would blend in the first level.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn gather(&self, index: usize, Scratch { footprint, words, .. }: &mut Scratch, result: &mut Texels) {
        let (format, ones) = (self.view.image.format, &[1.0; WIDTH]);
        let source = self.view.swizzle[index % 4];
        let Some(&channel) = format.channels().iter().find(|channel| channel.index == source as usize) else {
            let blank = format.blank().get(source as usize).copied();
            return result.fill([blank.unwrap_or(self.view.constant(source)); WIDTH]);
        };
        self.find_corners(&self.points(), &Filtering { levels: &[0; WIDTH], blends: ones, share: ones }, footprint);
        format.fetch(self.region, &footprint.offsets[..4], channel, words);
        for (own, corner) in result.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
            *own = self.corner(footprint, words, channel, corner);
        }
    }

    /// One channel at one corner, from the `words` of all corners; or the result of the depth test on it.
    #[inline(always)]
    fn corner(&self, footprint: &Footprint, words: &[Chunk], channel: Channel, corner: usize) -> Chunk {
        let mut values = channel.decode(&words[corner]);
        let missing = footprint.missing[corner];
        if missing != 0 && !self.request.is_cube {
            let border = self.sampler.border[channel.index];
            let border = if self.view.image.format.is_integer() { border as i64 as u32 } else { border.to_bits() };
            values = each(|lane| if missing >> lane & 1 != 0 { border } else { values[lane] });
        } else if missing != 0 && !self.view.image.format.is_integer() {
            return self.beyond_cube(words, channel, corner, missing);
        }
        self.tested(channel, values)
    }

    /// As [`corner`](Self::corner), where `lanes` are beyond the corner of a cube and take the mean of the other three.
    #[cold]
    fn beyond_cube(&self, words: &[Chunk], channel: Channel, corner: usize, lanes: u32) -> Chunk {
        let all: [Floats; 4] =
            each(|other| bytemuck::cast(self.tested(channel, channel.decode(&words[corner ^ other]))));
        let mut values = all[0];
        Ones(lanes).for_each(|lane| values[lane] = (all[1][lane] + all[2][lane] + all[3][lane]) / 3.0);
        bytemuck::cast(values)
    }

    /// The results of the depth test on `depths`, or those themselves if there is none.
    #[inline(always)]
    fn tested(&self, channel: Channel, depths: Chunk) -> Chunk {
        let Some(reference) = self.request.reference else { return depths };
        let mut reference = self.floats(reference);
        if channel.is_unorm() {
            reference = each(|lane| reference[lane].clamp(0.0, 1.0));
        }
        let compare = self.sampler.compare;
        each(|lane| if compare.passes(reference[lane], f32::from_bits(depths[lane])) { 1f32.to_bits() } else { 0 })
    }
}
