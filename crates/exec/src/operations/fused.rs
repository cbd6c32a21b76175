//! A run of simple arithmetic as one step, whose values stay in the processor's vector registers.
//!
//! Other steps make a pass over all lanes for each operation, and so spend their time on loads and stores. This takes a
//! *tile* of a few active pairs of chunks at a time, and interprets the whole run on it, as a program for a machine
//! whose accumulator is half of the vector registers.
//!
//! In checked mode the program assumes that all is well. If an input is undefined or a guard trips, the operations run
//! one by one, each with its checks.

use super::Operation;
use super::primitive::Primitive;
use super::tile::{Source, Tile};
use crate::batch::{Ones, Register, with_simd};
use crate::machine::{Machine, Step};
use crate::monitor::Monitor;
use fearless_simd::prelude::*;
use std::sync::Arc;

/// What becomes of the accumulator at the end of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending<R> {
    Keep,
    Store(R),
    /// The step gives up unless it is zero in all active lanes.
    Guard,
}

/// An instruction on registers that are named by `R`. Its fields take effect in their order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<R> {
    /// What the accumulator is set to.
    pub load: Option<R>,
    /// A function of the accumulator and as many of the operands as it takes, which sets the accumulator.
    pub primitive: Primitive,
    pub operands: [R; 2],
    /// Whether the first operand comes before the accumulator.
    pub is_swapped: bool,
    pub ending: Ending<R>,
}

impl<R: Copy> Instruction<R> {
    pub(crate) fn renamed(&self, name: impl Fn(R) -> Register) -> Instruction<Register> {
        let Self { load, primitive, operands, is_swapped, ending } = *self;
        let ending = match ending {
            Ending::Keep => Ending::Keep,
            Ending::Store(register) => Ending::Store(name(register)),
            Ending::Guard => Ending::Guard,
        };
        Instruction { load: load.map(&name), primitive, operands: operands.map(&name), is_swapped, ending }
    }
}

/// Its step's outputs start with the results, which are followed by its temporaries.
pub(crate) struct Fused {
    pub code: Vec<Instruction<Register>>,
    /// For each result, a bit for each input that it depends on. The last bit is for all the rest.
    pub dependencies: Vec<u64>,
    pub temporaries: usize,
    /// In checked mode, the operations that it stands for.
    pub members: Vec<(Arc<dyn Operation>, Step)>,
}

impl Fused {
    /// Runs the code, and returns false if a guard has tripped.
    fn run_guarded(&self, machine: &Machine<'_>, step: &Step) -> bool {
        let registers = &machine.registers;
        let varying = (step.inputs.iter().zip(0..))
            .fold(0u64, |all, (&input, bit)| all | u64::from(!registers.row(input).is_uniform()) << bit.min(63));
        for (&result, dependencies) in step.outputs.iter().zip(&self.dependencies) {
            registers.output(result, dependencies & varying == 0);
        }
        for &temporary in &step.outputs[self.dependencies.len()..][..self.temporaries] {
            registers.output(temporary, false);
        }
        // Each active pair has the bit of its first chunk.
        let Ones(active) = machine.active.chunks();
        let pairs = (active | active >> 1) & 0x5555_5555;
        let pairs = Ones(if varying == 0 { pairs & pairs.wrapping_neg() } else { pairs });
        // Only AVX-512 has the registers for more than one pair.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let pairs = if let (fearless_simd::Level::Avx512(simd), 2..) = (registers.vectors.0, pairs.0.count_ones()) {
            let job = simd.vectorize(
                #[inline(always)]
                || run_tiles::<_, 4>(simd, &self.code, machine, pairs),
            );
            let Some(rest) = job else { return false };
            rest
        } else {
            pairs
        };
        pairs.0 == 0
            || with_simd!(registers.vectors, simd => run_tiles::<_, 1>(simd, &self.code, machine, pairs)).is_some()
    }
}

impl Operation for Fused {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        self.run_guarded(machine, step);
    }

    fn check_and_run(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        if monitor.are_defined(&step.inputs) && self.run_guarded(machine, step) {
            return monitor.define(&step.outputs[..self.dependencies.len()]);
        }
        self.members.iter().for_each(|(operation, step)| operation.check_and_run(machine, step, monitor));
    }
}

/// Runs `code` on tiles of `N` of the `pairs`, and returns a last pair if that is not worth a whole tile. A tile repeats
/// a pair if it has too few. It returns nothing if a guard trips.
#[inline(always)]
fn run_tiles<S: Simd, const N: usize>(
    simd: S,
    code: &[Instruction<Register>],
    machine: &Machine<'_>,
    mut pairs: Ones,
) -> Option<Ones> {
    let rows = machine.registers.rows();
    let mut accumulator = Tile::<S, N>::new(simd);
    while pairs.0.count_ones() as usize > N / 4 {
        let mut tile = [pairs.0.trailing_zeros() as usize / 2; N];
        for pair in &mut tile {
            *pair = pairs.next().map_or(*pair, |chunk| chunk / 2);
        }
        for instruction in code {
            if let Some(register) = instruction.load {
                accumulator.load(Source::new(rows.row(register), tile));
            }
            instruction.primitive.apply(
                &mut accumulator,
                instruction.is_swapped,
                Source::new(rows.row(instruction.operands[0]), tile),
                #[inline(always)]
                || Source::new(rows.row(instruction.operands[1]), tile),
            );
            match instruction.ending {
                Ending::Store(register) => accumulator.store(Source::new(rows.row(register), tile)),
                Ending::Guard if trips(&accumulator, machine, tile) => return None,
                _ => {}
            }
        }
    }
    Some(pairs)
}

/// Whether the accumulator is not zero in some active lane.
#[inline(always)]
fn trips<S: Simd, const N: usize>(accumulator: &Tile<S, N>, machine: &Machine<'_>, tile: [usize; N]) -> bool {
    if accumulator.is_zero() {
        return false;
    }
    let mut tripped = 0;
    for (index, pair) in tile.into_iter().enumerate() {
        let [even, odd] = accumulator.nonzero_lanes(index);
        tripped |= even & machine.active.bits(2 * pair) | odd & machine.active.bits(2 * pair + 1);
    }
    tripped != 0
}
