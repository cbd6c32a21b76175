//! What is demanded of a built-in in the stages that use it.

use super::declarations::TYPE;
use super::table::{Column, Form, Vuids};
use super::{Site, Sites, mesh};
use crate::prelude::*;
use crate::topics::BUILT_IN_TYPE_USE;
use Capability as C;
use std::cell::RefCell;

rules! {
    /// In Vulkan each built-in exists only in certain stages. Using any member of a block counts as using them all.
    STAGE = "builtin.stage", fix "Pass the value on from a stage that has it, or keep the function from this stage.",
        vuids *STAGE_VUIDS.list();
    /// A built-in that passes between stages is not an input of those that produce it, nor an output of those that
    /// only consume it.
    DIRECTION = "builtin.direction", fix "Swap `Input` and `Output`, with a variable for each stage if need be.",
        vuids *DIRECTION_VUIDS.list();
    /// In Vulkan, `Layer` and `ViewportIndex` need a capability before the geometry stage, and `PrimitiveId` needs one
    /// in a fragment shader.
    CAPABILITY = "builtin.capability", fix "Declare one of the capabilities named.", vuids [4273, 4333, 4405];
    /// In Vulkan, an entry point that uses `FragDepth` has the `DepthReplacing` mode.
    DEPTH_REPLACING = "builtin.depth-replacing", fix "Add `OpExecutionMode` with `DepthReplacing`.", vuids [4216];
    /// Under `TileShadingRateQCOM`, `WorkgroupSize` does not initialise a function's variable.
    TILE_SIZE = "builtin.tile-workgroup-size", fix "Derive the size from `TileDimensionQCOM`.", vuids [10635];
}

static STAGE_VUIDS: Vuids = Vuids::of(&[Column::Stage]);
static DIRECTION_VUIDS: Vuids = Vuids::of(&[Column::NoInput, Column::NoOutput]);

static REPLACES_DEPTH: EntryDemand = EntryDemand {
    is_met: |cx, entry| {
        entry.model != ExecutionModel::Fragment || cx.mode(entry.function, ExecutionMode::DepthReplacing).is_some()
    },
};
static NO_TILE_RATE: EntryDemand =
    EntryDemand { is_met: |cx, entry| cx.mode(entry.function, ExecutionMode::TileShadingRateQCOM).is_none() };

/// The position of each instruction in a function that uses a struct of built-ins other than through a global
/// variable, and the type or constant by which it does.
#[derive(Default)]
pub(crate) struct TypeUses(RefCell<Vec<(u32, Id)>>);

/// Follows a struct of built-ins through the types and constants that are made from it.
pub(crate) fn type_use(cx: &Context, inst: Inst, word: usize) -> Check {
    if cx.function.is_some() {
        cx.state.built_in_types.0.borrow_mut().push((inst.index(), inst.id(word)));
    } else if inst.result().is_some() && !inst.op().is_variable() {
        cx.watch_result(BUILT_IN_TYPE_USE);
    }
    Ok(())
}

/// An instruction that uses a built-in.
#[derive(Clone, Copy)]
struct Use {
    inst: u32,
    function: usize,
    stages: Stages,
    storage: Option<StorageClass>,
}

impl Use {
    /// Fails with the fault that `describe` makes for one of the `wrong` stages, if any reaches the use.
    fn refuse(self, cx: &Context, wrong: Stages, describe: impl FnOnce(ExecutionModel) -> Fault) -> Check {
        if !self.stages.intersects(wrong) {
            return Ok(());
        }
        let model = self.stages.models().find(|&model| wrong.has(model)).unwrap_or_default();
        Err(cx.reached_from(describe(model), self.function, model))
    }
}

pub(super) fn check<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    let targets_of = |built_in| sites.all.iter().filter(move |site| site.row.built_in == built_in && !site.is_reported);
    let depths: Vec<Id> = targets_of(BuiltIn::FragDepth).map(|site| site.target).collect();
    for used in cx.global_uses() {
        let pointer = cx.type_of(used.variable);
        if !matches!(pointer.storage, Some(StorageClass::Input | StorageClass::Output)) {
            continue;
        }
        let function = used.function as usize;
        let at = Use { inst: used.inst, function, stages: cx.stages_of(function), storage: pointer.storage };
        for target in [used.variable, sites.block_behind(cx, pointer)] {
            check_new_stages(cx, sites.on(target), at);
            if depths.binary_search(&target).is_ok() {
                let inst = cx.inst(used.inst);
                cx.demand_of_entries(inst, &REPLACES_DEPTH, |_| {
                    fault!(DEPTH_REPLACING, inst, vuid 4216, "`FragDepth` is used without the `DepthReplacing` mode")
                });
            }
        }
    }
    for &(position, id) in cx.state.built_in_types.0.borrow().iter() {
        let Some(function) = cx.function_containing(position) else { continue };
        let ty = if cx.op_of(id).is_type() { cx.module.ty(id) } else { cx.module.type_of(id) };
        let block = if ty.is_pointer() { sites.block_behind(cx, ty) } else { sites.footprints.innermost(ty).id };
        let at = Use { inst: position, function, stages: cx.stages_of(function), storage: ty.storage };
        check_new_stages(cx, sites.on(block), at);
    }
    if !cx.module_stages().is_within(Stages::WORKGROUP) || cx.has(C::TileShadingQCOM) {
        workgroup_size(cx, sites);
    }
}

/// Checks the stages that use `WorkgroupSize`, directly or through a type or constant that is made from it. If several
/// constants have the decoration, a fault is reported at the first.
fn workgroup_size(cx: &Context, sites: &mut Sites) {
    let mut sizes = sites.all.iter_mut().filter(|site| site.row.built_in == BuiltIn::WorkgroupSize);
    let Some(site) = sizes.next() else { return };
    for inst in cx.reliant_in_functions(sizes.map(|other| other.target).chain([site.target])) {
        let Some(function) = cx.function_containing(inst.index()) else { continue };
        let at = Use { inst: inst.index(), function, stages: cx.stages_of(function), storage: None };
        check_new_stages(cx, std::slice::from_mut(site), at);
        if inst.op() == Op::Variable {
            cx.demand_of_entries(inst, &NO_TILE_RATE, |_| {
                fault!(TILE_SIZE, inst, vuid 10635, "a variable depends on `WorkgroupSize` under `TileShadingRateQCOM`")
            });
        }
    }
}

/// Checks the built-ins of one target, unless the stages of this use have all been checked.
fn check_new_stages(cx: &Context, sites: &mut [Site], at: Use) {
    let slot = at.storage.map_or(0, |storage| if storage == StorageClass::Input { 1 } else { 2 });
    if sites.first().is_none_or(|site| at.stages.is_within(site.checked[slot])) {
        return;
    }
    for site in sites {
        site.checked[slot] = site.checked[slot].or(at.stages);
        site.judge(cx, |site| check_use(cx, site, at));
    }
}

fn check_use(cx: &Context, site: &Site, at: Use) -> Check {
    let (row, inst) = (site.row, cx.inst(at.inst));
    let (wrong, column, direction) = match at.storage {
        Some(StorageClass::Input) => (row.no_input, Column::NoInput, "input"),
        Some(_) => (row.no_output, Column::NoOutput, "output"),
        None => (Stages::NONE, Column::Stage, ""),
    };
    at.refuse(cx, wrong, |model| {
        fault!(site.rule(&DIRECTION), inst, vuid row.vuid(column),
            "{site} cannot be an {direction} of the `{model}` stage")
    })?;
    if row.form == Form::PerPrimitive {
        per_primitive(cx, site, at)?;
    }
    at.refuse(cx, Stages::ALL.without(row.stages), |model| {
        let fault = fault!(site.rule(&STAGE), inst, vuid row.vuid(Column::Stage),
            "{site} does not exist in the `{model}` stage");
        if row.stages.models().count() > 9 { fault } else { fault.help(format_args!("it is for {}", row.stages)) }
    })?;
    if row.form == Form::PerVertex {
        typed(cx, site, at, !at.stages.intersects(Stages::VERTEX.or(Stages::FRAGMENT)))?;
    }
    Ok(())
}

fn per_primitive(cx: &Context, site: &Site, at: Use) -> Check {
    const EARLY: Stages = Stages::VERTEX.or(Stages::TESS_EVALUATION);
    let built_in = site.row.built_in;
    if at.stages.intersects(Stages::MESH_EXT) {
        mesh::per_primitive(cx, site).map_err(|fault| fault.related(cx.inst(at.inst), "used here"))?;
    } else if built_in != BuiltIn::CullPrimitiveEXT {
        typed(cx, site, at, built_in != BuiltIn::PrimitiveShadingRateKHR)?;
    }
    let (stages, vuid, capabilities): (_, _, &[C]) = match built_in {
        BuiltIn::Layer => (EARLY, 4273, &[C::ShaderLayer, C::ShaderViewportIndexLayerEXT]),
        BuiltIn::ViewportIndex => (EARLY, 4405, &[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT]),
        BuiltIn::PrimitiveId => {
            (Stages::FRAGMENT, 4333, &[C::Geometry, C::Tessellation, C::MeshShadingEXT, C::MeshShadingNV])
        }
        _ => return Ok(()),
    };
    at.refuse(cx, if cx.has_any(capabilities) { Stages::NONE } else { stages }, |model| {
        fault!(CAPABILITY, cx.inst(at.inst), vuid vuid,
            "{site} in the `{model}` stage needs the capability {}", one_of(capabilities))
    })
}

fn typed(cx: &Context, site: &Site, at: Use, may_be_arrayed: bool) -> Check {
    let shape = site.row.shape;
    if shape.admits(cx, site.ty) || (may_be_arrayed && site.is_arrayed(cx)) {
        return Ok(());
    }
    Err(site.wrong_type(cx, site.rule(&TYPE), Column::Type, shape).related(cx.inst(at.inst), "used here"))
}
