use crate::{bare, reprint, try_words};

/// The bits of `literal` as a constant of the type that `Op{ty}` declares.
fn bits(ty: &str, literal: &str) -> Option<u64> {
    let words = try_words(format!("%t = OpType{ty} %c = OpConstant %t {literal}")).ok()?;
    let value = &words[5 + (words[5] >> 16) as usize + 3..];
    Some(value.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)))
}

fn printed(ty: &str, bits: u64) -> String {
    let high = if ty.contains("64") { format!("!{}", bits >> 32) } else { String::new() };
    let text = reprint(&format!("%t = OpType{ty} %c = OpConstant %t !{} {high}", bits as u32), bare());
    text.split_whitespace().last().unwrap().to_owned()
}

#[test]
fn these_spellings_and_bits_give_each_other() {
    for (ty, literal, value) in [
        ("Int 8 1", "-128", 0xffff_ff80),
        ("Int 32 0", "99999999", 99_999_999),
        ("Int 32 0", "100000000", 100_000_000),
        ("Int 64 0", "18446744073709551615", u64::MAX),
        ("Int 64 1", "-9223372036854775808", 1 << 63),
        ("Float 32", "-0", 0x8000_0000),
        ("Float 32", "0.100000001", 0x3dcc_cccd),
        ("Float 32", "100", 0x42c8_0000),
        ("Float 32", "0.000122070312", 0x3900_0000),
        ("Float 32", "9.99999975e-05", 0x38d1_b717),
        ("Float 32", "1e+09", 0x4e6e_6b28),
        ("Float 32", "3.40282347e+38", 0x7f7f_ffff),
        ("Float 32", "0x1p-149", 1),
        ("Float 32", "-0x1p+128", 0xff80_0000),
        ("Float 32", "0x1.800002p+128", 0x7fc0_0001),
        ("Float 64", "0.10000000000000001", 0x3fb9_9999_9999_999a),
        ("Float 64", "0x1.0000000000001p+1024", 0x7ff0_0000_0000_0001),
        ("Float 16", "0x1.ffcp+15", 0x7bff),
        ("Float 16", "0x1.8p-23", 3),
        ("Float 16 BFloat16KHR", "-0x1.8p+0", 0xbfc0),
        ("Float 8 Float8E4M3EXT", "0x1.cp+8", 0x7e),
        ("Float 8 Float8E5M2EXT", "0x1p+16", 0x7c),
        ("Float 6 Float6E2M3EXT", "-0x1.ep+2", 0x3f),
        ("Float 6 Float6E3M2EXT", "0x1.cp+4", 0x1f),
        ("Float 4 Float4E2M1EXT", "0x1.8p+0", 3),
        ("Float 8 Float8UnsignedE8M0EXT", "0x1p-127", 0),
        ("Float 8 MXInt8EXT", "-0x1p-6", 0xff),
    ] {
        assert_eq!((bits(ty, literal), printed(ty, value).as_str()), (Some(value), literal), "{ty}");
    }
}

#[test]
fn other_spellings_are_read() {
    for (ty, literal, value) in [
        ("Int 16 1", "0x8000", 0xffff_8000),
        ("Int 32 0", "010", 8),
        ("Int 32 1", "+7", 7),
        ("Float 32", ".5", 0x3f00_0000),
        ("Float 32", "1e-50", 0),
        ("Float 32", "0x0.01p+8", 0x3f80_0000),
        ("Float 32", "0x1.ffffffffffffffffffp0", 0x3fff_ffff),
        ("Float 32", "0x1.8p99999999999999999999", 0x7f80_0000),
        ("Float 16", "65535", 0x7bff),
        ("Float 16", "0.1", 0x2e66),
        ("Float 4 Float4E2M1EXT", "0.5", 1),
        ("Float 4 Float4E2M1EXT", "4", 6),
        ("Float 6 Float6E3M2EXT", "20", 0x1d),
        ("Float 8 Float8E4M3EXT", "256", 0x78),
    ] {
        assert_eq!(bits(ty, literal), Some(value), "{ty} {literal}");
    }
}

#[test]
fn what_is_malformed_or_does_not_fit_is_refused() {
    for (ty, literals) in [
        ("Int 8 1", "128 -129 0x100 1.0"),
        ("Int 32 0", "-0 -1 4294967296 08 0x 1u"),
        ("Int 64 0", "18446744073709551616"),
        ("Int 128 0", "1"),
        ("Float 32", "1e39 inf nan . 1e --1 1.0f 0x1 0x1p 0x1p+ 0x1p1+ 0x1P0 0x1..p0"),
        ("Float 16", "65536"),
        ("Float 24", "1"),
        ("Float 8 Float8E4M3EXT", "449 0x1p9"),
        ("Float 4 Float4E2M1EXT", "6.5 0x1p3"),
        ("Float 8 Float8UnsignedE8M0EXT", "0 -1 3 0x1p128"),
        ("Float 8 MXInt8EXT", "2 0.01"),
    ] {
        literals.split(' ').for_each(|literal| assert_eq!(bits(ty, literal), None, "{ty} {literal}"));
    }
}

#[test]
fn any_bits_survive_printing_and_reading() {
    let mut random = fastrand::Rng::with_seed(1);
    for (ty, width) in [
        ("Int 32 1", 32),
        ("Int 64 0", 64),
        ("Float 64", 64),
        ("Float 32", 32),
        ("Float 16", 16),
        ("Float 16 BFloat16KHR", 16),
        ("Float 8 Float8E4M3EXT", 8),
        ("Float 8 Float8E5M2EXT", 8),
        ("Float 6 Float6E3M2EXT", 6),
        ("Float 6 Float6E2M3EXT", 6),
        ("Float 4 Float4E2M1EXT", 4),
    ] {
        for _ in 0..1000 {
            let value = random.u64(..) >> (64 - width) >> (random.u32(..width) * random.u32(..2));
            assert_eq!(bits(ty, &printed(ty, value)), Some(value), "{ty}");
        }
    }
}

#[test]
fn decimals_are_rounded_as_the_standard_library_rounds_them() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let single = (random.u32(1..1 << 24) as f32) * 2f32.powi(random.i32(-90..20));
        let expected: f64 = format!("{single:.8e}").parse().unwrap();
        assert_eq!(printed("Float 32", single.to_bits().into()).parse(), Ok(expected));
    }
}
