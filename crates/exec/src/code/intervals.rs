//! Finds the accesses to workgroup memory that cannot race, so that checked mode need not remember them.
//!
//! Barriers cut the blocks into *segments*, and edges join those into *intervals*. Whatever a workgroup runs between two
//! barriers lies in one interval. Nothing races there on a variable that is only read, or only changed by atomics.

use super::{Code, Kind, Node};
use crate::batch::WORKGROUP_REGION;
use crate::memory_model::Reach;
use hashbrown::HashMap;

/// How an interval accesses a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Accesses {
    Reads,
    Atomics,
    Other,
}

/// A union-find forest of segments.
struct Intervals(Vec<usize>);

impl Intervals {
    fn of(&mut self, mut segment: usize) -> usize {
        while self.0[segment] != segment {
            self.0[segment] = self.0[self.0[segment]];
            segment = self.0[segment];
        }
        segment
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Code {
    pub(super) fn find_safe_accesses(&mut self) {
        // Each block starts with the segment that has its number.
        let mut intervals = Intervals((0..self.blocks.len()).collect());
        let mut found = Vec::new();
        for block in 0..self.blocks.len() {
            let mut segment = block;
            for (position, node) in self.blocks[block].nodes.iter().enumerate() {
                if matches!(&node.kind, Kind::Barrier(barrier) if barrier.ends_interval()) {
                    segment = intervals.0.len();
                    intervals.0.push(segment);
                }
                found.extend(self.workgroup_access(node).map(|access| ((block, position), segment, access)));
            }
            self.blocks[block].exit.targets().iter().for_each(|target| intervals.join(segment, target.0 as usize));
        }
        let mut all = HashMap::new();
        for &(_, segment, (variable, own)) in &found {
            let common = all.entry((intervals.of(segment), variable)).or_insert(own);
            *common = if *common == own { own } else { Accesses::Other };
        }
        for ((block, position), segment, (variable, _)) in found {
            let is_safe = all[&(intervals.of(segment), variable)] != Accesses::Other;
            match &mut self.blocks[block].nodes[position].kind {
                Kind::Load(load, _) => load.access.is_safe = is_safe,
                Kind::Atomic(atomic) => atomic.access.is_safe = is_safe,
                _ => {}
            }
        }
    }

    /// The variable that `node` may reach in workgroup memory, and how.
    fn workgroup_access(&self, node: &Node) -> Option<(u32, Accesses)> {
        let (access, kind) = match &node.kind {
            Kind::Load(load, _) => (load.access, Accesses::Reads),
            Kind::Store(store) => (store.0, Accesses::Other),
            Kind::Atomic(atomic) if atomic.semantics.reach >= Reach::Workgroup => (atomic.access, Accesses::Atomics),
            Kind::Atomic(atomic) => (atomic.access, Accesses::Other),
            _ => return None,
        };
        let is_elsewhere = self.as_constant(node.inputs[1]).is_some_and(|region| region != WORKGROUP_REGION);
        (!access.is_physical && !is_elsewhere).then_some((access.variable, kind))
    }
}
