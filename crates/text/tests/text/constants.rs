//! Every constant survives a round trip, whatever its type.

use spirvkit_core::Module;
use spirvkit_text::{DisassembleOptions, assemble, disassemble};

fn survives(text: &str) -> String {
    let words = assemble(text, &Default::default()).unwrap();
    let printed = disassemble(&Module::from_words(&words[..]).unwrap(), &DisassembleOptions::default());
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(assemble(&printed, &Default::default()).as_ref(), Ok(&words), "{printed}");
    printed
}

#[test]
fn a_constant_without_a_spelling_is_printed_as_raw_words() {
    let wide = "%t = OpTypeInt 128 0  %c = OpSpecConstant %t !1 !2 !3 !4  OpSwitch %c %a !5 !6 !7 !8 %a !9 !9 !9 !9 %b";
    assert!(survives(wide).contains(" !0x00000001 !0x00000002 !0x00000003 !0x00000004\n"));
    survives("%t = OpTypeFloat 128  %c = OpConstant %t !1 !2 !3 !4");
    survives("%t = OpTypeFloat 48  %c = OpConstant %t !1 !2");
    survives("%t = OpTypeFloat 24  %c = OpConstant %t !1");
}

#[test]
fn every_word_of_a_narrow_type_survives() {
    let floats =
        ["16", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8UnsignedE8M0EXT", "8 MXInt8EXT", "4 Float4E2M1EXT"];
    let types = floats.map(|float| format!("OpTypeFloat {float}"));
    for ty in types.iter().map(String::as_str).chain(["OpTypeInt 8 0", "OpTypeInt 8 1"]) {
        let words = (0..0x120).chain([0x7c01, 0x1_3c00, 0xffff_ff80, u32::MAX]);
        let constants: String = words.map(|word| format!("%c{word} = OpConstant %t !{word}\n")).collect();
        survives(&format!("%t = {ty}\n{constants}"));
    }
}
