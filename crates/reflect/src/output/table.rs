//! The readable form of a reflection and of a pipeline.

use super::page::{AddRow, Listed, Maybe, Page, flags};
use crate::{
    Access, Binding, EntryPoint, InterfaceVariable, LayoutBinding, Length, Member, Pipeline, PushConstants, Reflection,
    SpecConstant, Variable,
};
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, Quoted};
use std::fmt::{self, Display};

/// Gives `add` a row of cells that display.
macro_rules! row {
    ($add:ident: $($cell:expr),* $(,)?) => { $add(&[$(&$cell),*]) };
}

fn access(access: Access) -> impl Display {
    flags([(access.read, "read"), (access.write, "write"), (access.atomic, "atomic")])
}

/// How many descriptors a binding has.
struct Count(Option<u32>);

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(count) => count.fmt(f),
            None => f.write_str("run-time"),
        }
    }
}

impl Display for Reflection<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = &mut Page::new(out);
        let (capabilities, extensions) = (self.capabilities(), self.extensions());
        let facts: [(bool, &str, &dyn Display); 2] = [
            (!capabilities.is_empty(), "capabilities", &Listed(capabilities.iter())),
            (!extensions.is_empty(), "extensions", &Listed(extensions.iter())),
        ];
        page.facts("module", &facts)?;
        super::requirements::write(page, &self.requirements())?;
        self.entry_points().iter().try_for_each(|entry| self.write_entry(page, entry))?;
        page.table("descriptors", "set binding name kind count type size attachment notes", |add| {
            self.bindings().iter().try_for_each(|binding| self.binding_row(add, binding))
        })?;
        page.table("push constants", "name type offset size", |add| {
            self.push_constants().iter().try_for_each(|constants| self.push_constants_row(add, constants))
        })?;
        page.table("specialisation constants", "id name type default value", |add| {
            self.spec_constants().iter().try_for_each(|constant| self.constant_row(add, constant))
        })?;
        page.table("other variables", "name storage type location binding built-in", |add| {
            self.variables().iter().try_for_each(|variable| self.variable_row(add, variable))
        })?;
        self.shown_types().try_for_each(|ty| {
            let heading = "offset size name type array-stride matrix-stride notes";
            page.table(format_args!("struct {}", self.shown_type(ty.id)), heading, |add| {
                ty.members().iter().try_for_each(|member| self.member_row(add, member))
            })
        })
    }
}

impl Reflection<'_> {
    fn write_entry(&self, page: &mut Page<'_, '_>, entry: &EntryPoint<'_>) -> fmt::Result {
        let (name, modes) = (Quoted(entry.name.as_bytes()), entry.modes.all());
        let [x, y, z] = entry.workgroup_size.unwrap_or_default();
        let memory = entry.workgroup_memory.map_or_else(|| "not known".to_owned(), |bytes| format!("{bytes} bytes"));
        page.facts(
            format_args!("entry point {name}"),
            &[
                (true, "stage", &entry.stage),
                (!modes.is_empty(), "modes", &Listed(modes.iter())),
                (entry.workgroup_size.is_some(), "workgroup size", &format_args!("{x} x {y} x {z}")),
                (entry.workgroup_memory != Some(0), "workgroup memory", &memory),
            ],
        )?;
        for (side, variables) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
            page.table(
                format_args!("{side} of {name}"),
                "location component name type built-in format notes",
                |add| variables.iter().try_for_each(|variable| self.interface_row(add, variable)),
            )?;
        }
        page.table(format_args!("used by {name}"), "set binding name kind access", |add| self.use_rows(add, entry))
    }

    fn use_rows(&self, add: AddRow<'_>, entry: &EntryPoint<'_>) -> fmt::Result {
        for used in &entry.bindings {
            let it = &self.bindings()[used.index];
            row!(add: Maybe(it.set), Maybe(it.binding), it.label().or_id(it.variable), it.kind, access(used.access))?;
        }
        for used in &entry.push_constant_blocks {
            let it = &self.push_constants()[used.index];
            row!(add: "", "", it.name.or_id(it.variable), "push constants", access(used.access))?;
        }
        for used in &entry.variables {
            let it = &self.variables()[used.index];
            row!(add: "", "", it.name.or_id(it.variable), it.storage, access(used.access))?;
        }
        Ok(())
    }

    fn interface_row(&self, add: AddRow<'_>, variable: &InterfaceVariable<'_>) -> fmt::Result {
        let last = variable.slots.iter().map(|slot| slot.location).max();
        let last = last.filter(|_| last != variable.location).map(|last| format!("-{last}"));
        let per_vertex = variable.per_vertex.map(|length| match length {
            Length::Fixed(length) => format!("one for each of {length}"),
            _ => "one for each vertex".to_owned(),
        });
        let index = variable.index.map(|index| format!("index {index}"));
        let notes = variable.interpolation.names().map(|name| -> &str { name });
        row!(add:
            format_args!("{}{}", Maybe(variable.location), Maybe(last)),
            Maybe(variable.component.filter(|&component| component != 0)),
            variable.name.or_id(variable.variable),
            self.shown_type(variable.ty),
            Maybe(variable.builtin),
            Maybe(variable.slots.first().and_then(|slot| slot.format)),
            Listed(notes.chain(per_vertex.as_deref()).chain(index.as_deref())),
        )
    }

    fn type_cell(&self, ty: Option<Id>) -> impl Display {
        Maybe(ty.map(|ty| self.shown_type(ty)))
    }

    fn binding_row(&self, add: AddRow<'_>, binding: &Binding<'_>) -> fmt::Result {
        let Binding { non_writable, non_readable, aliased, .. } = *binding;
        row!(add:
            Maybe(binding.set),
            Maybe(binding.binding),
            binding.label().or_id(binding.variable),
            binding.kind,
            Count(binding.count),
            self.type_cell(binding.ty.map(|ty| self.ty(ty).innermost)),
            Maybe(binding.block.map(|block| block.size)),
            Maybe(binding.input_attachment_index),
            flags([(non_writable, "non_writable"), (non_readable, "non_readable"), (aliased, "aliased")]),
        )
    }

    fn push_constants_row(&self, add: AddRow<'_>, constants: &PushConstants<'_>) -> fmt::Result {
        let (name, ty) = (constants.name.or_id(constants.variable), constants.block.map(|block| block.ty));
        let (offset, size) = constants.range.map(|range| (range.offset, range.size)).unzip();
        row!(add: name, self.type_cell(ty), Maybe(offset), Maybe(size))
    }

    fn constant_row(&self, add: AddRow<'_>, constant: &SpecConstant<'_>) -> fmt::Result {
        // As text, a NaN equals itself.
        let [default, value] = [&constant.default, &constant.value].map(|it| Maybe(it.as_ref()).to_string());
        let changed = if value == default { "" } else { &value };
        row!(add: constant.id, constant.name, self.shown_type(constant.ty), default, changed)
    }

    fn variable_row(&self, add: AddRow<'_>, it: &Variable<'_>) -> fmt::Result {
        let (name, ty) = (it.name.or_id(it.variable), self.type_cell(it.ty));
        row!(add: name, it.storage, ty, Maybe(it.location), Maybe(it.binding), Maybe(it.builtin))
    }

    fn member_row(&self, add: AddRow<'_>, member: &Member<'_>) -> fmt::Result {
        let Member { non_writable, non_readable, .. } = *member;
        let is_row_major = member.major == Some(Major::Row);
        row!(add:
            Maybe(member.offset),
            Maybe(member.offset.and(member.size)),
            member.name,
            self.shown_type(member.ty),
            Maybe(member.array_stride),
            Maybe(member.matrix_stride),
            flags([(is_row_major, "row_major"), (non_writable, "non_writable"), (non_readable, "non_readable")]),
        )
    }
}

impl Display for Pipeline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::new(out);
        page.facts("pipeline", &[(self.stages.0 != 0, "stages", &self.stages)])?;
        for set in &self.sets {
            page.table(format_args!("set {}", set.set), "binding name kind count stages size access", |add| {
                set.bindings.iter().try_for_each(|it| {
                    let LayoutBinding { binding, name, kind, count, stages, block_size, .. } = *it;
                    row!(add: binding, name, kind, Count(count), stages, Maybe(block_size), access(it.access))
                })
            })?;
        }
        page.table("push constant ranges", "offset size stages", |add| {
            self.push_constants.iter().try_for_each(|range| row!(add: range.offset, range.size, range.stages))
        })?;
        page.table("vertex attributes", "location name format", |add| {
            self.vertex_attributes.iter().try_for_each(|input| row!(add: input.location, input.name, input.format))
        })
    }
}
