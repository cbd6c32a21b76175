//! What each function does to the contents of each global variable.
//!
//! This is a flow-insensitive data-flow analysis on a graph of where values come from. It follows only *carriers*:
//! values that can lead to a global, such as pointers, image handles and composites that hold those. A *cell* is a
//! variable in which the shader can store a carrier.
//!
//! A carrier that is a part or a copy of another shares its node. Any other, such as a parameter or a phi, has a node
//! with edges to those that it may come from. Each node gathers what is done through it, and a worklist passes that
//! along the edges until it arrives where a function names a global. So the cost is linear, and a helper that is given
//! a different buffer by each caller blames each caller for its own buffer only.
//!
//! | Module | Job |
//! |---|---|
//! | `role` | Says from its type whether a value is a carrier or a cell |
//! | `steps` | Skips the instructions that cannot add anything, which are nearly all |
//! | `tracer` | Turns each remaining instruction into nodes, edges and accesses |
//! | `effects` | Says what the less common instructions do |
//! | `graph` | Holds the nodes, and propagates the accesses |

mod effects;
mod graph;
mod role;
mod steps;
mod tracer;

use crate::context::{Context, Result};
use crate::resources::Resources;
use spirvkit_core::Id;
use std::ops::{BitOr, BitOrAssign};
use tracer::Tracer;

/// What code does to the contents of a variable. All are false if it only names it, or asks for its size.
///
/// See the [example of `EntryPoint`](crate::EntryPoint).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Access {
    /// It loads, samples or fetches from it.
    pub read: bool,
    /// It stores to it.
    pub write: bool,
    /// Some of those accesses are atomic.
    pub atomic: bool,
}

/// An [`Access`] as flags, which merge in one operation.
type Bits = u8;
const NONE: Bits = 0;
const READ: Bits = 1;
const WRITE: Bits = 2;
const ATOMIC: Bits = 4;
/// It is an operand, whatever else is done to it.
const NAMED: Bits = 8;

impl Access {
    fn of(bits: Bits) -> Self {
        Self { read: bits & READ != 0, write: bits & WRITE != 0, atomic: bits & ATOMIC != 0 }
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, write: self.write | other.write, atomic: self.atomic | other.atomic }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// What is done to one global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GlobalAccess {
    /// The global's position in `Resources::ids`.
    pub global: u32,
    pub access: Access,
}

/// An access, and the index of the function that makes it.
pub(crate) type FunctionUse = (GlobalAccess, usize);

pub(crate) fn function_uses(cx: &Context<'_, '_>, resources: &Resources<'_>) -> Result<Vec<FunctionUse>> {
    if resources.ids().next().is_none() {
        return Ok(Vec::new());
    }
    let mut tracer = Tracer::new(cx.module);
    let mut uses = tracer.trace(resources.ids());
    add_callbacks(cx, &mut uses, tracer.callbacks)?;
    Ok(uses)
}

/// Gives each function the uses of those that its cooperative matrix instructions call, which the call graph lacks.
fn add_callbacks(cx: &Context<'_, '_>, uses: &mut Vec<FunctionUse>, mut callbacks: Vec<(Id, usize)>) -> Result<()> {
    let direct = uses.len();
    callbacks.sort_unstable();
    callbacks.dedup();
    for (callee, caller) in callbacks {
        const STEPS_PER_ITEM: usize = 16;
        cx.spend((direct + cx.module.functions().len()) / STEPS_PER_ITEM, callee)?;
        let reach = cx.module.reach([(0, callee)]);
        let reached = uses[..direct].iter().filter(|&&(_, function)| reach.root(function).is_some());
        let inherited: Vec<FunctionUse> = reached.map(|&(used, _)| (used, caller)).collect();
        cx.spend(inherited.len(), callee)?;
        uses.extend(inherited);
    }
    Ok(())
}
