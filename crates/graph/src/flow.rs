//! Functions and blocks, and the control flow between them.

use crate::{Node, NodeKey};
use spirvkit_core::flow::{self, Constructs, Dominators, Edges, Merge};
use spirvkit_core::grammar::Op;
use std::cell::OnceCell;

impl<'g> Node<'g> {
    /// The function that it is or is in.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|node| node.op() == Op::Function)
    }

    /// The label of the block that it starts or is in.
    pub fn block(self) -> Option<Self> {
        self.ancestors().find(|node| node.op() == Op::Label)
    }

    /// A function's parameters.
    pub fn parameters(self) -> impl Iterator<Item = Self> + Clone {
        self.children().take_while(|node| node.op() != Op::Label).filter(|node| node.op() == Op::FunctionParameter)
    }

    /// The labels of a function's blocks. Their [`children`](Self::children) are the blocks' instructions.
    pub fn blocks(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|node| node.op() == Op::Label)
    }

    /// The instruction that ends a label's block.
    #[inline]
    pub fn terminator(self) -> Option<Self> {
        self.last_child().filter(|last| last.op().is_terminator())
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` of a label's block.
    #[inline]
    pub fn merge(self) -> Option<Self> {
        self.terminator()?.previous().filter(|node| node.op().is_merge())
    }

    /// The `OpPhi` instructions of a label's block.
    pub fn phis(self) -> impl Iterator<Item = Self> + Clone {
        let may_precede = |node: &Self| matches!(node.op(), Op::Phi | Op::Line | Op::NoLine) || node.op().is_extended();
        self.children().take_while(may_precede).filter(|node| node.op() == Op::Phi)
    }

    /// The labels that a label's block branches to, in the order of the operands, repeats included.
    pub fn successors(self) -> impl Iterator<Item = Self> + Clone {
        let branch = self.terminator().unwrap_or(self);
        let words = flow::target_words(branch.op(), branch.words().len(), || branch.selector_width());
        words.map(move |word| branch.input(word))
    }

    /// The labels of the blocks that branch to a label, repeats included.
    pub fn predecessors(self) -> impl Iterator<Item = Self> + Clone {
        self.users().filter(|user| user.op().is_branch()).filter_map(Self::parent)
    }
}

/// A function's control flow as it was when this was made. Blocks are numbered from 0 in the order in which they stand.
///
/// ```
/// # let text = "%void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %c = OpUndef %bool
/// #     %f = OpFunction %void None %fn  %a = OpLabel  OpSelectionMerge %m None  OpBranchConditional %c %t %m
/// #     %t = OpLabel  OpBranch %m  %m = OpLabel  OpReturn  OpFunctionEnd";
/// # let module = spirvkit_core::Module::from_words(spirvkit_text::assemble(text, &Default::default())?)?;
/// # let graph = spirvkit_graph::Graph::new(&module)?;
/// let function = graph.functions().next().unwrap();
/// let flow = spirvkit_graph::Flow::new(function);
/// let selection = flow.constructs().innermost(1).unwrap();
/// assert!(flow.dominators().dominates(selection.header, selection.merge));
/// assert_eq!(graph.node(flow.block(selection.merge)), function.blocks().last().unwrap());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Flow {
    blocks: Vec<NodeKey>,
    /// Each label with its block's number, sorted by the label.
    numbers: Vec<(NodeKey, u32)>,
    edges: flow::ControlFlowGraph,
    dominators: OnceCell<Dominators>,
    structure: OnceCell<(Dominators, Constructs)>,
}

impl Flow {
    /// The control flow of `function`. Dominators and constructs are computed when they are first asked for.
    pub fn new(function: Node<'_>) -> Self {
        let blocks: Vec<NodeKey> = function.blocks().map(Node::key).collect();
        let mut numbers: Vec<(NodeKey, u32)> = blocks.iter().copied().zip(0..).collect();
        numbers.sort_unstable();
        let number = |label: Node<'_>| find(&numbers, label.key).unwrap_or(u32::MAX);
        let mut edges = flow::ControlFlowGraph::default();
        edges.set(blocks.iter().map(|&key| {
            let block = function.graph.node(key);
            let merge = block.merge().zip(block.terminator()).and_then(|(merge, terminator)| {
                Merge::declared_by(merge.op(), terminator.op(), |word| number(merge.input(word)))
            });
            (merge, block.successors().map(number))
        }));
        Self { blocks, numbers, edges, dominators: OnceCell::new(), structure: OnceCell::new() }
    }

    /// The label of the block with this number. It panics if there is none.
    #[inline]
    pub fn block(&self, number: u32) -> NodeKey {
        self.blocks[number as usize]
    }

    /// The number of the block that `label` starts, if it is one of this function's.
    #[inline]
    pub fn number(&self, label: NodeKey) -> Option<u32> {
        find(&self.numbers, label)
    }

    /// The blocks, and the edges between them.
    #[inline]
    pub fn edges(&self) -> &flow::ControlFlowGraph {
        &self.edges
    }

    /// Dominance along the branches, which decides where a value can be used.
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| self.dominators_along(Edges::Branches))
    }

    /// Dominance along the branches and the edges from each header to its merge block and continue target.
    pub fn structural_dominators(&self) -> &Dominators {
        &self.structure().0
    }

    /// The structured constructs.
    pub fn constructs(&self) -> &Constructs {
        &self.structure().1
    }

    fn dominators_along(&self, edges: Edges) -> Dominators {
        let mut dominators = Dominators::default();
        dominators.compute(&self.edges, edges);
        dominators
    }

    fn structure(&self) -> &(Dominators, Constructs) {
        self.structure.get_or_init(|| {
            let dominators = self.dominators_along(Edges::Structured);
            let mut constructs = Constructs::default();
            constructs.compute(&self.edges, &dominators);
            (dominators, constructs)
        })
    }
}

fn find(numbers: &[(NodeKey, u32)], label: NodeKey) -> Option<u32> {
    numbers.binary_search_by_key(&label, |entry| entry.0).ok().map(|at| numbers[at].1)
}
