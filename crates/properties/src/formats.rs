//! The properties of the files that are no binary modules: test scripts, device profiles, hex streams and arrays.

use crate::Comparison;
use crate::reading::{is_text, shows_as_text};
use spirvkit::amber::{TestOptions, Verdict, run_text};
use spirvkit::exec::npy;
use spirvkit::grammar::MAGIC;
use spirvkit::prelude::*;
use spirvkit::profile::Profile;
use spirvkit::specialization::Specialization;
use spirvkit::text::{Format, parse_hex};
use std::num::NonZero;
use std::path::Path;

/// The shaders that each profile is asked about.
const SHADERS: [&[u8]; 3] = [
    include_bytes!("../../../examples/sort.comp.spv"),
    include_bytes!("../../../examples/knot.vert.spv"),
    include_bytes!("../../device/tests/shaders/pick.frag.spv"),
];

/// `text` with a byte order mark and CRLF, unless it has either already.
fn as_windows_saves(text: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(text).ok().filter(|text| !text.contains(['\r', '\u{feff}']))?;
    Some(format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes())
}

/// Any script gets a verdict and a report that is text, and the same with CRLF and a byte order mark.
///
/// It runs under small limits and without a compiler for GLSL, and can name only the files in `folder`.
pub fn amber(script: &[u8], folder: &Path) -> Vec<Comparison> {
    let script = Vec::from_iter(script.iter().map(|&byte| if byte == b'/' { b'_' } else { byte }));
    let path = folder.join("script.amber");
    let mut options = TestOptions::default();
    options.glslang = folder.join("no-glslang");
    options.max_bytes = 1 << 20;
    options.max_commands = 50;
    options.keeps_pictures = true;
    options.shaders.checked = script.len().is_multiple_of(2);
    options.shaders.threads = NonZero::new(1);
    options.shaders.limits.steps = 10_000;
    options.shaders.limits.invocations = 4096;
    options.shaders.limits.memory = 1 << 26;
    let run = run_text(&path, &script, &options);
    shows_as_text(&run.report);
    run.output.iter().for_each(|line| is_text(line));
    assert_eq!(run.verdict == Verdict::Passed, run.report.is_valid());
    let mut reached = Vec::from_iter((run.verdict == Verdict::Passed).then_some(Comparison::ScriptPassed));
    // A text that is no script is called by what it seems to be, which a mark at its start can change.
    if let Some(saved) = as_windows_saves(&script).filter(|_| script.starts_with(b"#!amber")) {
        let again = run_text(&path, &saved, &options);
        assert_eq!((again.report.to_string(), again.output), (run.report.to_string(), run.output));
        reached.push(Comparison::SameScriptOnWindows);
    }
    reached
}

/// Any text is read as a device profile, or refused at a place in it. CRLF and a byte order mark make no difference,
/// and shaders can be validated for what is read.
pub fn profile(text: &[u8]) -> Vec<Comparison> {
    let last_name = text.rsplit(|&byte| byte == b'"').find(|quoted| quoted.starts_with(b"VP_"));
    let name = last_name.and_then(|name| str::from_utf8(name).ok()).filter(|_| text.len().is_multiple_of(2));
    let device = match Profile::from_json(text, name) {
        Ok(device) => device,
        Err(error) => {
            is_text(&error.message);
            let line = text.split(|&byte| byte == b'\n').nth(error.line - 1);
            assert!(line.is_some_and(|line| error.column <= line.len() + 1), "{error} is outside the text");
            return vec![Comparison::ProfileErrorPlace];
        }
    };
    if let Some(saved) = as_windows_saves(text) {
        assert_eq!(Profile::from_json(saved, name).as_ref(), Ok(&device));
    }
    let module = Module::parse(SHADERS[text.len() % SHADERS.len()]).expect("the examples can be read");
    let verdict_for = |device: Profile| {
        let target = device.target();
        let verdict = Specialization::defaults(&module).validate_for(&[device], target);
        verdict.unwrap_or_else(|errors| errors).to_string()
    };
    let common = device.limited_to(&device);
    let verdict = verdict_for(device);
    is_text(&verdict);
    assert_eq!(verdict_for(common), verdict, "a device has all that it has in common with itself");
    vec![Comparison::ProfileVerdict]
}

/// Any text is read as a hex stream, or refused at a place in it. What is read is the same in each form.
pub fn hex(text: &[u8]) -> Vec<Comparison> {
    Format::of(text);
    let words = match parse_hex(text) {
        Ok(words) => words,
        Err(errors) => {
            is_text(&errors.to_string());
            assert!(errors.iter().all(|error| text.get(error.span.clone()).is_some()), "{errors} is outside the text");
            return vec![Comparison::HexErrorPlace];
        }
    };
    assert_eq!(words.first(), Some(&MAGIC));
    for form in hex_forms(&words) {
        assert_eq!((Format::of(form.as_bytes()), parse_hex(&form).ok().as_ref()), (Format::Hex, Some(&words)));
    }
    vec![Comparison::SameInEachHexForm]
}

/// `words` as an array of words in C, as an array of bytes, as big-endian bytes, and as bare pairs of digits.
pub fn hex_forms(words: &[u32]) -> [String; 4] {
    let each = |form: fn(u32) -> String| String::from_iter(words.iter().copied().map(form));
    let as_words = each(|word| format!("{word:#x}u, "));
    let as_bytes = each(|word| word.to_le_bytes().map(|byte| format!("{byte:#04x},")).concat());
    [
        format!("// A shader\nconst uint32_t shader[] = {{\n{as_words}\n}};\n"),
        format!("unsigned char shader[] = {{ /* bytes */ {as_bytes} }};"),
        each(|word| word.to_be_bytes().map(|byte| format!("x{byte:X} ")).concat()),
        each(|word| format!("{:08x}\r\n", word.swap_bytes())),
    ]
}

/// Any bytes are read as a NumPy array or refused, and what is read is the same once it has been written.
pub fn array(file: &[u8]) -> Vec<Comparison> {
    let (header, data) = match npy::Header::parse(file) {
        Ok(array) => array,
        Err(error) => {
            is_text(&error.to_string());
            return vec![];
        }
    };
    let mut written = Vec::new();
    header.write(&mut written).expect("memory can be written");
    assert!(written.len().is_multiple_of(64), "NumPy aligns the data");
    written.extend(data);
    assert_eq!(npy::Header::parse(&written), Ok((header, data)));
    vec![Comparison::ArrayRoundTrip]
}
