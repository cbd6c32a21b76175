//! Optimisation, from bytes to words. Both sides validate the input. By default spirvkit validates its result too,
//! which SPIRV-Tools does not, so that is timed as a further contender.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use spirvkit::grammar::Op;
use spirvkit::opt::{Level, Optimizer, Step};
use spirvkit::{Module, Target};
use spirvkit_bench::ReferenceOptimizer;

fn has_debug_info(sample: &Sample) -> bool {
    let describes_source = |module: Module<'_>| {
        module.has_op(Op::Line)
            || module.instructions().any(|inst| module.ext_set_of(inst).is_some_and(|set| set.is_debug_info()))
    };
    Module::parse(sample.bytes()).is_ok_and(describes_source)
}

pub fn run(bench: &Bench) -> Result<()> {
    let (described, bare): (Vec<&Sample>, Vec<&Sample>) =
        bench.corpus.samples.iter().partition(|sample| has_debug_info(sample));
    for level in [Level::Performance, Level::Size] {
        let step = Step::from(level);
        let reference = ReferenceOptimizer::load(&bench.prefix, step.flag())?;
        let by_default = Optimizer::new(Target::SPV_1_6).then(level);
        let mut like_reference = by_default.clone();
        like_reference.validates_result = false;
        let optimise = |optimizer: &Optimizer, sample: &Sample| {
            Module::parse(sample.bytes()).is_ok_and(|module| succeeded(optimizer.run(&module)))
        };
        for (samples, kind) in
            [(&bare, "without"), (&described, "with")].into_iter().filter(|(samples, _)| !samples.is_empty())
        {
            bench.compare(
                &format!("optimise with {}, {kind} debug information", step.flag()),
                samples,
                |sample| sample.instructions,
                &[
                    ("spirvkit", &|sample| optimise(&like_reference, sample)),
                    ("SPIRV-Tools", &|sample| reference.optimize(&sample.words)),
                    ("spirvkit, validating its result", &|sample| optimise(&by_default, sample)),
                ],
            );
        }
    }
    Ok(())
}
