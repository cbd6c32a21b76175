//! The rules of structured control flow, in linear time.
//!
//! The specification defines each construct as a set of blocks. Once every header dominates what it declares, those
//! sets nest as a tree, and each branch can be judged from the innermost constructs at its two ends. A continue
//! construct is post-dominated by its back edge exactly when nothing else leaves it or ends in it, so that needs no
//! tree of post-dominators.

use super::{Body, blocks, cases};
use crate::prelude::*;
use spirvkit_core::flow::{Construct, ConstructKind, Constructs, DepthFirst, Dominators, Edges, Merge};

rules! {
    /// In a shader, every cycle closes at a loop header, and each loop has exactly one back edge.
    BACK_EDGE = "flow.back-edge",
        fix "Give the loop an `OpLoopMerge`, and send every iteration through its continue target.";
    /// A header dominates its merge block and its continue target, counting edges to the blocks that headers declare.
    HEADER = "flow.header-dominance",
        fix "Give the construct a merge block or continue target that only it branches to.";
    /// Every path from a continue target leads to the loop's back edge, and only they do. That block may also break out
    /// of the loop; nothing else in the continue construct breaks, returns or ends the invocation.
    CONTINUE = "flow.continue-construct",
        fix "Move early exits into the loop's body, or test them in the block with the back edge.";
    /// A construct is entered only through its first block, and a continue target only from its loop.
    ENTRY = "flow.construct-entry", fix "Branch to the construct's header, or duplicate the blocks that are shared.";
    /// A branch leaves a construct only for its merge block, the merge block or continue target of the innermost loop,
    /// or the merge block of the innermost switch within that loop.
    EXIT = "flow.construct-exit", fix "Leave one construct at a time, testing a flag after each merge block.";
    /// In a shader, each `OpSwitch` has an `OpSelectionMerge`, and so has each conditional branch that is no break,
    /// continue or back edge.
    UNSTRUCTURED = "flow.selection-merge",
        fix "Put an `OpSelectionMerge` before the branch, naming the block where its paths join.";
}

/// A function's graph with its structural dominators and its constructs.
#[derive(Clone, Copy)]
pub(super) struct Structure<'a> {
    pub body: Body<'a>,
    pub dominators: &'a Dominators,
    pub constructs: &'a Constructs,
}

pub(super) fn check(body: Body) -> Check {
    blocks::nesting_depth(body)?;
    let flow = &body.cx.state.flow;
    let dominators = &mut *flow.dominators.borrow_mut();
    let constructs = &mut *flow.constructs.borrow_mut();
    dominators.compute(body.graph, Edges::Structured);
    constructs.compute(body.graph, dominators);
    let structure = Structure { body, dominators, constructs };
    structure.back_edges()?;
    structure.headers()?;
    structure.branches()?;
    cases::check(structure)?;
    structure.selections()
}

impl Structure<'_> {
    fn back_edges(self) -> Check {
        let body = self.body;
        let graph = self.body.graph;
        let reachable = self.dominators.order();
        let mut whole = DepthFirst::default();
        let mut order = reachable;
        if reachable.reverse_post_order().len() < graph.blocks().len() {
            let unentered = graph.blocks().filter(|&block| graph.predecessors(block, Edges::Structured).is_empty());
            whole.compute(graph, Edges::Structured, [0].into_iter().chain(unentered).chain(graph.blocks()));
            order = &whole;
        }
        for block in graph.blocks() {
            let mut latches = back_edge_blocks(body, order, block);
            if !matches!(graph.merge(block), Some(Merge::Loop { .. })) {
                if let Some(source) = latches.next() {
                    return Err(body.bad_branch(
                        &BACK_EDGE,
                        source,
                        block,
                        "closing a cycle, but that is no loop header",
                    ));
                }
            } else if reachable.reaches(block) {
                let (first, second) = (latches.next(), latches.next());
                ensure!(
                    first.is_some(),
                    BACK_EDGE,
                    body.label(block),
                    "nothing branches back to loop {}",
                    body.id(block)
                );
                if let Some((first, second)) = first.zip(second) {
                    let fault = body.bad_branch(&BACK_EDGE, second, block, "but that loop already has a back edge");
                    return Err(fault.related(body.terminator(first), "the first is here"));
                }
            }
        }
        Ok(())
    }

    fn headers(self) -> Check {
        let body = self.body;
        let order = self.dominators.order();
        for (header, declared) in body.graph.blocks().filter_map(|block| Some((block, body.graph.merge(block)?))) {
            let is_misplaced = |block| order.reaches(block) && self.dominators.immediate(block) != Some(header);
            if order.reaches(header) && is_misplaced(declared.block()) {
                return Err(self.undominated(header, declared.block(), word::LoopMerge::MERGE_BLOCK));
            }
            let Some(target) = declared.continue_target() else { continue };
            let latch = order.reaches(header).then(|| back_edge_blocks(body, order, header).next()).flatten();
            if let Some(latch) = latch.filter(|&latch| !self.dominators.dominates(target, latch)) {
                let problem = format!("but can be reached without the continue target {}", body.id(target));
                return Err(self.declared_by(body.bad_branch(&CONTINUE, latch, header, problem), header));
            }
            if let Some(latch) = latch.filter(|&latch| target == header && latch != header) {
                let problem = "but a loop that is its own continue target has only one block";
                return Err(self.declared_by(body.bad_branch(&CONTINUE, latch, header, problem), header));
            }
            if target != header && is_misplaced(target) {
                return Err(self.undominated(header, target, word::LoopMerge::CONTINUE_TARGET));
            }
        }
        Ok(())
    }

    /// The fault that `block`, at `word` of the merge instruction, can be reached without `header`.
    #[cold]
    fn undominated(self, header: u32, block: u32, word: usize) -> Fault {
        let body = self.body;
        let role = if word == word::LoopMerge::MERGE_BLOCK { "merge block" } else { "continue target" };
        let place = body.merge_inst(header).at(word);
        let header_id = body.id(header);
        let id = body.id(block);
        let fault = fault!(HEADER, place, "header {header_id} does not strictly dominate its {role} {id}")
            .related(body.label(header), "the header starts here");
        let is_outside = |source| self.dominators.order().reaches(source) && !self.dominators.dominates(header, source);
        match body.graph.predecessors(block, Edges::Structured).iter().find(|&&source| is_outside(source)) {
            Some(&source) => fault.related(body.terminator(source), "it is also reached from here"),
            None => fault,
        }
    }

    fn branches(self) -> Check {
        let body = self.body;
        let order = self.dominators.order();
        for source in order.reverse_post_order() {
            let inner = self.constructs.innermost(source);
            let targets = body.graph.successors(source, Edges::Branches);
            if let Some(inner) = inner.filter(|inner| inner.is_continuing && targets.is_empty()) {
                let last = body.terminator(source);
                return Err(
                    self.in_continue(fault!(CONTINUE, last, "`{}` is in a continue construct", last.op()), inner)
                );
            }
            // The block with the back edge is the last of its loop.
            let closed = inner.filter(|inner| inner.continue_target().is_some() && targets.contains(&inner.header));
            for &target in targets {
                let is_allowed = match closed {
                    Some(closed) => target == closed.header || target == closed.merge,
                    None => self.stays_inside(inner, target) || inner.is_some_and(|it| self.is_exit(it, target)),
                };
                if !is_allowed {
                    return Err(self.unstructured_branch(source, target));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn stays_inside(self, inner: Option<&Construct>, target: u32) -> bool {
        self.constructs.around(target) == inner && self.continued_at(target).is_none()
    }

    /// The continue construct that starts with `block`.
    #[inline]
    fn continued_at(&self, block: u32) -> Option<&Construct> {
        let nest = std::iter::successors(self.constructs.innermost(block), |inner| self.constructs.parent(inner));
        nest.take_while(|it| it.entry() == block).find(|it| it.kind == ConstructKind::Continue)
    }

    #[inline]
    fn is_exit(self, inner: &Construct, target: u32) -> bool {
        let leaves = |left: &Construct| {
            left.kind != ConstructKind::Continue && (left.merge == target || left.continue_target() == Some(target))
        };
        leaves(inner)
            || self.constructs.nearest_breakable(inner).is_some_and(leaves)
            || self.constructs.nearest_loop(inner).is_some_and(leaves)
    }

    #[cold]
    fn unstructured_branch(self, source: u32, target: u32) -> Fault {
        let body = self.body;
        let inner = self.constructs.innermost(source);
        let holds_source =
            |outer: &Construct| std::iter::successors(inner, |it| self.constructs.parent(it)).any(|it| it == outer);
        let continued = self.continued_at(target);
        let entered = self.constructs.around(target).filter(|around| !holds_source(around));
        let (rule, construct, what) = match (entered, inner, continued) {
            (Some(entered), ..) => (&ENTRY, entered, "which is in the middle of"),
            (_, Some(inner), _) if self.constructs.around(target) != Some(inner) => {
                (&EXIT, inner, "which is no way out of")
            }
            (.., Some(continued)) => (&ENTRY, continued, "from outside the loop that has"),
            (_, Some(inner), _) => (&CONTINUE, inner, "as well as taking the back edge of"),
            (None, None, None) => return body.bad_branch(&EXIT, source, target, "which is not structured"),
        };
        let kind = match construct.kind {
            ConstructKind::Selection => "selection",
            ConstructKind::Switch => "switch",
            ConstructKind::Loop => "loop",
            ConstructKind::Continue => "continue construct",
        };
        let fault =
            body.bad_branch(rule, source, target, format_args!("{what} the {kind} at {}", body.id(construct.entry())));
        match inner.filter(|inner| inner.is_continuing) {
            Some(inner) => self.in_continue(fault, inner),
            None => self.declared_by(fault, construct.header),
        }
    }

    /// Points `fault` at the back edge that the continue construct around `inner` must come to.
    #[cold]
    fn in_continue(self, fault: Fault, inner: &Construct) -> Fault {
        let mut nest = std::iter::successors(Some(inner), |it| self.constructs.parent(it));
        let header = nest.find(|it| it.kind == ConstructKind::Continue).unwrap_or(inner).header;
        let latch = back_edge_blocks(self.body, self.dominators.order(), header).next().unwrap_or(header);
        let fault = fault.related(self.body.label(latch), "the continue construct must end in this block");
        self.declared_by(fault, header)
    }

    #[cold]
    pub(super) fn declared_by(self, fault: Fault, header: u32) -> Fault {
        fault.related(self.body.merge_inst(header), "the construct is declared here")
    }

    /// Checks that each selection has an `OpSelectionMerge`. In reverse post-order, a conditional branch starts a
    /// selection unless an earlier merge instruction or conditional branch has named one of its targets.
    fn selections(self) -> Check {
        let (body, graph) = (self.body, self.body.graph);
        let mut is_known = vec![false; graph.blocks().len()];
        for block in self.dominators.order().reverse_post_order() {
            graph.successors(block, Edges::Declared).iter().for_each(|&it| is_known[it as usize] = true);
            let last = body.terminator(block);
            let targets = graph.successors(block, Edges::Branches);
            if last.op() == Op::Branch {
                continue;
            }
            let new = targets.iter().filter(|&&it| !std::mem::replace(&mut is_known[it as usize], true)).count();
            let is_declared = matches!(graph.merge(block), Some(Merge::Selection(_) | Merge::Switch(_)));
            let selects = last.op() == Op::Switch || new == 2;
            ensure!(is_declared || !selects, UNSTRUCTURED, last, "`{}` has no `OpSelectionMerge`", last.op());
        }
        Ok(())
    }
}

/// The blocks that close a cycle by branching to `header`.
fn back_edge_blocks<'a>(body: Body<'a>, order: &'a DepthFirst, header: u32) -> impl Iterator<Item = u32> + 'a {
    let sources = body.graph.predecessors(header, Edges::Branches).iter().copied();
    sources.filter(move |&source| order.is_back_edge(source, header))
}
