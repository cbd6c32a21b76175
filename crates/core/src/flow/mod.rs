//! Control flow within a function: its graph, dominators and structured constructs.
//!
//! Blocks are numbered from 0, the entry, in the order in which they stand. Each type starts empty and is filled in
//! place, so that one value serves every function of a module without allocating again. Nothing recurses, and no graph
//! takes more than `O(edges × log blocks)` time.
//!
//! ```
//! use spirvkit_core::flow::{Constructs, Dominators, Edges, ControlFlowGraph, Merge};
//!
//! // if (0) { 1 } 2
//! let mut graph = ControlFlowGraph::default();
//! graph.set([(Some(Merge::Selection(2)), vec![1, 2]), (None, vec![2]), (None, vec![])]);
//! assert_eq!(graph.predecessors(2, Edges::Branches), [0, 1]);
//!
//! let mut dominators = Dominators::default();
//! dominators.compute(&graph, Edges::Structured);
//! assert!(dominators.dominates(0, 2) && !dominators.dominates(1, 2));
//!
//! let mut constructs = Constructs::default();
//! constructs.compute(&graph, &dominators);
//! assert_eq!(constructs.innermost(1).map(|selection| selection.merge), Some(2));
//! assert!(constructs.innermost(2).is_none());
//! ```

mod constructs;
mod dominators;
mod graph;
mod search;

pub use constructs::{Construct, ConstructKind, Constructs};
pub use dominators::Dominators;
pub use graph::{ControlFlowGraph, Edges, Merge, target_words};
pub use search::DepthFirst;

/// No block, or no construct.
const NONE: u32 = u32::MAX;

/// Working memory for more blocks than this is given back, to keep the peak low on huge functions.
const MOST_KEPT: usize = 1 << 14;

/// Makes `list` hold `length` copies of `value`, keeping its memory.
fn refill<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
    list.clear();
    list.resize(length, value);
}
