//! Operations on images. The handle of an image or a sampler is the number of its region.
//!
//! A texel is first located, which gives a pointer like any other, so atomics and races need nothing of their own.

use super::Access;
use crate::image::{Detail, Position, Request, Sampling, Texel, View};
use crate::machine::{Action, Machine, NO_REGION, Operation, Register, Row, Step};
use crate::monitor::{Cause, Monitor, Touch};
use crate::rules;
use crate::site::Fault;

/// The first `N` inputs of `step`, as a function from a lane to its words.
#[inline(always)]
fn inputs<'a, const N: usize>(machine: &Machine<'a>, step: &Step) -> impl Fn(usize) -> [u32; N] + use<'a, N> {
    let rows: [Row<'a>; N] = std::array::from_fn(|index| machine.registers.row(step.inputs[index]));
    #[inline(always)]
    move |lane| std::array::from_fn(|index| rows[index].get(lane))
}

/// Sets the `N` outputs of `step` to `compute` of each active lane, or of one for all if every input is uniform.
#[inline(always)]
fn produce<const N: usize>(machine: &Machine<'_>, step: &Step, compute: impl Fn(usize) -> [u32; N]) {
    let registers = &machine.registers;
    if step.inputs.iter().all(|&input| registers.row(input).is_uniform()) {
        return step.outputs.iter().zip(compute(0)).for_each(|(&output, word)| registers.fill(output, word));
    }
    let rows: [Row<'_>; N] = std::array::from_fn(|index| registers.output(step.outputs[index], false));
    machine.active.lanes().for_each(|lane| rows.iter().zip(compute(lane)).for_each(|(row, word)| row.set(lane, word)));
}

/// Fails unless each of `handles` is defined and bound in every active lane.
fn require_bound(machine: &Machine<'_>, step: &Step, monitor: &Monitor<'_>, handles: &[Register]) -> Result<(), Fault> {
    monitor.require_address(machine, step, handles, "uses")?;
    for &handle in handles {
        if let Some(lane) = machine.registers.split(handle, NO_REGION, &machine.active)[0].first() {
            let site = machine.program.site(step.site);
            let (invocation, variable) = (machine.invocation(lane), site.variable());
            let message = format!("{invocation} uses {variable} through an element of an array that is not bound");
            return Err(site.fault(&rules::OUT_OF_BOUNDS, message));
        }
    }
    Ok(())
}

/// Gives the offset of a texel. Its inputs are an image, a [`Position`], and whether the lane may be outside.
pub(crate) struct Locate {
    /// What is done there, as a verb. A pointer has none, and may be outside as long as nothing follows it.
    pub action: Option<&'static str>,
    /// How many of x, y and z the image has.
    pub axes: usize,
}

impl Locate {
    #[cold]
    fn outside(&self, machine: &Machine<'_>, step: &Step, lane: usize, view: &View, position: Position) -> Fault {
        let site = machine.program.site(step.site);
        let point: Vec<String> = position[..self.axes].iter().map(|&it| (it as i32).to_string()).collect();
        let others = position[3..].iter().zip(["layer", "sample", "level"]).filter(|(index, _)| **index != 0);
        let others: String = others.map(|(&index, name)| format!(" of {name} {}", index as i32)).collect();
        let (invocation, action) = (machine.invocation(lane), self.action.unwrap_or_default());
        let (point, variable, image) = (point.join(", "), site.variable(), view.image);
        let message = format!("{invocation} {action} texel ({point}){others} of {variable}, outside that {image}");
        site.fault(&rules::OUT_OF_BOUNDS, message)
    }
}

impl Operation for Locate {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs::<7>(machine, step);
        produce(machine, step, |lane| {
            let [image, position @ ..] = words(lane);
            [machine.directory.view(image).offset(position)]
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        require_bound(machine, step, monitor, &step.inputs[..1])?;
        if let Some(action) = self.action {
            monitor.require_address(machine, step, &step.inputs, action)?;
        }
        monitor.propagate(machine, &step.inputs, &step.outputs);
        let words = inputs::<8>(machine, step);
        for lane in machine.active.lanes() {
            let [image, position @ .., may_be_outside] = words(lane);
            let view = machine.directory.view(image);
            let mut bounds = position.into_iter().zip(view.limits(position[5])).rev();
            match bounds.find(|&(index, length)| index >= length && may_be_outside == 0) {
                Some(_) if self.action.is_some() => return Err(self.outside(machine, step, lane, view, position)),
                Some((index, length)) => {
                    let origin = monitor.note(step.site, lane, Cause::Index { length }, [index.into()]);
                    monitor.origins.update(step.outputs[0]).set(lane, origin);
                }
                None => {}
            }
        }
        Ok(())
    }
}

/// For races, the first granule of a texel stands for all of it.
fn first_granule(machine: &Machine<'_>) -> Access {
    Access { displacement: 0, bytes: machine.program.needs.granule, is_physical: false }
}

/// Gives the [`Texel`] at an offset in an image.
pub(crate) struct ReadTexel {
    pub is_storage: bool,
}

impl Operation for ReadTexel {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs(machine, step);
        produce(machine, step, |lane| {
            let [offset, image] = words(lane);
            machine.directory.view(image).image.format.load(machine.region(image), offset)
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.propagate(machine, &[], &step.outputs);
        if self.is_storage { monitor.access(machine, step, first_granule(machine), Touch::READ) } else { Ok(()) }
    }
}

/// Writes the [`Texel`] that follows an offset and an image.
pub(crate) struct WriteTexel;

impl Operation for WriteTexel {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs::<6>(machine, step);
        machine.active.lanes().for_each(|lane| {
            let [offset, image, texel @ ..] = words(lane);
            machine.directory.view(image).image.format.store(machine.region(image), offset, texel);
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        // The channels that the format lacks may be undefined.
        let images = machine.registers.row(step.inputs[1]);
        let channels = |lane| machine.directory.view(images.get(lane)).image.format.widths().len();
        let inputs = step.inputs[..2 + machine.active.lanes().map(channels).min().unwrap_or(0)].into();
        let stored = Step { action: Action::Stop, inputs, outputs: Box::default(), site: step.site };
        monitor.access(machine, &stored, first_granule(machine), Touch::WRITE)
    }
}

/// Of an image and a level, gives [`View::limits`].
pub(crate) struct Measure;

impl Operation for Measure {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs(machine, step);
        produce(machine, step, |lane| {
            let [image, level] = words(lane);
            machine.directory.view(image).limits(level)
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.propagate(machine, &step.inputs, &step.outputs);
        require_bound(machine, step, monitor, &step.inputs[..1])
    }
}

/// What a [`Sample`] gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sampled {
    Filtered,
    /// This channel of four texels.
    Gathered(usize),
    /// The level and the level of detail.
    Detail,
}

/// Goes through a sampler, and gives four words.
///
/// Its inputs are an image, a sampler, three coordinates, a layer, three offsets, a depth reference, a least level of
/// detail, a level or else a bias, and two gradients of three.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub result: Sampled,
    pub axes: usize,
    pub is_cube: bool,
    pub compares: bool,
    pub has_gradients: bool,
}

impl Sample {
    const INPUTS: usize = 18;
    const FIRST_GRADIENT: usize = 12;

    #[inline(always)]
    fn at(&self, machine: &Machine<'_>, words: [u32; Self::INPUTS]) -> Texel {
        let [image, sampler, _, _, _, _, i, j, k, ..] = words;
        let [_, _, s, t, r, layer, _, _, _, reference, min_lod, level, gradients @ ..] = words.map(f32::from_bits);
        let (view, sampler) = (machine.directory.view(image), &machine.directory.view(sampler).sampler);
        if !view.has_image() {
            return [0; 4];
        }
        let detail =
            if self.has_gradients { Detail::Gradients(bytemuck::cast(gradients), level) } else { Detail::Level(level) };
        let (offset, reference) = ([i, j, k].map(|it| it as i32), self.compares.then_some(reference));
        let request = Request { point: [s, t, r], layer, offset, reference, detail, min_lod };
        let sampling = Sampling::new((view, machine.region(image)), sampler, (self.axes, self.is_cube), request);
        match self.result {
            Sampled::Filtered => sampling.sample(),
            Sampled::Gathered(channel) => sampling.gather(channel),
            Sampled::Detail => sampling.query_detail(),
        }
    }
}

impl Operation for Sample {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs(machine, step);
        produce(machine, step, |lane| self.at(machine, words(lane)));
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        require_bound(machine, step, monitor, &step.inputs[..2])?;
        // Gradients that cannot change the result may be undefined, as they are in a branch that divides a quad.
        let handles = inputs(machine, step);
        let needs_detail = |lane| {
            let [image, sampler] = handles(lane).map(|handle| machine.directory.view(handle));
            self.result == Sampled::Detail || Sampling::needs_detail(image, &sampler.sampler)
        };
        let is_free = monitor.are_defined(&step.inputs) || !machine.active.lanes().any(needs_detail);
        let count = if is_free { Self::FIRST_GRADIENT } else { Self::INPUTS };
        monitor.propagate(machine, &step.inputs[..count], &step.outputs);
        Ok(())
    }
}
