//! The built-ins that a `MeshEXT` shader writes for each primitive.

use super::declarations::TYPE;
use super::table::{Column, Form, Vuids};
use super::{Site, Sites};
use crate::prelude::*;

rules! {
    /// In a `MeshEXT` shader, the built-ins that describe a primitive are decorated `PerPrimitiveEXT`, and the array
    /// of vertex indexes is the one for the kind of primitive that the shader's mode chooses.
    PRIMITIVE = "builtin.mesh-primitive", fix "Add the decoration, or match the built-in to the output mode.",
        vuids *PRIMITIVE_VUIDS.list();
    /// In a `MeshEXT` shader, an array of built-ins for each primitive is as long as `OutputPrimitivesEXT` says.
    LENGTH = "builtin.mesh-length", fix "Give the array and the mode the same number.", vuids *LENGTH_VUIDS.list();
    /// A mesh shader's interface has at most one `CullPrimitiveEXT`.
    SECOND_CULL = "builtin.second-cull", fix "Keep either the variable or the block's member.", vuids [10591];
}

static PRIMITIVE_VUIDS: Vuids = Vuids::of(&[Column::MeshNeeds]);
static LENGTH_VUIDS: Vuids = Vuids::of(&[Column::MeshLength, Column::MeshBlockLength]);

/// Checks the declaration of a per-primitive built-in that a `MeshEXT` shader uses.
pub(super) fn per_primitive(cx: &Context, site: &Site) -> Check {
    let has = |kind| cx.on_whole_or_member(site.target, kind).is_some();
    let ty = site.ty;
    let scalar = if site.row.built_in == BuiltIn::CullPrimitiveEXT { BOOL } else { INT };
    let fits = match ty.op {
        Op::TypeArray => ty.count != 0 && cx.ty(ty.element).is(scalar),
        _ => has(Decoration::Block) && ty.is(scalar),
    };
    if !fits {
        let needed = format_args!("{scalar} in a `Block` or in an array of constant length");
        return Err(site.wrong_type(cx, &TYPE, Column::MeshType, needed));
    }
    ensure!(has(Decoration::PerPrimitiveEXT), PRIMITIVE, cx.def(site.target),
        vuid site.row.vuid(Column::MeshNeeds),
        "{site} in a `MeshEXT` shader must be decorated `PerPrimitiveEXT`, but {} is not", site.subject());
    Ok(())
}

/// Checks the built-ins that each mesh entry point lists against its modes.
pub(super) fn check_interfaces<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    if !cx.module_stages().intersects(Stages::MESH) {
        return;
    }
    for entry in cx.entry_points().iter().filter(|entry| Stages::MESH.has(entry.model)) {
        let mut cull = None;
        for variable in entry.interface(cx) {
            for target in [variable, sites.block_behind(cx, cx.type_of(variable))] {
                // Any more than there are built-ins include a repeat, which is reported as such.
                for site in sites.on(target).iter_mut().take(BuiltIn::table().entries().len()) {
                    let own = (site.target, site.member);
                    if site.row.built_in == BuiltIn::CullPrimitiveEXT && *cull.get_or_insert(own) != own {
                        cx.report(fault!(SECOND_CULL, cx.def(target), vuid 10591,
                            "{} is a second {site} of the entry point {}", site.subject(), Quoted(entry.name(cx))));
                    }
                    if site.checked.iter().any(|stages| stages.intersects(Stages::MESH_EXT)) {
                        site.judge(cx, |site| against_modes(cx, site, entry, variable));
                    }
                }
            }
        }
    }
}

fn against_modes(cx: &Context, site: &Site, entry: &EntryInst, variable: Id) -> Check {
    let row = site.row;
    let inst = cx.def(site.target);
    let name = || Quoted(entry.name(cx));
    let array = match row.form {
        Form::PerPrimitive => cx.ty(cx.type_of(variable).element),
        Form::Indexes(mode) => {
            ensure!(cx.mode(entry.function, mode).is_some(), PRIMITIVE, inst, vuid row.vuid(Column::MeshNeeds),
                "{site} needs the `{mode}` mode, which the entry point {} does not have", name());
            if site.ty.count == 0 {
                return Ok(());
            }
            site.ty
        }
        _ => return Ok(()),
    };
    let mode = cx.mode(entry.function, ExecutionMode::OutputPrimitivesEXT).unwrap_or(Inst::MISSING);
    let length = if array.op == Op::TypeArray { array.count } else { 0 };
    let primitives = mode.word(word::ExecutionMode::PARAMETERS);
    if length == primitives {
        return Ok(());
    }
    let column = if site.ty.op == Op::TypeArray { Column::MeshLength } else { Column::MeshBlockLength };
    let found = if length == 0 { "is not an array of constant length".to_owned() } else { format!("has {length}") };
    let fault = fault!(LENGTH, inst, vuid row.vuid(column),
        "{site} needs an element for each of the {primitives} primitives of {}, but {variable} {found}", name());
    Err(fault.related(mode, "the number of primitives is set here"))
}
