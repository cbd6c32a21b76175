//! Gives each `%name` its number.
//!
//! Most of the tokens in a text are ids, so this look-up decides the assembler's speed. A name that is a small number,
//! such as `%42`, indexes an array. Any other goes through a hash table whose keys are positions in one arena of
//! names. Names are hashed and compared by their *head*, a block of fixed size, which needs no loop over their
//! bytes.

use super::lexer::{Lexer, Token};
use crate::append::Append;
use crate::is_name_byte;
use crate::number::parse_unsigned;
use hashbrown::{DefaultHashBuilder, HashSet, HashTable};
use spirvkit_core::Id;
use std::hash::{BuildHasher, Hasher};

/// How many bytes of a name its head holds.
const HEAD: usize = 32;
/// What follows each name in the arena.
const NAME_END: u8 = b' ';

/// An entry of the hash table. Large modules have so many that their size decides the speed.
#[derive(Clone, Copy)]
struct Named {
    /// Where the name is in the arena.
    start: u32,
    hash: u32,
    id: Id,
}

impl Named {
    /// Whether `mention` is of this name.
    ///
    /// Comparing the heads as blocks saves a call, and a branch on the length that would often be mispredicted.
    #[inline]
    fn is(&self, mention: &Mention<'_>, arena: &[u8]) -> bool {
        let (start, length) = (self.start as usize, mention.name.len());
        if self.hash != mention.hash {
            return false;
        }
        let is_same = match arena[start..].first_chunk() {
            Some(block) if length <= HEAD => head(block, length) == mention.head,
            _ => arena[start..].starts_with(mention.name),
        };
        is_same && arena.get(start + length) == Some(&NAME_END)
    }

    fn name<'a>(&self, arena: &'a [u8]) -> &'a [u8] {
        arena[self.start as usize..].split(|&byte| byte == NAME_END).next().unwrap_or_default()
    }
}

/// A name where it stands in the text, ready to be looked up.
struct Mention<'t> {
    name: &'t [u8],
    head: Head,
    hash: u32,
}

/// The first [`HEAD`] bytes of a name, with zeros after its end.
type Head = [u64; HEAD / 8];

/// Ids are numbered from 1 in the order in which the text first mentions them.
pub(super) struct Ids {
    /// The names in the hash table, one after another, and then [`HEAD`] bytes so that each has a whole head.
    arena: Vec<u8>,
    /// The ids whose names are small decimal numbers, by that number; zero until it is mentioned.
    numbered: Vec<u32>,
    named: HashTable<Named>,
    hasher: DefaultHashBuilder,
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
        // Real texts have well over this many bytes for each name of either sort.
        const BYTES_PER_NAME: usize = 96;
        const BYTES_PER_NUMBER: usize = 24;
        let mut arena = Vec::with_capacity(length / 8 + 2 * HEAD);
        arena.extend([NAME_END; HEAD]);
        Self {
            arena,
            numbered: vec![0; length / BYTES_PER_NUMBER + 256],
            named: HashTable::with_capacity(length / BYTES_PER_NAME),
            hasher: DefaultHashBuilder::default(),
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
        let head = head(&window(rest, 0), name.len());
        let mention = Mention { name, head, hash: hash(&self.hasher, head, name) };
        match self.named.find(spread(mention.hash), |named| named.is(&mention, &self.arena)) {
            Some(named) => Some(named.id),
            None => self.of_new_name(name, rest, mention.hash),
        }
    }

    #[inline(never)]
    fn of_new_name(&mut self, name: &[u8], rest: &[u8], hash: u32) -> Option<Id> {
        let is_name = name.iter().fold(!name.is_empty(), |valid, &byte| valid & is_name_byte(byte));
        let id = is_name.then(|| self.allocate(name))?;
        let start = self.arena.len() - HEAD;
        self.arena.truncate(start);
        match name.len() {
            length @ ..=HEAD => self.arena.put_prefix(&window::<HEAD>(rest, 0), length),
            _ => self.arena.extend_from_slice(name),
        }
        self.arena.extend_from_slice(&[NAME_END; 1 + HEAD]);
        self.named.insert_unique(spread(hash), Named { start: start as u32, hash, id }, |named| spread(named.hash));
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
        let named = self.named.iter().map(|named| (named.id, String::from_utf8_lossy(named.name(&self.arena)).into()));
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

/// The head of the name of `length` bytes that `block` starts with.
#[inline]
fn head(block: &[u8; HEAD], length: usize) -> Head {
    // A window into this has ones for the bytes of the name, and then zeros.
    static MASKS: [[u8; HEAD]; 2] = [[0xff; HEAD], [0; HEAD]];
    let bytes: Head = bytemuck::cast(*block);
    let mask: Head = bytemuck::cast(window::<HEAD>(MASKS.as_flattened(), HEAD.saturating_sub(length)));
    std::array::from_fn(|index| bytes[index] & mask[index])
}

#[inline]
fn hash(seed: &DefaultHashBuilder, head: Head, name: &[u8]) -> u32 {
    let mut hasher = seed.build_hasher();
    bytemuck::cast::<Head, [u128; 2]>(head).into_iter().for_each(|half| hasher.write_u128(half));
    if let Some(tail @ [_, ..]) = name.get(HEAD..) {
        hasher.write(tail);
    }
    hasher.finish() as u32
}

/// Makes 64 bits of a hash. `hashbrown` takes the bucket from the lowest bits, and its tag from the highest.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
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
