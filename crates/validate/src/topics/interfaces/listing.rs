//! Which variables an entry point must list, and which it cannot.

use crate::prelude::*;
use std::collections::BTreeSet;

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

/// How far a chain of variables that point to one another through their initialisers is followed.
const MOST_INITIALISERS: usize = 16;

fn is_stage_storage(storage: Option<StorageClass>) -> bool {
    matches!(storage, Some(StorageClass::Input | StorageClass::Output))
}

pub(super) fn check_complete(cx: &Context) {
    let entries = cx.entry_points();
    if entries.is_empty() || cx.global_uses().is_empty() {
        return;
    }
    let mut listed = Vec::with_capacity(entries.iter().map(|entry| entry.interface(cx).len()).sum());
    for (index, entry) in entries.iter().enumerate() {
        listed.extend(entry.interface(cx).map(|id| (index, id)));
    }
    listed.sort_unstable();
    let is_unlisted = |entry: usize, id: Id| listed.binary_search(&(entry, id)).is_err();
    if let [entry] = entries {
        let mut reported = BTreeSet::new();
        for_each_use_to_list(cx, |id, function, inst| {
            if is_unlisted(0, id) && reported.insert(id) {
                cx.report(cx.reached_from(
                    unlisted(cx, entry, id).related(cx.inst(inst), "used here"),
                    function,
                    entry.model,
                ));
            }
        });
        return;
    }
    let mut uses = Vec::new();
    for_each_use_to_list(cx, |id, function, _| uses.push((id, function)));
    let mut is_reported = vec![false; entries.len()];
    cx.for_each_entry_use(uses, |index, mut used| {
        if !is_reported[index]
            && let Some(id) = Iterator::find(&mut used, |&id| is_unlisted(index, id))
        {
            let (entry, name) = (&entries[index], Quoted(entries[index].name(cx)));
            cx.report(unlisted(cx, entry, id).related(cx.inst(entry.inst), format_args!("{name} is declared here")));
            is_reported[index] = true;
        }
    });
}

/// Calls `visit` with each variable that must be listed, a reachable function that uses it, and the place of the use.
fn for_each_use_to_list(cx: &Context, mut visit: impl FnMut(Id, usize, u32)) {
    let lists_all = cx.version >= Version::V1_4;
    let initialiser = |&id: &Id| {
        let inst = cx.def(id);
        inst.get(if inst.op() == Op::Variable { 4 } else { 5 }).map(Id).filter(|&id| cx.op_of(id).is_variable())
    };
    for used in cx.global_uses().iter().filter(|used| cx.stages_of(used.function as usize) != Stages::NONE) {
        for id in std::iter::successors(Some(used.variable), initialiser).take(MOST_INITIALISERS) {
            if (lists_all || is_stage_storage(cx.type_of(id).storage)) && !cx.is_poisoned(id) {
                visit(id, used.function as usize, used.inst);
            }
        }
    }
}

fn unlisted(cx: &Context, entry: &EntryPoint, id: Id) -> Fault {
    fault!(UNLISTED, cx.def(id), "{id} is used by a `{}` entry point whose interface does not list it", entry.model)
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
    let holder = |id: Id| Some(cx.ty(id)).filter(|ty| ty.contains(Contains::ENCODED_FLOAT));
    let inner = |ty: &&Type| {
        let earlier = |&part: &Id| cx.type_index(part) < cx.type_index(ty.id);
        cx.members(ty.id).chain([ty.element]).filter(earlier).find_map(holder)
    };
    let Some(encoding) = std::iter::successors(holder(cx.type_of(id).element), inner).find_map(|ty| ty.encoding) else {
        return Ok(());
    };
    let vuid = if encoding == FPEncoding::BFloat16KHR { 10370 } else { 10823 };
    Err(fault!(CONTENT, cx.def(id), vuid vuid, "the `{storage}` variable {id} holds `{encoding}` floats"))
}
