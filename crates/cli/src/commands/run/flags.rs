//! The flags of `run` that become the executor's options.

use super::triple;
use anyhow::{Context, Result, bail};
use spirvkit::Module;
use spirvkit::exec::{Limits, Options, RuleFilter};
use spirvkit::specialization::SpecValues;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

#[derive(clap::Args)]
pub(super) struct OptionFlags {
    /// The entry point [default: the only one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialisation constant, by its id or its name
    #[arg(long, value_name = "ID=VALUE", value_parser = assignment)]
    spec: Vec<(String, String)>,
    /// The invocations in a subgroup: a power of two from 4 to 128
    #[arg(long, value_name = "N", default_value_t = Options::default().subgroup_size)]
    subgroup_size: u32,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    trace: TraceFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

// `test` has these too.
#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub(crate) struct CheckFlags {
    /// Do not look for undefined behaviour. Reads outside a buffer give zero, and such writes are dropped
    #[arg(long)]
    fast: bool,
    /// Do not report a rule, such as run.data-race, for all variables or for one
    #[arg(long, value_name = "RULE[:VARIABLE]")]
    allow: Vec<RuleFilter>,
    /// Make a rule's warnings errors
    #[arg(long, value_name = "RULE[:VARIABLE]")]
    deny: Vec<RuleFilter>,
    /// Give accesses outside a buffer or an image the meaning of robustBufferAccess2, so that they are only warnings
    #[arg(long)]
    robust: bool,
    /// Report each instruction that makes a NaN or an infinity
    #[arg(long, conflicts_with = "fast")]
    nan: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Traces and profiles")]
struct TraceFlags {
    /// Print the assignments, calls, branches and barriers of the invocation with this global id
    #[arg(long, value_name = "X,Y,Z", value_parser = |text: &str| triple(text, 0))]
    trace: Option<[u32; 3]>,
    /// Trace only the writes and reads of these variables or members
    #[arg(long, value_name = "NAME", requires = "trace", value_delimiter = ',')]
    trace_variable: Vec<String>,
    /// Trace only these lines of the source, as in 12 or 10-20
    #[arg(long, value_name = "LINES", requires = "trace", value_delimiter = ',', value_parser = lines)]
    trace_line: Vec<RangeInclusive<u32>>,
    /// Trace only these functions, and what they call
    #[arg(long, value_name = "NAME", requires = "trace", value_delimiter = ',')]
    trace_function: Vec<String>,
    /// Trace each instruction with its value instead
    #[arg(long, requires = "trace", conflicts_with = "trace_variable")]
    trace_instructions: bool,
    /// Print how many instructions each source line has executed, and how much of its subgroups was idle
    #[arg(long)]
    profile: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The steps that the invocations which run together may take
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// The invocations of the dispatch
    #[arg(long, value_name = "N", default_value_t = Limits::default().invocations)]
    max_invocations: u64,
    /// The memory for the shader's own variables and values
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory)]
    max_memory: u64,
    /// The size of the shader with every call inlined, in scalar operations
    #[arg(long, value_name = "N", default_value_t = Limits::default().operations)]
    max_operations: u64,
}

fn assignment(text: &str) -> Result<(String, String)> {
    let (constant, value) = text.split_once('=').context("expected ID=VALUE or NAME=VALUE")?;
    Ok((constant.trim().to_owned(), value.to_owned()))
}

fn lines(text: &str) -> Result<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Ok(first.trim().parse()?..=last.trim().parse()?)
}

/// The `SpecId` that `constant` is, or that the constant of this name has.
fn spec_id(module: &Module<'_>, constant: &str) -> Result<u32> {
    let named = || module.spec_ids().filter_map(|(id, it)| Some((id, String::from_utf8_lossy(module.name(it)?))));
    let Some(id) = constant.parse().ok().or_else(|| named().find(|(_, name)| name == constant).map(|it| it.0)) else {
        let names: Vec<_> = named().take(20).map(|(id, name)| format!("{name:?} ({id})")).collect();
        bail!("the module has no specialisation constant {constant:?}; those with names are [{}]", names.join(", "));
    };
    Ok(id)
}

impl CheckFlags {
    pub(crate) fn apply(&self, options: &mut Options) {
        options.checked = !self.fast;
        options.allow = self.allow.clone();
        options.deny = self.deny.clone();
        options.robust = self.robust;
        options.nan = self.nan;
    }
}

impl OptionFlags {
    pub(super) fn options(&self, module: &Module<'_>) -> Result<Options> {
        let Self { checks, trace, limits, .. } = self;
        let mut options = Options::default();
        options.entry = self.entry.clone();
        for (constant, value) in &self.spec {
            options.constants = SpecValues::with(options.constants, spec_id(module, constant)?, value.as_str());
        }
        options.subgroup_size = self.subgroup_size;
        options.threads = self.jobs;
        checks.apply(&mut options);
        options.trace = trace.trace;
        options.trace_filter.variables = trace.trace_variable.clone();
        options.trace_filter.lines = trace.trace_line.clone();
        options.trace_filter.functions = trace.trace_function.clone();
        options.trace_filter.every_value = trace.trace_instructions;
        options.profile = trace.profile;
        options.limits.steps = limits.max_steps;
        options.limits.invocations = limits.max_invocations;
        options.limits.memory = limits.max_memory;
        options.limits.operations = limits.max_operations;
        Ok(options)
    }
}
