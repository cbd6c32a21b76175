//! A type in a few words.

use crate::{Length, Reflection, TypeKind};
use spirvkit_core::grammar::ImageFormat;
use spirvkit_core::{Id, ImageType};
use std::fmt::{self, Display};

/// How many levels of pointers and arrays are spelled out. They can nest without end.
const DEEPEST: usize = 8;

impl Reflection<'_> {
    /// The type `id` in a few words, as in `array<vec3<f32>, 4>`. A struct goes by its name, or else by its id.
    pub fn type_name(&self, id: Id) -> String {
        self.shown_type(id).to_string()
    }

    pub(super) fn shown_type(&self, id: Id) -> impl Display {
        TypeName { reflection: self, id, depth: 0 }
    }
}

#[derive(Clone, Copy)]
struct TypeName<'a> {
    reflection: &'a Reflection<'a>,
    id: Id,
    depth: usize,
}

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, inner) = (self.reflection.ty(self.id), |id| Self { id, depth: self.depth + 1, ..*self });
        match ty.kind {
            _ if self.depth > DEEPEST => f.write_str("..."),
            TypeKind::Scalar(scalar) => scalar.fmt(f),
            TypeKind::Vector { scalar, count } => write!(f, "vec{count}<{scalar}>"),
            TypeKind::Matrix { scalar, columns, rows } => write!(f, "mat{columns}x{rows}<{scalar}>"),
            TypeKind::Array { element, length, .. } => match length {
                Length::Fixed(length) => write!(f, "array<{}, {length}>", inner(element)),
                Length::Runtime => write!(f, "array<{}>", inner(element)),
                Length::Unknown => write!(f, "array<{}, ?>", inner(element)),
            },
            TypeKind::Struct(_) => ty.name.or_id(self.id).fmt(f),
            TypeKind::Pointer { pointee: Some(pointee), .. } => write!(f, "ptr<{}>", inner(pointee)),
            TypeKind::Pointer { pointee: None, .. } => f.write_str("ptr"),
            TypeKind::Image(image) => write!(f, "image<{}, {}>", inner(image.sampled_type), Properties(image)),
            TypeKind::SampledImage(image) => {
                write!(f, "sampled_image<{}, {}>", inner(image.sampled_type), Properties(image))
            }
            TypeKind::Sampler => f.write_str("sampler"),
            TypeKind::AccelerationStructure => f.write_str("acceleration_structure"),
            TypeKind::Tensor { element, .. } => write!(f, "tensor<{}>", inner(element)),
            TypeKind::Other(op) => op.fmt(f),
        }
    }
}

struct Properties(ImageType);

impl Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ImageType { dim, arrayed, multisampled, depth, format, .. } = self.0;
        let words: [(bool, &dyn Display); 4] = [
            (arrayed, &"arrayed"),
            (multisampled, &"multisampled"),
            (depth == Some(true), &"depth"),
            (format != ImageFormat::Unknown, &format),
        ];
        dim.fmt(f)?;
        words.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, word)| write!(f, ", {word}"))
    }
}
