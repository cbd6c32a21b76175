//! The two steps of a ray query that are not formulas.

use super::Operation;
use crate::batch::NO_REGION;
use crate::machine::{Machine, Step};
use crate::monitor::{Breach, Monitor};
use crate::rays::Query;
use crate::rules;

/// Takes the words of a [`Query`], and gives its words at the next candidate and then whether there is one.
pub(crate) struct Proceed;

impl Operation for Proceed {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let inputs: Vec<_> = step.inputs.iter().map(|&input| machine.registers.row(input)).collect();
        let outputs: Vec<_> = step.outputs.iter().map(|&output| machine.registers.output(output, false)).collect();
        let mut visited = 0;
        for lane in machine.active.lanes() {
            let mut rows = inputs.iter();
            let mut query = Query::from_words(|| rows.next().map_or(0, |row| row.get(lane)));
            let has_candidate = query.proceed(machine.region(query.structure[1]), &mut visited);
            outputs.iter().zip(query.words().chain([has_candidate.into()])).for_each(|(row, word)| row.set(lane, word));
        }
        machine.spend(visited);
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.require_values(machine, step.site, &step.inputs, "traces a ray with");
        monitor.define(&step.outputs);
        let [unbound, _] = machine.registers.split(step.inputs[1], NO_REGION, &machine.active);
        if monitor.are_defined(&step.inputs) {
            let breach = Breach::new(&rules::OUT_OF_BOUNDS, step.site, &unbound);
            monitor
                .report(machine, breach, |_| "traces a ray through an acceleration structure that is not bound".into());
        }
    }
}

/// The region of the buffer whose device address has the input as its high word.
pub(crate) struct FindAddress;

impl Operation for FindAddress {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let words = machine.registers.row(step.inputs[0]);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| machine.directory.address(words.get(lane)));
    }
}
