mod tables;

use crate::batch::{Threads, is_folder};
use crate::json::Escaped;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value, json};
use spirvkit::Target;
use spirvkit::inspect::stats::{Measure, ModuleStats, StatsError};
use spirvkit::report::Report;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Stats {
    /// A module, or a folder of .spv files
    #[arg(value_name = "PATH", default_value = "-")]
    path: PathBuf,
    /// Another build of it, to compare with. Files are paired by their paths, and entry points by name and stage
    #[arg(value_name = "AFTER")]
    after: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Tables for people
    #[value(alias = "human")]
    Table,
    /// Every figure of every entry point, for programs
    Json,
}

/// The figures of a module or a folder.
struct Build {
    /// Each module's path within the folder, which is empty for a lone module.
    modules: Vec<(String, ModuleStats)>,
    is_folder: bool,
    /// Whether every module could be measured.
    is_whole: bool,
}

impl Stats {
    pub(crate) fn run(self) -> Result<Outcome> {
        let paths = [Some(&self.path), self.after.as_ref()].into_iter().flatten();
        let builds = paths.map(|path| self.measure(path)).collect::<Result<Vec<Build>>>()?;
        ensure!(builds.iter().all(|it| it.is_folder == builds[0].is_folder), "compare two modules or two folders");
        if builds.iter().all(|build| !build.modules.is_empty()) {
            match (self.format, &builds[..]) {
                (Format::Table, [before, after]) => files::print(tables::comparison(before, after))?,
                (Format::Table, _) => files::print(tables::build(&builds[0]))?,
                (Format::Json, [before, after]) => {
                    print_json(&json!({"before": before.to_json(), "after": after.to_json()}))?
                }
                (Format::Json, _) => print_json(&builds[0].to_json())?,
            };
        }
        Ok(if builds.iter().all(|build| build.is_whole) { Outcome::Success } else { Outcome::BadInput })
    }

    fn measure(&self, root: &Path) -> Result<Build> {
        let paths = files::files_at(root, "spv").into_iter().collect::<Result<Vec<PathBuf>>>()?;
        let mut build = Build { modules: Vec::new(), is_folder: is_folder(root), is_whole: true };
        let mut names = paths.iter().map(|path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned());
        self.threads.map_in_order(
            &paths,
            true,
            |buffer, path| measure_file(buffer, path),
            |results| {
                for (result, name) in results.into_iter().zip(&mut names) {
                    match result? {
                        Ok(stats) => build.modules.push((name, stats)),
                        Err(report) => {
                            input::show(&report);
                            build.is_whole = false;
                        }
                    }
                }
                Ok(())
            },
        )?;
        Ok(build)
    }
}

fn measure_file(buffer: &mut Vec<u8>, path: &Path) -> Result<Result<ModuleStats, Report>> {
    files::read_into(path, buffer)?;
    let source = match input::load(path, buffer, Target::default()) {
        Ok(source) => source,
        Err(report) => return Ok(Err(report)),
    };
    match ModuleStats::new(source.module()) {
        Ok(stats) => Ok(Ok(stats)),
        Err(StatsError::Reflection(errors)) => Ok(Err(source.report(&errors))),
        Err(error) => bail!("{}: {error}", path.display()),
    }
}

impl Build {
    fn to_json(&self) -> Value {
        let modules = self.modules.iter().map(|(file, stats)| {
            let entry_points = stats.entry_points.iter().map(|entry| {
                let mut fields = Map::from_iter([
                    ("name".into(), json!(entry.name)),
                    ("stage".into(), json!(entry.stage.to_string())),
                ]);
                fields.extend(Measure::ALL.iter().map(|&it| (it.name().to_owned(), json!(entry.measures[it]))));
                Value::Object(fields)
            });
            let entry_points: Vec<Value> = entry_points.collect();
            json!({"file": file, "bytes": stats.bytes, "debug_bytes": stats.debug_bytes, "entry_points": entry_points})
        });
        json!({"modules": modules.collect::<Vec<Value>>()})
    }
}

fn print_json(value: &Value) -> Result<Outcome> {
    let mut text = Vec::new();
    serde_json::to_writer_pretty(Escaped(&mut text), value)?;
    text.push(b'\n');
    files::print(text)
}
