//! Invalid and extreme modules give a result or an error, quickly and on a small stack.

use crate::interfaces::stage;
use crate::{assembled, cases, module, variable};
use spirvkit_core::Module;
use spirvkit_reflect::*;

/// Runs everything on `module`, and gives the rule that stops reflection, if one does.
fn exercise(module: &Module) -> Option<&'static str> {
    let reflection = match module.reflect() {
        Ok(reflection) => reflection,
        Err(errors) => return Some(errors[0].rule.name),
    };
    let pipeline = Pipeline::new(reflection.stages()).map(|pipeline| (pipeline.to_string(), pipeline.to_json()));
    _ = std::hint::black_box((
        reflection.to_string(),
        reflection.to_json().to_string(),
        reflection.to_rust(),
        pipeline,
    ));
    None
}

fn on_a_small_stack(job: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(job).unwrap().join().unwrap();
}

/// The structs `%s0` to `%sN`, each of which holds the one before it `times` over.
pub(crate) fn nested_structs(depth: usize, times: usize) -> String {
    let level = |level: usize| format!("%s{} = OpTypeStruct{}\n", level + 1, format!(" %s{level}").repeat(times));
    "%s0 = OpTypeStruct %float\n".to_owned() + &(0..depth).map(level).collect::<String>()
}

#[test]
fn mutants_never_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut seeds: Vec<_> = cases::all().iter().map(|(_, text)| assembled(text).words().to_vec()).collect();
    let types =
        "OpDecorate %io Block\n%m = OpTypeMatrix %vec3 2\n%io = OpTypeStruct %m %double\n%a = OpTypeArray %io %two";
    seeds.push(stage("Vertex", &[types, &variable("v", "Input", "a", "Location 1,Component 0")]).words().to_vec());
    let (mut refused, mut reflected) = (0, 0);
    for mut words in seeds.iter().cycle().take(6000).cloned() {
        let bound = words[3];
        for _ in 0..random.usize(1..4) {
            let position = random.usize(5..words.len());
            words[position] = if random.u8(..8) == 0 { u32::MAX >> random.u32(..3) } else { random.u32(1..bound) };
        }
        if let Ok(module) = Module::from_words(words) {
            *if exercise(&module).is_some() { &mut refused } else { &mut reflected } += 1;
        }
    }
    assert!(refused > 50 && reflected > 500, "{refused} refused, {reflected} reflected");
}

#[test]
fn broken_modules_are_named() {
    assert_eq!(exercise(&module("%s = OpTypeStruct %s")), Some("reflect.type"));
    assert_eq!(exercise(&module("%v = OpVariable %float Uniform")), Some("reflect.type"));
    assert_eq!(exercise(&module("OpEntryPoint Vertex %float \"main\"")), Some("reflect.entry-point"));
    let late = variable("v", "Input", "float", "Location 0,Component 4");
    assert_eq!(exercise(&stage("Vertex", &[&late])), Some("reflect.entry-point"));
}

#[test]
fn shared_structs_are_not_expanded_over_and_over() {
    let module = module(&(nested_structs(60, 2) + &variable("v", "Uniform", "s60", "")));
    let json = module.reflect().unwrap().to_json();
    let block = &json["bindings"][0]["block"];
    assert_eq!((&block["size"], block["members"][1]["members"].is_null()), (&(4u64 << 60).into(), true));
    assert_eq!(json["types"].as_array().unwrap().len(), 62);
    assert_eq!(exercise(&module), None);
}

#[test]
fn depth_does_not_use_the_stack() {
    on_a_small_stack(|| {
        for depth in [32, 20_000] {
            let ty = format!("s{depth}");
            let variables = variable("u", "Uniform", &ty, "") + &variable("v", "Input", &ty, "Location 0");
            assert_eq!(exercise(&stage("Vertex", &[&nested_structs(depth, 1), &variables])), None);
        }
    });
}
