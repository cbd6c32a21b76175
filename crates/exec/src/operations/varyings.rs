//! The end of a vertex or fragment shader, and derivatives across a quad.

use super::Operation;
use crate::machine::{Chunk, Machine, Ones, Step, WIDTH, each};
use crate::monitor::{Cause, Monitor};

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
        let first_of_each_quad = u32::MAX / 0xf;
        let in_corner = |corner| {
            let [from, to] = self.pair(corner);
            (active >> from & active >> to & first_of_each_quad) << corner
        };
        active & (in_corner(0) | in_corner(1) | in_corner(2) | in_corner(3))
    }

    #[inline(always)]
    fn differences(&self, values: &Chunk) -> Chunk {
        let mut differences = [0; WIDTH];
        for (own, quad) in differences.as_chunks_mut().0.iter_mut().zip(values.as_chunks::<4>().0) {
            *own = each::<_, 4>(|corner| {
                let [from, to] = self.pair(corner);
                (f32::from_bits(quad[to % 4]) - f32::from_bits(quad[from % 4])).to_bits()
            });
        }
        differences
    }
}

impl Operation for Derivative {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (input, output) = (machine.registers.row(step.inputs[0]), machine.registers.output(step.outputs[0], false));
        for chunk in machine.active.chunks() {
            let (values, active) = (input.chunk(chunk).get(), machine.active.bits(chunk));
            // With constant pairs, the differences of a quad are one vector.
            output.chunk(chunk).set(match (self.axis, self.is_coarse) {
                (0, false) => Self { axis: 0, is_coarse: false }.differences(&values),
                (1, false) => Self { axis: 1, is_coarse: false }.differences(&values),
                _ => self.differences(&values),
            });
            Ones(active & !self.complete(active)).for_each(|lane| output.cells(chunk)[lane].set(0));
        }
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
