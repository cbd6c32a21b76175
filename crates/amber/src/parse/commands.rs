//! The commands, which `REPEAT` can hold.

use super::Parser;
use crate::layout::Number;
use crate::problem::{Problem, Result, quoted};
use crate::rules;
use crate::script::{Action, Clearing, Command, Expectation, Measure, Shape, Tolerance};
use crate::tokens::Token;
use spirvkit_device::DrawCall;
use spirvkit_device::state::Topology;
use spirvkit_exec::CompareOp;

pub(super) const COMMANDS: [&str; 7] =
    ["RUN", "EXPECT", "CLEAR", "CLEAR_COLOR", "CLEAR_DEPTH", "CLEAR_STENCIL", "COPY"];

/// How a buffer's value must compare with the expected one.
const RELATIONS: [(&str, CompareOp); 6] = [
    ("EQ", CompareOp::Equal),
    ("NE", CompareOp::NotEqual),
    ("LT", CompareOp::Less),
    ("LE", CompareOp::LessOrEqual),
    ("GT", CompareOp::Greater),
    ("GE", CompareOp::GreaterOrEqual),
];

/// The bytes of the six vertices of one cell of a grid.
const CELL_BYTES: u64 = 48;

impl Parser<'_> {
    pub(super) fn add_commands(&mut self, keyword: &Token<'_>, count: u32, commands: Vec<Command>) -> Result<()> {
        let limit = self.options.max_commands;
        self.commands = self.commands.saturating_add(u64::from(count) * commands.len().max(1) as u64);
        if self.commands > limit {
            let message = format!("with this the script has {} commands, and the limit is {limit}", self.commands);
            return Err(Problem::new(&rules::LIMIT, keyword.span.clone(), message));
        }
        self.script.commands.push((count, commands));
        Ok(())
    }

    pub(super) fn repeat(&mut self, keyword: &Token<'_>) -> Result<()> {
        let (count, mut commands) = (self.tokens.count("the number of repetitions")?, Vec::new());
        self.tokens.end_of_statement()?;
        while let Some(word) = self.tokens.in_block(keyword, &COMMANDS)? {
            commands.push(self.command(&word)?);
            self.tokens.end_of_statement()?;
        }
        self.add_commands(keyword, count, commands)
    }

    /// Takes what follows one of [`COMMANDS`].
    pub(super) fn command(&mut self, keyword: &Token<'_>) -> Result<Command> {
        let action = match keyword.text {
            "RUN" => self.run(keyword)?,
            "EXPECT" => {
                let buffer = self.buffers.take(&mut self.tokens)?;
                Action::Expect { buffer, expectation: self.expectation(buffer)? }
            }
            "COPY" => self.copy(keyword)?,
            _ => self.clear(keyword)?,
        };
        Ok(Command { span: self.tokens.span_from(&keyword.span), action })
    }

    /// A destination that has no size yet takes that of the source.
    fn copy(&mut self, keyword: &Token<'_>) -> Result<Action> {
        let from = self.buffers.take(&mut self.tokens)?;
        self.tokens.keyword(&["TO"])?;
        let (to, buffers) = (self.buffers.take(&mut self.tokens)?, &mut self.script.buffers);
        if buffers[to].elements == 0 {
            (buffers[to].size, buffers[to].elements) = (buffers[from].size, buffers[from].elements);
            let bytes = buffers[to].bytes();
            self.reserve(&self.tokens.span_from(&keyword.span), bytes)?;
        }
        Ok(Action::Copy { from, to })
    }

    fn clear(&mut self, keyword: &Token<'_>) -> Result<Action> {
        let pipeline = self.pipelines.take(&mut self.tokens)?;
        if self.script.pipelines[pipeline].is_compute {
            let message = format!("`{}` needs a graphics pipeline", keyword.text);
            return Err(Problem::syntax(self.tokens.span_from(&keyword.span), message));
        }
        let value = match keyword.text {
            "CLEAR" => return Ok(Action::Clear { pipeline }),
            "CLEAR_DEPTH" => Clearing::Depth(self.tokens.float("the depth")?),
            "CLEAR_STENCIL" => Clearing::Stencil(self.tokens.integer("a stencil value from 0 to 255")?),
            _ => Clearing::Colour([self.channel()?, self.channel()?, self.channel()?, self.channel()?]),
        };
        Ok(Action::SetClear { pipeline, value })
    }

    fn channel(&mut self) -> Result<u8> {
        self.tokens.integer("a channel from 0 to 255")
    }

    fn run(&mut self, keyword: &Token<'_>) -> Result<Action> {
        // Timing changes no result.
        self.tokens.accept("TIMED_EXECUTION");
        let pipeline = self.pipelines.take(&mut self.tokens)?;
        if self.script.pipelines[pipeline].is_compute {
            let mut count = |axis| self.tokens.integer(&format!("the workgroups along {axis}"));
            let (groups, mut first_group) = ([count('x')?, count('y')?, count('z')?], [0; 3]);
            if self.tokens.accept("BASE") {
                for id in &mut first_group {
                    *id = self.tokens.integer("the id of the first workgroup")?;
                }
            }
            return Ok(Action::Dispatch { pipeline, groups, first_group });
        }
        let kind = self.tokens.keyword(&["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"])?.text;
        if kind == "DRAW_ARRAY" {
            return Ok(Action::Draw { pipeline, shape: self.array(keyword, pipeline)? });
        }
        self.tokens.keyword(&["POS"])?;
        let position = [self.tokens.float("x")?, self.tokens.float("y")?];
        self.tokens.keyword(&["SIZE"])?;
        let (size, mut cells) = ([self.tokens.float("the width")?, self.tokens.float("the height")?], None);
        if kind == "DRAW_GRID" {
            self.tokens.keyword(&["CELLS"])?;
            let [columns, rows] = *cells.insert([self.tokens.count("the columns")?, self.tokens.count("the rows")?]);
            // The vertices last only as long as the draw.
            let bytes = (u64::from(columns) * u64::from(rows)).saturating_mul(CELL_BYTES);
            self.require_room(&self.tokens.span_from(&keyword.span), bytes)?;
        }
        Ok(Action::Draw { pipeline, shape: Shape::Rectangle { position, size, cells } })
    }

    fn array(&mut self, keyword: &Token<'_>, pipeline: usize) -> Result<Shape> {
        self.tokens.keyword(&["AS"])?;
        if let Some(patches) = self.tokens.peek().filter(|word| word.text == "PATCH_LIST") {
            return Err(Problem::unsupported(patches.span, "tessellation"));
        }
        let topology = self.tokens.variant(Topology::ALL, str::to_uppercase)?;
        let (mut call, mut is_indexed, mut start, mut count) = (DrawCall::of(0), false, 0u32, None);
        while self.tokens.peek().is_some() {
            match self.tokens.keyword(&["INDEXED", "START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT"])?.text {
                "INDEXED" => is_indexed = true,
                "START_IDX" => start = self.tokens.integer("the first vertex")?,
                "COUNT" => count = Some(self.tokens.count("the number of vertices")?),
                "START_INSTANCE" => call.first_instance = self.tokens.integer("the first instance")?,
                _ => call.instances = self.tokens.count("the number of instances")?,
            }
        }
        let pipeline = &self.script.pipelines[pipeline];
        let counted = if is_indexed { pipeline.indices } else { pipeline.vertex_data.first().map(|data| data.buffer) };
        let all = counted.map(|buffer| self.script.buffers[buffer].elements.min(u32::MAX.into()) as u32);
        let Some(count) = count.or(all.map(|all| all.saturating_sub(start))).filter(|_| !is_indexed || all.is_some())
        else {
            let needed = if is_indexed { "`INDEX_DATA`" } else { "`VERTEX_DATA`, or a `COUNT`" };
            let message = format!("this draw needs the pipeline {} to have {needed}", quoted(&pipeline.name));
            return Err(Problem::syntax(self.tokens.span_from(&keyword.span), message));
        };
        call.count = count;
        // Amber adds the start of an indexed draw to each index.
        (call.first, call.vertex_offset) = if is_indexed { (0, start as i32) } else { (start, 0) };
        Ok(Shape::Array { topology, is_indexed, call })
    }

    /// Takes a `TOLERANCE` with its numbers, if there is one.
    fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        let mut tolerances = Vec::new();
        if !self.tokens.accept("TOLERANCE") {
            return Ok(tolerances);
        }
        while let Some(word) = self.tokens.peek().filter(|_| tolerances.len() < 4) {
            let Some(amount) = Number::parse(word.text.strip_suffix('%').unwrap_or(word.text)) else { break };
            self.tokens.take();
            let is_percent = word.text.ends_with('%') || self.tokens.accept("%");
            tolerances.push(Tolerance { amount: amount.as_float(), is_percent });
        }
        if tolerances.is_empty() { Err(self.tokens.expected("a number for the tolerance")) } else { Ok(tolerances) }
    }

    fn expectation(&mut self, buffer: usize) -> Result<Expectation> {
        let kind = self.tokens.keyword(&["IDX", "EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"])?.text;
        if kind != "IDX" {
            let other = self.buffers.take(&mut self.tokens)?;
            let mut bound = || self.tokens.keyword(&["TOLERANCE"]).and_then(|_| self.tokens.float("the tolerance"));
            let measure = match kind {
                "EQ_BUFFER" => Measure::Bytes,
                "RMSE_BUFFER" => Measure::RootMeanSquare(bound()?.into()),
                _ => Measure::Histograms(bound()?.into()),
            };
            return Ok(Expectation::Like { other, measure });
        }
        let first: u32 = self.tokens.integer("the offset or the column")?;
        if self.tokens.peek().is_some_and(|word| Number::parse(word.text).is_some()) {
            let position = [first, self.tokens.integer("the row")?];
            self.tokens.keyword(&["SIZE"])?;
            let size = [self.tokens.count("the width")?, self.tokens.count("the height")?];
            let count = self.tokens.choice(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
            let channels = (0..count).map(|_| self.channel()).collect::<Result<_>>()?;
            return Ok(Expectation::Colour { position, size, channels, tolerances: self.tolerances()? });
        }
        let tolerances = self.tolerances()?;
        let relation = self.tokens.choice(if tolerances.is_empty() { &RELATIONS } else { &RELATIONS[..1] })?;
        let (layout, mut values) = (self.script.buffers[buffer].layout.clone(), Vec::new());
        for field in layout.fields.iter().cycle() {
            values.push(self.value(field.scalar)?);
            if self.tokens.peek().is_none() {
                break;
            }
        }
        Ok(Expectation::Values { offset: first.into(), relation, tolerances, values })
    }
}
