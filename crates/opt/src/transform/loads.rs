//! Changes how much of read-only memory one load takes.
//!
//! A load of an aggregate from which only a few parts are taken becomes a load of each part. The loads of several
//! components of one vector become one load of the vector.

use super::Context;
use crate::ir::{BlockId, Class, Holds, Ir, Literals, Space, Value, Values};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::Op;

/// Which loads of aggregates are narrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Narrowing {
    /// Those from which one part is taken, so that the code does not grow.
    Single,
    /// Those from which less than this share of the aggregate's parts is taken.
    Below(f64),
}

/// The count of a load that is used in some other way than by extraction.
const USED_WHOLE: u32 = u32::MAX / 2;

/// Whether `inst` loads memory that cannot change, with no operand that a new load would have to repeat.
fn is_plain_read(ir: &Ir<'_>, inst: Value) -> bool {
    let pointer = ir.first_arg(inst);
    ir[inst].class == Class::Load
        && ir.literals(inst).is_empty()
        && ir.space(pointer) == Space::ReadOnly
        && !ir.has_effect(inst)
        && !ir.type_of(inst).holds.contains(Holds::STORAGE_ONLY)
        && ir.pointee(pointer) == ir[inst].ty
}

/// Narrows the loads of aggregates that `which` names. One that holds resources is always narrowed.
pub(crate) fn narrow_loads(cx: &mut Context<'_>, which: Narrowing) -> bool {
    let Context { ir, function, scratch, .. } = cx;
    let extractions = scratch.numbers.cleared();
    let mut has_candidates = false;
    for inst in function.bodies().filter(|&inst| ir.type_of(inst).is_aggregate() && is_plain_read(ir, inst)) {
        extractions.set(inst, 0);
        has_candidates = true;
    }
    if !has_candidates {
        return false;
    }
    let mut taken = HashSet::new();
    function.for_each_instruction(|inst| {
        for &arg in ir.args(inst).iter().filter(|_| ir[inst].class != Class::Debug) {
            if let Some(count) = extractions.get(arg) {
                let is_new = which == Narrowing::Single || taken.insert((arg, ir.literals(inst).first().copied()));
                let count = if ir.op(inst) == Op::CompositeExtract { count + u32::from(is_new) } else { USED_WHOLE };
                extractions.set(arg, count);
            }
        }
    });
    let is_narrowed = |ir: &Ir<'_>, load: Value| {
        extractions.get(load).is_some_and(|count| match which {
            _ if ir.type_of(load).holds_resource() => true,
            Narrowing::Single => count == 1 && ir.is_chain(ir.first_arg(load)),
            Narrowing::Below(share) => {
                count < USED_WHOLE && (share > 1.0 || f64::from(count) < share * f64::from(ir.type_of(load).count))
            }
        })
    };
    let mut has_changed = false;
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.body) {
            let load = ir.first_arg(inst);
            if ir.op(inst) == Op::CompositeExtract && is_narrowed(ir, load) {
                let path = Literals::from_slice(ir.literals(inst));
                let pointer = chain_to(ir, ir.first_arg(load), &path, ir[inst].ty, inst);
                ir.rewrite(inst, Op::Load, &[pointer], &[]);
                block.body.push(pointer);
                has_changed = true;
            }
            block.body.push(inst);
        }
    }
    has_changed
}

/// An access chain from `base` by `path` to a part of type `ty`, for the use of `user`.
pub(super) fn chain_to(ir: &mut Ir<'_>, base: Value, path: &[u32], ty: Value, user: Value) -> Value {
    let args: Values = std::iter::once(base).chain(path.iter().map(|&index| ir.uint_constant(index))).collect();
    let pointer_type = ir.pointer_type(ir.type_of(base).storage.unwrap_or_default(), ty);
    let chain = ir.derive(base, Op::AccessChain, pointer_type, &args, &[]);
    ir[chain].location = ir[user].location;
    chain
}

/// The loads from one vector.
struct Group {
    /// The block of the first.
    first: BlockId,
    /// How many of them that block dominates.
    count: u32,
}

/// For a load of a vector or of one of its components: the operands of a chain to the vector, and the component.
fn vector_access(ir: &Ir<'_>, load: Value) -> Option<(Values, Value, Option<u32>)> {
    let (base, indices) = ir.base_and_indices(ir.first_arg(load));
    let key = |indices: &[Value]| std::iter::once(base).chain(indices.iter().copied()).collect();
    if ir.type_of(load).is_vector() {
        return Some((key(indices), ir[load].ty, None));
    }
    let (&last, outer) = indices.split_last()?;
    let vector = outer.iter().try_fold(ir.pointee(base), |ty, &index| ir.indexed_type(ty, index))?;
    let component = ir.index_value(last).filter(|&index| ir.ty(vector).is_vector() && index < ir.ty(vector).count)?;
    Some((key(outer), vector, Some(component)))
}

/// Loads a vector whole where that is no more code than loading its components. The simplifier then merges the loads.
pub(crate) fn widen_loads(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, flow, .. } = cx;
    let is_component = |ir: &Ir<'_>, inst: Value| {
        ir[inst].class == Class::Load && ir.type_of(inst).is_scalar() && ir.is_chain(ir.first_arg(inst))
    };
    let access = |ir: &Ir<'_>, inst: Value| is_plain_read(ir, inst).then(|| vector_access(ir, inst)).flatten();
    if !function.bodies().any(|inst| is_component(ir, inst) && access(ir, inst).is_some()) {
        return false;
    }
    let mut groups = HashMap::<Values, Group>::new();
    for (position, block) in flow.blocks().zip(&function.blocks) {
        for (vector, ..) in block.body.iter().filter_map(|&inst| access(ir, inst)) {
            let group = groups.entry(vector).or_insert(Group { first: position, count: 0 });
            group.count += u32::from(flow.dominates(group.first, position));
        }
    }
    let mut has_changed = false;
    for (position, block) in flow.blocks().zip(&mut function.blocks) {
        for inst in std::mem::take(&mut block.body) {
            if let Some((args, ty, Some(component))) = is_component(ir, inst).then(|| access(ir, inst)).flatten()
                && let Some(group) = groups.get(&args)
                && (args.len() == 1 || group.count > 1 && flow.dominates(group.first, position))
            {
                let pointer_type = ir.pointer_type(ir.storage(args[0]).unwrap_or_default(), ty);
                let chain = ir.derive(ir.first_arg(inst), Op::AccessChain, pointer_type, &args, &[]);
                let vector = ir.derive(inst, Op::Load, ty, &[chain], &[]);
                ir.rewrite(inst, Op::CompositeExtract, &[vector], &[component]);
                block.body.extend([chain, vector]);
                has_changed = true;
            }
            block.body.push(inst);
        }
    }
    has_changed
}
