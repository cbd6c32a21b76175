//! Decorations whose parameters are ids or strings, and the instructions made for them.

use super::targets;
use crate::prelude::*;
use crate::topics::pointers;

rules! {
    /// A decoration whose parameters are ids is applied with `OpDecorateId`, and no other is. The only one for
    /// `OpMemberDecorateIdEXT` is `OffsetIdEXT`.
    FORM = "decoration.instruction", fix "Use the instruction that matches the decoration's parameters.";
    /// `OpDecorateString` and `OpMemberDecorateString` apply only decorations whose parameters are strings.
    STRING_FORM = "decoration.string-instruction", fix "Use `OpDecorate` or `OpMemberDecorate`.", level Strict;
    /// An id that is a decoration's parameter is defined before the id that is decorated.
    ORDER = "decoration.parameter-order", fix "Move the parameter's definition above the target's.";
    /// `ArrayStrideIdEXT` and `OffsetIdEXT` lay out descriptors: they go on an array or struct that holds one, and
    /// take a 32-bit integer. A stride is not zero.
    DESCRIPTOR_LAYOUT = "decoration.descriptor-layout",
        fix "Use `ArrayStride` and `Offset` for plain data, and `OpConstantSizeOfEXT` for a descriptor's size.";
}

/// Checks that `OpDecorate` or `OpDecorateId` is the right one of the two.
pub(super) fn form(inst: Inst, kind: Decoration) -> Check {
    let (needed, takes) = if targets::takes_ids(kind) { (Op::DecorateId, "an id") } else { (Op::Decorate, "no id") };
    ensure!(
        inst.op() == needed,
        FORM,
        inst.at(word::Decorate::DECORATION),
        "`{kind}` takes {takes}, so it needs `{needed}`"
    );
    Ok(())
}

pub(super) fn decorate_string(cx: &Context, inst: Inst) -> Check {
    let word =
        if inst.op() == Op::DecorateString { word::Decorate::DECORATION } else { word::MemberDecorate::DECORATION };
    let kind = Decoration(inst.word(word));
    // `spirv-val` asks nothing of the struct but that it is not a logical pointer.
    if inst.op() == Op::MemberDecorateString
        && pointers::logical_storage(cx, cx.type_of(inst.id(word::MemberDecorateString::STRUCT_TYPE))).is_some()
    {
        targets::member_exists(cx, &targets::MEMBER, inst, word::MemberDecorateString::STRUCT_TYPE)?;
    }
    if !kind.takes_only_strings() {
        cx.report(fault!(STRING_FORM, inst.at(word), "`{}` applies only strings, so `{kind}` is ignored", inst.op()));
    }
    Ok(())
}

pub(super) fn decorate_id(cx: &Context, inst: Inst) -> Check {
    let target = inst.id(word::DecorateId::TARGET);
    let kind = Decoration(inst.word(word::DecorateId::DECORATION));
    let is_group = cx.op_of(target) == Op::DecorationGroup;
    ensure!(
        !is_group,
        super::groups::USE,
        inst.at(word::DecorateId::TARGET),
        "`OpDecorateId` cannot decorate the group {target}"
    );
    form(inst, kind)?;
    if kind == Decoration::ArrayStrideIdEXT {
        let is_array = cx.ty(target).is_array();
        ensure!(
            is_array,
            targets::TARGET,
            inst.at(word::DecorateId::TARGET),
            "`{kind}` can only decorate an array type, not {target}"
        );
        descriptor_layout(cx, inst, word::Decorate::PARAMETERS)?;
        ensure!(
            cx.constant_u64(inst.id(word::Decorate::PARAMETERS)) != Some(0),
            DESCRIPTOR_LAYOUT,
            inst.at(word::Decorate::PARAMETERS),
            "the stride of {target} is 0"
        );
    }
    come_first(cx, inst, word::Decorate::PARAMETERS)?;
    targets::allows_ids(cx, inst)
}

pub(super) fn decorate_member_id(cx: &Context, inst: Inst) -> Check {
    targets::member_exists(cx, &targets::MEMBER, inst, word::MemberDecorateIdEXT::STRUCTURE_TYPE)?;
    let kind = Decoration(inst.word(word::MemberDecorateIdEXT::DECORATION));
    ensure!(
        kind == Decoration::OffsetIdEXT,
        FORM,
        inst.at(word::MemberDecorateIdEXT::DECORATION),
        "`{}` applies only `OffsetIdEXT`, not `{kind}`",
        inst.op()
    );
    descriptor_layout(cx, inst, word::MemberDecorate::PARAMETERS)?;
    come_first(cx, inst, word::MemberDecorate::PARAMETERS)
}

fn come_first(cx: &Context, inst: Inst, first: usize) -> Check {
    let target = inst.id(word::DecorateId::TARGET);
    for (word, id) in (first..).zip(inst.ids_from(first)) {
        let is_earlier = cx.def(id).index() < cx.def(target).index();
        ensure!(is_earlier, ORDER, inst.at(word), "{id} must be defined before {target}, whose decoration uses it");
    }
    Ok(())
}

fn descriptor_layout(cx: &Context, inst: Inst, word: usize) -> Check {
    let target = inst.id(word::DecorateId::TARGET);
    let kind = Decoration(inst.word(word - 1));
    cx.expect(&DESCRIPTOR_LAYOUT, inst, word, INT32)?;
    let holds = cx.holds(target, Part::Descriptor);
    ensure!(
        holds,
        DESCRIPTOR_LAYOUT,
        inst.at(word::DecorateId::TARGET),
        "`{kind}` is for types that hold a descriptor, but {target} has none"
    );
    Ok(())
}
