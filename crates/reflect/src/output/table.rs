//! The readable form of a reflection and of a pipeline.

use super::flags;
use crate::{Access, Binding, EntryPoint, InterfaceVariable, Length, Member, Pipeline, Reflection, Type};
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, Quoted};
use std::fmt::{self, Display};

type Row = Vec<String>;

/// A row of cells from anything that displays.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

/// Writes titled tables with blank lines between them.
struct Page<'a, 'f> {
    out: &'a mut fmt::Formatter<'f>,
    is_started: bool,
}

impl Page<'_, '_> {
    /// Leaves out empty columns, and everything if there is no row. The `heading` has a word for each column, or none.
    fn table(&mut self, title: impl Display, heading: &str, rows: impl IntoIterator<Item = Row>) -> fmt::Result {
        const WIDEST: usize = 60;
        let mut rows = Vec::from_iter(rows);
        let Some(first) = rows.first() else { return Ok(()) };
        let filled = Vec::from_iter((0..first.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())));
        if !heading.is_empty() {
            rows.insert(0, heading.split(' ').map(str::to_owned).collect());
        }
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST);
        let columns = Vec::from_iter(filled.into_iter().map(|column| (column, width(column))));
        writeln!(self.out, "{}{title}", if std::mem::replace(&mut self.is_started, true) { "\n" } else { "" })?;
        rows.iter().try_for_each(|row| {
            let cells = columns.iter().map(|&(column, width)| format!("  {:width$}", row[column]));
            writeln!(self.out, "{}", cells.collect::<String>().trim_end())
        })
    }

    /// A row for each fact that has a value.
    fn facts<const N: usize>(&mut self, title: impl Display, facts: [(&str, String); N]) -> fmt::Result {
        let present = facts.into_iter().filter(|(_, value)| !value.is_empty());
        self.table(title, "", present.map(|(fact, value)| row![fact, value]))
    }
}

/// The value, or an empty cell.
fn cell(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn access(access: Access) -> String {
    flags([(access.read, "read"), (access.write, "write"), (access.atomic, "atomic")])
}

fn count(count: Option<u32>) -> String {
    count.map_or("run-time".to_owned(), |count| count.to_string())
}

/// The cells under "set binding name kind".
fn identity(binding: &Binding<'_>) -> Row {
    row![cell(binding.set), cell(binding.binding), binding.label().or_id(binding.variable), binding.kind]
}

impl Display for Reflection<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page { out, is_started: false };
        page.facts("module", [("capabilities", list(self.capabilities())), ("extensions", list(self.extensions()))])?;
        self.entry_points().iter().try_for_each(|entry| self.write_entry(&mut page, entry))?;
        self.write_resources(&mut page)?;
        self.shown_types().try_for_each(|ty| self.write_struct(&mut page, ty))
    }
}

impl Reflection<'_> {
    fn write_entry(&self, page: &mut Page<'_, '_>, entry: &EntryPoint<'_>) -> fmt::Result {
        let name = Quoted(entry.name.as_bytes());
        let memory = entry.workgroup_memory.map_or("not known".to_owned(), |bytes| format!("{bytes} bytes"));
        let facts = [
            ("stage", entry.stage.to_string()),
            ("modes", list(entry.modes.all())),
            ("workgroup size", cell(entry.workgroup_size.map(|[x, y, z]| format!("{x} x {y} x {z}")))),
            ("workgroup memory", cell((entry.workgroup_memory != Some(0)).then_some(memory))),
        ];
        page.facts(format_args!("entry point {name}"), facts)?;
        for (side, variables) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
            let rows = variables.iter().map(|variable| self.interface_row(variable));
            page.table(format_args!("{side} of {name}"), "location component name type built-in format notes", rows)?;
        }
        let bindings = entry.bindings.iter().map(|used| (identity(&self.bindings()[used.index]), used));
        let push_constants = entry.push_constant_blocks.iter().map(|used| {
            let constants = &self.push_constants()[used.index];
            (row!["", "", constants.name.or_id(constants.variable), "push constants"], used)
        });
        let variables = entry.variables.iter().map(|used| {
            let variable = &self.variables()[used.index];
            (row!["", "", variable.name.or_id(variable.variable), variable.storage], used)
        });
        let used = bindings.chain(push_constants).chain(variables);
        let rows = used.map(|(row, used)| [row, vec![access(used.access)]].concat());
        page.table(format_args!("used by {name}"), "set binding name kind access", rows)
    }

    fn interface_row(&self, variable: &InterfaceVariable<'_>) -> Row {
        let last = variable.slots.iter().map(|slot| slot.location).max();
        let per_vertex = variable.per_vertex.map(|length| match length {
            Length::Fixed(length) => format!("one for each of {length}"),
            _ => "one for each vertex".to_owned(),
        });
        let index = variable.index.map(|index| format!("index {index}"));
        row![
            cell(variable.location) + &cell(last.filter(|_| last != variable.location).map(|last| format!("-{last}"))),
            cell(variable.component.filter(|&component| component != 0)),
            variable.name.or_id(variable.variable),
            self.type_name(variable.ty),
            cell(variable.builtin),
            cell(variable.slots.first().and_then(|slot| slot.format)),
            list(variable.interpolation.names().map(str::to_owned).chain(per_vertex).chain(index)),
        ]
    }

    fn write_resources(&self, page: &mut Page<'_, '_>) -> fmt::Result {
        let type_name = |ty: Option<Id>| cell(ty.map(|ty| self.type_name(ty)));
        let bindings = self.bindings().iter().map(|binding| {
            let Binding { non_writable, non_readable, aliased, .. } = *binding;
            let details = row![
                count(binding.count),
                type_name(binding.ty.map(|ty| self.ty(ty).innermost)),
                cell(binding.block.map(|block| block.size)),
                cell(binding.input_attachment_index),
                flags([(non_writable, "non_writable"), (non_readable, "non_readable"), (aliased, "aliased")]),
            ];
            [identity(binding), details].concat()
        });
        page.table("descriptors", "set binding name kind count type size attachment notes", bindings)?;

        let push_constants = self.push_constants().iter().map(|constants| {
            let (name, ty) = (constants.name.or_id(constants.variable), constants.block.map(|block| block.ty));
            let (offset, size) = constants.range.map(|range| (range.offset, range.size)).unzip();
            row![name, type_name(ty), cell(offset), cell(size)]
        });
        page.table("push constants", "name type offset size", push_constants)?;

        let constants = self.spec_constants().iter().map(|constant| {
            let (default, value) = (cell(constant.default.as_ref()), cell(constant.value.as_ref()));
            let changed = if value == default { "" } else { &value };
            row![constant.id, constant.name, self.type_name(constant.ty), default, changed]
        });
        page.table("specialisation constants", "id name type default value", constants)?;

        let variables = self.variables().iter().map(|variable| {
            let (name, ty) = (variable.name.or_id(variable.variable), type_name(variable.ty));
            row![name, variable.storage, ty, cell(variable.location), cell(variable.binding), cell(variable.builtin)]
        });
        page.table("other variables", "name storage type location binding built-in", variables)
    }

    fn write_struct(&self, page: &mut Page<'_, '_>, ty: &Type<'_>) -> fmt::Result {
        let members = ty.members().iter().map(|member| {
            let Member { non_writable, non_readable, .. } = *member;
            let is_row_major = member.major == Some(Major::Row);
            row![
                cell(member.offset),
                cell(member.offset.and(member.size)),
                member.name,
                self.type_name(member.ty),
                cell(member.array_stride),
                cell(member.matrix_stride),
                flags([(is_row_major, "row_major"), (non_writable, "non_writable"), (non_readable, "non_readable")]),
            ]
        });
        let heading = "offset size name type array-stride matrix-stride notes";
        page.table(format_args!("struct {}", self.type_name(ty.id)), heading, members)
    }
}

impl Display for Pipeline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page { out, is_started: false };
        page.facts("pipeline", [("stages", self.stages.to_string())])?;
        for set in &self.sets {
            let bindings = set.bindings.iter().map(|binding| {
                let (size, access) = (cell(binding.block_size), access(binding.access));
                row![binding.binding, binding.name, binding.kind, count(binding.count), binding.stages, size, access]
            });
            page.table(format_args!("set {}", set.set), "binding name kind count stages size access", bindings)?;
        }
        let ranges = self.push_constants.iter().map(|range| row![range.offset, range.size, range.stages]);
        page.table("push constant ranges", "offset size stages", ranges)?;
        let attributes = self.vertex_attributes.iter().map(|input| row![input.location, input.name, input.format]);
        page.table("vertex attributes", "location name format", attributes)
    }
}
