//! Prints layouts as a header for C11 and C++11.
//!
//! Neither language has a struct or an array of no bytes. So a run-time array is no field: it gets constants for its
//! offset and its stride, and a name for the type of its elements.

use super::identifiers::Scope;
use super::layout::{Declared, Layouts};
use super::types::{Host, Number, Shape, Wrapper};
use spirvkit_core::Scalar;
use std::collections::{BTreeMap, HashSet};

const HEADER: &str = "/* Written by `spirvkit reflect --format c`. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
";

struct Printer<'a> {
    layouts: &'a Layouts,
    prefix: &'a str,
    /// The names of types and of macros, which all modules share.
    types: Scope,
    macros: Scope,
    /// The name of each struct that has been printed.
    names: BTreeMap<usize, String>,
    /// The module that is being printed, and the shaders' names that earlier ones have used.
    module: &'a str,
    earlier_names: HashSet<&'a [u8]>,
    text: String,
}

pub(super) fn header(layouts: &Layouts, prefix: &str) -> String {
    let (types, macros) = (Scope::reserving(&["NULL", "EOF", "FILE", "NDEBUG"]), Scope::default());
    let mut printer = Printer {
        layouts,
        prefix,
        types,
        macros,
        names: BTreeMap::new(),
        module: "",
        earlier_names: HashSet::new(),
        text: HEADER.to_owned(),
    };
    let mut printed = HashSet::new();
    for module in &layouts.modules {
        printer.module = &module.name;
        for group in module.constants.iter().filter(|&group| printed.insert(group)) {
            let stem = printer.macros.upper_case(&printer.prefixed(&group.name, &group.fallback), &group.fallback);
            printer.text += "\n";
            printer
                .text
                .extend(group.constants.iter().map(|(suffix, _, value)| format!("#define {stem}_{suffix} {value}u\n")));
        }
        module.structs.iter().for_each(|declared| printer.add_struct(declared));
        let names = module.constants.iter().map(|it| &it.name).chain(module.structs.iter().map(|it| &it.name));
        printer.earlier_names.extend(names.map(Vec::as_slice));
    }
    printer.text
}

fn number_name(number: Number) -> String {
    match (number.kind, number.size) {
        (Scalar::Float, 4) => "float".to_owned(),
        (Scalar::Float, _) => "double".to_owned(),
        (Scalar::Signed, size) => format!("int{}_t", size * 8),
        (_, size) => format!("uint{}_t", size * 8),
    }
}

impl Printer<'_> {
    /// A name with the prefix, and with its module's name if an earlier module means something else by it.
    fn prefixed(&self, name: &[u8], fallback: &str) -> Vec<u8> {
        let name = if name.iter().any(u8::is_ascii_alphanumeric) { name } else { fallback.as_bytes() };
        let module = if self.earlier_names.contains(name) { self.module } else { "" };
        [self.prefix.as_bytes(), module.as_bytes(), name].join(&b'_')
    }

    fn add_struct(&mut self, declared: &Declared) {
        if self.names.contains_key(&declared.index) {
            return;
        }
        let (layout, fallback) = (&self.layouts.structs[declared.index], declared.fallback());
        let name = self.types.camel_case(&self.prefixed(&declared.name, &fallback), &fallback);
        let mut scope = Scope::default();
        let (mut fields, mut checks, mut arrays) = (String::new(), String::new(), String::new());
        for (padding, field) in layout.padded_fields() {
            if !padding.is_empty() {
                fields += &format!("    uint8_t _pad{}[{}];\n", padding.start, padding.end - padding.start);
            }
            let identifier = scope.c_field(&field.name);
            match &field.host.shape {
                _ if field.host.size > 0 => {
                    fields.extend(field.notes.iter().map(|note| format!("    /* {note} */\n")));
                    fields += &format!("    {};\n", self.declaration(&field.host, identifier.clone()));
                    checks += &format!(
                        "static_assert(offsetof({name}, {identifier}) == {}, \"{name}.{identifier}\");\n",
                        field.offset
                    );
                }
                Shape::Array(element, 0) if element.size > 0 => {
                    arrays += &self.run_time_array(&format!("{name}_{identifier}"), field.offset, element);
                }
                _ => {}
            }
        }
        if layout.size > 0 {
            let is_packed = layout.is_packed || layout.fields.iter().any(|field| is_unaligned(&field.host));
            self.text += "\n";
            self.text += &packed(is_packed, &format!("typedef struct {name} {{\n{fields}}} {name};\n"));
            self.text += &format!("static_assert(sizeof({name}) == {}, \"{name}\");\n{checks}", layout.size);
        }
        self.text += &arrays;
        self.names.insert(declared.index, name);
    }

    fn run_time_array(&mut self, name: &str, offset: u64, element: &Host) -> String {
        let stem = self.macros.upper_case(name.as_bytes(), "array");
        let name = self.types.camel_case(format!("{name}_element").as_bytes(), "Element");
        let definition =
            packed(is_unaligned(element), &format!("typedef {};\n", self.declaration(element, name.clone())));
        format!(
            "\n/* A run-time array. */\n#define {stem}_OFFSET {offset}u\n#define {stem}_STRIDE {}u\n{definition}\
             static_assert(sizeof({name}) == {stem}_STRIDE, \"{name}\");\n",
            element.size
        )
    }

    /// Declares `declarator` with a type.
    fn declaration(&self, host: &Host, declarator: String) -> String {
        match &host.shape {
            Shape::Number(number) => format!("{} {declarator}", number_name(*number)),
            Shape::Vector { number, length, .. } => format!("{} {declarator}[{length}]", number_name(*number)),
            Shape::Padded(value, _) => {
                let field =
                    if value.size == 0 { String::new() } else { self.declaration(value, "value".to_owned()) + "; " };
                format!("struct {{ {field}uint8_t _pad[{}]; }} {declarator}", host.size - value.size)
            }
            Shape::Array(element, length) => self.declaration(element, format!("{declarator}[{length}]")),
            Shape::Struct(index) => format!("{} {declarator}", self.names[index]),
        }
    }
}

fn is_unaligned(host: &Host) -> bool {
    host.wrappers().any(|wrapper| wrapper == Wrapper::Unaligned)
}

/// A definition, with no padding of the compiler's if `is_packed`.
fn packed(is_packed: bool, definition: &str) -> String {
    if is_packed { format!("#pragma pack(push, 1)\n{definition}#pragma pack(pop)\n") } else { definition.to_owned() }
}
