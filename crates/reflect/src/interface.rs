//! An entry point's inputs and outputs, flattened to the locations and components that they take.

use crate::context::{Context, Result, reserve_first};
use crate::global::Global;
use crate::types::Types;
use crate::{Format, Length, Name, ScalarType, Type, TypeKind, rules};
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spirvkit_core::{Decorations, Id};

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
    pub slots: Vec<Slot>,
}

/// Consecutive scalars within one location.
///
/// See the [example of `InterfaceVariable`](crate::InterfaceVariable).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Slot {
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
    pub format: Option<Format>,
}

impl Slot {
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

/// What the decorations of a variable, and of the types and members around a part of it, say of that part.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    location: Option<u32>,
    component: u32,
    index: Option<u32>,
    builtin: Option<BuiltIn>,
    interpolation: Interpolation,
    stream: Option<u32>,
    xfb_buffer: Option<u32>,
    xfb_stride: Option<u32>,
    offset: Option<u32>,
    is_block: bool,
}

impl Qualifiers {
    #[inline]
    fn apply(&mut self, cx: &Context<'_, '_>, decorations: Decorations<'_>, variable: Id) -> Result<()> {
        cx.spend_on(decorations, variable)?;
        for decorated in decorations {
            let value = Some(decorated.value);
            match decorated.kind {
                Decoration::Location => self.location = value,
                Decoration::Component => self.component = decorated.value,
                Decoration::Index => self.index = value,
                Decoration::BuiltIn => self.builtin = value.map(BuiltIn),
                Decoration::Flat => self.interpolation.flat = true,
                Decoration::NoPerspective => self.interpolation.no_perspective = true,
                Decoration::Centroid => self.interpolation.centroid = true,
                Decoration::Sample => self.interpolation.sample = true,
                Decoration::Patch => self.interpolation.patch = true,
                Decoration::PerPrimitiveEXT => self.interpolation.per_primitive = true,
                Decoration::Invariant => self.interpolation.invariant = true,
                Decoration::PassthroughNV => self.interpolation.passthrough = true,
                Decoration::Stream => self.stream = value,
                Decoration::XfbBuffer => self.xfb_buffer = value,
                Decoration::XfbStride => self.xfb_stride = value,
                Decoration::Offset => self.offset = value,
                Decoration::Block => self.is_block = true,
                _ => {}
            }
        }
        if self.component > 3 {
            let message = format!("{variable} starts at component {}, but a location has four", self.component);
            return Err(cx.fault(&rules::ENTRY_POINT, variable, message));
        }
        Ok(())
    }

    /// Those of a member of the struct `ty`, which has these.
    #[inline]
    fn of_member(&self, cx: &Context<'_, '_>, ty: Id, index: u32, variable: Id) -> Result<Self> {
        let mut member = Self { location: None, component: 0, ..*self };
        member.apply(cx, cx.module.member_decorations(ty, index), variable)?;
        Ok(member)
    }
}

fn components_per_scalar(scalar: ScalarType) -> u32 {
    if scalar.width == 64 { 2 } else { 1 }
}

/// Appends the elements for `global` to `list`.
pub(crate) fn describe<'m>(
    cx: &Context<'_, 'm>,
    model: ExecutionModel,
    global: Global<'m>,
    list: &mut Vec<InterfaceVariable<'m>>,
) -> Result<()> {
    let (module, variable) = (cx.module, global.id);
    let whole = global.data_type(cx)?.unwrap_or(Types::NOT_A_TYPE);
    let (innermost, mut own) = (cx.types.innermost(whole), Qualifiers::default());
    own.apply(cx, module.decorations(variable), variable)?;
    if !innermost.members().is_empty() {
        own.apply(cx, module.decorations(innermost.id), variable)?;
    }
    let (ty, per_vertex) = match whole.kind {
        TypeKind::Array { element, length, .. } if is_per_vertex(cx, model, variable, own, innermost) => {
            (cx.types.get(element), Some(length))
        }
        _ => (whole, None),
    };
    let whole_name = module.name(variable).unwrap_or_default();
    let variable_name = Name::debug(whole_name);
    let is_vertex_input = model == ExecutionModel::Vertex && global.storage == StorageClass::Input;
    let mut walk = Walk { cx, variable, is_vertex_input, location: own.location, scalar: 0 };
    let first = list.len();
    reserve_first(list);
    let mut add = |name: Name<'m>, member, ty: &Type<'m>, qualifiers: &Qualifiers| {
        cx.spend_on_names(whole_name.len() + name.0.len() + cx.types.innermost(ty).name.0.len(), variable)?;
        walk.location = qualifiers.location.or(walk.location);
        let (location, first_scalar) = (walk.location.filter(|_| qualifiers.builtin.is_none()), walk.scalar);
        let slots = if location.is_some() { walk.slots(ty, qualifiers)? } else { Vec::new() };
        walk.scalar = first_scalar.saturating_add(ty.scalars);
        let captured = qualifiers.xfb_buffer.zip(qualifiers.offset);
        list.push(InterfaceVariable {
            name,
            variable,
            variable_name,
            member,
            ty: ty.id,
            per_vertex,
            location,
            component: location.map(|_| qualifiers.component),
            index: qualifiers.index,
            builtin: qualifiers.builtin,
            first_scalar,
            scalars: ty.scalars,
            interpolation: qualifiers.interpolation,
            stream: qualifiers.stream,
            transform_feedback: captured.map(|(buffer, offset)| TransformFeedback {
                buffer,
                stride: qualifiers.xfb_stride,
                offset,
            }),
            slots,
        });
        Result::Ok(())
    };
    // A struct that says nothing of itself leaves it to its members, as a block does.
    let is_block = own.builtin.is_none() && (own.is_block || own.location.is_none());
    if !is_block || innermost.members().is_empty() {
        return add(variable_name, None, ty, &own);
    }
    for (member, index) in innermost.members().iter().zip(0..) {
        let qualifiers = own.of_member(cx, innermost.id, index, variable)?;
        add(member.name, Some(index), cx.types.get(member.ty), &qualifiers)?;
    }
    walk.repeat(&mut list[first..], ty, innermost)
}

/// Core's answer, less the arrays that are for a whole patch or mesh without the variable saying so.
fn is_per_vertex(
    cx: &Context<'_, '_>,
    model: ExecutionModel,
    variable: Id,
    own: Qualifiers,
    innermost: &Type<'_>,
) -> bool {
    cx.module.is_per_vertex(model, variable)
        && !matches!(own.builtin, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::PrimitiveIndicesNV))
        && !innermost.traits.is_patch
}

/// The next location and scalar of one variable.
struct Walk<'a, 'm> {
    cx: &'a Context<'a, 'm>,
    variable: Id,
    is_vertex_input: bool,
    location: Option<u32>,
    scalar: u64,
}

impl<'m> Walk<'_, 'm> {
    #[inline]
    fn slots(&mut self, ty: &Type<'m>, qualifiers: &Qualifiers) -> Result<Vec<Slot>> {
        let mut slots = Vec::with_capacity(4);
        match ty.kind {
            TypeKind::Vector { scalar, count } => self.vector(&mut slots, scalar, count, qualifiers)?,
            _ => self.flatten(&mut slots, ty, qualifiers)?,
        }
        Ok(slots)
    }

    fn flatten(&mut self, slots: &mut Vec<Slot>, ty: &Type<'m>, qualifiers: &Qualifiers) -> Result<()> {
        let cx = self.cx;
        // The arrays and structs that are open, each with the index of its next part.
        let mut open: Vec<(&Type<'m>, u64, Qualifiers)> = Vec::new();
        let mut next = Some((ty, *qualifiers));
        loop {
            if let Some((ty, qualifiers)) = next.take() {
                match ty.kind {
                    TypeKind::Scalar(scalar) => self.vector(slots, scalar, 1, &qualifiers)?,
                    TypeKind::Pointer { .. } => self.vector(slots, ScalarType::ADDRESS, 1, &qualifiers)?,
                    TypeKind::Vector { scalar, count } => self.vector(slots, scalar, count, &qualifiers)?,
                    TypeKind::Matrix { scalar, columns, rows } => {
                        (0..columns).try_for_each(|_| self.vector(slots, scalar, rows, &qualifiers))?;
                    }
                    TypeKind::Array { .. } | TypeKind::Struct(_) => open.push((ty, 0, qualifiers)),
                    _ => self.scalar = self.scalar.saturating_add(ty.scalars),
                }
            }
            let Some((ty, index, qualifiers)) = open.last_mut() else { return Ok(()) };
            if let TypeKind::Array { element, length, .. } = ty.kind {
                cx.spend(1, self.variable)?;
                next = (*index < self.fixed(length)?).then(|| (cx.types.get(element), *qualifiers));
            } else if let Some(member) = ty.members().get(*index as usize) {
                let qualifiers = qualifiers.of_member(cx, ty.id, *index as u32, self.variable)?;
                self.location = qualifiers.location.or(self.location);
                next = Some((cx.types.get(member.ty), qualifiers));
            }
            *index += 1;
            if next.is_none() {
                open.pop();
            }
        }
    }

    fn vector(&mut self, slots: &mut Vec<Slot>, scalar: ScalarType, total: u32, qualifiers: &Qualifiers) -> Result<()> {
        let (width, interpolation) = (components_per_scalar(scalar), qualifiers.interpolation);
        let (mut left, mut component) = (total, qualifiers.component);
        let mut format =
            self.is_vertex_input.then(|| Format::new(scalar, total.saturating_add(component / width))).flatten();
        loop {
            self.cx.spend(1, self.variable)?;
            let (location, count) = (self.location.unwrap_or(0), left.min(((4 - component) / width).max(1)));
            let first_scalar = self.scalar;
            slots.push(Slot { location, component, count, scalar, first_scalar, interpolation, format: format.take() });
            (self.location, self.scalar) =
                (Some(location.saturating_add(1)), first_scalar.saturating_add(count.into()));
            (left, component) = (left - count, 0);
            if left == 0 {
                return Ok(());
            }
        }
    }

    /// Gives the `members` of the first `block` in the array `ty` the slots of the other elements too.
    fn repeat(&self, members: &mut [InterfaceVariable<'m>], ty: &Type<'m>, block: &Type<'m>) -> Result<()> {
        let locations = || members.iter().flat_map(|member| &member.slots).map(|slot| slot.location);
        let Some((lowest, highest)) = locations().min().zip(locations().max()) else { return Ok(()) };
        let (elements, span) = (self.fixed(ty.elements)?, (highest - lowest).saturating_add(1));
        for member in members.iter_mut().filter(|member| !member.slots.is_empty()) {
            let count = member.slots.len();
            let more = (count as u64).saturating_mul(elements.saturating_sub(1)).try_into().unwrap_or(usize::MAX);
            self.cx.spend(more, self.variable)?;
            for index in 0..more {
                let before = member.slots[index];
                let (location, first_scalar) =
                    (before.location.saturating_add(span), before.first_scalar.saturating_add(block.scalars));
                member.slots.push(Slot { location, first_scalar, ..before });
            }
        }
        Ok(())
    }

    fn fixed(&self, length: Length) -> Result<u64> {
        length.fixed().ok_or_else(|| {
            let message = format!("{} takes locations, but holds an array whose length has no value", self.variable);
            self.cx.fault(&rules::SIZE, self.variable, message)
        })
    }
}
