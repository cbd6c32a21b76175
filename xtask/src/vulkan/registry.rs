//! Reads Vulkan's registry, `vk.xml`, into plain data. Whatever is only for Vulkan SC, or disabled, is left out.
//!
//! A generator that needs more of the registry adds a field here, and reads it with [`children`].

use anyhow::{Context, Result};
use roxmltree::{Document, Node};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A major and a minor version of Vulkan.
pub(crate) type Version = (u8, u8);

pub(crate) struct Registry {
    /// The lines of the copyright notice.
    pub notice: Vec<String>,
    /// The structs that are not aliases, in the registry's order.
    pub structs: Vec<Struct>,
    /// The type that each alias of a type or a command stands for.
    pub aliases: BTreeMap<String, String>,
    /// The values of each enum or set of flag bits, with those that versions and extensions add.
    pub enums: BTreeMap<String, BTreeMap<String, i64>>,
    /// The enum that has the bits of each flags type.
    pub flag_bits: BTreeMap<String, String>,
    /// The version whose core first has each type.
    pub core_types: BTreeMap<String, Version>,
    pub extensions: Vec<Extension>,
    /// What each version and extension requires, with those of the versions first.
    pub blocks: Vec<Block>,
    pub handles: BTreeSet<String>,
    /// The commands that are not aliases.
    pub commands: BTreeMap<String, Command>,
    pub formats: Vec<Format>,
    /// For each SPIR-V extension, the ways in which a device can allow it.
    pub spirv_extensions: Vec<(String, Vec<Enable>)>,
    /// For each SPIR-V capability, the ways in which a device can allow it.
    pub spirv_capabilities: Vec<(String, Vec<Enable>)>,
}

pub(crate) struct Struct {
    pub name: String,
    /// The structs whose `pNext` chain it can be in.
    pub extends: Vec<String>,
    /// The name of its `VkStructureType`, if it has one.
    pub structure_type: Option<String>,
    /// Whether only a driver fills it in.
    pub is_returned_only: bool,
    /// Its members, without `sType` and `pNext`.
    pub members: Vec<Member>,
}

/// A member of a struct, or a parameter of a command.
pub(crate) struct Member {
    pub name: String,
    pub ty: String,
    /// What follows the name, such as `[3]`; empty for a single value.
    pub dimensions: String,
    pub is_pointer: bool,
    pub indirections: usize,
    pub is_const: bool,
    /// What says how many elements it points to, such as the name of another member; empty for one.
    pub length: String,
    pub is_optional: bool,
    /// Whether it has to be valid only under a condition that the registry does not give.
    pub is_conditional: bool,
    /// For a limit, how two devices compare, such as `max` or `min,pot`.
    pub limit_type: String,
}

pub(crate) struct Extension {
    pub name: String,
    pub is_for_devices: bool,
    pub revision: i64,
    pub promoted_to: Option<Version>,
    /// Versions and extensions, joined by `+` for "and" and `,` for "or", with parentheses.
    pub depends: String,
    /// The types that it provides.
    pub types: Vec<String>,
}

/// One `require` element.
pub(crate) struct Block {
    /// The name of its version or extension.
    pub provider: String,
    /// What else it needs, as in [`Extension::depends`].
    pub depends: String,
    pub types: Vec<String>,
    pub enums: Vec<String>,
    pub commands: Vec<String>,
}

pub(crate) struct Command {
    pub result: String,
    pub parameters: Vec<Member>,
}

pub(crate) struct Format {
    pub name: String,
    pub channels: usize,
    pub is_packed: bool,
    pub has_spirv_name: bool,
    /// Whether it has luma and chroma.
    pub is_for_video: bool,
}

#[derive(Clone)]
pub(crate) enum Enable {
    Version(Version),
    Extension(String),
    Feature { structure: String, member: String },
    Property { structure: String, member: String, value: String },
}

/// Whether the list of APIs in `attribute`, if `node` has one, includes Vulkan itself.
fn is_for_vulkan(node: Node, attribute: &str) -> bool {
    node.attribute(attribute).is_none_or(|apis| apis.split(',').any(|api| api == "vulkan"))
}

/// The children of `node` with this tag that are for Vulkan itself.
pub(crate) fn children<'a, 'x>(node: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children()
        .filter(move |it| it.has_tag_name(tag) && is_for_vulkan(*it, "api") && is_for_vulkan(*it, "supported"))
}

/// The version in a name such as `VK_VERSION_1_2` or `VK_COMPUTE_VERSION_1_2`.
pub(crate) fn version_named(name: &str) -> Option<Version> {
    let (major, minor) = name.split_once("_VERSION_")?.1.split_once('_')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn attribute(node: Node, name: &str) -> String {
    node.attribute(name).unwrap_or_default().to_owned()
}

fn child_text(node: Node, tag: &'static str) -> String {
    children(node, tag).next().and_then(|child| child.text()).unwrap_or_default().to_owned()
}

impl Registry {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let document = Document::parse(&text).with_context(|| format!("cannot parse {}", path.display()))?;
        let root = document.root_element();
        let within = |group, tag| children(root, group).flat_map(move |group| children(group, tag));
        let with_enables = |node: Node| (attribute(node, "name"), children(node, "enable").map(enable).collect());
        let mut registry = Self {
            notice: child_text(root, "comment").trim().lines().map(str::to_owned).collect(),
            structs: Vec::new(),
            aliases: BTreeMap::new(),
            enums: BTreeMap::new(),
            flag_bits: BTreeMap::new(),
            core_types: BTreeMap::new(),
            extensions: within("extensions", "extension").map(extension).collect(),
            blocks: children(root, "feature").chain(within("extensions", "extension")).flat_map(blocks).collect(),
            handles: BTreeSet::new(),
            commands: BTreeMap::new(),
            formats: within("formats", "format").map(format).collect(),
            spirv_extensions: within("spirvextensions", "spirvextension").map(with_enables).collect(),
            spirv_capabilities: within("spirvcapabilities", "spirvcapability").map(with_enables).collect(),
        };
        within("types", "type").for_each(|node| registry.add_type(node));
        within("commands", "command").for_each(|node| registry.add_command(node));
        for version in children(root, "feature") {
            let number = version_named(&attribute(version, "name")).context("a version has no number")?;
            for name in required(version, "type").map(|node| attribute(node, "name")) {
                registry.core_types.entry(name).and_modify(|first| *first = number.min(*first)).or_insert(number);
            }
        }
        registry.add_enums(root);
        Ok(registry)
    }

    /// The type that `name` is, or is an alias of.
    pub(crate) fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |target| self.resolve(target))
    }

    pub(crate) fn struct_named(&self, name: &str) -> Option<&Struct> {
        let name = self.resolve(name);
        self.structs.iter().find(|structure| structure.name == name)
    }

    /// The oldest version of Vulkan on which the extension `name` can be.
    pub(crate) fn least_version(&self, name: &str) -> Version {
        let extension = self.extensions.iter().find(|extension| extension.name == name);
        version_named(name).or(extension.map(|it| self.least_version_of(&mut it.depends.as_str()))).unwrap_or((1, 0))
    }

    /// Evaluates a `depends` expression up to its end or a closing parenthesis. Its operators have equal precedence.
    fn least_version_of(&self, rest: &mut &str) -> Version {
        let (mut least, mut operator) = ((1, 0), '+');
        loop {
            let operand = if let Some(inner) = rest.strip_prefix('(') {
                *rest = inner;
                self.least_version_of(rest)
            } else {
                let (name, after) = rest.split_at(rest.find(['+', ',', ')']).unwrap_or(rest.len()));
                *rest = after;
                self.least_version(name)
            };
            least = if operator == '+' { least.max(operand) } else { least.min(operand) };
            let mut characters = rest.chars();
            operator = characters.next().unwrap_or(')');
            *rest = characters.as_str();
            if operator == ')' {
                return least;
            }
        }
    }

    fn add_command(&mut self, node: Node) {
        if let Some(prototype) = children(node, "proto").next().map(member) {
            let parameters = children(node, "param").map(member).collect();
            self.commands.insert(prototype.name, Command { result: prototype.ty, parameters });
        } else {
            self.aliases.insert(attribute(node, "name"), attribute(node, "alias"));
        }
    }

    fn add_type(&mut self, node: Node) {
        if let Some(target) = node.attribute("alias") {
            self.aliases.insert(attribute(node, "name"), target.to_owned());
        } else if node.attribute("category") == Some("handle") {
            self.handles.insert(child_text(node, "name"));
        } else if node.attribute("category") == Some("struct") {
            let members = children(node, "member").map(member).filter(|it| !["sType", "pNext"].contains(&&*it.name));
            self.structs.push(Struct {
                name: attribute(node, "name"),
                extends: attribute(node, "structextends").split_terminator(',').map(str::to_owned).collect(),
                structure_type: children(node, "member").find_map(|it| it.attribute("values")).map(str::to_owned),
                is_returned_only: node.attribute("returnedonly") == Some("true"),
                members: members.collect(),
            });
        } else if let (Some("bitmask"), Some(bits)) =
            (node.attribute("category"), node.attribute("requires").or(node.attribute("bitvalues")))
        {
            self.flag_bits.insert(child_text(node, "name"), bits.to_owned());
        }
    }

    fn add_enums(&mut self, root: Node) {
        let declared = children(root, "enums")
            .flat_map(|group| children(group, "enum").map(move |it| (it, attribute(group, "name"), group)));
        let providers =
            children(root, "feature").chain(children(root, "extensions").flat_map(|it| children(it, "extension")));
        let added = providers
            .flat_map(|provider| required(provider, "enum").map(move |it| (it, attribute(it, "extends"), provider)));
        let mut aliases = Vec::new();
        for (node, group, provider) in declared.chain(added) {
            let name = attribute(node, "name");
            if let Some(value) = enum_value(node, provider) {
                self.enums.entry(group).or_default().insert(name, value);
            } else if let Some(target) = node.attribute("alias") {
                aliases.push((group, name, target));
            }
        }
        for (group, name, target) in aliases {
            let values = self.enums.entry(group).or_default();
            if let Some(&value) = values.get(target) {
                values.insert(name, value);
            }
        }
    }
}

/// What the version or extension `provider` requires, of the things with this tag.
fn required<'a, 'x>(provider: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    children(provider, "require").flat_map(move |block| children(block, tag))
}

/// An extension's values lie in a block of a thousand that its number chooses.
fn enum_value(node: Node, provider: Node) -> Option<i64> {
    let number = |node: Node, name| node.attribute(name)?.parse::<i64>().ok();
    if let Some(offset) = number(node, "offset") {
        let extension = number(node, "extnumber").or(number(provider, "number"))?;
        let value = 1_000_000_000 + (extension - 1) * 1000 + offset;
        return Some(if node.has_attribute("dir") { -value } else { value });
    }
    let hexadecimal = || i64::from_str_radix(node.attribute("value")?.strip_prefix("0x")?, 16).ok();
    number(node, "bitpos").map(|position| 1 << position).or(number(node, "value")).or_else(hexadecimal)
}

fn member(node: Node) -> Member {
    let parts = node.children().filter(|part| !part.has_tag_name("comment"));
    let declaration: String = parts.filter_map(|part| part.text()).collect();
    Member {
        name: child_text(node, "name"),
        ty: child_text(node, "type"),
        dimensions: declaration.find('[').map_or("", |start| declaration[start..].trim()).to_owned(),
        is_pointer: declaration.contains('*'),
        indirections: declaration.matches('*').count(),
        is_const: declaration.trim_start().starts_with("const"),
        length: attribute(node, "len"),
        is_optional: attribute(node, "optional").starts_with("true"),
        is_conditional: node.has_attribute("noautovalidity"),
        limit_type: attribute(node, "limittype"),
    }
}

fn blocks(provider: Node) -> Vec<Block> {
    let names = |block, tag| children(block, tag).map(|it| attribute(it, "name")).collect();
    let read = |block| Block {
        provider: attribute(provider, "name"),
        depends: attribute(block, "depends"),
        types: names(block, "type"),
        enums: names(block, "enum"),
        commands: names(block, "command"),
    };
    children(provider, "require").map(read).collect()
}

fn format(node: Node) -> Format {
    Format {
        name: attribute(node, "name"),
        channels: children(node, "component").count(),
        is_packed: node.has_attribute("packed"),
        has_spirv_name: children(node, "spirvimageformat").next().is_some(),
        is_for_video: node.has_attribute("chroma"),
    }
}

fn extension(node: Node) -> Extension {
    let revision = required(node, "enum").find(|it| attribute(*it, "name").ends_with("_SPEC_VERSION"));
    Extension {
        name: attribute(node, "name"),
        is_for_devices: node.attribute("type") == Some("device"),
        revision: revision.and_then(|it| enum_value(it, node)).unwrap_or(1),
        promoted_to: node.attribute("promotedto").and_then(version_named),
        depends: attribute(node, "depends"),
        types: required(node, "type").map(|ty| attribute(ty, "name")).collect(),
    }
}

fn enable(node: Node) -> Enable {
    let text = |name| attribute(node, name);
    match node.attribute("version").and_then(version_named) {
        Some(version) => Enable::Version(version),
        None if node.has_attribute("extension") => Enable::Extension(text("extension")),
        None if node.has_attribute("feature") => Enable::Feature { structure: text("struct"), member: text("feature") },
        None => Enable::Property { structure: text("property"), member: text("member"), value: text("value") },
    }
}
