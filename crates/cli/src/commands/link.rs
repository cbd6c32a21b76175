use super::validator_flags::ValidatorFlags;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, anyhow, bail};
use spirvkit::grammar::{Capability, Op, word};
use spirvkit::graph::link::{Input, LinkError, Options, link_to_words};
use spirvkit::report::{Report, Source};
use spirvkit::validate::Validate;
use spirvkit::{Diagnostic, Diagnostics, Module, Severity};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Link {
    /// The modules: binaries, hex streams or assembly
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    /// Keep the exports, so that the result can be linked again
    #[arg(long)]
    create_library: bool,
    /// Keep the imports that no input exports
    #[arg(long)]
    allow_partial_linkage: bool,
    /// Let a function's declarations differ in what their pointers point to, and cast at each call
    #[arg(long)]
    allow_pointer_mismatch: bool,
    /// Give the result the highest of the inputs' versions, which otherwise must be the same
    #[arg(long)]
    use_highest_version: bool,
    /// Check that the result defines no id twice, even with --skip-validation
    #[arg(long)]
    verify_ids: bool,
    /// Write the result without validating it
    #[arg(long)]
    skip_validation: bool,
    #[arg(long, hide = true)]
    fnvar_targets: Option<String>,
    #[arg(long, hide = true)]
    fnvar_architectures: Option<String>,
    #[arg(long, hide = true)]
    fnvar_capabilities: bool,
    #[command(flatten)]
    flags: ValidatorFlags,
}

const RESULT: &str = "the linked module";

impl Link {
    pub(crate) fn run(self) -> Result<Outcome> {
        let variants = [
            ("targets", self.fnvar_targets.is_some()),
            ("architectures", self.fnvar_architectures.is_some()),
            ("capabilities", self.fnvar_capabilities),
        ];
        if let Some((flag, _)) = variants.iter().find(|(_, is_given)| *is_given) {
            bail!("--fnvar-{flag} is not supported: spirvkit does not make modules of function variants");
        }
        let validation = self.flags.options();
        let bytes = self.files.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
        let load = || self.files.iter().zip(&bytes).map(|(path, bytes)| input::load(path, bytes, validation.target));
        let Some(sources) = input::all_or_show(load()) else { return Ok(Outcome::BadInput) };

        let inputs = Vec::from_iter(sources.iter().map(|it| Input { name: it.name(), module: it.module() }));
        let words = match link_to_words(&inputs, &self.options()) {
            Ok(words) => words,
            Err(LinkError::Conflicts(conflicts)) => {
                let sides = conflicts.iter().map(|conflict| {
                    let other = conflict.other.map(|other| &sources[other]).zip(conflict.related.as_ref());
                    (&sources[conflict.input], &conflict.diagnostic, other)
                });
                return Ok(input::show_conflicts(sides, validation.max_diagnostics));
            }
            Err(error) => {
                input::show_failure(&error.into());
                return Ok(Outcome::BadInput);
            }
        };
        let has_entry_point =
            |module: &Module<'_>| !module.entry_points().is_empty() || module.has_op(Op::GraphEntryPointARM);
        let loses_exports = !self.create_library && !inputs.iter().any(|input| has_entry_point(input.module));
        // The inputs' indexes make room for the result's, and are built again only if it is invalid.
        drop(sources);
        if let Err(report) = self.check(&words, load().flatten()) {
            input::show(&report);
            let what = if report.file == RESULT { "it".to_owned() } else { format!("{RESULT} is invalid too and") };
            input::show_failure(&anyhow!("{} is not valid, so {what} was not written", report.file));
            return Ok(Outcome::BadInput);
        }
        files::write_binary(&self.output, bytemuck::cast_slice(&words))?;
        if loses_exports {
            input::show_warning(&format!("{RESULT} has no entry point, and only --create-library keeps its exports"));
        }
        Ok(Outcome::Success)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.create_library = self.create_library;
        options.allow_partial_linkage = self.allow_partial_linkage;
        options.allow_pointer_mismatch = self.allow_pointer_mismatch;
        options.use_highest_version = self.use_highest_version;
        options
    }

    /// Fails if the result is invalid. The report is that of the first invalid input, if there is one.
    fn check<'a>(&self, words: &[u32], mut sources: impl Iterator<Item = Source<'a>>) -> Result<(), Report> {
        if self.skip_validation && !self.verify_ids {
            return Ok(());
        }
        // The reader refuses an id that is defined twice.
        let module = Module::from_words(words).map_err(|faults| Report::of_diagnostics(RESULT, &faults))?;
        let Some(errors) = (!self.skip_validation).then(|| self.errors_in(&module)).flatten() else { return Ok(()) };
        let of_input = sources.find_map(|source| Some(source.report(&self.errors_in(source.module())?)));
        Err(of_input.unwrap_or_else(|| Source::new(RESULT, module).report(&errors)))
    }

    /// Its errors, apart from declaring `Linkage`, which Vulkan forbids and every library does.
    fn errors_in(&self, module: &Module<'_>) -> Option<Diagnostics> {
        let mut options = self.flags.options();
        options.max_diagnostics = options.max_diagnostics.max(2);
        let mut errors = module.validate(options).err()?;
        let is_linkage = |diagnostic: &Diagnostic| {
            let inst = diagnostic.place.map(|place| module.inst(place.instruction));
            inst.is_some_and(|inst| {
                inst.op() == Op::Capability
                    && Capability(inst.word(word::Capability::CAPABILITY)) == Capability::Linkage
            })
        };
        errors.list.retain(|diagnostic| diagnostic.severity == Severity::Error && !is_linkage(diagnostic));
        (!errors.is_empty()).then_some(errors)
    }
}
