//! Checks that a barrier is reached by all of a workgroup or by none.

use super::{Breach, Monitor};
use crate::batch::Mask;
use crate::machine::Machine;
use crate::memory_model::{Barrier, Reach};
use crate::rules;
use crate::site::SiteId;

impl Monitor<'_> {
    /// Checks a barrier, and gives the order that it promises. One that only some invocations reach gives that all the
    /// same, so that it is not reported again as races.
    pub(crate) fn barrier(&mut self, machine: &Machine<'_>, site: SiteId, barrier: &Barrier) {
        if barrier.meeting >= Reach::Workgroup {
            self.require_whole_workgroups(machine, site);
        }
        if barrier.ends_interval() && machine.parked.is_empty() {
            self.workgroup.end_interval();
        }
        self.races.barrier(machine, barrier);
    }

    fn require_whole_workgroups(&self, machine: &Machine<'_>, site: SiteId) {
        let shape = machine.shape;
        if machine.active.count() == shape.groups * shape.group_size {
            return;
        }
        for group in 0..shape.groups {
            let lanes = shape.lanes_of_group(group);
            let count = machine.active.count_in(lanes.clone());
            if count == 0 || count == shape.group_size {
                continue;
            }
            let find = |is_here| lanes.clone().find(|&lane| machine.active.contains(lane) == is_here);
            let first: Mask = find(true).into_iter().collect();
            self.report(machine, Breach::new(&rules::DIVERGENT_BARRIER, site, &first), |_| {
                let absent = machine.invocation(find(false).unwrap_or(lanes.start));
                let size = shape.group_size;
                format!("waits at a barrier that only {count} of the {size} invocations of its workgroup reach: {absent} does not")
            });
        }
    }
}
