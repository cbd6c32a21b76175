//! Atomic operations.

use super::barriers::scope_and_semantics;
use crate::prelude::*;
use spirvkit_core::Target;

rules! {
    /// An atomic works on an integer or float scalar, as its opcode says, and its values and result are of that type.
    /// With `AtomicFloat16VectorNV`, float atomics and exchanges also take 2 or 4 half floats.
    TYPE = "atomic.type", fix "Use the opcode for the type, or convert the value.";
    /// An atomic's pointer points to the type that it works on. A flag is a 32-bit integer behind a typed pointer.
    POINTER = "atomic.pointer", fix "Point at the scalar itself with `OpAccessChain`.";
    /// Atomics work only on memory that invocations can share, and each environment has its own list of it.
    STORAGE = "atomic.storage-class", fix "Move the value into a buffer, an image or `Workgroup` memory.", vuids [4686];
    /// Atomics on 64-bit integers need `Int64Atomics`. Adding floats, and taking their minimum or maximum, needs the
    /// capability for their width.
    CAPABILITY = "atomic.capability", fix "Declare the capability.";
}

#[rustfmt::skip]
pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[
        (&[Op::AtomicLoad], |cx, inst| read(cx, inst, NUMBER)),
        (
            &[
                Op::AtomicCompareExchange, Op::AtomicCompareExchangeWeak, Op::AtomicIIncrement, Op::AtomicIDecrement,
                Op::AtomicIAdd, Op::AtomicISub, Op::AtomicSMin, Op::AtomicUMin, Op::AtomicSMax, Op::AtomicUMax,
                Op::AtomicAnd, Op::AtomicOr, Op::AtomicXor,
            ],
            |cx, inst| read(cx, inst, INT),
        ),
        (&[Op::AtomicExchange], |cx, inst| read(cx, inst, or_half_vector(cx, inst, NUMBER))),
        (&[Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT], float_arithmetic),
        (&[Op::AtomicStore], store),
        (&[Op::AtomicFlagTestAndSet], |cx,
            inst| cx.expect(&TYPE, inst, RESULT_TYPE,
                BOOL).and_then(|_| flag(cx, inst, word::AtomicFlagTestAndSet::POINTER))),
        (&[Op::AtomicFlagClear], |cx, inst| flag(cx, inst, word::AtomicFlagClear::POINTER)),
    ],
    ..Topic::EMPTY
};

fn or_half_vector(cx: &Context, inst: Inst, scalars: TypePattern) -> TypePattern {
    const HALVES: TypePattern = FLOAT.bits(16).vector_of(2).or(FLOAT.bits(16).vector_of(4));
    if cx.ty(inst.id(RESULT_TYPE)).is(HALVES) && cx.has(Capability::AtomicFloat16VectorNV) { HALVES } else { scalars }
}

/// Any atomic that returns the value that it finds.
fn read(cx: &Context, inst: Inst, pattern: TypePattern) -> Check {
    let result = cx.expect(&TYPE, inst, RESULT_TYPE, pattern)?;
    let pointee = pointee(cx, inst, word::AtomicLoad::POINTER, result)?;
    if pointee != result {
        return Err(cx.wrong_type(
            &POINTER,
            inst,
            word::AtomicLoad::POINTER,
            format_args!("a pointer to {result}, its result type"),
        ));
    }
    scope_and_semantics(cx, inst, word::AtomicLoad::MEMORY)?;
    let is_exchange = matches!(inst.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
    cx.signature(&TYPE, inst, Any, word::AtomicIAdd::VALUE + usize::from(is_exchange), &[AS_RESULT; 2])
}

fn float_arithmetic(cx: &Context, inst: Inst) -> Check {
    read(cx, inst, or_half_vector(cx, inst, FLOAT))?;
    let (op, ty) = (inst.op(), cx.ty(inst.id(RESULT_TYPE)));
    let needed = needs::for_atomic(op, ty);
    let is_met = needed.is_empty() || cx.has_any(needed) || !cx.has(Capability::Shader);
    ensure!(is_met, CAPABILITY, inst.at(RESULT_TYPE), "`{op}` on {ty} needs the capability {}", one_of(needed));
    Ok(())
}

fn store(cx: &Context, inst: Inst) -> Check {
    let value = cx.type_of(inst.id(word::AtomicStore::VALUE));
    let pointee = pointee(cx, inst, word::AtomicStore::POINTER, value)?;
    if !pointee.is(NUMBER) {
        return Err(cx.wrong_type(&POINTER, inst, word::AtomicStore::POINTER, format_args!("a pointer to {NUMBER}")));
    }
    scope_and_semantics(cx, inst, word::AtomicStore::MEMORY)?;
    if value != pointee {
        return Err(cx.wrong_type(
            &TYPE,
            inst,
            word::AtomicStore::VALUE,
            format_args!("{pointee}, which `Pointer` points to"),
        ));
    }
    Ok(())
}

fn flag(cx: &Context, inst: Inst, word: usize) -> Check {
    if !pointee(cx, inst, word, &Type::NONE)?.is(INT32) {
        return Err(cx.wrong_type(&POINTER, inst, word, format_args!("a typed pointer to {INT32}")));
    }
    scope_and_semantics(cx, inst, word + 1)
}

/// Checks the pointer at `word`, and returns what it points to, which is `if_untyped` if it does not say.
fn pointee<'c>(cx: &'c Context, inst: Inst, word: usize, if_untyped: &'c Type) -> Check<&'c Type> {
    let op = inst.op();
    let pointer = cx.type_of(inst.id(word));
    let Some(storage) = pointer.storage else { return Err(cx.wrong_type(&POINTER, inst, word, "a pointer")) };
    let pointee = if pointer.op == Op::TypePointer { cx.ty(pointer.element) } else { if_untyped };
    if pointee.is(INT) {
        let needed = needs::for_atomic(Op::AtomicIAdd, pointee);
        let is_met = needed.is_empty() || cx.has_any(needed);
        ensure!(is_met, CAPABILITY, inst.at(word), "`{op}` on {pointee} needs the capability {}", one_of(needed));
    }
    if let Some((vuid, place)) = ban_on(cx, storage) {
        return Err(fault!(STORAGE, inst.at(word), vuid vuid, "`{op}` cannot work on `{storage}` memory{place}"));
    }
    if op != Op::AtomicLoad {
        super::memory::report_write_to_uniform_buffer(cx, inst, word);
    }
    Ok(pointee)
}

/// If atomics are barred from `storage`, the valid usage id and the end of the message, such as " in Vulkan".
fn ban_on(cx: &Context, storage: StorageClass) -> Option<(Option<u32>, &'static str)> {
    use StorageClass as S;
    let (in_vulkan, in_opencl) = match storage {
        S::Workgroup => (true, true),
        S::Uniform | S::StorageBuffer | S::Image | S::PhysicalStorageBuffer | S::TaskPayloadWorkgroupEXT => {
            (true, false)
        }
        S::Function | S::CrossWorkgroup => (false, true),
        S::Generic => (false, cx.options.target != Target::OPENCL_1_2),
        S::AtomicCounter => (false, false),
        _ => return Some((None, "")),
    };
    match cx.has(Capability::Shader) {
        true if cx.is_vulkan() && !in_vulkan => Some((Some(4686), " in Vulkan")),
        true if storage == S::Function => Some((None, " in a shader")),
        _ => (cx.is_opencl() && !in_opencl).then_some((None, " in this version of OpenCL")),
    }
}
