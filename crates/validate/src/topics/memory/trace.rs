//! Follows a pointer or a type back to where it came from.
//!
//! Short chains are simply walked. Past a few steps each id is mapped straight to its root, as in the path compression
//! of union-find, so the total time stays near linear however long the chains are.

use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Which instructions to look through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Through {
    Copies,
    /// Typed access chains and copies.
    Chains,
    /// Untyped access chains, and loads of untyped pointers.
    UntypedChains,
    /// Pointer types that point to pointers.
    PointerTypes,
}

/// Where each id far along a chain leads.
#[derive(Default)]
pub(super) struct Roots(RefCell<BTreeMap<(Through, Id), Id>>);

impl Through {
    /// The definition that `id` leads back to.
    pub(super) fn root<'m>(self, cx: &Context<'m>, mut id: Id) -> Inst<'m> {
        const SHORT: usize = 8;
        let mut roots = cx.state.memory.roots.0.borrow_mut();
        let (mut steps, mut far) = (0, Vec::new());
        while let Some(next) = self.step(cx, cx.def(id)) {
            steps += 1;
            if steps > SHORT {
                if let Some(&root) = roots.get(&(self, id)) {
                    id = root;
                    break;
                }
                far.push(id);
            }
            id = next;
        }
        roots.extend(far.into_iter().map(|passed| ((self, passed), id)));
        cx.def(id)
    }

    /// A step always goes to an earlier instruction, so no walk can loop.
    fn step(self, cx: &Context, inst: Inst) -> Option<Id> {
        let word = match (self, inst.op()) {
            (Self::Copies | Self::Chains, Op::CopyObject) => word::CopyObject::OPERAND,
            (Self::Chains, op) if op.is_typed_access_chain() => word::AccessChain::BASE,
            (Self::UntypedChains, op) if op.is_untyped_access_chain() => word::UntypedAccessChainKHR::BASE,
            (Self::UntypedChains, Op::Load)
                if cx.type_of(inst.id(word::Load::POINTER)).op == Op::TypeUntypedPointerKHR =>
            {
                word::Load::POINTER
            }
            (Self::PointerTypes, Op::TypePointer) if cx.op_of(inst.id(word::TypePointer::TYPE)) == Op::TypePointer => {
                word::TypePointer::TYPE
            }
            _ => return None,
        };
        Some(inst.id(word)).filter(|&next| cx.def(next).index() < inst.index())
    }
}
