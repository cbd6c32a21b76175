//! The operands of an image type, by name.

use crate::grammar::{AccessQualifier, Dim, ImageFormat, Op, word};
use crate::{Id, Module};

/// What an `OpTypeImage` says.
///
/// ```
/// # use spirvkit_core::grammar::Dim;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let image = module.types().iter().find_map(|ty| module.image(ty.id)).unwrap();
/// assert_eq!((image.dim, image.arrayed, image.coordinate_size()), (Dim::Dim2D, false, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ImageType {
    /// The type of each component of a texel, which may be void.
    pub sampled_type: Id,
    /// Its dimensionality.
    pub dim: Dim,
    /// Whether it is a depth image, if it says.
    pub depth: Option<bool>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
    /// Whether it is used with a sampler rather than as storage, if it says.
    pub sampled: Option<bool>,
    /// The format of its texels.
    pub format: ImageFormat,
    /// Whether a kernel reads or writes it.
    pub access: Option<AccessQualifier>,
}

impl ImageType {
    /// How many components address a point in one layer: a cube takes a direction, and so three. Gradients and
    /// offsets have as many.
    pub fn plane_size(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// How many components a coordinate for sampling has, with the layer.
    pub fn coordinate_size(&self) -> u32 {
        self.plane_size() + u32::from(self.arrayed)
    }

    /// How many components a coordinate for reading or writing has. A cube's face and layer share the third.
    pub fn texel_coordinate_size(&self) -> u32 {
        if self.dim == Dim::Cube { 3 } else { self.coordinate_size() }
    }

    /// How many components a query of its size returns.
    pub fn size_components(&self) -> u32 {
        self.coordinate_size() - u32::from(self.dim == Dim::Cube)
    }
}

impl Module<'_> {
    /// The image that the type `id` describes, if it is an image or a sampled image.
    #[inline]
    pub fn image(&self, id: Id) -> Option<ImageType> {
        let id = if self.op_of(id) == Op::TypeSampledImage { self.ty(id).element } else { id };
        let inst = self.definition(id).filter(|inst| inst.op() == Op::TypeImage)?;
        use word::TypeImage::*;
        Some(ImageType {
            sampled_type: inst.id(SAMPLED_TYPE),
            dim: Dim(inst.word(DIM)),
            // 2 stands for "not known" in `Depth`, and 0 in `Sampled`.
            depth: (inst.word(DEPTH) < 2).then(|| inst.word(DEPTH) == 1),
            arrayed: inst.word(ARRAYED) != 0,
            multisampled: inst.word(MS) != 0,
            sampled: (inst.word(SAMPLED) != 0).then(|| inst.word(SAMPLED) == 1),
            format: ImageFormat(inst.word(IMAGE_FORMAT)),
            access: inst.get(ACCESS_QUALIFIER).map(AccessQualifier),
        })
    }
}
