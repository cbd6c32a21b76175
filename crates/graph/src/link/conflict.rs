//! What keeps modules from linking, and which input each node came from.

use super::interfaces::INTERFACE_ALLOWANCE;
use super::outline::Outline;
use super::{Input, rules};
use crate::{Error, Node, NodeKey};
use spirvkit_core::{Diagnostic, Id, Inst, Module, Place, Quoted, Related, Rule};
use std::fmt;

/// Why [`link`](super::link) failed.
///
/// See the [example of `link`](crate::link).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LinkError {
    /// There is nothing to link.
    NoInput,
    /// The inputs do not fit together. These are all the reasons, in the order of the inputs.
    Conflicts(Vec<Conflict>),
    /// The entry points would list millions of variables between them.
    InterfacesTooLarge,
    /// The result would be too large, or an invalid input cannot be edited.
    Edit(Error),
}

/// One reason why modules do not link. Inputs go by their positions.
///
/// See the [example of `link`](crate::link).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Conflict {
    /// The input that the diagnostic's place and ids belong to.
    pub input: usize,
    /// What is wrong. Its message names the inputs and the symbol.
    pub diagnostic: Diagnostic,
    /// The name of the symbol or entry point, if it is about one.
    pub symbol: Option<Vec<u8>>,
    /// The input that it disagrees with, if there is one.
    pub other: Option<usize>,
    /// The instruction of that input, unless it is about the header.
    pub related: Option<Related>,
}

impl Conflict {
    pub(super) fn new(rule: &'static Rule, input: usize, place: Option<Place>, message: String) -> Self {
        Self { input, diagnostic: Diagnostic::new(rule, place, message), symbol: None, other: None, related: None }
    }

    pub(super) fn unreadable(position: usize, input: &Input<'_>, error: &Error) -> Self {
        let (module, name) = (input.module, input.quoted());
        let (place, why) = match error {
            Error::Malformed(faults) => (faults[0].place, faults[0].message.clone()),
            Error::Undefined { id, .. } => (first_use(module, *id), error.to_string()),
            _ => (None, error.to_string()),
        };
        Self::new(&rules::INPUT, position, place, format!("{name} cannot be linked: {why}"))
    }

    pub(super) fn about(self, symbol: &[u8]) -> Self {
        Self { symbol: Some(symbol.to_vec()), ..self }
    }

    /// Adds the other side: the operand at `word` of `other`.
    pub(super) fn against(self, other: Origin<'_>, word: usize, label: impl fmt::Display) -> Self {
        let related = Related { place: other.inst.at(word), message: label.to_string() };
        Self { other: Some(other.input), related: Some(related), ..self }
    }

    pub(super) fn help(mut self, help: &str) -> Self {
        self.diagnostic.help = Some(help.to_owned());
        self
    }
}

fn first_use(module: &Module<'_>, id: Id) -> Option<Place> {
    module.instructions().find_map(|inst| {
        let mut place = None;
        module.for_each_use(inst, |word, used| place = place.or((used == id).then(|| inst.at(word))));
        place
    })
}

impl Input<'_> {
    pub(super) fn quoted(&self) -> Quoted<'_> {
        Quoted(self.name.as_bytes())
    }
}

/// Finds the instruction that a node is a copy of. Copies get their keys in the order of the inputs' instructions.
pub(super) struct Origins<'a> {
    pub inputs: &'a [Input<'a>],
    /// The key of each input's first node.
    pub first_keys: Vec<NodeKey>,
    pub outlines: Vec<Outline>,
}

/// An instruction of an input. It prints as the input's name.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub input: usize,
    pub name: Quoted<'a>,
    pub module: &'a Module<'a>,
    pub inst: Inst<'a>,
}

impl<'a> Origins<'a> {
    pub(super) fn of(&self, node: Node<'_>) -> Origin<'a> {
        let input = self.first_keys.partition_point(|&first| first <= node.key()) - 1;
        let (name, module) = (self.inputs[input].quoted(), self.inputs[input].module);
        let position = self.outlines[input].position_in_input(node.key().0 - self.first_keys[input].0);
        Origin { input, name, module, inst: module.inst(position) }
    }
}

impl Origin<'_> {
    /// A conflict at the operand at `word`.
    pub(super) fn conflict(self, rule: &'static Rule, word: usize, message: String) -> Conflict {
        Conflict::new(rule, self.input, Some(self.inst.at(word)), message)
    }

    /// The instruction that defines the id at `word`.
    pub(super) fn definition(self, word: usize) -> Self {
        Self { inst: self.module.definition(self.inst.id(word)).unwrap_or(self.inst), ..self }
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl From<Error> for LinkError {
    fn from(error: Error) -> Self {
        Self::Edit(error)
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoInput => f.write_str("there is no module to link"),
            Self::Conflicts(conflicts) => {
                let lines: Vec<String> = conflicts.iter().map(|conflict| conflict.diagnostic.to_string()).collect();
                f.write_str(&lines.join("\n"))
            }
            Self::InterfacesTooLarge => {
                write!(f, "the entry points would list more than {INTERFACE_ALLOWANCE} variables between them")
            }
            Self::Edit(error) => write!(f, "the modules cannot be joined: {error}"),
        }
    }
}

impl std::error::Error for LinkError {}
