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
        inst.at(word!(Decorate.decoration)),
        "`{kind}` takes {takes}, so it needs `{needed}`"
    );
    Ok(())
}

pub(super) fn decorate_string(cx: &Context, inst: Inst) -> Check {
    let word =
        if inst.op() == Op::DecorateString { word!(Decorate.decoration) } else { word!(MemberDecorate.decoration) };
    let kind = Decoration(inst.word(word));
    // `spirv-val` asks nothing of the struct but that it is not a logical pointer.
    if inst.op() == Op::MemberDecorateString
        && pointers::logical_storage(cx, cx.type_of(inst.id(word!(MemberDecorateString.struct_type)))).is_some()
    {
        targets::member_exists(cx, &targets::MEMBER, inst, word!(MemberDecorateString.struct_type))?;
    }
    if !kind.takes_only_strings() {
        cx.report(fault!(STRING_FORM, inst.at(word), "`{}` applies only strings, so `{kind}` is ignored", inst.op()));
    }
    Ok(())
}

pub(super) fn decorate_id(cx: &Context, inst: Inst) -> Check {
    let target = inst.id(word!(DecorateId.target));
    let kind = Decoration(inst.word(word!(DecorateId.decoration)));
    let is_group = cx.op_of(target) == Op::DecorationGroup;
    ensure!(
        !is_group,
        super::groups::USE,
        inst.at(word!(DecorateId.target)),
        "`OpDecorateId` cannot decorate the group {target}"
    );
    form(inst, kind)?;
    if kind == Decoration::ArrayStrideIdEXT {
        let is_array = cx.ty(target).is_array();
        ensure!(
            is_array,
            targets::TARGET,
            inst.at(word!(DecorateId.target)),
            "`{kind}` can only decorate an array type, not {target}"
        );
        descriptor_layout(cx, inst, DECORATION_VALUE)?;
        ensure!(
            cx.constant_u64(inst.id(DECORATION_VALUE)) != Some(0),
            DESCRIPTOR_LAYOUT,
            inst.at(DECORATION_VALUE),
            "the stride of {target} is 0"
        );
    }
    come_first(cx, inst, DECORATION_VALUE)?;
    targets::allows_ids(cx, inst)
}

pub(super) fn decorate_member_id(cx: &Context, inst: Inst) -> Check {
    targets::member_exists(cx, &targets::MEMBER, inst, word!(MemberDecorateIdEXT.structure_type))?;
    let kind = Decoration(inst.word(word!(MemberDecorateIdEXT.decoration)));
    ensure!(
        kind == Decoration::OffsetIdEXT,
        FORM,
        inst.at(word!(MemberDecorateIdEXT.decoration)),
        "`{}` applies only `OffsetIdEXT`, not `{kind}`",
        inst.op()
    );
    descriptor_layout(cx, inst, MEMBER_DECORATION_VALUE)?;
    come_first(cx, inst, MEMBER_DECORATION_VALUE)
}

fn come_first(cx: &Context, inst: Inst, first: usize) -> Check {
    let target = inst.id(word!(DecorateId.target));
    for (word, id) in (first..).zip(inst.ids_from(first)) {
        let is_earlier = cx.def(id).index() < cx.def(target).index();
        ensure!(is_earlier, ORDER, inst.at(word), "{id} must be defined before {target}, whose decoration uses it");
    }
    Ok(())
}

fn descriptor_layout(cx: &Context, inst: Inst, word: usize) -> Check {
    let target = inst.id(word!(DecorateId.target));
    let kind = Decoration(inst.word(word - 1));
    cx.expect(&DESCRIPTOR_LAYOUT, inst, word, INT32)?;
    let holds = cx.holds(target, Part::Descriptor);
    ensure!(
        holds,
        DESCRIPTOR_LAYOUT,
        inst.at(word!(DecorateId.target)),
        "`{kind}` is for types that hold a descriptor, but {target} has none"
    );
    Ok(())
}
