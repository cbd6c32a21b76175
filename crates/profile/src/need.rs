//! One thing that a module needs of a device, and whether a profile has it.

use crate::registry::Kind;
use crate::{ApiVersion, DeviceExtension, Feature, MatrixProduct, MatrixUse, Profile, Property, VectorProduct};
use spirvkit_core::{Place, either};
use std::fmt;

/// Something that a device has or lacks. It prints as "the feature `shaderInt8`".
///
/// See the [example of `Need`](crate::Need).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Enable {
    /// This version of Vulkan, or a later one.
    Version(ApiVersion),
    /// An extension.
    Extension(DeviceExtension),
    /// A feature.
    Feature(Feature),
    /// A property that has these bits. A Boolean that is true has bit 0.
    Flags(Property, u32),
    /// A property with any value but this enumerant.
    OtherThan(Property, u32),
    /// All of Vulkan, rather than what `VK_KHR_portability_subset` leaves of it.
    FullVulkan,
}

/// What a module needs of a device. It prints as "`maxComputeWorkGroupInvocations` to be at least 256".
///
/// ```
/// # use spirvkit_profile::{ApiVersion, Enable, Feature, Need, Profile};
/// let need = Need::AnyOf(&[Enable::Feature(Feature::shaderInt8), Enable::Version(ApiVersion::V1_4)]);
/// assert_eq!(need.to_string(), "the feature `shaderInt8` or Vulkan 1.4");
/// assert_eq!(Profile::new("old", ApiVersion::V1_0).meets(&need), Some(false));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Need {
    /// This.
    One(Enable),
    /// Any one of these.
    AnyOf(&'static [Enable]),
    /// A limit of at least this value.
    AtLeast(Property, i64),
    /// A limit of at most this value.
    AtMost(Property, i64),
    /// Some supported product in which such a cooperative matrix takes part.
    Matrix(MatrixUse),
    /// This product of cooperative matrices.
    MatrixProduct(MatrixProduct),
    /// Some supported product with cooperative vectors of this component.
    Vector(crate::ComponentKind),
    /// This product of a matrix and a cooperative vector.
    VectorProduct(VectorProduct),
    /// Something that no version or extension in the registry provides.
    Unregistered,
    /// The same, where one of the device's [unknown extensions](Profile::unknown_extensions) is named as if it did.
    NewerExtension,
}

/// A need, and what in a module has it.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirement {
    /// What is needed.
    pub need: Need,
    /// What needs it, as in "the capability `Float64`".
    pub reason: String,
    /// The instruction that needs it: the first, or for a limit the one that needs most.
    pub place: Option<Place>,
    /// The number of Vulkan's valid usage id that demands it, if one does.
    pub vuid: Option<u32>,
}

impl Enable {
    /// The oldest version of Vulkan on which a device can have it.
    pub fn least_version(self) -> ApiVersion {
        match self {
            Self::Version(version) => version,
            Self::Extension(extension) => extension.least_version(),
            Self::Feature(feature) => feature.source().least_version(),
            Self::Flags(property, _) | Self::OtherThan(property, _) => property.source().least_version(),
            Self::FullVulkan => ApiVersion::V1_0,
        }
    }
}

impl Need {
    /// The things of which a device must have one. There are none for a limit or a shape.
    pub fn alternatives(&self) -> &[Enable] {
        match self {
            Self::One(enable) => std::slice::from_ref(enable),
            Self::AnyOf(enables) => enables,
            _ => &[],
        }
    }
}

impl Profile {
    /// Whether it has `enable`.
    #[inline]
    pub fn has(&self, enable: Enable) -> bool {
        match enable {
            Enable::Version(version) => self.api_version >= version,
            Enable::Extension(extension) => self.has_extension(extension),
            Enable::Feature(feature) => self.has_feature(feature),
            Enable::Flags(property, bits) => self.limit(property) as u32 & bits == bits,
            Enable::OtherThan(property, value) => self.limit(property) != i64::from(value),
            Enable::FullVulkan => !self.has_extension(DeviceExtension::VK_KHR_portability_subset),
        }
    }

    /// Whether it meets `need`. There is no answer for a cooperative shape if it lists none, for a limit that it leaves
    /// out and Vulkan requires no value of, or for a [`Need::NewerExtension`].
    #[inline]
    pub fn meets(&self, need: &Need) -> Option<bool> {
        let matrices = || self.matrix_products.as_ref().map(|products| products.iter().filter(|it| self.can_use(it)));
        let vectors = || self.vector_products.as_ref().map(|products| products.iter());
        Some(match *need {
            Need::One(_) | Need::AnyOf(_) => need.alternatives().iter().any(|&enable| self.has(enable)),
            Need::AtLeast(property, value) => self.known_limit(property)? >= value,
            Need::AtMost(property, value) => self.known_limit(property)? <= value,
            Need::Matrix(matrix) => matrices()?.any(|product| product.takes(&matrix)),
            Need::MatrixProduct(wanted) => matrices()?.any(|product| product.covers(&wanted)),
            Need::Vector(component) => vectors()?.any(|product| product.has_component(component)),
            Need::VectorProduct(wanted) => vectors()?.any(|product| product.covers(&wanted)),
            Need::Unregistered => false,
            Need::NewerExtension => return None,
        })
    }
}

impl fmt::Display for Enable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Version(version) => write!(f, "Vulkan {version}"),
            Self::Extension(extension) => write!(f, "the extension `{extension}`"),
            Self::Feature(feature) => write!(f, "the feature `{feature}`"),
            Self::Flags(property, _) if property.kind() == Kind::Boolean => write!(f, "the property `{property}`"),
            Self::Flags(property, bits) => write!(f, "`{}` in `{property}`", property.describe(bits.into())),
            Self::OtherThan(property, value) => {
                write!(f, "a `{property}` other than `{}`", property.describe(value.into()))
            }
            Self::FullVulkan => f.write_str("a device without `VK_KHR_portability_subset`"),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(_) | Self::AnyOf(_) => {
                f.write_str(&either(&self.alternatives().iter().map(Enable::to_string).collect::<Vec<_>>()))
            }
            Self::AtLeast(property, value) => write!(f, "`{property}` to be at least {value}"),
            Self::AtMost(property, value) => write!(f, "`{property}` to be at most {value}"),
            Self::Matrix(matrix) => write!(f, "support for {matrix}"),
            Self::MatrixProduct(product) => write!(f, "support for {product}"),
            Self::Vector(component) => write!(f, "support for cooperative vectors of {component}"),
            Self::VectorProduct(product) => write!(f, "support for {product}"),
            Self::Unregistered | Self::NewerExtension => {
                f.write_str("an extension that is not in the Vulkan registry that spirvkit knows")
            }
        }
    }
}
