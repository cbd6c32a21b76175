//! Joins modules into one: imports meet exports, and what the modules have in common is declared once.
//!
//! The inputs are copied into one graph, section by section. Equal types and constants are merged first, so that an
//! import matches its definition exactly when their types are the same node. Once nothing conflicts, each import is
//! replaced, variables that stand for the same resource are merged, and the entry points' interfaces are completed.
//!
//! ```
//! use spirvkit_graph::link::{Input, Options, link};
//! # let module = |text: &str| {
//! #     let head = "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450";
//! #     let text = format!("{head} {text} %int = OpTypeInt 32 0  %pointer = OpTypePointer Private %int
//! #         %seed = OpVariable %pointer Private");
//! #     spirvkit_core::Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap()).unwrap()
//! # };
//! # let shader = module(r#"OpDecorate %seed LinkageAttributes "seed" Import"#);
//! # let library = module(r#"OpDecorate %seed LinkageAttributes "seed" Export"#);
//!
//! let inputs = [Input { name: "shader.spv", module: &shader }, Input { name: "noise.spv", module: &library }];
//! let words: Vec<u32> = link(&inputs, &Options::default())?.to_words()?;
//!
//! let error = link(&inputs[..1], &Options::default()).unwrap_err();
//! assert!(error.to_string().contains(r#""shader.spv" imports "seed", which no input exports"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agreement;
mod conflict;
mod interfaces;
mod order;
mod outline;
pub mod rules;
mod symbols;
mod variables;
mod workgroups;
mod writing;

pub use conflict::{Conflict, LinkError};

use crate::duplicates::remove_duplicates_matching;
use crate::{Copier, Error, Graph, Node, NodeKey};
use conflict::Origins;
use hashbrown::HashMap;
use outline::Outline;
use spirvkit_build::Problem;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Header, MAX_MODULE_BYTES, Module, Section};
use std::hash::Hash;

/// A module to link.
///
/// See the [example of `link`](crate::link).
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it, such as its file's name.
    pub name: &'a str,
    /// The module, which need not be valid.
    pub module: &'a Module<'a>,
}

/// How to link. Each switch is the `spirv-link` flag of the same name, and is off by default.
///
/// See the [example of `link`](crate::link).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Keep the exports, so that the result can be linked again.
    pub create_library: bool,
    /// Keep the imports that no input exports.
    pub allow_partial_linkage: bool,
    /// Let a function's declarations differ in what their pointers point to, and cast the pointers at each call.
    pub allow_pointer_mismatch: bool,
    /// Give the result the highest of the inputs' versions, which otherwise must be the same.
    pub use_highest_version: bool,
}

/// Links `inputs` into one module, with compact ids and generator word 0.
///
/// It does not validate. Valid inputs can still make an invalid whole, as when a vertex shader imports a function
/// that discards, so validate the result before a driver sees it.
///
/// # Errors
///
/// With every conflict, if the inputs do not fit together.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Graph, LinkError> {
    let (mut graph, _) = join(inputs, options, |_| None)?;
    graph.compact_ids();
    Ok(graph)
}

/// The words of the graph that [`link`] gives. It is faster and takes far less memory, since the code of the functions
/// goes straight from the inputs to the result.
///
/// # Errors
///
/// As [`link`].
pub fn link_to_words(inputs: &[Input<'_>], options: &Options) -> Result<Vec<u32>, LinkError> {
    let (graph, origins) = join(inputs, options, |module| Outline::of(module, options.allow_pointer_mismatch))?;
    // This fails if an edit has left the graph inconsistent.
    graph.to_words()?;
    Ok(writing::write(&graph, &origins))
}

/// Links each input's `outline` if it has one, and otherwise the input itself.
fn join<'a>(
    inputs: &'a [Input<'a>],
    options: &Options,
    outline: impl Fn(&Module<'_>) -> Option<(Outline, Graph)>,
) -> Result<(Graph, Origins<'a>), LinkError> {
    let version = inputs.iter().map(|input| input.module.header().version).max().ok_or(LinkError::NoInput)?;
    let input_words = inputs.iter().fold(0usize, |sum, input| sum.saturating_add(input.module.words().len()));
    if input_words > MAX_MODULE_BYTES / size_of::<u32>() {
        return Err(Error::Build(Problem::TooLarge.into()).into());
    }
    let mut graph = Graph::empty(version);
    let origins = concatenate(&mut graph, inputs, outline)?;
    if inputs.iter().any(|input| input.module.has_op(Op::DecorationGroup)) {
        graph.check_groups()?;
    }
    keep_lines_with_functions(&mut graph)?;

    let mut conflicts = agreement::versions(inputs, version, options);
    agreement::merge_models(&mut graph, &origins, &mut conflicts)?;
    agreement::entry_points(&graph, &origins, &mut conflicts);
    workgroups::separate_sizes(&mut graph, &origins, &mut conflicts)?;
    let counterparts = [symbols::namesakes(&graph), variables::in_same_places(&graph, &origins)].concat();
    remove_duplicates_matching(&mut graph, &counterparts)?;
    let matches = symbols::find_matches(&graph, &origins, options, &mut conflicts);
    if !conflicts.is_empty() {
        conflicts.sort_by_key(|conflict| (conflict.input, conflict.diagnostic.place));
        return Err(LinkError::Conflicts(conflicts));
    }

    symbols::join(&mut graph, &matches)?;
    symbols::remove_linkage(&mut graph, options)?;
    variables::merge_identical(&mut graph, &origins)?;
    interfaces::complete(&mut graph, input_words)?;
    Ok((graph, origins))
}

/// Copies every input to the ends of the sections of `graph`.
fn concatenate<'a>(
    graph: &mut Graph,
    inputs: &'a [Input<'a>],
    outline: impl Fn(&Module<'_>) -> Option<(Outline, Graph)>,
) -> Result<Origins<'a>, LinkError> {
    let mut origins = Origins { inputs, first_keys: Vec::new(), outlines: Vec::new() };
    let mut unreadable = Vec::new();
    for (position, input) in inputs.iter().enumerate() {
        origins.first_keys.push(NodeKey(graph.nodes.len() as u32));
        let whole = || Graph::new(input.module).map(|whole| (Outline::default(), whole));
        match outline(input.module).map_or_else(whole, Ok) {
            Ok((outline, source)) => {
                origins.outlines.push(outline);
                if position == 0 { adopt(graph, source) } else { Copier::new(&source).copy_all(graph) }
            }
            Err(error) => unreadable.push(Conflict::unreadable(position, input, &error)),
        }
    }
    // Without all of the inputs, any other conflict might be a false one.
    if unreadable.is_empty() { Ok(origins) } else { Err(LinkError::Conflicts(unreadable)) }
}

/// Makes `source` the start of the linked graph, which is still `empty`. That saves the memory of a copy.
fn adopt(empty: &mut Graph, mut source: Graph) {
    source.compact_ids();
    source.header = Header { bound: source.header.bound, ..empty.header };
    *empty = source;
}

/// Moves each `OpLine` that stood just before a function back to it. One before the first function of a section was
/// loaded as the end of the section above, where other inputs' instructions now follow it.
fn keep_lines_with_functions(graph: &mut Graph) -> Result<(), Error> {
    let with_line = |function: Node<'_>| {
        let line = graph.node(NodeKey(function.key().0 - 1));
        let is_apart = line.op() == Op::Line && line.parent().is_none() && line.section() != function.section();
        is_apart.then_some((line.key(), function.key()))
    };
    let parted: Vec<(NodeKey, NodeKey)> = graph.functions().filter_map(with_line).collect();
    parted.into_iter().try_for_each(|(line, function)| graph.before(function).take(line))
}

/// Makes the users of each first node use the second, and removes the first.
fn substitute(graph: &mut Graph, pairs: &[(NodeKey, NodeKey)]) -> Result<(), Error> {
    pairs.iter().for_each(|&(gone, kept)| graph.replace_uses(graph.node(gone).id(), graph.node(kept).id()));
    graph.remove_all(pairs.iter().map(|&(gone, _)| gone))
}

fn global_variables(graph: &Graph) -> impl Iterator<Item = Node<'_>> {
    graph.section(Section::Globals).filter(|node| node.op().is_variable())
}

/// Pairs each of `nodes` with the first that has the same key, unless it is that one.
fn with_firsts<'g, K: Hash + Eq>(nodes: impl Iterator<Item = (K, Node<'g>)>) -> Vec<(NodeKey, NodeKey)> {
    let mut firsts = HashMap::new();
    let pairs = nodes.map(|(key, node)| (node.key(), *firsts.entry(key).or_insert(node.key())));
    pairs.filter(|(node, first)| node != first).collect()
}
