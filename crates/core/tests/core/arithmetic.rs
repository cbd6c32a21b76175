use spirvkit_core::arithmetic::Format::{Bool, Float, Int};
use spirvkit_core::arithmetic::{Error, Format, evaluate, evaluate_glsl, evaluate_in_kernel, evaluate_product};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

/// What `op` gives by wide arithmetic on signed and unsigned values, or `None` where that is undefined.
fn wide_result(op: Op, width: u32, a: u64, b: u64) -> Option<i128> {
    let (s, t) = (i128::from(Int(width).signed_value(a)), i128::from(Int(width).signed_value(b)));
    let (a, b) = (i128::from(a), i128::from(b));
    let (divides, shifts) = (t != 0 && (s, t) != (-1 << (width - 1), -1), b < width.into());
    match op {
        Op::IAdd => Some(a + b),
        Op::ISub => Some(a - b),
        Op::IMul => Some(s * t),
        Op::UDiv => a.checked_div(b),
        Op::UMod => a.checked_rem(b),
        Op::SDiv => divides.then(|| s / t),
        Op::SRem => divides.then(|| s % t),
        Op::SMod => divides.then(|| (s % t + t) % t),
        Op::ShiftLeftLogical => shifts.then(|| a << b),
        Op::ShiftRightLogical => shifts.then(|| a >> b),
        Op::ShiftRightArithmetic => shifts.then(|| s >> b),
        Op::SLessThan => Some((s < t).into()),
        Op::UGreaterThanEqual => Some((a >= b).into()),
        _ => unreachable!(),
    }
}

#[test]
fn integers_of_every_width_agree_with_wide_arithmetic() {
    let comparisons = [Op::SLessThan, Op::UGreaterThanEqual];
    let shifts = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic];
    let others = [Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod];
    for width in [8, 16, 32, 64] {
        let mask = u64::MAX >> (64 - width);
        let edges = [0, 1, 3, 7, width.into(), mask / 3, mask / 2, mask / 2 + 1, mask - 6, mask - 1, mask];
        for op in others.into_iter().chain(shifts).chain(comparisons) {
            let result = if comparisons.contains(&op) { Bool } else { Int(width) };
            for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                let expected = wide_result(op, width, a, b).map(|wide| wide as u64 & mask);
                assert_eq!(evaluate(op, Int(width), result, &[a, b]).ok(), expected, "{op} {a} {b} at {width} bits");
            }
        }
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole_but_not_outside() {
    let int = |op, operands: &[u64]| evaluate(op, Int(32), Int(32), operands).ok();
    assert_eq!(int(Op::BitFieldSExtract, &[0xf0, 4, 4]), Some(0xffff_ffff));
    assert_eq!(int(Op::BitFieldSExtract, &[0xffff_ffff, 32, 0]), Some(0));
    assert_eq!(int(Op::BitFieldUExtract, &[0x8000_0001, 0, 32]), Some(0x8000_0001));
    assert_eq!(int(Op::BitFieldInsert, &[0xffff, 0x12, 4, 8]), Some(0xf12f));
    assert_eq!(int(Op::BitFieldUExtract, &[1, 30, 3]), None);
    assert_eq!(int(Op::ShiftLeftLogical, &[1, 1 << 32]), None);
    assert_eq!(evaluate(Op::BitReverse, Int(8), Int(8), &[1]), Ok(0x80));
}

#[test]
fn every_half_survives_widening_and_ties_round_to_even() {
    let half = Float(16);
    for bits in 0..0x7c00 {
        let (value, next) = (half.float_value(bits), half.float_value(bits + 1).min(65536.0));
        assert_eq!(half.float_bits(-value), bits | 0x8000);
        let tie = (value + next) / 2.0;
        assert_eq!(half.float_bits(tie), bits + (bits & 1));
        assert_eq!((half.float_bits(tie.next_down()), half.float_bits(tie.next_up())), (bits, bits + 1));
    }
    assert_eq!((half.float_value(0x3c00), half.float_value(1)), (1.0, 1.0 / 16_777_216.0));
    assert!(half.float_value(half.float_bits(f64::NAN)).is_nan());
}

#[test]
fn conversions_are_undefined_only_out_of_range() {
    let convert = |op, width, value: f64| evaluate(op, Float(64), Int(width), &[value.to_bits()]).ok();
    assert_eq!(convert(Op::ConvertFToS, 8, -128.9), Some(0x80));
    assert_eq!(convert(Op::ConvertFToS, 8, 128.0), None);
    assert_eq!(convert(Op::ConvertFToU, 32, -0.9), Some(0));
    assert_eq!(convert(Op::ConvertFToU, 32, 4_294_967_295.5), Some(0xffff_ffff));
    assert_eq!(convert(Op::ConvertFToS, 64, -2.0), Some(u64::MAX - 1));
    assert_eq!(convert(Op::ConvertFToU, 64, f64::NAN), None);
    assert_eq!(evaluate(Op::SConvert, Int(8), Int(64), &[0x80]), Ok(-128i64 as u64));
    assert_eq!(evaluate(Op::ConvertSToF, Int(8), Float(16), &[0xff]), Ok(0xbc00));
}

#[test]
fn only_unordered_comparisons_hold_for_nan() {
    let compare = |op| evaluate(op, Float(32), Bool, &[f32::NAN.to_bits().into(), 0]);
    assert_eq!([Op::FOrdNotEqual, Op::FOrdLessThan].map(compare), [Ok(0); 2]);
    assert_eq!([Op::FUnordEqual, Op::FUnordLessThan].map(compare), [Ok(1); 2]);
}

#[test]
fn other_opcodes_formats_and_operand_counts_are_unsupported() {
    assert_eq!(evaluate(Op::Load, Int(32), Int(32), &[0]), Err(Error::Unsupported));
    assert_eq!(evaluate(Op::IAdd, Float(32), Float(32), &[0, 0]), Err(Error::Unsupported));
    assert_eq!(evaluate(Op::IAdd, Int(0), Int(0), &[0, 0]), Err(Error::Unsupported));
    assert_eq!(evaluate(Op::IAdd, Int(32), Int(32), &[0]), Err(Error::Unsupported));
}

/// What `op` gives for operands and results that are all floats of `format`.
fn on_floats(op: Glsl, format: Format, operands: &[&[f64]]) -> Result<Vec<f64>, Error> {
    let bits: Vec<Vec<u64>> = operands.iter().map(|it| it.iter().map(|&x| format.float_bits(x)).collect()).collect();
    let operands: Vec<_> = bits.iter().map(|bits| (format, &bits[..])).collect();
    Ok(evaluate_glsl(op, &operands, format)?.into_iter().map(|bits| format.float_value(bits)).collect())
}

#[test]
fn elementary_functions_are_within_three_ulps_for_floats_of_every_size() {
    type Case = (Glsl, fn(f64) -> f64);
    let cases: [Case; 17] = [
        (Glsl::Sin, f64::sin),
        (Glsl::Cos, f64::cos),
        (Glsl::Tan, f64::tan),
        (Glsl::Asin, f64::asin),
        (Glsl::Acos, f64::acos),
        (Glsl::Atan, f64::atan),
        (Glsl::Sinh, f64::sinh),
        (Glsl::Cosh, f64::cosh),
        (Glsl::Tanh, f64::tanh),
        (Glsl::Asinh, f64::asinh),
        (Glsl::Acosh, f64::acosh),
        (Glsl::Atanh, f64::atanh),
        (Glsl::Exp, f64::exp),
        (Glsl::Exp2, f64::exp2),
        (Glsl::Log, f64::ln),
        (Glsl::Log2, f64::log2),
        (Glsl::InverseSqrt, |x| x.sqrt().recip()),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut inputs = vec![0.0, -0.0, 1.0, -1.0, 1e10, 2f32.powi(20), 2f32.powi(60), f32::MAX, f32::INFINITY];
    inputs.extend((0..4000).flat_map(|_| [f32::from_bits(random.u32(..)), (random.f32() - 0.5) * 8.0]));
    inputs.extend((1..2000).map(|turns| (f64::from(turns * turns) * std::f64::consts::FRAC_PI_2) as f32));
    let inputs: Vec<f64> = inputs.into_iter().map(f64::from).collect();
    for (op, exact) in cases {
        for (&input, result) in inputs.iter().zip(on_floats(op, Float(32), &[&inputs]).unwrap()) {
            let (result, expected) = (result as f32, exact(input) as f32);
            let is_close = result.to_bits().abs_diff(expected.to_bits()) <= 3;
            assert!(
                is_close || result.is_nan() && expected.is_nan(),
                "{op} of {input:e}: {result:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn zeros_keep_their_signs() {
    for format in [Float(16), Float(32), Float(64)] {
        let shown = |op, operands: &[&[f64]]| format!("{:?}", on_floats(op, format, operands).unwrap());
        for (min, max) in [(Glsl::FMin, Glsl::FMax), (Glsl::NMin, Glsl::NMax)] {
            assert_eq!(shown(min, &[&[0.0, -0.0], &[-0.0, 0.0]]), "[-0.0, -0.0]");
            assert_eq!(shown(max, &[&[0.0, -0.0], &[-0.0, 0.0]]), "[0.0, 0.0]");
        }
        assert_eq!(shown(Glsl::ModfStruct, &[&[-2.0, f64::INFINITY, -0.5]]), "[-0.0, 0.0, -0.5, -2.0, inf, -0.0]");
    }
}

#[test]
fn functions_are_undefined_only_outside_their_domains() {
    let is_defined = |op, operands: &[&[f64]]| match on_floats(op, Float(32), operands) {
        Err(Error::Unsupported) => panic!("{op} is unsupported"),
        result => result.is_ok(),
    };
    let pairs = [[-2.0, 2.0], [0.0, 0.0], [0.0, -1.0], [0.0, 1.0], [2.0, -1.0]];
    assert_eq!(pairs.map(|[x, y]| is_defined(Glsl::Pow, &[&[x], &[y]])), [false, false, false, true, true]);
    assert_eq!(pairs.map(|[y, x]| is_defined(Glsl::Atan2, &[&[y], &[x]])), [true, false, true, true, true]);
    assert_eq!(pairs.map(|[a, b]| is_defined(Glsl::FClamp, &[&[1.0], &[a], &[b]])), [true, true, false, true, false]);
    let steps = pairs.map(|[a, b]| is_defined(Glsl::SmoothStep, &[&[a], &[b], &[1.0]]));
    assert_eq!(steps, [true, false, false, true, false]);
    assert!(!is_defined(Glsl::MatrixInverse, &[&[1.0, 2.0, 2.0, 4.0]]));
    assert!(on_floats(Glsl::Sqrt, Float(32), &[&[-1.0]]).unwrap()[0].is_nan());
    let clamp = |op| evaluate_glsl(op, &[(Int(8), &[5]), (Int(8), &[0xff]), (Int(8), &[1])], Int(8)).ok();
    assert_eq!([Glsl::SClamp, Glsl::UClamp].map(clamp), [Some(vec![1]), None]);
}

#[test]
fn ldexp_undoes_frexp_down_to_the_least_subnormal() {
    for format in [Float(16), Float(32), Float(64)] {
        for bits in [0, 1, 0x155, format.float_bits(-6.5), format.float_bits(f64::INFINITY) - 1] {
            let parts = evaluate_glsl(Glsl::FrexpStruct, &[(format, &[bits])], Int(32)).unwrap();
            assert!(bits == 0 || (0.5..1.0).contains(&format.float_value(parts[0]).abs()));
            assert_eq!(
                evaluate_glsl(Glsl::Ldexp, &[(format, &parts[..1]), (Int(32), &parts[1..])], format),
                Ok(vec![bits])
            );
        }
        let overflow = evaluate_glsl(Glsl::Ldexp, &[(format, &[format.float_bits(4.0)]), (Int(32), &[1023])], format);
        assert!(matches!(overflow, Err(Error::Undefined(_))));
    }
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let matrix = [2.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 3.0, 0.0, 2.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0];
    let inverse = on_floats(Glsl::MatrixInverse, Float(64), &[&matrix]).unwrap();
    let [left, right] = [&matrix[..], &inverse].map(|it| it.iter().map(|x| x.to_bits()).collect::<Vec<_>>());
    for (index, bits) in evaluate_product(Float(64), &left, 4, &right).unwrap().into_iter().enumerate() {
        assert!((f64::from_bits(bits) - f64::from(index % 5 == 0)).abs() < 1e-12);
    }
    assert_eq!(evaluate_product(Float(64), &left, 3, &right), Err(Error::Unsupported));
    assert_eq!(on_floats(Glsl::Determinant, Float(32), &[&[1.0; 3]]), Err(Error::Unsupported));
}

#[test]
fn a_kernel_has_exact_remainders() {
    let float = Float(32);
    let remainder = |op, x, y| evaluate_in_kernel(op, float, float, &[x, y].map(|it| float.float_bits(it)));
    assert_eq!(remainder(Op::FRem, 1e10, 3.0), Ok(float.float_bits(1.0)));
    assert_eq!(remainder(Op::FRem, -1e10, 3.0), Ok(float.float_bits(-1.0)));
    assert_eq!(remainder(Op::FMod, -1e10, 3.0), Ok(float.float_bits(2.0)));
    assert!(matches!(remainder(Op::FMod, 1.0, 0.0), Err(Error::Undefined(_))));
}
