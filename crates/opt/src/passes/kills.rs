//! Moves `OpKill` and `OpTerminateInvocation` out of the functions that a continue construct calls.
//!
//! Neither may stand in a continue construct, so a function that has one cannot be inlined there. With a call to a
//! function that does nothing else in its place, all the rest can be.

use super::keys;
use super::support::Typed;
use hashbrown::{HashMap, HashSet};
use spirvkit_build::{FunctionControl, FunctionId, Instructions};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Section};
use spirvkit_graph::{Error, Flow, Graph, Node, View};

/// Replaces each of those terminators with a call and a return, in the functions that a continue construct reaches.
pub fn wrap_kills(graph: &mut Graph) -> Result<(), Error> {
    let mut reached: Vec<Node<'_>> = graph.functions().flat_map(callees_while_continuing).collect();
    let mut seen = HashSet::new();
    let mut kills = Vec::new();
    while let Some(function) = reached.pop() {
        if seen.insert(function.key()) {
            reached.extend(function.subtree().filter_map(callee));
            let terminators = function.blocks().filter_map(Node::terminator);
            kills.extend(keys(terminators.filter(|it| matches!(it.op(), Op::Kill | Op::TerminateInvocation))));
        }
    }
    kills.sort_unstable();
    let mut wrappers = HashMap::<Op, FunctionId>::new();
    for kill in kills {
        let op = graph.node(kill).op();
        let result = graph.node(kill).function().unwrap_or(graph.node(kill)).ty().as_type();
        let void = graph.type_void();
        if !wrappers.contains_key(&op) {
            wrappers.insert(op, define_wrapper(graph, op)?);
        }
        graph.before(kill).function_call(void, wrappers[&op], []);
        if result == void {
            graph.set_words(kill, Op::Return, &[])?;
        } else {
            let nothing = graph.undef(result);
            graph.replace(kill).return_value(nothing);
        }
    }
    Ok(())
}

pub(crate) fn has_kills(module: &Module<'_>) -> bool {
    module.has_op(Op::Kill) || module.has_op(Op::TerminateInvocation)
}

fn callee(inst: Node<'_>) -> Option<Node<'_>> {
    if let View::FunctionCall { function, .. } = inst.view() { Some(*function) } else { None }
}

/// The functions that `function` calls from its continue constructs.
fn callees_while_continuing(function: Node<'_>) -> Vec<Node<'_>> {
    let flow = Flow::new(function);
    let is_continuing = |&(number, block): &(u32, Node<'_>)| {
        let is_own_target = |merge: Node<'_>| matches!(merge.view(), View::LoopMerge { continue_target, .. } if *continue_target == block);
        flow.constructs().innermost(number).is_some_and(|it| it.is_continuing)
            || block.merge().is_some_and(is_own_target)
    };
    let blocks = (0..).zip(function.blocks()).filter(is_continuing);
    blocks.flat_map(|(_, block)| block.children().filter_map(callee)).collect()
}

fn define_wrapper(graph: &mut Graph, terminator: Op) -> Result<FunctionId, Error> {
    let void = graph.type_void();
    let ty = graph.type_function(void, []);
    let mut cursor = graph.at_end_of(Section::Definitions);
    let wrapper = cursor.function(void, FunctionControl::None, ty);
    cursor.label();
    cursor.raw(terminator, &[])?;
    cursor.function_end();
    Ok(wrapper)
}
