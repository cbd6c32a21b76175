//! Reports as a SARIF 2.1.0 log, which code-review tools read.

use crate::{Finding, Report, Site};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// One log with a result for each finding of `reports`.
pub fn sarif(reports: &[Report]) -> Value {
    let findings = || reports.iter().flat_map(|report| report.findings.iter().map(move |finding| (report, finding)));
    let rules: BTreeMap<_, _> = findings().map(|(_, finding)| (finding.rule.name, finding.rule)).collect();
    let rules: Vec<Value> = rules
        .values()
        .map(|rule| json!({"id": rule.name, "fullDescription": text(rule.explanation()), "help": text(rule.fix)}))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "spirvkit", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": findings().map(|(report, finding)| result(&report.file, finding)).collect::<Vec<_>>(),
        }],
    })
}

fn result(file: &str, finding: &Finding) -> Value {
    let related = finding.related.iter().map(|(site, why)| (file, Some(region(site)), why.as_str()));
    let source = finding.source.iter().filter(|source| !source.file.is_empty());
    let source =
        source.map(|source| (source.file.as_str(), Some(json!({"startLine": source.line})), "compiled from this line"));
    let related: Vec<Value> = (related.chain(source).enumerate())
        .map(|(id, (file, at, why))| json!({"id": id, "message": text(why), "physicalLocation": location(file, at)}))
        .collect();
    json!({
        "ruleId": finding.rule.name,
        "level": finding.severity.to_string(),
        "message": text(&finding.message),
        "locations": [{"physicalLocation": location(file, finding.site.as_ref().map(region))}],
        "relatedLocations": related,
        "properties": {"vuid": finding.vuid, "help": finding.help},
    })
}

/// A message. SARIF reads single braces as placeholders, and square brackets as links.
fn text(message: &str) -> Value {
    json!({"text": message.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

fn location(file: &str, region: Option<Value>) -> Value {
    let path = utf8_percent_encode(&file.replace(MAIN_SEPARATOR, "/"), ESCAPED_IN_URIS).to_string();
    let uri = if Path::new(file).is_absolute() { format!("file:///{}", path.trim_start_matches('/')) } else { path };
    let mut location = json!({"artifactLocation": {"uri": uri}});
    if let Some(region) = region {
        location["region"] = region;
    }
    location
}

fn region(site: &Site) -> Value {
    match site.position {
        Some((line, column)) => {
            let end = column + site.excerpt[site.span.clone()].chars().count();
            json!({"startLine": line, "startColumn": column, "endColumn": end})
        }
        None => json!({"byteOffset": site.place.map_or(0, |place| place.offset), "byteLength": 4}),
    }
}
