//! What a path can start with: the buffers of a module, and the inputs and outputs of a program.

use super::parts::{Array, Element, Shape, shown};
use crate::{Program, Slot};
use spirvkit_core::arithmetic::Format;
use spirvkit_reflect::{InterfaceVariable, Name, Reflection, ScalarType, TypeKind};

/// All that is bound at one slot, or for an input or an output its own components of that.
pub(super) struct Root<'r> {
    pub slot: Slot,
    /// What it answers to, the best first.
    pub names: Vec<String>,
    /// Whether its members answer to their own names, as those of a block do whose variable has none.
    pub is_anonymous: bool,
    /// Whether it is an array of descriptors.
    pub is_array: bool,
    pub shape: Shape<'r>,
    /// Its size without any run-time array.
    pub least_bytes: u64,
}

fn names<'a>(given: impl IntoIterator<Item = Name<'a>>, last: String) -> Vec<String> {
    given.into_iter().filter(|name| !name.is_empty()).map(|name| name.to_str().into_owned()).chain([last]).collect()
}

pub(super) fn buffers<'r>(reflection: &'r Reflection<'r>) -> impl Iterator<Item = Root<'r>> {
    let module = reflection.module();
    let descriptors = reflection.bindings().iter().filter_map(move |it| {
        let (set, binding) = (it.set.unwrap_or(0), it.binding?);
        let is_array = module.ty(module.type_of(it.variable).element).is_array();
        Some(((set, binding).into(), format!("set{set}_binding{binding}"), it.name, it.block.as_ref()?, is_array))
    });
    let push_constants = reflection
        .push_constants()
        .iter()
        .filter_map(|it| Some((Slot::PushConstants, "push_constants".to_owned(), it.name, it.block.as_ref()?, false)));
    descriptors.chain(push_constants).map(|(slot, slot_name, name, block, is_array)| Root {
        slot,
        names: names([name, block.name], slot_name),
        is_anonymous: name.is_empty(),
        is_array,
        shape: Shape::Struct(reflection.ty(block.ty).members()),
        least_bytes: block.size,
    })
}

/// The inputs that `program` uses, and its outputs. One that takes several locations has a root for each, as `name.0`.
pub(super) fn varyings<'r>(reflection: &'r Reflection<'r>, program: &Program) -> Vec<Root<'r>> {
    let Some(entry) = reflection.entry_points().get(program.needs.entry) else { return Vec::new() };
    let mut roots = Vec::new();
    let mut add = |slot: Slot, names: Vec<String>, scalar: ScalarType, count: u32, component: u32| {
        let (Some(stride), Some((mut scalar, _))) = (program.element_size(slot), shown(scalar)) else { return };
        // Narrow scalars are widened on their way.
        scalar.format = match scalar.format {
            Format::Float(width) => Format::Float(width.max(32)),
            other => Format::Int(other.width().max(32)),
        };
        let element = Element::Varying { scalar, count, offset: 4 * component };
        let shape = Shape::Array(Array { element, stride: stride.max(1) as u32, most: None, is_open: true });
        roots.push(Root { slot, names, is_anonymous: false, is_array: false, shape, least_bytes: 0 });
    };
    let inputs = entry.inputs.iter().map(|variable| (variable, false));
    for (variable, is_output) in inputs.chain(entry.outputs.iter().map(|variable| (variable, true))) {
        let side = if is_output { "out" } else { "in" };
        if let Some((built_in, scalar)) = variable.builtin.zip(scalar_of(reflection, variable)) {
            let slot = if is_output { Slot::BuiltInOutput(built_in) } else { Slot::BuiltInInput(built_in) };
            add(slot, names([variable.name], format!("{side}.{built_in}")), scalar, variable.scalars as u32, 0);
        }
        for (position, part) in variable.slots.iter().enumerate() {
            let location = part.location.saturating_add(variable.index.unwrap_or(0));
            let mut names = names([variable.name], format!("{side}.{location}"));
            if variable.slots.len() > 1 && names.len() > 1 {
                names[0] = format!("{}.{position}", names[0]);
            }
            let slot = if is_output { Slot::Output(location) } else { Slot::Input(location) };
            add(slot, names, part.scalar, part.count, part.component);
        }
    }
    roots
}

/// The scalars of a built-in, which is a scalar, a vector or an array of scalars.
fn scalar_of(reflection: &Reflection<'_>, variable: &InterfaceVariable<'_>) -> Option<ScalarType> {
    let mut ty = reflection.ty(variable.ty);
    if let TypeKind::Array { element, .. } = ty.kind {
        ty = reflection.ty(element);
    }
    match ty.kind {
        TypeKind::Scalar(scalar) | TypeKind::Vector { scalar, .. } => Some(scalar),
        _ => None,
    }
}
