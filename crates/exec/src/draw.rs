//! Runs a vertex or fragment shader on a grid of invocations, each with its own element of the caller's slices.

use crate::dispatch::on_threads;
use crate::needs::Resource;
use crate::shading::{InputWord, Invocation, LaneSet, MAX_LANES, Shader};
use crate::{Bindings, Error, Finding, Observer, Program, Slot};
use spirvkit_core::grammar::{BuiltIn, ExecutionModel};
use std::sync::atomic::{AtomicU64, Ordering};

impl Program {
    /// Its stage.
    pub fn stage(&self) -> ExecutionModel {
        self.stage
    }

    /// The bytes for each invocation in a plain slice at `slot`, if that is an output or an input that it uses.
    pub fn element_size(&self, slot: Slot) -> Option<usize> {
        let resource = self.needs.resources.iter().find(|resource| resource.slot == slot)?;
        Some(4 * resource.expected.varying?.words as usize)
    }

    /// The slots that it needs and `bindings` lack, each with what messages call the variable there.
    pub fn unbound<'p>(&'p self, bindings: &Bindings<'_>) -> impl Iterator<Item = (Slot, &'p str)> {
        let is_needed = |resource: &&Resource| match resource.expected.varying {
            Some(_) => !resource.is_written && !has_default(resource.slot),
            None => true,
        };
        let unbound = self.needs.resources.iter().filter(is_needed).filter(|it| !bindings.covers(it));
        unbound.map(|resource| (resource.slot, resource.name.as_str()))
    }

    /// Runs a fragment shader for each pixel of a width and a height, or a vertex shader for a number of vertices and
    /// of instances.
    ///
    /// An input or an output has an element for each invocation, row after row or instance after instance. An input
    /// may instead have one row for all rows, or one element for all invocations. Outputs that are not bound are
    /// dropped, and a discarded fragment leaves its elements as they were.
    ///
    /// ```
    /// use spirvkit_core::{Module, grammar::BuiltIn};
    /// use spirvkit_exec::{Bindings, Execute, Options, Slot};
    ///
    /// let module = Module::parse(include_bytes!("../shaders/fullscreen.vert.spv"))?;
    /// let (view, mut corners) = ([1.0f32, 1.0, 0.0, 0.0], [[0.0f32; 4]; 3]);
    /// let position = Slot::BuiltInOutput(BuiltIn::Position);
    /// let mut bindings = Bindings::new().read((0, 1), &view).write(position, &mut corners);
    /// module.prepare(&Options::default())?.draw([3, 1], &mut bindings)?;
    /// assert_eq!(corners[2], [3.0, -1.0, 0.0, 1.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is a compute shader, `bindings` do not suit it, the draw is past a limit, or the shader has a fault.
    pub fn draw(&self, size: [u32; 2], bindings: &mut Bindings<'_>) -> Result<(), Error> {
        self.draw_with(size, bindings, &())
    }

    /// As [`draw`](Self::draw), telling `observer` of messages, traces and progress.
    pub fn draw_with(&self, size: [u32; 2], bindings: &mut Bindings<'_>, observer: &dyn Observer) -> Result<(), Error> {
        let grid = Grid::new(self, size)?;
        let unbound: Vec<Slot> = self.unbound(bindings).map(|(slot, _)| slot).collect();
        if !unbound.is_empty() {
            return Err(Resource::unbound(self.needs.resources.iter().filter(|it| unbound.contains(&it.slot))));
        }
        self.bind(bindings, size, |bound| {
            let wanted = grid.lanes.div_ceil(MAX_LANES as u64).clamp(1, self.threads() as u64);
            let run = || bound.with_shader(grid.lanes as usize, observer, |shader| grid.run(shader, observer));
            let ended: Result<(), Error> = on_threads(bound.threads().min(wanted as usize), &run).into_iter().collect();
            let mut findings = bound.take_findings();
            match ended {
                Err(Error::Fault(limits)) => findings.extend(limits.list.into_iter().map(Finding::from)),
                other => other?,
            }
            findings.conclude(observer)
        })
    }
}

/// What an input is if the caller does not bind it.
#[derive(Clone, Copy)]
enum Unbound {
    Constant(u32),
    /// The invocation's position along an axis.
    Position(usize),
    /// The centre of its pixel along an axis.
    Centre(usize),
}

/// What a word of an input is if the caller does not bind it, or nothing if the caller must.
fn default_of(slot: Slot, word: u32) -> Option<Unbound> {
    let Slot::BuiltInInput(built_in) = slot else { return None };
    Some(match built_in {
        BuiltIn::FragCoord if word < 2 => Unbound::Centre(word as usize),
        BuiltIn::FragCoord => Unbound::Constant(f32::from(word == 3).to_bits()),
        BuiltIn::VertexIndex | BuiltIn::VertexId => Unbound::Position(0),
        BuiltIn::InstanceIndex | BuiltIn::InstanceId => Unbound::Position(1),
        BuiltIn::FrontFacing | BuiltIn::SampleMask | BuiltIn::FullyCoveredEXT | BuiltIn::FragInvocationCountEXT => {
            Unbound::Constant((word == 0).into())
        }
        BuiltIn::FragSizeEXT => Unbound::Constant(1),
        BuiltIn::SamplePosition => Unbound::Constant(0.5f32.to_bits()),
        BuiltIn::BaseVertex
        | BuiltIn::BaseInstance
        | BuiltIn::DrawIndex
        | BuiltIn::DeviceIndex
        | BuiltIn::ViewIndex
        | BuiltIn::PrimitiveId
        | BuiltIn::Layer
        | BuiltIn::ViewportIndex
        | BuiltIn::SampleId
        | BuiltIn::ShadingRateKHR => Unbound::Constant(0),
        _ => return None,
    })
}

struct Grid<'a> {
    program: &'a Program,
    size: [u32; 2],
    /// The lanes of all batches, with those that only fill up a quad.
    lanes: u64,
    /// The first lane that no thread has taken.
    next_lane: AtomicU64,
}

impl<'a> Grid<'a> {
    fn new(program: &'a Program, size: [u32; 2]) -> Result<Self, Error> {
        let [width, height] = size.map(u64::from);
        let limit = program.options.limits.invocations.min(u32::MAX.into());
        if width * height > limit {
            let message = format!("the draw has {} invocations, and the limit is {limit}", width * height);
            return Err(Error::Request(message));
        }
        let is_fragment = program.stage == ExecutionModel::Fragment;
        let lanes = if is_fragment { width.next_multiple_of(2) * height.next_multiple_of(2) } else { width * height };
        Ok(Self { program, size, lanes, next_lane: AtomicU64::new(0) })
    }

    /// The invocation in a lane of the whole grid. Fragments go quad by quad, and may be one beyond an edge.
    fn invocation(&self, lane: u64) -> Invocation {
        let [width, height] = self.size.map(u64::from);
        let [x, y] = if self.program.stage == ExecutionModel::Fragment {
            let (quad, columns) = (lane / 4, width.div_ceil(2));
            [quad % columns * 2 + lane % 2, quad / columns * 2 + lane / 2 % 2]
        } else {
            [lane % width, lane / width]
        };
        Invocation { is_helper: x >= width || y >= height, ..Invocation::at([x as u32, y as u32]) }
    }

    /// Runs batches until there are none left.
    fn run(&self, shader: &mut Shader<'_>, observer: &dyn Observer) -> Result<(), Error> {
        let batch = shader.lanes() as u64;
        loop {
            let first = self.next_lane.fetch_add(batch, Ordering::Relaxed);
            if first >= self.lanes {
                return Ok(());
            }
            observer.progress(first, self.lanes);
            let invocations: Vec<_> =
                (first..self.lanes.min(first + batch)).map(|lane| self.invocation(lane)).collect();
            self.run_batch(shader, &invocations)
                .inspect_err(|_| self.next_lane.store(self.lanes, Ordering::Relaxed))?;
        }
    }

    fn run_batch(&self, shader: &mut Shader<'_>, invocations: &[Invocation]) -> Result<(), Error> {
        let (interface, mut words) = (self.program.interface(), [0; MAX_LANES]);
        for (index, &InputWord { slot, word, .. }) in interface.inputs.iter().enumerate() {
            let lanes = words.iter_mut().zip(invocations);
            match default_of(slot, word) {
                None => continue,
                Some(Unbound::Constant(word)) => {
                    shader.fill_input(index, word);
                    continue;
                }
                Some(Unbound::Position(axis)) => lanes.for_each(|(word, it)| *word = it.position[axis]),
                Some(Unbound::Centre(axis)) => {
                    lanes.for_each(|(word, it)| *word = (it.position[axis] as f32 + 0.5).to_bits());
                }
            }
            shader.set_input(index, &words);
        }
        let all = LaneSet::first(invocations.len());
        let helpers: LaneSet = (0..invocations.len()).filter(|&lane| invocations[lane].is_helper).collect();
        shader.set_helpers(&helpers);
        let active = if interface.needs_helpers { all } else { all.without(&helpers) };
        shader.run(&active, &|lane| invocations[lane]).map(drop)
    }
}

/// Whether the input at `slot` has a value if the caller does not bind it.
fn has_default(slot: Slot) -> bool {
    default_of(slot, 0).is_some()
}
