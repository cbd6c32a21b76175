//! Single literals, read as they would be in assembly.

use crate::number::{NumberType, parse_unsigned};
use spirvkit_core::Type;
use spirvkit_core::grammar::Op;

/// The bits that `text` has as the value of an `OpConstant` of the type `ty`, if it can be one.
///
/// The bits above the type's width are zero.
///
/// ```
/// # use spirvkit_core::{Id, Module};
/// # use spirvkit_text::{assemble, parse_literal};
/// let module = Module::from_words(assemble("%1 = OpTypeInt 8 1  %2 = OpTypeFloat 32", &Default::default())?)?;
/// assert_eq!(parse_literal("-010", module.ty(Id(1))), Some(0xf8));
/// assert_eq!(parse_literal("0x1p-1", module.ty(Id(2))), Some(0.5f32.to_bits().into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse_literal(text: &str, ty: &Type) -> Option<u64> {
    let ty = matches!(ty.op, Op::TypeInt | Op::TypeFloat).then(|| NumberType::of(ty))?;
    let bits = ty.parse(text.as_bytes()).ok()?;
    Some(bits & u64::MAX.unbounded_shr(u64::BITS - ty.width()))
}

/// An unsigned 32-bit integer in decimal, in hexadecimal after `0x`, or in octal after `0`.
///
/// ```
/// assert_eq!(spirvkit_text::parse_word("010"), Some(8));
/// ```
pub fn parse_word(text: &str) -> Option<u32> {
    parse_unsigned(text.as_bytes(), u32::BITS)
}
