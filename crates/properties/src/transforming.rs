//! The properties of the jobs that change or run a module.

use crate::dispatch::{Memory, run_on_small_numbers};
use crate::{any_target, choices, readable_modules_in};
use spirvkit::exec::{Error, Options};
use spirvkit::grammar::Op;
use spirvkit::graph::{Graph, link, passes};
use spirvkit::prelude::*;

/// Any module is cleaned or refused. A valid one stays valid, and a shader computes what it did.
pub fn passes(bytes: &[u8]) {
    let Ok(module) = Module::parse(bytes) else { return };
    let mut choices = choices(&module);
    let target = any_target(&mut choices);
    let chosen = [(); 4].map(|()| &passes::ALL[choices.usize(..passes::ALL.len())]);
    let cleaned = Graph::new(&module).and_then(|mut graph| {
        chosen.iter().try_for_each(|pass| (pass.run)(&mut graph, Default::default()))?;
        graph.to_words()
    });
    let (Ok(cleaned), Ok(_)) = (cleaned, module.validate(target)) else { return };
    let cleaned = Module::from_words(cleaned).expect("the passes write a module that can be read");
    if let Err(errors) = cleaned.validate(target) {
        return assert!(chosen.iter().any(|pass| may_reveal_a_fault(pass, &module)), "{errors}");
    }
    if let Ok(before) = outcome(&module, Options::default()) {
        agree(&before, &outcome(&cleaned, Options::default()).expect("the passes add no fault"));
    }
}

/// The validator does not judge a specialisation constant's default, or all that a decoration group applies.
fn may_reveal_a_fault(pass: &passes::Pass, module: &Module<'_>) -> bool {
    let has = |test: fn(Op) -> bool| module.instructions().any(|inst| test(inst.op()));
    (pass.name.contains("spec-const") && has(Op::is_spec_constant))
        || (pass.name == "flatten-decorations" && has(|op| op == Op::DecorationGroup))
}

/// Any modules are linked or refused, and valid ones give a module that can be read.
pub fn linker(bytes: &[u8]) {
    let modules = readable_modules_in(bytes);
    let Some(mut choices) = modules.first().map(choices) else { return };
    let mut options = link::Options::default();
    (options.create_library, options.allow_partial_linkage) = (choices.bool(), choices.bool());
    (options.allow_pointer_mismatch, options.use_highest_version) = (choices.bool(), choices.bool());
    let inputs: Vec<_> = modules.iter().map(|module| link::Input { name: "input", module }).collect();
    match link::link(&inputs, &options).map(|graph| graph.to_words()) {
        Ok(Ok(words)) if modules.iter().all(|module| module.validate(Target::default()).is_ok()) => {
            let linked = Module::from_words(words).expect("the linker writes a module that can be read");
            let entry_points: usize = modules.iter().map(|module| module.entry_points().len()).sum();
            assert_eq!(linked.entry_points().len(), entry_points);
        }
        Ok(_) => {}
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// Any module is run or refused. A shader without a fault computes the same with and without the checks.
pub fn executor(bytes: &[u8]) {
    let Ok(module) = Module::parse(bytes) else { return };
    let subgroup_size = 4 << choices(&module).u8(..6);
    let [checked, fast] = [Options::default(), Options::fast()].map(|mut options| {
        options.subgroup_size = subgroup_size;
        outcome(&module, options)
    });
    if let (Ok(checked), Ok(fast)) = (checked, fast) {
        agree(&checked, &fast);
    }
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
