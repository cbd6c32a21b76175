//! Prints the peak heap use of reading and validating each module named, the module's own bytes included. With `-O`
//! or `-Os` first, it is that of optimising, as a multiple of the larger of the input and the result.
//!
//! This is a program of its own because counting allocations would slow the timed contenders.

use anyhow::Result;
use peak_alloc::PeakAlloc;
use spirvkit::opt::{Level, Optimize};
use spirvkit::validate::Validate;
use spirvkit::{Module, Target};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let level = arguments
        .next_if(|flag| flag == "-O" || flag == "-Os")
        .map(|flag| if flag == "-O" { Level::Performance } else { Level::Size });
    for path in arguments {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let bytes = std::fs::read(&path)?;
        let result_size = Module::parse(&bytes).ok().and_then(|module| match level {
            Some(level) => module.optimize(level, Target::SPV_1_6).ok().map(|words| size_of_val(&words[..])),
            None => module.validate(Target::SPV_1_6).ok().map(|_| 0),
        });
        let peak = HEAP.peak_usage() - before;
        let size = bytes.len().max(result_size.unwrap_or(0));
        let verdict = if result_size.is_some() { "valid" } else { "invalid" };
        println!(
            "{size:>10} bytes, peak {peak:>10}, {:5.2}x, {verdict}: {}",
            peak as f64 / size as f64,
            path.display()
        );
    }
    Ok(())
}
