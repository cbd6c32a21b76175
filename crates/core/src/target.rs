//! The environments that a module can be meant for.

use crate::grammar::Version;
use std::fmt;
use std::str::FromStr;

/// The API that consumes a module.
///
/// See the [example of `Target`](crate::Target).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Client {
    /// No API: only SPIR-V's own rules apply.
    Universal,
    /// Vulkan.
    Vulkan,
    /// OpenCL's full profile.
    OpenCl,
    /// OpenCL's embedded profile.
    OpenClEmbedded,
    /// OpenGL.
    OpenGl,
}

/// A target environment. It parses from and prints as the names that SPIRV-Tools uses, such as `vulkan1.3`.
///
/// ```
/// # use spirvkit_core::{Client, Target, UnknownTarget, grammar::Version};
/// let target: Target = "vulkan1.2".parse()?;
/// assert_eq!((target.client(), target.spirv_version()), (Client::Vulkan, Version::V1_5));
/// assert_eq!("metal".parse::<Target>(), Err(UnknownTarget));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    name: &'static str,
    client: Client,
    client_version: (u8, u8),
    spirv: Version,
}

macro_rules! targets {
    ($($constant:ident = $name:literal, $client:ident $version:expr, $spirv:ident;)*) => {
        impl Target {
            $(
                #[doc = concat!("`", $name, "`")]
                pub const $constant: Self =
                    Self { name: $name, client: Client::$client, client_version: $version, spirv: Version::$spirv };
            )*

            /// Every environment.
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

targets! {
    SPV_1_0 = "spv1.0", Universal (1, 0), V1_0;
    SPV_1_1 = "spv1.1", Universal (1, 1), V1_1;
    SPV_1_2 = "spv1.2", Universal (1, 2), V1_2;
    SPV_1_3 = "spv1.3", Universal (1, 3), V1_3;
    SPV_1_4 = "spv1.4", Universal (1, 4), V1_4;
    SPV_1_5 = "spv1.5", Universal (1, 5), V1_5;
    SPV_1_6 = "spv1.6", Universal (1, 6), V1_6;
    VULKAN_1_0 = "vulkan1.0", Vulkan (1, 0), V1_0;
    VULKAN_1_1 = "vulkan1.1", Vulkan (1, 1), V1_3;
    VULKAN_1_1_SPV_1_4 = "vulkan1.1spv1.4", Vulkan (1, 1), V1_4;
    VULKAN_1_2 = "vulkan1.2", Vulkan (1, 2), V1_5;
    VULKAN_1_3 = "vulkan1.3", Vulkan (1, 3), V1_6;
    VULKAN_1_4 = "vulkan1.4", Vulkan (1, 4), V1_6;
    OPENCL_1_2 = "opencl1.2", OpenCl (1, 2), V1_0;
    OPENCL_1_2_EMBEDDED = "opencl1.2embedded", OpenClEmbedded (1, 2), V1_0;
    OPENCL_2_0 = "opencl2.0", OpenCl (2, 0), V1_0;
    OPENCL_2_0_EMBEDDED = "opencl2.0embedded", OpenClEmbedded (2, 0), V1_0;
    OPENCL_2_1 = "opencl2.1", OpenCl (2, 1), V1_0;
    OPENCL_2_1_EMBEDDED = "opencl2.1embedded", OpenClEmbedded (2, 1), V1_0;
    OPENCL_2_2 = "opencl2.2", OpenCl (2, 2), V1_2;
    OPENCL_2_2_EMBEDDED = "opencl2.2embedded", OpenClEmbedded (2, 2), V1_2;
    OPENGL_4_0 = "opengl4.0", OpenGl (4, 0), V1_0;
    OPENGL_4_1 = "opengl4.1", OpenGl (4, 1), V1_0;
    OPENGL_4_2 = "opengl4.2", OpenGl (4, 2), V1_0;
    OPENGL_4_3 = "opengl4.3", OpenGl (4, 3), V1_0;
    OPENGL_4_5 = "opengl4.5", OpenGl (4, 5), V1_0;
}

impl Target {
    /// Its name on the command line.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The environment with the longest name that starts `text`, which is how SPIRV-Tools reads a name.
    pub fn at_start_of(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().filter(|target| text.starts_with(target.name)).max_by_key(|target| target.name.len())
    }

    /// What SPIRV-Tools prints for it, such as `SPIR-V 1.6 (under Vulkan 1.3 semantics)`.
    pub fn description(&self) -> String {
        let Self { spirv, client_version: (major, minor), .. } = self;
        let (api, profile) = match self.client {
            Client::Universal => return format!("SPIR-V {spirv}"),
            Client::Vulkan => ("Vulkan", ""),
            Client::OpenCl => ("OpenCL", " Full Profile"),
            Client::OpenClEmbedded => ("OpenCL", " Embedded Profile"),
            Client::OpenGl => ("OpenGL", ""),
        };
        format!("SPIR-V {spirv} (under {api} {major}.{minor}{profile} semantics)")
    }

    /// Its API.
    #[inline]
    pub const fn client(&self) -> Client {
        self.client
    }

    /// The major and minor version of its API.
    #[inline]
    pub const fn client_version(&self) -> (u8, u8) {
        self.client_version
    }

    /// The newest version of SPIR-V that it takes.
    #[inline]
    pub const fn spirv_version(&self) -> Version {
        self.spirv
    }

    /// Whether its API is Vulkan.
    #[inline]
    pub const fn is_vulkan(&self) -> bool {
        matches!(self.client, Client::Vulkan)
    }

    /// Whether its API is OpenCL, in either profile.
    #[inline]
    pub const fn is_opencl(&self) -> bool {
        matches!(self.client, Client::OpenCl | Client::OpenClEmbedded)
    }

    /// Whether its API is OpenGL.
    #[inline]
    pub const fn is_opengl(&self) -> bool {
        matches!(self.client, Client::OpenGl)
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::SPV_1_6
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// As its name.
#[cfg(feature = "serde")]
impl serde::Serialize for Target {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::ALL.iter().copied().find(|target| target.name == name).ok_or(UnknownTarget)
    }
}

/// The error for a name that is no [`Target`]'s. It lists those that are.
///
/// See the [example of `Target`](crate::Target).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownTarget;

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = Target::ALL.iter().map(Target::name).collect();
        write!(f, "the target environments are {}", names.join(", "))
    }
}

impl std::error::Error for UnknownTarget {}
