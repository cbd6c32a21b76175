//! What a run prints and dumps.

use super::buffers::{Buffers, Loaded};
use super::pictures::is_png;
use super::slots::{Shader, Transfer, place_and_path};
use crate::files;
use crate::json::Escaped;
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use serde_json::Value;
use spirvkit::exec::npy::Header;
use spirvkit::exec::{Glimpse, Named, Slot};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// How many elements of an array, and how many scalars in all, are printed unless they are asked for.
const GLIMPSE_ELEMENTS: u64 = 64;
const GLIMPSE_SCALARS: u64 = 2048;

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub(super) struct OutputFlags {
    /// Write a buffer, a part of one, an image or an output as the shader left it: as bytes, to a .npy as an array, or
    /// to a .png as a picture. SLOT is as for --bind
    #[arg(long, value_name = "SLOT=FILE", value_parser = OsStringValueParser::new().try_map(place_and_path))]
    dump: Vec<(String, PathBuf)>,
    /// Print a part of a buffer or an output as JSON, such as y or y[10:20] [default, without --dump: the start of each
    /// buffer that the shader writes]
    #[arg(long, value_name = "PATH")]
    pub print: Vec<String>,
}

/// The dumps and the parts to print, found before the run.
pub(super) struct Outputs<'r> {
    dumps: Vec<Transfer<'r>>,
    printed: Vec<Named<'r>>,
    is_default: bool,
}

impl OutputFlags {
    pub(super) fn resolve<'r>(&self, shader: Shader<'r>) -> Result<Outputs<'r>> {
        let dumps: Vec<_> = self.dump.iter().map(|dump| shader.transfer(dump)).collect::<Result<_>>()?;
        for (named, path) in dumps.iter().filter_map(|dump| Some((dump.named.as_ref()?, &dump.path))) {
            if files::has_extension(path, "npy") {
                named.dense_array(0).with_context(|| format!("cannot make {}", path.display()))?;
            }
        }
        let printed = self.print.iter().map(|path| shader.find(path)).collect::<Result<_>>()?;
        Ok(Outputs { dumps, printed, is_default: self.print.is_empty() && self.dump.is_empty() })
    }
}

impl Transfer<'_> {
    /// Whether it is all the bytes of its slot, as they are or as a picture.
    fn is_plain(&self) -> bool {
        is_png(&self.path)
            || !files::has_extension(&self.path, "npy") && self.named.as_ref().is_none_or(Named::is_whole)
    }
}

impl<'r> Outputs<'r> {
    /// Each slot that is wanted after the run, with its file. A printed one has an empty path.
    pub(super) fn wanted(&self) -> Vec<(Slot, PathBuf)> {
        let printed = self.printed.iter().map(|named| (named.slot(), PathBuf::new()));
        self.dumps.iter().map(|dump| (dump.slot, dump.path.clone())).chain(printed).collect()
    }

    /// The dumps that [`save`](Self::save) leaves to the code for images.
    pub(super) fn plain_dumps(&self) -> Vec<(Slot, PathBuf)> {
        self.dumps.iter().filter(|dump| dump.is_plain()).map(|dump| (dump.slot, dump.path.clone())).collect()
    }

    /// Fails unless all that is wanted is bound, and laid out as its name says rather than as an image.
    pub(super) fn admit(&self, buffers: &Buffers, is_image: impl Fn(Slot) -> bool) -> Result<()> {
        if let Some((slot, _)) = self.wanted().iter().find(|(slot, _)| !buffers.contains_key(slot)) {
            bail!("cannot show {slot}, since nothing is bound there");
        }
        let by_name = self.dumps.iter().filter(|dump| !dump.is_plain()).flat_map(|dump| &dump.named);
        for slot in by_name.chain(&self.printed).map(Named::slot) {
            ensure!(!is_image(slot), "cannot show {slot} as numbers, since it is a picture in this run");
        }
        Ok(())
    }

    /// Writes the dumps of arrays and of parts.
    pub(super) fn save(&self, loaded: &Loaded) -> Result<()> {
        for Transfer { slot, named, path } in self.dumps.iter().filter(|dump| !dump.is_plain()) {
            let buffer = &loaded.buffers[slot][..];
            if let Some(part) = named.as_ref().filter(|_| !files::has_extension(path, "npy")) {
                files::write_binary(path, &buffer[part.span(buffer.len())?])?;
                continue;
            }
            let dense = named.as_ref().map(|named| named.get_dense(buffer)).transpose()?;
            let data = dense.as_deref().unwrap_or(buffer);
            let declared =
                named.as_ref().map(|named| named.dense_array(buffer.len())).transpose()?.map(|it| Header::of(&it));
            // An array that has come from a file goes back in the same shape.
            let fits = |given: &&Header| {
                given.bytes() == data.len() as u64 && declared.as_ref().is_none_or(|it| it.suits(given))
            };
            let header = loaded
                .headers
                .get(slot)
                .filter(fits)
                .cloned()
                .or(declared)
                .unwrap_or_else(|| Header::of_bytes(data.len()));
            files::write(path, |out| header.write(out).and_then(|()| out.write_all(data)))?;
        }
        Ok(())
    }

    /// Prints an object with a line for each part that is asked for, or by default for each buffer that is written.
    pub(super) fn print(&self, shader: Shader<'r>, buffers: &Buffers) -> Result<()> {
        let mut glimpse = Glimpse::ALL;
        let mut parts = self.printed.clone();
        if self.is_default {
            (glimpse.longest, glimpse.scalars) = (GLIMPSE_ELEMENTS, GLIMPSE_SCALARS);
            let written = buffers.keys().filter(|&&slot| shader.program.writes(slot));
            parts.extend(written.filter_map(|&slot| Named::at(shader.reflection, slot)));
        }
        if parts.is_empty() {
            return Ok(());
        }
        files::write(Path::new("-"), |out| {
            let mut out = Escaped(BufWriter::new(out));
            for (position, part) in parts.iter().enumerate() {
                write!(out, "{}\n  {}: ", if position == 0 { "{" } else { "," }, Value::from(part.path()))?;
                part.write_json(&buffers[&part.slot()], &mut glimpse, &mut out)?;
            }
            writeln!(out, "\n}}")?;
            out.flush()
        })
    }
}
