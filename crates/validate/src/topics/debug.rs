//! The core debug instructions.

use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[(&[Op::MemberName], member_name), (&[Op::Line], line), (&[Op::SourceContinued], source_continued)],
    ..Topic::EMPTY
};

rules! {
    /// `OpMemberName` names a member that a struct type has.
    MEMBER_NAME = "debug.member-name", fix "Count members from 0, and drop the names of those that a pass removed.";
    /// The file of an `OpLine` is an `OpString`.
    LINE = "debug.line-file", fix "Declare the file's name with `OpString`.";
    /// `OpSourceContinued` comes straight after an `OpSource` or another `OpSourceContinued`.
    CONTINUED = "debug.source-continued", fix "Emit all the pieces of one source text together.";
}

fn member_name(cx: &Context, inst: Inst) -> Check {
    super::annotations::member_exists(cx, &MEMBER_NAME, inst, word::MemberName::TYPE)
}

fn line(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::Line::FILE);
    let op = cx.op_of(inst.id(word::Line::FILE));
    ensure!(op == Op::String, LINE, inst.at(word::Line::FILE), "the file must be an `OpString`, but {id} is an `{op}`");
    Ok(())
}

fn source_continued(cx: &Context, inst: Inst) -> Check {
    let before = cx.inst(inst.index().wrapping_sub(1)).op();
    let continues = matches!(before, Op::Source | Op::SourceContinued);
    ensure!(continues, CONTINUED, inst, "`OpSourceContinued` follows `{before}`, so it has no source to continue");
    Ok(())
}
