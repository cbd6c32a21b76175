use crate::{SHADER, try_words};
use spirvkit_core::Target;
use spirvkit_text::{AssembleOptions, assemble};

/// Each error as its rule, the text at fault and its help.
#[track_caller]
fn errors(text: &str) -> Vec<(&str, &str, String)> {
    let list = try_words(text).unwrap_err().list.into_iter();
    list.map(|error| (&error.rule.name["text.".len()..], &text[error.span], error.help.unwrap_or_default())).collect()
}

#[test]
fn each_mistake_gives_one_error_at_its_token() {
    for (text, rule, token, help) in [
        ("OpCapabilty Shader", "opcode", "OpCapabilty", "did you mean `OpCapability`?"),
        ("%a = IAdd %t %b %c", "opcode", "IAdd", "did you mean `OpIAdd`?"),
        ("opCapability Shader", "syntax", "opCapability", "did you mean `OpCapability`?"),
        ("%a=OpTypeVoid", "syntax", "%a=OpTypeVoid", "put blanks around `=`"),
        ("%a OpTypeVoid", "syntax", "%a", ""),
        ("%a =", "syntax", "", ""),
        ("OpNop\n// note", "syntax", "//", "comments start with `;`"),
        ("OpNop\r; note\rOpNop\r", "syntax", "; note", ""),
        ("OpUnknown(1 2) 3", "syntax", "2", ""),
        ("OpCapability !1 Shader", "syntax", "Shader", ""),
        ("OpTypeVoid", "result", "OpTypeVoid", ""),
        ("%a = OpReturn", "result", "%a", ""),
        ("OpStore %a\nOpNop", "operands", "OpStore %a", ""),
        ("OpStore %a %b Aligned", "operands", "OpStore %a %b Aligned", ""),
        ("OpBranch %a %b", "operands", "%b", ""),
        ("OpUnknown(1, 3) 1", "operands", "OpUnknown(1, 3) 1", ""),
        ("OpStore %a, %b", "id", ",", "operands are separated by blanks alone"),
        ("OpBranch %a.b", "id", "%a.b", ""),
        ("OpBranch %путь", "id", "%путь", "an id's name is ASCII, and `OpName` can give it any other"),
        ("OpName %a “a”", "string", "“a”", "outside strings, blanks and quotes too must be ASCII"),
        ("OpBranch %a\x1b[0m", "id", "%a\x1b[0m", "the text has colour codes: disassemble without `--color`"),
        ("OpCapability 1", "name", "1", "write its name, `Shader`"),
        ("OpStore %a %b Volatile|Alined 4", "name", "Alined", "did you mean `Aligned`?"),
        ("%a = OpSpecConstantOp %t OpIAdd %b %c", "name", "OpIAdd", "did you mean `IAdd`?"),
        ("%g = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %t %g sqrt %b", "name", "sqrt", "did you mean `Sqrt`?"),
        ("%g = OpExtInstImport \"GLSL.std450\"", "import", "\"GLSL.std450\"", "did you mean `GLSL.std.450`?"),
        ("%a = OpExtInst %t %g Sqrt %b", "import", "%g", ""),
        ("OpLine %f 1 -1", "number", "-1", ""),
        ("OpName %a main", "string", "main", ""),
        ("OpName %a \"a\nOpName %b \"b\"\nOpName %c \"c\"\nOpNop", "string", "\"a", ""),
        ("%a = OpConstant %t 1", "literal-type", "1", ""),
        ("%t = OpTypeVoid %t = OpTypeBool", "type", "%t", ""),
        ("%t = OpTypeFloat 8 BFloat16KHR", "type", "%t = OpTypeFloat 8 BFloat16KHR", ""),
    ] {
        assert_eq!(errors(text), [(rule, token, help.to_owned())], "{text}");
    }
}

#[test]
fn an_opcode_must_exist_in_the_target_version() {
    let options = AssembleOptions { target: Some(Target::SPV_1_3), ..Default::default() };
    let errors = assemble("%a = OpCopyLogical %t %b", &options).unwrap_err();
    let expected = "1:6: error[text.opcode]: SPIR-V 1.3 does not have `OpCopyLogical` (target SPIR-V 1.4 or later)";
    assert_eq!(errors.to_string(), expected);
}

#[test]
fn later_mistakes_are_found_and_consequences_are_not() {
    let text = SHADER.replace("GLSL.std.450", "GLSL").replace("%long = ", "%long=").replace("OpReturn", "opReturn");
    let text = text.replace("OpTypeBool", "OpTypeBoolean").replace("%done = OpLabel", "%done = OpLabel 1");
    let tokens: Vec<_> = errors(&text).into_iter().map(|(_, token, _)| token).collect();
    assert_eq!(tokens, ["\"GLSL\"", "OpTypeBoolean", "%long=OpTypeInt", "1", "opReturn"]);
}

#[test]
fn lines_and_columns_count_characters() {
    for (text, place) in [("\u{feff}OpFoo", (1, 1)), ("OpNop\r\nOpExtension \"é\" x", (2, 17))] {
        let error = &try_words(text).unwrap_err()[0];
        assert_eq!((error.line, error.column), place);
    }
}

#[test]
fn errors_stop_at_a_hundred() {
    for (count, truncated) in [(100, false), (101, true)] {
        let errors = try_words("OpFoo\n".repeat(count)).unwrap_err();
        assert_eq!((errors.len(), errors.truncated), (100, truncated));
    }
}

#[test]
fn other_files_get_one_error_that_says_what_they_are() {
    for (text, cause) in [
        (&b""[..], "empty"),
        (b"Notes on\nOpFoo and\nOpBar, which\nare not\nopcodes", "starts with `Notes`"),
        (b"{\n\"op\": 1\n}", "starts with `{`"),
        (b"float4 main() : SV_Target {\n  return 1;\n}", "starts with `float4`"),
        (b"#version 450\nvoid main() {}", "GLSL"),
        (b"\x03\x02\x23\x07\0\0\x01\0", "SPIR-V binary"),
        (b"0x07230203, 0x00010000", "hex stream"),
        (b"\xff\xfe;\0", "UTF-16"),
        (b";\0 \0", "binary data or UTF-16"),
    ] {
        let errors = try_words(text).unwrap_err();
        assert_eq!((errors.len(), errors[0].rule.name), (1, "text.not-assembly"), "{errors}");
        assert!(errors[0].message.contains(cause), "{errors}");
    }
}

#[test]
fn messages_do_not_pass_control_characters_on() {
    assert!(try_words("OpCapability \x1b[2J").unwrap_err()[0].message.ends_with("`\\u{1b}[2J`"));
}
