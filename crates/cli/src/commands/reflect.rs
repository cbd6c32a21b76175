use super::Outcome;
use crate::{files, input};
use anyhow::{Context, Result, bail, ensure};
use serde_json::to_writer_pretty;
use spirvkit::reflect::{Conflicts, Pipeline, Reflection, Stage, rust_modules};
use spirvkit::report::Source;
use spirvkit::specialization::{Assignment, SpecError, SpecValues, Specialization};
use spirvkit::{Quoted, Target, printable};
use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// As much as a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;

type Out<'a> = BufWriter<&'a mut dyn Write>;

#[derive(clap::Args)]
pub(crate) struct Reflect {
    /// The modules: binaries, hex streams or assembly
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Give a specialisation constant a value, which is read as its type
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Assignment>,
    /// Merge into a pipeline even if there is only one module
    #[arg(long)]
    pipeline: bool,
    /// Merge only the entry points with this name; may be repeated
    #[arg(long, value_name = "NAME")]
    entry: Vec<String>,
    /// Where to write the result
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Tables for people
    #[value(alias = "human")]
    Table,
    /// Everything, for programs
    Json,
    /// #[repr(C)] structs for the blocks
    Rust,
}

impl Reflect {
    pub(crate) fn run(self) -> Result<Outcome> {
        let bytes: Vec<Vec<u8>> = self.files.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
        let load = |(path, bytes): (&PathBuf, _)| input::load(path, bytes, Target::default());
        let Some(sources) = input::all_or_show(self.files.iter().zip(bytes.iter().map(Vec::as_slice)).map(load)) else {
            return Ok(Outcome::BadInput);
        };
        let constants = self.specialise(&sources)?;
        let reflect = |(source, constants): (&Source, _)| Reflection::new(constants).map_err(|why| source.report(&why));
        let Some(reflections) = input::all_or_show(sources.iter().zip(&constants).map(reflect)) else {
            return Ok(Outcome::BadInput);
        };
        // Rust structs have no use for a layout, so their modules need not fit together.
        let is_merged = self.pipeline || !self.entry.is_empty() || (sources.len() > 1 && self.format != Format::Rust);
        if !is_merged {
            return self.write(&sources, &reflections, None);
        }
        let (owners, stages): (Vec<&Source>, Vec<Stage>) = self.stages(&sources, &reflections)?.into_iter().unzip();
        match Pipeline::new(stages) {
            Ok(pipeline) => self.write(&sources, &reflections, Some(&pipeline)),
            Err(conflicts) => Ok(show_conflicts(&conflicts, &owners)),
        }
    }

    /// Each module takes the values for the ids that it has, and every id must be in one of them.
    fn specialise<'m>(&self, sources: &'m [Source<'_>]) -> Result<Vec<Specialization<'m>>> {
        let values: SpecValues = self.spec.iter().cloned().collect();
        let known: BTreeSet<u32> =
            sources.iter().flat_map(|source| source.module().spec_ids()).map(|(id, _)| id).collect();
        if let Some(id) = values.ids().find(|id| !known.contains(id)) {
            bail!(SpecError::UnknownId { id, known: known.into_iter().collect() });
        }
        let specialise = |source: &'m Source| {
            Specialization::new(source.module(), &values.known_to(source.module())).context(source.name().to_owned())
        };
        sources.iter().map(specialise).collect()
    }

    fn stages<'a, 'm>(
        &self,
        sources: &'a [Source<'a>],
        reflections: &'a [Reflection<'m>],
    ) -> Result<Vec<(&'a Source<'a>, Stage<'a, 'm>)>> {
        let all = sources
            .iter()
            .zip(reflections)
            .flat_map(|(source, reflection)| reflection.stages().map(move |stage| (source, stage)));
        let is_called = |stage: &Stage, name: &String| stage.entry.name == name.as_str();
        let is_chosen = |stage: &Stage| self.entry.is_empty() || self.entry.iter().any(|name| is_called(stage, name));
        let stages: Vec<_> = all.filter(|(_, stage)| is_chosen(stage)).collect();
        for name in &self.entry {
            ensure!(
                stages.iter().any(|(_, stage)| is_called(stage, name)),
                "no entry point is called {}",
                Quoted(name.as_bytes())
            );
        }
        Ok(stages)
    }

    fn write(&self, sources: &[Source], reflections: &[Reflection], pipeline: Option<&Pipeline>) -> Result<Outcome> {
        let modules = || sources.iter().zip(reflections);
        match (self.format, pipeline) {
            (Format::Table, None) => self.print(|out| write!(out, "{}", reflections[0])),
            (Format::Table, Some(pipeline)) => self.print(|out| {
                modules().try_for_each(|(source, table)| writeln!(out, "# {}\n\n{table}", printable(source.name())))?;
                write!(out, "# together\n\n{pipeline}")
            }),
            (Format::Json, None) => self.print_json(|out| to_writer_pretty(out, &reflections[0].as_json())),
            (Format::Json, Some(pipeline)) => {
                let modules = Vec::from_iter(modules().map(|(source, reflection)| (source.name(), reflection)));
                self.print_json(|out| to_writer_pretty(out, &pipeline.as_json_with(&modules)))
            }
            (Format::Rust, _) => {
                let texts =
                    modules().map(|(source, reflection)| reflection.to_rust().map_err(|why| source.report(&why)));
                let Some(texts) = input::all_or_show(texts) else { return Ok(Outcome::BadInput) };
                let stems = sources.iter().map(|source| Path::new(source.name()).file_stem()?.to_str());
                let named = stems.map(Option::unwrap_or_default).zip(texts.iter().map(String::as_str));
                let text = if texts.len() == 1 { texts.concat() } else { rust_modules(named) };
                self.print(|out| out.write_all(text.as_bytes()))
            }
        }
    }

    fn print_json(&self, produce: impl FnOnce(&mut Out) -> serde_json::Result<()>) -> Result<Outcome> {
        self.print(|out| produce(out).map_err(io::Error::from).and_then(|()| writeln!(out)))
    }

    fn print(&self, produce: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<Outcome> {
        files::write(&self.output, |out| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
            produce(&mut out).and_then(|()| out.flush())
        })?;
        Ok(Outcome::Success)
    }
}

/// `owners` has the source of each stage.
fn show_conflicts(conflicts: &Conflicts, owners: &[&Source]) -> Outcome {
    const MOST_SHOWN: usize = 20;
    let sides = conflicts.0.iter().map(|conflict| {
        let other = conflict.other.as_ref().map(|(stage, related)| (owners[*stage], related));
        (owners[conflict.stage], &conflict.diagnostic, other)
    });
    input::show_conflicts(sides, MOST_SHOWN)
}
