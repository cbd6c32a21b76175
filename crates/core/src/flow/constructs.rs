//! The nesting of structured control flow.
//!
//! Blocks are visited in reverse postorder, so each comes after its immediate dominator. A block is in the same
//! construct as that dominator, except that a merge block leaves the construct, a continue target starts one beside the
//! loop, and a header starts one of its own.

use super::{ControlFlowGraph, Dominators, Merge, NONE, refill};

/// What sort of region a [`Construct`] is.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// A two-way selection.
    Selection,
    /// A switch with all its cases.
    Switch,
    /// A loop's header and body.
    Loop,
    /// A loop's continue target and what follows, up to the back edge. It is beside the loop, not inside it. A loop
    /// whose header is its own continue target has none.
    Continue,
}

/// The blocks between a header and its merge block.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Copy, Debug)]
pub struct Construct {
    /// What sort it is.
    pub kind: ConstructKind,
    /// The block that declares it: for a continue construct, the loop's header.
    pub header: u32,
    /// That header's merge block.
    pub merge: u32,
    /// Whether it is a continue construct, or inside one at any depth.
    pub is_continuing: bool,
    continue_target: u32,
    /// This and the next two are positions in `Constructs::list`, or `NONE`.
    parent: u32,
    nearest_loop: u32,
    nearest_breakable: u32,
}

impl Construct {
    /// The continue target, for a loop or a continue construct.
    #[inline]
    pub fn continue_target(&self) -> Option<u32> {
        Some(self.continue_target).filter(|&block| block != NONE)
    }

    /// Its first block.
    #[inline]
    pub fn entry(&self) -> u32 {
        if self.kind == ConstructKind::Continue { self.continue_target } else { self.header }
    }
}

impl PartialEq for Construct {
    /// Two constructs of one function are equal when they are the same one.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.header, self.kind) == (other.header, other.kind)
    }
}

/// The constructs of one function, and which of them each block is in. Structurally unreachable blocks are in none.
///
/// Any graph gives a proper nesting, but it matches the specification's only if each header structurally dominates its
/// merge block and continue target.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Debug, Default)]
pub struct Constructs {
    list: Vec<Construct>,
    /// By block, a position in `list`, or `NONE`.
    innermost: Vec<u32>,
}

impl Constructs {
    /// Finds the constructs of `graph`, given its dominators along [`Edges::Structured`](super::Edges::Structured).
    pub fn compute(&mut self, graph: &ControlFlowGraph, dominators: &Dominators) {
        self.list.clear();
        refill(&mut self.innermost, graph.blocks().len(), NONE);
        for block in dominators.order().reverse_post_order() {
            // A header is the immediate dominator of the blocks that it declares, since it has edges to them.
            let dominator = dominators.immediate(block);
            let mut inside = dominator.map_or(NONE, |dominator| self.innermost[dominator as usize]);
            if let Some(&above) = self.get(inside).filter(|above| Some(above.header) == dominator) {
                if above.merge == block {
                    inside = above.parent;
                } else if above.continue_target == block {
                    let declared = Merge::Loop { merge: above.merge, continue_target: block };
                    inside = self.open(ConstructKind::Continue, above.header, declared, above.parent);
                }
            }
            if let Some(declared) = graph.merge(block) {
                let kind = match declared {
                    Merge::Selection(_) => ConstructKind::Selection,
                    Merge::Switch(_) => ConstructKind::Switch,
                    Merge::Loop { .. } => ConstructKind::Loop,
                };
                inside = self.open(kind, block, declared, inside);
            }
            self.innermost[block as usize] = inside;
        }
    }

    /// Adds a construct inside `parent`, and returns its position.
    fn open(&mut self, kind: ConstructKind, header: u32, declared: Merge, parent: u32) -> u32 {
        let own = self.list.len() as u32;
        let outer = self.get(parent);
        let outer_loop = outer.map_or(NONE, |outer| outer.nearest_loop);
        let outer_breakable = outer.map_or(NONE, |outer| outer.nearest_breakable);
        self.list.push(Construct {
            kind,
            header,
            merge: declared.block(),
            is_continuing: kind == ConstructKind::Continue || outer.is_some_and(|outer| outer.is_continuing),
            continue_target: declared.continue_target().unwrap_or(NONE),
            parent,
            nearest_loop: if matches!(declared, Merge::Loop { .. }) { own } else { outer_loop },
            nearest_breakable: if kind == ConstructKind::Selection { outer_breakable } else { own },
        });
        own
    }

    #[inline]
    fn get(&self, index: u32) -> Option<&Construct> {
        self.list.get(index as usize)
    }

    /// All of them, each after those that hold it.
    #[inline]
    pub fn all(&self) -> &[Construct] {
        &self.list
    }

    /// The innermost construct that holds `block`. A header is in its own.
    #[inline]
    pub fn innermost(&self, block: u32) -> Option<&Construct> {
        self.get(self.innermost[block as usize])
    }

    /// The innermost construct that holds `block` and does not start with it.
    #[inline]
    pub fn around(&self, block: u32) -> Option<&Construct> {
        std::iter::successors(self.innermost(block), |inner| self.parent(inner)).find(|it| it.entry() != block)
    }

    /// The construct that directly holds `construct`.
    #[inline]
    pub fn parent(&self, construct: &Construct) -> Option<&Construct> {
        self.get(construct.parent)
    }

    /// The innermost loop or continue construct that is or holds `construct`.
    #[inline]
    pub fn nearest_loop(&self, construct: &Construct) -> Option<&Construct> {
        self.get(construct.nearest_loop)
    }

    /// The innermost switch, loop or continue construct that is or holds `construct`.
    #[inline]
    pub fn nearest_breakable(&self, construct: &Construct) -> Option<&Construct> {
        self.get(construct.nearest_breakable)
    }
}
