//! Textures, and the views through which everything else uses them.

use crate::compressed::Decoded;
use crate::error::require;
use crate::lending::{Claim, Usage};
use crate::limits::{MAX_EXTENT, MAX_LAYERS, MAX_RESOURCE_BYTES, SAMPLE_COUNTS, TEXTURE_ALIGNMENT};
use crate::{DebugName, DeviceError, Memory, Result};
use bytemuck::{NoUninit, Pod};
use spirvkit_exec::{Image, ImageView, Swizzle, TexelFormat};
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// A plane of a texture.
///
/// See the [example of `ViewOptions`](crate::ViewOptions).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aspect {
    /// Its colours, or else its depth, or else its stencil.
    #[default]
    First,
    /// Its depth.
    Depth,
    /// Its stencil.
    Stencil,
}

/// The texels of an [`Image`] in a [`Memory`]: Vulkan's `VkImage`.
///
/// They lie without gaps, as [`Image`] says. With both depth and stencil, all the stencil follows all the depth.
///
/// ```
/// use spirvkit_device::Texture;
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let texture = Texture::new(Image::new(TexelFormat::R8Unorm, [2, 2, 1]))?;
/// texture.whole().write(&[1u8, 2, 3, 4])?;
/// assert_eq!(texture.whole().to_vec::<u8>(), [1, 2, 3, 4]);
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Texture(Arc<Placed>);

#[derive(Debug)]
struct Placed {
    image: Image,
    memory: Memory,
    offset: usize,
    name: DebugName,
    decoded: Mutex<Vec<Decoded>>,
}

/// Where one layer of one level lies in a texture: Vulkan's `VkSubresourceLayout`.
///
/// ```
/// use spirvkit_device::{Aspect, SubresourceLayout};
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let image = Image::new(TexelFormat::Rgba8Unorm, [8, 8, 1]).with_all_levels();
/// let layout = SubresourceLayout::of(&image, Aspect::First, 1, 0)?;
/// assert_eq!((layout.offset, layout.row_pitch), (256, 16));
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubresourceLayout {
    /// Its first byte.
    pub offset: u64,
    /// Its bytes, which are also those from one layer to the next.
    pub size: u64,
    /// The bytes from one row of texels or blocks to the next.
    pub row_pitch: u64,
    /// The bytes from one slice to the next.
    pub depth_pitch: u64,
}

impl SubresourceLayout {
    /// The layout of a `level` and a `layer` in a texture of `image`.
    ///
    /// # Errors
    ///
    /// If there can be no such texture, or it has no such part.
    pub fn of(image: &Image, aspect: Aspect, level: u32, layer: u32) -> Result<Self> {
        Texture::size_of(image)?;
        require!(level < image.levels && layer < image.layers, "a {image} has no layer {layer} of level {level}");
        let (plane, start) = plane(image, aspect)?;
        let [columns, rows, slices] = plane.level_blocks(level).map(u64::from);
        let row_pitch = columns * u64::from(plane.samples * plane.format.bytes());
        let (depth_pitch, size) = (row_pitch * rows, row_pitch * rows * slices);
        let level_start: u64 = (0..level).map(|earlier| plane.level_bytes(earlier)).sum();
        Ok(Self { offset: start + level_start + size * u64::from(layer), size, row_pitch, depth_pitch })
    }
}

/// One plane of a texture of `image`, as an image of its own, and where it starts.
fn plane(image: &Image, aspect: Aspect) -> Result<(Image, u64)> {
    let with = |format| {
        let mut plane = *image;
        plane.format = format;
        plane
    };
    let depth = image.format.depth().map(with);
    let stencil = image.format.stencil().map(with);
    let stencil_start = depth.map_or(0, |depth| depth.bytes().next_multiple_of(TEXTURE_ALIGNMENT));
    let found = match aspect {
        Aspect::First => Some((depth.unwrap_or(*image), 0)),
        Aspect::Depth => depth.map(|depth| (depth, 0)),
        Aspect::Stencil => stencil.map(|stencil| (stencil, stencil_start)),
    };
    found.ok_or_else(|| DeviceError::Invalid(format!("a {image} has no {}", format!("{aspect:?}").to_lowercase())))
}

impl Texture {
    /// The bytes of memory that a texture of `image` takes.
    ///
    /// # Errors
    ///
    /// If there can be no such texture, or it is past a limit.
    pub fn size_of(image: &Image) -> Result<u64> {
        let Image { size, layers, levels, samples, .. } = *image;
        let is_possible = !size.contains(&0) && layers != 0 && (1..=image.with_all_levels().levels).contains(&levels);
        require!(is_possible && (size[2] == 1 || layers == 1), "there can be no {image}");
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(DeviceError::Unsupported(format!("a texture has 1 or 4 samples, not {samples}")));
        } else if size.iter().any(|&extent| extent > MAX_EXTENT) || layers > MAX_LAYERS {
            let message = format!("a {image} is past the limit of {MAX_EXTENT} texels a side and {MAX_LAYERS} layers");
            return Err(DeviceError::OutOfMemory(message));
        }
        let (last, start) =
            plane(image, if image.format.stencil().is_some() { Aspect::Stencil } else { Aspect::First })?;
        let bytes = (start + last.bytes()).next_multiple_of(TEXTURE_ALIGNMENT);
        if bytes > MAX_RESOURCE_BYTES {
            let message = format!("a {image} takes {bytes} bytes, and the limit is {MAX_RESOURCE_BYTES}");
            return Err(DeviceError::OutOfMemory(message));
        }
        Ok(bytes)
    }

    /// A texture of zeros, with a memory of its own.
    ///
    /// # Errors
    ///
    /// If there can be no such texture, or there is no room for it.
    pub fn new(image: Image) -> Result<Self> {
        Self::in_memory(image, &Memory::new(Self::size_of(&image)?)?, 0)
    }

    /// The texture that lies in `memory` from `offset` on.
    ///
    /// # Errors
    ///
    /// If there can be no such texture, the memory is too short, or the offset is not aligned.
    pub fn in_memory(image: Image, memory: &Memory, offset: u64) -> Result<Self> {
        let bytes = memory.range(offset, Self::size_of(&image)?, "a texture")?;
        require!(offset.is_multiple_of(TEXTURE_ALIGNMENT), "a texture at {offset} is not at a multiple of 16");
        let (name, decoded) = Default::default();
        Ok(Self(Arc::new(Placed { image, memory: memory.clone(), offset: bytes.start, name, decoded })))
    }

    /// Its format and its extent.
    pub fn image(&self) -> &Image {
        &self.0.image
    }

    /// What reports call it.
    pub fn name(&self) -> &DebugName {
        &self.0.name
    }

    /// The memory that it lies in.
    pub fn memory(&self) -> &Memory {
        &self.0.memory
    }

    /// All the levels and layers of its first plane.
    pub fn whole(&self) -> TextureView {
        self.view(&ViewOptions::default()).expect("every texture has a first plane, level and layer")
    }

    /// All the layers of one level of one plane.
    ///
    /// # Errors
    ///
    /// If it has no such part.
    pub fn level(&self, aspect: Aspect, level: u32) -> Result<TextureView> {
        self.view(&ViewOptions { aspect, levels: level..level.saturating_add(1), ..ViewOptions::default() })
    }

    /// A part of it, perhaps in another format.
    ///
    /// # Errors
    ///
    /// If it has no such part, or the texels of the two formats differ in size.
    pub fn view(&self, options: &ViewOptions) -> Result<TextureView> {
        let (plane, start) = plane(self.image(), options.aspect)?;
        let mut seen = plane;
        let levels = options.levels.start..options.levels.end.min(plane.levels);
        require!(!levels.is_empty(), "a {} has no level {}", self.image(), levels.start);
        (seen.size, seen.levels) = (plane.level_size(levels.start), levels.len() as u32);
        seen.format = options.format.filter(|&format| format != self.image().format).unwrap_or(plane.format);
        let is_alike =
            seen.format.bytes() == plane.format.bytes() && seen.format.block_side() <= plane.format.block_side();
        require!(is_alike, "a {} cannot be seen as {}", self.image(), seen.format.name());
        if seen.format.block_side() != plane.format.block_side() {
            (seen.size, seen.levels) = (plane.level_blocks(levels.start), 1);
        }
        if options.slices_as_layers && seen.size[2] > 1 {
            (seen.layers, seen.size[2], seen.levels) = (seen.size[2], 1, 1);
        }
        let all_layers = seen.layers;
        let layers = options.layers.start..options.layers.end.min(seen.layers);
        require!(!layers.is_empty(), "a {} has no layer {}", self.image(), layers.start);
        seen.layers = layers.len() as u32;

        let mut view = ImageView::from(seen);
        view.swizzle = options.swizzle;
        let mut level_start = start + (0..levels.start).map(|level| plane.level_bytes(level)).sum::<u64>();
        let (mut first, mut end) = (None, 0);
        for (offset, level) in view.level_offsets.iter_mut().zip(levels.start..levels.start + seen.levels) {
            let layer_bytes = plane.level_bytes(level) / u64::from(all_layers);
            let own = level_start + layer_bytes * u64::from(layers.start);
            *offset = (own - *first.get_or_insert(own)) as u32;
            end = level_start + layer_bytes * u64::from(layers.end);
            level_start += plane.level_bytes(level);
        }
        let bytes = self.0.offset + first.unwrap_or(0) as usize..self.0.offset + end as usize;
        Ok(TextureView(Arc::new(Viewed { texture: self.clone(), options: options.clone(), view, bytes })))
    }

    pub(crate) fn decoded(&self) -> &Mutex<Vec<Decoded>> {
        &self.0.decoded
    }
}

/// Which part of a texture a view is, and how it is seen. The default is all of its first plane, as it is.
///
/// ```
/// use spirvkit_device::{Aspect, Texture, ViewOptions};
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let texture = Texture::new(Image::new(TexelFormat::D24UnormS8Uint, [4, 4, 1]).with_layers(6))?;
/// let mut options = ViewOptions::default();
/// (options.aspect, options.layers) = (Aspect::Stencil, 2..4);
/// assert_eq!(*texture.view(&options)?.image(), Image::new(TexelFormat::S8Uint, [4, 4, 1]).with_layers(2));
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ViewOptions {
    /// Its plane.
    pub aspect: Aspect,
    /// Another format whose texels are as large. Each block of a compressed level may be seen as one texel.
    pub format: Option<TexelFormat>,
    /// Its levels. Those past the last are left out.
    pub levels: Range<u32>,
    /// Its layers. Those past the last are left out.
    pub layers: Range<u32>,
    /// Whether the slices of the first of `levels` of a volume count as layers, as they do in a target.
    pub slices_as_layers: bool,
    /// Where the channels that shaders read come from.
    pub swizzle: [Swizzle; 4],
}

impl Default for ViewOptions {
    fn default() -> Self {
        Self {
            aspect: Aspect::First,
            format: None,
            levels: 0..u32::MAX,
            layers: 0..u32::MAX,
            slices_as_layers: false,
            swizzle: Swizzle::IDENTITY,
        }
    }
}

/// Some levels and layers of one plane of a texture. Transfers and draws work on its first level.
///
/// See the [example of `ViewOptions`](crate::ViewOptions).
#[derive(Clone, Debug)]
pub struct TextureView(Arc<Viewed>);

#[derive(Debug)]
struct Viewed {
    texture: Texture,
    options: ViewOptions,
    /// Its offsets count from the start of `bytes`.
    view: ImageView,
    /// From its first texel to its last, in the texture's memory.
    bytes: Range<usize>,
}

impl TextureView {
    /// The texture that it is a part of.
    pub fn texture(&self) -> &Texture {
        &self.0.texture
    }

    /// The format and the extent that it has itself.
    pub fn image(&self) -> &Image {
        &self.0.view.image
    }

    /// Replaces all the texels of its first level.
    ///
    /// # Errors
    ///
    /// If `texels` has another size.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result<()> {
        let Claim { memory, bytes, .. } = self.first_level(Usage::Write);
        let given = size_of_val(texels);
        require!(given == bytes.len(), "a level of a {} takes {} bytes, not {given}", self.image(), bytes.len());
        memory.lock(true).bytes().get_mut()[bytes].copy_from_slice(bytemuck::cast_slice(texels));
        Ok(())
    }

    /// A copy of the texels of its first level.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        let Claim { memory, bytes, .. } = self.first_level(Usage::Read);
        memory.to_vec(bytes)
    }

    pub(crate) fn options(&self) -> &ViewOptions {
        &self.0.options
    }

    /// Its levels, and the bytes of memory that their offsets count in.
    pub(crate) fn levels(&self) -> (&ImageView, Range<usize>) {
        (&self.0.view, self.0.bytes.clone())
    }

    pub(crate) fn first_level(&self, usage: Usage) -> Claim<'_> {
        let start = self.0.bytes.start;
        Claim { memory: self.texture().memory(), bytes: start..start + self.image().level_bytes(0) as usize, usage }
    }
}
