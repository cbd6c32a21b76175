//! An entry point's inputs and outputs, and the locations and components that they take.

mod locations;

pub(crate) use locations::describe;

use crate::{Length, Name, ScalarType, VertexFormat};
use spirvkit_core::Id;
use spirvkit_core::grammar::BuiltIn;

/// An input or output: a variable, or one member of a block.
///
/// ```
/// # use spirvkit_reflect::Reflect;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let (uv, slot) = reflection.entry_points()[0].input_slots().next().unwrap();
/// assert_eq!(uv.name, "uv");
/// assert_eq!((slot.location, slot.components(), slot.scalar.width), (0, 0..2, 32));
/// assert!(!slot.interpolation.flat);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct InterfaceVariable<'m> {
    /// The name of the member, or else of the variable.
    pub name: Name<'m>,
    /// The variable's result id.
    pub variable: Id,
    /// The variable's name.
    pub variable_name: Name<'m>,
    /// Which member of the variable's block it is.
    pub member: Option<u32>,
    /// Its type, without the array level that `per_vertex` describes.
    pub ty: Id,
    /// The length of the variable's outer array, if that has an element for each vertex or primitive.
    pub per_vertex: Option<Length>,
    /// Its first location: its own, or the one that it inherits from its block.
    pub location: Option<u32>,
    /// Its first component, if it has a location.
    pub component: Option<u32>,
    /// Its `Index`, which a fragment output has for dual-source blending.
    pub index: Option<u32>,
    /// The built-in that it is.
    pub builtin: Option<BuiltIn>,
    /// Where it starts among the scalars that the variable, or one vertex of it, flattens to.
    pub first_scalar: u64,
    /// How many scalars it has.
    pub scalars: u64,
    /// How it passes between stages.
    pub interpolation: Interpolation,
    /// Its geometry `Stream`.
    pub stream: Option<u32>,
    /// Where transform feedback captures it.
    pub transform_feedback: Option<TransformFeedback>,
    /// The locations that it takes, in the order of its scalars, through every element of an array of blocks.
    pub slots: Vec<InterfaceSlot>,
}

/// Consecutive scalars within one location.
///
/// See the [example of `InterfaceVariable`](crate::InterfaceVariable).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct InterfaceSlot {
    /// The location.
    pub location: u32,
    /// The first of its four 32-bit components that the scalars take.
    pub component: u32,
    /// How many scalars there are. One of 64 bits takes two components.
    pub count: u32,
    /// Their type. A physical pointer is a `u64`.
    pub scalar: ScalarType,
    /// Where they start among the scalars that the variable, or one vertex of it, flattens to.
    pub first_scalar: u64,
    /// How they pass between stages.
    pub interpolation: Interpolation,
    /// For a vertex input, the format that fills the location up to the end of these scalars. A 64-bit vector that
    /// takes two locations has its whole format on the first, and none on the second.
    pub format: Option<VertexFormat>,
}

impl InterfaceSlot {
    /// The 32-bit components of its location that it takes.
    pub fn components(&self) -> std::ops::Range<u32> {
        self.component..self.component + self.count * components_per_scalar(self.scalar)
    }
}

/// How a value passes between stages: each field is the decoration of that name.
///
/// See the [example of `InterfaceVariable`](crate::InterfaceVariable).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Interpolation {
    /// It is the provoking vertex's.
    pub flat: bool,
    /// It is interpolated linearly on the screen.
    pub no_perspective: bool,
    /// It is interpolated at a point that the primitive covers.
    pub centroid: bool,
    /// It is interpolated at each sample.
    pub sample: bool,
    /// There is one for each patch.
    pub patch: bool,
    /// There is one for each primitive.
    pub per_primitive: bool,
    /// Every shader that computes it the same way gets the same result.
    pub invariant: bool,
    /// A geometry shader copies this input to its output.
    pub passthrough: bool,
}

impl Interpolation {
    /// The names of the fields that are set.
    pub fn names(self) -> impl Iterator<Item = &'static str> + Clone {
        let fields = [
            (self.flat, "flat"),
            (self.no_perspective, "no_perspective"),
            (self.centroid, "centroid"),
            (self.sample, "sample"),
            (self.patch, "patch"),
            (self.per_primitive, "per_primitive"),
            (self.invariant, "invariant"),
            (self.passthrough, "passthrough"),
        ];
        fields.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
    }
}

/// Where an output is captured.
///
/// ```
/// # use spirvkit_reflect::Reflect;
/// # let bytes = std::fs::read("shaders/fullscreen.vert.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// for output in &module.reflect()?.entry_points()[0].outputs {
///     if let Some(captured) = output.transform_feedback {
///         println!("{} goes to byte {} of buffer {}", output.name, captured.offset, captured.buffer);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TransformFeedback {
    /// Its `XfbBuffer`.
    pub buffer: u32,
    /// Its `XfbStride`.
    pub stride: Option<u32>,
    /// Its `Offset`.
    pub offset: u32,
}

fn components_per_scalar(scalar: ScalarType) -> u32 {
    if scalar.width == 64 { 2 } else { 1 }
}
