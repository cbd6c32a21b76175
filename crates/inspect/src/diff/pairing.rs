//! The state of pairing the ids of two modules. An id goes by the position of the instruction that defines it.

use hashbrown::HashMap;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Inst, Module};

/// The position of no instruction.
pub(super) const NONE: u32 = u32::MAX;

/// Mixes `value` into a hash.
pub(super) fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ (product as u64).rotate_left(7)
}

/// One module, with what pairing asks about each instruction.
pub(super) struct Side<'m> {
    pub module: &'m Module<'m>,
    is_first: bool,
    /// The instructions that are compared, in order.
    shown: Vec<u32>,
    ops: Vec<Op>,
    /// Whether it defines an id that is not paired yet.
    is_free: Vec<bool>,
    /// A hash of its opcode and its literals.
    pub shapes: Vec<u64>,
    /// Hashes of the names and of the decorations of its result, or zero.
    pub names: Vec<u64>,
    pub decorations: Vec<u64>,
    /// A hash of it and of all that it depends on, as of the last time that it was wanted.
    pub deep: Vec<u64>,
    /// The other module's instruction whose result is paired with its own.
    pub partners: Vec<u32>,
    /// The definitions of the ids that it uses, from `operand_starts[it]` on.
    operands: Vec<u32>,
    operand_starts: Vec<u32>,
}

impl<'m> Side<'m> {
    fn new(module: &'m Module<'m>, shown: Vec<u32>, is_first: bool) -> Self {
        let count = module.instruction_count() as usize;
        let mut side = Self {
            module,
            is_first,
            shown,
            ops: module.instructions().map(Inst::op).collect(),
            is_free: module.instructions().map(|inst| inst.result().is_some()).collect(),
            shapes: Vec::with_capacity(count),
            names: vec![0; count],
            decorations: vec![0; count],
            deep: vec![0; count],
            partners: vec![NONE; count],
            operands: Vec::with_capacity(3 * count),
            operand_starts: Vec::with_capacity(count + 1),
        };
        for inst in module.instructions() {
            let start = side.operands.len();
            side.operand_starts.push(start as u32);
            let shape = side.read_operands(inst);
            side.shapes.push(shape);
            let annotations = match inst.op() {
                Op::Name | Op::MemberName => &mut side.names,
                op if op.is_decoration() => &mut side.decorations,
                _ => continue,
            };
            // The order of annotations does not matter, so they are summed.
            if let Some(sum) = side.operands.get(start).and_then(|&target| annotations.get_mut(target as usize)) {
                *sum = sum.wrapping_add(shape);
            }
        }
        side.operand_starts.push(side.operands.len() as u32);
        side
    }

    /// Adds the operands of an instruction, and returns its shape. An id that nothing defines counts as a literal.
    fn read_operands(&mut self, inst: Inst<'_>) -> u64 {
        let term = |index: usize, word: u32| mix(index as u64, u64::from(word) << 32);
        let words = inst.words();
        let mut sum = mix(inst.op().0.into(), 0);
        let mut add_literals = |range: std::ops::Range<usize>| {
            range.for_each(|index| sum = sum.wrapping_add(term(index, words[index])));
        };
        let result = inst.result_word().unwrap_or(0);
        let mut next = 1;
        self.module.for_each_use(inst, |word, id| {
            let definition = self.module.definition(id).map_or(NONE, Inst::index);
            self.operands.push(definition);
            if definition != NONE {
                add_literals(next.max(result + 1).min(word)..word);
                next = word + 1;
            }
        });
        add_literals(next.max(result + 1).min(words.len())..words.len());
        sum
    }

    pub(super) fn op(&self, inst: u32) -> Op {
        self.ops.get(inst as usize).copied().unwrap_or(Op::Nop)
    }

    pub(super) fn operands(&self, inst: u32) -> &[u32] {
        &self.operands[self.operand_starts[inst as usize] as usize..self.operand_starts[inst as usize + 1] as usize]
    }

    /// Whether it defines an id that is not paired yet.
    pub(super) fn is_free(&self, inst: u32) -> bool {
        self.is_free.get(inst as usize) == Some(&true)
    }

    /// A number that is the same in both modules, if the instruction is paired.
    pub(super) fn class(&self, inst: u32) -> Option<u32> {
        let partner = *self.partners.get(inst as usize).filter(|&&partner| partner != NONE)?;
        Some(if self.is_first { inst } else { partner })
    }

    /// Hashes an instruction's shape and operands. `describe` gives the hash of an operand that is not paired.
    pub(super) fn hash(&self, inst: u32, describe: impl Fn(u32) -> u64) -> u64 {
        self.operands(inst).iter().fold(self.shapes[inst as usize], |hash, &operand| {
            let unpaired = || if operand == NONE { 0 } else { describe(operand) };
            mix(hash, self.class(operand).map_or_else(unpaired, |class| u64::from(class) + 1))
        })
    }

    /// The instructions in a range of the module that are compared.
    pub(super) fn shown_in(&self, range: std::ops::Range<u32>) -> &[u32] {
        let [start, end] = [range.start, range.end].map(|bound| self.shown.partition_point(|&inst| inst < bound));
        &self.shown[start..end.max(start)]
    }

    /// The instructions outside functions that are compared.
    pub(super) fn globals(&self) -> Vec<u32> {
        let (mut globals, mut next) = (Vec::new(), 0);
        for function in self.module.functions() {
            globals.extend(self.shown_in(next..function.insts.start));
            next = next.max(function.insts.end);
        }
        globals.extend(self.shown_in(next..NONE));
        globals
    }

    /// Whether a function starts at `inst`. None does at an `OpFunction` that cannot be decoded.
    fn starts_function(&self, inst: u32) -> bool {
        self.op(inst) == Op::Function && !self.function(inst).is_empty()
    }

    /// The instructions of the function that starts at `inst`.
    pub(super) fn function(&self, inst: u32) -> &[u32] {
        let function = self.module.function_containing(inst).map(|index| &self.module.functions()[index]);
        function
            .filter(|function| function.insts.start == inst)
            .map_or(&[], |function| self.shown_in(function.insts.clone()))
    }
}

pub(super) struct Pairing<'m> {
    pub sides: [Side<'m>; 2],
    /// The paired functions whose bodies have not been aligned.
    pub pending_functions: Vec<[u32; 2]>,
}

impl<'m> Pairing<'m> {
    /// Pairs the ids of two modules, of which only the `shown` instructions count.
    pub(super) fn new([first, second]: [&'m Module<'m>; 2], [first_shown, second_shown]: [Vec<u32>; 2]) -> Self {
        let sides = [Side::new(first, first_shown, true), Side::new(second, second_shown, false)];
        let mut pairing = Self { sides, pending_functions: Vec::new() };
        pairing.pair_all();
        pairing
    }

    pub(super) fn are_free(&self, [a, b]: [u32; 2]) -> bool {
        self.sides[0].is_free(a) && self.sides[1].is_free(b)
    }

    /// Pairs the results of two instructions, and says whether both were free.
    pub(super) fn pair(&mut self, [a, b]: [u32; 2]) -> bool {
        let are_functions = [self.sides[0].starts_function(a), self.sides[1].starts_function(b)];
        if !self.are_free([a, b]) || are_functions[0] != are_functions[1] {
            return false;
        }
        for (side, (own, other)) in self.sides.iter_mut().zip([(a, b), (b, a)]) {
            side.partners[own as usize] = other;
            side.is_free[own as usize] = false;
        }
        self.pending_functions.extend(are_functions[0].then_some([a, b]));
        true
    }

    /// The operands in the same places of two instructions.
    pub(super) fn operand_pairs(&self, [a, b]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
        self.sides[0].operands(a).iter().zip(self.sides[1].operands(b)).map(|(&a, &b)| [a, b])
    }

    /// Pairs the free `candidates` whose key only one on each side has. With `in_order`, it pairs all of equal key.
    pub(super) fn pair_by_key(
        &mut self,
        candidates: [&[u32]; 2],
        in_order: bool,
        key: impl Fn(&Side<'_>, u32) -> Option<u64>,
    ) {
        let mut keyed: Vec<(u64, usize, u32)> = Vec::new();
        for (index, (side, candidates)) in self.sides.iter().zip(candidates).enumerate() {
            let free = candidates.iter().copied().filter(|&inst| side.is_free(inst));
            keyed.extend(free.filter_map(|inst| Some((key(side, inst)?, index, inst))));
        }
        keyed.sort_unstable();
        for group in keyed.chunk_by(|a, b| a.0 == b.0).filter(|group| in_order || group.len() == 2) {
            let (firsts, seconds) = group.split_at(group.partition_point(|&(_, side, _)| side == 0));
            firsts.iter().zip(seconds).for_each(|(a, b)| _ = self.pair([a.2, b.2]));
        }
    }
}

/// The candidates with the most votes first.
pub(super) fn by_votes(votes: HashMap<[u32; 2], u32>) -> impl Iterator<Item = [u32; 2]> {
    let mut votes = Vec::from_iter(votes);
    votes.sort_unstable_by_key(|&(pair, count)| (std::cmp::Reverse(count), pair));
    votes.into_iter().map(|(pair, _)| pair)
}
