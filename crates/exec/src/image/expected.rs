//! Whether the image and the sampler at a slot suit what the shader declares there.

use super::{Description, Image, TexelFormat};
use spirvkit_core::grammar::Dim;
use spirvkit_core::{Module, Scalar};
use std::fmt::Display;

/// A location or a built-in that passes between the caller and a vertex or fragment shader.
#[derive(Clone, Copy)]
pub(crate) struct Varying {
    /// Its words for each invocation.
    pub words: u32,
    pub is_integer: bool,
}

/// What an `OpTypeImage` asks of the image that is bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ExpectedImage {
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    is_integer: bool,
    is_wide: bool,
    /// Only a storage image must have the format that it declares.
    format: Option<TexelFormat>,
}

impl ExpectedImage {
    pub(crate) fn new(module: &Module<'_>, image: &spirvkit_core::ImageType) -> Self {
        let component = module.ty(image.sampled_type);
        Self {
            dim: image.dim,
            is_arrayed: image.arrayed,
            is_multisampled: image.multisampled,
            is_integer: matches!(component.scalar, Scalar::Signed | Scalar::Unsigned),
            is_wide: component.width == 64,
            format: TexelFormat::declared_as(image.format).filter(|_| image.sampled == Some(false)),
        }
    }

    /// What it needs, if `image` is not that.
    fn unmet(&self, image: &Image) -> Option<String> {
        let Image { format, size: [width, height, depth], layers, samples, .. } = *image;
        let needs = match self.dim {
            _ if self.format.is_some_and(|declared| declared != format) => {
                return self.format.map(|declared| format!("the format {declared:?}"));
            }
            _ if self.is_wide && !format.is_wide() => "a format of 64-bit integers",
            _ if self.is_integer != format.is_integer() || self.is_wide != format.is_wide() => numbers(self.is_integer),
            Dim::Dim1D | Dim::Buffer if height != 1 || depth != 1 => "one row of texels",
            Dim::Cube if width != height || depth != 1 || layers % 6 != 0 => "square layers, six for each cube",
            Dim::Cube if !self.is_arrayed && layers != 6 => "six layers",
            Dim::Dim2D | Dim::SubpassData if depth != 1 => "a depth of one",
            _ if !self.is_arrayed && layers != 1 && !matches!(self.dim, Dim::Cube | Dim::SubpassData) => "one layer",
            _ if !self.is_multisampled && samples != 1 => "one sample",
            _ => return None,
        };
        Some(needs.to_owned())
    }
}

fn numbers(is_integer: bool) -> &'static str {
    if is_integer { "a format of integers of up to 32 bits" } else { "a format that gives floats" }
}

/// What a resource needs besides bytes. For a buffer that is nothing.
#[derive(Default)]
pub(crate) struct Expected {
    /// Variables may share a binding, and then an image must suit one of them.
    pub images: Vec<ExpectedImage>,
    pub needs_sampler: bool,
    pub varying: Option<Varying>,
}

impl Expected {
    /// Whether the slot may be left unbound.
    pub(crate) fn is_optional(&self) -> bool {
        self.varying.is_some()
    }

    /// Says what is wrong with `length` bytes that are described so, at the slot that is called `name`.
    pub(crate) fn admit(&self, name: impl Display, described: &Description, length: usize) -> Result<(), String> {
        let needs = |what: &str, found: &str| Err(format!("the shader needs {what} for {name}, but {found}"));
        if let Some(image) = described.view.map(|view| view.image) {
            let counts = [image.layers, image.levels, image.samples];
            if image.size.contains(&0) || counts.contains(&0) || image.levels > image.with_all_levels().levels {
                return Err(format!("there can be no {image}, as is given for {name}"));
            } else if !image.format.is_bindable() {
                return Err(format!("the {image} for {name} has a format that cannot be bound to a shader as it is"));
            } else if image.bytes() > length as u64 {
                return Err(format!("the {image} for {name} takes {} bytes, but {length} are bound", image.bytes()));
            }
            let unmet: Option<Vec<String>> = self.images.iter().map(|ty| ty.unmet(&image)).collect();
            let other_numbers = self.varying.filter(|it| it.is_integer != image.format.is_integer());
            let unmet = unmet.as_ref().and_then(|all| Some(all.first()?.as_str()));
            if let Some(what) = unmet.or(other_numbers.map(|varying| numbers(varying.is_integer))) {
                return needs(what, &format!("what is bound is a {image}"));
            }
        } else if !self.images.is_empty() {
            return needs("an image", "what is bound has no format and size");
        }
        if self.needs_sampler && described.sampler.is_none() { needs("a sampler", "none is bound") } else { Ok(()) }
    }
}
