//! Damaged modules through every job that the command has, on a small stack.

use spirvkit::graph::pictures::Picture;
use spirvkit::graph::{Error, Graph, link, passes};
use spirvkit::prelude::*;
use spirvkit::report::Source;
use spirvkit::{Header, text};
use std::path::Path;

const STACK: usize = 256 << 10;
const LONGEST_SEED: usize = 10_000;

type Pass = fn(&mut Graph) -> Result<(), Error>;

const PASSES: &[Pass] = &[
    passes::strip_debug,
    passes::strip_nonsemantic,
    passes::flatten_decorations,
    passes::freeze_spec_constants,
    passes::fold_spec_constants,
    passes::eliminate_dead_branches,
    passes::eliminate_dead_functions,
    passes::eliminate_dead_constants,
    passes::remove_duplicates,
    |graph| passes::eliminate_dead_code(graph, Default::default()),
];

#[test]
fn damaged_examples_and_rule_tests() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    damage(&here.join("../../examples"), 600);
    damage(&here.join("tests/rules"), 1500);
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn damaged_modules_of_a_folder() {
    let count = std::env::var("SPIRVKIT_MUTANTS").map_or(5000, |count| count.parse().unwrap());
    damage(Path::new(&std::env::var_os("SPIRVKIT_MODULES").unwrap()), count);
}

/// Runs every job on `count` mutants of the modules below `folder`, and names each that makes one panic.
fn damage(folder: &Path, count: u64) {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let load = |path: &Path| {
        Some(Source::load("", &std::fs::read(path).ok()?, Target::default()).ok()?.module().words().to_vec())
    };
    let seeds: Vec<_> =
        files.filter_map(|path| Some((load(&path).filter(|words| words.len() < LONGEST_SEED)?, path))).collect();
    let survives = |number: u64| {
        let mut random = fastrand::Rng::with_seed(number);
        let (words, path) = random.choice(&seeds).unwrap();
        let words = mutant(words, &mut random);
        let thread =
            std::thread::Builder::new().name(format!("mutant {number} of {}", path.display())).stack_size(STACK);
        thread.spawn(move || every_job(&words, &mut random)).unwrap().join().is_ok()
    };
    let failed: Vec<u64> = (0..count).filter(|&number| !survives(number)).collect();
    assert!(failed.is_empty(), "mutants {failed:?} panicked");
}

fn mutant(words: &[u32], random: &mut fastrand::Rng) -> Vec<u32> {
    let module = Module::from_words(words).unwrap();
    let mut body: Vec<Vec<u32>> = module.instructions().map(|inst| inst.words().to_vec()).collect();
    for _ in 0..random.usize(1..3).min(body.len()) {
        let (at, other) = (random.usize(..body.len()), random.usize(..body.len()));
        let (word, donor) = (random.usize(..body[at].len()), body[other].clone());
        match (random.u8(..8), word) {
            (0, _) => _ = body.remove(at),
            (1, _) => body.swap(at, other),
            (_, 0) => body[at][0] = body[at][0] & !0xffff | donor[0] & 0xffff,
            (2 | 3, _) => body[at][word] = random.u32(1..module.header().bound.max(2)),
            (4, _) => body[at][word] = random.choice([0, 1, 64, 0xffff, 1 << 31, u32::MAX]).unwrap(),
            (5, _) => body[at][word] ^= 1 << random.u8(..8),
            _ => body[at][word] = donor.get(word).copied().unwrap_or(1),
        }
    }
    [&words[..Header::WORDS], &body.concat()].concat()
}

fn every_job(words: &[u32], random: &mut fastrand::Rng) {
    let source = Source::new("mutant", Module::from_words_lenient(words).unwrap());
    let module = source.module();
    let target = random.choice([Target::SPV_1_6, Target::VULKAN_1_3, Target::OPENCL_2_2]).unwrap();
    let verdict = module.validate(target);
    source.report(verdict.as_ref().unwrap_or_else(|errors| errors)).render(false);
    let options =
        text::DisassembleOptions { nested_indent: random.bool(), comments: random.bool(), ..Default::default() };
    let printed = text::disassemble(module, &options);
    if !module.faults().is_empty() {
        return;
    }
    let assembled = text::assemble(&printed, &Default::default());
    if let Ok(reflection) = module.reflect() {
        reflection.to_json();
        _ = reflection.to_rust();
    }
    Picture::calls(module).tree();
    if let Some(function) = random.choice(module.functions()) {
        Picture::control_flow(module, function).dot();
        Picture::data_flow(module, function).tree();
    }
    _ = module.prepare(&Default::default());
    let inputs = [link::Input { name: "a", module }, link::Input { name: "b", module }];
    _ = link::link(&inputs[..random.usize(1..3)], &Default::default()).map(|graph| graph.to_words());
    let cleaned = Graph::new(module).and_then(|mut graph| {
        (0..3).try_for_each(|_| random.choice(PASSES).unwrap()(&mut graph))?;
        graph.to_words()
    });
    if verdict.is_ok() {
        let again = Module::from_words(assembled.expect("a valid module's text assembles")).unwrap();
        assert_eq!(again.instruction_count(), module.instruction_count());
        // A pass may refuse a module, but must not break one.
        if let Ok(cleaned) = cleaned {
            Module::from_words(cleaned).unwrap().validate(target).expect("the passes keep a module valid");
        }
    }
}
