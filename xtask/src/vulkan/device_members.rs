//! Gathers the features and properties of a device from the structs that report them.
//!
//! One feature is often a member of several structs: that of its extension, and the `Vulkan12Features` or the like of
//! the version that adopted it. Those are one [`DeviceMember`]. Members that only share a name, such as `meshShader`
//! in the `NV` and `EXT` structs, stay apart.

use super::registry::{Member, Registry, Struct, Version};

pub(super) struct DeviceMember<'r> {
    pub name: String,
    /// A name for its constant that no other member has.
    pub constant: String,
    pub declaration: &'r Member,
    /// The structs that have it, each with its own declaration. The one that works on most versions comes first.
    pub homes: Vec<(&'r Struct, &'r Member)>,
    pub core_since: Option<Version>,
    /// The extension that provides it before that.
    pub extension: Option<&'r str>,
}

const VENDORS_BY_RANK: [&str; 3] = ["", "KHR", "EXT"];

fn vendor(name: &str) -> &str {
    &name[name.trim_end_matches(|letter: char| letter.is_ascii_uppercase()).len()..]
}

fn rank(name: &str) -> usize {
    VENDORS_BY_RANK.iter().position(|&tag| tag == vendor(name)).unwrap_or(VENDORS_BY_RANK.len())
}

/// Whether `structure` gathers what one version of Vulkan adopted.
fn is_of_version(structure: &Struct) -> bool {
    structure.name.starts_with("VkPhysicalDeviceVulkan1")
}

/// Vulkan 1.1's struct puts `subgroup` before the names that the subgroup struct has.
fn common_name(structure: &Struct, member: &Member) -> String {
    if structure.name == "VkPhysicalDeviceSubgroupProperties" && !member.name.starts_with("subgroup") {
        return format!("subgroup{}{}", member.name[..1].to_uppercase(), &member.name[1..]);
    }
    member.name.clone()
}

/// The device extensions that provide the type `name` under that very name.
pub(super) fn providers<'r>(registry: &'r Registry, name: &str) -> impl Iterator<Item = &'r str> {
    let providing =
        registry.extensions.iter().filter(move |it| it.is_for_devices && it.types.iter().any(|ty| ty == name));
    providing.map(|extension| extension.name.as_str())
}

/// The names of `structure`: its own, and then its aliases.
pub(super) fn names_of<'r>(registry: &'r Registry, structure: &'r Struct) -> impl Iterator<Item = &'r String> {
    std::iter::once(&structure.name)
        .chain(registry.aliases.keys().filter(|alias| registry.resolve(alias) == structure.name))
}

/// The members of the struct `first`, and of those that extend the struct `chain`.
pub(super) fn gather<'r>(registry: &'r Registry, first: &str, chain: &str) -> Vec<DeviceMember<'r>> {
    let is_provided =
        |it: &Struct| registry.core_types.contains_key(&it.name) || providers(registry, &it.name).next().is_some();
    let is_wanted = |it: &&Struct| it.name == first || (it.extends.iter().any(|name| name == chain) && is_provided(it));
    let mut structs: Vec<&Struct> = registry.structs.iter().filter(is_wanted).collect();
    structs.sort_by_key(|structure| (is_of_version(structure), rank(&structure.name)));
    let mut all: Vec<DeviceMember> = Vec::new();
    for structure in structs {
        for declaration in &structure.members {
            let name = common_name(structure, declaration);
            let namesake = all.iter().position(|known| known.name == name);
            let index = namesake.filter(|_| is_of_version(structure)).unwrap_or_else(|| {
                let constant = match namesake.map(|index| &all[index].homes[0].0.name) {
                    None => name.clone(),
                    Some(other) if vendor(other) != vendor(&structure.name) => {
                        format!("{name}{}", vendor(&structure.name))
                    }
                    Some(_) => format!("{name}In{}", structure.name.trim_start_matches("VkPhysicalDevice")),
                };
                let extensions = names_of(registry, structure).flat_map(|name| providers(registry, name));
                let extension =
                    extensions.min_by_key(|extension| rank(extension.split('_').nth(1).unwrap_or_default()));
                all.push(DeviceMember { name, constant, declaration, homes: Vec::new(), core_since: None, extension });
                all.len() - 1
            });
            let member = &mut all[index];
            member.homes.push((structure, declaration));
            member.core_since =
                member.core_since.into_iter().chain(registry.core_types.get(&structure.name).copied()).min();
        }
    }
    all
}
