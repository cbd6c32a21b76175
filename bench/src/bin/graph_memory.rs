//! Prints the peak heap use of loading the modules named for editing and writing them back, beside rspirv's.

use anyhow::Result;
use peak_alloc::PeakAlloc;
use spirvkit_bench::{through_graph, through_rspirv};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn peak(job: fn(&[u32]) -> bool, words: &[u32]) -> Option<usize> {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    std::panic::catch_unwind(|| job(words)).ok()?.then(|| HEAP.peak_usage() - before)
}

fn main() -> Result<()> {
    // rspirv panics on some modules that it does not know.
    std::panic::set_hook(Box::new(|_| {}));
    let mut peaks = Vec::new();
    for path in std::env::args_os().skip(1) {
        let words: Vec<u32> = std::fs::read(path)?.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        peaks.extend(peak(through_graph, &words).zip(peak(through_rspirv, &words)));
    }
    let (ours, theirs) = peaks.iter().fold((0, 0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    let smaller = peaks.iter().filter(|(ours, theirs)| ours < theirs).count();
    println!("sum of peaks: spirvkit {ours} bytes, rspirv {theirs}; less on {smaller} of {} modules", peaks.len());
    Ok(())
}
