//! One thread's share of a run: a machine, and in checked mode its monitor.

use crate::batch::{Region, Register, Registers, WORKGROUP_REGION, Words, zeros};
use crate::machine::{Directory, Machine, Stage};
use crate::monitor::{Footprint, Monitor, Tally};
use crate::profile::{Counter, summarise};
use crate::site::Fault;
use crate::{Finding, Findings, Observer, Program, interpreter, rules};
use std::cell::{Cell, RefCell};

/// The most words of register storage that a thread keeps for its next run.
const MAX_SPARE_WORDS: usize = 4 << 20;

/// How many steps a batch takes before it looks at the other threads.
const STEPS_IN_SLICE: u64 = 1000;

thread_local! {
    /// Storage for registers from earlier runs. Fresh pages would cost a small dispatch more than its work does.
    static SPARE_STORAGE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

/// Words with arbitrary values, which go back to the thread's spares when they are dropped.
struct Storage(Vec<u32>);

impl Storage {
    fn new(words: u64) -> Result<Self, Fault> {
        let spare = SPARE_STORAGE.try_with(|spares| spares.borrow_mut().pop()).ok().flatten();
        let spare = spare.filter(|spare| spare.len() as u64 >= words);
        spare.map_or_else(|| zeros(words, "the shader's variables and values"), Ok).map(Self)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.0.len() <= MAX_SPARE_WORDS {
            _ = SPARE_STORAGE.try_with(|spares| spares.borrow_mut().push(std::mem::take(&mut self.0)));
        }
    }
}

/// What a run reaches, and who hears of it.
pub(crate) struct Surroundings<'a> {
    pub stage: &'a dyn Stage,
    /// The regions of the resources, each with its number.
    pub regions: Vec<(u32, Region<'a>)>,
    pub directory: &'a Directory,
    pub observer: &'a dyn Observer,
}

/// What one worker or several have found.
#[derive(Default)]
pub(crate) struct Outcome {
    pub tally: Tally,
    /// What has ended the run early.
    pub failure: Option<Fault>,
    /// The memory that each worker has touched, in checked mode.
    pub footprints: Vec<Footprint>,
    pub counters: Vec<Counter>,
}

impl Outcome {
    pub(crate) fn merge(&mut self, other: Self) {
        self.tally.merge(other.tally);
        self.failure = self.failure.take().or(other.failure);
        self.footprints.extend(other.footprints);
        self.counters.resize(self.counters.len().max(other.counters.len()), Counter::default());
        self.counters.iter_mut().zip(other.counters).for_each(|(own, other)| *own = own.plus(other));
    }

    /// Gives `observer` the profile, if one is wanted.
    pub(crate) fn tell_profile(&self, program: &Program, observer: &dyn Observer) {
        if program.options.profile {
            observer.profile(&summarise(&program.needs.counted, &self.counters));
        }
    }

    /// The findings, as the program's options allow and deny them.
    pub(crate) fn into_findings(self, program: &Program) -> Findings {
        let mut findings = Findings::default();
        let all = self.tally.into_findings().chain(self.failure.map(|fault| Finding::from(*fault)));
        findings.extend(all.filter_map(|finding| program.options.judge(finding)));
        findings
    }
}

/// What the other threads mean to a batch that is in a loop.
pub(crate) enum Company {
    /// They make no difference to it.
    Alone,
    /// One has a batch that this may be waiting for. It gets the processor, and the wait does not count as steps.
    Awaited,
    /// One has met a limit, which ends the run.
    Failed,
}

pub(crate) struct Worker<'a> {
    pub program: &'a Program,
    pub machine: Machine<'a>,
    pub monitor: Option<Monitor<'a>>,
    workgroup_memory: &'a [Cell<u32>],
}

impl Worker<'_> {
    /// Asks the stage for the lanes and the inputs of a batch.
    pub(crate) fn begin_batch(&mut self, batch: u64) {
        let machine = &mut self.machine;
        self.workgroup_memory.iter().for_each(|word| word.set(0));
        machine.batch = batch;
        machine.active = machine.stage.begin_batch(batch, &self.program.code.inputs, &machine.registers);
        if let Some(monitor) = &mut self.monitor {
            monitor.begin_batch(machine);
        }
    }

    /// Runs the batch. It fails only at a limit, and the monitor keeps all other faults.
    pub(crate) fn run_batch(&mut self) -> Result<(), Fault> {
        self.run_batch_among(&|| Company::Alone)
    }

    /// As [`run_batch`](Self::run_batch), asking now and then what the other threads are doing.
    pub(crate) fn run_batch_among(&mut self, company: &dyn Fn() -> Company) -> Result<(), Fault> {
        let commands = &self.program.code.commands;
        let limit = self.program.options.limits.steps;
        let (mut next, mut counted) = (0, 0u64);
        self.program.code.inputs.iter().for_each(|&(_, register)| self.machine.registers.forget_pattern(register));
        loop {
            self.machine.spent.set(0);
            let slice = STEPS_IN_SLICE.min(limit - counted);
            let Some(position) = interpreter::run(commands, next, &mut self.machine, self.monitor.as_mut(), slice)
            else {
                return self.monitor.as_mut().and_then(Monitor::take_failure).map_or(Ok(()), Err);
            };
            match company() {
                Company::Awaited => std::thread::yield_now(),
                Company::Alone => counted = counted.saturating_add(self.machine.spent.get()),
                Company::Failed => return Ok(()),
            }
            if counted > limit {
                let invocation = self.machine.invocation(self.machine.active.first().unwrap_or(0));
                let message = format!("{invocation} is still in this loop after the limit of {limit} steps");
                let site = self.machine.site(commands[position as usize].step.site);
                return Err(Box::new(site.diagnostic(&rules::STEP_LIMIT, message)));
            }
            next = position;
        }
    }

    /// What it has found.
    pub(crate) fn finish(self) -> Outcome {
        let counters = self.machine.counters.into_iter().map(Cell::into_inner).collect();
        let (tally, footprint) = self.monitor.map(Monitor::finish).unzip();
        Outcome {
            tally: tally.unwrap_or_default(),
            failure: None,
            footprints: footprint.into_iter().collect(),
            counters,
        }
    }
}

impl Program {
    /// Gives `job` a worker for this thread.
    pub(crate) fn with_worker<R>(
        &self,
        Surroundings { stage, regions: bound, directory, observer }: Surroundings<'_>,
        job: impl FnOnce(Worker<'_>) -> R,
    ) -> Result<R, Fault> {
        let shape = stage.shape();
        let workgroup_bytes = self.needs.watch.workgroup_bytes * shape.groups as u32;
        let workgroup_memory = zeros::<Cell<u32>>((workgroup_bytes / 4).into(), "workgroup memory")?;
        let last_region = bound.iter().map(|&(number, _)| number).fold(WORKGROUP_REGION, u32::max);
        let mut regions = vec![Region::EMPTY; last_region as usize + 1];
        regions[WORKGROUP_REGION as usize] = Region { words: Words::Own(&workgroup_memory), bytes: workgroup_bytes };
        bound.into_iter().for_each(|(number, region)| regions[number as usize] = region);

        let counts = self.code.register_counts();
        let words = Registers::words(counts, &shape);
        let mut storage = Storage::new(if self.options.checked { 2 * words } else { words })?;
        let (for_values, for_origins) = storage.0.split_at_mut(words as usize);
        let registers = Registers::new(for_values, counts, &shape);
        let constants = || self.code.constants.iter().zip((0..).map(Register));
        constants().for_each(|(&(word, _), register)| registers.fill(register, word));
        stage.begin(&self.code.inputs, &registers);
        let machine = Machine {
            sites: &self.sites,
            stage,
            observer,
            directory,
            shape,
            regions,
            registers,
            batch: 0,
            active: Default::default(),
            parked: Vec::new(),
            spent: Cell::new(0),
            counters: vec![Cell::default(); self.needs.counted.len()],
        };
        let mut monitor = None;
        if self.options.checked {
            let origins = Registers::new(for_origins, counts, &shape);
            let undefined = constants().filter_map(|(&(_, site), register)| Some((register, site?)));
            monitor = Some(Monitor::new(&machine, &self.needs.watch, origins, undefined)?);
        }
        Ok(job(Worker { program: self, machine, monitor, workgroup_memory: &workgroup_memory }))
    }
}
