//! Spreads files over threads, and keeps what is said about them in order.

use crate::interrupts;
use crate::progress::ProgressLine;
use anyhow::Result;
use rayon::prelude::*;
use std::num::NonZeroUsize;

/// How many files are handled between two pieces of output, which keeps it in order and memory bounded.
const CHUNK: usize = 512;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Threads {
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Threads {
    /// Calls `work` on each of `items` in parallel, and gives `consume` the results in order, some hundreds at a time.
    ///
    /// `work` also gets a value that lasts from one item to the next, for buffers. It may write files, but only
    /// `consume` may print. A long run has a line of progress if `shows_progress` and standard error is a terminal.
    pub(crate) fn map_in_order<Item: Sync, Reused: Default, Done: Send>(
        self,
        items: &[Item],
        shows_progress: bool,
        work: impl Fn(&mut Reused, &Item) -> Done + Sync + Send,
        mut consume: impl FnMut(Vec<Done>) -> Result<()>,
    ) -> Result<()> {
        let (mut progress, mut done) = (ProgressLine::new(shows_progress), 0);
        let mut deliver = |results: Vec<Done>| {
            done += results.len();
            progress.clear();
            consume(results).inspect(|()| progress.show(|| format!("{done} of {} files", items.len())))
        };
        let mut chunks = items.chunks(CHUNK);
        match self.count_for(items.len()) {
            1 => {
                let mut reused = Reused::default();
                chunks.try_for_each(|chunk| deliver(chunk.iter().map(|item| work(&mut reused, item)).collect()))
            }
            threads => interrupts::with_parallel_writers(|| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
                let map = |chunk: &[Item]| chunk.par_iter().map_init(Reused::default, &work).collect();
                chunks.try_for_each(|chunk| deliver(pool.install(|| map(chunk))))
            }),
        }
    }

    fn count_for(self, items: usize) -> usize {
        if items <= 1 {
            return 1;
        }
        let wanted = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        wanted.map_or(1, usize::from).min(items).min(CHUNK)
    }
}
