//! The dominator tree, by Lengauer and Tarjan's algorithm with path compression.

use super::{DepthFirst, Edges, Graph, MOST_KEPT, NONE, refill};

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
    parent: u32,
    /// Its place in a walk of the tree, in which the `size` blocks that it dominates are consecutive.
    first: u32,
    size: u32,
}

/// The reachable blocks in the order in which the search found them. They refer to one another by that position.
#[derive(Clone, Debug, Default)]
struct Forest {
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    block: u32,
    ancestor: u32,
    semidominator: u32,
    /// The vertex with the least semidominator between this one and `ancestor`.
    least: u32,
    /// Until it is known, the next vertex in the same bucket.
    dominator: u32,
    /// The first vertex that waits on this one, as its semidominator.
    bucket: u32,
}

impl Dominators {
    /// Finds the dominators of `graph` along `edges`.
    pub fn compute(&mut self, graph: &Graph, edges: Edges) {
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

        let vertices = &mut forest.vertices;
        for vertex in vertices.iter().skip(1).rev() {
            let parent = vertices[vertex.dominator as usize].block;
            tree[vertex.block as usize].parent = parent;
            tree[parent as usize].size += tree[vertex.block as usize].size;
        }
        // Each `bucket` becomes the first place that is still free below its vertex.
        vertices.iter_mut().take(1).for_each(|entry| entry.bucket = 1);
        for own in 1..vertices.len() {
            let Vertex { block, dominator, .. } = vertices[own];
            let (node, free) = (&mut tree[block as usize], &mut vertices[dominator as usize].bucket);
            node.first = *free;
            *free += node.size;
            vertices[own].bucket = node.first + 1;
        }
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

impl Forest {
    /// `sources` gives the positions of a block's predecessors, and `NONE` for those that are unreachable.
    fn find_dominators<Sources: Iterator<Item = u32>>(&mut self, sources: impl Fn(u32) -> Sources) {
        for own in (0..self.vertices.len() as u32).rev() {
            let Vertex { block, ancestor: parent, bucket: mut waiting, .. } = self.vertices[own as usize];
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
            self.vertices[own as usize].dominator = match semidominator == parent {
                true => parent,
                false => std::mem::replace(&mut self.vertices[semidominator as usize].bucket, own),
            };
        }
        for own in 1..self.vertices.len() {
            let Vertex { dominator, semidominator, .. } = self.vertices[own];
            if dominator != semidominator {
                self.vertices[own].dominator = self.vertices[dominator as usize].dominator;
            }
        }
    }

    /// Of `start` and its ancestors that come after `limit`, the one with the least semidominator.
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
