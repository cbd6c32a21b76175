//! Runs the batches of a stage, on one thread or several.

use crate::bindings::{Lent, SharedRegion};
use crate::code::Input;
use crate::machine::{Directory, Machine, Mask, Region, Register, Registers, Shape, WORKGROUP_REGION, Words, zeros};
use crate::monitor::Monitor;
use crate::site::Fault;
use crate::{Bindings, Error, Program};
use spirvkit_core::{Place, printable};
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

/// Hears what a shader says while it runs. It may be called from several threads.
///
/// ```
/// # use spirvkit_exec::{Bindings, Execute, Observer, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let (x, mut y) = ([1.0f32], [1.0f32]);
/// # let mut bindings = Bindings::new().read((0, 0), &x).write((0, 1), &mut y);
/// /// Keeps what the shader prints.
/// #[derive(Default)]
/// struct Log(std::sync::Mutex<Vec<String>>);
///
/// impl Observer for Log {
///     fn print(&self, message: &str) {
///         self.0.lock().unwrap().push(message.to_owned());
///     }
/// }
///
/// let log = Log::default();
/// module.prepare(&Options::default())?.dispatch_with([1, 1, 1], &mut bindings, &log)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Observer: Sync {
    /// One invocation's message from `DebugPrintf`. By default it is a line on standard error.
    fn print(&self, message: &str) {
        message.lines().for_each(|line| _ = writeln!(std::io::stderr(), "{}", printable(line)));
    }

    /// What the instruction at `place` computes or stores in the invocation that is traced.
    fn trace(&self, place: Place, value: &str) {
        _ = writeln!(std::io::stderr(), "instruction {}: {value}", place.instruction);
    }

    /// That `done` of `total` equal parts of the dispatch have been started. It is called often.
    fn progress(&self, done: u64, total: u64) {
        _ = (done, total);
    }
}

/// The observer that does only what the defaults do.
impl Observer for () {}

/// The invocations of one dispatch, in batches of one shape.
pub(crate) trait Stage {
    fn shape(&self) -> Shape;

    fn batches(&self) -> u64;

    /// Fills the registers of the `inputs` that are the same in every batch, once for each thread.
    fn begin(&self, inputs: &[(Input, Register)], registers: &Registers<'_>);

    /// Fills the registers of the other `inputs`, and returns the lanes that have an invocation.
    fn begin_batch(&self, batch: u64, inputs: &[(Input, Register)], registers: &Registers<'_>) -> Mask;

    /// Hears which lanes of a vertex or fragment shader have reached its end, and where its outputs then are.
    fn finish(&self, lanes: &Mask, outputs: &[Register]) {
        _ = (lanes, outputs);
    }

    /// The invocation in a lane of a batch, as in "invocation (7, 0, 0)".
    fn describe(&self, batch: u64, lane: usize) -> String;
}

/// What the threads of a dispatch share.
struct Work<'a> {
    program: &'a Program,
    stage: &'a (dyn Stage + Sync),
    observer: &'a dyn Observer,
    directory: &'a Directory,
    /// How many batches a thread takes at a time.
    share: u64,
    next_batch: AtomicU64,
}

impl Program {
    /// How many threads may run batches of `shape`.
    pub(crate) fn threads(&self, shape: &Shape) -> usize {
        if self.options.checked {
            return 1;
        }
        let wanted = self.options.threads.or_else(|| std::thread::available_parallelism().ok());
        wanted.map_or(1, |count| count.get().min((self.options.limits.memory / self.memory(shape)).max(1) as usize))
    }

    pub(crate) fn run(
        &self,
        stage: &(dyn Stage + Sync),
        bindings: &mut Bindings<'_>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let batches = stage.batches();
        let threads = if batches > 1 { batches.min(self.threads(&stage.shape()) as u64) } else { 1 };
        let outcome = bindings.lend(&self.needs.resources, |lent, directory| {
            let share = (batches / (threads * 64)).clamp(1, 64);
            let work = Work { program: self, stage, observer, directory, share, next_batch: AtomicU64::new(0) };
            if threads == 1 { work.run_alone(lent) } else { work.run_on_threads(lent, threads) }
        })?;
        outcome.map_err(|fault| Error::Fault((*fault).into()))
    }
}

/// Runs `job` on `count` threads, of which this is the first, and returns what each gave.
pub(crate) fn on_threads<R: Send>(count: usize, job: &(dyn Fn() -> R + Sync)) -> Vec<R> {
    std::thread::scope(|scope| {
        // A thread that the system refuses leaves its batches to the others.
        let others: Vec<_> =
            (1..count).map_while(|_| std::thread::Builder::new().spawn_scoped(scope, job).ok()).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(job()).chain(joined).collect()
    })
}

impl Work<'_> {
    fn run_alone(&self, lent: Vec<Lent<'_>>) -> Result<(), Fault> {
        self.run(lent.into_iter().map(Lent::region).collect())
    }

    fn run_on_threads(&self, lent: Vec<Lent<'_>>, threads: u64) -> Result<(), Fault> {
        let shared: Vec<_> = lent.into_iter().map(SharedRegion::from).collect();
        on_threads(threads as usize, &|| self.run(shared.iter().map(SharedRegion::region).collect()))
            .into_iter()
            .collect()
    }

    /// Runs batches until there are none left.
    fn run(&self, bound: Vec<(u32, Region<'_>)>) -> Result<(), Fault> {
        let Self { program, stage, observer, directory, .. } = *self;
        let batches = stage.batches();
        program.with_worker(stage, bound, directory, observer, |mut worker| {
            loop {
                let first = self.next_batch.fetch_add(self.share, Ordering::Relaxed);
                if first >= batches {
                    return Ok(());
                }
                observer.progress(first, batches);
                for batch in first..batches.min(first + self.share) {
                    worker.begin_batch(batch);
                    worker.run_batch().inspect_err(|_| self.next_batch.store(batches, Ordering::Relaxed))?;
                }
            }
        })?
    }
}

/// One thread's machine, with its monitor in checked mode.
pub(crate) struct Worker<'a> {
    pub machine: Machine<'a>,
    pub monitor: Option<Monitor<'a>>,
    workgroup: &'a [Cell<u32>],
}

impl Worker<'_> {
    /// Asks the stage for the lanes and the inputs of a batch.
    pub(crate) fn begin_batch(&mut self, batch: u64) {
        let machine = &mut self.machine;
        self.workgroup.iter().for_each(|word| word.set(0));
        machine.batch = batch;
        machine.active = machine.stage.begin_batch(batch, &machine.program.code.inputs, &machine.registers);
        if let Some(monitor) = &mut self.monitor {
            monitor.begin_batch(machine);
        }
    }

    pub(crate) fn run_batch(&mut self) -> Result<(), Fault> {
        self.machine.run(self.monitor.as_mut())
    }
}

impl Program {
    /// Gives `job` a worker for this thread, which reaches the regions that are `bound`.
    pub(crate) fn with_worker<R>(
        &self,
        stage: &dyn Stage,
        bound: Vec<(u32, Region<'_>)>,
        directory: &Directory,
        observer: &dyn Observer,
        job: impl FnOnce(Worker<'_>) -> R,
    ) -> Result<R, Fault> {
        let (program, shape, code) = (self, stage.shape(), &self.code);
        let workgroup_bytes = program.needs.workgroup_bytes * shape.groups as u32;
        let workgroup = zeros::<Cell<u32>>((workgroup_bytes / 4).into(), "workgroup memory")?;
        let mut regions =
            vec![Region::EMPTY; bound.iter().map(|it| it.0).fold(WORKGROUP_REGION, u32::max) as usize + 1];
        regions[WORKGROUP_REGION as usize] = Region { words: Words::Own(&workgroup), bytes: workgroup_bytes };
        bound.into_iter().for_each(|(number, region)| regions[number as usize] = region);

        let storage = || zeros(Registers::words(code, &shape), "the shader's variables and values");
        let (mut words, mut origins) = (storage()?, program.options.checked.then(storage).transpose()?);
        let registers = Registers::new(&mut words, code, &shape);
        code.constants.iter().zip(0..).for_each(|(&(word, _), register)| registers.fill(Register(register), word));
        stage.begin(&code.inputs, &registers);
        let (active, parked) = Default::default();
        let machine =
            Machine { program, stage, observer, directory, shape, regions, registers, batch: 0, active, parked };
        let origins = origins.as_mut().map(|storage| Registers::new(storage, code, &shape));
        let monitor = origins.map(|origins| Monitor::new(&machine, origins)).transpose()?;
        Ok(job(Worker { machine, monitor, workgroup: &workgroup }))
    }
}
