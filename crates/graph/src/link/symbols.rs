//! Matches imports with definitions, and makes each symbol one node.

use super::conflict::{Origin, Origins};
use super::variables::{DecorationKey, decoration_set};
use super::{Conflict, Options, order, rules, substitute, with_firsts};
use crate::{Error, Graph, Node, NodeDecoration, NodeKey};
use hashbrown::HashMap;
use spirvkit_build::Emit;
use spirvkit_core::grammar::{Capability, Decoration, Extension, LinkageType, Op, word};
use spirvkit_core::{Id, Quoted, Section};

use word::Function::FUNCTION_TYPE;
use word::TypeFunction::{PARAMETER_TYPES, RETURN_TYPE};

/// The word of a `LinkageAttributes` decoration that holds the symbol's name.
const NAME: usize = word::Decorate::PARAMETERS;

/// One input's declaration or definition of a name.
struct Symbol<'g> {
    name: &'g [u8],
    linkage: LinkageType,
    node: Node<'g>,
    origin: Origin<'g>,
    /// The instruction that gives it its name.
    naming: Origin<'g>,
    /// Its decorations, apart from its linkage.
    decorations: Vec<DecorationKey<'g>>,
}

impl Symbol<'_> {
    /// Of the symbols with one name, the first of the highest rank stays.
    fn rank(&self) -> u8 {
        match self.linkage {
            LinkageType::Import => 0,
            LinkageType::Export => 2,
            _ => 1,
        }
    }
}

fn linkage_decorations(graph: &Graph) -> impl Iterator<Item = (Node<'_>, LinkageType)> {
    let stated = graph.section(Section::Annotations).filter_map(NodeDecoration::stated_by);
    let linkages = stated.filter(|decorated| decorated.kind == Decoration::LinkageAttributes);
    linkages.filter_map(|decorated| Some((decorated.node, LinkageType(*decorated.node.words().last()?))))
}

fn can_be_linked(node: Node<'_>) -> bool {
    node.op() == Op::Function || (node.op().is_variable() && node.parent().is_none())
}

/// Each symbol, with the first that has its name.
pub(super) fn namesakes(graph: &Graph) -> Vec<(NodeKey, NodeKey)> {
    with_firsts(
        graph.outermost().filter(|&node| can_be_linked(node)).filter_map(|node| Some((node.linkage()?.0, node))),
    )
}

/// The symbols, in the order of the inputs. A built-in is not a symbol, since the environment defines it.
fn symbols<'g>(graph: &'g Graph, origins: &Origins<'g>) -> Vec<Symbol<'g>> {
    let symbol = |node: Node<'g>| {
        let (name, linkage) = node.linkage().filter(|_| node.decoration(Decoration::BuiltIn).is_none())?;
        let naming = origins.of(node.decoration(Decoration::LinkageAttributes)?.node);
        let mut decorations = decoration_set(node);
        decorations.retain(|key| key.kind != Decoration::LinkageAttributes);
        Some(Symbol { name, linkage, node, origin: origins.of(node), naming, decorations })
    };
    let mut symbols = Vec::from_iter(graph.outermost().filter(|&node| can_be_linked(node)).filter_map(symbol));
    symbols.sort_by_key(|symbol| symbol.node.key());
    symbols
}

/// Each symbol that goes, with the one that takes its place.
pub(super) fn find_matches(
    graph: &Graph,
    origins: &Origins<'_>,
    options: &Options,
    found: &mut Vec<Conflict>,
) -> Vec<(NodeKey, NodeKey)> {
    for (decoration, _) in linkage_decorations(graph) {
        let target = decoration.input(word::Decorate::TARGET);
        let here = origins.of(decoration);
        if !can_be_linked(target) && target.op() != Op::DecorationGroup {
            let name = decoration.string(NAME);
            let message = format!("{} in {here} is neither a function nor a global variable", Quoted(name));
            found.push(here.conflict(&rules::INPUT, word::Decorate::TARGET, message).about(name));
        }
    }
    let symbols = symbols(graph, origins);
    let mut chosen = HashMap::<&[u8], &Symbol<'_>>::with_capacity(symbols.len());
    for symbol in &symbols {
        let best = chosen.entry(symbol.name).or_insert(symbol);
        if symbol.rank() > best.rank() {
            *best = symbol;
        }
    }
    let mut matches = Vec::new();
    for symbol in &symbols {
        let (kept, name) = (chosen[symbol.name], Quoted(symbol.name));
        let conflict = match (symbol.linkage, kept.linkage) {
            (_, LinkageType::Import) if !options.allow_partial_linkage => {
                let message = format!("{} imports {name}, which no input exports", symbol.origin);
                Some(symbol.naming.conflict(&rules::UNRESOLVED, NAME, message))
            }
            _ if symbol.node == kept.node => continue,
            (LinkageType::Export | LinkageType::LinkOnceODR, LinkageType::Export) => {
                let message = format!("{} defines {name}, which {} also exports", symbol.origin, kept.origin);
                let conflict = symbol.naming.conflict(&rules::DUPLICATE, NAME, message);
                Some(conflict.against(kept.naming, NAME, "exported here"))
            }
            _ => type_conflict(symbol, kept, options).or_else(|| decoration_conflict(symbol, kept, origins)),
        };
        match conflict {
            None => matches.push((symbol.node.key(), kept.node.key())),
            // Imports that disagree both stay, for the link that has the definition to judge.
            Some(_) if kept.linkage == LinkageType::Import && options.allow_partial_linkage => {}
            Some(conflict) => found.push(conflict.about(symbol.name)),
        }
    }
    matches
}

/// Whether both types are pointers into the same storage class.
fn can_be_cast(one: Node<'_>, other: Node<'_>) -> bool {
    use word::TypePointer::STORAGE_CLASS;
    one.is_pointer_type() && other.is_pointer_type() && one.word(STORAGE_CLASS) == other.word(STORAGE_CLASS)
}

fn type_conflict(symbol: &Symbol<'_>, kept: &Symbol<'_>, options: &Options) -> Option<Conflict> {
    let (ours, theirs) = (symbol.node, kept.node);
    // `describe` says what an instruction of either input has at `word`.
    let conflict = |here: Origin<'_>, there: Origin<'_>, word: usize, describe: &dyn Fn(Origin<'_>) -> String| {
        let message = format!("{} differs between {here} and {there}: here {}", Quoted(symbol.name), describe(here));
        here.conflict(&rules::TYPE, word, message).against(there, word, format!("here {}", describe(there)))
    };
    let type_at = |origin: Origin<'_>, word: usize| origin.module.ty(origin.inst.id(word)).to_string();
    if ours.op() != theirs.op() {
        return Some(conflict(symbol.origin, kept.origin, word::RESULT, &|it| format!("it is an `{}`", it.inst.op())));
    }
    if ours.op() != Op::Function {
        let words: &[usize] = match ours.op() {
            Op::UntypedVariableKHR => &[word::RESULT_TYPE, word::UntypedVariableKHR::DATA_TYPE],
            _ => &[word::RESULT_TYPE],
        };
        let word = *words.iter().find(|&&word| ours.word(word) != theirs.word(word))?;
        return Some(conflict(symbol.origin, kept.origin, word, &|it| format!("it is {}", type_at(it, word))));
    }
    let (ours, theirs) = (ours.input(FUNCTION_TYPE), theirs.input(FUNCTION_TYPE));
    if ours == theirs {
        return None;
    }
    let (here, there) = (symbol.origin.definition(FUNCTION_TYPE), kept.origin.definition(FUNCTION_TYPE));
    if ours.words().len() != theirs.words().len() {
        let count = |origin: Origin<'_>| match origin.inst.words_from(PARAMETER_TYPES).len() {
            1 => "it has 1 parameter".to_owned(),
            count => format!("it has {count} parameters"),
        };
        return Some(conflict(here, there, word::RESULT_WITHOUT_TYPE, &count));
    }
    let is_castable = |word| can_be_cast(ours.input(word), theirs.input(word));
    let mut differences = (RETURN_TYPE..ours.words().len()).filter(|&word| ours.word(word) != theirs.word(word));
    let word = differences.find(|&word| !options.allow_pointer_mismatch || !is_castable(word))?;
    let what = if word == RETURN_TYPE { "it returns".into() } else { format!("parameter {} is", word - RETURN_TYPE) };
    let conflict = conflict(here, there, word, &|it| format!("{what} {}", type_at(it, word)));
    let advice = "Declare it with the same type in both modules, or pass `--allow-pointer-mismatch`.";
    Some(if is_castable(word) { conflict.help(advice) } else { conflict })
}

fn decoration_conflict(import: &Symbol<'_>, kept: &Symbol<'_>, origins: &Origins<'_>) -> Option<Conflict> {
    if import.linkage != LinkageType::Import || import.decorations == kept.decorations {
        return None;
    }
    [(import, kept), (kept, import)].into_iter().find_map(|(with, without)| {
        let is_extra = |decorated: &NodeDecoration<'_>| {
            decorated.kind != Decoration::LinkageAttributes
                && without.decorations.binary_search(&DecorationKey::of(*decorated)).is_err()
        };
        let extra = with.node.decorations().find(is_extra)?;
        let (here, there) = (origins.of(extra.node), without.origin);
        let name = Quoted(with.name);
        let kind = extra.kind;
        let counterpart = without.node.decoration(kind);
        let how = if counterpart.is_some() { "another" } else { "no" };
        let message = format!("{name} is decorated `{kind}` in {here}, but has {how} `{kind}` in {there}");
        let conflict = here.conflict(&rules::DECORATIONS, word::Decorate::DECORATION, message);
        Some(match counterpart {
            Some(other) => conflict.against(origins.of(other.node), word::Decorate::DECORATION, "the other one"),
            None => conflict.against(without.naming, NAME, "declared without it"),
        })
    })
}

/// Replaces the first symbol of each of `matches` with the second.
pub(super) fn join(graph: &mut Graph, matches: &[(NodeKey, NodeKey)]) -> Result<(), Error> {
    let (mut calls, mut variables) = (Vec::new(), Vec::new());
    for (gone, kept) in matches.iter().map(|&(gone, kept)| (graph.node(gone), graph.node(kept))) {
        if kept.op() != Op::Function {
            variables.push(kept.key());
        } else if gone.word(FUNCTION_TYPE) != kept.word(FUNCTION_TYPE) {
            let as_callee = gone
                .uses()
                .filter(|found| found.user.op() == Op::FunctionCall && found.word == word::FunctionCall::FUNCTION);
            calls.extend(as_callee.map(|found| found.user.key()));
        }
    }
    substitute(graph, matches)?;
    // A call may have gone with a definition that was replaced.
    calls.retain(|&call| graph.node(call).exists());
    calls.into_iter().try_for_each(|call| cast_pointers(graph, call))?;
    variables.sort_unstable();
    variables.dedup();
    order::define_before_use(graph, &variables)
}

/// Casts the arguments and the result of a call where its function has other types.
fn cast_pointers(graph: &mut Graph, call: NodeKey) -> Result<(), Error> {
    let node = graph.node(call);
    let result_type = node.word(word::RESULT_TYPE);
    let result = node.word(word::RESULT);
    let function = node.input(word::FunctionCall::FUNCTION);
    let signature = function.input(FUNCTION_TYPE);
    let function = function.id().0;
    let return_type = signature.word(RETURN_TYPE);
    let parameter_types = signature.words_from(PARAMETER_TYPES).to_vec();
    let mut arguments = node.words_from(word::FunctionCall::ARGUMENTS).to_vec();
    for (argument, parameter_type) in arguments.iter_mut().zip(parameter_types) {
        if graph.def(Id(*argument)).word(word::RESULT_TYPE) != parameter_type {
            let cast = graph.new_id().get();
            graph.before(call).raw(Op::Bitcast, &[parameter_type, cast, *argument])?;
            *argument = cast;
        }
    }
    let call_giving = |result: u32| [&[return_type, result, function], &arguments[..]].concat();
    if result_type == return_type {
        return graph.set_words(call, Op::FunctionCall, &call_giving(result));
    }
    // The node keeps its result and becomes the cast, so that its users and decorations stay with it.
    let returned = graph.new_id().get();
    graph.before(call).raw(Op::FunctionCall, &call_giving(returned))?;
    graph.set_words(call, Op::Bitcast, &[result_type, result, returned])
}

/// Removes the linkage that `options` do not keep, and the capabilities and extensions that only it needs.
pub(super) fn remove_linkage(graph: &mut Graph, options: &Options) -> Result<(), Error> {
    let stays = |linkage| match linkage {
        LinkageType::Import => options.allow_partial_linkage,
        _ => options.create_library,
    };
    let decorations = linkage_decorations(graph).filter(|&(_, linkage)| !stays(linkage)).map(|(node, _)| node);
    // Only `Linkage` lets a module have no entry point.
    let has_entry_point = graph.section(Section::EntryPoints).chain(graph.section(Section::Graphs)).next().is_some();
    let is_final = has_entry_point && !options.allow_partial_linkage;
    let requirements = graph.section(Section::Capabilities).chain(graph.section(Section::Extensions));
    let requirements = requirements.filter(|node| match node.op() {
        _ if options.create_library => false,
        Op::Capability => {
            is_final
                && matches!(
                    Capability(node.word(word::Capability::CAPABILITY)),
                    Capability::Linkage | Capability::WeakLinkageAMD
                )
        }
        Op::Extension => match Extension::from_name(node.string(word::Extension::NAME)) {
            Some(Extension::SPV_KHR_linkonce_odr) => true,
            extension => extension == Some(Extension::SPV_AMD_weak_linkage) && is_final,
        },
        _ => false,
    });
    let unwanted: Vec<NodeKey> = decorations.chain(requirements).map(Node::key).collect();
    graph.remove_all(unwanted)
}
