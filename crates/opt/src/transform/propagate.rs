//! Conditional constant propagation (Wegman and Zadeck, 1991), for the phis of loops.
//!
//! The simplifier must assume that a back edge brings anything. This analysis is optimistic instead: it assumes that a
//! phi keeps its first value and that a branch goes one way until it sees otherwise, and sweeps until nothing changes.
//! So it finds a flag that is only set under a condition which the flag itself rules out.

use super::Context;
use super::dead_branches::only_target;
use super::simplify::fold::fold_scalar;
use crate::ir::{BlockId, Class, Flow, Function, Ir, Table, Value};

/// How many sweeps the analysis may take. If it needs more, nothing is changed.
const MOST_SWEEPS: usize = 8;

/// The edges that a block may be left by.
#[derive(Clone, Copy, PartialEq)]
enum Leaves {
    /// It has not been found to run.
    Never,
    OnlyTo(BlockId),
    Anyhow,
}

struct Propagator<'a> {
    ir: &'a Ir<'a>,
    flow: &'a Flow,
    /// For each value that is a constant so far, one more than the position of its bits in `constants`. It is zero
    /// for one that varies.
    states: &'a mut Table<u32>,
    constants: Vec<(Value, u64)>,
    leaves: Vec<Leaves>,
    /// Whether an assumption about a back edge may have been disproved in this sweep.
    has_changed: bool,
}

/// Replaces the phis of loops that are always one constant.
pub(crate) fn propagate_constants(cx: &mut Context<'_>) -> bool {
    propagate(cx, false)
}

/// As `spirv-opt --ccp`, this also declares every constant that the analysis meets, those that it assumes for a loop's
/// first trip included, and leaves it to a later pass to remove the unused ones.
pub(crate) fn propagate_and_declare(cx: &mut Context<'_>) -> bool {
    propagate(cx, true)
}

fn propagate(cx: &mut Context<'_>, declares_all: bool) -> bool {
    let Context { ir, function, flow, scratch } = cx;
    let headers = || flow.blocks().filter(|&block| flow.predecessors(block).last().is_some_and(|&last| last >= block));
    let phis = || headers().flat_map(|header| &function.blocks[header as usize].phis);
    if !(declares_all || flow.has_loops && phis().any(|&phi| may_be_constant(ir, phi))) {
        return false;
    }
    let leaves = vec![Leaves::Never; flow.blocks().len()];
    let mut propagator =
        Propagator { ir, flow, states: scratch.numbers.cleared(), constants: Vec::new(), leaves, has_changed: false };
    if (0..MOST_SWEEPS).all(|_| propagator.sweep(function)) {
        return false;
    }
    let found: Vec<(Value, u64)> = phis().filter_map(|&phi| Some((phi, propagator.bits(phi)?))).collect();
    let declared = if declares_all { propagator.constants } else { Vec::new() };
    for &(value, bits) in &declared {
        let constant = ir.scalar_constant(ir[value].ty, bits);
        ir.declared.push(constant);
    }
    for &(phi, bits) in &found {
        let constant = ir.scalar_constant(ir[phi].ty, bits);
        ir.replace(phi, constant);
    }
    headers().for_each(|header| function.blocks[header as usize].phis.retain(|&phi| !ir.is_replaced(phi)));
    ir.resolve_all(function);
    !found.is_empty() || !declared.is_empty()
}

/// A quick test, which rules out the usual counters and sums.
fn may_be_constant(ir: &Ir<'_>, phi: Value) -> bool {
    let (&[[first, _], ..], &[.., [next, _]]) = (ir.incoming(phi), ir.incoming(phi)) else { return false };
    let Some(bits) = ir.scalar_bits(first) else { return false };
    let is_open = |&arg: &Value| arg != phi && ir[arg].class != Class::Constant;
    match ir[next].class {
        Class::Phi => true,
        Class::Pure if ir.args(next).iter().any(is_open) => true,
        _ => fold_scalar(ir, next, |arg| ir.scalar_bits(arg).or(Some(bits))) == Some(bits),
    }
}

impl Propagator<'_> {
    fn bits(&self, value: Value) -> Option<u64> {
        self.ir.scalar_bits(value).or_else(|| Some(self.constants[self.states.at(value).checked_sub(1)? as usize].1))
    }

    /// Lowers the state of `value`: from unseen to a constant, or from there to varying.
    fn meet(&mut self, value: Value, bits: Option<u64>) {
        let state = match (self.states.get(value), bits) {
            (None, Some(bits)) => {
                self.constants.push((value, bits));
                self.constants.len() as u32
            }
            (Some(0), _) => return,
            (Some(_), _) if self.bits(value) == bits => return,
            _ => 0,
        };
        self.states.set(value, state);
        self.has_changed = true;
    }

    fn is_taken(&self, source: BlockId, target: BlockId) -> bool {
        [Leaves::Anyhow, Leaves::OnlyTo(target)].contains(&self.leaves[source as usize])
    }

    /// Returns whether anything has changed.
    fn sweep(&mut self, function: &Function) -> bool {
        let ir = self.ir;
        for (position, block) in self.flow.blocks().zip(&function.blocks) {
            let sources = self.flow.predecessors(position);
            if position != 0 && !sources.iter().any(|&source| self.is_taken(source, position)) {
                continue;
            }
            for &phi in &block.phis {
                for (&[value, _], &source) in ir.incoming(phi).iter().zip(sources) {
                    if self.is_taken(source, position) {
                        self.meet(phi, self.bits(value));
                    }
                }
            }
            for &inst in &block.body {
                if self.states.get(inst) != Some(0) {
                    self.meet(inst, fold_scalar(ir, inst, |arg| self.bits(arg)));
                }
            }
            let only = only_target(ir, block.terminator, self.bits(ir.first_arg(block.terminator)));
            let leaves = only.map_or(Leaves::Anyhow, |label| Leaves::OnlyTo(ir.block_of(label)));
            self.has_changed |= std::mem::replace(&mut self.leaves[position as usize], leaves) != leaves;
        }
        std::mem::take(&mut self.has_changed)
    }
}
