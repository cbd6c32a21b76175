//! Properties of the optimiser on seeded random programs. `SPIRVKIT_PROGRAMS` sets how many each level gets.

use spirvkit_compare::{Baseline, Options, Verdict};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Inst, Module, Target};
use spirvkit_opt::{Level, Optimizer, Step};
use spirvkit_properties::programs::{self, DebugInfo};

fn program(seed: u64, debug_info: DebugInfo) -> Module<'static> {
    let mut options = programs::Options::default();
    options.statements = [6, 12, 25, 40][seed as usize % 4];
    options.debug_info = debug_info;
    Module::from_words(programs::generate(seed, &options)).unwrap()
}

fn optimised(input: &Module<'_>, steps: &[Step], seed: u64) -> Module<'static> {
    let mut optimizer = Optimizer::new(Target::VULKAN_1_3);
    optimizer.steps = steps.to_vec();
    Module::from_words(optimizer.run(input).unwrap_or_else(|error| panic!("seed {seed}, {steps:?}: {error}"))).unwrap()
}

/// Checks that each list of steps leaves the program valid, and that it still computes the same. Returns whether the
/// program has written anything to compare.
fn assert_kept(seed: u64, lists: &[Vec<Step>]) -> bool {
    let mut has_results = true;
    let input = program(seed, DebugInfo::None);
    let mut options = Options::default();
    options.runs = 2;
    let baseline = Baseline::record(&input, &options);
    for steps in lists {
        match baseline.compare(&optimised(&input, steps, seed)) {
            Verdict::Same(agreement) if agreement.runs == options.runs => {
                has_results &= agreement.runs_with_results > 0
            }
            verdict => panic!("seed {seed}, {steps:?}: {verdict}"),
        }
    }
    has_results
}

#[test]
fn each_level_keeps_what_a_program_computes() {
    let count = std::env::var("SPIRVKIT_PROGRAMS").map_or(200, |count| count.parse().unwrap());
    let levels = [Level::Performance, Level::Size, Level::Legalize].map(|level| vec![level.into()]);
    let compared = (0..count).filter(|&seed| assert_kept(seed, &levels)).count() as u64;
    assert!(compared >= count * 95 / 100, "only {compared} of {count} programs had results");
}

#[test]
fn the_transforms_keep_it_in_any_order() {
    #[rustfmt::skip]
    let names = [
        "merge-return", "inline-entry-points-exhaustive", "private-to-local", "scalar-replacement", "ssa-rewrite",
        "copy-propagate-arrays", "ccp", "simplify-instructions", "vector-dce", "if-conversion", "merge-blocks",
        "loop-unroll", "reduce-load-size", "eliminate-dead-branches", "eliminate-dead-code-aggressive",
    ];
    let is_compared = |&seed: &u64| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let steps = std::iter::repeat_with(|| Step::named(rng.choice(names).unwrap()).unwrap());
        assert_kept(seed, &[steps.take(12).collect()])
    };
    assert!((0..60).filter(is_compared).count() >= 55);
}

#[test]
fn the_module_is_valid_after_every_transform() {
    for seed in 0..12 {
        let optimizer = Optimizer::new(Target::VULKAN_1_3).then([Level::Performance, Level::Size][seed as usize / 6]);
        let mut checked = 0;
        let culprit = optimizer.find_culprit(&program(seed, DebugInfo::Shader), |words| {
            checked += 1;
            Optimizer::new(Target::VULKAN_1_3).run(&Module::from_words(words).unwrap()).err()
        });
        assert!(culprit.is_none() && checked > 3, "seed {seed}: {culprit:?} in {checked} checks");
    }
}

#[test]
fn debug_information_survives_and_does_not_change_the_code() {
    let is_debug = |module: &Module<'_>, inst: Inst<'_>| {
        matches!(inst.op(), Op::Line | Op::NoLine) || module.ext_set_of(inst).is_some_and(|set| set.is_debug_info())
    };
    // Each instruction of the functions, with every id numbered by where it first appears.
    let code = |module: &Module<'_>| {
        let mut numbers = std::collections::HashMap::new();
        let insts =
            module.instructions().skip_while(|inst| inst.op() != Op::Function).filter(|&inst| !is_debug(module, inst));
        let renumbered = |inst: Inst<'_>| {
            let mut words = inst.words().to_vec();
            let mut renumber = |word: usize| {
                let next = numbers.len() as u32;
                words[word] = *numbers.entry(words[word]).or_insert(next);
            };
            inst.result().into_iter().for_each(|_| renumber(1 + usize::from(inst.result_type().is_some())));
            module.for_each_use(inst, |word, _| renumber(word));
            words
        };
        insts.map(renumbered).collect::<Vec<_>>()
    };
    let (mut stores, mut located) = (0, 0);
    for seed in 0..40 {
        let level = [[Level::Performance, Level::Size][seed as usize / 20].into()];
        let bare = optimised(&program(seed, DebugInfo::None), &level, seed);
        for debug_info in [DebugInfo::Lines, DebugInfo::Shader] {
            let described = optimised(&program(seed, debug_info), &level, seed);
            assert!(code(&described) == code(&bare), "seed {seed}, {debug_info:?}");
            for store in described.instructions().filter(|inst| inst.op() == Op::Store) {
                stores += 1;
                located += usize::from(described.source_location(store.index()).is_some());
            }
        }
    }
    // The programs have a few instructions that say that they have no line.
    assert!(located > stores * 9 / 10, "{located} of {stores} stores have a line");
}

#[test]
fn the_same_input_gives_the_same_words() {
    for seed in 0..20 {
        let input = program(seed, DebugInfo::Shader);
        let [first, second] = [(); 2].map(|()| optimised(&input, &[Level::Performance.into()], seed));
        assert!(first.words() == second.words(), "seed {seed}");
    }
}

#[test]
fn stripping_on_the_way_gives_what_stripping_first_does() {
    let strip = Step::named("strip-debug").unwrap();
    for seed in 0..20 {
        let input = program(seed, DebugInfo::Lines);
        let level = Step::from([Level::Performance, Level::Size][seed as usize % 2]);
        let stripped = optimised(&input, std::slice::from_ref(&strip), seed);
        assert!(input.has_op(Op::Line) && !stripped.has_op(Op::Line));
        let apart = optimised(&stripped, std::slice::from_ref(&level), seed);
        assert_eq!(optimised(&input, &[strip.clone(), level], seed).words(), apart.words(), "seed {seed}");
    }
}
