//! The three operations across a subgroup that all others are lowered to. A subgroup is an aligned run of lanes.

use super::Combine;
use super::primitive::{greatest_float, least_float};
use super::{Operation, Primitive};
use crate::batch::{Halves, Mask, Registers, Row, WIDTH, alternative, with_simd};
use crate::machine::{Machine, Step};
use crate::monitor::{Cause, Monitor};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use spirvkit_core::grammar::GroupOperation;

/// A bit for each active lane of the subgroup whose input is true, in as many words as the subgroup needs.
pub(crate) struct Ballot;

impl Operation for Ballot {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (registers, size) = (&machine.registers, machine.shape.subgroup_size);
        let [_, votes] = registers.split(step.inputs[0], 0, &machine.active);
        for (word, &output) in step.outputs.iter().enumerate() {
            let output = registers.output(output, false);
            for chunk in machine.active.chunks() {
                let mut words = [votes.bits((chunk & !(step.outputs.len() - 1)) + word); WIDTH];
                if size < WIDTH {
                    for (lane, bits) in words.iter_mut().enumerate() {
                        *bits = *bits >> (lane & !(size - 1)) & ((1 << size) - 1);
                    }
                }
                output.chunk(chunk).set(words);
            }
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        scan_origins(machine, step, monitor, GroupOperation::Reduce, machine.shape.subgroup_size);
    }
}

/// A reduction or a scan over the active lanes of each cluster.
pub(crate) struct Scan {
    pub combine: Combine,
    pub identity: u64,
    pub operation: GroupOperation,
    pub cluster: usize,
}

/// Goes through each cluster's active lanes, reading their values with `get` and giving their results to `set`.
#[inline(always)]
fn scan(
    (active, operation, cluster): (&Mask, GroupOperation, usize),
    (identity, combine): (u64, impl Fn(u64, u64) -> u64),
    get: impl Fn(usize) -> u64,
    set: impl Fn(usize, u64),
) {
    let (is_exclusive, is_inclusive) =
        (operation == GroupOperation::ExclusiveScan, operation == GroupOperation::InclusiveScan);
    let finish = |start: usize, total| {
        if !is_exclusive && !is_inclusive {
            (start..start + cluster).filter(|&lane| active.contains(lane)).for_each(|lane| set(lane, total));
        }
    };
    let first = active.first().unwrap_or(0) & !(cluster - 1);
    let (start, total) = active.lanes().fold((first, identity), |(mut start, mut before), lane| {
        if lane >= start + cluster {
            finish(start, before);
            (start, before) = (lane & !(cluster - 1), identity);
        }
        let after = combine(before, get(lane));
        set(lane, if is_exclusive { before } else { after });
        (start, after)
    });
    finish(start, total);
}

/// Makes a result undefined where any value that goes into it is.
fn scan_origins(machine: &Machine<'_>, step: &Step, monitor: &Monitor<'_>, operation: GroupOperation, cluster: usize) {
    monitor.define(&step.outputs);
    if !monitor.are_defined(&step.inputs) {
        let origins = &monitor.origins;
        let get = |lane| monitor.origin_of(&step.inputs, lane).into();
        let set =
            |lane, origin| step.outputs.iter().for_each(|&output| origins.update(output).set(lane, origin as u32));
        scan((&machine.active, operation, cluster), (0, u64::max), get, set);
    }
}

impl Scan {
    /// Scans with vectors, if its function is a usual one.
    #[inline(always)]
    fn scan_chunks<S: Simd>(&self, simd: S, machine: &Machine<'_>, step: &Step) -> Option<()> {
        macro_rules! table {
            ($($primitive:ident => $vector:ident |$a:ident, $b:ident| $result:expr;)+) => {
                match self.combine.primitive? {
                    $(Primitive::$primitive => alternative(simd, #[inline(always)] || {
                        self.scan_with(simd, machine, step, #[inline(always)] |a, b| {
                            let ($a, $b): ($vector<S>, $vector<S>) = (a.bitcast(), b.bitcast());
                            $result.bitcast()
                        });
                    }),)+
                    _ => return None,
                }
            };
        }
        table! {
            Add => u32x16 |a, b| a + b;
            And => u32x16 |a, b| a & b;
            Or => u32x16 |a, b| a | b;
            Least => u32x16 |a, b| a.min(b);
            Greatest => u32x16 |a, b| a.max(b);
            LeastSigned => i32x16 |a, b| a.min(b);
            GreatestSigned => i32x16 |a, b| a.max(b);
            FloatAdd => f32x16 |a, b| a + b;
            FloatLeast => u32x16 |a, b| least_float(a, b);
            FloatGreatest => u32x16 |a, b| greatest_float(a, b);
        }
        Some(())
    }

    /// Combines lanes at doubling distances: as a butterfly for a reduction, and as Hillis and Steele do for a scan.
    #[inline(always)]
    fn scan_with<S: Simd>(
        &self,
        simd: S,
        machine: &Machine<'_>,
        step: &Step,
        combine: impl Fn(u32x16<S>, u32x16<S>) -> u32x16<S> + Copy,
    ) {
        let (input, output) = (machine.registers.row(step.inputs[0]), machine.registers.output(step.outputs[0], false));
        let (identity, lanes) = (Halves::splat(simd, self.identity as u32), Halves::lane_numbers(simd));
        let is_exclusive = self.operation == GroupOperation::ExclusiveScan;
        let is_scan = is_exclusive || self.operation == GroupOperation::InclusiveScan;
        for chunk in machine.active.chunks() {
            let values = Halves::of(simd, input.chunk(chunk).get()).only_in(machine.active.bits(chunk), identity);
            output.chunk(chunk).set(values.into());
        }
        // An exclusive scan ends with a move by one lane, which is combined with nothing.
        let distances = (0..self.cluster.ilog2()).map(|level| (1 << level, true));
        for (distance, combines) in distances.chain(is_exclusive.then_some((1, false))) {
            let sources = lanes.map(
                #[inline(always)]
                |lane| if is_scan { lane - distance } else { lane ^ distance },
            );
            let last = self.cluster as u32 - 1;
            let takers = lanes.lanes_where(
                #[inline(always)]
                |lane| (lane & last).simd_ge(if is_scan { distance } else { 0 }),
            );
            for chunk in machine.active.chunks() {
                let values = Halves::of(simd, output.chunk(chunk).get());
                let others = values.shuffled(sources.only_in(takers, lanes));
                let results = match combines {
                    true => others.zip(values, combine).only_in(takers, values),
                    false => others.only_in(takers, identity),
                };
                output.chunk(chunk).set(results.into());
            }
        }
    }
}

impl Operation for Scan {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        if self.cluster <= WIDTH
            && with_simd!(machine.registers.vectors, simd => self.scan_chunks(simd, machine, step)).is_some()
        {
            return;
        }
        let count = machine.active.count();
        machine.spend(count as u64 / 16 + self.combine.extra_steps(count));
        let (input, output) = (machine.registers.wide(&step.inputs), machine.registers.wide_output(&step.outputs));
        let combine = (self.identity, |a, b| self.combine.apply(a, b));
        let lanes = (&machine.active, self.operation, self.cluster);
        scan(lanes, combine, |lane| input.get(lane), |lane, value| output.set(lane, value));
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        scan_origins(machine, step, monitor, self.operation, self.cluster);
    }
}

/// Takes its other inputs from the lane of the subgroup that the first names, or gives zero if that is not active.
pub(crate) struct Shuffle;

impl Shuffle {
    #[inline(always)]
    fn source(active: &Mask, size: usize, lane: usize, named: u32) -> Option<usize> {
        let source = (lane & !(size - 1)) | named as usize;
        (((named as usize) < size) & active.contains(source)).then_some(source)
    }

    fn shuffle(machine: &Machine<'_>, step: &Step, registers: &Registers<'_>) {
        let (named, active, size) =
            (machine.registers.row(step.inputs[0]), &machine.active, machine.shape.subgroup_size);
        for (&input, &output) in step.inputs[1..].iter().zip(&step.outputs) {
            let (input, output) = (registers.row(input), registers.output(output, false));
            if size > WIDTH {
                let source = |lane| Self::source(active, size, lane, named.get(lane));
                active.lanes().for_each(|lane| output.set(lane, source(lane).map_or(0, |source| input.get(source))));
                continue;
            }
            with_simd!(registers.vectors, simd => {
                for chunk in active.chunks() {
                    let values = Halves::of(simd, input.chunk(chunk).get());
                    output.chunk(chunk).set(Self::shuffle_chunk(simd, machine, named, chunk, values).into());
                }
            });
        }
    }

    /// Shuffles the `values` of a chunk that holds whole subgroups.
    #[inline(always)]
    fn shuffle_chunk<S: Simd>(
        simd: S,
        machine: &Machine<'_>,
        named: Row<'_>,
        chunk: usize,
        values: Halves<S>,
    ) -> Halves<S> {
        let (size, zeros) = (machine.shape.subgroup_size as u32, Halves::splat(simd, 0));
        let named = Halves::of(simd, named.chunk(chunk).get());
        let sources = Halves::lane_numbers(simd).zip(
            named,
            #[inline(always)]
            |lane, named| lane & !(size - 1) | named,
        );
        let valid = named.lanes_where(
            #[inline(always)]
            |named| named.simd_lt(size),
        );
        values.only_in(machine.active.bits(chunk), zeros).shuffled(sources).only_in(valid, zeros)
    }

    /// Whether each active lane is seen at a glance to name an active one.
    fn all_have_sources(machine: &Machine<'_>, named: Row<'_>) -> bool {
        let mut strays = 0;
        with_simd!(machine.registers.vectors, simd => {
            for chunk in machine.active.chunks() {
                let found = Self::shuffle_chunk(simd, machine, named, chunk, Halves::splat(simd, 1));
                strays |= machine.active.bits(chunk) & found.lanes_where(#[inline(always)] |it| it.simd_eq(0));
            }
        });
        machine.shape.subgroup_size <= WIDTH && strays == 0
    }
}

impl Operation for Shuffle {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        Self::shuffle(machine, step, &machine.registers);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        if monitor.are_defined(&step.inputs) && Self::all_have_sources(machine, machine.registers.row(step.inputs[0])) {
            return monitor.define(&step.outputs);
        }
        monitor.spend_on_lanes(machine);
        Self::shuffle(machine, step, &monitor.origins);
        let (named, named_origins) = (machine.registers.row(step.inputs[0]), monitor.origins.row(step.inputs[0]));
        for lane in machine.active.lanes() {
            let origin = match (
                named_origins.get(lane),
                Self::source(&machine.active, machine.shape.subgroup_size, lane, named.get(lane)),
            ) {
                (0, Some(_)) => continue,
                (0, None) => monitor.note(step.site, lane, Cause::InactiveLane, [named.get(lane).into()]),
                (origin, _) => origin,
            };
            step.outputs.iter().for_each(|&output| monitor.origins.update(output).set(lane, origin));
        }
        step.outputs.iter().for_each(|&output| monitor.settle(machine, output));
    }
}
