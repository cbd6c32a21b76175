//! Explicit layout in Vulkan: which memory must have one, which must not, and whether it follows the rules.
//!
//! `core` measures each type once, bottom-up, and says at which offsets it would be misplaced. Only if that finds a
//! fault does [`explain`] descend into the block to name the member.

mod explain;
mod forbidden;

use crate::prelude::*;
use crate::{DescriptorLayout, Options};
use StorageClass as S;
use explain::Judge;
use forbidden::Undecorated;
use spirvkit_core::layout::Extent;
use spirvkit_core::layout::blocks::{Allowed, Descriptors, Memory};

pub(super) const TOPIC: Topic =
    Topic { rules: &[explain::RULES, forbidden::RULES], finish: Some(finish), ..Topic::EMPTY };

fn finish(cx: &Context) {
    if !cx.is_vulkan() {
        return;
    }
    let mut judge = Judge::new(cx, allowed_layouts(&cx.options), descriptors(&cx.options));
    let mut undecorated = Undecorated::new(cx);
    let mut check = |inst| {
        let Some(memory) = Memory::of(cx.module, inst).filter(|&memory| is_sound(cx, memory)) else { return };
        if !cx.passes(undecorated.descriptor_array(memory)) || !cx.passes(forbidden::untyped_workgroup(cx, memory)) {
            return;
        }
        let is_laid_out = memory.is_laid_out(cx);
        if is_laid_out && !cx.options.skip_block_layout {
            cx.passes(judge.check(memory));
        } else if !is_laid_out && (memory.storage == S::Workgroup || forbidden::forbids_layout(cx, memory.storage)) {
            cx.passes(undecorated.check(memory));
        }
    };
    if Memory::may_lack_variable(cx) || has_local_with_layout(cx) {
        cx.module.instructions().for_each(check);
    } else {
        cx.global_variables().for_each(&mut check);
    }
}

fn is_sound(cx: &Context, memory: Memory) -> bool {
    !cx.is_poisoned(memory.descriptor_array.unwrap_or(memory.data.id))
        && !memory.inst.result().is_some_and(|id| cx.is_poisoned(id))
}

/// Whether a pointer type shows that a local variable could have a layout where it must not.
fn has_local_with_layout(cx: &Context) -> bool {
    let mut undecorated = Undecorated::new(cx);
    let mut locals = cx.types().iter().filter(|ty| ty.storage == Some(S::Function));
    forbidden::forbids_layout(cx, S::Function) && locals.any(|ty| undecorated.find(ty.element).is_some())
}

fn allowed_layouts(options: &Options) -> Allowed {
    Allowed {
        relaxed: options.relax_block_layout || options.target.client_version() >= (1, 1),
        uniform_standard: options.uniform_buffer_standard_layout,
        scalar: options.scalar_block_layout,
        workgroup_scalar: options.workgroup_scalar_block_layout,
    }
}

fn descriptors(options: &Options) -> Descriptors {
    let extent =
        |layout: Option<DescriptorLayout>| layout.map(|it| Extent { size: it.size.into(), alignment: it.alignment });
    Descriptors {
        buffer: extent(options.buffer_descriptor_layout),
        image: extent(options.image_descriptor_layout),
        sampler: extent(options.sampler_descriptor_layout),
        tensor: extent(options.tensor_descriptor_layout),
    }
}
