//! The passes of one call, read from its flags.

use crate::dialect;
use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches};
use spirvkit::opt::{Dialect, Step, ValuedPass, read_config};
use std::ffi::OsString;

/// What the parser gives for a flag without a value. No argument can hold it.
const NO_VALUE: &str = "\0";

/// The steps in the order of the command line, which a derived parser would lose.
pub(super) struct Passes(pub Vec<Step>);

fn name_of(step: &'static Step) -> &'static str {
    step.flag().trim_start_matches('-')
}

/// The flags of the levels, and of each pass that `is_wanted`, even if it is only there to be refused.
fn flags(is_wanted: impl Fn(&str) -> bool + Copy) -> impl Iterator<Item = Arg> {
    let flag = |name| Arg::new(name).help_heading("Passes").action(ArgAction::Append).default_missing_value(NO_VALUE);
    let with_optional_value = |arg: Arg| arg.num_args(0..=1).require_equals(true);
    let takes_value = |step: &&'static Step| ValuedPass::all().iter().any(|pass| pass.name == name_of(step));
    let steps = Step::all().iter().filter(move |step| !step.flag().starts_with("--") || is_wanted(name_of(step)));
    let plain = steps.filter(move |step| !takes_value(step)).map(move |step| {
        let arg = flag(name_of(step)).help(step.summary()).num_args(0);
        // To the parser, `-Os` is `-O` and then `-s`.
        match name_of(step) {
            "O" => arg.short('O').help("Optimise for speed; -Os optimises for size, and -Oconfig=FILE reads flags"),
            "Os" => arg.short('s').hide(true),
            name => arg.long(name),
        }
    });
    let valued = ValuedPass::all().iter().filter(move |pass| is_wanted(pass.name)).map(move |pass| {
        let arg = flag(pass.name).long(pass.name).help(pass.summary).value_name(pass.value_name);
        if Step::named(pass.name).is_some() { with_optional_value(arg) } else { arg }
    });
    let absent = Step::absent().filter(move |name| is_wanted(name));
    plain.chain(valued).chain(absent.map(move |name| with_optional_value(flag(name).long(name).hide(true))))
}

/// Makes `command` a parser that will hear of no other passes than those named in `arguments`.
///
/// Declaring every pass takes longer than optimising a small module. Help and suggestions need them all, so a command
/// line that this parser refuses must be read again by a whole one.
pub(crate) fn with_named_passes(command: clap::Command, arguments: &[OsString]) -> clap::Command {
    let long_flags = arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix("--")?.split('=').next());
    let names: Vec<&str> = long_flags.collect();
    command.args(flags(|name| names.contains(&name)))
}

impl clap::Args for Passes {
    fn augment_args(command: clap::Command) -> clap::Command {
        let has_passes = command.get_arguments().any(|arg| arg.get_id() == "O");
        if has_passes { command } else { command.args(flags(|_| true)) }
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut chosen: Vec<(usize, String)> = Vec::new();
        for arg in flags(|name| matches.try_contains_id(name).unwrap_or(false)) {
            let name = arg.get_id().as_str();
            let dashes = if arg.get_long().is_some() { "--" } else { "-" };
            let values = matches.get_many::<String>(name).into_iter().flatten();
            for (position, value) in matches.indices_of(name).into_iter().flatten().zip(values) {
                let value = if value == NO_VALUE { String::new() } else { format!("={value}") };
                chosen.push((position, format!("{dashes}{name}{value}")));
            }
        }
        for size in matches.indices_of("Os").into_iter().flatten() {
            let speed =
                chosen.iter().position(|(position, flag)| flag == "-O" && (*position..position + 3).contains(&size));
            let refuse = || clap::Error::raw(ErrorKind::UnknownArgument, "there is no -s; did you mean -Os?");
            chosen.remove(speed.ok_or_else(refuse)?);
        }
        chosen.sort_unstable();
        let dialect = if dialect::is_old_name() { Dialect::SpirvOpt } else { Dialect::Spirvkit };
        let steps = chosen.iter().map(|(_, flag)| Step::parse(flag, dialect)).collect::<Result<_, _>>();
        steps.map(Self).map_err(|refusal| clap::Error::raw(ErrorKind::InvalidValue, format!("{refusal}\n")))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

/// Puts the flags of its file in the place of each `-Oconfig=FILE` among the arguments of `opt`.
pub(crate) fn expand_configs(mut arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.to_str().and_then(|text| text.strip_prefix("-Oconfig=")) {
            Some(path) => expanded.extend(read_config(path.as_ref())?.into_iter().map(OsString::from)),
            None if argument == "--" => expanded.extend(std::iter::once(argument).chain(&mut arguments)),
            None if argument == "-Oconfig" => anyhow::bail!("give the file after `=`, as in -Oconfig=passes.txt"),
            None => expanded.push(argument),
        }
    }
    Ok(expanded)
}
