//! Prints the peak heap use of reading and validating each module named, the module's own bytes included.
//!
//! This is a program of its own because counting allocations would slow the timed contenders.

use anyhow::Result;
use peak_alloc::PeakAlloc;
use spirvkit::validate::Validate;
use spirvkit::{Module, Target};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() -> Result<()> {
    for path in std::env::args_os().skip(1) {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let bytes = std::fs::read(&path)?;
        let valid = Module::parse(&bytes).and_then(|module| module.validate(Target::SPV_1_6)).is_ok();
        let (size, peak) = (bytes.len(), HEAP.peak_usage() - before);
        let verdict = if valid { "valid" } else { "invalid" };
        println!(
            "{size:>10} bytes, peak {peak:>10}, {:5.2}x, {verdict}: {}",
            peak as f64 / size as f64,
            path.display()
        );
    }
    Ok(())
}
