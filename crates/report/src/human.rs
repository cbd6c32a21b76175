//! A report as annotated snippets, in the style of a compiler.

use crate::{Finding, Report, Site};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use spirvkit_core::{Severity, SourceLocation, printable};
use std::collections::BTreeMap;
use std::fmt;

impl Report {
    /// The findings as annotated snippets, each followed by a blank line, with ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let file = printable(&self.file);
        let mut text: String =
            self.findings.iter().map(|finding| renderer.render(&[finding.group(&file)]) + "\n\n").collect();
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
    fn group<'a>(&'a self, file: &str) -> Group<'a> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = level.primary_title(&self.message).id(self.rule.name).element(Origin::path(self.origin(file)));
        let primary = self.site.iter().map(|site| (site, AnnotationKind::Primary.span(site.span.clone())));
        let related =
            self.related.iter().map(|(site, why)| (site, AnnotationKind::Context.span(site.span.clone()).label(why)));
        let mut lines: BTreeMap<(usize, &str), Vec<Annotation<'a>>> = BTreeMap::new();
        for (site, annotation) in primary.chain(related) {
            lines.entry((site.number(), &site.excerpt)).or_default().push(annotation);
        }
        for ((number, excerpt), annotations) in lines {
            group = group.element(Snippet::source(excerpt).line_start(number).annotations(annotations));
        }
        if let Some(source) = &self.source {
            group = with_source(group, source);
        }
        group.elements(self.vuid.iter().map(|vuid| Level::NOTE.message(vuid))).element(Level::HELP.message(&self.help))
    }

    fn origin(&self, file: &str) -> String {
        let place = match &self.site {
            Some(Site { position: Some((line, column)), .. }) => format!("{file}:{line}:{column}"),
            Some(Site { place: Some(place), .. }) => {
                format!("{file}, instruction {} at byte {}", place.instruction, place.offset)
            }
            _ => file.to_owned(),
        };
        self.function.as_ref().map_or_else(|| place.clone(), |function| format!("{place}, in {function}"))
    }
}

impl Site {
    /// What the margin shows: the line of a text, or the position of an instruction in a binary.
    fn number(&self) -> usize {
        self.position.map(|(line, _)| line).or(self.place.map(|place| place.instruction as usize)).unwrap_or(0)
    }
}

fn with_source<'a>(group: Group<'a>, source: &'a SourceLocation) -> Group<'a> {
    let file = if source.file.is_empty() { "source".into() } else { printable(&source.file) };
    let Some(text) = source.text.as_deref().map(str::trim_end).filter(|text| !text.is_empty()) else {
        return group.element(Level::NOTE.message(format!("compiled from {file}:{}", source.line)));
    };
    let span = text.len() - text.trim_start().len()..text.len();
    let line = Snippet::source(text).path(file).line_start(source.line as usize);
    group.element(line.annotation(AnnotationKind::Context.span(span).label("compiled from this line")))
}
