//! The extensions, features and properties of Vulkan's registry, as positions in the generated tables.
#![cfg_attr(not(feature = "json"), allow(dead_code, reason = "only the reader of profiles uses some of the tables"))]

use crate::ApiVersion;
use crate::generated::tables::{CONSTANTS, EXTENSIONS, FEATURES, MEMBERS, NAMES, PROPERTIES, STRUCTS};
use std::fmt;

/// A device extension. Its constants have Vulkan's names, such as `DeviceExtension::VK_KHR_ray_query`.
///
/// ```
/// # use spirvkit_profile::{ApiVersion, DeviceExtension};
/// let extension = DeviceExtension::from_name("VK_KHR_spirv_1_4").unwrap();
/// assert_eq!((extension.least_version(), extension.promoted_to()), (ApiVersion::V1_1, Some(ApiVersion::V1_2)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceExtension(pub(crate) u16);

/// A feature, whichever structs report it. Its constants have Vulkan's names, such as `Feature::shaderFloat64`. Where
/// two extensions use one name, the older has its vendor's tag as well, as in `Feature::meshShaderNV`.
///
/// ```
/// # use spirvkit_profile::{ApiVersion, Feature};
/// let feature = Feature::in_struct("VkPhysicalDeviceVulkan12Features", "shaderInt8").unwrap();
/// assert_eq!(feature, Feature::shaderInt8);
/// assert_eq!(feature.structure(), "VkPhysicalDeviceShaderFloat16Int8Features");
/// assert_eq!(feature.core_since(), Some(ApiVersion::V1_2));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub(crate) u16);

/// A limit or another numeric property, named like a [`Feature`]. Each element of an array and each side of an extent
/// is a property of its own, and the constant is for the first.
///
/// ```
/// # use spirvkit_profile::Property;
/// let depth = Property::maxComputeWorkGroupSize.components().last().unwrap();
/// assert_eq!(depth.name(), "maxComputeWorkGroupSize[2]");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Property(pub(crate) u16);

/// The start and length of a name in [`NAMES`].
#[derive(Clone, Copy)]
pub(crate) struct Name(pub u32, pub u8);

impl Name {
    fn text(self) -> &'static str {
        &NAMES[self.0 as usize..][..self.1.into()]
    }
}

pub(crate) struct ExtensionRow {
    name: Name,
    least_version: ApiVersion,
    promoted_to: Option<ApiVersion>,
}

/// Where a feature or a property comes from.
pub(crate) struct Source {
    name: Name,
    structure: Name,
    core_since: Option<ApiVersion>,
    extension: Option<DeviceExtension>,
}

/// What kind of value a property has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Real,
    Boolean,
    Flags,
    Enumerant,
}

/// Which values of a property allow more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Better {
    Larger,
    Smaller,
    MoreBits,
    Neither,
}

pub(crate) struct PropertyRow {
    source: Source,
    kind: Kind,
    better: Better,
    /// How many components of its array or extent there are from this one on.
    components: u8,
}

/// What a member of a struct reports.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Feature(Feature),
    Property(Property),
}

pub(crate) struct MemberRow {
    name: Name,
    slot: Slot,
}

/// One name of a struct. The rows are sorted by name.
pub(crate) struct StructRow {
    name: Name,
    extension: Option<DeviceExtension>,
    first_member: u16,
    member_count: u16,
}

impl ExtensionRow {
    pub(crate) const fn new(name: Name, least_version: ApiVersion, promoted_to: Option<ApiVersion>) -> Self {
        Self { name, least_version, promoted_to }
    }
}

impl Source {
    pub(crate) const fn new(
        name: Name,
        structure: Name,
        core_since: Option<ApiVersion>,
        extension: Option<DeviceExtension>,
    ) -> Self {
        Self { name, structure, core_since, extension }
    }

    /// The oldest version of Vulkan on which a device can have it.
    pub(crate) fn least_version(&self) -> ApiVersion {
        self.core_since
            .into_iter()
            .chain(self.extension.map(DeviceExtension::least_version))
            .min()
            .unwrap_or(ApiVersion::V1_0)
    }

    /// The extension that a device of `version` needs in order to have it.
    pub(crate) fn extension_on(&self, version: ApiVersion) -> Option<DeviceExtension> {
        self.extension.filter(|_| self.core_since.is_none_or(|since| version < since))
    }
}

impl PropertyRow {
    pub(crate) const fn new(source: Source, kind: Kind, better: Better, components: u8) -> Self {
        Self { source, kind, better, components }
    }
}

impl MemberRow {
    pub(crate) const fn new(name: Name, slot: Slot) -> Self {
        Self { name, slot }
    }
}

impl StructRow {
    pub(crate) const fn new(
        name: Name,
        extension: Option<DeviceExtension>,
        first_member: u16,
        member_count: u16,
    ) -> Self {
        Self { name, extension, first_member, member_count }
    }

    fn member(&self, name: &str) -> Option<Slot> {
        let members = &MEMBERS[self.first_member.into()..][..self.member_count.into()];
        members.iter().find(|member| member.name.text() == name).map(|member| member.slot)
    }
}

impl Slot {
    pub(crate) fn in_struct(structure: &str, member: &str) -> Option<Self> {
        STRUCTS[STRUCTS.binary_search_by_key(&structure, |row| row.name.text()).ok()?].member(member)
    }

    /// The member of this name in any struct that `extension` provides.
    pub(crate) fn of_extension(extension: DeviceExtension, member: &str) -> Option<Self> {
        STRUCTS.iter().filter(|row| row.extension == Some(extension)).find_map(|row| row.member(member))
    }
}

/// The value of an enumerant or a flag bit that some property can have.
pub(crate) fn constant_named(name: &str) -> Option<i64> {
    Some(CONSTANTS[CONSTANTS.binary_search_by_key(&name, |(name, _)| name.text()).ok()?].1)
}

/// The name of the constant with this value, among those that start with `prefix`. Khronos's own names come first.
pub(crate) fn name_of_constant(prefix: &str, value: i64) -> Option<&'static str> {
    let names = CONSTANTS.iter().filter(|(_, own)| *own == value).map(|(name, _)| name.text());
    names.filter(|name| name.starts_with(prefix)).min_by_key(|name| (name.ends_with("_NV"), name.len()))
}

impl DeviceExtension {
    /// Every device extension of the registry, sorted by name.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..EXTENSIONS.len() as u16).map(Self)
    }

    /// The extension of this name, if the registry has it.
    pub fn from_name(name: &str) -> Option<Self> {
        EXTENSIONS.binary_search_by_key(&name, |row| row.name.text()).ok().map(|index| Self(index as u16))
    }

    /// Its name, such as `VK_KHR_ray_query`.
    pub fn name(self) -> &'static str {
        EXTENSIONS[usize::from(self.0)].name.text()
    }

    /// The oldest version of Vulkan on which a device can have it.
    pub fn least_version(self) -> ApiVersion {
        EXTENSIONS[usize::from(self.0)].least_version
    }

    /// The version of Vulkan that took it into the core, if one has.
    pub fn promoted_to(self) -> Option<ApiVersion> {
        EXTENSIONS[usize::from(self.0)].promoted_to
    }
}

/// Writes what features and properties have in common.
macro_rules! device_member {
    ($ty:ident, $table:ident, $source:expr) => {
        impl $ty {
            pub(crate) fn source(self) -> &'static Source {
                $source(&$table[usize::from(self.0)])
            }

            /// All that the registry has.
            pub fn all() -> impl ExactSizeIterator<Item = Self> {
                (0..$table.len() as u16).map(Self)
            }

            /// What `member` of the struct `structure` reports. The struct may have any of its names.
            pub fn in_struct(structure: &str, member: &str) -> Option<Self> {
                if let Slot::$ty(found) = Slot::in_struct(structure, member)? { Some(found) } else { None }
            }

            /// Its name as a member of a struct.
            pub fn name(self) -> &'static str {
                self.source().name.text()
            }

            /// The struct that reports it on most versions of Vulkan.
            pub fn structure(self) -> &'static str {
                self.source().structure.text()
            }

            /// The first version of Vulkan that reports it without an extension.
            pub fn core_since(self) -> Option<ApiVersion> {
                self.source().core_since
            }

            /// The extension that provides it where the core does not.
            pub fn extension(self) -> Option<DeviceExtension> {
                self.source().extension
            }
        }
    };
}

device_member!(Feature, FEATURES, std::convert::identity);
device_member!(Property, PROPERTIES, |row: &'static PropertyRow| &row.source);

impl Property {
    /// Itself, and then the later elements of its array or sides of its extent.
    pub fn components(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        (self.0..self.0 + u16::from(PROPERTIES[usize::from(self.0)].components)).map(Self)
    }

    pub(crate) fn kind(self) -> Kind {
        PROPERTIES[usize::from(self.0)].kind
    }

    pub(crate) fn better(self) -> Better {
        PROPERTIES[usize::from(self.0)].better
    }

    /// `value` as Vulkan would write it: `true`, a number, or the names of its constants for the properties that
    /// shaders depend on.
    pub fn describe(self, value: i64) -> String {
        let prefix = match self.kind() {
            Kind::Boolean => return (value != 0).to_string(),
            _ if self.name().ends_with("Stages") => "VK_SHADER_STAGE_",
            _ if self == Self::subgroupSupportedOperations => "VK_SUBGROUP_FEATURE_",
            _ if self.name().ends_with("Independence") => "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_",
            _ => return value.to_string(),
        };
        let name = |value: i64| name_of_constant(prefix, value).map_or_else(|| format!("{value:#x}"), str::to_owned);
        if self.kind() != Kind::Flags || value == 0 {
            return name(value);
        }
        (0..32).map(|bit| value & 1 << bit).filter(|&bit| bit != 0).map(name).collect::<Vec<_>>().join(" | ")
    }
}

macro_rules! print_as_name {
    ($($ty:ident),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

print_as_name!(DeviceExtension, Feature, Property);
