//! The trace of one invocation, in the terms of its source.
//!
//! A line stands for an assignment, an atomic, a write to an image, a call, a return, a branch or a barrier. In an
//! optimised module the variables are gone, so `DebugValue` stands in for the assignments and `DebugScope` for the
//! calls. All filters are applied here, so what they drop costs nothing to run.

use super::pointers::Pointer;
use super::{Lowered, Lowering, Meaning, Number};
use crate::code::{Effect, Source, Value};
use crate::findings::has_part;
use crate::machine::Input;
use crate::operations::{Piece, Trace};
use crate::shown::Shown;
use crate::{Options, Slot};
use hashbrown::HashMap;
use spirvkit_core::grammar::ext::shader_debug_info::Op as Debug;
use spirvkit_core::grammar::word::shader_debug_info::{
    DebugDeclare, DebugFunctionDefinition, DebugGlobalVariable, DebugInlinedAt, DebugLexicalBlock, DebugLocalVariable,
    DebugScope, DebugValue,
};
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, word};
use spirvkit_core::{Id, Inst, Module, Type};
use std::rc::Rc;

/// The deepest indentation, and the most inlined scopes that are followed.
const MAX_DEPTH: usize = 32;
/// The most bytes of a name.
const LONGEST_NAME: usize = 200;

/// Text with values in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Phrase {
    pieces: Vec<Piece>,
    words: Vec<Value>,
    /// The names in it that a filter by variable looks at, with dots between them.
    path: String,
}

impl Phrase {
    fn of(text: impl Into<String>) -> Self {
        Self::default().text(text)
    }

    fn variable(name: String) -> Self {
        Self { path: name.clone(), ..Self::of(name) }
    }

    fn text(mut self, text: impl Into<String>) -> Self {
        self.pieces.push(Piece::Text(text.into()));
        self
    }

    fn member(mut self, name: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        self.path = format!("{}{dot}{name}", self.path);
        self.text(format!("{dot}{name}"))
    }

    fn index(self, index: Number) -> Self {
        self.text("[").value(vec![Shown { format: index.format, is_signed: true }], index.words()).text("]")
    }

    fn value(mut self, scalars: Vec<Shown>, words: &[Value]) -> Self {
        self.pieces.push(Piece::Value(scalars));
        self.words.extend(words);
        self
    }

    fn then(mut self, other: &Self) -> Self {
        self.pieces.extend_from_slice(&other.pieces);
        self.words.extend(&other.words);
        Self { path: other.path.clone(), ..self }
    }
}

/// What lowering keeps for a trace.
#[derive(Default)]
pub(super) struct Tracing {
    /// The names of the functions that are being inlined, outermost first.
    calls: Vec<String>,
    /// The names of the functions that the compiler has inlined into the innermost call, outermost first.
    scopes: Vec<String>,
    /// The names that only the debug information gives.
    names: HashMap<Id, String>,
    /// The source line of each instruction, if a filter asks.
    lines: HashMap<u32, u32>,
    /// Whether anything has passed the filters.
    pub has_lines: bool,
}

fn debug_op(module: &Module<'_>, inst: Inst<'_>) -> Option<Debug> {
    matches!(module.ext_set_of(inst), Some(set) if set == ExtSet::ShaderDebugInfo || set.is_debug_info())
        .then(|| Debug(inst.word(word::ExtInst::INSTRUCTION)))
}

fn text_of(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]).into_owned()
}

/// The name of a `DebugLocalVariable`, a `DebugGlobalVariable` or a `DebugFunction`.
fn debug_name(module: &Module<'_>, id: Id) -> String {
    let string = module.definition(id).and_then(|inst| module.definition(inst.id(DebugLocalVariable::NAME)));
    string
        .filter(|it| it.op() == Op::String)
        .map_or_else(|| id.to_string(), |it| text_of(it.string(word::String::STRING)))
}

impl Tracing {
    pub(super) fn new(module: &Module<'_>, options: &Options) -> Self {
        let mut tracing = Self::default();
        for inst in module.instructions().take_while(|_| options.trace.is_some()) {
            let (subject, description) = match debug_op(module, inst) {
                Some(Debug::DebugDeclare) => (DebugDeclare::VARIABLE, DebugDeclare::LOCAL_VARIABLE),
                Some(Debug::DebugGlobalVariable) => (DebugGlobalVariable::VARIABLE, word::RESULT),
                Some(Debug::DebugFunctionDefinition) => {
                    (DebugFunctionDefinition::DEFINITION, DebugFunctionDefinition::FUNCTION)
                }
                _ => continue,
            };
            tracing.names.insert(inst.id(subject), debug_name(module, inst.id(description)));
        }
        if options.trace.is_some() && !options.trace_filter.lines.is_empty() {
            let locations =
                module.source_locations(module.functions().iter().flat_map(|function| function.insts.clone()));
            tracing.lines = locations.into_iter().map(|(position, location)| (position, location.line)).collect();
        }
        tracing
    }
}

impl<'m> Lowering<'m> {
    fn traces_source(&self) -> bool {
        self.options.trace.is_some() && !self.options.trace_filter.every_value
    }

    fn source_name(&self, id: Id) -> Option<String> {
        let name = self.module.name(id).filter(|name| !name.is_empty()).map(text_of);
        self.tracing.names.get(&id).cloned().filter(|name| !name.is_empty()).or(name)
    }

    /// Adds a line to the trace, if the filters let it through.
    fn say(&mut self, phrase: Phrase) {
        let filter = &self.options.trace_filter;
        let Tracing { calls, scopes, lines, .. } = &self.tracing;
        let line = lines.get(&self.inst.index());
        let is_wanted = (filter.variables.is_empty() || filter.variables.iter().any(|it| has_part(&phrase.path, it)))
            && (filter.lines.is_empty() || filter.lines.iter().any(|range| line.is_some_and(|it| range.contains(it))))
            && (filter.functions.is_empty() || calls.iter().chain(scopes).any(|it| filter.functions.contains(it)));
        if is_wanted {
            let depth = if filter.every_value { 0 } else { (calls.len() + scopes.len()).saturating_sub(1) };
            let Phrase { pieces, words, .. } = Phrase::of("  ".repeat(depth.min(MAX_DEPTH))).then(&phrase);
            let inputs = [&[self.code.given(Source::Input(Input::IsTraced))], &words[..]].concat();
            self.operation(Trace { pieces, is_checked: self.options.checked }, Effect::Acts, &inputs, 0);
            self.tracing.has_lines = true;
        }
    }

    fn with_value(&mut self, phrase: Phrase, id: Id) -> Lowered<Phrase> {
        Ok(match self.meaning(id)? {
            Meaning::Words(words) => phrase.value(self.shown(self.module.type_of(id).id)?, &words),
            Meaning::Pointer(pointer) => phrase.text("&").then(&self.phrase_of(&pointer)),
        })
    }

    fn phrase_of(&self, pointer: &Pointer) -> Phrase {
        if let Some(phrase) = &pointer.phrase {
            return (**phrase).clone();
        }
        let (id, ty) = (pointer.target.id, self.module.ty(pointer.ty));
        // The members of a block whose variable has no name stand for themselves.
        let has_named_members = ty.op == Op::TypeStruct && self.module.member_name(ty.id, 0).is_some();
        Phrase::variable(self.source_name(id).unwrap_or_else(|| match pointer.target.slot {
            _ if has_named_members => String::new(),
            Some(Slot::Descriptor { set, binding, .. }) => format!("set{set}_binding{binding}"),
            _ => id.to_string(),
        }))
    }

    /// Notes for the trace that `pointer` is about to move to the part `index` of `ty`.
    pub(super) fn trace_step(&mut self, pointer: &mut Pointer, ty: &Type, index: Id) -> Lowered {
        if !self.traces_source() {
            return Ok(());
        }
        let phrase = self.phrase_of(pointer);
        self.spend(phrase.pieces.len() as u64)?;
        pointer.phrase = Some(Rc::new(match (ty.op, self.constants.size(index)) {
            (Op::TypeStruct, Some(member)) => phrase
                .member(&self.module.member_name(ty.id, member as u32).map_or_else(|| member.to_string(), text_of)),
            (Op::TypeVector, Some(component @ ..4)) => phrase.text([".x", ".y", ".z", ".w"][component as usize]),
            _ => phrase.index(self.number(index)?),
        }));
        Ok(())
    }

    /// Traces an instruction that has been lowered, and is not part of the control flow.
    pub(super) fn trace(&mut self, inst: Inst<'m>) -> Lowered {
        if self.options.trace.is_none() {
            return Ok(());
        }
        let phrase =
            if self.options.trace_filter.every_value { self.value_phrase(inst)? } else { self.source_phrase(inst)? };
        phrase.into_iter().for_each(|phrase| self.say(phrase));
        Ok(())
    }

    /// What `inst` computes or stores, and no more.
    fn value_phrase(&mut self, inst: Inst<'m>) -> Lowered<Option<Phrase>> {
        let id = if inst.op() == Op::Store { Some(inst.id(word::Store::OBJECT)) } else { inst.result() };
        let has_words = |&id: &Id| matches!(&self.meanings[id], Some(Meaning::Words(words)) if !words.is_empty());
        id.filter(has_words).map(|id| self.with_value(Phrase::default(), id)).transpose()
    }

    fn source_phrase(&mut self, inst: Inst<'m>) -> Lowered<Option<Phrase>> {
        let place = |this: &mut Self, word| this.pointer(inst.id(word)).map(|pointer| this.phrase_of(&pointer));
        let phrase = match (inst.op(), debug_op(self.module, inst)) {
            (Op::Store, _) if self.is_temporary(inst.id(word::Store::POINTER)) => return Ok(None),
            (Op::Store, _) => place(self, word::Store::POINTER)
                .and_then(|it| self.with_value(it.text(" = "), inst.id(word::Store::OBJECT)))?,
            (Op::Load, _) if !self.options.trace_filter.variables.is_empty() => {
                let phrase = Phrase::of("read ").then(&place(self, word::Load::POINTER)?).text(": ");
                self.with_value(phrase, inst.id(word::RESULT))?
            }
            (Op::AtomicStore, _) => place(self, word::AtomicStore::POINTER)
                .and_then(|it| self.with_value(it.text(" = "), inst.id(word::AtomicStore::VALUE)))?,
            (op, _) if op.is_atomic() => {
                let mut phrase = Phrase::of(format!("{}(", &op.to_string()["Op".len()..]))
                    .then(&place(self, word::AtomicExchange::POINTER)?);
                let first_value = match op {
                    Op::AtomicCompareExchange => word::AtomicCompareExchange::VALUE,
                    _ => word::AtomicExchange::VALUE,
                };
                for operand in inst.ids_from(first_value) {
                    phrase = self.with_value(phrase.text(", "), operand)?;
                }
                self.with_value(phrase.text(") finds "), inst.id(word::RESULT))?
            }
            (Op::ImageWrite, _) => {
                let name = self.site().target.as_ref().and_then(|target| target.variable_name());
                let image =
                    Phrase::variable(name.unwrap_or_else(|| inst.id(word::ImageWrite::IMAGE).to_string())).text(" at ");
                let texel = self.with_value(image, inst.id(word::ImageWrite::COORDINATE))?;
                self.with_value(texel.text(" = "), inst.id(word::ImageWrite::TEXEL))?
            }
            (Op::ControlBarrier, _) => Phrase::of("barrier"),
            (Op::MemoryBarrier, _) => Phrase::of("memory barrier"),
            (_, Some(Debug::DebugValue)) => return self.debug_value(inst),
            (_, Some(Debug::DebugScope)) => return self.enter_scope(inst).map(|()| None),
            _ => return Ok(None),
        };
        Ok(Some(phrase))
    }

    /// Whether `id` is a variable that the compiler has made up: glslang's copy of an argument, or a local without a
    /// name in a module whose entry point has one.
    fn is_temporary(&self, id: Id) -> bool {
        let is_local =
            self.module.op_of(id) == Op::Variable && self.module.type_of(id).storage == Some(StorageClass::Function);
        let has_names = self.module.entry_points().iter().any(|entry| self.source_name(entry.function).is_some());
        is_local && self.source_name(id).map_or(has_names, |name| name == "param")
    }

    /// The assignment that a `DebugValue` stands for. One whose value is not at hand is left out, and so is one
    /// that only repeats an earlier assignment for the phis at the start of a block.
    fn debug_value(&mut self, inst: Inst<'m>) -> Lowered<Option<Phrase>> {
        let is_at_hand =
            |id: Id| matches!(self.meanings[id], Some(Meaning::Words(_))) || self.module.op_of(id).is_constant();
        let is_aside = |it: &Inst<'m>| debug_op(self.module, *it).is_some_and(|op| op != Debug::DebugLine);
        let before = self.module.instructions_in(0..inst.index()).rev().take(8 * MAX_DEPTH).find(|it| !is_aside(it));
        if before.is_some_and(|it| it.op() == Op::Phi)
            || !inst.ids_from(DebugValue::INDEXES).chain([inst.id(DebugValue::VALUE)]).all(is_at_hand)
        {
            return Ok(None);
        }
        let mut phrase = Phrase::variable(debug_name(self.module, inst.id(DebugValue::LOCAL_VARIABLE)));
        for index in inst.ids_from(DebugValue::INDEXES) {
            phrase = phrase.index(self.number(index)?);
        }
        self.with_value(phrase.text(" = "), inst.id(DebugValue::VALUE)).map(Some)
    }

    /// Follows a `DebugScope` into the functions that the compiler has inlined, and names each that is entered.
    fn enter_scope(&mut self, inst: Inst<'m>) -> Lowered {
        let module = self.module;
        let function_of = |scope: Id| {
            let parent = |&scope: &Id| {
                let block =
                    module.definition(scope).filter(|&it| debug_op(module, it) == Some(Debug::DebugLexicalBlock));
                block.map(|block| block.id(DebugLexicalBlock::PARENT))
            };
            debug_name(module, std::iter::successors(Some(scope), parent).take(8 * MAX_DEPTH).last().unwrap_or(scope))
        };
        let mut scope = inst.id(DebugScope::SCOPE);
        let mut inlined_at = inst.get(DebugScope::INLINED_AT);
        let mut scopes = Vec::new();
        while let Some(call) = inlined_at.and_then(|id| module.definition(Id(id))).filter(|_| scopes.len() < MAX_DEPTH)
        {
            scopes.insert(0, function_of(scope));
            (scope, inlined_at) = (call.id(DebugInlinedAt::SCOPE), call.get(DebugInlinedAt::INLINED));
        }
        self.spend(scopes.len() as u64)?;
        let kept = self.tracing.scopes.iter().zip(&scopes).take_while(|(old, new)| old == new).count();
        self.tracing.scopes.truncate(kept);
        for name in scopes.split_off(kept) {
            self.say(Phrase::of(format!("in {name}:")));
            self.tracing.scopes.push(name);
        }
        Ok(())
    }

    /// Traces the start of a function, whose parameters have their meanings.
    pub(super) fn trace_call(&mut self, function: Id, parameters: impl Iterator<Item = Inst<'m>>) -> Lowered {
        if self.options.trace.is_none() {
            return Ok(());
        }
        // glslang puts the types of the parameters after a bracket.
        let name = self.source_name(function).unwrap_or_else(|| function.to_string());
        let name = name.split('(').next().unwrap_or_default().to_owned();
        let (mut phrase, mut separator) = (Phrase::of(format!("{name}(")), "");
        for parameter in parameters.map(|it| it.id(word::RESULT)).filter(|_| self.traces_source()).collect::<Vec<_>>() {
            let own_name = self.source_name(parameter).unwrap_or_else(|| parameter.to_string());
            phrase = phrase.text(format!("{}{own_name} = ", std::mem::replace(&mut separator, ", ")));
            phrase = match self.meaning(parameter)? {
                Meaning::Pointer(pointer) if pointer.is_plain_local() => {
                    let renamed = Pointer { phrase: Some(Rc::new(Phrase::variable(own_name))), ..(*pointer).clone() };
                    self.meanings[parameter] = Some(Meaning::Pointer(Rc::new(renamed)));
                    let words = self.load(&pointer, pointer.ty)?;
                    phrase.value(self.shown(pointer.ty)?, &words)
                }
                _ => self.with_value(phrase, parameter)?,
            };
        }
        if self.traces_source() && !self.tracing.calls.is_empty() {
            self.say(Phrase { path: String::new(), ..phrase.text(")") });
        }
        self.tracing.scopes.clear();
        self.tracing.calls.push(name);
        Ok(())
    }

    pub(super) fn trace_end_of_call(&mut self) {
        self.tracing.scopes.clear();
        self.tracing.calls.pop();
    }

    /// Traces a terminator, given the merge block of the loop that it is in.
    pub(super) fn trace_terminator(&mut self, inst: Inst<'m>, loop_merge: Option<Id>) -> Lowered {
        if !self.traces_source() {
            return Ok(());
        }
        let phrase = match inst.op() {
            Op::BranchConditional => {
                use word::BranchConditional::{CONDITION, FALSE_LABEL, TRUE_LABEL};
                let [accept, reject] = [TRUE_LABEL, FALSE_LABEL].map(|word| Some(inst.id(word)) == loop_merge);
                let outcomes = match (accept, reject) {
                    (true, _) => ["loop goes on", "loop ends"],
                    (_, true) => ["loop ends", "loop goes on"],
                    _ => ["if: false", "if: true"],
                };
                Phrase {
                    pieces: vec![Piece::Choice(outcomes)],
                    words: self.words(inst.id(CONDITION))?.to_vec(),
                    path: String::new(),
                }
            }
            Op::Switch => self.with_value(Phrase::of("switch: "), inst.id(word::Switch::SELECTOR))?,
            Op::ReturnValue => self.with_value(Phrase::of("return "), inst.id(word::ReturnValue::VALUE))?,
            Op::Kill | Op::TerminateInvocation => Phrase::of("discard"),
            _ => return Ok(()),
        };
        self.say(phrase);
        Ok(())
    }
}
