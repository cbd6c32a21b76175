//! Writes the driver's tables of extensions, features and formats, and the code that fills in its properties.

use super::{Interface, field_name, offer};
use crate::vulkan::device_members::{self, DeviceMember};
use crate::vulkan::registry::{Member, Struct};
use anyhow::{Context, Result};
use std::fmt::Write;

const HEADER: &str = "use crate::ffi::Output;
use crate::physical::formats::FormatRow;
use crate::physical::properties::value;
use ash::vk;
use spirvkit_profile::{DeviceExtension, Feature, Profile, Property};
";

pub(super) fn tables(interface: &Interface<'_>) -> Result<String> {
    let mut out = HEADER.to_owned();
    extensions(interface, &mut out)?;
    features(interface, &mut out)?;
    properties(interface, &mut out)?;
    formats(interface, &mut out)?;
    Ok(out)
}

fn extensions(interface: &Interface<'_>, out: &mut String) -> Result<()> {
    let offered = || interface.registry.extensions.iter().filter(|it| offer::extensions().any(|name| name == it.name));
    writeln!(out, "\n/// Each with its revision.\npub(crate) static INSTANCE_EXTENSIONS: &[(&str, u32)] = &[")?;
    for extension in offered().filter(|it| !it.is_for_devices) {
        writeln!(out, "    ({:?}, {}),", extension.name, extension.revision)?;
    }
    writeln!(
        out,
        "];\n\n/// Each with its revision.\npub(crate) static DEVICE_EXTENSIONS: &[(DeviceExtension, u32)] = &["
    )?;
    for extension in offered().filter(|it| it.is_for_devices) {
        writeln!(out, "    (DeviceExtension::{}, {}),", extension.name, extension.revision)?;
    }
    Ok(writeln!(out, "];")?)
}

/// The offered structs that can be in the chain of `head`.
fn chained<'r>(interface: &'r Interface<'_>, head: &'r str) -> impl Iterator<Item = &'r Struct> {
    let is_wanted =
        move |it: &&Struct| it.extends.iter().any(|name| name == head) && interface.offered_name(&it.name).is_some();
    interface.registry.structs.iter().filter(is_wanted)
}

/// The name of the constant for one member of a struct.
fn constant<'a>(all: &'a [DeviceMember<'_>], member: &Member) -> Result<&'a str> {
    let found = all.iter().find(|it| it.homes.iter().any(|(_, declaration)| std::ptr::eq(*declaration, member)));
    Ok(&found.with_context(|| format!("no device has {}", member.name))?.constant)
}

/// A struct of features is a row of Booleans, so it needs no type in `ash`.
fn features(interface: &Interface<'_>, out: &mut String) -> Result<()> {
    let registry = interface.registry;
    let all = device_members::gather(registry, "VkPhysicalDeviceFeatures", "VkPhysicalDeviceFeatures2");
    let list = |structure: &Struct| {
        let names = structure.members.iter().map(|member| Ok(format!("Feature::{}", constant(&all, member)?)));
        names.collect::<Result<Vec<_>>>().map(|names| names.join(", "))
    };
    let core = registry.struct_named("VkPhysicalDeviceFeatures").context("there are no core features")?;
    writeln!(out, "\n/// The members of `VkPhysicalDeviceFeatures`.")?;
    writeln!(out, "pub(crate) static CORE_FEATURES: [Feature; {}] = [{}];", core.members.len(), list(core)?)?;
    writeln!(out, "\n/// The members of each struct of features that can be in a chain.")?;
    writeln!(out, "pub(crate) static FEATURE_STRUCTS: &[(vk::StructureType, &[Feature])] = &[")?;
    writeln!(out, "    (vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, &CORE_FEATURES),")?;
    for structure in chained(interface, "VkPhysicalDeviceFeatures2") {
        let tag = structure.structure_type.as_ref().and_then(|name| registry.enums["VkStructureType"].get(name));
        let tag = tag.with_context(|| format!("{} has no structure type", structure.name))?;
        writeln!(out, "    (vk::StructureType::from_raw({tag}), &[{}]),", list(structure)?)?;
    }
    Ok(writeln!(out, "];")?)
}

/// Strings, identifiers and versions are not numbers of a profile, so the driver fills in those itself.
fn properties(interface: &Interface<'_>, out: &mut String) -> Result<()> {
    let registry = interface.registry;
    let all = device_members::gather(registry, "VkPhysicalDeviceLimits", "VkPhysicalDeviceProperties2");
    let assignments = |structure: &Struct, indent: &str| {
        let is_number = |it: &&Member| !it.dimensions.contains("VK_") && registry.struct_named(&it.ty).is_none();
        let lines = structure.members.iter().filter(is_number).map(|member| {
            let mut value = format!("value(profile, Property::{})", constant(&all, member)?);
            if registry.flag_bits.contains_key(&member.ty) || registry.enums.contains_key(&member.ty) {
                value = format!("{}::from_raw({value})", interface.rust_type(&member.ty));
            }
            Ok(format!("{indent}it.{} = {value};\n", field_name(&member.name)))
        });
        lines.collect::<Result<String>>()
    };
    let limits = registry.struct_named("VkPhysicalDeviceLimits").context("there are no limits")?;
    writeln!(out, "\npub(crate) fn fill_limits(it: &mut vk::PhysicalDeviceLimits, profile: &Profile) {{")?;
    writeln!(out, "{}}}", assignments(limits, "    ")?)?;
    writeln!(out, "\npub(crate) fn fill_properties(output: &mut Output<'_>, profile: &Profile) {{")?;
    for structure in chained(interface, "VkPhysicalDeviceProperties2") {
        let (ty, lines) = (interface.rust_type(&structure.name), assignments(structure, "        ")?);
        writeln!(out, "    output.fill(|it: &mut {ty}| {{\n{lines}    }});")?;
    }
    Ok(writeln!(out, "}}")?)
}

fn formats(interface: &Interface<'_>, out: &mut String) -> Result<()> {
    let registry = interface.registry;
    writeln!(out, "\n/// The formats that have one plane.\npub(crate) static FORMATS: &[FormatRow] = &[")?;
    for format in registry.formats.iter().filter(|format| !format.is_for_video) {
        let Some(number) = registry.enums["VkFormat"].get(&format.name) else { continue };
        let is_offered = interface.blocks.iter().any(|block| block.enums.contains(&format.name));
        if is_offered || *number < 1_000_000_000 {
            writeln!(
                out,
                "    FormatRow {{ format: vk::Format::{}, channels: {}, is_packed: {}, has_spirv_name: {} }},",
                format.name.trim_start_matches("VK_FORMAT_").to_uppercase(),
                format.channels,
                format.is_packed,
                format.has_spirv_name,
            )?;
        }
    }
    Ok(writeln!(out, "];")?)
}
