//! Runs the files in `tests/cases`, each of which holds inputs with their expected outputs.
//!
//! A case starts with `;;` and a sentence. `; run: FLAG...` gives its steps, and holds for the rest of the file. Among
//! those words, a target's name sets the target, `illegal` marks an input that is not valid, and `no-compare` one that
//! cannot or should not compute the same. The lines that start with `;>` are the result, without the lines that the
//! prelude has. `BLESS=1 cargo test` rewrites them.

use crate::shader::{PRELUDE, assert_same_results, assert_snapshot, constant_named, defined_by, module};
use spirvkit_core::{Module, Target};
use spirvkit_opt::{Dialect, Optimizer};
use spirvkit_text::{DisassembleOptions, disassemble};
use std::path::Path;

/// What the last `; run:` line has asked for.
struct Settings {
    optimizer: Optimizer,
    compares: bool,
}

fn settings(line: &str) -> Settings {
    let mut settings = Settings { optimizer: Optimizer::new(Target::VULKAN_1_1), compares: true };
    for word in line.split_whitespace() {
        match (word, word.parse()) {
            (_, Ok(target)) => settings.optimizer.validation.target = target,
            ("illegal", _) => (settings.optimizer.validates_input, settings.compares) = (false, false),
            ("no-compare", _) => settings.compares = false,
            _ => settings.optimizer.add_flag(word, Dialect::Spirvkit).unwrap(),
        }
    }
    settings
}

/// The lines of `result` that say something about `case`.
fn listing(result: &Module<'_>, case: &str) -> Vec<String> {
    let options = DisassembleOptions { header: false, indent: false, ..Default::default() };
    let text = String::from_utf8(disassemble(result, &options)).unwrap();
    let is_whole = case.contains("OpMemoryModel");
    let is_boilerplate = |line: &&str| {
        let is_given = |given: &str| {
            given == *line || line.starts_with("OpEntryPoint") && line.starts_with(given) && !given.is_empty()
        };
        line.starts_with("OpName")
            || line.ends_with("OpExtInstImport \"GLSL.std.450\"")
            || defined_by(line).and_then(constant_named).is_some()
            || !is_whole && (PRELUDE.lines().any(is_given) || line.contains(" = OpType"))
    };
    text.lines().filter(|line| !is_boilerplate(line)).map(str::to_owned).collect()
}

fn run_case(case: &str, settings: &Settings, context: &str) -> Vec<String> {
    let input = Module::from_words(module(case, settings.optimizer.validation.target)).unwrap();
    let result = match settings.optimizer.run(&input) {
        Ok(words) => Module::from_words(words).unwrap(),
        Err(spirvkit_opt::Error::Input(errors)) if errors[0].rule.name.starts_with("opt.") => {
            return vec![format!("error[{}]: {}", errors[0].rule.name, errors[0].message)];
        }
        Err(error @ spirvkit_opt::Error::Step { .. }) => return vec![format!("error: {error}")],
        Err(error) => panic!("{context}: {error}"),
    };
    if settings.compares {
        assert_same_results(&input, &result, context);
    }
    listing(&result, case)
}

fn run_file(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    let mut current = None;
    let mut rewritten = Vec::new();
    for case in text.split(";; ").skip(1) {
        let input: Vec<&str> = case.trim_end().lines().filter(|line| !line.starts_with(";>")).collect();
        current = input.iter().find_map(|line| line.strip_prefix("; run:")).map(settings).or(current);
        let context = format!("{}: {}", path.display(), input[0]);
        let result = run_case(&input[1..].join("\n"), current.as_ref().expect("a `; run:` line"), &context);
        let result: String = result.iter().map(|line| format!(";> {line}\n")).collect();
        rewritten.push(format!(";; {}\n{result}", input.join("\n")));
    }
    assert!(!rewritten.is_empty(), "{} has no case", path.display());
    assert_snapshot(path, &rewritten.join("\n"));
}

#[test]
fn each_case_gives_its_expected_output() {
    let files: Vec<_> = std::fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()).collect();
    let failed = files.iter().filter(|path| std::panic::catch_unwind(|| run_file(path)).is_err());
    assert_eq!(Vec::from_iter(failed), Vec::<&std::path::PathBuf>::new());
    assert!(!files.is_empty());
}
