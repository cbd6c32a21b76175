//! Makes up images and samplers.

use crate::contents::Shape;
use crate::inputs::{Maker, Resource};
use crate::layout::write_bits;
use fastrand::Rng;
use spirvkit_core::Scalar;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Dim;
use spirvkit_exec::{AddressMode, CompareOp, Image, Sampler, Slot, TexelFormat};

impl Maker<'_> {
    /// Binds an image that suits the type `declared`.
    pub(crate) fn add_image(
        &mut self,
        slot: Slot,
        name: String,
        declared: spirvkit_core::ImageType,
    ) -> Result<(), String> {
        let component = self.reflection.module().ty(declared.sampled_type);
        let (plain, width) = match (component.scalar, component.width) {
            (Scalar::Float, _) => (TexelFormat::Rgba32Float, 32),
            (Scalar::Signed, 64) => (TexelFormat::R64Sint, 64),
            (Scalar::Signed, _) => (TexelFormat::Rgba32Sint, 32),
            (_, 64) => (TexelFormat::R64Uint, 64),
            _ => (TexelFormat::Rgba32Uint, 32),
        };
        let mut image = self.extent_of(declared, plain);
        let mut texels = self.allocate(image.bytes(), &name)?;
        let mut values = self.recipe.values(slot);
        let is_float = component.scalar == Scalar::Float;
        for channel in texels.chunks_exact_mut(width as usize / 8) {
            write_bits(channel, if is_float { values.float(Format::Float(32)) } else { values.integer(width) });
        }
        image.format = TexelFormat::declared_as(declared.format).unwrap_or(plain);
        let bytes = plain.convert(&texels, image.format);
        self.resources.insert(slot, Resource::new(name, Shape::Image { image, plain }, bytes));
        Ok(())
    }

    /// An image with a texel for each invocation, or several.
    fn extent_of(&self, declared: spirvkit_core::ImageType, format: TexelFormat) -> Image {
        let is_sampled = declared.sampled == Some(true);
        let room = if self.recipe.is_roomy { 4 } else { 1 };
        let least = if declared.dim == Dim::Dim3D { 4 } else { 8 };
        let [width, height, depth] = self.extent.map(|count| count.max(least) * room);
        let (size, faces) = match declared.dim {
            Dim::Dim1D | Dim::Buffer => ([(width * room).max(128), 1, 1], 1),
            Dim::Dim3D => ([width, height, depth], 1),
            Dim::Cube => ([height, height, 1], 6),
            _ => ([width, height, 1], 1),
        };
        let mut image = Image::new(format, size).with_layers(faces * if declared.arrayed { 4 } else { 1 });
        if declared.multisampled {
            image.samples = 4;
        } else if is_sampled && declared.dim != Dim::Buffer {
            image = image.with_all_levels();
        }
        image
    }
}

/// A sampler with any filters, edges and depth test.
pub(crate) fn sampler(rng: &mut Rng) -> Sampler {
    const EDGES: [AddressMode; 3] = [AddressMode::Repeat, AddressMode::MirroredRepeat, AddressMode::ClampToEdge];
    let mut sampler = if rng.u8(..3) == 0 { Sampler::NEAREST } else { Sampler::LINEAR };
    sampler.address = [(); 3].map(|()| EDGES[rng.usize(..EDGES.len())]);
    sampler.compare = if rng.bool() { CompareOp::LessOrEqual } else { CompareOp::Greater };
    sampler
}
