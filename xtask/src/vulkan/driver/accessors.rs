//! Writes a safe method on `Given` for each pointer in the structs that programs hand to the driver.
//!
//! The registry says which member counts each array. It marks the pointers that are valid only under some condition,
//! and those get no method: the driver's `ffi` module has them, each with its condition.

use super::{Interface, field_name, plain_name};
use crate::vulkan::registry::{Member, Struct};
use anyhow::Result;
use std::fmt::Write;

const HEADER: &str =
    "#![allow(dead_code, deprecated, mismatched_lifetime_syntaxes, unsafe_code, clippy::undocumented_unsafe_blocks)]

// Each method relies on what `Given` promises: its pointers are as the specification demands.

use crate::failure::Result;
use crate::ffi::{Given, bytes, given, given_slice, required, slice, strings, text};
use ash::vk;
use std::ffi::CStr;
";

pub(super) fn accessors(interface: &Interface<'_>) -> Result<String> {
    let mut out = HEADER.to_owned();
    let is_offered = |it: &&Struct| !it.is_returned_only && interface.offered_name(&it.name).is_some();
    for structure in interface.registry.structs.iter().filter(is_offered) {
        let methods: Vec<String> = structure.members.iter().filter_map(|member| method(interface, member)).collect();
        if !methods.is_empty() {
            writeln!(out, "\nimpl Given<{}<'_>> {{", interface.rust_type(&structure.name))?;
            methods.iter().try_for_each(|method| writeln!(out, "    {method}"))?;
            writeln!(out, "}}")?;
        }
    }
    Ok(out)
}

fn method(interface: &Interface<'_>, member: &Member) -> Option<String> {
    let (field, (element, of_many)) = (field_name(&member.name), interface.element(member));
    let is_given = interface.has_pointers(&member.ty);
    let (result, body) = match member.length.as_str() {
        _ if member.is_conditional => return None,
        _ if !member.is_pointer && is_given => (format!("&{element}"), format!("Given::new(&self.{field})")),
        _ if !member.is_pointer || !member.is_const => return None,
        "null-terminated" => ("&CStr".to_owned(), format!("text(self.{field})")),
        "" if is_given && member.is_optional => (format!("Option<&{element}>"), format!("given(self.{field})")),
        "" if is_given => (format!("Result<&{element}>"), format!("required(given(self.{field}))")),
        "" if member.ty != "void" => (format!("Option<&{element}>"), format!("self.{field}.as_ref()")),
        length if length.ends_with(",null-terminated") => {
            let count = field_name(length.trim_end_matches(",null-terminated"));
            ("Vec<&CStr>".to_owned(), format!("strings(self.{field}, self.{count})"))
        }
        length if !length.is_empty() && length.chars().all(char::is_alphanumeric) => {
            (format!("&[{element}]"), format!("{of_many}(self.{field}, self.{})", field_name(length)))
        }
        _ => return None,
    };
    // The builders of `ash` have the members' own names, but take the struct by value, so these come first.
    Some(format!("pub(crate) fn {}(&self) -> {result} {{ unsafe {{ {body} }} }}", plain_name(&member.name)))
}
