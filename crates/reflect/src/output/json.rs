//! A reflection and a pipeline as JSON.

use crate::{
    Access, Binding, Block, EntryPoint, InterfaceVariable, Length, Member, ModeOperand, Modes, Pipeline, PushConstants,
    Range, Reflection, SpecConstant, StageFlags, Type, TypeKind, Variable,
};
use serde_json::{Value, json};
use spirvkit_core::layout::Major;
use spirvkit_core::specialization::SpecValue;
use spirvkit_core::{Id, Image};
use std::cell::Cell;
use std::fmt::{Debug, Display};

/// How many members may be written out inside blocks, beyond one for each word of the module. Structs that share parts
/// can hold exponentially many; those that do not fit have `null`, and are found under `types`.
const MEMBER_ALLOWANCE: usize = 100_000;
/// The most that one member of a block may expand to, and the deepest that it may nest.
const LARGEST_EXPANSION: usize = 10_000;
const DEEPEST_EXPANSION: usize = 32;

impl Reflection<'_> {
    /// Everything in it, as `spirvkit reflect --format json` writes it.
    pub fn to_json(&self) -> Value {
        let writer = Writer::new(self);
        let fields = [
            ("entry_points", each(self.entry_points(), |entry| writer.entry_point(entry))),
            ("bindings", each(self.bindings(), |binding| writer.binding(binding))),
            ("push_constants", each(self.push_constants(), |constants| writer.push_constants(constants))),
            ("spec_constants", each(self.spec_constants(), |constant| writer.spec_constant(constant))),
            ("variables", each(self.variables(), |variable| writer.variable(variable))),
            ("capabilities", each(self.capabilities(), |capability| capability.to_string().into())),
            ("extensions", each(self.extensions(), |extension| extension.to_str().into())),
            ("types", each(self.shown_types(), |ty| writer.ty(ty))),
        ];
        with(json!({}), fields)
    }
}

impl Pipeline<'_> {
    /// Everything in it, as `spirvkit reflect --format json` writes it under `pipeline`.
    pub fn to_json(&self) -> Value {
        let sets = each(&self.sets, |set| {
            let bindings = each(&set.bindings, |binding| {
                let head = json!({
                    "binding": binding.binding,
                    "name": binding.name.to_str(),
                    "kind": binding.kind.to_string(),
                    "descriptor_type": binding.kind as i32,
                    "count": binding.count,
                    "block_size": binding.block_size,
                });
                with(with(head, stages(binding.stages)), access(binding.access))
            });
            with(json!({"set": set.set}), [("bindings", bindings)])
        });
        let ranges = each(&self.push_constants, |range| {
            with(json!({"offset": range.offset, "size": range.size}), stages(range.stages))
        });
        let attributes = each(&self.vertex_attributes, |input| {
            let (name, format, raw) = (input.name.to_str(), input.format.to_string(), input.format.as_raw());
            json!({"location": input.location, "name": name, "format": format, "vk_format": raw})
        });
        let head = with(json!({}), stages(self.stages));
        with(head, [("sets", sets), ("push_constants", ranges), ("vertex_attributes", attributes)])
    }
}

type Fields<const N: usize> = [(&'static str, Value); N];

fn each<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(write).collect()
}

/// Moves `fields` into the object `head`. Inside `json!` they would be copied, once for each level above them.
fn with<const N: usize>(mut head: Value, fields: Fields<N>) -> Value {
    fields.into_iter().for_each(|(key, value)| head[key] = value);
    head
}

fn text(value: Option<impl Display>) -> Value {
    value.map(|value| value.to_string()).into()
}

fn variant(value: Option<impl Debug>) -> Value {
    value.map(|value| format!("{value:?}")).into()
}

fn access(access: Access) -> Fields<3> {
    [("read", access.read.into()), ("write", access.write.into()), ("atomic", access.atomic.into())]
}

fn stages(flags: StageFlags) -> Fields<2> {
    [("stages", flags.names().collect()), ("stage_flags", flags.0.into())]
}

fn range(range: Range) -> Value {
    json!({"offset": range.offset, "size": range.size})
}

fn length(length: Length) -> Value {
    match length {
        Length::Fixed(length) => length.into(),
        Length::Runtime => "runtime".into(),
        Length::Unknown => "unknown".into(),
    }
}

fn spec_value(value: &SpecValue) -> Value {
    // Through text, a 32-bit float keeps its shortest digits. What JSON has no number for stays text, such as `inf`.
    let text = value.to_string();
    match value {
        SpecValue::Double(number) if number.is_finite() => (*number).into(),
        _ => text.parse().unwrap_or(Value::String(text)),
    }
}

fn modes(modes: &Modes) -> Fields<13> {
    let all = each(modes.all(), |mode| {
        let operands = each(&mode.operands, |operand| match *operand {
            ModeOperand::Value(value) => value.into(),
            ModeOperand::Id(id) => id.to_string().into(),
        });
        json!({"mode": mode.mode.to_string(), "operands": operands})
    });
    [
        ("modes", all),
        ("early_fragment_tests", modes.early_fragment_tests().into()),
        ("depth_replacing", modes.depth_replacing().into()),
        ("depth_bound", variant(modes.depth_bound())),
        ("origin", variant(modes.origin())),
        ("spacing", variant(modes.spacing())),
        ("vertex_order", variant(modes.vertex_order())),
        ("point_mode", modes.point_mode().into()),
        ("input_primitive", variant(modes.input_primitive())),
        ("output_primitive", variant(modes.output_primitive())),
        ("output_vertices", modes.output_vertices().into()),
        ("output_primitives", modes.output_primitives().into()),
        ("invocations", modes.invocations().into()),
    ]
}

struct Writer<'a, 'm> {
    reflection: &'a Reflection<'m>,
    /// For each type, how many members it expands to and how deep they nest.
    expansions: Vec<(usize, usize)>,
    members_left: Cell<usize>,
}

impl<'a, 'm> Writer<'a, 'm> {
    fn new(reflection: &'a Reflection<'m>) -> Self {
        let members_left = Cell::new(MEMBER_ALLOWANCE + reflection.module().words().len());
        let mut writer = Self { reflection, expansions: Vec::new(), members_left };
        for ty in reflection.types() {
            let parts = ty.members().iter().map(|member| writer.expansion(member.ty));
            let expansion = parts.fold((0usize, 0), |(count, depth), (inside, below)| {
                (count.saturating_add(inside).saturating_add(1), depth.max(below + 1))
            });
            writer.expansions.push(expansion);
        }
        writer
    }

    fn expansion(&self, ty: Id) -> (usize, usize) {
        let index = self.reflection.module().type_index(self.reflection.ty(ty).innermost);
        index.and_then(|index| self.expansions.get(index)).copied().unwrap_or_default()
    }

    /// Whether `count` more members may be written.
    fn take(&self, count: usize) -> bool {
        self.members_left.get().checked_sub(count).map(|left| self.members_left.set(left)).is_some()
    }

    fn typed(&self, head: Value, ty: Option<Id>) -> Value {
        let name = ty.map(|ty| self.reflection.type_name(ty));
        with(head, [("type", name.into()), ("type_id", ty.map(|ty| ty.0).into())])
    }

    fn entry_point(&self, entry: &EntryPoint<'_>) -> Value {
        let reflection = self.reflection;
        let bindings = each(&entry.bindings, |used| {
            let Binding { set, binding, name, variable, .. } = reflection.bindings()[used.index];
            let head = json!({"set": set, "binding": binding, "name": name.to_str(), "variable": variable.0});
            with(head, access(used.access))
        });
        let blocks = each(&entry.push_constant_blocks, |used| {
            let PushConstants { name, variable, .. } = reflection.push_constants()[used.index];
            with(json!({"name": name.to_str(), "variable": variable.0}), access(used.access))
        });
        let variables = each(&entry.variables, |used| {
            let Variable { name, variable, .. } = reflection.variables()[used.index];
            with(json!({"name": name.to_str(), "variable": variable.0}), access(used.access))
        });
        let head = json!({
            "name": entry.name.to_str(),
            "stage": entry.stage.to_string(),
            "function": entry.function.0,
            "workgroup_size": entry.workgroup_size,
            "workgroup_size_spec_ids": entry.workgroup_size_spec_ids,
            "workgroup_memory": entry.workgroup_memory,
        });
        let lists = [
            ("inputs", each(&entry.inputs, |input| self.interface_variable(input))),
            ("outputs", each(&entry.outputs, |output| self.interface_variable(output))),
            ("bindings", bindings),
            ("push_constants", entry.push_constants.map(range).into()),
            ("push_constant_blocks", blocks),
            ("variables", variables),
        ];
        with(with(head, modes(&entry.modes)), lists)
    }

    fn interface_variable(&self, variable: &InterfaceVariable<'_>) -> Value {
        let slots = each(&variable.slots, |slot| {
            json!({
                "location": slot.location,
                "component": slot.component,
                "count": slot.count,
                "scalar": slot.scalar.to_string(),
                "first_scalar": slot.first_scalar,
                "interpolation": Vec::from_iter(slot.interpolation.names()),
                "format": text(slot.format),
                "vk_format": slot.format.map(|format| format.as_raw()),
            })
        });
        let captured = (variable.transform_feedback)
            .map(|place| json!({"buffer": place.buffer, "stride": place.stride, "offset": place.offset}));
        let head = json!({
            "name": variable.name.to_str(),
            "location": variable.location,
            "component": variable.component,
            "builtin": text(variable.builtin),
            "variable": variable.variable.0,
            "variable_name": variable.variable_name.to_str(),
            "member": variable.member,
            "per_vertex": variable.per_vertex.map(length),
            "index": variable.index,
            "first_scalar": variable.first_scalar,
            "scalars": variable.scalars,
            "interpolation": Vec::from_iter(variable.interpolation.names()),
            "stream": variable.stream,
            "transform_feedback": captured,
        });
        with(self.typed(head, Some(variable.ty)), [("slots", slots)])
    }

    fn binding(&self, binding: &Binding<'_>) -> Value {
        let head = json!({
            "set": binding.set,
            "binding": binding.binding,
            "name": binding.name.to_str(),
            "kind": binding.kind.to_string(),
            "descriptor_type": binding.kind as i32,
            "count": binding.count,
            "variable": binding.variable.0,
            "input_attachment_index": binding.input_attachment_index,
            "non_writable": binding.non_writable,
            "non_readable": binding.non_readable,
            "aliased": binding.aliased,
            "image": binding.image.map(|image| self.image(image)),
        });
        with(self.typed(head, binding.ty), [("block", binding.block.map(|block| self.block(block)).into())])
    }

    fn push_constants(&self, constants: &PushConstants<'_>) -> Value {
        let PushConstants { name, variable, block, .. } = *constants;
        let head = json!({"name": name.to_str(), "variable": variable.0, "range": constants.range.map(range)});
        with(head, [("block", block.map(|block| self.block(block)).into())])
    }

    fn image(&self, image: Image) -> Value {
        json!({
            "dim": image.dim.to_string(),
            "arrayed": image.arrayed,
            "multisampled": image.multisampled,
            "depth": image.depth,
            "sampled": image.sampled,
            "format": image.format.to_string(),
            "access": text(image.access),
            "sampled_type": self.reflection.type_name(image.sampled_type),
        })
    }

    fn block(&self, block: Block<'_>) -> Value {
        let members = self.reflection.ty(block.ty).members();
        let write = |member: &Member<'_>| {
            let (count, depth) = self.expansion(member.ty);
            let fits = count <= LARGEST_EXPANSION && depth <= DEEPEST_EXPANSION && self.take(count);
            if fits { self.expanded(member) } else { with(self.member(member), [("members", Value::Null)]) }
        };
        let head = json!({"name": block.name.to_str(), "type_id": block.ty.0, "size": block.size});
        with(head, [("members", self.take(members.len()).then(|| each(members, write)).into())])
    }

    /// This recurses no deeper than `DEEPEST_EXPANSION`.
    fn expanded(&self, member: &Member<'_>) -> Value {
        let inside = self.reflection.ty(self.reflection.ty(member.ty).innermost).members();
        let members = each(inside, |member| self.expanded(member));
        with(self.member(member), [("members", members)])
    }

    fn member(&self, member: &Member<'_>) -> Value {
        let head = json!({
            "name": member.name.to_str(),
            "offset": member.offset,
            "size": member.size,
            "array_stride": member.array_stride,
            "matrix_stride": member.matrix_stride,
            "row_major": member.major.map(|major| major == Major::Row),
            "non_writable": member.non_writable,
            "non_readable": member.non_readable,
        });
        self.typed(head, Some(member.ty))
    }

    fn spec_constant(&self, constant: &SpecConstant<'_>) -> Value {
        let head = json!({
            "id": constant.id,
            "name": constant.name.to_str(),
            "default": constant.default.as_ref().map(spec_value),
            "value": constant.value.as_ref().map(spec_value),
            "constant": constant.constant.0,
        });
        self.typed(head, Some(constant.ty))
    }

    fn variable(&self, variable: &Variable<'_>) -> Value {
        let head = json!({
            "name": variable.name.to_str(),
            "variable": variable.variable.0,
            "storage": variable.storage.to_string(),
            "location": variable.location,
            "binding": variable.binding,
            "builtin": text(variable.builtin),
        });
        self.typed(head, variable.ty)
    }

    fn ty(&self, ty: &Type<'_>) -> Value {
        let name = self.reflection.type_name(ty.id);
        let head = |kind| json!({"id": ty.id.0, "name": name, "kind": kind, "size": ty.size, "scalars": ty.scalars});
        let numeric = |kind, scalar| with(head(kind), [("scalar", text(Some(scalar)))]);
        match ty.kind {
            TypeKind::Scalar(scalar) => numeric("scalar", scalar),
            TypeKind::Vector { scalar, count } => with(numeric("vector", scalar), [("count", count.into())]),
            TypeKind::Matrix { scalar, columns, rows } => {
                with(numeric("matrix", scalar), [("columns", columns.into()), ("rows", rows.into())])
            }
            TypeKind::Array { element, length: count, stride } => {
                let fields = [("element", element.0.into()), ("length", length(count)), ("stride", stride.into())];
                with(head("array"), fields)
            }
            TypeKind::Struct(_) => {
                with(head("struct"), [("members", each(ty.members(), |member| self.member(member)))])
            }
            TypeKind::Pointer { storage, pointee } => {
                with(head("pointer"), [("storage", text(Some(storage))), ("pointee", pointee.map(|id| id.0).into())])
            }
            TypeKind::Image(image) => with(head("image"), [("image", self.image(image))]),
            TypeKind::SampledImage(image) => with(head("sampled_image"), [("image", self.image(image))]),
            TypeKind::Sampler => head("sampler"),
            TypeKind::AccelerationStructure => head("acceleration_structure"),
            TypeKind::Tensor { element, rank, ref shape } => {
                with(head("tensor"), [("element", element.0.into()), ("rank", rank.into()), ("shape", json!(shape))])
            }
            TypeKind::Other(_) => head("other"),
        }
    }
}
