//! Writes the tables behind `Entry`.
//!
//! Lists and names are spans of shared pools rather than references, so that the tables need no relocation when a
//! program starts.

use crate::grammar::{Entry, Grammar};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::fmt::Write;

/// Lists of Rust expressions, each distinct list stored once.
#[derive(Default)]
struct Pool {
    lines: Vec<String>,
    length: usize,
    starts: HashMap<String, usize>,
}

impl Pool {
    /// The expression for the span of `line`, which holds `length` items. The line is added if it is new.
    fn span(&mut self, line: String, length: usize) -> String {
        if length == 0 {
            return "s(0, 0)".to_owned();
        }
        let start = self.starts.entry(line).or_insert_with_key(|line| {
            self.lines.push(line.clone());
            self.length += length;
            self.length - length
        });
        format!("s({start}, {length})")
    }

    fn list(&mut self, items: Vec<String>) -> String {
        self.span(items.join(", "), items.len())
    }

    fn text(&mut self, text: &str) -> String {
        self.span(format!("{text:?}"), text.len())
    }

    fn body(&self) -> String {
        self.lines.iter().map(|line| format!("    {line},\n")).collect()
    }
}

#[derive(Default)]
struct Pools {
    text: Pool,
    aliases: Pool,
    operands: Pool,
    capabilities: Pool,
    extensions: Pool,
}

impl Pools {
    fn row(&mut self, table: usize, entry: &Entry) -> Result<String> {
        let name = self.text.text(&entry.name);
        let aliases = entry.aliases.iter().map(|alias| self.text.text(alias)).collect();
        let operands = entry.operands.iter().map(|operand| {
            format!("o(K::{}, {:?}, {})", operand.kind, operand.quantifier, self.text.text(&operand.name))
        });
        Ok(format!(
            "e({table}, {}, {name}, {}, {}, {}, {}, {}, {})",
            entry.value,
            self.aliases.list(aliases),
            self.operands.list(operands.collect()),
            self.capabilities.list(entry.capabilities.iter().map(|name| format!("C::{name}")).collect()),
            self.extensions.list(entry.extensions.iter().map(|name| format!("X::{name}")).collect()),
            version(entry.version.as_deref().unwrap_or("1.0"))?,
            version(entry.last_version.as_deref().unwrap_or("None"))?,
        ))
    }
}

fn version(text: &str) -> Result<String> {
    if text == "None" {
        return Ok("None".to_owned());
    }
    let (major, minor) = text.split_once('.').with_context(|| format!("{text} is not a version"))?;
    Ok(format!("v({major}, {minor})"))
}

pub(crate) fn tables(grammar: &Grammar) -> Result<String> {
    let extensions = grammar.extension_entries();
    // This is the order in which `Table` numbers them.
    let tables: Vec<&[Entry]> = [&grammar.instructions[..], &extensions]
        .into_iter()
        .chain(grammar.sets.iter().map(|set| &set.instructions[..]))
        .chain(grammar.all_kinds().map(|kind| &kind.enumerants[..]))
        .collect();

    let mut pools = Pools::default();
    let mut rows = String::new();
    let mut starts = vec![0];
    for (table, entries) in tables.iter().enumerate() {
        for entry in *entries {
            writeln!(rows, "    {}, // {}", pools.row(table, entry)?, entry.name)?;
        }
        starts.push(starts[table] + entries.len());
    }
    let generators: String = grammar
        .generators
        .iter()
        .map(|(number, name)| format!("    ({number}, {}), // {name}\n", pools.text.text(name)))
        .collect();
    let largest_capability = grammar.kind("Capability")?.enumerants.last().map_or(0, |entry| entry.value);

    let mut out = String::from(
        "use crate::entry::{Entry, Span, entry as e, span as s, version as v};\n\
         use crate::operand::{OperandSpec, Quantifier::*, operand as o};\n\
         use crate::{Capability as C, Extension as X, OperandKind as K};\n\n",
    );
    writeln!(out, "pub(crate) const CAPABILITY_LIMIT: usize = {};", largest_capability + 1)?;
    writeln!(out, "pub(crate) const EXTENSION_LIMIT: usize = {};", extensions.len())?;
    writeln!(out, "pub(crate) const ENTRY_COUNT: usize = {};\n", starts[tables.len()])?;
    writeln!(out, "pub(crate) static TABLE_STARTS: [u16; {}] = {starts:?};\n", starts.len())?;
    writeln!(out, "pub(crate) static ENTRIES: [Entry; ENTRY_COUNT] = [\n{rows}];\n")?;
    writeln!(out, "pub(crate) static GENERATORS: &[(u16, Span)] = &[\n{generators}];\n")?;
    for (name, item, pool) in [
        ("ALIASES", "Span", &pools.aliases),
        ("OPERANDS", "OperandSpec", &pools.operands),
        ("CAPABILITIES", "C", &pools.capabilities),
        ("EXTENSIONS", "X", &pools.extensions),
    ] {
        writeln!(out, "pub(crate) static {name}: [{item}; {}] = [\n{}];\n", pool.length, pool.body())?;
    }
    writeln!(out, "pub(crate) static TEXT: &str = concat!(\n{});", pools.text.body())?;
    Ok(out)
}
