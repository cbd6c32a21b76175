//! Writes the index of the word at which each operand of each instruction starts.

use crate::builder::signature;
use crate::grammar::{Category, Entry, Grammar, Operand, Quantifier, Set};
use anyhow::{Context, Result};
use std::fmt::Write;

/// An extended instruction's operands follow its first word, result type, result, set and number.
const FIRST_EXTENDED_OPERAND: usize = 5;

pub(crate) fn positions(grammar: &Grammar) -> Result<String> {
    let mut out = String::from("#![allow(missing_docs, non_snake_case)]\n\n");
    for entry in &grammar.instructions {
        let results = entry.operands.iter().filter(|operand| operand.is_result_or_its_type()).count();
        write_instruction(&mut out, grammar, None, entry, 1 + results)?;
    }
    let set = grammar.sets.iter().find(|set| set.variant == "ShaderDebugInfo").context("no shader debug set")?;
    writeln!(out, "\n/// The instructions of `{}`.\npub mod {} {{", set.name(), set.module)?;
    for entry in &set.instructions {
        write_instruction(&mut out, grammar, Some(set), entry, FIRST_EXTENDED_OPERAND)?;
    }
    Ok(out + "}\n")
}

/// Writes a module with a constant for each operand, up to and including the first whose length can vary.
fn write_instruction(
    out: &mut String,
    grammar: &Grammar,
    set: Option<&Set>,
    entry: &Entry,
    first_word: usize,
) -> Result<()> {
    let operands = entry.operands.iter().filter(|operand| !operand.is_result_or_its_type());
    let mut names = Vec::new();
    for (operand, parameter) in operands.zip(signature::parameters(grammar, set, entry)?) {
        // The builder shortens `type`, which is a keyword only in small letters.
        names.push(if parameter.name == "ty" { "TYPE".to_owned() } else { parameter.name.to_uppercase() });
        match length(grammar, operand)? {
            Length::OneWord => continue,
            Length::FollowedBy(dependent_operands) => names.push(dependent_operands.to_owned()),
            Length::Variable => {}
        }
        break;
    }
    if !names.is_empty() {
        write!(out, "pub mod {} {{", entry.name.strip_prefix("Op").unwrap_or(&entry.name))?;
        for (name, word) in names.iter().zip(first_word..) {
            write!(out, " pub const {name}: usize = {word};")?;
        }
        writeln!(out, " }}")?;
    }
    Ok(())
}

/// How many words an operand takes.
enum Length {
    OneWord,
    /// One word, whose value decides which operands follow. This is the name for those.
    FollowedBy(&'static str),
    Variable,
}

fn length(grammar: &Grammar, operand: &Operand) -> Result<Length> {
    let kind = grammar.kind(&operand.kind)?;
    Ok(match operand.kind.as_str() {
        _ if operand.quantifier == Quantifier::Repeated || kind.category == Category::Composite => Length::Variable,
        "LiteralString" | "LiteralContextDependentNumber" => Length::Variable,
        "LiteralSpecConstantOpInteger" => Length::FollowedBy("OPERANDS"),
        _ if kind.has_parameters() => Length::FollowedBy("PARAMETERS"),
        _ => Length::OneWord,
    })
}
