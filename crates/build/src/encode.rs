//! The one encoder, and the words that each type of operand becomes.

use crate::{AnyId, FunctionId, LabelId, Problem, SetId, StringId, TypeId, ValueId};
use spirvkit_core::Scalar;

/// Collects the words of one instruction. Only this crate's operand types can use it.
///
/// See the [example of `Emit`](crate::Emit).
#[derive(Debug)]
pub struct Encoder<'a> {
    words: &'a mut Vec<u32>,
    highest_id: u32,
    /// Where an optional operand was first left out. The instruction must end there.
    end: Option<usize>,
    has_nul: bool,
}

/// Any number of operands, ready to be encoded.
///
/// See the [example of `Emit`](crate::Emit).
pub trait Operands {
    /// Appends their words.
    fn encode(self, out: &mut Encoder<'_>);
}

impl<'a> Encoder<'a> {
    #[inline]
    pub(crate) fn new(words: &'a mut Vec<u32>) -> Self {
        Self { words, highest_id: 0, end: None, has_nul: false }
    }

    #[inline]
    fn ids<const N: usize>(&mut self, ids: [u32; N]) {
        self.words.extend_from_slice(&ids);
        self.highest_id = ids.into_iter().fold(self.highest_id, u32::max);
    }

    /// Appends an enumerant and its parameters. It is not inlined, so that an enum's many variants share a few copies.
    #[inline(never)]
    pub(crate) fn enumerant(&mut self, value: u32, parameters: impl Operands) {
        (value, parameters).encode(self);
    }

    /// The highest id among the operands, or why they cannot be encoded.
    #[inline]
    pub(crate) fn finish(self) -> Result<u32, Problem> {
        match self.end {
            _ if self.has_nul => Err(Problem::Nul),
            Some(end) if end != self.words.len() => Err(Problem::Gap),
            _ => Ok(self.highest_id),
        }
    }
}

impl Operands for () {
    #[inline]
    fn encode(self, _: &mut Encoder<'_>) {}
}

impl<A: Operands, B: Operands> Operands for (A, B) {
    #[inline]
    fn encode(self, out: &mut Encoder<'_>) {
        self.0.encode(out);
        self.1.encode(out);
    }
}

impl<T: Operands> Operands for Option<T> {
    #[inline(always)]
    fn encode(self, out: &mut Encoder<'_>) {
        match self {
            Some(operand) => operand.encode(out),
            None => out.end = out.end.or(Some(out.words.len())),
        }
    }
}

impl<const N: usize> Operands for [AnyId; N] {
    #[inline]
    fn encode(self, out: &mut Encoder<'_>) {
        out.ids(self.map(AnyId::get));
    }
}

impl Operands for &str {
    fn encode(self, out: &mut Encoder<'_>) {
        let start = out.words.len();
        out.words.resize(start + self.len() / 4 + 1, 0);
        bytemuck::cast_slice_mut(&mut out.words[start..])[..self.len()].copy_from_slice(self.as_bytes());
        out.has_nul |= self.as_bytes().contains(&0);
    }
}

impl Operands for &u32 {
    #[inline]
    fn encode(self, out: &mut Encoder<'_>) {
        out.words.push(*self);
    }
}

/// A repeated operand.
pub(crate) struct Each<I>(pub I);

impl<I: IntoIterator<Item: Operands>> Operands for Each<I> {
    #[inline]
    fn encode(self, out: &mut Encoder<'_>) {
        self.0.into_iter().for_each(|item| item.encode(out));
    }
}

macro_rules! id_operands {
    ($($name:ident),*) => {$(
        impl Operands for $name {
            #[inline]
            fn encode(self, out: &mut Encoder<'_>) {
                out.ids([self.get()]);
            }
        }
    )*};
}

id_operands!(AnyId, TypeId, ValueId, LabelId, FunctionId, StringId, SetId);

/// Makes an operand of one of the grammar crate's enumerations.
macro_rules! plain_operands {
    ($name:ident) => {
        impl Operands for $name {
            #[inline]
            fn encode(self, out: &mut Encoder<'_>) {
                self.0.encode(out);
            }
        }
    };
}

pub(crate) use plain_operands;

/// A Rust number that can be the value of a constant or of a `switch` case.
///
/// See the [example of `Shorthands`](crate::Shorthands).
pub trait Literal: Operands + Copy {
    /// Whether it is unsigned, signed or a float.
    const SCALAR: Scalar;
    /// Its width in bits.
    const WIDTH: u32 = size_of::<Self>() as u32 * 8;
}

macro_rules! literals {
    ($($ty:ty: $scalar:ident, $bits:expr;)*) => {$(
        impl Literal for $ty {
            const SCALAR: Scalar = Scalar::$scalar;
        }

        impl Operands for $ty {
            #[inline]
            fn encode(self, out: &mut Encoder<'_>) {
                let bits = $bits(self) as u64;
                out.words.extend_from_slice(&[bits as u32, (bits >> 32) as u32][..Self::WIDTH.div_ceil(32) as usize]);
            }
        }
    )*};
}

literals! {
    u8: Unsigned, u64::from;
    u16: Unsigned, u64::from;
    u32: Unsigned, u64::from;
    u64: Unsigned, u64::from;
    i8: Signed, i64::from;
    i16: Signed, i64::from;
    i32: Signed, i64::from;
    i64: Signed, i64::from;
    f32: Float, f32::to_bits;
    f64: Float, f64::to_bits;
}

/// What an enumerant's parameters are, which decides the opcode that applies it.
pub(crate) enum Carrier {
    Literals,
    Ids,
    Strings,
}

/// A mask whose bits take parameters, such as image operands. The parameters must be encoded in the order of the bits,
/// whatever the order of the setters, so each has a slot of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags<const SLOTS: usize> {
    mask: u32,
    /// A bit for each slot that holds a parameter.
    filled: u32,
    /// A bit for each slot that holds an id.
    ids: u32,
    slots: [u32; SLOTS],
}

impl<const SLOTS: usize> Default for Flags<SLOTS> {
    #[inline]
    fn default() -> Self {
        const { assert!(SLOTS <= u32::BITS as usize) };
        Self { mask: 0, filled: 0, ids: 0, slots: [0; SLOTS] }
    }
}

impl<const SLOTS: usize> Flags<SLOTS> {
    #[inline]
    pub(crate) fn set(self, bit: u32) -> Self {
        Self { mask: self.mask | bit, ..self }
    }

    #[inline]
    pub(crate) fn literal(mut self, slot: usize, value: u32) -> Self {
        self.slots[slot] = value;
        Self { filled: self.filled | 1 << slot, ..self }
    }

    #[inline]
    pub(crate) fn id(self, slot: usize, id: AnyId) -> Self {
        Self { ids: self.ids | 1 << slot, ..self.literal(slot, id.get()) }
    }

    pub(crate) fn encode(mut self, out: &mut Encoder<'_>) {
        out.words.push(self.mask);
        while self.filled != 0 {
            let slot = self.filled.trailing_zeros() as usize;
            match self.ids >> slot & 1 {
                0 => out.words.push(self.slots[slot]),
                _ => out.ids([self.slots[slot]]),
            }
            self.filled &= self.filled - 1;
        }
    }
}
