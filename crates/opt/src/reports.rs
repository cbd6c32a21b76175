//! What `--print-all` and `--time-report` show.

use crate::{Error, Optimizer, Progress};
use spirvkit_core::{Module, printable};
use std::fmt;
use std::time::{Duration, Instant};

/// How long each transform of each step has taken. It displays as a table.
///
/// See the [example of `run_timed`](Optimizer::run_timed).
#[derive(Clone, Debug, Default)]
pub struct Timings(Vec<Timing>);

#[derive(Clone, Debug)]
struct Timing {
    name: String,
    runs: usize,
    time: Duration,
}

impl Timings {
    fn note(&mut self, name: &str, time: Duration) {
        match self.0.iter_mut().find(|timing| timing.name == name) {
            Some(timing) => {
                timing.runs += 1;
                timing.time += time;
            }
            None => self.0.push(Timing { name: name.to_owned(), runs: 1, time }),
        }
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>7}  transform", "ms", "runs")?;
        let mut row = |it: &Timing| write!(f, "\n{:>10.3} {:>7}  {}", it.time.as_secs_f64() * 1e3, it.runs, it.name);
        self.0.iter().try_for_each(&mut row)
    }
}

impl Optimizer {
    /// As [`run_observed`](Self::run_observed), and times the transforms. The observer's own time does not count.
    ///
    /// ```
    /// # use spirvkit_opt::{Level, Optimizer};
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// let optimizer = Optimizer::new(spirvkit_core::Target::VULKAN_1_3).then(Level::Size);
    /// let (result, timings) = optimizer.run_timed(&module, |progress| println!("{}", progress.listing()));
    /// assert!(result.is_ok() && timings.to_string().contains("-Os simplify"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_timed(
        &self,
        module: &Module<'_>,
        mut observer: impl FnMut(&Progress<'_>),
    ) -> (Result<Vec<u32>, Error>, Timings) {
        let mut timings = Timings::default();
        let mut start = Instant::now();
        let result = self.run_observed(module, |progress| {
            let time = start.elapsed();
            timings.note(format!("{} {}", progress.step, progress.transform).trim_start(), time);
            observer(progress);
            start = Instant::now();
        });
        timings.note("write and validate", start.elapsed());
        (result, timings)
    }
}

impl Progress<'_> {
    /// A comment that names the transform, and then the module as assembly that is safe for a terminal.
    pub fn listing(&self) -> String {
        let text =
            Module::from_words(self.words()).map(|module| spirvkit_text::disassemble(&module, &Default::default()));
        let lines: Vec<String> = String::from_utf8_lossy(&text.unwrap_or_default()).lines().map(printable).collect();
        let function = self.function.map(|id| format!(" on {id}")).unwrap_or_default();
        format!("; After {} {}{function}\n{}\n", self.step, self.transform, lines.join("\n"))
    }
}
