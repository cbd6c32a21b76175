//! Turns PNG files into images, and back.

use super::words::ImageWords;
use crate::files;
use anyhow::{Context, Result, ensure};
use spirvkit::exec::TexelFormat::{Rgba8Sint, Rgba8Srgb, Rgba8Uint, Rgba8Unorm, Rgba16Sint, Rgba16Uint, Rgba16Unorm};
use spirvkit::exec::{Image, Slot};
use std::io::Cursor;
use std::path::Path;

/// The most that is allocated for one image or output.
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

pub(super) fn zeros(bytes: u64, slot: Slot) -> Result<Vec<u8>> {
    ensure!(bytes <= MAX_BYTES, "{slot} would take {bytes} bytes, and the limit is 1 GiB");
    let mut zeros = Vec::new();
    zeros.try_reserve_exact(bytes as usize).with_context(|| format!("{slot} takes {bytes} bytes"))?;
    zeros.resize(bytes as usize, 0);
    Ok(zeros)
}

/// The image that `words` make of a PNG, and its texels. Unless they say otherwise, it has all its levels.
pub(super) fn decode(png: &[u8], mut words: ImageWords, slot: Slot) -> Result<(Image, Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut pixels = zeros(reader.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64), slot)?;
    let frame = reader.next_frame(&mut pixels)?;
    let is_deep = frame.bit_depth == png::BitDepth::Sixteen;
    if is_deep {
        pixels.chunks_exact_mut(2).for_each(<[u8]>::reverse);
        words.format.get_or_insert(Rgba16Unorm);
    }
    let mut image = words.image([frame.width, frame.height / words.layers.unwrap_or(1).max(1), 1]);
    image.levels = words.levels.unwrap_or(image.with_all_levels().levels);
    let (count, mut texels) = (u64::from(frame.width) * u64::from(frame.height), zeros(image.bytes(), slot)?);
    let fits = image.levels > 0 && image.level_bytes(0) == count * u64::from(image.format.bytes());
    ensure!(fits, "its {}x{} pixels do not make a {image}", frame.width, frame.height);
    if frame.color_type == png::ColorType::GrayscaleAlpha {
        let pixels_of_grey = pixels.chunks_exact(if is_deep { 4 } else { 2 }).map(|it| it.split_at(it.len() / 2));
        pixels = pixels_of_grey.flat_map(|(grey, alpha)| [grey, grey, grey, alpha]).flatten().copied().collect();
    }
    // The numbers in the file mean what they would in the image's format.
    let first = match image.format.as_rgba8() {
        shallow if !is_deep => shallow.convert(&pixels, image.format),
        Rgba8Uint => Rgba16Uint.convert(&pixels, image.format),
        Rgba8Sint => Rgba16Sint.convert(&pixels, image.format),
        Rgba8Srgb => Rgba8Srgb.convert(&Rgba16Unorm.convert(&pixels, Rgba8Unorm), image.format),
        _ => Rgba16Unorm.convert(&pixels, image.format),
    };
    texels[..first.len()].copy_from_slice(&first);
    image.fill_levels(&mut texels);
    Ok((image, texels))
}

/// Writes the first level, with its slices and layers one below another.
pub(super) fn encode(image: &Image, texels: &[u8], path: &Path) -> Result<()> {
    let first = usize::try_from(image.level_bytes(0)).ok().and_then(|bytes| texels.get(..bytes));
    let first = first.filter(|it| !it.is_empty()).with_context(|| format!("what is bound makes no {image}"))?;
    let (pixels, width) = (image.format.convert(first, image.format.as_rgba8()), image.size[0] * image.samples);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, (pixels.len() / 4 / width as usize) as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    files::write_binary(path, &file)
}
