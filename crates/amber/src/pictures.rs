//! Pictures with eight bits for each channel, and PNG files of them.

use spirvkit_device::{TexelBox, TextureView};
use spirvkit_exec::TexelFormat;
use std::io::{self, Cursor, Write};

/// The red, green, blue and alpha of each pixel, row after row.
///
/// ```
/// # use spirvkit_amber::{TestOptions, run_text};
/// let script = b"#!amber
/// IMAGE grey FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 FILL 128
/// EXPECT grey IDX 1 1 SIZE 1 1 EQ_RGB 255 255 255";
/// let run = run_text("grey.amber", script, &TestOptions::default());
/// assert_eq!(run.mismatches[0].expected.pixels[3], [255, 255, 255, 128]);
///
/// let mut png = Vec::new();
/// run.mismatches[0].difference.write_png(&mut png)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// Its width and its height.
    pub size: [u32; 2],
    /// Its pixels.
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// The picture of `texels` that are `stride` bytes apart. Slices stand one below another.
    pub(crate) fn of(format: TexelFormat, [width, height, depth]: [u32; 3], texels: &[u8], stride: usize) -> Self {
        let (format, bytes) = (format.depth().unwrap_or(format), format.depth().unwrap_or(format).bytes() as usize);
        let packed: Vec<u8>;
        let texels = if stride == bytes {
            texels
        } else {
            packed = texels.chunks_exact(stride).flat_map(|texel| &texel[..bytes]).copied().collect();
            &packed
        };
        let mut pixels = format.convert(texels, format.as_rgba8()).as_chunks().0.to_vec();
        if format.channel_count() < 4 {
            pixels.iter_mut().for_each(|pixel: &mut [u8; 4]| pixel[3] = u8::MAX);
        }
        Self { size: [width, height * depth], pixels }
    }

    /// The picture of the first level of `view`, whose layers stand one below another.
    pub fn of_view(view: &TextureView) -> Self {
        let format = view.image().format;
        Self::of(format, TexelBox::all_of(view).size, &view.to_vec(), format.bytes() as usize)
    }

    /// Writes it as a PNG.
    ///
    /// # Errors
    ///
    /// If `out` cannot be written.
    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Picture").field("size", &self.size).finish_non_exhaustive()
    }
}

/// What an image should have held and what it did.
///
/// See the [example of `Picture`](crate::Picture).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PictureMismatch {
    /// The line of the expectation, counted from 1.
    pub line: usize,
    /// What it expected. Where it says nothing, this is the same as `got`.
    pub expected: Picture,
    /// What the image held.
    pub got: Picture,
    /// The pixels that break the expectation in red, over a dim copy of the rest.
    pub difference: Picture,
}

impl PictureMismatch {
    /// The pictures for an expectation that the pixels at the `wrong` positions break.
    pub(crate) fn new(line: usize, expected: Picture, got: Picture, wrong: impl Iterator<Item = usize>) -> Self {
        let mut difference = got.clone();
        for pixel in &mut difference.pixels {
            let dim = (pixel[..3].iter().map(|&channel| u32::from(channel)).sum::<u32>() / 9) as u8;
            *pixel = [dim, dim, dim, u8::MAX];
        }
        wrong.for_each(|position| difference.pixels[position] = [u8::MAX, 0, 0, u8::MAX]);
        Self { line, expected, got, difference }
    }
}

/// The picture in a PNG, unless it takes more than `limit` bytes.
pub(crate) fn decode(file: &[u8], limit: u64) -> io::Result<Picture> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let fits = u64::from(width) * u64::from(height) <= limit / 4;
    let Some(length) = reader.output_buffer_size().filter(|_| fits) else {
        return Err(io::Error::other(format!("its {width}x{height} pixels are past the limit on memory")));
    };
    let mut bytes = vec![0; length];
    let pixels = match reader.next_frame(&mut bytes)?.color_type {
        png::ColorType::GrayscaleAlpha => bytes.as_chunks().0.iter().map(|&[it, alpha]| [it, it, it, alpha]).collect(),
        _ => bytes.as_chunks().0.to_vec(),
    };
    Ok(Picture { size: [width, height], pixels })
}
