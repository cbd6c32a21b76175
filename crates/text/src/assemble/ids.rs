//! Gives each `%name` its number.

use super::lexer::{Lexer, Token, load, short_decimal};
use crate::number::parse_unsigned;
use hashbrown::{HashMap, HashSet};
use spirvkit_core::Id;

/// Ids are numbered from 1 in the order in which the text first mentions them.
pub(super) struct Ids<'t> {
    text: &'t [u8],
    /// The ids whose names are small decimal numbers, by that number; zero until it is mentioned.
    numbered: Vec<u32>,
    named: HashMap<&'t [u8], Id>,
    /// The numbers that are kept for the names that spell them.
    preserved: HashSet<u32>,
    next: u32,
    pub(super) bound: u32,
}

impl<'t> Ids<'t> {
    pub(super) fn new(text: &'t [u8]) -> Self {
        let named = HashMap::with_capacity((text.len() / 128).min(3000));
        let numbered = vec![0; text.len() / 16 + 256];
        Self { text, numbered, named, preserved: HashSet::new(), next: 1, bound: 1 }
    }

    /// Lets every name among `tokens` that is a number stand for that number.
    pub(super) fn preserve_numbers(&mut self, tokens: Lexer<'t>) {
        self.preserved.extend(tokens.filter_map(|token| parse_unsigned(token.bytes.strip_prefix(b"%")?, 32)));
    }

    /// The id that `token` names, if it is a well-formed name.
    #[inline(always)]
    pub(super) fn of(&mut self, token: Token<'t>) -> Option<Id> {
        let name = token.bytes.strip_prefix(b"%")?;
        let number = short_decimal(load(self.text, token.start + 1).unwrap_or_else(|| padded(name)), name.len());
        match number.map(|number| number as usize).filter(|&number| number < self.numbered.len()) {
            Some(number) => Some(self.of_number(number, name)),
            None => self.named.get(name).copied().or_else(|| self.of_new_name(name)),
        }
    }

    #[inline(always)]
    fn of_number(&mut self, number: usize, name: &[u8]) -> Id {
        if self.numbered[number] == 0 {
            self.numbered[number] = self.allocate(name).0;
        }
        Id(self.numbered[number])
    }

    #[inline(never)]
    fn of_new_name(&mut self, name: &'t [u8]) -> Option<Id> {
        if name.is_empty() || !name.iter().fold(true, |valid, &byte| valid & crate::is_name_byte(byte)) {
            return None;
        }
        let id = self.allocate(name);
        self.named.insert(name, id);
        Some(id)
    }

    #[inline]
    fn allocate(&mut self, name: &[u8]) -> Id {
        let id = if self.preserved.is_empty() { self.fresh() } else { self.allocate_around_preserved(name) };
        self.bound = self.bound.max(id.saturating_add(1));
        Id(id)
    }

    #[inline]
    fn fresh(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    #[inline(never)]
    fn allocate_around_preserved(&mut self, name: &[u8]) -> u32 {
        parse_unsigned(name, 32).unwrap_or_else(|| {
            while self.preserved.contains(&self.next) {
                self.next += 1;
            }
            self.fresh()
        })
    }

    /// Every id with its name, in no order.
    pub(super) fn names(&self) -> impl Iterator<Item = (Id, Box<str>)> {
        let numbered = self.numbered.iter().enumerate().filter(|(_, id)| **id != 0);
        let named = self.named.iter().map(|(name, id)| (*id, String::from_utf8_lossy(name).into()));
        numbered.map(|(number, id)| (Id(*id), number.to_string().into())).chain(named)
    }
}

/// Stands in for a load where the text has fewer than eight bytes left.
#[cold]
fn padded(name: &[u8]) -> u64 {
    name.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte))
}
