//! Vertex and fragment shaders, batch by batch, for a caller that makes the invocations itself, as a rasteriser does.
//!
//! [`Program::bind`] checks the resources once. Each thread then takes a [`Shader`], and for each batch fills the
//! words that [`Interface::inputs`] lists, runs it, and reads those of [`Interface::outputs`]. Faults do not stop a
//! shader: [`Bound::take_findings`] has them at the end.
//!
//! ```
//! use spirvkit_core::{Module, grammar::BuiltIn};
//! use spirvkit_exec::shading::{Invocation, LaneSet};
//! use spirvkit_exec::{Bindings, Execute, Options, Slot};
//!
//! let module = Module::parse(include_bytes!("../../shaders/fullscreen.vert.spv"))?;
//! let program = module.prepare(&Options::default())?;
//! let position = program.interface().output(Slot::BuiltInOutput(BuiltIn::Position), 0).unwrap();
//! let mut x = [0; 32];
//! program.bind(&mut Bindings::new().read((0, 1), &[1.0f32, 1.0, 0.0, 0.0]), [1, 1], |bound| {
//!     bound.with_shader(1, &(), |shader| {
//!         // The only input is `VertexIndex`.
//!         shader.fill_input(0, 2);
//!         shader.run(&LaneSet::first(1), &|_| Invocation::at([2, 0]))?;
//!         shader.read_output(position, &mut x);
//!         Ok(())
//!     })?;
//!     bound.take_findings().to_result()
//! })?;
//! assert_eq!(f32::from_bits(x[0]), 3.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod lanes;
mod slices;

pub use crate::interface::{InputWord, Interface, OutputWord, Part, SAMPLE_POSITIONS};
pub use lanes::{Invocation, LaneSet};

use crate::batch::{Mask, Register, WIDTH};
use crate::bindings::SharedRegion;
use crate::machine::{Directory, Input};
use crate::monitor::{Breach, Cause};
use crate::site::Fault;
use crate::worker::{Outcome, Surroundings, Worker};
use crate::{Bindings, Error, Findings, Observer, Program, rules};
use lanes::Batches;
use slices::Slices;
use spirvkit_core::grammar::ExecutionModel;
use std::sync::{Mutex, PoisonError};

/// The most lanes in a batch.
pub const MAX_LANES: usize = crate::batch::MAX_LANES;
/// Inputs and outputs pass in whole chunks of this many lanes.
pub const CHUNK_LANES: usize = WIDTH;

fn stopped<T>(outcome: Result<T, Fault>) -> Result<T, Error> {
    outcome.map_err(|fault| Error::Fault((*fault).into()))
}

impl Program {
    /// Its inputs and outputs, word by word. A compute shader has none.
    pub fn interface(&self) -> &Interface {
        &self.needs.interface
    }

    /// Gives `job` this vertex or fragment shader with its resources.
    ///
    /// Inputs and outputs that `bindings` has are slices as in [`draw`](Self::draw), for a draw of `size`. Such an
    /// input takes the place of the words that the caller gives.
    ///
    /// # Errors
    ///
    /// If it is a compute shader, `bindings` do not suit it, or `job` fails.
    pub fn bind<R>(
        &self,
        bindings: &mut Bindings<'_>,
        size: [u32; 2],
        job: impl FnOnce(&Bound<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.stage == ExecutionModel::GLCompute {
            return Err(Error::Request("a compute shader is dispatched in workgroups, not drawn".to_owned()));
        }
        let slices = Slices::new(self, bindings, size)?;
        bindings.lend(&self.needs, |lent, directory| {
            job(&Bound {
                program: self,
                regions: lent.into_iter().map(SharedRegion::from).collect(),
                directory,
                slices,
                outcome: Mutex::default(),
            })
        })?
    }
}

/// A vertex or fragment shader with its resources, which threads may share.
///
/// See the [example of the module](self).
pub struct Bound<'a> {
    program: &'a Program,
    regions: Vec<SharedRegion<'a>>,
    directory: &'a Directory,
    slices: Slices,
    /// What its shaders have found.
    outcome: Mutex<Outcome>,
}

impl Bound<'_> {
    /// How many threads may each have a [`Shader`]. It is one if races are looked for or a trace is wanted.
    pub fn threads(&self) -> usize {
        let options = &self.program.options;
        let shape = self.program.shape(self.program.groups_in_batch());
        if options.trace.is_some() || options.checked && self.program.interface().has_side_effects {
            return 1;
        }
        let room = (options.limits.memory / self.program.memory(&shape)).max(1);
        options.threads.map_or(room, |wanted| room.min(wanted.get() as u64)) as usize
    }

    /// Gives `job` a shader for this thread, whose batches have about `lanes` lanes if there is room for so many.
    ///
    /// # Errors
    ///
    /// If there is no memory for it, or `job` fails.
    pub fn with_shader<R>(
        &self,
        lanes: usize,
        observer: &dyn Observer,
        job: impl FnOnce(&mut Shader<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let program = self.program;
        let subgroup_size = program.options.subgroup_size as usize;
        let groups = lanes.div_ceil(subgroup_size).min(program.groups_in_batch());
        // Whole chunks keep the caller's loops simple.
        let shape = program.shape(groups.max(1).next_multiple_of(WIDTH.div_ceil(subgroup_size)));
        let batches = Batches::new(program, shape, !self.slices.is_empty());
        let regions = self.regions.iter().map(SharedRegion::region).collect();
        let surroundings = Surroundings { stage: &batches, regions, directory: self.directory, observer };
        let run = |worker: Worker<'_>| {
            let mut shader = Shader::new(worker, &batches, &self.slices);
            (job(&mut shader), shader.worker.finish())
        };
        let (result, mut outcome) = stopped(program.with_worker(surroundings, run))?;
        outcome.tell_profile(program, observer);
        outcome.footprints.clear();
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner).merge(outcome);
        result
    }

    /// What the shaders that have ended have found since the last call, with the options' `allow`, `deny` and `robust`
    /// applied. It does not depend on which shader has run which invocations.
    pub fn take_findings(&self) -> Findings {
        std::mem::take(&mut *self.outcome.lock().unwrap_or_else(PoisonError::into_inner)).into_findings(self.program)
    }
}

/// One thread's instance of a vertex or fragment shader. Each four lanes of a fragment shader are a quad, row by row.
///
/// An `input` or an `output` is a position in [`Interface::inputs`] or [`Interface::outputs`].
///
/// See the [example of the module](self).
pub struct Shader<'a> {
    worker: Worker<'a>,
    batches: &'a Batches<'a>,
    slices: &'a Slices,
    /// The inputs that are undefined in some lanes of the next batch.
    undefined: Vec<(usize, LaneSet)>,
    /// Whether the registers' origins still say that inputs of the last batch were undefined.
    had_undefined: bool,
    next_batch: u64,
}

impl<'a> Shader<'a> {
    fn new(worker: Worker<'a>, batches: &'a Batches<'a>, slices: &'a Slices) -> Self {
        Self { worker, batches, slices, undefined: Vec::new(), had_undefined: false, next_batch: 0 }
    }

    fn interface(&self) -> &'a Interface {
        self.worker.program.interface()
    }

    /// The most lanes in a batch. It is a multiple of [`CHUNK_LANES`].
    pub fn lanes(&self) -> usize {
        self.worker.machine.shape.lanes()
    }

    /// Whether it looks for undefined behaviour.
    pub fn is_checked(&self) -> bool {
        self.worker.monitor.is_some()
    }

    /// Gives an input the same `word` in all lanes, until it is set again.
    pub fn fill_input(&mut self, input: usize, word: u32) {
        self.worker.machine.registers.fill(self.interface().inputs[input].register, word);
    }

    /// Gives an input a word for each lane, in whole chunks, until it is set again.
    pub fn set_input(&mut self, input: usize, words: &[u32]) {
        self.set_register(self.interface().inputs[input].register, words);
    }

    fn set_register(&self, register: Register, words: &[u32]) {
        let registers = &self.worker.machine.registers;
        let row = registers.output(register, false);
        let chunks = words[..words.len().min(self.lanes())].as_chunks().0;
        registers.vectors.run(
            #[inline(always)]
            || chunks.iter().enumerate().for_each(|(chunk, words)| row.chunk(chunk).set(*words)),
        );
    }

    /// Says that the stage before has left an input undefined in some `lanes` of the next batch.
    pub fn leave_undefined(&mut self, input: usize, lanes: LaneSet) {
        self.undefined.push((input, lanes));
    }

    /// Says which lanes of the next batches start as helper invocations.
    pub fn set_helpers(&mut self, helpers: &LaneSet) {
        let machine = &self.worker.machine;
        let Some(&(_, register)) = self.worker.program.code.inputs.iter().find(|(input, _)| *input == Input::IsHelper)
        else {
            return;
        };
        if helpers.is_empty() {
            return machine.registers.fill(register, 0);
        }
        let row = machine.registers.output(register, false);
        machine.registers.vectors.run(
            #[inline(always)]
            || {
                for chunk in 0..machine.shape.chunks() {
                    row.chunk(chunk).set(crate::batch::each(|lane| helpers.0[chunk] >> lane & 1));
                }
            },
        );
    }

    /// Runs the `active` lanes, and returns those that have reached the end and are no helpers.
    ///
    /// `invocation` says which one a lane is. It is asked only if that matters, and then in order, up to the end of
    /// the quad of the last active lane.
    ///
    /// # Errors
    ///
    /// If the shader meets a limit, after which it should not run again.
    pub fn run(&mut self, active: &LaneSet, invocation: &dyn Fn(usize) -> Invocation) -> Result<LaneSet, Error> {
        if active.is_empty() {
            self.undefined.clear();
            return Ok(*active);
        }
        self.batches.prepare(active, invocation);
        self.worker.begin_batch(self.next_batch);
        self.next_batch += 1;
        self.mark_undefined_inputs();
        self.read_slices();
        stopped(self.worker.run_batch())?;
        let finished = self.batches.finished();
        self.write_slices(&finished);
        Ok(finished)
    }

    fn mark_undefined_inputs(&mut self) {
        let inputs = &self.interface().inputs;
        let undefined = std::mem::take(&mut self.undefined);
        let Some(monitor) = &mut self.worker.monitor else { return };
        if std::mem::replace(&mut self.had_undefined, !undefined.is_empty()) {
            inputs.iter().for_each(|input| monitor.origins.fill(input.register, 0));
        }
        for (input, lanes) in undefined.iter().filter(|(input, _)| !self.slices.feeds(*input)) {
            let InputWord { register, site, .. } = inputs[*input];
            for lane in lanes.lanes() {
                let origin = monitor.note(site, lane, Cause::EarlierStage, []);
                monitor.origins.update(register).set(lane, origin);
            }
        }
    }

    fn output_register(&self, output: usize) -> Register {
        self.batches.output_register(output)
    }

    /// Reads an output of the last batch into `words`, in whole chunks. Lanes that have not finished are arbitrary.
    pub fn read_output(&self, output: usize, words: &mut [u32]) {
        let registers = &self.worker.machine.registers;
        let row = registers.row(self.output_register(output));
        let chunks = words.as_chunks_mut().0;
        registers.vectors.run(
            #[inline(always)]
            || chunks.iter_mut().enumerate().for_each(|(chunk, words)| *words = row.chunk(chunk).get()),
        );
    }

    /// Those of `lanes` in which the last batch has left an output undefined, as far as that is looked for.
    pub fn undefined_lanes(&self, output: usize, lanes: &LaneSet) -> LaneSet {
        let register = self.output_register(output);
        match &self.worker.monitor {
            Some(monitor) if !monitor.are_defined(&[register]) => {
                LaneSet::of(&monitor.origins.split(register, 0, &lanes.mask())[1])
            }
            _ => LaneSet::default(),
        }
    }

    /// Says that an output of the last batch matters in these `lanes`.
    /// Where it is undefined, that is a finding.
    pub fn require_output(&mut self, output: usize, lanes: &LaneSet) {
        let register = self.output_register(output);
        let OutputWord { word, site, .. } = self.interface().outputs[output];
        let Worker { machine, monitor: Some(monitor), .. } = &mut self.worker else { return };
        if lanes.is_empty() || monitor.are_defined(&[register]) {
            return;
        }
        machine.active = lanes.mask();
        let action = format!("gives component {word} of {}", machine.site(site).variable());
        monitor.require_values(machine, site, &[register], action);
    }

    /// Says that the caller has gone out of bounds for an input of a lane of the last batch, or with no `input` for
    /// the invocation itself. The `problem` completes a sentence about the invocation.
    pub fn report_out_of_bounds(&mut self, input: Option<usize>, lane: usize, problem: &str) {
        let Worker { machine, monitor: Some(monitor), .. } = &self.worker else { return };
        let interface = self.interface();
        let site = input.map_or(interface.entry_site, |input| interface.inputs[input].site);
        let lanes: Mask = [lane].into_iter().collect();
        monitor.report(machine, Breach::new(&rules::OUT_OF_BOUNDS, site, &lanes), |_| match input {
            Some(_) => format!("fetches {} {problem}", machine.site(site).variable()),
            None => problem.to_owned(),
        });
    }
}
