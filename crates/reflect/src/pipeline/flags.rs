//! Sets of stages, as Vulkan numbers them.

use spirvkit_core::grammar::ExecutionModel;
use std::fmt;
use std::ops::BitOr;

/// A `VkShaderStageFlags`. It displays as in `VERTEX|FRAGMENT`.
///
/// See the [example of `Pipeline`](crate::Pipeline).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct StageFlags(pub u32);

macro_rules! stages {
    ($($flag:ident = bit $bit:literal for $($model:ident)|+,)*) => {
        impl StageFlags {
            $(#[doc = concat!("Vulkan's `", stringify!($flag), "` stage.")] pub const $flag: Self = Self(1 << $bit);)*

            /// The flag for `model`, if Vulkan has that stage.
            pub fn of(model: ExecutionModel) -> Option<Self> {
                match model {
                    $($(ExecutionModel::$model)|+ => Some(Self::$flag),)*
                    _ => None,
                }
            }

            /// The names of its flags.
            pub fn names(self) -> impl Iterator<Item = &'static str> + Clone {
                let all = [$((Self::$flag, stringify!($flag))),*];
                all.into_iter().filter_map(move |(flag, name)| self.contains(flag).then_some(name))
            }
        }
    };
}

stages! {
    VERTEX = bit 0 for Vertex,
    TESSELLATION_CONTROL = bit 1 for TessellationControl,
    TESSELLATION_EVALUATION = bit 2 for TessellationEvaluation,
    GEOMETRY = bit 3 for Geometry,
    FRAGMENT = bit 4 for Fragment,
    COMPUTE = bit 5 for GLCompute,
    TASK = bit 6 for TaskEXT | TaskNV,
    MESH = bit 7 for MeshEXT | MeshNV,
    RAYGEN = bit 8 for RayGenerationKHR,
    ANY_HIT = bit 9 for AnyHitKHR,
    CLOSEST_HIT = bit 10 for ClosestHitKHR,
    MISS = bit 11 for MissKHR,
    INTERSECTION = bit 12 for IntersectionKHR,
    CALLABLE = bit 13 for CallableKHR,
}

impl StageFlags {
    /// Whether it has every flag of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for StageFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for StageFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.names()).join("|"))
    }
}

impl fmt::Debug for StageFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
