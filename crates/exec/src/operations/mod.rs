//! What steps do at run time. Each type here is an [`Operation`].

mod access;
mod atomic;
mod checks;
mod combine;
mod cooperative;
mod function;
mod fused;
mod gather;
mod kernel;
mod locals;
mod primitive;
mod print;
mod rays;
mod subgroup;
mod texels;
mod tile;
mod varyings;

pub(crate) use access::{FindElement, Length, Load, Store};
pub(crate) use atomic::{Atomic, Change};
pub(crate) use checks::{Alarm, Condition, Mark, Unreachable};
pub(crate) use combine::Combine;
pub(crate) use cooperative::{Elements, MultiplyAdd, RequireWholeSubgroups};
pub(crate) use function::Function;
pub(crate) use fused::{Ending, Fused, Instruction};
pub(crate) use kernel::Kernel;
pub(crate) use locals::{LocalWords, Lookup, ReadLocal, ResetLocal, WriteLocal};
pub(crate) use primitive::Primitive;
pub(crate) use print::{Count, Piece, Printf, Trace};
pub(crate) use rays::{FindAddress, Proceed};
pub(crate) use subgroup::{Ballot, Scan, Shuffle};
pub(crate) use texels::{Locate, Measure, ReadTexel, Sample, Sampled, WriteTexel};
pub(crate) use varyings::{Derivative, Finish};

use crate::machine::{Machine, Step};
use crate::monitor::Monitor;

/// Something that a [`Step`] does in the active lanes.
pub(crate) trait Operation: Send + Sync {
    /// Fills every output of `step`, none of which is also an input. It must cope with any values.
    fn run(&self, machine: &Machine<'_>, step: &Step);

    /// In checked mode, comes before [`run`](Self::run) to report faults and to say which outputs are undefined.
    /// By default they are so in each lane where any input is.
    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        monitor.propagate(machine, &step.inputs, &step.outputs);
    }

    /// What checked mode does with the step.
    fn check_and_run(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        self.check(machine, step, monitor);
        self.run(machine, step);
    }
}
