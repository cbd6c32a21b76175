//! Joins access chains of which one is an `OpPtrAccessChain`. The simplifier joins the plain ones.
//!
//! The `Element` of a pointer chain steps over whole objects. On a pointer to an array's element, that is the same as
//! adding it to the index which picked the element, if the pointer and the array have one stride.

use super::keys;
use super::support::{Chain, Typed, copy_decorations};
use crate::ir::MOST_INDICES;
use spirvkit_build::Instructions;
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Id, Module};
use spirvkit_graph::{Error, Graph, Node, NodeKey};

pub(crate) fn has_pointer_chains(module: &Module<'_>) -> bool {
    module.has_op(Op::PtrAccessChain) || module.has_op(Op::InBoundsPtrAccessChain)
}

fn has_element(chain: Node<'_>) -> bool {
    matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

fn is_in_bounds(chain: Node<'_>) -> bool {
    matches!(chain.op(), Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain)
}

pub(crate) fn combine_pointer_chains(graph: &mut Graph) -> Result<(), Error> {
    let chains = graph.functions().flat_map(Node::subtree).filter(|node| node.op().is_typed_access_chain());
    keys(chains).into_iter().try_for_each(|chain| combine(graph, chain))
}

/// Makes `key` start from the base of its base, if that is a chain too and they can be joined.
fn combine(graph: &mut Graph, key: NodeKey) -> Result<(), Error> {
    let outer = graph.node(key);
    let inner = outer.input(word::AccessChain::BASE);
    let length = outer.words().len() + inner.words().len();
    if !inner.op().is_typed_access_chain() || !(has_element(outer) || has_element(inner)) || length > MOST_INDICES {
        return Ok(());
    }
    let op = match (has_element(inner), is_in_bounds(inner) && is_in_bounds(outer)) {
        (true, true) => Op::InBoundsPtrAccessChain,
        (true, false) => Op::PtrAccessChain,
        (false, true) => Op::InBoundsAccessChain,
        (false, false) => Op::AccessChain,
    };
    let mut words = [&[outer.ty().id().0, outer.id().0], inner.words_from(word::AccessChain::BASE)].concat();
    let first_index = if has_element(outer) { word::PtrAccessChain::INDEXES } else { word::AccessChain::INDEXES };
    let rest = outer.words_from(first_index).to_vec();
    let (from, to) = (inner.id(), outer.id());
    let element = outer.input(word::PtrAccessChain::ELEMENT);
    if has_element(outer) && element.constant_bits() != Some(0) {
        let Some(last) = words.last_mut().filter(|_| can_step(inner)) else { return Ok(()) };
        let index = graph.def(Id(*last));
        if index.ty() != element.ty() {
            return Ok(());
        }
        let ty = index.ty().as_type();
        let index = index.value();
        let element = element.value();
        *last = graph.before(key).i_add(ty, index, element).get();
    }
    graph.set_words(key, op, &[words, rest].concat())?;
    copy_decorations(graph, from, to, |decorated| decorated.kind == Decoration::NonUniform)
}

/// Whether adding to the last operand of `chain` moves its result as an `Element` would.
fn can_step(chain: Node<'_>) -> bool {
    let stride = |ty: Node<'_>| ty.decorated_with(Decoration::ArrayStride);
    Chain::of(chain).is_some_and(|chain| match chain.steps().last() {
        Some(step) => step.composite.is_array() && stride(step.composite) == stride(chain.node.ty()),
        None => has_element(chain.node) && stride(chain.base.ty()) == stride(chain.node.ty()),
    })
}
