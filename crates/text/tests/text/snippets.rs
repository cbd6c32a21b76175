use crate::module;
use spirvkit_core::{Inst, Module};
use spirvkit_text::{Names, Snippet};

/// The line, and the part of it that the module's first fault points at.
fn first_fault(module: &Module<'_>) -> (String, String) {
    let place = module.faults()[0].place.unwrap();
    let snippet = Snippet::new(module, None, place);
    (snippet.to_string(), snippet.text()[snippet.span(place.word)].to_owned())
}

#[test]
fn each_word_leads_to_its_operand() {
    let module = module("%t = OpTypeInt 64 0 %c = OpConstant %t 5");
    let snippet = Snippet::new(&module, Some(&Names::new(&module)), module.inst(1));
    let pieces: Vec<_> = (0..6).map(|word| &snippet.text()[snippet.span(Some(word))]).collect();
    assert_eq!(pieces, ["OpConstant", "%ulong", "%ulong_5", "5", "5", "%ulong_5 = OpConstant %ulong 5"]);
    assert_eq!(snippet.spans().map(|(word, _)| word).collect::<Vec<_>>(), [2, 0, 1, 3]);
}

#[test]
fn a_string_stays_on_one_line() {
    let module = module("OpSourceExtension \"a\n\x1b\"");
    assert_eq!(Snippet::new(&module, None, module.inst(0)).text(), r#"OpSourceExtension "a\n\u{1b}""#);
}

#[test]
fn what_cannot_be_decoded_is_shown_as_words() {
    for (text, line, piece) in [
        ("OpMemoryModel Logical !99", "OpMemoryModel Logical !99", "!99"),
        ("%a = OpUndef !0", "OpUndef !0 !1", "!0"),
        ("OpUnknown(999, 2) 70000", "OpUnknown(999, 2) !0x00011170", "OpUnknown(999, 2)"),
        ("OpNop !0x50011 1", "OpUnknown(17, 5) !1", "OpUnknown(17, 5) !1"),
    ] {
        assert_eq!(first_fault(&module(text)), (line.to_owned(), piece.to_owned()));
    }
    assert_eq!(Snippet::new(&module("OpNop"), None, Inst::MISSING).text(), "");
}

#[test]
fn a_long_instruction_is_cut_to_what_is_near_the_place() {
    let members: String = (2..2000).map(|id| format!(" %{id}")).collect();
    let module = module(format!("%1 = OpTypeStruct{members}"));
    let snippet = Snippet::near(&module, None, module.inst(0).at(1000));
    assert!(snippet.text().starts_with("%1 = OpTypeStruct ... %936 ") && snippet.text().ends_with(" %1063 ..."));
    assert_eq!(&snippet.text()[snippet.span(Some(1000))], "%1000");
    assert!(Snippet::near(&module, None, module.inst(0).into()).text().starts_with("%1 = OpTypeStruct %2 "));
}
