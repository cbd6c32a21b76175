//! Every property on seeded mutants, on a small stack.

use crate::{STACK, files_below, real_modules};
use spirvkit::graph::Graph;
use spirvkit::graph::passes::{EntrySelector, rename_entry_point};
use spirvkit::report::Source;
use spirvkit::{Module, Target};
use spirvkit_properties::{Comparison, assembler, executor, linker, mutate, passes, reader, reflection, validator};
use spirvkit_properties::{diff, legalisation, performance, reduction, size, structuriser};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LONGEST_SEED: usize = 40_000;

/// How many of a thousand mutants of compiled shaders must reach each comparison. Each is well below how many do.
const LEAST_PER_THOUSAND: [(Comparison, u64); 15] = [
    (Comparison::ByteOrder, 900),
    (Comparison::RoundTrip, 120),
    (Comparison::ErrorPlaces, 400),
    (Comparison::ReflectionText, 250),
    (Comparison::ValidAfterPasses, 100),
    (Comparison::SameAfterPasses, 50),
    (Comparison::ValidAfterLevel, 100),
    (Comparison::SameAfterLevel, 50),
    (Comparison::SameAfterStructuring, 5),
    (Comparison::Linked, 120),
    (Comparison::ValidAfterLink, 100),
    (Comparison::SameWhenFast, 50),
    (Comparison::DiffAccountsForAll, 900),
    (Comparison::SameLinesAreEqual, 10),
    (Comparison::ReducedAndValid, 10),
];

#[test]
fn mutants_of_the_examples() {
    assert_enough(&try_mutants(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"), 400), 400);
}

/// These are mostly invalid on purpose, so they reach the validator's rules and little beyond.
#[test]
fn mutants_of_the_rule_tests() {
    let reached = try_mutants(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/rules"), 1000);
    assert!(reached[&Comparison::ByteOrder] >= 900 && reached[&Comparison::ReflectionText] >= 500, "{reached:?}");
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn mutants_of_a_folder() {
    let count = std::env::var("SPIRVKIT_MUTANTS").map_or(2000, |count| count.parse().unwrap());
    assert_enough(&try_mutants(&real_modules(), count), count);
}

fn assert_enough(reached: &BTreeMap<Comparison, u64>, mutants: u64) {
    for (comparison, share) in LEAST_PER_THOUSAND {
        let count = reached.get(&comparison).copied().unwrap_or(0);
        assert!(count * 1000 >= share * mutants, "too few of {mutants} mutants reach {comparison:?}: {reached:?}");
    }
}

/// Tries `count` mutants of the modules below `folder`, and names each for which a property fails.
///
/// Returns how many of them reached each comparison.
fn try_mutants(folder: &Path, count: u64) -> BTreeMap<Comparison, u64> {
    let load = |path: &Path| {
        let bytes = std::fs::read(path).ok()?;
        Some(bytemuck::cast_slice(Source::load("", &bytes, Target::default()).ok()?.module().words()).to_vec())
    };
    let seeds: Vec<(Vec<u8>, _)> = files_below(folder)
        .filter_map(|path| Some((load(&path).filter(|bytes| bytes.len() < LONGEST_SEED)?, path)))
        .collect();
    let try_one = |number: u64| {
        let mut random = fastrand::Rng::with_seed(number);
        let (seed, path) = random.choice(&seeds).unwrap();
        let mut mutant =
            (0..random.u8(1..=3)).fold(seed.clone(), |bytes, _| mutate(&bytes, &mut random).unwrap_or(bytes));
        random.fill(&mut mutant[8..12]);
        let pair = [&mutant[..], &with_other_entry_points(seed).unwrap_or_else(|| seed.clone())].concat();
        let text = damaged_text(&mutant, &mut random);
        let level = random.choice([performance, size, legalisation]).unwrap();
        let thread =
            std::thread::Builder::new().name(format!("mutant {number} of {}", path.display())).stack_size(STACK);
        let every_property = move || {
            let properties = [reader, validator, reflection, passes, level, structuriser, executor, linker, diff];
            let alone = properties.map(|property| property(&mutant));
            reflection(&pair);
            // If the mutant cannot be read, the pair is the seed alone, which must not count.
            let together = linker(&pair).into_iter().filter(|&it| it == Comparison::Linked);
            // A reduction takes as long as all the others together.
            let reduced = if number.is_multiple_of(4) { reduction(&mutant) } else { Vec::new() };
            BTreeSet::from_iter(alone.into_iter().flatten().chain(together).chain(reduced).chain(assembler(&text)))
        };
        thread.spawn(every_property).unwrap().join()
    };
    let (mut reached, mut failed) = (BTreeMap::new(), Vec::new());
    for number in 0..count {
        match try_one(number) {
            Ok(comparisons) => comparisons.into_iter().for_each(|it| *reached.entry(it).or_default() += 1),
            Err(_) => failed.push(number),
        }
    }
    println!("of {count} mutants: {reached:?}");
    assert!(failed.is_empty(), "a property fails for the mutants {failed:?}");
    reached
}

/// The module with its entry points renamed, so that it can be linked with a mutant of itself.
fn with_other_entry_points(bytes: &[u8]) -> Option<Vec<u8>> {
    let module = Module::parse(bytes).ok()?;
    let mut graph = Graph::new(&module).ok()?;
    for (number, entry) in module.entry_points().iter().enumerate() {
        let selector = format!("{}:{}", str::from_utf8(entry.name(&module)).ok()?, entry.model);
        rename_entry_point(&mut graph, &EntrySelector::from(selector.as_str()), &format!("other{number}")).ok()?;
    }
    Some(bytemuck::cast_slice(&graph.to_words().ok()?).to_vec())
}

fn damaged_text(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let module = Module::parse_lenient(bytes).unwrap();
    let mut text = spirvkit::text::disassemble(&module, &Default::default());
    let at = random.usize(..text.len());
    text[at] = *random.choice(b"%\"\\;=!| \r\n-.0x\x1b\xff").unwrap();
    text
}
