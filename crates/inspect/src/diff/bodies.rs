//! Pairs the ids in the code of two functions.
//!
//! Each round aligns the two by a token for each instruction, and draws on the aligned pairs in two ways. Variables,
//! labels and declarations have many uses, so they are paired by vote. Values are paired from each aligned instruction
//! back through its operands, last instruction first, since a value's user says more about it than its own line does.

use super::align::common_runs;
use super::declarations::has_identity;
use super::pairing::{NONE, Pairing, Side, by_votes, mix};
use hashbrown::HashMap;
use spirvkit_core::grammar::Op;

/// How much of an instruction its token shows. Each round is looser than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Round {
    /// The whole expression, in runs that are too long to be chance.
    Anchors,
    /// The whole expression.
    Expression,
    /// Itself, and those of its operands that are paired.
    Instruction,
    /// Its opcode, its literals and its type.
    Shape,
}

/// The shortest run that anchors an alignment, and the longest whose length adds to its votes.
const LEAST_ANCHOR: usize = 4;
const MOST_VOTES: usize = 16;
/// How many levels of pointers and arrays are searched for a struct to pair.
const MOST_TYPE_LEVELS: usize = 8;

impl Pairing<'_> {
    pub(super) fn align_pending_functions(&mut self) {
        while let Some(functions) = self.pending_functions.pop() {
            let code = [0, 1].map(|side| self.sides[side].function(functions[side]).to_vec());
            let code = [&code[0][..], &code[1][..]];
            if self.are_in_step(code) {
                code[0].iter().zip(code[1]).for_each(|(&a, &b)| _ = self.pair([a, b]));
                continue;
            }
            self.pair_by_key(code, false, |side, inst| {
                let is_named = side.names[inst as usize] != 0 && is_voted_on(side.op(inst));
                is_named.then(|| mix(side.hash(inst, |_| 0), side.names[inst as usize]))
            });
            let mut aligned = Vec::new();
            for round in [Round::Anchors, Round::Expression, Round::Instruction, Round::Shape] {
                if (0..2).any(|side| code[side].iter().all(|&inst| !self.sides[side].is_free(inst)))
                    && round != Round::Anchors
                {
                    break;
                }
                aligned = self.align(code, round);
                self.pair_by_vote(&aligned);
                aligned.iter().rev().for_each(|&(pair, _)| self.pair_values(pair, round));
            }
            aligned.iter().rev().for_each(|&(pair, _)| self.pair_replaced_operands(pair));
        }
    }

    /// Whether two functions are the same but for their own ids, as most are, so that they need no alignment.
    fn are_in_step(&self, code: [&[u32]; 2]) -> bool {
        let [first, second] = &self.sides;
        let position = |side: usize, inst: u32| {
            // Unless debug information is left out, an instruction's position follows from the first one's.
            let guess = inst.wrapping_sub(*code[side].first()?) as usize;
            if code[side].get(guess) == Some(&inst) { Some(guess) } else { code[side].binary_search(&inst).ok() }
        };
        let are_alike = |[a, b]: [u32; 2]| {
            first.partners.get(a as usize) == Some(&b) || position(0, a).is_some_and(|it| position(1, b) == Some(it))
        };
        code[0].len() == code[1].len()
            && code[0].iter().zip(code[1]).all(|(&a, &b)| {
                first.shapes[a as usize] == second.shapes[b as usize]
                    && first.names[a as usize] == second.names[b as usize]
                    && self.operand_pairs([a, b]).all(are_alike)
            })
    }

    /// The aligned instructions, each pair with the weight of its votes.
    fn align(&mut self, code: [&[u32]; 2], round: Round) -> Vec<([u32; 2], u32)> {
        let tokens = [0, 1].map(|side| self.sides[side].tokens(code[side], round));
        let least = if round == Round::Anchors { LEAST_ANCHOR } else { 1 };
        let runs = common_runs(&tokens).into_iter().filter(|run| run.length >= least);
        let pairs = runs.flat_map(|run| {
            let weight = run.length.min(MOST_VOTES) as u32;
            (0..run.length).map(move |offset| ([0, 1].map(|side| code[side][run.starts[side] + offset]), weight))
        });
        pairs.collect()
    }

    fn pair_by_vote(&mut self, aligned: &[([u32; 2], u32)]) {
        let mut votes: HashMap<[u32; 2], u32> = HashMap::new();
        for &(pair, weight) in aligned {
            // Where a variable is declared says little, since their order follows the first use of each.
            let own_weight = if self.sides[0].op(pair[0]).is_variable() { 1 } else { weight };
            let candidates =
                self.operand_pairs(pair).map(|operands| (operands, 2 * weight)).chain([(pair, own_weight)]);
            for (candidate, weight) in candidates.filter(|&(candidate, _)| self.are_free(candidate)) {
                let op = self.sides[0].op(candidate[0]);
                let is_global = op.is_extended() && self.sides[0].module.function_containing(candidate[0]).is_none();
                if op == self.sides[1].op(candidate[1]) && (is_voted_on(op) || is_global) {
                    let count = votes.entry(candidate).or_default();
                    *count = count.saturating_add(weight);
                }
            }
        }
        for candidate in by_votes(votes) {
            let op = self.sides[0].op(candidate[0]);
            if op.is_type() || op.is_constant_or_undef() || op == Op::String {
                self.pair_declarations(candidate);
            } else if self.have_one_type(candidate)
                || op != Op::Variable
                || self.sides[0].module.function_containing(candidate[0]).is_none()
            {
                self.pair(candidate);
                self.operand_pairs(candidate)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|operands| self.pair_declarations(operands));
            }
        }
    }

    /// Pairs two types or constants that are used alike, if they are equal. Failing that, it pairs the structs inside.
    fn pair_declarations(&mut self, mut candidate: [u32; 2]) {
        for _ in 0..MOST_TYPE_LEVELS {
            let op = self.sides[0].op(candidate[0]);
            if !self.are_free(candidate) || op != self.sides[1].op(candidate[1]) {
                return;
            }
            if has_identity(op)
                || self.sides[0].deep[candidate[0] as usize] == self.sides[1].deep[candidate[1] as usize]
            {
                self.pair(candidate);
            }
            candidate = self.operand_pairs(candidate).next().filter(|_| op.is_type()).unwrap_or([NONE; 2]);
        }
    }

    /// Pairs the results of two aligned instructions, and their operands as far back as the round finds them alike.
    fn pair_values(&mut self, aligned: [u32; 2], round: Round) {
        let has_result = self.sides[0].module.inst(aligned[0]).result().is_some();
        let is_value = !is_voted_on(self.sides[0].op(aligned[0]));
        if has_result && !(is_value && self.pair(aligned)) && self.sides[0].partners[aligned[0] as usize] != aligned[1]
        {
            return;
        }
        let mut pending = Vec::from_iter(self.operand_pairs(aligned));
        while let Some(pair) = pending.pop() {
            let hashes =
                self.sides.each_ref().map(|side| if round <= Round::Expression { &side.deep } else { &side.shapes });
            let is_alike = |[a, b]: [u32; 2]| hashes[0][a as usize] == hashes[1][b as usize];
            if self.are_free_values(pair) && is_alike(pair) && self.have_one_type(pair) && self.pair(pair) {
                pending.extend(self.operand_pairs(pair));
            }
        }
    }

    /// Pairs values that different operations compute, where pairing them leaves their user unchanged.
    fn pair_replaced_operands(&mut self, aligned: [u32; 2]) {
        for pair in Vec::from_iter(self.operand_pairs(aligned)) {
            if self.are_free_values(pair) && self.have_one_type(pair) {
                self.pair(pair);
            }
        }
    }

    fn are_free_values(&self, pair: [u32; 2]) -> bool {
        self.are_free(pair) && self.sides.iter().zip(pair).all(|(side, inst)| !is_voted_on(side.op(inst)))
    }

    fn have_one_type(&self, pair: [u32; 2]) -> bool {
        let [a, b] = [0, 1].map(|side| self.sides[side].type_key(pair[side]));
        a == b
    }
}

/// Whether such an instruction defines something other than a computed value.
fn is_voted_on(op: Op) -> bool {
    let is_declaration = op.is_type() || op.is_constant_or_undef() || op.is_variable();
    is_declaration || matches!(op, Op::Label | Op::Function | Op::FunctionParameter | Op::String | Op::ExtInstImport)
}

impl Side<'_> {
    /// A hash of an instruction's result type that is the same in both modules.
    fn type_key(&self, inst: u32) -> u64 {
        let ty = self.module.inst(inst).result_type().and_then(|_| self.operands(inst).first().copied());
        ty.filter(|&ty| ty != NONE).map_or(0, |ty| self.class(ty).map_or(self.shapes[ty as usize], u64::from))
    }

    fn tokens(&mut self, code: &[u32], round: Round) -> Vec<u64> {
        let mut tokens = Vec::with_capacity(code.len());
        for &inst in code {
            let token = match (self.class(inst), round) {
                (Some(class), _) => u64::from(class),
                (None, Round::Anchors | Round::Expression) => {
                    let is_described =
                        |operand| operand < inst && !matches!(self.op(operand), Op::Label | Op::Function);
                    let hash = self.hash(inst, |it| if is_described(it) { self.deep[it as usize] } else { 0 });
                    self.deep[inst as usize] = mix(hash, self.names[inst as usize]);
                    self.deep[inst as usize]
                }
                (None, Round::Instruction) => self.hash(inst, |_| 0),
                (None, Round::Shape) => mix(self.shapes[inst as usize], self.type_key(inst)),
            };
            tokens.push(token);
        }
        tokens
    }
}
