//! Runs contenders in turn, and prints a table of their best times.

use crate::Bench;
use cpu_time::ThreadTime;
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// A name, and the job on one input, which says whether it succeeded. spirvkit comes first in a list of these.
pub type Contender<'a, T> = (&'a str, &'a dyn Fn(&T) -> bool);

/// Says whether `result` is a success, without letting the optimiser skip the work behind it.
pub fn succeeded<T, E>(result: Result<T, E>) -> bool {
    black_box(result).is_ok()
}

impl Bench {
    /// Times each peer beside spirvkit on the `inputs` that both can handle. `size` counts an input's instructions.
    pub fn compare<T>(&self, job: &str, inputs: &[T], size: impl Fn(&T) -> u64, contenders: &[Contender<'_, T>]) {
        let [(_, ours), peers @ ..] = contenders else { return };
        println!("\n{job}: nanoseconds of CPU time for each instruction");
        let cost = |time: Duration, inputs: &[&T]| {
            time.as_secs_f64() * 1e9 / inputs.iter().map(|input| size(input)).sum::<u64>() as f64
        };
        if self.alone {
            let inputs: Vec<&T> = inputs.iter().collect();
            let best = (0..self.rounds).map(|_| time(ours, &inputs)).min().unwrap_or_default();
            return println!("  spirvkit {:7.1}", cost(best, &inputs));
        }
        for (name, theirs) in peers {
            let shared: Vec<&T> = inputs.iter().filter(|input| ours(input) && survives(|| theirs(input))).collect();
            // Alternating lets both see the same load on the machine.
            let rounds: Vec<_> = (0..self.rounds).map(|_| (time(ours, &shared), time(theirs, &shared))).collect();
            let our_cost = cost(rounds.iter().map(|round| round.0).min().unwrap_or_default(), &shared);
            let their_cost = cost(rounds.iter().map(|round| round.1).min().unwrap_or_default(), &shared);
            let (ratio, count) = (their_cost / our_cost, shared.len());
            println!(
                "  spirvkit {our_cost:7.1}  {name:<34}{their_cost:8.1}  {ratio:5.1}x  on {count} of {}",
                inputs.len()
            );
        }
    }
}

fn time<T>(job: &dyn Fn(&T) -> bool, inputs: &[&T]) -> Duration {
    let start = ThreadTime::now();
    inputs.iter().for_each(|input| _ = black_box(job(black_box(input))));
    start.elapsed()
}

/// Some peers panic on modules that they do not know.
fn survives(job: impl FnOnce() -> bool) -> bool {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let succeeded = catch_unwind(AssertUnwindSafe(job)).unwrap_or(false);
    std::panic::set_hook(hook);
    succeeded
}
