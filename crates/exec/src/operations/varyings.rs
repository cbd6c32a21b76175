//! The inputs and outputs of vertices and fragments, and derivatives across a quad.

use crate::image::{Texels, View};
use crate::machine::{Chunk, Machine, Ones, Operation, Register, Step, WIDTH, each};
use crate::monitor::{Cause, Monitor, Use};
use crate::site::Fault;

/// The slice of a varying: for each invocation either `words` words, or a texel if it is bound as an image.
#[derive(Clone, Copy)]
pub(crate) struct Elements {
    pub region: u32,
    pub words: u32,
}

impl Elements {
    /// The bytes of each, and how many there are.
    fn extent(self, machine: &Machine<'_>, view: &View) -> (u32, u32) {
        match view.has_image() {
            true => (view.image.format.bytes(), view.image.size.iter().product()),
            false => (4 * self.words, machine.region(self.region).bytes / (4 * self.words).max(1)),
        }
    }
}

/// Gives words of an input. The step's inputs are the lane's element, the one behind it, and the defaults if any.
pub(crate) struct ReadVarying {
    pub elements: Elements,
    pub first: u32,
    /// Whether these are floats that go on along a straight line in the helpers beyond an edge.
    pub is_smooth: bool,
}

impl Operation for ReadVarying {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (registers, number) = (&machine.registers, self.elements.region);
        let (region, view) = (machine.region(number), machine.directory.view(number));
        let (bytes, count) = self.elements.extent(machine, view);
        if count == 0 {
            let mut defaults = step.inputs[2..].iter();
            return step.outputs.iter().for_each(|&output| match defaults.next() {
                Some(&default) => registers.copy(default, output, &machine.active),
                None => registers.fill(output, 0),
            });
        }
        // Reads the words from `first` on, as far as four, of these elements.
        let read = |elements: &Chunk, first: u32| -> Texels {
            let offsets: Chunk =
                each(|lane| if elements[lane] < count { elements[lane] } else { elements[lane] % count } * bytes);
            let mut words = Texels::default();
            if view.has_image() {
                view.load(registers.vectors, region, &offsets, &mut words);
                return each(|index| words.get(first as usize + index).copied().unwrap_or_default());
            }
            for (word, index) in words.chunks_mut(1).zip(first..self.elements.words) {
                region.gather(&[offsets], index as usize, word);
            }
            words
        };
        for (outputs, first) in step.outputs.chunks(4).zip((self.first..).step_by(4)) {
            for chunk in if count == 1 { Ones(1) } else { machine.active.chunks() } {
                let [nearest, behind] = [0, 1].map(|input| registers.row(step.inputs[input]).chunk(chunk).get());
                let mut words = read(&nearest, first);
                if self.is_smooth && count > 1 && nearest != behind {
                    for (own, other) in words.iter_mut().zip(read(&behind, first)) {
                        for lane in (0..WIDTH).filter(|&lane| nearest[lane] != behind[lane]) {
                            own[lane] = (2.0 * f32::from_bits(own[lane]) - f32::from_bits(other[lane])).to_bits();
                        }
                    }
                }
                outputs
                    .iter()
                    .zip(words)
                    .for_each(|(&it, words)| registers.output(it, count == 1).chunk(chunk).set(words));
            }
        }
    }
}

/// Writes the words that follow the lane's element among the inputs, if the output is bound.
pub(crate) struct WriteVarying(pub Elements);

impl Operation for WriteVarying {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (registers, Self(elements)) = (&machine.registers, self);
        let (region, view) = (machine.region(elements.region), machine.directory.view(elements.region));
        let ((bytes, count), format) = (elements.extent(machine, view), view.image.format);
        for chunk in machine.active.chunks().filter(|_| count != 0) {
            let words = |input: &Register| registers.row(*input).chunk(chunk).get();
            let (own, lanes) = (words(&step.inputs[0]), machine.active.bits(chunk));
            let offsets: Chunk = each(|lane| own[lane].wrapping_mul(bytes));
            if view.has_image() {
                let texels = each(|index| step.inputs.get(1 + index).map_or([format.blank()[index]; WIDTH], words));
                format.store(registers.vectors, region, (&offsets, lanes), &texels);
                continue;
            }
            for (words, start) in step.inputs[1..].iter().map(words).zip((0..).step_by(4)) {
                Ones(lanes).for_each(|lane| region.store(offsets[lane] + start, 4, words[lane]));
            }
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        if machine.region(self.0.region).bytes == 0 || monitor.are_defined(&step.inputs) {
            return Ok(());
        }
        let (view, variable) = (machine.directory.view(self.0.region), machine.program.site(step.site).variable());
        let kept = if view.has_image() { view.image.format.widths().len() } else { usize::MAX };
        step.inputs[1..].iter().take(kept).enumerate().try_for_each(|(index, &word)| {
            monitor.require(machine, step, &[word], Use::Value(&format!("gives component {index} of {variable}")))
        })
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

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.propagate(machine, &[], &step.outputs);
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
        Ok(())
    }
}
