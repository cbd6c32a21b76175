//! Lays out titled tables of text.

use std::fmt::{self, Display, Write};

/// A longer cell pushes the rest of its row aside.
const WIDEST_COLUMN: usize = 60;

/// Takes the cells of one row.
pub(super) type AddRow<'a> = &'a mut dyn FnMut(&[&dyn Display]) -> fmt::Result;

/// Writes tables with blank lines between them.
pub(super) struct Page<'a, 'f> {
    out: &'a mut fmt::Formatter<'f>,
    is_started: bool,
    line: String,
}

impl<'a, 'f> Page<'a, 'f> {
    pub(super) fn new(out: &'a mut fmt::Formatter<'f>) -> Self {
        Self { out, is_started: false, line: String::new() }
    }

    /// Leaves out empty columns, and everything if there is no cell. The `heading` has a word for each column, or none.
    ///
    /// `rows` runs twice, to measure and to write, so that memory does not grow with the table.
    pub(super) fn table(
        &mut self,
        title: impl Display,
        heading: &str,
        rows: impl Fn(AddRow<'_>) -> fmt::Result,
    ) -> fmt::Result {
        let mut widths = Vec::new();
        rows(&mut |cells| {
            widths.resize(cells.len(), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                self.line.clear();
                *width = self.append(cell)?.min(WIDEST_COLUMN).max(*width);
            }
            Ok(())
        })?;
        if widths.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "{}{title}", if std::mem::replace(&mut self.is_started, true) { "\n" } else { "" })?;
        if !heading.is_empty() {
            let columns = widths.iter_mut().zip(heading.split(' ')).filter(|(width, _)| **width > 0);
            columns.for_each(|(width, word)| *width = word.len().max(*width));
            self.row(&widths, heading.split(' '))?;
        }
        rows(&mut |cells| self.row(&widths, cells))
    }

    /// A table without a heading. Each fact is whether to show it, its name and its value.
    pub(super) fn facts(&mut self, title: impl Display, facts: &[(bool, &str, &dyn Display)]) -> fmt::Result {
        self.table(title, "", |add| facts.iter().filter(|it| it.0).try_for_each(|(_, fact, value)| add(&[fact, value])))
    }

    fn row(&mut self, widths: &[usize], cells: impl IntoIterator<Item = impl Display>) -> fmt::Result {
        self.line.clear();
        for (&width, cell) in widths.iter().zip(cells).filter(|(width, _)| **width > 0) {
            self.line.push_str("  ");
            let length = self.append(cell)?;
            self.line.extend(std::iter::repeat_n(' ', width.saturating_sub(length)));
        }
        writeln!(self.out, "{}", self.line.trim_end())
    }

    /// Adds `cell` to the line, and says how many characters it has.
    fn append(&mut self, cell: impl Display) -> Result<usize, fmt::Error> {
        let start = self.line.len();
        write!(self.line, "{cell}")?;
        Ok(self.line[start..].chars().count())
    }
}

/// A value, or an empty cell.
pub(super) struct Maybe<T>(pub Option<T>);

impl<T: Display> Display for Maybe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |value| value.fmt(f))
    }
}

/// The items of an iterator, with commas between them.
pub(super) struct Listed<I>(pub I);

impl<I: Iterator<Item: Display> + Clone> Display for Listed<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.clone().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            item.fmt(f)
        })
    }
}

/// Lists the words that come with `true`.
pub(super) fn flags<const N: usize>(words: [(bool, &'static str); N]) -> impl Display {
    Listed(words.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)))
}
