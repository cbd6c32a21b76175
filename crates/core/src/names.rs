//! The names that `OpName` and `OpMemberName` give. They are indexed on first use, since most jobs need none.

use crate::grammar::Op;
use crate::{Id, Module};

/// A target, its member if it names one, and the position of the instruction.
pub(crate) type Name = (Id, Option<u32>, u32);

impl Module<'_> {
    /// The first name that `OpName` gives `id`. It need not be UTF-8.
    pub fn name(&self, id: Id) -> Option<&[u8]> {
        self.find_name(id, None).map(|inst| self.inst(inst).string(2))
    }

    /// The first name that `OpMemberName` gives a member of the struct `id`.
    pub fn member_name(&self, id: Id, member: u32) -> Option<&[u8]> {
        self.find_name(id, Some(member)).map(|inst| self.inst(inst).string(3))
    }

    fn find_name(&self, id: Id, member: Option<u32>) -> Option<u32> {
        let names = self.names.get_or_init(|| {
            let end = self.functions.first().map_or(self.instruction_count(), |function| function.insts.start);
            let named = self.instructions_in(0..end).filter_map(|inst| match inst.op() {
                Op::Name => Some((inst.id(1), None, inst.index())),
                Op::MemberName => Some((inst.id(1), Some(inst.word(2)), inst.index())),
                _ => None,
            });
            let mut names: Vec<Name> = named.collect();
            names.sort_unstable();
            names
        });
        let found = names.get(names.partition_point(|name| (name.0, name.1) < (id, member)))?;
        ((found.0, found.1) == (id, member)).then_some(found.2)
    }
}
