//! Changes the signatures of the functions that stay: dead-argument elimination, and argument promotion.
//!
//! glslang passes every argument as a pointer to a copy. A callee that only reads it can take the value instead, which
//! lets both sides keep it in SSA form.

use super::calls::CallGraph;
use crate::ir::{Class, Flags, Function, Ir, Value, Values};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, StorageClass};

/// The most parts that an aggregate may have to be passed by value.
const MOST_PARTS: u32 = 16;

/// What becomes of a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Removed,
    ByValue,
    Kept,
}

/// Simplifies the parameters of the functions that are only called. Returns which functions have changed, as callees
/// or as callers.
pub(crate) fn simplify_arguments(ir: &mut Ir<'_>, graph: &CallGraph) -> Vec<usize> {
    let mut functions = std::mem::take(&mut ir.functions);
    let mut may_alias = vec![false; functions.len()];
    for call in functions.iter().flat_map(Function::bodies) {
        if let Some(callee) = ir.callee(call) {
            may_alias[callee] |= passes_aliases(ir, call);
        }
    }
    let mut all_fates = HashMap::new();
    for &index in graph.bottom_up.iter().filter(|&&index| !graph.usages[index].is_root) {
        let fates = fates(ir, &functions[index], may_alias[index]);
        if fates.iter().any(|&fate| fate != Fate::Kept) {
            change_signature(ir, &mut functions[index], &fates);
            all_fates.insert(index, fates);
        }
    }
    let mut changed = graph.bottom_up.clone();
    changed.retain(|index| {
        !all_fates.is_empty() && change_calls(ir, &mut functions[*index], &all_fates) | all_fates.contains_key(index)
    });
    ir.functions = functions;
    changed
}

fn is_local_pointer(ir: &Ir<'_>, value: Value) -> bool {
    ir.type_of(value).storage == Some(StorageClass::Function)
}

/// Whether two arguments of `call` may point to the same local memory.
fn passes_aliases(ir: &Ir<'_>, call: Value) -> bool {
    let pointers: Values = ir.args(call).iter().copied().filter(|&arg| is_local_pointer(ir, arg)).collect();
    let is_own_variable = |(index, &pointer): (usize, &Value)| {
        ir[pointer].class == Class::Variable && !pointers[..index].contains(&pointer)
    };
    pointers.len() > 1 && !pointers.iter().enumerate().all(is_own_variable)
}

fn fates(ir: &Ir<'_>, function: &Function, may_alias: bool) -> Vec<Fate> {
    if function.blocks.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<Value, usize> = function.parameters.iter().copied().zip(0..).collect();
    let mut fates = vec![Fate::Removed; function.parameters.len()];
    let mut writes_parameter = false;
    function.for_each_instruction(|inst| {
        for &arg in ir.args(inst).iter().filter(|_| ir[inst].class != Class::Debug) {
            let parameter = ir.root(arg);
            let Some(&position) =
                Some(parameter).filter(|&it| ir[it].class == Class::Parameter).and_then(|it| positions.get(&it))
            else {
                continue;
            };
            let is_read = ir[inst].class == Class::Load && !ir.has_effect(inst)
                || ir.is_chain(inst) && ir.has_constant_indices(inst);
            let pointee = ir.ty(ir.pointee(parameter));
            let is_small = pointee.op != Op::Nop && pointee.is_plain() && pointee.count <= MOST_PARTS;
            let by_value = is_read
                && is_local_pointer(ir, parameter)
                && is_small
                && !ir[parameter].flags.contains(Flags::DECORATED);
            writes_parameter |= !is_read && is_local_pointer(ir, parameter);
            fates[position] = fates[position].max(if by_value { Fate::ByValue } else { Fate::Kept });
        }
    });
    if may_alias && writes_parameter {
        fates.iter_mut().filter(|fate| **fate == Fate::ByValue).for_each(|fate| *fate = Fate::Kept);
    }
    fates
}

fn change_signature(ir: &mut Ir<'_>, function: &mut Function, fates: &[Fate]) {
    let mut stores = Vec::new();
    for (parameter, fate) in std::mem::take(&mut function.parameters).into_iter().zip(fates) {
        if *fate == Fate::Kept {
            function.parameters.push(parameter);
        } else if is_local_pointer(ir, parameter) && ir.pointee(parameter) != Value::NONE {
            // The old parameter lives on as a variable, for the code and the debug information that name it.
            if *fate == Fate::ByValue {
                let value = ir.derive(parameter, Op::FunctionParameter, ir.pointee(parameter), &[], &[]);
                function.parameters.push(value);
                stores.push(ir.derive(parameter, Op::Store, Value::NONE, &[parameter, value], &[]));
            }
            ir.rewrite(parameter, Op::Variable, &[], &[StorageClass::Function.0]);
            ir[parameter].flags.remove(Flags::DECORATED);
            function.variables.push(parameter);
        } else {
            ir[parameter].flags |= Flags::REMOVED;
        }
    }
    let names_removed = |inst: Value| ir.args(inst).iter().any(|&arg| ir[arg].flags.contains(Flags::REMOVED));
    function.blocks.iter_mut().for_each(|block| block.body.retain(|&inst| !names_removed(inst)));
    function.blocks[0].body.splice(..0, stores);
    let types: Values =
        std::iter::once(&function.header).chain(&function.parameters).map(|&value| ir[value].ty).collect();
    ir.args_mut(function.header)[0] = ir.intern(Op::TypeFunction, Value::NONE, &types, &[]);
}

/// Makes the calls in `function` suit the new signatures, and returns whether there were any.
fn change_calls(ir: &mut Ir<'_>, function: &mut Function, all_fates: &HashMap<usize, Vec<Fate>>) -> bool {
    let mut has_changed = false;
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.body) {
            if let Some(fates) = ir.callee(inst).and_then(|callee| all_fates.get(&callee)) {
                let mut args = Values::from_slice(&[ir.first_arg(inst)]);
                for (argument, fate) in Values::from_slice(&ir.args(inst)[1..]).into_iter().zip(fates) {
                    match fate {
                        Fate::Removed => {}
                        Fate::Kept => args.push(argument),
                        Fate::ByValue => {
                            let load = ir.add(Op::Load, ir.pointee(argument), &[argument], &[]);
                            ir[load].location = ir[inst].location;
                            block.body.push(load);
                            args.push(load);
                        }
                    }
                }
                ir.set_args(inst, &args);
                has_changed = true;
            }
            block.body.push(inst);
        }
    }
    has_changed
}
