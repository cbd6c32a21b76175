//! Decorations that cannot be on the same id or member.
//!
//! Decorations are sorted by target. Each run sets a bit for each family of decoration that it has, and only a run with
//! fewer bits than decorations is compared pair by pair.

use super::{is_sound, misapplied};
use crate::engine::subject;
use crate::prelude::*;
use Decoration as D;

rules! {
    /// An id or a member has each decoration at most once. `UserSemantic` and `FuncParamAttr` can repeat.
    REPEATED = "decoration.repeated", fix "Remove one of the two.";
    /// Some decorations exclude each other: `Block` and `BufferBlock`, `RowMajor` and `ColMajor`, `Restrict` and
    /// `Aliased` and their pointer forms, `Offset` and `OffsetIdEXT`, `FPFastMathMode` and `NoContraction`.
    CONFLICT = "decoration.conflict", fix "Keep the one that is meant.";
    /// Decorations that come through a group or `OpDecorateId` do not exclude one another either, or repeat with
    /// other parameters.
    INDIRECT = "decoration.indirect-repeat", fix "Remove one of the two, or take the id out of the group.",
        level Strict;
    /// A group or `OpDecorateId` does not repeat a decoration even with the same parameters. Some tools emit that.
    HARMLESS = "decoration.harmless-repeat", fix "Remove one of the two.", level Warning;
}

/// A number that is the same for two decorations if they exclude each other.
#[inline]
fn family(kind: Decoration) -> u32 {
    match kind {
        D::BufferBlock => D::Block.0,
        D::ColMajor => D::RowMajor.0,
        D::Aliased => D::Restrict.0,
        D::AliasedPointer => D::RestrictPointer.0,
        D::OffsetIdEXT => D::Offset.0,
        D::NoContraction => D::FPFastMathMode.0,
        _ => kind.0,
    }
}

pub(super) fn check(cx: &Context) {
    let same_place = |one: &Decorated, other: &Decorated| (one.target, one.member()) == (other.target, other.member());
    for run in cx.all_decorations().as_slice().chunk_by(same_place).filter(|run| run.len() > 1) {
        let families = run.iter().fold(0u64, |bits, decorated| bits | 1 << (family(decorated.kind) % 64));
        if families.count_ones() as usize != run.len() {
            cx.passes(compare(cx, run, false).and_then(|()| compare(cx, run, true)));
        }
    }
}

/// Checks the decorations of one id or member, two of which may be of one family. Unless `is_strict`, it compares only
/// those that `spirv-val` does.
#[cold]
fn compare(cx: &Context, run: &[Decorated], is_strict: bool) -> Check {
    let mut earlier: Vec<&Decorated> = Vec::new();
    let counts = |decorated: &Decorated| match cx.inst(decorated.inst).op() {
        Op::Decorate | Op::MemberDecorate | Op::MemberDecorateIdEXT => is_strict || !cx.is_from_group(decorated),
        op => is_strict && op == Op::DecorateId && !matches!(decorated.kind, D::AliasScopeINTEL | D::NoAliasINTEL),
    };
    let mut harmless = None;
    let is_fast_math = |decorated: &Decorated| family(decorated.kind) == D::FPFastMathMode.0;
    for decorated in run.iter().filter(|decorated| is_sound(cx, decorated) && counts(decorated)) {
        let kind = decorated.kind;
        if matches!(kind, D::UserSemantic | D::FuncParamAttr) {
            continue;
        }
        let is_same = |first: &&Decorated| first.kind == kind && first.parameters(cx) == decorated.parameters(cx);
        if is_strict && earlier.iter().any(is_same) {
            harmless = harmless.or(Some(decorated));
            continue;
        }
        // These pairs exclude each other only on members, and so not on a group.
        let may_differ = decorated.member().is_none() && matches!(kind, D::RowMajor | D::ColMajor | D::Offset);
        let clashes = |first: &&Decorated| family(first.kind) == family(kind) && (first.kind == kind || !may_differ);
        let inherited = || (!is_strict && is_fast_math(decorated)).then(|| inherited_rival(cx, decorated))?;
        if let Some(first) = earlier.iter().copied().find(clashes).or_else(inherited) {
            let subject = subject(decorated.target, decorated.member());
            let other = first.kind;
            let (rule, problem) = match other == kind {
                true => (&REPEATED, format!("has `{kind}` twice")),
                false => (&CONFLICT, format!("cannot have both `{other}` and `{kind}`")),
            };
            let rule = if is_strict { &INDIRECT } else { rule };
            let fault = misapplied(cx, rule, decorated, format_args!("{subject} {problem}"));
            return Err(fault.related(cx.inst(first.inst), "the other is here"));
        }
        earlier.push(decorated);
    }
    let Some(again) = harmless else { return Ok(()) };
    let subject = subject(again.target, again.member());
    Err(misapplied(cx, &HARMLESS, again, format_args!("{subject} has the same `{}` twice", again.kind)))
}

/// The other decoration of the pair that `decorated` is in, if a group has already applied it to the same id.
fn inherited_rival<'c>(cx: &'c Context, decorated: &Decorated) -> Option<&'c Decorated> {
    let users = cx.users(decorated.target).map(|(user, _)| user);
    let mut groups = users.filter(|user| user.op() == Op::GroupDecorate && user.index() < decorated.inst);
    let rival = if decorated.kind == D::NoContraction { D::FPFastMathMode } else { D::NoContraction };
    groups.find_map(|user| {
        cx.decorations(user.id(word::GroupDecorate::DECORATION_GROUP))
            .find(rival)
            .filter(|found| found.inst < user.index())
    })
}
