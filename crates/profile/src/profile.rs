use crate::{ApiVersion, DeviceExtension, Feature, MatrixProduct, Property, VectorProduct};
use spirvkit_core::Target;

/// The value of a [`Property`]. A Boolean is 0 or 1, and an enumerant or a set of flags is its number.
///
/// See the [example of `Profile`](crate::Profile).
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum PropertyValue {
    /// Anything but a float.
    Integer(i128),
    /// A float.
    Real(f64),
}

impl From<i32> for PropertyValue {
    fn from(value: i32) -> Self {
        Self::Integer(value.into())
    }
}

impl From<i64> for PropertyValue {
    fn from(value: i64) -> Self {
        Self::Integer(value.into())
    }
}

impl From<f64> for PropertyValue {
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

/// What a device has, or what all the devices of a class have.
///
/// An extension or a feature that it does not list is absent. A limit that it does not list is the one that Vulkan
/// requires.
///
/// ```
/// # use spirvkit_profile::{ApiVersion, Feature, Profile, Property, PropertyValue};
/// let mut phone = Profile::new("phone", ApiVersion::V1_1);
/// phone.add_feature(Feature::shaderInt16);
/// phone.set(Property::maxComputeSharedMemorySize, 32768);
/// assert!(phone.has_feature(Feature::shaderInt16) && !phone.has_feature(Feature::shaderFloat64));
/// assert_eq!(phone.listed(Property::maxComputeSharedMemorySize), Some(PropertyValue::Integer(32768)));
/// assert_eq!(phone.listed(Property::maxComputeWorkGroupInvocations), None);
/// assert_eq!(phone.limit(Property::maxComputeWorkGroupInvocations), 128);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// What messages call it.
    pub name: String,
    /// Its version of Vulkan. An application that asks for an older one can lower it.
    pub api_version: ApiVersion,
    /// The names of its extensions that are newer than the registry that spirvkit was built from.
    pub unknown_extensions: Vec<String>,
    /// The products of cooperative matrices that it supports, if it says.
    pub matrix_products: Option<Vec<MatrixProduct>>,
    /// The products of a matrix and a cooperative vector that it supports, if it says.
    pub vector_products: Option<Vec<VectorProduct>>,
    // Each of these is indexed by the position in the registry's table.
    pub(crate) extensions: Vec<bool>,
    pub(crate) features: Vec<bool>,
    pub(crate) properties: Vec<Option<PropertyValue>>,
}

impl Profile {
    /// A device with no extension, no feature, and the limits that Vulkan requires.
    pub fn new(name: impl Into<String>, api_version: ApiVersion) -> Self {
        Self {
            name: name.into(),
            api_version,
            unknown_extensions: Vec::new(),
            matrix_products: None,
            vector_products: None,
            extensions: vec![false; DeviceExtension::all().len()],
            features: vec![false; Feature::all().len()],
            properties: vec![None; Property::all().len()],
        }
    }

    /// Lists `extension`.
    pub fn add_extension(&mut self, extension: DeviceExtension) {
        self.extensions[usize::from(extension.0)] = true;
    }

    /// Lists `feature`.
    pub fn add_feature(&mut self, feature: Feature) {
        self.features[usize::from(feature.0)] = true;
    }

    /// Lists `property` with this value.
    pub fn set(&mut self, property: Property, value: impl Into<PropertyValue>) {
        self.properties[usize::from(property.0)] = Some(value.into());
    }

    /// Whether it lists `extension`.
    #[inline]
    pub fn has_extension(&self, extension: DeviceExtension) -> bool {
        self.extensions[usize::from(extension.0)]
    }

    /// Whether it lists `feature`.
    #[inline]
    pub fn has_feature(&self, feature: Feature) -> bool {
        self.features[usize::from(feature.0)]
    }

    /// The value that it lists for `property`.
    #[inline]
    pub fn listed(&self, property: Property) -> Option<PropertyValue> {
        self.properties[usize::from(property.0)]
    }

    /// The value of `property` as a whole number, which saturates: the one that it lists, or else the
    /// [required](Property::required) one, or else zero.
    #[inline]
    pub fn limit(&self, property: Property) -> i64 {
        self.known_limit(property).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn known_limit(&self, property: Property) -> Option<i64> {
        match self.listed(property) {
            Some(PropertyValue::Integer(value)) => Some(value.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Some(PropertyValue::Real(value)) => Some(value as i64),
            None => property.required(self.api_version),
        }
    }

    /// The extensions that it lists and the registry has.
    pub fn extensions(&self) -> impl Iterator<Item = DeviceExtension> {
        DeviceExtension::all().filter(|&extension| self.has_extension(extension))
    }

    /// The features that it lists.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        Feature::all().filter(|&feature| self.has_feature(feature))
    }

    /// The properties that it lists, with their values.
    pub fn properties(&self) -> impl Iterator<Item = (Property, PropertyValue)> {
        Property::all().filter_map(|property| Some((property, self.listed(property)?)))
    }

    /// The environment whose rules apply to its shaders.
    pub fn target(&self) -> Target {
        match self.api_version {
            version if version >= ApiVersion::V1_4 => Target::VULKAN_1_4,
            ApiVersion::V1_3 => Target::VULKAN_1_3,
            ApiVersion::V1_2 => Target::VULKAN_1_2,
            ApiVersion::V1_1 if self.has_extension(DeviceExtension::VK_KHR_spirv_1_4) => Target::VULKAN_1_1_SPV_1_4,
            ApiVersion::V1_1 => Target::VULKAN_1_1,
            _ => Target::VULKAN_1_0,
        }
    }
}
