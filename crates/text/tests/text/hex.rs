use spirvkit_text::{Format, parse_hex};

#[test]
fn every_form_gives_the_same_words() {
    for text in [
        "0x07230203 0x00010A00",
        "\u{feff} x7230203,\r\n X10a00,\r\n",
        "0x03, 0x02, 0x23, 0x07, 0x0, 0xa, 0x01, 0x00",
        "x07 x23 x02 x03 x00 x01 x0a x00",
        "03022307000a0100",
        "0723 0203\n00 01 0A 00\n",
        "\t// 1115.4.0\n\t0x07230203,0x00010a00\n\0",
        "\t// 1115.4.0\n\t #pragma once\nconst uint32_t shader[] = {\n\t0x07230203,0x00010a00\n};\n",
        "{0x07230203,0x00010a00}\n",
        "unsigned char a_spv[] = {\r\n  0x03, 0x02, 0x23, 0x07, 0x00, 0x0a, 0x01, 0x00\r\n};\r\nunsigned int a_spv_len = 8;",
        "/* {0x07230203} */ int sizes[] = {0x3, 0x2}; uint32_t words[2]={0x07230203u/* magic */, 0x00010A00U,};",
    ] {
        assert_eq!(Format::of(text.as_bytes()), Format::Hex);
        assert_eq!(parse_hex(text), Ok(vec![0x0723_0203, 0x0001_0a00]), "{text}");
    }
}

#[test]
fn an_error_points_at_the_token() {
    for (text, token) in [
        ("0x07230203 00010000", "00010000"),
        ("0x07230203 0x123456789", "0x123456789"),
        ("0x07230204 0x0", "0x07230204"),
        ("0x03 0x02 0x23 0x07 0x100", "0x100"),
        ("0x03 0x02 0x23 0x07 0x01", "0x01"),
        ("03022307 00zz", "zz"),
        ("03022307 001", "1"),
        ("01020304", "01020304"),
        ("", ""),
        ("0x07230203 0x0001\0\0\0\0 0x0", "0x0001\0\0\0\0"),
        ("0x07230203 /* 0x0", "/* 0x0"),
        ("int a[] = {0x07230203, 0x0", "0x07230203"),
        ("int a[] = {0x07230203, SIZE};", "SIZE"),
        ("int a[] = {0x07230203}; int b[] = {0x7230203};", "0x7230203"),
    ] {
        let errors = parse_hex(text).unwrap_err();
        assert_eq!((errors[0].rule.name, &text[errors[0].span.clone()]), ("text.hex", token));
    }
}

#[test]
fn what_is_not_text_is_left_to_the_binary_reader() {
    for bytes in [&b"\x03\x02\x23\x07"[..], b"\x07\x23\x02\x03", b"", b"DXBC", b"#version 450"] {
        assert_eq!(Format::of(bytes), Format::Binary);
    }
    for text in ["; 0x07230203\nOpNop", "OpSourceExtension \"{0x07230203}\"", "int a[] = {0x03, 0x04};"] {
        assert_eq!(Format::of(text.as_bytes()), Format::Assembly);
    }
}
