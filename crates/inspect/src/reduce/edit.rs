//! Applies a set of simplifications to a module, and repairs the uses of what they remove.
//!
//! A use of a removed value becomes a zero of its type. Where there is no such constant, as for a pointer, the user is
//! removed too. The result need not be valid, since every candidate is checked.

use super::members::RemovedMembers;
use super::passes::Step;
use crate::debug_info::is_debug;
use hashbrown::{HashMap, HashSet};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Contains, Header, Id, IdMap, Inst, Module, Scalar};

/// An instruction that an edit makes up.
#[derive(Clone)]
pub(super) struct New {
    pub op: Op,
    /// Each word after the first.
    pub operands: Vec<Word>,
}

#[derive(Clone, Copy)]
pub(super) enum Word {
    Literal(u32),
    /// An id that is used, and may have been replaced or removed.
    Use(Id),
    /// A zero of this type.
    Zero(Id),
}

impl New {
    /// A copy of `inst` to change.
    pub(super) fn from(module: &Module<'_>, inst: Inst<'_>) -> Self {
        let mut operands: Vec<Word> =
            inst.words_from(word::AFTER_OPCODE).iter().map(|&word| Word::Literal(word)).collect();
        module.for_each_use(inst, |word, id| operands[word - 1] = Word::Use(id));
        Self { op: inst.op(), operands }
    }
}

/// What becomes of an instruction's place in the module.
#[derive(Clone, Default)]
pub(super) enum Fate {
    #[default]
    Kept,
    /// It goes, and its result with it.
    Removed,
    /// It goes from here, but its result is defined elsewhere or replaced.
    Moved,
    Rewritten(Box<New>),
}

pub(super) struct Edit<'m> {
    pub module: &'m Module<'m>,
    pub fates: Vec<Fate>,
    /// The ids whose uses go to another.
    replacements: IdMap<Id>,
    /// By position, the instructions that are moved to just after it.
    pub followers: HashMap<u32, Vec<u32>>,
    /// The functions whose control flow has changed.
    pub changed_functions: Vec<usize>,
    /// The positions of the calls of each function, once they are wanted.
    pub calls: Option<IdMap<Vec<u32>>>,
    removed_members: RemovedMembers,
    flattened_types: HashSet<Id>,
    /// New constants, which go just before the first function.
    declarations: Vec<u32>,
    /// By type and value.
    constants: HashMap<(Id, u32), Id>,
    bound: u32,
}

/// Whether `OpConstantNull` can stand in for a value of this type.
pub(super) fn has_zero(module: &Module<'_>, ty: Id) -> bool {
    const NO_ZERO: Contains = Contains::RUNTIME_ARRAY
        .or(Contains::PHYSICAL_POINTER)
        .or(Contains::OTHER_POINTER)
        .or(Contains::TEXTURE)
        .or(Contains::OTHER);
    let ty = module.ty(ty);
    ty.scalar != Scalar::None || matches!(ty.op, Op::TypeArray | Op::TypeStruct) && !ty.contains(NO_ZERO)
}

impl<'m> Edit<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        Self {
            module,
            fates: vec![Fate::Kept; module.instruction_count() as usize],
            replacements: module.id_map(),
            followers: HashMap::new(),
            changed_functions: Vec::new(),
            calls: None,
            removed_members: HashMap::new(),
            flattened_types: HashSet::new(),
            declarations: Vec::new(),
            constants: HashMap::new(),
            bound: module.header().bound,
        }
    }

    pub(super) fn apply(&mut self, step: Step) {
        match step {
            Step::Remove(position) => self.remove(position),
            Step::Replace(position, other) => self.replace(self.module.inst(position), other),
            Step::MakeOne(position) => {
                let inst = self.module.inst(position);
                let one = self.constant(inst.result_type().unwrap_or(Id::NONE), 1);
                self.replace(inst, one);
            }
            Step::Truncate(position, words) => {
                let mut shorter = New::from(self.module, self.module.inst(position));
                shorter.operands.truncate(words - 1);
                self.rewrite(position, shorter);
            }
            Step::Redirect { position, word, id } => {
                self.change(position, |new| new.operands[word - 1] = Word::Use(id))
            }
            Step::Flow(block, change) => self.change_flow(block, change),
            Step::Call(change) => self.change_call(change),
            Step::Flatten(ty) => _ = self.flattened_types.insert(ty),
            Step::RemoveMember(structure, member) => self.removed_members.entry(structure).or_default().push(member),
        }
    }

    /// Removes an instruction, or the whole function that it starts.
    pub(super) fn remove(&mut self, position: u32) {
        let function =
            self.module.function_containing(position).map(|index| self.module.functions()[index].insts.clone());
        let range = function.filter(|range| range.start == position).unwrap_or(position..position + 1);
        self.fates[range.start as usize..range.end as usize].fill(Fate::Removed);
    }

    /// Removes an instruction, and makes the users of its result use `other`.
    pub(super) fn replace(&mut self, inst: Inst<'_>, other: Id) {
        if let Some(id) = inst.result().filter(|&id| self.resolve(other) != id && self.replacements[id] == Id::NONE) {
            self.replacements[id] = other;
            self.fates[inst.index() as usize] = Fate::Moved;
        }
    }

    pub(super) fn rewrite(&mut self, position: u32, new: New) {
        if let Some(fate @ (Fate::Kept | Fate::Rewritten(_))) = self.fates.get_mut(position as usize) {
            *fate = Fate::Rewritten(Box::new(new));
        }
    }

    /// Changes an instruction further, unless it has gone.
    pub(super) fn change(&mut self, position: u32, change: impl FnOnce(&mut New)) {
        if matches!(self.fates[position as usize], Fate::Kept) {
            self.rewrite(position, New::from(self.module, self.module.inst(position)));
        }
        if let Fate::Rewritten(new) = &mut self.fates[position as usize] {
            change(new);
        }
    }

    pub(super) fn is_gone(&self, position: u32) -> bool {
        matches!(self.fates[position as usize], Fate::Removed | Fate::Moved)
    }

    /// The id that uses of `id` go to.
    pub(super) fn resolve(&mut self, id: Id) -> Id {
        let next = |&id: &Id| Some(self.replacements[id]).filter(|&next| next != Id::NONE);
        let end = std::iter::successors(Some(id), next).last().unwrap_or(id);
        let mut passed = id;
        while passed != end {
            passed = std::mem::replace(&mut self.replacements[passed], end);
        }
        end
    }

    fn is_removed(&mut self, id: Id) -> bool {
        let id = self.resolve(id);
        self.module
            .definition(id)
            .is_some_and(|definition| matches!(self.fates[definition.index() as usize], Fate::Removed))
    }

    fn declare_constant(&mut self, op: Op, ty: Id, literal: &[u32]) -> Id {
        let id = Id(self.bound);
        self.bound = self.bound.saturating_add(1);
        self.declarations.extend([word::first(op, word::Constant::VALUE + literal.len()), ty.0, id.0]);
        self.declarations.extend_from_slice(literal);
        id
    }

    /// A constant with a small `value`, which is new unless the module has it. Only zero suits a composite.
    pub(super) fn constant(&mut self, ty: Id, value: u32) -> Id {
        if let Some(&known) = self.constants.get(&(ty, value)) {
            return known;
        }
        let summary = self.module.ty(ty);
        let format = Format::of(summary);
        let bits =
            format.filter(|_| summary.scalar == Scalar::Float).map_or(value.into(), |it| it.float_bits(value.into()));
        let (op, operands) = match summary.op {
            Op::TypeBool => (if value == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, &[][..]),
            Op::TypeInt | Op::TypeFloat if summary.width <= 32 => (Op::Constant, &[bits as u32][..]),
            Op::TypeInt | Op::TypeFloat if summary.width == 64 => {
                (Op::Constant, &[bits as u32, (bits >> 32) as u32][..])
            }
            _ => (Op::ConstantNull, &[][..]),
        };
        let globals =
            self.module.instructions_in(self.module.definition(ty).map_or(0, Inst::index)..self.first_function());
        let is_equal = |inst: &Inst<'_>| {
            inst.op() == op && inst.result_type() == Some(ty) && inst.words_from(word::Constant::VALUE) == operands
        };
        let existing = globals.filter(is_equal).find(|inst| !self.is_gone(inst.index())).and_then(Inst::result);
        let id = existing.unwrap_or_else(|| self.declare_constant(op, ty, operands));
        self.constants.insert((ty, value), id);
        id
    }

    pub(super) fn first_function(&self) -> u32 {
        self.module.functions().first().map_or(self.module.instruction_count(), |function| function.insts.start)
    }

    /// The words of the edited module.
    pub(super) fn finish(mut self) -> Vec<u32> {
        self.repair_flow();
        if !self.flattened_types.is_empty() {
            let flattened = std::mem::take(&mut self.flattened_types);
            self.flatten(&flattened);
        }
        if !self.removed_members.is_empty() {
            let removed = std::mem::take(&mut self.removed_members);
            self.remove_members(&removed);
        }
        // Names and decorations come before what they refer to, so they follow in a second sweep.
        self.remove_orphans(0..self.module.instruction_count());
        self.remove_orphans(0..self.first_function());
        let (module, first_function) = (self.module, self.first_function());
        let mut words = Vec::with_capacity(module.words().len());
        words.extend(module.header().words());
        let mut declarations_start = None;
        let mut pending = Vec::new();
        let is_follower: HashSet<u32> = self.followers.values().flatten().copied().collect();
        for position in
            (0..module.instruction_count()).filter(|position| is_follower.is_empty() || !is_follower.contains(position))
        {
            if position >= first_function {
                declarations_start.get_or_insert(words.len());
            }
            pending.push(position);
            while let Some(next) = pending.pop() {
                self.write(next, next >= first_function, &mut words);
                if !self.followers.is_empty() {
                    pending.extend(self.followers.remove(&next).into_iter().flatten().rev());
                }
            }
        }
        let start = declarations_start.unwrap_or(words.len());
        words.splice(start..start, self.declarations);
        words[..Header::WORDS].copy_from_slice(&Header { bound: self.bound, ..*module.header() }.words());
        words
    }

    /// Removes each instruction that uses something which has gone and has no stand-in.
    fn remove_orphans(&mut self, positions: std::ops::Range<u32>) {
        let (module, first_function) = (self.module, self.first_function());
        let mut used = Vec::new();
        for inst in module.instructions_in(positions) {
            used.clear();
            match &self.fates[inst.index() as usize] {
                Fate::Removed | Fate::Moved => continue,
                Fate::Kept => module.for_each_use(inst, |_, id| used.push(id)),
                Fate::Rewritten(new) => used
                    .extend(new.operands.iter().filter_map(|it| if let Word::Use(id) = it { Some(*id) } else { None })),
            }
            let is_code = inst.index() >= first_function && !is_debug(module, inst);
            let is_annotation = inst.op().is_decoration() || matches!(inst.op(), Op::Name | Op::MemberName);
            if inst.op() == Op::EntryPoint {
                // A variable that has gone only leaves the interface.
                used.truncate(1);
            }
            let is_orphan = used.iter().any(|&id| {
                let has_stand_in =
                    is_code && module.op_of(id) != Op::Function && has_zero(module, module.type_of(id).id);
                self.is_removed(id) && !has_stand_in || is_annotation && self.resolve(id) != id
            });
            if is_orphan {
                self.remove(inst.index());
            }
        }
    }

    fn write(&mut self, position: u32, is_code: bool, words: &mut Vec<u32>) {
        let (module, start) = (self.module, words.len());
        let inst = module.inst(position);
        match std::mem::take(&mut self.fates[position as usize]) {
            gone @ (Fate::Removed | Fate::Moved) => self.fates[position as usize] = gone,
            Fate::Kept if inst.op() != Op::EntryPoint => {
                words.extend_from_slice(inst.words());
                module.for_each_use(inst, |word, id| words[start + word] = self.stand_in(id).0);
            }
            fate => {
                let new = if let Fate::Rewritten(new) = fate { *new } else { New::from(module, inst) };
                words.push(0);
                for operand in new.operands {
                    match operand {
                        Word::Literal(word) => words.push(word),
                        Word::Zero(ty) => words.push(self.constant(ty, 0).0),
                        Word::Use(id) if !is_code && self.is_removed(id) => {}
                        Word::Use(id) => words.push(self.stand_in(id).0),
                    }
                }
                words[start] = word::first(new.op, (words.len() - start).min(word::MAX_COUNT));
            }
        }
    }

    /// What an instruction that stays uses in place of `id`.
    fn stand_in(&mut self, id: Id) -> Id {
        let ty = self.module.type_of(id).id;
        if self.is_removed(id) && has_zero(self.module, ty) { self.constant(ty, 0) } else { self.resolve(id) }
    }
}
