//! Gathers records, and writes the result as text, JSON or SARIF.

use crate::{Entry, PlaceKey, Record, ReportFormat, Totals};
use serde_json::{Map, Value, json};
use spirvkit_core::{Severity, printable};
use spirvkit_report::{Report, sarif};
use std::collections::HashMap;

/// All that the driver has found in a program, with each place once.
///
/// See the [example of the crate](crate).
#[derive(Debug, Default)]
pub struct Journal {
    /// The entries have given up their modules, since their reports hold all that is shown of those.
    places: Vec<(Entry, Report)>,
    positions: HashMap<PlaceKey, usize>,
    totals: Totals,
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl Journal {
    /// Takes in a record, and returns the report to show if it tells of a new place.
    pub fn add(&mut self, record: Record) -> Option<&Report> {
        match record {
            Record::Found(entry) if self.positions.contains_key(&entry.key) => self.count(entry.key, entry.count),
            Record::Found(entry) => {
                let report = entry.report();
                self.positions.insert(entry.key, self.places.len());
                self.places.push((Entry { shader: None, ..*entry }, report));
                return self.places.last().map(|(_, report)| report);
            }
            Record::Again(key, count) => self.count(key, count),
            Record::Work(Totals { devices, dispatches, draws }) => {
                self.totals.devices += devices;
                self.totals.dispatches += dispatches;
                self.totals.draws += draws;
            }
        }
        None
    }

    fn count(&mut self, key: PlaceKey, more: u64) {
        if let Some(&position) = self.positions.get(&key) {
            let count = &mut self.places[position].0.count;
            *count = count.saturating_add(more);
        }
    }

    fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &(Entry, Report)> {
        self.places.iter().filter(move |(entry, _)| entry.diagnostic.severity == severity)
    }

    fn errors_first(&self) -> impl Iterator<Item = &(Entry, Report)> {
        self.with_severity(Severity::Error).chain(self.with_severity(Severity::Warning))
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.with_severity(Severity::Error).next().is_some()
    }

    /// A line with the totals, and then a line for each place with how often it was met.
    pub fn summary(&self) -> String {
        if self.totals.devices == 0 && self.places.is_empty() {
            return "spirvkit: the program made no Vulkan device, so nothing was checked\n".to_owned();
        }
        let count = |severity| self.with_severity(severity).count() as u64;
        let mut text = format!(
            "spirvkit: {} and {} in {} and {}\n",
            counted(count(Severity::Error), "error", "errors"),
            counted(count(Severity::Warning), "warning", "warnings"),
            counted(self.totals.dispatches, "dispatch", "dispatches"),
            counted(self.totals.draws, "draw", "draws"),
        );
        for (Entry { diagnostic, count, .. }, report) in self.errors_first() {
            let place = match (&report.findings[0].source, diagnostic.place) {
                (Some(source), _) if !source.file.is_empty() => format!("{}:{}", source.file, source.line),
                (_, Some(place)) => format!("{}, instruction {}", report.file, place.instruction),
                _ => report.file.clone(),
            };
            let times = counted(*count, "time", "times");
            text += &format!("  {} {} at {}, {times}\n", diagnostic.severity, diagnostic.rule.name, printable(&place));
        }
        text
    }

    /// All the findings, errors first.
    pub fn render(&self, format: ReportFormat) -> String {
        let reports = || self.errors_first().map(|(_, report)| report);
        match format {
            ReportFormat::Human => reports().map(|report| report.render(false)).collect::<String>() + &self.summary(),
            ReportFormat::Json => format!("{}\n", self.to_json()),
            ReportFormat::Sarif => format!("{}\n", sarif(&reports().cloned().collect::<Vec<_>>())),
        }
    }

    fn to_json(&self) -> Value {
        let diagnostics = self.errors_first().map(|(entry, report)| {
            let resources: Map<_, _> = entry.resources.iter().map(|(slot, name)| (slot.clone(), json!(name))).collect();
            let mut object = report.to_json()["diagnostics"][0].take();
            object["file"] = json!(report.file);
            object["count"] = json!(entry.count);
            object["pipeline"] = json!(entry.pipeline);
            object["command"] = json!(entry.command);
            object["resources"] = resources.into();
            object["capture"] = json!(entry.capture);
            object
        });
        let Totals { devices, dispatches, draws } = self.totals;
        json!({
            "valid": !self.has_errors(),
            "devices": devices,
            "dispatches": dispatches,
            "draws": draws,
            "diagnostics": diagnostics.collect::<Vec<_>>(),
        })
    }
}
