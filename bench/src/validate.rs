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
    bench.compare(
        "validate",
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", &ours),
            ("SPIRV-Tools", &|sample| bench.reference.validate(&sample.words, true)),
            ("SPIRV-Tools, no friendly names", &|sample| bench.reference.validate(&sample.words, false)),
        ],
    );
    Ok(())
}
