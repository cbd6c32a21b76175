//! Copy propagation of arrays and structs, for the local variables that are written once and then indexed.
//!
//! Such a variable is replaced by the read-only memory that it is a copy of, or by an earlier variable with the same
//! contents. If its contents are a constant, they become its initialiser.

use super::Context;
use super::pointers::retype_pointers;
use crate::ir::{BlockId, Class, Flags, Flow, Function, Ir, Literals, Space, Table, Value, Values};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, StorageClass};

/// How deeply a copy that is made part by part is recognised.
const MOST_LEVELS: u32 = 8;

/// How a variable is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// Its one store, of all of it, and the block of that.
    store: Option<(Value, BlockId)>,
    is_read: bool,
    /// Whether it is written in any other way, read where that store may not have run, or passed on.
    is_spoilt: bool,
    /// Whether an aggregate is loaded from it, which would need converting if the source has another layout.
    loads_aggregate: bool,
}

/// Replaces the local copies that need not be made.
pub(crate) fn propagate_copies(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, flow, scratch } = cx;
    if function.variables.is_empty() {
        return false;
    }
    let uses = find_uses(ir, function, flow, scratch.numbers.cleared());
    let mut order: Vec<usize> =
        (0..uses.len()).filter(|&index| !uses[index].is_spoilt && uses[index].is_read).collect();
    order.sort_by_key(|&index| uses[index].store.map(|(_, block)| block));
    // For each value, the first variable that holds it, and the block where it gets it if it does not start with it.
    let mut holders = HashMap::<Value, (Value, Option<BlockId>)>::new();
    let mut sources = Sources::default();
    let idle_stores = scratch.homes.cleared();
    let (mut has_changed, mut has_moved) = (false, false);
    for index in order {
        let variable = function.variables[index];
        let Uses { store, loads_aggregate, .. } = uses[index];
        let contents = store.map_or(ir.first_arg(variable), |(store, _)| ir.args(store)[1]);
        let (store, block) = store.unzip();
        let is_there = |&&(holder, since): &&(Value, Option<BlockId>)| {
            ir[holder].ty == ir[variable].ty
                && ir[holder].flags.contains(Flags::RELAXED) == ir[variable].flags.contains(Flags::RELAXED)
                && since.is_none_or(|since| block.is_some_and(|block| since != block && flow.dominates(since, block)))
        };
        if let Some(&(holder, _)) = holders.get(&contents).filter(is_there) {
            ir.replace(variable, holder);
        } else if ir[contents].class == Class::Constant {
            ir.set_args(variable, &[contents]);
            holders.insert(contents, (variable, None));
        } else if let Some((store, source)) =
            store.zip(sources.of(ir, contents).filter(|it| it.suits(ir, variable, loads_aggregate)))
        {
            // The store becomes the chain to the source, since everything that it needs is known there.
            source.write_over(ir, store);
            ir.replace(variable, store);
            (has_changed, has_moved) = (true, true);
            continue;
        } else {
            holders.extend(contents.some().map(|contents| (contents, (variable, block))));
            continue;
        }
        store.into_iter().for_each(|store| idle_stores.set(store, 0));
        has_changed |= store.is_some() || ir.is_replaced(variable);
    }
    if has_changed {
        function.variables.retain(|&variable| !ir.is_replaced(variable));
        let is_stale =
            |inst| idle_stores.get(inst).is_some() || ir.described(inst).is_some_and(|it| ir.is_replaced(it));
        function.blocks.iter_mut().for_each(|block| block.body.retain(|&inst| !is_stale(inst)));
        ir.resolve_all(function);
    }
    if has_moved {
        retype_pointers(cx);
    }
    has_changed
}

fn find_uses(ir: &Ir<'_>, function: &Function, flow: &Flow, owners: &mut Table<u32>) -> Vec<Uses> {
    let mut all = vec![Uses::default(); function.variables.len()];
    for (index, &variable) in function.variables.iter().enumerate() {
        owners.set(variable, index as u32);
        all[index].is_spoilt = ir.op(variable) != Op::Variable
            || ir[variable].flags.contains(Flags::FIXED)
            || ir.is_synchronised(variable);
    }
    for (position, block) in flow.blocks().zip(&function.blocks) {
        for inst in block.code(ir).chain([block.terminator]) {
            for (index, &arg) in ir.args(inst).iter().enumerate() {
                let Some(owner) = owners.get(arg) else { continue };
                let uses = &mut all[owner as usize];
                if ir[inst].class == Class::Store && index == 0 && ir[arg].class == Class::Variable {
                    uses.is_spoilt |= uses.is_read || uses.store.replace((inst, position)).is_some();
                } else if index == 0 && (ir[inst].class == Class::Load || ir.is_chain(inst)) {
                    uses.is_read = true;
                    uses.is_spoilt |= uses.store.is_some_and(|(_, block)| !flow.dominates(block, position));
                    uses.loads_aggregate |= ir.type_of(inst).is_aggregate();
                    if ir.is_chain(inst) {
                        owners.set(inst, owner);
                    }
                } else {
                    uses.is_spoilt = true;
                }
            }
        }
    }
    let in_phis = function.blocks.iter().flat_map(|block| &block.phis).flat_map(|&phi| ir.args(phi));
    in_phis.filter_map(|&arg| owners.get(arg)).for_each(|owner| all[owner as usize].is_spoilt = true);
    all
}

/// A part of read-only memory.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    pub pointer: Value,
    pub path: Literals,
}

/// Finds the read-only memory that values are copies of. It looks at the parts of each construction only once.
#[derive(Default)]
pub(super) struct Sources(HashMap<Value, Option<Source>>);

impl Sources {
    /// The read-only memory that `value` is a copy of.
    pub(super) fn of(&mut self, ir: &Ir<'_>, value: Value) -> Option<Source> {
        self.at_level(ir, value, 0)
    }

    fn at_level(&mut self, ir: &Ir<'_>, value: Value, level: u32) -> Option<Source> {
        let first = ir.first_arg(value);
        match ir.op(value) {
            _ if level == MOST_LEVELS => None,
            Op::Load if !ir.has_effect(value) && ir.space(first) == Space::ReadOnly => {
                Some(Source { pointer: first, path: Literals::new() })
            }
            Op::CopyLogical => self.at_level(ir, first, level + 1),
            Op::CompositeExtract => self.at_level(ir, first, level + 1).map(|mut source| {
                source.path.extend_from_slice(ir.literals(value));
                source
            }),
            Op::CompositeConstruct if ir.type_of(value).is_aggregate() || ir.type_of(value).op == Op::TypeMatrix => {
                if !self.0.contains_key(&value) {
                    let source = self.of_construction(ir, value, level);
                    self.0.insert(value, source);
                }
                self.0[&value].clone()
            }
            _ => None,
        }
    }

    fn of_construction(&mut self, ir: &Ir<'_>, value: Value, level: u32) -> Option<Source> {
        let mut whole = self.at_level(ir, ir.first_arg(value), level + 1)?;
        whole.path.pop().filter(|&index| index == 0)?;
        let is_in_place = |(index, &part): (u32, &Value)| {
            self.at_level(ir, part, level + 1).is_some_and(|mut part| part.path.pop() == Some(index) && part == whole)
        };
        // An array that is made of the members of a struct is no copy of it, since a struct has no variable index.
        let (made, original) = (ir.type_of(value), ir.ty(whole.ty(ir)?));
        let is_alike = (made.op, made.count) == (original.op, original.count);
        (is_alike && (0..).zip(ir.args(value)).skip(1).all(is_in_place)).then_some(whole)
    }
}

impl Source {
    fn ty(&self, ir: &Ir<'_>) -> Option<Value> {
        self.path.iter().try_fold(ir.pointee(self.pointer), |ty, &index| ir.part_type(ty, index))
    }

    /// Whether `variable` can be replaced by it.
    fn suits(&self, ir: &Ir<'_>, variable: Value, loads_aggregate: bool) -> bool {
        // An array in a push constant may only have a uniform index.
        let can_be_indexed = ir.storage(self.pointer) != Some(StorageClass::PushConstant);
        let has_same_type = self.ty(ir) == Some(ir.pointee(variable));
        let must_go = ir.ty(ir.pointee(variable)).holds_resource();
        can_be_indexed && self.ty(ir).is_some() && (has_same_type || !loads_aggregate || must_go)
    }

    /// Makes `inst` an access chain to it.
    fn write_over(&self, ir: &mut Ir<'_>, inst: Value) {
        let indices = self.path.iter().map(|&index| ir.uint_constant(index));
        let args: Values = std::iter::once(self.pointer).chain(indices).collect();
        let storage = ir.type_of(self.pointer).storage.unwrap_or_default();
        let pointee = self.ty(ir).unwrap_or_default();
        ir.rewrite(inst, Op::AccessChain, &args, &[]);
        ir[inst].ty = ir.pointer_type(storage, pointee);
        let non_uniformity = ir[self.pointer].flags & Flags::NON_UNIFORM;
        ir[inst].flags |= Flags::RESULT | Flags::NEW | non_uniformity;
    }
}

/// Turns each `OpCopyMemory` from or to a local variable into a load and a store, which other transforms understand.
pub(crate) fn expand_memory_copies(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, .. } = cx;
    let is_expanded = |ir: &Ir<'_>, inst: Value| match (ir.op(inst), ir.args(inst)) {
        (Op::CopyMemory, &[target, source]) => {
            let is_local = |pointer| ir.storage(pointer) == Some(StorageClass::Function);
            let info = ir.ty(ir.pointee(source));
            ir.literals(inst).is_empty()
                && ir.pointee(target) == ir.pointee(source)
                && (is_local(target) || is_local(source))
                && (info.is_plain() && info.op != Op::Nop || info.holds_resource())
        }
        _ => false,
    };
    if !ir.module.has_op(Op::CopyMemory) || !function.bodies().any(|inst| is_expanded(ir, inst)) {
        return false;
    }
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.body) {
            if let (true, &[target, source]) = (is_expanded(ir, inst), ir.args(inst)) {
                let load = ir.derive(inst, Op::Load, ir.pointee(source), &[source], &[]);
                ir.rewrite(inst, Op::Store, &[target, load], &[]);
                block.body.push(load);
            }
            block.body.push(inst);
        }
    }
    true
}
