//! The random programs are valid, have no undefined behaviour, and show what they compute.

use spirvkit::compare::{self, Baseline, Verdict};
use spirvkit::grammar::{ExtSet, Op};
use spirvkit::prelude::*;
use spirvkit_properties::programs::{DebugInfo, Options, generate};

/// `SPIRVKIT_PROGRAMS` sets how many programs to try.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPIRVKIT_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

fn program(seed: u64, debug_info: DebugInfo) -> Module<'static> {
    let mut options = Options::default();
    options.debug_info = debug_info;
    Module::from_words(generate(seed, &options)).unwrap()
}

/// The instructions of the functions, without debug information.
fn code<'m>(module: &'m Module<'_>) -> Vec<&'m [u32]> {
    let all = module.instructions().skip_while(|inst| inst.op() != Op::Function);
    let is_debug = |inst| module.ext_set_of(inst).is_some_and(ExtSet::is_debug_info);
    all.filter(|&inst| !matches!(inst.op(), Op::Line | Op::NoLine) && !is_debug(inst))
        .map(|inst| inst.words())
        .collect()
}

#[test]
fn programs_are_valid_and_debug_information_changes_no_code() {
    for seed in seeds(60) {
        let versions = [DebugInfo::None, DebugInfo::Lines, DebugInfo::Shader].map(|kind| program(seed, kind));
        for module in &versions {
            module.validate(Target::VULKAN_1_3).unwrap_or_else(|errors| panic!("seed {seed}: {errors}"));
            assert!(code(module) == code(&versions[0]), "seed {seed}");
        }
        assert!(versions[1].has_op(Op::Line) && versions[2].words().len() > versions[1].words().len());
    }
}

#[test]
fn programs_have_no_fault_on_any_recipe_and_write_results() {
    let mut silent_runs = 0;
    for seed in seeds(32) {
        let (module, mut options) = (program(seed, DebugInfo::None), compare::Options::default());
        (options.seed, options.runs) = (2 * seed % 8, 2);
        let baseline = Baseline::record(&module, &options);
        assert!(baseline.faults().next().is_none(), "seed {seed}: {}", baseline.faults().next().unwrap());
        let Verdict::Same(agreement) = baseline.compare(&module) else { panic!("seed {seed} was not run") };
        assert_eq!(agreement.runs, 2, "seed {seed}");
        silent_runs += u64::from(agreement.runs - agreement.runs_with_results);
    }
    assert!(silent_runs <= seeds(32).end / 16, "{silent_runs} runs wrote nothing");
}

/// A judge that overlooks wrong code is of no use, so this damages programs in the way that an optimiser might.
#[test]
fn many_wrong_stores_and_branches_show() {
    let (mut damaged, mut noticed) = (0, 0);
    for seed in seeds(24) {
        let module = program(seed, DebugInfo::None);
        let is_victim = |inst: &spirvkit::Inst<'_>| inst.op() == [Op::Store, Op::BranchConditional][seed as usize % 2];
        let victims: Vec<_> = module.instructions().filter(is_victim).collect();
        let Some(victim) = fastrand::Rng::with_seed(seed).choice(victims) else { continue };
        let (mut words, start) = (module.words().to_vec(), victim.offset() as usize / 4);
        if victim.op() == Op::Store {
            words.drain(start..start + victim.word_count());
        } else {
            words.swap(start + 2, start + 3);
        }
        let mut options = compare::Options::default();
        (options.runs, options.steps) = (4, 100_000);
        damaged += 1;
        noticed += u32::from(matches!(
            compare::compare(&module, &Module::from_words(words).unwrap(), &options),
            Verdict::Different(_)
        ));
    }
    assert!(noticed * 3 > damaged, "only {noticed} of {damaged} faults show");
}
