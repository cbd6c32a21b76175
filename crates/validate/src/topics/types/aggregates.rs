//! Arrays and structs.

use super::{size, storable_part};
use crate::contents::{POINTERS, built_in_members};
use crate::prelude::*;
use crate::topics::BUILT_IN_TYPE_USE;

rules! {
    /// In a shader, an array of `Block` or `BufferBlock` structs is an array of bindings, and so has no stride.
    BLOCK_ARRAY_STRIDE = "type.block-array-stride", fix "Remove the array's `ArrayStride`.";
    /// In Vulkan, a run-time array is never an array's element, and is a struct's member only as the last one of a
    /// `Block` or `BufferBlock`.
    RUNTIME_ARRAY = "type.runtime-array",
        fix "Give the array a length, or move it to the end of a block.", vuids [4680];
    /// A `Block` or `BufferBlock` struct holds no other, at any depth.
    NESTED_BLOCK = "type.nested-block", fix "Declare the inner struct a second time without the decoration.";
    /// If one member of a struct is a built-in, all are, and the struct is not a member of another.
    BUILT_IN_STRUCT = "type.builtin-struct", fix "Keep the built-ins in a block of their own.";
    /// In Vulkan, a struct holds no image, sampler or other opaque type, except for the descriptors that
    /// `DescriptorHeapEXT` or `BindlessTextureNV` allow.
    OPAQUE_MEMBER = "type.opaque-member",
        fix "Make each resource a variable of its own. Run legalisation on the output of an HLSL front end.",
        vuids [4667, 11482];
    /// A struct has at most 16,383 members, and structs nest at most 255 deep.
    STRUCT_LIMIT = "limit.struct", fix "Use arrays, or raise `--max-struct-members` or `--max-struct-depth`.";
}

const FIRST_MEMBER: usize = word::TypeStruct::MEMBER_TYPES;

pub(super) fn array(cx: &Context, inst: Inst) -> Check {
    let element = storable_part(cx, inst, word::TypeArray::ELEMENT_TYPE)?;
    if note_if_block(cx, element)
        && cx.has(Capability::Shader)
        && let Some(stride) = cx.stride_decoration(inst.id(word::RESULT_WITHOUT_TYPE))
    {
        let fault = fault!(
            BLOCK_ARRAY_STRIDE,
            inst.at(word::TypeArray::ELEMENT_TYPE),
            "an array of blocks cannot have `{}`",
            stride.kind
        );
        return Err(fault.related(cx.inst(stride.inst), "the stride is given here"));
    }
    ensure!(
        element.op != Op::TypeRuntimeArray || !cx.is_vulkan(),
        RUNTIME_ARRAY, inst.at(word::TypeArray::ELEMENT_TYPE), vuid 4680,
            "in Vulkan, an array's element cannot be a run-time array"
    );
    if inst.op() == Op::TypeArray { size(cx, inst, word::TypeArray::LENGTH, INT) } else { Ok(()) }
}

/// Says whether `part`, which is in an array or a struct, is a block, and remembers that there is such a one.
fn note_if_block(cx: &Context, part: &Type) -> bool {
    let is_block = part.op == Op::TypeStruct && cx.is_block(part.id);
    cx.state.types.has_inner_block.update(|known| known || is_block);
    is_block
}

pub(super) fn structure(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::RESULT_WITHOUT_TYPE);
    let count = inst.words_from(word::TypeStruct::MEMBER_TYPES).len() as u32;
    let limits = &cx.options.limits;
    let limit = limits.struct_members;
    ensure!(count <= limit, STRUCT_LIMIT, inst, "the struct has {count} members, and the limit is {limit}");
    let mut holds_struct = false;
    let mut holds_built_ins = false;
    for word in FIRST_MEMBER..inst.word_count() {
        let member = storable_part(cx, inst, word)?;
        holds_struct |= member.contains(Contains::STRUCT);
        holds_built_ins |=
            member.op == Op::TypeStruct && cx.on_whole_or_member(member.id, Decoration::BuiltIn).is_some();
        note_if_block(cx, member);
        if member.op == Op::TypeRuntimeArray && cx.is_vulkan() {
            runtime_member(cx, inst, word)?;
        }
    }
    // These tests spare most modules the table of contents.
    let limit = limits.struct_depth;
    let may_be_deep = holds_struct && cx.types().len() > limit as usize;
    let depth = if may_be_deep { cx.contents(id).struct_depth } else { 1 };
    ensure!(depth <= limit, STRUCT_LIMIT, inst, "structs nest {depth} deep here, and the limit is {limit}");
    if holds_built_ins || (holds_struct && cx.state.types.has_inner_block.get()) {
        nested_structs(cx, inst)?;
    }
    let built_ins = built_in_members(cx, id);
    ensure!(
        built_ins == 0 || built_ins == count,
        BUILT_IN_STRUCT,
        inst,
        "`BuiltIn` is on {built_ins} of the {count} members of {id}, but must be on all or none"
    );
    if built_ins > 0 && cx.is_vulkan() {
        cx.watch_result(BUILT_IN_TYPE_USE);
    }
    const MAYBE_OPAQUE: Contains = Contains::TEXTURE.or(Contains::OTHER).or(POINTERS);
    if cx.is_vulkan()
        && cx.ty(id).contains(MAYBE_OPAQUE)
        && !cx.options.before_hlsl_legalization
        && let Some(word) = member_with(cx, inst, Part::Opaque)
    {
        let vuid = if cx.has(Capability::DescriptorHeapEXT) { 11482 } else { 4667 };
        return Err(fault!(
            OPAQUE_MEMBER, inst.at(word), vuid vuid,
            "in Vulkan, a struct cannot hold an opaque type, but member {} is {}", word - FIRST_MEMBER,
            cx.ty(inst.id(word))
        ));
    }
    Ok(())
}

/// The word of the first member that holds `part`.
fn member_with(cx: &Context, inst: Inst, part: Part) -> Option<usize> {
    (FIRST_MEMBER..inst.word_count()).find(|&word| cx.holds(inst.id(word), part))
}

fn runtime_member(cx: &Context, inst: Inst, word: usize) -> Check {
    ensure!(
        word + 1 == inst.word_count(),
        RUNTIME_ARRAY, inst.at(word), vuid 4680,
            "member {} is a run-time array, but is not the last", word - FIRST_MEMBER
    );
    ensure!(
        cx.is_block(inst.id(word::RESULT_WITHOUT_TYPE)),
        RUNTIME_ARRAY, inst.at(word), vuid 4680,
        "{} ends in a run-time array, but is not a `Block` or `BufferBlock`", inst.id(word::RESULT_WITHOUT_TYPE)
    );
    Ok(())
}

fn nested_structs(cx: &Context, inst: Inst) -> Check {
    if let Some(word) = member_with(cx, inst, Part::BuiltInMembers) {
        let inner = inst.id(word);
        return Err(fault!(BUILT_IN_STRUCT, inst.at(word), "{inner} has built-ins, so it cannot be in another struct"));
    }
    if cx.is_block(inst.id(word::RESULT_WITHOUT_TYPE))
        && let Some(word) = member_with(cx, inst, Part::AnyBlock)
    {
        return Err(fault!(
            NESTED_BLOCK,
            inst.at(word),
            "member {} of the block {} holds a block",
            word - FIRST_MEMBER,
            inst.id(word::RESULT_WITHOUT_TYPE)
        ));
    }
    Ok(())
}
