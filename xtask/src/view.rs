//! Writes the graph's typed view of each instruction.

use crate::builder::signature::{self, Parameter};
use crate::grammar::{Entry, Grammar, Kind, Quantifier};
use anyhow::Result;
use std::fmt::Write;

const HEAD: &str = "\
use crate::view::Field;
use crate::{Def, List, Node, Parameters, With};
use spirvkit_build::{AnyId, FunctionId, LabelId, SetId, StringId, TypeId, ValueId};
use spirvkit_core::grammar::*;
";

pub(crate) fn view(grammar: &Grammar) -> Result<String> {
    let kinds = || grammar.kinds.iter().filter(|kind| !kind.enumerants.is_empty());
    let mut out = format!("{HEAD}\nenum_fields! {{\n    Op\n");
    kinds().try_for_each(|kind| writeln!(out, "    {}", kind.variant))?;
    out += "    ;\n";
    kinds().filter(|kind| kind.has_parameters()).try_for_each(|kind| writeln!(out, "    {}", kind.variant))?;
    out += "}\n\nviews! {\n";
    for entry in &grammar.instructions {
        let fields = fields(grammar, entry)?.join(", ");
        let body = if fields.is_empty() { fields } else { format!(" {{ {fields} }}") };
        writeln!(out, "    {}{body},", &entry.name["Op".len()..])?;
    }
    Ok(out + "}\n")
}

fn fields(grammar: &Grammar, entry: &Entry) -> Result<Vec<String>> {
    let mut fields = Vec::from_iter(signature::is_typed(entry).then(|| "result_type: Def<'g, TypeId>".to_owned()));
    for Parameter { name, item, quantifier } in signature::parameters(grammar, None, entry)? {
        let item = match item.as_str() {
            "&str" => "&'g [u8]".to_owned(),
            "LiteralContextDependentNumber" => "&'g [u32]".to_owned(),
            "LiteralSpecConstantOpInteger" => "Op, operands: Parameters<'g>".to_owned(),
            "PairLiteralIntegerIdRef" => "(u64, Def<'g, LabelId>)".to_owned(),
            "(ValueId, LabelId)" => "(Def<'g, ValueId>, Def<'g, LabelId>)".to_owned(),
            "(TypeId, u32)" => "(Def<'g, TypeId>, u32)".to_owned(),
            id if id.ends_with("Id") => format!("Def<'g, {id}>"),
            kind if grammar.kind(kind).is_ok_and(Kind::has_parameters) => format!("With<'g, {kind}>"),
            _ => item,
        };
        fields.push(match quantifier {
            Quantifier::Optional => format!("{name}: Option<{item}>"),
            // Some sets have literals among their operands.
            Quantifier::Repeated if matches!(entry.name.as_str(), "OpExtInst" | "OpExtInstWithForwardRefsKHR") => {
                format!("{name}: Parameters<'g>")
            }
            Quantifier::Repeated => format!("{name}: List<'g, {item}>"),
            Quantifier::One => format!("{name}: {item}"),
        });
    }
    Ok(fields)
}
