//! The table of executed instructions and divergence for each source line.

use spirvkit::exec::Executed;
use spirvkit::printable;
use spirvkit::report::Source;
use std::collections::BTreeMap;
use std::io::Write;

/// What a row is for: a line of the source, or in its absence an instruction.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Line(String, u32),
    Instruction(u32),
}

#[derive(Default)]
struct Row {
    invocations: u64,
    lanes: u64,
    text: String,
}

/// Writes the table to standard error, in the order of the source.
pub(super) fn show(source: &Source<'_>, instructions: &[Executed]) {
    let locations = source.module().source_locations(instructions.iter().map(|it| it.place.instruction));
    let mut rows: BTreeMap<Origin, Row> = BTreeMap::new();
    for executed in instructions {
        let location = locations.get(&executed.place.instruction);
        let origin = match location {
            Some(location) => Origin::Line(location.file.clone(), location.line),
            None if locations.is_empty() => Origin::Instruction(executed.place.instruction),
            None => Origin::Line(String::new(), 0),
        };
        let row = rows.entry(origin).or_insert_with(|| {
            let text = if locations.is_empty() {
                Some(source.site(executed.place).excerpt)
            } else {
                location.and_then(|it| it.text.clone())
            };
            Row { text: text.unwrap_or_default(), ..Row::default() }
        });
        row.invocations += executed.invocations;
        row.lanes += executed.lanes;
    }
    let total: u64 = rows.values().map(|row| row.invocations).sum();
    let percent = |part: u64, whole: u64| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
    let mut table = format!("{:>14} {:>7} {:>7}  line\n", "instructions", "share", "idle");
    for (origin, Row { invocations, lanes, text }) in &rows {
        let place = match origin {
            Origin::Line(_, 0) => "without a line".to_owned(),
            Origin::Line(file, line) => format!("{file}:{line:<4}"),
            Origin::Instruction(position) => format!("instruction {position:<5}"),
        };
        let (share, idle) = (percent(*invocations, total), percent(lanes - invocations, *lanes));
        let line = format!("{invocations:>14} {share:>7} {idle:>7}  {place} {}", text.trim().replace('\t', " "));
        table += &(printable(line.trim_end()) + "\n");
    }
    let lanes: u64 = rows.values().map(|row| row.lanes).sum();
    table += &format!("{total:>14} {:>7} {:>7}  in all\n", percent(total, total), percent(lanes - total, lanes));
    _ = std::io::stderr().write_all(table.as_bytes());
}
