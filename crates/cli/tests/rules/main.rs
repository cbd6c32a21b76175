//! Validates each `.spvasm` file below this folder, and compares the diagnostics with those that it states.
//!
//! A line `; args: FLAGS` gives the command's flags. A comment `; error: RULE [VUID number], ...` or `; warning: ...`
//! states the diagnostics of its line, or those without a place if the comment stands alone. A file may also state
//! [`variants`] of itself.

mod built_ins;
mod devices;
mod shapes;
mod variants;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The rules that no assembly can break. The reader's own tests break them with bytes.
const BINARY_ONLY: &[&str] = &["binary.magic", "binary.size", "binary.version", "limit.group-decorations"];
/// The rule that depends on the generator in the header, which has a test of its own.
const FOR_SLANG: &str = "builtin.access-capability-slang";

/// The VUIDs for what no device can have, which the tests of the command cover.
const UNREGISTERED: [u32; 2] = [8739, 8741];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Expectation {
    line: Option<u64>,
    severity: String,
    rule: String,
    vuid: Option<u32>,
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "spvasm")).collect();
    let mut trials = Vec::new();
    for path in files.clone() {
        trials.extend(devices::trials(&root, &path));
        trials.extend(variants::trials(&root, &path));
        trials.push(Trial::test(path.strip_prefix(&root).unwrap().display().to_string(), move || check(&path)));
    }
    trials.extend(built_ins::trials());
    trials.extend(shapes::trials());
    trials.push(Trial::test("every_rule_has_a_test", move || every_rule_has_a_test(&files)));
    trials.push(Trial::test("every_vuid_is_accounted_for", every_vuid_is_accounted_for));
    trials.push(Trial::test("slang_only_gets_a_warning", slang_only_gets_a_warning));
    trials.push(Trial::test("rules_are_well_declared", rules_are_well_declared));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn stated(text: &str) -> Vec<Expectation> {
    let mut expectations = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        for severity in ["error", "warning"] {
            let Some((_, list)) = line.split_once(&format!("; {severity}: ")) else { continue };
            for item in list.split(';').next().unwrap().split(',') {
                let mut words = item.split_whitespace();
                expectations.push(Expectation {
                    line: (!line.trim_start().starts_with(';')).then_some(number),
                    severity: severity.to_owned(),
                    rule: words.next().unwrap().to_owned(),
                    vuid: words.next().map(|number| number.parse().unwrap()),
                });
            }
        }
    }
    expectations.sort();
    expectations
}

fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let flags = text.lines().filter_map(|line| line.strip_prefix("; args:")).flat_map(str::split_whitespace);
    let validate = |format| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirvkit"));
        command.args(["validate", "--max-diagnostics=1000", "--format", format]).args(flags.clone()).arg(path).output()
    };
    let (json, human) = (validate("json")?, validate("human")?);
    let shown = String::from_utf8_lossy(&human.stderr);
    let report: Value = serde_json::from_slice(&json.stdout).map_err(|_| &shown)?;
    let found = report["diagnostics"].as_array().unwrap().iter().map(|diagnostic| Expectation {
        line: diagnostic["line"].as_u64(),
        severity: diagnostic["severity"].as_str().unwrap().to_owned(),
        rule: diagnostic["code"].as_str().unwrap().to_owned(),
        vuid: diagnostic["vuid"].as_str().map(|vuid| vuid.rsplit('-').next().unwrap().parse().unwrap()),
    });
    let (mut found, expected): (Vec<_>, _) = (found.collect(), stated(&text));
    found.sort();
    let status = i32::from(expected.iter().any(|expectation| expectation.severity == "error"));
    if found == expected && [json.status.code(), human.status.code()] == [Some(status); 2] {
        return Ok(());
    }
    let only = |these: &[Expectation], those: &[Expectation]| -> String {
        let count = |list: &[Expectation], item| list.iter().filter(|other| *other == item).count();
        these
            .iter()
            .filter(|item| count(these, *item) > count(those, *item))
            .map(|item| format!("  {item:?}\n"))
            .collect()
    };
    Err(format!("{shown}\nmissing:\n{}unexpected:\n{}", only(&expected, &found), only(&found, &expected)).into())
}

fn every_rule_has_a_test(files: &[PathBuf]) -> Result<(), Failed> {
    let texts: Vec<String> = files.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let expectations = texts.iter().flat_map(|text| stated(text));
    let in_variants = texts.iter().flat_map(|text| variants::rules_broken(text));
    let tested: BTreeSet<String> = expectations
        .map(|expectation| expectation.rule)
        .chain(in_variants)
        .chain([built_ins::RULE, FOR_SLANG].map(str::to_owned))
        .chain(shapes::rules_broken())
        .collect();
    // The rules for devices are tested by each of their VUIDs, and the command's tests have those that have none.
    let stated: BTreeSet<u32> = texts.iter().flat_map(|text| devices::vuids_stated(text)).chain(UNREGISTERED).collect();
    let (for_devices, others): (Vec<_>, Vec<_>) =
        spirvkit::validate::rules().partition(|rule| rule.name.starts_with("device."));
    let unstated: Vec<u32> =
        for_devices.iter().flat_map(|rule| rule.vuids).copied().filter(|it| !stated.contains(it)).collect();
    assert!(unstated.is_empty(), "no test states {unstated:?}");
    let names = others.into_iter().chain(spirvkit::binary_rules::RULES.iter().copied()).map(|rule| rule.name);
    let untested: Vec<&str> = names.filter(|name| !tested.contains(*name) && !BINARY_ONLY.contains(name)).collect();
    if untested.is_empty() { Ok(()) } else { Err(format!("no test states {}", untested.join(", ")).into()) }
}

fn rules_are_well_declared() -> Result<(), Failed> {
    let mut names = BTreeSet::new();
    for rule in spirvkit::rules() {
        assert!(names.insert(rule.name), "{} is declared twice", rule.name);
        assert!(rule.explanation().ends_with('.') && rule.fix.ends_with('.'), "{} needs whole sentences", rule.name);
        for &number in rule.vuids {
            assert!(spirvkit::validate::vuid_name(number).is_some(), "{} cites {number}, which has no name", rule.name);
        }
    }
    Ok(())
}

/// Each VUID has a rule or a reason, the rules of `run` that reasons name exist, and the manual's counts are right.
fn every_vuid_is_accounted_for() -> Result<(), Failed> {
    use spirvkit::validate::{Coverage, Vuid};
    let mut counts = [0; 7];
    for vuid in Vuid::all() {
        assert_ne!(vuid.rules().next().is_some(), vuid.summary().is_some(), "{} needs a rule or a reason", vuid.name);
        let row = match vuid.coverage() {
            Coverage::Module => 0,
            Coverage::Device => 1,
            Coverage::RunTime(Some(name)) => {
                assert!(spirvkit::exec::RULES.iter().any(|rule| rule.name == name), "`run` has no rule {name}");
                2
            }
            Coverage::RunTime(None) => 3,
            Coverage::Pipeline => 4,
            Coverage::NotInSpirv => 5,
            _ => 6,
        };
        counts[row] += 1;
    }
    let manual = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/validate.md"))?;
    let table =
        manual.lines().skip_while(|line| !line.starts_with("| VUIDs |")).take_while(|line| line.starts_with('|'));
    let stated: Vec<usize> = table.filter_map(|row| row.split('|').nth(1)?.trim().parse().ok()).collect();
    assert_eq!(stated, counts);
    Ok(())
}

fn slang_only_gets_a_warning() -> Result<(), Failed> {
    use spirvkit::validate::Validate;
    const GENERATOR_WORD: usize = 2;
    const SLANG: u32 = 40 << 16;
    let text = include_str!("vulkan/vertex-built-ins.spvasm").replace("%vertex %u1", "%vertex %u2 %u0");
    let mut words = spirvkit::text::assemble(text, &Default::default())?;
    words[GENERATOR_WORD] = SLANG;
    let warnings = spirvkit::Module::from_words(words)?.validate(spirvkit::Target::VULKAN_1_3)?;
    assert_eq!(warnings[0].rule.name, FOR_SLANG);
    Ok(())
}
