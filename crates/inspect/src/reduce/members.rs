//! Simplifies types: removes the members of structs that no index names, and makes an array or a vector its element.

use super::edit::{Edit, Word};
use super::passes::Step;
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Inst, Module};

/// An operand that picks a part of a composite.
struct Selector {
    word: usize,
    whole: Id,
    /// The member that it picks, if the composite is a struct.
    member: Option<u32>,
    /// The type of the constant that it is, unless it is a literal.
    constant_type: Option<Id>,
}

/// Calls `visit` with each operand of `inst` that picks a part.
fn for_each_selector(module: &Module<'_>, inst: Inst<'_>, mut visit: impl FnMut(Selector)) {
    let type_of = |word| module.type_of(inst.id(word));
    // The type that the indices start from, the word of the first, and whether they are constants.
    let (mut ty, first, are_ids) = match inst.op() {
        Op::AccessChain | Op::InBoundsAccessChain => {
            (type_of(word::AccessChain::BASE).element, word::AccessChain::INDEXES, true)
        }
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (type_of(word::PtrAccessChain::BASE).element, word::PtrAccessChain::INDEXES, true)
        }
        Op::ArrayLength => (type_of(word::ArrayLength::STRUCTURE).element, word::ArrayLength::ARRAY_MEMBER, false),
        Op::CompositeExtract => (type_of(word::CompositeExtract::COMPOSITE).id, word::CompositeExtract::INDEXES, false),
        Op::CompositeInsert => (type_of(word::CompositeInsert::COMPOSITE).id, word::CompositeInsert::INDEXES, false),
        _ => return,
    };
    for word in first..inst.word_count() {
        let index = if are_ids { module.constant_u32(inst.id(word)).unwrap_or(0) } else { inst.word(word) };
        let member = (module.ty(ty).op == Op::TypeStruct).then_some(index);
        visit(Selector { word, whole: ty, member, constant_type: are_ids.then(|| type_of(word).id) });
        ty = member.map_or(module.ty(ty).element, |member| module.members(ty).nth(member as usize).unwrap_or(Id::NONE));
    }
}

pub(super) fn unused_members(module: &Module<'_>) -> Vec<Step> {
    let mut used = HashSet::new();
    module
        .instructions()
        .for_each(|inst| for_each_selector(module, inst, |it| used.extend(it.member.map(|member| (it.whole, member)))));
    let structs = module.types().iter().filter(|ty| ty.op == Op::TypeStruct);
    let members = structs.flat_map(|ty| (0..module.members(ty.id).len() as u32).map(|member| (ty.id, member)));
    members.filter(|member| !used.contains(member)).map(|(ty, member)| Step::RemoveMember(ty, member)).collect()
}

pub(super) fn arrays_and_vectors(module: &Module<'_>) -> Vec<Step> {
    let types =
        module.types().iter().filter(|ty| matches!(ty.op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector));
    types.map(|ty| Step::Flatten(ty.id)).collect()
}

/// By struct, the members to remove, in ascending order.
pub(super) type RemovedMembers = HashMap<Id, Vec<u32>>;

impl Edit<'_> {
    /// Replaces each of some arrays and vectors by its element, and drops the indices into it.
    pub(super) fn flatten(&mut self, types: &HashSet<Id>) {
        let module = self.module;
        for inst in module.instructions() {
            if let Some(ty) = inst.result().filter(|id| types.contains(id)) {
                self.replace(inst, module.ty(ty).element);
            }
            let mut dropped = Vec::new();
            for_each_selector(module, inst, |it| dropped.extend(types.contains(&it.whole).then_some(it.word)));
            if !dropped.is_empty() {
                let mut words = 1..;
                self.change(inst.index(), |new| {
                    new.operands.retain(|_| words.next().is_some_and(|word| dropped.binary_search(&word).is_err()))
                });
            }
        }
    }

    /// Removes members, and renumbers the indices, names and decorations of those that follow them.
    pub(super) fn remove_members(&mut self, removed: &RemovedMembers) {
        use word::MemberDecorate::{MEMBER, STRUCTURE_TYPE};
        let module = self.module;
        let renumbered = |structure: Id, member: u32| {
            removed
                .get(&structure)
                .map_or(Some(member), |gone| gone.binary_search(&member).err().map(|before| member - before as u32))
        };
        for inst in module.instructions() {
            let position = inst.index();
            let mut keep_parts = |structure: Option<Id>, first_word: usize| {
                if let Some(structure) = structure.filter(|structure| removed.contains_key(structure)) {
                    let mut words = (1usize..).map(|word| word.checked_sub(first_word));
                    let mut is_kept =
                        || words.next().flatten().is_none_or(|member| renumbered(structure, member as u32).is_some());
                    self.change(position, |new| new.operands.retain(|_| is_kept()));
                }
            };
            match inst.op() {
                Op::TypeStruct => keep_parts(inst.result(), word::TypeStruct::MEMBER_TYPES),
                Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                    keep_parts(inst.result_type(), word::CompositeConstruct::CONSTITUENTS)
                }
                Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString if inst.word_count() > MEMBER => {
                    match renumbered(inst.id(STRUCTURE_TYPE), inst.word(MEMBER)) {
                        Some(member) => self.change(position, |new| new.operands[MEMBER - 1] = Word::Literal(member)),
                        None => self.remove(position),
                    }
                }
                _ => for_each_selector(module, inst, |selector| {
                    let member = selector.member.and_then(|member| renumbered(selector.whole, member));
                    if let Some(member) = member.filter(|&it| Some(it) != selector.member) {
                        let word = selector
                            .constant_type
                            .map_or(Word::Literal(member), |ty| Word::Use(self.constant(ty, member)));
                        self.change(position, |new| new.operands[selector.word - 1] = word);
                    }
                }),
            }
        }
    }
}
