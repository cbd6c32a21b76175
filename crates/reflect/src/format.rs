//! The formats of vertex attributes.

use crate::ScalarType;
use spirvkit_core::Scalar;
use std::fmt;

/// The `VkFormat` that holds a vertex input without conversion. It displays as in `R32G32_SFLOAT`.
///
/// ```
/// # use spirvkit_reflect::{VertexFormat, Reflect};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let (_, colour) = reflection.entry_points()[0].output_slots().next().unwrap();
/// let format = VertexFormat::new(colour.scalar, colour.count).unwrap();
/// assert_eq!((format.as_raw(), format.size()), (109, 16)); // VK_FORMAT_R32G32B32A32_SFLOAT
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexFormat {
    components: u32,
    width: u32,
    /// The position of its suffix in `SUFFIXES`.
    suffix: u32,
}

const SUFFIXES: [&str; 3] = ["UINT", "SINT", "SFLOAT"];

impl VertexFormat {
    /// The format of this many components, if Vulkan has one.
    pub fn new(scalar: ScalarType, components: u32) -> Option<Self> {
        let suffix = match (scalar.kind, scalar.width, scalar.encoding) {
            (Scalar::Unsigned, 8 | 16 | 32 | 64, _) => 0,
            (Scalar::Signed, 8 | 16 | 32 | 64, _) => 1,
            (Scalar::Float, 16 | 32 | 64, None) => 2,
            _ => return None,
        };
        (1..=4).contains(&components).then_some(Self { components, width: scalar.width, suffix })
    }

    /// Its value as a `VkFormat`.
    pub fn as_raw(self) -> i32 {
        // The `UINT` format for each number of components. Vulkan numbers `SINT` and `SFLOAT` right after it.
        let unsigned = match self.width {
            8 => [13, 20, 27, 41],
            16 => [74, 81, 88, 95],
            32 => [98, 101, 104, 107],
            _ => [110, 113, 116, 119],
        };
        unsigned[self.components as usize - 1] + self.suffix as i32
    }

    /// How many bytes one value takes.
    pub fn size(self) -> u32 {
        self.components * self.width / 8
    }
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        "RGBA".chars().take(self.components as usize).try_for_each(|channel| write!(f, "{channel}{}", self.width))?;
        write!(f, "_{}", SUFFIXES[self.suffix as usize])
    }
}

impl fmt::Debug for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for VertexFormat {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
