use super::spec_ids::SpecIds;
use crate::batch::{self, Batch, Extensions, Failure, Threads};
use crate::json::Escaped;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Context, Result, ensure};
use serde_json::to_writer_pretty;
use spirvkit::reflect::{
    HostLanguage, HostOptions, Pipeline, Reflection, Stage, StageConflict, host_code, requirements_of,
    requirements_table,
};
use spirvkit::report::Source;
use spirvkit::specialization::{Assignment, SpecValues, Specialization};
use spirvkit::{Quoted, Target, printable};
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// As much as a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;
const MOST_CONFLICTS_SHOWN: usize = 20;

type Out<'a> = BufWriter<&'a mut dyn Write>;

#[derive(clap::Args)]
pub(crate) struct Reflect {
    /// The modules: binaries, hex streams or assembly. A folder stands for the .spv files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Give a specialisation constant a value, which is read as its type
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Assignment>,
    /// Merge into a pipeline even if there is only one module, or a folder
    #[arg(long)]
    pipeline: bool,
    /// Merge only the entry points with this name; may be repeated
    #[arg(long, value_name = "NAME")]
    entry: Vec<String>,
    /// With --format rust, derive bytemuck's Pod and Zeroable
    #[arg(long)]
    bytemuck: bool,
    /// With --format c, start each name with this
    #[arg(long, value_name = "WORD")]
    prefix: Option<String>,
    /// Where to write the result. A folder, as in out/, gets a file for each module, and nothing is merged
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Tables for people
    #[value(alias = "human")]
    Table,
    /// Everything, for programs
    Json,
    /// #[repr(C)] structs for the blocks, and constants for the bindings
    Rust,
    /// The same as a header for C and C++
    C,
}

impl Reflect {
    pub(crate) fn run(self) -> Result<Outcome> {
        ensure!(!self.bytemuck || self.format == Format::Rust, "--bytemuck needs --format rust");
        ensure!(self.prefix.is_none() || self.format == Format::C, "--prefix needs --format c");
        let values: SpecValues = self.spec.iter().cloned().collect();
        let asks_for_pipeline = self.pipeline || !self.entry.is_empty();
        let has_folder = self.paths.iter().chain([&self.output]).any(|path| batch::is_folder(path));
        if !asks_for_pipeline && (has_folder || self.paths.len() == 1) {
            self.reflect_each(&values)
        } else {
            // Host code has no use for a layout, so its modules need not fit together.
            self.reflect_together(&values, asks_for_pipeline || !matches!(self.format, Format::Rust | Format::C))
        }
    }

    /// Writes a result for each module.
    fn reflect_each(&self, values: &SpecValues) -> Result<Outcome> {
        let output = match self.format {
            Format::Table => "txt",
            Format::Json => "json",
            Format::Rust => "rs",
            Format::C => "h",
        };
        let mut batch = Batch::plan(&self.paths, &self.output, Extensions { input: "spv", output })?;
        let mut ids = SpecIds::wanting(values.ids());
        if !ids.are_all_found() {
            let has_modules = batch.survey(Target::default(), |module| {
                ids.add(module);
                if ids.are_all_found() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            if has_modules {
                ids.check()?;
            }
        }
        batch.run(self.threads, |task, bytes| {
            let source = input::load(&task.input, bytes, Target::default())?;
            let reflection = Reflection::new(&specialise(&source, values)?).map_err(|why| source.report(&why))?;
            let written = match self.format {
                Format::Table => print(&task.output, |out| write!(out, "{reflection}")),
                Format::Json => print_json(&task.output, |out| to_writer_pretty(out, &reflection.as_json())),
                Format::Rust | Format::C => {
                    let text = host_code(&[("", &reflection)], &self.host_options())
                        .map_err(|why| source.report(&why.diagnostics))?;
                    print(&task.output, |out| out.write_all(text.as_bytes()))
                }
            };
            written.map_err(Failure::from)
        })
    }

    /// Writes one result for all the modules. If they are `merged`, they must make a pipeline.
    fn reflect_together(&self, values: &SpecValues, merged: bool) -> Result<Outcome> {
        let paths: Vec<PathBuf> =
            self.paths.iter().flat_map(|path| files::files_at(path, "spv")).collect::<Result<_>>()?;
        let bytes: Vec<Vec<u8>> = paths.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
        let sources = paths.iter().zip(&bytes).map(|(path, bytes)| input::load(path, bytes, Target::default()));
        let Some(sources) = input::all_or_show(sources) else { return Ok(Outcome::BadInput) };
        let mut ids = SpecIds::wanting(values.ids());
        sources.iter().for_each(|source| ids.add(source.module()));
        ids.check()?;
        let constants: Vec<_> = sources.iter().map(|source| specialise(source, values)).collect::<Result<_>>()?;
        let reflect = |(source, constants): (&Source, _)| Reflection::new(constants).map_err(|why| source.report(&why));
        let Some(reflections) = input::all_or_show(sources.iter().zip(&constants).map(reflect)) else {
            return Ok(Outcome::BadInput);
        };
        if !merged {
            return self.write_host_code(&sources, &reflections);
        }
        let (owners, stages): (Vec<&Source>, Vec<Stage>) = self.stages(&sources, &reflections)?.into_iter().unzip();
        match Pipeline::new(stages) {
            Ok(pipeline) => {
                show_conflicts(&pipeline.warnings, &owners);
                self.write_pipeline(&sources, &reflections, &pipeline)
            }
            Err(conflicts) => Ok(show_conflicts(&conflicts.0, &owners)),
        }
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

    fn write_pipeline(&self, sources: &[Source], reflections: &[Reflection], pipeline: &Pipeline) -> Result<Outcome> {
        let modules = Vec::from_iter(sources.iter().map(Source::name).zip(reflections));
        match self.format {
            Format::Table => print(&self.output, |out| {
                modules.iter().try_for_each(|(name, table)| writeln!(out, "# {}\n\n{table}", printable(name)))?;
                write!(out, "# together\n\n{pipeline}\n{}", requirements_table(&requirements_of(reflections)))
            })?,
            Format::Json => print_json(&self.output, |out| to_writer_pretty(out, &pipeline.as_json_with(&modules)))?,
            Format::Rust | Format::C => return self.write_host_code(sources, reflections),
        }
        Ok(Outcome::Success)
    }

    fn host_options(&self) -> HostOptions {
        let mut options = HostOptions::default();
        options.language = if self.format == Format::C { HostLanguage::C } else { HostLanguage::Rust };
        options.bytemuck = self.bytemuck;
        options.prefix = self.prefix.clone().unwrap_or_default();
        options
    }

    fn write_host_code(&self, sources: &[Source], reflections: &[Reflection]) -> Result<Outcome> {
        let stems = sources.iter().map(|source| Path::new(source.name()).file_stem()?.to_str());
        let modules = Vec::from_iter(stems.map(Option::unwrap_or_default).zip(reflections));
        match host_code(&modules, &self.host_options()) {
            Ok(text) => print(&self.output, |out| out.write_all(text.as_bytes())).map(|()| Outcome::Success),
            Err(error) => Ok(input::show(&sources[error.module].report(&error.diagnostics))),
        }
    }
}

/// A module takes the values for the ids that it has.
fn specialise<'m>(source: &'m Source<'_>, values: &SpecValues) -> Result<Specialization<'m>> {
    Specialization::new(source.module(), &values.known_to(source.module())).context(source.name().to_owned())
}

fn print_json(path: &Path, produce: impl FnOnce(Escaped<&mut Out>) -> serde_json::Result<()>) -> Result<()> {
    print(path, |out| produce(Escaped(out)).map_err(io::Error::from).and_then(|()| writeln!(out)))
}

fn print(path: &Path, produce: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    files::write(path, |out| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        produce(&mut out).and_then(|()| out.flush())
    })
}

/// `owners` has the source of each stage.
fn show_conflicts(conflicts: &[StageConflict], owners: &[&Source]) -> Outcome {
    let sides = conflicts.iter().map(|conflict| {
        let other = conflict.other.as_ref().map(|(stage, related)| (owners[*stage], related));
        (owners[conflict.stage], &conflict.diagnostic, other)
    });
    input::show_conflicts(sides, MOST_CONFLICTS_SHOWN)
}
