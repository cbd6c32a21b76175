//! Writes a method for each instruction.

use super::signature::{self, HANDWRITTEN, Parameter};
use super::{names, operands};
use crate::grammar::{Entry, Grammar, Set};
use anyhow::Result;
use std::fmt::Write;

const CORE_HEAD: &str = "\
use crate::emit::{plain, typed, untyped};
use crate::encode::Each;
use crate::*;

/// A method for each instruction of the core grammar, on everything that implements [`Emit`].
///
/// Those that choose their own opcode or take a number of any width are in [`Shorthands`]. Each extended set has an
/// accessor here, such as [`glsl`](Self::glsl).
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let (void, float) = (b.type_void(), b.type_float(32, None));
/// let depth = b.variable_of(float, StorageClass::Input);
/// // An enumerant or a mask carries its own parameters.
/// b.decorate(depth, Decoration::Location(0));
/// b.define_function(void, [], |b, []| {
///     let value = b.load(float, depth, Some(MemoryAccess::new().volatile().aligned(4)));
///     b.glsl().sqrt(float, value);
/// });
/// # b.finish().unwrap();
/// ```
#[allow(clippy::too_many_arguments, reason = \"one for each operand\")]
pub trait Instructions: Emit {
";

const SETS_HEAD: &str = "\
#![allow(clippy::too_many_arguments, reason = \"one for each operand\")]

use crate::emit::extended;
use crate::encode::{Each, plain_operands};
use crate::*;
";

/// Ends the documentation of each generated type.
pub(super) const SEE_EXAMPLE: &str = "///\n/// It is used like those in the [example of `Instructions`](Instructions).";

pub(crate) fn core(grammar: &Grammar) -> Result<String> {
    let mut out = String::from(CORE_HEAD);
    for entry in grammar.instructions.iter().filter(|entry| !HANDWRITTEN.contains(&entry.name.as_str())) {
        let parameters = signature::parameters(grammar, None, entry)?;
        let opcode = entry.value;
        let operands = signature::encoded(&parameters);
        let is_typed = signature::is_typed(entry);
        let body = match signature::result(entry) {
            Some(result) if is_typed => {
                format!("-> {result} {{ typed::<{opcode}, _>(self, result_type, {operands}) }}")
            }
            Some(result) => format!("-> {result} {{ untyped::<{opcode}, _>(self, {operands}) }}"),
            None => format!("{{ plain::<{opcode}>(self, {operands}) }}"),
        };
        writeln!(out, "{}\n    {body}", head(entry, "fn", is_typed, &parameters))?;
    }
    for set @ Set { variant, module, .. } in &grammar.sets {
        writeln!(out, "    /// The instructions of `{}`.", set.name())?;
        writeln!(out, "    fn {module}(&mut self) -> ext::{variant}<'_, Self> {{ ext::{variant}(self) }}")?;
    }
    Ok(out + "}\n\nimpl<E: Emit> Instructions for E {}\n")
}

pub(crate) fn extended(grammar: &Grammar) -> Result<String> {
    let mut out = String::from(SETS_HEAD);
    for set @ Set { variant, module, .. } in &grammar.sets {
        writeln!(out, "\n/// The instructions of `{}`, from [`Instructions::{module}`].", set.name())?;
        writeln!(out, "{SEE_EXAMPLE}\n#[derive(Debug)]\npub struct {variant}<'a, E>(pub(crate) &'a mut E);\n")?;
        writeln!(out, "impl<E: Emit> {variant}<'_, E> {{")?;
        for entry in &set.instructions {
            let parameters = signature::parameters(grammar, Some(set), entry)?;
            let (number, operands) = (entry.value, signature::encoded(&parameters));
            writeln!(out, "{}", head(entry, "pub fn", true, &parameters))?;
            writeln!(
                out,
                "    -> ValueId {{ extended(self.0, ExtSet::{variant}, {number}, result_type, {operands}) }}"
            )?;
        }
        writeln!(out, "}}\n")?;
        for kind in operands::kinds_of(set) {
            operands::declare(&mut out, grammar, Some(set), kind)?;
        }
    }
    writeln!(out, "/// The name, with any version, by which `set` is imported unless the caller has imported it.")?;
    writeln!(out, "pub(crate) fn import_name(set: ExtSet) -> &'static str {{\n    match set {{")?;
    for set in grammar.sets.iter().filter(|set| set.import.ends_with('.')) {
        // Debuggers and drivers know this set by its first version.
        let version = if set.variant == "ShaderDebugInfo" { 100 } else { set.revision };
        writeln!(out, "        ExtSet::{} => \"{}{version}\",", set.variant, set.import)?;
    }
    Ok(out + "        _ => set.import_name(),\n    }\n}\n")
}

/// A method's documentation, name and parameters.
fn head(entry: &Entry, keywords: &str, is_typed: bool, parameters: &[Parameter]) -> String {
    let spellings: Vec<String> =
        [&entry.name].into_iter().chain(&entry.aliases).map(|name| format!("{name:?}")).collect();
    let name = names::method(&entry.name);
    let aliases = if name == entry.name { String::new() } else { format!("#[doc(alias({}))] ", spellings.join(", ")) };
    let result_type = if is_typed { ", result_type: TypeId" } else { "" };
    let list: String = parameters.iter().map(|each| format!(", {}: {}", each.name, each.declared())).collect();
    let summary = signature::summary(entry);
    format!("    /// Writes {summary}\n    {aliases}#[inline]\n    {keywords} {name}(&mut self{result_type}{list})")
}
