//! Commands that fill, copy and clear. Each works on the first level of its views.

mod blit;
mod resolve;

pub use resolve::ResolveMode;

use crate::error::require;
use crate::lending::{Claim, Usage, lend_pair};
use crate::{BufferRange, Device, Result, TextureView};
use spirvkit_exec::{Image, TexelFormat};
use std::ops::Range;

/// A box of texels. Its third axis runs through the slices of a volume, or else through the layers of the view.
///
/// See the [example of `ClearValue`](crate::ClearValue).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBox {
    /// Its first texel.
    pub offset: [u32; 3],
    /// Its width, its height and its depth.
    pub size: [u32; 3],
}

impl TexelBox {
    /// All of the first level of `view`.
    pub fn all_of(view: &TextureView) -> Self {
        let Image { size: [width, height, depth], layers, .. } = *view.image();
        Self { offset: [0; 3], size: [width, height, depth * layers] }
    }
}

/// How texels lie in a buffer. Zero, the default, stands for the width or the height of the box that is copied.
///
/// ```
/// let rows_of_256_texels = spirvkit_device::BufferPitch { row_length: 256, image_height: 0 };
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferPitch {
    /// The texels from one row to the next.
    pub row_length: u32,
    /// The rows from one slice or layer to the next.
    pub image_height: u32,
}

/// The red, green, blue and alpha of a clear as a shader would give them. Depth and stencil take the first.
///
/// ```
/// use spirvkit_device::{Device, TexelBox, Texture};
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let view = Texture::new(Image::new(TexelFormat::R8Unorm, [3, 1, 1]))?.whole();
/// Device::new().clear(&view, TexelBox { offset: [1, 0, 0], size: [2, 1, 1] }, [1.0; 4].into())?;
/// assert_eq!(view.to_vec::<u8>(), [0, 255, 255]);
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClearValue(pub [u32; 4]);

impl From<[f32; 4]> for ClearValue {
    fn from(floats: [f32; 4]) -> Self {
        Self(floats.map(f32::to_bits))
    }
}

/// The rows of a box within the bytes of a level or a buffer.
#[derive(Clone, Copy)]
struct Rows {
    start: usize,
    /// The bytes of each, and how many there are in a slice and how many slices.
    counts: [usize; 3],
    /// The bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

impl Rows {
    fn in_view(view: &TextureView, area: TexelBox) -> Result<Self> {
        let image = view.image();
        let TexelBox { offset, size } = area;
        let all = TexelBox::all_of(view).size;
        let side = image.format.block_side();
        let (sides, all_blocks) = ([side, side, 1], [all[0].div_ceil(side), all[1].div_ceil(side), all[2]]);
        let first = [0, 1, 2].map(|axis| (offset[axis] / sides[axis]) as usize);
        let counts = [0, 1, 2].map(|axis| size[axis].div_ceil(sides[axis]) as usize);
        let fits = |axis: usize| first[axis] as u64 + counts[axis] as u64 <= all_blocks[axis].into();
        require!((0..3).all(fits), "the {size:?} texels at {offset:?} are outside a {image}");
        require!(
            offset[0] % side == 0 && offset[1] % side == 0,
            "texel {offset:?} does not start a block of a {image}"
        );
        let texel = (image.format.bytes() * image.samples) as usize;
        let (row, rows) = (all_blocks[0] as usize * texel, all_blocks[1] as usize);
        let start = (first[2] * rows + first[1]) * row + first[0] * texel;
        Ok(Self { start, counts: [counts[0] * texel, counts[1], counts[2]], pitches: [row, row * rows] })
    }

    /// The rows of a buffer that stand for these, which are those of `view`.
    fn in_buffer(self, view: &TextureView, buffer: &BufferRange, pitch: BufferPitch) -> Result<Self> {
        let Image { format, samples, .. } = *view.image();
        let [bytes, rows, slices] = self.counts.map(|it| it as u128);
        let blocks = |texels: u32| u128::from(texels.div_ceil(format.block_side()));
        let row = (blocks(pitch.row_length) * u128::from(format.bytes() * samples)).max(bytes);
        let slice = row * blocks(pitch.image_height).max(rows);
        let needed = if self.counts.contains(&0) { 0 } else { (slices - 1) * slice + (rows - 1) * row + bytes };
        require!(needed <= buffer.size().into(), "the copy needs {needed} bytes of a buffer, not {}", buffer.size());
        Ok(Self { start: 0, counts: self.counts, pitches: [row, slice].map(|it| it.min(needed) as usize) })
    }

    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let Self { start, counts: [bytes, rows, slices], pitches } = self;
        let slices = if bytes == 0 { 0 } else { slices };
        let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| start + z * pitches[1] + y * pitches[0]));
        starts.map(move |start| start..start + bytes)
    }
}

fn copy_rows((from, from_rows): (Claim<'_>, Rows), (to, to_rows): (Claim<'_>, Rows)) -> Result<()> {
    lend_pair(from, to, |from, to| {
        for (source, destination) in from_rows.ranges().zip(to_rows.ranges()) {
            to[destination].copy_from_slice(&from[source]);
        }
    })
}

/// Fills `bytes` with copies of `pattern`.
fn repeat(bytes: &mut [u8], pattern: &[u8]) {
    /// A source of this size stays in the nearest cache.
    const RUN: usize = 4096;
    let mut filled = pattern.len().min(bytes.len());
    bytes[..filled].copy_from_slice(&pattern[..filled]);
    let mut run = filled;
    while filled < bytes.len() {
        let count = run.min(bytes.len() - filled);
        bytes.copy_within(..count, filled);
        filled += count;
        run = if run < RUN { filled } else { run };
    }
}

/// Each transfer fails if a box is outside its view or its buffer. Sources and destinations may overlap.
impl Device {
    /// Sets each whole word of `range` to `word`.
    pub fn fill_buffer(&self, range: &BufferRange, word: u32) {
        let bytes = range.bytes();
        let mut guard = range.buffer().memory().lock(true);
        repeat(&mut guard.bytes().get_mut()[bytes.start..bytes.end - bytes.len() % 4], &word.to_le_bytes());
    }

    /// Copies the bytes of one range to another of the same size.
    pub fn copy_buffer(&self, from: &BufferRange, to: &BufferRange) -> Result<()> {
        require!(from.size() == to.size(), "{} bytes cannot be copied to {}", from.size(), to.size());
        lend_pair(from.claim(Usage::Read), to.claim(Usage::Write), |from, to| to.copy_from_slice(from))
    }

    /// Copies the bytes of texels from a buffer to a box of a view.
    pub fn copy_buffer_to_texture(
        &self,
        (from, pitch): (&BufferRange, BufferPitch),
        (to, area): (&TextureView, TexelBox),
    ) -> Result<()> {
        let rows = Rows::in_view(to, area)?;
        copy_rows((from.claim(Usage::Read), rows.in_buffer(to, from, pitch)?), (to.first_level(Usage::Write), rows))
    }

    /// Copies the bytes of texels from a box of a view to a buffer.
    pub fn copy_texture_to_buffer(
        &self,
        (from, area): (&TextureView, TexelBox),
        (to, pitch): (&BufferRange, BufferPitch),
    ) -> Result<()> {
        let rows = Rows::in_view(from, area)?;
        copy_rows((from.first_level(Usage::Read), rows), (to.claim(Usage::Write), rows.in_buffer(from, to, pitch)?))
    }

    /// Copies the bytes of a box to an offset of a view whose texels or blocks are as large.
    pub fn copy_texture(
        &self,
        (from, area): (&TextureView, TexelBox),
        (to, offset): (&TextureView, [u32; 3]),
    ) -> Result<()> {
        let (source, destination) = (from.image(), to.image());
        let is_alike = source.format.bytes() == destination.format.bytes() && source.samples == destination.samples;
        require!(is_alike, "a {source} cannot be copied to a {destination}");
        let (from_rows, mut size) = (Rows::in_view(from, area)?, area.size);
        for extent in &mut size[..2] {
            *extent = extent.div_ceil(source.format.block_side()) * destination.format.block_side();
        }
        let to_rows = Rows::in_view(to, TexelBox { offset, size })?;
        copy_rows((from.first_level(Usage::Read), from_rows), (to.first_level(Usage::Write), to_rows))
    }

    /// Sets every sample of a box to `value`.
    pub fn clear(&self, view: &TextureView, area: TexelBox, ClearValue(mut value): ClearValue) -> Result<()> {
        let (format, rows) = (view.image().format, Rows::in_view(view, area)?);
        require!(!format.is_compressed() && format.bytes() <= 16, "a {} cannot be cleared", view.image());
        if format == TexelFormat::S8Uint {
            value[0] &= 0xff;
        }
        let texel = &mut [0; 16][..format.bytes() as usize];
        format.write(&value.map(|word| [word]), texel);
        let Claim { memory, bytes, .. } = view.first_level(Usage::Write);
        let mut guard = memory.lock(true);
        let (mut all, mut rows) = (guard.bytes(), rows.ranges());
        let texels = &mut all.get_mut()[bytes];
        if let Some(first) = rows.next() {
            repeat(&mut texels[first.clone()], texel);
            rows.for_each(|row| texels.copy_within(first.clone(), row.start));
        }
        Ok(())
    }
}
