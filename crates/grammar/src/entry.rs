//! What the grammar says about each instruction, enumerant and extension.

use crate::generated::tables::{ALIASES, CAPABILITIES, ENTRIES, EXTENSIONS, GENERATORS, OPERANDS, TABLE_STARTS, TEXT};
use crate::{Capability, ExtSet, Extension, OperandKind, OperandSpec, Version, lookup};
use std::fmt;

/// A part of one of the generated pools. Unlike a slice, it needs no relocation when a program starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: u32,
    length: u16,
}

pub(crate) const fn span(start: u32, length: u16) -> Span {
    Span { start, length }
}

impl Span {
    #[inline]
    const fn of<T>(self, pool: &'static [T]) -> &'static [T] {
        pool.split_at(self.start as usize).1.split_at(self.length as usize).0
    }

    #[inline]
    pub(crate) const fn bytes(self) -> &'static [u8] {
        self.of(TEXT.as_bytes())
    }

    #[inline]
    pub(crate) const fn text(self) -> &'static str {
        TEXT.split_at(self.start as usize).1.split_at(self.length as usize).0
    }
}

/// An instruction, an enumerant or an extension.
///
/// ```
/// # use spirvkit_grammar::{Category, Op, OperandKind, Quantifier, Table};
/// let store = Table::OPCODES.id_by_value(Op::Store.0).unwrap().entry();
/// assert_eq!(store.name(), "OpStore");
/// let last = store.operands()[2];
/// assert_eq!((last.kind, last.quantifier), (OperandKind::MemoryAccess, Quantifier::Optional));
/// assert!(matches!(last.kind.category(), Category::BitEnum));
/// ```
#[derive(Debug)]
pub struct Entry {
    table: Table,
    value: u32,
    pub(crate) name: Span,
    aliases: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    first_version: Option<Version>,
    last_version: Option<Version>,
}

#[allow(clippy::too_many_arguments, reason = "one argument for each column of the generated table")]
pub(crate) const fn entry(
    table: u8,
    value: u32,
    name: Span,
    aliases: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    first_version: Option<Version>,
    last_version: Option<Version>,
) -> Entry {
    Entry { table: Table(table), value, name, aliases, operands, capabilities, extensions, first_version, last_version }
}

pub(crate) const fn version(major: u8, minor: u8) -> Option<Version> {
    Some(Version::new(major, minor))
}

impl Entry {
    /// Every entry, each at its [`EntryId::index`].
    #[inline]
    pub const fn all() -> &'static [Self] {
        &ENTRIES
    }

    /// The table that lists it.
    #[inline]
    pub const fn table(&self) -> Table {
        self.table
    }

    /// The opcode, value or bit.
    #[inline]
    pub const fn value(&self) -> u32 {
        self.value
    }

    /// The name, as assembly spells it.
    #[inline]
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }

    /// Its other names.
    pub fn aliases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.alias_spans().iter().map(|alias| alias.text())
    }

    pub(crate) const fn alias_spans(&self) -> &'static [Span] {
        self.aliases.of(&ALIASES)
    }

    /// An instruction's operands, or an enumerant's parameters.
    #[inline]
    pub const fn operands(&self) -> &'static [OperandSpec] {
        self.operands.of(&OPERANDS)
    }

    /// The capabilities of which it needs one. For a capability, those that it implies.
    #[inline]
    pub const fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// The extensions that provide it where the core does not.
    #[inline]
    pub const fn extensions(&self) -> &'static [Extension] {
        self.extensions.of(&EXTENSIONS)
    }

    /// The first version that has it in the core, if any has.
    #[inline]
    pub const fn first_version(&self) -> Option<Version> {
        self.first_version
    }

    /// The last version that has it, if it was removed.
    #[inline]
    pub const fn last_version(&self) -> Option<Version> {
        self.last_version
    }

    /// Whether a module of `version` can have it at all: in the core, or through a capability or an extension.
    #[inline]
    pub fn is_possible_in(&self, version: Version) -> bool {
        self.is_core_in(version) || !self.capabilities().is_empty() || !self.extensions().is_empty()
    }

    /// Whether `version` has it without an extension.
    #[inline]
    pub fn is_core_in(&self, version: Version) -> bool {
        self.first_version.is_some_and(|first| first <= version) && self.last_version.is_none_or(|last| version <= last)
    }
}

/// An entry's position among all entries.
///
/// See the [example of `Entry`](crate::Entry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(pub(crate) u16);

impl EntryId {
    /// The position as a number. The core instructions come first.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The entry at this position.
    #[inline]
    pub const fn entry(self) -> &'static Entry {
        &ENTRIES[self.0 as usize]
    }
}

/// A list of entries with its own names and values: the opcodes, an extended set, an operand kind or the extensions.
///
/// See the [example of `Entry`](crate::Entry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table(pub(crate) u8);

impl Table {
    /// The core instructions.
    pub const OPCODES: Self = Self(0);
    /// The extensions.
    pub const EXTENSIONS: Self = Self(1);
    const FIRST_SET: u8 = 2;
    const FIRST_KIND: u8 = Self::FIRST_SET + ExtSet::ALL.len() as u8;

    /// The instructions of an extended set; none for a set that has no grammar.
    #[inline]
    pub const fn of_set(set: ExtSet) -> Self {
        match set {
            ExtSet::OtherNonSemantic => Self::of_kind(OperandKind::IdRef),
            _ => Self(Self::FIRST_SET + set as u8),
        }
    }

    /// The enumerants of an operand kind; none for ids and literals.
    #[inline]
    pub const fn of_kind(kind: OperandKind) -> Self {
        Self(Self::FIRST_KIND + kind as u8)
    }

    /// The position of its first entry in [`Entry::all`].
    const fn start(self) -> u16 {
        TABLE_STARTS[self.0 as usize]
    }

    /// Its entries, in the order of their values.
    pub const fn entries(self) -> &'static [Entry] {
        let next_table = Self(self.0 + 1);
        span(self.start() as u32, next_table.start() - self.start()).of(&ENTRIES)
    }

    /// The position of the entry with this value.
    #[inline]
    pub const fn id_by_value(self, value: u32) -> Option<EntryId> {
        lookup::by_value(self, value)
    }

    /// The entry with this value.
    #[inline]
    pub const fn by_value(self, value: u32) -> Option<&'static Entry> {
        match self.id_by_value(value) {
            Some(id) => Some(id.entry()),
            None => None,
        }
    }

    /// The entry with this name or alias.
    #[inline]
    pub fn by_name(self, name: &[u8]) -> Option<&'static Entry> {
        lookup::by_name(self, name)
    }

    pub(crate) fn write_value(self, value: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.by_value(value) {
            Some(entry) => f.pad(entry.name()),
            None => write!(f, "{value}"),
        }
    }

    pub(crate) fn write_mask(self, mask: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if mask == 0 {
            return self.write_value(0, f);
        }
        for (position, bit) in (0..32).map(|shift| 1 << shift).filter(|bit| mask & bit != 0).enumerate() {
            f.write_str(if position == 0 { "" } else { "|" })?;
            self.write_value(bit, f)?;
        }
        Ok(())
    }
}

/// The vendor and tool registered under `number`, which is the upper half of a header's generator word.
pub fn generator_name(number: u16) -> Option<&'static str> {
    GENERATORS.iter().find(|(registered, _)| *registered == number).map(|(_, name)| name.text())
}
