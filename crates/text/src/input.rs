//! Tells the forms of a module apart.

use crate::hex::is_hex;
use spirvkit_core::Content;

/// The form in which a file holds a module.
///
/// ```
/// # use spirvkit_text::Format;
/// assert!(matches!(Format::of(b"0x07230203, 0x00010000"), Format::Hex));
/// assert!(matches!(Format::of(b"OpCapability Shader"), Format::Assembly));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A binary, or something that is not text, for which `Module::parse` names the cause.
    Binary,
    /// A hex stream or an array in C, for [`parse_hex`](crate::parse_hex).
    Hex,
    /// Any other text, for [`assemble`](crate::assemble()).
    Assembly,
}

impl Format {
    /// Looks at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if Content::of(bytes) != Content::Text {
            return Self::Binary;
        }
        if is_hex(bytes) { Self::Hex } else { Self::Assembly }
    }
}
