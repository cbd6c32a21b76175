//! Writes the tables of `spirvkit-profile`: device extensions, features and properties, the names by which a profile
//! gives them, and what allows each SPIR-V capability and extension.

use super::device_members::{self, DeviceMember};
use super::registry::{Enable, Member, Registry, Version};
use crate::grammar::Grammar;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fmt::Write;

const HEADER: &str = "#![allow(non_upper_case_globals, missing_docs)]

use crate::registry::{Better::*, ExtensionRow, Kind::*, MemberRow, Name, PropertyRow, Slot, Source, StructRow};
use crate::{ApiVersion, DeviceExtension, Enable, Feature, Property};
use spirvkit_core::grammar::{Capability, Extension};
";

/// The enums that the lists of cooperative matrices and vectors use, which no property does.
const FURTHER_ENUMS: [&str; 2] = ["VkComponentTypeKHR", "VkScopeKHR"];

struct Tables<'r> {
    registry: &'r Registry,
    out: String,
    /// Every name, once. The rows hold spans of it, which need no relocation when a program starts.
    names: String,
    spans: BTreeMap<String, usize>,
    /// For each name of a struct, what each of its members is.
    structs: BTreeMap<&'r str, Vec<(&'r str, String)>>,
    enums: Vec<&'r str>,
}

pub(super) fn tables(registry: &Registry, grammar: &Grammar) -> Result<String> {
    let mut tables = Tables {
        registry,
        out: HEADER.to_owned(),
        names: String::new(),
        spans: BTreeMap::new(),
        structs: BTreeMap::new(),
        enums: FURTHER_ENUMS.to_vec(),
    };
    tables.extensions()?;
    tables.features()?;
    tables.properties()?;
    tables.structs()?;
    tables.constants()?;
    let capabilities =
        &grammar.kinds.iter().find(|kind| kind.name == "Capability").context("no capabilities")?.enumerants;
    tables.enables("capability", "Capability", &registry.spirv_capabilities, |name| {
        let mut entries = capabilities.iter();
        entries.find(|it| it.name == name || it.aliases.iter().any(|alias| alias == name)).map(|it| it.name.clone())
    })?;
    let extensions = grammar.extension_entries();
    // The registry leaves out a provisional SPIR-V extension, whose Vulkan extension has the same name.
    let mut spirv_extensions = registry.spirv_extensions.clone();
    for entry in extensions.iter().filter(|entry| registry.spirv_extensions.iter().all(|(name, _)| *name != entry.name))
    {
        let namesake = registry.extensions.iter().find(|it| it.is_for_devices && it.name[2..] == entry.name[3..]);
        spirv_extensions.extend(namesake.map(|it| (entry.name.clone(), vec![Enable::Extension(it.name.clone())])));
    }
    tables.enables("extension", "Extension", &spirv_extensions, |name| {
        extensions.iter().any(|entry| entry.name == name).then(|| name.to_owned())
    })?;
    let lines: Vec<&str> = tables.names.as_bytes().chunks(112).map(str::from_utf8).collect::<Result<_, _>>()?;
    writeln!(tables.out, "\npub(crate) const NAMES: &str = \"\\\n    {}\";", lines.join("\\\n    "))?;
    Ok(tables.out)
}

fn version((major, minor): Version) -> String {
    format!("ApiVersion::V{major}_{minor}")
}

fn optional(value: Option<String>) -> String {
    value.map_or("None".to_owned(), |value| format!("Some({value})"))
}

/// What follows the name of each number in a property. It is empty for a string, a UUID or a pointer.
fn components(member: &Member) -> &'static [&'static str] {
    match (member.ty.as_str(), member.dimensions.as_str()) {
        _ if member.is_pointer => &[],
        ("VkExtent2D", "") => &[".width", ".height"],
        ("VkExtent3D", "") => &[".width", ".height", ".depth"],
        ("VkConformanceVersion", _) => &[],
        (_, "") => &[""],
        (_, "[2]") => &["[0]", "[1]"],
        (_, "[3]") => &["[0]", "[1]", "[2]"],
        _ => &[],
    }
}

impl<'r> Tables<'r> {
    fn name(&mut self, name: &str) -> String {
        let start = self.spans.entry(name.to_owned()).or_insert_with(|| {
            self.names += name;
            self.names.len() - name.len()
        });
        format!("Name({start}, {})", name.len())
    }

    fn table(&mut self, name: &str, row_type: &str, rows: &[String]) -> Result<()> {
        writeln!(self.out, "\npub(crate) static {name}: [{row_type}; {}] = [", rows.len())?;
        rows.iter().try_for_each(|row| writeln!(self.out, "    {row},"))?;
        Ok(writeln!(self.out, "];")?)
    }

    fn named_values(&mut self, ty: &str, constants: &[(String, usize)]) -> Result<()> {
        writeln!(self.out, "\nimpl {ty} {{")?;
        constants
            .iter()
            .try_for_each(|(name, index)| writeln!(self.out, "    pub const {name}: Self = Self({index});"))?;
        Ok(writeln!(self.out, "}}")?)
    }

    fn extensions(&mut self) -> Result<()> {
        let mut extensions: Vec<_> = self.registry.extensions.iter().filter(|it| it.is_for_devices).collect();
        extensions.sort_by_key(|extension| &extension.name);
        let (mut rows, mut constants) = (Vec::new(), Vec::new());
        for extension in extensions {
            constants.push((extension.name.clone(), rows.len()));
            let least = version(self.registry.least_version(&extension.name));
            let promoted = optional(extension.promoted_to.map(version));
            rows.push(format!("ExtensionRow::new({}, {least}, {promoted})", self.name(&extension.name)));
        }
        self.named_values("DeviceExtension", &constants)?;
        self.table("EXTENSIONS", "ExtensionRow", &rows)
    }

    /// Files `member` under each of its structs as `slot`, and returns its `Source`.
    fn source(&mut self, member: &DeviceMember<'r>, suffix: &str, slot: Option<String>) -> String {
        for (structure, declaration) in &member.homes {
            for name in device_members::names_of(self.registry, structure) {
                self.structs.entry(name).or_default().extend(slot.clone().map(|slot| (&*declaration.name, slot)));
            }
        }
        let (name, structure) = (self.name(&format!("{}{suffix}", member.name)), self.name(&member.homes[0].0.name));
        let extension = optional(member.extension.map(|name| format!("DeviceExtension::{name}")));
        format!("Source::new({name}, {structure}, {}, {extension})", optional(member.core_since.map(version)))
    }

    fn features(&mut self) -> Result<()> {
        let (mut rows, mut constants) = (Vec::new(), Vec::new());
        for feature in device_members::gather(self.registry, "VkPhysicalDeviceFeatures", "VkPhysicalDeviceFeatures2") {
            constants.push((feature.constant.clone(), rows.len()));
            rows.push(self.source(&feature, "", Some(format!("Feature(Feature::{})", feature.constant))));
        }
        self.named_values("Feature", &constants)?;
        self.table("FEATURES", "Source", &rows)
    }

    fn properties(&mut self) -> Result<()> {
        let registry = self.registry;
        let (mut rows, mut constants) = (Vec::new(), Vec::new());
        for property in device_members::gather(registry, "VkPhysicalDeviceLimits", "VkPhysicalDeviceProperties2") {
            let declaration = property.declaration;
            let ty = registry.resolve(&declaration.ty);
            let bits = registry.flag_bits.get(ty).map(|bits| registry.resolve(bits));
            self.enums.extend(bits.or(registry.enums.contains_key(ty).then_some(ty)));
            let kind = match ty {
                "VkBool32" => "Boolean",
                "float" => "Real",
                _ if bits.is_some() => "Flags",
                _ if registry.enums.contains_key(ty) => "Enumerant",
                _ => "Integer",
            };
            let suffixes = components(declaration);
            for (position, suffix) in suffixes.iter().enumerate() {
                let better = match declaration.limit_type.split(',').next() {
                    _ if matches!(kind, "Boolean" | "Flags") => "MoreBits",
                    Some("range") if position == 0 => "Smaller",
                    Some("max" | "bits" | "range") => "Larger",
                    Some("min") => "Smaller",
                    _ => "Neither",
                };
                let slot = (position == 0).then(|| format!("Property(Property::{})", property.constant));
                constants.extend((position == 0).then(|| (property.constant.clone(), rows.len())));
                let source = self.source(&property, suffix, slot);
                rows.push(format!("PropertyRow::new({source}, {kind}, {better}, {})", suffixes.len() - position));
            }
        }
        self.named_values("Property", &constants)?;
        self.table("PROPERTIES", "PropertyRow", &rows)
    }

    /// A struct has a row for each extension that provides it, since a report of a device names only the extension.
    fn structs(&mut self) -> Result<()> {
        let (mut struct_rows, mut member_rows) = (Vec::new(), Vec::new());
        let mut starts = BTreeMap::new();
        for (name, members) in self.structs.clone() {
            let start = *starts.entry(self.registry.resolve(name)).or_insert_with(|| {
                let rows =
                    members.iter().map(|(member, slot)| format!("MemberRow::new({}, Slot::{slot})", self.name(member)));
                member_rows.extend(rows);
                member_rows.len() - members.len()
            });
            let mut providers: Vec<_> = device_members::providers(self.registry, name).map(Some).collect();
            providers.dedup();
            for provider in if providers.is_empty() { vec![None] } else { providers } {
                let provider = optional(provider.map(|name| format!("DeviceExtension::{name}")));
                struct_rows.push(format!(
                    "StructRow::new({}, {provider}, {start}, {})",
                    self.name(name),
                    members.len()
                ));
            }
        }
        self.table("STRUCTS", "StructRow", &struct_rows)?;
        self.table("MEMBERS", "MemberRow", &member_rows)
    }

    /// The values of the enums and flags that properties have, sorted by name.
    fn constants(&mut self) -> Result<()> {
        let registry = self.registry;
        self.enums.sort_unstable();
        self.enums.dedup();
        let groups = self.enums.iter().filter_map(|&group| registry.enums.get(group));
        let values: BTreeMap<&String, &i64> = groups.flatten().collect();
        let rows: Vec<String> = values.iter().map(|(name, value)| format!("({}, {value})", self.name(name))).collect();
        self.table("CONSTANTS", "(Name, i64)", &rows)
    }

    /// Writes the function that says what allows each capability or extension that `constant_for` knows.
    fn enables(
        &mut self,
        noun: &str,
        ty: &str,
        all: &[(String, Vec<Enable>)],
        constant_for: impl Fn(&str) -> Option<String>,
    ) -> Result<()> {
        // The registry has a row for each alias of a capability, and names one feature in several structs.
        let mut arms: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (constant, enables) in all.iter().filter_map(|(name, enables)| Some((constant_for(name)?, enables))) {
            let arm = arms.entry(constant).or_default();
            for enable in enables {
                let text = self.enable(enable)?;
                arm.extend((!arm.contains(&text)).then_some(text));
            }
        }
        writeln!(
            self.out,
            "\npub(crate) fn enables_of_{noun}({noun}: {ty}) -> &'static [Enable] {{\n    match {noun} {{"
        )?;
        for (constant, enables) in arms {
            writeln!(self.out, "        {ty}::{constant} => &[{}],", enables.join(", "))?;
        }
        Ok(writeln!(self.out, "        _ => &[],\n    }}\n}}")?)
    }

    fn enable(&self, enable: &Enable) -> Result<String> {
        let slot = |structure: &str, member: &str| {
            let found =
                self.structs.get(structure).and_then(|members| members.iter().find(|(name, _)| *name == member));
            found.map(|(_, slot)| slot.as_str()).with_context(|| format!("{structure} has no member {member}"))
        };
        Ok(match enable {
            Enable::Version(number) => format!("Enable::Version({})", version(*number)),
            Enable::Extension(name) => format!("Enable::Extension(DeviceExtension::{name})"),
            Enable::Feature { structure, member } => format!("Enable::{}", slot(structure, member)?),
            Enable::Property { structure, member, value } => {
                let bits = self.registry.enums.values().find_map(|group| group.get(value));
                let bits = bits.with_context(|| format!("{value} has no value"))?;
                let property = slot(structure, member)?.trim_start_matches("Property(").trim_end_matches(')');
                format!("Enable::Flags({property}, {bits:#x})")
            }
        })
    }
}
