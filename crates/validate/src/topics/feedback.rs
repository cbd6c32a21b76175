//! Transform feedback in Vulkan: where each captured output lies in its buffer.
//!
//! An output is captured if it has an `Offset`. Its parts are then written tightly packed, each aligned to its own
//! scalars. [`Module::feedback_outputs`](spirvkit_core::Module::feedback_outputs) resolves what members inherit.

use crate::engine::subject;
use crate::prelude::*;
use spirvkit_core::FeedbackOutput;
use spirvkit_core::layout::{NaturalLayout, Standard};
use std::collections::BTreeSet;

rules! {
    /// In Vulkan, an output with an `Offset` holds only 32- and 64-bit scalars.
    WIDTH = "feedback.width", fix "Capture a 32-bit copy of the value.", vuids [4692], level Strict;
    /// In Vulkan, the `Offset` of an output is a multiple of 4, or of 8 if it holds a 64-bit scalar. A block in which
    /// such a scalar is captured also starts and ends at multiples of 8.
    ALIGNMENT = "feedback.alignment", fix "Move the output, or pad the block with a further captured member.",
        vuids [4687, 4689, 4690, 4691], level Strict;
    /// In Vulkan, an output with an `Offset` has an `XfbBuffer` and an `XfbStride`, of its own or from its block. All
    /// members of a block have the same buffer.
    BUFFER = "feedback.buffer", fix "Put `XfbBuffer` and `XfbStride` on the variable, with a block for each buffer.",
        vuids [4697, 4716], level Strict;
    /// In Vulkan, the outputs of one transform feedback buffer agree on its `XfbStride` and its `Stream`.
    AGREEMENT = "feedback.agreement", fix "Give both the same value, or capture one in another buffer.",
        vuids [4693, 4694], level Strict;
    /// In Vulkan, the outputs that one transform feedback buffer captures do not overlap.
    OVERLAP = "feedback.overlap", fix "Move the output past the end of the one before it.", vuids [4696], level Strict;
}

pub(super) const TOPIC: Topic = Topic { rules: &[RULES], finish: Some(check), ..Topic::EMPTY };

fn check(cx: &Context) {
    if !cx.is_vulkan() || !cx.may_have_feedback() {
        return;
    }
    let layout = NaturalLayout::new(cx.module, Standard::Scalar, |ty| ty.count.max(1).into());
    let mut checked = BTreeSet::new();
    for outputs in cx.feedback_outputs() {
        let mut outputs: Vec<FeedbackOutput> = outputs.into_iter().filter(|it| !cx.is_poisoned(it.variable)).collect();
        for of_variable in outputs.chunk_by(|one, other| one.variable == other.variable) {
            if checked.insert(of_variable[0].variable) {
                for output in of_variable {
                    cx.passes(alone(cx, &layout, output));
                }
                cx.passes(one_buffer(cx, of_variable));
                cx.passes(wide_block(cx, &layout, of_variable));
            }
        }
        outputs.retain(|output| output.buffer.is_some());
        outputs.sort_by_key(|output| (output.buffer, output.offset));
        for of_buffer in outputs.chunk_by(|one, other| one.buffer == other.buffer) {
            cx.passes(agree(cx, of_buffer));
            cx.passes(disjoint(cx, &layout, of_buffer));
        }
    }
}

fn name(output: &FeedbackOutput) -> String {
    subject(output.variable, output.member)
}

fn alone(cx: &Context, layout: &NaturalLayout, output: &FeedbackOutput) -> Check {
    let Some(offset) = output.offset else { return Ok(()) };
    let variable = cx.def(output.variable);
    let ty = cx.ty(output.ty);
    let is_narrow = ty.contains(crate::contents::NARROW_SCALARS.or(Contains::ENCODED_FLOAT));
    ensure!(!is_narrow, WIDTH, variable, vuid 4692,
        "{} is captured, but holds scalars of fewer than 32 bits", name(output));
    let (alignment, vuid) = if layout.extent(ty.id).alignment == 8 { (8, 4687) } else { (4, 4691) };
    ensure!(offset.is_multiple_of(alignment), ALIGNMENT, variable, vuid vuid,
        "{} is captured at offset {offset}, but its {}-bit scalars align to {alignment} bytes", name(output),
        alignment * 8);
    // Without the capability, the rules for entry points have reported the offsets of members.
    let is_reported = output.member.is_some() && !cx.has(Capability::TransformFeedback);
    let missing = if output.buffer.is_none() { "XfbBuffer" } else { "XfbStride" };
    ensure!(is_reported || (output.buffer.is_some() && output.stride.is_some()), BUFFER, variable, vuid 4716,
        "{} has an `Offset`, but no `{missing}`", name(output));
    Ok(())
}

fn one_buffer(cx: &Context, members: &[FeedbackOutput]) -> Check {
    let Some([(first, buffer), (other, other_buffer)]) = disagreement(members.iter(), |member| member.buffer) else {
        return Ok(());
    };
    Err(fault!(BUFFER, cx.def(first.variable), vuid 4697,
        "{} is in buffer {buffer}, but {} is in buffer {other_buffer}", name(first), name(other)))
}

/// Checks both ends of a block in which a 64-bit scalar is captured.
fn wide_block(cx: &Context, layout: &NaturalLayout, members: &[FeedbackOutput]) -> Check {
    let captured =
        || members.iter().filter(|it| it.member.is_some()).filter_map(|it| Some((it.offset?, layout.extent(it.ty))));
    let Some((start, _)) = captured().next().filter(|_| captured().any(|(_, extent)| extent.alignment == 8)) else {
        return Ok(());
    };
    let id = members[0].variable;
    let variable = cx.def(members[0].variable);
    ensure!(start.is_multiple_of(8), ALIGNMENT, variable, vuid 4690,
        "{id} has a captured 64-bit member, so it must start at a multiple of 8, but its first `Offset` is {start}");
    let end = captured().map(|(offset, extent)| extent.size.saturating_add(offset.into())).max().unwrap_or(0);
    ensure!(end.is_multiple_of(8), ALIGNMENT, variable, vuid 4689,
        "{id} has a captured 64-bit member, so its size must be a multiple of 8, but it ends at offset {end}");
    Ok(())
}

/// The first output that has a `value`, and a later one whose value differs.
fn disagreement<'o>(
    outputs: impl Iterator<Item = &'o FeedbackOutput>,
    value: impl Fn(&FeedbackOutput) -> Option<u32>,
) -> Option<[(&'o FeedbackOutput, u32); 2]> {
    let mut values = outputs.filter_map(|output| Some((output, value(output)?)));
    let first = values.next()?;
    Some([first, values.find(|other| other.1 != first.1)?])
}

fn agree(cx: &Context, outputs: &[FeedbackOutput]) -> Check {
    let strides = disagreement(outputs.iter(), |output| output.stride).map(|pair| (pair, "XfbStride", 4693));
    // glslang gives buffer 0 to the outputs of every stream that it does not capture.
    let captured = outputs.iter().filter(|output| output.offset.is_some());
    let streams = || disagreement(captured, |output| Some(output.stream)).map(|pair| (pair, "Stream", 4694));
    let Some(([(first, value), (other, other_value)], decoration, vuid)) = strides.or_else(streams) else {
        return Ok(());
    };
    let buffer = first.buffer.unwrap_or(0);
    let fault = fault!(AGREEMENT, cx.def(other.variable), vuid vuid,
        "buffer {buffer} has `{decoration}` {other_value} for {}, but {value} for {}", name(other), name(first));
    Err(fault.related(cx.def(first.variable), "the other is declared here"))
}

/// `outputs` are sorted by offset, so an overlap shows between neighbours.
fn disjoint(cx: &Context, layout: &NaturalLayout, outputs: &[FeedbackOutput]) -> Check {
    for pair in outputs.windows(2) {
        let (earlier, later) = (&pair[0], &pair[1]);
        let (Some(start), Some(offset)) = (earlier.offset, later.offset) else { continue };
        let end = layout.extent(earlier.ty).size.saturating_add(start.into());
        if u64::from(offset) < end {
            let fault = fault!(OVERLAP, cx.def(later.variable), vuid 4696,
                "{} is captured at offset {offset}, but {} takes bytes {start} to {}", name(later), name(earlier),
                end - 1);
            return Err(fault.related(cx.def(earlier.variable), "the other is declared here"));
        }
    }
    Ok(())
}
