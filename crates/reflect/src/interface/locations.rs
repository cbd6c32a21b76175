//! Assigns locations and components to an input or output, as Vulkan's "Location Assignment" says.
//!
//! A variable is flattened to its scalars and vectors, in order. Each starts a new location, which is the one after the
//! last unless its member has a `Location` of its own.

use super::{InterfaceSlot, InterfaceVariable, Interpolation, TransformFeedback, components_per_scalar};
use crate::context::{Context, Result, reserve_first};
use crate::global::Global;
use crate::types::Types;
use crate::{Length, Name, ScalarType, TypeInfo, TypeKind, VertexFormat, rules};
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spirvkit_core::{Decorations, Id};

const COMPONENTS_PER_LOCATION: u32 = 4;

/// The decorations that apply to a part of a variable: its own, and those that it inherits from what holds it.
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
        if self.component >= COMPONENTS_PER_LOCATION {
            let message = format!("{variable} starts at component {}, but a location has four", self.component);
            return Err(cx.fault(&rules::ENTRY_POINT, variable, message));
        }
        Ok(())
    }

    /// The qualifiers of member `index`, where these are the qualifiers of its struct `ty`.
    #[inline]
    fn of_member(&self, cx: &Context<'_, '_>, ty: Id, index: u32, variable: Id) -> Result<Self> {
        let mut member = Self { location: None, component: 0, ..*self };
        member.apply(cx, cx.module.member_decorations(ty, index), variable)?;
        Ok(member)
    }
}

/// Appends `global` to `list`, or each of its members if it is a block.
pub(crate) fn describe<'m>(
    cx: &Context<'_, 'm>,
    model: ExecutionModel,
    global: Global<'m>,
    list: &mut Vec<InterfaceVariable<'m>>,
) -> Result<()> {
    let module = cx.module;
    let variable = global.id;
    let whole = global.data_type(cx)?.unwrap_or(Types::NOT_A_TYPE);
    let innermost = cx.types.innermost(whole);
    let mut own = Qualifiers::default();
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
    let mut add = |name: Name<'m>, member, ty: &TypeInfo<'m>, qualifiers: &Qualifiers| {
        cx.spend_on_names(whole_name.len() + name.0.len() + cx.types.innermost(ty).name.0.len(), variable)?;
        walk.location = qualifiers.location.or(walk.location);
        let location = walk.location.filter(|_| qualifiers.builtin.is_none());
        let first_scalar = walk.scalar;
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
    // A struct with no location or built-in of its own is described member by member, as a block is.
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

/// Whether the outer array of `variable` has an element for each vertex or primitive. Some built-ins, and blocks whose
/// members are `Patch`, are for a whole patch or mesh although the variable has no decoration that says so.
fn is_per_vertex(
    cx: &Context<'_, '_>,
    model: ExecutionModel,
    variable: Id,
    own: Qualifiers,
    innermost: &TypeInfo<'_>,
) -> bool {
    cx.module.is_per_vertex(model, variable)
        && !matches!(own.builtin, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::PrimitiveIndicesNV))
        && !innermost.traits.is_patch
}

/// Gives out the locations of one variable. `location` and `scalar` are those of its next part.
struct Walk<'a, 'm> {
    cx: &'a Context<'a, 'm>,
    variable: Id,
    is_vertex_input: bool,
    location: Option<u32>,
    scalar: u64,
}

impl<'m> Walk<'_, 'm> {
    #[inline]
    fn slots(&mut self, ty: &TypeInfo<'m>, qualifiers: &Qualifiers) -> Result<Vec<InterfaceSlot>> {
        let mut slots = Vec::with_capacity(4);
        match ty.kind {
            TypeKind::Vector { scalar, count } => self.vector(&mut slots, scalar, count, qualifiers)?,
            _ => self.flatten(&mut slots, ty, qualifiers)?,
        }
        Ok(slots)
    }

    /// Adds the slots of any type, by a depth-first walk with an explicit stack.
    fn flatten(&mut self, slots: &mut Vec<InterfaceSlot>, ty: &TypeInfo<'m>, qualifiers: &Qualifiers) -> Result<()> {
        let cx = self.cx;
        // The arrays and structs that are open, each with the index of its next part.
        let mut open: Vec<(&TypeInfo<'m>, u64, Qualifiers)> = Vec::new();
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

    /// Adds the slots of `total` consecutive scalars. Those that do not fit in one location spill into the next.
    fn vector(
        &mut self,
        slots: &mut Vec<InterfaceSlot>,
        scalar: ScalarType,
        total: u32,
        qualifiers: &Qualifiers,
    ) -> Result<()> {
        let width = components_per_scalar(scalar);
        let interpolation = qualifiers.interpolation;
        let mut component = qualifiers.component;
        let mut left = total;
        // An attribute's format also covers the components before these.
        let format_components = total.saturating_add(component / width);
        let mut format = if self.is_vertex_input { VertexFormat::new(scalar, format_components) } else { None };
        loop {
            self.cx.spend(1, self.variable)?;
            let location = self.location.unwrap_or(0);
            let room = (COMPONENTS_PER_LOCATION - component) / width;
            let count = left.min(room.max(1));
            let first_scalar = self.scalar;
            slots.push(InterfaceSlot {
                location,
                component,
                count,
                scalar,
                first_scalar,
                interpolation,
                format: format.take(),
            });
            self.location = Some(location.saturating_add(1));
            self.scalar = first_scalar.saturating_add(count.into());
            left -= count;
            component = 0;
            if left == 0 {
                return Ok(());
            }
        }
    }

    /// Gives the `members` of the first `block` in the array `ty` the slots of the other elements too.
    fn repeat(&self, members: &mut [InterfaceVariable<'m>], ty: &TypeInfo<'m>, block: &TypeInfo<'m>) -> Result<()> {
        let locations = || members.iter().flat_map(|member| &member.slots).map(|slot| slot.location);
        let Some((lowest, highest)) = locations().min().zip(locations().max()) else { return Ok(()) };
        let elements = self.fixed(ty.elements)?;
        let span = (highest - lowest).saturating_add(1);
        for member in members.iter_mut().filter(|member| !member.slots.is_empty()) {
            let count = member.slots.len();
            let more = (count as u64).saturating_mul(elements.saturating_sub(1)).try_into().unwrap_or(usize::MAX);
            self.cx.spend(more, self.variable)?;
            // Each new slot is the one that is an element earlier, moved on by a block.
            for index in 0..more {
                let before = member.slots[index];
                let (location, first_scalar) =
                    (before.location.saturating_add(span), before.first_scalar.saturating_add(block.scalars));
                member.slots.push(InterfaceSlot { location, first_scalar, ..before });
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
