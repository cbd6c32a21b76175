//! Hands the work of a draw to threads.
//!
//! A draw goes in *rounds*, so that its memory does not grow with its size. The threads of a round first draw the bands
//! from the packets of the round before, and then make the next packets, which keeps them busy even if those packets
//! cover only a few bands.

use super::BAND_ROWS;
use super::assembly::{Indices, JOB_PRIMITIVES, Job, Pattern, jobs};
use super::fragments::{Band, Fragments};
use super::packet::Packet;
use super::plan::Plan;
use super::surface::Planes;
use super::vertices::Vertices;
use crate::{DrawCall, Outcome};
use spirvkit_exec::shading::{Bound, MAX_LANES, Shader};
use spirvkit_exec::{Bindings, Error, Findings, Observer};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// The jobs of a round for each thread.
const JOBS_FOR_THREAD: usize = 16;
/// The pixels that are worth starting a thread for. A primitive counts as [`PRIMITIVE_WORK`] of them.
const WORK_FOR_THREAD: u64 = 8192;
const PRIMITIVE_WORK: u64 = 8;

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Why a draw has stopped, and in which shader.
pub(super) enum Failure {
    Vertex(Error),
    Fragment(Error),
}

/// What all threads of a draw read.
pub(super) struct Pass<'a> {
    pub plan: &'a Plan<'a>,
    pub calls: &'a [DrawCall],
    pub indices: Option<Indices<'a>>,
    /// The bytes of the buffer of each of [`Plan::fetches`].
    pub buffers: Vec<&'a [u8]>,
    pub observer: &'a dyn Observer,
}

/// The shaders of a draw with their resources.
#[derive(Clone, Copy)]
struct Shaders<'a> {
    vertex: &'a Bound<'a>,
    fragment: Option<&'a Bound<'a>>,
}

/// One thread's state.
struct Worker<'s, 'v, 'f> {
    vertices: Vertices<'s, 'v>,
    fragments: Fragments<'s, 'f>,
}

enum Task<'a> {
    Draw(Band<'a>),
    Shade(&'a Job, &'a mut Packet),
}

/// The tasks of a round that no thread has taken yet.
struct Queue<'a> {
    bands: Range<u32>,
    planes: Planes<'a>,
    jobs: std::iter::Zip<std::slice::Iter<'a, Job>, std::slice::IterMut<'a, Packet>>,
}

struct Round<'a> {
    pass: &'a Pass<'a>,
    /// The packets that are drawn.
    packets: &'a [Packet],
    queue: Mutex<Queue<'a>>,
    has_failed: AtomicBool,
    /// How many rounds have drawn before it, and about how many will in all.
    progress: [u64; 2],
}

impl<'a> Round<'a> {
    fn queue(&self) -> MutexGuard<'_, Queue<'a>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_task(&self) -> Option<Task<'a>> {
        let (mut queue, plan) = (self.queue(), self.pass.plan);
        let is_touched = |&band: &u32| self.packets.iter().any(|packet| !packet.in_band(band).is_empty());
        let Some(number) = queue.bands.find(is_touched) else {
            return queue.jobs.next().map(|(job, packet)| Task::Shade(job, packet));
        };
        let [done, rounds] = self.progress;
        let bands = u64::from(plan.bands_in_layer() * plan.layers);
        self.pass.observer.progress(done * bands + u64::from(number), rounds.max(done + 1) * bands);
        let layer = number / plan.bands_in_layer();
        let top = number % plan.bands_in_layer() * BAND_ROWS;
        Some(Task::Draw(Band { number, layer, top, surfaces: queue.planes.cut(layer, top) }))
    }

    /// Does tasks until there are none left, and returns the samples that have passed.
    fn work(&self, worker: &mut Worker<'_, '_, '_>) -> Result<u64, Failure> {
        while let Some(task) = self.next_task().filter(|_| !self.has_failed.load(Ordering::Relaxed)) {
            let ended = match task {
                Task::Draw(mut band) => worker.fragments.draw(&mut band, self.packets).map_err(Failure::Fragment),
                Task::Shade(job, packet) => worker.vertices.run(job, packet).map_err(Failure::Vertex),
            };
            ended.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))?;
        }
        Ok(std::mem::take(&mut worker.fragments.samples_passed))
    }
}

impl Pass<'_> {
    /// Runs the draw, and leaves in `findings` those of the vertex shader and of the fragment shader.
    pub(super) fn run(
        &self,
        vertex: &mut Bindings<'_>,
        fragment: Option<&mut Bindings<'_>>,
        planes: &mut Planes<'_>,
        outcome: &mut Outcome,
        findings: &mut [Findings; 2],
    ) -> Result<(), Failure> {
        let plan = self.plan;
        let mut run = |shaders: Shaders<'_>| {
            let ended = self.with_worker(shaders, |worker| self.run_rounds(shaders, worker, planes, outcome));
            *findings =
                [Some(shaders.vertex), shaders.fragment].map(|it| it.map(|it| it.take_findings()).unwrap_or_default());
            ended
        };
        let bound = plan.vertex.program.bind(vertex, plan.size, |vertex| {
            let Some((program, bindings)) = plan.fragment.zip(fragment) else {
                return Ok(run(Shaders { vertex, fragment: None }));
            };
            let bound = program.bind(bindings, plan.size, |it| Ok(run(Shaders { vertex, fragment: Some(it) })));
            Ok(bound.map_err(Failure::Fragment).flatten())
        });
        bound.map_err(Failure::Vertex).flatten()
    }

    /// Gives `job` a worker for this thread.
    fn with_worker<R>(
        &self,
        shaders: Shaders<'_>,
        job: impl FnOnce(&mut Worker<'_, '_, '_>) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let (plan, most) = (self.plan, MAX_LANES as u64);
        let with_both = |vertex: &mut Shader<'_>, fragment: Option<&mut Shader<'_>>| {
            job(&mut Worker { vertices: Vertices::new(self, vertex), fragments: Fragments::new(plan, fragment) })
        };
        let started = shaders.vertex.with_shader(plan.total_vertices.min(most) as usize, self.observer, |vertex| {
            let Some(bound) = shaders.fragment else { return Ok(with_both(vertex, None)) };
            let lanes = plan.bounds.area().saturating_mul(plan.total_vertices).min(most) as usize;
            let started = bound.with_shader(lanes, self.observer, |fragment| Ok(with_both(vertex, Some(fragment))));
            Ok(started.map_err(Failure::Fragment).flatten())
        });
        started.map_err(Failure::Vertex).flatten()
    }

    fn threads(&self, shaders: Shaders<'_>) -> usize {
        let programs = [&self.plan.vertex.program].into_iter().chain(self.plan.fragment);
        let wanted = programs.map(|program| program.options().threads.map_or(*PROCESSORS, usize::from));
        wanted.chain([shaders.vertex].into_iter().chain(shaders.fragment).map(Bound::threads)).min().unwrap_or(1)
    }

    /// Runs the whole draw. The `worker` of this thread lasts through it, so it sees races between rounds.
    fn run_rounds(
        &self,
        shaders: Shaders<'_>,
        worker: &mut Worker<'_, '_, '_>,
        planes: &mut Planes<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let plan = self.plan;
        let most_threads = self.threads(shaders);
        let pattern = Pattern::of(self.plan.state.topology);
        let mut all_jobs =
            jobs(self.calls, plan.view_mask, pattern, self.indices.filter(|_| plan.state.primitive_restart));
        let round_jobs = JOBS_FOR_THREAD * most_threads;
        let rounds = (plan.total_vertices / pattern.corners as u64).div_ceil((round_jobs * JOB_PRIMITIVES) as u64);
        let (mut ready, mut next): (Vec<Packet>, Vec<Packet>) = Default::default();
        for number in 0u64.. {
            let jobs: Vec<_> = all_jobs.by_ref().take(round_jobs).collect();
            let touched = ready.iter().map(|packet| packet.bands.clone()).filter(|bands| !bands.is_empty());
            let bands = touched.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
            if jobs.is_empty() && bands.is_empty() {
                break;
            }
            let drawing: u64 = ready.iter().map(|it| it.area + PRIMITIVE_WORK * it.triangles.len() as u64).sum();
            let shading: u64 =
                jobs.iter().map(|job| PRIMITIVE_WORK * (job.primitives.end - job.primitives.start)).sum();
            let threads =
                ((drawing + shading) / WORK_FOR_THREAD).min(most_threads.min(bands.len() + jobs.len()) as u64);

            next.resize_with(jobs.len(), Packet::default);
            let queue = Mutex::new(Queue { bands, planes: planes.reborrow(), jobs: jobs.iter().zip(&mut next) });
            let progress = [number.saturating_sub(1), rounds];
            let round = Round { pass: self, packets: &ready, queue, has_failed: AtomicBool::new(false), progress };
            let help = || self.with_worker(shaders, |worker| round.work(worker));
            outcome.samples_passed += std::thread::scope(|scope| {
                // A thread that the system refuses leaves its tasks to the others.
                let helpers: Vec<_> =
                    (1..threads).map_while(|_| std::thread::Builder::new().spawn_scoped(scope, help).ok()).collect();
                let own = round.work(worker);
                let joined =
                    helpers.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                std::iter::once(own).chain(joined).sum::<Result<u64, Failure>>()
            })?;
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }
}
