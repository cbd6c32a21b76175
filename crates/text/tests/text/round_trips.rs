//! Seeded property tests, and the texts behind public bug reports.

use crate::{SHADER, try_words, words};
use fastrand::Rng;
use spirvkit_core::Module;
use spirvkit_core::grammar::{Category, Op, OperandCursor, OperandKind, Quantifier, Table};
use spirvkit_text::{AssembleOptions, DisassembleOptions, Names, Snippet, assemble, assemble_with_map, disassemble};

fn any_style(random: &mut Rng) -> DisassembleOptions {
    DisassembleOptions {
        indent: random.bool(),
        friendly_names: random.bool(),
        offsets: random.bool(),
        comments: random.bool(),
        nested_indent: random.bool(),
        ..Default::default()
    }
}

#[track_caller]
fn assert_round_trip(words: &[u32], style: &DisassembleOptions) {
    let text = disassemble(&Module::from_words(words).unwrap(), style);
    assert_eq!(try_words(&text).as_deref(), Ok(words), "{}", String::from_utf8_lossy(&text));
}

/// An instruction with operands drawn from its grammar, unless it has one that depends on other instructions.
fn any_instruction(op: Op, random: &mut Rng) -> Option<String> {
    let entry = op.entry()?;
    let (mut result, mut text, mut cursor) = ("", entry.name().to_owned(), OperandCursor::new(entry.operands()));
    while let Some(spec) = cursor.next().filter(|spec| spec.quantifier == Quantifier::One || random.u8(..4) != 0) {
        let choices = Table::of_kind(spec.kind).entries();
        let operand = match (spec.kind, spec.kind.category()) {
            (OperandKind::IdResult, _) => {
                result = "%result = ";
                continue;
            }
            (_, Category::Id) => format!("%id{}", random.u8(..5)),
            (_, Category::ValueEnum) => {
                let enumerant = random.choice(choices)?;
                cursor.enter_enumerant(enumerant);
                enumerant.name().to_owned()
            }
            (_, Category::BitEnum) => {
                let (first, second) = (random.choice(choices)?, random.choice(choices)?);
                cursor.enter_mask(spec.kind, first.value() | second.value());
                format!("{}|{}", first.name(), second.name())
            }
            (OperandKind::LiteralString, _) => format!("{:?}", &"a \"b\\ ;c(d"[random.usize(..10)..]),
            (OperandKind::LiteralInteger | OperandKind::LiteralFloat, _) => {
                (random.u32(..) >> random.u32(..32)).to_string()
            }
            _ => return None,
        };
        text = text + " " + &operand;
    }
    Some(format!("{result}{text}"))
}

#[test]
fn every_opcode_survives_a_round_trip() {
    let (mut random, mut tried) = (Rng::with_seed(3), 0);
    let ops = Op::table().entries().iter().map(|entry| Op(entry.value()));
    // The assembler holds these two to more than their grammar.
    for op in ops.filter(|op| !matches!(*op, Op::ExtInstImport | Op::TypeFloat)) {
        let repeats = if op.is_decoration() || op == Op::ExecutionMode { 300 } else { 4 };
        for _ in 0..repeats {
            if let Some(text) = any_instruction(op, &mut random) {
                assert_round_trip(&words(&text), &any_style(&mut random));
                tried += 1;
            }
        }
    }
    assert!(tried > 5000, "only {tried} instructions were tried");
}

#[test]
fn reported_cases_round_trip_or_are_refused() {
    let mut random = Rng::with_seed(4);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/text/cases")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        if text.contains("; expect: rejected") {
            assert_eq!(try_words(&text).unwrap_err()[0].rule.name, "text.number");
        } else {
            assert_round_trip(&words(&text), &any_style(&mut random));
        }
    }
}

#[test]
fn damaged_text_assembles_or_has_errors_within_it() {
    let mut random = Rng::with_seed(5);
    for _ in 0..3000 {
        let mut text = SHADER.as_bytes().to_vec();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..text.len());
            let end = text.len().min(at + random.usize(..12));
            text.splice(at..end, random.choice(*b" \n\"\\;,()%=!|0-.O\0\xff"));
        }
        let options = AssembleOptions { preserve_numeric_ids: random.bool(), ..Default::default() };
        let result = assemble(&text, &options);
        assert_eq!(result, assemble_with_map(&text, &options).map(|(words, _)| words));
        if let Err(errors) = result {
            assert!(!errors.is_empty() && errors.iter().all(|error| text.get(error.span.clone()).is_some()));
        }
    }
}

#[test]
fn damaged_modules_print_every_instruction() {
    let (mut random, original) = (Rng::with_seed(6), words(SHADER));
    for _ in 0..2000 {
        let mut words = original.clone();
        for _ in 0..random.usize(1..4) {
            words[random.usize(5..original.len())] ^= 1 << (random.u32(..32) >> random.u32(..3));
        }
        let module = Module::from_words_lenient(words).unwrap();
        let style =
            DisassembleOptions { reorder_blocks: random.bool(), color: random.bool(), ..any_style(&mut random) };
        let text = String::from_utf8_lossy(&disassemble(&module, &style)).into_owned();
        let lines = text.lines().filter(|line| line.trim_start().starts_with("Op") || line.contains(" = "));
        assert_eq!(lines.count(), module.instruction_count() as usize, "{text}");
        let names = Names::new(&module);
        for place in module.faults().iter().filter_map(|fault| fault.place) {
            let snippet = Snippet::new(&module, Some(&names), place);
            assert!(!snippet.text()[snippet.span(place.word)].is_empty());
        }
    }
}
