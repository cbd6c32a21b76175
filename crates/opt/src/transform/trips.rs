//! Finds how often a loop runs, by evaluating the instructions that decide it on constants, trip by trip.

use super::simplify::fold::{fold_scalar, is_scalar_operation};
use crate::ir::{Block, BlockId, Class, Flow, Ir, Table, Value, Values};
use spirvkit_core::flow::Merge;
use spirvkit_core::grammar::Op;

/// How many instructions may take part in deciding.
const MOST_DECIDING: usize = 32;

/// How many exits of one loop are tried.
const MOST_EXITS: usize = 4;

/// The blocks that make a loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    pub header: BlockId,
    pub continue_target: BlockId,
    /// The block with the back edge.
    pub latch: BlockId,
    pub merge: BlockId,
}

/// How a loop ends at the latest.
#[derive(Clone, Debug)]
pub(super) struct Trips {
    /// How often the header runs.
    pub count: usize,
    /// The block whose branch leaves in the last trip and stays in the others. None if the back edge is never taken.
    pub exit: Option<BlockId>,
    /// The phis of the header that are constants in each trip.
    pub counters: Values,
}

impl Loop {
    pub(super) fn at(flow: &Flow, header: BlockId) -> Option<Self> {
        let Merge::Loop { merge, continue_target } = flow.merge(header)? else { return None };
        let latch = flow.predecessors(header).last().copied().filter(|&latch| latch >= header)?;
        Some(Self { header, continue_target, latch, merge })
    }

    /// The trips of the loop, if they are known and are at most `most`. `homes` has the block of each instruction.
    pub(super) fn trips(
        &self,
        ir: &Ir<'_>,
        blocks: &[Block],
        flow: &Flow,
        homes: &Table<BlockId>,
        most: usize,
    ) -> Option<Trips> {
        if !flow.is_reachable(self.latch) {
            return Some(Trips { count: 1, exit: None, counters: Values::new() });
        }
        let runs_each_trip = |&&exit: &&BlockId| exit < self.merge && flow.dominates(exit, self.latch);
        let exits = flow.predecessors(self.merge).iter().filter(runs_each_trip).take(MOST_EXITS);
        let evaluator = |&exit: &BlockId| {
            let branch = blocks[exit as usize].terminator;
            let (Op::BranchConditional, &[condition, accept, _]) = (ir.op(branch), ir.args(branch)) else {
                return None;
            };
            let mut evaluator =
                Evaluator { ir, homes, header: self.header, steps: Values::new(), counters: Values::new() };
            evaluator.include(condition)?;
            let count = evaluator.run(condition, ir.block_of(accept) == self.merge, most)?;
            Some(Trips { count, exit: Some(exit), counters: evaluator.counters })
        };
        exits.filter_map(evaluator).min_by_key(|trips| trips.count)
    }
}

/// The instructions that decide one exit.
struct Evaluator<'a> {
    ir: &'a Ir<'a>,
    homes: &'a Table<BlockId>,
    header: BlockId,
    counters: Values,
    /// The other instructions, each after its operands.
    steps: Values,
}

impl Evaluator<'_> {
    /// Adds `value` and what it depends on, if all of that can be evaluated.
    fn include(&mut self, value: Value) -> Option<()> {
        let mut pending = vec![(value, false)];
        let mut visits = 0..8 * MOST_DECIDING;
        while let Some((value, has_operands)) = pending.pop() {
            visits.next()?;
            if self.ir.scalar_bits(value).is_some() || self.steps.contains(&value) || self.counters.contains(&value) {
                continue;
            }
            if self.ir[value].class == Class::Phi && self.homes.get(value) == Some(self.header) {
                let &[_entering, [next, _]] = self.ir.incoming(value) else { return None };
                self.counters.push(value);
                pending.insert(0, (next, false));
            } else if has_operands {
                self.steps.push(value);
            } else if is_scalar_operation(self.ir, value) && self.steps.len() < MOST_DECIDING {
                pending.push((value, true));
                pending.extend(self.ir.args(value).iter().map(|&arg| (arg, false)));
            } else {
                return None;
            }
        }
        Some(())
    }

    /// The number of the trip in which `condition` is first `leaves_if`.
    fn run(&self, condition: Value, leaves_if: bool, most: usize) -> Option<usize> {
        let ir = self.ir;
        let mut known: Vec<(Value, Option<u64>)> =
            self.counters.iter().map(|&phi| (phi, ir.scalar_bits(ir.first_arg(phi)))).collect();
        let bits = |known: &[(Value, Option<u64>)], value| {
            ir.scalar_bits(value).or_else(|| known.iter().find(|it| it.0 == value)?.1)
        };
        for trip in 1..=most {
            for &step in &self.steps {
                known.push((step, fold_scalar(ir, step, |arg| bits(&known, arg))));
            }
            if (bits(&known, condition)? != 0) == leaves_if {
                return Some(trip);
            }
            known = self.counters.iter().map(|&phi| (phi, bits(&known, ir.incoming(phi)[1][0]))).collect();
        }
        None
    }
}
