//! Writes the driver's entry points, and the table in which the loader looks them up.
//!
//! An entry point turns its raw parameters into safe ones and calls the function of its name in `api`, so a command
//! that is offered but not implemented does not compile.
//!
//! | Parameter | What the function gets |
//! |---|---|
//! | The first handle | A reference to its object, or for `vkCmd*` the command buffer's recorder |
//! | Another handle | Its object |
//! | A count and a `const` pointer | A slice |
//! | A pointer to one result | Nothing: it returns the result. For a struct with a chain, an `Output` |
//! | A pointer to a count and to results | A `Listing` |
//! | A pointer that the registry does not describe | That pointer; the function is unsafe, and is in `ffi` |

use super::offer::{self, Treatment};
use super::{Interface, field_name, plain_name};
use crate::vulkan::registry::{Command, Member};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const HEADER: &str = "#![allow(unsafe_code, unused_unsafe, unused_variables)]
#![allow(clippy::all, clippy::undocumented_unsafe_blocks)]

// Each function relies on what Vulkan demands of its caller: the pointers are as the specification says.

use crate::api;
use crate::commands::record;
use crate::failure::Failure;
use crate::ffi::loader::{EntryPoint, Level, Provider};
use crate::ffi::{Listing, Output, answer, bytes, given, given_slice, put, required, room, slice, status, text};
use crate::objects::{self, Placeholder, Resolve};
use ash::vk;
use spirvkit_profile::{ApiVersion, DeviceExtension};
use std::ffi::{c_char, c_void};
";

pub(super) fn commands(interface: &Interface<'_>) -> Result<String> {
    let registry = interface.registry;
    let mut providers: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    // Each command with the name by which the offered interface first has it.
    let mut offered: Vec<(&str, &Command)> = Vec::new();
    for block in &interface.blocks {
        let provider = match Interface::version_of(block) {
            Some((major, minor)) => format!("Provider::Core(ApiVersion::V{major}_{minor})"),
            None if registry.extensions.iter().any(|it| it.name == block.provider && it.is_for_devices) => {
                format!("Provider::Extension(DeviceExtension::{})", block.provider)
            }
            None => "Provider::Instance".to_owned(),
        };
        for name in &block.commands {
            providers.entry(name).or_default().insert(provider.clone());
            let command = registry.commands.get(registry.resolve(name)).with_context(|| format!("no {name}"))?;
            if !offered.iter().any(|(_, known)| std::ptr::eq(*known, command)) {
                offered.push((name, command));
            }
        }
    }

    let mut out = HEADER.to_owned();
    writeln!(
        out,
        "\n/// Sorted by name.\npub(crate) static ENTRY_POINTS: [EntryPoint; {}] = unsafe {{ [",
        providers.len()
    )?;
    for (name, providers) in providers {
        let (first_name, command) =
            offered.iter().find(|(own, _)| registry.resolve(own) == registry.resolve(name)).context("not offered")?;
        let level = match command.parameters[0].ty.as_str() {
            "VkDevice" | "VkQueue" | "VkCommandBuffer" => "Device",
            "VkPhysicalDevice" => "PhysicalDevice",
            _ => "Instance",
        };
        let providers = Vec::from_iter(providers).join(", ");
        // The cast checks the signature against that of `ash`.
        let function = format!("{} as vk::PFN_{first_name} as *const ()", function_name(first_name));
        writeln!(out, "    EntryPoint::new({name:?}, Level::{level}, &[{providers}], {function}),")?;
    }
    writeln!(out, "] }};")?;
    for (name, command) in offered {
        out += &Thunk { interface, name, command }.text().with_context(|| format!("cannot write {name}"))?;
    }
    Ok(out)
}

/// `vkCmdSetLogicOpEXT` is `cmd_set_logic_op`.
fn function_name(command: &str) -> String {
    field_name(command.trim_start_matches("vk").trim_end_matches("KHR").trim_end_matches("EXT"))
}

/// The entry point of one command.
struct Thunk<'a> {
    interface: &'a Interface<'a>,
    name: &'a str,
    command: &'a Command,
}

impl Thunk<'_> {
    fn text(&self) -> Result<String> {
        let Command { parameters, result } = self.command;
        let declared: Vec<_> =
            parameters.iter().map(|it| format!("{}: {}", plain_name(&it.name), self.raw_type(it))).collect();
        let (returns, guard) = match result.as_str() {
            "void" => (String::new(), "answer"),
            "VkResult" => (" -> vk::Result".to_owned(), "status"),
            other => (format!(" -> {}", self.interface.rust_type(other)), "answer"),
        };
        let (name, function, declared, body) = (self.name, function_name(self.name), declared.join(", "), self.body()?);
        Ok(format!(
            "\nunsafe extern \"system\" fn {function}({declared}){returns} {{\n    {guard}({name:?}, || unsafe {{ {body} }})\n}}\n"
        ))
    }

    fn raw_type(&self, parameter: &Member) -> String {
        let ty = self.interface.rust_type(&parameter.ty);
        let pointer = if parameter.is_const { "*const " } else { "*mut " };
        match parameter.dimensions.trim_matches(['[', ']']) {
            "" => pointer.repeat(parameter.indirections) + &ty,
            length => format!("{pointer}[{ty}; {length}]"),
        }
    }

    fn body(&self) -> Result<String> {
        let parameters = &self.command.parameters;
        let from_end = |back: usize| plain_name(&parameters[parameters.len() - 1 - back].name);
        let call = match offer::treatment(self.name) {
            Treatment::Call => self.call()?,
            Treatment::Destroy => format!("objects::destroy({})", from_end(1)),
            Treatment::Placeholder => format!("put({}, objects::create(Placeholder))", from_end(0)),
            Treatment::NoEffect => return Ok("Ok(Default::default())".to_owned()),
            Treatment::One => "Ok(1)".to_owned(),
            Treatment::EmptyList => format!("put({}, 0)", from_end(1)),
            Treatment::Refuse(feature) => format!("Err(Failure::lacking({feature:?}))"),
        };
        Ok(match self.name.starts_with("vkCmd") {
            true => format!("record(command_buffer, {:?}, |recorder| {call})", self.name),
            false => call,
        })
    }

    fn call(&self) -> Result<String> {
        let (mut arguments, mut result) = (Vec::new(), None);
        for (position, parameter) in self.command.parameters.iter().enumerate() {
            let is_count = self.command.parameters.iter().any(|other| other.length == parameter.name);
            let is_output = parameter.is_pointer && !parameter.is_const;
            if is_count || offer::UNUSED_TYPES.split_whitespace().any(|ty| ty == parameter.ty) {
                continue;
            } else if !is_output {
                arguments.push(self.input(parameter, position == 0));
            } else if let Some(output) = self.output(parameter)? {
                arguments.push(output);
            } else {
                result = Some(plain_name(&parameter.name));
            }
        }
        let call = format!("api::{}({})", function_name(self.name), arguments.join(", "));
        Ok(result.map_or(call.clone(), |pointer| format!("put({pointer}, {call}?)")))
    }

    /// The expression for the length of an array. `pInfo->count` is a member of another parameter.
    fn length(parameter: &Member) -> String {
        match parameter.length.split_once("->") {
            Some((structure, member)) => {
                format!("required({}.as_ref())?.{}", plain_name(structure), field_name(member))
            }
            None => plain_name(&parameter.length),
        }
    }

    fn input(&self, parameter: &Member, is_first: bool) -> String {
        let (name, is_handle) = (plain_name(&parameter.name), self.interface.registry.handles.contains(&parameter.ty));
        if !parameter.dimensions.is_empty() {
            return format!("*required({name}.as_ref())?");
        }
        match (parameter.indirections, parameter.length.as_str()) {
            (0, _) if is_first && self.name.starts_with("vkCmd") => "recorder".to_owned(),
            (0, _) if self.name == "vkDestroyDevice" || parameter.ty == "VkPrivateDataSlot" => name,
            (0, _) if is_handle && parameter.is_optional => format!("{name}.get_optional()?"),
            (0, _) if is_handle && is_first => format!("&*{name}.get()?"),
            (0, _) if is_handle => format!("{name}.get()?"),
            (0, _) if parameter.ty == "VkBool32" => format!("{name} != vk::FALSE"),
            (1, "null-terminated") => format!("text({name})"),
            (1, "") if self.interface.has_pointers(&parameter.ty) => format!("required(given({name}))?"),
            (1, "") if parameter.ty != "void" => format!("required({name}.as_ref())?"),
            (1, "") | (0, _) => name,
            (1, _) => format!("{}({name}, {})", self.interface.element(parameter).1, Self::length(parameter)),
            _ => format!("slice({name}, {})", Self::length(parameter)),
        }
    }

    /// The argument for an output, unless the function returns it.
    fn output(&self, parameter: &Member) -> Result<Option<String>> {
        let name = plain_name(&parameter.name);
        let pointer = if parameter.ty == "void" { format!("{name}.cast::<u8>()") } else { name.clone() };
        let count = self.command.parameters.iter().find(|other| other.name == parameter.length);
        Ok(match count {
            Some(count) if count.is_pointer => Some(format!("Listing::new({}, {pointer})?", plain_name(&count.name))),
            _ if !parameter.length.is_empty() => Some(format!("room({pointer}, {})?", Self::length(parameter))),
            _ if self.interface.has_pointers(&parameter.ty) => Some(format!("Output::new({name})")),
            _ => None,
        })
    }
}
