//! Turns the samples of each pixel into one value.

use super::{Rows, TexelBox};
use crate::error::require;
use crate::lending::{Usage, lend_pair};
use crate::{Device, Result, TextureView};
use fearless_simd::{Level, dispatch};
use spirvkit_exec::{Encoding, TexelFormat};

/// The pixels that are resolved at a time.
const PIXELS: usize = 16;
const SAMPLES: usize = 4;

/// How the samples of a pixel become one value.
///
/// ```
/// use spirvkit_device::{Device, ResolveMode, TexelBox, Texture};
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let mut image = Image::new(TexelFormat::R8Unorm, [1, 1, 1]);
/// let to = Texture::new(image)?.whole();
/// image.samples = 4;
/// let from = Texture::new(image)?.whole();
/// from.write(&[0u8, 10, 20, 50])?;
/// Device::new().resolve((&from, TexelBox::all_of(&from)), (&to, [0; 3]), ResolveMode::Average)?;
/// assert_eq!(to.to_vec::<u8>(), [20]);
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResolveMode {
    /// Their mean, or for integers the first.
    Average,
    /// The first.
    SampleZero,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

/// Combines the samples of each pixel in pairs, and then the two results.
#[inline(always)]
fn reduce(samples: &[u32; PIXELS * SAMPLES], combine: impl Fn(u32, u32) -> u32) -> [u32; PIXELS] {
    let mut pixels = [0; PIXELS];
    for (pixel, &[a, b, c, d]) in pixels.iter_mut().zip(samples.as_chunks().0) {
        *pixel = combine(combine(a, b), combine(c, d));
    }
    pixels
}

impl ResolveMode {
    /// One channel of some pixels, from that of their `samples`.
    #[inline(always)]
    fn combine(self, encoding: Encoding, samples: &[u32; PIXELS * SAMPLES]) -> [u32; PIXELS] {
        let float = f32::from_bits;
        // Inverting the sign bit turns signed order into unsigned.
        let flip = if encoding == Encoding::Sint { 1 << 31 } else { 0 };
        match (self, matches!(encoding, Encoding::Uint | Encoding::Sint)) {
            (Self::SampleZero, _) | (Self::Average, true) => reduce(samples, |first, _| first),
            (Self::Average, false) => reduce(samples, |a, b| (float(a) * 0.5 + float(b) * 0.5).to_bits()),
            (Self::Min, true) => reduce(samples, |a, b| (a ^ flip).min(b ^ flip) ^ flip),
            (Self::Max, true) => reduce(samples, |a, b| (a ^ flip).max(b ^ flip) ^ flip),
            (Self::Min, false) => reduce(samples, |a, b| float(a).min(float(b)).to_bits()),
            (Self::Max, false) => reduce(samples, |a, b| float(a).max(float(b)).to_bits()),
        }
    }

    #[inline(always)]
    fn resolve_row(self, (from_format, from): (TexelFormat, &[u8]), (to_format, to): (TexelFormat, &mut [u8])) {
        let sources = from.chunks(PIXELS * SAMPLES * from_format.bytes() as usize);
        for (source, destination) in sources.zip(to.chunks_mut(PIXELS * to_format.bytes() as usize)) {
            let samples = from_format.read::<{ PIXELS * SAMPLES }>(source);
            let mut pixels = [[0; PIXELS]; 4];
            for (pixels, samples) in pixels.iter_mut().zip(&samples) {
                *pixels = self.combine(from_format.encoding(), samples);
            }
            to_format.write(&pixels, destination);
        }
    }
}

impl Device {
    /// Resolves a box of a view with four samples to an offset of one with a single sample.
    ///
    /// # Errors
    ///
    /// If the views are not like that, or the box is outside one.
    pub fn resolve(
        &self,
        (from, area): (&TextureView, TexelBox),
        (to, offset): (&TextureView, [u32; 3]),
        mode: ResolveMode,
    ) -> Result<()> {
        let (source, destination) = (from.image(), to.image());
        let is_plain = !source.format.is_compressed() && !destination.format.is_compressed();
        let is_alike = is_plain && source.format.is_integer() == destination.format.is_integer();
        require!(
            is_alike && source.samples as usize == SAMPLES && destination.samples == 1,
            "a {source} cannot be resolved to a {destination}"
        );
        let from_rows = Rows::in_view(from, area)?;
        let to_rows = Rows::in_view(to, TexelBox { offset, ..area })?;
        lend_pair(from.first_level(Usage::Read), to.first_level(Usage::Write), |from, to| {
            for (from_row, to_row) in from_rows.ranges().zip(to_rows.ranges()) {
                let (from, to) = ((source.format, &from[from_row]), (destination.format, &mut to[to_row]));
                dispatch!(Level::new(), _simd => mode.resolve_row(from, to));
            }
        })
    }
}
