//! Anisotropic filtering, by the scheme that the Vulkan specification gives as its example.
//!
//! A pixel's footprint in the image is taken to be as long as the longer of its two gradients. The ratio of its length
//! to its width is the number of samples. They are spread evenly along it, are taken from the level that suits its
//! width, and are averaged.

use super::Texels;
use super::footprint::{Filtering, Points};
use super::sampling::{Floats, Sampling, Scratch};
use crate::batch::{Chunk, Ones, Row, WIDTH, each};

/// The most samples along a footprint: the `maxSamplerAnisotropy` of this device.
const MAX_SAMPLES: f32 = 16.0;

impl Sampling<'_> {
    /// Whether the sampler asks for it. Cubes and integers are always filtered isotropically.
    #[inline(always)]
    pub(super) fn is_anisotropic(&self) -> bool {
        self.sampler.max_anisotropy > 1.0 && !self.request.is_cube && !self.view.image.format.is_integer()
    }

    #[inline(never)]
    pub(super) fn filter_anisotropically(
        &self,
        centres: &Points,
        gradients: [[Row<'_>; 3]; 2],
        scratch: &mut Scratch,
        result: &mut Texels,
    ) {
        let [along_x, along_y] = gradients.map(|rows| self.gradient(rows));
        let [length_x, length_y] = [&along_x, &along_y].map(|gradient| self.squared_length(gradient).map(f32::sqrt));
        let longest: Floats = each(|lane| length_x[lane].max(length_y[lane]));
        let most = self.sampler.max_anisotropy.min(MAX_SAMPLES);
        // Where the footprint is under a texel wide, narrower samples would add nothing.
        let ratio: Floats =
            each(|lane| (longest[lane] / length_x[lane].min(length_y[lane]).max(1.0)).min(most).max(1.0));
        let counts = ratio.map(f32::ceil);
        let (level, blends) = &self.choose(&self.with_bias(&each(|lane| (longest[lane] / ratio[lane]).powi(2))));
        let finer: Chunk = each(|lane| level[lane] as u32);
        let coarser: Chunk = each(|lane| (finer[lane] + 1).min(self.view.image.levels - 1));

        for sample in 0..Ones(self.lanes).map(|lane| counts[lane] as u32).max().unwrap_or(1) {
            let mut points = Points { coordinates: centres.coordinates, layers: centres.layers };
            for (axis, coordinates) in points.coordinates.iter_mut().enumerate().take(self.request.axes) {
                for lane in 0..WIDTH {
                    let major = if length_x[lane] >= length_y[lane] { &along_x } else { &along_y };
                    coordinates[lane] += major[axis][lane] * ((sample + 1) as f32 / (counts[lane] + 1.0) - 0.5);
                }
            }
            let weight = |lane: usize| if (sample as f32) < counts[lane] { 1.0 / counts[lane] } else { 0.0 };
            let share = &each(|lane| weight(lane) * (1.0 - level[lane].fract()));
            self.filter(&points, &Filtering { levels: &finer, blends, share }, sample != 0, scratch, result);
            let share = &each(|lane| weight(lane) * level[lane].fract());
            self.filter(&points, &Filtering { levels: &coarser, blends, share }, true, scratch, result);
        }
    }
}
