//! Scalars that a module may declare but not compute with. They are rare, so one pass finds their uses.

use super::has_narrow_scalar;
use crate::contents::{NARROW_SCALARS, POINTERS};
use crate::prelude::*;

rules! {
    /// Without `Int8`, `Int16` or `Float16`, a shader can only load, store, copy and convert the width of a value
    /// that holds such a scalar. It cannot have a constant or an undefined value of one.
    STORAGE_ONLY = "type.storage-only", fix "Convert the value to 32 bits first, or declare the arithmetic capability.";
    /// Floats with an encoding, such as bfloat16 and the 8-bit ones, are not for arithmetic, comparisons, derivatives,
    /// atomics or subgroup operations.
    ENCODED_FLOAT = "type.encoded-float", fix "Convert the value with `OpFConvert`, compute, and convert it back.";
}

pub(super) fn uses(cx: &Context) {
    if !has_narrow_scalar(cx) {
        return;
    }
    let check_all = |check: fn(&Context, Inst) -> Check| {
        let sound = cx.instructions().filter(|inst| !inst.result().is_some_and(|id| cx.is_poisoned(id)));
        sound.for_each(|inst| _ = cx.passes(check(cx, inst)));
    };
    if cx.types().iter().any(|ty| ty.encoding.is_some()) {
        check_all(encoded_floats);
    }
    if cx.has(Capability::Shader) && cx.types().iter().any(|ty| ty.width < 32 && is_storage_only(cx, ty)) {
        check_all(only_stored);
    }
}

/// The width and the missing capability of each kind of scalar in or behind `ty` that a shader can only store.
pub(crate) fn storage_only(cx: &Context, ty: &Type) -> impl Iterator<Item = (u32, Capability)> {
    use Capability as C;
    let kinds = [(Part::Int16, 16, C::Int16), (Part::Half, 16, C::Float16), (Part::Int8, 8, C::Int8)];
    let is_possible = has_narrow_scalar(cx) && cx.has(C::Shader);
    kinds.into_iter().filter_map(move |(part, bits, capability)| {
        (is_possible && !cx.has(capability) && cx.holds(ty.id, part)).then_some((bits, capability))
    })
}

fn is_storage_only(cx: &Context, ty: &Type) -> bool {
    !ty.is_pointer() && storage_only(cx, ty).next().is_some() && !cx.is_poisoned(ty.id)
}

const WHY: &str = "its 8- or 16-bit scalars are for storage only";

/// Checks that the type at `word` neither holds nor points to a scalar that a shader may only store.
#[inline(always)]
pub(crate) fn is_computable(cx: &Context, inst: Inst, word: usize) -> Check {
    const SUSPECTS: Contains = NARROW_SCALARS.or(POINTERS).or(Contains::TEXTURE);
    let ty = cx.type_at(inst, word);
    ensure!(
        !ty.contains(SUSPECTS) || storage_only(cx, ty).next().is_none(),
        STORAGE_ONLY,
        inst.at(word),
        "`{}` cannot work on {ty}: {WHY}",
        cx.name_of(inst)
    );
    Ok(())
}

fn only_stored(cx: &Context, inst: Inst) -> Check {
    let op = inst.op();
    if op.is_constant_or_undef() {
        let ty = cx.ty(inst.id(RESULT_TYPE));
        ensure!(!is_storage_only(cx, ty), STORAGE_ONLY, inst.at(RESULT_TYPE), "`{op}` cannot make {ty}: {WHY}");
    }
    if matches!(
        op,
        Op::Decorate | Op::DecorateId | Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert
    ) {
        return Ok(());
    }
    let mut misused = None;
    cx.for_each_use(inst, |word, id| {
        // A constant is reported where it is made.
        if is_storage_only(cx, cx.type_of(id)) && !cx.op_of(id).is_constant_or_undef() && !cx.is_poisoned(id) {
            misused.get_or_insert((word, id));
        }
    });
    misused.map_or(Ok(()), |(word, id)| {
        Err(fault!(STORAGE_ONLY, inst.at(word), "`{op}` cannot use {id}, which is {}: {WHY}", cx.type_of(id)))
    })
}

/// Whether an instruction refuses a type that is made of encoded floats.
type Refuses = fn(&Type) -> bool;

/// The words of `op` whose types cannot hold microscaling floats, and a test for the other encoded floats that it
/// refuses there.
#[rustfmt::skip]
fn restricted_words(op: Op) -> Option<(&'static [usize], Refuses)> {
    let unless_matrix: Refuses = |ty| !matches!(ty.op, Op::TypeMatrix | Op::TypeCooperativeMatrixNV);
    Some(match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FNegate | Op::FmaKHR
        | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector
        | Op::MatrixTimesMatrix | Op::OuterProduct | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        | Op::AtomicLoad | Op::AtomicExchange | Op::GroupNonUniformRotateKHR | Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap
        | Op::GroupNonUniformBroadcastFirst | Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul
        | Op::GroupNonUniformFMin => (&[RESULT_TYPE], |_| true),
        Op::CooperativeMatrixMulAddNV => (&[RESULT_TYPE, FIRST_OPERAND, SECOND_OPERAND,
        word::CooperativeMatrixMulAddNV::C], |_| true),
        Op::Dot => (&[RESULT_TYPE], |ty| ty.encoding != Some(FPEncoding::BFloat16KHR)),
        Op::AtomicStore => (&[word::AtomicStore::VALUE], |ty| ty.is(FLOAT.vector())),
        Op::GroupNonUniformAllEqual => (&[word::GroupNonUniformAllEqual::VALUE], unless_matrix),
        _ if (Op::IsNan..=Op::Unordered).contains(&op) => (&[FIRST_OPERAND], unless_matrix),
        _ if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => (&[FIRST_OPERAND], unless_matrix),
        _ => return None,
    })
}

fn encoded_floats(cx: &Context, inst: Inst) -> Check {
    let Some((words, refuses)) = restricted_words(inst.op()) else { return Ok(()) };
    for &word in words {
        let ty = cx.type_at(inst, word);
        let is_refused = (ty.encoding.is_some() && refuses(ty)) || cx.holds(ty.id, Part::Microscaling);
        ensure!(
            !is_refused || cx.is_poisoned(ty.id),
            ENCODED_FLOAT,
            inst.at(word),
            "`{}` cannot work on {ty}",
            inst.op()
        );
    }
    Ok(())
}
