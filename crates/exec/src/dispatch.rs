//! Spreads the batches of a dispatch over threads.
//!
//! In checked mode the reports must not depend on how that is done, so the threads run *optimistically*. Each has its
//! own monitor, and the written buffers are saved first. If no thread has touched what another wrote, every batch has
//! seen what it would have seen on one thread, and the findings add up to the same. Otherwise the buffers are restored,
//! and the dispatch runs again on one thread, which finds the race. A shader whose workgroups talk to each other
//! through atomics runs on one thread from the start.

use crate::batch::{MemoryWord, Region, Words};
use crate::bindings::{Lent, SharedRegion};
use crate::compute::Compute;
use crate::machine::Directory;
use crate::monitor::Footprint;
use crate::worker::{Company, Outcome, Surroundings, Worker};
use crate::{Bindings, Error, Findings, Observer, Program};
use spirvkit_core::grammar::ExecutionModel;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// The work, in nanoseconds, that makes it worth starting a thread.
const WORK_FOR_THREAD: u64 = 150_000;
/// What saving a byte of a written buffer costs, in nanoseconds of work that the dispatch must have.
const WORK_FOR_SAVED_BYTE: u64 = 1;

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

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

impl Program {
    /// Runs this many workgroups along each axis.
    ///
    /// # Errors
    ///
    /// If it is no compute shader, `bindings` do not suit it, the dispatch is past a limit, or it has a fault.
    pub fn dispatch(&self, groups: [u32; 3], bindings: &mut Bindings<'_>) -> Result<(), Error> {
        self.dispatch_with(groups, bindings, &())
    }

    /// As [`dispatch`](Self::dispatch), telling `observer` of findings, messages, traces and progress.
    pub fn dispatch_with(
        &self,
        groups: [u32; 3],
        bindings: &mut Bindings<'_>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.dispatch_from([0; 3], groups, bindings, observer)?.conclude(observer)
    }

    /// As [`dispatch_with`](Self::dispatch_with), where the ids of the workgroups start at `first`. The findings are its
    /// result, whatever they are, and do not go to `observer`.
    ///
    /// # Errors
    ///
    /// If nothing has run.
    pub fn dispatch_from(
        &self,
        first: [u32; 3],
        groups: [u32; 3],
        bindings: &mut Bindings<'_>,
        observer: &dyn Observer,
    ) -> Result<Findings, Error> {
        if self.stage != ExecutionModel::GLCompute {
            return Err(Error::Request(format!("a `{}` shader is drawn, not dispatched in workgroups", self.stage)));
        }
        let total = self.count_groups(groups)?;
        let is_in_order = (self.options.checked || self.options.fixed_order) && self.needs.is_sequential
            || self.options.trace.is_some();
        let most = if is_in_order { 1 } else { self.threads() };
        let outcome = bindings.lend(&self.needs, |lent, directory| {
            let work = self.workgroup_time().saturating_mul(total);
            let mut threads = most.min((work / WORK_FOR_THREAD).max(1) as usize);
            if self.options.checked && threads > 1 && !is_worth_saving(&lent, work, self.options.limits.memory) {
                threads = 1;
            }
            // Reports follow the batches, so in checked mode those are the same for any number of threads.
            let stage = Compute::new(self, first, groups, if self.options.checked { 1 } else { threads });
            let threads = threads.min(stage.batches().max(1) as usize);
            let start = (most > 1).then(Instant::now);
            let outcome = Work { program: self, stage: &stage, observer, directory }.run(lent, threads);
            if let Some(start) = start {
                let time = start.elapsed().as_nanos() as u64 * threads as u64 / total.max(1);
                self.last_workgroup_time.store(time.max(1), Ordering::Relaxed);
            }
            outcome
        })?;
        outcome.tell_profile(self, observer);
        Ok(outcome.into_findings(self))
    }

    /// The most threads that the options, the processors and the limit on memory allow.
    pub(crate) fn threads(&self) -> usize {
        let room = self.options.limits.memory / self.memory(&self.shape(self.groups_in_batch()));
        self.options.threads.map_or_else(|| *PROCESSORS, NonZero::get).min(room.max(1) as usize)
    }

    /// How many nanoseconds a workgroup takes: as in the last dispatch, or else a guess from the code.
    fn workgroup_time(&self) -> u64 {
        let turns = if self.code.has_loops() { 100 } else { 1 };
        let guess = || turns * (self.code.commands.len() * self.shape(1).group_size) as u64 / 8;
        Some(self.last_workgroup_time.load(Ordering::Relaxed)).filter(|&time| time != 0).unwrap_or_else(guess)
    }
}

/// Whether saving the written buffers is little beside `work`, and fits within `limit` bytes.
fn is_worth_saving(lent: &[Lent<'_>], work: u64, limit: u64) -> bool {
    let bytes: u64 = lent.iter().map(Lent::written_bytes).sum();
    bytes <= limit && bytes * WORK_FOR_SAVED_BYTE <= work
}

/// A copy of the buffers that a dispatch may write.
struct Saved<'a>(Vec<(&'a [AtomicU32], Vec<u32>)>);

impl<'a> Saved<'a> {
    /// There is none if the system has no room for it.
    fn of(regions: &'a [SharedRegion<'_>], directory: &Directory) -> Option<Self> {
        let mut copies = Vec::new();
        for (number, region) in regions.iter().map(SharedRegion::region) {
            if let (Words::Shared(words), true) = (region.words, directory.is_written(number)) {
                let words = &words[..region.bytes.div_ceil(4) as usize];
                let mut copy = Vec::new();
                copy.try_reserve_exact(words.len()).ok()?;
                copy.extend(words.iter().map(MemoryWord::read));
                copies.push((words, copy));
            }
        }
        Some(Self(copies))
    }

    /// Puts back the words that have changed. The others may be in use outside the dispatch.
    fn restore(self) {
        for (words, copy) in self.0 {
            words.iter().zip(copy).filter(|(word, old)| word.read() != *old).for_each(|(word, old)| word.write(old));
        }
    }
}

/// What the threads of a dispatch share.
struct Work<'a> {
    program: &'a Program,
    stage: &'a Compute<'a>,
    observer: &'a dyn Observer,
    directory: &'a Directory,
}

/// The batches that no thread has taken yet.
struct Queue {
    next: AtomicU64,
    /// How many a thread takes at a time.
    share: u64,
    /// The first batch of each share that is running, if a workgroup may wait for an earlier one.
    running: Option<Mutex<BTreeSet<u64>>>,
    has_failed: AtomicBool,
}

impl Queue {
    /// Takes a share after the one that starts at `finished`, and returns its first batch.
    fn take(&self, finished: Option<u64>) -> u64 {
        let mut running = self.running();
        let first = self.next.fetch_add(self.share, Ordering::Relaxed);
        if let Some(running) = &mut running {
            running.retain(|&other| Some(other) != finished);
            running.insert(first);
        }
        first
    }

    fn running(&self) -> Option<MutexGuard<'_, BTreeSet<u64>>> {
        self.running.as_ref().map(|running| running.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn company_of(&self, batch: u64) -> Company {
        if self.has_failed.load(Ordering::Relaxed) {
            Company::Failed
        } else if self.running().is_some_and(|running| running.first().is_some_and(|&first| first < batch)) {
            Company::Awaited
        } else {
            Company::Alone
        }
    }
}

impl Work<'_> {
    fn queue(&self, threads: usize) -> Queue {
        // If a workgroup may wait for an earlier one, a thread must already have taken that one.
        let may_wait = self.program.needs.may_wait;
        Queue {
            next: AtomicU64::new(0),
            share: (self.stage.batches() / (threads as u64 * 32)).clamp(1, if may_wait { 1 } else { 64 }),
            running: may_wait.then(Mutex::default),
            has_failed: AtomicBool::new(false),
        }
    }

    fn run(&self, lent: Vec<Lent<'_>>, threads: usize) -> Outcome {
        if threads == 1 {
            return self.run_batches(lent.into_iter().map(Lent::region).collect(), &self.queue(1));
        }
        let shared: Vec<_> = lent.into_iter().map(SharedRegion::from).collect();
        let run_on = |threads| {
            let queue = self.queue(threads);
            let job = || self.run_batches(shared.iter().map(SharedRegion::region).collect(), &queue);
            let mut all = Outcome::default();
            on_threads(threads, &job).into_iter().for_each(|outcome| all.merge(outcome));
            all
        };
        if !self.program.options.checked {
            return run_on(threads);
        }
        if let Some(saved) = Saved::of(&shared, self.directory) {
            let outcome = run_on(threads);
            if outcome.failure.is_none() && !Footprint::any_conflict(&outcome.footprints) {
                return outcome;
            }
            saved.restore();
        }
        run_on(1)
    }

    /// Runs batches until there are none left.
    fn run_batches(&self, regions: Vec<(u32, Region<'_>)>, queue: &Queue) -> Outcome {
        let Self { program, stage, observer, directory } = *self;
        let batches = stage.batches();
        let run_all = |worker: &mut Worker<'_>| {
            let mut first = queue.take(None);
            while first < batches && !queue.has_failed.load(Ordering::Relaxed) {
                observer.progress(first, batches);
                for batch in first..batches.min(first + queue.share) {
                    worker.begin_batch(batch);
                    worker.run_batch_among(&|| queue.company_of(batch))?;
                    if queue.has_failed.load(Ordering::Relaxed) {
                        break;
                    }
                }
                first = queue.take(Some(first));
            }
            Ok(())
        };
        let outcome = program.with_worker(Surroundings { stage, regions, directory, observer }, |mut worker| {
            let failure = run_all(&mut worker).err();
            queue.has_failed.fetch_or(failure.is_some(), Ordering::Relaxed);
            Outcome { failure, ..worker.finish() }
        });
        outcome.unwrap_or_else(|fault| Outcome { failure: Some(fault), ..Outcome::default() })
    }
}
