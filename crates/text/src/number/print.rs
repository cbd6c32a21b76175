//! From a literal's bits to the text that `spirv-dis` gives it.

use super::{DOUBLE, FIXED_SCALE, Family, FloatFormat, NumberType, POWER_OF_TWO_BIAS, SINGLE};
use crate::append::Append;

/// How many significant digits tell every two singles apart, and every two doubles.
const SINGLE_DIGITS: u32 = 9;
const DOUBLE_DIGITS: u32 = 17;

impl NumberType {
    /// Prints the literal in `words` so that it assembles to them again: as a number if one does, or else as raw words.
    #[inline]
    pub(crate) fn print_exactly(self, words: &[u32], out: &mut Vec<u8>) {
        let start = out.len();
        self.print(words, out);
        let spells_every_value = matches!(self.width(), 32 | 64) && !matches!(self, Self::UnknownFloat { .. });
        if !spells_every_value && !self.reads_as(&out[start..], words) {
            out.truncate(start);
            put_raw(words, out);
        }
    }

    fn reads_as(self, text: &[u8], words: &[u32]) -> bool {
        self.parse(text).is_ok_and(|bits| [bits as u32, (bits >> 32) as u32].starts_with(words))
    }

    /// Prints the literal in `words`. Like `spirv-dis`, it prints nothing for a type that has no literals.
    #[inline]
    pub(crate) fn print(self, words: &[u32], out: &mut Vec<u8>) {
        let (bits, signed) = match *words {
            [word] => (word.into(), (word as i32).into()),
            [low, high] => (u64::from(high) << 32 | u64::from(low), i64::from(high) << 32 | i64::from(low)),
            _ => return,
        };
        match self {
            Self::Integer { signed: true, .. } => put_signed(signed, "", out),
            Self::Integer { signed: false, .. } => out.put_decimal(bits),
            _ if words.len() == 2 => DOUBLE.print(bits, out),
            Self::Float(format) => format.print(bits, out),
            Self::UnknownFloat { .. } => {}
        }
    }
}

#[cold]
fn put_raw(words: &[u32], out: &mut Vec<u8>) {
    let raw: Vec<String> = words.iter().map(|word| format!("!{word:#010x}")).collect();
    out.put(&raw.join(" "));
}

fn put_signed(value: i64, plus: &str, out: &mut Vec<u8>) {
    out.put(if value < 0 { "-" } else { plus });
    out.put_decimal(value.unsigned_abs());
}

impl FloatFormat {
    fn print(&self, bits: u64, out: &mut Vec<u8>) {
        match self.family {
            Family::PowerOfTwo => put_hex_float(0, i64::from(bits as u8) - POWER_OF_TWO_BIAS, out),
            Family::Fixed => DOUBLE.print_fields((f64::from(bits as i8) / FIXED_SCALE).to_bits(), None, out),
            _ if self.width == DOUBLE.width => self.print_fields(bits, Some(DOUBLE_DIGITS), out),
            _ => self.print_fields(bits, (self.width == SINGLE.width).then_some(SINGLE_DIGITS), out),
        }
    }

    /// Zero and normal numbers come out in decimal if `precision` is given, and everything else in hexadecimal.
    fn print_fields(&self, bits: u64, precision: Option<u32>, out: &mut Vec<u8>) {
        if bits & self.sign_bit() != 0 {
            out.push(b'-');
        }
        let biased = (bits >> self.fraction_bits) as i64 & self.highest_exponent();
        let (exponent, fraction) = (biased - self.bias(), bits << (64 - self.fraction_bits));
        match (biased, fraction, precision) {
            (0, 0, Some(_)) => out.push(b'0'),
            (0, 0, None) => out.put("0x0p+0"),
            (0, ..) => {
                // A subnormal number is printed as if it were normalised.
                let zeros = fraction.leading_zeros();
                put_hex_float(fraction << zeros << 1, exponent - i64::from(zeros), out);
            }
            (_, _, Some(precision)) if biased < self.highest_exponent() => {
                let double = ((exponent + DOUBLE.bias()) as u64) << DOUBLE.fraction_bits
                    | fraction >> (64 - DOUBLE.fraction_bits);
                put_general(f64::from_bits(double), precision, out);
            }
            _ => put_hex_float(fraction, exponent, out),
        }
    }
}

/// Prints `1.fraction` times two to the power of `exponent`. The fraction starts at the highest bit.
fn put_hex_float(mut fraction: u64, exponent: i64, out: &mut Vec<u8>) {
    out.put(if fraction == 0 { "0x1" } else { "0x1." });
    while fraction != 0 {
        out.push(b"0123456789abcdef"[(fraction >> 60) as usize]);
        fraction <<= 4;
    }
    out.push(b'p');
    put_signed(exponent, "+", out);
}

/// Prints a positive normal number as C's `%g` does.
fn put_general(value: f64, precision: u32, out: &mut Vec<u8>) {
    let (digits, exponent) =
        round_in_integers(value, precision).unwrap_or_else(|| round_by_formatting(value, precision));
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits);
    let is_scientific = !(-4..precision as i32).contains(&exponent);
    let (whole, fraction) = digits.split_at(if is_scientific { 1 } else { (exponent + 1).max(0) as usize });
    if whole.is_empty() {
        out.put(&"0.000"[..(1 - exponent) as usize]);
    }
    out.put(whole);
    let fraction = fraction.trim_end_matches('0');
    if !whole.is_empty() && !fraction.is_empty() {
        out.push(b'.');
    }
    out.put(fraction);
    if is_scientific {
        out.put(if exponent < 0 { "e-" } else { "e+" });
        out.put(if exponent.abs() < 10 { "0" } else { "" });
        out.put_decimal(exponent.unsigned_abs().into());
    }
}

/// The first `precision` digits of `value`, rounded to even, and the power of ten of the first one. It works where
/// the scaled value fits in 128 bits, which covers the magnitudes that shaders use.
///
/// The value is a mantissa times a power of two. Scaling by 10ⁿ is then an exact multiplication by 5ⁿ and a shift, and
/// the bits that are shifted out decide the rounding.
fn round_in_integers(value: f64, precision: u32) -> Option<(u64, i32)> {
    let binary_exponent = (value.to_bits() >> DOUBLE.fraction_bits) as i32 - DOUBLE.bias() as i32;
    let one = 1 << DOUBLE.fraction_bits;
    let mantissa = value.to_bits() % one + one;
    let limit = 10u64.pow(precision);
    // 78,913 / 2¹⁸ is the decimal logarithm of two, so this is the decimal exponent or one less.
    let estimate = (binary_exponent * 78_913) >> 18;
    for exponent in [estimate, estimate + 1] {
        let scale = u32::try_from(precision as i32 - 1 - exponent).ok()?;
        let scaled = u128::from(mantissa) * u128::from(5u64.checked_pow(scale)?);
        let shift = u32::try_from(DOUBLE.fraction_bits as i32 - binary_exponent - scale as i32).ok();
        let shift = shift.filter(|shift| (1..128).contains(shift))?;
        let digits = (scaled >> shift) as u64;
        let rest = scaled << (128 - shift);
        if digits < limit {
            const HALF: u128 = 1 << 127;
            let rounds_up = rest > HALF || (rest == HALF && digits % 2 == 1);
            let rounded = digits + u64::from(rounds_up);
            return Some(if rounded == limit { (limit / 10, exponent + 1) } else { (rounded, exponent) });
        }
    }
    None
}

#[cold]
fn round_by_formatting(value: f64, precision: u32) -> (u64, i32) {
    let text = format!("{value:.*e}", precision as usize - 1).replace('.', "");
    let parts = text.split_once('e').and_then(|(digits, exponent)| digits.parse().ok().zip(exponent.parse().ok()));
    parts.expect("a finite number prints as digits and an exponent")
}
