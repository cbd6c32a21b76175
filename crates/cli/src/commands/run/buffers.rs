//! The buffers of a run: from files and JSON, and back.

use crate::files::{self, Buffer};
use anyhow::{Context, Result, anyhow, bail};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap_lex::OsStrExt;
use serde_json::{Map, Value};
use spirvkit::Content;
use spirvkit::exec::{Named, Program, Slot};
use spirvkit::grammar::BuiltIn;
use spirvkit::reflect::Reflection;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// How many elements of an array are shown unless it is asked for.
const GLIMPSE: u64 = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Buffers")]
pub(super) struct BufferFlags {
    /// Bind a file's bytes, or a .png as an image. SLOT is SET.BINDING, SET.BINDING.ELEMENT, memory.N for the device
    /// address (N + 1) << 32, or in.X or out.X for a location or a built-in
    #[arg(long, value_name = "SLOT=FILE", value_parser = OsStringValueParser::new().try_map(slot_and_path))]
    pub bind: Vec<(Slot, PathBuf)>,
    /// The bytes of the push constants
    #[arg(long, value_name = "FILE")]
    push: Option<PathBuf>,
    /// A JSON object of paths and values, each as for --set
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Set a part of a buffer by name, such as lights.count=3, weights=[1,2] or results.length=64
    #[arg(long, value_name = "PATH=JSON", value_parser = path_and_value)]
    set: Vec<(String, Value)>,
    /// Write a buffer, an image or an output as the shader left it: as bytes, or to a .png as a picture
    #[arg(long, value_name = "SLOT=FILE", value_parser = OsStringValueParser::new().try_map(slot_and_path))]
    pub dump: Vec<(Slot, PathBuf)>,
    /// Print a part of a buffer as JSON [default, without --dump: the start of each buffer that the shader writes]
    #[arg(long, value_name = "PATH")]
    print: Vec<String>,
}

const NO_SLOT: &str = "expected a slot such as SET.BINDING, and then `=`";

fn slot_and_path(argument: OsString) -> Result<(Slot, PathBuf)> {
    let (slot, path) = argument.split_once("=").context(NO_SLOT)?;
    Ok((parse_slot(&slot.to_string_lossy())?, path.into()))
}

/// A slot, and what `parse` makes of the text after its `=`.
pub(super) fn slot_and<T>(text: &str, parse: fn(&str) -> Result<T>) -> Result<(Slot, T)> {
    let (slot, rest) = text.split_once('=').context(NO_SLOT)?;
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

/// What is not JSON is a string, so that `nan` and `0xff` need no quotes.
fn path_and_value(text: &str) -> Result<(String, Value)> {
    let (path, value) = text.split_once('=').context("expected PATH=JSON")?;
    let is_composite = value.trim_start().starts_with(['[', '{']);
    Ok((path.to_owned(), value.parse().or_else(|error| if is_composite { Err(error) } else { Ok(value.into()) })?))
}

/// The bytes at each slot.
pub(super) type Buffers = BTreeMap<Slot, Buffer>;

impl BufferFlags {
    pub(super) fn load(&self, reflection: &Reflection<'_>) -> Result<Buffers> {
        let mut buffers = Buffers::new();
        let push = self.push.iter().map(|path| (Slot::PushConstants, path));
        for (slot, path) in self.bind.iter().map(|(slot, path)| (*slot, path)).chain(push) {
            buffers.insert(slot, Buffer::read(path)?);
        }
        let mut values = Vec::new();
        for path in &self.values {
            let bytes = files::read(path)?;
            let object = serde_json::from_slice::<Map<_, _>>(&bytes[spirvkit::bom_length(&bytes)..]);
            values.extend(object.map_err(|error| match Content::of(&bytes) {
                Content::Foreign(what) => anyhow!("{} is not JSON but {what}", path.display()),
                _ => anyhow!("{} is not a JSON object in UTF-8: {error}", path.display()),
            })?);
        }
        for (path, value) in values.iter().chain(&self.set) {
            let named = Named::find(reflection, path)?;
            let mut bytes = buffers.remove(&named.slot()).map(Buffer::into_vec).unwrap_or_default();
            named.set(value, &mut bytes)?;
            buffers.insert(named.slot(), bytes.into());
        }
        Ok(buffers)
    }

    /// The parts to print after the run. It fails if one of them, or a buffer to dump, is not bound.
    pub(super) fn printed<'r>(
        &self,
        reflection: &'r Reflection<'r>,
        program: &Program,
        buffers: &Buffers,
    ) -> Result<Vec<Named<'r>>> {
        if self.print.is_empty() && self.dump.is_empty() {
            return Ok(buffers
                .keys()
                .filter(|&&slot| program.writes(slot))
                .filter_map(|&slot| Named::at(reflection, slot))
                .collect());
        }
        let printed = self.print.iter().map(|path| Named::find(reflection, path)).collect::<Result<Vec<_>, _>>()?;
        let mut wanted = self.dump.iter().map(|(slot, _)| *slot).chain(printed.iter().map(Named::slot));
        if let Some(slot) = wanted.find(|slot| !buffers.contains_key(slot)) {
            bail!("cannot show {slot}, since nothing is bound there");
        }
        Ok(printed)
    }

    /// Prints an object with a line for each of `parts`, if there are any.
    pub(super) fn print(&self, parts: &[Named<'_>], buffers: &Buffers) -> Result<()> {
        let line = |part: &Named<'_>| {
            let value = part.get(&buffers[&part.slot()], self.print.is_empty().then_some(GLIMPSE))?;
            Ok(spirvkit::printable(&format!("  {}: {value}", Value::from(part.path()))))
        };
        match parts.iter().map(line).collect::<Result<Vec<_>>>()?.join(",\n") {
            lines if lines.is_empty() => Ok(()),
            lines => files::write(Path::new("-"), |out| writeln!(out, "{{\n{lines}\n}}")),
        }
    }
}
