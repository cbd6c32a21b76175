//! Turns `Private` variables into local ones, which can then be promoted.
//!
//! A `Private` variable outlives a call, so only an entry point can take it over, and only if no function that it
//! calls uses it. Each entry point has variables of its own, so several can take over the same one.

use super::Context;
use super::pointers::retype_pointers;
use crate::ir::{Class, Flags, Function, Ir, Value};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::{Op, StorageClass, word};

fn is_private(ir: &Ir<'_>, value: Value) -> bool {
    ir.op(value) == Op::Variable && ir.type_of(value).storage == Some(StorageClass::Private)
}

/// Whether the module has any `Private` variable.
pub(crate) fn has_privates(ir: &Ir<'_>) -> bool {
    ir.module.global_variables().any(|variable| is_private(ir, ir.value_of(variable.id(word::RESULT))))
}

/// What an entry point must know of the module's `Private` variables.
pub(crate) struct Privates {
    /// Those that must stay private.
    shared: HashSet<Value>,
    /// The debug information about each.
    descriptions: HashMap<Value, Value>,
}

/// Finds the `Private` variables that must stay so: those that `functions` use, and those that declarations name.
pub(crate) fn shared_privates<'a>(ir: &Ir<'_>, functions: impl Iterator<Item = &'a Function>) -> Privates {
    let mut shared = HashSet::new();
    let mut note = |inst: Value| {
        if ir.debug_op(inst).is_none() {
            shared.extend(ir.args(inst).iter().filter(|&&arg| is_private(ir, arg)));
        }
    };
    functions.for_each(|function| function.for_each_instruction(&mut note));
    ir.globals.iter().chain(&ir.epilogue).for_each(|&global| note(global));
    Privates { shared, descriptions: if ir.traits.has_debug_info { ir.described_globals() } else { HashMap::new() } }
}

/// Gives the function, which is an entry point, a local variable for each `Private` one that is not shared.
pub(crate) fn localise_privates(cx: &mut Context<'_>, privates: &Privates) -> bool {
    let Context { ir, function, scratch, .. } = cx;
    // Zero for a variable that is only loaded and stored, and one for any other.
    let is_passed_on = scratch.numbers.cleared();
    let mut used = Vec::new();
    function.for_each_instruction(|inst| {
        for (position, &arg) in ir.args(inst).iter().enumerate().filter(|&(_, &arg)| ir.type_of(arg).storage.is_some())
        {
            let variable = ir.root(arg);
            if !is_private(ir, variable) || ir[inst].class == Class::Debug {
                continue;
            }
            used.extend(is_passed_on.get(variable).is_none().then_some(variable));
            let is_followed = position == 0
                && (matches!(ir.op(inst), Op::Load | Op::Store | Op::CopyObject | Op::ImageTexelPointer)
                    || ir.is_chain(inst))
                || ir.op(inst) == Op::CopyMemory;
            is_passed_on.set(variable, is_passed_on.at(variable) | u32::from(!is_followed));
        }
    });
    used.retain(|&variable| {
        is_passed_on.at(variable) == 0
            && !privates.shared.contains(&variable)
            && !ir[variable].flags.contains(Flags::FIXED)
    });
    if used.is_empty() {
        return false;
    }
    let locals = scratch.values.cleared();
    let entry = &function.blocks[0];
    let has_scope = |&inst: &Value| ir.position(ir[inst].location).scope != Value::NONE;
    let first_in_scope = entry.body.iter().copied().chain([entry.terminator]).find(has_scope).unwrap_or_default();
    let mut declares = Vec::new();
    for variable in used {
        let local = ir.duplicate(variable);
        ir[local].ty = ir.pointer_type(StorageClass::Function, ir.pointee(variable));
        ir.literals_mut(local)[0] = StorageClass::Function.0;
        locals.set(variable, local);
        function.variables.push(local);
        declares.extend(
            privates.descriptions.get(&variable).and_then(|&it| ir.declare_as_local(it, local, first_in_scope)),
        );
    }
    function.blocks[0].body.splice(..0, declares);
    function.bodies().for_each(|inst| ir.args_mut(inst).iter_mut().for_each(|arg| *arg = locals.map(*arg)));
    retype_pointers(cx);
    true
}
