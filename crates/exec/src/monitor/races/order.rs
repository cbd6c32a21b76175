//! Whether two accesses to a cell race, by the rules of the Vulkan memory model.
//!
//! Two accesses are compared at their *distance*, the narrowest scope that holds both invocations. Atomics whose scopes
//! cover that distance never race. Otherwise the earlier access must happen before the later, neither may be private,
//! and a write must be made available, and then visible to a read, across that distance.

use super::agents::{Agents, Location};
use super::stamp::Stamp;
use super::timeline::{Needs, Timeline};
use crate::memory_model::{Class, Manner, Reach};
use std::fmt;

/// What two accesses that race lack. It prints as the end of a sentence about them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gap {
    /// Nothing puts them in order, across this distance, for this memory.
    Order(Reach, Class),
    /// Both are atomic, but this scope leaves out the other invocation.
    Scope(Reach),
    /// They are in order, but one is private.
    Private,
    /// They are in order, but the write is not available or not visible across this distance.
    Coherence(Reach),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Order(Reach::Device, _) => f.write_str(" with no release and acquire between them"),
            Self::Order(_, Class::Workgroup) => f.write_str(" with no barrier between them"),
            Self::Order(_, class) => write!(f, " with no barrier between them whose semantics have `{}`", class.bit()),
            Self::Scope(reach) => write!(f, ", and an atomic of {reach} scope does not take in both"),
            Self::Private => f.write_str(", and no barrier orders an access that is not coherent or `NonPrivate`"),
            Self::Coherence(reach) => write!(f, ", but the memory is not coherent across the {reach}"),
        }
    }
}

/// The access that a lane is making.
#[derive(Clone, Copy)]
pub(super) struct Current {
    pub lane: usize,
    pub manner: Manner,
    pub location: Location,
}

/// All that puts the accesses of different invocations in order.
pub(super) struct Order {
    pub timeline: Timeline,
    pub agents: Option<Agents>,
}

impl Order {
    /// Whether the access `old` happens before `new`, through synchronisation that gives what that `needs`.
    #[inline]
    fn precedes(&self, old: Stamp, manner: Manner, new: Current, needs: Needs) -> bool {
        let distance = self.timeline.distance(old, new.lane);
        // Workgroup memory from an earlier batch was that of other workgroups.
        distance == Reach::Invocation
            || distance == Reach::Device && manner.class == Class::Workgroup
            || old.tick() < self.timeline.met_at(distance, new.lane, manner.class, needs)
            || (self.agents.as_ref())
                .is_some_and(|it| it.knows(&self.timeline, new.lane, (old, manner), new.location, needs))
    }

    /// How far apart `new` is from an access of the same kind that it does not follow. The farthest is the likeliest
    /// to race with what comes later.
    #[inline]
    pub(super) fn separation(&self, old: Stamp, new: Current) -> Reach {
        match old.is_some() && !self.precedes(old, new.manner, new, Needs::default()) {
            true => self.timeline.distance(old, new.lane),
            false => Reach::Invocation,
        }
    }

    /// Why `old`, which was made in this `manner`, and `new` race, if they do. One of them writes.
    pub(super) fn gap(&self, old: Stamp, manner: Manner, new: Current) -> Option<Gap> {
        let distance = self.timeline.distance(old, new.lane);
        let scope = manner.atomic.zip(new.manner.atomic).map(|(a, b)| a.min(b));
        if distance <= scope.unwrap_or_default() || distance == Reach::Device && manner.class == Class::Workgroup {
            return None;
        }
        let coherence = manner.coherence.zip(new.manner.coherence);
        let needs = coherence.map(|(old, current)| Needs {
            availability: manner.writes && old < distance,
            visibility: manner.writes && new.manner.reads && current < distance,
        });
        if needs.is_some_and(|needs| self.precedes(old, manner, new, needs)) {
            return None;
        }
        Some(match (self.precedes(old, manner, new, Needs::default()), scope) {
            (_, Some(scope)) => Gap::Scope(scope),
            (false, None) => Gap::Order(distance, manner.class),
            (true, None) if needs.is_none() => Gap::Private,
            (true, None) => Gap::Coherence(distance),
        })
    }
}
