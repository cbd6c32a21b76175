//! What is thrown to JavaScript.

use serde_json::Value;
use spirvkit::report::Report;
use wasm_bindgen::{JsError, JsValue};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Why a call has no result.
pub enum Failure {
    /// The module is at fault. Its report is thrown as a string of JSON.
    Input(Report),
    /// The caller is at fault. It is thrown as an `Error`.
    Call(String),
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Self::Input(report)
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Input(report) => report_json(&report).to_string().into(),
            Failure::Call(message) => JsError::new(&message).into(),
        }
    }
}

/// The command line's JSON for `report`, with what it prints for people under `rendered`.
pub(crate) fn report_json(report: &Report) -> Value {
    let mut json = report.to_json();
    json["rendered"] = report.to_string().into();
    json
}
