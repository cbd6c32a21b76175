//! Which lanes of a batch run, and which invocations they are.

use super::MAX_LANES;
use crate::Program;
use crate::batch::{MAX_CHUNKS, Mask, Ones, Register, Registers, Shape, WIDTH};
use crate::machine::{Input, Stage};
use spirvkit_core::grammar::ExecutionModel;
use std::cell::{Cell, Ref, RefCell};

/// A bit for each lane of a batch.
///
/// See the [example of the module](super).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneSet(pub(super) [u32; MAX_CHUNKS]);

impl LaneSet {
    /// The first `count` lanes.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|chunk| ((1u64 << count.saturating_sub(chunk * WIDTH).min(WIDTH)) - 1) as u32))
    }

    /// Whether it has no lane.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, bits| any | bits) == 0
    }

    /// Adds the lanes from `first` on that have a bit in `bits`, as far as there are such lanes.
    #[inline]
    pub fn add(&mut self, first: usize, bits: u32) {
        let shifted = u64::from(bits) << (first % WIDTH);
        for (chunk, part) in [(first / WIDTH, shifted as u32), (first / WIDTH + 1, (shifted >> WIDTH) as u32)] {
            if let Some(own) = self.0.get_mut(chunk) {
                *own |= part;
            }
        }
    }

    /// A bit for each of the 32 lanes from `first` on.
    #[inline]
    pub fn bits(&self, first: usize) -> u32 {
        let chunk = |index: usize| u64::from(self.0.get(index).copied().unwrap_or(0));
        ((chunk(first / WIDTH) | chunk(first / WIDTH + 1) << WIDTH) >> (first % WIDTH)) as u32
    }

    /// Its lanes that `other` lacks.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|chunk| self.0[chunk] & !other.0[chunk]))
    }

    /// Its lanes, lowest first.
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(chunk, &bits)| Ones(bits).map(move |lane| chunk * WIDTH + lane))
    }

    /// The lane after its last.
    fn end(&self) -> usize {
        let last = self.0.iter().rposition(|&bits| bits != 0);
        last.map_or(0, |chunk| chunk * WIDTH + self.0[chunk].ilog2() as usize + 1)
    }

    pub(super) fn of(mask: &Mask) -> Self {
        Self(std::array::from_fn(|chunk| mask.bits(chunk)))
    }

    pub(super) fn mask(&self) -> Mask {
        let mut mask = Mask::default();
        self.0.iter().enumerate().for_each(|(chunk, &bits)| mask.add(chunk, bits));
        mask
    }
}

impl FromIterator<usize> for LaneSet {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut set = Self::default();
        lanes.into_iter().for_each(|lane| set.add(lane, 1));
        set
    }
}

/// Which invocation a lane is, for reports, traces and input attachments.
///
/// See the [example of the module](super).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invocation {
    /// The column and the row of a fragment, or the `VertexIndex` and the `InstanceIndex` of a vertex.
    pub position: [u32; 2],
    /// The layer or the view that a fragment is drawn to.
    pub layer: u32,
    /// The `PrimitiveId` of a fragment, if its draw has more than one primitive.
    pub primitive: Option<u32>,
    /// Whether it starts as a helper.
    pub is_helper: bool,
}

impl Invocation {
    /// The invocation at `position`, with nothing else to say of it.
    pub fn at(position: [u32; 2]) -> Self {
        Self { position, ..Self::default() }
    }
}

/// The [`Stage`] of a [`Shader`](super::Shader), which is told what each batch holds just before it runs.
pub(super) struct Batches<'a> {
    program: &'a Program,
    shape: Shape,
    /// Whether a report, a trace or an input can depend on which invocation a lane is.
    wants_invocations: bool,
    /// Whether only the report of an endless loop can, so that one invocation is kept for each quad.
    keeps_quads: bool,
    /// Whether a report can be about a race with an earlier batch.
    remembers: bool,
    active: Cell<Mask>,
    /// The invocations of the current batch, after those of earlier ones that are remembered.
    invocations: RefCell<Vec<Invocation>>,
    /// Where each batch that is remembered starts in `invocations`.
    starts: RefCell<Vec<usize>>,
    finished: Cell<LaneSet>,
    outputs: RefCell<Vec<Register>>,
}

impl<'a> Batches<'a> {
    pub(super) fn new(program: &'a Program, shape: Shape, has_slices: bool) -> Self {
        let is_asked = |(input, _): &(Input, Register)| matches!(input, Input::Position(_) | Input::IsTraced);
        let wants_each = program.options.checked || has_slices || program.code.inputs.iter().any(is_asked);
        Self {
            program,
            shape,
            wants_invocations: wants_each || program.code.has_loops(),
            keeps_quads: !wants_each && program.stage == ExecutionModel::Fragment,
            remembers: program.options.checked && program.interface().has_side_effects,
            active: Cell::default(),
            invocations: RefCell::default(),
            starts: RefCell::default(),
            finished: Cell::default(),
            outputs: RefCell::default(),
        }
    }

    pub(super) fn prepare(&self, active: &LaneSet, invocation: &dyn Fn(usize) -> Invocation) {
        self.active.set(active.mask());
        self.finished.take();
        let mut invocations = self.invocations.borrow_mut();
        if self.remembers {
            self.starts.borrow_mut().push(invocations.len());
        } else {
            invocations.clear();
        }
        if self.wants_invocations {
            let unit = if self.program.stage == ExecutionModel::Fragment { 4 } else { 1 };
            let lanes = 0..active.end().next_multiple_of(unit).min(MAX_LANES);
            invocations.extend(lanes.step_by(if self.keeps_quads { unit } else { 1 }).map(invocation));
        }
    }

    /// The invocations of the current batch.
    pub(super) fn current(&self) -> Ref<'_, [Invocation]> {
        Ref::map(self.invocations.borrow(), |all| &all[self.starts.borrow().last().copied().unwrap_or(0)..])
    }

    pub(super) fn finished(&self) -> LaneSet {
        self.finished.get()
    }

    /// Where an output is after a batch. Until a lane has finished, any register will do.
    pub(super) fn output_register(&self, output: usize) -> Register {
        self.outputs.borrow().get(output).copied().unwrap_or(Register(0))
    }

    fn invocation(&self, batch: u64, lane: usize) -> Invocation {
        let start = self.starts.borrow().get(batch as usize).copied().unwrap_or(0);
        let kept = |index: usize| self.invocations.borrow().get(start + index).copied().unwrap_or_default();
        if !self.keeps_quads {
            return kept(lane);
        }
        let first @ Invocation { position: [x, y], .. } = kept(lane / 4);
        Invocation { position: [x + lane as u32 % 2, y + lane as u32 / 2 % 2], is_helper: false, ..first }
    }
}

impl Stage for Batches<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    /// The only built-in that lowering asks this stage for is the index in the subgroup.
    fn begin(&self, inputs: &[(Input, Register)], registers: &Registers<'_>) {
        for &(_, register) in inputs.iter().filter(|(input, _)| matches!(input, Input::BuiltIn(..))) {
            let row = registers.output(register, false);
            (0..self.shape.lanes()).for_each(|lane| row.set(lane, (lane % self.shape.subgroup_size) as u32));
        }
    }

    fn begin_batch(&self, _: u64, inputs: &[(Input, Register)], registers: &Registers<'_>) -> Mask {
        let traced = self.program.options.trace;
        for &(input, register) in inputs {
            let word = |&Invocation { position: [x, y], layer, .. }: &Invocation| match input {
                Input::Position(axis) => [x, y, layer][axis as usize],
                _ => (Some([x, y, layer]) == traced).into(),
            };
            if matches!(input, Input::Position(_) | Input::IsTraced) {
                let row = registers.output(register, false);
                self.current().iter().enumerate().for_each(|(lane, invocation)| row.set(lane, word(invocation)));
            }
        }
        self.active.get()
    }

    fn finish(&self, lanes: &Mask, outputs: &[Register]) {
        self.finished.set(LaneSet::of(lanes));
        outputs.clone_into(&mut self.outputs.borrow_mut());
    }

    fn id(&self, batch: u64, lane: usize) -> [u32; 3] {
        let Invocation { position: [x, y], layer, .. } = self.invocation(batch, lane);
        [x, y, layer]
    }

    fn lowest(&self, batch: u64, lanes: &Mask) -> Option<(usize, u128)> {
        let rank = |lane| {
            let Invocation { position: [x, y], layer, primitive, .. } = self.invocation(batch, lane);
            [primitive.unwrap_or(0), layer, y, x].into_iter().fold(0, |rank, word| rank << 32 | u128::from(word))
        };
        lanes.lanes().map(|lane| (lane, rank(lane))).min_by_key(|&(_, rank)| rank)
    }

    fn describe(&self, batch: u64, lane: usize) -> String {
        let Invocation { position: [x, y], layer, primitive, is_helper } = self.invocation(batch, lane);
        let of = |what: &str, number: Option<u32>| number.map_or(String::new(), |it| format!(" of {what} {it}"));
        if self.program.stage != ExecutionModel::Fragment {
            return format!("the invocation for vertex {x}{}", of("instance", (y != 0).then_some(y)));
        }
        let (layer, primitive) = (of("layer", (layer != 0).then_some(layer)), of("primitive", primitive));
        format!("the {}invocation for pixel ({x}, {y}){layer}{primitive}", if is_helper { "helper " } else { "" })
    }
}
