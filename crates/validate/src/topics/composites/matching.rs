//! Whether two different types have the same shape.

use crate::prelude::*;
use std::cell::{OnceCell, RefCell};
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

/// What is remembered about the types that match logically.
#[derive(Default)]
pub(crate) struct LogicalMatches {
    /// By type index, the first type with the same outline and matching parts.
    representatives: OnceCell<Vec<Id>>,
    /// The verdict on the decorations of each pair of types compared so far.
    decorated: RefCell<BTreeMap<(Id, Id), bool>>,
}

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

    /// Whether `a` and `b` are the same type, or both arrays or both structs whose parts logically match.
    pub(crate) fn logically_match(&self, a: Id, b: Id) -> bool {
        let table = self.state.logical_matches.representatives.get_or_init(|| representatives(self));
        representative(self, table, a) == representative(self, table, b)
    }

    /// Whether `a` and `b` logically match, and each type in `a` has every decoration of its counterpart in `b`.
    pub(crate) fn match_with_decorations(&self, a: Id, b: Id) -> bool {
        if !self.logically_match(a, b) {
            return false;
        }
        let mut known = self.state.logical_matches.decorated.borrow_mut();
        // The pairs being compared, outermost first, each with the word of its next part.
        let mut open: Vec<(Inst, Inst, usize)> = Vec::new();
        let mut next = Some((a, b)).filter(|_| a != b);
        loop {
            if let Some((a, b)) = next.take() {
                let matches = *known.entry((a, b)).or_insert_with(|| {
                    open.push((self.def(a), self.def(b), 2));
                    self.has_decorations_of(a, b)
                });
                if !matches {
                    known.extend(open.iter().map(|(a, b, _)| ((a.id(1), b.id(1)), false)));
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

fn representatives(cx: &Context) -> Vec<Id> {
    let (mut table, mut by_parts) = (Vec::with_capacity(cx.types().len()), BTreeMap::new());
    for ty in cx.types() {
        table.push(if matches!(ty.op, Op::TypeArray | Op::TypeStruct) {
            let parts: Vec<Id> = cx.def(ty.id).ids_from(2).map(|part| representative(cx, &table, part)).collect();
            *by_parts.entry((ty.op, parts)).or_insert(ty.id)
        } else {
            ty.id
        });
    }
    table
}

/// An id that is not in `table`, being a length or a forward pointer, stands for itself.
fn representative(cx: &Context, table: &[Id], id: Id) -> Id {
    cx.type_index(id).and_then(|index| table.get(index)).copied().unwrap_or(id)
}
