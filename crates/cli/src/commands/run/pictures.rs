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

fn require_room(bytes: u64, slot: Slot) -> Result<()> {
    ensure!(bytes <= MAX_BYTES, "{slot} would take {bytes} bytes, and the limit is 1 GiB");
    Ok(())
}

pub(super) fn zeros(bytes: u64, slot: Slot) -> Result<Vec<u8>> {
    require_room(bytes, slot)?;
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
    let (width, height) = reader.info().size();
    let (colour_type, depth) = reader.output_color_type();
    let is_deep = depth == png::BitDepth::Sixteen;
    if is_deep {
        words.format.get_or_insert(Rgba16Unorm);
    }
    let mut image = words.image([width, height / words.layers.unwrap_or(1).max(1), 1]);
    image.levels = words.levels.unwrap_or(image.with_all_levels().levels);
    let pixel_bytes = reader.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64);
    require_room(image.bytes().max(pixel_bytes), slot)?;
    let count = u64::from(width) * u64::from(height);
    let fits = image.levels > 0 && image.level_bytes(0) == count * u64::from(image.format.bytes());
    ensure!(fits, "its {width}x{height} pixels do not make a {image}");

    // The buffer grows row by row, so a header that promises more than the file has costs nothing.
    let mut pixels = Vec::new();
    if reader.info().interlaced {
        pixels = zeros(pixel_bytes, slot)?;
        reader.next_frame(&mut pixels)?;
    } else {
        while let Some(row) = reader.next_row()? {
            pixels.extend_from_slice(row.data());
        }
    }
    ensure!(pixels.len() as u64 == pixel_bytes, "its first frame does not fill its {width}x{height} pixels");
    if is_deep {
        pixels.chunks_exact_mut(2).for_each(<[u8]>::reverse);
    }
    if colour_type == png::ColorType::GrayscaleAlpha {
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
    let mut texels = zeros(image.bytes(), slot)?;
    texels[..first.len()].copy_from_slice(&first);
    image.fill_levels(&mut texels);
    Ok((image, texels))
}

/// Writes the first level, with its slices and layers one below another.
pub(super) fn encode(image: &Image, texels: &[u8], path: &Path) -> Result<()> {
    let first = usize::try_from(image.level_bytes(0)).ok().and_then(|bytes| texels.get(..bytes));
    let first = first.filter(|it| !it.is_empty()).with_context(|| format!("what is bound makes no {image}"))?;
    let pixels = image.format.convert(first, image.format.as_rgba8());
    let width = image.size[0] * image.samples;
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, (pixels.len() / 4 / width as usize) as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    files::write_binary(path, &file)
}
