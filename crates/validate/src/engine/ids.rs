//! Checks every id that an instruction uses, so that later rules can follow ids freely.
//!
//! Each id has one small [`IdState`]. The fast path for a use tests the id's kind and compares one position: that up to
//! which the id is known to be available. Any other use takes the slow path, which reports a wrong kind, checks
//! dominance, records the use of a global variable and runs watches, and then moves the position on.

use super::dispatch::Row;
use super::id_traits::{IdTraits, KINDS, LOGICAL_POINTER, PLAIN_VALUE, TYPE, VALUE};
use super::{GlobalUse, Phase};
use crate::prelude::*;
use crate::topics::{self, pointers};

rules! {
    /// Every id that is used is defined somewhere in the module.
    UNDEFINED = "id.undefined", fix "Define the id, or remove the names, decorations and uses that a pass left behind.";
    /// An id is defined before it is used, except by names, annotations, entry points, branches, `OpPhi`, calls and
    /// types that refer to an `OpTypeForwardPointer`.
    FORWARD = "id.forward-reference", fix "Move the definition above its first use.";
    /// Every result id is below the bound in the header.
    BOUND = "id.bound", fix "Set the header's bound to one more than the largest id.";
    /// A result type is a type, and an operand that needs a value gets one: not a type, a label or a string.
    KIND = "id.kind", fix "Check the order of the operands; a type may have been given where a value of it was meant.";
    /// Only non-semantic instructions use the results of non-semantic instructions, which any tool may remove.
    NON_SEMANTIC_USE = "id.non-semantic-use", fix "Compute the value with an ordinary instruction.";
    /// `OpExtInstWithForwardRefsKHR` is for non-semantic instructions that do refer to a later id.
    NEEDLESS_FORWARD_FORM = "id.forward-form", fix "Use `OpExtInst`.";
}

// The words of operands in extended sets that the grammar crate does not name.
const DEBUG_FUNCTION_BODY: usize = word::ExtInst::OPERANDS + 9;
const DEBUG_MEMBERS: usize = word::ExtInst::OPERANDS + 8;
const OPENCL_DEBUG_MEMBERS: usize = word::ExtInst::OPERANDS + 9;

// The flags of an id, beyond its kind.
const NON_SEMANTIC: u8 = 1 << 5;
const POISONED: u8 = 1 << 6;
/// A type whose values are logical pointers.
const LOGICAL_POINTER_TYPE: u8 = 1 << 7;

#[derive(Clone, Copy, Default)]
pub(super) struct IdState {
    /// A use before this position needs only its kind checked. It is the end of the block or function in which the id
    /// is known to be available, or zero if every use must take the slow path.
    cleared_until: u32,
    flags: u8,
    pub watches: u8,
    scope: Scope,
    is_forward_pointer: bool,
}

/// Why it matters where an id is used.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Scope {
    #[default]
    Anywhere,
    /// It is defined in a function.
    Local,
    /// It is a global variable, whose first use in each function is recorded.
    Global,
}

impl Context<'_> {
    /// Whether the definition of `id` broke a rule, so that nothing more should be said about it.
    #[inline]
    pub(crate) fn is_poisoned(&self, id: Id) -> bool {
        self.ids[id].flags & POISONED != 0
    }

    /// Whether an `OpTypeForwardPointer` that has been walked declares `id`.
    pub(crate) fn is_forward_pointer(&self, id: Id) -> bool {
        self.ids[id].is_forward_pointer
    }

    /// Says whether every id that `inst` uses is sound enough for its rules to be checked.
    #[inline(always)]
    pub(super) fn check_uses(&mut self, op: Op, inst: Inst, words: &[u32], traits: IdTraits) -> bool {
        let (mut uses, mut sound) = (self.use_mask(inst), true);
        if words.len() > u32::BITS as usize {
            (sound, uses) = (self.check_many_uses(inst, traits), 0);
        }
        if usize::from(traits.result_word) == word::RESULT && uses != 0 {
            sound = self.check_use(op, inst, RESULT_TYPE, Id(words[RESULT_TYPE]), TYPE, traits);
            uses &= uses - 1;
        }
        while uses != 0 {
            let word = uses.trailing_zeros() as usize;
            sound &= self.check_use(op, inst, word, Id(words[word]), traits.accepts, traits);
            uses &= uses - 1;
        }
        if op == Op::ExtInstWithForwardRefsKHR {
            self.check_forward_form(inst);
        }
        sound
    }

    #[inline(never)]
    fn check_many_uses(&mut self, inst: Inst, traits: IdTraits) -> bool {
        let (module, mut sound) = (self.module, true);
        module.for_each_use(inst, |word, id| {
            let accepts = if word < traits.result_word.into() { TYPE } else { traits.accepts };
            sound &= self.check_use(inst.op(), inst, word, id, accepts, traits);
        });
        sound
    }

    #[inline(always)]
    fn check_use(&mut self, op: Op, inst: Inst, word: usize, id: Id, accepts: u8, traits: IdTraits) -> bool {
        let IdState { flags, cleared_until, .. } = self.ids[id];
        let ordinary = if traits.takes_pointers { accepts } else { accepts & !LOGICAL_POINTER };
        if (flags & ordinary != 0) & (inst.index() < cleared_until) {
            return true;
        }
        if flags != 0 {
            return self.notable_use(inst, word, accepts, traits.takes_pointers);
        }
        // Names, decorations and branches make most of the forward references, and leave nothing to remember.
        let is_plain = || op != Op::TypeForwardPointer && (self.function.is_none() || self.op_of(id) == Op::Label);
        (traits.may_refer_forward(word) && self.op_of(id) != Op::Nop && is_plain())
            || self.forward_use(inst, word, traits)
    }

    #[inline(never)]
    fn forward_use(&mut self, inst: Inst, word: usize, traits: IdTraits) -> bool {
        let id = inst.id(word);
        if self.op_of(id) == Op::Nop || !(traits.may_refer_forward(word) || self.is_special_forward_use(inst, word)) {
            return self.unknown_id(inst, word);
        }
        if inst.op() == Op::TypeForwardPointer {
            self.ids[id].is_forward_pointer = true;
        } else if self.function.is_some() && self.uses.forward.last() != Some(&inst.index()) {
            self.uses.forward.push(inst.index());
        }
        true
    }

    #[cold]
    fn is_special_forward_use(&self, inst: Inst, word: usize) -> bool {
        use ext::debug_info::Op as Debug;
        // The two older debug sets number these instructions alike.
        match (self.ext_set_of(inst), Debug(inst.word(word::ExtInst::INSTRUCTION))) {
            (Some(ExtSet::DebugInfo | ExtSet::OpenClDebugInfo), Debug::DebugFunction) => word == DEBUG_FUNCTION_BODY,
            (Some(ExtSet::DebugInfo), Debug::DebugTypeComposite) => word >= DEBUG_MEMBERS,
            (Some(ExtSet::OpenClDebugInfo), Debug::DebugTypeComposite) => word >= OPENCL_DEBUG_MEMBERS,
            _ => inst.op().is_type() && self.is_forward_pointer(inst.id(word)),
        }
    }

    #[cold]
    fn unknown_id(&mut self, inst: Inst, word: usize) -> bool {
        let id = inst.id(word);
        let fault = match self.op_of(id) {
            Op::Nop => {
                // The first mention is often only a name, which says little about where the id went missing.
                let is_needed = |&(user, word): &(Inst, usize)| !Row::of(user.op()).ids.may_refer_forward(word);
                let needed = self.users(id).find(is_needed).filter(|(user, _)| user.index() != inst.index());
                fault!(UNDEFINED, inst.at(word), "{id} is never defined")
                    .related(needed.map(|(user, word)| user.at(word)), "it is needed here")
            }
            Op::TypePointer if inst.op().is_type() => {
                fault!(FORWARD, inst.at(word), "{id} is used before its definition")
                    .help("declare it above with `OpTypeForwardPointer`, or move its definition up")
            }
            _ => fault!(FORWARD, inst.at(word), "{id} is used before its definition"),
        };
        self.report_in(Phase::Structure, fault);
        self.ids[id].flags = POISONED;
        false
    }

    /// The slow path for a defined id: one that is local, a global variable, watched, poisoned or of the wrong kind.
    #[inline(never)]
    fn notable_use(&mut self, inst: Inst, word: usize, accepts: u8, takes_pointers: bool) -> bool {
        let id = inst.id(word);
        let state = self.ids[id];
        if state.flags & POISONED != 0 {
            return false;
        }
        if (state.flags & accepts == 0 || state.flags & NON_SEMANTIC != 0)
            && let Err(fault) = self.check_kind(inst, word, accepts)
        {
            self.report_in(Phase::Structure, fault);
            return false;
        }
        if state.flags & LOGICAL_POINTER != 0 && !takes_pointers {
            self.note_pointer_use(inst);
        }
        if inst.index() >= state.cleared_until
            && let Some(until) = self.clear_use(inst, word, state.scope)
            && state.watches == 0
            && state.flags & NON_SEMANTIC == 0
        {
            self.ids[id].cleared_until = until;
        }
        if state.watches != 0 {
            self.run_watches(state.watches, inst, word);
        }
        true
    }

    /// Checks or records a use for its scope, and returns the position up to which further uses need neither.
    #[inline]
    fn clear_use(&mut self, inst: Inst, word: usize, scope: Scope) -> Option<u32> {
        match scope {
            Scope::Anywhere => None,
            Scope::Local => {
                let is_available = topics::flow::is_available(self, inst, word);
                Some(self.blocks()[self.block.filter(|_| is_available)?].insts.end)
            }
            Scope::Global => {
                self.uses.is_variable_in_global |= self.function.is_none();
                let function = self.function?;
                let variable = inst.id(word);
                let is_watched = self.ids[variable].watches != 0;
                if !is_watched || self.uses.watched_globals.insert((variable, function)) {
                    self.uses.globals.push(GlobalUse { variable, function: function as u32, inst: inst.index() });
                }
                Some(self.functions()[function].insts.end)
            }
        }
    }

    fn check_kind(&self, inst: Inst, word: usize, mut accepts: u8) -> Check {
        let (id, op) = (inst.id(word), inst.op());
        let flags = self.ids[id].flags;
        if accepts == TYPE {
            ensure!(flags & TYPE != 0, KIND, inst.at(word), "`Result Type` must be a type, but {id} is not one");
            return Ok(());
        }
        if self.is_non_semantic(inst) {
            return Ok(());
        }
        if self.is_debug_info(inst) {
            accepts = KINDS;
        } else if op == Op::SpecConstantOp {
            accepts = IdTraits::of(Op(inst.word(word::SpecConstantOp::OPCODE))).accepts;
        }
        if flags & accepts == 0 {
            let operand = self.operand_name(inst, word);
            let name = self.name_of(inst);
            let found = if flags & TYPE != 0 { "a type".to_owned() } else { format!("an `{}`", self.op_of(id)) };
            return Err(fault!(KIND, inst.at(word), "`{operand}` of `{name}` cannot be {id}, which is {found}"));
        }
        ensure!(flags & NON_SEMANTIC == 0, NON_SEMANTIC_USE, inst.at(word), "`{op}` uses {id}, which is non-semantic");
        Ok(())
    }

    #[cold]
    fn check_forward_form(&self, inst: Inst) {
        let problem = if !self.is_non_semantic(inst) {
            "its set is semantic"
        } else if inst.ids_from(word::ExtInst::OPERANDS).all(|id| self.def(id).index() < inst.index()) {
            "it refers to no later id"
        } else {
            return;
        };
        self.report_in(Phase::Structure, fault!(NEEDLESS_FORWARD_FORM, inst, "`{}` is used, but {problem}", inst.op()));
    }

    /// Whether the users of `inst` can still be checked, although `inst` was skipped for using a poisoned id. They can
    /// if it is a value of a sound type in a function. Types, constants and global variables depend on their operands.
    #[cold]
    pub(super) fn keeps_meaning(&self, inst: Inst) -> bool {
        let has_sound_type = |ty| self.ids[ty].flags & (TYPE | POISONED) == TYPE;
        self.block.is_some() && inst.result_type().is_some_and(has_sound_type)
    }

    #[inline(always)]
    /// Records the kind and the scope of the result of `inst`, if it has one, and poisons it unless `is_sound`.
    pub(super) fn define(&mut self, op: Op, inst: Inst, words: &[u32], traits: IdTraits, is_sound: bool) {
        if traits.result_word == 0 {
            return;
        }
        let id = Id(words[usize::from(traits.result_word)]);
        if id.0 >= self.header().bound {
            self.past_bound(inst, traits.result_word.into());
        }
        let (scope, cleared_until) = match self.function {
            None if op.is_variable() => (Scope::Global, 0),
            Some(_) if !matches!(op, Op::Function | Op::Label) => (Scope::Local, self.local_until),
            _ => (Scope::Anywhere, u32::MAX),
        };
        if scope == Scope::Global && is_sound {
            self.uses.variables.push(inst.index());
        }
        let mut flags = match traits.defines {
            VALUE if self.ids[Id(words[RESULT_TYPE])].flags & LOGICAL_POINTER_TYPE != 0 => LOGICAL_POINTER,
            VALUE => PLAIN_VALUE,
            TYPE if pointers::logical_storage(self, self.ty(id)).is_some() => TYPE | LOGICAL_POINTER_TYPE,
            other => other,
        };
        if !traits.gives_pointers && flags == LOGICAL_POINTER {
            self.note_pointer_use(inst);
        }
        flags |= if op.is_extended() && self.is_non_semantic(inst) { NON_SEMANTIC } else { 0 };
        flags |= if is_sound { 0 } else { POISONED };
        let watches = self.uses.requested.take();
        let cleared_until = if watches | flags & (NON_SEMANTIC | POISONED) == 0 { cleared_until } else { 0 };
        let state = &mut self.ids[id];
        *state = IdState { cleared_until, flags, watches, scope, ..*state };
    }

    #[cold]
    fn past_bound(&mut self, inst: Inst, word: usize) {
        if !std::mem::replace(&mut self.bound_is_reported, true) {
            let (id, bound) = (inst.id(word), self.header().bound);
            self.report_in(
                Phase::Structure,
                fault!(BOUND, inst.at(word), "id {} is not below the header's bound of {bound}", id.0),
            );
        }
    }
}
