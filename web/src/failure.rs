//! What is thrown to JavaScript.

use serde_json::Value;
use spirvkit::report::Report;
use wasm_bindgen::prelude::{JsError, JsValue, wasm_bindgen};

/// The length of V8's longest string, which is the shortest among the engines.
const MAX_STRING_BYTES: usize = (1 << 29) - 24;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Why a call has no result.
pub enum Failure {
    /// The module is at fault. Its report is thrown as a string of JSON.
    Input(Report),
    /// The caller is at fault, or asks for too much. It is thrown as an `Error`.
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

/// Makes a panic throw an `Error` that says where it was, so that a bare trap can only mean a lack of memory.
#[wasm_bindgen(start, private)]
fn throw_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let message = format!("a bug in spirvkit: {panic}");
        // That is how a collection fails to grow past 2 GiB.
        if !message.ends_with("capacity overflow") {
            wasm_bindgen::throw_val(JsError::new(&message).into());
        }
    }));
}

/// A result that JavaScript can hold as a string. Bytes that are not UTF-8 become U+FFFD.
pub(crate) fn js_string(text: impl Into<Vec<u8>>) -> Result<String> {
    let text = String::from_utf8(text.into());
    let text = text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    match text.len() {
        ..=MAX_STRING_BYTES => Ok(text),
        bytes => Err(Failure::Call(format!("the result has {bytes} bytes, and a string can have {MAX_STRING_BYTES}"))),
    }
}

/// The command line's JSON for `report`, with what it prints for people under `rendered`.
pub(crate) fn report_json(report: &Report) -> Value {
    let mut json = report.to_json();
    json["rendered"] = report.to_string().into();
    json
}
