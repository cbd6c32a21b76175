//! Loads, stores and copies.

use super::operands::{self, Direction, memory_operands};
use super::trace::Through;
use super::{heaps, narrow};
use crate::contents::POINTERS;
use crate::prelude::*;
use crate::topics::composites::Likeness;
use StorageClass as S;

rules! {
    /// What is loaded, stored or copied has exactly the type that the pointer points to, which is not void. Two structs
    /// with the same members are still different types.
    TYPE = "memory.type", fix "Convert the value. `OpCopyLogical` converts between structs or arrays that look alike.";
    /// The structs of a store that `--relax-struct-store` allows agree in their last members, as in all the others.
    LAST_MEMBER = "memory.relaxed-last-member", fix "Store the members one by one, converting the last.", level Strict;
    /// A run-time array has no size, so neither it nor a struct that holds one can be loaded.
    UNSIZED = "memory.unsized-load", fix "Load single elements through `OpAccessChain`.";
    /// Nothing stores to `Input`, `UniformConstant`, `PushConstant` or `ShaderRecordBufferKHR` memory, or in Vulkan to
    /// a uniform buffer. Hit attributes are written only by the intersection stage.
    READ_ONLY = "memory.read-only", fix "Copy the data to a `Function` variable, or use a `StorageBuffer`.",
        vuids [4703, 6925];
    /// Like a store, a copy cannot write to `Input`, `UniformConstant`, `PushConstant` or `ShaderRecordBufferKHR`.
    READ_ONLY_TARGET = "memory.read-only-target", fix "Check the order of the operands: the target comes first.",
        level Strict;
    /// In Vulkan, neither a copy nor an atomic writes to a uniform buffer. A copy also stores no image, sampler or
    /// acceleration structure, and writes hit attributes only in the intersection stage.
    READ_ONLY_BUFFER = "memory.read-only-buffer", fix "Use a `StorageBuffer`, or a `Function` variable.",
        vuids [4703, 6924, 6925], level Strict;
    /// In Vulkan, a `MeshEXT` shader does not copy from its outputs, since that reads them.
    MESH_OUTPUT_COPY = "memory.mesh-output-copy", fix "Keep the value in a local variable as well.",
        vuids [7107], level Strict;
    /// A `MeshEXT` shader never reads its outputs.
    MESH_OUTPUT = "memory.mesh-output", fix "Keep the value in a local variable as well.", vuids [7107];
    /// In Vulkan, images, samplers and acceleration structures cannot be stored.
    HANDLE = "memory.stored-handle",
        fix "Load the handle where it is used. Unlegalised HLSL needs `--before-hlsl-legalization`.", vuids [6924];
    /// The size of `OpCopyMemorySized` is an integer scalar, and if it is a constant, a positive one.
    COPY_SIZE = "memory.copy-size", fix "Pass the number of bytes, and leave out a copy of none.";
    /// A copy has separate memory operands for its target and its source only from SPIR-V 1.4.
    COPY_MASKS = "memory.copy-masks", fix "Give one set of operands for both, or target SPIR-V 1.4.";
    /// A predicated access moves a numeric scalar or vector under a Boolean predicate, and is never `Volatile`.
    PREDICATED = "memory.predicated", fix "Use a branch around an ordinary load or store.";
}

pub(super) fn load(cx: &Context, inst: Inst) -> Check {
    let pointer = operands::pointer(cx, inst, word::Load::POINTER)?;
    let result = cx.ty(inst.id(RESULT_TYPE));
    points_to(cx, inst, pointer, RESULT_TYPE, result)?;
    let is_unusual = result.contains(narrow::SUSPECTS.or(Contains::RUNTIME_ARRAY));
    let is_unsized = || result.contains(Contains::RUNTIME_ARRAY) && cx.holds(result.id, Part::Unsized);
    if is_unusual && is_unsized() && !cx.options.before_hlsl_legalization {
        return Err(fault!(UNSIZED, inst.at(RESULT_TYPE), "{result} cannot be loaded, since its size is unknown"));
    }
    memory_operands(cx, inst, word::Load::MEMORY_ACCESS, Direction::Read, pointer)?;
    if is_unusual
        && !matches!(result.op, Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix | Op::TypePointer)
    {
        narrow::whole_access(cx, inst, RESULT_TYPE, result)?;
    }
    if pointer.storage == Some(S::Output) {
        let readers = Stages::ALL.without(Stages::MESH_EXT);
        cx.limit_stages(&MESH_OUTPUT, Some(7107), inst, readers, "a load from `Output`");
    }
    if cx.has(Capability::DescriptorHeapEXT) { heaps::load(cx, inst, result) } else { Ok(()) }
}

/// Checks that `ty`, the type at `word`, is what `pointer` points to, if it is a typed pointer.
#[inline]
fn points_to(cx: &Context, inst: Inst, pointer: &Type, word: usize, ty: &Type) -> Check {
    if pointer.element == ty.id || pointer.op != Op::TypePointer {
        Ok(())
    } else {
        Err(mismatch(cx, inst, pointer, word))
    }
}

#[cold]
fn mismatch(cx: &Context, inst: Inst, pointer: &Type, word: usize) -> Fault {
    let fault = cx.wrong_type(&TYPE, inst, word, format_args!("{}, which `Pointer` points to", cx.ty(pointer.element)));
    fault.related(cx.def(pointer.id), "the pointer's type is declared here")
}

fn is_read_only(storage: StorageClass) -> bool {
    matches!(storage, S::UniformConstant | S::Input | S::PushConstant | S::ShaderRecordBufferKHR)
}

pub(super) fn store(cx: &Context, inst: Inst) -> Check {
    let pointer = operands::pointer(cx, inst, word::Store::POINTER)?;
    let object = cx.type_of(inst.id(word::Store::OBJECT));
    if let Some(storage) = pointer.storage.filter(|&storage| storage != S::Function) {
        writable(cx, inst, storage)?;
    }
    if matches!(object.op, Op::Nop | Op::TypeVoid) {
        return Err(cx.wrong_type(&TYPE, inst, word::Store::OBJECT, "a value"));
    }
    let are_alike = |likeness| cx.are_alike(inst, likeness, pointer.element, object.id);
    if !(cx.options.relax_struct_store && are_alike(Likeness::OffsetsButLastType)?) {
        points_to(cx, inst, pointer, word::Store::OBJECT, object)?;
    } else if !are_alike(Likeness::Offsets)? {
        cx.report(cx.wrong_type(
            &LAST_MEMBER,
            inst,
            word::Store::OBJECT,
            format_args!("laid out like {} to its end", pointer.element),
        ));
    }
    memory_operands(cx, inst, word::Store::MEMORY_ACCESS, Direction::Write, pointer)?;
    let holds_handle = object.contains(Contains::TEXTURE.or(Contains::OTHER).or(POINTERS))
        && cx.is_vulkan()
        && !cx.options.before_hlsl_legalization
        && cx.holds(object.id, Part::Handle);
    ensure!(!holds_handle, HANDLE, inst.at(word::Store::OBJECT), vuid 6924,
        "Vulkan cannot store {object}, since handles are opaque");
    Ok(())
}

fn writable(cx: &Context, inst: Inst, storage: StorageClass) -> Check {
    let id = inst.id(word::Store::POINTER);
    ensure!(
        !is_read_only(storage),
        READ_ONLY,
        inst.at(word::Store::POINTER),
        "{id} points into `{storage}`, which is read-only"
    );
    if storage == S::HitAttributeKHR {
        let writers = Stages::ALL.without(Stages::HIT);
        cx.limit_stages(&READ_ONLY, Some(4703), inst, writers, "a store to `HitAttributeKHR`");
    } else if storage == S::Uniform {
        is_no_uniform_buffer(cx, &READ_ONLY, inst, word::Store::POINTER)?;
    }
    Ok(())
}

/// Checks that the pointer at `word`, through which `inst` writes, is not into a uniform buffer of Vulkan.
fn is_no_uniform_buffer(cx: &Context, rule: &'static Rule, inst: Inst, word: usize) -> Check {
    let id = inst.id(word);
    if !cx.is_vulkan() || cx.type_of(id).storage != Some(S::Uniform) {
        return Ok(());
    }
    let root = Through::Chains.root(cx, id);
    let block = cx.descriptor_type(cx.data_type(root));
    let Some(decorated) = cx.decorations(block.id).find(Decoration::Block).filter(|_| root.op() == Op::Variable) else {
        return Ok(());
    };
    let fault = fault!(rule, inst.at(word), vuid 6925, "{id} points into a uniform buffer, which is read-only");
    Err(fault.related(cx.inst(decorated.inst), "in `Uniform`, only a `BufferBlock` can be written"))
}

/// Reports an atomic or a copy that writes to a uniform buffer through the pointer at `word`.
pub(crate) fn report_write_to_uniform_buffer(cx: &Context, inst: Inst, word: usize) {
    cx.passes(is_no_uniform_buffer(cx, &READ_ONLY_BUFFER, inst, word));
}

/// Holds a copy to Vulkan's rules for the load and the store that it stands for.
fn copy_in_vulkan(cx: &Context, inst: Inst, target: &Type, source: &Type) {
    report_write_to_uniform_buffer(cx, inst, word::CopyMemory::TARGET);
    if target.storage == Some(S::HitAttributeKHR) {
        let writers = Stages::ALL.without(Stages::HIT);
        cx.limit_stages(&READ_ONLY_BUFFER, Some(4703), inst, writers, "a copy to `HitAttributeKHR`");
    }
    if source.storage == Some(S::Output) {
        let readers = Stages::ALL.without(Stages::MESH_EXT);
        cx.limit_stages(&MESH_OUTPUT_COPY, Some(7107), inst, readers, "a copy from `Output`");
    }
    let data = cx.ty(target.element);
    if data.contains(Contains::TEXTURE.or(Contains::OTHER))
        && !cx.options.before_hlsl_legalization
        && cx.holds(data.id, Part::Handle)
    {
        cx.report(fault!(READ_ONLY_BUFFER, inst.at(word::CopyMemory::TARGET), vuid 6924,
                "Vulkan cannot store {data}, since handles are opaque"));
    }
}

pub(super) fn copy(cx: &Context, inst: Inst) -> Check {
    let pointers @ [target, source] = [
        operands::any_pointer(cx, inst, word::CopyMemory::TARGET)?,
        operands::any_pointer(cx, inst, word::CopyMemory::SOURCE)?,
    ];
    let [to, from] = pointers.map(|pointer| pointer.storage.unwrap_or_default());
    let first = if inst.op() == Op::CopyMemory {
        copied_type(cx, inst, target, source)?;
        word::CopyMemory::TARGET_ACCESS
    } else {
        copy_size(cx, inst)?;
        narrow::copy_size(cx, inst, to, from)?;
        word::CopyMemorySized::TARGET_ACCESS
    };
    let second = operands::after_mask(inst, first);
    if second < inst.word_count() {
        operands::mask(cx, inst, first, Direction::Write, &pointers)?;
        ensure!(cx.version >= Version::V1_4, COPY_MASKS, inst.at(second), "a second memory operand needs SPIR-V 1.4");
        operands::mask(cx, inst, second, Direction::Read, &pointers)?;
    } else {
        operands::mask(cx, inst, first, Direction::Both, &pointers)?;
    }
    narrow::whole_access(cx, inst, word::CopyMemory::TARGET, cx.ty(target.element))?;
    if is_read_only(to) {
        cx.report(fault!(
            READ_ONLY_TARGET,
            inst.at(word::CopyMemory::TARGET),
            "{} points into `{to}`, which is read-only",
            inst.id(word::CopyMemory::TARGET)
        ));
    } else if cx.is_vulkan() {
        copy_in_vulkan(cx, inst, target, source);
    }
    Ok(())
}

fn copied_type(cx: &Context, inst: Inst, target: &Type, source: &Type) -> Check {
    let (word, needed) = match (cx.op_of(target.element), cx.op_of(source.element)) {
        (Op::TypeVoid, _) => (word::CopyMemory::TARGET, "a pointer to data"),
        (_, Op::TypeVoid) => (word::CopyMemory::SOURCE, "a pointer to data"),
        (Op::Nop, Op::Nop) => (word::CopyMemory::SOURCE, "a typed pointer, since `Target` is not"),
        (Op::Nop, _) | (_, Op::Nop) => return Ok(()),
        _ if target.element == source.element => return Ok(()),
        _ => (word::CopyMemory::SOURCE, &*format!("a pointer to {}, as `Target` is", target.element)),
    };
    Err(cx.wrong_type(&TYPE, inst, word, needed))
}

fn copy_size(cx: &Context, inst: Inst) -> Check {
    cx.expect(&COPY_SIZE, inst, word::CopyMemorySized::SIZE, INT)?;
    let size = cx.constant_i128(inst.id(word::CopyMemorySized::SIZE)).unwrap_or(1);
    ensure!(
        size > 0,
        COPY_SIZE,
        inst.at(word::CopyMemorySized::SIZE),
        "the size of a copy must be positive, but is {size}"
    );
    Ok(())
}

pub(super) fn predicated_load(cx: &Context, inst: Inst) -> Check {
    cx.signature(
        &PREDICATED,
        inst,
        Is(NUMBER.or_vector()),
        word::PredicatedLoadINTEL::PREDICATE,
        &[Is(BOOL), AS_RESULT],
    )?;
    predicated(
        cx,
        inst,
        [word::PredicatedLoadINTEL::POINTER, RESULT_TYPE, word::PredicatedLoadINTEL::MEMORY_ACCESS],
        Direction::Read,
    )
}

pub(super) fn predicated_store(cx: &Context, inst: Inst) -> Check {
    cx.signature(&PREDICATED, inst, Any, word::Store::OBJECT, &[Is(NUMBER.or_vector()), Is(BOOL)])?;
    predicated(
        cx,
        inst,
        [
            word::PredicatedStoreINTEL::POINTER,
            word::PredicatedStoreINTEL::OBJECT,
            word::PredicatedStoreINTEL::MEMORY_ACCESS,
        ],
        Direction::Write,
    )
}

fn predicated(cx: &Context, inst: Inst, [pointer, data, mask]: [usize; 3], direction: Direction) -> Check {
    let pointer = operands::pointer(cx, inst, pointer)?;
    points_to(cx, inst, pointer, data, cx.type_at(inst, data))?;
    let is_volatile = MemoryAccess(inst.word(mask)).contains(MemoryAccess::Volatile);
    ensure!(!is_volatile, PREDICATED, inst.at(mask), "`{}` cannot be `Volatile`", inst.op());
    memory_operands(cx, inst, mask, direction, pointer)
}
