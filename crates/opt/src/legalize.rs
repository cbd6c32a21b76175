//! Finds the resources that legalisation has not resolved, and words the report.

use crate::ir::{Class, Function, Ir, Value};
use crate::rules;
use spirvkit_core::grammar::{Op, StorageClass};
use spirvkit_core::{Diagnostic, Quoted};

/// How many instructions are searched for the resources that an unresolved one may be.
const MOST_SEARCHED: usize = 1000;

/// Whether the variable `value` holds what Vulkan does not allow a local or private variable to hold.
fn holds_resource(ir: &Ir<'_>, value: Value) -> bool {
    let is_local = matches!(ir.type_of(value).storage, Some(StorageClass::Function | StorageClass::Private));
    let pointee = ir.pointee(value);
    is_local && ir.ty(pointee).holds_resource() && !ir.allows_phi(pointee)
}

/// The first instruction of `function` that loads a resource from a variable, or chooses between resources.
pub(crate) fn first_unresolved(ir: &Ir<'_>, function: &Function) -> Option<Value> {
    let is_unresolved = |&inst: &Value| match ir.op(inst) {
        Op::Phi | Op::Select => ir.type_of(inst).holds_resource() && !ir.allows_phi(ir[inst].ty),
        Op::Load => holds_resource(ir, ir.root(ir.first_arg(inst))),
        _ => false,
    };
    function.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body)).copied().find(is_unresolved)
}

/// A report on the first resource that is not resolved, if there is one. Its place is in the IR's input.
pub(crate) fn unresolved_resource(ir: &Ir<'_>) -> Option<Diagnostic> {
    let (function, inst) =
        ir.functions.iter().find_map(|function| Some((function, first_unresolved(ir, function)?)))?;
    let name = |value: Value| match ir.module.name(ir[value].origin).filter(|name| !name.is_empty()) {
        Some(name) => Quoted(name).to_string(),
        None => ir[value].origin.to_string(),
    };
    let candidates: Vec<String> = candidates(ir, function, inst).into_iter().map(name).collect();
    let subject = match &candidates[..] {
        [] => "a resource".to_owned(),
        [only] => format!("the resource {only}"),
        several => format!("which of the resources {} is meant", several.join(", ")),
    };
    let cause = if ir.op(inst) == Op::Load {
        "it is kept in a variable that is indexed, or passed on, in a way that is only known at run time"
    } else {
        "the choice depends on a value that is only known at run time"
    };
    // A phi that promotion has made is nowhere in the input, but the instruction that uses it is.
    let is_of_input =
        |&value: &Value| ir[value].class != Class::Phi && ir.module.definition(ir[value].origin).is_some();
    let users = function.bodies().filter(|&user| user == inst || ir.args(user).contains(&inst));
    let place =
        users.chain([function.header]).find(is_of_input).and_then(|value| ir.module.definition(ir[value].origin));
    let message = format!("legalisation cannot resolve {subject}: {cause}");
    Some(Diagnostic::new(&rules::UNRESOLVED, place.map(Into::into), message))
}

/// The first few global variables that the resource `inst` may come from.
fn candidates(ir: &Ir<'_>, function: &Function, inst: Value) -> Vec<Value> {
    let mut seen = vec![inst];
    let mut found = Vec::new();
    let mut next = 0;
    while let Some(&value) = seen.get(next).filter(|_| next < MOST_SEARCHED && found.len() < 4) {
        next += 1;
        let mut sources: Vec<Value> = ir.args(value).to_vec();
        if ir[value].class == Class::Variable && !holds_resource(ir, value) {
            found.push(value);
        } else if ir[value].class == Class::Variable {
            let stores =
                function.bodies().filter(|&it| ir[it].class == Class::Store && ir.root(ir.first_arg(it)) == value);
            sources.extend(stores.map(|store| ir.args(store)[1]));
        }
        for source in sources {
            if ir.type_of(source).holds_resource() && seen.len() < MOST_SEARCHED && !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    found
}
