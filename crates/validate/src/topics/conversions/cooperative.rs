//! Conversions of cooperative matrices, which may change their use and transpose them.

use crate::prelude::*;
use crate::topics::composites::{MatrixParameter, same_kind};

rules! {
    /// Converting a cooperative matrix keeps its scope and size, swapping rows and columns if it transposes. An
    /// instruction that only changes the use or transposes works on `OpTypeCooperativeMatrixKHR`, and the first also
    /// keeps the component type, apart from its signedness.
    SHAPE = "conversion.matrix-shape", fix "Declare the result type with the input's scope, rows and columns.";
    /// A conversion keeps a cooperative matrix's use, except that `CooperativeMatrixConversionsNV` lets an accumulator
    /// become an A or B matrix, and `CooperativeMatrixConversionsEXT` also allows the way back. Transposing takes an
    /// accumulator and gives an A or B matrix; `OpCooperativeMatrixTransposeNV` gives only B.
    USE = "conversion.matrix-use", fix "Declare the capability, or change the use through a store and a load.";
}

const ACCUMULATOR: &[CooperativeMatrixUse] = &[CooperativeMatrixUse::MatrixAccumulatorKHR];
const FACTOR: &[CooperativeMatrixUse] = &[CooperativeMatrixUse::MatrixAKHR, CooperativeMatrixUse::MatrixBKHR];

/// The uses of a conversion's input and result, where they are known.
struct Uses {
    from: Option<CooperativeMatrixUse>,
    to: Option<CooperativeMatrixUse>,
    is_same_id: bool,
}

impl Uses {
    fn new(cx: &Context, result: &Type, input: &Type) -> Self {
        let value = |ty| cx.matrix_parameter(ty, MatrixParameter::Use).map(CooperativeMatrixUse);
        let id = |ty: &Type| cx.def(ty.id).id(MatrixParameter::Use as usize);
        Self { from: value(input), to: value(result), is_same_id: id(input) == id(result) }
    }

    /// Whether some specialisation makes this a change from one of `from` to one of `to`.
    fn may_change(&self, from: &[CooperativeMatrixUse], to: &[CooperativeMatrixUse]) -> bool {
        !self.is_same_id
            && self.from.is_none_or(|known| from.contains(&known))
            && self.to.is_none_or(|known| to.contains(&known))
    }

    /// Whether it may turn an A or B matrix into an accumulator.
    fn may_go_back(&self, cx: &Context) -> bool {
        cx.has(Capability::CooperativeMatrixConversionsEXT) && self.may_change(FACTOR, ACCUMULATOR)
    }

    fn require(&self, inst: Inst, is_allowed: bool, verb: &str) -> Check {
        let name = |known: Option<_>| known.map_or("a specialised use".to_owned(), |known| format!("`{known}`"));
        ensure!(
            is_allowed,
            USE,
            inst.at(RESULT_TYPE),
            "`{}` cannot {verb} {} to {}",
            inst.op(),
            name(self.from),
            name(self.to)
        );
        Ok(())
    }
}

/// Checks the scope, size and use of a conversion's result against its input.
pub(super) fn shapes(cx: &Context, inst: Inst, result: &Type, input: &Type) -> Check {
    use MatrixParameter::{Columns, Rows, Scope};
    same_kind(&SHAPE, inst, result, input)?;
    let transposes = inst.op() == Op::CooperativeMatrixTransposeNV
        || cx.decorations(inst.id(word::RESULT)).has(Decoration::CooperativeMatrixTransposeEXT);
    let sources = if transposes { [Scope, Columns, Rows] } else { [Scope, Rows, Columns] };
    for (own, source) in [Scope, Rows, Columns].into_iter().zip(sources) {
        cx.same_parameter(&SHAPE, inst, (result, own), (input, source))?;
    }
    if result.op != Op::TypeCooperativeMatrixKHR {
        return Ok(());
    }
    let uses = Uses::new(cx, result, input);
    let has_ext = cx.has(Capability::CooperativeMatrixConversionsEXT);
    let goes_forward = uses.may_change(ACCUMULATOR, FACTOR);
    uses.require(inst, goes_forward || !(transposes && has_ext), "transpose")?;
    let is_kept = uses.from.zip(uses.to).is_none_or(|(from, to)| from == to);
    let is_enabled = has_ext || cx.has(Capability::CooperativeMatrixConversionsNV);
    uses.require(inst, is_kept || (goes_forward && is_enabled) || uses.may_go_back(cx), "convert")
}

pub(super) fn change_use(cx: &Context, inst: Inst) -> Check {
    cx.row(&SHAPE, inst, &[Declared(Op::TypeCooperativeMatrixKHR); 2])?;
    let result = cx.type_at(inst, RESULT_TYPE);
    let input = cx.type_at(inst, word::CooperativeMatrixConvertUseEXT::MATRIX);
    shapes(cx, inst, result, input)?;
    let uses = Uses::new(cx, result, input);
    if inst.op() == Op::CooperativeMatrixTransposeNV {
        return uses.require(inst, uses.may_change(ACCUMULATOR, &[CooperativeMatrixUse::MatrixBKHR]), "transpose");
    }
    let integers = INT.cooperative();
    let components = if result.is(integers) {
        SameSize(integers, RESULT_TYPE)
    } else {
        SameComponent(FLOAT.cooperative(), RESULT_TYPE)
    };
    cx.need(&SHAPE, inst, word::CooperativeMatrixConvertUseEXT::MATRIX, components)?;
    uses.require(inst, uses.may_change(ACCUMULATOR, FACTOR) || uses.may_go_back(cx), "convert")
}
