//! The vocabulary of the Vulkan memory model: scopes, storage classes, and what accesses and barriers promise.

use spirvkit_core::grammar::{MemorySemantics, Scope};
use std::fmt;

/// The invocations that a scope takes in, from the fewest to the most. All of a dispatch is in one queue family.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    #[default]
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

impl From<Scope> for Reach {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Invocation | Scope::ShaderCallKHR => Self::Invocation,
            Scope::Subgroup => Self::Subgroup,
            Scope::Workgroup => Self::Workgroup,
            _ => Self::Device,
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["invocation", "subgroup", "workgroup", "device"][*self as usize])
    }
}

/// A kind of memory that semantics order apart from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Class {
    #[default]
    Buffer,
    Workgroup,
    Image,
}

impl Class {
    pub(crate) const ALL: [Self; 3] = [Self::Buffer, Self::Workgroup, Self::Image];

    /// The bit of the memory semantics that takes it in.
    pub(crate) fn bit(self) -> MemorySemantics {
        [MemorySemantics::UniformMemory, MemorySemantics::WorkgroupMemory, MemorySemantics::ImageMemory][self as usize]
    }
}

/// How an instruction accesses memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manner {
    pub class: Class,
    pub reads: bool,
    pub writes: bool,
    /// The scope of an atomic access.
    pub atomic: Option<Reach>,
    /// How far the access itself makes a write available, or writes visible. A private access has none: no barrier
    /// puts it in order with those of other invocations.
    pub coherence: Option<Reach>,
}

impl Manner {
    pub(crate) fn verb(self) -> &'static str {
        if self.writes { "writes" } else { "reads" }
    }
}

/// The scope and the memory semantics of a barrier or an atomic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Semantics {
    pub reach: Reach,
    /// By [`Class`], the memory whose accesses it puts in order.
    pub orders: [bool; 3],
    /// By [`Class`], the memory whose atomics a fence can synchronise through.
    pub carriers: [bool; 3],
    pub acquires: bool,
    pub releases: bool,
    pub makes_available: bool,
    pub makes_visible: bool,
}

impl Semantics {
    /// The classes that it puts in order.
    pub(crate) fn classes(self) -> impl Iterator<Item = Class> {
        Class::ALL.into_iter().filter(move |&class| self.orders[class as usize])
    }
}

/// A control barrier, a memory barrier, or both.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Barrier {
    /// Which invocations wait for each other.
    pub meeting: Reach,
    pub semantics: Semantics,
    /// By [`Class`], what it and the fences right beside it put in order among the invocations that meet.
    pub joint: [Joint; 3],
    /// Whether it acquires whatever those invocations have released, as it does outside the Vulkan memory model.
    pub acquires_all: bool,
}

impl Barrier {
    /// Whether it puts all of a workgroup's accesses to workgroup memory before it in order with those after it.
    pub(crate) fn ends_interval(&self) -> bool {
        self.joint[Class::Workgroup as usize].reach >= Reach::Workgroup
    }
}

/// The order that a release, a control barrier and an acquire give together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joint {
    pub reach: Reach,
    pub makes_available: bool,
    pub makes_visible: bool,
}
