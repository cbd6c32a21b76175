//! The figures of one build, or of two side by side, as text.

use super::Build;
use spirvkit::inspect::stats::{EntryStats, Measure, Measures};
use spirvkit::printable;
use std::collections::BTreeMap;

/// The figures that a folder's list shows for each entry point.
const LISTED: [Measure; 6] = [
    Measure::CodeBytes,
    Measure::Instructions,
    Measure::Loops,
    Measure::Samples,
    Measure::PeakLiveScalars,
    Measure::WorkgroupBytes,
];
/// How many of the entry points that changed most are listed.
const MOST_CHANGES: usize = 10;

type Row = Vec<String>;

/// Lines up cells: the first of each row on the left, and the others on the right.
fn table(rows: &[Row]) -> String {
    let width_of = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width_of).collect();
    let line = |row: &Row| {
        let cell = |(index, (cell, &width)): (usize, (&String, &usize))| {
            if index == 0 { format!("{cell:<width$}") } else { format!("  {cell:>width$}") }
        };
        row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

fn heading(measure: Measure) -> String {
    format!("{}{}", if measure.is_in_mix() { "  " } else { "" }, measure.name().replace('_', " "))
}

/// Each entry point of a build, under its file, name and stage.
fn entry_points(build: &Build) -> impl Iterator<Item = (String, &EntryStats)> {
    build.modules.iter().flat_map(|(file, stats)| {
        let label =
            move |entry: &EntryStats| printable(format!("{file} {} ({})", entry.name, entry.stage).trim_start());
        stats.entry_points.iter().map(move |entry| (label(entry), entry))
    })
}

/// The bytes of all a build's modules, and of their debug information.
fn sizes(build: &Build) -> [(&'static str, u64); 2] {
    let modules = build.modules.iter().map(|(_, stats)| stats);
    [
        ("module bytes", modules.clone().map(|it| it.bytes).sum()),
        ("debug bytes", modules.map(|it| it.debug_bytes).sum()),
    ]
}

fn total<'a>(all: impl Iterator<Item = &'a Measures>) -> Measures {
    let mut total = Measures::default();
    all.for_each(|measures| total.include(measures));
    total
}

/// The rows of one set of figures. The kinds of instruction that it lacks are left out.
fn figures(measures: &Measures) -> impl Iterator<Item = Row> {
    let shown = Measure::ALL.iter().filter(|&&it| !it.is_in_mix() || measures[it] != 0);
    shown.map(|&it| vec![heading(it), measures[it].to_string()])
}

pub(super) fn build(build: &Build) -> String {
    let mut rows: Vec<Row> = sizes(build).map(|(name, bytes)| vec![name.to_owned(), bytes.to_string()]).into();
    if !build.is_folder {
        let entries = entry_points(build)
            .map(|(label, entry)| format!("\n{label}\n{}", table(&Vec::from_iter(figures(&entry.measures)))));
        return table(&rows) + &entries.collect::<String>();
    }
    let mut list = vec![Vec::from_iter(
        ["entry point".to_owned()].into_iter().chain(LISTED.map(|it| heading(it).trim().to_owned())),
    )];
    list.extend(
        entry_points(build)
            .map(|(label, entry)| [label].into_iter().chain(LISTED.map(|it| entry.measures[it].to_string())).collect()),
    );
    rows.extend(figures(&total(entry_points(build).map(|(_, entry)| &entry.measures))));
    format!("{}\nall {} modules\n{}", table(&list), build.modules.len(), table(&rows))
}

fn change(name: String, before: u64, after: u64) -> Row {
    let change = match (before, i128::from(after) - i128::from(before)) {
        (_, 0) => String::new(),
        (0, more) => format!("{more:+}"),
        (_, more) => format!("{:+.1}%", 100.0 * more as f64 / before as f64),
    };
    vec![name, before.to_string(), after.to_string(), change]
}

pub(super) fn comparison(before: &Build, after: &Build) -> String {
    let mut sides: BTreeMap<String, [Option<&Measures>; 2]> = BTreeMap::new();
    for (side, build) in [before, after].into_iter().enumerate() {
        entry_points(build).for_each(|(label, entry)| sides.entry(label).or_default()[side] = Some(&entry.measures));
    }
    let mut pairs: Vec<(&String, [&Measures; 2])> =
        sides.iter().filter_map(|(label, &[a, b])| Some((label, [a?, b?]))).collect();
    let totals = [0, 1].map(|side| total(pairs.iter().map(|(_, measures)| measures[side])));

    let mut rows = vec![["", "before", "after", "change", "fewer", "more"].map(str::to_owned).to_vec()];
    rows.extend(sizes(before).into_iter().zip(sizes(after)).map(|((name, a), (_, b))| change(name.to_owned(), a, b)));
    for &measure in Measure::ALL.iter().filter(|&&it| !it.is_in_mix() || totals.iter().any(|total| total[it] != 0)) {
        let mut row = change(heading(measure), totals[0][measure], totals[1][measure]);
        let count = |order| pairs.iter().filter(|(_, [a, b])| b[measure].cmp(&a[measure]) == order).count();
        row.extend([std::cmp::Ordering::Less, std::cmp::Ordering::Greater].map(|order| count(order).to_string()));
        rows.push(row);
    }
    if pairs.len() < 2 {
        rows.iter_mut().for_each(|row| row.truncate(4));
        return table(&rows) + &unpaired(&sides);
    }
    let mut text = format!("{} entry points\n{}", pairs.len(), table(&rows));

    let difference = |[a, b]: &[&Measures; 2]| a[Measure::Instructions].abs_diff(b[Measure::Instructions]);
    pairs.retain(|(_, measures)| difference(measures) != 0);
    pairs.sort_by_key(|(_, measures)| std::cmp::Reverse(difference(measures)));
    let changes = pairs
        .iter()
        .take(MOST_CHANGES)
        .map(|(label, [a, b])| change((*label).clone(), a[Measure::Instructions], b[Measure::Instructions]));
    if !pairs.is_empty() {
        text += &format!("\nthe largest changes in instructions\n{}", table(&Vec::from_iter(changes)));
    }
    text + &unpaired(&sides)
}

/// Lists the entry points that only one build has, which the totals leave out.
fn unpaired(sides: &BTreeMap<String, [Option<&Measures>; 2]>) -> String {
    let lines = sides.iter().filter_map(|(label, sides)| match sides {
        [Some(_), None] => Some(format!("only before: {label}\n")),
        [None, Some(_)] => Some(format!("only after: {label}\n")),
        _ => None,
    });
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}
