//! The properties of the jobs that change or run a module.

use crate::dispatch::{Memory, run_on_small_numbers};
use crate::revealing::revealed;
use crate::{Comparison, any_target, choices, readable_modules_in};
use spirvkit::exec::{Error, Options};
use spirvkit::grammar::Capability;
use spirvkit::graph::link::{self, LinkError};
use spirvkit::graph::{Graph, passes};
use spirvkit::prelude::*;
use spirvkit::{Diagnostics, Severity};

/// Any module is cleaned or refused. A valid one is cleaned and stays valid, and a shader computes what it did.
pub fn passes(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse(bytes) else { return vec![] };
    let mut choices = choices(&module);
    let target = any_target(&mut choices);
    let chosen = [(); 4].map(|()| &passes::ALL[choices.usize(..passes::ALL.len())]);
    let cleaned = Graph::new(&module).and_then(|mut graph| {
        chosen.iter().try_for_each(|pass| (pass.run)(&mut graph, Default::default()))?;
        graph.to_words()
    });
    if module.validate(target).is_err() {
        return vec![];
    }
    let names = chosen.map(|pass| pass.name);
    let cleaned = cleaned.unwrap_or_else(|error| panic!("{names:?} fail on a valid module: {error}"));
    let cleaned = Module::from_words(cleaned).expect("the passes write a module that can be read");
    if let Err(errors) = cleaned.validate(target) {
        assert!(were_hidden_in(&module, &errors, target), "{names:?} make a valid module invalid: {errors}");
        return vec![];
    }
    let mut reached = vec![Comparison::ValidAfterPasses];
    if let Ok(before) = outcome(&module, Options::default()) {
        agree(&before, &outcome(&cleaned, Options::default()).expect("the passes add no fault"));
        reached.extend((!before.is_empty()).then_some(Comparison::SameAfterPasses));
    }
    reached
}

/// Whether `input` already broke each rule in `errors`, behind a specialisation default or a decoration group.
pub(crate) fn were_hidden_in(input: &Module<'_>, errors: &Diagnostics, target: Target) -> bool {
    let hidden = revealed(input).validate(target).err().unwrap_or_default();
    let mut errors = errors.iter().filter(|error| error.severity == Severity::Error);
    errors.all(|error| hidden.iter().any(|found| found.rule == error.rule))
}

/// Any modules are linked or refused, alike as a graph and as words. Valid ones that do not conflict give a module with
/// all their entry points.
pub fn linker(bytes: &[u8]) -> Vec<Comparison> {
    let modules = readable_modules_in(bytes);
    let Some(mut choices) = modules.first().map(choices) else { return vec![] };
    let mut options = link::Options::default();
    options.create_library = choices.bool();
    options.allow_partial_linkage = choices.bool();
    options.allow_pointer_mismatch = choices.bool();
    options.use_highest_version = choices.bool();
    let inputs: Vec<_> = modules.iter().map(|module| link::Input { name: "input", module }).collect();
    let linked = link::link(&inputs, &options).and_then(|graph| Ok(graph.to_words()?));
    let as_words = link::link_to_words(&inputs, &options);
    assert!(linked.as_ref().ok() == as_words.as_ref().ok(), "the two ways to link differ");
    let are_valid = modules.iter().all(|module| module.validate(Target::default()).is_ok());
    let words = match linked {
        Ok(words) if are_valid => words,
        Err(error) if are_valid && !matches!(error, LinkError::Conflicts(_)) => panic!("valid modules: {error}"),
        _ => return vec![],
    };
    let linked = Module::from_words(words).expect("the linker writes a module that can be read");
    let entry_points: usize = modules.iter().map(|module| module.entry_points().len()).sum();
    assert_eq!(linked.entry_points().len(), entry_points);
    match &modules[..] {
        [only] if only.capabilities().contains(Capability::Linkage) => vec![],
        [_] => {
            linked.validate(Target::default()).unwrap_or_else(|errors| panic!("linking makes it invalid: {errors}"));
            vec![Comparison::ValidAfterLink]
        }
        _ => vec![Comparison::Linked],
    }
}

/// Any module is run or refused. A shader without a fault also runs without the checks, and computes the same.
pub fn executor(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse(bytes) else { return vec![] };
    let subgroup_size = 4 << choices(&module).u8(..6);
    let [checked, fast] = [Options::default(), Options::fast()].map(|mut options| {
        options.subgroup_size = subgroup_size;
        outcome(&module, options)
    });
    let Ok(checked) = checked else { return vec![] };
    agree(&checked, &fast.expect("what runs with the checks runs without them"));
    Vec::from_iter((!checked.is_empty()).then_some(Comparison::SameWhenFast))
}

/// Runs the first entry point, within limits that keep each try short.
fn outcome(module: &Module<'_>, mut options: Options) -> Result<Memory, Error> {
    options.entry = module.entry_points().first().map(|entry| String::from_utf8_lossy(entry.name(module)).into_owned());
    options.threads = Some(std::num::NonZero::<usize>::MIN);
    let limits = &mut options.limits;
    (limits.steps, limits.operations, limits.memory, limits.invocations) = (10_000, 50_000, 16 << 20, 2048);
    run_on_small_numbers(&module.prepare(&options)?)
}

fn agree(first: &Memory, second: &Memory) {
    assert_eq!(Vec::from_iter(first.keys()), Vec::from_iter(second.keys()), "the runs change different slots");
    for ((slot, words), others) in first.iter().zip(second.values()) {
        assert_eq!(words.iter().zip(others).enumerate().find(|(_, (a, b))| a != b), None, "{slot} differs");
    }
}
