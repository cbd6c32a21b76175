//! Prints layouts as Rust.

use super::identifiers::Scope;
use super::layout::{Layouts, ModuleLayout};
use super::types::{Host, Number, Shape, Struct, Wrapper};
use spirvkit_core::Scalar;
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "// Written by `spirvkit reflect --format rust`.\n";
const DEFAULT: &str = "::core::default::Default";

/// Something that the first module which needs it defines, and the others import.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Struct(usize),
    Wrapper(Wrapper),
}

struct Printer<'a> {
    layouts: &'a Layouts,
    has_bytemuck: bool,
    /// The path of each item that has been defined, from another `mod`.
    paths: BTreeMap<Item, String>,
    /// The name of each struct in the current module.
    names: BTreeMap<usize, String>,
}

pub(super) fn source(layouts: &Layouts, has_bytemuck: bool) -> String {
    let mut printer = Printer { layouts, has_bytemuck, paths: BTreeMap::new(), names: BTreeMap::new() };
    if let [only] = &layouts.modules[..] {
        return HEADER.to_owned() + &printer.module(only, "");
    }
    let (mut text, mut names) = (HEADER.to_owned(), Scope::default());
    for module in &layouts.modules {
        let name = names.snake_case(module.name.as_bytes(), "shader");
        text += &format!("\npub mod {name} {{");
        text.extend(
            printer
                .module(module, &name)
                .lines()
                .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") }),
        );
        text += "}\n";
    }
    text
}

fn wrapper_name(wrapper: Wrapper) -> &'static str {
    if wrapper == Wrapper::Padded { "Padded" } else { "Unaligned" }
}

fn number_name(number: Number) -> String {
    let letter = match number.kind {
        Scalar::Float => 'f',
        Scalar::Signed => 'i',
        _ => 'u',
    };
    format!("{letter}{}", number.size * 8)
}

impl Printer<'_> {
    /// The items of one module, each after a blank line.
    fn module(&mut self, module: &ModuleLayout, path: &str) -> String {
        let mut text = String::new();
        let mut scope = Scope::default();
        for group in &module.constants {
            let stem = scope.upper_case(&group.name, &group.fallback);
            for (suffix, what, value) in &group.constants {
                text += &format!(
                    "\n/// The {what} of `{stem}`.\n#[allow(dead_code)]\npub const {stem}_{suffix}: u32 = {value};\n"
                );
            }
        }
        let mut scope = Scope::reserving(&["Self", wrapper_name(Wrapper::Padded), wrapper_name(Wrapper::Unaligned)]);
        let mut wrappers = BTreeSet::new();
        self.names.clear();
        for declared in &module.structs {
            let (name, layout) =
                (scope.camel_case(&declared.name, &declared.fallback()), &self.layouts.structs[declared.index]);
            text += &self.import(Item::Struct(declared.index), path, &name).unwrap_or_else(|| {
                format!(
                    "\n/// The struct `{}`, of {} bytes.\n{}",
                    declared.id,
                    layout.size,
                    self.definition(&name, layout)
                )
            });
            wrappers.extend(layout.fields.iter().flat_map(|field| field.host.wrappers()));
            self.names.entry(declared.index).or_insert(name);
        }
        for wrapper in wrappers {
            text += &self
                .import(Item::Wrapper(wrapper), path, wrapper_name(wrapper))
                .unwrap_or_else(|| self.wrapper(wrapper));
        }
        text
    }

    /// The import of an item as `name`, unless the module at `path` is the first to need it.
    fn import(&mut self, item: Item, path: &str, name: &str) -> Option<String> {
        let Some(known) = self.paths.get(&item) else {
            self.paths.insert(item, format!("super::{path}::{name}"));
            return None;
        };
        let renaming = if known.ends_with(&format!("::{name}")) { String::new() } else { format!(" as {name}") };
        Some(format!("\n#[allow(unused_imports)]\npub use {known}{renaming};\n"))
    }

    fn attributes(&self, packing: &str) -> String {
        let more = if self.has_bytemuck { ", ::bytemuck::Pod, ::bytemuck::Zeroable" } else { "" };
        format!("#[repr(C{packing})]\n#[derive(Clone, Copy, Debug, PartialEq{more})]")
    }

    fn definition(&self, name: &str, layout: &Struct) -> String {
        let (mut fields, mut zeros, mut checks) = (String::new(), String::new(), String::new());
        for (padding, field) in layout.padded_fields() {
            if !padding.is_empty() {
                let (start, bytes) = (padding.start, padding.end - padding.start);
                fields += &format!("    pub _pad{start}: [u8; {bytes}],\n");
                zeros += &format!("            _pad{start}: [0; {bytes}],\n");
            }
            fields.extend(field.notes.iter().map(|note| format!("    /// {note}\n")));
            fields += &format!("    pub {}: {},\n", field.name, self.type_name(&field.host));
            zeros += &format!("            {}: {},\n", field.name, self.zero(&field.host));
            checks += &format!("    assert!(::core::mem::offset_of!({name}, {}) == {});\n", field.name, field.offset);
        }
        let packing = if layout.is_packed { format!(", packed({})", layout.alignment) } else { String::new() };
        let (attributes, size) = (self.attributes(&packing), layout.size);
        // `Default` cannot be derived for an array of over 32 elements.
        format!(
            "{attributes}\npub struct {name} {{\n{fields}}}\n\n\
             const _: () = {{\n    assert!(::core::mem::size_of::<{name}>() == {size});\n{checks}}};\n\n\
             #[allow(clippy::derivable_impls)]\nimpl {DEFAULT} for {name} {{\n    fn default() -> Self {{\n        \
             Self {{\n{zeros}        }}\n    }}\n}}\n"
        )
    }

    fn wrapper(&self, wrapper: Wrapper) -> String {
        let is_packed = wrapper == Wrapper::Unaligned || self.layouts.has_packed_wrappers;
        let (attributes, name) = (self.attributes(if is_packed { ", packed" } else { "" }), wrapper_name(wrapper));
        format!(
            "\n/// An element of an array, and the bytes up to the next.\n{attributes}\n\
             pub struct {name}<T, const N: usize> {{\n    pub value: T,\n    pub _pad: [u8; N],\n}}\n\n\
             impl<T: {DEFAULT}, const N: usize> {DEFAULT} for {name}<T, N> {{\n    fn default() -> Self {{\n        \
             Self {{ value: T::default(), _pad: [0; N] }}\n    }}\n}}\n"
        )
    }

    fn type_name(&self, host: &Host) -> String {
        match &host.shape {
            Shape::Number(number) => number_name(*number),
            Shape::Vector { number, length, .. } => format!("[{}; {length}]", number_name(*number)),
            Shape::Padded(value, wrapper) => {
                format!("{}<{}, {}>", wrapper_name(*wrapper), self.type_name(value), host.size - value.size)
            }
            Shape::Array(element, length) => format!("[{}; {length}]", self.type_name(element)),
            Shape::Struct(index) => self.names[index].clone(),
        }
    }

    /// An expression for the value whose bytes are all zero.
    fn zero(&self, host: &Host) -> String {
        let zero = |number: &Number| if number.kind == Scalar::Float { "0.0" } else { "0" };
        match &host.shape {
            Shape::Number(number) => zero(number).to_owned(),
            Shape::Vector { number, length, .. } => format!("[{}; {length}]", zero(number)),
            Shape::Padded(value, wrapper) => {
                format!(
                    "{} {{ value: {}, _pad: [0; {}] }}",
                    wrapper_name(*wrapper),
                    self.zero(value),
                    host.size - value.size
                )
            }
            Shape::Array(element, length) => format!("[{}; {length}]", self.zero(element)),
            Shape::Struct(index) => format!("{}::default()", self.names[index]),
        }
    }
}
