//! The `Memory Semantics` operands of barriers and atomics.

use super::scopes::{constant_operand, memory_scope};
use crate::prelude::*;
use MemorySemantics as Bits;

rules! {
    /// `UniformMemory` semantics need the `Shader` capability. `OutputMemory`, `MakeAvailable`, `MakeVisible` and
    /// `Volatile` need `VulkanMemoryModel`.
    CAPABILITY = "semantics.capability", fix "Declare the capability, or clear the bit.";
    /// Memory semantics have at most one memory order, which suits the instruction: a load does not release, and a
    /// store does not acquire. Vulkan has no `SequentiallyConsistent` order, no relaxed `OpMemoryBarrier`, and only the
    /// relaxed order in `Invocation` scope. A split barrier releases on arriving and acquires on waiting.
    ORDER = "semantics.order", fix "Use `Acquire` to read, `Release` to write, and `AcquireRelease` for both.",
        vuids [4641, 10865, 10866, 10867, 10868, 10869, 13556, 13557];
    /// In Vulkan, memory semantics have a memory order exactly when they name memory for it to order:
    /// `UniformMemory`, `WorkgroupMemory`, `ImageMemory` or `OutputMemory`.
    STORAGE = "semantics.storage", fix "Set both an order and a kind of memory, or neither.", vuids [10870, 10871];
    /// `MakeAvailable` goes with an order that releases, `MakeVisible` with one that acquires, and `Volatile` only with
    /// atomics.
    MODIFIER = "semantics.modifier", fix "Add the order, or clear the bit.", vuids [10872, 10873, 13551];
    /// A compare-exchange that fails only reads, so its `Unequal` semantics do not release, and ask for nothing that
    /// its `Equal` semantics do not. In Vulkan both are `Volatile` or neither is.
    UNEQUAL = "semantics.unequal", fix "Derive `Unequal` from `Equal` by dropping its release.",
        vuids [10875, 10876, 10877, 10878, 10879];
}

const ACQUIRES: Bits = Bits::Acquire.union(Bits::AcquireRelease);
const RELEASES: Bits = Bits::Release.union(Bits::AcquireRelease);
const ORDERS: Bits = ACQUIRES.union(RELEASES).union(Bits::SequentiallyConsistent);
const VULKAN_STORAGE: Bits =
    Bits::UniformMemory.union(Bits::WorkgroupMemory).union(Bits::ImageMemory).union(Bits::OutputMemory);

/// Checks the memory scope at `scope_word` and the semantics after it, of which a compare-exchange has two.
pub(crate) fn scope_and_semantics(cx: &Context, inst: Inst, scope_word: usize) -> Check {
    memory_scope(cx, inst, scope_word)?;
    let is_exchange = matches!(inst.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
    let is_vulkan = cx.is_vulkan() || cx.memory_model == MemoryModel::Vulkan;
    let mut equal = Bits::Relaxed;
    for word in scope_word + 1..=scope_word + 1 + usize::from(is_exchange) {
        let Some(bits) = constant_operand(cx, inst, word)?.map(MemorySemantics) else { continue };
        let semantics = Semantics { inst, word, bits, is_vulkan };
        semantics.needs(cx, Bits::UniformMemory, Capability::Shader)?;
        semantics.needs(cx, Bits::OutputMemory, Capability::VulkanMemoryModel)?;
        semantics.order()?;
        semantics.modifiers(cx)?;
        if word == scope_word + 1 {
            equal = bits;
        } else {
            semantics.no_stronger_than(equal)?;
        }
        if is_vulkan && bits.intersects(ORDERS) {
            semantics.vulkan_order(cx.constant_u32(inst.id(scope_word)).map(Scope))?;
        }
    }
    Ok(())
}

struct Semantics<'m> {
    inst: Inst<'m>,
    word: usize,
    bits: Bits,
    /// Whether the target or the memory model is Vulkan's.
    is_vulkan: bool,
}

impl Semantics<'_> {
    #[inline]
    fn forbid(&self, is_broken: bool, rule: &'static Rule, vuid: u32, reason: &str) -> Check {
        let Self { inst, word, bits, .. } = *self;
        let op = inst.op();
        ensure!(!is_broken, rule, inst.at(word), vuid vuid, "`{op}` has the semantics `{bits}`, but {reason}");
        Ok(())
    }

    #[inline]
    fn has(&self, any_of: Bits) -> bool {
        self.bits.intersects(any_of)
    }

    #[inline]
    fn needs(&self, cx: &Context, bit: Bits, capability: Capability) -> Check {
        let is_met = !self.has(bit) || cx.has(capability);
        ensure!(is_met, CAPABILITY, self.inst.at(self.word), "`{bit}` semantics need the capability `{capability}`");
        Ok(())
    }

    fn order(&self) -> Check {
        let op = self.inst.op();
        let is_ordered = self.has(ORDERS);
        self.forbid((self.bits & ORDERS).0.count_ones() > 1, &ORDER, 10865, "only one memory order may be set")?;
        let is_sequential = self.has(Bits::SequentiallyConsistent);
        self.forbid(self.is_vulkan && is_sequential, &ORDER, 10866, "Vulkan has no sequential consistency")?;
        let is_store = matches!(op, Op::AtomicStore | Op::AtomicFlagClear);
        self.forbid(is_store && self.has(ACQUIRES), &ORDER, 10867, "a store cannot acquire")?;
        self.forbid(op == Op::AtomicLoad && self.has(RELEASES), &ORDER, 10868, "a load cannot release")?;
        if self.is_vulkan {
            self.forbid(op == Op::MemoryBarrier && !is_ordered, &ORDER, 10869, "it needs a memory order in Vulkan")?;
            let has_storage = self.has(VULKAN_STORAGE);
            self.forbid(is_ordered && !has_storage, &STORAGE, 10870, "they name no memory that Vulkan can order")?;
            self.forbid(has_storage && !is_ordered, &STORAGE, 10871, "they name memory without a memory order")?;
        }
        Ok(())
    }

    fn modifiers(&self, cx: &Context) -> Check {
        for (bit, is_allowed, vuid, reason) in [
            (Bits::MakeAvailable, self.has(RELEASES), 10872, "`MakeAvailable` needs `Release` or `AcquireRelease`"),
            (Bits::MakeVisible, self.has(ACQUIRES), 10873, "`MakeVisible` needs `Acquire` or `AcquireRelease`"),
            (Bits::Volatile, self.inst.op().is_atomic(), 13551, "only atomics can be `Volatile`"),
        ] {
            self.needs(cx, bit, Capability::VulkanMemoryModel)?;
            self.forbid(self.has(bit) && !is_allowed, &MODIFIER, vuid, reason)?;
        }
        Ok(())
    }

    fn no_stronger_than(&self, equal: Bits) -> Check {
        let extra = MemorySemantics(self.bits.0 & !equal.0);
        self.forbid(self.has(RELEASES), &UNEQUAL, 10875, "`Unequal` cannot release")?;
        let is_stronger =
            extra.contains(Bits::SequentiallyConsistent) || (self.has(Bits::Acquire) && !equal.intersects(ORDERS));
        self.forbid(is_stronger, &UNEQUAL, 10876, "`Unequal` cannot have a stronger order than `Equal`")?;
        if self.is_vulkan {
            self.forbid(extra.intersects(VULKAN_STORAGE), &UNEQUAL, 10877, "`Equal` does not name all that memory")?;
            self.forbid(extra.contains(Bits::MakeVisible), &UNEQUAL, 10878, "`Equal` lacks `MakeVisible`")?;
            let differs = self.has(Bits::Volatile) != equal.contains(Bits::Volatile);
            self.forbid(differs, &UNEQUAL, 10879, "`Equal` and `Unequal` must agree on `Volatile`")?;
        }
        Ok(())
    }

    /// Where Vulkan allows an order other than the relaxed one.
    fn vulkan_order(&self, scope: Option<Scope>) -> Check {
        self.forbid(scope == Some(Scope::Invocation), &ORDER, 4641, "`Invocation` scope allows no memory order")?;
        match self.inst.op() {
            Op::ControlBarrierArriveEXT => self.forbid(self.has(ACQUIRES), &ORDER, 13556, "it can only release"),
            Op::ControlBarrierWaitEXT => self.forbid(self.has(RELEASES), &ORDER, 13557, "it can only acquire"),
            _ => Ok(()),
        }
    }
}
