//! Reflection, from bytes to the full result.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use spirq::ReflectConfig;
use spirvkit::Module;
use spirvkit::reflect::Reflect;

pub fn run(bench: &Bench) -> Result<()> {
    // spirq makes and drops errors as it goes, and is many times slower if each takes a backtrace.
    // SAFETY: the benchmark has one thread.
    unsafe { std::env::set_var("RUST_LIB_BACKTRACE", "0") };
    let ours = |sample: &Sample| Module::parse(sample.bytes()).is_ok_and(|module| succeeded(module.reflect()));
    let spirq = |sample: &Sample| succeeded(ReflectConfig::new().spv(sample.bytes()).reflect());
    bench.compare(
        "reflect",
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[("spirvkit", &ours), ("spirq", &spirq)],
    );
    Ok(())
}
