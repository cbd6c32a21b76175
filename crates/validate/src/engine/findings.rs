//! Collects faults, and puts the most basic first.

use crate::Options;
use crate::prelude::*;
use spirvkit_core::{Diagnostic, Diagnostics, RuleLevel, Severity};
use std::cell::{Cell, RefCell};

/// How basic a fault is. Fixing one from an early phase may well make later ones go away.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// The header, sections, ids and capabilities.
    Structure,
    Instruction,
    Module,
    /// What is wrong only for the entry points that reach it.
    Stage,
}

pub(super) struct Findings {
    phase: Cell<Phase>,
    kept: RefCell<Vec<(Phase, Diagnostic)>>,
    omitted: Cell<usize>,
    most: usize,
}

impl Findings {
    pub(super) fn new(options: &Options) -> Self {
        let most = options.max_diagnostics.max(1);
        Self { phase: Cell::new(Phase::Structure), kept: RefCell::default(), omitted: Cell::new(0), most }
    }

    pub(super) fn enter(&self, phase: Phase) {
        self.phase.set(phase);
    }

    pub(super) fn discard_after(&self, last: Phase) {
        self.kept.borrow_mut().retain(|(phase, _)| *phase <= last);
    }

    fn add(&self, phase: Phase, diagnostic: Diagnostic) {
        let mut kept = self.kept.borrow_mut();
        // Several entry points can share one mistake.
        if kept.last().is_some_and(|(_, last)| last.place == diagnostic.place && *last == diagnostic) {
            return;
        }
        kept.push((phase, diagnostic));
        if kept.len() / 2 > self.most {
            self.trim(&mut kept);
        }
    }

    fn trim(&self, kept: &mut Vec<(Phase, Diagnostic)>) {
        kept.sort_by_key(|(phase, diagnostic)| (diagnostic.severity, *phase));
        self.omitted.update(|omitted| omitted + kept.len().saturating_sub(self.most));
        kept.truncate(self.most);
    }
}

impl Context<'_> {
    /// Reports the fault of `check` if it has one, and says whether it had none.
    #[inline]
    pub(crate) fn passes(&self, check: Check) -> bool {
        check.map_err(|fault| self.report(fault)).is_ok()
    }

    /// Reports a fault and goes on. A rule that may be only a warning must be reported with this and not returned as an
    /// error, which would poison the result and skip the remaining checks.
    #[cold]
    #[inline(never)]
    pub(crate) fn report(&self, fault: Fault) {
        self.report_in(self.findings.phase.get(), fault);
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn report_in(&self, phase: Phase, fault: Fault) {
        let Fault(mut diagnostic) = fault;
        if diagnostic.rule.level == RuleLevel::Strict && self.options.like_spirv_val {
            diagnostic.severity = Severity::Warning;
        }
        if !self.is_vulkan() {
            diagnostic.vuid = None;
        }
        self.findings.add(phase, *diagnostic);
    }

    /// The diagnostics that were kept.
    pub(super) fn take_diagnostics(&self) -> Diagnostics {
        let mut kept = self.findings.kept.take();
        self.findings.trim(&mut kept);
        let list = kept.into_iter().map(|(_, diagnostic)| self.with_operand_definition(diagnostic)).collect();
        Diagnostics { list, omitted: self.findings.omitted.get() }
    }

    #[cold]
    fn with_operand_definition(&self, diagnostic: Diagnostic) -> Diagnostic {
        let Some(Place { instruction, word: Some(word), .. }) = diagnostic.place else { return diagnostic };
        let Some(used) = self.used_at(self.inst(instruction), word.into()) else { return diagnostic };
        let definition = self.def(used);
        if diagnostic.related.iter().any(|related| related.place.instruction == definition.index()) {
            return diagnostic;
        }
        *Fault(Box::new(diagnostic)).related(definition, format_args!("{used} is defined here")).0
    }
}
