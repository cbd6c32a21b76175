//! Versions of SPIR-V.

use std::fmt;

/// A version of SPIR-V.
///
/// ```
/// # use spirvkit_grammar::Version;
/// assert_eq!(Version::from_word(0x0001_0300), Some(Version::V1_3));
/// assert_eq!(Version::V1_3.to_string(), "1.3");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

impl Version {
    /// SPIR-V 1.0.
    pub const V1_0: Self = Self::new(1, 0);
    /// SPIR-V 1.1.
    pub const V1_1: Self = Self::new(1, 1);
    /// SPIR-V 1.2.
    pub const V1_2: Self = Self::new(1, 2);
    /// SPIR-V 1.3.
    pub const V1_3: Self = Self::new(1, 3);
    /// SPIR-V 1.4.
    pub const V1_4: Self = Self::new(1, 4);
    /// SPIR-V 1.5.
    pub const V1_5: Self = Self::new(1, 5);
    /// SPIR-V 1.6.
    pub const V1_6: Self = Self::new(1, 6);
    /// The newest version that is supported.
    pub const LATEST: Self = Self::V1_6;

    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Decodes a header's version word, whose first and last bytes must be zero.
    pub const fn from_word(word: u32) -> Option<Self> {
        match word.to_be_bytes() {
            [0, major, minor, 0] => Some(Self { major, minor }),
            _ => None,
        }
    }

    /// The header's version word.
    pub const fn word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
