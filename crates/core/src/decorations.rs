//! The decorations of each id and member, with groups resolved.
//!
//! They are kept in one list, sorted by target, member and position. Each id knows where its run starts, and each item
//! knows how many are left in its run, so finding an id's decorations needs no search.

use crate::grammar::{Decoration, Op, word};
use crate::reader::rules;
use crate::{Id, Inst, Module};

/// How many decorations groups may add, beyond one for each word of the module.
const GROUP_ALLOWANCE: usize = 1_000_000;

/// One decoration on one id or member.
///
/// See the [example of `Decorations`](crate::Decorations).
#[derive(Clone, Copy, Debug)]
pub struct Decorated {
    /// The id that it is on.
    pub target: Id,
    /// Which decoration it is.
    pub kind: Decoration,
    /// The first word of its parameters, or zero if it has none.
    pub value: u32,
    /// The position of the instruction that states it. If it came through a group, that instruction is on the group.
    pub inst: u32,
    /// One more than the member's index, so that the id's own decorations sort first.
    slot: u32,
    /// How many of the target's decorations there are from this one on.
    remaining: u32,
}

impl Decorated {
    /// The member that it is on, if it is on one.
    #[inline]
    pub fn member(&self) -> Option<u32> {
        self.slot.checked_sub(1)
    }

    /// All the words of its parameters.
    pub fn parameters<'m>(&self, module: &'m Module<'_>) -> &'m [u32] {
        let inst = module.inst(self.inst);
        inst.words_from(kind_word(inst.op()) + 1)
    }

    fn sort_key(&self) -> (u64, u32) {
        (u64::from(self.target.0) << 32 | u64::from(self.slot), self.inst)
    }
}

fn decorates_member(op: Op) -> bool {
    matches!(op, Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
}

/// The word in which `op` names its decoration. The parameters follow.
fn kind_word(op: Op) -> usize {
    if decorates_member(op) { word::MemberDecorate::DECORATION } else { word::Decorate::DECORATION }
}

/// The `Decorated::slot` of a decoration on `member`, or on the id itself.
#[inline]
fn slot_of(member: Option<u32>) -> u32 {
    member.map_or(0, |member| member.saturating_add(1))
}

/// Some of a module's decorations, in the order of their targets, members and instructions.
///
/// ```
/// # use spirvkit_core::grammar::Decoration;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let binding = module.all_decorations().into_iter().find(|it| it.kind == Decoration::Binding).unwrap();
/// assert_eq!(module.name(binding.target), Some(&b"picture"[..]));
/// assert_eq!(module.decorations(binding.target).value(Decoration::DescriptorSet), Some(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Decorations<'m>(&'m [Decorated]);

impl<'m> Decorations<'m> {
    /// The first of this kind.
    #[inline]
    pub fn find(self, kind: Decoration) -> Option<&'m Decorated> {
        self.0.iter().find(|decorated| decorated.kind == kind)
    }

    /// Whether there is one of this kind.
    #[inline]
    pub fn has(self, kind: Decoration) -> bool {
        self.find(kind).is_some()
    }

    /// The first parameter of the first of this kind.
    #[inline]
    pub fn value(self, kind: Decoration) -> Option<u32> {
        self.find(kind).map(|decorated| decorated.value)
    }

    /// All of them.
    #[inline]
    pub fn as_slice(self) -> &'m [Decorated] {
        self.0
    }
}

impl<'m> IntoIterator for Decorations<'m> {
    type Item = &'m Decorated;
    type IntoIter = std::slice::Iter<'m, Decorated>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Module<'_> {
    /// Every decoration in the module.
    #[inline]
    pub fn all_decorations(&self) -> Decorations<'_> {
        Decorations(&self.decorations)
    }

    /// The decorations of `id` and then those of its members.
    #[inline]
    pub fn decorations_with_members(&self, id: Id) -> Decorations<'_> {
        let Some(first) = self.definitions[id].decorations.checked_sub(1) else { return Decorations(&[]) };
        let rest = &self.decorations[first as usize..];
        Decorations(&rest[..rest[0].remaining as usize])
    }

    /// The decorations of `id` itself.
    #[inline]
    pub fn decorations(&self, id: Id) -> Decorations<'_> {
        let all = self.decorations_with_members(id).0;
        let is_own = |decorated: &Decorated| decorated.slot == 0;
        Decorations(if all.last().is_none_or(is_own) { all } else { &all[..all.partition_point(is_own)] })
    }

    /// The decorations of one member of the struct `id`.
    #[inline]
    pub fn member_decorations(&self, id: Id, member: u32) -> Decorations<'_> {
        let all = self.decorations_with_members(id).0;
        let slot = slot_of(Some(member));
        let rest = &all[all.partition_point(|decorated| decorated.slot < slot)..];
        Decorations(&rest[..rest.iter().take_while(|decorated| decorated.slot == slot).count()])
    }

    #[inline(always)]
    pub(crate) fn add_decoration(&mut self, op: Op, inst: Inst<'_>) {
        let kind = Decoration(inst.word(kind_word(op)));
        // These opcodes cannot apply any other decoration, so the instruction has no effect.
        if matches!(op, Op::DecorateString | Op::MemberDecorateString) && !kind.takes_only_strings() {
            return;
        }
        self.decorations.push(Decorated {
            target: inst.id(word::Decorate::TARGET),
            kind,
            value: inst.word(kind_word(op) + 1),
            inst: inst.index(),
            slot: slot_of(decorates_member(op).then(|| inst.word(word::MemberDecorate::MEMBER))),
            remaining: 0,
        });
    }

    /// Applies the groups that the instructions at `group_uses` name, and makes the decorations findable by id.
    pub(crate) fn finish_decorations(&mut self, group_uses: &[u32]) {
        self.sort_decorations();
        if group_uses.is_empty() {
            return;
        }
        let mut applied = Vec::new();
        for &position in group_uses {
            let inst = self.inst(position);
            let group = self.decorations(inst.id(word::GroupDecorate::DECORATION_GROUP)).as_slice();
            // A group passes on only what it has been given so far.
            let group = &group[..group.partition_point(|decorated| decorated.inst < position)];
            // `OpGroupMemberDecorate` has a member after each id.
            let words_per_target = if inst.op() == Op::GroupDecorate { 1 } else { 2 };
            let targets = inst.words_from(word::GroupDecorate::TARGETS).chunks(words_per_target);
            if applied.len() + group.len().saturating_mul(targets.len()) > GROUP_ALLOWANCE + self.words.len() {
                let message = format!("decoration groups expand to more than {GROUP_ALLOWANCE} decorations");
                self.add_fault(&rules::GROUP_EXPANSION, inst.into(), message);
                break;
            }
            for target in targets {
                let slot = slot_of(target.get(1).copied());
                applied.extend(group.iter().map(|decorated| Decorated { target: Id(target[0]), slot, ..*decorated }));
            }
        }
        self.decorations.append(&mut applied);
        self.sort_decorations();
    }

    /// Sorts the list, and then walks it backwards to count each target's run and to note where that starts.
    fn sort_decorations(&mut self) {
        self.decorations.sort_unstable_by_key(Decorated::sort_key);
        let (mut target, mut remaining) = (Id::NONE, 0);
        for (index, decorated) in self.decorations.iter_mut().enumerate().rev() {
            remaining = if decorated.target == target { remaining + 1 } else { 1 };
            (target, decorated.remaining) = (decorated.target, remaining);
            self.definitions[target].decorations = index as u32 + 1;
        }
    }
}
