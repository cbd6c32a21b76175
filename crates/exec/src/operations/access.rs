//! Loads and stores.

use super::Operation;
use super::gather::{gather, scatter};
use crate::machine::{Access, Machine, Step};
use crate::monitor::{Breach, Monitor};
use crate::rules;

#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub access: Access,
    /// Whether checked mode looks at it, as it does unless the executor itself has made the address.
    pub is_watched: bool,
}

impl Load {
    pub(crate) fn unwatched(access: Access) -> Self {
        Self { access, is_watched: false }
    }
}

impl Operation for Load {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (access, registers) = (self.access, &machine.registers);
        let offsets = registers.row(step.inputs[0]);
        match (access.common_region(machine, step).map(|number| machine.region(number)), offsets.uniform()) {
            (Some(region), Some(offset)) => {
                registers.fill(step.outputs[0], region.load(offset.saturating_add(access.displacement), access.bytes));
            }
            (Some(region), None) => {
                gather(machine, region, access, step.inputs[0], registers.output(step.outputs[0], false))
            }
            (None, _) => {
                let (place, output) = (access.places(machine, step), registers.output(step.outputs[0], false));
                machine.active.lanes().for_each(|lane| {
                    let (region, offset) = place(lane);
                    output.set(lane, machine.region(region).load(offset, access.bytes));
                });
            }
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        match self.is_watched {
            true => monitor.access(machine, step, self.access, None),
            false => monitor.propagate(machine, &step.inputs, &step.outputs),
        }
    }
}

/// Stores its third input.
#[derive(Clone, Copy)]
pub(crate) struct Store(pub Access);

impl Operation for Store {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let (Self(access), registers) = (*self, &machine.registers);
        let values = registers.row(step.inputs[2]);
        if let Some(number) = access.common_region(machine, step) {
            return scatter(machine, machine.region(number), access, step.inputs[0], values);
        }
        let place = access.places(machine, step);
        machine.active.lanes().for_each(|lane| {
            let (region, offset) = place(lane);
            machine.region(region).store(offset, access.bytes, values.get(lane));
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.access(machine, step, self.0, None);
    }
}

/// The number of elements in the run-time array that its pointer points to.
pub(crate) struct Length {
    pub access: Access,
    pub stride: u32,
}

impl Operation for Length {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let place = self.access.places(machine, step);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            let (region, offset) = place(lane);
            machine.region(region).bytes.saturating_sub(offset) / self.stride.max(1)
        });
    }
}

/// The region of one element of an array of resources.
pub(crate) struct FindElement {
    pub resource: u32,
    /// Whether the lanes of each subgroup must agree on the element.
    pub must_be_uniform: bool,
}

impl Operation for FindElement {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        let elements = machine.registers.row(step.inputs[0]);
        machine.map_lanes(&step.inputs, step.outputs[0], &|lane| {
            machine.directory.element(self.resource, elements.get(lane))
        });
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.propagate(machine, &step.inputs, &step.outputs);
        if !self.must_be_uniform || machine.registers.agreed(step.inputs[0], &machine.active).is_some() {
            return;
        }
        let (elements, shape) = (machine.registers.row(step.inputs[0]), machine.shape);
        let subgroup = |lane: usize| (lane / shape.group_stride, lane % shape.group_stride / shape.subgroup_size);
        let defined: Vec<_> = monitor.origins.split(step.inputs[0], 0, &machine.active)[0].lanes().collect();
        // Each lane that differs from the first of its subgroup, with that one.
        let subgroups = defined.chunk_by(|&a, &b| subgroup(a) == subgroup(b));
        let pairs = subgroups.flat_map(|lanes| lanes.iter().map(|&lane| (lane, lanes[0])));
        let mut strays = pairs.filter(|&(lane, first)| elements.get(lane) != elements.get(first));
        let lanes = strays.clone().map(|(lane, _)| lane).collect();
        monitor.report(machine, Breach::new(&rules::NON_UNIFORM, step.site, &lanes), |lane| {
            let first = strays.find(|pair| pair.0 == lane).map_or(lane, |pair| pair.1);
            let (variable, other) = (machine.site(step.site).variable(), machine.invocation(first));
            let [own, theirs] = [lane, first].map(|lane| elements.get(lane));
            format!(
                "takes descriptor {own} of {variable} without `NonUniform`, where {other} takes descriptor {theirs}"
            )
        });
    }
}
