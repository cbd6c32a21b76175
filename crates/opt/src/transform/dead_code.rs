//! Aggressive dead-code elimination (Cytron et al., 1991), with dead components.
//!
//! Everything starts dead. What has an effect is marked live, and then all that it depends on: its operands, the
//! stores into a variable that it reads, and the constructs that decide whether it runs. A construct that is never
//! marked is skipped, which assumes that a loop with an exit ends, unless it waits for another invocation.
//!
//! A mark is a set of components, so a vector or a struct keeps only the insertions that something looks at.

use super::lanes::has_opaque_vector;
use super::{Context, tidy};
use crate::ir::{BlockId, Class, Flow, Function, Ir, Space, Table, Value};
use hashbrown::HashSet;
use spirvkit_core::grammar::Op;

/// A bit for each of the first 31 parts of a composite, and one for all the rest.
type Parts = u32;

const ALL: Parts = Parts::MAX;

fn part(index: u32) -> Parts {
    1 << index.min(31)
}

/// Removes what cannot change the results of the function. `unread` holds the global variables that nothing reads.
pub(crate) fn eliminate_dead_code(cx: &mut Context<'_>, unread: &HashSet<Value>) -> bool {
    let Context { ir, function, flow, scratch } = cx;
    let mut marker = Marker {
        ir,
        function,
        flow,
        live: scratch.numbers.cleared(),
        homes: scratch.homes.cleared(),
        stores: scratch.values.cleared(),
        pending: Vec::new(),
        pending_blocks: Vec::new(),
        runs: vec![false; flow.blocks().len()],
        is_needed: vec![false; flow.blocks().len()],
    };
    let has_effects = marker.mark_roots(unread);
    marker.propagate();
    let is_needed = marker.is_needed;
    function.is_pure = !has_effects;

    let live = &scratch.numbers;
    let mut has_changed = sweep(ir, function, live);
    let mut has_skipped = false;
    for (block, _) in
        function.blocks.iter_mut().zip(is_needed).filter(|(block, is_needed)| block.merge != Value::NONE && !is_needed)
    {
        let merge = ir.first_arg(std::mem::take(&mut block.merge));
        ir.rewrite(block.terminator, Op::Branch, &[merge], &[]);
        has_skipped = true;
    }
    ir.resolve_all(function);
    if has_skipped {
        tidy(cx);
        has_changed = true;
    }
    has_changed
}

struct Marker<'a> {
    ir: &'a Ir<'a>,
    function: &'a Function,
    flow: &'a Flow,
    /// The parts that are needed of each instruction of the function.
    live: &'a mut Table<Parts>,
    homes: &'a mut Table<BlockId>,
    /// A list through the stores into each variable of the function, which starts at the variable.
    stores: &'a mut Table<Value>,
    pending: Vec<Value>,
    pending_blocks: Vec<BlockId>,
    /// Whether it matters that each block runs.
    runs: Vec<bool>,
    /// Whether the construct of each header stays.
    is_needed: Vec<bool>,
}

impl Marker<'_> {
    /// Returns whether the function has an effect that its caller can see.
    fn mark_roots(&mut self, unread: &HashSet<Value>) -> bool {
        let ir = self.ir;
        let mut has_effects = false;
        self.function.variables.iter().for_each(|&variable| self.enter(variable, 0));
        for (position, block) in self.flow.blocks().zip(&self.function.blocks) {
            block.phis.iter().chain([&block.terminator]).for_each(|&inst| self.enter(inst, position));
        }
        for (position, block) in self.flow.blocks().zip(&self.function.blocks) {
            let innermost_loop =
                self.flow.is_loop_header(position).then_some(position).or(self.flow.nest(position).in_loop);
            for &inst in &block.body {
                self.enter(inst, position);
                if ir.has_effect(inst) && !self.defer_store(inst, unread) {
                    self.mark(inst, ALL);
                    has_effects = true;
                } else if let Some(header) = innermost_loop
                    && self.polls_workgroup(inst, header)
                {
                    self.mark_construct(header);
                    has_effects = true;
                }
            }
            let op = ir.op(block.terminator);
            let is_structured = self.flow.is_regular && ir.traits.is_shader;
            if !is_structured || !op.is_branch() && op != Op::Unreachable {
                self.mark(block.terminator, ALL);
                self.mark_construct(position);
                has_effects |= !op.is_branch() && !matches!(op, Op::Return | Op::ReturnValue | Op::Unreachable);
            }
            // Skipping a construct that never gets to its merge block would run into `OpUnreachable`.
            if self.flow.merge(position).is_some_and(|merge| !self.flow.is_reachable(merge.block())) {
                self.mark_construct(position);
                has_effects |= self.flow.is_loop_header(position);
            }
        }
        has_effects
    }

    fn enter(&mut self, inst: Value, home: BlockId) {
        self.homes.set(inst, home);
        self.live.set(inst, 0);
    }

    /// Whether `inst` loads the same workgroup memory on each trip of the loop at `header`. Such memory is coherent.
    fn polls_workgroup(&self, inst: Value, header: BlockId) -> bool {
        let ir = self.ir;
        let is_invariant = |&value: &Value| self.homes.get(value).is_none_or(|home| home < header);
        ir[inst].class == Class::Load
            && ir.space(ir.first_arg(inst)) == Space::Workgroup
            && ir.base_and_indices(ir.first_arg(inst)).1.iter().all(is_invariant)
    }

    /// If `inst` matters only when its variable is read, makes it wait for that.
    fn defer_store(&mut self, inst: Value, unread: &HashSet<Value>) -> bool {
        let Some(target) = self.ir.plain_store_target(inst) else { return false };
        let variable = self.ir.root(target);
        if self.ir[variable].class != Class::Variable || self.homes.get(variable).is_none() {
            return !unread.is_empty() && unread.contains(&variable);
        }
        self.stores.set(inst, self.stores.at(variable));
        self.stores.set(variable, inst);
        true
    }

    #[inline]
    fn mark(&mut self, value: Value, parts: Parts) {
        if let Some(old) = self.live.get(value).filter(|old| parts & !old != 0) {
            self.live.set(value, old | parts);
            self.pending.push(value);
        }
    }

    /// Marks what decides whether `block` runs, and how often.
    #[inline]
    fn mark_block(&mut self, block: BlockId) {
        if !std::mem::replace(&mut self.runs[block as usize], true) {
            self.pending_blocks.push(block);
        }
    }

    /// Marks the branch of `header`, and every branch that ends its construct or one trip of it.
    fn mark_construct(&mut self, header: BlockId) {
        let Some(declared) = self.flow.merge(header) else { return };
        if std::mem::replace(&mut self.is_needed[header as usize], true) {
            return;
        }
        self.mark_branch(header);
        let back_edges = declared.continue_target().into_iter().flat_map(|target| [target, header]);
        for target in back_edges.chain([declared.block()]) {
            let sources = self.flow.predecessors(target).iter().filter(|&&source| source >= header);
            sources.for_each(|&source| self.mark_branch(source));
        }
    }

    fn mark_branch(&mut self, block: BlockId) {
        self.mark(self.function.blocks[block as usize].terminator, ALL);
    }

    fn propagate(&mut self) {
        loop {
            if let Some(inst) = self.pending.pop() {
                self.mark_block(self.homes.at(inst));
                self.mark_operands(inst);
            } else if let Some(block) = self.pending_blocks.pop() {
                let own = Some(block).filter(|&block| self.flow.is_loop_header(block));
                own.into_iter().chain(self.flow.nest(block).parent).for_each(|header| self.mark_construct(header));
            } else {
                return;
            }
        }
    }

    fn mark_operands(&mut self, inst: Value) {
        let ir = self.ir;
        let parts = self.live.at(inst);
        match (ir.op(inst), ir.args(inst), ir.literals(inst)) {
            (Op::Phi, ..) => {
                for &[value, from] in ir.incoming(inst) {
                    self.mark(value, parts);
                    self.mark_branch(ir.block_of(from));
                }
            }
            (Op::Variable | Op::UntypedVariableKHR, ..) => {
                let mut store = self.stores.at(inst);
                while store != Value::NONE {
                    self.mark(store, ALL);
                    store = self.stores.at(store);
                }
            }
            (Op::BranchConditional | Op::Switch, &[selector, ..], _) => {
                self.mark(selector, ALL);
                self.mark_construct(self.homes.at(inst));
            }
            _ => for_each_demand(ir, inst, parts, |arg, needed| self.mark(arg, needed)),
        }
    }
}

/// Whether the parts of `value` are followed one by one.
fn has_parts(ir: &Ir<'_>, value: Value) -> bool {
    let info = ir.type_of(value);
    info.count > 0 && (info.is_plain() || info.holds_resource())
}

/// Calls `visit` with each operand of `inst`, and with the parts of it from which `parts` of the result are made.
fn for_each_demand(ir: &Ir<'_>, inst: Value, parts: Parts, mut visit: impl FnMut(Value, Parts)) {
    let is_vector = || ir.type_of(inst).is_vector();
    let when = |is_needed: bool| if is_needed { ALL } else { 0 };
    match (ir.op(inst), ir.args(inst), ir.literals(inst)) {
        (_, args, _) if has_opaque_vector(ir, inst) => args.iter().for_each(|&arg| visit(arg, ALL)),
        (Op::CompositeExtract, &[composite], &[index, ..]) if has_parts(ir, composite) => visit(composite, part(index)),
        (Op::CompositeInsert, &[object, composite], &[index, ref deeper @ ..]) if has_parts(ir, inst) => {
            visit(object, when(parts & part(index) != 0));
            visit(composite, if deeper.is_empty() && index < 31 { parts & !part(index) } else { parts });
        }
        (Op::VectorShuffle, &[first, second], components) if has_parts(ir, inst) => {
            let length = ir.type_of(first).count;
            let mut needed = [0, 0];
            for (_, &component) in
                (0..).zip(components).filter(|&(index, &it)| parts & part(index) != 0 && it != u32::MAX)
            {
                needed[usize::from(component >= length)] |= part(component.checked_sub(length).unwrap_or(component));
            }
            visit(first, needed[0]);
            visit(second, needed[1]);
        }
        (Op::CompositeConstruct, constituents, _) if has_parts(ir, inst) => {
            let mut index = 0;
            for &constituent in constituents {
                let length = if is_vector() { ir.type_of(constituent).count } else { 0 };
                let needed = match length {
                    0 => when(parts & part(index) != 0),
                    _ => {
                        (0..length.min(31)).filter(|at| parts & part(index + at) != 0).fold(0, |all, at| all | part(at))
                    }
                };
                visit(constituent, needed);
                index += length.clamp(1, 31);
            }
        }
        (_, args, _) => {
            let is_separable = parts != ALL && is_vector() && ir.is_componentwise(inst) && ir.can_speculate(inst);
            for &arg in args {
                visit(arg, if is_separable && ir.type_of(arg).is_vector() { parts } else { ALL });
            }
        }
    }
}

/// Removes the instructions that are not live, and makes the operands that no live part needs undefined.
fn sweep(ir: &mut Ir<'_>, function: &mut Function, live: &Table<Parts>) -> bool {
    let mut has_changed = false;
    let mut retain = |ir: &mut Ir<'_>, list: &mut Vec<Value>| {
        list.retain(|&inst| {
            let stays = match live.at(inst) {
                0 if ir[inst].class == Class::Debug => return keep_description(ir, inst, live),
                0 => false,
                parts => trim_operands(ir, inst, parts, live),
            };
            has_changed |= !stays;
            stays
        });
    };
    retain(ir, &mut function.variables);
    for block in &mut function.blocks {
        retain(ir, &mut block.phis);
        retain(ir, &mut block.body);
    }
    has_changed
}

/// Whether `value` is an instruction of the function that is not live.
fn is_dead(value: Value, live: &Table<Parts>) -> bool {
    live.get(value) == Some(0)
}

/// Returns whether `inst` stays.
fn trim_operands(ir: &mut Ir<'_>, inst: Value, parts: Parts, live: &Table<Parts>) -> bool {
    match (ir.op(inst), ir.args(inst), ir.literals(inst)) {
        (Op::CompositeInsert, &[_, composite], &[index, ..]) if has_parts(ir, inst) && parts & part(index) == 0 => {
            ir.replace(inst, composite);
            return false;
        }
        (Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle, args, _) => {
            for position in 0..args.len() {
                let arg = ir.args(inst)[position];
                if is_dead(arg, live) {
                    ir.args_mut(inst)[position] = ir.placeholder(ir[arg].ty);
                }
            }
        }
        _ => {}
    }
    true
}

/// Returns whether the debug instruction `inst` stays. A variable whose value is gone is shown as having none.
fn keep_description(ir: &mut Ir<'_>, inst: Value, live: &Table<Parts>) -> bool {
    if let Some(value) = ir.described(inst).filter(|&value| is_dead(value, live)) {
        if !ir.type_of(value).is_plain() || ir[value].class == Class::Phi {
            return false;
        }
        let undefined = ir.undef(ir[value].ty);
        ir.set_described(inst, undefined);
    }
    !ir.args(inst).iter().any(|&arg| is_dead(arg, live))
}
