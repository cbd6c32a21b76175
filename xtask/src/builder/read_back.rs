//! Writes a call of every generated method, setter and variant, for the test that reads their words back.

use super::signature::{self, HANDWRITTEN, Parameter};
use super::{names, operands};
use crate::grammar::{Category, Entry, Grammar, Kind, Quantifier, Set};
use anyhow::Result;
use std::fmt::Write;

/// Long functions are slow to compile.
const CALLS_IN_A_FUNCTION: usize = 25;

pub(crate) fn calls(grammar: &Grammar) -> Result<String> {
    let mut out = String::from("use super::{Sample, Samples, TestWriter, sample_enums};\n");
    out += "use spirvkit_build::{ext::*, *};\n\n";
    let mut calls = Vec::new();
    // The reader checks an import's name and a set's id, so the test makes those calls itself.
    let is_sampled =
        |entry: &&Entry| !HANDWRITTEN.contains(&entry.name.as_str()) && !entry.name.starts_with("OpExtInst");
    for entry in grammar.instructions.iter().filter(is_sampled) {
        calls.push(call(grammar, None, entry)?);
    }
    for kind in grammar.kinds.iter().filter(|kind| !kind.enumerants.is_empty()) {
        sample(&mut out, &mut calls, grammar, None, kind)?;
    }
    for set in &grammar.sets {
        for entry in &set.instructions {
            calls.push(call(grammar, Some(set), entry)?);
        }
        for kind in operands::kinds_of(set) {
            sample(&mut out, &mut calls, grammar, Some(set), kind)?;
        }
    }
    writeln!(out, "\npub(super) const CALLS: &[fn(&mut TestWriter, &mut Samples)] = &[")?;
    for chunk in calls.chunks(CALLS_IN_A_FUNCTION) {
        writeln!(out, "    |w, s| {{\n        {}\n    }},", chunk.join("\n        "))?;
    }
    Ok(out + "];\n")
}

fn call(grammar: &Grammar, set: Option<&Set>, entry: &Entry) -> Result<String> {
    let (name, method) = (&entry.name, names::method(&entry.name));
    let mut arguments: Vec<String> = signature::parameters(grammar, set, entry)?.iter().map(argument).collect();
    let (start, receiver) = match set {
        Some(set) => (format!("s.extended(ExtSet::{}, {name:?})", set.variant), format!("w.{}()", set.module)),
        None => (format!("s.instruction({name:?})"), "w".to_owned()),
    };
    if set.is_some() || signature::is_typed(entry) {
        arguments.insert(0, "s.get()".to_owned());
    }
    Ok(format!("{start}; {receiver}.{method}({});", arguments.join(", ")))
}

fn argument(parameter: &Parameter) -> String {
    match (parameter.quantifier, parameter.item.as_str()) {
        (Quantifier::Repeated, _) => "s.list()",
        (Quantifier::One, "AnyId") => "s.get::<AnyId>()",
        _ => "s.get()",
    }
    .to_owned()
}

/// Makes `kind` a `Sample`, and adds a call for each enumerant that it has a setter or a variant for.
fn sample(out: &mut String, calls: &mut Vec<String>, grammar: &Grammar, set: Option<&Set>, kind: &Kind) -> Result<()> {
    let ty = &kind.variant;
    if !kind.has_parameters() {
        return Ok(writeln!(out, "sample_enums!({ty});")?);
    }
    let is_mask = kind.category == Category::BitEnum;
    // An expression for each enumerant alone.
    let mut values = Vec::new();
    // For a mask, the statements that draw the parameters of all its bits, and the calls that set those bits.
    let mut draws = String::new();
    let mut setters = String::new();
    for (at, enumerant) in kind.enumerants.iter().enumerate().filter(|(_, each)| !is_mask || each.value != 0) {
        let (name, setter) = (&enumerant.name, names::snake(&enumerant.name));
        let parameters = signature::parameters(grammar, set, enumerant)?;
        let drawn = |each: &Parameter| match each.quantifier {
            Quantifier::Repeated => "s.list().leak()".to_owned(),
            _ => argument(each),
        };
        let arguments = parameters.iter().map(drawn).collect::<Vec<_>>().join(", ");
        values.push(match (is_mask, parameters.is_empty()) {
            (true, _) => format!("s.named({name:?}); {ty}::new().{setter}({arguments})"),
            (false, true) => format!("s.named({name:?}); {ty}::{name}"),
            (false, false) => format!("s.named({name:?}); {ty}::{name}({arguments})"),
        });
        let variables: Vec<String> = (0..parameters.len()).map(|index| format!("p{at}_{index}")).collect();
        for (variable, parameter) in variables.iter().zip(&parameters) {
            write!(draws, " let {variable} = {};", argument(parameter))?;
        }
        setters.insert_str(0, &format!(".{setter}({})", variables.join(", ")));
    }
    calls.extend(values.iter().map(|value| format!("s.carry(w, |s| {{ {value} }});")));
    let every_bit: Vec<&str> = kind.enumerants.iter().filter(|bit| bit.value != 0).map(|bit| &bit.name[..]).collect();
    let body = match is_mask {
        // Every bit at once, set from the highest to the lowest.
        true => format!("s.named({:?});{draws} {ty}::new(){setters}", every_bit.join("|")),
        false => values.pop().unwrap_or_default(),
    };
    let lifetime = if ty == "Decoration" { "<'_>" } else { "" };
    Ok(writeln!(out, "impl Sample for {ty}{lifetime} {{ fn draw(s: &mut Samples) -> Self {{ {body} }} }}")?)
}
