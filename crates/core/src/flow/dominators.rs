//! The dominator tree, by Lengauer and Tarjan's algorithm with path compression.
//!
//! A depth-first search numbers the reachable blocks, which are then called vertices. The semidominator of a vertex is
//! the earliest vertex with a path to it that passes only through later vertices. Semidominators are found from the
//! last vertex to the first, and each immediate dominator follows from the least semidominator on a path in the search
//! tree. See "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979).
//!
//! The dominator tree is then numbered in preorder. The blocks that one block dominates get consecutive numbers, so
//! asking about dominance is one range test.

use super::{ControlFlowGraph, DepthFirst, Edges, MOST_KEPT, NONE, refill};

/// Which blocks lie on every path from the entry to each block.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    order: DepthFirst,
    tree: Vec<TreeNode>,
    forest: Forest,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    /// Its immediate dominator.
    parent: u32,
    /// Its number in a preorder walk of the tree. The blocks that it dominates have the `size` numbers from here on.
    first: u32,
    size: u32,
}

/// The reachable blocks in the order in which the search found them. They refer to one another by that position.
#[derive(Clone, Debug, Default)]
struct Forest {
    vertices: Vec<Vertex>,
    /// Working memory for path compression.
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    block: u32,
    /// At first its parent in the search tree. Path compression moves it higher.
    ancestor: u32,
    semidominator: u32,
    /// The vertex with the least semidominator between this one and `ancestor`.
    least: u32,
    /// Its immediate dominator. While it waits in a bucket, this is the next vertex in that bucket.
    dominator: u32,
    /// The first of the vertices whose semidominator this is, and whose dominators are not known yet.
    bucket: u32,
}

impl Dominators {
    /// Finds the dominators of `graph` along `edges`.
    pub fn compute(&mut self, graph: &ControlFlowGraph, edges: Edges) {
        let Self { order, tree, forest } = self;
        refill(tree, graph.blocks().len(), TreeNode { parent: NONE, first: NONE, size: 0 });
        forest.vertices.clear();
        forest.vertices.reserve(tree.len());
        // Until the tree is numbered, `first` is the block's position in the forest.
        order.visit(graph, edges, graph.blocks().next(), |block, parent| {
            let own = forest.vertices.len() as u32;
            (tree[block as usize].first, tree[block as usize].size) = (own, 1);
            let ancestor = tree[parent as usize].first;
            let vertex = Vertex { block, ancestor, semidominator: ancestor, least: own, dominator: 0, bucket: NONE };
            forest.vertices.push(vertex);
        });
        forest.find_dominators(|block| graph.predecessors(block, edges).iter().map(|&from| tree[from as usize].first));

        number_in_preorder(tree, &mut forest.vertices);
        if tree.len() > MOST_KEPT {
            *forest = Forest::default();
        }
    }

    /// The search from the entry, which knows what is reachable and in what order.
    #[inline]
    pub fn order(&self) -> &DepthFirst {
        &self.order
    }

    /// The nearest other block that dominates `block`. The entry and unreachable blocks have none.
    #[inline]
    pub fn immediate(&self, block: u32) -> Option<u32> {
        Some(self.tree[block as usize].parent).filter(|&parent| parent != NONE)
    }

    /// Whether `block` is reachable, and only through `dominator`, which may be itself. It takes constant time.
    #[inline]
    pub fn dominates(&self, dominator: u32, block: u32) -> bool {
        let above = self.tree[dominator as usize];
        self.tree[block as usize].first.wrapping_sub(above.first) < above.size
    }
}

/// Fills in `tree` from the immediate dominators of `vertices`. A vertex comes after its dominator, so sizes are summed
/// backwards and numbers are given out forwards, with no walk of the tree.
fn number_in_preorder(tree: &mut [TreeNode], vertices: &mut [Vertex]) {
    for vertex in vertices.iter().skip(1).rev() {
        let parent = vertices[vertex.dominator as usize].block;
        tree[vertex.block as usize].parent = parent;
        tree[parent as usize].size += tree[vertex.block as usize].size;
    }
    // The buckets have served their purpose. Each now holds the first number that is still free below its vertex.
    if let Some(entry) = vertices.first_mut() {
        entry.bucket = 1;
    }
    for own in 1..vertices.len() {
        let Vertex { block, dominator, .. } = vertices[own];
        debug_assert!((dominator as usize) < own);
        let node = &mut tree[block as usize];
        let next_free = &mut vertices[dominator as usize].bucket;
        node.first = *next_free;
        *next_free += node.size;
        vertices[own].bucket = node.first + 1;
    }
}

impl Forest {
    /// Sets the `dominator` of every vertex.
    ///
    /// `sources` gives the positions of a block's predecessors, and `NONE` for those that are unreachable.
    fn find_dominators<Sources: Iterator<Item = u32>>(&mut self, sources: impl Fn(u32) -> Sources) {
        for own in (0..self.vertices.len() as u32).rev() {
            let Vertex { block, ancestor: parent, bucket: mut waiting, .. } = self.vertices[own as usize];
            // Each vertex in the bucket is dominated by this one, or else has the same dominator as `least`.
            while waiting != NONE {
                let least = self.least_below(own, waiting);
                let dominator = if self.vertices[least as usize].semidominator < own { least } else { own };
                waiting = std::mem::replace(&mut self.vertices[waiting as usize].dominator, dominator);
            }
            let mut semidominator = parent;
            for source in sources(block).filter(|&source| source != NONE) {
                semidominator = semidominator.min(if source <= own {
                    source
                } else {
                    let least = self.least_below(own, source);
                    self.vertices[least as usize].semidominator
                });
            }
            self.vertices[own as usize].semidominator = semidominator;
            // A parent that is the semidominator is also the dominator. Any other vertex waits in a bucket.
            self.vertices[own as usize].dominator = match semidominator == parent {
                true => parent,
                false => std::mem::replace(&mut self.vertices[semidominator as usize].bucket, own),
            };
        }
        // A vertex that was given `least` above now takes the dominator of that.
        for own in 1..self.vertices.len() {
            let Vertex { dominator, semidominator, .. } = self.vertices[own];
            if dominator != semidominator {
                self.vertices[own].dominator = self.vertices[dominator as usize].dominator;
            }
        }
    }

    /// Of `start` and its ancestors that come after `limit`, the one with the least semidominator. This is the paper's
    /// EVAL, and it compresses the path that it walks.
    #[inline]
    fn least_below(&mut self, limit: u32, start: u32) -> u32 {
        let Self { vertices, path } = self;
        let mut top = start;
        while vertices[top as usize].ancestor > limit {
            path.push(top);
            top = vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = vertices[top as usize];
        while let Some(next) = path.pop() {
            let own = vertices[next as usize].least;
            if vertices[own as usize].semidominator <= vertices[least as usize].semidominator {
                least = own;
            }
            (vertices[next as usize].ancestor, vertices[next as usize].least) = (ancestor, least);
        }
        least
    }
}
