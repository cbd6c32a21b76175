//! Writes the named values: opcodes, enumerants, extensions, operand kinds and extended sets.

use crate::grammar::{Category, Entry, Grammar, Kind};
use anyhow::Result;
use std::fmt::Write;

pub(crate) fn core(grammar: &Grammar) -> Result<String> {
    let mut out = String::from("use crate::entry::Table;\nuse crate::operand::Category;\n\n");
    values(&mut out, "value_enum", "An instruction's opcode.", "Op", "Table::OPCODES", &grammar.instructions)?;
    for kind in &grammar.kinds {
        enumerants(&mut out, kind)?;
    }
    let about = "An extension. Its number is a position in this crate's tables, and changes with the grammar.";
    values(&mut out, "value_enum", about, "Extension", "Table::EXTENSIONS", &grammar.extension_entries())?;

    writeln!(out, "operand_kinds! {{")?;
    for kind in grammar.all_kinds() {
        writeln!(out, "    {} = ({:?}, Category::{:?}),", kind.variant, kind.name, kind.category)?;
    }
    writeln!(out, "}}\n\next_sets! {{")?;
    for set in &grammar.sets {
        writeln!(out, "    {} = {:?},", set.variant, set.import)?;
    }
    writeln!(out, "}}")?;
    Ok(out)
}

pub(crate) fn extended(grammar: &Grammar) -> Result<String> {
    let mut out = String::new();
    for set in &grammar.sets {
        writeln!(out, "/// The `{}` instruction set.\npub mod {} {{", set.name(), set.module)?;
        writeln!(out, "use crate::entry::Table;\n")?;
        let table = format!("Table::of_set(crate::ExtSet::{})", set.variant);
        values(&mut out, "value_enum", "An instruction of this set.", "Op", &table, &set.instructions)?;
        for kind in &set.kinds {
            enumerants(&mut out, kind)?;
        }
        writeln!(out, "}}\n")?;
    }
    Ok(out)
}

fn enumerants(out: &mut String, kind: &Kind) -> Result<()> {
    let (declare, noun) = match kind.category {
        Category::ValueEnum => ("value_enum", "value"),
        Category::BitEnum => ("bit_enum", "mask"),
        _ => return Ok(()),
    };
    let table = format!("Table::of_kind(crate::OperandKind::{})", kind.variant);
    values(
        out,
        declare,
        &format!("A {noun} of the `{}` operand kind.", kind.name),
        &kind.name,
        &table,
        &kind.enumerants,
    )
}

fn values(out: &mut String, declare: &str, about: &str, name: &str, table: &str, entries: &[Entry]) -> Result<()> {
    writeln!(out, "{declare}! {{\n    /// {about}\n    {name} in {table};")?;
    for entry in entries {
        for spelling in [&entry.name].into_iter().chain(&entry.aliases) {
            writeln!(out, "    #[doc = \"`{spelling}`\"] {} = {},", constant(name, spelling), entry.value)?;
        }
    }
    Ok(writeln!(out, "}}\n")?)
}

/// The associated constant of the type `owner` that stands for a name of the grammar.
pub(crate) fn constant(owner: &str, spelling: &str) -> String {
    match spelling.strip_prefix("Op") {
        Some(rest) if owner == "Op" && rest.starts_with(char::is_uppercase) => rest.to_owned(),
        _ if spelling.starts_with(|first: char| first.is_ascii_digit()) => format!("{owner}{spelling}"),
        _ => spelling.to_owned(),
    }
}
