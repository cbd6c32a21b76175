//! The buffers of a run, from files and JSON.

use super::scenes;
use super::slots::{Shader, Transfer, place_and_path};
use crate::files::{self, Buffer};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use serde_json::Value;
use spirvkit::exec::npy::{self, Header};
use spirvkit::exec::{Finding, Named, Slot};
use spirvkit::reflect::DescriptorKind;
use spirvkit::{Content, Quoted};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Buffers")]
pub(super) struct BufferFlags {
    /// Bind a file's bytes, a .npy array, a .png as an image, or a .json scene for ray queries. SLOT is a name,
    /// SET.BINDING, SET.BINDING.ELEMENT, memory.N for the device address (N + 1) << 32, or in.X or out.X for a location
    /// or a built-in
    #[arg(long, value_name = "SLOT=FILE", value_parser = OsStringValueParser::new().try_map(place_and_path))]
    bind: Vec<(String, PathBuf)>,
    /// The bytes of the push constants
    #[arg(long, value_name = "FILE")]
    push: Option<PathBuf>,
    /// A JSON object of paths and values, each as for --set
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Set a part of a buffer or an input by name, such as lights.count=3, weights=[1,2] or results.length=64
    #[arg(long, value_name = "PATH=JSON", value_parser = path_and_json)]
    set: Vec<(String, String)>,
}

/// What is not a list, an object or a number is a string, so that `nan` and `0xff` need no quotes.
fn path_and_json(text: &str) -> Result<(String, String)> {
    let (path, value) = text.split_once('=').context("expected PATH=JSON")?;
    let is_json = value.trim_start().starts_with(['[', '{', '"']) || value.trim().parse::<u64>().is_ok();
    Ok((path.to_owned(), if is_json { value.to_owned() } else { Value::from(value.trim()).to_string() }))
}

/// The bytes at each slot.
pub(super) type Buffers = BTreeMap<Slot, Buffer>;

/// What the flags have put in the slots.
#[derive(Default)]
pub(super) struct Loaded {
    pub buffers: Buffers,
    /// The file that each slot's bytes have come from as they are.
    pub files: Vec<(Slot, PathBuf)>,
    /// The header of the last `.npy` file for each slot.
    pub headers: BTreeMap<Slot, Header>,
    /// The push constants again, but with all bits set in the bytes that nothing has given a value.
    push_twin: Vec<u8>,
}

impl BufferFlags {
    pub(super) fn load(&self, shader: Shader<'_>) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        let push = |path: &PathBuf| Transfer {
            slot: Slot::PushConstants,
            named: shader.at(Slot::PushConstants),
            path: path.clone(),
        };
        for transfer in self.bind.iter().map(|it| shader.transfer(it)).chain(self.push.iter().map(push).map(Ok)) {
            let transfer = transfer?;
            let file = Buffer::read(&transfer.path)?;
            loaded.bind(shader, &transfer, file).with_context(|| format!("cannot use {}", transfer.path.display()))?;
        }
        for path in &self.values {
            let bytes = files::read(path)?;
            let entries =
                Named::entries(&bytes[spirvkit::bom_length(&bytes)..]).map_err(|error| match Content::of(&bytes) {
                    Content::Foreign(what) => anyhow!("{} is not JSON but {what}", path.display()),
                    _ => anyhow!("{} is not a JSON object in UTF-8: {error}", path.display()),
                })?;
            entries.iter().try_for_each(|(path, json)| loaded.set(&shader.find(path)?, json))?;
        }
        self.set.iter().try_for_each(|(path, json)| loaded.set(&shader.find(path)?, json))?;
        Ok(loaded)
    }
}

impl Loaded {
    fn bind(&mut self, shader: Shader<'_>, Transfer { slot, named, path }: &Transfer<'_>, file: Buffer) -> Result<()> {
        ensure!(!files::has_extension(path, "npz"), "it is an archive of arrays; save one with `numpy.save`");
        if files::has_extension(path, "json") {
            let is_scene = |set, binding| {
                let mut declared = shader
                    .reflection
                    .bindings()
                    .iter()
                    .filter(|it| (it.set.unwrap_or(0), it.binding) == (set, Some(binding)));
                declared.any(|it| it.kind == DescriptorKind::AccelerationStructure)
            };
            let suits = matches!(*slot, Slot::Descriptor { set, binding, .. } if is_scene(set, binding));
            ensure!(
                suits || matches!(slot, Slot::Memory(_)),
                "JSON is bound only as a scene for ray queries; use --values"
            );
            self.buffers.insert(*slot, bytemuck::cast_slice(scenes::parse(&file)?.words()).to_vec().into());
        } else if npy::is_npy(&file) || files::has_extension(path, "npy") {
            self.bind_array(*slot, named.as_ref(), &file)?;
        } else if let Some(part) = named.as_ref().filter(|named| !named.is_whole()) {
            self.change(part, |buffer| Ok(part.set_bytes(&file, buffer)?))?;
        } else {
            if *slot == Slot::PushConstants {
                self.push_twin = file.to_vec();
            }
            self.buffers.insert(*slot, file);
            self.files.push((*slot, path.clone()));
        }
        Ok(())
    }

    /// Puts the scalars of a `.npy` file where the layout has them. An image or plain memory takes them as they are.
    fn bind_array(&mut self, slot: Slot, named: Option<&Named<'_>>, file: &[u8]) -> Result<()> {
        let (header, data) = Header::parse(file)?;
        if let Some(named) = named {
            let wanted = Header::of(&named.dense_array(0)?);
            if !header.suits(&wanted) {
                let path = Quoted(named.path().as_bytes());
                let given = header.type_name();
                let wanted = wanted.type_name();
                bail!("it holds {given}, but {path} holds {wanted}; save it after `astype` or `view`");
            }
            if named.is_whole() {
                self.buffers.remove(&slot);
            }
            self.change(named, |buffer| Ok(named.set_dense(data, buffer)?))?;
        } else {
            self.buffers.insert(slot, data.to_vec().into());
        }
        self.headers.insert(slot, header);
        Ok(())
    }

    fn set(&mut self, named: &Named<'_>, json: &str) -> Result<()> {
        self.change(named, |buffer| Ok(named.set_json(json, buffer)?))
    }

    /// Lets `write` change the buffer of `named`.
    fn change(&mut self, named: &Named<'_>, write: impl Fn(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let mut bytes = self.buffers.remove(&named.slot()).map(Buffer::into_vec).unwrap_or_default();
        write(&mut bytes)?;
        if named.slot() == Slot::PushConstants {
            self.push_twin.resize(bytes.len(), u8::MAX);
            write(&mut self.push_twin)?;
        }
        self.buffers.insert(named.slot(), bytes.into());
        Ok(())
    }

    /// A warning for each member of the push constants that the shader reads, and that has been given no value at all.
    pub(super) fn unset_push_constants(&self, shader: Shader<'_>) -> Vec<Finding> {
        let (Some(bytes), Some(block)) = (self.buffers.get(&Slot::PushConstants), shader.at(Slot::PushConstants))
        else {
            return Vec::new();
        };
        let is_unset = |offset: usize| self.push_twin.get(offset).is_some_and(|&twin| twin != bytes[offset]);
        let (mut pending, mut warnings) = (vec![block], Vec::new());
        while let Some(part) = pending.pop() {
            let members = part.members();
            let span = part.span(bytes.len()).unwrap_or_default();
            if members.is_empty() && span.clone().all(is_unset) {
                warnings.extend(shader.program.unset_push_constant(span, part.path()));
            } else if warnings.len() + pending.len() < bytes.len() && span.clone().any(is_unset) {
                pending.extend(members.into_iter().rev());
            }
        }
        warnings
    }
}
