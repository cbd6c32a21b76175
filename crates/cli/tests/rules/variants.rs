//! Pairs of a module that breaks a rule and its corrected twin, written as edits of one valid file.
//!
//! ```text
//! ; breaks RULE [VUID number], ...: OLD => NEW && OLD => NEW ...
//! ; allows: OLD => NEW ...
//! ```
//!
//! Each edit replaces every OLD in the file's instructions and flags, and ` ~ ` stands for a line break. A breaking
//! variant must have exactly the diagnostics named, and an allowed one none. A variant that breaks only strict rules
//! must be valid under `--like-spirv-val`. The folder of the file is the working directory.

use libtest_mimic::{Failed, Trial};
use serde_json::Value;
use spirvkit::RuleLevel;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// A rule's name, and the number of the VUID that it cites.
type Breach = (String, Option<u32>);

struct Variant {
    breaches: BTreeSet<Breach>,
    edits: String,
}

fn parse(line: &str) -> Option<Variant> {
    let (list, edits) = line.strip_prefix("; breaks").or(line.strip_prefix("; allows"))?.split_once(": ")?;
    let breaches = list.split(',').filter_map(|item| {
        let mut words = item.split_whitespace();
        Some((words.next()?.to_owned(), words.next().map(|number| number.parse().unwrap())))
    });
    Some(Variant { breaches: breaches.collect(), edits: edits.replace(" ~ ", "\n") })
}

pub(crate) fn rules_broken(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter_map(parse).flat_map(|variant| variant.breaches).map(|(rule, _)| rule)
}

pub(crate) fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    let text = std::fs::read_to_string(path).unwrap();
    let module: Vec<&str> = text.lines().filter(|line| parse(line).is_none()).collect();
    let variants = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, parse(line)?)));
    let trial = |(number, variant): (u32, Variant)| {
        let (module, folder) = (module.join("\n"), path.parent().unwrap().to_owned());
        let name = format!("{}:{number}", path.strip_prefix(root).unwrap().display());
        Trial::test(name, move || check(&folder, module, &variant))
    };
    variants.map(trial).collect()
}

fn check(folder: &Path, mut text: String, variant: &Variant) -> Result<(), Failed> {
    for edit in variant.edits.split(" && ") {
        let (old, new) = edit.split_once(" =>").ok_or("an edit has no `=>`")?;
        if !text.contains(old) {
            return Err(format!("the file has no `{old}`").into());
        }
        text = text.replace(old, new.trim_start());
    }
    let report = validate(folder, &text, &[])?;
    let diagnostics = report["diagnostics"].as_array().unwrap();
    let found = diagnostics.iter().map(|diagnostic| {
        let vuid = diagnostic["vuid"].as_str().map(|vuid| vuid.rsplit('-').next().unwrap().parse().unwrap());
        (diagnostic["code"].as_str().unwrap().to_owned(), vuid)
    });
    let found: BTreeSet<Breach> = found.collect();
    if found != variant.breaches {
        let messages: Vec<&str> = diagnostics.iter().filter_map(|diagnostic| diagnostic["message"].as_str()).collect();
        return Err(format!("expected {:?}, found {found:?}: {messages:?}", variant.breaches).into());
    }
    let is_error =
        |(name, _): &Breach| spirvkit::rules().any(|rule| rule.name == name && rule.level == RuleLevel::Error);
    if !found.iter().any(is_error) && validate(folder, &text, &["--like-spirv-val"])?["valid"] != true {
        return Err("it is invalid under --like-spirv-val".into());
    }
    Ok(())
}

fn validate(folder: &Path, text: &str, more_flags: &[&str]) -> Result<Value, Failed> {
    let flags = text.lines().filter_map(|line| line.strip_prefix("; args:")).flat_map(str::split_whitespace);
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirvkit"));
    command.current_dir(folder).args(["validate", "--format=json"]).args(flags).args(more_flags);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().unwrap().write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into())
}
