use spirvkit_text::TokenKind::{self, Comment, Id, Number, Opcode, Punctuation, Word};
use spirvkit_text::tokenize;

fn pieces(text: &str) -> Vec<(TokenKind, &str)> {
    tokenize(text.as_bytes()).map(|(kind, span)| (kind, &text[span])).collect()
}

#[test]
fn comments_and_strings_hide_each_other() {
    assert_eq!(
        pieces("\u{feff}; \"one\r\n;two\nOpName %a \"x\\\";\n%b\";"),
        [
            (Comment, "; \"one"),
            (Comment, ";two"),
            (Opcode, "OpName"),
            (Id, "%a"),
            (TokenKind::String, "\"x\\\";\n%b\""),
            (Comment, ";"),
        ]
    );
}

#[test]
fn operands_go_by_their_look() {
    let kinds: Vec<_> = pieces("OpenCL 2D -0x1p3 !7 (").into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(kinds, [Word, Word, Number, Number, Punctuation]);
}

#[test]
fn any_text_is_covered_in_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..600 {
        let text: Vec<u8> = (0..length).map(|_| *random.choice(b"%aaaa   \n=;\"\\(1").unwrap()).collect();
        let mut end = 0;
        for (_, span) in tokenize(&text) {
            assert!(!span.is_empty() && text[end..span.start].trim_ascii().is_empty());
            end = span.end;
        }
        assert!(text[end..].trim_ascii().is_empty());
    }
}
