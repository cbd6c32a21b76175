//! Small repairs to what HLSL front ends emit.

use super::support::{Chain, Typed, add_extension};
use super::{has_kills, keys};
use hashbrown::HashMap;
use spirvkit_build::{Instructions, Shorthands, ValueId};
use spirvkit_core::grammar::ext::glsl;
use spirvkit_core::grammar::{Capability, ExtSet, Extension, FunctionControl, Op, StorageClass, word};
use spirvkit_core::{Id, Module};
use spirvkit_graph::{Error, Graph, Node, View};

/// Gives each `InterpolateAt` function the pointer that its first operand was loaded from.
pub fn fix_interpolants(graph: &mut Graph) -> Result<(), Error> {
    const INTERPOLANT: usize = word::ExtInst::OPERANDS;
    let functions = [glsl::Op::InterpolateAtCentroid, glsl::Op::InterpolateAtSample, glsl::Op::InterpolateAtOffset];
    let interpolates = |node: &Node<'_>| functions.iter().any(|it| node.extended() == Some((ExtSet::Glsl, it.0)));
    for key in keys(graph.nodes().filter(interpolates)) {
        if let View::Load { pointer, .. } = graph.node(key).input(INTERPOLANT).view()
            && pointer.storage() == Some(StorageClass::Input)
        {
            graph.set_input(key, INTERPOLANT, pointer.id())?;
        }
    }
    Ok(())
}

/// Makes each non-semantic instruction an `OpExtInstWithForwardRefsKHR` if it uses a later one, and else an `OpExtInst`.
pub fn fix_forward_references(graph: &mut Graph) -> Result<(), Error> {
    let mut is_defined = graph.node_map::<bool>();
    for key in graph.keys() {
        let node = graph.node(key);
        if node.extended().is_some_and(|(set, _)| set.is_non_semantic()) {
            let looks_ahead =
                node.inputs().any(|input| !is_defined[input.def().key()] && input.def().op() != Op::Function);
            let op = if looks_ahead { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
            if op != node.op() {
                graph.set_op(key, op)?;
            }
            if looks_ahead {
                add_extension(graph, Extension::SPV_KHR_relaxed_extended_instruction);
            }
        }
        is_defined[key] = true;
    }
    Ok(())
}

/// Whether a declaration of `module` is an extended instruction that uses a later one, or claims to.
pub(crate) fn has_forward_references(module: &Module<'_>) -> bool {
    let declarations = module.instructions().take_while(|inst| inst.op() != Op::Function);
    module.has_op(Op::ExtInstWithForwardRefsKHR)
        || declarations.filter(|inst| inst.op() == Op::ExtInst).any(|inst| {
            let is_later = |id: Id| module.definition(id).is_some_and(|it| it.index() >= inst.index());
            module.ext_set_of(inst).is_some_and(ExtSet::is_non_semantic)
                && inst.ids_from(word::ExtInst::OPERANDS).any(is_later)
        })
}

/// Replaces each argument that points into a local variable with a variable of its own, which is copied in before the
/// call and out after it. Logical addressing lets a function take only a whole variable.
pub fn fix_call_arguments(graph: &mut Graph) -> Result<(), Error> {
    if graph.has_capability(Capability::Addresses) {
        return Ok(());
    }
    for call in keys(graph.nodes().filter(|node| node.op() == Op::FunctionCall)) {
        let is_local_chain = |it: Node<'_>| Chain::plain(it).is_some() && it.storage() == Some(StorageClass::Function);
        let arguments = graph.node(call).inputs().filter(|input| is_local_chain(input.def()));
        // A pointer that is passed twice must still be the same memory.
        let mut copies = HashMap::<ValueId, ValueId>::new();
        let mut last = call;
        for (word, part) in Vec::from_iter(arguments.map(|input| (input.word, input.def().value()))) {
            let ty = graph.def(part).pointee().as_type();
            let pointer_type = graph.def(part).ty().as_type();
            let copy = *copies.entry(part).or_insert_with(|| {
                let mut before = graph.before(call);
                let copy = before.distinct().variable(pointer_type, StorageClass::Function, None);
                let value = before.load(ty, part, None);
                before.store(copy, value, None);
                let mut after = graph.after(last);
                let value = after.load(ty, copy, None);
                after.store(part, value, None);
                last = graph.def(value).next().map_or(last, Node::key);
                copy
            });
            graph.set_input(call, word, copy)?;
        }
    }
    Ok(())
}

/// Whether `module` passes an access chain to a function, and has a reason for which legalisation keeps a call.
pub(crate) fn may_keep_chain_arguments(module: &Module<'_>) -> bool {
    let functions = module.functions();
    let is_kept_apart = |id| {
        module.definition(id).is_some_and(|it| {
            FunctionControl(it.word(word::Function::FUNCTION_CONTROL)).contains(FunctionControl::DontInline)
        })
    };
    let keeps_calls =
        has_kills(module) || functions.iter().any(|function| function.blocks.is_empty() || is_kept_apart(function.id));
    let mut calls = functions.iter().flat_map(|function| module.calls(function));
    keeps_calls
        && calls.any(|call| {
            let mut arguments = module.inst(call.inst).ids_from(word::FunctionCall::ARGUMENTS);
            arguments.any(|id| module.op_of(id).is_typed_access_chain())
        })
}
