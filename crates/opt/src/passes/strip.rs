//! Removes what does not change how a module runs.

use super::keys;
use super::unneeded::remove_unneeded;
use spirvkit_core::grammar::{Decoration, ExtSet, Extension, Op, word};
use spirvkit_core::{Id, IdMap, Inst, Module, Section};
use spirvkit_graph::{Error, Graph, Node, NodeDecoration};

/// The decorations that only describe an HLSL source.
const REFLECTION: [Decoration; 3] = [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];

/// Removes names, source text, lines and the instructions of the sets that describe the source program. A string
/// stays if something else uses it, as `DebugPrintf` does.
pub fn strip_debug(graph: &mut Graph) -> Result<(), Error> {
    let core = graph.nodes().filter(|node| node.op().is_debug() && node.op() != Op::SourceContinued);
    remove_unneeded(graph, keys(core.chain(sets_with_instructions(graph, ExtSet::is_debug_info))))
}

/// Whether `module` imports a set that describes the source. If not, [`without_core_debug`] strips all there is.
pub(crate) fn imports_debug_info(module: &Module<'_>) -> bool {
    module.imported_sets().iter().any(|set| set.is_debug_info())
}

/// A test for the core debug instructions of `module`, apart from the strings that other instructions use.
pub(crate) fn core_debug(module: &Module<'_>) -> impl Fn(Inst<'_>) -> bool + use<> {
    let mut is_used = IdMap::<bool>::default();
    if module.has_op(Op::String) {
        is_used = module.id_map();
        // A look at the words rules out most instructions, at a fraction of the cost of visiting their ids.
        let is_string = |&word: &u32| module.op_of(Id(word)) == Op::String;
        let may_use_string =
            |inst: &Inst<'_>| !inst.op().is_debug() && inst.words_from(word::AFTER_OPCODE).iter().any(is_string);
        for inst in module.instructions().filter(may_use_string) {
            module.for_each_use(inst, |_, id| is_used[id] = true);
        }
    }
    move |inst| inst.op().is_debug() && !(inst.op() == Op::String && is_used[inst.id(word::RESULT_WITHOUT_TYPE)])
}

/// The words of `module` without its [`core_debug`] instructions.
pub(crate) fn without_core_debug(module: &Module<'_>) -> Vec<u32> {
    let is_stripped = core_debug(module);
    let mut words = Vec::with_capacity(module.words().len());
    words.extend(module.header().words());
    for inst in module.instructions().filter(|&inst| !is_stripped(inst)) {
        words.extend_from_slice(inst.words());
    }
    words
}

/// Whether [`strip_nonsemantic`] could change `module`.
pub(crate) fn may_have_nonsemantic(module: &Module<'_>) -> bool {
    const EXTENSIONS: [Extension; 4] = [
        Extension::SPV_KHR_non_semantic_info,
        Extension::SPV_GOOGLE_user_type,
        Extension::SPV_GOOGLE_decorate_string,
        Extension::SPV_GOOGLE_hlsl_functionality1,
    ];
    module.imported_sets().iter().any(|set| set.is_non_semantic())
        || REFLECTION.iter().any(|kind| module.mentions(Decoration::table(), kind.0))
        || EXTENSIONS.iter().any(|&extension| module.extensions().contains(extension))
}

/// Removes the non-semantic instruction sets, HLSL's reflection decorations, and the extensions that only they need.
pub fn strip_nonsemantic(graph: &mut Graph) -> Result<(), Error> {
    let decorations = graph.section(Section::Annotations).filter_map(NodeDecoration::stated_by);
    let (reflection, others): (Vec<_>, Vec<_>) = decorations.partition(|found| REFLECTION.contains(&found.kind));
    let keeps = |ops: &[Op]| others.iter().any(|found| ops.contains(&found.node.op()));
    let keeps_strings = keeps(&[Op::DecorateString, Op::MemberDecorateString]);
    let keeps_ids = keeps(&[Op::DecorateId]);
    let extensions = graph.section(Section::Extensions).filter(|node| {
        match Extension::from_name(node.string(word::Extension::NAME)) {
            Some(Extension::SPV_KHR_non_semantic_info | Extension::SPV_GOOGLE_user_type) => true,
            // These also provide the instructions that other decorations need in early versions.
            Some(Extension::SPV_GOOGLE_decorate_string) => !keeps_strings,
            Some(Extension::SPV_GOOGLE_hlsl_functionality1) => !keeps_strings && !keeps_ids,
            _ => false,
        }
    });
    let instructions = sets_with_instructions(graph, ExtSet::is_non_semantic);
    graph.remove_all(keys(reflection.iter().map(|found| found.node).chain(extensions).chain(instructions)))
}

/// The imports of the sets that `picks` accepts, and every instruction of those.
pub(super) fn sets_with_instructions(graph: &Graph, picks: fn(ExtSet) -> bool) -> impl Iterator<Item = Node<'_>> {
    graph.section(Section::Imports).filter(move |import| import.imported_set().is_some_and(picks)).flat_map(|import| {
        let instructions = import.uses().filter(|found| found.user.op().is_extended() && found.word == 3);
        instructions.map(|found| found.user).chain([import])
    })
}
