//! The tests by which `reduce` tells whether a candidate is still interesting.

use anyhow::{Context, Result, bail, ensure};
use spirvkit::compare::{self, rules_broken};
use spirvkit::validate::{self, Validate};
use spirvkit::{Diagnostic, Module, Quoted, Rule, Severity, exec};
use std::ffi::OsString;
use std::process::{Command, Stdio};

/// How many sets of made-up inputs are tried, to find one on which the module breaks a rule of the executor.
const SEEDS: u64 = 32;

pub(super) enum Test {
    /// A command succeeds.
    Command(Launcher),
    /// The validator reports a rule or a VUID, and no error of a rule that the first module did not break.
    Validator { wanted: String, options: validate::Options, tolerated: Vec<&'static Rule> },
    /// The executor reports a rule on made-up inputs, and none that the first module did not break.
    MadeUpRun { rule: &'static Rule, options: compare::Options, tolerated: Vec<&'static Rule> },
    /// `spirvkit run` reports a rule on the user's inputs.
    GivenRun { rule: &'static Rule, launcher: Launcher },
}

/// Runs a program on each candidate.
pub(super) struct Launcher {
    program: OsString,
    arguments: Vec<OsString>,
    folder: tempfile::TempDir,
}

impl Launcher {
    fn new(program: OsString, arguments: Vec<OsString>) -> Result<Self> {
        Ok(Self { program, arguments, folder: tempfile::tempdir().context("cannot make a temporary folder")? })
    }

    /// Whether the program succeeds, and its messages if `stderr` is piped.
    fn run(&self, candidate: &Module<'_>, stderr: Stdio) -> Result<(bool, Vec<u8>)> {
        let path = self.folder.path().join("candidate.spv");
        std::fs::write(&path, bytemuck::cast_slice(candidate.words())).context("cannot write a candidate")?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr);
        let output = command
            .env_remove("CLICOLOR_FORCE")
            .output()
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        Ok((output.status.success(), output.stderr))
    }
}

impl Test {
    /// The test for `rule`, with any `arguments` as flags for `run`; or without a rule, the command `arguments`.
    pub(super) fn new(
        rule: Option<&str>,
        arguments: &[OsString],
        module: &Module<'_>,
        mut options: validate::Options,
    ) -> Result<Self> {
        let Some(wanted) = rule else {
            let (program, arguments) = arguments.split_first().context("give a command after `--`, or --rule")?;
            return Launcher::new(program.clone(), arguments.to_vec()).map(Self::Command);
        };
        if let Some(&rule) = exec::RULES.iter().find(|rule| rule.name == wanted) {
            if !arguments.is_empty() {
                let arguments = ["run".into()].into_iter().chain(arguments.iter().cloned()).collect();
                return Ok(Self::GivenRun {
                    rule,
                    launcher: Launcher::new(std::env::current_exe()?.into(), arguments)?,
                });
            }
            let mut options = compare::Options::default();
            let mut tolerated = rules_broken(module, &options);
            while options.seed + 1 < SEEDS && !tolerated.contains(&rule) {
                options.seed += 1;
                tolerated = rules_broken(module, &options);
            }
            return Ok(Self::MadeUpRun { rule, options, tolerated });
        }
        let mut known = validate::rules().chain(spirvkit::binary_rules::RULES.iter().copied());
        if !wanted.starts_with("VUID-") && !known.any(|rule| rule.name == wanted) {
            bail!(
                "neither validate nor run has the rule {}; `spirvkit explain --all` lists them",
                Quoted(wanted.as_bytes())
            );
        }
        ensure!(arguments.is_empty(), "a rule of validate takes no command");
        options.max_diagnostics = options.max_diagnostics.max(1000);
        let tolerated = diagnostics(module, options).iter().map(|diagnostic| diagnostic.rule).collect();
        Ok(Self::Validator { wanted: wanted.to_owned(), options, tolerated })
    }

    /// Whether it is about an invalid module.
    pub(super) fn is_of_validity(&self) -> bool {
        matches!(self, Self::Validator { .. })
    }

    /// Whether it starts a process, beside which saving a module costs little.
    pub(super) fn is_slow(&self) -> bool {
        matches!(self, Self::Command(_) | Self::GivenRun { .. })
    }

    pub(super) fn passes(&self, candidate: &Module<'_>) -> Result<bool> {
        Ok(match self {
            Self::Command(launcher) => launcher.run(candidate, Stdio::null())?.0,
            Self::Validator { wanted, options, tolerated } => {
                let found = diagnostics(candidate, *options);
                let is_wanted = |it: &Diagnostic| it.rule.name == *wanted || it.vuid.as_ref() == Some(wanted);
                found.iter().any(is_wanted)
                    && found.iter().all(|it| it.severity != Severity::Error || tolerated.contains(&it.rule))
            }
            Self::MadeUpRun { rule, options, tolerated } => {
                let broken = rules_broken(candidate, options);
                broken.contains(rule) && broken.iter().all(|rule| tolerated.contains(rule))
            }
            Self::GivenRun { rule, launcher } => {
                let (_, messages) = launcher.run(candidate, Stdio::piped())?;
                let heads = ["error", "warning"].map(|severity| format!("{severity}[{}]", rule.name));
                String::from_utf8_lossy(&messages).lines().any(|line| heads.iter().any(|head| line.starts_with(head)))
            }
        })
    }

    /// Says that the first module does not pass.
    pub(super) fn why_not(&self) -> String {
        match self {
            Self::Command(_) => {
                "the command does not exit with 0 for this module, so there is nothing to keep".to_owned()
            }
            Self::Validator { wanted, options, .. } => {
                format!("it does not break {} for {}", Quoted(wanted.as_bytes()), options.target)
            }
            Self::MadeUpRun { rule, .. } => {
                format!(
                    "it does not break {} on made-up inputs; give the flags for `spirvkit run` after `--`",
                    rule.name
                )
            }
            Self::GivenRun { rule, .. } => format!("`spirvkit run` does not report {} with these flags", rule.name),
        }
    }
}

fn diagnostics(module: &Module<'_>, options: validate::Options) -> Vec<Diagnostic> {
    module.validate(options).unwrap_or_else(|errors| errors).list
}
