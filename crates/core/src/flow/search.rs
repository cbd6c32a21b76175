//! Depth-first search with an explicit stack, which gives reachability, reverse postorder and back edges.

use super::{ControlFlowGraph, Edges, MOST_KEPT, NONE, refill};

/// `DepthFirst::finished` of a block that is on the path.
const OPEN: u32 = NONE - 1;

/// A depth-first search of a [`ControlFlowGraph`], from one root or several.
///
/// ```
/// # use spirvkit_core::flow::{DepthFirst, Edges, ControlFlowGraph};
/// let (mut graph, mut search) = (ControlFlowGraph::default(), DepthFirst::default());
/// graph.set([(None, [1]), (None, [0]), (None, [0])]);
/// search.compute(&graph, Edges::Branches, [0]);
/// assert!(search.is_back_edge(1, 0) && !search.reaches(2));
/// ```
#[derive(Clone, Debug, Default)]
pub struct DepthFirst {
    post_order: Vec<u32>,
    /// Each block's position in `post_order`. It is `NONE` before the block is found, and then [`OPEN`] until it is
    /// left.
    finished: Vec<u32>,
    /// Each open block, and how many of its edges have been followed.
    path: Vec<(u32, u32)>,
}

impl DepthFirst {
    /// Follows `edges` from each of `roots` in turn.
    pub fn compute(&mut self, graph: &ControlFlowGraph, edges: Edges, roots: impl IntoIterator<Item = u32>) {
        self.visit(graph, edges, roots, |_, _| {});
    }

    /// Calls `enter` with each block as it is found, and the block that it is found from. A root is its own.
    pub(super) fn visit(
        &mut self,
        graph: &ControlFlowGraph,
        edges: Edges,
        roots: impl IntoIterator<Item = u32>,
        mut enter: impl FnMut(u32, u32),
    ) {
        let Self { post_order, finished, path } = self;
        refill(finished, graph.blocks().len(), NONE);
        post_order.clear();
        post_order.reserve(finished.len());
        path.reserve(finished.len().min(MOST_KEPT));
        for root in roots {
            let mut entering = (finished[root as usize] == NONE).then_some((root, root));
            loop {
                if let Some((block, parent)) = entering.take() {
                    enter(block, parent);
                    finished[block as usize] = OPEN;
                    path.push((block, 0));
                }
                let Some((block, followed)) = path.last_mut() else { break };
                let rest = &graph.successors(*block, edges)[*followed as usize..];
                if let Some(next) = rest.iter().position(|&target| finished[target as usize] == NONE) {
                    *followed += next as u32 + 1;
                    entering = Some((rest[next], *block));
                } else {
                    finished[*block as usize] = post_order.len() as u32;
                    post_order.push(*block);
                    path.pop();
                }
            }
        }
        path.shrink_to(MOST_KEPT);
    }

    /// Whether the search came to `block`.
    #[inline]
    pub fn reaches(&self, block: u32) -> bool {
        self.finished[block as usize] != NONE
    }

    /// The blocks that it came to, each before those that it leads to, except by a back edge.
    #[inline]
    pub fn reverse_post_order(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
        self.post_order.iter().rev().copied()
    }

    /// Whether the edge from `source` to `target`, which the search followed, closes a cycle.
    #[inline]
    pub fn is_back_edge(&self, source: u32, target: u32) -> bool {
        self.finished[target as usize] >= self.finished[source as usize]
    }
}
