//! The inputs and outputs of vertices and fragments, and derivatives across a quad.

use crate::image::{Texels, View, each};
use crate::machine::{Chunk, Machine, Ones, Operation, Register, Step, WIDTH};
use crate::monitor::{Cause, Monitor};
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
            if view.has_image() {
                let texels = view.image.format.load(registers.vectors, region, &offsets);
                return each(|index| texels.get(first as usize + index).copied().unwrap_or_default());
            }
            each(|index| match first + index as u32 {
                word if word < self.elements.words => each(|lane| region.load(offsets[lane] + 4 * word, 4)),
                _ => [0; WIDTH],
            })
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
            monitor.require_defined(machine, step, &[word], &format!("gives component {index} of {variable}"))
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
    #[inline(always)]
    fn pair(&self, machine: &Machine<'_>, lane: usize) -> Option<[usize; 2]> {
        let distance = 1 << self.axis;
        let first = lane & if self.is_coarse { !3 } else { !distance };
        Some([first, first + distance]).filter(|pair| pair.iter().all(|&lane| machine.active.contains(lane)))
    }
}

impl Operation for Derivative {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (input, output) = (machine.registers.row(step.inputs[0]), machine.registers.output(step.outputs[0], false));
        machine.active.lanes().for_each(|lane| {
            let [from, to] = self.pair(machine, lane).map_or([0; 2], |pair| pair.map(|lane| input.get(lane)));
            output.set(lane, (f32::from_bits(to) - f32::from_bits(from)).to_bits());
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.propagate(machine, &[], &step.outputs);
        let origins = monitor.origins.row(step.inputs[0]);
        for lane in machine.active.lanes() {
            let origin = match self.pair(machine, lane) {
                Some([from, to]) => origins.get(from).max(origins.get(to)),
                None => monitor.note(step.site, lane, Cause::InactiveNeighbour, []),
            };
            if origin != 0 {
                monitor.origins.update(step.outputs[0]).set(lane, origin);
            }
        }
        Ok(())
    }
}
