//! Subgroup instructions, as formulas on ballots, scans and shuffles.

use super::numbers::{WORD, word_count};
use super::{Lowered, Lowering, Number};
use crate::code::{Effect, Value};
use crate::monitor::Cause;
use crate::operations::{Ballot, Combine, Function, Scan, Shuffle};
use crate::shown::Shown;
use spirvkit_core::arithmetic::{Calculator, Format, glsl_scalar};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{BuiltIn, GroupOperation, Op, Scope, word};
use spirvkit_core::{Id, Inst};

/// The word of the first operand of an instruction that has no scope.
const WITHOUT_SCOPE: usize = word::FIRST_OPERAND;
/// The word of the first operand after an instruction's scope.
const AFTER_SCOPE: usize = word::GroupNonUniformElect::EXECUTION + 1;

/// The function that an arithmetic instruction applies, and its identity.
fn combination(op: Op, format: Format) -> Option<(Function, u64)> {
    let core = |op| Function::Core(op, format, format);
    let glsl = |op| Function::Glsl(op, format);
    let (ones, sign) = (Number::wrap(format, u64::MAX), 1 << (format.width() - 1));
    Some(match op {
        Op::GroupNonUniformIAdd => (core(Op::IAdd), 0),
        Op::GroupNonUniformFAdd => (core(Op::FAdd), 0),
        Op::GroupNonUniformIMul => (core(Op::IMul), 1),
        Op::GroupNonUniformFMul => (core(Op::FMul), format.float_bits(1.0)),
        Op::GroupNonUniformSMin => (glsl(Glsl::SMin), sign - 1),
        Op::GroupNonUniformUMin => (glsl(Glsl::UMin), ones),
        Op::GroupNonUniformFMin => (glsl(Glsl::FMin), format.float_bits(f64::INFINITY)),
        Op::GroupNonUniformSMax => (glsl(Glsl::SMax), sign),
        Op::GroupNonUniformUMax => (glsl(Glsl::UMax), 0),
        Op::GroupNonUniformFMax => (glsl(Glsl::FMax), format.float_bits(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd => (core(Op::BitwiseAnd), ones),
        Op::GroupNonUniformBitwiseOr => (core(Op::BitwiseOr), 0),
        Op::GroupNonUniformBitwiseXor => (core(Op::BitwiseXor), 0),
        Op::GroupNonUniformLogicalAnd => (core(Op::LogicalAnd), 1),
        Op::GroupNonUniformLogicalOr => (core(Op::LogicalOr), 0),
        Op::GroupNonUniformLogicalXor => (core(Op::LogicalNotEqual), 0),
        _ => return None,
    })
}

impl<'m> Lowering<'m> {
    pub(super) fn subgroup(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        // The older instructions are the newer ones without a scope.
        let (op, first) = match inst.op() {
            Op::SubgroupBallotKHR => (Op::GroupNonUniformBallot, WITHOUT_SCOPE),
            Op::SubgroupFirstInvocationKHR => (Op::GroupNonUniformBroadcastFirst, WITHOUT_SCOPE),
            Op::SubgroupAllKHR => (Op::GroupNonUniformAll, WITHOUT_SCOPE),
            Op::SubgroupAnyKHR => (Op::GroupNonUniformAny, WITHOUT_SCOPE),
            Op::SubgroupAllEqualKHR => (Op::GroupNonUniformAllEqual, WITHOUT_SCOPE),
            Op::SubgroupReadInvocationKHR => (Op::GroupNonUniformBroadcast, WITHOUT_SCOPE),
            op @ (Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR) => (op, WITHOUT_SCOPE),
            op @ Op::GroupNonUniformRotateKHR => (op, AFTER_SCOPE),
            op if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) => (op, AFTER_SCOPE),
            _ => return Ok(false),
        };
        if first == AFTER_SCOPE
            && self.constants.bits(inst.id(word::GroupNonUniformElect::EXECUTION)) != Some(Scope::Subgroup.0.into())
        {
            return self.unsupported(format_args!("`{op}` in a scope other than `Subgroup`"));
        }
        self.needs.uses_subgroups = true;
        let words = if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) {
            let cluster = self.cluster(inst.get(word::GroupNonUniformIAdd::CLUSTER_SIZE).map(Id))?;
            self.scan(
                op,
                GroupOperation(inst.word(word::GroupNonUniformIAdd::OPERATION)),
                cluster,
                inst.id(word::GroupNonUniformIAdd::VALUE),
            )?
        } else if let Some(source) = self.source_lane(op, inst, first + 1)? {
            let value = self.words(inst.id(first))?;
            self.shuffle(source, &value)
        } else {
            self.vote(op, inst, first)?
        };
        let words = self.undefined_past_subgroup(op, words);
        self.define(words).map(|()| true)
    }

    /// The result of `op`, which is undefined if its cluster is larger than the subgroup. That is no reason to refuse
    /// the shader, which may have the instruction in a branch for other devices.
    fn undefined_past_subgroup(&mut self, op: Op, words: Vec<Value>) -> Vec<Value> {
        let has_cluster = op == Op::GroupNonUniformRotateKHR || combination(op, WORD).is_some();
        let cluster = self
            .inst
            .get(word::GroupNonUniformIAdd::CLUSTER_SIZE)
            .filter(|_| has_cluster)
            .and_then(|size| self.constants.size(Id(size)));
        let Some(cluster) = cluster.filter(|&it| self.options.checked && it > self.options.subgroup_size.into()) else {
            return words;
        };
        let always = self.integer(Format::Bool, 1);
        let sizes = [cluster, self.options.subgroup_size.into()].map(|size| self.integer(WORD, size));
        let cause = Cause::Arithmetic(
            "has a cluster that is larger than the subgroup",
            Shown { format: WORD, is_signed: false },
        );
        words.into_iter().map(|word| self.mark(Number::word(word), always, cause, &sizes).low()).collect()
    }

    fn cluster(&self, size: Option<Id>) -> Lowered<u32> {
        let subgroup = self.options.subgroup_size;
        match size.map_or(Some(subgroup.into()), |size| self.constants.size(size)) {
            Some(size) if size.is_power_of_two() => Ok(size.min(subgroup.into()) as u32),
            _ => self.unsupported("a cluster that is not a power of two"),
        }
    }

    fn scan(&mut self, op: Op, operation: GroupOperation, cluster: u32, value: Id) -> Lowered<Vec<Value>> {
        if operation > GroupOperation::ClusteredReduce {
            return self.unsupported(format_args!("the group operation `{operation}`"));
        }
        let mut results = Vec::new();
        for number in self.numbers(value)? {
            let orders_halves =
                matches!(op, Op::GroupNonUniformFMin | Op::GroupNonUniformFMax) && number.format.width() == 16;
            let wide = if orders_halves { self.convert(Op::FConvert, number, Format::Float(32)) } else { number };
            let controlled = |(function, identity)| Some((Combine::of(function, self.float_controls)?, identity));
            let Some((combine, identity)) = combination(op, wide.format).and_then(controlled) else {
                return self.unsupported(format_args!("`{op}` on these types"));
            };
            let scan = Scan { combine, identity, operation, cluster: cluster as usize };
            let result =
                Number::new(wide.format, &self.operation(scan, Effect::Reads, wide.words(), word_count(wide.format)));
            results.push(self.convert(Op::FConvert, result, number.format));
        }
        Ok(Number::flatten(results))
    }

    pub(super) fn shuffle(&mut self, source: Number, value: &[Value]) -> Vec<Value> {
        self.operation(Shuffle, Effect::Reads, &[source.words(), value].concat(), value.len())
    }

    /// The invocation that each takes its value from, if `op` is a kind of shuffle whose operand is at `position`.
    fn source_lane(&mut self, op: Op, inst: Inst<'m>, position: usize) -> Lowered<Option<Number>> {
        let combine = match op {
            Op::GroupNonUniformBroadcastFirst => return Ok(Some(self.first_lane())),
            Op::GroupNonUniformShuffleXor | Op::GroupNonUniformQuadSwap => Op::BitwiseXor,
            Op::GroupNonUniformShuffleUp => Op::ISub,
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR | Op::GroupNonUniformQuadBroadcast => {
                Op::IAdd
            }
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => Op::Nop,
            _ => return Ok(None),
        };
        let (operand, lane) = (self.number(inst.id(position))?, self.subgroup_lane());
        let operand = self.saturated_word(operand);
        let pair = match op {
            _ if combine == Op::Nop => return Ok(Some(operand)),
            Op::GroupNonUniformQuadSwap => [lane, self.apply_constant(Op::IAdd, operand, 1)],
            Op::GroupNonUniformQuadBroadcast => [self.apply_constant(Op::BitwiseAnd, lane, !3), operand],
            Op::GroupNonUniformRotateKHR => {
                let within = u64::from(self.cluster(inst.get(position + 1).map(Id))?) - 1;
                let moved = self.apply(Op::IAdd, &[lane, operand]);
                [self.apply_constant(Op::BitwiseAnd, lane, !within), self.apply_constant(Op::BitwiseAnd, moved, within)]
            }
            _ => [lane, operand],
        };
        Ok(Some(self.apply(combine, &pair)))
    }

    /// As many words as the subgroup has bits for.
    fn ballot(&mut self, predicate: Number) -> Vec<Number> {
        let words = self.options.subgroup_size.div_ceil(32) as usize;
        self.operation(Ballot, Effect::Reads, predicate.words(), words).into_iter().map(Number::word).collect()
    }

    fn first_lane(&mut self) -> Number {
        let yes = self.integer(Format::Bool, 1);
        let active = self.ballot(yes);
        self.find_bit(&active, false)
    }

    /// The position of the lowest or the highest bit of a ballot.
    fn find_bit(&mut self, ballot: &[Number], is_highest: bool) -> Number {
        let mut words: Vec<_> = ballot.iter().copied().zip((0..).step_by(32)).collect();
        if !is_highest {
            words.reverse();
        }
        let undefined = Number::word(self.undefined());
        words.into_iter().fold(undefined, |found, (word, start)| {
            let within = glsl_scalar(self, if is_highest { Glsl::FindUMsb } else { Glsl::FindILsb }, &[word]);
            let position = self.apply_constant(Op::IAdd, within, start);
            let has_any = self.compare_constant(Op::INotEqual, word, 0);
            self.select(has_any, position, found)
        })
    }

    fn any(&mut self, predicate: Number) -> Number {
        let ballot = self.ballot(predicate);
        let bits = self.reduce(Op::BitwiseOr, &ballot);
        self.compare_constant(Op::INotEqual, bits, 0)
    }

    /// The words of the ballot `id` that the subgroup has bits in, with only the bits of the mask `built_in`.
    fn masked(&mut self, id: Id, built_in: BuiltIn) -> Lowered<Vec<Number>> {
        let words = self.numbers(id)?.into_iter().zip(0..self.options.subgroup_size.div_ceil(32));
        let mask = |(word, index)| {
            let mask = self.subgroup_mask(built_in, index);
            self.apply(Op::BitwiseAnd, &[word, mask])
        };
        Ok(words.map(mask).collect())
    }

    /// The instructions that make or read a ballot. Their operands start at word `first`.
    fn vote(&mut self, op: Op, inst: Inst<'m>, first: usize) -> Lowered<Vec<Value>> {
        let (value, whole) = (inst.id(first), BuiltIn::SubgroupSize);
        let result = match op {
            Op::GroupNonUniformElect => {
                let (lane, first) = (self.subgroup_lane(), self.first_lane());
                self.compare(Op::IEqual, lane, first)
            }
            Op::GroupNonUniformAny => self.number(value).map(|predicate| self.any(predicate))?,
            Op::GroupNonUniformAll | Op::GroupNonUniformAllEqual => {
                let dissents = if op == Op::GroupNonUniformAll {
                    self.number(value).map(|predicate| self.apply(Op::LogicalNot, &[predicate]))?
                } else {
                    self.differs_from_first(value)?
                };
                let any = self.any(dissents);
                self.apply(Op::LogicalNot, &[any])
            }
            Op::GroupNonUniformQuadAllKHR => {
                return self.scan(Op::GroupNonUniformLogicalAnd, GroupOperation::Reduce, 4, value);
            }
            Op::GroupNonUniformQuadAnyKHR => {
                return self.scan(Op::GroupNonUniformLogicalOr, GroupOperation::Reduce, 4, value);
            }
            Op::GroupNonUniformBallot => {
                let mut words = Number::flatten(self.number(value).map(|predicate| self.ballot(predicate))?);
                words.resize(4, self.code.constant(0));
                return Ok(words);
            }
            Op::GroupNonUniformInverseBallot => {
                let own = self.masked(value, BuiltIn::SubgroupEqMask)?;
                let bits = self.reduce(Op::BitwiseOr, &own);
                self.compare_constant(Op::INotEqual, bits, 0)
            }
            Op::GroupNonUniformBallotBitExtract => {
                let (words, index) = (self.numbers(value)?, self.index(inst.id(first + 1))?);
                let which = self.apply_constant(Op::UDiv, index, 32);
                let word = self.choose(&words, which);
                let shift = self.apply_constant(Op::UMod, index, 32);
                let shifted = self.apply(Op::ShiftRightLogical, &[word, shift]);
                let bit = self.apply_constant(Op::BitwiseAnd, shifted, 1).cast(Format::Bool);
                self.within(bit, index, self.options.subgroup_size)
            }
            Op::GroupNonUniformBallotBitCount => {
                let mask = match GroupOperation(inst.word(first)) {
                    GroupOperation::InclusiveScan => BuiltIn::SubgroupLeMask,
                    GroupOperation::ExclusiveScan => BuiltIn::SubgroupLtMask,
                    _ => whole,
                };
                let words = self.masked(inst.id(first + 1), mask)?;
                let counts: Vec<_> = words.into_iter().map(|word| self.apply(Op::BitCount, &[word])).collect();
                self.reduce(Op::IAdd, &counts)
            }
            _ => {
                let words = self.masked(value, whole)?;
                self.find_bit(&words, op == Op::GroupNonUniformBallotFindMSB)
            }
        };
        let result = if result.format == WORD {
            self.convert(Op::UConvert, result, self.format(inst.id(word::RESULT_TYPE))?)
        } else {
            result
        };
        Ok(result.words().to_vec())
    }

    fn differs_from_first(&mut self, value: Id) -> Lowered<Number> {
        let (numbers, source) = (self.numbers(value)?, self.first_lane());
        let differs = |number: Number| {
            let first = Number::new(number.format, &self.shuffle(source, number.words()));
            let op = match number.format {
                Format::Bool => Op::LogicalNotEqual,
                Format::Int(_) => Op::INotEqual,
                Format::Float(_) => Op::FUnordNotEqual,
            };
            self.compare(op, number, first)
        };
        let differences: Vec<_> = numbers.into_iter().map(differs).collect();
        Ok(self.reduce(Op::LogicalOr, &differences))
    }
}
