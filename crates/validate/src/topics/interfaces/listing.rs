//! Which variables an entry point must list, and which it cannot.

use crate::prelude::*;
use std::collections::BTreeSet;

rules! {
    /// An entry point lists every `Input` and `Output` variable that it or its callees use, directly or through
    /// initialisers, constants and debug information. From SPIR-V 1.4 on, it lists every global variable that they use.
    UNLISTED = "interface.unlisted", fix "Add the variable to the operands of `OpEntryPoint`.";
    /// In Vulkan, an entry point lists at most one variable in each of `PushConstant`, `IncomingRayPayloadKHR`,
    /// `HitAttributeKHR` and `IncomingCallableDataKHR`.
    SINGLE = "interface.single-variable", fix "Merge the variables into one struct.", vuids [4700, 4702, 4706, 6673];
    /// In Vulkan, `Input` and `Output` variables hold no `PhysicalStorageBuffer` pointers, and no floats in an
    /// encoding other than IEEE 754's.
    CONTENT = "interface.content", fix "Pass the bits in an integer or a vector of integers.",
        vuids [9557, 10370, 10823];
}

fn is_stage_storage(storage: Option<StorageClass>) -> bool {
    matches!(storage, Some(StorageClass::Input | StorageClass::Output))
}

/// The variables that entry points list.
struct Listing<'c> {
    cx: &'c Context<'c>,
    /// Each id with the index of each entry point that lists it, sorted.
    listed: Vec<(Id, u32)>,
}

impl<'c> Listing<'c> {
    fn new(cx: &'c Context<'c>) -> Self {
        let mut listed = Vec::with_capacity(cx.entry_points().iter().map(|entry| entry.interface(cx).len()).sum());
        for (index, entry) in (0..).zip(cx.entry_points()) {
            listed.extend(entry.interface(cx).map(|id| (id, index)));
        }
        listed.sort_unstable();
        listed.dedup();
        Self { cx, listed }
    }

    /// Whether an entry point that uses `variable` must list it.
    #[inline]
    fn applies_to(&self, variable: Id) -> bool {
        let cx = self.cx;
        (cx.version >= Version::V1_4 || is_stage_storage(cx.type_of(variable).storage)) && !cx.is_poisoned(variable)
    }

    #[inline]
    fn lacks(&self, entry: usize, variable: Id) -> bool {
        self.listed.binary_search(&(variable, entry as u32)).is_err()
    }

    /// Whether any entry point would be at fault for using `variable`.
    fn is_missing_anywhere(&self, variable: Id) -> bool {
        let before = |id| self.listed.partition_point(|listed| *listed < id);
        self.applies_to(variable) && before((variable, u32::MAX)) - before((variable, 0)) < self.cx.entry_points().len()
    }

    /// Reports the variables that functions name and entry points lack, and says whether there are none.
    fn lists_direct_uses(&self) -> bool {
        let (cx, entries) = (self.cx, self.cx.entry_points());
        let reached = cx.global_uses().iter().filter(|used| cx.stages_of(used.function as usize) != Stages::NONE);
        let uses = reached.filter(|used| self.applies_to(used.variable));
        if let [entry] = entries {
            let mut reported = BTreeSet::new();
            for used in uses.filter(|used| self.lacks(0, used.variable) && reported.insert(used.variable)) {
                let id = used.variable;
                let fault = fault!(UNLISTED, cx.def(id), "{id} is used, but is not listed in the interface")
                    .related(cx.inst(used.inst), "used here");
                cx.report(cx.reached_from(fault, used.function as usize, entry.model));
            }
            return reported.is_empty();
        }
        let mut is_reported = vec![false; entries.len()];
        let doubtful = uses.filter(|used| self.is_missing_anywhere(used.variable));
        cx.for_each_entry_use(
            doubtful.map(|used| (used.variable, used.function as usize)).collect(),
            |index, mut used| {
                if !is_reported[index]
                    && let Some(id) = Iterator::find(&mut used, |&id| self.lacks(index, id))
                {
                    cx.report(unlisted(cx, &entries[index], id, ""));
                    is_reported[index] = true;
                }
            },
        );
        !is_reported.contains(&true)
    }
}

/// The fault that `entry` uses the variable `id`, in the way that `how` tells, and does not list it.
#[cold]
fn unlisted(cx: &Context, entry: &EntryInst, id: Id, how: &str) -> Fault {
    let name = Quoted(entry.name(cx));
    fault!(UNLISTED, cx.def(id), "{id} is used by {name}{how}, but is not listed in its interface")
        .related(cx.inst(entry.inst), "the entry point is declared here")
}

pub(super) fn check_complete(cx: &Context) {
    if cx.entry_points().is_empty() || cx.global_variables().next().is_none() {
        return;
    }
    let listing = Listing::new(cx);
    if listing.lists_direct_uses() && cx.may_hide_variables() {
        let mut is_reported = vec![false; cx.entry_points().len()];
        cx.for_each_entry_variable(
            |id| listing.is_missing_anywhere(id),
            |entry, id| {
                if listing.lacks(entry, id) && !std::mem::replace(&mut is_reported[entry], true) {
                    cx.report(unlisted(cx, &cx.entry_points()[entry], id, " through a global instruction"));
                }
            },
        );
    }
}

pub(super) fn check_no_addresses(cx: &Context) {
    if !cx.has(Capability::PhysicalStorageBufferAddresses) {
        return;
    }
    let is_wrong = |ty: &&Type| is_stage_storage(ty.storage) && cx.ty(ty.element).contains(Contains::PHYSICAL_POINTER);
    for (inst, word) in cx.types().iter().filter(is_wrong).flat_map(|pointer| cx.users(pointer.id)) {
        if inst.op() == Op::Variable && word == RESULT_TYPE && !cx.is_poisoned(inst.id(word::RESULT)) {
            cx.report(fault!(CONTENT, inst, vuid 9557,
                "the `{}` variable {} holds a `PhysicalStorageBuffer` pointer",
                StorageClass(inst.word(word::Variable::STORAGE_CLASS)), inst.id(word::RESULT)));
        }
    }
}

pub(super) fn check_storage(cx: &Context, entry: &EntryInst) {
    let mut firsts = [None; 4];
    for (id, storage) in super::variables(cx, entry) {
        let (slot, vuid) = match storage {
            StorageClass::Input | StorageClass::Output => {
                cx.passes(no_encoded_floats(cx, id, storage));
                continue;
            }
            StorageClass::PushConstant if !cx.has(Capability::PushConstantBanksNV) => (0, 6673),
            StorageClass::IncomingRayPayloadKHR => (1, 4700),
            StorageClass::HitAttributeKHR => (2, 4702),
            StorageClass::IncomingCallableDataKHR => (3, 4706),
            _ => continue,
        };
        if let Some(first) = firsts[slot].replace(id) {
            let fault = fault!(SINGLE, cx.inst(entry.inst), vuid vuid,
                "an entry point can list one `{storage}` variable, but {} lists {first} and {id}",
                Quoted(entry.name(cx)));
            cx.report(fault.related(cx.def(first), "one is here").related(cx.def(id), "the other is here"));
        }
    }
}

fn no_encoded_floats(cx: &Context, id: Id, storage: StorageClass) -> Check {
    let data = cx.ty(cx.type_of(id).element);
    if !data.contains(Contains::ENCODED_FLOAT) {
        return Ok(());
    }
    let (vuid, what) = if cx.holds(data.id, Part::BFloat) { (10370, "bfloat16") } else { (10823, "8-bit or narrower") };
    Err(fault!(CONTENT, cx.def(id), vuid vuid, "the `{storage}` variable {id} holds {what} floats"))
}
