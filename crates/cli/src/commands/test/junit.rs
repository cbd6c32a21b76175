//! The results of scripts in the XML of JUnit, which CI services show.

use super::{Case, Status};
use std::io::{self, BufWriter, Write};
use std::time::Duration;

/// `text` for an attribute or an element. The characters that XML cannot hold are replaced.
fn escaped(text: &str) -> String {
    let lines: Vec<_> =
        text.lines().map(|line| spirvkit::printable(line).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).collect();
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) fn write(out: &mut dyn Write, cases: &[Case], time: Duration) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let [failures, errors, skipped] = [Status::Failed, Status::Unreadable, Status::Skipped].map(count);
    let (tests, time) = (cases.len(), time.as_secs_f64());
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#);
    writeln!(out, r#"  <testsuite name="spirvkit test" {counts} time="{time:.3}">"#)?;
    for case in cases {
        let (name, time) = (escaped(&case.name), case.time.as_secs_f64());
        writeln!(out, r#"    <testcase name="{name}" classname="amber" file="{name}" time="{time:.3}">"#)?;
        let element = match case.status {
            Status::Passed => None,
            Status::Failed => Some("failure"),
            Status::Skipped => Some("skipped"),
            Status::Unreadable => Some("error"),
        };
        if let Some(element) = element {
            let (message, details) = (escaped(&case.message), escaped(&case.details));
            writeln!(out, r#"      <{element} message="{message}">{details}</{element}>"#)?;
        }
        if !case.output.is_empty() {
            writeln!(out, "      <system-out>{}</system-out>", escaped(&case.output.join("\n")))?;
        }
        writeln!(out, "    </testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")?;
    out.flush()
}
