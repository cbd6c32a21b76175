//! A text that is read piece by piece gives the words of the whole.

use spirvkit_text::{AssembleOptions, assemble, assemble_from};

fn in_pieces(text: &str, options: &AssembleOptions) -> Option<Vec<u32>> {
    assemble_from(text.as_bytes(), text.len(), options).unwrap()
}

/// About 200 KB of instructions, where `#` in each of `forms` stands for a new number.
fn long_text(random: &mut fastrand::Rng, forms: &[&str]) -> String {
    let mut text = "\u{feff}; Version: 1.3\n%long = OpTypeInt 64 0\n%one = OpConstant %long 1\n".to_owned();
    for number in 1.. {
        text += &forms[random.usize(..forms.len())].replace('#', &number.to_string());
        if text.len() > 200_000 {
            break;
        }
    }
    text
}

const FORMS: &[&str] = &[
    "%v# = OpIAdd %long %one %one\n",
    "  %# = OpIAdd %long\n %one\n %a_name_that_is_longer_than_the_head_#\r\n",
    "OpSwitch %one %l#\n 1 %l#\n 2\n %l#\n",
    "OpName %v# \"two\nlines\" ; a comment with \" and OpNop\n",
    "OpStore %one %one\nVolatile\n\n",
    "!0x00020014\n%t#\n",
    "OpNop OpNop\t",
];

#[test]
fn pieces_give_the_words_of_the_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let text = long_text(&mut random, FORMS);
        assert!(in_pieces(&text, &Default::default()) == Some(assemble(&text, &Default::default()).unwrap()));
    }
}

#[test]
fn a_string_with_instructions_in_it_is_never_taken_for_them() {
    let mut random = fastrand::Rng::with_seed(2);
    let options = AssembleOptions::default();
    let rare = [FORMS, FORMS, &["OpName %v# \"\nOpNop\n%x = OpTypeBool\n\"\n"]].concat();
    let (mut streamed, mut declined) = (0, 0);
    for _ in 0..40 {
        let text = long_text(&mut random, &rare);
        match in_pieces(&text, &options) {
            Some(words) => {
                assert!(words == assemble(&text, &options).unwrap());
                streamed += 1;
            }
            None => declined += 1,
        }
    }
    assert!(streamed >= 5 && declined >= 5, "{streamed} and {declined}");
}

#[test]
fn a_text_with_an_error_gives_no_words() {
    let good = long_text(&mut fastrand::Rng::with_seed(3), FORMS);
    for text in [good.clone() + "\nOpNope", format!("{good}\n\0{good}"), "; one\rOpNop\r".to_owned(), String::new()] {
        assert!(assemble(&text, &Default::default()).is_err());
        assert_eq!(in_pieces(&text, &Default::default()), None);
    }
}
