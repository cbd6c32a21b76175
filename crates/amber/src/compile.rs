//! Turns the source of a shader into a module, and what is found in that module back into places in the source.

use crate::problem::{Problem, Result, Span};
use crate::script::{Language, Origin, Shader, Stage};
use crate::{TestOptions, files, rules};
use spirvkit_core::{Diagnostics, Module, Place};
use spirvkit_device::ShaderModule;
use spirvkit_opt::Optimizer;
use spirvkit_report::{Finding, Report, Site, Source};
use spirvkit_text::{AssembleOptions, assemble};
use std::io;
use std::process::Command;

/// What glslang calls the source in its messages and in debug information.
const SOURCE_NAME: &str = "shader";

/// A shader with the script that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub shader: &'a Shader,
    pub script_name: &'a str,
    pub script: &'a str,
}

/// Where a line of `text` is, counted from 1, without the blanks around it.
fn line_span(text: &str, line: usize) -> Option<Span> {
    let own = text.lines().nth(line.checked_sub(1)?)?.trim();
    let start = own.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + own.len())
}

impl Placed<'_> {
    /// The name of the file that holds its source, and the lines of that file before it.
    fn file(&self) -> (&str, usize) {
        match &self.shader.origin {
            Origin::Script(start) => (self.script_name, self.script[..*start].matches('\n').count()),
            Origin::File(name) => (name, 0),
        }
    }

    /// Its source after as many empty lines as give each line its number in the file.
    fn numbered_source(&self) -> String {
        "\n".repeat(self.file().1) + &files::plain_text(&self.shader.source)
    }

    /// Makes findings about another file than the script say so.
    fn located(&self, mut findings: Vec<Finding>, is_optimised: bool) -> Vec<Finding> {
        let file = match (&self.shader.origin, self.shader.language) {
            _ if is_optimised => Some(format!("the optimised SPIR-V of {}", self.shader.name)),
            (Origin::Script(_), Language::Assembly) => None,
            (Origin::File(name), Language::Assembly | Language::Binary) => Some(name.clone()),
            _ => Some(format!("the SPIR-V of {}", self.shader.name)),
        };
        for finding in &mut findings {
            let sites = finding.site.iter_mut().chain(finding.related.iter_mut().map(|(site, _)| site));
            sites.for_each(|site| site.file.clone_from(&file));
        }
        findings
    }

    /// Puts diagnostics about its `module` in terms of its source.
    pub(crate) fn findings(&self, module: &ShaderModule, diagnostics: &Diagnostics) -> Vec<Finding> {
        let (text, (file, _)) = (self.numbered_source(), self.file());
        let is_optimised = !self.shader.steps.is_empty();
        let assembly = (self.shader.language == Language::Assembly && !is_optimised)
            .then(|| Source::load(file, text.as_bytes(), self.shader.target));
        let binary = || Module::from_words(module.module().words()).map(|module| Source::new(file, module));
        let mut findings = match assembly.and_then(Result::ok).map_or_else(binary, Ok) {
            Ok(source) => source.report(diagnostics).findings,
            Err(_) => Report::of_diagnostics(file, diagnostics).findings,
        };
        if self.shader.language != Language::Glsl {
            return self.located(findings, is_optimised);
        }
        for finding in &mut findings {
            finding.source = None;
            let sites = finding.site.iter_mut().chain(finding.related.iter_mut().map(|(site, _)| site));
            sites.for_each(|site| *site = self.glsl_site(module.module(), site.place));
        }
        findings
    }

    /// The line of its GLSL that an instruction of its `module` was compiled from, or else its declaration.
    fn glsl_site(&self, module: &Module<'_>, place: Option<Place>) -> Site {
        let text = files::plain_text(&self.shader.source);
        let line = place.and_then(|place| module.source_location(place.instruction));
        match (line.and_then(|it| line_span(&text, it.line as usize)), &self.shader.origin) {
            (Some(span), Origin::File(name)) => {
                let mut site = Site::in_text(text.as_bytes(), span);
                site.file = Some(name.clone());
                site
            }
            (Some(span), _) => Site::in_text(self.script.as_bytes(), self.span_in_source(span)),
            (None, _) => Site::in_text(self.script.as_bytes(), self.shader.span.clone()),
        }
    }

    /// Its module, or why there is none.
    pub(crate) fn compile(&self, options: &TestOptions) -> Result<ShaderModule, Vec<Finding>> {
        let own = |problem: Box<Problem>| vec![problem.finding(self.script)];
        let bytes = match self.shader.language {
            Language::Glsl => self.compile_glsl(options).map_err(own)?,
            Language::Hex => self.parse_hex().map_err(own)?,
            Language::Binary => self.shader.source.to_vec(),
            Language::Assembly => {
                let (text, target) = (self.numbered_source(), Some(self.shader.target));
                let words = assemble(&text, &AssembleOptions { target, ..AssembleOptions::default() });
                let report =
                    |errors| self.located(Report::of_text(self.file().0, text.as_bytes(), &errors).findings, false);
                bytemuck::cast_slice(&words.map_err(report)?).to_vec()
            }
        };
        let malformed =
            |error| Problem::new(&rules::FILE, self.shader.span.clone(), format!("this is no module: {error}"));
        let mut module = ShaderModule::parse(&bytes).map_err(malformed).map_err(own)?;
        if !self.shader.steps.is_empty() {
            module = self.optimised(&module)?;
        }
        module.name().set(&self.shader.name);
        Ok(module)
    }

    fn optimised(&self, module: &ShaderModule) -> Result<ShaderModule, Vec<Finding>> {
        let optimizer = self.shader.steps.iter().cloned().fold(Optimizer::new(self.shader.target), Optimizer::then);
        let failed = |error: &dyn std::fmt::Display| {
            let message = format!("cannot optimise this shader: {error}");
            vec![Problem::new(&rules::COMPILE, self.shader.span.clone(), message).finding(self.script)]
        };
        let words = optimizer.run(module.module()).map_err(|error| failed(&error))?;
        Module::from_words(words).map(ShaderModule::from).map_err(|error| failed(&error))
    }

    /// The bytes of a shader that is one byte in hexadecimal after another.
    fn parse_hex(&self) -> Result<Vec<u8>> {
        let text = files::plain_text(&self.shader.source);
        let words = text.split(|it: char| it.is_whitespace() || it == ',').filter(|word| !word.is_empty());
        let byte = |word: &str| {
            u8::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16).map_err(|_| {
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                let message = format!("expected a byte in hexadecimal, not {}", crate::problem::quoted(word));
                Problem::syntax(self.span_in_source(start..start + word.len()), message)
            })
        };
        words.map(byte).collect()
    }

    /// Where some bytes of its source are in the script, or else where it is declared.
    fn span_in_source(&self, bytes: Span) -> Span {
        match self.shader.origin {
            Origin::Script(start) => start + bytes.start..start + bytes.end,
            Origin::File(_) => self.shader.span.clone(),
        }
    }

    fn compile_glsl(&self, options: &TestOptions) -> Result<Vec<u8>> {
        let (program, text) = (options.glslang.display(), files::plain_text(&self.shader.source));
        let failed = |span, message| Problem::new(&rules::COMPILE, span, message);
        let complaint = match self.run_glslang(options, &text) {
            Ok(Ok(module)) => return Ok(module),
            Ok(Err(complaint)) => complaint,
            Err(error) => {
                let problem =
                    failed(self.shader.span.clone(), format!("cannot run `{program}` to compile GLSL: {error}"));
                let help = "install glslang (the package `glslang-tools` or `glslang`, or the Vulkan SDK), and put it on the PATH";
                return Err(problem.with_help(Some(help.to_owned())));
            }
        };
        let first = complaint.lines().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or(complaint.trim());
        let place = first.strip_prefix(SOURCE_NAME).and_then(|it| it.strip_prefix(':')?.split_once(':'));
        let Some((line, message)) = place.and_then(|(line, message)| Some((line.parse::<usize>().ok()?, message)))
        else {
            return Err(failed(self.shader.span.clone(), format!("`{program}` refuses this shader: {first}")));
        };
        let span = line_span(&text, line).map_or(self.shader.span.clone(), |span| self.span_in_source(span));
        let place =
            if let Origin::File(name) = &self.shader.origin { format!("{name}:{line}: ") } else { String::new() };
        Err(failed(span, format!("{place}{}", message.trim())))
    }

    /// The module that glslang makes of `text`, or else what it says.
    fn run_glslang(&self, options: &TestOptions, text: &str) -> io::Result<Result<Vec<u8>, String>> {
        let (folder, target) = (tempfile::tempdir()?, self.shader.target);
        std::fs::write(folder.path().join(SOURCE_NAME), text)?;
        let stage = match self.shader.stage {
            Some(Stage::Vertex) => "vert",
            Some(Stage::Fragment) => "frag",
            _ => "comp",
        };
        let spirv = target.spirv_version();
        let vulkan = match spirv.minor {
            _ if target.is_vulkan() => target.client_version().1.min(3),
            0 => 0,
            1..=3 => 1,
            4 | 5 => 2,
            _ => 3,
        };
        let is_path = options.glslang.components().count() > 1;
        let program = if is_path { std::path::absolute(&options.glslang)? } else { options.glslang.clone() };
        let ended = Command::new(program)
            .current_dir(folder.path())
            .args(["-V", "-g", "--quiet", "-S", stage, "-o", "module", SOURCE_NAME])
            .args(["--target-env", &format!("vulkan1.{vulkan}"), "--target-env", &format!("spirv1.{}", spirv.minor)])
            .output()?;
        if !ended.status.success() {
            return Ok(Err(String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned()));
        }
        std::fs::read(folder.path().join("module")).map(Ok)
    }
}
