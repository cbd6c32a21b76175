use crate::{SHADER, bare, module, reprint};
use spirvkit_core::Id;
use spirvkit_text::{DisassembleOptions, Names, disassemble, disassemble_to};
use std::io;

#[track_caller]
fn names(text: &str) -> Vec<String> {
    let module = module(text);
    let names = Names::new(&module);
    (1..module.header().bound).map(|id| names.get(Id(id)).unwrap_or("?").to_owned()).collect()
}

#[test]
fn each_style_gives_the_text_of_spirv_dis() {
    let headless = DisassembleOptions { header: false, ..Default::default() };
    let commented = DisassembleOptions { friendly_names: false, comments: true, offsets: true, ..headless };
    let nested = DisassembleOptions { nested_indent: true, reorder_blocks: true, ..headless };
    for (style, expected) in [
        (DisassembleOptions::default(), include_str!("expected/default.spvasm")),
        (commented, include_str!("expected/commented.spvasm")),
        (nested, include_str!("expected/nested.spvasm")),
    ] {
        assert_eq!(reprint(SHADER, style), expected.replace("\r\n", "\n"));
    }
}

#[test]
fn types_constants_and_built_ins_are_named_for_what_they_are() {
    let text = "OpDecorate %in BuiltIn GlobalInvocationId  %f = OpTypeFloat 32  %v = OpTypeVector %f 3
        %i = OpTypeInt 7 1  %n = OpConstant %f -1.5e20  %a = OpTypeArray %v %n  %p = OpTypePointer Input %a
        %s = OpTypeStruct %undefined";
    let array = "_arr_v3float_float_n1_50000003e_20";
    let pointer = format!("_ptr_Input_{array}");
    let expected = ["gl_GlobalInvocationID", "float", "v3float", "i7", "float_n1_50000003e_20", array, &pointer];
    assert_eq!(names(text), [&expected[..], &["_struct_8", "?"]].concat());
}

#[test]
fn names_are_made_plain_and_distinct() {
    let given = ["a", "a_1", "a", "a", "é.", "", "9", &"x".repeat(257)];
    let text: String = given.iter().enumerate().map(|(id, name)| format!("OpName %n{id} \"{name}\"\n")).collect();
    assert_eq!(names(&(text + "%nine = OpLabel")), ["a", "a_1", "a_0", "a_2", "___", "_", "9", "8", "9_0"]);
    assert_eq!(names("%a = OpLabel OpName %b \"1\" OpName %a \"late\""), ["1", "1_0"]);
}

#[test]
fn colour_marks_ids_numbers_and_strings() {
    let text = reprint("%1 = OpString \"a\" OpLine %1 2 3", DisassembleOptions { color: true, ..bare() });
    let expected = "[34m%1[0m = OpString \"[32ma[0m\"[0m\nOpLine [33m%1[0m [31m2[0m[0m [31m3[0m[0m\n";
    assert_eq!(text, expected.replace('[', "\x1b["));
}

#[test]
fn control_characters_are_escaped_only_on_request() {
    let text = "OpSourceExtension \"\x1b[2J\u{9b}\r\t\r\n\"\n";
    assert_eq!(reprint(text, bare()), text);
    let escaped = reprint(text, DisassembleOptions { escape_controls: true, ..bare() });
    assert_eq!(escaped, "OpSourceExtension \"\\u{1b}[2J\\u{9b}\\u{d}\t\n\"\n");
}

#[test]
fn what_the_grammar_lacks_prints_as_op_unknown() {
    let note = "  ; note: ID bound may be incorrect after reassembly\n";
    let text = reprint("OpUnknown(999, 2) 7 OpCapability !70000", bare());
    assert_eq!(text, format!("OpUnknown(999, 2) 7{note}OpUnknown(17, 2) 70000{note}"));
}

#[test]
fn a_writer_gets_the_same_text_in_bounded_pieces() {
    struct Pieces(Vec<Vec<u8>>);
    impl io::Write for Pieces {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(bytes.to_vec());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let (module, options) = (module("OpNop\n".repeat(20_000)), DisassembleOptions::default());
    let mut pieces = Pieces(Vec::new());
    disassemble_to(&module, &options, &mut pieces).unwrap();
    assert_eq!(pieces.0.concat(), disassemble(&module, &options));
    assert!(pieces.0.iter().all(|piece| piece.len() < 70_000));
    assert!(disassemble_to(&module, &options, &mut &mut [0u8; 100][..]).is_err());
}

#[test]
fn nesting_past_what_is_valid_is_indented_no_further() {
    let select = |i| format!("%b{i} = OpLabel OpSelectionMerge %end None OpBranchConditional %c %b{} %end\n", i + 1);
    let widest = |depth| {
        let text: String = (0..depth).map(select).collect();
        reprint(&text, DisassembleOptions { nested_indent: true, ..bare() }).lines().map(str::len).max().unwrap()
    };
    assert!(widest(1000) < widest(1023));
    assert_eq!(widest(2000), widest(3000));
}
