//! `PIPELINE` and `DERIVE_PIPELINE`: their shaders, vertex data and targets.

use super::{Parser, fixed, require_at_most};
use crate::layout::{Layout, Scalar};
use crate::problem::{Problem, Result, Span, quoted, suggestion};
use crate::script::{Attached, Attachment, Buffer, FixedState, Pipeline, Shader, Stage, VertexData};
use crate::tokens::Token;
use spirvkit_core::specialization::SpecValue;
use spirvkit_exec::TexelFormat;
use spirvkit_opt::Step;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The format of the target of a pipeline that binds none.
pub(super) const DEFAULT_FORMAT: TexelFormat = TexelFormat::Bgra8Unorm;
/// The least and the greatest subgroup size of the executor.
const SUBGROUP_SIZES: [u32; 2] = [4, 128];
/// The most pipelines of a script, each of which has its own prepared shaders, and the most attributes of one.
const MAX_PIPELINES: usize = 4096;
const MAX_ATTRIBUTES: usize = 512;
const LINES: [&str; 9] = [
    "ATTACH",
    "BIND",
    "DESCRIPTOR",
    "VERTEX_DATA",
    "INDEX_DATA",
    "SUBGROUP",
    "SHADER_OPTIMIZATION",
    "COMPILE_OPTIONS",
    "SET",
];

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, keyword: &Token<'_>) -> Result<()> {
        let kind = (keyword.text == "PIPELINE").then(|| self.pipeline_kind()).transpose()?;
        let name = self.tokens.word("a name for the pipeline")?;
        let mut pipeline = match kind {
            Some(is_compute) => Pipeline::new(is_compute),
            None => {
                self.tokens.keyword(&["FROM"])?;
                self.script.pipelines[self.pipelines.take(&mut self.tokens)?].clone()
            }
        };
        (pipeline.name, pipeline.span) = (name.text.to_owned(), self.tokens.span_from(&keyword.span));
        self.tokens.end_of_statement()?;
        let keywords = [&LINES[..], &fixed::LINES].concat();
        while let Some(word) = self.tokens.in_block(keyword, &keywords)? {
            match word.text {
                "ATTACH" => self.attach(&word, &mut pipeline)?,
                "BIND" => self.bind(&word, &mut pipeline)?,
                "DESCRIPTOR" => self.descriptor(&word, &mut pipeline)?,
                "VERTEX_DATA" => self.vertex_data(&word, &mut pipeline)?,
                "INDEX_DATA" => pipeline.indices = Some(self.buffers.take(&mut self.tokens)?),
                "SUBGROUP" => self.subgroup(&word, &mut pipeline)?,
                "SHADER_OPTIMIZATION" => self.optimization(&word, &mut pipeline)?,
                "COMPILE_OPTIONS" | "SET" => return Err(Problem::unsupported(word.span, "OpenCL kernels")),
                _ => pipeline.fixed.parse(&word, &mut self.tokens)?,
            }
            self.tokens.end_of_statement()?;
        }
        let needed = if pipeline.is_compute { Stage::Compute } else { Stage::Vertex };
        if !pipeline.shaders.contains_key(&needed) {
            let problem =
                Problem::syntax(pipeline.span, format!("this pipeline has no {needed:?} shader").to_lowercase());
            return Err(problem.with_help(Some("give it one with `ATTACH`".to_owned())));
        }
        self.size_targets(&mut pipeline)?;
        require_at_most(&pipeline.span, self.script.pipelines.len() + 1, MAX_PIPELINES, "pipelines")?;
        self.add_parts(&pipeline.span, pipeline.part_count())?;
        self.pipelines.declare(&name, self.script.pipelines.len())?;
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    /// Takes the kind of a pipeline, and says whether that is `compute`.
    fn pipeline_kind(&mut self) -> Result<bool> {
        if let Some(kind) = self.tokens.peek().filter(|kind| matches!(kind.text, "raytracing" | "ray_tracing")) {
            return Err(Problem::unsupported(kind.span, "ray tracing pipelines"));
        }
        self.tokens.choice(&[("compute", true), ("graphics", false)])
    }

    /// Gives each target of `pipeline` the size of its framebuffer.
    fn size_targets(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let others =
            pipeline.depth_stencil.iter().chain(&pipeline.resolves).map(|&buffer| Attachment { buffer, level: 0 });
        for Attachment { buffer, level } in pipeline.colours.values().copied().chain(others) {
            let [width, height] = pipeline.fixed.size.map(|extent| extent.saturating_mul(1 << level.min(31)));
            let buffer = &mut self.script.buffers[buffer];
            if let Some([old_width, old_height, _]) =
                buffer.size.filter(|&size| buffer.is_target && size != [width, height, 1])
            {
                let message = format!(
                    "{} is {old_width}x{old_height} in an earlier pipeline, and would be {width}x{height} in this one",
                    quoted(&buffer.name)
                );
                let help = "give both the same `FRAMEBUFFER_SIZE`".to_owned();
                return Err(Problem::syntax(pipeline.span.clone(), message).with_help(Some(help)));
            }
            let before = buffer.bytes();
            buffer.set_size([width, height, 1]);
            buffer.is_target = true;
            let more = buffer.bytes().saturating_sub(before);
            self.reserve(&pipeline.span, more)?;
        }
        if pipeline.colours.is_empty() && !pipeline.is_compute {
            pipeline.default_target = Some(self.default_target(&pipeline.span, pipeline.fixed.size)?);
        }
        Ok(())
    }

    /// Adds the target of a pipeline that binds no colours.
    fn default_target(&mut self, span: &Span, [width, height]: [u32; 2]) -> Result<usize> {
        let is_same =
            |it: &Buffer| it.name == "framebuffer" && it.span.is_empty() && it.size == Some([width, height, 1]);
        if let Some(shared) = self.script.buffers.iter().rposition(is_same) {
            return Ok(shared);
        }
        let mut buffer = Buffer::new("framebuffer", span.start..span.start, Rc::new(Layout::of_format(DEFAULT_FORMAT)));
        buffer.set_size([width, height, 1]);
        buffer.is_target = true;
        self.reserve(span, buffer.bytes())?;
        self.script.buffers.push(buffer);
        Ok(self.script.buffers.len() - 1)
    }

    fn attach(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let shader = self.shaders.take(&mut self.tokens)?;
        let (span, mut stage) = (self.tokens.span_from(&keyword.span), self.script.shaders[shader].stage);
        let (entry, constants) = ("main".to_owned(), Default::default());
        let mut attached = Attached { shader, span: span.clone(), entry, constants, subgroup_size: None };
        while self.tokens.peek().is_some() {
            match self.tokens.keyword(&["TYPE", "ENTRY_POINT", "SPECIALIZE"])?.text {
                "TYPE" => stage = self.stage()?,
                "ENTRY_POINT" => attached.entry = self.tokens.word("the name of an entry point")?.text.to_owned(),
                _ => {
                    let id = self.tokens.integer("the constant's id")?;
                    self.tokens.keyword(&["AS"])?;
                    let ty = self.tokens.keyword(&["uint32", "int32", "float", "uint64"])?;
                    let scalar = Scalar::named(ty.text).expect("all four are scalars");
                    let bits = scalar.bits_of(self.value(scalar)?) & u64::MAX >> (64 - 8 * scalar.bytes);
                    attached.constants = attached.constants.with(id, SpecValue::Bits(bits));
                }
            }
        }
        let stage = stage.ok_or_else(|| self.tokens.expected("`TYPE` and a stage for a `multi` shader"))?;
        if pipeline.is_compute != (stage == Stage::Compute) {
            let kind = if pipeline.is_compute { "compute" } else { "graphics" };
            return Err(Problem::syntax(
                span,
                format!("a {kind} pipeline cannot have a {stage:?} shader").to_lowercase(),
            ));
        }
        pipeline.shaders.insert(stage, attached);
        Ok(())
    }

    /// Takes the name of a shader, and returns the stages of `pipeline` that it is attached to.
    fn attached_stages(&mut self, keyword: &Token<'_>, pipeline: &Pipeline) -> Result<Vec<Stage>> {
        let name = &self.script.shaders[self.shaders.take(&mut self.tokens)?].name;
        let uses = pipeline.shaders.iter().filter(|(_, attached)| self.script.shaders[attached.shader].name == *name);
        let stages: Vec<_> = uses.map(|(&stage, _)| stage).collect();
        if stages.is_empty() {
            let span = self.tokens.span_from(&keyword.span);
            return Err(Problem::syntax(span, "this shader is not attached".to_owned()));
        }
        Ok(stages)
    }

    fn optimization(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let (stages, mut steps) = (self.attached_stages(keyword, pipeline)?, Vec::new());
        while !self.tokens.ends_block(keyword)? {
            let flag = self.tokens.word("a flag of the optimiser")?;
            let step = Step::all().iter().find(|step| step.flag() == flag.text).ok_or_else(|| {
                let problem = Problem::unsupported(flag.span.clone(), format_args!("the pass {}", quoted(flag.text)));
                problem.with_help(suggestion(flag.text, Step::all().iter().map(Step::flag)))
            })?;
            steps.push(step.clone());
        }
        for (_, attached) in pipeline.shaders.iter_mut().filter(|(stage, _)| stages.contains(stage)) {
            let optimised = Shader { steps: steps.clone(), ..self.script.shaders[attached.shader].clone() };
            self.reserve(&keyword.span, optimised.source.len() as u64)?;
            attached.shader = self.script.shaders.len();
            self.script.shaders.push(optimised);
        }
        Ok(())
    }

    /// A subgroup is always as full as its workgroup allows and never varies, so only its size has an effect.
    fn subgroup(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let (stages, mut size) = (self.attached_stages(keyword, pipeline)?, None);
        while let Some(word) = self.tokens.in_block(keyword, &["FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE"])? {
            match word.text {
                "REQUIRED_SIZE" if self.tokens.accept("MIN") => size = Some(SUBGROUP_SIZES[0]),
                "REQUIRED_SIZE" if self.tokens.accept("MAX") => size = Some(SUBGROUP_SIZES[1]),
                "REQUIRED_SIZE" => size = Some(self.tokens.count("the subgroup size")?),
                _ => _ = self.tokens.switch()?,
            }
            if let Some(size) =
                size.filter(|it| !it.is_power_of_two() || !(SUBGROUP_SIZES[0]..=SUBGROUP_SIZES[1]).contains(it))
            {
                return Err(Problem::unsupported(
                    self.tokens.span_from(&word.span),
                    format_args!("subgroups of {size}"),
                ));
            }
        }
        let uses = pipeline.shaders.iter_mut().filter(|(stage, _)| stages.contains(stage));
        uses.for_each(|(_, attached)| attached.subgroup_size = size);
        Ok(())
    }

    fn vertex_data(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let buffer = self.buffers.take(&mut self.tokens)?;
        self.tokens.keyword(&["LOCATION"])?;
        let (location, mut layout) = (self.tokens.integer("the location")?, self.script.buffers[buffer].layout.clone());
        let (mut offset, mut stride, mut is_per_instance) = (0, None, false);
        while self.tokens.peek().is_some() {
            match self.tokens.keyword(&["RATE", "FORMAT", "OFFSET", "STRIDE"])?.text {
                "RATE" => is_per_instance = self.tokens.choice(&[("vertex", false), ("instance", true)])?,
                "FORMAT" => [layout, _] = self.data_type()?,
                "OFFSET" => offset = self.tokens.integer("the offset")?,
                _ => stride = Some(self.tokens.count("the stride")?),
            }
        }
        let Some(format) = layout.format else {
            let problem =
                Problem::syntax(self.tokens.span_from(&keyword.span), "no vertex format has this type".to_owned());
            return Err(problem.with_help(Some("name one with `FORMAT`".to_owned())));
        };
        let stride = stride.unwrap_or(layout.stride as u32);
        pipeline.vertex_data.retain(|data| data.location != location);
        pipeline.vertex_data.push(VertexData { buffer, location, format, offset, stride, is_per_instance });
        require_at_most(&keyword.span, pipeline.vertex_data.len(), MAX_ATTRIBUTES, "attributes")
    }
}

impl Pipeline {
    /// How many descriptors, resolve targets, attributes and constants it has.
    fn part_count(&self) -> usize {
        let descriptors: usize = self.bindings.values().map(|binding| binding.elements.len()).sum();
        let constants: usize = self.shaders.values().map(|attached| attached.constants.ids().count()).sum();
        descriptors + self.resolves.len() + self.vertex_data.len() + constants
    }

    fn new(is_compute: bool) -> Self {
        Self {
            name: String::new(),
            span: 0..0,
            is_compute,
            shaders: BTreeMap::new(),
            bindings: BTreeMap::new(),
            push_constants: None,
            colours: BTreeMap::new(),
            default_target: None,
            depth_stencil: None,
            resolves: Vec::new(),
            vertex_data: Vec::new(),
            indices: None,
            fixed: FixedState::new(),
        }
    }
}
