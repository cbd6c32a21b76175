//! The names that `OpName` and `OpMemberName` give. Those of members are indexed on first use.

use crate::grammar::{Op, word};
use crate::{Id, Inst, Module};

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
        self.definitions[id].name.checked_sub(1).map(|inst| self.inst(inst).string(word::Name::NAME))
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

    #[inline]
    pub(crate) fn add_member_name(&mut self, position: u32) {
        let start = if self.member_name_span.is_empty() { position } else { self.member_name_span.start };
        self.member_name_span = start..position + 1;
    }

    #[inline]
    pub(crate) fn add_name(&mut self, inst: Inst<'_>) {
        let name = &mut self.definitions[inst.id(word::Name::TARGET)].name;
        if *name == 0 {
            *name = inst.index() + 1;
        }
    }
}
