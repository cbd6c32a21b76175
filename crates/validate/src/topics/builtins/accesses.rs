//! What is demanded of the instructions that index, load and store built-ins.

use super::{Site, Sites};
use crate::engine::Phase;
use crate::prelude::*;
use BuiltIn as B;
use spirvkit_core::{AccessPath, PathUse};

rules! {
    /// A shader that accesses `ClipDistance` or `CullDistance` declares the capability of that name, and a tessellation
    /// or geometry shader that writes `PointSize` declares `TessellationPointSize` or `GeometryPointSize`. Merely
    /// declaring the built-ins, as front ends do with all of `gl_PerVertex`, needs nothing.
    UNDECLARED = "builtin.access-capability", fix "Declare the capability.", level Strict;
    /// A shader from Slang that accesses `ClipDistance` or `CullDistance` needs the capability too, which Slang leaves
    /// out.
    UNDECLARED_BY_SLANG = "builtin.access-capability-slang",
        fix "Add the capability, and enable its feature on the device.",
        level Warning;
    /// In Vulkan, a ray tracing shader can move to another subgroup or core in a call, and an intersection changes
    /// `RayTmaxKHR`. So those built-ins are decorated `Volatile`, or under the Vulkan memory model are loaded with the
    /// `Volatile` operand.
    VOLATILE = "builtin.volatile", fix "Add the decoration, or the memory operand.", vuids [4678, 4679], level Strict;
    /// In Vulkan, the view of `PositionPerViewNV` and `ViewportMaskPerViewNV` is chosen by a constant.
    VIEW_INDEX = "builtin.per-view-index", fix "Unroll the loop over the views.", vuids [4326, 4417], level Strict;
    /// In Vulkan, a value of `PrimitiveShadingRateKHR` has at most one vertical and one horizontal flag, and no other
    /// bit.
    SHADING_RATE = "builtin.shading-rate", fix "Combine one of 0, 1 and 2 with one of 0, 4 and 8.",
        vuids [4487, 4488, 4489], level Strict;
    /// In Vulkan, a shader chooses its viewport by `ViewportIndex` or by `ViewportMaskNV`, not both.
    /// `ViewportRelativeNV` is for the `Layer` of a vertex, tessellation evaluation or geometry shader that has one of
    /// the two.
    VIEWPORT = "builtin.viewport", fix "Write only one of the two, or remove `ViewportRelativeNV`.",
        vuids [4672, 4673, 4674], level Strict;
}

/// Reports the first access that needs each missing capability. This holds in every environment.
pub(super) fn check_capabilities(cx: &Context) {
    const SLANG: u32 = 40;
    let rule = if cx.header().generator >> 16 == SLANG { &UNDECLARED_BY_SLANG } else { &UNDECLARED };
    let mut reported = Vec::new();
    needs::for_each_built_in_access(cx.module, cx.capabilities(), |needs::BuiltInNeed { inst, built_in, any_of }| {
        if !reported.contains(&any_of) {
            reported.push(any_of);
            let fault = fault!(rule, inst, "accessing `{built_in}` needs the capability {}", one_of(any_of));
            cx.report(fault.help(format_args!("add `OpCapability {}`", any_of[0])));
        }
    });
}

/// The stages in which a built-in can change while a shader runs.
fn volatile_stages(built_in: BuiltIn) -> Stages {
    match built_in {
        B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId => {
            Stages::RAY.without(Stages::ANY_HIT)
        }
        _ if (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&built_in) => Stages::RAY.without(Stages::ANY_HIT),
        B::RayTmaxKHR => Stages::INTERSECTION,
        _ => Stages::NONE,
    }
}

pub(super) fn check<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    relative_layers(cx, sites);
    let has_mask = cx.mentions(B::table(), B::ViewportMaskNV.0);
    let matters = |site: &Site| match site.row.built_in {
        B::PositionPerViewNV | B::ViewportMaskPerViewNV | B::PrimitiveShadingRateKHR | B::ViewportMaskNV => true,
        B::ViewportIndex => has_mask,
        other => volatile_stages(other).intersects(cx.module_stages()),
    };
    if !sites.all.iter().any(matters) {
        return;
    }
    // Each write of either way to choose a viewport, as the built-in and the function.
    let mut viewport_uses = Vec::new();
    cx.module.for_each_path_use(
        |variable| matches!(cx.type_of(variable).storage, Some(StorageClass::Input | StorageClass::Output)),
        |inst, path, used| {
            let Some((site, first_index)) = sites.at(cx, path) else { return };
            let Some(function) = cx.function_containing(inst.index()) else { return };
            match (site.row.built_in, used) {
                (B::PositionPerViewNV | B::ViewportMaskPerViewNV, PathUse::Index(new)) if new <= first_index => {
                    site.judge(cx, |site| view_index(cx, site, inst, path.indexes().get(first_index)));
                }
                (_, PathUse::Index(_)) => {}
                (B::PrimitiveShadingRateKHR, PathUse::Write(Some(value))) => {
                    _ = cx.passes(shading_rate(cx, inst, value))
                }
                (built_in @ (B::ViewportMaskNV | B::ViewportIndex), _) => viewport_uses.push((built_in, function)),
                _ => site.judge(cx, |site| volatile(cx, site, inst, path, function)),
            }
        },
    );
    cx.for_each_entry_use(viewport_uses, |entry, used| {
        if used.count() == 2 {
            let entry = &cx.entry_points()[entry];
            cx.report(fault!(VIEWPORT, cx.inst(entry.inst), vuid 4674,
                "the entry point {} uses both `ViewportMaskNV` and `ViewportIndex`", Quoted(entry.name(cx))));
        }
    });
}

fn view_index(cx: &Context, site: &Site, chain: Inst, index: Option<&Id>) -> Check {
    let Some(&index) = index.filter(|&&index| !cx.op_of(index).is_constant()) else { return Ok(()) };
    let vuid = if site.row.built_in == B::PositionPerViewNV { 4326 } else { 4417 };
    Err(fault!(VIEW_INDEX, chain, vuid vuid, "{site} is indexed by {index}, which is not a constant"))
}

fn shading_rate(cx: &Context, store: Inst, value: Id) -> Check {
    use FragmentShadingRate as Rate;
    const VERTICAL: Rate = Rate::Vertical2Pixels.union(Rate::Vertical4Pixels);
    const HORIZONTAL: Rate = Rate::Horizontal2Pixels.union(Rate::Horizontal4Pixels);
    let Some(rate) = cx.constant_u32(value).map(Rate) else { return Ok(()) };
    let (vuid, problem) = match rate {
        _ if rate.contains(VERTICAL) => (4487, "both vertical flags"),
        _ if rate.contains(HORIZONTAL) => (4488, "both horizontal flags"),
        _ if !VERTICAL.union(HORIZONTAL).contains(rate) => (4489, "a bit that is no flag"),
        _ => return Ok(()),
    };
    Err(fault!(SHADING_RATE, store.at(word::Store::OBJECT), vuid vuid, "the shading rate {:#x} has {problem}", rate.0))
}

fn volatile(cx: &Context, site: &Site, access: Inst, path: &AccessPath, function: usize) -> Check {
    // NVIDIA's earlier extension has the same number for `RayTmaxNV`, and no such rule.
    if site.row.built_in == B::RayTmaxKHR && !cx.has(Capability::RayTracingKHR) {
        return Ok(());
    }
    let changing = volatile_stages(site.row.built_in);
    let Some(model) = cx.stages_of(function).models().find(|&model| changing.has(model)) else { return Ok(()) };
    let fault = if cx.has(Capability::VulkanMemoryModel) {
        if access.op() != Op::Load
            || MemoryAccess(access.word(word::Load::MEMORY_ACCESS)).contains(MemoryAccess::Volatile)
        {
            return Ok(());
        }
        fault!(VOLATILE, access, vuid 4679, "{site} must be loaded with the `Volatile` operand in the `{model}` stage")
    } else {
        if site.has(cx, Decoration::Volatile) || cx.decorations(path.variable).has(Decoration::Volatile) {
            return Ok(());
        }
        fault!(VOLATILE, cx.def(path.variable), vuid 4678, "{site} must be decorated `Volatile` in the `{model}` stage")
            .related(access, "used here")
    };
    Err(cx.reached_from(fault, function, model))
}

/// Checks the `ViewportRelativeNV` decorations.
fn relative_layers<'m>(cx: &Context<'m>, sites: &mut Sites<'m>) {
    const RELATIVE: Decoration = Decoration::ViewportRelativeNV;
    if !cx.mentions(Decoration::table(), RELATIVE.0) {
        return;
    }
    for on in
        cx.all_decorations().into_iter().filter(|on| on.kind == RELATIVE && cx.op_of(on.target) != Op::DecorationGroup)
    {
        let own = on.member().map_or(cx.decorations(on.target), |member| cx.member_decorations(on.target, member));
        if own.value(Decoration::BuiltIn) != Some(B::Layer.0) {
            cx.report(fault!(VIEWPORT, cx.inst(on.inst), vuid 4672,
                "`{RELATIVE}` is for `Layer`, but {} is not that built-in",
                crate::engine::subject(on.target, on.member())));
        }
    }
    for entry in cx.entry_points() {
        let (mut layer, mut has_viewport) = (None, false);
        for variable in entry.interface(cx) {
            for site in sites.of_variable(cx, variable) {
                has_viewport |= matches!(site.row.built_in, B::ViewportIndex | B::ViewportMaskNV);
                layer = layer.or((site.row.built_in == B::Layer && site.has(cx, RELATIVE)).then_some(variable));
            }
        }
        let (Some(layer), model) = (layer, entry.model) else { continue };
        let fault = if !Stages::VERTEX.or(Stages::TESS_EVALUATION).or(Stages::GEOMETRY).has(model) {
            fault!(VIEWPORT, cx.def(layer), vuid 4672, "`{RELATIVE}` cannot be used in the `{model}` stage")
        } else if !has_viewport {
            fault!(VIEWPORT, cx.def(layer), vuid 4673,
                "{layer} is `{RELATIVE}`, but its entry point has neither `ViewportIndex` nor `ViewportMaskNV`")
        } else {
            continue;
        };
        cx.report_in(Phase::Stage, fault.related(cx.inst(entry.inst), "listed by this entry point"));
    }
}
