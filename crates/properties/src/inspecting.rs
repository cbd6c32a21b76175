//! The properties of `diff` and `reduce`.

use crate::reading::is_text;
use crate::{Comparison, any_target, choices, modules_in, mutate};
use spirvkit::inspect::diff::{Diff, DiffOptions, Line};
use spirvkit::inspect::reduce::{Admit, ReduceError, reduce};
use spirvkit::inspect::{slice::backward_slice, stats::ModuleStats};
use spirvkit::prelude::*;
use spirvkit::{Id, Inst};

/// How many candidates a reduction may test before it is stopped.
const MOST_TESTS: usize = 60;

/// Any two modules have a diff that is text. It accounts for each instruction once, and in valid modules it calls two
/// the same only if they differ in nothing but paired ids. One module alone is compared with a mutant of itself.
pub fn diff(bytes: &[u8]) -> Vec<Comparison> {
    let mut modules = modules_in(bytes).into_iter().filter_map(|words| Module::from_words_lenient(words).ok());
    let Some(first) = modules.next() else { return vec![] };
    let mut choices = choices(&first);
    let mutant = || {
        let own = bytemuck::cast_slice(first.words()).to_vec();
        let mutant = (0..choices.u8(1..6)).fold(own, |bytes, _| mutate(&bytes, &mut choices).unwrap_or(bytes));
        Module::from_words_lenient(bytemuck::pod_collect_to_vec(&mutant)).ok()
    };
    let Some(second) = modules.next().or_else(mutant) else { return vec![] };
    let mut options = DiffOptions::default();
    options.ignore_debug = choices.u8(..4) == 0;
    options.context = [0, 3, usize::MAX][choices.usize(..3)];
    assert!(Diff::new(&first, &first, &options).is_same());
    let diff = Diff::new(&first, &second, &options);
    is_text(&diff.to_string());
    assert_eq!(diff.is_same(), Diff::new(&second, &first, &options).is_same());

    let mut counts = [&first, &second].map(|module| vec![0; module.instruction_count() as usize]);
    for &line in diff.lines() {
        if let Line::Same(index, _) | Line::Removed(index) = line {
            counts[0][index as usize] += 1;
        }
        if let Line::Same(_, index) | Line::Added(index) = line {
            counts[1][index as usize] += 1;
        }
    }
    assert!(counts.iter().flatten().all(|&count| count == 1 || count == 0 && options.ignore_debug));
    if [&first, &second].iter().any(|module| !module.faults().is_empty() || module.validate(Target::default()).is_err())
    {
        return vec![Comparison::DiffAccountsForAll];
    }
    for &line in diff.lines() {
        let Line::Same(own, other) = line else { continue };
        let (own, other) = (first.inst(own), second.inst(other));
        assert_eq!(with_ids(&first, own, |id| diff.counterpart(id)), with_ids(&second, other, Some), "{own:?}");
    }
    vec![Comparison::DiffAccountsForAll, Comparison::SameLinesAreEqual]
}

/// The words of `inst`, with its result and each id that it uses replaced, or with zero where there is nothing.
fn with_ids(module: &Module<'_>, inst: Inst<'_>, replacement: impl Fn(Id) -> Option<Id>) -> Vec<u32> {
    let mut words = inst.words().to_vec();
    let mut replace = |word: usize, id| words[word] = replacement(id).map_or(0, |id| id.0);
    module.for_each_use(inst, &mut replace);
    if let Some(word) = inst.result_word() {
        replace(word, inst.id(word));
    }
    words
}

/// Any module can be measured, sliced and reduced. The test is given only valid candidates if it asks for that, and the
/// result is the last candidate that it has accepted.
pub fn reduction(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse_lenient(bytes) else { return vec![] };
    let mut choices = choices(&module);
    let Some(wanted) = choices.choice(module.instructions()) else { return vec![] };
    _ = ModuleStats::new(&module);
    _ = wanted.result().map(|id| backward_slice(&module, id));

    let target = any_target(&mut choices);
    let is_valid = |module: &Module<'_>| module.faults().is_empty() && module.validate(target).is_ok();
    let admits_only_valid = is_valid(&module);
    let admit = if admits_only_valid { Admit::Valid(target.into()) } else { Admit::Readable };
    // A test that is hard to please keeps the module large for the later passes.
    let least_instructions = if choices.bool() { 0 } else { choices.u32(..=module.instruction_count()) };
    let (mut tests, mut best) = (0, Vec::new());
    let result = reduce(&module, &admit, |candidate| {
        assert!(!admits_only_valid || is_valid(candidate), "an invalid candidate is tested");
        let is_interesting = candidate.has_op(wanted.op()) && candidate.instruction_count() >= least_instructions;
        if is_interesting {
            best = candidate.words().to_vec();
        }
        tests += 1;
        if tests <= MOST_TESTS { Ok(is_interesting) } else { Err(()) }
    });
    match result {
        Ok(words) => assert_eq!(words, best),
        Err(ReduceError::Test(())) => return vec![],
        // The index leaves out an instruction that cannot be decoded.
        Err(ReduceError::NotInteresting) if !module.has_op(wanted.op()) => return vec![],
        Err(error) => panic!("the module is not reduced: {error:?}"),
    }
    Vec::from_iter((admits_only_valid && best.len() < module.words().len()).then_some(Comparison::ReducedAndValid))
}
