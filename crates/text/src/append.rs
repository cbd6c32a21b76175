//! Appends short pieces of text quickly.
//!
//! A copy of a fixed size is a few vector moves, where one of any size is a call and a mispredicted branch. So these
//! copy more than they need, and then cut the excess off.

pub(crate) trait Append {
    /// Appends the first `length` of `bytes`.
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize);

    /// Appends `value` in decimal.
    fn put_decimal(&mut self, value: u64);

    #[inline]
    fn put_spaces(&mut self, mut count: usize) {
        const RUN: usize = 16;
        while count > RUN {
            self.put_prefix(&[b' '; RUN], RUN);
            count -= RUN;
        }
        self.put_prefix(&[b' '; RUN], count);
    }

    fn put(&mut self, text: &str);
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let end = self.len() + length;
        self.extend_from_slice(bytes);
        self.truncate(end);
    }

    #[inline]
    fn put_decimal(&mut self, value: u64) {
        if value >= 100_000_000 {
            return put_long_decimal(self, value);
        }
        let digits = eight_digits(value);
        // The last digit stays even if it is zero.
        let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (leading_zeros * 8);
        self.put_prefix(&text.to_le_bytes(), 8 - leading_zeros as usize);
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }
}

/// The eight decimal digits of `value`, one in each byte, with the most significant in the lowest.
///
/// This is SIMD within a register. The value is split into two lanes of four digits, then four lanes of two, then eight
/// of one. Each step divides all its lanes at once, by multiplying with a reciprocal and shifting.
#[inline]
fn eight_digits(value: u64) -> u64 {
    debug_assert!(value < 100_000_000);
    let fours = (value / 10_000) | (value % 10_000) << 32;
    // 10,486 / 2²⁰ is a hundredth, and 103 / 2¹⁰ a tenth, closely enough for these ranges.
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (pairs - tens * 10) << 8
}

#[inline(never)]
fn put_long_decimal(out: &mut Vec<u8>, value: u64) {
    out.put(itoa::Buffer::new().format(value));
}
