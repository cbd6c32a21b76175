//! SSA construction: promotes local variables to values, by the algorithm of Cytron et al. (1991).
//!
//! Phis go on the iterated dominance frontier of the blocks that store to a variable, and a walk down the dominator
//! tree then replaces each load with the value last stored. Three tests prune the phis. A variable that no block
//! reads before it has written it needs none. One whose first store dominates all its accesses needs none outside the
//! blocks that this store dominates. And none is needed after the last read, and the loops around that.
//!
//! An access to a part, by constant indices, becomes an `OpCompositeExtract` or an `OpCompositeInsert`.

use super::Context;
use super::budget::PhiBudget;
use crate::ir::{BlockId, Class, Flags, Flow, Function, Holds, Ir, Literals, Table, Value, Values, When};
use smallvec::SmallVec;
use spirvkit_core::grammar::Op;

/// How many access chains may lie between a variable and an access.
const MOST_LINKS: usize = 16;

/// What the accesses to one variable are like.
#[derive(Clone, Default)]
struct Candidate {
    variable: Value,
    is_promotable: bool,
    /// The block of its first access, if that stores all of it and dominates the others.
    confined_to: Option<BlockId>,
    is_accessed: bool,
    /// Whether some block reads it before writing all of it.
    is_live_across_blocks: bool,
    last_read_in: BlockId,
    last_overwritten_in: Option<BlockId>,
    stored_in: SmallVec<[BlockId; 4]>,
    /// While renaming, its value, and the `DebugDeclare`s that have been passed.
    value: Value,
    declares: SmallVec<[Value; 2]>,
}

/// Promotes every local variable that is only loaded and stored. Unless `is_legalising`, one that holds a resource
/// stays if it would need a phi, which could not be valid.
pub(crate) fn promote_variables(cx: &mut Context<'_>, is_legalising: bool) -> bool {
    let Context { ir, function, flow, scratch } = cx;
    if function.variables.is_empty() {
        return false;
    }
    let owners = scratch.numbers.cleared();
    let mut candidates = find_candidates(ir, function, flow, owners);
    let phis = place_phis(ir, function, flow, &mut candidates, is_legalising);
    if !candidates.iter().any(|candidate| candidate.is_promotable) {
        return false;
    }
    function.variables.retain(|&variable| !candidates[owners.at(variable) as usize].is_promotable);
    Renamer { ir, flow, owners, candidates, phis, history: Vec::new() }.run(function);
    ir.resolve_all(function);
    true
}

/// Enters each variable, and each pointer into it, in `owners`.
fn find_candidates(ir: &Ir<'_>, function: &Function, flow: &Flow, owners: &mut Table<u32>) -> Vec<Candidate> {
    let mut candidates = Vec::with_capacity(function.variables.len());
    for &variable in &function.variables {
        owners.set(variable, candidates.len() as u32);
        let is_promotable = ir.op(variable) == Op::Variable
            && !ir[variable].flags.contains(Flags::FIXED)
            && !ir.is_synchronised(variable)
            && !ir.ty(ir.pointee(variable)).holds.contains(Holds::STORAGE_ONLY);
        candidates.push(Candidate { variable, is_promotable, value: ir.first_arg(variable), ..Candidate::default() });
    }
    for (position, block) in flow.blocks().zip(&function.blocks) {
        for inst in block.code(ir) {
            for (index, &arg) in ir.args(inst).iter().enumerate() {
                let Some(owner) = owners.get(arg) else { continue };
                let candidate = &mut candidates[owner as usize];
                let is_whole = arg == candidate.variable;
                match (ir[inst].class, ir.args(inst)) {
                    (Class::Load, _) if ir[inst].ty == ir.pointee(arg) => candidate.note_read(position, flow),
                    (Class::Store, &[_, object]) if index == 0 && is_storable(ir, object, arg) => {
                        candidate.note_write(position, is_whole, flow);
                    }
                    _ if index == 0 && is_followed(ir, inst) => owners.set(inst, owner),
                    _ => candidate.is_promotable = false,
                }
            }
        }
    }
    for block in &function.blocks {
        let others = block.phis.iter().chain([&block.terminator]).flat_map(|&inst| ir.args(inst));
        others.filter_map(|&arg| owners.get(arg)).for_each(|owner| candidates[owner as usize].is_promotable = false);
    }
    candidates
}

/// Before legalisation, the type of a stored pointer may have another storage class than the variable expects.
fn is_storable(ir: &Ir<'_>, object: Value, pointer: Value) -> bool {
    let expected = ir.pointee(pointer);
    ir[object].ty == expected || ir.type_of(object).storage.is_some() && ir.ty(expected).storage.is_some()
}

/// Whether `inst` is an access chain by constants, or by one last index into a vector.
fn is_followed(ir: &Ir<'_>, inst: Value) -> bool {
    let (base, indices) = ir.base_and_indices(inst);
    let mut links = std::iter::successors(Some(base), |&link| ir.is_chain(link).then(|| ir.first_arg(link)));
    if !ir.is_chain(inst) || links.nth(MOST_LINKS).is_some() {
        return false;
    }
    let step = |ty, &index: &Value| match ir.index_value(index) {
        Some(index) => ir.part_type(ty, index),
        None => ir.ty(ty).is_vector().then(|| ir.ty(ty).element).filter(|_| ir[index].class != Class::Constant),
    };
    indices.iter().try_fold(ir.pointee(base), step) == Some(ir.pointee(inst))
}

impl Candidate {
    fn note_access(&mut self, block: BlockId, is_overwrite: bool, flow: &Flow) {
        if std::mem::replace(&mut self.is_accessed, true) {
            self.confined_to = self.confined_to.filter(|&first| flow.dominates(first, block));
        } else if is_overwrite {
            self.confined_to = Some(block);
        }
    }

    fn note_read(&mut self, block: BlockId, flow: &Flow) {
        self.note_access(block, false, flow);
        self.last_read_in = block;
        self.is_live_across_blocks |= self.last_overwritten_in != Some(block);
    }

    fn note_write(&mut self, block: BlockId, is_whole: bool, flow: &Flow) {
        if is_whole {
            self.note_access(block, true, flow);
            self.last_overwritten_in = Some(block);
        } else {
            self.note_read(block, flow);
        }
        if self.stored_in.last() != Some(&block) {
            self.stored_in.push(block);
        }
    }

    fn may_need_phis(&self) -> bool {
        let has_one_value = self.stored_in.is_empty() || self.stored_in.len() == 1 && self.confined_to.is_some();
        self.is_promotable && self.is_live_across_blocks && !has_one_value
    }
}

/// For each block, its dominance frontier, by the method of Cooper, Harvey and Kennedy (2001).
fn dominance_frontiers(flow: &Flow) -> Vec<SmallVec<[BlockId; 4]>> {
    let mut frontiers = vec![SmallVec::new(); flow.blocks().len()];
    for join in flow.blocks().filter(|&block| flow.predecessors(block).len() > 1) {
        for &predecessor in flow.predecessors(join).iter().filter(|&&block| flow.is_reachable(block)) {
            let mut runner = Some(predecessor);
            while let Some(block) = runner.filter(|_| runner != flow.immediate_dominator(join)) {
                if frontiers[block as usize].last() == Some(&join) {
                    break;
                }
                frontiers[block as usize].push(join);
                runner = flow.immediate_dominator(block);
            }
        }
    }
    frontiers
}

/// For each block, the first later one from which there is no way back to it.
fn ends_of_outermost_loops(flow: &Flow, is_structured: bool) -> Vec<BlockId> {
    let mut end = if is_structured { 0 } else { flow.blocks().end };
    let own_end =
        |block| flow.merge(block).filter(|_| flow.is_loop_header(block)).map_or(block + 1, |merge| merge.block());
    flow.blocks()
        .map(|block| {
            end = end.max(own_end(block));
            end
        })
        .collect()
}

/// A new phi, in `block`, for the candidate at `owner`.
#[derive(Clone, Copy)]
struct Placed {
    block: BlockId,
    owner: u32,
    phi: Value,
}

/// Makes the phis, in the order of their blocks. Each starts with itself as every value.
fn place_phis(
    ir: &mut Ir<'_>,
    function: &Function,
    flow: &Flow,
    candidates: &mut [Candidate],
    is_legalising: bool,
) -> Vec<Placed> {
    let mut placed = Vec::new();
    if flow.blocks().len() == 1 || !candidates.iter().any(Candidate::may_need_phis) {
        return placed;
    }
    let frontiers = dominance_frontiers(flow);
    let ends = ends_of_outermost_loops(flow, ir.traits.is_shader);
    let mut budget = PhiBudget::new(ir, function);
    budget.spend(function.blocks.iter().flat_map(|block| &block.phis).map(|&phi| ir.incoming(phi).len()).sum());
    let mut last_owner = vec![u32::MAX; flow.blocks().len()];
    let (mut joins, mut pending) = (Vec::new(), Vec::new());
    for (owner, candidate) in (0..).zip(candidates).filter(|(_, candidate)| candidate.may_need_phis()) {
        if budget.is_spent() && !(is_legalising && ir.ty(ir.pointee(candidate.variable)).holds_resource()) {
            candidate.is_promotable = false;
            continue;
        }
        joins.clear();
        pending.extend_from_slice(&candidate.stored_in);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block as usize] {
                let is_inside = candidate.confined_to.is_none_or(|first| first != join && flow.dominates(first, join));
                if is_inside
                    && join < ends[candidate.last_read_in as usize]
                    && std::mem::replace(&mut last_owner[join as usize], owner) != owner
                {
                    joins.push(join);
                    pending.push(join);
                }
            }
        }
        let ty = ir.pointee(candidate.variable);
        let pairs = joins.iter().map(|&join| flow.predecessors(join).len());
        budget.spend(pairs.clone().sum());
        if pairs.max().is_some_and(|most| most > PhiBudget::MOST_PAIRS || !is_legalising && !ir.allows_phi(ty)) {
            candidate.is_promotable = false;
            continue;
        }
        for &block in &joins {
            let phi = ir.add(Op::Phi, ty, &[], &[]);
            inherit_precision(ir, phi, candidate.variable);
            let labels = flow.predecessors(block).iter().map(|&from| function.blocks[from as usize].label);
            ir.add_incoming(phi, labels.map(|label| [phi, label]));
            placed.push(Placed { block, owner, phi });
        }
    }
    placed.sort_by_key(|placed| placed.block);
    placed
}

fn inherit_precision(ir: &mut Ir<'_>, value: Value, variable: Value) {
    let precision = ir[variable].flags & Flags::RELAXED.when(ir.type_of(value).can_be_relaxed);
    ir[value].flags |= precision;
}

struct Renamer<'a, 'm> {
    ir: &'a mut Ir<'m>,
    flow: &'a Flow,
    owners: &'a Table<u32>,
    candidates: Vec<Candidate>,
    phis: Vec<Placed>,
    /// The earlier values of candidates, to be restored on leaving a subtree of the dominator tree.
    history: Vec<(u32, Value)>,
}

/// The way from a variable to a part of it.
#[derive(Default)]
struct Path {
    constants: Literals,
    /// A last index, into a vector, with the type of that vector.
    dynamic: Option<(Value, Value)>,
}

impl Renamer<'_, '_> {
    fn run(mut self, function: &mut Function) {
        let flow = self.flow;
        let mut first_child = vec![None; flow.blocks().len()];
        let mut next_sibling = vec![None; flow.blocks().len()];
        let mut first_phi = vec![self.phis.len(); flow.blocks().len()];
        for block in flow.blocks().rev() {
            if let Some(parent) = flow.immediate_dominator(block) {
                next_sibling[block as usize] = first_child[parent as usize].replace(block);
            }
        }
        self.phis.iter().enumerate().rev().for_each(|(index, placed)| first_phi[placed.block as usize] = index);
        let phis_of = |phis: &[Placed], block: BlockId| {
            let first = first_phi[block as usize];
            first..first + phis[first..].iter().take_while(|placed| placed.block == block).count()
        };

        let mut body = Vec::new();
        let mut pending = vec![(0, 0)];
        while let Some((position, history_length)) = pending.pop() {
            for (owner, value) in self.history.drain(history_length..).rev() {
                self.candidates[owner as usize].value = value;
            }
            let block = &mut function.blocks[position as usize];
            for index in phis_of(&self.phis, position) {
                let Placed { owner, phi, .. } = self.phis[index];
                block.phis.push(phi);
                self.assign(owner, phi, block.body.first().copied().unwrap_or(block.terminator), &mut body);
            }
            block.body.iter().for_each(|&inst| self.rename(inst, &mut body));
            block.body.clear();
            block.body.append(&mut body);
            for &successor in flow.successors(position) {
                let pair = flow.predecessors(successor).binary_search(&position).unwrap_or_default();
                for index in phis_of(&self.phis, successor) {
                    let Placed { owner, phi, .. } = self.phis[index];
                    self.ir.args_mut(phi)[2 * pair] = self.value(owner);
                }
            }
            pending.extend(next_sibling[position as usize].map(|sibling| (sibling, history_length)));
            pending.extend(first_child[position as usize].map(|child| (child, self.history.len())));
        }
    }

    fn value(&mut self, owner: u32) -> Value {
        let Candidate { value, variable, .. } = self.candidates[owner as usize];
        value.some().unwrap_or_else(|| self.ir.placeholder(self.ir.pointee(variable)))
    }

    fn assign(&mut self, owner: u32, value: Value, source: Value, body: &mut Vec<Value>) {
        let candidate = &mut self.candidates[owner as usize];
        self.history.push((owner, std::mem::replace(&mut candidate.value, value)));
        body.extend(candidate.declares.iter().map(|&declare| self.ir.debug_value(declare, value, source)));
    }

    fn promoted_owner(&self, pointer: Value) -> Option<u32> {
        self.owners.get(pointer).filter(|&owner| self.candidates[owner as usize].is_promotable)
    }

    /// Appends what `inst` becomes to `body`.
    fn rename(&mut self, inst: Value, body: &mut Vec<Value>) {
        let pointer = self.ir.described(inst).unwrap_or_else(|| self.ir.first_arg(inst));
        let Some(owner) = self.promoted_owner(pointer) else { return body.push(inst) };
        match self.ir[inst].class {
            Class::Load => self.load(inst, owner, body),
            Class::Store => self.store(inst, owner, body),
            Class::Debug if self.ir.is_declare(inst) && self.ir[pointer].class == Class::Variable => {
                let candidate = &mut self.candidates[owner as usize];
                // Inlining can give one variable many declarations, and each would repeat every store.
                if candidate.declares.len() == candidate.declares.inline_size() {
                    candidate.declares.pop();
                }
                candidate.declares.push(inst);
                body.extend(candidate.value.some().map(|value| self.ir.debug_value(inst, value, inst)));
            }
            _ => {}
        }
    }

    fn path(&self, pointer: Value) -> Path {
        let ir = &*self.ir;
        let chains = std::iter::successors(Some(pointer), |&link| Some(ir.first_arg(link)))
            .take_while(|&link| ir.is_chain(link));
        let chains: Values = chains.collect();
        let mut path = Path::default();
        let mut ty = ir.pointee(ir.root(pointer));
        for &index in chains.iter().rev().flat_map(|&chain| ir.base_and_indices(chain).1) {
            match ir.index_value(index) {
                Some(constant) => path.constants.push(constant),
                None => path.dynamic = Some((index, ty)),
            }
            ty = ir.indexed_type(ty, index).unwrap_or_default();
        }
        path
    }

    fn extract(&mut self, source: Value, whole: Value, ty: Value, indices: &[u32], body: &mut Vec<Value>) -> Value {
        if indices.is_empty() {
            return whole;
        }
        let part = self.ir.derive(source, Op::CompositeExtract, ty, &[whole], indices);
        body.push(part);
        part
    }

    fn load(&mut self, load: Value, owner: u32, body: &mut Vec<Value>) {
        let whole = self.value(owner);
        let pointer = self.ir.first_arg(load);
        if !self.ir.is_chain(pointer) {
            return self.ir.replace(load, whole);
        }
        match self.path(pointer) {
            Path { constants, dynamic: Some((index, vector_type)) } => {
                let vector = self.extract(load, whole, vector_type, &constants, body);
                self.ir.rewrite(load, Op::VectorExtractDynamic, &[vector, index], &[]);
            }
            Path { constants, .. } if constants.is_empty() => return self.ir.replace(load, whole),
            Path { constants, .. } => self.ir.rewrite(load, Op::CompositeExtract, &[whole], &constants),
        }
        body.push(load);
    }

    fn store(&mut self, store: Value, owner: u32, body: &mut Vec<Value>) {
        let &[pointer, mut object] = self.ir.args(store) else { return };
        if self.ir.is_chain(pointer) {
            let Path { constants, dynamic } = self.path(pointer);
            let whole = self.value(owner);
            let variable = self.candidates[owner as usize].variable;
            let insert = |this: &mut Self, op, ty, args: &[Value], indices: &[u32], body: &mut Vec<Value>| {
                let inserted = this.ir.derive(store, op, ty, args, indices);
                inherit_precision(this.ir, inserted, variable);
                body.push(inserted);
                inserted
            };
            if let Some((index, vector_type)) = dynamic {
                let vector = self.extract(store, whole, vector_type, &constants, body);
                object = insert(self, Op::VectorInsertDynamic, vector_type, &[vector, object, index], &[], body);
            }
            if !constants.is_empty() {
                object =
                    insert(self, Op::CompositeInsert, self.ir.pointee(variable), &[object, whole], &constants, body);
            }
        }
        self.assign(owner, object, store, body);
    }
}
