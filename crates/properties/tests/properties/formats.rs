//! The properties of scripts, profiles, hex streams, arrays and draws on seeded inputs, on a small stack.

use crate::STACK;
use fastrand::Rng;
use spirvkit::Module;
use spirvkit_properties::{Comparison, amber, array, draw, hex, hex_forms, mutate_text, profile, transfer};
use std::path::Path;

/// Tries `property` on `count` inputs, of which at least a percentage must reach each comparison of `least_percent`.
fn try_inputs(
    count: usize,
    input: impl Fn(&mut Rng) -> Vec<u8> + Sync,
    property: impl Fn(&[u8]) -> Vec<Comparison> + Sync,
    least_percent: &[(Comparison, usize)],
) {
    let try_one = |number: usize| {
        let thread = std::thread::Builder::new().name(format!("input {number}")).stack_size(STACK);
        let job = || property(&input(&mut Rng::with_seed(number as u64)));
        std::thread::scope(|scope| thread.spawn_scoped(scope, job).unwrap().join().ok())
    };
    let results = Vec::from_iter((0..count).map(try_one));
    let failed = Vec::from_iter((0..count).filter(|&number| results[number].is_none()));
    assert!(failed.is_empty(), "the property fails for the inputs {failed:?}");
    for (comparison, percent) in least_percent {
        let reached = results.iter().flatten().filter(|reached| reached.contains(comparison)).count();
        println!("{reached} of {count} inputs reach {comparison:?}");
        assert!(reached * 100 >= percent * count, "only {reached} of {count} inputs reach {comparison:?}");
    }
}

/// Makes mutants of `seeds`, in which one or two words or lines have changed.
fn mutants_of<Text: AsRef<[u8]>>(seeds: &[Text]) -> impl Fn(&mut Rng) -> Vec<u8> {
    |random| {
        let seed = random.choice(seeds.iter()).unwrap().as_ref().to_vec();
        (0..random.u8(1..=2)).fold(seed, |text, _| mutate_text(&text, random).unwrap_or(text))
    }
}

fn noise(random: &mut Rng) -> Vec<u8> {
    (0..random.usize(400..600)).map(|_| random.u8(..)).collect()
}

#[test]
fn mutants_of_scripts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../device/tests/shaders");
    let least = [(Comparison::ScriptPassed, 10), (Comparison::SameScriptOnWindows, 90)];
    try_inputs(300, mutants_of(&[include_str!("seed.amber")]), |script| amber(script, &folder), &least);
}

#[test]
fn mutants_of_profiles() {
    let seeds = [
        include_str!("../../../../examples/small-device.json"),
        include_str!("../../../cli/tests/rules/devices/products.json"),
    ];
    let least = [(Comparison::ProfileVerdict, 20), (Comparison::ProfileErrorPlace, 20)];
    try_inputs(400, mutants_of(&seeds), profile, &least);
}

#[test]
fn mutants_of_hex_streams() {
    let module = Module::parse(include_bytes!("../../../../examples/saxpy.comp.spv")).unwrap();
    let least = [(Comparison::SameInEachHexForm, 10), (Comparison::HexErrorPlace, 20)];
    try_inputs(400, mutants_of(&hex_forms(&module.words()[..20])), hex, &least);
}

#[test]
fn mutants_of_arrays() {
    let dictionaries = mutants_of(&[
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 1), }\n",
        "{\"shape\": (24,), \"descr\": \"|u1\", \"fortran_order\": True}\n",
    ]);
    let file = |random: &mut Rng| {
        let dictionary = dictionaries(random);
        [&b"\x93NUMPY\x01\x00"[..], &(dictionary.len() as u16).to_le_bytes(), &dictionary, &[7; 24]].concat()
    };
    try_inputs(400, file, array, &[(Comparison::ArrayRoundTrip, 5)]);
}

#[test]
fn random_draws() {
    try_inputs(300, noise, draw, &[(Comparison::SamePixels, 4)]);
}

#[test]
fn random_transfers() {
    try_inputs(1000, noise, transfer, &[(Comparison::CopyRoundTrip, 4)]);
}
