//! The slots and the names by which flags say where data goes.

use anyhow::{Context, Result, bail};
use clap_lex::OsStrExt;
use spirvkit::exec::{Named, Program, Slot};
use spirvkit::grammar::BuiltIn;
use spirvkit::reflect::Reflection;
use std::ffi::OsString;
use std::path::PathBuf;

const NO_SLOT: &str = "expected a slot such as SET.BINDING or a name, and then `=`";

/// A program with what gives names to its data.
#[derive(Clone, Copy)]
pub(super) struct Shader<'r> {
    pub program: &'r Program,
    pub reflection: &'r Reflection<'r>,
}

/// A file, and the slot or the part of a buffer that it is for.
pub(super) struct Transfer<'r> {
    pub slot: Slot,
    /// What the shader declares there, if that is a buffer, an input or an output.
    pub named: Option<Named<'r>>,
    pub path: PathBuf,
}

impl<'r> Shader<'r> {
    pub(super) fn find(self, path: &str) -> Result<Named<'r>> {
        Ok(Named::find_in(self.reflection, self.program, path)?)
    }

    pub(super) fn at(self, slot: Slot) -> Option<Named<'r>> {
        Named::at_in(self.reflection, self.program, slot)
    }

    /// The slot that `text` is, or that the descriptor of this name has, if either.
    fn slot(self, text: &str) -> Result<Option<Slot>> {
        let (prefix, rest) = text.split_once('.').unwrap_or_default();
        // DXC's names for inputs and outputs start with `in.var.` and `out.var.`.
        let is_keyword = ["memory", "in", "out"].contains(&prefix) && !rest.contains(['.', '[']);
        if is_keyword || text.starts_with(|it: char| it.is_ascii_digit()) {
            return parse_slot(text).with_context(|| format!("`{text}` is no slot")).map(Some);
        }
        let (name, element) = text.strip_suffix(']').and_then(|it| it.split_once('[')).unwrap_or((text, "0"));
        let descriptor = self.reflection.bindings().iter().find(|it| it.name == name && it.block.is_none());
        Ok(descriptor.and_then(|it| Some((it.set.unwrap_or(0), it.binding?, element.parse().ok()?).into())))
    }

    /// What a flag of the form `SLOT=FILE` or `PATH=FILE` stands for.
    pub(super) fn transfer(self, (place, path): &(String, PathBuf)) -> Result<Transfer<'r>> {
        let (slot, named) = match self.slot(place)? {
            Some(slot) => (slot, self.at(slot)),
            None => self.find(place).map(|named| (named.slot(), Some(named)))?,
        };
        Ok(Transfer { slot, named, path: path.clone() })
    }
}

/// The text before the first `=`, and the path after it.
pub(super) fn place_and_path(argument: OsString) -> Result<(String, PathBuf)> {
    let (place, path) = argument.split_once("=").context(NO_SLOT)?;
    Ok((place.to_string_lossy().into_owned(), path.into()))
}

/// A slot, and what `parse` makes of the text after its `=`.
pub(super) fn slot_and<T>(text: &str, parse: fn(&str) -> Result<T>) -> Result<(Slot, T)> {
    let (slot, rest) = text.split_once('=').context("expected a slot such as SET.BINDING, and then `=`")?;
    Ok((parse_slot(slot)?, parse(rest)?))
}

fn parse_slot(slot: &str) -> Result<Slot> {
    let built_in = |name: &str| BuiltIn::from_name(name).with_context(|| format!("`{name}` is no built-in"));
    Ok(match slot.split('.').collect::<Vec<_>>()[..] {
        ["memory", number] => Slot::Memory(number.parse()?),
        ["in", name] => name.parse().map(Slot::Input).or_else(|_| built_in(name).map(Slot::BuiltInInput))?,
        ["out", name] => name.parse().map(Slot::Output).or_else(|_| built_in(name).map(Slot::BuiltInOutput))?,
        [set, binding] => (set.parse()?, binding.parse()?).into(),
        [set, binding, element] => (set.parse()?, binding.parse()?, element.parse()?).into(),
        _ => bail!("expected SET.BINDING, SET.BINDING.ELEMENT, memory.N, in.X or out.X before the `=`"),
    })
}

/// A slot as a flag takes it.
pub(super) fn spelling(slot: Slot) -> String {
    match slot {
        Slot::Descriptor { set, binding, element: 0 } => format!("{set}.{binding}"),
        Slot::Descriptor { set, binding, element } => format!("{set}.{binding}.{element}"),
        Slot::Memory(number) => format!("memory.{number}"),
        Slot::Input(location) => format!("in.{location}"),
        Slot::Output(location) => format!("out.{location}"),
        Slot::BuiltInInput(built_in) => format!("in.{built_in}"),
        Slot::BuiltInOutput(built_in) => format!("out.{built_in}"),
        _ => "push_constants".to_owned(),
    }
}
