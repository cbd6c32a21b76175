//! What is demanded of a built-in whether or not anything uses it.

use super::table::{Column, Form, Row, Vuids};
use super::{Site, Sites};
use crate::prelude::*;
use crate::topics::modes;
use std::collections::BTreeSet;

rules! {
    /// In Vulkan each built-in has a fixed type. A variable of those that describe a vertex may be an array of it, in
    /// the stages that see several vertices.
    TYPE = "builtin.type", fix "Declare it with the type named, and convert after loading or before storing.",
        vuids *TYPE_VUIDS.list();
    /// In Vulkan each built-in is an `Input`, an `Output` or either.
    STORAGE = "builtin.storage-class", fix "Change the storage class of the variable and of its pointer type.",
        vuids *STORAGE_VUIDS.list();
    /// In Vulkan the subgroup and heap built-ins are variables rather than members, and `WorkgroupSize` is a constant.
    TARGET = "builtin.target", fix "Move the decoration to a variable or constant of its own.", vuids [4426];
    /// In Vulkan the tessellation levels are decorated `Patch`.
    PATCH = "builtin.patch", fix "Add the `Patch` decoration.", vuids [10880];
    /// Vulkan does not have `VertexId`.
    VERTEX_ID = "builtin.vertex-id", fix "Use `VertexIndex`, which includes the base vertex.", vuids [4668];
    /// In Vulkan, a module uses only the built-ins that Vulkan describes.
    UNKNOWN = "builtin.not-in-vulkan", fix "Use the built-in that a Vulkan extension has for the purpose.",
        vuids [4668], level Strict;
    /// In Vulkan, the vendors' built-ins too have their fixed types, storage classes and stages.
    VENDOR = "builtin.vendor", fix "Declare it as the message says, and use it only in the stages that have it.",
        vuids *VENDOR_VUIDS.list(), level Strict;
}

/// The built-ins of shaders that no version or extension of Vulkan has ever described.
const NOT_IN_VULKAN: [BuiltIn; 2] = [BuiltIn::SecondaryPositionNV, BuiltIn::SecondaryViewportMaskNV];

static VENDOR_VUIDS: Vuids = Vuids::of_vendors(&[Column::Stage, Column::Storage, Column::Type, Column::NoInput]);
static TYPE_VUIDS: Vuids = Vuids::of(&[Column::Type, Column::MeshType]);
static STORAGE_VUIDS: Vuids = Vuids::of(&[Column::Storage]);

/// Checks a `BuiltIn` decoration, and returns its site if the table has rules for it.
pub(super) fn declare<'m>(cx: &Context<'m>, on: &Decorated) -> Option<Site<'m>> {
    let module = cx.module;
    let target = on.target;
    let built_in = BuiltIn(on.value);
    let op = cx.op_of(target);
    let ty = match on.member() {
        Some(member) if op == Op::TypeStruct => {
            module.ty(Id(*cx.def(target).words_from(word::TypeStruct::MEMBER_TYPES).get(member as usize)?))
        }
        None if op.is_variable() => module.ty(module.type_of(target).element),
        None if op == Op::DecorationGroup || (op.is_constant() && built_in == BuiltIn::WorkgroupSize) => {
            module.type_of(target)
        }
        // The rules for annotations report any other target.
        _ => return None,
    };
    if built_in == BuiltIn::VertexId || NOT_IN_VULKAN.contains(&built_in) {
        let rule = if built_in == BuiltIn::VertexId { &VERTEX_ID } else { &UNKNOWN };
        let fault = fault!(rule, cx.inst(on.inst), vuid 4668, "Vulkan does not have `{built_in}`");
        cx.report(fault.related(cx.def(target), "declared here"));
    }
    let (row, is_vendors) = Row::of(built_in)?;
    let mut site = Site {
        row,
        is_vendors,
        target,
        member: on.member(),
        decoration: on.inst,
        ty,
        checked: [Stages::NONE; 3],
        is_reported: false,
    };
    site.judge(cx, |site| declaration(cx, site));
    Some(site)
}

fn declaration(cx: &Context, site: &Site) -> Check {
    let (row, inst) = (site.row, cx.def(site.target));
    ensure!(
        row.form != Form::Whole || site.member.is_none(),
        TARGET,
        inst,
        "{site} must be a variable, but is {}",
        site.subject()
    );
    if !matches!(row.form, Form::PerVertex | Form::PerPrimitive) && !row.shape.admits(cx, site.ty) {
        return Err(site.wrong_type(cx, site.rule(&TYPE), Column::Type, row.shape));
    }
    match row.built_in {
        BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner => {
            ensure!(cx.on_whole_or_member(site.target, Decoration::Patch).is_some(), PATCH, inst, vuid 10880,
                "{site} must be decorated `Patch`, but {} is not", site.subject());
        }
        BuiltIn::WorkgroupSize => {
            ensure!(inst.op().is_constant(), TARGET, inst, vuid 4426,
                "{site} must be a constant, but {} is not one", site.subject());
            workgroup_size(cx, site.target)?;
        }
        _ => {}
    }
    cx.type_of(site.target).storage.map_or(Ok(()), |storage| storage_class(site, storage, inst))
}

pub(super) fn workgroup_size(cx: &Context, id: Id) -> Check {
    let inst = cx.def(id);
    if inst.op() != Op::ConstantComposite
        || inst.ids_from(word::ConstantComposite::CONSTITUENTS).take(3).any(|part| cx.op_of(part) != Op::Constant)
    {
        return Ok(());
    }
    modes::workgroup_size::check_constants(cx, inst, |mode| modes::is_used(cx, mode))
}

fn storage_class(site: &Site, storage: StorageClass, inst: Inst) -> Check {
    let Some(allowed) = site.row.storage.classes() else { return Ok(()) };
    ensure!(allowed.contains(&storage), site.rule(&STORAGE), inst,
        vuid site.row.vuid(Column::Storage),
        "{site} must be in {}, but {} is in `{storage}`", one_of(allowed), site.subject());
    Ok(())
}

/// Checks the storage class of each pointer to a block of built-ins.
pub(super) fn check_blocks<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    if sites.all.iter().all(|site| site.member.is_none()) {
        return;
    }
    let mut checked = BTreeSet::new();
    for pointer in cx.types().iter().filter(|ty| cx.ty(ty.element).contains(Contains::STRUCT)) {
        let Some(storage) = pointer.storage else { continue };
        let block = sites.block_behind(cx, pointer);
        let members = sites.on(block);
        if !members.is_empty() && checked.insert((block, storage.0)) {
            members.iter_mut().for_each(|site| site.judge(cx, |site| storage_class(site, storage, cx.def(pointer.id))));
        }
    }
}
