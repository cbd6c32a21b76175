//! Whether two different types have the same shape.

use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// A constant that a cooperative matrix type states, as the word that holds its id.
#[derive(Clone, Copy)]
pub(crate) enum MatrixParameter {
    Scope = 3,
    Rows,
    Columns,
    Use,
}

impl MatrixParameter {
    fn name(self) -> &'static str {
        match self {
            Self::Scope => "scope",
            Self::Rows => "row count",
            Self::Columns => "column count",
            Self::Use => "use",
        }
    }
}

/// The verdict on each pair of types compared so far, with or without decorations.
#[derive(Default)]
pub(crate) struct LogicalMatches(RefCell<BTreeMap<(Id, Id, bool), bool>>);

impl Context<'_> {
    /// A parameter of a cooperative matrix type, unless it waits for specialisation.
    pub(crate) fn matrix_parameter(&self, matrix: &Type, parameter: MatrixParameter) -> Option<u32> {
        self.constant_u32(self.def(matrix.id).id(parameter as usize))
    }

    /// Checks that a parameter of one cooperative matrix type equals one of another, where both are known.
    pub(crate) fn same_parameter(
        &self,
        rule: &'static Rule,
        inst: Inst,
        (a, of_a): (&Type, MatrixParameter),
        (b, of_b): (&Type, MatrixParameter),
    ) -> Check {
        match (self.matrix_parameter(a, of_a), self.matrix_parameter(b, of_b)) {
            (Some(x), Some(y)) if x != y => {
                let (op, of_a, of_b, a, b) = (inst.op(), of_a.name(), of_b.name(), a.id, b.id);
                let fault = fault!(rule, inst, "`{op}` needs the {of_a} of {a} ({x}) to equal the {of_b} of {b} ({y})");
                Err(fault.related(self.def(a), "one type").related(self.def(b), "the other type"))
            }
            _ => Ok(()),
        }
    }

    /// Checks that two types, one of them a cooperative matrix, are of one kind, scope, size and use.
    pub(crate) fn same_matrix_shape(&self, rule: &'static Rule, inst: Inst, a: &Type, b: &Type) -> Check {
        use MatrixParameter::*;
        same_kind(rule, inst, a, b)?;
        [Scope, Rows, Columns, Use]
            .into_iter()
            .try_for_each(|part| self.same_parameter(rule, inst, (a, part), (b, part)))
    }

    /// Checks that two types, one of them an `OpTypeVectorIdEXT`, are both that, and of one length where it is known.
    pub(crate) fn same_vector_length(&self, rule: &'static Rule, inst: Inst, a: &Type, b: &Type) -> Check {
        same_kind(rule, inst, a, b)?;
        let length = |ty: &Type| self.constant_u32(self.def(ty.id).id(3));
        let agree = length(a).zip(length(b)).is_none_or(|(a, b)| a == b);
        ensure!(agree, rule, inst, "`{}` needs vectors of one length, but has {a} and {b}", inst.op());
        Ok(())
    }

    /// Whether `a` and `b` are both arrays or both structs, with the same or logically matching parts. With
    /// `decorations`, each type in `a` must also have every decoration of its counterpart in `b`.
    pub(crate) fn logically_match(&self, a: Id, b: Id, decorations: bool) -> bool {
        let mut known = self.state.logical_matches.0.borrow_mut();
        // The pairs being compared, outermost first, each with the word of its next part.
        let mut open: Vec<(Inst, Inst, usize)> = Vec::new();
        let mut next = Some((a, b));
        loop {
            if let Some((a, b)) = next.take() {
                let matches = *known.entry((a, b, decorations)).or_insert_with(|| {
                    let (a, b) = (self.def(a), self.def(b));
                    open.push((a, b, 2));
                    same_outline(a, b) && (!decorations || self.has_decorations_of(a.id(1), b.id(1)))
                });
                if !matches {
                    known.extend(open.iter().map(|(a, b, _)| ((a.id(1), b.id(1), decorations), false)));
                    return false;
                }
            }
            let Some((a, b, word)) = open.last_mut() else { return true };
            match (*word..a.word_count()).find(|&word| a.id(word) != b.id(word)) {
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
}

/// Checks that one opcode declares both types.
pub(crate) fn same_kind(rule: &'static Rule, inst: Inst, a: &Type, b: &Type) -> Check {
    ensure!(a.op == b.op, rule, inst, "`{}` cannot mix an `{}` type ({a}) with an `{}` ({b})", inst.op(), a.op, b.op);
    Ok(())
}

fn same_outline(a: Inst, b: Inst) -> bool {
    match (a.op(), b.op()) {
        (Op::TypeArray, Op::TypeArray) => a.id(3) == b.id(3),
        (Op::TypeStruct, Op::TypeStruct) => a.word_count() == b.word_count(),
        _ => false,
    }
}
