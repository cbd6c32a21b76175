//! Arithmetic, bit and logical operations, comparisons and dot products.

mod bits;
mod cooperative;
mod dot;
mod logic;
mod numeric;

use super::{composites, conversions};
use crate::prelude::*;
use crate::signature::operation;

#[rustfmt::skip]
pub(super) const TOPIC: Topic = Topic {
    rules: &[numeric::RULES, bits::RULES, logic::RULES, dot::RULES, cooperative::RULES],
    checks: &[
        (&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FMod, Op::FNegate, Op::FmaKHR], numeric::float),
        (&[Op::IAdd, Op::ISub, Op::IMul, Op::SDiv, Op::SRem, Op::SMod, Op::SNegate], numeric::integer),
        (&[Op::UDiv, Op::UMod], numeric::unsigned),
        (&[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended], numeric::double_width),
        (&[Op::VectorTimesScalar], numeric::vector_times_scalar),
        (&[Op::MatrixTimesScalar], numeric::matrix_times_scalar),
        (&[Op::VectorTimesMatrix], numeric::vector_times_matrix),
        (&[Op::MatrixTimesVector], numeric::matrix_times_vector),
        (&[Op::MatrixTimesMatrix], numeric::matrix_times_matrix),
        (&[Op::OuterProduct], numeric::outer_product),

        (&[Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical], bits::shift),
        (&[Op::BitwiseOr, Op::BitwiseXor, Op::BitwiseAnd, Op::Not], bits::bitwise),
        (&[Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract, Op::BitReverse, Op::BitCount], bits::field),

        (&[Op::Any, Op::All], logic::any_or_all),
        (&[Op::LogicalEqual, Op::LogicalNotEqual, Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot], logic::boolean),
        (&[Op::Select], logic::select),
        (&[
            Op::IEqual, Op::INotEqual, Op::UGreaterThan, Op::SGreaterThan, Op::UGreaterThanEqual, Op::SGreaterThanEqual,
            Op::ULessThan, Op::SLessThan, Op::ULessThanEqual, Op::SLessThanEqual,
        ], logic::compare_integers),
        (&[
            Op::IsNan, Op::IsInf, Op::IsFinite, Op::IsNormal, Op::SignBitSet, Op::LessOrGreater, Op::Ordered,
            Op::Unordered, Op::FOrdEqual, Op::FUnordEqual, Op::FOrdNotEqual, Op::FUnordNotEqual, Op::FOrdLessThan,
            Op::FUnordLessThan, Op::FOrdGreaterThan, Op::FUnordGreaterThan, Op::FOrdLessThanEqual,
            Op::FUnordLessThanEqual, Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual,
        ], logic::test_floats),

        (&[Op::Dot], dot::float),
        (&[Op::SDot, Op::UDot, Op::SUDot, Op::SDotAccSat, Op::UDotAccSat, Op::SUDotAccSat], dot::integer),
        (&[Op::FDot2MixAcc32VALVE, Op::FDot2MixAcc16VALVE, Op::FDot4MixAcc32VALVE], dot::mixed_precision),

        (&[Op::CooperativeMatrixMulAddNV, Op::CooperativeMatrixMulAddKHR], cooperative::multiply_add),
        (&[Op::CooperativeMatrixReduceEXT], cooperative::reduce),

        (&[Op::SpecConstantOp], constant_operation),
    ],
    ..Topic::EMPTY
};

/// An operation on specialisation constants follows the rules of the instruction that it names.
fn constant_operation(cx: &Context, inst: Inst) -> Check {
    let op = operation(inst);
    let mut rows = [TOPIC.checks, conversions::TOPIC.checks, composites::TOPIC.checks].into_iter().flatten();
    rows.find(|(ops, _)| ops.contains(&op)).map_or(Ok(()), |(_, check)| check(cx, inst))
}
