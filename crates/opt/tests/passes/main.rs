//! The passes as functions of a graph, through their public interface.

mod by_name;
mod clean_up;
mod limits;
#[path = "../../../graph/tests/graph/support.rs"]
mod support;

use support::*;
