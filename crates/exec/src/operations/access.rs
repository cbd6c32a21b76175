//! Loads and stores. A pointer is two words: an offset in bytes, and a region or the high word of a device address.

use crate::machine::{Chunk, Machine, MemoryWord, Ones, Operation, Region, Row, Step, WIDTH, with_words};
use crate::monitor::{Monitor, Touch};
use crate::site::Fault;

/// Neighbouring lanes whose addresses are matched against a pattern together: a row of an 8 by 8 workgroup.
const RUN: usize = 8;

/// The memory that a step reaches through the pointer in its first two inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    /// What is added to the pointer.
    pub displacement: u32,
    pub bytes: u32,
    pub is_physical: bool,
}

impl Access {
    #[inline]
    fn region_number(self, machine: &Machine<'_>, word: u32) -> u32 {
        if self.is_physical { machine.directory.address(word) } else { word }
    }

    /// The number of the region, if all active lanes have the same.
    #[inline]
    pub(crate) fn common_region(self, machine: &Machine<'_>, step: &Step) -> Option<u32> {
        machine.registers.agreed(step.inputs[1], &machine.active).map(|word| self.region_number(machine, word))
    }

    /// A function from a lane to its region's number and its offset there.
    #[inline(always)]
    pub(crate) fn places<'a>(self, machine: &'a Machine<'_>, step: &Step) -> impl Fn(usize) -> (u32, u32) + use<'a> {
        let (offsets, regions) = (machine.registers.row(step.inputs[0]), machine.registers.row(step.inputs[1]));
        let (common, directory) = (self.common_region(machine, step), machine.directory);
        #[inline(always)]
        move |lane| {
            let own = || if self.is_physical { directory.address(regions.get(lane)) } else { regions.get(lane) };
            (common.unwrap_or_else(own), offsets.get(lane).saturating_add(self.displacement))
        }
    }

    /// The region, if this is a whole word of the same one in all active lanes.
    #[inline]
    fn words_of_one_region<'m, 'a>(self, machine: &'m Machine<'a>, step: &Step) -> Option<&'m Region<'a>> {
        if self.bytes == 4 { self.common_region(machine, step).map(|number| machine.region(number)) } else { None }
    }

    #[inline(always)]
    pub(super) fn word_indices(self, offsets: Row<'_>, chunk: usize) -> Chunk {
        let mut indices = offsets.chunk(chunk).get();
        for index in &mut indices {
            *index = index.saturating_add(self.displacement) / 4;
        }
        indices
    }
}

/// Whether the indices of each [`RUN`] of lanes rise by `step`.
#[inline(always)]
fn rises_by(indices: &Chunk, step: u32) -> bool {
    let mut difference = 0;
    for lane in 0..WIDTH {
        difference |= indices[lane] ^ (indices[lane / RUN * RUN] + (lane % RUN) as u32 * step);
    }
    difference == 0
}

/// Whether going through the lanes of `bits` is quicker than going through all.
#[inline(always)]
fn is_sparse(bits: u32) -> bool {
    bits.count_ones() <= WIDTH as u32 / 2
}

#[derive(Clone, Copy)]
pub(crate) struct Load(pub Access);

impl Operation for Load {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (Self(access), registers) = (*self, &machine.registers);
        let offsets = registers.row(step.inputs[0]);
        match (access.words_of_one_region(machine, step), offsets.uniform()) {
            (Some(region), Some(offset)) => {
                registers.fill(step.outputs[0], region.load(offset.saturating_add(access.displacement), 4));
            }
            (Some(region), None) => {
                let output = registers.output(step.outputs[0], false);
                with_words!(region, words => registers.vectors.run(
                    #[inline(always)]
                    move || {
                        for chunk in machine.active.chunks() {
                            gather(words, &access.word_indices(offsets, chunk), machine.active.bits(chunk), output, chunk);
                        }
                    }
                ));
            }
            (None, _) => {
                let (place, output) = (access.places(machine, step), registers.output(step.outputs[0], false));
                machine.active.lanes().for_each(|lane| {
                    let (region, offset) = place(lane);
                    output.set(lane, machine.region(region).load(offset, access.bytes));
                });
            }
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.access(machine, step, self.0, Touch::READ)
    }
}

#[inline(always)]
fn gather<W: MemoryWord>(words: &[W], indices: &Chunk, bits: u32, output: Row<'_>, chunk: usize) {
    let cells = output.cells(chunk);
    let read = |index: u32| words.get(index as usize).map_or(0, W::read);
    if rises_by(indices, 1) {
        let mut is_inside = true;
        for start in (0..WIDTH).step_by(RUN) {
            match words.get(indices[start] as usize..indices[start] as usize + RUN) {
                Some(run) => {
                    let run: [u32; RUN] = std::array::from_fn(|lane| run[lane].read());
                    (0..RUN).for_each(|lane| cells[start + lane].set(run[lane]));
                }
                None => is_inside = false,
            }
        }
        if is_inside {
            return;
        }
    } else if rises_by(indices, 0) {
        for start in (0..WIDTH).step_by(RUN) {
            let word = read(indices[start]);
            (0..RUN).for_each(|lane| cells[start + lane].set(word));
        }
        return;
    }
    if is_sparse(bits) {
        Ones(bits).for_each(|lane| cells[lane].set(read(indices[lane])));
    } else {
        (0..WIDTH).for_each(|lane| cells[lane].set(read(indices[lane])));
    }
}

/// Stores its third input.
#[derive(Clone, Copy)]
pub(crate) struct Store(pub Access);

impl Operation for Store {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (Self(access), registers) = (*self, &machine.registers);
        let (offsets, values) = (registers.row(step.inputs[0]), registers.row(step.inputs[2]));
        if let Some(region) = access.words_of_one_region(machine, step) {
            return with_words!(region, words => registers.vectors.run(
                #[inline(always)]
                move || {
                    for chunk in machine.active.chunks() {
                        let values = values.chunk(chunk).get();
                        scatter(words, &access.word_indices(offsets, chunk), machine.active.bits(chunk), &values);
                    }
                }
            ));
        }
        let place = access.places(machine, step);
        machine.active.lanes().for_each(|lane| {
            let (region, offset) = place(lane);
            machine.region(region).store(offset, access.bytes, values.get(lane));
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) -> Result<(), Fault> {
        monitor.access(machine, step, self.0, Touch::WRITE)
    }
}

#[inline(always)]
fn scatter<W: MemoryWord>(words: &[W], indices: &Chunk, mut bits: u32, values: &Chunk) {
    if bits == u32::MAX && rises_by(indices, 1) {
        for start in (0..WIDTH).step_by(RUN) {
            if let Some(run) = words.get(indices[start] as usize..indices[start] as usize + RUN) {
                (0..RUN).for_each(|lane| run[lane].write(values[start + lane]));
                bits &= !(((1 << RUN) - 1) << start);
            }
        }
    }
    for lane in Ones(bits) {
        words.get(indices[lane] as usize).inspect(|word| word.write(values[lane]));
    }
}

/// The number of elements in the run-time array that its pointer points to.
pub(crate) struct Length {
    pub access: Access,
    pub stride: u32,
}

impl Operation for Length {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let place = self.access.places(machine, step);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            let (region, offset) = place(lane);
            machine.region(region).bytes.saturating_sub(offset) / self.stride.max(1)
        });
    }
}

/// The region of one element of an array of resources.
pub(crate) struct FindElement {
    pub resource: u32,
}

impl Operation for FindElement {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let elements = machine.registers.row(step.inputs[0]);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            machine.directory.element(self.resource, elements.get(lane))
        });
    }
}
