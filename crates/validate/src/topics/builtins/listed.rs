//! The built-ins that each entry point lists, held to the exact words of Vulkan's rules.
//!
//! `spirv-val` judges a stage only where a function uses the built-in, and allows a few stages and array levels that
//! Vulkan does not. An entry point statically uses all that it lists, so this pass catches the rest.

use super::table::{Column, Form, Row, Shape, Vuids};
use super::{Site, Sites};
use crate::prelude::*;
use BuiltIn as B;

rules! {
    /// In Vulkan, each built-in that an entry point lists exists in its stage and direction and has exactly its
    /// type, whether or not a function uses it. It has an extra array level only where the stage sees several vertices
    /// or primitives.
    LISTED = "builtin.listed", fix "Take the variable out of this entry point's interface, or correct its declaration.",
        vuids *LISTED_VUIDS.list(), level Strict;
    /// In a module of several stages too, an entry point lists only the built-ins of its own stage. Some front ends
    /// list every variable of the module for each.
    LISTED_FOR_ANOTHER = "builtin.listed-for-another-stage",
        fix "Take the variable out of this entry point's interface.",
        level Warning;
    /// In Vulkan, the built-ins with a value for each view of a `MeshNV` shader are decorated `PerViewNV`, and there
    /// are at most 32 viewport masks.
    PER_VIEW = "builtin.per-view", fix "Add the decoration, or shorten the array.",
        vuids [4194, 4203, 4279, 4415], level Strict;
    /// In Vulkan, `PrimitiveIndicesNV` has an element for each vertex of each primitive that `OutputPrimitivesNV`
    /// allows.
    INDEX_COUNT = "builtin.index-count", fix "Make its length the primitives times their vertices.",
        vuids [4342, 4343, 4344], level Strict;
}

static LISTED_VUIDS: Vuids =
    Vuids::of_all(&[Column::Stage, Column::Type, Column::NoInput, Column::NoOutput, Column::MeshType]);

pub(super) fn check<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    for entry in cx.entry_points() {
        for variable in entry.interface(cx) {
            let pointer = cx.type_of(variable);
            let Some(storage @ (StorageClass::Input | StorageClass::Output)) = pointer.storage else { continue };
            for site in sites.of_variable(cx, variable) {
                site.judge(cx, |site| Listing { entry, variable, storage }.check(cx, site));
            }
        }
    }
    for site in sites.all.iter_mut().filter(|site| matches!(site.row.form, Form::PerVertex | Form::PerPrimitive)) {
        site.judge(cx, |site| unlisted_shape(cx, site).and_then(|()| per_view(cx, site)));
    }
}

/// A variable in the interface of an entry point.
struct Listing<'e> {
    entry: &'e EntryInst,
    variable: Id,
    storage: StorageClass,
}

/// The stages that have the built-in of `row`, without those that only `spirv-val` allows.
fn exact_stages(row: &Row) -> Stages {
    match row.built_in {
        B::NumWorkgroups => row.stages.without(Stages::MESH_NV).without(Stages::TASK_NV),
        B::ViewIndex => row.stages.without(Stages::RAY).without(Stages::TASK).without(Stages::MESH_NV),
        _ => row.stages,
    }
}

impl Listing<'_> {
    fn check(&self, cx: &Context, site: &Site) -> Check {
        let entry = self.entry;
        let stage = Stages::of(self.entry.model);
        let check = self.stage(cx, site).and_then(|()| self.shape(cx, site)).map_err(|fault| {
            let may_be_for_another =
                cx.module_stages() != stage && !site.checked.iter().any(|used| used.intersects(stage));
            if may_be_for_another { fault!(LISTED_FOR_ANOTHER, fault.0.place, "{}", fault.0.message) } else { fault }
        });
        check.and_then(|()| self.index_count(cx, site)).map_err(|fault| {
            fault.related(cx.inst(entry.inst), format_args!("listed by the entry point {}", Quoted(entry.name(cx))))
        })
    }

    fn stage(&self, cx: &Context, site: &Site) -> Check {
        let row = site.row;
        let model = self.entry.model;
        let variable = self.variable;
        ensure!(exact_stages(row).has(model), LISTED, cx.def(variable), vuid row.vuid(Column::Stage),
            "{site} does not exist in the `{model}` stage");
        // Mesh shaders have no inputs from an earlier stage, which `spirv-val` overlooks for these two.
        let is_mesh_output = matches!(row.built_in, B::PointSize | B::PrimitiveId) && Stages::MESH.has(model);
        let (is_barred, column, direction) = match self.storage {
            StorageClass::Input => (row.no_input.has(model) || is_mesh_output, Column::NoInput, "input"),
            _ => (row.no_output.has(model), Column::NoOutput, "output"),
        };
        ensure!(!is_barred, LISTED, cx.def(variable), vuid row.vuid(column),
            "{site} cannot be an {direction} of the `{model}` stage");
        Ok(())
    }

    fn shape(&self, cx: &Context, site: &Site) -> Check {
        let (row, model) = (site.row, self.entry.model);
        let may_be_arrayed = match row.form {
            Form::PerVertex => cx.is_per_vertex(model, self.variable),
            Form::PerPrimitive => Stages::MESH.has(model),
            _ => return Ok(()),
        };
        let is_for_mesh = row.form == Form::PerPrimitive && model == ExecutionModel::MeshEXT;
        admits(cx, site, may_be_arrayed, if is_for_mesh { Column::MeshType } else { Column::Type })
    }

    fn index_count(&self, cx: &Context, site: &Site) -> Check {
        use ExecutionMode as M;
        if site.row.built_in != B::PrimitiveIndicesNV || site.ty.count == 0 {
            return Ok(());
        }
        let mode = |mode| cx.mode(self.entry.function, mode);
        let kinds = [(M::OutputPoints, 1, 4342), (M::OutputLinesEXT, 2, 4343), (M::OutputTrianglesEXT, 3, 4344)];
        let kind = kinds.into_iter().find(|&(kind, ..)| mode(kind).is_some());
        let (Some((_, corners, vuid)), Some(primitives)) = (kind, mode(M::OutputPrimitivesEXT)) else { return Ok(()) };
        let needed = u64::from(primitives.word(word::ExecutionMode::PARAMETERS)) * corners;
        let length = site.ty.count;
        ensure!(needed == u64::from(length), INDEX_COUNT, cx.def(self.variable), vuid vuid,
            "{site} needs {needed} elements, {corners} for each primitive, but {} has {length}", site.subject());
        Ok(())
    }
}

fn admits(cx: &Context, site: &Site, may_be_arrayed: bool, column: Column) -> Check {
    let shape = site.row.shape;
    if shape.admits(cx, site.ty) || (may_be_arrayed && site.is_arrayed(cx)) {
        return Ok(());
    }
    Err(site.wrong_type(cx, &LISTED, column, shape))
}

/// A built-in that no entry point lists has no stage, and so may have an extra array level.
fn unlisted_shape(cx: &Context, site: &Site) -> Check {
    if site.ty.op == Op::Nop { Ok(()) } else { admits(cx, site, true, Column::Type) }
}

fn per_view(cx: &Context, site: &Site) -> Check {
    let vuid = match site.row.built_in {
        B::ClipDistancePerViewNV => 4194,
        B::CullDistancePerViewNV => 4203,
        B::LayerPerViewNV => 4279,
        B::ViewportMaskPerViewNV => {
            let masks = if Shape::Array(INT32).admits(cx, site.ty) { site.ty } else { cx.ty(site.ty.element) };
            ensure!(masks.count <= 32, PER_VIEW, cx.def(site.target), vuid 4415,
                "{site} has at most 32 elements, but {} has {}", site.subject(), masks.count);
            return Ok(());
        }
        _ => return Ok(()),
    };
    ensure!(site.has(cx, Decoration::PerViewNV), PER_VIEW, cx.def(site.target), vuid vuid,
        "{site} must be decorated `PerViewNV`, but {} is not", site.subject());
    Ok(())
}
