//! Sampling and gathering, by the ideal formulas of the Vulkan specification's chapter on sampling.
//!
//! It works on a chunk of lanes at a time. Only what lies beyond an edge, and cubes' faces, go lane by lane.

use super::cube::{across_edge, face_of, onto_face};
use super::{AddressMode, Filter, Levels, Sampler, Texels, View, each, mean};
use crate::machine::{Chunk, Ones, Region, Vectors, WIDTH};

/// The `maxSamplerLodBias` of this device.
const MAX_BIAS: f32 = 16.0;

type Floats = [f32; WIDTH];

/// The operands of an instruction. Those that it lacks are zero.
pub(crate) struct Request {
    pub point: [Floats; 3],
    pub layer: Floats,
    pub offset: [Chunk; 3],
    pub reference: Option<Floats>,
    pub min_lod: Floats,
    /// The level of detail, or with gradients a bias.
    pub level: Floats,
    /// The derivatives of the point along x and y.
    pub gradients: Option<[[Floats; 3]; 2]>,
}

/// Requests of some lanes to one image, which must be there, through one sampler.
pub(crate) struct Sampling<'a> {
    pub view: &'a View,
    pub region: &'a Region<'a>,
    pub sampler: &'a Sampler,
    pub vectors: Vectors,
    pub lanes: u32,
    /// How many coordinates a point in one layer or face has.
    pub axes: usize,
    pub is_cube: bool,
    pub request: Request,
}

/// The texels around each lane's point, in one level.
struct Footprint {
    levels: Levels,
    /// Along each axis, the near and the far index.
    index: [[Chunk; 2]; 3],
    /// For each of those, the lanes in which it is in the border or beyond a face.
    beyond: [[u32; 2]; 3],
    /// The weight of the far one.
    fraction: [Floats; 3],
}

/// A bit for each lane that passes `test`.
#[inline(always)]
fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut lanes = 0;
    for lane in 0..WIDTH {
        lanes |= u32::from(test(lane)) << lane;
    }
    lanes
}

impl Sampling<'_> {
    /// Whether the level of detail can change what `sampler` gives from `view`.
    #[inline]
    pub(crate) fn needs_detail(view: &View, sampler: &Sampler) -> bool {
        view.image.levels > 1 || sampler.mag_filter != sampler.min_filter
    }

    /// The layer of each lane. For a cube, this also turns directions into points on faces.
    #[inline(always)]
    pub(crate) fn select_layers(&mut self) -> Chunk {
        let (faces, mut layers) = (if self.is_cube { 6 } else { 1 }, [0; WIDTH]);
        if let last @ 1.. = (self.view.image.layers / faces).saturating_sub(1) {
            layers = each(|lane| (self.request.layer[lane].round_ties_even() as u32).min(last) * faces);
        }
        if self.is_cube {
            Ones(self.lanes).for_each(|lane| layers[lane] += self.project(lane));
        }
        layers
    }

    /// Moves the point and the gradients of `lane` onto a face, and returns that.
    fn project(&mut self, lane: usize) -> u32 {
        let Request { point, gradients, .. } = &mut self.request;
        let direction = each(|axis| point[axis][lane]);
        let face = face_of(direction);
        let [s, t, major] = onto_face(face, direction);
        (point[0][lane], point[1][lane]) = (0.5 * s / major + 0.5, 0.5 * t / major + 0.5);
        for gradient in gradients.iter_mut().flatten() {
            let [ds, dt, d_major] = onto_face(face, each(|axis| gradient[axis][lane]));
            gradient[0][lane] = 0.5 * (major * ds - s * d_major) / (major * major);
            gradient[1][lane] = 0.5 * (major * dt - t * d_major) / (major * major);
        }
        face as u32
    }

    /// What a coordinate is multiplied by to count texels, along an axis of this `size`.
    #[inline(always)]
    fn scale(&self, size: u32) -> f32 {
        if self.sampler.unnormalized { 1.0 } else { size as f32 }
    }

    /// The level of detail before the sampler's bounds.
    #[inline(always)]
    fn biased_detail(&self) -> Floats {
        let (level, bias) = (&self.request.level, |own: f32| (self.sampler.lod_bias + own).clamp(-MAX_BIAS, MAX_BIAS));
        let Some(gradients) = &self.request.gradients else { return each(|lane| level[lane] + bias(0.0)) };
        let mut squares = [[0.0; WIDTH]; 2];
        for (sum, gradient) in squares.iter_mut().zip(gradients) {
            for (along, size) in gradient.iter().zip(self.view.image.size).take(self.axes) {
                *sum = each(|lane| sum[lane] + along[lane] * self.scale(size) * (along[lane] * self.scale(size)));
            }
        }
        each(|lane| 0.5 * libm::log2f(squares[0][lane].max(squares[1][lane])) + bias(level[lane]))
    }

    #[inline(always)]
    fn blends(&self, filter: Filter) -> bool {
        filter == Filter::Linear && !self.view.image.format.is_integer()
    }

    /// The level, with a fraction if two are blended, and whether texels are blended within it.
    #[inline(always)]
    fn choose(&self, biased: &Floats) -> (Floats, [bool; WIDTH]) {
        let (&Sampler { min_lod, max_lod, .. }, last) = (self.sampler, (self.view.image.levels - 1) as f32);
        let detail: Floats = each(|lane| biased[lane].max(min_lod).max(self.request.min_lod[lane]).min(max_lod));
        let mut level: Floats = each(|lane| detail[lane].max(0.0).min(last));
        if !self.blends(self.sampler.mip_filter) {
            level = each(|lane| (level[lane] + 0.5).ceil() - 1.0);
        }
        let (magnified, minified) = (self.blends(self.sampler.mag_filter), self.blends(self.sampler.min_filter));
        (level, each(|lane| if detail[lane] <= 0.0 { magnified } else { minified }))
    }

    /// The level that would be read, and the level of detail.
    pub(crate) fn query_detail(&self) -> Texels {
        let detail = self.biased_detail();
        bytemuck::cast([self.choose(&detail).0, detail, [0.0; WIDTH], [0.0; WIDTH]])
    }

    #[inline(always)]
    pub(crate) fn sample(&self, layers: &Chunk) -> Texels {
        let (level, blends) = match Self::needs_detail(self.view, self.sampler) {
            true => self.choose(&self.biased_detail()),
            false => ([0.0; WIDTH], [self.blends(self.sampler.mag_filter); WIDTH]),
        };
        // Adding to this keeps the sign of a zero.
        let mut sums = [[-0f32; WIDTH]; 4];
        for coarser in 0..2 {
            let share: Floats = each(|lane| if coarser == 0 { 1.0 - level[lane].fract() } else { level[lane].fract() });
            if lanes_where(|lane| share[lane] != 0.0) & self.lanes == 0 {
                continue;
            }
            let last = self.view.image.levels - 1;
            let numbers = if last == 0 { [0; WIDTH] } else { each(|lane| (level[lane] as u32 + coarser).min(last)) };
            let footprint = self.footprint(&numbers, &blends);
            for corner in 0..1 << self.axes {
                let mut weight = share;
                for (axis, far) in footprint.fraction.iter().enumerate().take(self.axes) {
                    weight =
                        each(|lane| weight[lane] * if corner >> axis & 1 != 0 { far[lane] } else { 1.0 - far[lane] });
                }
                if lanes_where(|lane| weight[lane] != 0.0) & self.lanes == 0 {
                    continue;
                }
                let texels = self.corner(&footprint, layers, corner);
                if self.view.image.format.is_integer() {
                    return texels;
                }
                for (sum, channel) in sums.iter_mut().zip(&texels) {
                    let part = |lane: usize| weight[lane] * f32::from_bits(channel[lane]);
                    *sum = each(|lane| sum[lane] + if weight[lane] != 0.0 { part(lane) } else { -0.0 });
                }
            }
        }
        bytemuck::cast(sums)
    }

    /// One channel of the four texels that a linear filter would blend in the first level.
    #[inline(always)]
    pub(crate) fn gather(&self, layers: &Chunk, channel: usize) -> Texels {
        let (footprint, mut gathered) = (self.footprint(&[0; WIDTH], &[true; WIDTH]), [[0; WIDTH]; 4]);
        for (own, corner) in gathered.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
            *own = self.corner(&footprint, layers, corner)[channel % 4];
        }
        gathered
    }

    #[inline(always)]
    fn footprint(&self, levels: &Chunk, blends: &[bool; WIDTH]) -> Footprint {
        let levels = self.view.levels(levels);
        let (mut index, mut beyond, mut fraction) = ([[[0; WIDTH]; 2]; 3], [[0; 2]; 3], [[0.0; WIDTH]; 3]);
        for axis in 0..self.axes.min(3) {
            let (point, size, mode) = (&self.request.point[axis], &levels.size[axis], self.sampler.address[axis]);
            let place: Floats = each(|lane| point[lane] * self.scale(size[lane]) - 0.5 * f32::from(blends[lane]));
            let mut first: Floats = each(|lane| place[lane].floor());
            fraction[axis] = each(|lane| if blends[lane] { (place[lane] - first[lane]).max(0.0) } else { 0.0 });
            if self.is_cube {
                let least = |lane: usize| -f32::from(blends[lane]);
                first = each(|lane| first[lane].max(least(lane)).min(size[lane] as f32 - 1.0));
            } else if mode == AddressMode::Repeat {
                // This leaves few lanes to be wrapped one by one.
                first = each(|lane| first[lane] - (first[lane] / size[lane] as f32).floor() * size[lane] as f32);
            }
            let near: Chunk = each(|lane| (first[lane] as i32 as u32).wrapping_add(self.request.offset[axis][lane]));
            index[axis] = [near, each(|lane| (near[lane] as i32).saturating_add(1) as u32)];
            for (index, beyond) in index[axis].iter_mut().zip(&mut beyond[axis]) {
                for lane in Ones(lanes_where(|lane| index[lane] >= size[lane]) & self.lanes) {
                    match mode.wrap((index[lane] as i32).into(), size[lane].into()).filter(|_| !self.is_cube) {
                        Some(wrapped) => index[lane] = wrapped as u32,
                        None => *beyond |= 1 << lane,
                    }
                }
            }
        }
        Footprint { levels, index, beyond, fraction }
    }

    /// The texels on the far side along each axis that has a bit in `corner`, or the results of the depth test on them.
    #[inline(always)]
    fn corner(&self, footprint: &Footprint, layers: &Chunk, corner: usize) -> Texels {
        let index = |axis: usize| &footprint.index[axis][corner >> axis & 1];
        let beyond = (0..3).fold(0, |all, axis| all | footprint.beyond[axis][corner >> axis & 1]);
        if self.is_cube && beyond != 0 {
            return self.seamless(&footprint.levels, [index(0), index(1), layers], beyond);
        }
        let mut texels = self.load(&footprint.levels, [index(0), index(1), index(2), layers]);
        if beyond != 0 {
            self.put_border(&mut texels, beyond);
        }
        self.test(&mut texels);
        texels
    }

    #[inline(always)]
    fn load(&self, levels: &Levels, [x, y, z, layers]: [&Chunk; 4]) -> Texels {
        self.view.image.format.load(
            self.vectors,
            self.region,
            &self.view.offsets(levels, [x, y, z, layers, &[0; WIDTH]]),
        )
    }

    /// The tested texels of a cube, where `lanes` are beyond their faces. One beyond a corner is the mean of three.
    fn seamless(&self, levels: &Levels, [x, y, layers]: [&Chunk; 3], lanes: u32) -> Texels {
        let (sizes, format) = (&levels.size[0], self.view.image.format);
        let corners = lanes & lanes_where(|lane| x[lane] >= sizes[lane] && y[lane] >= sizes[lane]);
        // At a corner, it goes across only the edges along `axes`.
        let fetch = |axes: [bool; 2]| {
            let mut moved = [*x, *y, *layers];
            for lane in Ones(lanes) {
                let (size, face) = (i64::from(sizes[lane]), layers[lane] % 6);
                let mut index = [x[lane], y[lane]].map(|it| i64::from(it as i32));
                for (index, _) in index.iter_mut().zip(axes).filter(|it| corners >> lane & 1 != 0 && !it.1) {
                    *index = (*index).clamp(0, size - 1);
                }
                let [i, j, other] = across_edge(face as usize, index, size);
                [moved[0][lane], moved[1][lane], moved[2][lane]] = [i, j, layers[lane] - face + other];
            }
            let mut texels = self.load(levels, [&moved[0], &moved[1], &[0; WIDTH], &moved[2]]);
            self.test(&mut texels);
            texels
        };
        let mut texels = fetch([false, false]);
        if corners != 0 {
            let three = [texels, fetch([true, false]), fetch([false, true])];
            for lane in Ones(corners) {
                let texel = mean(format, three.iter().map(|texels| each(|channel| texels[channel][lane])));
                texels.iter_mut().zip(texel).for_each(|(channel, word)| channel[lane] = word);
            }
        }
        texels
    }

    fn put_border(&self, texels: &mut Texels, lanes: u32) {
        let format = self.view.image.format;
        for (channel, value) in texels.iter_mut().zip(self.sampler.border).take(format.widths().len()) {
            let word = if format.is_integer() { value as i64 as u32 } else { value.to_bits() };
            Ones(lanes).for_each(|lane| channel[lane] = word);
        }
    }

    /// Replaces depths with the results of the depth test, if there is one.
    #[inline(always)]
    fn test(&self, texels: &mut Texels) {
        let Some(reference) = &self.request.reference else { return };
        let (low, high) =
            if self.view.image.format.is_unorm() { (0.0, 1.0) } else { (f32::NEG_INFINITY, f32::INFINITY) };
        let passes = |lane: usize| {
            self.sampler.compare.passes(reference[lane].clamp(low, high), f32::from_bits(texels[0][lane]))
        };
        *texels = [each(|lane| f32::from(passes(lane)).to_bits()); 4];
    }
}
