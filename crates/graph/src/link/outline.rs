//! Keeps function bodies out of the graph, since they are most of a module and the linker only renumbers them.
//!
//! An input's *outline* is the same module with a stub in place of each body. The stub keeps all that the linker
//! needs to know of the body:
//!
//! ```text
//! %entry  = OpLabel                                     the body's first label
//! %named  = OpLabel                                     one for each result that has a name or a decoration
//! %spare  = OpCompositeConstruct %type %a %b ...        every id that the body uses and does not define
//! ```
//!
//! The outlines are linked as whole modules would be. What became of the ids in a stub then says how to renumber its
//! body, which is copied straight from the input to the result.

use crate::Graph;
use crate::store::{annotates, is_target};
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Function, Id, IdMap, Inst, Module};
use std::ops::Range;

/// The word at which a stub's list of ids starts.
pub(super) const LIST_START: usize = word::CompositeConstruct::CONSTITUENTS;

/// How an input relates to its outline. The default is that of an input which is linked whole.
#[derive(Default)]
pub(super) struct Outline {
    /// The position in the input of each instruction of the outline.
    positions: Vec<u32>,
    /// The bodies that were left out, in order.
    bodies: Vec<Body>,
}

pub(super) struct Body {
    /// The position of its `OpFunction`.
    pub function: u32,
    /// From its first label up to the `OpFunctionEnd`.
    pub insts: Range<u32>,
    /// The stub's labels and then its list, by the input's numbers.
    pub stub_ids: Vec<Id>,
}

impl Outline {
    /// The outline of `module` with its graph, unless too little could be left out or the module is malformed.
    ///
    /// `may_cast` says whether the linker may add casts around calls.
    pub(super) fn of(module: &Module<'_>, may_cast: bool) -> Option<(Self, Graph)> {
        let candidates: Vec<(&Function, Range<u32>)> =
            module.functions().iter().filter_map(|it| Some((it, plain_body(module, it, may_cast)?))).collect();
        let instructions_saved: usize = candidates.iter().map(|(_, body)| body.len()).sum();
        if !module.faults().is_empty() || instructions_saved < module.instruction_count() as usize / 3 {
            return None;
        }
        let mentions = mentions_from_outside(module, candidates.iter().map(|(_, body)| body));
        let mut maker = Maker { module, outline: Self::default(), words: module.header().words().to_vec() };
        let mut last_user = module.id_map::<u32>();
        let mut next = 0;
        for (function, body) in candidates {
            maker.keep(next..body.start);
            let is_stubbed = maker.stub(function, body.clone(), &mentions, &mut last_user).is_some();
            next = if is_stubbed { body.end } else { body.start };
        }
        maker.keep(next..module.instruction_count());
        let graph = Graph::new(&Module::from_words(maker.words).ok()?).ok()?;
        Some((maker.outline, graph))
    }

    /// The position in the input of the instruction at `position` in the outline.
    pub(super) fn position_in_input(&self, position: u32) -> u32 {
        self.positions.get(position as usize).copied().unwrap_or(position)
    }

    /// The body that was left out of the input's `function`, if one was.
    pub(super) fn body_of(&self, function: Inst<'_>) -> Option<&Body> {
        self.bodies.binary_search_by_key(&function.index(), |body| body.function).ok().map(|at| &self.bodies[at])
    }
}

/// The body of `function`, if it is well delimited and has no instruction that the linker might rewrite.
fn plain_body(module: &Module<'_>, function: &Function, may_cast: bool) -> Option<Range<u32>> {
    let end = function.insts.end.checked_sub(1).filter(|&last| module.inst(last).op() == Op::FunctionEnd)?;
    let start = module.instructions_in(function.insts.clone()).find(|inst| inst.op() == Op::Label)?.index();
    let is_plain = |inst: Inst<'_>| match inst.op() {
        // Its two types may become one.
        Op::CopyLogical => false,
        // Its arguments may need casts.
        Op::FunctionCall if may_cast => {
            !module.decorations(inst.id(word::FunctionCall::FUNCTION)).has(Decoration::LinkageAttributes)
        }
        // These would end the function in a graph.
        Op::Function | Op::FunctionEnd | Op::GraphARM | Op::GraphEndARM => false,
        // A misplaced name or decoration still counts in a graph.
        op => !annotates(op),
    };
    module.instructions_in(start..end).all(is_plain).then_some(start..end)
}

fn is_defined_in(module: &Module<'_>, id: Id, insts: &Range<u32>) -> bool {
    module.definition(id).is_some_and(|definition| insts.contains(&definition.index()))
}

/// What instructions do with an id from outside the body that defines it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    #[default]
    None,
    /// They only name or decorate it, so a label in the stub can stand in for its definition.
    Annotated,
    Used,
}

fn mentions_from_outside<'a>(module: &Module<'_>, bodies: impl Iterator<Item = &'a Range<u32>>) -> IdMap<Mention> {
    let mut mentions = module.id_map::<Mention>();
    let mut bodies = bodies.peekable();
    for inst in module.instructions() {
        bodies.next_if(|body| body.end <= inst.index());
        let own = bodies.peek().filter(|body| body.contains(&inst.index()));
        module.for_each_use(inst, |word, id| {
            if !own.is_some_and(|body| is_defined_in(module, id, body)) {
                let is_annotation = annotates(inst.op()) && is_target(inst.op(), word);
                mentions[id] = mentions[id].max(if is_annotation { Mention::Annotated } else { Mention::Used });
            }
        });
    }
    mentions
}

/// An outline that is being written.
struct Maker<'a> {
    module: &'a Module<'a>,
    outline: Outline,
    words: Vec<u32>,
}

impl Maker<'_> {
    fn keep(&mut self, insts: Range<u32>) {
        self.module.instructions_in(insts.clone()).for_each(|inst| self.words.extend_from_slice(inst.words()));
        self.outline.positions.extend(insts);
    }

    /// Adds the stub for `body`, unless one of its results is used elsewhere, or it has no result to spare for the
    /// list, or the list is too long for an instruction.
    ///
    /// `last_user` has, for each id, the start of the last body that was found to use it.
    fn stub(
        &mut self,
        function: &Function,
        body: Range<u32>,
        mentions: &IdMap<Mention>,
        last_user: &mut IdMap<u32>,
    ) -> Option<()> {
        let module = self.module;
        let mut labels = Vec::new();
        let mut list = Vec::new();
        let mut spare = None;
        for inst in module.instructions_in(body.clone()) {
            match inst.result() {
                Some(result) if mentions[result] == Mention::Used => return None,
                Some(result) if mentions[result] == Mention::Annotated || inst.index() == body.start => {
                    labels.push((result, inst.index()))
                }
                result => spare = spare.or(result),
            }
            module.for_each_use(inst, |_, id| {
                let is_foreign = !is_defined_in(module, id, &body);
                if is_foreign && std::mem::replace(&mut last_user[id], body.start) != body.start {
                    list.push(id);
                }
            });
        }
        let spare = spare?;
        let word_count = Some(LIST_START + list.len()).filter(|&count| count <= word::MAX_COUNT)?;
        let returned_type = module.inst(function.insts.start).result_type()?;
        for &(label, position) in &labels {
            self.words.extend([word::first(Op::Label, 2), label.0]);
            self.outline.positions.push(position);
        }
        self.words.extend([word::first(Op::CompositeConstruct, word_count), returned_type.0, spare.0]);
        self.words.extend(list.iter().map(|id| id.0));
        self.outline.positions.push(body.start);
        let stub_ids = labels.into_iter().map(|(label, _)| label).chain(list).collect();
        self.outline.bodies.push(Body { function: function.insts.start, insts: body, stub_ids });
        Some(())
    }
}
