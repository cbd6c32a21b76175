//! Each type that is not an aggregate or a pointer is declared once.
//!
//! A bit set of hashes, like a Bloom filter with one function, clears most declarations at once. Only after a collision
//! are all the declarations sorted and searched.

use crate::prelude::*;
use std::cell::{Cell, OnceCell};

rules! {
    /// No two declarations of a type have the same opcode and operands, except for arrays, structs and pointers.
    DUPLICATE = "type.duplicate", fix "Use the first declaration. Builders usually look a type up before adding it.";
}

#[rustfmt::skip]
pub(super) const OPS: &[Op] = &[
    Op::TypeVoid, Op::TypeBool, Op::TypeInt, Op::TypeFloat, Op::TypeVector, Op::TypeMatrix, Op::TypeImage,
    Op::TypeSampler, Op::TypeSampledImage, Op::TypeOpaque, Op::TypeFunction, Op::TypeEvent, Op::TypeDeviceEvent,
    Op::TypeReserveId, Op::TypeQueue, Op::TypePipe, Op::TypePipeStorage, Op::TypeNamedBarrier,
    Op::TypeAccelerationStructureKHR, Op::TypeCooperativeMatrixNV, Op::TypeCooperativeMatrixKHR, Op::TypeVectorIdEXT,
    Op::TypeRayQueryKHR, Op::TypeHitObjectNV, Op::TypeHitObjectEXT, Op::TypeTensorLayoutNV, Op::TypeTensorViewNV,
    Op::TypeTensorARM, Op::TypeTaskSequenceINTEL, Op::TypeGraphARM, Op::TypeBufferEXT, Op::TypeForwardPointer,
];

/// A module that declares this as an extension may repeat its types.
const WAIVER: &[u8] = b"SPV_VALIDATOR_ignore_type_decl_unique";
const HASH_BITS: u32 = 11;

#[derive(Default)]
pub(super) struct Declared {
    /// A bit for the hash of each declaration so far.
    hashes: [Cell<u64>; (1 << HASH_BITS) / 64],
    /// The positions of all declarations, sorted by key and then by position.
    sorted: OnceCell<Vec<u32>>,
}

/// The opcode with the word count, and the operands.
fn key(inst: Inst<'_>) -> (u32, &[u32]) {
    let first_word = inst.word(0);
    let operands = if inst.op() == Op::TypeForwardPointer { word::AFTER_OPCODE } else { word::RESULT_WITHOUT_TYPE + 1 };
    (first_word, inst.words_from(operands))
}

pub(super) fn is_new(cx: &Context, inst: Inst) -> Check {
    let (head, operands) = key(inst);
    let mix = |hash: u32, &word: &u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9);
    let hash = operands.iter().fold(mix(0, &head), mix) >> (u32::BITS - HASH_BITS);
    let seen = &cx.state.types.declared.hashes[hash as usize / 64];
    let bit = 1 << (hash % 64);
    if seen.replace(seen.get() | bit) & bit == 0 { Ok(()) } else { has_no_twin(cx, inst) }
}

#[cold]
fn has_no_twin(cx: &Context, inst: Inst) -> Check {
    let sorted = cx.state.types.declared.sorted.get_or_init(|| sorted_declarations(cx));
    let first = sorted.get(sorted.partition_point(|&position| key(cx.inst(position)) < key(inst)));
    match first.map(|&position| cx.inst(position)) {
        Some(first) if first.index() != inst.index() && key(first) == key(inst) => {
            let fault = fault!(
                DUPLICATE,
                inst,
                "this `{}` repeats the declaration of {}",
                inst.op(),
                first.id(word::RESULT_WITHOUT_TYPE)
            );
            Err(fault.related(first, "first declared here"))
        }
        _ => Ok(()),
    }
}

fn sorted_declarations(cx: &Context) -> Vec<u32> {
    let mut positions = Vec::new();
    for inst in cx.instructions().take_while(|inst| inst.op() != Op::Function) {
        match inst.op() {
            Op::Extension if inst.string(word::Extension::NAME) == WAIVER => return Vec::new(),
            op if op.is_type() || op == Op::TypeForwardPointer => positions.push(inst.index()),
            _ => {}
        }
    }
    positions.sort_unstable_by_key(|&position| (key(cx.inst(position)), position));
    positions
}
