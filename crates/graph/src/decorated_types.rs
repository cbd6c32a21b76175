//! Finds the variables whose types have some decoration.

use crate::{Node, NodeDecoration};
use hashbrown::HashMap;
use spirvkit_core::Id;
use spirvkit_core::grammar::{Op, word};

/// Asks one question of the decorations on what variables hold, once for each type however many variables have it.
pub(crate) struct DecoratedTypes {
    picks: fn(&NodeDecoration<'_>) -> bool,
    known: HashMap<Id, bool>,
}

impl DecoratedTypes {
    pub(crate) fn new(picks: fn(&NodeDecoration<'_>) -> bool) -> Self {
        Self { picks, known: HashMap::new() }
    }

    /// Whether the type that `variable` holds, inside any arrays, or one of its members has such a decoration.
    pub(crate) fn is_held_by(&mut self, variable: Node<'_>) -> bool {
        let mut ty = variable.input(word::RESULT_TYPE).input(word::TypePointer::TYPE);
        let mut path = Vec::new();
        let answer = loop {
            path.push(ty.id());
            // Entering it at once ends the walk in an invalid module whose arrays hold themselves.
            if let Some(known) = self.known.insert(ty.id(), false) {
                break known;
            }
            if !matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray) {
                break ty.decorations().any(|decorated| (self.picks)(&decorated));
            }
            ty = ty.input(word::TypeArray::ELEMENT_TYPE);
        };
        self.known.extend(path.into_iter().map(|id| (id, answer)));
        answer
    }
}
