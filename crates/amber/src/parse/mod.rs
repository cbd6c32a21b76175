//! A recursive-descent parser for AmberScript. It stops at the first mistake, since later lines depend on earlier ones.

mod bindings;
mod buffers;
mod commands;
mod descriptors;
mod fixed;
mod pipelines;
mod shaders;

pub(crate) use bindings::BORDERS;

use crate::layout::Layout;
use crate::problem::{Problem, Result, Span, quoted, suggestion};
use crate::script::Script;
use crate::tokens::{Token, Tokens};
use crate::{TestOptions, features, files, rules};
use spirvkit_exec::Sampler;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

/// What a script starts with.
pub(crate) const HEADER: &str = "#!amber";

/// The most parts of all structs and pipelines. One line can copy a struct or a pipeline with all that it has.
const MAX_PARTS: usize = 1_000_000;

const DECLARATIONS: [&str; 16] = [
    "ADDRESS",
    "SHADER",
    "BUFFER",
    "IMAGE",
    "SAMPLER",
    "STRUCT",
    "PIPELINE",
    "DERIVE_PIPELINE",
    "REPEAT",
    "VIRTUAL_FILE",
    "DEVICE_FEATURE",
    "DEVICE_PROPERTY",
    "DEVICE_EXTENSION",
    "INSTANCE_EXTENSION",
    "SET",
    "ACCELERATION_STRUCTURE",
];

/// The things of one kind that a script has declared so far.
struct Names<T> {
    kind: &'static str,
    known: BTreeMap<String, T>,
}

impl<T: Clone> Names<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, known: BTreeMap::new() }
    }

    fn declare(&mut self, name: &Token<'_>, value: T) -> Result<()> {
        if self.known.insert(name.text.to_owned(), value).is_none() {
            return Ok(());
        }
        let problem =
            Problem::syntax(name.span.clone(), format!("there is a {} {} already", self.kind, quoted(name.text)));
        Err(problem.with_help(Some("give this one another name".to_owned())))
    }

    /// Takes the name of one.
    fn take(&self, tokens: &mut Tokens<'_>) -> Result<T> {
        let name = tokens.word(&format!("the name of a {}", self.kind))?;
        self.known.get(name.text).cloned().ok_or_else(|| {
            let help =
                suggestion(name.text, self.known.keys()).unwrap_or_else(|| "declare it above this line".to_owned());
            Problem::syntax(name.span, format!("there is no {} {}", self.kind, quoted(name.text))).with_help(Some(help))
        })
    }
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    folder: &'t Path,
    options: &'t TestOptions,
    script: Script,
    warnings: &'t mut Vec<Problem>,
    shaders: Names<usize>,
    buffers: Names<usize>,
    pipelines: Names<usize>,
    samplers: Names<Sampler>,
    /// The std430 and the std140 layout of each struct.
    structs: Names<[Rc<Layout>; 2]>,
    /// The text of each, and where it starts in the script.
    virtual_files: Names<(Rc<[u8]>, usize)>,
    /// What the script has taken so far of its limits.
    bytes: u64,
    commands: u64,
    parts: usize,
}

/// Parses `text`, whose files are in `folder`.
pub(crate) fn parse(text: &str, folder: &Path, options: &TestOptions, warnings: &mut Vec<Problem>) -> Result<Script> {
    if !text.trim_start().starts_with(HEADER) {
        let problem = Problem::syntax(0..text.find('\n').unwrap_or(0), "a script starts with `#!amber`".to_owned());
        return Err(problem.with_help(Some("add that line; the older VkScript format is not read".to_owned())));
    }
    let mut parser = Parser {
        tokens: Tokens::new(text),
        folder,
        options,
        script: Script::default(),
        warnings,
        shaders: Names::new("shader"),
        buffers: Names::new("buffer"),
        pipelines: Names::new("pipeline"),
        samplers: Names::new("sampler"),
        structs: Names::new("struct"),
        virtual_files: Names::new("virtual file"),
        bytes: 0,
        commands: 0,
        parts: 0,
    };
    let keywords = [&DECLARATIONS[..], &commands::COMMANDS].concat();
    while parser.tokens.skip_lines() {
        let keyword = parser.tokens.keyword(&keywords)?;
        parser.statement(&keyword)?;
        parser.tokens.end_of_statement()?;
    }
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self, keyword: &Token<'_>) -> Result<()> {
        match keyword.text {
            "SHADER" => self.shader(keyword),
            "BUFFER" => self.buffer(keyword),
            "IMAGE" => self.image(keyword),
            "ADDRESS" => self.address(keyword),
            "SAMPLER" => self.sampler(),
            "STRUCT" => self.structure(keyword),
            "PIPELINE" | "DERIVE_PIPELINE" => self.pipeline(keyword),
            "REPEAT" => self.repeat(keyword),
            "VIRTUAL_FILE" => self.virtual_file(keyword),
            "DEVICE_FEATURE" => features::require_feature(&self.tokens.word("the name of a feature")?),
            "DEVICE_PROPERTY" => features::require_property(&self.tokens.word("the name of a property")?),
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                features::require_extension(&self.tokens.word("the name of an extension")?)
            }
            // There is no fence to wait for: the limit on steps ends a shader that would not end.
            "SET" => {
                self.tokens.keyword(&["ENGINE_DATA"])?;
                self.tokens.keyword(&["fence_timeout_ms"])?;
                self.tokens.integer::<u32>("the timeout").map(drop)
            }
            "ACCELERATION_STRUCTURE" => Err(Problem::unsupported(keyword.span.clone(), "acceleration structures")),
            _ => {
                let command = self.command(keyword)?;
                self.add_commands(keyword, 1, vec![command])
            }
        }
    }

    /// Accounts for `bytes` that the line at `span` needs, before they are allocated.
    fn reserve(&mut self, span: &Span, bytes: u64) -> Result<()> {
        let limit = self.options.max_bytes;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= limit {
            return Ok(());
        }
        let message = format!("this takes {bytes} bytes, which brings the script past its limit of {limit}");
        Err(Problem::new(&rules::LIMIT, span.clone(), message))
    }

    /// The bytes that the script may still take.
    fn room(&self) -> u64 {
        self.options.max_bytes.saturating_sub(self.bytes)
    }

    /// Fails unless there is room for `bytes` that the line at `span` needs for a while.
    fn require_room(&mut self, span: &Span, bytes: u64) -> Result<()> {
        self.reserve(span, bytes)?;
        self.bytes -= bytes;
        Ok(())
    }

    /// Accounts for the `count` parts of the struct or the pipeline at `span`.
    fn add_parts(&mut self, span: &Span, count: usize) -> Result<()> {
        self.parts += count;
        let what = "scalars of structs and descriptors, attributes and constants of pipelines";
        require_at_most(span, self.parts, MAX_PARTS, what)
    }

    /// The bytes of the file that is called `name`.
    fn read_file(&mut self, name: &Token<'_>) -> Result<Vec<u8>> {
        // Its bytes are held twice: as they were read, and in the buffer or the module that is made of them.
        let bytes = files::read_regular(&self.folder.join(name.text), self.room() / 2);
        let bytes = bytes.map_err(|error| bad_file(name, &error))?;
        self.reserve(&name.span, bytes.len() as u64)?;
        Ok(bytes)
    }
}

/// Fails if the line at `span` brings the `count` of some `things` past their `limit`.
fn require_at_most(span: &Span, count: usize, limit: usize, things: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Problem::new(&rules::LIMIT, span.clone(), format!("this makes {count} {things}, and the limit is {limit}")))
}

fn bad_file(name: &Token<'_>, cause: &dyn std::fmt::Display) -> Box<Problem> {
    Problem::new(&rules::FILE, name.span.clone(), format!("cannot read {}: {cause}", quoted(name.text)))
}
