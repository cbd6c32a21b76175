//! The names that `OpName` and `OpMemberName` give. Those of members are indexed on first use.

use crate::grammar::Op;
use crate::{Id, Inst, Module};

/// A struct, its member, and the position of the instruction.
pub(crate) type MemberName = (Id, u32, u32);

impl Module<'_> {
    /// The first name that `OpName` gives `id`. It need not be UTF-8.
    #[inline]
    pub fn name(&self, id: Id) -> Option<&[u8]> {
        self.definitions[id].name.checked_sub(1).map(|inst| self.inst(inst).string(2))
    }

    /// The first name that `OpMemberName` gives a member of the struct `id`.
    pub fn member_name(&self, id: Id, member: u32) -> Option<&[u8]> {
        let names = self.member_names.get_or_init(|| {
            let mut names: Vec<_> =
                self.member_namings().map(|inst| (inst.id(1), inst.word(2), inst.index())).collect();
            names.sort_unstable();
            names
        });
        let found = names.get(names.partition_point(|name| (name.0, name.1) < (id, member)))?;
        ((found.0, found.1) == (id, member)).then(|| self.inst(found.2).string(3))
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
        let name = &mut self.definitions[inst.id(1)].name;
        if *name == 0 {
            *name = inst.index() + 1;
        }
    }
}
