use crate::{SHADER, body, try_words, words};
use spirvkit_core::{Id, Module, Target};
use spirvkit_text::{AssembleOptions, assemble, assemble_with_map};

#[test]
fn ids_are_numbered_by_first_mention() {
    assert_eq!(
        words("%9 = OpUndef %a %09 = OpUndef %9"),
        [0x0723_0203, 0x0001_0600, 0, 4, 0, 0x30001, 1, 2, 0x30001, 2, 3]
    );
}

#[test]
fn a_name_is_one_id_wherever_it_stands() {
    for name in ["7", "12345678", "123456789", "x", &"y".repeat(32), &"z".repeat(33)] {
        assert_eq!(body(format!("OpStore %{name} %{name}0 OpStore %{name}0 %{name}")), [0x3003e, 1, 2, 0x3003e, 2, 1]);
    }
}

#[test]
fn named_ids_fill_the_gaps_between_preserved_ones() {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    let words = assemble("%a = OpTypeStruct %b %2 %c %0x10 %1", &options).unwrap();
    assert_eq!((words[3], &words[6..]), (17, &[3, 4, 2, 5, 16, 1][..]));
}

#[test]
fn the_version_comes_from_the_target_or_else_the_header_comment() {
    let text = "; SPIR-V\n; Version: 1.2\nOpNop";
    assert_eq!(words(text)[1], 0x0001_0200);
    let options = AssembleOptions { target: Some(Target::VULKAN_1_1), ..Default::default() };
    assert_eq!(assemble(text, &options).unwrap()[1], 0x0001_0300);
    for ignored in ["; Version: 1.25\nOpNop", "; Version: 1.9\nOpNop", "OpNop\n; Version: 1.2\n"] {
        assert_eq!(words(ignored)[1], 0x0001_0600);
    }
}

#[test]
fn raw_words_set_the_grammar_aside() {
    assert_eq!(body("!0x20011 1 -1 1.0 \"a\" %x"), [0x20011, 1, u32::MAX, 0x3f80_0000, 0x61, 1]);
    assert_eq!(body("%r = OpUndef !7 8 OpNop"), [0x40001, 7, 1, 8, 0x10000]);
    assert_eq!(body("OpUnknown(999, 3) %a 5 OpNop"), [0x303e7, 1, 5, 0x10000]);
}

#[test]
fn strings_hold_any_byte() {
    assert_eq!(body(b"OpExtension \"\\\"\\\\;\xff\n\\n\""), [0x3000a, 0xff3b_5c22, 0x6e0a]);
    assert_eq!(body("OpExtension \"abcd\""), [0x3000a, 0x6463_6261, 0]);
}

#[test]
fn files_as_editors_save_them_give_the_same_words() {
    let versioned = format!("; Version: 1.4\n{SHADER}");
    for saved in [
        format!("\u{feff}{versioned}"),
        versioned.replace('\n', "\r\n"),
        versioned.replace("  ", "\t"),
        versioned.replace('\n', " \n\n"),
        versioned.trim_end().to_owned(),
        format!("{versioned}\0"),
    ] {
        assert_eq!(words(&saved), words(&versioned), "{saved}");
    }
}

#[test]
fn tokens_are_the_same_at_every_alignment() {
    let expected = words(SHADER);
    for shift in 0..130 {
        assert_eq!(words(" ".repeat(shift) + SHADER), expected);
        assert_eq!(words(SHADER.replace('\n', &format!(";{}\n", "\"".repeat(shift)))), expected);
    }
}

#[test]
fn an_instruction_has_at_most_65535_words() {
    let with_members = |count: usize| try_words(format!("%s = OpTypeStruct{}", " %m".repeat(count)));
    assert_eq!(with_members(65_533).unwrap()[5], 0xffff_001e);
    assert_eq!(with_members(65_534).unwrap_err()[0].rule.name, "text.size");
}

#[test]
fn the_source_map_finds_operands_instructions_and_names() {
    let (mapped, map) = assemble_with_map(SHADER, &AssembleOptions::default()).unwrap();
    assert_eq!(mapped, words(SHADER));
    let module = Module::from_words(mapped).unwrap();
    let constant = module.inst(10);
    let texts: Vec<_> = (0..5).map(|word| &SHADER[map.span(constant.at(word)).unwrap()]).collect();
    assert_eq!(texts, ["OpSpecConstant", "%long", "%limit", "-5000000000", "-5000000000"]);
    assert_eq!(&SHADER[map.span(constant.into()).unwrap()], "%limit = OpSpecConstant %long -5000000000");
    assert_eq!((map.name(constant.id(2)), map.name(Id(1000))), (Some("limit"), None));
}

#[test]
fn the_source_map_follows_raw_words_that_hold_several_instructions() {
    let text = "!0x10000 !0x20011 1\nOpNop";
    let (words, map) = assemble_with_map(text, &AssembleOptions::default()).unwrap();
    let module = Module::from_words(words).unwrap();
    assert_eq!(&text[map.span(module.inst(1).at(1)).unwrap()], "1");
    assert_eq!(&text[map.span(module.inst(2).into()).unwrap()], "OpNop");
}
