//! The names that `OpName` and `OpMemberName` give. They are indexed on first use, since most jobs ask for none.

use crate::grammar::{Op, word};
use crate::{Id, IdMap, Inst, Module};
use std::ops::Range;

/// An `OpMemberName`. They sort by struct, then member, then position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MemberName {
    structure: Id,
    member: u32,
    inst: u32,
}

impl MemberName {
    fn of(inst: Inst<'_>) -> Self {
        let structure = inst.id(word::MemberName::TYPE);
        Self { structure, member: inst.word(word::MemberName::MEMBER), inst: inst.index() }
    }
}

impl Module<'_> {
    /// The first name that `OpName` gives `id`. It need not be UTF-8.
    #[inline]
    pub fn name(&self, id: Id) -> Option<&[u8]> {
        let names = self.names.get_or_init(|| self.index_names());
        names[id].checked_sub(1).map(|inst| self.inst(inst).string(word::Name::NAME))
    }

    fn index_names(&self) -> IdMap<u32> {
        let mut names = self.id_map();
        for inst in self.instructions_in(self.name_span.clone()).rev().filter(|inst| inst.op() == Op::Name) {
            names[inst.id(word::Name::TARGET)] = inst.index() + 1;
        }
        names
    }

    /// The first name that `OpMemberName` gives a member of the struct `id`.
    pub fn member_name(&self, id: Id, member: u32) -> Option<&[u8]> {
        let names = self.member_names.get_or_init(|| {
            let mut names: Vec<_> = self.member_namings().map(MemberName::of).collect();
            names.sort_unstable();
            names
        });
        let found = names.get(names.partition_point(|name| (name.structure, name.member) < (id, member)))?;
        (found.structure == id && found.member == member).then(|| self.inst(found.inst).string(word::MemberName::NAME))
    }

    /// Its `OpMemberName` instructions, in order.
    #[inline]
    pub fn member_namings(&self) -> impl Iterator<Item = Inst<'_>> {
        self.instructions_in(self.member_name_span.clone()).filter(|inst| inst.op() == Op::MemberName)
    }
}

/// Extends a span of positions to take in a later one.
#[inline]
pub(crate) fn extend_span(span: &mut Range<u32>, position: u32) {
    let start = if span.start == span.end { position } else { span.start };
    *span = start..position + 1;
}
