//! Finds the first scalar in which two versions of a resource differ.

use crate::inputs::{DRAW_SIZE, Resource};
use crate::layout::{Leaf, Root, Walk, read_bits};
use crate::recipe::float_format;
use spirvkit_core::Scalar;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::specialization::SpecValue;
use spirvkit_exec::{Image, TexelFormat};
use spirvkit_reflect::{Reflection, ScalarType};
use std::ops::Range;

/// How to read the bytes of a resource.
#[derive(Clone)]
pub(crate) enum Shape {
    /// A buffer, with the type of each variable that shares it.
    Buffer(Vec<Root>),
    /// An image, with the format in which a shader has its texels.
    Image { image: Image, plain: TexelFormat },
    /// An input or an output, with an element for each invocation. It is bound as plain words, unless it has an image.
    Varying { components: Vec<Component>, element_bytes: usize, image: Option<Image> },
}

impl Shape {
    pub(crate) fn image(&self) -> Option<Image> {
        match *self {
            Self::Buffer(_) => None,
            Self::Image { image, .. } => Some(image),
            Self::Varying { image, .. } => image,
        }
    }
}

/// One scalar of an input or an output.
#[derive(Clone)]
pub(crate) struct Component {
    pub name: String,
    pub scalar: ScalarType,
    /// Its first word in an element.
    pub word: u32,
}

impl Component {
    pub(crate) fn bytes(&self) -> Range<usize> {
        let start = 4 * self.word as usize;
        start..start + self.scalar.width as usize / 8
    }
}

/// A scalar that differs.
pub(crate) struct Found {
    pub path: String,
    pub values: [SpecValue; 2],
}

/// How the bits of a scalar are compared and shown.
#[derive(Clone, Copy)]
enum Reading {
    Float(Format),
    Signed(Format),
    Unsigned,
}

impl Reading {
    fn of(scalar: ScalarType) -> Self {
        match float_format(scalar) {
            Some(format) => Self::Float(format),
            None if scalar.kind == Scalar::Signed => Self::Signed(Format::Int(scalar.width)),
            None => Self::Unsigned,
        }
    }

    fn are_same(self, first: &[u8], second: &[u8], tolerance: f64) -> bool {
        let Self::Float(format) = self else { return first == second };
        let [x, y] = [first, second].map(|bytes| format.float_value(read_bits(bytes)));
        let is_close = tolerance > 0.0 && (x - y).abs() <= tolerance * x.abs().min(y.abs()).clamp(1.0, f64::MAX);
        first == second || (x.is_nan() && y.is_nan()) || is_close
    }

    fn value(self, bytes: &[u8]) -> SpecValue {
        let bits = read_bits(bytes);
        match self {
            Self::Float(Format::Float(64)) => f64::from_bits(bits).into(),
            Self::Float(format) => (format.float_value(bits) as f32).into(),
            Self::Signed(format) => format.signed_value(bits).into(),
            Self::Unsigned => bits.into(),
        }
    }
}

/// The two versions of one resource.
pub(crate) struct Versions<'a> {
    pub resource: &'a Resource,
    pub first: &'a [u8],
    pub second: &'a [u8],
    pub tolerance: f64,
}

impl Versions<'_> {
    /// The first scalar that differs. `reflection` is that of the first module.
    pub(crate) fn difference(&self, reflection: &Reflection<'_>) -> Option<Found> {
        match &self.resource.shape {
            _ if self.first == self.second => None,
            Shape::Buffer(roots) => self.in_buffer(reflection, roots),
            Shape::Image { image, plain } => self.in_image(image, *plain),
            Shape::Varying { components, element_bytes, .. } => self.in_varying(components, *element_bytes),
        }
    }

    fn found(&self, path: String, reading: Reading, place: Range<usize>) -> Found {
        let values = [self.first, self.second].map(|bytes| reading.value(&bytes[place.clone()]));
        Found { path, values }
    }

    fn in_buffer(&self, reflection: &Reflection<'_>, roots: &[Root]) -> Option<Found> {
        let walk = |&root| Walk::new(reflection, root, self.first.len());
        // Bytes that any variable sees as the same float are no difference.
        let mut second = self.second.to_vec();
        for (leaf, place) in roots.iter().flat_map(walk) {
            if let Leaf::Number(scalar) = leaf
                && Reading::of(scalar).are_same(&self.first[place.clone()], &second[place.clone()], self.tolerance)
            {
                second[place.clone()].copy_from_slice(&self.first[place]);
            }
        }
        let offset = self.first.iter().zip(&second).position(|(first, second)| first != second)?;
        let name = &self.resource.name;
        let in_leaf = roots.iter().map(walk).find_map(|mut walk| {
            let (leaf, place) = walk.find(|(_, place)| place.contains(&offset))?;
            let reading = if let Leaf::Number(scalar) = leaf { Reading::of(scalar) } else { Reading::Unsigned };
            Some(self.found(format!("{name}{}", walk.path()), reading, place))
        });
        let word = offset / 4 * 4;
        in_leaf.or_else(|| Some(self.found(format!("{name} at byte {word}"), Reading::Unsigned, word..word + 4)))
    }

    fn in_image(&self, image: &Image, plain: TexelFormat) -> Option<Found> {
        let (reading, channels) = match plain {
            TexelFormat::Rgba32Float => (Reading::Float(Format::Float(32)), 4),
            TexelFormat::Rgba32Sint => (Reading::Signed(Format::Int(32)), 4),
            TexelFormat::Rgba32Uint => (Reading::Unsigned, 4),
            TexelFormat::R64Sint => (Reading::Signed(Format::Int(64)), 1),
            _ => (Reading::Unsigned, 1),
        };
        let bytes = plain.bytes() as usize / channels;
        let [first, second] = [self.first, self.second].map(|texels| image.format.convert(texels, plain));
        let mut pairs = first.chunks_exact(bytes).zip(second.chunks_exact(bytes));
        let index = pairs.position(|(first, second)| !reading.are_same(first, second, self.tolerance))?;
        let texel = index / channels / image.samples as usize;
        let [width, height, _] = image.size.map(|extent| extent as usize);
        let (x, y, z) = (texel % width, texel / width % height, texel / width / height);
        let path = format!("{}[{x}, {y}, {z}].{}", self.resource.name, ["r", "g", "b", "a"][index % channels]);
        Some(Versions { first: &first, second: &second, ..*self }.found(
            path,
            reading,
            index * bytes..(index + 1) * bytes,
        ))
    }

    fn in_varying(&self, components: &[Component], element_bytes: usize) -> Option<Found> {
        for (element, start) in (0..).zip((0..self.first.len()).step_by(element_bytes)) {
            for component in components {
                let reading = Reading::of(component.scalar);
                let place = start + component.bytes().start..start + component.bytes().end;
                if !reading.are_same(&self.first[place.clone()], &self.second[place.clone()], self.tolerance) {
                    let [x, y] = [element % DRAW_SIZE[0], element / DRAW_SIZE[0]];
                    let path = format!("{} of invocation ({x}, {y})", component.name);
                    return Some(self.found(path, reading, place));
                }
            }
        }
        None
    }
}
