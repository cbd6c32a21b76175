//! Loops and register pressure, from live intervals as a linear-scan allocator has them (Poletto and Sarkar).
//!
//! The blocks are laid out in structured order. A value is live from its definition to its last use, and to the end of
//! any loop that uses it and does not define it. So it is also live through an arm that does not use it, as it is on a
//! GPU whenever the invocations of a subgroup take both arms.

use super::{Measure, Measures};
use crate::debug_info::is_debug;
use spirvkit_core::flow::{ControlFlowGraph, DepthFirst, Edges};
use spirvkit_core::grammar::{Op, StorageClass, word};
use spirvkit_core::{Function, Id, IdMap, Inst, Module};
use spirvkit_reflect::Reflection;
use std::ops::Range;

/// The tables that the analysis of each function reuses.
pub(super) struct Analysis {
    graph: ControlFlowGraph,
    search: DepthFirst,
    /// The function that defines each value, and its step in the layout.
    definitions: IdMap<(Id, usize)>,
}

/// A use of a value at a step of the layout.
struct Event {
    step: usize,
    id: Id,
}

impl Analysis {
    pub(super) fn new(module: &Module<'_>) -> Self {
        Self { graph: ControlFlowGraph::default(), search: DepthFirst::default(), definitions: module.id_map() }
    }

    /// Adds the loops and the peak of `function` to `measures`. `of_callee` gives those of a function that it calls.
    pub(super) fn measure<'a>(
        &mut self,
        reflection: &Reflection<'_>,
        function: &Function,
        of_callee: impl Fn(Id) -> Option<&'a Measures>,
        measures: &mut Measures,
    ) {
        let module = reflection.module();
        let Some((code, spans)) = self.lay_out(module, function) else { return };
        let loops = self.loops(&spans);
        measures.add(Measure::Loops, loops.len() as u64);
        for (step, inst) in code.iter().enumerate() {
            if let Some(id) = inst.result() {
                self.definitions[id] = (function.id, step);
            }
        }

        let mut last_steps: Vec<usize> = (0..code.len()).collect();
        let mut uses = uses(module, function, &code, &spans).into_iter().peekable();
        let mut loops = loops.into_iter().peekable();
        // The loops around the current step, outermost first.
        let mut open: Vec<Range<usize>> = Vec::new();
        for (step, &inst) in code.iter().enumerate() {
            while open.pop_if(|innermost| innermost.end <= step).is_some() {}
            open.extend(loops.next_if(|next| next.start == step));
            let inner_depth = callee(inst).and_then(&of_callee).map_or(0, |callee| callee[Measure::LoopDepth]);
            measures.add(Measure::LoopDepth, open.len() as u64 + inner_depth);
            while let Some(Event { id, .. }) = uses.next_if(|event| event.step == step) {
                let (owner, defined) = self.definitions[id];
                if owner == function.id && defined < code.len() {
                    let outermost_without_it = open.get(open.partition_point(|it| it.start <= defined));
                    last_steps[defined] = last_steps[defined].max(outermost_without_it.map_or(step, |it| it.end));
                }
            }
        }

        // What is live after each step changes where an interval starts or ends.
        let mut changes = vec![0i128; code.len() + 1];
        for (step, inst) in code.iter().enumerate() {
            let ty = module.ty(inst.result_type().unwrap_or(Id::NONE));
            let is_in_registers = !ty.is_pointer() || ty.storage == Some(StorageClass::PhysicalStorageBuffer);
            if ty.id != Id::NONE && ty.op != Op::TypeVoid && is_in_registers {
                let scalars = i128::from(reflection.ty(ty.id).scalars);
                changes[step] += scalars;
                changes[last_steps[step]] -= scalars;
            }
        }
        let mut live = 0;
        for (&inst, change) in code.iter().zip(changes) {
            live += change;
            let inside = callee(inst).and_then(&of_callee).map_or(0, |callee| callee[Measure::PeakLiveScalars]);
            let result = inst.result_type().filter(|&ty| inside > 0 && module.ty(ty).op != Op::TypeVoid);
            // The result of a call is not live until the callee has ended.
            let during = (live - result.map_or(0, |ty| reflection.ty(ty).scalars.into())).max(0) + i128::from(inside);
            measures.add(Measure::PeakLiveScalars, live.max(during).try_into().unwrap_or(u64::MAX));
        }
    }

    /// The parameters and the reachable code in structured order, and the steps of each block. It is `None` if the
    /// function has no body.
    fn lay_out<'m>(
        &mut self,
        module: &'m Module<'_>,
        function: &Function,
    ) -> Option<(Vec<Inst<'m>>, Vec<Range<usize>>)> {
        self.graph.load(module, function);
        let blocks = module
            .blocks()
            .get(function.blocks.start as usize..function.blocks.end as usize)
            .filter(|it| !it.is_empty())?;
        self.search.compute(&self.graph, Edges::Structured, [0]);
        let mut code = Vec::from_iter(module.parameters(function));
        let mut spans = vec![0..0; blocks.len()];
        for block in self.search.reverse_post_order() {
            let start = code.len();
            code.extend(
                module.instructions_in(blocks[block as usize].insts.clone()).filter(|&it| !is_debug(module, it)),
            );
            spans[block as usize] = start..code.len();
        }
        Some((code, spans))
    }

    /// The steps of each loop, from its header to its last back edge, in order.
    fn loops(&self, spans: &[Range<usize>]) -> Vec<Range<usize>> {
        let loop_of = |header: u32| {
            let sources = self.graph.predecessors(header, Edges::Branches).iter();
            let latches =
                sources.filter(|&&source| self.search.reaches(source) && self.search.is_back_edge(source, header));
            Some(spans[header as usize].start..latches.map(|&latch| spans[latch as usize].end).max()?)
        };
        self.search.reverse_post_order().filter_map(loop_of).collect()
    }
}

fn callee(inst: Inst<'_>) -> Option<Id> {
    (inst.op() == Op::FunctionCall).then(|| inst.id(word::FunctionCall::FUNCTION))
}

/// Every use of an id in the code, by step. A phi uses each value at the end of the block that it comes from.
fn uses(module: &Module<'_>, function: &Function, code: &[Inst<'_>], spans: &[Range<usize>]) -> Vec<Event> {
    let mut events = Vec::with_capacity(3 * code.len());
    for (step, &inst) in code.iter().enumerate() {
        if inst.op() != Op::Phi {
            module.for_each_use(inst, |_, id| events.push(Event { step, id }));
            continue;
        }
        for &[value, parent] in inst.words_from(word::Phi::INCOMING).as_chunks().0 {
            let end =
                module.block_labelled(function, Id(parent)).and_then(|block| spans[block as usize].end.checked_sub(1));
            events.extend(end.map(|step| Event { step, id: Id(value) }));
        }
    }
    events.sort_by_key(|event| event.step);
    events
}
