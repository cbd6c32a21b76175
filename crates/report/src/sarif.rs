//! Reports as a SARIF 2.1.0 log, with every property that GitHub's code scanning requires.

use crate::{Finding, Report, Site};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spirvkit_core::Rule;
use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// An input that has no [`Report`], because it could not be read.
///
/// ```
/// # use spirvkit_report::{Unreadable, sarif_with_unreadable};
/// let log = sarif_with_unreadable(&[], &[Unreadable::new("a.spv", "cannot read a.spv")]);
/// assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    file: String,
    message: String,
}

impl Unreadable {
    /// The input called `file`, and a `message` that says what went wrong.
    pub fn new(file: impl Into<String>, message: impl Into<String>) -> Self {
        Self { file: file.into(), message: message.into() }
    }
}

/// One log with a result for each finding of `reports`.
pub fn sarif(reports: &[Report]) -> Value {
    sarif_with_unreadable(reports, &[])
}

/// As [`sarif`], with a notification for each `unreadable` input. The run counts as failed if there is one.
pub fn sarif_with_unreadable(reports: &[Report], unreadable: &[Unreadable]) -> Value {
    let findings = reports.iter().flat_map(|report| &report.findings);
    let rules: BTreeMap<&str, &Rule> = findings.map(|finding| (finding.rule.name, finding.rule)).collect();
    let rules: Vec<Value> = rules.into_values().map(rule).collect();
    let failures = unreadable.iter().map(|input| notification("error", &input.file, &input.message));
    let cut_short = reports.iter().filter(|report| report.omitted > 0);
    let omissions = cut_short.map(|it| notification("warning", &it.file, &format!("{} more not shown", it.omitted)));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "spirvkit", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": unreadable.is_empty(),
                "toolExecutionNotifications": failures.chain(omissions).collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": reports.iter().flat_map(results).collect::<Vec<_>>(),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    let explanation = rule.explanation();
    let first_sentence = explanation.find(". ").map_or(explanation, |end| &explanation[..=end]);
    json!({
        "id": rule.name,
        "shortDescription": text(first_sentence),
        "fullDescription": text(explanation),
        "help": text(rule.fix),
    })
}

fn notification(level: &str, file: &str, message: &str) -> Value {
    let location = json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}}});
    json!({"level": level, "message": text(message), "locations": [location]})
}

fn results(report: &Report) -> impl Iterator<Item = Value> {
    let mut occurrences: BTreeMap<u64, usize> = BTreeMap::new();
    report.findings.iter().map(move |finding| {
        let hash = fingerprint(finding);
        let occurrence = occurrences.entry(hash).and_modify(|count| *count += 1).or_insert(1);
        json!({
            "ruleId": finding.rule.name,
            "level": finding.severity.to_string(),
            "message": text(&[std::slice::from_ref(&finding.message), &finding.notes].concat().join(", ")),
            "locations": [{"physicalLocation": location(&report.file, finding.site.as_ref())}],
            "relatedLocations": related_locations(&report.file, finding),
            "partialFingerprints": {"primaryLocationLineHash": format!("{hash:016x}:{occurrence}")},
            "properties": {"vuid": finding.vuid, "help": finding.help},
        })
    })
}

/// What identifies a finding from one commit to the next, wherever its line moves: FNV-1a of the rule and the line.
fn fingerprint(finding: &Finding) -> u64 {
    let line = finding.site.as_ref().map_or("", |site| site.excerpt.trim());
    let bytes = finding.rule.name.bytes().chain(line.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn related_locations(file: &str, finding: &Finding) -> Vec<Value> {
    let related = finding.related.iter().map(|(site, why)| (location(file, Some(site)), why.as_str()));
    let own = finding.source.iter().map(|source| (source, "compiled from this line"));
    let others = finding.related.iter().filter_map(|(site, why)| Some((site.source.as_ref()?, why.as_str())));
    let source = own.chain(others).filter(|(source, _)| !source.file.is_empty()).map(|(source, why)| {
        let length = source.text.as_ref().map_or(0, |text| text.chars().count());
        (located(&source.file, span_of_line(source.line.max(1) as usize, 1, length)), why)
    });
    let numbered = related.chain(source).enumerate();
    numbered.map(|(id, (place, why))| json!({"id": id, "message": text(why), "physicalLocation": place})).collect()
}

/// A message. SARIF reads single braces as placeholders, and square brackets as links.
fn text(message: &str) -> Value {
    json!({"text": message.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

/// GitHub needs a line for every result, so a place in a binary, or none at all, is also given as the file's start.
fn location(file: &str, site: Option<&Site>) -> Value {
    let mut region = span_of_line(1, 1, 0);
    if let Some(Site { position: Some((line, column)), excerpt, span, .. }) = site {
        region = span_of_line(*line, *column, excerpt[span.clone()].chars().count());
    } else if let Some(place) = site.and_then(|site| site.place) {
        region["byteOffset"] = place.offset.into();
        region["byteLength"] = size_of::<u32>().into();
    }
    located(site.and_then(|site| site.file.as_deref()).unwrap_or(file), region)
}

fn span_of_line(line: usize, column: usize, characters: usize) -> Value {
    json!({"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + characters})
}

fn located(file: &str, region: Value) -> Value {
    json!({"artifactLocation": {"uri": uri(file)}, "region": region})
}

/// GitHub matches a relative path with the repository's only if it does not start with `./`.
fn uri(file: &str) -> String {
    let path = file.replace(MAIN_SEPARATOR, "/");
    let path = utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_URIS).to_string();
    if Path::new(file).is_absolute() { format!("file:///{}", path.trim_start_matches('/')) } else { path }
}
