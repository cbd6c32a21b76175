//! Each file under `cases/` states values of its JSON, as `; expect: PATH = VALUE`.

use crate::assembled;
use serde_json::Value;
use spirvkit_core::specialization::{Assignment, Specialization};
use spirvkit_reflect::Reflection;
use std::path::PathBuf;

pub(crate) fn all() -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir("tests/reflect/cases").unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    cases.sort();
    assert!(!cases.is_empty());
    cases
}

/// Follows keys, `[INDEX]` and `[KEY=VALUE]`.
fn look_up<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    path.split(['.', '[']).try_fold(root, |value, step| match step.strip_suffix(']') {
        None => value.get(step),
        Some(selector) => match selector.split_once('=') {
            None => value.get(selector.parse::<usize>().unwrap()),
            Some((key, wanted)) => value.as_array()?.iter().find(|it| it[key].to_string().trim_matches('"') == wanted),
        },
    })
}

#[test]
fn cases_give_the_values_in_their_headers() {
    for (path, text) in all() {
        let header = |key| text.lines().filter_map(move |line| line.strip_prefix(key));
        let values = header("; args: --spec ").map(|value| value.parse::<Assignment>().unwrap()).collect();
        let module = assembled(&text);
        let json = Reflection::new(&Specialization::new(&module, &values).unwrap()).unwrap().to_json();
        assert!(header("; expect: ").count() > 0);
        for (place, expected) in header("; expect: ").map(|line| line.split_once(" = ").unwrap()) {
            let expected = (expected != "absent").then(|| expected.parse::<Value>().unwrap());
            assert_eq!(look_up(&json, place), expected.as_ref(), "{}: {place}", path.display());
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn results_serialise() {
    use spirvkit_reflect::Reflect;
    let bytes = std::fs::read("../../examples/saxpy.comp.spv").unwrap();
    let json = serde_json::to_value(spirvkit_core::Module::parse(&bytes).unwrap().reflect().unwrap()).unwrap();
    assert_eq!(look_up(&json, "entry_points[name=main].stage").unwrap(), "GLCompute");
    assert_eq!(look_up(&json, "bindings[binding=1].kind").unwrap(), "storage_buffer");
    assert_eq!(look_up(&json, "spec_constants[id=0].default").unwrap(), 2.0);
}
