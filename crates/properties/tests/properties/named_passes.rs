//! The passes that reshape declarations, on seeded mutants: none panics, and a valid module stays valid or is refused.

use crate::{files_below, real_modules};
use spirvkit::opt::{Dialect, Error, Optimizer, Step};
use spirvkit::prelude::*;
use spirvkit_properties::mutate;
use std::path::Path;

const FLAGS: &[&str] = &[
    "--canonicalize-ids",
    "--convert-to-sampled-image=0:0 0:1",
    "--descriptor-scalar-replacement",
    "--eliminate-dead-input-components-of-any-stage",
    "--eliminate-dead-members",
    "--eliminate-dead-output-components",
    "--eliminate-dead-output-stores=1",
    "--eliminate-dead-variables",
    "--fix-func-call-param",
    "--fix-opextinst-opcodes",
    "--graphics-robust-access",
    "--interface-variable-scalar-replacement",
    "--invocation-interlock-placement",
    "--legalize-multidim-array",
    "--remove-unused-interface-variables",
    "--replace-desc-array-access-using-var-index",
    "--split-combined-image-sampler",
    "--spread-volatile-semantics",
    "--trim-capabilities",
    "--upgrade-memory-model",
    "--wrap-opkill",
];

#[test]
fn mutants_of_the_examples() {
    try_mutants(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"), 100);
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn mutants_of_a_folder() {
    try_mutants(&real_modules(), std::env::var("SPIRVKIT_MUTANTS").map_or(500, |count| count.parse().unwrap()));
}

fn try_mutants(folder: &Path, count: u64) {
    let binaries = files_below(folder).filter(|path| path.extension() == Some("spv".as_ref()));
    let seeds: Vec<_> =
        binaries.map(|path| (std::fs::read(&path).unwrap(), path)).filter(|it| it.0.len() < 20_000).collect();
    let mut validation = spirvkit::validate::Options::from(Target::VULKAN_1_4);
    validation.like_spirv_val = true;
    let mut changed = 0;
    let mut failures = Vec::new();
    for number in 0..count {
        let mut random = fastrand::Rng::with_seed(number);
        let (seed, path) = random.choice(&seeds).unwrap();
        let mutant = (0..random.u8(1..=3)).fold(seed.clone(), |bytes, _| mutate(&bytes, &mut random).unwrap_or(bytes));
        let Ok(module) = Module::parse(&mutant) else { continue };
        let is_valid = module.validate(validation).is_ok();
        for flag in FLAGS {
            let mut optimizer = Optimizer::new(validation).then(Step::parse(flag, Dialect::Spirvkit).unwrap());
            optimizer.validates_input = false;
            optimizer.validates_result = is_valid;
            match optimizer.run(&module) {
                Ok(words) => changed += u64::from(is_valid && words != module.words()),
                Err(Error::Step { error: spirvkit::graph::Error::Unsuitable(_), .. }) => {}
                Err(error) if is_valid => {
                    failures.push(format!("mutant {number} of {}, {flag}: {error}", path.display()))
                }
                Err(_) => {}
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(changed * 5 >= count, "the passes changed a valid mutant only {changed} times");
}
