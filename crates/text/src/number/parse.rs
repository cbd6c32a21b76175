//! From a literal's text to its bits.

use super::{DOUBLE, FIXED_SCALE, Family, FloatFormat, NumberType, POWER_OF_TWO_BIAS};
use std::str::FromStr;

/// Why a token is not a literal of some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadNumber {
    Malformed,
    OutOfRange,
    /// The type does not round, and has no such value.
    Inexact,
    /// The type has no literals.
    Unsupported,
}

impl NumberType {
    /// The bits of `text`. A signed integer's sign fills the bits above its width.
    #[inline]
    pub(crate) fn parse(self, text: &[u8]) -> Result<u64, BadNumber> {
        match self {
            Self::Integer { width: width @ ..=64, signed } => parse_integer(text, width, signed),
            Self::Float(format) => format.parse(text),
            _ => Err(BadNumber::Unsupported),
        }
    }
}

/// An integer of at most `width` bits outside any operand: after `!`, in `OpUnknown`, or as the name of an id.
pub(crate) fn parse_unsigned(text: &[u8], width: u32) -> Option<u32> {
    let (negative, digits) = split_sign(text);
    magnitude(digits).ok().filter(|&value| value >> width == 0 && (value == 0 || !negative)).map(|value| value as u32)
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

#[inline]
fn after_hex_prefix(text: &[u8]) -> Option<&[u8]> {
    if let [b'0', b'x' | b'X', digits @ ..] = text { Some(digits) } else { None }
}

/// Reads digits as C does: hexadecimal after `0x`, and octal after `0`.
#[inline]
fn magnitude(text: &[u8]) -> Result<u64, BadNumber> {
    match (after_hex_prefix(text), text) {
        (Some(digits), _) => digits_in::<16>(digits),
        (None, [b'0', _, ..]) => digits_in::<8>(text),
        (None, _) => digits_in::<10>(text),
    }
}

#[inline]
fn digits_in<const RADIX: u32>(digits: &[u8]) -> Result<u64, BadNumber> {
    if digits.is_empty() {
        return Err(BadNumber::Malformed);
    }
    digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(RADIX).ok_or(BadNumber::Malformed)?;
        value.checked_mul(RADIX.into()).and_then(|value| value.checked_add(digit.into())).ok_or(BadNumber::OutOfRange)
    })
}

#[inline]
fn parse_integer(text: &[u8], width: u32, signed: bool) -> Result<u64, BadNumber> {
    let (negative, digits) = split_sign(text);
    let value = magnitude(digits)?;
    let all = u64::MAX.checked_shr(64 - width).unwrap_or(0);
    let greatest = if signed { all >> 1 } else { all };
    match negative {
        false if value <= greatest => Ok(value),
        // Hexadecimal gives the bits, so it may set the sign.
        false if value <= all && after_hex_prefix(text).is_some() => Ok(value | !all),
        true if signed && value <= greatest + 1 => Ok(value.wrapping_neg()),
        _ => Err(BadNumber::OutOfRange),
    }
}

/// A positive number as `1.fraction` times two to the power of `exponent`. The fraction starts at the highest bit.
#[derive(Clone, Copy)]
struct Normalised {
    exponent: i64,
    fraction: u64,
}

impl Normalised {
    /// Subnormal doubles, zero among them, come out far below the range of every narrower format.
    fn of(value: f64) -> Self {
        let bits = value.abs().to_bits();
        Self {
            exponent: (bits >> DOUBLE.fraction_bits) as i64 - DOUBLE.bias(),
            fraction: bits << (64 - DOUBLE.fraction_bits),
        }
    }
}

impl FloatFormat {
    fn parse(&self, text: &[u8]) -> Result<u64, BadNumber> {
        if matches!(self.family, Family::PowerOfTwo | Family::Fixed) {
            return self.exactly(f64::from_bits(DOUBLE.parse(text)?));
        }
        let (negative, digits) = split_sign(text);
        let magnitude = match after_hex_prefix(digits) {
            Some(digits) => parse_hex_float(digits)?.map_or(Ok(0), |number| self.encode_hex(number))?,
            None => self.parse_decimal(digits)?,
        };
        Ok(if negative { magnitude | self.sign_bit() } else { magnitude })
    }

    /// Encodes `value` in one of the two formats that do not round.
    fn exactly(&self, value: f64) -> Result<u64, BadNumber> {
        let (is_exact, bits);
        if let Family::PowerOfTwo = self.family {
            let Normalised { exponent, fraction } = Normalised::of(value);
            if value <= 0.0 || exponent.abs() > POWER_OF_TWO_BIAS {
                return Err(BadNumber::OutOfRange);
            }
            is_exact = fraction == 0;
            bits = (exponent + POWER_OF_TWO_BIAS) as u8;
        } else {
            let count = value * FIXED_SCALE;
            if !(-127.0..=127.0).contains(&count) {
                return Err(BadNumber::OutOfRange);
            }
            is_exact = f64::from(count as i8) == count;
            bits = count as i8 as u8;
        }
        if is_exact { Ok(bits.into()) } else { Err(BadNumber::Inexact) }
    }

    /// Rounds to the nearest double or single. Narrower formats then round that single towards zero.
    fn parse_decimal(&self, digits: &[u8]) -> Result<u64, BadNumber> {
        if self.width == 64 {
            let value: f64 = decimal(digits)?;
            return value.is_finite().then_some(value.to_bits()).ok_or(BadNumber::OutOfRange);
        }
        let value: f32 = decimal(digits)?;
        let number = Normalised::of(value.into());
        match self.family {
            Family::Finite(greatest) if value > greatest => Err(BadNumber::OutOfRange),
            Family::Ieee if number.exponent > self.bias() => Err(BadNumber::OutOfRange),
            _ => Ok(self.truncate(number)),
        }
    }

    /// The highest exponent is taken as any other, which is how infinities and NaN payloads are written.
    fn encode_hex(&self, number: Normalised) -> Result<u64, BadNumber> {
        match self.family {
            _ if number.exponent + self.bias() <= self.highest_exponent() => Ok(self.truncate(number)),
            Family::Ieee => Ok((self.highest_exponent() as u64) << self.fraction_bits),
            _ => Err(BadNumber::OutOfRange),
        }
    }

    /// The exponent and fraction fields of a number, rounded towards zero.
    fn truncate(&self, Normalised { exponent, fraction }: Normalised) -> u64 {
        let biased = exponent + self.bias();
        let dropped = 64 - self.fraction_bits;
        if biased > 0 {
            return (biased as u64) << self.fraction_bits | fraction >> dropped;
        }
        // A subnormal number stores its leading one.
        let significand = 1 << 63 | fraction >> 1;
        (significand >> dropped) >> biased.unsigned_abs().min(63)
    }
}

fn decimal<F: FromStr>(digits: &[u8]) -> Result<F, BadNumber> {
    // The standard library would also take `inf`, `nan` and a second sign.
    let text = str::from_utf8(digits).ok().filter(|_| matches!(digits, [b'0'..=b'9' | b'.', ..]));
    text.and_then(|text| text.parse().ok()).ok_or(BadNumber::Malformed)
}

/// Reads what follows `0x`, as in `1.8p+3`. Zero has no normalised form.
fn parse_hex_float(text: &[u8]) -> Result<Option<Normalised>, BadNumber> {
    /// Beyond the range of every format, whatever digits a text of the greatest size puts before it.
    const FAR: u64 = 1 << 40;
    let (digits, power) = text.split_at(memchr::memchr(b'p', text).ok_or(BadNumber::Malformed)?);
    let (negative, power) = split_sign(&power[1..]);
    if power.is_empty() || !power.iter().all(u8::is_ascii_digit) {
        return Err(BadNumber::Malformed);
    }
    let power = digits_in::<10>(power).map_or(FAR, |power| power.min(FAR)) as i64;
    // The number so far is `mantissa` times two to the power of `exponent`. Digits past 64 bits are dropped.
    let mut mantissa = 0u64;
    let mut exponent = if negative { -power } else { power };
    let mut after_point = false;
    for &digit in digits {
        if digit == b'.' && !after_point {
            after_point = true;
            continue;
        }
        let digit = char::from(digit).to_digit(16).ok_or(BadNumber::Malformed)?;
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | u64::from(digit);
        } else {
            exponent += 4;
        }
        exponent -= if after_point { 4 } else { 0 };
    }
    let normalise =
        |top: u32| Normalised { exponent: exponent + i64::from(top), fraction: mantissa << (63 - top) << 1 };
    Ok(mantissa.checked_ilog2().map(normalise))
}
