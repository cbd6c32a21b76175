//! A reflection as a table, as JSON and as Rust.

mod host;
mod identifiers;
#[cfg(feature = "json")]
mod json;
mod rust;
mod table;

pub use rust::rust_modules;

use crate::{Length, Reflection, Type, TypeKind};
use spirvkit_core::grammar::ImageFormat;
use spirvkit_core::{Id, Image};

impl Reflection<'_> {
    /// The type `id` in a few words, as in `array<vec3<f32>, 4>`. A struct goes by its name, or else by its id.
    pub fn type_name(&self, id: Id) -> String {
        // Pointers and arrays can nest without end.
        const DEEPEST: usize = 8;
        self.name_within(id, DEEPEST)
    }

    fn name_within(&self, id: Id, depth: usize) -> String {
        let ty = self.ty(id);
        let inner = |id| depth.checked_sub(1).map_or("...".to_owned(), |depth| self.name_within(id, depth));
        match ty.kind {
            TypeKind::Scalar(scalar) => scalar.to_string(),
            TypeKind::Vector { scalar, count } => format!("vec{count}<{scalar}>"),
            TypeKind::Matrix { scalar, columns, rows } => format!("mat{columns}x{rows}<{scalar}>"),
            TypeKind::Array { element, length, .. } => match length {
                Length::Fixed(length) => format!("array<{}, {length}>", inner(element)),
                Length::Runtime => format!("array<{}>", inner(element)),
                Length::Unknown => format!("array<{}, ?>", inner(element)),
            },
            TypeKind::Struct(_) => ty.name.or_id(id),
            TypeKind::Pointer { pointee: Some(pointee), .. } => format!("ptr<{}>", inner(pointee)),
            TypeKind::Pointer { pointee: None, .. } => "ptr".to_owned(),
            TypeKind::Image(image) => format!("image<{}, {}>", inner(image.sampled_type), properties(image)),
            TypeKind::SampledImage(image) => {
                format!("sampled_image<{}, {}>", inner(image.sampled_type), properties(image))
            }
            TypeKind::Sampler => "sampler".to_owned(),
            TypeKind::AccelerationStructure => "acceleration_structure".to_owned(),
            TypeKind::Tensor { element, .. } => format!("tensor<{}>", inner(element)),
            TypeKind::Other(op) => op.to_string(),
        }
    }

    /// The types that its variables and constants lead to.
    fn shown_types(&self) -> impl Iterator<Item = &Type<'_>> {
        let interfaces = self.entry_points().iter().flat_map(|entry| entry.inputs.iter().chain(&entry.outputs));
        let roots = (self.bindings().iter().filter_map(|binding| binding.ty))
            .chain(self.push_constants().iter().filter_map(|constants| Some(constants.block?.ty)))
            .chain(self.variables().iter().filter_map(|variable| variable.ty))
            .chain(self.spec_constants().iter().map(|constant| constant.ty))
            .chain(interfaces.map(|variable| variable.ty));
        self.types.reached_from(roots)
    }
}

fn properties(image: Image) -> String {
    flags([
        (true, &image.dim.to_string()),
        (image.arrayed, "arrayed"),
        (image.multisampled, "multisampled"),
        (image.depth == Some(true), "depth"),
        (image.format != ImageFormat::Unknown, &image.format.to_string()),
    ])
}

/// Lists those of `words` that are marked.
fn flags<const N: usize>(words: [(bool, &str); N]) -> String {
    Vec::from_iter(words.into_iter().filter_map(|(is_set, word)| is_set.then_some(word))).join(", ")
}
