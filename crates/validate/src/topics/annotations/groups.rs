//! Decoration groups.

use super::targets;
use crate::prelude::*;

rules! {
    /// A decoration group is used only by `OpName`, by `OpDecorate`, and as the group that `OpGroupDecorate` or
    /// `OpGroupMemberDecorate` applies. Groups do not nest.
    USE = "decoration.group-use", fix "Decorate the ids directly; groups are deprecated.";
    /// `OpGroupDecorate` and `OpGroupMemberDecorate` apply an `OpDecorationGroup`, and the first lists no id twice.
    APPLICATION = "decoration.group-application", fix "Name the group first, and then each target once.";
    /// A group's decorations come before it is applied. Later ones are not passed on.
    LATE = "decoration.group-order", fix "Move the decoration above the `OpDecorationGroup`.", level Strict;
    /// A group applies a decoration only to what `OpDecorate` or `OpMemberDecorate` could.
    TARGET = "decoration.group-target", fix "Take the id out of the group, or split the group.",
        vuids [4670, 6491, 6672, 6678, 6777], level Strict;
    /// `Constant` is for variables. OpenCL's conformance tests put it on parameters through a group.
    CONSTANT_PARAMETER = "decoration.constant-parameter", fix "Use `FuncParamAttr NoWrite`.", level Warning;
}

/// Checks a decoration against its target, if a group brought the two together.
pub(crate) fn suits_target(cx: &Context, decorated: &Decorated) -> Check {
    let inst = cx.inst(decorated.inst);
    let target = decorated.target;
    if !cx.is_from_group(decorated)
        || inst.op() != Op::Decorate
        || cx.op_of(inst.id(word::Decorate::TARGET)) != Op::DecorationGroup
    {
        return Ok(());
    }
    ensure!(
        (decorated.kind, cx.op_of(target)) != (Decoration::Constant, Op::FunctionParameter),
        CONSTANT_PARAMETER,
        inst,
        "a group applies `Constant` to the parameter {target}, but it is for variables"
    );
    let check = match decorated.member() {
        Some(_) => targets::suits_members(inst, word::Decorate::DECORATION),
        None => targets::suits(cx, inst, target),
    };
    check.map_err(|mut fault| {
        fault.0.rule = &TARGET;
        fault.related(cx.def(target), format_args!("the group is applied to {target}"))
    })
}

/// Looks for groups among the operands that may be any id. Every other instruction's own rules exclude them.
pub(super) fn other_uses(cx: &Context) {
    if !cx.has_op(Op::DecorationGroup) {
        return;
    }
    for user in cx.instructions() {
        let op = user.op();
        let is_suspect = match op {
            Op::DecorateId | Op::MemberDecorateIdEXT => !cx.state.annotations.is_rejected(user.index()),
            Op::DecorateString | Op::MemberDecorateString => true,
            _ => op.is_extended() && !cx.is_non_semantic(user) && !cx.is_poisoned(user.id(word::RESULT)),
        };
        if is_suspect {
            cx.for_each_use(user, |word, id| {
                if cx.op_of(id) == Op::DecorationGroup {
                    cx.report(fault!(USE, user.at(word), "`{op}` cannot use {id}, which is a decoration group"));
                }
            });
        }
    }
}

fn names_group(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::GroupDecorate::DECORATION_GROUP);
    let op = cx.op_of(inst.id(word::GroupDecorate::DECORATION_GROUP));
    ensure!(
        op == Op::DecorationGroup,
        APPLICATION,
        inst.at(word::GroupDecorate::DECORATION_GROUP),
        "{id} must be a decoration group, but is an `{op}`"
    );
    if let Some(late) = cx.decorations(id).as_slice().last().filter(|last| last.inst > inst.index()) {
        let fault = fault!(
            LATE,
            inst.at(word::GroupDecorate::DECORATION_GROUP),
            "{id} is applied before it is decorated `{}`",
            late.kind
        );
        cx.report(fault.related(cx.inst(late.inst), "decorated here"));
    }
    Ok(())
}

pub(super) fn decorate(cx: &Context, inst: Inst) -> Check {
    names_group(cx, inst)?;
    let mut targets: Vec<(Id, usize)> =
        inst.ids_from(word::GroupDecorate::TARGETS).zip(word::GroupDecorate::TARGETS..).collect();
    if let Some(&(id, word)) = targets.iter().find(|(id, _)| cx.op_of(*id) == Op::DecorationGroup) {
        return Err(fault!(USE, inst.at(word), "`OpGroupDecorate` cannot decorate {id}, which is itself a group"));
    }
    targets.sort_unstable();
    match targets.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(&[_, (id, word)]) => Err(fault!(APPLICATION, inst.at(word), "`OpGroupDecorate` lists {id} twice")),
        _ => Ok(()),
    }
}

pub(super) fn decorate_members(cx: &Context, inst: Inst) -> Check {
    names_group(cx, inst)?;
    (word::GroupMemberDecorate::TARGETS..inst.word_count())
        .step_by(2)
        .try_for_each(|word| targets::member_exists(cx, &targets::MEMBER, inst, word))
}
