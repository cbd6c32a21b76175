//! Loads an input, and puts diagnostics in its terms.

use crate::lines::Lines;
use crate::{Finding, Report, Site};
use spirvkit_core::{Diagnostic, Diagnostics, Id, Module, Place, Related, Target};
use spirvkit_text::{AssembleOptions, Format, Names, Snippet, SourceMap};
use spirvkit_text::{assemble, assemble_with_map, commented_version, parse_hex};
use std::sync::OnceLock;

/// A module together with the input that it came from.
///
/// ```
/// # use spirvkit_core::Target;
/// # use spirvkit_report::Source;
/// let source = Source::load("a.spvasm", b"OpCapability Shader\n%flag = OpTypeBool", Target::VULKAN_1_3)?;
/// assert_eq!(source.with_names("%1 is unused"), "%flag is unused");
/// assert_eq!(source.site(source.module().inst(1).into()).excerpt, "%flag = OpTypeBool");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Source<'a> {
    name: String,
    module: Module<'a>,
    assembly: Option<(&'a [u8], AssembleOptions)>,
    /// Worked out at the first diagnostic, since most inputs have none.
    view: OnceLock<View<'a>>,
}

/// What turns places and ids into text: the disassembler's names, or the map back to the assembly.
#[derive(Debug)]
enum View<'a> {
    Binary(Names),
    Text(SourceMap, Lines<'a>),
}

impl<'a> Source<'a> {
    /// Reads `bytes` as a binary, a hex stream or assembly. Assembly gets the version in its `; Version:` comment, or
    /// else the newest that `target` takes.
    ///
    /// # Errors
    ///
    /// If the input is not a module, or an instruction is malformed or newer than the grammar.
    pub fn load(name: &str, bytes: &'a [u8], target: Target) -> Result<Self, Report> {
        let source = Self::load_lenient(name, bytes, target)?;
        if source.module.faults().is_empty() { Ok(source) } else { Err(source.report(source.module.faults())) }
    }

    /// As [`load`](Self::load), but keeps the instructions that cannot be decoded, as `Module::parse_lenient` does.
    pub fn load_lenient(name: &str, bytes: &'a [u8], target: Target) -> Result<Self, Report> {
        let bad_text = |errors| Report::of_text(name, bytes, &errors);
        let mut assembly = None;
        let module = match Format::of(bytes) {
            Format::Binary => Module::parse_lenient(bytes),
            Format::Hex => Module::from_words_lenient(parse_hex(bytes).map_err(bad_text)?),
            Format::Assembly => {
                let options = AssembleOptions {
                    target: commented_version(bytes).is_none().then_some(target),
                    ..Default::default()
                };
                assembly = Some((bytes, options));
                Module::from_words_lenient(assemble(bytes, &options).map_err(bad_text)?)
            }
        };
        let module = module.map_err(|diagnostics| Report::of_diagnostics(name, &diagnostics))?;
        Ok(Self { assembly, ..Self::new(name, module) })
    }

    /// A module that is already read. Its diagnostics show its disassembly.
    pub fn new(name: &str, module: Module<'a>) -> Self {
        Self { name: name.to_owned(), module, assembly: None, view: OnceLock::new() }
    }

    /// The input's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The module.
    pub fn module(&self) -> &Module<'a> {
        &self.module
    }

    /// Puts diagnostics about the module in terms of its input.
    pub fn report(&self, diagnostics: &Diagnostics) -> Report {
        let related = diagnostics.iter().flat_map(|it| &it.related).map(|related| related.place);
        let places = diagnostics.iter().filter_map(|it| it.place).chain(related);
        let sources = self.module.source_locations(places.map(|place| place.instruction));
        let source = |place: Option<Place>| sources.get(&place?.instruction).cloned();
        let with_sources = |diagnostic: &Diagnostic| {
            let mut finding = Finding { source: source(diagnostic.place), ..self.finding(diagnostic) };
            let own_line = finding.source.as_ref().map(|own| (&own.file, own.line));
            for (site, _) in &mut finding.related {
                site.source = source(site.place).filter(|other| Some((&other.file, other.line)) != own_line);
            }
            finding
        };
        let findings = diagnostics.iter().map(with_sources).collect();
        Report { file: self.name.clone(), findings, omitted: diagnostics.omitted }
    }

    fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        let module = &self.module;
        let plain = Finding::from(diagnostic);
        let position = diagnostic.place.map(|place| place.instruction);
        let function = position.and_then(|position| module.function_containing(position));
        let related =
            diagnostic.related.iter().map(|related| (self.site(related.place), self.with_names(&related.message)));
        Finding {
            message: self.with_names(&plain.message),
            help: self.with_names(&plain.help),
            site: diagnostic.place.map(|place| self.site(place)),
            related: related.collect(),
            function: function.map(|function| self.with_names(&module.functions()[function].id.to_string())),
            ..plain
        }
    }

    fn view(&self) -> &View<'a> {
        self.view.get_or_init(|| {
            let text = self.assembly.and_then(|(text, options)| {
                Some(View::Text(assemble_with_map(text, &options).ok()?.1, Lines::new(text)))
            });
            text.unwrap_or_else(|| View::Binary(Names::new(&self.module)))
        })
    }

    /// Where `place` is in the input.
    pub fn site(&self, place: Place) -> Site {
        match self.view() {
            View::Text(map, lines) => lines.site(Some(place), map.span(place).unwrap_or_default()),
            View::Binary(names) => {
                let snippet = Snippet::near(&self.module, Some(names), place);
                Site {
                    file: None,
                    place: Some(place),
                    position: None,
                    offset_in_text: None,
                    excerpt: snippet.text().to_owned(),
                    span: snippet.span(place.word),
                    source: None,
                }
            }
        }
    }

    /// Replaces each `%7` in a message with that id's name, except inside the quoted strings of the module.
    pub fn with_names(&self, message: &str) -> String {
        let name = |id| match self.view() {
            View::Text(map, _) => map.name(id),
            View::Binary(names) => names.get(id),
        };
        let mut named = String::new();
        let mut rest = message;
        let mut is_quoted = false;
        while let Some(index) = rest.find(['%', '"', '\\']) {
            named += &rest[..=index];
            let (mark, after) = (rest.as_bytes()[index], &rest[index + 1..]);
            // What belongs to the mark: an id's digits, or the character that a backslash escapes.
            let length = match mark {
                b'%' if !is_quoted => after.bytes().take_while(u8::is_ascii_digit).count(),
                b'\\' => usize::from(after.starts_with(['"', '\\'])),
                _ => 0,
            };
            is_quoted ^= mark == b'"';
            named += after[..length].parse().ok().and_then(|number| name(Id(number))).unwrap_or(&after[..length]);
            rest = &after[length..];
        }
        named + rest
    }
}

impl Report {
    /// The report for diagnostics that have no module to show, such as those about a header.
    pub fn of_diagnostics(file: &str, diagnostics: &Diagnostics) -> Self {
        Self {
            file: file.to_owned(),
            findings: diagnostics.iter().map(Finding::from).collect(),
            omitted: diagnostics.omitted,
        }
    }
}

impl Finding {
    /// Adds a place in another input that explains it.
    pub fn relate(&mut self, other: &Source<'_>, related: &Related) {
        let site = Site { file: Some(other.name.clone()), ..other.site(related.place) };
        self.related.push((site, other.with_names(&related.message)));
    }
}

impl From<&Diagnostic> for Finding {
    /// The diagnostic without its places, which need a [`Source`].
    fn from(diagnostic: &Diagnostic) -> Self {
        Self {
            severity: diagnostic.severity,
            rule: diagnostic.rule,
            vuid: diagnostic.vuid.clone(),
            message: diagnostic.message.clone(),
            help: diagnostic.help.as_deref().unwrap_or(diagnostic.rule.fix).to_owned(),
            site: None,
            related: Vec::new(),
            notes: Vec::new(),
            function: None,
            source: None,
        }
    }
}
