//! What the binary does when it is called by the name of one of the tools of SPIRV-Tools.

use crate::commands::{Command, assemble, disassemble, link, optimize, validate};
use crate::dialect;
use crate::files::print;
use crate::outcome::{ExitStatuses, Outcome};
use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, FromArgMatches};
use spirvkit::Target;
use std::ffi::OsString;
use std::path::Path;

/// A tool of SPIRV-Tools, and the subcommand that does its job.
pub(crate) struct OldName {
    name: &'static str,
    /// Declares the subcommand's arguments.
    declare: fn(clap::Command) -> clap::Command,
    read: fn(&ArgMatches) -> Result<Command, clap::Error>,
    /// The flags that make the subcommand's defaults the tool's.
    implied: &'static [&'static str],
    /// The exit status for a bad input. Some of the tools exit with their negative result code.
    bad_input: u8,
    /// Whether the tool skips an empty argument, and takes an empty value for the default.
    skips_empty: bool,
    /// The environments that `--version` lists.
    targets: &'static [Target],
}

macro_rules! old_names {
    ($($name:ident => $module:ident::$command:ident $implied:expr, $status:expr, $empty:expr, $targets:expr;)*) => {
        const OLD_NAMES: &[OldName] = &[$(OldName {
            name: dialect::$name,
            declare: $module::$command::augment_args,
            read: |matches| $module::$command::from_arg_matches(matches).map(Command::$command),
            implied: &$implied,
            bad_input: $status,
            skips_empty: $empty,
            targets: $targets,
        }),*];
    };
}

old_names! {
    SPIRV_VAL => validate::Validate ["--like-spirv-val", "--quiet"], 1, false, Target::ALL;
    SPIRV_AS => assemble::Assemble [], 251, true, &[Target::SPV_1_6];
    SPIRV_DIS => disassemble::Disassemble [], 252, true, &[Target::SPV_1_6];
    SPIRV_LINK => link::Link ["--skip-validation"], 1, true, &[Target::SPV_1_6];
    SPIRV_OPT => optimize::Optimize ["--like-spirv-val"], 1, false, &[Target::SPV_1_6];
}

/// The exit status of every tool for a wrong call, or a file that cannot be read or written.
const BAD_CALL: u8 = 1;

impl OldName {
    /// The one by which this process was called, if any.
    pub(crate) fn of_process() -> Option<&'static Self> {
        let program = std::env::args_os().next()?;
        let name = Path::new(&program).file_name()?.to_str()?.to_ascii_lowercase();
        OLD_NAMES.iter().find(|old| old.name == name.strip_suffix(".exe").unwrap_or(&name))
    }

    pub(crate) fn statuses(&self) -> ExitStatuses {
        ExitStatuses { bad_input: self.bad_input, bad_call: BAD_CALL }
    }

    pub(crate) fn run(&self) -> Result<Outcome> {
        dialect::use_old_name();
        let given = std::env::args_os().skip(1);
        let given = match self.name {
            dialect::SPIRV_OPT => optimize::expand_configs(given)?,
            _ if self.skips_empty => without_empty(given),
            _ => given.collect(),
        };
        let blank = || clap::Command::new(self.name);
        let quick = (self.name == dialect::SPIRV_OPT).then(|| optimize::with_named_passes(blank(), &given));
        let command = quick.and_then(|parser| self.parse(parser, &given).ok());
        match command.map_or_else(|| self.parse(blank(), &given), Ok) {
            Ok(command) => command.run(),
            Err(stop) if stop.kind() == ErrorKind::DisplayVersion => print(self.version()),
            Err(stop) => {
                // There is nowhere left to say that it cannot be written.
                _ = stop.print();
                std::process::exit(if stop.use_stderr() { BAD_CALL.into() } else { 0 })
            }
        }
    }

    /// Declares the tool's flags on `parser`, and reads the arguments that were `given` with it.
    fn parse(&self, parser: clap::Command, given: &[OsString]) -> Result<Command, clap::Error> {
        let parser = (self.declare)(parser).version("").args_override_self(true);
        let arguments = std::iter::once(&self.name).chain(self.implied).map(OsString::from);
        let arguments = arguments.chain(translate(&parser, given.iter().cloned()));
        (self.read)(&parser.try_get_matches_from(arguments)?)
    }

    fn version(&self) -> String {
        let targets: Vec<String> = self.targets.iter().map(Target::description).collect();
        let heading = if targets.len() == 1 { "Target: " } else { "Targets:\n  " };
        format!("{}\n{heading}{}\n", spirvkit::spirv_tools_banner(), targets.join("\n  "))
    }
}

/// Drops each empty argument, such as a script's quoted variable that is not set, and the flag whose value it is.
fn without_empty(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut kept: Vec<OsString> = Vec::new();
    for argument in arguments {
        if argument.is_empty() {
            kept.pop_if(|last| last == "-o" || last == "--target-env");
        } else if argument != "--target-env=" {
            kept.push(argument);
        }
    }
    kept
}

/// Respells what only the tools take: `--switch=true`, `--switch=false`, and an environment's name with a suffix.
fn translate(parser: &clap::Command, mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let is_switch = |flag: &str| {
        parser.get_arguments().any(|arg| arg.get_long() == flag.strip_prefix("--") && !arg.get_action().takes_values())
    };
    let mut translated = Vec::new();
    while let Some(argument) = arguments.next() {
        let flag = argument.to_str().filter(|text| text.starts_with("--")).unwrap_or_default();
        match flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value))) {
            ("--", None) => translated.extend(std::iter::once(argument).chain(&mut arguments)),
            (flag @ "--target-env", value) => {
                let name = value.map(OsString::from).or_else(|| arguments.next());
                let target = name.as_ref().and_then(|name| Target::at_start_of(name.to_str()?));
                translated.push(flag.into());
                translated.extend(target.map(|target| target.name().into()).or(name));
            }
            (flag, Some("true")) if is_switch(flag) => translated.push(flag.into()),
            (flag, Some("false")) if is_switch(flag) => {}
            _ => translated.push(argument),
        }
    }
    translated
}
