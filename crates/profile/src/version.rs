use std::fmt;

/// A version of Vulkan, without its patch number. It prints as `1.3`.
///
/// ```
/// # use spirvkit_profile::ApiVersion;
/// assert_eq!(ApiVersion::from_packed(0x0040_3105), ApiVersion::V1_3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiVersion {
    /// The major version.
    pub major: u16,
    /// The minor version.
    pub minor: u16,
}

impl ApiVersion {
    /// Vulkan 1.0.
    pub const V1_0: Self = Self { major: 1, minor: 0 };
    /// Vulkan 1.1.
    pub const V1_1: Self = Self { major: 1, minor: 1 };
    /// Vulkan 1.2.
    pub const V1_2: Self = Self { major: 1, minor: 2 };
    /// Vulkan 1.3.
    pub const V1_3: Self = Self { major: 1, minor: 3 };
    /// Vulkan 1.4.
    pub const V1_4: Self = Self { major: 1, minor: 4 };

    /// The version in a number that `VK_MAKE_API_VERSION` made.
    pub const fn from_packed(packed: u32) -> Self {
        Self { major: (packed >> 22 & 0x7f) as u16, minor: (packed >> 12 & 0x3ff) as u16 }
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
