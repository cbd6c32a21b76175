//! What a command has found in its shaders.

use crate::binding::Bound;
use crate::pipeline::Stage;
use crate::{DeviceError, Pipeline, Result, ShaderModule};
use spirvkit_core::{Diagnostic, Quoted, Severity};
use spirvkit_exec::{Error, Finding, Slot};
use std::fmt;

/// The most resources that one incident names.
const MAX_NAMES: usize = 16;

/// One faulty place in a shader, with the command in which it was met.
///
/// See the [example of `Outcome`](crate::Outcome).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Incident {
    /// What the first invocation to meet it did.
    pub diagnostic: Diagnostic,
    /// How often it was met.
    pub count: u64,
    /// The invocation that the diagnostic tells of, as a trace takes it.
    pub invocation: Option<[u32; 3]>,
    /// The module that the diagnostic's places are in.
    pub module: ShaderModule,
    /// The debug name of the pipeline.
    pub pipeline: Option<String>,
    /// The command with its label, as in `the dispatch "sort" of 4x1x1 workgroups`.
    pub command: String,
    /// The debug names of the resource that it is about, or else of all that the shader uses.
    pub resources: Vec<(Slot, String)>,
}

impl Incident {
    /// Where it happened, as in `in the draw "sky" of the pipeline "main", where binding 0.1 is "stars"`.
    pub fn context(&self) -> String {
        let quoted = |name: &str| Quoted(name.as_bytes()).to_string();
        let pipeline = self.pipeline.as_ref().map_or(String::new(), |it| format!(" of the pipeline {}", quoted(it)));
        let resources: Vec<_> =
            self.resources.iter().map(|(slot, name)| format!("{slot} is {}", quoted(name))).collect();
        let separator = if resources.is_empty() { "" } else { ", where " };
        format!("in {}{pipeline}{separator}{}", self.command, resources.join(", "))
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.diagnostic, self.context())
    }
}

/// What came of a dispatch or a draw.
///
/// ```
/// # use spirvkit_device::{Buffer, DescriptorSet, Device, Dispatch, Pipeline, ShaderModule};
/// # let module = ShaderModule::parse(&std::fs::read("shaders/saxpy.comp.spv")?)?;
/// # let pipeline = Pipeline::compute(&module, &Default::default())?;
/// let (x, y) = (Buffer::new(4)?, Buffer::new(8)?);
/// x.name().set("too short");
/// let set = DescriptorSet::new().with(0, &x).with(1, &y);
/// let mut dispatch = Dispatch::new(&pipeline, [1, 1, 1]);
/// dispatch.resources.sets = vec![(0, &set)];
///
/// let outcome = Device::new().dispatch(&dispatch)?;
/// assert_eq!(outcome.incidents[0].diagnostic.rule.name, "run.out-of-bounds");
/// assert!(outcome.incidents[0].context().ends_with(r#"where binding 0.0 is "too short""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "it may hold the faults of a shader"]
#[non_exhaustive]
pub struct Outcome {
    /// The faults and the warnings, once for each place.
    pub incidents: Vec<Incident>,
    /// Whether the command stopped before its end, as it does in an endless loop.
    pub was_stopped: bool,
    /// The samples that have passed all tests, which is what an occlusion query counts.
    pub samples_passed: u64,
}

impl Outcome {
    /// Itself, unless an incident is an error.
    ///
    /// # Errors
    ///
    /// [`DeviceError::Faults`], with all the incidents.
    pub fn into_result(self) -> Result<Self> {
        match self.incidents.iter().any(|incident| incident.diagnostic.severity == Severity::Error) {
            true => Err(DeviceError::Faults(self.incidents)),
            false => Ok(self),
        }
    }
}

/// One shader of a command, as an incident describes it.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub pipeline: &'a Pipeline,
    pub stage: &'a Stage,
    pub bound: &'a Bound<'a>,
    pub command: &'a (dyn Fn() -> String + Sync),
}

impl Scene<'_> {
    /// Adds the limit that has stopped the shader to `outcome`, or fails if it has not started.
    pub(crate) fn record_failure(&self, error: Error, outcome: &mut Outcome) -> Result<()> {
        let Error::Fault(diagnostics) = error else { return Err(DeviceError::of(&self.stage.module, error)) };
        self.record(&diagnostics.list.into_iter().map(Finding::from).collect::<Vec<_>>(), outcome);
        Ok(())
    }

    /// Adds what the shader has found to `outcome`.
    pub(crate) fn record(&self, findings: &[Finding], outcome: &mut Outcome) {
        outcome.was_stopped |= findings.iter().any(Finding::has_stopped_the_run);
        outcome.incidents.extend(findings.iter().map(|finding| {
            let is_concerned = |(slot, _): &(Slot, String)| finding.slot.is_none_or(|own| own == *slot);
            Incident {
                diagnostic: finding.diagnostic.clone(),
                count: finding.count,
                invocation: finding.invocation,
                module: self.stage.module.clone(),
                pipeline: self.pipeline.name().get(),
                command: (self.command)(),
                resources: self.bound.names().filter(is_concerned).take(MAX_NAMES).collect(),
            }
        }));
    }
}

/// A command's label with a space before it, or nothing if it is empty.
pub(crate) fn spaced_label(label: &str) -> String {
    if label.is_empty() { String::new() } else { format!(" {}", Quoted(label.as_bytes())) }
}
