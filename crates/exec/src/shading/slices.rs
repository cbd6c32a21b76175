//! Inputs and outputs that are bound as slices, with an element for each position of a draw.

use super::{InputWord, Invocation, LaneSet, MAX_LANES, Part, Shader};
use crate::batch::{Chunk, FIRST_RESOURCE_REGION, Ones, WIDTH, each};
use crate::image::{Texels, View};
use crate::machine::Machine;
use crate::{Bindings, Error, Program, Slot};
use spirvkit_core::grammar::BuiltIn;

/// One slice: for each position either `words` words, or a texel if it is bound as an image.
#[derive(Clone, Copy)]
struct Elements {
    slot: Slot,
    region: u32,
    words: u32,
}

impl Elements {
    /// The bytes of each, and how many there are.
    fn extent(self, machine: &Machine<'_>, view: &View) -> (u32, u32) {
        match view.has_image() {
            true => (view.image.format.bytes(), view.image.size.iter().product()),
            false => (4 * self.words, machine.region(self.region).bytes / (4 * self.words).max(1)),
        }
    }

    /// One word of the elements with these numbers. A slice of one row or one element repeats.
    fn read(self, machine: &Machine<'_>, numbers: &Chunk, word: u32) -> Chunk {
        let region = machine.region(self.region);
        let view = machine.directory.view(self.region);
        let (bytes, count) = self.extent(machine, view);
        let offsets: Chunk = each(|lane| numbers[lane].checked_rem(count).unwrap_or(0) * bytes);
        let mut words = Texels::default();
        if view.has_image() {
            view.load(machine.registers.vectors, region, &offsets, &mut words);
            return words.get(word as usize).copied().unwrap_or_default();
        }
        region.gather(&[offsets], word as usize, &mut words[..1]);
        words[0]
    }
}

/// The slices of one draw.
pub(super) struct Slices {
    size: [u32; 2],
    /// Each input that comes from a slice, with that slice.
    inputs: Vec<(usize, Elements)>,
    outputs: Vec<Elements>,
}

impl Slices {
    /// Fails unless each varying that is bound has a fitting number of elements.
    pub(super) fn new(program: &Program, bindings: &Bindings<'_>, size: [u32; 2]) -> Result<Self, Error> {
        let [width, height] = size.map(u128::from);
        let mut slices = Self { size, inputs: vec![], outputs: vec![] };
        for (resource, region) in program.needs.resources.iter().zip(FIRST_RESOURCE_REGION..) {
            let slot = resource.slot;
            let name = &resource.name;
            let all = width * height;
            let Some(varying) = resource.expected.varying else { continue };
            let Some((length, image)) = bindings.extent(slot) else { continue };
            let (size, bound, unit) = match image {
                Some(image) => (1, image.size.into_iter().map(u128::from).product(), "texels"),
                None => (4 * u128::from(varying.words), length as u128, "bytes"),
            };
            if bound != all * size && (resource.is_written || bound != size && bound != width * size) {
                let message = format!(
                    "{all} invocations need {} {unit} for {slot} ({name}), {size} each, but {bound} are bound",
                    all * size
                );
                return Err(Error::Binding { slot, message });
            }
            let elements = Elements { slot, region, words: varying.words };
            slices.outputs.extend(resource.is_written.then_some(elements));
            let fed = program.interface().inputs.iter().enumerate().filter(|(_, input)| input.slot == slot);
            slices.inputs.extend(fed.map(|(index, _)| (index, elements)));
        }
        Ok(slices)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.outputs.is_empty()
    }

    pub(super) fn feeds(&self, input: usize) -> bool {
        self.inputs.iter().any(|&(index, _)| index == input)
    }

    /// The element of each of a chunk of `invocations`. For one beyond an edge it is that of the position `steps` back.
    fn numbers(&self, invocations: &[Invocation], steps: u32) -> Chunk {
        let mut numbers = [0; WIDTH];
        for (number, Invocation { position, .. }) in numbers.iter_mut().zip(invocations) {
            let inside = |axis: usize| match position[axis] < self.size[axis] {
                true => position[axis],
                false => self.size[axis].saturating_sub(steps),
            };
            *number = inside(1).wrapping_mul(self.size[0]).wrapping_add(inside(0));
        }
        numbers
    }

    /// The words of `input` for a chunk of `invocations`. Floats go on in a straight line beyond the edges.
    fn words(&self, machine: &Machine<'_>, elements: Elements, input: &InputWord, invocations: &[Invocation]) -> Chunk {
        let nearest = self.numbers(invocations, 1);
        let mut words = elements.read(machine, &nearest, input.word);
        let is_smooth = input.part != Part::Flat || input.slot == Slot::BuiltInInput(BuiltIn::FragCoord);
        if is_smooth && invocations.iter().any(|invocation| invocation.is_helper) {
            let behind = self.numbers(invocations, 2);
            let others = elements.read(machine, &behind, input.word);
            for lane in (0..WIDTH).filter(|&lane| nearest[lane] != behind[lane]) {
                words[lane] = (2.0 * f32::from_bits(words[lane]) - f32::from_bits(others[lane])).to_bits();
            }
        }
        match input.part {
            Part::Slope(axis) => each(|lane| {
                let (near, far) = (lane & !(1 << axis), lane | 1 << axis);
                (f32::from_bits(words[far % WIDTH]) - f32::from_bits(words[near])).to_bits()
            }),
            Part::Perspective(_) => [0; WIDTH],
            Part::SampleCount => [1; WIDTH],
            _ => words,
        }
    }
}

impl Shader<'_> {
    pub(super) fn read_slices(&self) {
        let (machine, invocations) = (&self.worker.machine, self.batches.current());
        for &(index, elements) in &self.slices.inputs {
            let input = &self.interface().inputs[index];
            let mut words = [[0; WIDTH]; MAX_LANES / WIDTH];
            for (words, invocations) in words.iter_mut().zip(invocations.chunks(WIDTH)) {
                *words = self.slices.words(machine, elements, input, invocations);
            }
            self.set_register(input.register, words[..invocations.len().div_ceil(WIDTH)].as_flattened());
        }
    }

    pub(super) fn write_slices(&mut self, lanes: &LaneSet) {
        for &elements in self.slices.outputs.iter().filter(|_| !lanes.is_empty()) {
            let view = self.worker.machine.directory.view(elements.region);
            let kept = if view.has_image() { view.image.format.channel_count() as u32 } else { elements.words };
            let outputs: Vec<_> = (0..kept).map(|word| self.interface().output(elements.slot, word)).collect();
            outputs.iter().flatten().for_each(|&output| self.require_output(output, lanes));
            self.write_slice(elements, &outputs, lanes);
        }
    }

    /// Writes the element of each of `lanes`, whose words are these `outputs` or else blank.
    fn write_slice(&self, elements: Elements, outputs: &[Option<usize>], lanes: &LaneSet) {
        let machine = &self.worker.machine;
        let region = machine.region(elements.region);
        let view = machine.directory.view(elements.region);
        let ((bytes, _), format) = (elements.extent(machine, view), view.image.format);
        for (chunk, invocations) in self.batches.current().chunks(WIDTH).enumerate() {
            let numbers = self.slices.numbers(invocations, 1);
            let lanes = lanes.bits(chunk * WIDTH);
            let offsets: Chunk = each(|lane| numbers[lane].wrapping_mul(bytes));
            let words = |index: usize| {
                let output = outputs.get(index).copied().flatten()?;
                Some(machine.registers.row(self.output_register(output)).chunk(chunk).get())
            };
            if view.has_image() {
                let texels = each(|index| words(index).unwrap_or([format.blank()[index]; WIDTH]));
                format.store(machine.registers.vectors, region, (&offsets, lanes), &texels);
                continue;
            }
            for (index, start) in (0..outputs.len()).zip((0..).step_by(4)) {
                let words = words(index).unwrap_or_default();
                Ones(lanes).for_each(|lane| region.store(offsets[lane] + start, 4, words[lane]));
            }
        }
    }
}
