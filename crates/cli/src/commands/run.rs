mod buffers;
mod flags;
mod graphics;
mod missing;
mod outputs;
mod pictures;
mod profile;
mod reports;
mod scenes;
mod slots;
mod terminal;
mod words;

use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, anyhow, ensure};
use buffers::BufferFlags;
pub(super) use flags::CheckFlags;
use flags::OptionFlags;
use graphics::GraphicsFlags;
use outputs::OutputFlags;
use reports::ReportFlags;
use slots::Shader;
use spirvkit::Target;
use spirvkit::device::draw_picture;
use spirvkit::exec::{Error, Execute, Findings, Program};
use spirvkit::reflect::Reflection;
use spirvkit::report::Source;
use spirvkit::specialization::Specialization;
use std::path::PathBuf;
use terminal::Terminal;

#[derive(clap::Args)]
pub(crate) struct Run {
    /// The module
    file: PathBuf,
    /// How many workgroups to dispatch
    #[arg(long, value_name = "X,Y,Z", default_value = "1,1,1", value_parser = |text: &str| triple(text, 1))]
    groups: [u32; 3],
    #[command(flatten)]
    options: Box<OptionFlags>,
    #[command(flatten)]
    buffers: BufferFlags,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    graphics: GraphicsFlags,
}

/// Up to three numbers with commas between them. Those that are left out are `rest`.
pub(super) fn triple(text: &str, rest: u32) -> Result<[u32; 3]> {
    let numbers = text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<u32>, _>>()?;
    ensure!(numbers.len() <= 3, "there are only three axes");
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(rest)))
}

impl Run {
    pub(crate) fn run(self) -> Result<Outcome> {
        let is_crowded = self.reports.takes_standard_output() && !self.outputs.print.is_empty();
        ensure!(!is_crowded, "--print and the report cannot share standard output; give --report a file");
        let bytes = files::read(&self.file)?;
        let source = match input::load(&self.file, &bytes, Target::default()) {
            Ok(source) => source,
            Err(report) => return self.reports.show(report, Vec::new()),
        };
        self.execute(&source).or_else(|error| match error.downcast_ref::<Error>() {
            Some(Error::Module(found)) => self.reports.show(source.report(found), Vec::new()),
            Some(_) => Err(anyhow!(source.with_names(&format!("{error:#}")))),
            None => Err(error),
        })
    }

    fn execute(&self, source: &Source<'_>) -> Result<Outcome> {
        let options = self.options.options(source.module())?;
        let program = source.module().prepare(&options)?;
        let constants = Specialization::new(source.module(), &options.constants)?;
        let reflection = Reflection::new(&constants).map_err(Error::Module)?;
        let shader = Shader { program: &program, reflection: &reflection };

        let mut loaded = self.buffers.load(shader)?;
        let outputs = self.outputs.resolve(shader)?;
        let graphics = self.graphics.prepare(&program, &loaded.files, &outputs.wanted(), &mut loaded.buffers)?;
        options.trace.map_or(Ok(()), |id| self.require_invocation(&program, graphics.draw, id))?;
        missing::require_all(shader, &graphics.bind(&mut loaded.buffers), |slot| graphics.interpolates(slot))?;
        outputs.admit(&loaded.buffers, |slot| graphics.is_image(slot))?;
        let mut findings = Findings::default();
        findings.extend(loaded.unset_push_constants(shader));

        let mut bindings = graphics.bind(&mut loaded.buffers);
        let terminal = Terminal::new(source, options.trace_filter.every_value);
        let ended = match graphics.draw {
            Some(size) if graphics.is_rasterised => draw_picture(&program, size, &mut bindings, &terminal),
            Some(size) => program.draw_with(size, &mut bindings, &terminal),
            None => program.dispatch_with(self.groups, &mut bindings, &terminal),
        };
        let (found, profile) = terminal.finish();
        ended.or_else(|error| if let Error::Fault(_) = error { Ok(()) } else { Err(error) })?;
        findings.extend(found.iter().cloned());

        if options.profile {
            profile::show(source, &profile);
        }
        let outcome = self.reports.show_findings(source, &findings)?;
        graphics.save(&outputs.plain_dumps(), &loaded.buffers)?;
        outputs.save(&loaded)?;
        if !self.reports.takes_standard_output() {
            outputs.print(shader, &loaded.buffers)?;
        }
        Ok(outcome)
    }

    /// Fails unless the dispatch, or the draw of this size, has an invocation with this id.
    fn require_invocation(&self, program: &Program, draw: Option<[u32; 2]>, id @ [x, y, z]: [u32; 3]) -> Result<()> {
        let of_groups = |axis: usize| self.groups[axis].saturating_mul(program.workgroup_size()[axis]);
        let size @ [i, j, k] = draw.map_or([0, 1, 2].map(of_groups), |[width, height]| [width, height, 1]);
        let exists = id.iter().zip(size).all(|(&index, count)| index < count);
        ensure!(exists, "cannot trace invocation ({x}, {y}, {z}), since the run has only {i} by {j} by {k}");
        Ok(())
    }
}
