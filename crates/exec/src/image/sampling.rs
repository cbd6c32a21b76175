//! Sampling and gathering at one point, by the ideal formulas of the Vulkan specification's chapter on sampling.

use super::{Filter, Sampler, Texel, View, mean};
use crate::machine::Region;

/// The `maxSamplerLodBias` of this device.
const MAX_BIAS: f32 = 16.0;

/// For each face of a cube, the axis and the sign of a direction that give its s, its t and its major axis.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// Where the level of detail comes from.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Level(f32),
    /// The derivatives of the point along x and y, and a bias.
    Gradients([[f32; 3]; 2], f32),
}

/// The operands of an instruction in one lane. Those that it lacks are zero.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub point: [f32; 3],
    pub layer: f32,
    pub offset: [i32; 3],
    pub reference: Option<f32>,
    pub detail: Detail,
    pub min_lod: f32,
}

/// A request on an image, with any direction turned into a point on a face.
pub(crate) struct Sampling<'a> {
    view: &'a View,
    region: &'a Region<'a>,
    sampler: &'a Sampler,
    request: Request,
    /// How many coordinates a point has.
    axes: usize,
    /// The layer, or that of the cube's first face.
    layer: u32,
    face: Option<usize>,
}

/// The face that `direction` points at. Of equal axes, the last wins.
fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn onto_face(face: usize, direction: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| sign * direction[axis])
}

/// Adds `weight` times `texel` to `sum`.
#[inline(always)]
fn accumulate(sum: &mut [f32; 4], texel: Texel, weight: f32) {
    sum.iter_mut().zip(texel).for_each(|(sum, word)| *sum += weight * f32::from_bits(word));
}

impl<'a> Sampling<'a> {
    /// `view` must have an image.
    #[inline]
    pub(crate) fn new(
        (view, region): (&'a View, &'a Region<'a>),
        sampler: &'a Sampler,
        (axes, is_cube): (usize, bool),
        mut request: Request,
    ) -> Self {
        let faces = if is_cube { 6 } else { 1 };
        let layer = (request.layer.round_ties_even() as u32).min((view.image.layers / faces).saturating_sub(1)) * faces;
        let face = is_cube.then(|| face_of(request.point));
        if let Some(face) = face {
            let [s, t, major] = onto_face(face, request.point);
            request.point = [0.5 * s / major + 0.5, 0.5 * t / major + 0.5, 0.0];
            if let Detail::Gradients(gradients, _) = &mut request.detail {
                *gradients = gradients.map(|gradient| {
                    let [ds, dt, d_major] = onto_face(face, gradient);
                    [major * ds - s * d_major, major * dt - t * d_major, 0.0].map(|it| 0.5 * it / (major * major))
                });
            }
        }
        if view.image.format.is_unorm() {
            request.reference = request.reference.map(|reference| reference.clamp(0.0, 1.0));
        }
        Self { view, region, sampler, request, axes: if is_cube { 2 } else { axes }, layer, face }
    }

    /// Whether the level of detail can change what `sampler` gives from `view`.
    pub(crate) fn needs_detail(view: &View, sampler: &Sampler) -> bool {
        view.image.levels > 1 || sampler.mag_filter != sampler.min_filter
    }

    /// What a coordinate along `axis` is multiplied by, to count the texels of `level`.
    #[inline(always)]
    fn scale(&self, level: u32, axis: usize) -> f32 {
        if self.sampler.unnormalized { 1.0 } else { self.view.limits(level)[axis] as f32 }
    }

    /// The level of detail before the sampler's bounds.
    fn biased_detail(&self) -> f32 {
        let (base, bias) = match self.request.detail {
            Detail::Level(level) => (level, 0.0),
            Detail::Gradients(gradients, bias) => {
                let [x, y] = gradients.map(|gradient| {
                    (0..self.axes).map(|axis| gradient[axis] * self.scale(0, axis)).map(|it| it * it).sum::<f32>()
                });
                (0.5 * libm::log2f(x.max(y)), bias)
            }
        };
        base + (self.sampler.lod_bias + bias).clamp(-MAX_BIAS, MAX_BIAS)
    }

    fn filter(&self, wanted: Filter) -> Filter {
        if self.view.image.format.is_integer() { Filter::Nearest } else { wanted }
    }

    /// The level, with a fraction if two are blended, and the filter within it.
    fn choose(&self, biased_detail: f32) -> (f32, Filter) {
        let Sampler { mag_filter, min_filter, mip_filter, min_lod, max_lod, .. } = *self.sampler;
        let detail = biased_detail.max(min_lod).max(self.request.min_lod).min(max_lod);
        let level = detail.max(0.0).min((self.view.image.levels - 1) as f32);
        let level = if self.filter(mip_filter) == Filter::Nearest { (level + 0.5).ceil() - 1.0 } else { level };
        (level, self.filter(if detail <= 0.0 { mag_filter } else { min_filter }))
    }

    /// The level that would be read, and the level of detail.
    pub(crate) fn query_detail(&self) -> Texel {
        let detail = self.biased_detail();
        [self.choose(detail).0, detail, 0.0, 0.0].map(f32::to_bits)
    }

    pub(crate) fn sample(&self) -> Texel {
        let detail = if Self::needs_detail(self.view, self.sampler) { self.biased_detail() } else { 0.0 };
        let (level, filter) = self.choose(detail);
        let (finer, fraction) = (level as u32, level - (level as u32) as f32);
        if fraction == 0.0 {
            return self.sample_level(finer, filter);
        }
        let mut sum = [0.0; 4];
        accumulate(&mut sum, self.sample_level(finer, filter), 1.0 - fraction);
        accumulate(&mut sum, self.sample_level(finer + 1, filter), fraction);
        sum.map(f32::to_bits)
    }

    /// One channel of the four texels that a linear filter would blend in the first level.
    pub(crate) fn gather(&self, channel: usize) -> Texel {
        let ([i, j, _], _) = self.cell(0, 0.5);
        [[i, j + 1, 0], [i + 1, j + 1, 0], [i + 1, j, 0], [i, j, 0]].map(|index| self.texel(0, index)[channel % 4])
    }

    /// The texel that holds the point once that is moved back by `shift` texels, and how far into it the point is.
    #[inline(always)]
    fn cell(&self, level: u32, shift: f32) -> ([i64; 3], [f32; 3]) {
        let (mut index, mut fraction) = ([0; 3], [0.0; 3]);
        for axis in 0..self.axes {
            let place = self.request.point[axis] * self.scale(level, axis) - shift;
            let floor = place.floor();
            index[axis] = i64::from(floor as i32) + i64::from(self.request.offset[axis]);
            fraction[axis] = (place - floor).max(0.0);
        }
        (index, fraction)
    }

    fn sample_level(&self, level: u32, filter: Filter) -> Texel {
        if filter == Filter::Nearest {
            let (index, _) = self.cell(level, 0.0);
            let last = i64::from(self.view.limits(level)[0]) - 1;
            return self.texel(level, if self.face.is_some() { index.map(|it| it.clamp(0, last)) } else { index });
        }
        let ((first, fraction), mut sum) = (self.cell(level, 0.5), [0.0; 4]);
        for corner in 0..1 << self.axes {
            let is_far = |axis: usize| corner >> axis & 1 != 0;
            let [x, y, z] = [0, 1, 2].map(|axis| if is_far(axis) { fraction[axis] } else { 1.0 - fraction[axis] });
            if x * y * z != 0.0 {
                let index = [0, 1, 2].map(|axis| first[axis] + i64::from(is_far(axis)));
                accumulate(&mut sum, self.texel(level, index), x * y * z);
            }
        }
        sum.map(f32::to_bits)
    }

    /// The texel at an index that may be beyond an edge, or the result of the depth test on it.
    #[inline]
    fn texel(&self, level: u32, index: [i64; 3]) -> Texel {
        let limits = self.view.limits(level);
        if let Some(face) = self.face {
            return self.cube_texel(level, face, [index[0], index[1]], limits[0].into());
        }
        let mut position = [0, 0, 0, self.layer, 0, level];
        for axis in 0..self.axes {
            match self.sampler.address[axis].wrap(index[axis], limits[axis].into()) {
                Some(wrapped) => position[axis] = wrapped as u32,
                None => return self.test(self.border()),
            }
        }
        self.test(self.view.image.format.load(self.region, self.view.offset(position)))
    }

    fn cube_texel(&self, level: u32, face: usize, index: [i64; 2], size: i64) -> Texel {
        let format = self.view.image.format;
        // The centre of a texel, in halves of a texel from the centre of the cube, says which face has it.
        let fetch = |[i, j]: [i64; 2]| {
            let mut direction = [0.0; 3];
            for ((axis, sign), length) in FACES[face].into_iter().zip([2 * i + 1 - size, 2 * j + 1 - size, size]) {
                direction[axis] = sign * length as f32;
            }
            let face = face_of(direction);
            let [x, y, _] = onto_face(face, direction).map(|it| ((it as i64 + size - 1) / 2).clamp(0, size - 1) as u32);
            self.test(format.load(self.region, self.view.offset([x, y, 0, self.layer + face as u32, 0, level])))
        };
        let ([i, j], [inner_i, inner_j]) = (index, index.map(|it| it.clamp(0, size - 1)));
        if i == inner_i || j == inner_j {
            return fetch(index);
        }
        mean(format, [[inner_i, inner_j], [i, inner_j], [inner_i, j]].into_iter().map(fetch))
    }

    fn border(&self) -> Texel {
        let format = self.view.image.format;
        let mut texel = format.blank();
        for (word, value) in texel.iter_mut().zip(self.sampler.border).take(format.widths().len()) {
            *word = if format.is_integer() { value as i64 as u32 } else { value.to_bits() };
        }
        texel
    }

    #[inline(always)]
    fn test(&self, texel: Texel) -> Texel {
        let Some(reference) = self.request.reference else { return texel };
        [f32::from(self.sampler.compare.passes(reference, f32::from_bits(texel[0]))).to_bits(); 4]
    }
}
