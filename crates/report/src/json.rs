//! A report as JSON.

use crate::{Finding, Report, Site};
use serde_json::{Value, json};
use spirvkit_core::SourceLocation;

impl Report {
    /// The object that `spirvkit validate --format json` writes for one file.
    pub fn to_json(&self) -> Value {
        let diagnostics: Vec<Value> = self.findings.iter().map(Finding::to_json).collect();
        json!({"file": self.file, "valid": self.is_valid(), "diagnostics": diagnostics, "omitted": self.omitted})
    }
}

impl Finding {
    fn to_json(&self) -> Value {
        let relate =
            |(site, why): &(Site, String)| located(json!({"message": why, "source": line(&site.source)}), Some(site));
        let related: Vec<Value> = self.related.iter().map(relate).collect();
        let finding = json!({
            "severity": self.severity.to_string(),
            "code": self.rule.name,
            "vuid": self.vuid,
            "message": self.message,
            "help": self.help,
            "related": related,
            "source": line(&self.source),
        });
        located(finding, self.site.as_ref())
    }
}

fn line(source: &Option<SourceLocation>) -> Option<Value> {
    source.as_ref().map(|at| json!({"file": at.file, "line": at.line, "column": at.column, "text": at.text}))
}

/// `object` with the fields that say where `site` is.
fn located(mut object: Value, site: Option<&Site>) -> Value {
    let (place, position) = (site.and_then(|site| site.place), site.and_then(|site| site.position));
    object["instruction"] = json!(place.map(|place| place.instruction));
    object["offset"] = json!(place.map(|place| place.offset));
    object["line"] = json!(position.map(|(line, _)| line));
    object["column"] = json!(position.map(|(_, column)| column));
    object
}
