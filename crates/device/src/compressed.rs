//! The formats BC1 to BC7. Shaders and blits read a decoded twin of such a texture, which is kept until it changes.

use crate::{Result, Texture, TextureView};
use spirvkit_exec::TexelFormat;
use std::sync::PoisonError;

/// The width and the height of a block.
const SIDE: usize = 4;
/// The bytes of the largest decoded block.
const MAX_BLOCK_BYTES: usize = SIDE * SIDE * 8;

/// A compressed texture as one format decodes it.
#[derive(Debug)]
pub(crate) struct Decoded {
    format: TexelFormat,
    /// The blocks that it was decoded from, and the version of their memory when they were last compared.
    blocks: Vec<u8>,
    version: Option<u64>,
    twin: Texture,
}

/// A format that holds all that `format` can say.
fn plain_format(format: TexelFormat) -> TexelFormat {
    use TexelFormat::*;
    match format {
        Bc4Unorm | Bc4Snorm => R32Float,
        Bc5Unorm | Bc5Snorm => Rg32Float,
        Bc6hUfloat | Bc6hFloat => Rgba16Float,
        _ => format.as_rgba8(),
    }
}

/// Decodes one block to the rows of its [`plain_format`].
fn decode_block(format: TexelFormat, block: &[u8]) -> [u8; MAX_BLOCK_BYTES] {
    use TexelFormat::*;
    const HALF_ONE: u16 = 0x3c00;
    let (mut bytes, mut floats) = ([0; MAX_BLOCK_BYTES], [0f32; MAX_BLOCK_BYTES / 4]);
    match format {
        Bc1RgbaUnorm | Bc1RgbaSrgb => bcdec_rs::bc1(block, &mut bytes, SIDE * 4),
        Bc1RgbUnorm | Bc1RgbSrgb => {
            bcdec_rs::bc1(block, &mut bytes, SIDE * 4);
            bytes.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
        }
        Bc2Unorm | Bc2Srgb => bcdec_rs::bc2(block, &mut bytes, SIDE * 4),
        Bc3Unorm | Bc3Srgb => bcdec_rs::bc3(block, &mut bytes, SIDE * 4),
        Bc4Unorm | Bc4Snorm => {
            bcdec_rs::bc4_float(block, &mut floats, SIDE, format == Bc4Snorm);
            bytes = bytemuck::cast(floats.map(|value| value.max(-1.0)));
        }
        Bc5Unorm | Bc5Snorm => {
            bcdec_rs::bc5_float(block, &mut floats, SIDE * 2, format == Bc5Snorm);
            bytes = bytemuck::cast(floats.map(|value| value.max(-1.0)));
        }
        Bc6hUfloat | Bc6hFloat => {
            let mut halves = [[0; 3]; SIDE * SIDE];
            bcdec_rs::bc6h_half(block, halves.as_flattened_mut(), SIDE * 3, format == Bc6hFloat);
            bytes = bytemuck::cast(halves.map(|[red, green, blue]| [red, green, blue, HALF_ONE]));
        }
        _ => bcdec_rs::bc7(block, &mut bytes, SIDE * 4),
    }
    bytes
}

/// The twin of `texture`, whose `blocks` are in `format`.
fn decode(texture: &Texture, format: TexelFormat, blocks: &[u8]) -> Result<Texture> {
    let mut image = *texture.image();
    image.format = plain_format(format);
    let (twin, texel_bytes) = (Texture::new(image)?, image.format.bytes() as usize);
    let mut guard = twin.memory().lock(true);
    let mut blocks = blocks.chunks_exact(format.bytes() as usize);
    let mut rest = guard.bytes();
    for level in 0..image.levels {
        let [width, height, _] = image.level_size(level).map(|extent| extent as usize);
        let mut texels = rest.take(image.level_bytes(level) as usize);
        let pitch = width * texel_bytes;
        for rows in texels.get_mut().chunks_mut(pitch * height).flat_map(|slice| slice.chunks_mut(pitch * SIDE)) {
            for (start, block) in (0..pitch).step_by(SIDE * texel_bytes).zip(&mut blocks) {
                let decoded = decode_block(format, block);
                let length = (pitch - start).min(SIDE * texel_bytes);
                for (row, own) in rows.chunks_mut(pitch).zip(decoded.chunks(SIDE * texel_bytes)) {
                    row[start..start + length].copy_from_slice(&own[..length]);
                }
            }
        }
    }
    drop(guard);
    Ok(twin)
}

impl TextureView {
    /// The same view of the texture's decoded twin, if it is compressed.
    pub(crate) fn decompressed(&self) -> Result<Option<TextureView>> {
        let (texture, format) = (self.texture(), self.image().format);
        if !format.is_compressed() {
            return Ok(None);
        }
        let mut all = texture.decoded().lock().unwrap_or_else(PoisonError::into_inner);
        let mut guard = texture.memory().lock(false);
        let (bytes, version) = (guard.bytes(), texture.memory().version());
        let blocks = &bytes.get()[texture.whole().levels().1];
        all.retain(|it| version.is_some() && it.version == version || it.blocks == blocks);
        all.iter_mut().for_each(|decoded| decoded.version = version);
        let twin = match all.iter().find(|decoded| decoded.format == format) {
            Some(decoded) => decoded.twin.clone(),
            None => {
                let twin = decode(texture, format, blocks)?;
                all.push(Decoded { format, blocks: blocks.to_vec(), version, twin: twin.clone() });
                twin
            }
        };
        let mut options = self.options().clone();
        options.format = None;
        twin.view(&options).map(Some)
    }
}
