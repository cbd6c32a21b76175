//! The compute stage: packs whole workgroups into batches, and gives them their ids.

use crate::batch::{MAX_LANES, Mask, Register, Registers, Shape};
use crate::machine::{Input, Stage};
use crate::{Error, Program};
use spirvkit_core::grammar::BuiltIn;

/// A batch of several workgroups is halved until it takes no more memory than this.
const MAX_BATCH_BYTES: u64 = 64 << 20;

pub(crate) struct Compute<'a> {
    program: &'a Program,
    /// The id of the first workgroup.
    base: [u32; 3],
    counts: [u32; 3],
    total: u64,
    shape: Shape,
    /// The lanes of a batch that has all its workgroups.
    full: Mask,
}

/// The coordinates of item `index` in a grid of `size`.
#[inline]
fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}

impl Program {
    /// The most workgroups to run together. More lanes share the fixed cost of each step, which saves more than the
    /// extra cache misses cost.
    pub(crate) fn groups_in_batch(&self) -> usize {
        // A workgroup that waits for another must not hold it up.
        if self.needs.may_wait || self.options.fixed_order && self.needs.is_sequential {
            return 1;
        }
        let one = self.shape(1);
        let budget = self.options.limits.memory.min(MAX_BATCH_BYTES);
        let mut halves = std::iter::successors(Some(MAX_LANES / one.group_stride), |groups| Some(groups / 2));
        halves.find(|&groups| groups <= 1 || self.memory(&self.shape(groups)) <= budget).unwrap_or(1).max(1)
    }

    /// How many workgroups a dispatch has, unless its invocations are past the limit.
    pub(crate) fn count_groups(&self, counts: [u32; 3]) -> Result<u64, Error> {
        let limit = self.options.limits.invocations.min(u64::MAX / 2);
        let total: u128 = counts.iter().map(|&count| u128::from(count)).product();
        match total * self.shape(1).group_size as u128 {
            invocations if invocations > limit.into() => {
                Err(Error::Request(format!("the dispatch has {invocations} invocations, and the limit is {limit}")))
            }
            _ => Ok(total as u64),
        }
    }
}

impl<'a> Compute<'a> {
    /// A dispatch that is within the limits, in batches that leave some for each of `threads`.
    pub(crate) fn new(program: &'a Program, base: [u32; 3], counts: [u32; 3], threads: usize) -> Self {
        let total = counts.iter().fold(1u64, |total, &count| total.wrapping_mul(count.into()));
        let groups = total.div_ceil(threads as u64).clamp(1, program.groups_in_batch() as u64);
        let shape = program.shape(groups as usize);
        Self { program, base, counts, total, shape, full: lanes_of(&shape, shape.groups) }
    }

    pub(crate) fn batches(&self) -> u64 {
        self.total.div_ceil(self.shape.groups as u64)
    }

    fn global_id(&self, batch: u64, lane: usize) -> ([u32; 3], [u32; 3]) {
        let (size, stride) = (self.program.workgroup_size, self.shape.group_stride);
        let group = coordinates(batch * self.shape.groups as u64 + (lane / stride) as u64, self.counts);
        let group = [0, 1, 2].map(|axis| group[axis].wrapping_add(self.base[axis]));
        let local = coordinates((lane % stride) as u64, size);
        ([0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])), group)
    }

    /// Gives each lane the `value` of its workgroup's position in the batch, its local index and its local id.
    fn fill(&self, registers: &Registers<'_>, register: Register, value: impl Fn(u32, u32, [u32; 3]) -> u32) {
        let Shape { groups, group_stride, .. } = self.shape;
        let row = registers.output(register, false);
        let (first, mut differences) = (value(0, 0, [0; 3]), 0);
        for group in 0..groups {
            let mut id = [0; 3];
            for index in 0..group_stride {
                let word = value(group as u32, index as u32, id);
                row.set(group * group_stride + index, word);
                differences |= word ^ first;
                id = following(id, self.program.workgroup_size);
            }
        }
        if differences == 0 {
            registers.fill(register, first);
        }
    }

    /// Gives each workgroup of the batch from `first` on its coordinate along `axis`.
    fn fill_group_ids(&self, registers: &Registers<'_>, register: Register, first: u64, axis: usize) {
        let Shape { groups, group_stride, .. } = self.shape;
        let mut id = coordinates(first, self.counts);
        let is_one_row = u64::from(id[0]) + groups as u64 <= self.counts[0].into();
        if groups == 1 || self.counts[axis] == 1 || axis > 0 && is_one_row {
            return registers.fill(register, id[axis].wrapping_add(self.base[axis]));
        }
        let row = registers.output(register, false);
        registers.vectors.run(
            #[inline(always)]
            || {
                for group in 0..groups {
                    let lanes = group * group_stride..(group + 1) * group_stride;
                    row.set_range(lanes, id[axis].wrapping_add(self.base[axis]));
                    id = following(id, self.counts);
                }
            },
        );
    }
}

/// The coordinates of the next item in a grid of `size`.
#[inline]
fn following([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> [u32; 3] {
    match (x + 1 == width, y + 1 == height) {
        (false, _) => [x + 1, y, z],
        (true, false) => [0, y + 1, z],
        (true, true) => [0, 0, z.wrapping_add(1)],
    }
}

fn lanes_of(shape: &Shape, groups: usize) -> Mask {
    let mut lanes = Mask::default();
    (0..groups).for_each(|group| lanes.add_range(shape.lanes_of_group(group)));
    lanes
}

impl Stage for Compute<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn begin(&self, inputs: &[(Input, Register)], registers: &Registers<'_>) {
        let workgroup_bytes = self.program.needs.watch.workgroup_bytes;
        for &(input, register) in inputs {
            match input {
                Input::BuiltIn(BuiltIn::NumWorkgroups, axis) => registers.fill(register, self.counts[axis as usize]),
                Input::BuiltIn(BuiltIn::LocalInvocationIndex, _) => self.fill(registers, register, |_, index, _| index),
                Input::BuiltIn(BuiltIn::LocalInvocationId, axis) => {
                    self.fill(registers, register, |_, _, id| id[axis as usize])
                }
                Input::WorkgroupOffset => self.fill(registers, register, |group, _, _| group * workgroup_bytes),
                _ => {}
            }
        }
    }

    fn begin_batch(&self, batch: u64, inputs: &[(Input, Register)], registers: &Registers<'_>) -> Mask {
        let first = batch * self.shape.groups as u64;
        for &(input, register) in inputs {
            match input {
                Input::BuiltIn(BuiltIn::WorkgroupId, axis) => {
                    self.fill_group_ids(registers, register, first, axis as usize)
                }
                Input::IsTraced => {
                    let lane = |group, index| group as usize * self.shape.group_stride + index as usize;
                    let is_traced = |lane| Some(self.global_id(batch, lane).0) == self.program.options.trace;
                    self.fill(registers, register, |group, index, _| is_traced(lane(group, index)).into());
                }
                _ => {}
            }
        }
        let left = self.total - first;
        if left < self.shape.groups as u64 { lanes_of(&self.shape, left as usize) } else { self.full }
    }

    fn id(&self, batch: u64, lane: usize) -> [u32; 3] {
        self.global_id(batch, lane).0
    }

    fn lowest(&self, batch: u64, lanes: &Mask) -> Option<(usize, u128)> {
        lanes.first().map(|lane| (lane, u128::from(batch) * MAX_LANES as u128 + lane as u128))
    }

    fn describe(&self, batch: u64, lane: usize) -> String {
        let ([x, y, z], [i, j, k]) = self.global_id(batch, lane);
        let group = if self.total > 1 { format!(" of workgroup ({i}, {j}, {k})") } else { String::new() };
        format!("invocation ({x}, {y}, {z}){group}")
    }
}
