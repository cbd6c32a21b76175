//! Explicit layout in Vulkan: which memory must have one, which must not, and whether it follows the rules.

mod explain;
mod forbidden;
mod matrix_arrays;
mod measure;

use crate::prelude::*;
use StorageClass as S;
use forbidden::Undecorated;
use measure::{Layouts, Packing};
use spirvkit_core::layout::Standard;

pub(super) const TOPIC: Topic =
    Topic { rules: &[explain::RULES, forbidden::RULES], finish: Some(finish), ..Topic::EMPTY };

/// Memory that an instruction declares or reaches.
#[derive(Clone, Copy)]
struct Memory<'c> {
    inst: Inst<'c>,
    storage: StorageClass,
    /// What it holds; for an array of descriptors, what each of them does.
    data: &'c Type,
    descriptor_array: Option<Id>,
}

fn finish(cx: &Context) {
    if !cx.is_vulkan() {
        return;
    }
    let (mut layouts, mut undecorated) = (Layouts::new(cx), Undecorated::new(cx));
    let mut check = |inst: Inst| {
        let Some(memory) = memory_of(cx, inst) else { return };
        if !cx.passes(undecorated.descriptor_array(memory)) || !cx.passes(forbidden::untyped_workgroup(cx, memory)) {
            return;
        }
        let Memory { storage, data, .. } = memory;
        let is_laid_out = inst.op() != Op::Variable
            || matches!(storage, S::Uniform | S::StorageBuffer | S::PushConstant | S::PhysicalStorageBuffer)
            || (storage == S::Workgroup && cx.decorations(data.id).has(Decoration::Block));
        if is_laid_out && !cx.options.skip_block_layout {
            cx.passes(explain::check(&mut layouts, memory, packing_of(cx, memory)));
        } else if !is_laid_out && (storage == S::Workgroup || forbidden::forbids_layout(cx, storage)) {
            cx.passes(undecorated.check(memory));
        }
    };
    if reaches_beyond_globals(cx) {
        cx.instructions().for_each(check);
    } else {
        cx.global_variables().for_each(&mut check);
    }
}

/// Whether anything but a global variable could break a rule. In most modules the types alone show that nothing can.
fn reaches_beyond_globals(cx: &Context) -> bool {
    let mut undecorated = Undecorated::new(cx);
    let mut locals = cx.types().iter().filter(|ty| ty.storage == Some(S::Function));
    cx.has_any(&[Capability::PhysicalStorageBufferAddresses, Capability::UntypedPointersKHR])
        || cx.has_op(Op::BufferPointerEXT)
        || (forbidden::forbids_layout(cx, S::Function) && locals.any(|ty| undecorated.find(ty.element).is_some()))
}

#[inline]
fn memory_of<'c>(cx: &'c Context, inst: Inst<'c>) -> Option<Memory<'c>> {
    let result = cx.ty(inst.result_type().unwrap_or_default());
    let is_typed = result.op == Op::TypePointer;
    let (storage, data, is_descriptor_array) = match (inst.op(), result.storage) {
        (Op::Variable, Some(storage)) => {
            (storage, cx.ty(result.element), matches!(storage, S::Uniform | S::StorageBuffer | S::UniformConstant))
        }
        (_, Some(storage @ S::PhysicalStorageBuffer)) | (Op::BufferPointerEXT, Some(storage)) if is_typed => {
            (storage, cx.ty(result.element), false)
        }
        _ => {
            let (pointer, data) = untyped_access(cx, inst, result)?;
            (pointer.storage?, data, cx.is_block(data.element))
        }
    };
    if data.op == Op::Nop || cx.is_poisoned(data.id) || inst.result().is_some_and(|id| cx.is_poisoned(id)) {
        return None;
    }
    let descriptor_array = (is_descriptor_array && data.is_array()).then_some(data.id);
    let data = if is_descriptor_array { cx.descriptor_type(data) } else { data };
    Some(Memory { inst, storage, data, descriptor_array })
}

/// The untyped pointer that `inst` makes or goes through, and the type that it takes the memory to have.
#[inline]
fn untyped_access<'c>(cx: &'c Context, inst: Inst, result: &'c Type) -> Option<(&'c Type, &'c Type)> {
    let (pointer, data) = match inst.op() {
        Op::UntypedVariableKHR => (result, cx.data_type(inst)),
        Op::Load => (cx.type_of(inst.id(3)), result),
        Op::Store => (cx.type_of(inst.id(1)), cx.type_of(inst.id(2))),
        Op::UntypedArrayLengthKHR => (cx.type_of(inst.id(4)), cx.ty(inst.id(3))),
        op if op.is_untyped_access_chain() => (result, cx.ty(inst.id(3))),
        _ => return None,
    };
    (pointer.op == Op::TypeUntypedPointerKHR).then_some((pointer, data))
}

fn packing_of(cx: &Context, Memory { storage, data, .. }: Memory) -> Packing {
    let options = &cx.options;
    let is_storage_buffer = || cx.decorations(data.id).has(Decoration::BufferBlock);
    let standard = match storage {
        S::Workgroup if options.workgroup_scalar_block_layout => Standard::Scalar,
        _ if options.scalar_block_layout && takes_scalar_layout(storage) => Standard::Scalar,
        S::Uniform if !options.uniform_buffer_standard_layout && !is_storage_buffer() => Standard::Std140,
        _ => Standard::Std430,
    };
    let is_relaxed = options.relax_block_layout || options.target.client_version() >= (1, 1);
    Packing { standard, is_relaxed: is_relaxed && standard != Standard::Scalar }
}

/// Whether `--scalar-block-layout` applies.
fn takes_scalar_layout(storage: StorageClass) -> bool {
    matches!(storage, S::Uniform | S::StorageBuffer | S::PushConstant | S::UniformConstant | S::PhysicalStorageBuffer)
}
