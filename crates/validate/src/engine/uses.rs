//! How a rule learns where an id is used. There are three ways, cheapest first:
//!
//! - [`Context::global_uses`] has the first use of each global variable in each function, which the walk records
//!   anyway.
//! - [`Context::watch_result`] runs a check on each later use of one id.
//! - [`Context::users`] builds a sorted index of every use in the module.

use crate::prelude::*;
use crate::topics::WATCHERS;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

/// A check that runs on each use of a watched id, given the instruction and the word that uses it.
/// It is a position in [`WATCHERS`].
#[derive(Clone, Copy)]
pub(crate) struct Watch(pub u8);

/// A function's first use of a global variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GlobalUse {
    pub variable: Id,
    /// An index into `Module::functions`.
    pub function: u32,
    /// The position of the instruction that uses it.
    pub inst: u32,
}

#[derive(Default)]
pub(super) struct Uses {
    /// The watches asked for on the result of the instruction being walked.
    pub requested: Cell<u8>,
    pub globals: Vec<GlobalUse>,
    /// The watched variables among `globals`, with their functions. Every use of one takes the slow path, so this keeps
    /// it from being recorded twice.
    pub watched_globals: BTreeSet<(Id, usize)>,
    /// Whether an instruction outside functions uses a variable above it.
    pub is_variable_in_global: bool,
    /// The positions of the sound global variables.
    pub variables: Vec<u32>,
    /// The instructions in functions that use a value or a function before its definition.
    pub forward: Vec<u32>,
    pointers: Vec<u32>,
    /// Every use as its id, instruction and word, sorted.
    all: OnceCell<Vec<(Id, u32, u16)>>,
}

impl Uses {
    /// Has room for a typical shader, since growing these lists is a noticeable part of validating a small one.
    pub(super) fn new() -> Self {
        const TYPICAL: usize = 32;
        Self { globals: Vec::with_capacity(TYPICAL), variables: Vec::with_capacity(TYPICAL), ..Self::default() }
    }
}

impl<'m> Context<'m> {
    /// Runs `watch` on every use of the result of the instruction being walked, except for those that come before
    /// it outside functions: its names, decorations and entry points.
    #[inline]
    pub(crate) fn watch_result(&self, watch: Watch) {
        self.uses.requested.update(|watches| watches | 1 << watch.0);
    }

    /// The first use of each global variable in each function, in module order, and so grouped by function.
    pub(crate) fn global_uses(&self) -> &[GlobalUse] {
        &self.uses.globals
    }

    /// Whether a function could reach a variable through global instructions, and so without a [`GlobalUse`].
    pub(crate) fn may_hide_variables(&self) -> bool {
        self.uses.is_variable_in_global || self.has_op(Op::ExtInstWithForwardRefsKHR)
    }

    /// The positions of the sound instructions that take or give a logical pointer where that is not always allowed.
    pub(crate) fn unusual_pointer_uses(&self) -> &[u32] {
        &self.uses.pointers
    }

    #[cold]
    pub(super) fn note_pointer_use(&mut self, inst: Inst) {
        self.forget_pointer_use(inst);
        self.uses.pointers.push(inst.index());
    }

    pub(super) fn forget_pointer_use(&mut self, inst: Inst) {
        self.uses.pointers.pop_if(|last| *last == inst.index());
    }

    /// Each instruction and word that uses `id`. The first call indexes the whole module, so only rare rules ask.
    pub(crate) fn users(&self, id: Id) -> impl Iterator<Item = (Inst<'m>, usize)> + Clone {
        let module = self.module;
        let all = self.uses.all.get_or_init(|| {
            let mut all = Vec::new();
            for inst in module.instructions() {
                module.for_each_use(inst, |word, id| all.push((id, inst.index(), word as u16)));
            }
            all.sort_unstable();
            all
        });
        let own = all[all.partition_point(|used| used.0 < id)..].iter().take_while(move |used| used.0 == id);
        own.map(move |&(_, inst, word)| (module.inst(inst), word.into()))
    }

    /// The instructions in functions that define or use one of `ids`, directly or through global instructions, in
    /// module order. It is as slow as [`users`](Self::users).
    pub(crate) fn reliant_in_functions(&self, ids: impl IntoIterator<Item = Id>) -> Vec<Inst<'m>> {
        let mut pending: Vec<Inst> = ids.into_iter().map(|id| self.def(id)).collect();
        let mut seen = BTreeSet::new();
        let mut found = Vec::new();
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst.index()) {
                continue;
            }
            if self.function_containing(inst.index()).is_some() {
                found.push(inst);
            } else if let Some(id) = inst.result() {
                pending.extend(self.users(id).map(|(user, _)| user));
            }
        }
        found.sort_unstable_by_key(|inst| inst.index());
        found
    }

    pub(super) fn run_watches(&self, mut watches: u8, inst: Inst, word: usize) {
        while let Some(watcher) = WATCHERS.get(watches.trailing_zeros() as usize) {
            self.passes(watcher(self, inst, word));
            watches &= watches - 1;
        }
    }

    pub(super) fn check_forward_uses(&self) {
        for inst in self.uses.forward.iter().map(|&position| self.inst(position)) {
            self.for_each_use(inst, |word, id| {
                if self.ids[id].watches != 0 && self.def(id).index() >= inst.index() {
                    self.run_watches(self.ids[id].watches, inst, word);
                }
            });
        }
    }
}
