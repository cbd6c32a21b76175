//! The instructions that apply decorations, each on its own. What needs all of them is in `decorations`.

mod groups;
mod parameters;
mod targets;

pub(super) use groups::suits_target;
pub(super) use targets::member_exists;

use crate::prelude::*;
use std::cell::RefCell;

pub(super) const TOPIC: Topic = Topic {
    rules: &[targets::RULES, parameters::RULES, groups::RULES],
    checks: &[
        (&[Op::Decorate], |cx, inst| noted(cx, inst, targets::decorate(cx, inst))),
        (&[Op::MemberDecorate], |cx, inst| noted(cx, inst, targets::decorate_member(cx, inst))),
        (&[Op::DecorateId], |cx, inst| noted(cx, inst, parameters::decorate_id(cx, inst))),
        (&[Op::MemberDecorateIdEXT], |cx, inst| noted(cx, inst, parameters::decorate_member_id(cx, inst))),
        (&[Op::DecorateString, Op::MemberDecorateString], parameters::decorate_string),
        (&[Op::GroupDecorate], groups::decorate),
        (&[Op::GroupMemberDecorate], groups::decorate_members),
    ],
    start: None,
    finish: Some(groups::other_uses),
};

/// What the checks of annotations remember.
#[derive(Default)]
pub(crate) struct Annotations {
    /// The positions of those that broke a rule, in order. They have no result that could be poisoned.
    rejected: RefCell<Vec<u32>>,
}

impl Annotations {
    /// Whether the annotation at `position` has been reported, so that nothing more should be said about it.
    pub(crate) fn is_rejected(&self, position: u32) -> bool {
        self.rejected.borrow().binary_search(&position).is_ok()
    }
}

#[inline]
fn noted(cx: &Context, inst: Inst, check: Check) -> Check {
    check.inspect_err(|_| cx.state.annotations.rejected.borrow_mut().push(inst.index()))
}
