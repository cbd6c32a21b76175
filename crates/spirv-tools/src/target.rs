//! Target environments.

use crate::{Error, SpirvResult};
use spirvkit::Target;
use std::fmt;
use std::str::FromStr;

macro_rules! environments {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        /// The client API and the version of SPIR-V whose rules apply. It parses from, and displays as, its name.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        #[allow(non_camel_case_types, reason = "these are the names in spirv-tools")]
        pub enum TargetEnv {
            $(#[doc = concat!("`", $name, "`")] $(#[$attribute])* $variant,)*
        }

        /// In the order of the variants.
        const NAMES: &[(TargetEnv, &str)] = &[$((TargetEnv::$variant, $name)),*];
    };
}

environments! {
    Universal_1_0 = "spv1.0",
    Vulkan_1_0 = "vulkan1.0",
    Universal_1_1 = "spv1.1",
    OpenCL_2_1 = "opencl2.1",
    OpenCL_2_2 = "opencl2.2",
    OpenGL_4_0 = "opengl4.0",
    OpenGL_4_1 = "opengl4.1",
    OpenGL_4_2 = "opengl4.2",
    OpenGL_4_3 = "opengl4.3",
    OpenGL_4_5 = "opengl4.5",
    Universal_1_2 = "spv1.2",
    OpenCL_1_2 = "opencl1.2",
    OpenCLEmbedded_1_2 = "opencl1.2embedded",
    OpenCL_2_0 = "opencl2.0",
    OpenCLEmbedded_2_0 = "opencl2.0embedded",
    OpenCLEmbedded_2_1 = "opencl2.1embedded",
    OpenCLEmbedded_2_2 = "opencl2.2embedded",
    Universal_1_3 = "spv1.3",
    Vulkan_1_1 = "vulkan1.1",
    WebGPU_0_DEPRECATED = "webgpu0_DEPRECATED",
    Universal_1_4 = "spv1.4",
    Vulkan_1_1_Spirv_1_4 = "vulkan1.1spv1.4",
    #[default]
    Universal_1_5 = "spv1.5",
    Vulkan_1_2 = "vulkan1.2",
    Universal_1_6 = "spv1.6",
    Vulkan_1_3 = "vulkan1.3",
    Vulkan_1_4 = "vulkan1.4",
}

impl TargetEnv {
    /// The latest version of SPIR-V that it takes, as major and minor.
    pub fn spirv_version(&self) -> (u8, u8) {
        // The draft of WebGPU took what Vulkan 1.1 does.
        let word = self.target().unwrap_or(Target::VULKAN_1_1).spirv_version().word();
        let [_, major, minor, _] = word.to_be_bytes();
        (major, minor)
    }

    fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub(crate) fn target(self) -> Result<Target, Error> {
        let refusal = |_| Error::new(SpirvResult::Unsupported, format!("the environment {self} is not supported"));
        self.name().parse().map_err(refusal)
    }
}

impl FromStr for TargetEnv {
    type Err = SpirvResult;

    fn from_str(text: &str) -> Result<Self, SpirvResult> {
        NAMES.iter().find(|&&(_, name)| name == text).map(|&(env, _)| env).ok_or(SpirvResult::InvalidValue)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
