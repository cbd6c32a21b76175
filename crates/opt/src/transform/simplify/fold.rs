//! Constant folding, with the arithmetic that the executor uses too.
//!
//! A result that SPIR-V leaves undefined is not folded. Nor is float arithmetic on which devices may differ: with
//! another rounding mode, with a denormal or a NaN, or with a result that is not finite.

use crate::ir::{Class, Flags, Ir, Scalars, Value, as_glsl};
use smallvec::SmallVec;
use spirvkit_core::arithmetic::{Format, evaluate, evaluate_glsl, evaluate_in_kernel, evaluate_product};
use spirvkit_core::grammar::Op;

/// The format and the scalars of each operand of an instruction.
type Operands<'a> = &'a [(Format, &'a [u64])];

/// The constant that the pure instruction `inst` computes, if all its operands are constants.
pub(super) fn fold(ir: &mut Ir<'_>, inst: Value) -> Option<Value> {
    let args = ir.args(inst);
    if args.is_empty() || args.len() > 4 || args.iter().any(|&arg| ir[arg].class != Class::Constant) {
        return None;
    }
    let scalars: SmallVec<[Scalars; 4]> = args.iter().map(|&arg| ir.scalars(arg)).collect::<Option<_>>()?;
    let operands = args.iter().zip(&scalars).map(|(&arg, scalars)| Some((ir.type_of(arg).format?, &scalars[..])));
    let result = compute(ir, inst, &operands.collect::<Option<SmallVec<[_; 4]>>>()?)?;
    ir.numeric_constant(ir[inst].ty, &result)
}

/// The bits of the scalar result of `inst`, given a way to find those of its operands.
pub(crate) fn fold_scalar(ir: &Ir<'_>, inst: Value, mut bits_of: impl FnMut(Value) -> Option<u64>) -> Option<u64> {
    if !is_scalar_operation(ir, inst) {
        return None;
    }
    let args = ir.args(inst);
    let bits: SmallVec<[u64; 4]> = args.iter().map(|&arg| bits_of(arg)).collect::<Option<_>>()?;
    let operands =
        args.iter().zip(&bits).map(|(&arg, bits)| Some((ir.type_of(arg).format?, std::slice::from_ref(bits))));
    compute(ir, inst, &operands.collect::<Option<SmallVec<[_; 4]>>>()?)?.first().copied()
}

/// Whether `inst` computes a scalar from scalars alone.
pub(crate) fn is_scalar_operation(ir: &Ir<'_>, inst: Value) -> bool {
    ir[inst].class == Class::Pure
        && !ir[inst].flags.contains(Flags::FIXED)
        && !ir.args(inst).is_empty()
        && ir.args(inst).iter().chain([&inst]).all(|&value| ir.type_of(value).is_scalar())
}

fn compute(ir: &Ir<'_>, inst: Value, operands: Operands<'_>) -> Option<Scalars> {
    let op = ir.op(inst);
    let format = ir.type_of(inst).format?;
    let &(first_format, first) = operands.first()?;
    let rows = |value| ir.ty(ir.type_of(value).element).count as usize;
    let product = |rows| Some(Scalars::from_vec(evaluate_product(format, first, rows, operands.get(1)?.1).ok()?));
    let result = match op {
        Op::Bitcast => return regroup(first, first_format, format),
        Op::CopyObject => return Some(first.into()),
        Op::Select => return componentwise(ir, op, format, operands),
        Op::Any => return Some(Scalars::from_slice(&[first.contains(&1).into()])),
        Op::All => return Some(Scalars::from_slice(&[(!first.contains(&0)).into()])),
        Op::Transpose => {
            let rows = rows(ir.first_arg(inst)).max(1);
            return Some((0..rows).flat_map(|row| first.iter().skip(row).step_by(rows)).copied().collect());
        }
        Op::Dot | Op::VectorTimesMatrix => product(1),
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => product(rows(ir.first_arg(inst))),
        Op::OuterProduct => product(first.len()),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => componentwise(ir, Op::FMul, format, operands),
        _ => match as_glsl(op) {
            Some(function) => evaluate_glsl(function, operands, format).ok().map(Scalars::from_vec),
            None => componentwise(ir, op, format, operands),
        },
    }?;
    let floats = |&(format, scalars): &(Format, &[u64])| {
        let is_float = matches!(format, Format::Float(_));
        scalars
            .iter()
            .filter(move |_| is_float)
            .map(move |&bits| (format, format.float_value(bits)))
            .collect::<SmallVec<[_; 4]>>()
    };
    let is_portable = |(format, value): (Format, f64)| {
        ir.traits.has_default_rounding && (value == 0.0 || value.abs() >= least_normal(format))
    };
    let is_exact = operands.iter().flat_map(floats).all(is_portable)
        && floats(&(format, &result)).into_iter().all(|float| is_portable(float) && float.1.is_finite());
    is_exact.then_some(result)
}

fn least_normal(format: Format) -> f64 {
    match format.width() {
        16 => 2f64.powi(-14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// Applies `op` to each component. An operand that is a scalar serves them all.
fn componentwise(ir: &Ir<'_>, op: Op, format: Format, operands: Operands<'_>) -> Option<Scalars> {
    let evaluate = if ir.traits.is_shader { evaluate } else { evaluate_in_kernel };
    let count = operands.iter().map(|(_, scalars)| scalars.len()).max()?;
    let component = |index: usize| {
        let bits = operands.iter().map(|(_, scalars)| scalars.get(if scalars.len() == 1 { 0 } else { index }).copied());
        evaluate(op, operands[0].0, format, &bits.collect::<Option<SmallVec<[u64; 4]>>>()?).ok()
    };
    (0..count).map(component).collect()
}

/// The same bits in scalars of another width, the lowest first.
fn regroup(scalars: &[u64], from: Format, to: Format) -> Option<Scalars> {
    let (from, to) = (from.width() as usize, to.width() as usize);
    if from % 8 != 0 || to % 8 != 0 {
        return None;
    }
    let bytes: SmallVec<[u8; 32]> =
        scalars.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(from / 8)).collect();
    Some(bytes.chunks(to / 8).map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))).collect())
}
