//! What barriers, memory operands and decorations promise, in the terms of [`memory_model`](crate::memory_model).
//!
//! A module with the `GLSL450` memory model says less, and is read as its source languages mean it. A resource is
//! coherent within a workgroup, and across the device if it is `Coherent` or `Volatile`. A memory barrier releases and
//! acquires, and a control barrier acquires whatever the invocations that meet there have released, as
//! `memoryBarrierBuffer(); barrier();` needs. Workgroup memory is coherent in either model.

use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering};
use crate::code::Kind;
use crate::memory_model::{Barrier, Class, Joint, Manner, Reach, Semantics};
use hashbrown::HashSet;
use spirvkit_core::grammar::{Capability, Decoration, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, word};
use spirvkit_core::{Decorations, Id, Inst, Module};
use std::rc::Rc;

/// How many instructions are searched on each side of a barrier for others that go with it.
const MAX_NEIGHBOURS: usize = 16;

/// How the memory behind a pointer is shared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sharing {
    pub class: Class,
    /// As [`Manner::coherence`].
    pub coherence: Option<Reach>,
}

/// The kinds of synchronisation that a program has.
#[derive(Default)]
pub(super) struct Ordering {
    is_vulkan_model: bool,
    has_meetings: bool,
    /// Whether a fence may work together with a control barrier that is not right beside it.
    has_loose_fence: bool,
    /// Whether an atomic releases, or a fence has a wider scope than the control barrier beside it.
    has_wide_release: bool,
    uses_atomic_results: bool,
    /// The ids that functions use, once that has been asked.
    used: Option<HashSet<Id>>,
}

impl Ordering {
    pub(super) fn new(module: &Module<'_>) -> Self {
        Self { is_vulkan_model: module.capabilities().contains(Capability::VulkanMemoryModel), ..Self::default() }
    }

    pub(super) fn note_atomic(&mut self, semantics: Semantics, is_used: bool) {
        self.has_wide_release |= semantics.releases;
        self.uses_atomic_results |= is_used || semantics.acquires;
    }

    /// As [`Watch::has_loose_order`](crate::monitor::Watch::has_loose_order).
    pub(super) fn is_loose(&self) -> bool {
        self.has_loose_fence && self.has_meetings
            || self.uses_atomic_results && (self.has_loose_fence || self.has_wide_release)
    }
}

impl<'m> Lowering<'m> {
    /// The scope `id`. One that is not constant may be the widest.
    pub(super) fn reach(&self, id: Id) -> Reach {
        self.constants.bits(id).map_or(Reach::Device, |bits| Scope(bits as u32).into())
    }

    /// Whether any instruction of a function uses `id`.
    pub(super) fn is_used(&mut self, id: Id) -> bool {
        let module = self.module;
        let used = self.ordering.used.get_or_insert_with(|| {
            let mut used = HashSet::new();
            for inst in module.functions().iter().flat_map(|function| module.instructions_in(function.insts.clone())) {
                module.for_each_use(inst, |_, id| used.extend(Some(id).filter(|&id| module.op_of(id).is_atomic())));
            }
            used
        });
        used.contains(&id)
    }

    /// The sharing behind a pointer of which nothing is known but its storage class.
    pub(super) fn sharing_in(&self, storage: StorageClass) -> Sharing {
        let class = match storage {
            StorageClass::Workgroup => return Sharing { class: Class::Workgroup, coherence: Some(Reach::Workgroup) },
            StorageClass::UniformConstant | StorageClass::Image => Class::Image,
            _ => Class::Buffer,
        };
        // A device address can still meet a coherent member. Any other pointer has lost its decorations.
        let reach = if storage == StorageClass::PhysicalStorageBuffer { Reach::Workgroup } else { Reach::Device };
        Sharing { class, coherence: (!self.ordering.is_vulkan_model).then_some(reach) }
    }

    pub(super) fn sharing_of_variable(&self, variable: Inst<'m>) -> Sharing {
        let sharing = self.sharing_in(StorageClass(variable.word(word::Variable::STORAGE_CLASS)));
        let decorations = self.module.decorations(variable.id(word::RESULT));
        let reach = if is_coherent(decorations) { Reach::Device } else { Reach::Workgroup };
        Sharing { coherence: sharing.coherence.map(|_| reach), ..sharing }
    }

    /// Follows the `decorations` of the member that `pointer` moves to.
    pub(super) fn note_coherence(&self, pointer: &mut Pointer, decorations: Decorations<'_>) {
        if is_coherent(decorations) {
            pointer.sharing.coherence = Some(Reach::Device);
        }
    }

    /// The pointer `id` with the memory operands that start at `position` of the current instruction, and the word
    /// after those.
    pub(super) fn pointer_with_operands(&mut self, id: Id, position: usize) -> Lowered<(Rc<Pointer>, usize)> {
        let mut pointer = self.pointer(id)?;
        let mask = MemoryAccess(self.inst.word(position));
        let mut words = position + 1..;
        let mut operand = |bit| mask.intersects(bit).then(|| words.next()).flatten().map(|it| self.inst.word(it));
        let alignment = operand(MemoryAccess::Aligned).filter(|bytes| bytes.is_power_of_two());
        let scopes = [MemoryAccess::MakePointerAvailable, MemoryAccess::MakePointerVisible].map(operand);
        let coherence = [
            scopes.into_iter().flatten().map(|scope| self.reach(Id(scope))).max(),
            mask.intersects(MemoryAccess::NonPrivatePointer).then_some(Reach::Invocation),
            (mask.intersects(MemoryAccess::Volatile) && !self.ordering.is_vulkan_model).then_some(Reach::Device),
        ];
        if mask.0 != 0 {
            let pointer = Rc::make_mut(&mut pointer);
            pointer.alignment = alignment.unwrap_or(1);
            pointer.sharing.coherence = coherence.into_iter().fold(pointer.sharing.coherence, Option::max);
        }
        Ok((pointer, words.start))
    }

    /// Says that the next nodes load or store through `pointer`.
    pub(super) fn aim_at_plain_access(&mut self, pointer: &Pointer, writes: bool) {
        self.aim(Some(pointer.target.clone()));
        if let Space::Local(_) = pointer.space {
            return;
        }
        let Sharing { class, mut coherence } = pointer.sharing;
        if is_coherent(self.module.decorations_with_members(pointer.ty)) {
            coherence = Some(Reach::Device);
        }
        self.needs.may_wait |= !writes && self.loop_depth > 0 && coherence == Some(Reach::Device);
        self.site().manner = Some(Manner { class, reads: !writes, writes, atomic: None, coherence });
    }

    /// The semantics with these two operands. Ones that are not constant may be the strongest.
    fn semantics(&self, scope: Id, semantics: Id) -> Semantics {
        let bits = MemorySemantics(self.constants.bits(semantics).map_or(u32::MAX, |bits| bits as u32));
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        let orders = Class::ALL.map(|class| bits.intersects(class.bit()));
        let has_classes = orders.contains(&true);
        Semantics {
            reach: self.reach(scope),
            orders,
            carriers: if self.ordering.is_vulkan_model { orders } else { [true; 3] },
            acquires: has_classes && bits.intersects(MemorySemantics::Acquire | both),
            releases: has_classes && bits.intersects(MemorySemantics::Release | both),
            makes_available: bits.intersects(MemorySemantics::MakeAvailable),
            makes_visible: bits.intersects(MemorySemantics::MakeVisible),
        }
    }

    /// The semantics of an atomic on memory of `class`.
    pub(super) fn atomic_semantics(&mut self, scope: Id, semantics: Id, class: Class) -> Semantics {
        let semantics = self.semantics(scope, semantics);
        let widest = if class == Class::Workgroup { Reach::Workgroup } else { Reach::Device };
        self.needs.uses_subgroups |= semantics.reach == Reach::Subgroup;
        Semantics { reach: semantics.reach.min(widest), ..semantics }
    }

    /// The semantics of a control barrier or a memory barrier.
    fn fence(&self, barrier: Inst<'m>) -> Semantics {
        let scope =
            if barrier.op() == Op::ControlBarrier { word::ControlBarrier::MEMORY } else { word::MemoryBarrier::MEMORY };
        let mut fence = self.semantics(barrier.id(scope), barrier.id(scope + 1));
        if !self.ordering.is_vulkan_model && !fence.acquires && !fence.releases && fence.orders.contains(&true) {
            (fence.acquires, fence.releases) = (true, true);
        }
        if fence.classes().all(|class| class == Class::Workgroup) {
            fence.reach = fence.reach.min(Reach::Workgroup);
        }
        fence
    }

    /// The barriers that stand right before and right after `inst`, nearest first.
    fn neighbouring_barriers(&self, inst: Inst<'m>) -> [Vec<Inst<'m>>; 2] {
        let is_idle = |inst: &Inst<'m>| {
            matches!(inst.op(), Op::Line | Op::NoLine)
                || self.module.ext_set_of(*inst).is_some_and(|set| set.is_non_semantic())
        };
        let is_barrier = |inst: &Inst<'m>| matches!(inst.op(), Op::ControlBarrier | Op::MemoryBarrier);
        let search = |insts: &mut dyn Iterator<Item = Inst<'m>>| {
            insts.take(MAX_NEIGHBOURS).filter(|inst| !is_idle(inst)).take_while(is_barrier).collect()
        };
        let after = inst.index() + 1..self.module.instruction_count();
        [
            search(&mut self.module.instructions_in(0..inst.index()).rev()),
            search(&mut self.module.instructions_in(after)),
        ]
    }

    pub(super) fn barrier(&mut self, inst: Inst<'m>) {
        let meeting_of = |inst: &Inst<'m>| match inst.op() {
            Op::ControlBarrier => self.reach(inst.id(word::ControlBarrier::EXECUTION)).min(Reach::Workgroup),
            _ => Reach::Invocation,
        };
        let (meeting, semantics) = (meeting_of(&inst), self.fence(inst));
        let [before, after] = self.neighbouring_barriers(inst);
        let acquires_all = !self.ordering.is_vulkan_model;
        let joint = |class: Class| {
            let fences = |side: &[Inst<'m>]| -> Vec<Semantics> {
                let fences = side.iter().map(|&it| self.fence(it)).chain([semantics]);
                fences.filter(|fence| fence.orders[class as usize]).collect()
            };
            let release =
                fences(&before).into_iter().filter(|it| it.releases).max_by_key(|it| (it.reach, it.makes_available));
            let acquire =
                fences(&after).into_iter().filter(|it| it.acquires).max_by_key(|it| (it.reach, it.makes_visible));
            let release = release.unwrap_or_default();
            let acquire = acquire.unwrap_or_default();
            let reach = meeting.min(release.reach).min(if acquires_all { Reach::Device } else { acquire.reach });
            Joint { reach, makes_available: release.makes_available, makes_visible: acquire.makes_visible }
        };
        let barrier = Barrier { meeting, semantics, joint: Class::ALL.map(joint), acquires_all };

        // A fence right beside a control barrier is covered by their joint order. Any other is *loose*: it may pair
        // with a barrier further off, and the race detector then needs vector clocks.
        let [met_before, met_after] = [before, after].map(|side| side.iter().map(meeting_of).fold(meeting, Reach::max));
        let needed = semantics.reach.min(Reach::Workgroup);
        let is_release_loose = semantics.releases && met_after < needed;
        let is_acquire_loose = semantics.acquires && !acquires_all && met_before < needed;
        let is_one_sided = !acquires_all && semantics.acquires != semantics.releases;
        self.ordering.has_loose_fence |= is_release_loose || is_acquire_loose || is_one_sided;
        self.ordering.has_wide_release |= semantics.releases && semantics.reach > met_after;
        self.ordering.has_meetings |= meeting > Reach::Invocation;
        self.needs.uses_subgroups |= meeting == Reach::Subgroup || semantics.reach == Reach::Subgroup;
        if self.options.checked || barrier.concerns_other_threads() {
            self.code.add(Kind::Barrier(barrier), &[], 0);
        }
    }
}

fn is_coherent(decorations: Decorations<'_>) -> bool {
    decorations.has(Decoration::Coherent) || decorations.has(Decoration::Volatile)
}
