//! The places at which the caller binds data.

use spirvkit_core::grammar::BuiltIn;
use std::fmt;

/// Where a shader finds data. A pair is a set and a binding, and a third number is an element of an array.
///
/// See the [example of `Error`](crate::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// The push constants.
    PushConstants,
    /// A descriptor.
    Descriptor {
        /// Its `DescriptorSet`.
        set: u32,
        /// Its `Binding`.
        binding: u32,
        /// Its index in an array of descriptors, or zero.
        element: u32,
    },
    /// A buffer that is reached through a device address: the one that [`Slot::address`] gives for this number.
    Memory(u16),
    /// The input of a vertex or fragment shader at this `Location`.
    Input(u32),
    /// Its output at this `Location`.
    Output(u32),
    /// One of its built-in inputs.
    BuiltInInput(BuiltIn),
    /// One of its built-in outputs.
    BuiltInOutput(BuiltIn),
}

impl Slot {
    /// The device address of the first byte of `Slot::Memory(number)`, which is `(number + 1) << 32`.
    pub const fn address(number: u16) -> u64 {
        (number as u64 + 1) << 32
    }
}

impl From<(u32, u32)> for Slot {
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Descriptor { set, binding, element: 0 }
    }
}

impl From<(u32, u32, u32)> for Slot {
    fn from((set, binding, element): (u32, u32, u32)) -> Self {
        Self::Descriptor { set, binding, element }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PushConstants => f.write_str("the push constants"),
            Self::Descriptor { set, binding, element: 0 } => write!(f, "binding {set}.{binding}"),
            Self::Descriptor { set, binding, element } => write!(f, "binding {set}.{binding}.{element}"),
            Self::Memory(number) => write!(f, "memory {number}"),
            Self::Input(location) => write!(f, "input {location}"),
            Self::Output(location) => write!(f, "output {location}"),
            Self::BuiltInInput(built_in) => write!(f, "input {built_in}"),
            Self::BuiltInOutput(built_in) => write!(f, "output {built_in}"),
        }
    }
}
