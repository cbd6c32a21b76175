//! The generated part of the Vulkan driver: its entry points, its safe views of structs, and its tables of extensions,
//! features, properties and formats.

mod accessors;
mod commands;
mod offer;
mod tables;

use super::registry::{Block, Member, Registry, Version, version_named};
use anyhow::{Context, Result};
use heck::ToSnakeCase;

/// The path in the workspace and the body of each generated file.
pub(super) fn outputs(registry: &Registry) -> Result<Vec<(&'static str, String)>> {
    let interface = Interface::new(registry)?;
    Ok(vec![
        ("crates/vulkan/src/generated/accessors.rs", accessors::accessors(&interface)?),
        ("crates/vulkan/src/generated/commands.rs", commands::commands(&interface)?),
        ("crates/vulkan/src/generated/tables.rs", tables::tables(&interface)?),
        ("crates/amber/src/features/generated.rs", extension_names()),
    ])
}

/// The list by which Amber scripts get the extensions that programs do.
fn extension_names() -> String {
    let names: String = offer::extensions().map(|name| format!("    {name:?},\n")).collect();
    format!("/// The extensions of our Vulkan driver.\npub(super) const DRIVER_EXTENSIONS: &[&str] = &[\n{names}];\n")
}

/// The part of the registry that the driver offers.
struct Interface<'r> {
    registry: &'r Registry,
    /// Its blocks of requirements, those of the core first.
    blocks: Vec<&'r Block>,
}

impl<'r> Interface<'r> {
    fn new(registry: &'r Registry) -> Result<Self> {
        for name in offer::extensions() {
            registry.extensions.iter().find(|it| it.name == name).with_context(|| format!("there is no {name}"))?;
        }
        let is_offered = |name: &str| match version_named(name) {
            Some(version) => version <= offer::VERSION,
            None => offer::extensions().any(|offered| offered == name),
        };
        // No block that matters here has alternatives within parentheses.
        let holds = |depends: &str| {
            depends.is_empty() || depends.split(',').any(|all| all.trim_matches(['(', ')']).split('+').all(is_offered))
        };
        let blocks = registry.blocks.iter().filter(|block| is_offered(&block.provider) && holds(&block.depends));
        Ok(Self { registry, blocks: blocks.collect() })
    }

    /// The version of the core that a block belongs to, if it is not an extension's.
    fn version_of(block: &Block) -> Option<Version> {
        version_named(&block.provider)
    }

    /// The name by which the offered interface first has the type `name`, if it has it.
    fn offered_name(&self, name: &str) -> Option<&'r str> {
        let (wanted, mut types) = (self.registry.resolve(name), self.blocks.iter().flat_map(|block| &block.types));
        types.find(|own| self.registry.resolve(own) == wanted).map(String::as_str)
    }

    /// How Rust and `ash` spell a C type.
    fn rust_type(&self, name: &str) -> String {
        match name {
            "void" => "c_void".to_owned(),
            "char" => "c_char".to_owned(),
            "float" => "f32".to_owned(),
            "size_t" => "usize".to_owned(),
            "uint8_t" => "u8".to_owned(),
            "int32_t" => "i32".to_owned(),
            "uint32_t" => "u32".to_owned(),
            "uint64_t" => "u64".to_owned(),
            _ => {
                let name = self.offered_name(name).unwrap_or(name);
                format!("vk::{}", name.trim_start_matches("Vk").replace("FlagBits", "Flags"))
            }
        }
    }

    /// Whether a struct has a chain or another pointer, so that safe code sees it as `Given` or as an `Output`.
    fn has_pointers(&self, name: &str) -> bool {
        self.registry.struct_named(name).is_some_and(|it| {
            it.structure_type.is_some()
                || it.members.iter().any(|member| member.is_pointer || self.has_pointers(&member.ty))
        })
    }

    /// What safe code sees of the things that `pointer` points to, and the function of `ffi` that gives it `count` of
    /// them.
    fn element(&self, pointer: &Member) -> (String, &'static str) {
        match pointer.ty.as_str() {
            "void" => ("u8".to_owned(), "bytes"),
            name if self.has_pointers(name) => (format!("Given<{}>", self.rust_type(name)), "given_slice"),
            name => (self.rust_type(name), "slice"),
        }
    }
}

/// The name that `ash` gives to a member.
fn field_name(name: &str) -> String {
    if name == "type" { "ty".to_owned() } else { name.to_snake_case() }
}

/// The same without the letters that mark a pointer.
fn plain_name(name: &str) -> String {
    field_name(name).trim_start_matches("pp_").trim_start_matches("p_").to_owned()
}
