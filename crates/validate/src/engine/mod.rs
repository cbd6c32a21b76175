//! Walks a module once, and offers each instruction to the rules for its opcode.
//!
//! For each instruction the engine checks its section and the ids that it uses, and then runs the topics' checks. The
//! result of one that fails is poisoned: what uses it is not checked, so one mistake gives one error. Last come the
//! checks of the module as a whole.
//!
//! [`step`] is compiled once for each common opcode. What it calls is `#[inline(always)]`, so that in each copy the
//! opcode's row is a constant and most tests fold away.

mod context;
mod decorations;
mod dispatch;
mod findings;
mod id_traits;
mod ids;
mod sections;
mod stages;
mod uses;
mod variables;

pub(crate) use context::Context;
pub(crate) use decorations::subject;
pub(crate) use dispatch::Topic;
pub(crate) use findings::Phase;
pub(crate) use stages::{EntryDemand, Stages};
pub(crate) use uses::{GlobalUse, Watch};

use crate::prelude::*;
use crate::{Options, topics};
use dispatch::Row;
use sections::Sections;
use spirvkit_core::{Diagnostics, Module, Placement, specialize_for_opcode};

/// The rules that the engine itself enforces.
pub(crate) const TOPIC: Topic = Topic { rules: &[sections::RULES, ids::RULES], ..Topic::EMPTY };

pub(crate) fn run(module: &Module<'_>, options: &Options) -> Diagnostics {
    if !module.faults().is_empty() {
        return module.faults().clone();
    }
    let thinned = module.thinned();
    let mut cx = Context::new(thinned.as_ref().unwrap_or(module), module, options);
    topics::ALL.iter().filter_map(|topic| topic.start).for_each(|start| start(&cx));
    cx.findings.enter(Phase::Instruction);
    let mut sections = Sections::default();
    // The next opcode is loaded early, so that the load overlaps with a mispredicted jump on this one.
    let mut ahead = module.instructions().map(|inst| (inst, inst.op()));
    let mut next = ahead.next();
    while let Some((inst, op)) = std::mem::replace(&mut next, ahead.next()) {
        specialize_for_opcode!(op, |op| step(&mut cx, &mut sections, op, inst));
    }
    if sections.finish(&cx) {
        cx.check_forward_uses();
        cx.findings.enter(Phase::Module);
        topics::ALL.iter().filter_map(|topic| topic.finish).for_each(|finish| finish(&cx));
    } else {
        cx.findings.discard_after(Phase::Instruction);
    }
    cx.take_diagnostics()
}

#[inline(always)]
fn step(cx: &mut Context, sections: &mut Sections, op: Op, inst: Inst) {
    let (row, words) = (Row::of(op), inst.words());
    let placed = sections.admit(cx, inst, row.placement);
    let sound = cx.check_uses(op, inst, words, row.ids);
    let mut passed = placed && sound;
    for check in row.checks {
        let (Some(check), true) = (check, passed) else { break };
        passed = cx.passes(check.function()(cx, inst));
    }
    cx.define(op, inst, words, row.ids, if sound { passed } else { cx.keeps_meaning(inst) });
    if !passed {
        cx.forget_pointer_use(inst);
    }
    if row.placement == Placement::Terminator {
        cx.block = None;
    }
}
