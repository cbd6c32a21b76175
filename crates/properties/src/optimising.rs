//! The properties of the optimiser's levels and of the structuriser.

use crate::transforming::were_hidden_in;
use crate::{Comparison, any_target, choices};
use spirvkit::Header;
use spirvkit::compare::{self, Verdict};
use spirvkit::grammar::{Capability, ExecutionModel, Op};
use spirvkit::opt::{Error, Level, Optimizer, Step};
use spirvkit::prelude::*;

/// Any module is optimised by `-O` or refused. A valid one stays valid, and a shader computes what it did.
pub fn performance(bytes: &[u8]) -> Vec<Comparison> {
    level(bytes, Level::Performance)
}

/// As [`performance`], for `-Os`.
pub fn size(bytes: &[u8]) -> Vec<Comparison> {
    level(bytes, Level::Size)
}

/// As [`performance`], for `--legalize-hlsl`.
pub fn legalisation(bytes: &[u8]) -> Vec<Comparison> {
    level(bytes, Level::Legalize)
}

fn level(bytes: &[u8], level: Level) -> Vec<Comparison> {
    let Ok(module) = Module::parse(bytes) else { return vec![] };
    let target = any_target(&mut choices(&module));
    let optimizer = Optimizer::new(target).then(level);
    if module.validate(target).is_err() {
        run_unvalidated(optimizer, &module);
        return vec![];
    }
    let words = match optimizer.run(&module) {
        Ok(words) => words,
        Err(Error::Result { diagnostics, .. }) if were_hidden_in(&module, &diagnostics, target) => return vec![],
        Err(error) => panic!("{level:?} fails on a valid module for {target}: {error}"),
    };
    assert!(optimizer.run(&module).is_ok_and(|again| again == words), "{level:?} gives other words when run again");
    let mut reached = vec![Comparison::ValidAfterLevel];
    reached.extend(has_same_results(&module, words).then_some(Comparison::SameAfterLevel));
    reached
}

/// Any module is structured or refused. A valid shader that has lost its merge instructions becomes valid again, and
/// computes what it did.
pub fn structuriser(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse(bytes) else { return vec![] };
    let target = any_target(&mut choices(&module));
    let optimizer = Optimizer::new(target).then(Step::named("structurize").expect("the pass exists"));
    let is_merge = |op| matches!(op, Op::LoopMerge | Op::SelectionMerge);
    let code = module.instructions().filter(|inst| !is_merge(inst.op())).flat_map(|inst| inst.words());
    let words: Vec<u32> = module.words()[..Header::WORDS].iter().chain(code).copied().collect();
    let Ok(unstructured) = Module::from_words(words) else { return vec![] };
    if module.validate(target).is_err() {
        run_unvalidated(optimizer.clone(), &module);
        run_unvalidated(optimizer, &unstructured);
        return vec![];
    }
    let words = match optimizer.run(&unstructured) {
        Ok(words) => words,
        Err(Error::Result { diagnostics, .. }) if were_hidden_in(&module, &diagnostics, target) => return vec![],
        Err(error) => panic!("a valid module without its merges is not structured for {target}: {error}"),
    };
    let has_lost_merges = unstructured.words().len() < module.words().len();
    let is_same = !depends_on_reconvergence(&module) && has_same_results(&module, words);
    Vec::from_iter((has_lost_merges && is_same).then_some(Comparison::SameAfterStructuring))
}

/// Whether the results may depend on which invocations execute an instruction together.
fn depends_on_reconvergence(module: &Module<'_>) -> bool {
    let has_quads = module.entry_points().iter().any(|entry| entry.model == ExecutionModel::Fragment);
    let subgroups = [Capability::GroupNonUniform, Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR];
    has_quads
        || module.has_op(Op::ControlBarrier)
        || subgroups.into_iter().any(|capability| module.capabilities().contains(capability))
}

/// An invalid module may give any result or any error, but no panic.
fn run_unvalidated(mut optimizer: Optimizer, module: &Module<'_>) {
    optimizer.validates_input = false;
    optimizer.validates_result = false;
    _ = optimizer.run(module);
}

/// Whether a block has misaligned or overlapping members, or a uniform buffer is written. Only Vulkan forbids those,
/// but they have no defined result anywhere.
fn misuses_a_block(module: &Module<'_>) -> bool {
    let mut options = spirvkit::validate::Options::from(Target::VULKAN_1_4);
    options.scalar_block_layout = true;
    let rules = ["block.alignment", "block.overlap", "block.stride", "memory.read-only", "memory.read-only-buffer"];
    module.validate(options).is_err_and(|errors| errors.iter().any(|error| rules.contains(&error.rule.name)))
}

/// Panics if the two modules compute different things. Returns whether a run that computes something was compared.
fn has_same_results(before: &Module<'_>, after: Vec<u32>) -> bool {
    if misuses_a_block(before) {
        return false;
    }
    let after = Module::from_words(after).expect("the optimiser writes a module that can be read");
    let mut options = compare::Options::default();
    options.runs = 2;
    options.steps = 10_000;
    match compare::compare(before, &after, &options) {
        Verdict::Same(agreement) => agreement.runs_with_results > 0,
        Verdict::Different(difference) => panic!("the results change: {difference}"),
        Verdict::NotRun(_) => false,
    }
}
