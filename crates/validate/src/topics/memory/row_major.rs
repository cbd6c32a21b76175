//! Pointers into row-major matrices. A column of one is not contiguous, so no address can stand for it.

use crate::prelude::*;

rules! {
    /// In Vulkan, under the `PhysicalStorageBuffer64` addressing model, a pointer into a `RowMajor` matrix is only
    /// loaded from, stored through or indexed further.
    ROW_MAJOR = "memory.row-major-pointer", fix "Load or store the column in place, or point at the whole matrix.",
        vuids [4709], level Strict;
}

/// Where a pointer points.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pointee {
    #[default]
    Elsewhere,
    /// At a member that is decorated `RowMajor`, or at a matrix or an array of them in such a member.
    RowMajorMember,
    /// At a column or a component of a row-major matrix.
    InsideMatrix,
}

pub(super) fn check(cx: &Context) {
    let has_addresses = cx.addressing == AddressingModel::PhysicalStorageBuffer64;
    if !has_addresses || !cx.mentions(Decoration::table(), Decoration::RowMajor.0) {
        return;
    }
    let mut pointees = cx.id_map::<Pointee>();
    let chains = &[Op::AccessChain, Op::InBoundsAccessChain, Op::PtrAccessChain, Op::InBoundsPtrAccessChain];
    let mut has_any = false;
    for chain in cx.code_with(chains).filter(|chain| !cx.is_poisoned(chain.id(word::RESULT))) {
        let pointee = follow(cx, chain, pointees[chain.id(word::AccessChain::BASE)]);
        has_any |= pointee == Pointee::InsideMatrix;
        pointees[chain.id(word::RESULT)] = pointee;
    }
    for inst in cx.instructions_in(if has_any { cx.code() } else { 0..0 }) {
        cx.for_each_use(inst, |word, id| {
            let is_allowed =
                matches!((inst.op(), word), (Op::Load | Op::AccessChain | Op::InBoundsAccessChain, FIRST_OPERAND))
                    || (inst.op(), word) == (Op::Store, word::Store::POINTER);
            if pointees[id] == Pointee::InsideMatrix
                && !is_allowed
                && !cx.is_non_semantic(inst)
                && !cx.is_debug_info(inst)
            {
                cx.report(fault!(ROW_MAJOR, inst.at(word), vuid 4709,
                    "{id} points into a `RowMajor` matrix, so `{}` cannot use it", cx.name_of(inst)));
            }
        });
    }
}

/// Where `chain` leads from a base that points at `pointee`.
fn follow(cx: &Context, chain: Inst, mut pointee: Pointee) -> Pointee {
    let has_element = matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
    let mut ty = cx.ty(cx.type_of(chain.id(word::AccessChain::BASE)).element);
    for index in chain.ids_from(word::AccessChain::INDEXES).skip(has_element.into()) {
        if ty.op == Op::TypeStruct {
            let Some(member) = cx.constant_u32(index).and_then(|index| cx.member_layout(ty.id, index)) else { break };
            let is_row_major = member.matrix.major == Some(spirvkit_core::layout::Major::Row);
            pointee = if is_row_major { Pointee::RowMajorMember } else { Pointee::Elsewhere };
            ty = cx.ty(member.ty);
        } else if ty.op == Op::TypeMatrix && pointee == Pointee::RowMajorMember {
            return Pointee::InsideMatrix;
        } else {
            ty = cx.ty(ty.element);
        }
    }
    pointee
}
