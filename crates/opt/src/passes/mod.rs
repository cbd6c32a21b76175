//! Clean-up passes as plain functions of a [`Graph`]. Each keeps a valid module valid, unless it brings to light a
//! fault that a decoration group or a specialisation constant hid from the validator.
//!
//! None needs a valid module, but on an invalid one a pass may stop with an [`Error`].

mod dead;
mod table;

pub use dead::{
    Preserve, eliminate_dead_branches, eliminate_dead_code, eliminate_dead_constants, eliminate_dead_functions,
};
pub use spirvkit_graph::passes::*;
pub use table::{ALL, Pass};

#[cfg(doc)]
use spirvkit_graph::{Error, Graph};
