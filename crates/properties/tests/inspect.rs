//! `diff`, `reduce`, `stats` and slices, on random programs and on damaged ones.

use fastrand::Rng;
use spirvkit::grammar::Op;
use spirvkit::inspect::diff::{Diff, DiffOptions, Line};
use spirvkit::inspect::reduce::{Admit, reduce};
use spirvkit::inspect::{slice::backward_slice, stats::ModuleStats};
use spirvkit::prelude::*;
use spirvkit::{Header, Inst};
use spirvkit_properties::programs::{DebugInfo, Options, generate};

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPIRVKIT_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

fn program(seed: u64) -> Module<'static> {
    let mut options = Options::default();
    options.statements = 12;
    options.debug_info = [DebugInfo::None, DebugInfo::Lines, DebugInfo::Shader][seed as usize % 3];
    Module::from_words(generate(seed, &options)).unwrap()
}

/// The module with its ids shuffled, and without the instruction at `dropped`.
fn shuffled(module: &Module<'_>, rng: &mut Rng, dropped: Option<u32>) -> Module<'static> {
    let mut numbers = Vec::from_iter(0..module.header().bound);
    rng.shuffle(&mut numbers[1..]);
    let mut words = module.words()[..Header::WORDS].to_vec();
    for inst in module.instructions().filter(|inst| Some(inst.index()) != dropped) {
        let start = words.len();
        words.extend(inst.words());
        module.for_each_use(inst, |word, id| words[start + word] = numbers[id.0 as usize]);
        if let Some(id) = inst.result() {
            words[start + 1 + usize::from(inst.result_type().is_some())] = numbers[id.0 as usize];
        }
    }
    Module::from_words(words).unwrap()
}

/// Each instruction of each module is on exactly one line, and two on one line have one opcode and length.
fn assert_accounts_for_all(diff: &Diff<'_>, modules: [&Module<'_>; 2]) {
    let mut seen = modules.map(|module| vec![0; module.instruction_count() as usize]);
    for &line in diff.lines() {
        match line {
            Line::Same(a, b) => {
                assert_eq!(modules[0].inst(a).word(0), modules[1].inst(b).word(0));
                seen[0][a as usize] += 1;
                seen[1][b as usize] += 1;
            }
            Line::Removed(a) => seen[0][a as usize] += 1,
            Line::Added(b) => seen[1][b as usize] += 1,
        }
    }
    assert!(seen.iter().flatten().all(|&count| count == 1));
}

#[test]
fn renumbering_is_no_difference_and_a_dropped_store_is_one_line() {
    let mut longer = 0;
    for seed in seeds(40) {
        let (module, mut rng) = (program(seed), Rng::with_seed(seed));
        assert!(
            Diff::new(&module, &shuffled(&module, &mut rng, None), &DiffOptions::default()).is_same(),
            "seed {seed}"
        );
        let stores = Vec::from_iter(module.instructions().filter(|inst| inst.op() == Op::Store).map(Inst::index));
        let dropped = rng.choice(stores);
        let edited = shuffled(&module, &mut rng, dropped);
        let diff = Diff::new(&module, &edited, &DiffOptions::default());
        assert!(!diff.is_same() && diff.removed() == diff.added() + 1, "seed {seed}");
        longer += u64::from(diff.added() > 0);

        let other = program(seed + 1);
        assert_accounts_for_all(&Diff::new(&module, &other, &DiffOptions::default()), [&module, &other]);
    }
    assert!(longer <= seeds(40).end / 20, "{longer} diffs are longer than one line");
}

#[test]
fn reduction_keeps_an_instruction_and_little_else() {
    let mut sizes = Vec::new();
    for seed in seeds(16) {
        let module = program(seed);
        let code = module.instructions_in(module.functions()[0].insts.start..module.instruction_count());
        let wanted = Rng::with_seed(seed).choice(Vec::from_iter(code.map(Inst::op))).unwrap();
        let test = |candidate: &Module<'_>| candidate.validate(Target::VULKAN_1_3).map(|_| candidate.has_op(wanted));
        let smallest = reduce(&module, &Admit::Valid(Target::VULKAN_1_3.into()), test).unwrap();
        let smallest = Module::from_words(smallest).unwrap();
        assert!(
            smallest.has_op(wanted) && smallest.instruction_count() <= 40,
            "seed {seed}: {}",
            smallest.instruction_count()
        );
        sizes.push(smallest.instruction_count());
    }
    assert!(sizes.iter().sum::<u32>() <= 18 * sizes.len() as u32, "{sizes:?}");
}

#[test]
fn no_damaged_module_makes_a_tool_panic() {
    let mut tried = 0;
    for seed in seeds(60) {
        let (module, mut rng) = (program(seed), Rng::with_seed(seed));
        let mut instructions = Vec::from_iter(module.instructions().map(|inst| inst.words().to_vec()));
        for _ in 0..rng.u8(1..30) {
            let [first, second] = [(); 2].map(|()| rng.usize(..instructions.len()));
            match (rng.u8(..4), instructions[first].len()) {
                (0, _) => instructions.swap(first, second),
                (1, _) => instructions[first] = instructions[second].clone(),
                (2, length @ 2..) => instructions[first][rng.usize(1..length)] = rng.u32(..module.header().bound),
                _ => _ = instructions.remove(first),
            }
        }
        let words = [module.words()[..Header::WORDS].to_vec(), instructions.concat()].concat();
        let Ok(damaged) = Module::from_words_lenient(words) else { continue };
        let mut options = DiffOptions::default();
        options.ignore_debug = rng.bool();
        for [first, second] in [[&module, &damaged], [&damaged, &module]] {
            assert!(!Diff::new(first, second, &options).to_string().contains('\x1b'));
        }
        _ = ModuleStats::new(&damaged);
        damaged
            .instructions()
            .filter_map(Inst::result)
            .step_by(50)
            .for_each(|id| assert!(!backward_slice(&damaged, id).is_empty()));
        let mut verdicts = std::iter::once(true).chain(std::iter::repeat_with(|| rng.u8(..8) == 0).take(150));
        _ = reduce(&damaged, &Admit::Readable, |_| verdicts.next().ok_or(()));
        tried += 1;
    }
    assert!(tried > seeds(60).end / 2);
}
