//! Loads and stores.

use super::Operation;
use crate::machine::{Access, Chunk, Machine, MemoryWord, Ones, Region, Row, Step, WIDTH, each, read_at, with_words};
use crate::monitor::{Breach, Monitor};
use crate::rules;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x8};
use std::cell::Cell;

/// Neighbouring lanes whose addresses are matched against a pattern together: a row of an 8 by 8 workgroup.
const RUN: usize = 8;

/// A bit for each chunk in which every [`RUN`] of lanes has consecutive words, and for each in which it has one word.
#[derive(Clone, Copy, Default)]
struct Patterns {
    consecutive: u32,
    same: u32,
}

impl Patterns {
    fn of(machine: &Machine<'_>, offsets: Row<'_>) -> Self {
        dispatch!(machine.registers.vectors.0, simd => Self::find(simd, offsets, machine.active.chunks()))
    }

    #[inline(always)]
    fn find<S: Simd>(simd: S, offsets: Row<'_>, chunks: Ones) -> Self {
        let (mut patterns, steps) = (Self::default(), u32x8::from_slice(simd, &[0, 4, 8, 12, 16, 20, 24, 28]));
        for chunk in chunks {
            let (words, cells) = (offsets.chunk(chunk).get(), offsets.cells(chunk));
            let (mut unevenness, mut variety) = (u32x8::splat(simd, 0), u32x8::splat(simd, 0));
            for run in 0..WIDTH / RUN {
                let distances = u32x8::from_slice(simd, &words[run * RUN..][..RUN]) - cells[run * RUN].get();
                (unevenness, variety) = (unevenness | (distances ^ steps), variety | distances);
            }
            patterns.consecutive |= u32::from(unevenness.simd_eq(0).all_true()) << chunk;
            patterns.same |= u32::from(variety.simd_eq(0).all_true()) << chunk;
        }
        patterns
    }
}

/// The [`RUN`] words from `offset` on.
#[inline(always)]
fn run_at<W>(words: &[W], offset: u32) -> Option<&[W]> {
    words.get(offset as usize / 4..offset as usize / 4 + RUN)
}

#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub access: Access,
    /// Whether checked mode looks at it, as it does unless the executor itself has made the address.
    pub is_watched: bool,
}

impl Load {
    pub(crate) fn unwatched(access: Access) -> Self {
        Self { access, is_watched: false }
    }
}

impl Operation for Load {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (access, registers) = (self.access, &machine.registers);
        let offsets = registers.row(step.inputs[0]);
        match (access.words_of_one_region(machine, step), offsets.uniform()) {
            (Some(region), Some(offset)) => {
                registers.fill(step.outputs[0], region.load(offset.saturating_add(access.displacement), 4));
            }
            (Some(region), None) => {
                let (output, patterns) = (registers.output(step.outputs[0], false), Patterns::of(machine, offsets));
                with_words!(region, words => gather(machine, access.displaced(words), offsets, patterns, output));
            }
            (None, _) => {
                let output = registers.output(step.outputs[0], false);
                if let Some(number) = access.common_region(machine, step) {
                    return gather_narrow(machine, machine.region(number), access, offsets, output);
                }
                let place = access.places(machine, step);
                machine.active.lanes().for_each(|lane| {
                    let (region, offset) = place(lane);
                    output.set(lane, machine.region(region).load(offset, access.bytes));
                });
            }
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        match self.is_watched {
            true => monitor.access(machine, step, self.access, None),
            false => monitor.propagate(machine, &step.inputs, &step.outputs),
        }
    }
}

fn gather<W: MemoryWord>(machine: &Machine<'_>, words: &[W], offsets: Row<'_>, patterns: Patterns, output: Row<'_>) {
    let scattered = Cell::new(machine.active.chunks().0 & !patterns.consecutive & !patterns.same);
    machine.registers.vectors.run(
        #[inline(always)]
        || {
            let (words, offsets, output) = (words, offsets, output);
            for chunk in Ones(patterns.consecutive) {
                let (offsets, mut values) = (offsets.cells(chunk), [0; WIDTH]);
                for run in 0..WIDTH / RUN {
                    match run_at(words, offsets[run * RUN].get()) {
                        Some(words) => {
                            for lane in 0..RUN {
                                values[run * RUN + lane] = words[lane].read();
                            }
                        }
                        None => scattered.set(scattered.get() | 1 << chunk),
                    }
                }
                output.chunk(chunk).set(values);
            }
            for chunk in Ones(patterns.same) {
                let (offsets, cells) = (offsets.cells(chunk), output.cells(chunk));
                for run in 0..WIDTH / RUN {
                    let word = read_at(words, offsets[run * RUN].get());
                    for cell in &cells[run * RUN..][..RUN] {
                        cell.set(word);
                    }
                }
            }
        },
    );
    for chunk in Ones(scattered.get()) {
        let (offsets, cells, bits) = (offsets.cells(chunk), output.cells(chunk), machine.active.bits(chunk));
        for_each_of(bits, |lane| cells[lane].set(read_at(words, offsets[lane].get())));
    }
}

/// As [`Region::load`] in each active chunk.
fn gather_narrow(machine: &Machine<'_>, region: &Region<'_>, access: Access, offsets: Row<'_>, output: Row<'_>) {
    let Access { displacement, bytes, .. } = access;
    let (end, mask) = (region.bytes & !(bytes - 1), u32::MAX >> (32 - 8 * bytes));
    machine.registers.vectors.run(
        #[inline(always)]
        move || {
            let mut words = [[0; WIDTH]];
            for chunk in machine.active.chunks() {
                let offsets = offsets.chunk(chunk).get();
                let offsets: Chunk = each(|lane| offsets[lane].saturating_add(displacement) & !(bytes - 1));
                region.gather(&[offsets], 0, &mut words);
                let value = |lane: usize| words[0][lane] >> (offsets[lane] % 4 * 8) & mask;
                output.chunk(chunk).set(each(|lane| if offsets[lane] < end { value(lane) } else { 0 }));
            }
        },
    );
}

/// Visits the lanes of a chunk that have a bit in `bits`.
#[inline(always)]
pub(super) fn for_each_of(bits: u32, mut visit: impl FnMut(usize)) {
    if bits == u32::MAX {
        for lane in 0..WIDTH {
            visit(lane);
        }
    } else {
        for lane in Ones(bits) {
            visit(lane);
        }
    }
}

/// Stores its third input.
#[derive(Clone, Copy)]
pub(crate) struct Store(pub Access);

impl Operation for Store {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (Self(access), registers) = (*self, &machine.registers);
        let (offsets, values) = (registers.row(step.inputs[0]), registers.row(step.inputs[2]));
        if let Some(region) = access.words_of_one_region(machine, step) {
            let consecutive = Patterns::of(machine, offsets).consecutive;
            return with_words!(region, words => {
                scatter(machine, access.displaced(words), offsets, consecutive, values);
            });
        }
        let place = access.places(machine, step);
        machine.active.lanes().for_each(|lane| {
            let (region, offset) = place(lane);
            machine.region(region).store(offset, access.bytes, values.get(lane));
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.access(machine, step, self.0, None);
    }
}

fn scatter<W: MemoryWord>(machine: &Machine<'_>, words: &[W], offsets: Row<'_>, consecutive: u32, values: Row<'_>) {
    for chunk in machine.active.chunks() {
        let (offsets, mut bits) = (offsets.cells(chunk), machine.active.bits(chunk));
        if bits == u32::MAX && consecutive >> chunk & 1 != 0 {
            let values = values.chunk(chunk).get();
            for run in 0..WIDTH / RUN {
                if let Some(words) = run_at(words, offsets[run * RUN].get()) {
                    for lane in 0..RUN {
                        words[lane].write(values[run * RUN + lane]);
                    }
                    bits &= !(((1 << RUN) - 1) << (run * RUN));
                }
            }
        }
        let values = values.cells(chunk);
        for_each_of(bits, |lane| {
            if let Some(word) = words.get(offsets[lane].get() as usize / 4) {
                word.write(values[lane].get());
            }
        });
    }
}

/// The number of elements in the run-time array that its pointer points to.
pub(crate) struct Length {
    pub access: Access,
    pub stride: u32,
}

impl Operation for Length {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let place = self.access.places(machine, step);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            let (region, offset) = place(lane);
            machine.region(region).bytes.saturating_sub(offset) / self.stride.max(1)
        });
    }
}

/// The region of one element of an array of resources.
pub(crate) struct FindElement {
    pub resource: u32,
    /// Whether the lanes of each subgroup must agree on the element.
    pub must_be_uniform: bool,
}

impl Operation for FindElement {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let elements = machine.registers.row(step.inputs[0]);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            machine.directory.element(self.resource, elements.get(lane))
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.propagate(machine, &step.inputs, &step.outputs);
        if !self.must_be_uniform || machine.registers.agreed(step.inputs[0], &machine.active).is_some() {
            return;
        }
        let (elements, shape) = (machine.registers.row(step.inputs[0]), machine.shape);
        let subgroup = |lane: usize| (lane / shape.group_stride, lane % shape.group_stride / shape.subgroup_size);
        let defined: Vec<_> = monitor.origins.split(step.inputs[0], 0, &machine.active)[0].lanes().collect();
        // Each lane that differs from the first of its subgroup, with that one.
        let subgroups = defined.chunk_by(|&a, &b| subgroup(a) == subgroup(b));
        let pairs = subgroups.flat_map(|lanes| lanes.iter().map(|&lane| (lane, lanes[0])));
        let mut strays = pairs.filter(|&(lane, first)| elements.get(lane) != elements.get(first));
        let lanes = strays.clone().map(|(lane, _)| lane).collect();
        monitor.report(machine, Breach::new(&rules::NON_UNIFORM, step.site, &lanes), |lane| {
            let first = strays.find(|pair| pair.0 == lane).map_or(lane, |pair| pair.1);
            let (variable, other) = (machine.site(step.site).variable(), machine.invocation(first));
            let [own, theirs] = [lane, first].map(|lane| elements.get(lane));
            format!(
                "takes descriptor {own} of {variable} without `NonUniform`, where {other} takes descriptor {theirs}"
            )
        });
    }
}
