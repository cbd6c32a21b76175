//! Validation, from bytes to a verdict.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use spirvkit::validate::Validate;
use spirvkit::{Module, Target};

pub fn run(bench: &Bench) -> Result<()> {
    let ours =
        |sample: &Sample| succeeded(Module::parse(sample.bytes()).and_then(|module| module.validate(Target::SPV_1_6)));
    compare(bench, "validate", &ours);
    if let Some(library) = &bench.c_library {
        compare(bench, "validate through the C interface", &|sample| library.validate(&sample.words, true));
    }
    Ok(())
}

fn compare(bench: &Bench, job: &str, ours: &dyn Fn(&Sample) -> bool) {
    bench.compare(
        job,
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", ours),
            ("SPIRV-Tools", &|sample| bench.reference.validate(&sample.words, true)),
            ("SPIRV-Tools, no friendly names", &|sample| bench.reference.validate(&sample.words, false)),
        ],
    );
}
