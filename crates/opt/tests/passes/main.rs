//! The passes as functions of a graph, through their public interface.

mod clean_up;
mod limits;
#[path = "../../../graph/tests/graph/support.rs"]
mod support;

use support::*;
