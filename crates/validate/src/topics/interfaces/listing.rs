//! Which variables an entry point must list, and which it cannot.

use crate::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

rules! {
    /// An entry point lists every `Input` and `Output` variable that it or its callees use. From SPIR-V 1.4 on, it
    /// lists every global variable that they use.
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
    /// Each entry point's index with each of its ids, sorted, and whether what that id leads to has been checked.
    listed: Vec<(usize, Id, bool)>,
    /// For a variable that is initialised with another, the first down that chain that must be listed.
    behind: BTreeMap<Id, Id>,
}

impl<'c> Listing<'c> {
    fn new(cx: &'c Context<'c>) -> Self {
        let mut listed = Vec::with_capacity(cx.entry_points().iter().map(|entry| entry.interface(cx).len()).sum());
        for (index, entry) in cx.entry_points().iter().enumerate() {
            listed.extend(entry.interface(cx).map(|id| (index, id, false)));
        }
        listed.sort_unstable();
        let mut listing = Self { cx, listed, behind: BTreeMap::new() };
        for variable in cx.global_variables().filter(|variable| variable.word_count() > 4) {
            let initialiser = variable.id(if variable.op() == Op::Variable { 4 } else { 5 });
            if cx.op_of(initialiser).is_variable()
                && let Some(first) = listing.first_to_list(initialiser)
            {
                listing.behind.insert(variable.id(2), first);
            }
        }
        listing
    }

    /// `variable` if using it means listing it, or else the first behind it for which that holds.
    fn first_to_list(&self, variable: Id) -> Option<Id> {
        let needs_listing = self.cx.version >= Version::V1_4 || is_stage_storage(self.cx.type_of(variable).storage);
        if needs_listing { Some(variable) } else { self.behind.get(&variable).copied() }
    }

    /// The first of `variable` and those behind it that `entry` does not list.
    fn unlisted(&mut self, entry: usize, mut variable: Id) -> Option<Id> {
        while let Ok(position) = self.listed.binary_search_by_key(&(entry, variable), |it| (it.0, it.1)) {
            let is_checked = std::mem::replace(&mut self.listed[position].2, true);
            variable = *self.behind.get(&variable).filter(|_| !is_checked)?;
        }
        Some(variable).filter(|&id| !self.cx.is_poisoned(id))
    }
}

pub(super) fn check_complete(cx: &Context) {
    let entries = cx.entry_points();
    if entries.is_empty() || cx.global_uses().is_empty() {
        return;
    }
    let mut listing = Listing::new(cx);
    let reached = cx.global_uses().iter().filter(|used| cx.stages_of(used.function as usize) != Stages::NONE);
    if let [entry] = entries {
        let mut reported = BTreeSet::new();
        for used in reached {
            let missing = listing.first_to_list(used.variable).and_then(|id| listing.unlisted(0, id));
            if let Some(id) = missing.filter(|&id| reported.insert(id)) {
                let fault = fault!(UNLISTED, cx.def(id), "{id} is used, but is not listed in the interface")
                    .related(cx.inst(used.inst), "used here");
                cx.report(cx.reached_from(fault, used.function as usize, entry.model));
            }
        }
        return;
    }
    let uses = reached.filter_map(|used| Some((listing.first_to_list(used.variable)?, used.function as usize)));
    let mut is_reported = vec![false; entries.len()];
    cx.for_each_entry_use(uses.collect(), |index, mut used| {
        if !is_reported[index]
            && let Some(id) = Iterator::find_map(&mut used, |id| listing.unlisted(index, id))
        {
            let (entry, name) = (&entries[index], Quoted(entries[index].name(cx)));
            let fault = fault!(UNLISTED, cx.def(id), "{id} is used by {name}, but is not listed in its interface");
            cx.report(fault.related(cx.inst(entry.inst), "the entry point is declared here"));
            is_reported[index] = true;
        }
    });
}

pub(super) fn check_no_addresses(cx: &Context) {
    if !cx.has(Capability::PhysicalStorageBufferAddresses) {
        return;
    }
    let is_wrong = |ty: &&Type| is_stage_storage(ty.storage) && cx.ty(ty.element).contains(Contains::PHYSICAL_POINTER);
    for (inst, word) in cx.types().iter().filter(is_wrong).flat_map(|pointer| cx.users(pointer.id)) {
        if inst.op() == Op::Variable && word == 1 && !cx.is_poisoned(inst.id(2)) {
            cx.report(fault!(CONTENT, inst, vuid 9557,
                "the `{}` variable {} holds a `PhysicalStorageBuffer` pointer",
                StorageClass(inst.word(3)), inst.id(2)));
        }
    }
}

pub(super) fn check_storage(cx: &Context, entry: &EntryPoint) {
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
