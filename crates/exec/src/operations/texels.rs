//! Operations on images. The handle of an image or a sampler is the number of its region.
//!
//! A texel is first located, which gives a pointer like any other, so atomics and races need nothing of their own.

use super::Operation;
use crate::batch::{Chunk, Mask, NO_REGION, Ones, Region, Register, Row, WIDTH, Words, each, lanes_where};
use crate::image::{OUTSIDE, Position, Request, Sampling, Scratch, Texels, View};
use crate::machine::{Machine, Step};
use crate::monitor::{Breach, Cause, Monitor, Stored};
use crate::rules;
use std::cell::Cell;

/// The first `N` inputs of `step`, as a function from a lane to its words.
#[inline(always)]
fn inputs<'a, const N: usize>(machine: &Machine<'a>, step: &Step) -> impl Fn(usize) -> [u32; N] + use<'a, N> {
    let rows: [Row<'a>; N] = std::array::from_fn(|index| machine.registers.row(step.inputs[index]));
    #[inline(always)]
    move |lane| each(|index| rows[index].get(lane))
}

/// Input `index` of `step` in one chunk.
#[inline(always)]
fn chunk_of(machine: &Machine<'_>, step: &Step, index: usize, chunk: usize) -> Chunk {
    machine.registers.row(step.inputs[index]).chunk(chunk).get()
}

/// Calls `visit` with each set of a chunk's active lanes that have the same `handles`: the chunk, the set and those.
#[inline(always)]
fn for_each_set<const N: usize>(
    machine: &Machine<'_>,
    handles: [Register; N],
    mut visit: impl FnMut(usize, u32, [u32; N]),
) {
    let rows = handles.map(|handle| machine.registers.row(handle));
    for chunk in machine.active.chunks() {
        let mut left = machine.active.bits(chunk);
        while let Some(first) = Ones(left).next() {
            let mut lanes = left;
            for words in rows.iter().filter(|row| !row.is_uniform()).map(|row| row.chunk(chunk).get()) {
                Ones(left).filter(|&lane| words[lane] != words[first]).for_each(|lane| lanes &= !(1 << lane));
            }
            visit(chunk, lanes, each(|index| rows[index].get(chunk * WIDTH + first)));
            left &= !lanes;
        }
    }
}

/// Sets the outputs of `step` in `lanes` of `chunk`.
#[inline(always)]
fn put(machine: &Machine<'_>, step: &Step, (chunk, lanes): (usize, u32), results: &[Chunk]) {
    for (&output, words) in step.outputs.iter().zip(results) {
        let row = machine.registers.output(output, false);
        match lanes == machine.active.bits(chunk) {
            true => row.chunk(chunk).set(*words),
            false => Ones(lanes).for_each(|lane| row.cells(chunk)[lane].set(words[lane])),
        }
    }
}

/// Reports the active lanes in which one of `handles` is undefined or not bound, and returns the others.
fn bound_lanes(machine: &Machine<'_>, step: &Step, monitor: &Monitor<'_>, handles: &[Register]) -> Mask {
    let undefined = monitor.require_address(machine, step.site, handles, "uses");
    let mut lanes = undefined.map_or(machine.active, |undefined| machine.active.without(&undefined));
    for &handle in handles.iter().filter(|&&it| machine.registers.row(it).uniform().is_none_or(|it| it == NO_REGION)) {
        let unbound;
        [unbound, lanes] = machine.registers.split(handle, NO_REGION, &lanes);
        monitor.report(machine, Breach::new(&rules::OUT_OF_BOUNDS, step.site, &unbound), |_| {
            format!("uses {} through an element of an array that is not bound", machine.site(step.site).variable())
        });
    }
    lanes
}

/// Gives the offset of a texel. Its inputs are an image, a [`Position`], and whether the lane may be outside.
pub(crate) struct Locate {
    /// What is done there, as a verb. A pointer has none, and may be outside as long as nothing follows it.
    pub action: Option<&'static str>,
    /// How many of x, y and z the image has.
    pub axes: usize,
}

impl Locate {
    /// Calls `visit` with each set of a chunk's lanes that have one image, and the offsets of the chunk.
    fn for_each_chunk(machine: &Machine<'_>, step: &Step, mut visit: impl FnMut((usize, u32), &Chunk)) {
        let rows: [_; 6] = std::array::from_fn(|index| machine.registers.row(step.inputs[1 + index]));
        for_each_set(machine, [step.inputs[0]], |chunk, lanes, [image]| {
            let (view, position) = (machine.directory.view(image), rows.map(|row| row.chunk(chunk)));
            visit((chunk, lanes), &view.offsets(machine.registers.vectors, position));
        });
    }

    #[cold]
    fn outside(&self, variable: &str, view: &View, position: Position) -> String {
        let point: Vec<String> = position[..self.axes].iter().map(|&it| (it as i32).to_string()).collect();
        let others = position[3..].iter().zip(["layer", "sample", "level"]).filter(|(index, _)| **index != 0);
        let others: String = others.map(|(&index, name)| format!(" of {name} {}", index as i32)).collect();
        let (action, point) = (self.action.unwrap_or_default(), point.join(", "));
        format!("{action} texel ({point}){others} of {variable}, outside that {}", view.image)
    }
}

impl Operation for Locate {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        Self::for_each_chunk(machine, step, |set, offsets| put(machine, step, set, std::slice::from_ref(offsets)));
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let mut lanes = bound_lanes(machine, step, monitor, &step.inputs[..1]);
        let position = &step.inputs[1..];
        if let Some(undefined) = self.action.and_then(|it| monitor.require_address(machine, step.site, position, it)) {
            lanes = lanes.without(&undefined);
        }
        monitor.propagate(machine, &step.inputs, &step.outputs);
        let (words, mut outside) = (inputs::<8>(machine, step), Mask::default());
        Self::for_each_chunk(machine, step, |(chunk, set), offsets| {
            outside.add(chunk, set & lanes.bits(chunk) & lanes_where(|lane| offsets[lane] == OUTSIDE));
        });
        let mut faulty = Mask::default();
        for lane in outside.lanes() {
            let [image, position @ .., may_be_outside] = words(lane);
            let mut bounds = position.into_iter().zip(machine.directory.view(image).limits(position[5])).rev();
            match bounds.find(|&(index, length)| index >= length && may_be_outside == 0) {
                Some(_) if self.action.is_some() => faulty.add(lane / WIDTH, 1 << (lane % WIDTH)),
                Some((index, length)) => {
                    let origin = monitor.note(step.site, lane, Cause::Index { length }, [index.into()]);
                    monitor.origins.update(step.outputs[0]).set(lane, origin);
                }
                None => {}
            }
        }
        monitor.report(machine, Breach::new(&rules::OUT_OF_BOUNDS, step.site, &faulty), |lane| {
            let [image, position @ .., _] = words(lane);
            self.outside(&machine.site(step.site).variable(), machine.directory.view(image), position)
        });
    }
}

/// Gives the texel at an offset in an image.
pub(crate) struct ReadTexel {
    pub is_storage: bool,
}

impl Operation for ReadTexel {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let mut texels = Texels::default();
        for_each_set(machine, [step.inputs[1]], |chunk, lanes, [image]| {
            let (vectors, view) = (machine.registers.vectors, machine.directory.view(image));
            vectors.run(
                #[inline(always)]
                || {
                    view.load(vectors, machine.region(image), &chunk_of(machine, step, 0, chunk), &mut texels);
                    put(machine, step, (chunk, lanes), &texels);
                },
            );
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.define(&step.outputs);
        if self.is_storage {
            monitor.access_texels(machine, step, Stored { words: &[], is_there: &|_| false });
        }
    }
}

/// Writes the texel that follows an offset and an image.
pub(crate) struct WriteTexel;

impl WriteTexel {
    /// Whether the image already holds the texel that `lane` is about to write.
    #[cold]
    fn is_there(machine: &Machine<'_>, step: &Step, lane: usize) -> bool {
        let [offset, image, channels @ ..] = inputs::<6>(machine, step)(lane);
        let format = machine.directory.view(image).image.format;
        let words: [Cell<u32>; 8] = Default::default();
        let encoded = Region { words: Words::Own(&words), bytes: format.bytes() };
        format.store(machine.registers.vectors, &encoded, (&[0; WIDTH], 1), &channels.map(|word| [word; WIDTH]));
        (0..format.bytes()).all(|byte| encoded.load(byte, 1) == machine.region(image).load(offset + byte, 1))
    }
}

impl Operation for WriteTexel {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        for_each_set(machine, [step.inputs[1]], |chunk, lanes, [image]| {
            let (offsets, format) = (chunk_of(machine, step, 0, chunk), machine.directory.view(image).image.format);
            let texels = each(|channel| chunk_of(machine, step, 2 + channel, chunk));
            format.store(machine.registers.vectors, machine.region(image), (&offsets, lanes), &texels);
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        // The channels that the format lacks may be undefined.
        let images = machine.registers.row(step.inputs[1]);
        let channels = |lane| machine.directory.view(images.get(lane)).image.format.channel_count();
        let count =
            if images.is_uniform() { channels(0) } else { machine.active.lanes().map(channels).min().unwrap_or(0) };
        let is_there = |lane| Self::is_there(machine, step, lane);
        monitor.access_texels(machine, step, Stored { words: &step.inputs[2..2 + count], is_there: &is_there });
    }
}

/// Takes an image and a level, and gives [`View::limits`].
pub(crate) struct Measure;

impl Operation for Measure {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = inputs(machine, step);
        for (index, &output) in step.outputs.iter().enumerate() {
            machine.map_lanes(&step.inputs, output, &|lane| {
                let [image, level] = words(lane);
                machine.directory.view(image).limits(level)[index]
            });
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.propagate(machine, &step.inputs[1..], &step.outputs);
        bound_lanes(machine, step, monitor, &step.inputs[..1]);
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
    /// How many coordinates a point in one layer or face has.
    pub axes: usize,
    pub is_cube: bool,
    pub compares: bool,
    pub has_gradients: bool,
}

impl Sample {
    const FIRST_GRADIENT: usize = 12;

    fn request<'a>(&self, machine: &Machine<'a>, step: &Step) -> Request<'a> {
        let row = |index: usize| machine.registers.row(step.inputs[index]);
        let vector = |first| [row(first), row(first + 1), row(first + 2)];
        Request {
            axes: self.axes,
            is_cube: self.is_cube,
            point: vector(2),
            layer: row(5),
            offset: vector(6),
            reference: self.compares.then(|| row(9)),
            min_lod: row(10),
            level: row(11),
            gradients: self.has_gradients.then(|| [vector(Self::FIRST_GRADIENT), vector(Self::FIRST_GRADIENT + 3)]),
        }
    }
}

impl Operation for Sample {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (request, mut scratch, mut texels) = (&self.request(machine, step), Scratch::default(), Texels::default());
        for_each_set(machine, [step.inputs[0], step.inputs[1]], |chunk, lanes, [image, sampler]| {
            let (view, sampler) = (machine.directory.view(image), &machine.directory.view(sampler).sampler);
            let (region, vectors) = (machine.region(image), machine.registers.vectors);
            let sampling = Sampling { view, region, sampler, request, vectors, chunk, lanes };
            vectors.run(
                #[inline(always)]
                || {
                    match self.result {
                        _ if !view.has_image() => texels = Texels::default(),
                        Sampled::Filtered => sampling.sample(&mut scratch, &mut texels),
                        Sampled::Gathered(channel) => sampling.gather(channel, &mut scratch, &mut texels),
                        Sampled::Detail => sampling.query_detail(&mut texels),
                    }
                    put(machine, step, (chunk, lanes), &texels);
                },
            );
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        bound_lanes(machine, step, monitor, &step.inputs[..2]);
        // Gradients that cannot change the result may be undefined, as they are in a branch that divides a quad.
        let handles = inputs(machine, step);
        let needs_detail = |lane| {
            let [image, sampler] = handles(lane).map(|handle| machine.directory.view(handle));
            self.result == Sampled::Detail || Sampling::needs_detail(image, &sampler.sampler)
        };
        let is_free = monitor.are_defined(&step.inputs) || !machine.active.lanes().any(needs_detail);
        let count = if is_free { Self::FIRST_GRADIENT } else { step.inputs.len() };
        monitor.propagate(machine, &step.inputs[2..count], &step.outputs);
    }
}
