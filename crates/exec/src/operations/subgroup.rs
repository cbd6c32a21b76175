//! The three operations across a subgroup that all others are lowered to. A subgroup is an aligned run of lanes.

use super::Combine;
use super::Operation;
use crate::machine::{Machine, Mask, Ones, Registers, Step, WIDTH};
use crate::monitor::{Cause, Monitor};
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

/// A reduction or a scan over the active lanes of each cluster, lowest first.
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
    /// The scan of single words in clusters that each lie in one chunk.
    #[inline(always)]
    fn scan_chunks(&self, machine: &Machine<'_>, step: &Step, combine: &Combine) {
        let (input, output) = (machine.registers.row(step.inputs[0]), machine.registers.output(step.outputs[0], false));
        let (identity, last, operation) = (self.identity as u32, self.cluster - 1, self.operation);
        let is_exclusive = operation == GroupOperation::ExclusiveScan;
        for chunk in machine.active.chunks() {
            let (values, results, bits) = (input.cells(chunk), output.cells(chunk), machine.active.bits(chunk));
            let mut total = identity;
            for lane in 0..WIDTH {
                let before = if lane & last == 0 { identity } else { total };
                let value = if bits >> lane & 1 != 0 { values[lane].get() } else { identity };
                total = combine.apply(before.into(), value.into()) as u32;
                results[lane].set(if is_exclusive { before } else { total });
            }
            if !is_exclusive && operation != GroupOperation::InclusiveScan {
                for lane in 0..WIDTH {
                    results[lane].set(results[(lane | last) % WIDTH].get());
                }
            }
        }
    }
}

impl Operation for Scan {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        if step.inputs.len() == 1 && self.cluster <= WIDTH {
            // Each usual function gets a loop of its own.
            return match self.combine {
                Combine::IntegerSum => self.scan_chunks(machine, step, &Combine::IntegerSum),
                Combine::FloatSum => self.scan_chunks(machine, step, &Combine::FloatSum),
                Combine::Least(flip) => self.scan_chunks(machine, step, &Combine::Least(flip)),
                Combine::Other(_) => self.scan_chunks(machine, step, &self.combine),
            };
        }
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
            for chunk in active.chunks() {
                let (named, results, bits) = (named.cells(chunk), output.cells(chunk), active.bits(chunk));
                // Where a chunk holds whole subgroups and all are active, a valid name is all that a lane needs.
                if size <= WIDTH && bits == u32::MAX && named.iter().fold(0, |all, it| all | it.get()) < size as u32 {
                    let values = input.cells(chunk);
                    for lane in 0..WIDTH {
                        results[lane].set(values[((lane & !(size - 1)) | named[lane].get() as usize) % WIDTH].get());
                    }
                    continue;
                }
                for lane in Ones(bits) {
                    let source = Self::source(active, size, chunk * WIDTH + lane, named[lane].get());
                    results[lane].set(source.map_or(0, |source| input.get(source)));
                }
            }
        }
    }
}

impl Operation for Shuffle {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        Self::shuffle(machine, step, &machine.registers);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        if monitor.are_defined(&step.inputs) {
            monitor.define(&step.outputs);
        } else {
            Self::shuffle(machine, step, &monitor.origins);
        }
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
