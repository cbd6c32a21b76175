use spirvkit_core::arithmetic::Format::{Bool, Float, Int};
use spirvkit_core::arithmetic::{Error, evaluate};
use spirvkit_core::grammar::Op;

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
