//! A reflection as JSON.

mod lazy;
mod pipeline;
mod requirements;
mod types;

use crate::{
    Access, Binding, EntryPoint, InterfaceSlot, InterfaceVariable, Length, Mode, ModeOperand, Modes, Name,
    PushConstants, Range, Reflection, SpecConstant, Variable,
};
use lazy::{Fields, List, Text, each, object};
use serde_core::{Serialize, Serializer};
use serde_json::{Number, Value, json};
use spirvkit_core::Id;
use spirvkit_core::specialization::SpecValue;
use std::fmt::Debug;
use types::Blocks;

impl Reflection<'_> {
    /// Everything in it, as `spirvkit reflect --format json` writes it.
    pub fn to_json(&self) -> Value {
        json!(self.as_json())
    }

    /// As [`to_json`](Self::to_json), for `serde_json` to write without building a tree.
    ///
    /// ```
    /// # use spirvkit_reflect::Reflect;
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// let text = serde_json::to_string(&module.reflect()?.as_json())?;
    /// assert!(text.starts_with(r#"{"entry_points":[{"name":"main","stage":"Fragment""#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn as_json(&self) -> impl Serialize {
        Document(self, ())
    }
}

/// A reflection, and further fields for its object.
struct Document<'a, F>(&'a Reflection<'a>, F);

impl<F: Fields + Copy> Serialize for Document<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (reflection, blocks) = (self.0, &Blocks::new(self.0));
        let document = object! {
            "entry_points": each(reflection.entry_points(), |it| entry_point(reflection, it)),
            "bindings": each(reflection.bindings(), |it| binding(reflection, blocks, it)),
            "push_constants": each(reflection.push_constants(), |it| push_constants(blocks, it)),
            "spec_constants": each(reflection.spec_constants(), |it| spec_constant(reflection, it)),
            "variables": each(reflection.variables(), |it| variable(reflection, it)),
            "capabilities": each(reflection.capabilities(), Text),
            "extensions": each(reflection.extensions(), |extension| extension.to_str()),
            "requirements": requirements::requirements(reflection.requirements()),
            "types": types::table(reflection),
            ..self.1,
        };
        document.serialize(serializer)
    }
}

fn typed(reflection: &Reflection<'_>, ty: Option<Id>) -> impl Fields {
    object! {"type": ty.map(|ty| Text(reflection.shown_type(ty))), "type_id": ty.map(|ty| ty.0)}
}

fn named(name: Name<'_>, variable: Id) -> impl Fields {
    object! {"name": name.to_str(), "variable": variable.0}
}

fn access(access: Access) -> impl Fields {
    object! {"read": access.read, "write": access.write, "atomic": access.atomic}
}

fn range(range: Range) -> impl Serialize {
    object! {"offset": range.offset, "size": range.size}
}

fn length(length: Length) -> Value {
    match length {
        Length::Fixed(length) => length.into(),
        Length::Runtime => "runtime".into(),
        Length::Unknown => "unknown".into(),
    }
}

fn entry_point(reflection: &Reflection<'_>, entry: &EntryPoint<'_>) -> impl Serialize {
    object! {
        "name": entry.name.to_str(),
        "stage": Text(entry.stage),
        "function": entry.function.0,
        "workgroup_size": entry.workgroup_size,
        "workgroup_size_spec_ids": entry.workgroup_size_spec_ids,
        "workgroup_memory": entry.workgroup_memory,
        ..modes(&entry.modes),
        "inputs": each(&entry.inputs, |input| interface_variable(reflection, input)),
        "outputs": each(&entry.outputs, |output| interface_variable(reflection, output)),
        "bindings": each(&entry.bindings, |used| {
            let Binding { set, binding, name, variable, .. } = reflection.bindings()[used.index];
            object! {"set": set, "binding": binding, ..named(name, variable), ..access(used.access)}
        }),
        "push_constants": entry.push_constants.map(range),
        "push_constant_blocks": each(&entry.push_constant_blocks, |used| {
            let PushConstants { name, variable, .. } = reflection.push_constants()[used.index];
            object! {..named(name, variable), ..access(used.access)}
        }),
        "variables": each(&entry.variables, |used| {
            let Variable { name, variable, .. } = reflection.variables()[used.index];
            object! {..named(name, variable), ..access(used.access)}
        }),
    }
}

fn modes(modes: &Modes) -> impl Fields {
    fn variant(value: Option<impl Debug>) -> Option<String> {
        value.map(|value| format!("{value:?}"))
    }
    object! {
        "modes": each(modes.all(), mode),
        "early_fragment_tests": modes.early_fragment_tests(),
        "depth_replacing": modes.depth_replacing(),
        "depth_bound": variant(modes.depth_bound()),
        "origin": variant(modes.origin()),
        "spacing": variant(modes.spacing()),
        "vertex_order": variant(modes.vertex_order()),
        "point_mode": modes.point_mode(),
        "input_primitive": variant(modes.input_primitive()),
        "output_primitive": variant(modes.output_primitive()),
        "output_vertices": modes.output_vertices(),
        "output_primitives": modes.output_primitives(),
        "invocations": modes.invocations(),
    }
}

fn mode(mode: &Mode) -> impl Serialize {
    let operand = |operand: &ModeOperand| match *operand {
        ModeOperand::Value(value) => Value::from(value),
        ModeOperand::Id(id) => id.to_string().into(),
    };
    object! {"mode": Text(mode.mode), "operands": each(&mode.operands, operand)}
}

fn interface_variable(reflection: &Reflection<'_>, variable: &InterfaceVariable<'_>) -> impl Serialize {
    object! {
        "name": variable.name.to_str(),
        "location": variable.location,
        "component": variable.component,
        "builtin": variable.builtin.map(Text),
        "variable": variable.variable.0,
        "variable_name": variable.variable_name.to_str(),
        "member": variable.member,
        "per_vertex": variable.per_vertex.map(length),
        "index": variable.index,
        "first_scalar": variable.first_scalar,
        "scalars": variable.scalars,
        "interpolation": List(variable.interpolation.names()),
        "stream": variable.stream,
        "transform_feedback": variable.transform_feedback.map(|place| {
            object! {"buffer": place.buffer, "stride": place.stride, "offset": place.offset}
        }),
        ..typed(reflection, Some(variable.ty)),
        "slots": each(&variable.slots, slot),
    }
}

fn slot(slot: &InterfaceSlot) -> impl Serialize {
    object! {
        "location": slot.location,
        "component": slot.component,
        "count": slot.count,
        "scalar": Text(slot.scalar),
        "first_scalar": slot.first_scalar,
        "interpolation": List(slot.interpolation.names()),
        "format": slot.format.map(Text),
        "vk_format": slot.format.map(|format| format.as_raw()),
    }
}

fn binding(reflection: &Reflection<'_>, blocks: &Blocks<'_>, binding: &Binding<'_>) -> impl Serialize {
    object! {
        "set": binding.set,
        "binding": binding.binding,
        "name": binding.name.to_str(),
        "kind": Text(binding.kind),
        "descriptor_type": binding.kind as i32,
        "count": binding.count,
        "variable": binding.variable.0,
        "input_attachment_index": binding.input_attachment_index,
        "non_writable": binding.non_writable,
        "non_readable": binding.non_readable,
        "aliased": binding.aliased,
        "image": binding.image.map(|image| types::image(reflection, image)),
        ..typed(reflection, binding.ty),
        "block": binding.block.map(|block| blocks.show(block)),
    }
}

fn push_constants(blocks: &Blocks<'_>, constants: &PushConstants<'_>) -> impl Serialize {
    object! {
        ..named(constants.name, constants.variable),
        "range": constants.range.map(range),
        "block": constants.block.map(|block| blocks.show(block)),
    }
}

fn spec_constant(reflection: &Reflection<'_>, constant: &SpecConstant<'_>) -> impl Serialize {
    object! {
        "id": constant.id,
        "name": constant.name.to_str(),
        "default": constant.default.as_ref().map(spec_value),
        "value": constant.value.as_ref().map(spec_value),
        "constant": constant.constant.0,
        ..typed(reflection, Some(constant.ty)),
    }
}

fn spec_value(value: &SpecValue) -> Value {
    let number = match *value {
        SpecValue::Bool(value) => return value.into(),
        SpecValue::Int(value) => Number::from_i128(value),
        // Through its text, a 32-bit float becomes the double that prints with the same shortest digits.
        SpecValue::Float(value) => value.to_string().parse().ok().and_then(Number::from_f64),
        SpecValue::Double(value) => Number::from_f64(value),
        _ => None,
    };
    // What JSON has no number for stays text, such as `inf`.
    number.map_or_else(|| value.to_string().into(), Value::Number)
}

fn variable(reflection: &Reflection<'_>, variable: &Variable<'_>) -> impl Serialize {
    object! {
        ..named(variable.name, variable.variable),
        "storage": Text(variable.storage),
        "location": variable.location,
        "binding": variable.binding,
        "builtin": variable.builtin.map(Text),
        ..typed(reflection, variable.ty),
    }
}
