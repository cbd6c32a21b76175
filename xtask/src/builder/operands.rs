//! Writes the operand types: masks with setters, enums whose variants carry parameters, and re-exports of the rest.

use super::methods::SEE_EXAMPLE;
use super::names;
use super::signature::{self, Parameter};
use crate::grammar::{Category, Grammar, Kind, Quantifier, Set};
use anyhow::Result;
use std::fmt::Write;

pub(crate) fn core(grammar: &Grammar) -> Result<String> {
    let mut out = String::from("use crate::encode::{Carrier, Each, Flags, plain_operands};\nuse crate::*;\n\n");
    for kind in grammar.kinds.iter().filter(|kind| !kind.enumerants.is_empty()) {
        declare(&mut out, grammar, None, kind)?;
    }
    Ok(out)
}

/// The kinds of `set` that its instructions take directly, and not as the value of a constant.
pub(super) fn kinds_of(set: &Set) -> impl Iterator<Item = &Kind> {
    let operands = || set.instructions.iter().flat_map(|entry| &entry.operands);
    set.kinds.iter().filter(move |kind| operands().any(|operand| operand.kind == kind.variant))
}

/// Declares the builder's type for the operands of `kind`.
pub(super) fn declare(out: &mut String, grammar: &Grammar, set: Option<&Set>, kind: &Kind) -> Result<()> {
    let Kind { name, variant, .. } = kind;
    match (kind.has_parameters(), kind.category) {
        (true, Category::BitEnum) => mask(out, grammar, kind),
        (true, _) => choice(out, grammar, set, kind),
        (false, _) => {
            let path = set.map_or_else(|| name.clone(), |set| format!("ext::{}::{name} as {variant}", set.module));
            Ok(writeln!(out, "pub use spirvkit_core::grammar::{path};\nplain_operands!({variant});\n")?)
        }
    }
}

/// Declares a struct with a setter for each bit. Each parameter of each bit gets a slot in its `Flags`.
fn mask(out: &mut String, grammar: &Grammar, kind: &Kind) -> Result<()> {
    let name = &kind.variant;
    let slots: usize = kind.enumerants.iter().map(|bit| bit.operands.len()).sum();
    writeln!(out, "/// A `{name}` mask. Its parameters are written in the order of the bits, not of the calls.")?;
    writeln!(out, "{SEE_EXAMPLE}\n#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]\n#[must_use]")?;
    writeln!(out, "pub struct {name}(Flags<{slots}>);\n\nimpl {name} {{")?;
    writeln!(out, "    /// No bits.\n    #[inline] pub fn new() -> Self {{ Self::default() }}")?;
    let mut slots = 0..;
    for bit in kind.enumerants.iter().filter(|bit| bit.value != 0) {
        let mut parameters = signature::parameters(grammar, None, bit)?;
        if let ("Grad", [x, y]) = (bit.name.as_str(), &mut parameters[..]) {
            (x.name, y.name) = ("dx".to_owned(), "dy".to_owned());
        }
        let list: String = parameters.iter().map(|each| format!(", {}: {}", each.name, each.declared())).collect();
        let store = |(each, slot): (&Parameter, u32)| match each.is_id() {
            true => format!(".id({slot}, {}.into())", each.name),
            false => format!(".literal({slot}, {})", each.name),
        };
        let stores: String = parameters.iter().zip(&mut slots).map(store).collect();
        let (setter, value) = (names::snake(&bit.name), bit.value);
        writeln!(out, "    /// Sets {}", signature::summary(bit))?;
        writeln!(out, "    #[inline] pub fn {setter}(self{list}) -> Self {{ Self(self.0.set({value:#x}){stores}) }}")?;
    }
    writeln!(out, "}}\n\nimpl Operands for {name} {{")?;
    Ok(writeln!(out, "    #[inline] fn encode(self, out: &mut Encoder<'_>) {{ self.0.encode(out) }}\n}}\n")?)
}

/// Declares an enum whose variants hold their parameters, with its encoder.
fn choice(out: &mut String, grammar: &Grammar, set: Option<&Set>, kind: &Kind) -> Result<()> {
    let (mut variants, mut arms) = (String::new(), String::new());
    let (mut with_ids, mut with_strings) = (Vec::new(), Vec::new());
    for enumerant in &kind.enumerants {
        let (name, parameters) = (&enumerant.name, signature::parameters(grammar, set, enumerant)?);
        let list = |show: fn(&Parameter) -> String| match &parameters[..] {
            [] => String::new(),
            _ => format!("({})", parameters.iter().map(show).collect::<Vec<_>>().join(", ")),
        };
        let fields = list(|each| match (each.quantifier, each.item.as_str()) {
            (Quantifier::Repeated, item) => format!("&'a [{item}]"),
            (_, item) => item.replace('&', "&'a "),
        });
        let bindings = list(|each| each.name.clone());
        let about = if parameters.is_empty() { String::new() } else { format!(" It holds `{bindings}`.") };
        writeln!(variants, "    /// {}{about}\n    {name}{fields},", signature::summary(enumerant))?;
        // A variant's fields have their exact types already.
        let operands = match &parameters[..] {
            [only] if only.is_id() => only.name.clone(),
            _ => signature::encoded(&parameters),
        };
        writeln!(arms, "            Self::{name}{bindings} => out.enumerant({}, {operands}),", enumerant.value)?;
        if parameters.iter().any(Parameter::is_id) {
            with_ids.push(format!("Self::{name}(..)"));
        } else if !parameters.is_empty() && parameters.iter().all(|each| each.item == "&str") {
            with_strings.push(format!("Self::{name}(..)"));
        }
    }
    let name = &kind.variant;
    let (declared, elided) = if variants.contains("&'a") { ("<'a>", "<'_>") } else { ("", "") };
    writeln!(out, "/// A value of the `{}` operand kind, with its parameters.", kind.name)?;
    writeln!(out, "{SEE_EXAMPLE}\n#[derive(Clone, Copy, Debug, PartialEq)]\n#[non_exhaustive]")?;
    writeln!(out, "pub enum {name}{declared} {{\n{variants}}}\n\nimpl Operands for {name}{elided} {{")?;
    writeln!(
        out,
        "    fn encode(self, out: &mut Encoder<'_>) {{\n        match self {{\n{arms}        }}\n    }}\n}}\n"
    )?;
    if set.is_none() {
        writeln!(out, "impl {name}{elided} {{\n    #[inline]\n    pub(crate) fn carrier(&self) -> Carrier {{")?;
        writeln!(out, "        match self {{")?;
        for (patterns, carrier) in [(with_ids, "Ids"), (with_strings, "Strings")] {
            for pattern in patterns {
                writeln!(out, "            {pattern} => Carrier::{carrier},")?;
            }
        }
        writeln!(out, "            _ => Carrier::Literals,\n        }}\n    }}\n}}\n")?;
    }
    Ok(())
}
