//! The likenesses between types that the flags for HLSL accept in place of equality.
//!
//! Unlike a logical match, they do not sort types into classes, so each pair of types is compared part by part, in a
//! depth-first search with an explicit stack and a memo of verdicts.

use crate::prelude::*;
use spirvkit_core::layout::MemberLayout;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

rules! {
    /// For `--relax-struct-store` and `--before-hlsl-legalization`, at most two million parts and decorations of types
    /// are compared in one module. This limit is spirvkit's own.
    LIMIT = "limit.type-comparisons", fix "Use one declaration for types that are alike.";
}

/// A module can pair each of its types with each other, so this bounds the time and memory that it can take.
const MOST_STEPS: usize = 2_000_000;

/// What must hold of two types, and of each pair of their parts that are not the same type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// The first has every decoration of the second. The two must match logically.
    Decorations,
    /// They are structs of as many members, whose offsets do not conflict.
    Offsets,
    /// As `Offsets`, but the types of the last members are not compared, because `spirv-val` skips them.
    OffsetsButLastType,
}

/// The comparisons made so far.
#[derive(Default)]
pub(crate) struct Likenesses {
    verdicts: RefCell<BTreeMap<(Likeness, Id, Id), bool>>,
    steps: Cell<usize>,
}

impl Context<'_> {
    /// Whether the types `a` and `b`, which `inst` brings together, are the same or have this `likeness`.
    #[cold]
    pub(crate) fn are_alike(&self, inst: Inst, likeness: Likeness, a: Id, b: Id) -> Check<bool> {
        let Likenesses { verdicts, steps } = &self.state.likenesses;
        let mut verdicts = verdicts.borrow_mut();
        // The pairs being compared, outermost first, each with the word of its next part.
        let mut open: Vec<(Inst, Inst, usize)> = Vec::new();
        let mut next = Some((a, b)).filter(|_| a != b);
        loop {
            if let Some((a, b)) = next.take() {
                ensure!(steps.get() <= MOST_STEPS, LIMIT, inst, "comparing types takes more than {MOST_STEPS} steps");
                let holds = *verdicts.entry((likeness, a, b)).or_insert_with(|| {
                    let decorations = [a, b].map(|id| self.decorations_with_members(id).as_slice().len());
                    steps.update(|steps| steps + self.def(a).word_count() + decorations[0] + decorations[1]);
                    open.push((self.def(a), self.def(b), word::RESULT_WITHOUT_TYPE + 1));
                    if likeness == Likeness::Decorations {
                        self.has_decorations_of(a, b)
                    } else {
                        self.have_same_offsets(a, b)
                    }
                });
                if !holds {
                    verdicts.extend(open.iter().map(|(a, b, _)| {
                        ((likeness, a.id(word::RESULT_WITHOUT_TYPE), b.id(word::RESULT_WITHOUT_TYPE)), false)
                    }));
                    return Ok(false);
                }
            }
            let Some((a, b, word)) = open.last_mut() else { return Ok(true) };
            let end = a.word_count() - usize::from(likeness == Likeness::OffsetsButLastType);
            match (*word..end).find(|&word| a.id(word) != b.id(word)) {
                Some(differing) => (next, *word) = (Some((a.id(differing), b.id(differing))), differing + 1),
                None => _ = open.pop(),
            }
        }
    }

    /// Whether the type `a` and its members have every decoration that `b` and its members have.
    pub(crate) fn has_decorations_of(&self, a: Id, b: Id) -> bool {
        self.decorations_with_members(b).into_iter().all(|wanted| {
            let own = wanted.member().map_or_else(|| self.decorations(a), |member| self.member_decorations(a, member));
            own.into_iter().any(|own| own.kind == wanted.kind && own.parameters(self) == wanted.parameters(self))
        })
    }

    /// Whether `a` and `b` are structs of as many members, which have the same offsets where both have one.
    fn have_same_offsets(&self, a: Id, b: Id) -> bool {
        let is_same = |(left, right): (MemberLayout, MemberLayout)| {
            left.offset.bytes().zip(right.offset.bytes()).is_none_or(|(left, right)| left == right)
        };
        (self.op_of(a), self.op_of(b), self.ty(a).count) == (Op::TypeStruct, Op::TypeStruct, self.ty(b).count)
            && self.member_layouts(a).zip(self.member_layouts(b)).all(is_same)
    }
}
