//! Counts the faults of a run, and keeps for each place the report of the lowest invocation.

use super::Monitor;
use crate::batch::Mask;
use crate::machine::Machine;
use crate::memory_model::Class;
use crate::site::SiteId;
use crate::{Finding, Slot, rules};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Diagnostic, Related, Rule, Severity};
use std::collections::BTreeMap;

/// What counting a fault costs, in steps.
const COST: u64 = 8;

/// A rule that some lanes break in one step.
#[derive(Clone, Copy)]
pub(crate) struct Breach<'a> {
    pub rule: &'static Rule,
    pub site: SiteId,
    pub lanes: &'a Mask,
    /// The region that they access, if the step knows one.
    pub region: Option<u32>,
}

impl<'a> Breach<'a> {
    pub(crate) fn new(rule: &'static Rule, site: SiteId, lanes: &'a Mask) -> Self {
        Self { rule, site, lanes, region: None }
    }
}

struct Entry {
    /// The rank of the invocation that the finding tells of.
    rank: u128,
    finding: Finding,
}

/// The faults by their site and their rule's name. Sites are numbered in the order of the inlined code.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<(SiteId, &'static str), Entry>);

impl Tally {
    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, entry)| self.add(key, entry));
    }

    fn add(&mut self, key: (SiteId, &'static str), mut entry: Entry) {
        if let Some(known) = self.0.remove(&key) {
            let count = known.finding.count + entry.finding.count;
            entry = if known.rank <= entry.rank { known } else { entry };
            entry.finding.count = count;
        }
        self.0.insert(key, entry);
    }

    pub(crate) fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.0.into_values().map(|entry| entry.finding)
    }
}

impl Monitor<'_> {
    /// Counts a breach, if it has any lanes. `problem` completes a sentence about the invocation in one of them.
    pub(crate) fn report(&self, machine: &Machine<'_>, breach: Breach<'_>, problem: impl FnOnce(usize) -> String) {
        self.report_with(machine, breach, |lane| (problem(lane), None));
    }

    /// As [`report`](Self::report), where `explain` also gives a related place.
    #[cold]
    pub(crate) fn report_with(
        &self,
        machine: &Machine<'_>,
        Breach { rule, site: site_id, lanes, region }: Breach<'_>,
        explain: impl FnOnce(usize) -> (String, Option<Related>),
    ) {
        let Some((lane, rank)) = machine.stage.lowest(machine.batch, lanes) else { return };
        machine.spend(COST);
        let key = (site_id, rule.name);
        let count = lanes.count() as u64;
        if let Some(known) = self.tally.borrow_mut().0.get_mut(&key).filter(|known| known.rank <= rank) {
            known.finding.count += count;
            return;
        }
        let site = machine.site(site_id);
        let (problem, related) = explain(lane);
        let mut diagnostic: Diagnostic = site.diagnostic(rule, format!("{} {problem}", machine.invocation(lane)));
        diagnostic.related.extend(related);
        let target = site.target.as_ref();
        let slot = region.and_then(|region| machine.directory.slot(region)).or(target.and_then(|target| target.slot));
        let is_vertex_fetch = site.op == Op::Variable;
        let is_protected = is_vertex_fetch
            || matches!(slot, Some(Slot::Descriptor { .. }))
            || site.manner.is_some_and(|manner| manner.class == Class::Image);
        let is_defined = self.watch.is_robust && (is_protected || target.is_none())
            || self.watch.has_robust_images && site.manner.is_some_and(|manner| manner.class == Class::Image);
        if rule == &rules::OUT_OF_BOUNDS && is_defined {
            diagnostic.severity = Severity::Warning;
        }
        let variable = target.and_then(|target| target.variable_name());
        let invocation = Some(machine.stage.id(machine.batch, lane));
        let finding = Finding { diagnostic, count, variable, slot, invocation };
        self.tally.borrow_mut().add(key, Entry { rank, finding });
    }
}
