use crate::{Finding, RuleFilter};
use spirvkit_core::Severity;
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::specialization::SpecValues;
use std::num::NonZero;
use std::ops::RangeInclusive;

/// How to prepare and run a shader.
///
/// ```
/// let mut options = spirvkit_exec::Options::fast();
/// options.entry = Some("blur".into());
/// options.subgroup_size = 64;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name of the entry point. It may be left out if the module has only one.
    pub entry: Option<String>,
    /// The stage of the entry point, where that tells it from others.
    pub stage: Option<ExecutionModel>,
    /// The values of specialisation constants.
    pub constants: SpecValues,
    /// Whether undefined behaviour is reported, as it is by default. Without that, a read out of bounds gives zero and
    /// such a write is dropped.
    pub checked: bool,
    /// The findings to drop.
    pub allow: Vec<RuleFilter>,
    /// The warnings to make errors.
    pub deny: Vec<RuleFilter>,
    /// Whether an access outside a buffer or an image is defined, as with `robustBufferAccess2` and
    /// `robustImageAccess2`. It is then only a warning.
    pub robust: bool,
    /// Whether that holds for images in any case, as with `robustImageAccess`.
    pub robust_images: bool,
    /// Whether checked mode also reports each instruction that makes a NaN or an infinity.
    pub nan: bool,
    /// A power of two from 4 to 128; 32 by default.
    pub subgroup_size: u32,
    /// The most threads to use; one for each processor by default. Reports are the same for any number.
    pub threads: Option<NonZero<usize>>,
    /// Whether workgroups that can see the order of each other's atomics run one after another. That order is then
    /// the same for two shaders that compute the same in different ways. It makes such shaders slower.
    pub fixed_order: bool,
    /// The global id of an invocation whose steps go to [`Observer::trace`](crate::Observer::trace).
    pub trace: Option<[u32; 3]>,
    /// What that trace shows.
    pub trace_filter: TraceFilter,
    /// Whether [`Observer::profile`](crate::Observer::profile) hears how often each instruction has run.
    pub profile: bool,
    /// The limits on work and memory.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            stage: None,
            constants: SpecValues::default(),
            checked: true,
            allow: Vec::new(),
            deny: Vec::new(),
            robust: false,
            robust_images: false,
            nan: false,
            subgroup_size: 32,
            threads: None,
            fixed_order: false,
            trace: None,
            trace_filter: TraceFilter::default(),
            profile: false,
            limits: Limits::default(),
        }
    }
}

impl Options {
    /// The defaults, without the checks for undefined behaviour.
    pub fn fast() -> Self {
        Self { checked: false, ..Self::default() }
    }

    /// `finding` as it is denied, or nothing if it is allowed.
    pub(crate) fn judge(&self, mut finding: Finding) -> Option<Finding> {
        if self.deny.iter().any(|filter| filter.matches(&finding)) {
            finding.diagnostic.severity = Severity::Error;
        }
        (!self.allow.iter().any(|filter| filter.matches(&finding))).then_some(finding)
    }
}

/// What a trace shows. A line must pass each list that is not empty.
///
/// ```
/// let mut options = spirvkit_exec::Options::default();
/// options.trace = Some([3, 0, 0]);
/// options.trace_filter.variables.push("sum".into());
/// options.trace_filter.lines.push(10..=20);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceFilter {
    /// Variables or members. With any, the trace also shows where they are read.
    pub variables: Vec<String>,
    /// Lines of the source.
    pub lines: Vec<RangeInclusive<u32>>,
    /// Functions, with all that they call.
    pub functions: Vec<String>,
    /// Whether to give the bare value of every instruction, in place of assignments, calls and branches.
    pub every_value: bool,
}

/// What keeps an endless loop or an absurd size from hanging the caller.
///
/// ```
/// let mut options = spirvkit_exec::Options::default();
/// options.limits.steps *= 10;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The steps that the invocations which run together may take; 50 million by default. A step is about one
    /// instruction on one scalar, in all of them at once. One on memory, an image or a subgroup counts once more
    /// for each further 32 invocations.
    pub steps: u64,
    /// The invocations of one dispatch; 2³² by default.
    pub invocations: u64,
    /// The bytes for the shader's own variables and values, on all threads; 1 GiB by default.
    pub memory: u64,
    /// The size of the code with every call inlined, in scalar operations; 4 million by default.
    pub operations: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 50_000_000, invocations: 1 << 32, memory: 1 << 30, operations: 4_000_000 }
    }
}
