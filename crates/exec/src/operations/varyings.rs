//! The inputs and outputs of vertices and fragments, and derivatives across a quad.

use crate::image::View;
use crate::machine::{Machine, Operation, Step};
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
        let (nearest, behind) = (registers.row(step.inputs[0]), registers.row(step.inputs[1]));
        for (index, &output) in step.outputs.iter().enumerate() {
            let word = self.first + index as u32;
            let read = |element: u32| {
                let offset = if element < count { element } else { element % count } * bytes;
                match view.has_image() {
                    true => view.image.format.load(region, offset).get(word as usize).copied().unwrap_or(0),
                    false => region.load(offset + 4 * word, 4),
                }
            };
            match (count, step.inputs.get(2 + index)) {
                (0, Some(&default)) => registers.copy(default, output, &machine.active),
                (0, None) => registers.fill(output, 0),
                (1, _) => registers.fill(output, read(0)),
                _ => machine.map_lanes(&step.inputs, output, &|lane| match [nearest.get(lane), behind.get(lane)] {
                    [nearest, behind] if self.is_smooth && nearest != behind => {
                        (2.0 * f32::from_bits(read(nearest)) - f32::from_bits(read(behind))).to_bits()
                    }
                    [nearest, _] => read(nearest),
                }),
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
        let own = registers.row(step.inputs[0]);
        let rows: Vec<_> = step.inputs[1..].iter().map(|&input| registers.row(input)).collect();
        machine.active.lanes().filter(|&lane| own.get(lane) < count).for_each(|lane| {
            let (offset, words) = (own.get(lane) * bytes, rows.iter().map(|row| row.get(lane)));
            if view.has_image() {
                let mut texel = format.blank();
                texel.iter_mut().zip(words).for_each(|(channel, word)| *channel = word);
                format.store(region, offset, texel);
            } else {
                words.zip(0..).for_each(|(word, index)| region.store(offset + 4 * index, 4, word));
            }
        });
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
