//! Finds the pointers and images that `Coherent` and `Volatile` apply to.
//!
//! It is a forward data-flow analysis from the decorated variables, parameters and members. Where paths meet, as at a
//! parameter or a phi, a value has the qualifiers of them all, which is always safe.

use crate::passes::support::{Chain, Typed};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Id, IdMap, Section};
use spirvkit_graph::{Graph, Node, NodeDecoration, View};
use std::ops::BitOr;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Qualifiers {
    pub is_coherent: bool,
    pub is_volatile: bool,
}

impl Qualifiers {
    pub(super) fn stated_by(decorated: &NodeDecoration<'_>) -> Self {
        let is_volatile = decorated.kind == Decoration::Volatile;
        Self { is_coherent: decorated.kind == Decoration::Coherent, is_volatile }
    }

    pub(super) fn any(self) -> bool {
        self.is_coherent || self.is_volatile
    }
}

impl BitOr for Qualifiers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { is_coherent: self.is_coherent | other.is_coherent, is_volatile: self.is_volatile | other.is_volatile }
    }
}

pub(super) struct Qualified {
    /// For a value, what it has from its source. For a type, what any of its members has at any depth.
    by_id: IdMap<Qualifiers>,
}

impl Qualified {
    /// The graph must have no decoration groups.
    pub(super) fn of(graph: &Graph) -> Self {
        let mut by_id = graph.id_map::<Qualifiers>();
        let mut members = HashMap::<(Id, u32), Qualifiers>::new();
        let mut pending = Vec::new();
        for decorated in graph.section(Section::Annotations).filter_map(NodeDecoration::stated_by) {
            let target = decorated.node.input(word::Decorate::TARGET);
            let stated = Qualifiers::stated_by(&decorated);
            match decorated.member {
                _ if !stated.any() => {}
                Some(member) => {
                    let known = members.entry((target.id(), member)).or_default();
                    *known = *known | stated;
                    by_id[target.id()] = by_id[target.id()] | stated;
                }
                None => pending.push((target, stated)),
            }
        }
        for ty in graph.section(Section::Globals).filter(|ty| ty.is_array() || ty.op() == Op::TypeStruct) {
            by_id[ty.id()] = ty.inputs().map(|part| by_id[part.def().id()]).fold(by_id[ty.id()], BitOr::bitor);
        }
        for chain in graph.nodes().filter_map(Chain::of) {
            let passed =
                chain.steps().filter_map(|step| members.get(&(step.composite.id(), step.index.index_value()?)));
            pending.extend(passed.map(|&stated| (chain.node, stated)));
        }
        while let Some((value, added)) = pending.pop() {
            let known = by_id[value.id()];
            if known | added != known {
                by_id[value.id()] = known | added;
                pending.extend(value.users().flat_map(|user| heirs(value, user)).map(|heir| (heir, known | added)));
            }
        }
        Self { by_id }
    }

    /// Those of an access through a pointer, or to an image.
    pub(super) fn of_access(&self, operand: Node<'_>) -> Qualifiers {
        self.by_id[operand.id()] | self.by_id[operand.pointee().id()]
    }
}

fn is_image(value: Node<'_>) -> bool {
    matches!(value.ty().innermost().op(), Op::TypeImage | Op::TypeSampledImage)
}

/// The values that have the qualifiers of `value` because `user` uses it.
fn heirs<'g>(value: Node<'g>, user: Node<'g>) -> Vec<Node<'g>> {
    match user.view() {
        View::FunctionCall { function, arguments, .. } => {
            let pairs = arguments.zip(function.parameters());
            pairs.filter(|(argument, _)| **argument == value).map(|(_, parameter)| parameter).collect()
        }
        View::Store { pointer, object, .. } if *object == value && is_image(value) => vec![*pointer],
        // A pointer that is loaded from coherent memory does not point to coherent memory.
        View::Load { .. } if !is_image(user) => Vec::new(),
        _ if is_image(user) || user.storage().is_some() => vec![user],
        _ => Vec::new(),
    }
}
