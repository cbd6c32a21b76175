//! Gives each `%name` its number.
//!
//! Most of the tokens in a text are ids, so this look-up decides the assembler's speed. A name that is a small number,
//! such as `%42`, indexes an array. A short name is padded to a block of fixed size, which a hash table holds in place,
//! and which is hashed and compared with no loop over its bytes. Only a long name is kept on the heap.

use super::lexer::{Lexer, Token};
use crate::is_name_byte;
use crate::number::parse_unsigned;
use hashbrown::{HashMap, HashSet};
use spirvkit_core::Id;
use std::hash::{Hash, Hasher};

/// The most bytes of a [`ShortName`].
const SHORT: usize = 16;

/// A name with zeros after its end. A text has no zero bytes of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ShortName([u8; SHORT]);

impl ShortName {
    /// The first `length` bytes of `block`.
    #[inline]
    fn new(block: [u8; SHORT], length: usize) -> Self {
        // A window into this has ones for the bytes of the name, and then zeros.
        static MASKS: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
        let mask = window(MASKS.as_flattened(), SHORT - length);
        Self((u128::from_ne_bytes(block) & u128::from_ne_bytes(mask)).to_ne_bytes())
    }

    fn bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

impl Hash for ShortName {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(u128::from_ne_bytes(self.0));
    }
}

/// Ids are numbered from 1 in the order in which the text first mentions them.
pub(super) struct Ids {
    /// The ids whose names are small decimal numbers, by that number; zero until it is mentioned.
    numbered: Vec<u32>,
    short: HashMap<ShortName, Id>,
    long: HashMap<Box<[u8]>, Id>,
    /// The numbers that are kept for the names that spell them.
    preserved: HashSet<u32>,
    next: u32,
}

impl Ids {
    /// Has room for the names of a text of `length` bytes. With `preserve_numbers`, each name in `text` that is a
    /// number stands for that number.
    pub(super) fn new(text: &[u8], length: usize, preserve_numbers: bool) -> Self {
        let mut preserved = HashSet::new();
        if preserve_numbers {
            preserved.extend(Lexer::new(text).filter_map(|token| parse_unsigned(token.bytes.strip_prefix(b"%")?, 32)));
        }
        // Most texts have over this many bytes for each name of either sort.
        const BYTES_PER_NAME: usize = 112;
        const BYTES_PER_NUMBER: usize = 24;
        Self {
            numbered: vec![0; length / BYTES_PER_NUMBER + 256],
            short: HashMap::with_capacity(length / BYTES_PER_NAME),
            long: HashMap::new(),
            preserved,
            next: 1,
        }
    }

    /// The id that `token` of `text` names, if it is a well-formed name.
    #[inline(always)]
    pub(super) fn of(&mut self, token: Token<'_>, text: &[u8]) -> Option<Id> {
        let name = token.bytes.strip_prefix(b"%")?;
        let start = token.start + 1;
        let number = small_number(window(text, start), name.len());
        let Some(number) = number.filter(|&number| number < self.numbered.len()) else {
            return self.of_name(name, &text[start..]);
        };
        if self.numbered[number] == 0 {
            self.numbered[number] = self.allocate(name).0;
        }
        Some(Id(self.numbered[number]))
    }

    /// `rest` is the text from `name` on.
    #[inline(never)]
    fn of_name(&mut self, name: &[u8], rest: &[u8]) -> Option<Id> {
        if name.len() > SHORT {
            return self.of_long_name(name);
        }
        let key = ShortName::new(window(rest, 0), name.len());
        self.short.get(&key).copied().or_else(|| self.of_new_name(name, &key))
    }

    #[inline(never)]
    fn of_new_name(&mut self, name: &[u8], key: &ShortName) -> Option<Id> {
        // Testing the whole block takes no branch.
        let is_name = key.0.iter().fold(!name.is_empty(), |valid, &byte| valid & (is_name_byte(byte) | (byte == 0)));
        let id = is_name.then(|| self.allocate(name))?;
        self.short.insert(*key, id);
        Some(id)
    }

    #[inline(never)]
    fn of_long_name(&mut self, name: &[u8]) -> Option<Id> {
        if let Some(&id) = self.long.get(name) {
            return Some(id);
        }
        let id = name.iter().all(|&byte| is_name_byte(byte)).then(|| self.allocate(name))?;
        self.long.insert(name.into(), id);
        Some(id)
    }

    #[inline]
    fn allocate(&mut self, name: &[u8]) -> Id {
        if !self.preserved.is_empty()
            && let Some(id) = self.preserved_or_skip(name)
        {
            return id;
        }
        self.next += 1;
        Id(self.next - 1)
    }

    /// The id that `name` spells. If it spells none, moves on to a number that is not preserved.
    #[inline(never)]
    fn preserved_or_skip(&mut self, name: &[u8]) -> Option<Id> {
        let spelled = parse_unsigned(name, 32);
        while spelled.is_none() && self.preserved.contains(&self.next) {
            self.next += 1;
        }
        spelled.map(Id)
    }

    /// A number above every id.
    pub(super) fn bound(&self) -> u32 {
        self.preserved.iter().map(|id| id.saturating_add(1)).fold(self.next, u32::max)
    }

    /// Every id with its name, in no order.
    pub(super) fn names(&self) -> impl Iterator<Item = (Id, Box<str>)> {
        let numbered = self.numbered.iter().enumerate().filter(|(_, id)| **id != 0);
        let short = self.short.iter().map(|(name, id)| (*id, name.bytes()));
        let long = self.long.iter().map(|(name, id)| (*id, &name[..]));
        let named = short.chain(long).map(|(id, name)| (id, String::from_utf8_lossy(name).into()));
        numbered.map(|(number, id)| (Id(*id), itoa::Buffer::new().format(number).into())).chain(named)
    }
}

/// The bytes of `text` from `start`, with zeros past its end.
#[inline]
fn window<const N: usize>(text: &[u8], start: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(last_bytes: &[u8]) -> [u8; N] {
        std::array::from_fn(|index| last_bytes.get(index).copied().unwrap_or(0))
    }
    text[start..].first_chunk().copied().unwrap_or_else(|| padded(&text[start..]))
}

/// The value of the first `length` of `bytes`, if they are digits. The first must not be zero, so that each value has
/// one spelling.
///
/// All eight bytes are checked and summed at once, as SIMD within a register.
#[inline]
fn small_number(bytes: [u8; 8], length: usize) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    if !matches!(bytes[0], b'1'..=b'9') || !(1..=8).contains(&length) {
        return None;
    }
    // The shift drops the bytes after the name, and brings in leading zeros.
    let digits = (u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    // A byte of ten or more has its top bit set already, or gets it from the addition.
    let non_digits = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80);
    if non_digits != 0 {
        return None;
    }
    // Each multiplication joins neighbouring lanes: digits into pairs, pairs into fours, and fours into the value.
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as usize)
}
