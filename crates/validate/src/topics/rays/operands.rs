//! The kinds of operand that ray instructions take.

use crate::prelude::*;
use StorageClass as S;

pub(super) const I32: Need = Is(INT32);
pub(super) const U32: Need = Is(UINT32);
pub(super) const F32: Need = Is(FLOAT32);
pub(super) const VEC3: Need = Is(FLOAT32.vector_of(3));
pub(super) const SCENE: Need = Declared(Op::TypeAccelerationStructureKHR);

pub(super) const TRANSFORM: Need = Where("a matrix of four 3-component 32-bit float vectors", |cx, inst, word| {
    holds(cx, cx.type_at(inst, word), Op::TypeMatrix, 4, FLOAT32.vector_of(3))
});
pub(super) const TRIANGLE: Need = Where("an array of three 3-component 32-bit float vectors", |cx, inst, word| {
    holds(cx, cx.type_at(inst, word), Op::TypeArray, 3, FLOAT32.vector_of(3))
});
pub(super) const TWO_POSITIONS: Need = Where("an array of two 3-component float vectors", |cx, inst, word| {
    holds(cx, cx.type_at(inst, word), Op::TypeArray, 2, FLOAT.vector_of(3))
});
pub(super) const TWO_RADII: Need =
    Where("an array of two floats", |cx, inst, word| holds(cx, cx.type_at(inst, word), Op::TypeArray, 2, FLOAT));

pub(super) const INTERSECTION: Need = Where("a 32-bit integer constant", |cx, inst, word| {
    cx.type_at(inst, word).is(INT32) && cx.op_of(inst.id(word)).is_constant()
});
pub(super) const RAY_QUERY: Need =
    Where("a variable, parameter or access chain that points to a ray query", |cx, inst, word| {
        let op = cx.op_of(inst.id(word));
        matches!(op, Op::Variable | Op::FunctionParameter | Op::AccessChain | Op::InBoundsAccessChain)
            && pointee(cx, inst, word) == Op::TypeRayQueryKHR
    });
pub(super) const ANY_RAY_QUERY: Need =
    Where("a pointer to a ray query", |cx, inst, word| pointee(cx, inst, word) == Op::TypeRayQueryKHR);
pub(super) const HIT: Need = Where("a pointer to the hit object type of the same extension", |cx, inst, word| {
    let is_nv = inst.op().entry().is_some_and(|entry| entry.name().ends_with("NV"));
    pointee(cx, inst, word) == if is_nv { Op::TypeHitObjectNV } else { Op::TypeHitObjectEXT }
});

macro_rules! variable_in {
    ($first:ident $(| $other:ident)?) => {
        Where(concat!("a variable in `", stringify!($first), $("` or `", stringify!($other),)? "`"), |cx, inst, word| {
            let variable = cx.def(inst.id(word));
            variable.op() == Op::Variable && matches!(S(variable.word(word::Variable::STORAGE_CLASS)),
                S::$first $(| S::$other)?)
        })
    };
}

pub(super) const PAYLOAD: Need = variable_in!(RayPayloadKHR | IncomingRayPayloadKHR);
pub(super) const OUTGOING_PAYLOAD: Need = variable_in!(RayPayloadKHR);
pub(super) const CALLABLE_DATA: Need = variable_in!(CallableDataKHR | IncomingCallableDataKHR);
pub(super) const ATTRIBUTES: Need = variable_in!(HitObjectAttributeNV | HitObjectAttributeEXT);
pub(super) const NV_ATTRIBUTES: Need = variable_in!(HitObjectAttributeNV);
pub(super) const EXT_ATTRIBUTES: Need = variable_in!(HitObjectAttributeEXT);

fn holds(cx: &Context, ty: &Type, op: Op, count: u32, element: TypePattern) -> bool {
    ty.op == op && ty.count == count && cx.ty(ty.element).is(element)
}

/// The opcode of the type that the operand at `word` points to.
fn pointee(cx: &Context, inst: Inst, word: usize) -> Op {
    let pointer = cx.type_at(inst, word);
    if pointer.is_pointer() { cx.op_of(pointer.element) } else { Op::Nop }
}
