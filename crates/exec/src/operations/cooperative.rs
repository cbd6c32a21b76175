//! The product of cooperative matrices.
//!
//! A subgroup holds a matrix row by row: element `e` is component `e / size` in lane `e % size`. If the last component
//! has lanes to spare, they hold the first elements again.

use super::Operation;
use crate::batch::{Mask, Register, Registers};
use crate::machine::{Machine, Step};
use crate::monitor::{Breach, Monitor};
use crate::rules;

/// What the elements of all four matrices are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elements {
    Floats,
    Doubles,
    Words,
    Longs,
}

/// `A * B + C`, where the products are added in order. The inputs are the components of the three matrices.
pub(crate) struct MultiplyAdd {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
    pub elements: Elements,
}

impl MultiplyAdd {
    /// Computes the product for each subgroup that has an active lane. `add_product` takes a sum and two factors.
    fn multiply<T: Copy>(
        &self,
        machine: &Machine<'_>,
        step: &Step,
        registers: &Registers<'_>,
        (decode, encode): (impl Fn(u64) -> T, impl Fn(T) -> u64),
        add_product: impl Fn(T, T, T) -> T,
    ) {
        let Self { rows, inner, columns, .. } = *self;
        let size = machine.shape.subgroup_size;
        let words = if matches!(self.elements, Elements::Doubles | Elements::Longs) { 2 } else { 1 };
        let (a, rest) = step.inputs.split_at((rows * inner).div_ceil(size) * words);
        let (b, c) = rest.split_at((inner * columns).div_ceil(size) * words);
        let outputs: Vec<_> = step.outputs.chunks(words).map(|words| registers.wide_output(words)).collect();
        let mut matrices: [Vec<T>; 3] = Default::default();
        for first in (0..machine.shape.lanes()).step_by(size).filter(|&it| machine.active.has_any_of(it..it + size)) {
            machine.spend((rows * inner * columns / 64 + step.inputs.len()) as u64);
            for (matrix, components) in matrices.iter_mut().zip::<[&[Register]; 3]>([a, b, c]) {
                matrix.clear();
                for component in components.chunks(words).map(|words| registers.wide(words)) {
                    matrix.extend((first..first + size).map(|lane| decode(component.get(lane))));
                }
            }
            let [a, b, sums] = &mut matrices;
            machine.registers.vectors.run(
                #[inline(always)]
                || {
                    for (a_row, sums) in a.chunks_exact(inner).zip(sums.chunks_exact_mut(columns)).take(rows) {
                        for (&factor, b_row) in a_row.iter().zip(b.chunks_exact(columns)) {
                            for (sum, &other) in sums.iter_mut().zip(b_row) {
                                *sum = add_product(*sum, factor, other);
                            }
                        }
                    }
                },
            );
            let mut results = sums[..rows * columns].iter().cycle();
            for output in &outputs {
                (first..first + size).zip(&mut results).for_each(|(lane, &sum)| output.set(lane, encode(sum)));
            }
        }
    }
}

impl Operation for MultiplyAdd {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let registers = &machine.registers;
        match self.elements {
            Elements::Floats => {
                let floats = (|bits| f32::from_bits(bits as u32), |sum: f32| sum.to_bits().into());
                self.multiply(machine, step, registers, floats, |sum, a, b| sum + a * b);
            }
            Elements::Doubles => {
                self.multiply(machine, step, registers, (f64::from_bits, f64::to_bits), |sum, a, b| sum + a * b)
            }
            Elements::Words => {
                let words = (|bits| bits as u32, u64::from);
                self.multiply(machine, step, registers, words, |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
            }
            Elements::Longs => {
                let longs = (u64::from, u64::from);
                self.multiply(machine, step, registers, longs, |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
            }
        }
    }

    /// An element is undefined only if its own row of `A`, column of `B` or element of `C` has an undefined one.
    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        if monitor.are_defined(&step.inputs) {
            return monitor.define(&step.outputs);
        }
        let whole =
            |origins: u64| monitor.whole_origin(origins as u32).max(monitor.whole_origin((origins >> 32) as u32));
        let in_both_words = |origin: u32| u64::from(origin) << 32 | u64::from(origin);
        self.multiply(machine, step, &monitor.origins, (whole, in_both_words), |sum, a, b| sum.max(a).max(b));
        step.outputs.iter().for_each(|&output| monitor.settle(machine, output));
    }
}

/// Reports the subgroups of which only some invocations are active.
pub(crate) struct RequireWholeSubgroups;

impl Operation for RequireWholeSubgroups {
    fn run(&self, _: &Machine<'_>, _: &Step) {}

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        let size = machine.shape.subgroup_size;
        if machine.active.count() == machine.shape.lanes() {
            return;
        }
        let count = |lane: usize| machine.active.count_in(lane / size * size..(lane / size + 1) * size);
        let firsts = (0..machine.shape.lanes()).step_by(size).filter(|&first| count(first) != size);
        let lanes: Mask =
            firsts.filter_map(|first| (first..first + size).find(|&it| machine.active.contains(it))).collect();
        monitor.report(machine, Breach::new(&rules::PARTIAL_SUBGROUP, step.site, &lanes), |lane| {
            format!("uses a cooperative matrix with only {} of the {size} invocations of its subgroup", count(lane))
        });
    }
}
