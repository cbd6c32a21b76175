//! Faults that are reported where they happen, whatever becomes of the result.

use super::{Lowered, Lowering, Number};
use crate::code::Kind;
use crate::operations::Alarm;
use crate::rules;
use crate::shown::Shown;
use hashbrown::HashSet;
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Id, Module, Rule, Scalar};

/// The most operands that a report shows.
const MAX_SHOWN: usize = 8;

impl<'m> Lowering<'m> {
    /// In checked mode, reports the lanes in which `condition` holds. `problem` completes a sentence about the
    /// invocation, and is followed by `operands`, of which integers are shown as signed.
    pub(super) fn alarm(&mut self, rule: &'static Rule, condition: Number, problem: String, operands: &[Number]) {
        if self.options.checked {
            let shown = operands.iter().map(|it| Shown { format: it.format, is_signed: true }).collect();
            let inputs = Number::flatten([condition].into_iter().chain(operands.iter().copied()));
            self.code.add(Kind::Alarm(Alarm { rule, problem, shown }.into()), &inputs, 0);
        }
    }

    /// Warns if a signed remainder has a negative operand.
    pub(super) fn watch_remainder(&mut self, op: Op, operands: &[Number]) {
        if self.options.checked && matches!(op, Op::SRem | Op::SMod) {
            let either = self.reduce(Op::BitwiseOr, operands);
            let is_negative = self.compare_constant(Op::SLessThan, either, 0);
            let problem = format!("takes a remainder with a negative operand in `{op}`");
            self.alarm(&rules::NEGATIVE_REMAINDER, is_negative, problem, operands);
        }
    }

    /// If that is asked for, reports where the current instruction, which computes, makes a NaN from operands that have
    /// none, or an infinity from finite ones. Its operands start at word `first`.
    pub(super) fn watch_for_nan(&mut self, first: usize) -> Lowered {
        let inst = self.inst;
        let module = self.module;
        let is_float = |id: &Id| module.type_of(*id).scalar == Scalar::Float;
        let only_moves_bits = |op| matches!(op, Glsl::UnpackHalf2x16 | Glsl::PackDouble2x32);
        if !self.options.nan || !is_float(&inst.id(word::RESULT)) || self.site().extended.is_some_and(only_moves_bits) {
            return Ok(());
        }
        let floats: Vec<Id> = inst.ids_from(first).filter(is_float).collect();
        let operands = floats.into_iter().map(|id| self.numbers(id)).collect::<Lowered<Vec<_>>>()?;
        let results = self.numbers(inst.id(word::RESULT))?;
        // Where the operands are as wide as the result, each component answers for itself.
        let is_componentwise = operands.iter().all(|operand| operand.len() == results.len()) && self.is_componentwise();
        let name = self.site().name();
        for (index, results) in results.chunks(if is_componentwise { 1 } else { results.len() }).enumerate() {
            let operands =
                if is_componentwise { operands.iter().map(|it| it[index]).collect() } else { operands.concat() };
            let [had_nan, had_infinity] = [Op::IsNan, Op::IsInf].map(|op| self.any_is(op, &operands));
            let had_either = self.apply(Op::LogicalOr, &[had_nan, had_infinity]);
            for (op, had, what) in [(Op::IsNan, had_nan, "a NaN"), (Op::IsInf, had_either, "an infinity")] {
                let tests = [self.any_is(op, results), self.apply(Op::LogicalNot, &[had])];
                let is_new = self.apply(Op::LogicalAnd, &tests);
                let shown = if operands.len() <= MAX_SHOWN { &operands[..] } else { &[] };
                self.alarm(&rules::NAN, is_new, format!("makes {what} in `{name}`"), shown);
            }
        }
        Ok(())
    }

    fn is_componentwise(&mut self) -> bool {
        let mixes = |op| (Glsl::Length..=Glsl::Refract).contains(&op) || op == Glsl::MatrixInverse;
        !matches!(self.inst.op(), Op::MatrixTimesMatrix | Op::Transpose | Op::CooperativeMatrixMulAddKHR)
            && !self.site().extended.is_some_and(mixes)
    }

    /// Whether any of `numbers` passes the test `op`.
    fn any_is(&mut self, op: Op, numbers: &[Number]) -> Number {
        let mut tests = vec![self.integer(Format::Bool, 0)];
        tests.extend(numbers.iter().map(|&number| self.operate(op, &[number], Format::Bool)));
        self.reduce(Op::LogicalOr, &tests)
    }

    /// Whether the current access chain, its `index`, or something that is made from it is decorated `NonUniform`.
    pub(super) fn is_non_uniform(&mut self, index: Id) -> bool {
        let marked = self.non_uniform.get_or_insert_with(|| non_uniform_ids(self.module));
        marked.contains(&self.inst.id(word::RESULT)) || marked.contains(&index)
    }
}

/// The ids that are decorated `NonUniform`, and the pointers and handles that they are made from.
fn non_uniform_ids(module: &Module<'_>) -> HashSet<Id> {
    let markings = module.all_decorations().into_iter().filter(|found| found.kind == Decoration::NonUniform);
    let mut pending: Vec<Id> = markings.map(|found| found.target).collect();
    let mut ids = HashSet::new();
    while let Some(id) = pending.pop() {
        let Some(inst) = module.definition(id).filter(|_| ids.insert(id)) else { continue };
        match inst.op() {
            Op::SampledImage => pending.extend(inst.ids_from(word::SampledImage::IMAGE)),
            Op::Load | Op::CopyObject | Op::Image | Op::ImageTexelPointer => pending.push(inst.id(word::FIRST_OPERAND)),
            op if op.is_typed_access_chain() => pending.push(inst.id(word::AccessChain::BASE)),
            op if op.is_untyped_access_chain() => pending.push(inst.id(word::UntypedAccessChainKHR::BASE)),
            _ => {}
        }
    }
    ids
}
