//! Every property on seeded mutants, on a small stack.

use crate::{files_below, real_modules};
use spirvkit::Target;
use spirvkit::report::Source;
use spirvkit_properties::{assembler, executor, linker, mutate, passes, reader, reflection, validator};
use std::path::Path;

const STACK: usize = 256 << 10;
const LONGEST_SEED: usize = 40_000;

#[test]
fn mutants_of_the_examples_and_rule_tests() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    try_mutants(&here.join("../../examples"), 300);
    try_mutants(&here.join("../cli/tests/rules"), 1000);
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn mutants_of_a_folder() {
    let count = std::env::var("SPIRVKIT_MUTANTS").map_or(2000, |count| count.parse().unwrap());
    try_mutants(&real_modules(), count);
}

/// Tries `count` mutants of the modules below `folder`, and names each for which a property fails.
fn try_mutants(folder: &Path, count: u64) {
    let load = |path: &Path| {
        let bytes = std::fs::read(path).ok()?;
        Some(bytemuck::cast_slice(Source::load("", &bytes, Target::default()).ok()?.module().words()).to_vec())
    };
    let seeds: Vec<(Vec<u8>, _)> = files_below(folder)
        .filter_map(|path| Some((load(&path).filter(|bytes| bytes.len() < LONGEST_SEED)?, path)))
        .collect();
    let holds = |number: u64| {
        let mut random = fastrand::Rng::with_seed(number);
        let (seed, path) = random.choice(&seeds).unwrap();
        let mut mutant = (0..3).fold(seed.clone(), |bytes, _| mutate(&bytes, &mut random).unwrap_or(bytes));
        random.fill(&mut mutant[8..12]);
        let pair = [&mutant[..], seed].concat();
        let text = damaged_text(&mutant, &mut random);
        let thread =
            std::thread::Builder::new().name(format!("mutant {number} of {}", path.display())).stack_size(STACK);
        let every_property = move || {
            [reader, validator, passes, executor, linker].iter().for_each(|property| property(&mutant));
            [reflection, linker].iter().for_each(|property| property(&pair));
            assembler(&text);
        };
        thread.spawn(every_property).unwrap().join().is_ok()
    };
    let failed: Vec<u64> = (0..count).filter(|&number| !holds(number)).collect();
    assert!(failed.is_empty(), "a property fails for the mutants {failed:?}");
}

fn damaged_text(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let module = spirvkit::Module::parse_lenient(bytes).unwrap();
    let mut text = spirvkit::text::disassemble(&module, &Default::default());
    let at = random.usize(..text.len());
    text[at] = *random.choice(b"%\"\\;=!| \r\n-.0x\x1b\xff").unwrap();
    text
}
