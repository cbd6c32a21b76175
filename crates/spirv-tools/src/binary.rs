//! Modules as words and as bytes.

use crate::{Error, SpirvResult};
use std::fmt;

/// The names of the feature `use-compiled-tools`.
#[cfg(feature = "use-compiled-tools")]
pub mod external {
    /// In `spirv-tools`, a module that C++ owns. This crate never makes one.
    pub struct ExternalBinary(Vec<u32>);

    impl AsRef<[u32]> for ExternalBinary {
        fn as_ref(&self) -> &[u32] {
            &self.0
        }
    }

    impl AsRef<[u8]> for ExternalBinary {
        fn as_ref(&self) -> &[u8] {
            super::from_binary(&self.0)
        }
    }
}

/// A module.
pub enum Binary {
    /// It is there for the programs that match on it.
    #[cfg(feature = "use-compiled-tools")]
    External(external::ExternalBinary),
    /// Its words. Every result of this crate is one.
    OwnedU32(Vec<u32>),
    /// Its bytes. If [`to_binary`] refuses them, it has no words.
    OwnedU8(Vec<u8>),
}

impl Binary {
    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::OwnedU8(bytes) => bytes,
            _ => from_binary(self.as_words()),
        }
    }

    /// Its words.
    pub fn as_words(&self) -> &[u32] {
        match self {
            #[cfg(feature = "use-compiled-tools")]
            Self::External(external) => external.as_ref(),
            Self::OwnedU32(words) => words,
            Self::OwnedU8(bytes) => to_binary(bytes).unwrap_or_default(),
        }
    }
}

impl TryFrom<Vec<u8>> for Binary {
    type Error = Error;

    /// It fails unless the bytes are a whole number of words.
    fn try_from(bytes: Vec<u8>) -> Result<Self, Error> {
        match (to_binary(&bytes), bytes.as_chunks()) {
            (Ok(_), _) => Ok(Self::OwnedU8(bytes)),
            (Err(_), (unaligned, [])) => {
                Ok(Self::OwnedU32(unaligned.iter().copied().map(u32::from_ne_bytes).collect()))
            }
            (Err(error), _) => Err(error),
        }
    }
}

impl AsRef<[u32]> for Binary {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}

impl AsRef<[u8]> for Binary {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a module of {} words", self.as_words().len())
    }
}

/// The bytes of some words.
pub fn from_binary(words: &[u32]) -> &[u8] {
    bytemuck::cast_slice(words)
}

/// The words of some bytes.
///
/// # Errors
///
/// Unless they are aligned, and a whole number of words.
pub fn to_binary(bytes: &[u8]) -> Result<&[u32], Error> {
    let refusal = |_| Error::new(SpirvResult::InvalidBinary, "the bytes are not whole, aligned words".to_owned());
    bytemuck::try_cast_slice(bytes).map_err(refusal)
}
