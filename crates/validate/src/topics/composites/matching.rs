//! Whether two different types have the same shape.
//!
//! Logical matching is an equivalence, so it is decided by hash-consing: in module order, each array and struct is
//! keyed by the representatives of its parts, and two types match if they have the same representative.

use crate::prelude::*;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// A constant that a cooperative matrix type states, as the word that holds its id.
#[derive(Clone, Copy)]
pub(crate) enum MatrixParameter {
    Scope = word::TypeCooperativeMatrixKHR::SCOPE as isize,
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

/// By type index, the first type that each logically matches.
#[derive(Default)]
pub(crate) struct LogicalMatches(OnceCell<Vec<Id>>);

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
                let op = inst.op();
                let of_a = of_a.name();
                let of_b = of_b.name();
                let a = a.id;
                let b = b.id;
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
        let length = |ty: &Type| self.constant_u32(self.def(ty.id).id(word::TypeVectorIdEXT::COMPONENT_COUNT));
        let agree = length(a).zip(length(b)).is_none_or(|(a, b)| a == b);
        ensure!(agree, rule, inst, "`{}` needs vectors of one length, but has {a} and {b}", inst.op());
        Ok(())
    }

    /// Whether `a` and `b` are the same type, or both arrays or both structs whose parts logically match.
    pub(crate) fn logically_match(&self, a: Id, b: Id) -> bool {
        let table = self.state.logical_matches.0.get_or_init(|| representatives(self));
        representative(self, table, a) == representative(self, table, b)
    }
}

/// Checks that one opcode declares both types.
pub(crate) fn same_kind(rule: &'static Rule, inst: Inst, a: &Type, b: &Type) -> Check {
    ensure!(a.op == b.op, rule, inst, "`{}` cannot mix an `{}` type ({a}) with an `{}` ({b})", inst.op(), a.op, b.op);
    Ok(())
}

fn representatives(cx: &Context) -> Vec<Id> {
    let mut table = Vec::with_capacity(cx.types().len());
    let mut by_parts = BTreeMap::new();
    for ty in cx.types() {
        table.push(if matches!(ty.op, Op::TypeArray | Op::TypeStruct) {
            let parts: Vec<Id> = cx
                .def(ty.id)
                .ids_from(word::TypeStruct::MEMBER_TYPES)
                .map(|part| representative(cx, &table, part))
                .collect();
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
