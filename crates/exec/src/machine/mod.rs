//! The interpreter. It runs each step over all the lanes of a batch that have reached it.
//!
//! Steps stand in the order of the structured control flow. Lanes that branch forward are parked at their target, and
//! the earliest lanes always run first, so all meet again at each merge block, continue target and barrier.

mod lanes;
mod memory;
mod registers;
mod vector;

pub(crate) use lanes::{Chunk, HALF, MAX_CHUNKS, MAX_LANES, Mask, Ones, Shape, WIDTH, each, lanes_where};
pub(crate) use memory::{
    Directory, FIRST_RESOURCE_REGION, MemoryWord, NO_REGION, Region, WORKGROUP_REGION, Words, read_at, with_words,
    zeros,
};
pub(crate) use registers::{Register, Registers, Row};
pub(crate) use vector::Vectors;

use crate::dispatch::Stage;
use crate::monitor::{Monitor, Use};
use crate::site::{Fault, SiteId};
use crate::{Observer, Program, rules};
use std::ops::RangeInclusive;

/// Something that a [`Step`] does in the active lanes.
pub(crate) trait Operation: Send + Sync {
    /// Fills every output of `step`, none of which is also an input. It must cope with any values.
    fn run(&self, machine: &Machine<'_>, step: &Step);

    /// In checked mode, comes before [`run`](Self::run) to report faults and to say which outputs are undefined.
    /// By default they are so in each lane where any input is.
    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.propagate(machine, &step.inputs, &step.outputs);
        Ok(())
    }
}

pub(crate) struct Step {
    pub action: Action,
    pub inputs: Box<[Register]>,
    pub outputs: Box<[Register]>,
    pub site: SiteId,
    pub cost: Cost,
}

/// What a step counts for against the limit on steps, so that an endless loop of any kind meets it within seconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub fixed: u32,
    /// What it adds for each chunk of the batch after the first, if it may go lane by lane.
    pub for_chunk: u32,
}

/// A `target` is the position of a step.
pub(crate) enum Action {
    Run(Box<dyn Operation>),
    /// Copies the input to the output. Lanes that are parked among `holders` need the output's old value.
    Move {
        holders: RangeInclusive<u32>,
        is_last_use: bool,
    },
    /// Sends forward the lanes whose input is `when`.
    Branch {
        when: bool,
        target: u32,
    },
    /// Sends all active lanes forward.
    Jump {
        target: u32,
    },
    /// Sends all active lanes back to the start of their loop.
    Repeat {
        target: u32,
    },
    /// Ends the active lanes.
    Stop,
}

/// One thread's state.
pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub stage: &'a dyn Stage,
    pub observer: &'a dyn Observer,
    pub directory: &'a Directory,
    pub shape: Shape,
    pub regions: Vec<Region<'a>>,
    pub registers: Registers<'a>,
    /// The number of the batch that is running.
    pub batch: u64,
    /// The lanes that run the current step. There is at least one.
    pub active: Mask,
    /// The other lanes with the steps that they wait at, the earliest last.
    pub parked: Vec<(u32, Mask)>,
}

impl<'a> Machine<'a> {
    #[inline]
    pub(crate) fn region(&self, number: u32) -> &Region<'a> {
        self.regions.get(number as usize).unwrap_or(&Region::EMPTY)
    }

    /// Sets `output` to `compute` of each active lane, which is called only once if all of `inputs` are uniform.
    pub(crate) fn map_lanes(&self, inputs: &[Register], output: Register, compute: &dyn Fn(usize) -> u32) {
        if inputs.iter().all(|&input| self.registers.row(input).is_uniform()) {
            return self.registers.fill(output, compute(0));
        }
        let output = self.registers.output(output, false);
        self.active.lanes().for_each(|lane| output.set(lane, compute(lane)));
    }

    /// The invocation in `lane`, for a message.
    pub(crate) fn invocation(&self, lane: usize) -> String {
        self.stage.describe(self.batch, lane)
    }

    /// Runs the active lanes from the first step until all have ended.
    pub(crate) fn run(&mut self, mut monitor: Option<&mut Monitor<'_>>) -> Result<(), Fault> {
        let (steps, mut next, mut taken) = (&self.program.code.steps[..], 0, 0u64);
        let further_chunks = self.shape.chunks() as u32 - 1;
        loop {
            let step = &steps[next as usize];
            (next, taken) = (next + 1, taken + u64::from(step.cost.fixed + step.cost.for_chunk * further_chunks));
            match step.action {
                Action::Run(ref operation) => {
                    if let Some(monitor) = &mut monitor {
                        operation.check(self, step, monitor)?;
                    }
                    operation.run(self, step);
                }
                Action::Move { ref holders, is_last_use } => {
                    let (from, to) = (step.inputs[0], step.outputs[0]);
                    let is_held = self.parked.iter().any(|(position, _)| holders.contains(position));
                    let apply = |registers: &Registers<'_>| match (is_held, is_last_use) {
                        (true, _) => registers.blend(from, to, &self.active),
                        (false, true) => registers.swap(from, to),
                        (false, false) => registers.copy(from, to, &self.active),
                    };
                    apply(&self.registers);
                    monitor.as_ref().inspect(|monitor| apply(&monitor.origins));
                }
                Action::Branch { when, target } => {
                    if let Some(monitor) = &monitor {
                        monitor.require(self, step, &step.inputs, Use::Value("branches on"))?;
                    }
                    if self.branch(step.inputs[0], when, target) {
                        next = self.jump(target);
                    }
                }
                Action::Jump { target } => next = self.jump(target),
                Action::Repeat { .. } if taken > self.program.options.limits.steps => return Err(self.overrun(step)),
                Action::Repeat { target } => next = target,
                Action::Stop => match self.parked.pop() {
                    Some(earliest) => (next, self.active) = earliest,
                    None => return Ok(()),
                },
            }
        }
    }

    /// Parks the lanes whose `condition` is `when` at `target`, unless that is all of them: then it returns true.
    #[inline]
    fn branch(&mut self, condition: Register, when: bool, target: u32) -> bool {
        if let Some(value) = self.registers.row(condition).uniform() {
            return (value != 0) == when;
        }
        let parts = self.registers.split(condition, 0, &self.active);
        let (leaving, staying) = (&parts[usize::from(when)], &parts[usize::from(!when)]);
        if !leaving.is_empty() && !staying.is_empty() {
            park(&mut self.parked, target, leaving);
            self.active = *staying;
        }
        staying.is_empty()
    }

    /// Sends the active lanes to `target`, and returns where the earliest lanes are, which are then the active ones.
    #[inline]
    fn jump(&mut self, target: u32) -> u32 {
        if self.parked.last().is_none_or(|&(earliest, _)| target < earliest) {
            return target;
        }
        park(&mut self.parked, target, &self.active);
        let position;
        (position, self.active) = self.parked.pop().expect("lanes were just parked");
        position
    }

    #[cold]
    fn overrun(&self, step: &Step) -> Fault {
        let (invocation, limit) =
            (self.invocation(self.active.first().unwrap_or(0)), self.program.options.limits.steps);
        let message = format!("{invocation} is still in this loop after the limit of {limit} steps");
        self.program.site(step.site).fault(&rules::STEP_LIMIT, message)
    }
}

fn park(parked: &mut Vec<(u32, Mask)>, target: u32, lanes: &Mask) {
    match parked.iter().rposition(|&(position, _)| position >= target) {
        Some(index) if parked[index].0 == target => parked[index].1.join(lanes),
        later => parked.insert(later.map_or(0, |index| index + 1), (target, *lanes)),
    }
}
