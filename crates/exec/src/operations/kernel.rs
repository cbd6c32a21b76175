//! Turns a function of scalars into a loop over lanes.

use super::Operation;
use crate::batch::{HALF, Ones, Row, WIDTH, each};
use crate::machine::{Machine, Step};
use crate::monitor::Monitor;
use spirvkit_core::arithmetic::{Visitor, Word};
use std::marker::PhantomData;

const MAX_OPERANDS: usize = 4;

/// A compiled [`Function`](super::Function).
pub(crate) trait Kernel: Operation {
    /// Its result for one set of operands. Those that it does not take are ignored.
    fn apply(&self, operands: &[u64; MAX_OPERANDS]) -> u64;

    fn signature(&self) -> Signature;
}

/// How many operands a kernel takes, and how many words each of them and its result have.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    operands: usize,
    operand_words: usize,
    result_words: usize,
}

impl dyn Kernel {
    /// Whether it suits a step with this many inputs and outputs.
    pub(crate) fn takes(&self, inputs: usize, outputs: usize) -> bool {
        let Signature { operands, operand_words, result_words } = self.signature();
        (operands * operand_words, result_words) == (inputs, outputs)
    }

    pub(crate) fn apply_to_words(&self, words: &[u32]) -> u64 {
        let mut operands = [0; MAX_OPERANDS];
        for (operand, words) in operands.iter_mut().zip(words.chunks(self.signature().operand_words)) {
            *operand = words.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
        }
        self.apply(&operands)
    }
}

/// Which operands must be defined for the result to be.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    All,
    /// The first, and the one of the others that it chooses.
    Chosen,
    /// Both, unless a defined one has this value.
    EitherIf(u32),
    /// The bits that it takes from its first `sources`, and all of the others.
    Bits {
        sources: usize,
        width: u32,
    },
}

impl Needs {
    fn check(self, kernel: &dyn Kernel, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        if matches!(self, Self::All) || monitor.are_defined(&step.inputs) {
            return monitor.propagate(machine, &step.inputs, &step.outputs);
        } else if let Self::Bits { sources, width } = self {
            return monitor.propagate_bits(machine, step, (sources, width), &|operands| kernel.apply(operands));
        }
        if let (Self::Chosen, &[condition, accept, reject]) = (self, &step.inputs[..])
            && monitor.are_defined(&[condition])
        {
            let [unchosen, chosen] = machine.registers.split(condition, 0, &machine.active);
            monitor.origins.copy(reject, step.outputs[0], &unchosen);
            monitor.origins.blend(accept, step.outputs[0], &chosen);
            return monitor.settle(machine, step.outputs[0]);
        }
        let rows = |index: usize| (machine.registers.row(step.inputs[index]), monitor.origins.row(step.inputs[index]));
        let ((a, a_origin), (b, b_origin), (_, c_origin)) = (rows(0), rows(1), rows(step.inputs.len() - 1));
        monitor.set_origins(machine, &step.outputs, &mut |lane| match (self, a_origin.get(lane), b_origin.get(lane)) {
            (Self::Chosen, 0, chosen) if a.get(lane) != 0 => chosen,
            (Self::Chosen, 0, _) => c_origin.get(lane),
            (Self::EitherIf(decisive), 0, _) if a.get(lane) == decisive => 0,
            (Self::EitherIf(decisive), _, 0) if b.get(lane) == decisive => 0,
            (Self::Chosen, ..) => monitor.origin_of(&step.inputs[..1], lane),
            _ => monitor.origin_of(&step.inputs, lane),
        });
    }
}

/// The [`Visitor`] that makes a vectorised kernel.
#[derive(Clone, Copy)]
pub(super) struct Compile(pub Needs);

impl Visitor for Compile {
    type Output = Box<dyn Kernel>;

    fn visit<const N: usize, A: Word, R: Word>(
        self,
        function: impl Fn([A; N]) -> R + Copy + Send + Sync + 'static,
    ) -> Box<dyn Kernel> {
        Box::new(Vectorised { function, needs: self.0, signature: PhantomData })
    }

    fn visit_with_rare_case(
        self,
        usual: impl Fn(u32) -> u32 + Copy + Send + Sync + 'static,
        is_rare: impl Fn(u32) -> bool + Copy + Send + Sync + 'static,
        rare: impl Fn(u32) -> u32 + Copy + Send + Sync + 'static,
    ) -> Box<dyn Kernel> {
        let usual = self.visit(
            #[inline(always)]
            move |[operand]: [u32; 1]| usual(operand),
        );
        Box::new(Mended { usual, is_rare, rare })
    }
}

struct Vectorised<F, const N: usize, A, R> {
    function: F,
    needs: Needs,
    signature: PhantomData<fn([A; N]) -> R>,
}

/// The rows of a step, as the low and the high word of each scalar. A narrow scalar has the same row for both.
struct Operands<'a, const N: usize> {
    inputs: [[Row<'a>; 2]; N],
    output: [Row<'a>; 2],
    chunks: Ones,
}

impl<'a, const N: usize> Operands<'a, N> {
    #[inline(always)]
    fn of<A: Word, R: Word>(machine: &Machine<'a>, step: &Step) -> Self {
        let (registers, words) = (&machine.registers, A::BITS as usize / 32);
        let mut inputs = [[registers.row(step.inputs[0]); 2]; N];
        let mut is_uniform = true;
        for (index, rows) in inputs.iter_mut().enumerate() {
            let low = registers.row(step.inputs[index * words]);
            *rows = [low, if words == 2 { registers.row(step.inputs[index * 2 + 1]) } else { low }];
            is_uniform &= low.is_uniform() & rows[1].is_uniform();
        }
        let low = registers.output(step.outputs[0], is_uniform);
        let output = [low, if R::BITS == 64 { registers.output(step.outputs[1], is_uniform) } else { low }];
        Self { inputs, output, chunks: if is_uniform { Ones(1) } else { machine.active.chunks() } }
    }
}

impl<F, const N: usize, A: Word, R: Word> Operation for Vectorised<F, N, A, R>
where
    F: Fn([A; N]) -> R + Copy + Send + Sync,
{
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        machine.registers.vectors.run_or(
            #[inline(always)]
            move || {
                let (Operands { inputs, output, chunks }, function) =
                    (Operands::<N>::of::<A, R>(machine, step), self.function);
                for chunk in chunks {
                    // The operands are written out, since the compiler does not unroll a loop over them for wide
                    // scalars, which then stay in memory.
                    let words: [[A; WIDTH]; 4] = [
                        read::<A, R>(inputs[0], chunk),
                        if N > 1 { read::<A, R>(inputs[1 % N], chunk) } else { [A::ZERO; WIDTH] },
                        if N > 2 { read::<A, R>(inputs[2 % N], chunk) } else { [A::ZERO; WIDTH] },
                        if N > 3 { read::<A, R>(inputs[3 % N], chunk) } else { [A::ZERO; WIDTH] },
                    ];
                    let mut results = [R::ZERO; WIDTH];
                    for lane in 0..WIDTH {
                        let mut scalars = [A::ZERO; N];
                        for index in 0..N {
                            scalars[index] = words[index][lane];
                        }
                        results[lane] = function(scalars);
                    }
                    write::<A, R>(output, chunk, &results);
                }
            },
            move |_| run_lane_by_lane(self, machine, step),
        );
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        self.needs.check(self, machine, step, monitor);
    }
}

/// The low word of a pair.
const LOW: u64 = u32::MAX as u64;

/// The scalars of a chunk. If operands or results have 64 bits, the even lanes come before the odd ones: a pair of
/// lanes is as wide as such a scalar, so its words need only shifts, and no shuffles, to come together.
#[inline(always)]
fn read<A: Word, R: Word>([low, high]: [Row<'_>; 2], chunk: usize) -> [A; WIDTH] {
    if A::BITS == 32 && R::BITS == 32 {
        return bytemuck::cast(low.chunk(chunk).get());
    }
    let [low, high]: [[u64; HALF]; 2] = bytemuck::cast([low.chunk(chunk).get(), high.chunk(chunk).get()]);
    let mut scalars = [A::ZERO; WIDTH];
    for pair in 0..HALF {
        scalars[pair] = A::truncate(high[pair] << 32 | low[pair] & LOW);
        scalars[HALF + pair] = A::truncate(high[pair] & !LOW | low[pair] >> 32);
    }
    scalars
}

/// The inverse of [`read`].
#[inline(always)]
fn write<A: Word, R: Word>(rows: [Row<'_>; 2], chunk: usize, scalars: &[R; WIDTH]) {
    if A::BITS == 32 && R::BITS == 32 {
        return rows[0].chunk(chunk).set(bytemuck::cast(*scalars));
    }
    let (mut low, mut high) = ([0u64; HALF], [0u64; HALF]);
    for pair in 0..HALF {
        let (even, odd): (u64, u64) = (scalars[pair].into(), scalars[HALF + pair].into());
        (low[pair], high[pair]) = (odd << 32 | even & LOW, odd & !LOW | even >> 32);
    }
    rows[0].chunk(chunk).set(bytemuck::cast(low));
    if R::BITS == 64 {
        rows[1].chunk(chunk).set(bytemuck::cast(high));
    }
}

impl<F, const N: usize, A: Word, R: Word> Kernel for Vectorised<F, N, A, R>
where
    F: Fn([A; N]) -> R + Copy + Send + Sync,
{
    fn apply(&self, operands: &[u64; MAX_OPERANDS]) -> u64 {
        (self.function)(std::array::from_fn(|index| A::truncate(operands[index]))).into()
    }

    fn signature(&self) -> Signature {
        Signature { operands: N, operand_words: A::BITS as usize / 32, result_words: R::BITS as usize / 32 }
    }
}

/// A function of one word whose vectorised form is wrong for a few operands, which are then done one by one.
struct Mended<IsRare, Rare> {
    usual: Box<dyn Kernel>,
    is_rare: IsRare,
    rare: Rare,
}

impl<IsRare: Fn(u32) -> bool + Send + Sync, Rare: Fn(u32) -> u32 + Send + Sync> Operation for Mended<IsRare, Rare> {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (input, mut has_rare) = (machine.registers.row(step.inputs[0]), false);
        machine.registers.vectors.run(
            #[inline(always)]
            || {
                let mut found = [false; WIDTH];
                for chunk in machine.active.chunks() {
                    let operands = input.chunk(chunk).get();
                    found = each(|lane| found[lane] | (self.is_rare)(operands[lane]));
                }
                has_rare = found != [false; WIDTH];
            },
        );
        self.usual.run(machine, step);
        if has_rare {
            machine.spend(machine.active.count() as u64 / 2);
            let output = machine.registers.update(step.outputs[0]);
            let lanes = machine.active.lanes().filter(|&lane| (self.is_rare)(input.get(lane)));
            lanes.for_each(|lane| output.set(lane, (self.rare)(input.get(lane))));
        }
    }
}

impl<IsRare: Fn(u32) -> bool + Send + Sync, Rare: Fn(u32) -> u32 + Send + Sync> Kernel for Mended<IsRare, Rare> {
    fn apply(&self, operands: &[u64; MAX_OPERANDS]) -> u64 {
        let operand = operands[0] as u32;
        if (self.is_rare)(operand) { (self.rare)(operand).into() } else { self.usual.apply(operands) }
    }

    fn signature(&self) -> Signature {
        self.usual.signature()
    }
}

/// A rare function of one or two scalars, called for each lane.
pub(super) struct Scalarwise {
    operands: usize,
    words: usize,
    function: fn(u64, u64) -> u64,
}

impl Scalarwise {
    pub(super) fn boxed(operands: usize, words: usize, function: fn(u64, u64) -> u64) -> Box<dyn Kernel> {
        Box::new(Self { operands, words, function })
    }
}

impl Operation for Scalarwise {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        run_lane_by_lane(self, machine, step);
    }
}

#[inline(never)]
fn run_lane_by_lane(kernel: &dyn Kernel, machine: &Machine<'_>, step: &Step) {
    let (registers, words) = (&machine.registers, kernel.signature().operand_words);
    let mut operands = step.inputs.chunks(words);
    let inputs: [_; MAX_OPERANDS] = std::array::from_fn(|_| operands.next().map(|words| registers.wide(words)));
    let result = |lane| kernel.apply(&inputs.map(|input| input.map_or(0, |input| input.get(lane))));
    if step.inputs.iter().all(|&input| registers.row(input).is_uniform()) {
        let bits = result(0);
        return step
            .outputs
            .iter()
            .zip([0, 32])
            .for_each(|(&output, shift)| registers.fill(output, (bits >> shift) as u32));
    }
    machine.spend(machine.active.count() as u64 / 16);
    let output = registers.wide_output(&step.outputs);
    machine.active.lanes().for_each(|lane| output.set(lane, result(lane)));
}

impl Kernel for Scalarwise {
    fn apply(&self, operands: &[u64; MAX_OPERANDS]) -> u64 {
        (self.function)(operands[0], operands[1])
    }

    fn signature(&self) -> Signature {
        Signature { operands: self.operands, operand_words: self.words, result_words: self.words }
    }
}
