//! The end of a vertex or fragment shader, and derivatives across a quad.

use super::Operation;
use crate::batch::{HALF, Mask, Ones, Row, WIDTH, each};
use crate::machine::{Machine, Step};
use crate::monitor::{Cause, Monitor};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, mask32x16, u8x64, u32x16};

/// The last step of a vertex or fragment shader. Its inputs are the shader's outputs, which stay in their registers.
pub(crate) struct Finish;

impl Operation for Finish {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        machine.stage.finish(&machine.active, &step.inputs);
    }
}

/// The change in a float across a quad, which is four aligned lanes in two rows; or zero if one of the two is inactive.
pub(crate) struct Derivative {
    /// 0 for x and 1 for y.
    pub axis: usize,
    /// Whether it is the same for the whole quad, rather than taken in the lane's own row or column.
    pub is_coarse: bool,
}

impl Derivative {
    /// The two lanes whose difference `lane` takes, in the same chunk.
    #[inline(always)]
    fn pair(&self, lane: usize) -> [usize; 2] {
        let distance = 1 << self.axis;
        let first = lane & if self.is_coarse { !3 } else { !distance };
        [first % WIDTH, (first + distance) % WIDTH]
    }

    /// Those of a chunk's `active` lanes whose pair is active too.
    #[inline(always)]
    fn complete(&self, active: u32) -> u32 {
        if active == u32::MAX {
            return active;
        }
        let first_of_each_quad = u32::MAX / 0xf;
        let in_corner = |corner| {
            let [from, to] = self.pair(corner);
            (active >> from & active >> to & first_of_each_quad) << corner
        };
        active & (in_corner(0) | in_corner(1) | in_corner(2) | in_corner(3))
    }

    /// The byte shuffle, within each quad, that gives each lane the word at one `end` of its pair.
    fn bytes_of(&self, end: usize) -> [u8; 4 * HALF] {
        each(|byte| (self.pair(byte / 4 % 4)[end] * 4 + byte % 4) as u8)
    }

    #[inline(always)]
    fn subtract<S: Simd>(&self, simd: S, input: Row<'_>, output: Row<'_>, active: &Mask) {
        let (from, to) = (u8x64::from_slice(simd, &self.bytes_of(0)), u8x64::from_slice(simd, &self.bytes_of(1)));
        for chunk in active.chunks() {
            let (mut words, complete) = (input.chunk(chunk).get(), self.complete(active.bits(chunk)));
            for start in [0, HALF] {
                let values: f32x16<S> = u32x16::from_slice(simd, &words[start..start + HALF]).bitcast();
                let differences = values.swizzle_dyn_within_blocks(to) - values.swizzle_dyn_within_blocks(from);
                let kept = mask32x16::from_bitmask(simd, (complete >> start).into())
                    .select(differences, f32x16::splat(simd, 0.0));
                kept.bitcast::<u32x16<S>>().store_slice(&mut words[start..start + HALF]);
            }
            output.chunk(chunk).set(words);
        }
    }
}

impl Operation for Derivative {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (input, output) = (machine.registers.row(step.inputs[0]), machine.registers.output(step.outputs[0], false));
        dispatch!(machine.registers.vectors.0, simd => self.subtract(simd, input, output, &machine.active));
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.define(&step.outputs);
        let is_defined = monitor.are_defined(&step.inputs);
        for chunk in machine.active.chunks() {
            let (active, first) = (machine.active.bits(chunk), chunk * WIDTH);
            let complete = self.complete(active);
            for lane in Ones(if is_defined { active & !complete } else { active }) {
                let origin = match self.pair(lane) {
                    _ if complete >> lane & 1 == 0 => {
                        monitor.note(step.site, first + lane, Cause::InactiveNeighbour, [])
                    }
                    pair => pair.map(|it| monitor.origin_of(&step.inputs, first + it)).into_iter().fold(0, u32::max),
                };
                if origin != 0 {
                    monitor.origins.update(step.outputs[0]).set(first + lane, origin);
                }
            }
        }
    }
}
