use super::Outcome;
use super::validator_flags::ValidatorFlags;
use crate::{files, input};
use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, ArgMatches};
use spirvkit::graph::passes::{self, BindingMove, EntrySelector, Preserve};
use spirvkit::graph::{Error, Graph};
use spirvkit::report::{Report, Source};
use spirvkit::specialization::{Assignment, SpecValues};
use spirvkit::validate::Validate;
use spirvkit::{Module, Quoted};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Optimize {
    /// The module: a binary, a hex stream or assembly
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// Keep unused variables that have a descriptor set or a binding
    #[arg(long)]
    preserve_bindings: bool,
    /// Keep unused variables that an entry point lists
    #[arg(long)]
    preserve_interface: bool,
    /// Keep unused specialisation constants when removing dead code
    #[arg(long)]
    preserve_spec_constants: bool,
    /// Validate neither the input nor the result
    #[arg(long)]
    skip_validation: bool,
    #[arg(short = 'O', hide = true, num_args = 0..=1, default_missing_value = "")]
    recipe: Option<String>,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    flags: ValidatorFlags,
}

type Pass = Box<dyn Fn(&mut Graph, Preserve) -> Result<(), Error>>;

/// Makes a pass of its flag's value.
type Reader = fn(&str) -> Result<Pass>;

/// The passes that take a value: the flag, the name of the value, the help and the reader.
#[rustfmt::skip]
const VALUED: &[(&str, &str, &str, Reader)] = &[
    ("set-spec-const-default-value", "ID:VALUE ...",
        "Set the defaults of specialisation constants, as in \"0:64 1:true\"", spec_defaults),
    ("keep-entry-point", "NAME[:STAGE]",
        "Remove every other entry point, as in main or main:Fragment", kept_entry_point),
    ("rename-entry-point", "NAME[:STAGE]=NEW",
        "Rename an entry point", renaming),
    ("remap-bindings", "SET[.BINDING]=SET[.BINDING],...",
        "Move descriptors and whole sets, all at once, as in 0.1=2.0,1=3", binding_moves),
];

fn spec_defaults(text: &str) -> Result<Pass> {
    let assignment = |item: &str| {
        let parsed = item.split_once(':').and_then(|(id, value)| Some(Assignment(id.parse().ok()?, value.into())));
        parsed.with_context(|| format!("{} is not ID:VALUE, as in 0:64", Quoted(item.as_bytes())))
    };
    let values: SpecValues = text.split_whitespace().map(assignment).collect::<Result<_>>()?;
    Ok(Box::new(move |graph, _| passes::set_spec_defaults(graph, &values)))
}

fn kept_entry_point(text: &str) -> Result<Pass> {
    let entry = EntrySelector::from(text);
    Ok(Box::new(move |graph, _| passes::keep_entry_point(graph, &entry)))
}

fn renaming(text: &str) -> Result<Pass> {
    let (old, new) = text.split_once('=').context("give the old name and the new, as in main=shade")?;
    let (entry, name) = (EntrySelector::from(old), new.to_owned());
    Ok(Box::new(move |graph, _| passes::rename_entry_point(graph, &entry, &name)))
}

fn binding_moves(text: &str) -> Result<Pass> {
    let numbers = |place: &str| place.trim().split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>();
    let read = |item: &str| {
        let (from, to) = item.split_once('=')?;
        match (&numbers(from)?[..], &numbers(to)?[..]) {
            (&[from], &[to]) => Some(BindingMove::Set(from, to)),
            (&[set, binding], &[new_set, new]) => Some(BindingMove::Binding((set, binding), (new_set, new))),
            _ => None,
        }
    };
    let explain = |item: &str| format!("{} is neither SET=SET nor SET.BINDING=SET.BINDING", Quoted(item.as_bytes()));
    let moves = text.split(',').map(|item| read(item).with_context(|| explain(item))).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |graph, _| passes::remap_bindings(graph, &moves)))
}

/// The passes of one call with their flags, in its order, which a derived parser would lose.
struct Passes(Vec<(&'static str, Pass)>);

impl clap::Args for Passes {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name, help| Arg::new(name).long(name).help(help).help_heading("Passes").action(ArgAction::Append);
        command
            .args(passes::ALL.iter().map(|pass| flag(pass.name, pass.summary).num_args(0).default_missing_value("")))
            .args(VALUED.iter().map(|&(name, value, help, _)| flag(name, help).value_name(value)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let mut chosen: Vec<(usize, &str, Pass)> = Vec::new();
        for pass in passes::ALL {
            chosen.extend(positions(pass.name).map(|position| (position, pass.name, Box::new(pass.run) as Pass)));
        }
        for &(name, _, _, read) in VALUED {
            let refuse = |why| clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("--{name}: {why}"));
            for (value, position) in matches.get_many::<String>(name).into_iter().flatten().zip(positions(name)) {
                chosen.push((position, name, read(value).map_err(refuse)?));
            }
        }
        chosen.sort_by_key(|&(position, ..)| position);
        Ok(Self(chosen.into_iter().map(|(_, name, pass)| (name, pass)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

impl Optimize {
    pub(crate) fn run(self) -> Result<Outcome> {
        if let Some(recipe) = &self.recipe {
            let flag = if recipe == "s" || recipe.starts_with("config") { recipe } else { "" };
            bail!("there is no -O{flag}: spirvkit has clean-up passes only, which `spirvkit opt --help` lists");
        }
        input::with_module(&self.file, self.flags.options().target, |source| {
            if let Some(report) = self.errors_in(source) {
                return Ok(input::show(&report));
            }
            let words = match self.transform(source.module(), self.passes.0.len()) {
                Ok(words) => words,
                Err((step, error)) if is_wrong_call(&error) => bail!("{step}: {error}"),
                Err((step, error)) => {
                    input::show_failure(&anyhow!("{step}: {error}"));
                    return Ok(Outcome::BadInput);
                }
            };
            if words != source.module().words()
                && let Some(report) = self.errors_in_result(source, &words)
            {
                input::show(&report);
                let blame = self.blame(source);
                input::show_failure(&anyhow!("the result is not valid, so it was not written: {blame}"));
                return Ok(Outcome::BadInput);
            }
            files::write(&self.output, |out| out.write_all(bytemuck::cast_slice(&words)))?;
            Ok(Outcome::Success)
        })
    }

    fn errors_in(&self, source: &Source<'_>) -> Option<Report> {
        let errors = (!self.skip_validation).then(|| source.module().validate(self.flags.options()).err())??;
        Some(source.report(&errors))
    }

    fn errors_in_result(&self, input: &Source<'_>, words: &[u32]) -> Option<Report> {
        let name = (!self.skip_validation).then(|| format!("the result for {}", input.name()))?;
        match Module::from_words(words) {
            Ok(module) => self.errors_in(&Source::new(&name, module)),
            Err(faults) => Some(Report::of_diagnostics(&name, &faults)),
        }
    }

    /// Names a pass that turns a valid module into an invalid one, and says how that can be.
    fn blame(&self, input: &Source<'_>) -> String {
        let is_valid_after = |count: &usize| {
            self.transform(input.module(), *count).is_ok_and(|words| self.errors_in_result(input, &words).is_none())
        };
        let last_valid = (1..self.passes.0.len()).rfind(is_valid_after).unwrap_or(0);
        let name = self.passes.0.get(last_valid).map_or("", |(name, _)| name);
        let cause = match name {
            "flatten-decorations" => "the input has this fault inside a decoration group, where validation misses it",
            "set-spec-const-default-value" | "freeze-spec-const" | "fold-spec-const-op-composite" => {
                "the input is not valid with these values of its specialisation constants"
            }
            "remap-bindings" => "the new places do not suit the input",
            _ => "either the input has a fault that validation misses, or this is a bug in spirvkit",
        };
        format!("the error appears with --{name}, so {cause}")
    }

    /// The words after the first `count` passes, or the step that failed.
    fn transform(&self, module: &Module<'_>, count: usize) -> Result<Vec<u32>, (String, Error)> {
        let preserve = Preserve {
            bindings: self.preserve_bindings,
            interface: self.preserve_interface,
            spec_constants: self.preserve_spec_constants,
        };
        let in_file = |error| (self.file.display().to_string(), error);
        let mut graph = Graph::new(module).map_err(in_file)?;
        for (name, pass) in &self.passes.0[..count] {
            pass(&mut graph, preserve).map_err(|error| (format!("--{name}"), error))?;
        }
        graph.to_words().map_err(in_file)
    }
}

fn is_wrong_call(error: &Error) -> bool {
    matches!(error, Error::Value(_) | Error::EntryPoint { .. } | Error::NameTaken(_) | Error::BindingClash { .. })
}
