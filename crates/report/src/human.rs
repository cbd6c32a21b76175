//! A report as annotated snippets, in the style of a compiler.

use crate::{Finding, Report, Site};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use spirvkit_core::{Severity, SourceLocation, is_unprintable, printable};
use std::fmt;

impl Report {
    /// The findings as annotated snippets, each followed by a blank line, with ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let file = printable(&self.file);
        let mut text = String::new();
        for finding in &self.findings {
            // The renderer has replaced the C0 controls, apart from the escapes of its own colours. This does the rest.
            let is_left_over = |character: char| character > '~' && is_unprintable(character);
            let rendered = renderer.render(&finding.groups(&file)).replace(is_left_over, "\u{fffd}");
            // The heading ends with an empty margin, and the first snippet starts with one.
            let mut lines: Vec<&str> = rendered.lines().collect();
            lines.dedup();
            text += &(lines.join("\n") + "\n\n");
        }
        if self.omitted > 0 {
            text += &format!("{file}: {} more not shown\n\n", self.omitted);
        }
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.render(false).trim_end())
    }
}

impl fmt::Debug for Report {
    /// As it displays, since this is what `unwrap` and a failing `main` show.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Report {}

impl Finding {
    /// The finding in the renderer's terms. Each line that is shown gets a group of its own, since the renderer puts a
    /// heading above every snippet of a group but the first.
    fn groups<'a>(&'a self, file: &str) -> Vec<Group<'a>> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let primary = self.site.iter().map(|site| (site, AnnotationKind::Primary.span(site.span.clone())));
        let related =
            self.related.iter().map(|(site, why)| (site, AnnotationKind::Context.span(site.span.clone()).label(why)));
        let mut lines: Vec<(&Site, Vec<Annotation<'a>>)> = Vec::new();
        for (site, annotation) in primary.chain(related) {
            match lines.iter_mut().find(|(shown, _)| shown.line() == site.line()) {
                Some((_, annotations)) => annotations.push(annotation),
                None => lines.push((site, vec![annotation])),
            }
        }
        // The group that is still open, and so gets the notes if no other follows.
        let mut last =
            level.clone().primary_title(&self.message).id(self.rule.name).element(Origin::path(self.origin(file)));
        let mut groups = Vec::new();
        for (site, annotations) in lines {
            let line = Snippet::source(&site.excerpt).line_start(site.number()).annotations(annotations);
            let origin = site.file.as_deref().map(|other| Origin::path(site.origin(&printable(other))));
            let group = Group::with_level(level.clone()).elements(origin).element(line);
            groups.push(std::mem::replace(&mut last, group));
        }
        if let Some(source) = &self.source {
            last = with_source(last, source, "compiled from this line");
        }
        for (source, why) in self.related.iter().filter_map(|(site, why)| Some((site.source.as_ref()?, why))) {
            groups.push(std::mem::replace(&mut last, with_source(Group::with_level(level.clone()), source, why)));
        }
        let notes = self.vuid.iter().chain(&self.notes).map(|note| Level::NOTE.message(note));
        groups.push(last.elements(notes).element(Level::HELP.message(&self.help)));
        groups
    }

    fn origin(&self, file: &str) -> String {
        let place = self.site.as_ref().map_or_else(|| file.to_owned(), |site| site.origin(file));
        self.function.as_ref().map_or_else(|| place.clone(), |function| format!("{place}, in {function}"))
    }
}

impl Site {
    fn origin(&self, file: &str) -> String {
        match (self.position, self.place) {
            (Some((line, column)), _) => format!("{file}:{line}:{column}"),
            (_, Some(place)) => format!("{file}, instruction {} at byte {}", place.instruction, place.offset),
            _ => file.to_owned(),
        }
    }

    /// A key that is equal for sites on the same line of the same input.
    fn line(&self) -> (Option<&str>, usize, &str) {
        (self.file.as_deref(), self.number(), &self.excerpt)
    }

    /// What the margin shows: the line of a text, or the position of an instruction in a binary.
    fn number(&self) -> usize {
        self.position.map(|(line, _)| line).or(self.place.map(|place| place.instruction as usize)).unwrap_or(0)
    }
}

/// Adds the line of the shader's source to `group`: as a snippet if the module has its text, and else as a note.
fn with_source<'a>(group: Group<'a>, source: &'a SourceLocation, label: &'a str) -> Group<'a> {
    let file = if source.file.is_empty() { "source".into() } else { printable(&source.file) };
    let Some(text) = source.text.as_deref().map(str::trim_end).filter(|text| !text.is_empty()) else {
        let label = label.strip_suffix(" this line").map_or_else(|| format!("{label}, at"), str::to_owned);
        return group.element(Level::NOTE.message(format!("{label} {file}:{}", source.line)));
    };
    let span = text.len() - text.trim_start().len()..text.len();
    let line = Snippet::source(text).path(file).line_start(source.line as usize);
    group.element(line.annotation(AnnotationKind::Context.span(span).label(label)))
}
