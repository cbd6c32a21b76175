//! Forwarding of loads, on a light form of memory SSA.
//!
//! Each kind of memory has a current *version*. A store makes a new one that remembers the store and the version
//! before it; any other write, and a join of different versions, makes one that remembers nothing. A load walks back
//! over the stores that cannot touch its address. If it comes to a store of that address it takes the stored value,
//! and otherwise it is numbered together with the version that it stopped at.

use super::Simplifier;
use crate::ir::{BlockId, Class, Flags, Holds, Literals, Space, Value};
use spirvkit_core::grammar::Op;

/// How many stores a load looks back over.
const MOST_STORES: usize = 32;

type VersionId = u32;

/// The current version of each kind of memory.
type State = [VersionId; Space::WRITABLE];

#[derive(Clone, Copy, Default)]
struct Version {
    /// The store that made it, or [`Value::NONE`].
    store: Value,
    previous: VersionId,
}

#[derive(Clone, Copy, Default)]
struct Exit {
    state: State,
    has_effects: bool,
}

pub(super) struct Memory {
    versions: Vec<Version>,
    state: State,
    block: BlockId,
    exits: Vec<Exit>,
    /// Changes with each block, and with each instruction that may change which invocations are active.
    convergence: u32,
}

impl Memory {
    pub(super) fn new(blocks: usize) -> Self {
        let versions = vec![Version::default()];
        Self { versions, state: State::default(), block: 0, exits: vec![Exit::default(); blocks], convergence: 0 }
    }

    /// A number that two instructions share only if the same invocations run them together.
    pub(super) fn convergence(&self) -> u32 {
        self.convergence
    }

    /// Whether `block` has, so far, a call or an instruction whose effects are not known.
    pub(super) fn has_effects(&self, block: BlockId) -> bool {
        self.exits[block as usize].has_effects
    }

    fn write(&mut self, space: usize, store: Value) {
        self.versions.push(Version { store, previous: self.state[space] });
        self.state[space] = self.versions.len() as u32 - 1;
    }

    pub(super) fn leave(&mut self, block: BlockId) {
        self.exits[block as usize].state = self.state;
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn enter_memory(&mut self) {
        let predecessors = self.flow.predecessors(self.block);
        // A loop starts afresh, since it may write anything, or wait for another invocation to.
        let mut differs = [predecessors.last().is_some_and(|&last| last >= self.block); Space::WRITABLE];
        let mut state = None;
        for &source in predecessors.iter().filter(|&&source| source < self.block && self.is_live_edge(source)) {
            let incoming = self.memory.exits[source as usize].state;
            let first = state.get_or_insert(incoming);
            (0..Space::WRITABLE).for_each(|space| differs[space] |= first[space] != incoming[space]);
        }
        self.memory.state = state.unwrap_or_default();
        self.memory.block = self.block;
        self.memory.convergence += 1;
        (0..Space::WRITABLE).filter(|&space| differs[space]).for_each(|space| self.memory.write(space, Value::NONE));
    }

    /// Makes new versions of the memory that `inst` may write.
    pub(super) fn note_effects(&mut self, inst: Value) {
        let ir = &*self.ir;
        if !ir.has_effect(inst) {
            return;
        }
        if ir[inst].class == Class::Store && !ir.is_synchronised(ir.first_arg(inst)) {
            let space = ir.space(ir.first_arg(inst));
            // A store that its type says is local may, before legalisation, go through a pointer to anything.
            if space != Space::ReadOnly
                && (space != Space::Local || ir[ir.root(ir.first_arg(inst))].class == Class::Variable)
            {
                return self.memory.write(space as usize, inst);
            }
        }
        let is_local = |&arg: &Value| ir.type_of(arg).storage.is_some() && ir.space(arg) == Space::Local;
        let calls = ir[inst].class == Class::Call || ir.args(inst).iter().any(|&arg| ir.op(arg) == Op::Function);
        let spares_locals = !calls && !ir.args(inst).iter().any(is_local);
        (usize::from(spares_locals)..Space::WRITABLE).for_each(|space| self.memory.write(space, Value::NONE));
        self.memory.convergence += 1;
        self.memory.exits[self.memory.block as usize].has_effects = true;
    }

    /// The latest version of `space` that may have changed what `pointer` points to.
    fn last_write(&self, space: Space, pointer: Value) -> VersionId {
        let mut id = self.memory.state[space as usize];
        for _ in 0..MOST_STORES {
            let Version { store, previous } = self.memory.versions[id as usize];
            if store == Value::NONE || self.ir.may_alias(space, pointer, self.ir.first_arg(store)) {
                break;
            }
            id = previous;
        }
        id
    }

    pub(super) fn visit_load(&mut self, load: Value) -> Value {
        let pointer = self.ir.first_arg(load);
        let space = self.ir.space(pointer);
        if space == Space::ReadOnly {
            return self.number(load, 0);
        }
        let version = self.last_write(space, pointer);
        // With robust access, a store beyond a buffer is dropped, so a load need not see it.
        let store = self.memory.versions[version as usize].store.some().filter(|_| space != Space::Shared);
        store.and_then(|store| self.stored_value(load, store)).unwrap_or_else(|| self.number(load, version))
    }

    /// What `load` reads right after `store`, if that wrote all of it.
    fn stored_value(&mut self, load: Value, store: Value) -> Option<Value> {
        let ir = &*self.ir;
        let &[target, object] = ir.args(store) else { return None };
        let (stored_base, stored_indices) = ir.base_and_indices(target);
        let (base, indices) = ir.base_and_indices(ir.first_arg(load));
        let deeper = indices.strip_prefix(stored_indices).filter(|_| base == stored_base)?;
        if ir[object].flags.contains(Flags::FIXED) || ir.type_of(object).holds.contains(Holds::STORAGE_ONLY) {
            return None;
        }
        let path: Literals = deeper.iter().map(|&index| ir.index_value(index)).collect::<Option<_>>()?;
        let ty = path
            .iter()
            .try_fold(ir[object].ty, |ty, &index| ir.part_type(ty, index))
            .filter(|&ty| ty == ir[load].ty)?;
        Some(if path.is_empty() { object } else { self.emit(load, Op::CompositeExtract, ty, &[object], &path) })
    }

    /// Whether `store` writes what is there already, or an undefined value, to memory of this invocation alone.
    pub(super) fn is_idle_store(&self, store: Value) -> bool {
        let ir = &*self.ir;
        let &[pointer, object] = ir.args(store) else { return false };
        if ir.space(pointer) != Space::Local
            || ir[ir.root(pointer)].class != Class::Variable
            || ir.is_synchronised(pointer)
        {
            return false;
        }
        let earlier = self.memory.versions[self.last_write(Space::Local, pointer) as usize].store;
        ir[object].class == Class::Undef || ir.args(earlier) == [pointer, object]
    }
}
