//! `SHADER` and `VIRTUAL_FILE`.

use super::Parser;
use crate::problem::{Problem, Result, quoted, suggestion};
use crate::script::{Language, Origin, Shader, Stage};
use crate::tokens::Token;
use spirvkit_core::Target;

/// Gives the vertex's location 0 as its position.
const PASSTHROUGH: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %position %gl_Position
OpName %position "position"
OpName %gl_Position "gl_Position"
OpDecorate %position Location 0
OpDecorate %gl_Position BuiltIn Position
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%input = OpTypePointer Input %vec4
%output = OpTypePointer Output %vec4
%position = OpVariable %input Input
%gl_Position = OpVariable %output Output
%main = OpFunction %void None %action
%start = OpLabel
%value = OpLoad %vec4 %position
OpStore %gl_Position %value
OpReturn
OpFunctionEnd
"#;

const STAGES: [&str; 4] = ["vertex", "fragment", "compute", "multi"];
const OTHER_STAGES: [&str; 11] = [
    "geometry",
    "tessellation_control",
    "tessellation_evaluation",
    "mesh",
    "task",
    "ray_generation",
    "any_hit",
    "closest_hit",
    "miss",
    "intersection",
    "callable",
];
const LANGUAGES: [&str; 7] = ["GLSL", "SPIRV-ASM", "SPIRV-HEX", "SPIRV-BIN", "PASSTHROUGH", "HLSL", "OPENCL-C"];

impl Parser<'_> {
    /// Takes the name of a stage, or `multi` for none.
    pub(super) fn stage(&mut self) -> Result<Option<Stage>> {
        if let Some(name) = self.tokens.peek().filter(|name| OTHER_STAGES.contains(&name.text)) {
            return Err(Problem::unsupported(name.span, format_args!("{} shaders", quoted(name.text))));
        }
        Ok(match self.tokens.keyword(&STAGES)?.text {
            "vertex" => Some(Stage::Vertex),
            "fragment" => Some(Stage::Fragment),
            "compute" => Some(Stage::Compute),
            _ => None,
        })
    }

    fn target(&mut self) -> Result<Target> {
        if !self.tokens.accept("TARGET_ENV") {
            return Ok(Target::SPV_1_0);
        }
        let name = self.tokens.word("a target environment")?;
        name.text.parse().map_err(|_| {
            let help = suggestion(name.text, Target::ALL.iter().map(Target::name));
            Problem::syntax(name.span, format!("{} is no target environment", quoted(name.text))).with_help(help)
        })
    }

    pub(super) fn shader(&mut self, keyword: &Token<'_>) -> Result<()> {
        let (stage, name) = (self.stage()?, self.tokens.word("a name for the shader")?);
        let (format, target) = (self.tokens.keyword(&LANGUAGES)?, self.target()?);
        let misfit = |message: &str| Err(Problem::syntax(format.span.clone(), message.to_owned()));
        let language = match format.text {
            "GLSL" if stage.is_none() => return misfit("a `multi` shader cannot be GLSL"),
            "GLSL" => Language::Glsl,
            "PASSTHROUGH" if stage != Some(Stage::Vertex) => return misfit("only a vertex shader can pass through"),
            "SPIRV-ASM" | "PASSTHROUGH" => Language::Assembly,
            "SPIRV-HEX" => Language::Hex,
            "SPIRV-BIN" => Language::Binary,
            other => return Err(Problem::unsupported(format.span, format_args!("a compiler for {other}"))),
        };
        let span = self.tokens.span_from(&keyword.span);
        let (source, origin) = if format.text == "PASSTHROUGH" {
            (PASSTHROUGH.as_bytes().into(), Origin::File("PASSTHROUGH".to_owned()))
        } else if self.tokens.accept("FILE") {
            let file = self.tokens.word("the name of a file")?;
            (self.read_file(&file)?.into(), Origin::File(self.folder.join(file.text).to_string_lossy().into_owned()))
        } else if language == Language::Binary {
            return Err(self.tokens.expected("`FILE`"));
        } else if self.tokens.accept("VIRTUAL_FILE") {
            self.virtual_files.take(&mut self.tokens).map(|(source, start)| (source, Origin::Script(start)))?
        } else {
            self.tokens.verbatim(keyword).map(|body| (body.text.as_bytes().into(), Origin::Script(body.span.start)))?
        };
        self.shaders.declare(&name, self.script.shaders.len())?;
        self.script.shaders.push(Shader {
            name: name.text.to_owned(),
            span,
            stage,
            language,
            target,
            source,
            origin,
            steps: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn virtual_file(&mut self, keyword: &Token<'_>) -> Result<()> {
        let (name, body) = (self.tokens.word("a name for the file")?, self.tokens.verbatim(keyword)?);
        self.virtual_files.declare(&name, (body.text.as_bytes().into(), body.span.start))
    }
}
