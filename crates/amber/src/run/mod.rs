//! Carries out a script on a device.

mod draws;
mod expectations;
mod resources;

use crate::compile::Placed;
use crate::problem::{Problem, Result, Span, quoted};
use crate::script::{Action, Attached, Command, Script, Stage};
use crate::{PictureMismatch, TestOptions, TestRun, Verdict, files, parse, rules};
use draws::Canvas;
use resources::Storage;
use spirvkit_core::{Content, Place, Severity, printable};
use spirvkit_device::{DescriptorSet, Device, DeviceError, Dispatch, Outcome, Pipeline, Resources, ShaderModule};
use spirvkit_exec::{Observer, Options};
use spirvkit_report::{Finding, Report, Site};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// The most findings in a report, and the most expectations that have pictures.
const MAX_FINDINGS: usize = 50;
const MAX_MISMATCHES: usize = 4;
/// The most lines of output that are kept.
const MAX_OUTPUT: usize = 100_000;
/// Push constants past the end of their buffer are zeros up to this byte.
const PUSH_CONSTANT_BYTES: usize = 256;

/// Keeps what shaders say.
#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Log {
    fn add(&self, line: &str) {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match lines.len() {
            ..MAX_OUTPUT => lines.push(printable(line)),
            MAX_OUTPUT => lines.push(format!("... and more than the limit of {MAX_OUTPUT} lines")),
            _ => {}
        }
    }
}

impl Observer for Log {
    fn print(&self, message: &str) {
        message.lines().for_each(|line| self.add(line));
    }

    fn trace(&self, place: Place, value: &str) {
        self.add(&format!("instruction {}: {value}", place.instruction));
    }
}

/// What has been found so far.
#[derive(Default)]
struct Findings {
    report: Report,
    mismatches: Vec<PictureMismatch>,
    /// The commands whose expectation has failed, by where they start, so that a repeated one is reported once.
    failed: BTreeSet<usize>,
    /// The shader, the place and the rule of each fault that has been reported.
    faults: BTreeSet<(usize, Option<Place>, &'static str)>,
}

impl Findings {
    /// Whether another finding would be reported. There is always room for the first error, which decides the verdict.
    fn has_room(&self, severity: Severity) -> bool {
        self.report.findings.len() < MAX_FINDINGS || severity == Severity::Error && self.report.is_valid()
    }

    fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if self.has_room(finding.severity) {
                self.report.findings.push(finding);
            } else {
                self.report.omitted += 1;
            }
        }
    }
}

/// Why a script cannot go on.
enum Stop {
    Problem(Box<Problem>),
    /// The reason is among the findings.
    Reported,
}

impl From<Box<Problem>> for Stop {
    fn from(problem: Box<Problem>) -> Self {
        Self::Problem(problem)
    }
}

/// A pipeline of the script on the device.
struct Prepared {
    pipeline: Pipeline,
    sets: BTreeMap<u32, DescriptorSet>,
    canvas: Canvas,
}

struct Runner<'a> {
    script: &'a Script,
    text: &'a str,
    name: &'a str,
    options: &'a TestOptions,
    device: Device,
    storage: Vec<Storage>,
    modules: Vec<Option<ShaderModule>>,
    pipelines: Vec<Prepared>,
    /// The targets that have no data of their own, and that no command has had a chance to write.
    blank: BTreeSet<usize>,
    findings: &'a mut Findings,
}

pub(crate) fn run(path: &Path, bytes: &[u8], options: &TestOptions) -> TestRun {
    let (text, name, log) = (files::plain_text(bytes), path.to_string_lossy(), Arc::new(Log::default()));
    let (mut findings, mut warnings, mut pictures) = (Findings::default(), Vec::new(), Vec::new());
    let script = match Content::of(bytes) {
        Content::Foreign(what) if !text.trim_start().starts_with(parse::HEADER) => {
            Err(Problem::syntax(0..0, format!("this is no script but {what}")))
        }
        _ => parse::parse(&text, path.parent().unwrap_or(Path::new("")), options, &mut warnings),
    };
    findings.extend(warnings.iter().map(|warning| warning.finding(&text)));
    let ended = script.map_err(Stop::Problem).and_then(|script| {
        let storage = script.buffers.iter().map(Storage::new).collect::<Result<_>>()?;
        let (device, modules) = (Device::with_observer(log.clone()), vec![None; script.shaders.len()]);
        let (script, text, name, findings) = (&script, &text, &name, &mut findings);
        let blank = (0..script.buffers.len()).filter(|&index| script.buffers[index].starts_blank()).collect();
        let mut runner =
            Runner { script, text, name, options, device, storage, modules, pipelines: Vec::new(), blank, findings };
        let ended = runner.run();
        let targets =
            script.buffers.iter().zip(&runner.storage).filter(|(buffer, _)| buffer.is_target && options.keeps_pictures);
        pictures.extend(targets.filter_map(|(buffer, storage)| Some((buffer.name.clone(), storage.picture(buffer)?))));
        ended
    });
    if let Err(Stop::Problem(problem)) = ended {
        findings.extend([problem.finding(&text)]);
    }
    let Findings { mut report, mismatches, .. } = findings;
    report.file = name.into_owned();
    report.findings.sort_by_key(|finding| finding.severity);
    let mut errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let verdict = match report.is_valid() {
        true => Verdict::Passed,
        false if errors.all(|error| error.rule.name.ends_with(".unsupported")) => Verdict::Unsupported,
        false => Verdict::Failed,
    };
    let output = std::mem::take(&mut *log.0.lock().unwrap_or_else(PoisonError::into_inner));
    TestRun { verdict, report, mismatches, pictures, output }
}

impl<'a> Runner<'a> {
    fn run(&mut self) -> Result<(), Stop> {
        // A buffer has its address only while it exists.
        let _addressed = self.give_addresses()?;
        for declared in &self.script.pipelines {
            let prepared = Prepared {
                pipeline: self.prepare(declared)?,
                sets: self.sets(declared)?,
                canvas: self.canvas(declared)?,
            };
            prepared.pipeline.name().set(&declared.name);
            self.pipelines.push(prepared);
        }
        // Memory is touched only now, so that a script which cannot run is refused at once.
        for (storage, declared) in self.storage.iter().zip(&self.script.buffers) {
            storage.fill(declared).map_err(|error| Problem::of_device(declared.span.clone(), &error))?;
        }
        for (count, commands) in &self.script.commands {
            (0..*count).flat_map(|_| commands).try_for_each(|command| self.carry_out(command))?;
        }
        Ok(())
    }

    fn placed(&self, shader: usize) -> Placed<'a> {
        Placed { shader: &self.script.shaders[shader], script_name: self.name, script: self.text }
    }

    /// The module of a shader, and how a pipeline runs it.
    fn stage(&mut self, attached: &Attached) -> Result<(ShaderModule, Options), Stop> {
        let module = match self.modules[attached.shader].clone() {
            Some(module) => module,
            None => self.placed(attached.shader).compile(self.options).map_err(|findings| {
                self.findings.extend(findings);
                Stop::Reported
            })?,
        };
        self.modules[attached.shader] = Some(module.clone());
        let mut options = self.options.shaders.clone();
        options.entry = Some(attached.entry.clone());
        options.constants = attached.constants.known_to(module.module());
        options.subgroup_size = attached.subgroup_size.unwrap_or(options.subgroup_size);
        Ok((module, options))
    }

    fn prepare(&mut self, declared: &crate::script::Pipeline) -> Result<Pipeline, Stop> {
        let first = &declared.shaders[&if declared.is_compute { Stage::Compute } else { Stage::Vertex }];
        let (module, options) = self.stage(first)?;
        let fragment = declared.shaders.get(&Stage::Fragment).map(|attached| self.stage(attached)).transpose()?;
        let pipeline = match declared.is_compute {
            true => Pipeline::compute(&module, &options),
            false => {
                Pipeline::graphics((&module, &options), fragment.as_ref().map(|(module, options)| (module, options)))
            }
        };
        pipeline.map_err(|error| self.refusal(if declared.is_compute { &first.span } else { &declared.span }, &error))
    }

    fn shader_of(&self, module: &ShaderModule) -> Option<usize> {
        self.modules.iter().position(|own| own.as_ref() == Some(module))
    }

    /// Stops the script because the device has refused what the line at `span` asks for.
    fn refusal(&mut self, span: &Span, error: &DeviceError) -> Stop {
        if let DeviceError::Module(Some(module), diagnostics) = error
            && let Some(shader) = self.shader_of(module)
        {
            let findings = self.placed(shader).findings(module, diagnostics);
            self.findings.extend(findings);
            return Stop::Reported;
        }
        Problem::of_device(span.clone(), error).into()
    }

    /// Reports the faults of the `RUN` at `span`.
    fn record(&mut self, span: &Span, outcome: Result<Outcome, DeviceError>) -> Result<(), Stop> {
        let outcome = outcome.map_err(|error| self.refusal(span, &error))?;
        for incident in outcome.incidents {
            let (Some(shader), diagnostic) = (self.shader_of(&incident.module), &incident.diagnostic) else { continue };
            if self.findings.faults.insert((shader, diagnostic.place, diagnostic.rule.name)) {
                let mut counted = spirvkit_exec::Finding::from(diagnostic.clone());
                counted.count = incident.count;
                let mut findings = self.placed(shader).findings(&incident.module, &counted.to_diagnostic().into());
                let site = Site::in_text(self.text.as_bytes(), span.clone());
                findings.iter_mut().for_each(|finding| finding.related.push((site.clone(), incident.context())));
                self.findings.extend(findings);
            }
        }
        if outcome.was_stopped { Err(Stop::Reported) } else { Ok(()) }
    }

    /// Gives `job` the resources of a pipeline.
    fn with_resources<R>(&self, pipeline: usize, job: impl FnOnce(&Prepared, Resources<'_>) -> R) -> R {
        let (prepared, pushed) = (&self.pipelines[pipeline], self.script.pipelines[pipeline].push_constants);
        let mut bytes = pushed.map_or_else(Vec::new, |buffer| self.storage[buffer].bytes.to_vec());
        if pushed.is_some() {
            bytes.resize(bytes.len().max(PUSH_CONSTANT_BYTES), 0);
        }
        let mut resources = Resources::default();
        resources.sets = prepared.sets.iter().map(|(&number, set)| (number, set)).collect();
        resources.push_constants = &bytes;
        job(prepared, resources)
    }

    fn carry_out(&mut self, Command { span, action }: &Command) -> Result<(), Stop> {
        match *action {
            _ if self.blank.is_empty() => {}
            Action::Dispatch { pipeline, .. } | Action::Draw { pipeline, .. } | Action::Clear { pipeline } => {
                self.script.pipelines[pipeline].reachable_buffers().for_each(|buffer| _ = self.blank.remove(&buffer));
            }
            Action::Copy { to, .. } => _ = self.blank.remove(&to),
            Action::SetClear { .. } | Action::Expect { .. } => {}
        }
        match *action {
            Action::Dispatch { pipeline, groups, first_group } => {
                let outcome = self.with_resources(pipeline, |prepared, resources| {
                    let mut dispatch = Dispatch::new(&prepared.pipeline, groups);
                    dispatch.first_group = first_group;
                    dispatch.resources = resources;
                    self.device.dispatch(&dispatch)
                });
                self.record(span, outcome)
            }
            Action::Draw { pipeline, ref shape } => self.record(span, self.draw(pipeline, shape)),
            Action::SetClear { pipeline, value } => {
                self.pipelines[pipeline].canvas.set_clear(value);
                Ok(())
            }
            Action::Clear { pipeline } => {
                self.pipelines[pipeline].canvas.clear(&self.device).map_err(|error| self.refusal(span, &error))
            }
            Action::Copy { from, to } => self.copy(span, from, to),
            Action::Expect { buffer, ref expectation } => Ok(self.expect(span, buffer, expectation)?),
        }
    }

    fn copy(&mut self, span: &Span, from: usize, to: usize) -> Result<(), Stop> {
        let (source, destination) = (&self.script.buffers[from], &self.script.buffers[to]);
        if self.storage[from].bytes.size() != self.storage[to].bytes.size() {
            let [from, to] = [(source, from), (destination, to)].map(|(buffer, index)| {
                format!("{} has {} bytes", quoted(&buffer.name), self.storage[index].bytes.size())
            });
            return Err(Problem::new(&rules::COMMAND, span.clone(), format!("{from}, and {to}")).into());
        }
        let copied = self.device.copy_buffer(&self.storage[from].bytes.whole(), &self.storage[to].bytes.whole());
        copied.map_err(|error| self.refusal(span, &error))
    }
}
