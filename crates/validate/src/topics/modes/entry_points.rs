//! Each entry point's function and name, and the modes that its stage needs or cannot combine.

use super::{distinct_entries, workgroup_size};
use crate::engine::Phase;
use crate::prelude::*;
use ExecutionMode as M;

rules! {
    /// A module has an entry point, unless it declares the `Linkage` or `GraphARM` capability.
    NONE = "entry-point.none", fix "Add an `OpEntryPoint`, or declare `Linkage` if the module is a library.";
    /// No two entry points have both the same name and the same execution model.
    NAME = "entry-point.name", fix "Rename one of them.";
    /// An entry point is a function that returns void. Unless it is a kernel, it has no parameters.
    FUNCTION = "entry-point.function", fix "Pass a shader's inputs and outputs in global variables.", vuids [4633];
    /// A module does not mix the `TaskNV` and `MeshNV` stages with `TaskEXT` and `MeshEXT`.
    MIXED_MESH = "entry-point.mixed-mesh", fix "Use one of the two extensions, or split the module.", vuids [7102];
    /// A fragment shader states its origin, a geometry shader its input and output primitives, and a `MeshEXT` shader
    /// its output primitive and how many vertices and primitives it can write.
    MISSING_MODE = "mode.missing", fix "Add an `OpExecutionMode` with one of the modes named.";
    /// An entry point has at most one origin, depth bound, interlock, stencil bound for each face, tessellation
    /// spacing, winding, input primitive and output primitive.
    CONFLICT = "mode.conflict", fix "Remove one of the two modes.";
    /// In Vulkan, tile shading needs the `TileShadingQCOM` capability and is only for compute and fragment shaders.
    /// `TileShadingRateQCOM` is for compute shaders, in place of a local size, and
    /// `NonCoherentTileAttachmentReadQCOM` is for fragment shaders.
    TILE_SHADING = "mode.tile-shading", fix "Keep tile shading to a module of compute and fragment shaders.",
        vuids [10686, 10687, 10688, 10690, 10691, 10692];
}

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    AtMostOne,
    ExactlyOne,
}
use Choice::*;

#[rustfmt::skip]
const CHOICES: &[(Stages, Choice, &[M])] = &[
    (Stages::FRAGMENT, ExactlyOne, &[M::OriginUpperLeft, M::OriginLowerLeft]),
    (Stages::FRAGMENT, AtMostOne, &[M::DepthGreater, M::DepthLess, M::DepthUnchanged]),
    (Stages::FRAGMENT, AtMostOne, &[
        M::PixelInterlockOrderedEXT, M::PixelInterlockUnorderedEXT, M::SampleInterlockOrderedEXT,
        M::SampleInterlockUnorderedEXT, M::ShadingRateInterlockOrderedEXT, M::ShadingRateInterlockUnorderedEXT,
    ]),
    (Stages::FRAGMENT, AtMostOne, &[
        M::StencilRefUnchangedFrontAMD, M::StencilRefLessFrontAMD, M::StencilRefGreaterFrontAMD,
    ]),
    (Stages::FRAGMENT, AtMostOne, &[
        M::StencilRefUnchangedBackAMD, M::StencilRefLessBackAMD, M::StencilRefGreaterBackAMD,
    ]),
    (Stages::TESSELLATION, AtMostOne, &[M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd]),
    (Stages::TESSELLATION, AtMostOne, &[M::Triangles, M::Quads, M::Isolines]),
    (Stages::TESSELLATION, AtMostOne, &[M::VertexOrderCw, M::VertexOrderCcw]),
    (Stages::GEOMETRY, ExactlyOne, &[
        M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::Triangles, M::InputTrianglesAdjacency,
    ]),
    (Stages::GEOMETRY, ExactlyOne, &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip]),
    (Stages::MESH_EXT, ExactlyOne, &[M::OutputPoints, M::OutputLinesEXT, M::OutputTrianglesEXT]),
    (Stages::MESH_EXT, ExactlyOne, &[M::OutputVertices]),
    (Stages::MESH_EXT, ExactlyOne, &[M::OutputPrimitivesEXT]),
];

pub(super) fn check_each(cx: &Context) {
    if cx.entry_points().len() > 1 {
        names(cx);
        mixed_mesh_stages(cx);
    }
    let has_size = workgroup_size::is_built_in(cx);
    let size = |entry| if has_size { Ok(()) } else { workgroup_size::check_entry(cx, entry) };
    for entry in distinct_entries(cx) {
        let inst = cx.inst(entry.inst);
        // An undefined function is the engine's to report.
        if inst.op() == Op::EntryPoint
            && cx.op_of(entry.function) != Op::Nop
            && let Err(fault) = check(cx, entry, inst).and_then(|()| size(entry))
        {
            cx.report_in(Phase::Instruction, fault);
        }
    }
}

pub(super) fn check_presence(cx: &Context) {
    if cx.entry_points().is_empty() && !cx.has_any(&[Capability::Linkage, Capability::GraphARM]) {
        cx.report(fault!(NONE, None, "the module has no entry point, and does not declare `Linkage`"));
    }
}

fn names(cx: &Context) {
    let plain = cx.entry_points().iter().filter(|entry| cx.inst(entry.inst).op() == Op::EntryPoint);
    let mut names: Vec<_> = plain.map(|entry| ((entry.model, entry.name(cx)), entry.inst)).collect();
    names.sort_unstable();
    for pair in names.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let ((model, name), second) = pair[1];
        let fault = fault!(
            NAME,
            cx.inst(second).at(word::EntryPoint::NAME),
            "two `{model}` entry points are named {}",
            Quoted(name)
        );
        cx.report(fault.related(cx.inst(pair[0].1), "the other is here"));
    }
}

fn mixed_mesh_stages(cx: &Context) {
    let first = |stages: Stages| cx.entry_points().iter().find(|entry| stages.has(entry.model));
    if let Some(nv) = first(Stages::TASK_NV.or(Stages::MESH_NV))
        && let Some(ext) = first(Stages::TASK_EXT.or(Stages::MESH_EXT))
    {
        let fault = fault!(MIXED_MESH, cx.inst(ext.inst), vuid 7102,
            "the module has both `{}` and `{}` entry points", ext.model, nv.model);
        cx.report(fault.related(cx.inst(nv.inst), "the other is here"));
    }
}

fn check(cx: &Context, entry: &EntryInst, inst: Inst) -> Check {
    let id = entry.function;
    let model = entry.model;
    let function = cx.def(entry.function);
    ensure!(
        function.op() == Op::Function,
        FUNCTION,
        inst.at(word::EntryPoint::ENTRY_POINT),
        "the entry point {id} is not a function"
    );
    let signature = cx.def(function.id(word::Function::FUNCTION_TYPE));
    let returned = cx.ty(function.id(RESULT_TYPE));
    if signature.op() == Op::TypeFunction && returned.op != Op::Nop {
        ensure!(model == ExecutionModel::Kernel || signature.word_count() == word::TypeFunction::PARAMETER_TYPES,
            FUNCTION,
            inst.at(word::EntryPoint::ENTRY_POINT), vuid 4633,
            "a `{model}` entry point takes no parameters, but {id} has {}",
            signature.word_count() - word::TypeFunction::PARAMETER_TYPES);
        ensure!(returned.op == Op::TypeVoid, FUNCTION, inst.at(word::EntryPoint::ENTRY_POINT), vuid 4633,
            "an entry point returns void, but {id} returns {returned}");
    }
    if cx.has(Capability::Shader) {
        choices(cx, entry, inst)?;
    }
    if cx.is_vulkan() { tile_shading(cx, entry, inst) } else { Ok(()) }
}

fn choices(cx: &Context, entry: &EntryInst, inst: Inst) -> Check {
    let model = entry.model;
    let stage = Stages::of(entry.model);
    let modes = cx.modes(entry.function);
    for &(_, choice, options) in CHOICES.iter().filter(|row| row.0.intersects(stage)) {
        let mut chosen = modes.clone().filter(|mode| options.contains(&M(mode.word(word::ExecutionMode::MODE))));
        let Some(first) = chosen.next() else {
            ensure!(
                choice == AtMostOne,
                MISSING_MODE,
                inst,
                "the `{model}` entry point {} needs the mode {}",
                Quoted(entry.name(cx)),
                one_of(options)
            );
            continue;
        };
        if let Some(second) =
            chosen.find(|mode| mode.word(word::ExecutionMode::MODE) != first.word(word::ExecutionMode::MODE))
        {
            let one = M(first.word(word::ExecutionMode::MODE));
            let other = M(second.word(word::ExecutionMode::MODE));
            let fault = fault!(
                CONFLICT,
                second.at(word::ExecutionMode::MODE),
                "a `{model}` entry point cannot have both `{one}` and `{other}`"
            );
            return Err(fault.related(first, "the other mode is here").related(inst, "for this entry point"));
        }
    }
    Ok(())
}

fn tile_shading(cx: &Context, entry: &EntryInst, inst: Inst) -> Check {
    let has = |mode| super::is_used(cx, mode) && cx.mode(entry.function, mode).is_some();
    let (rate, read) = (has(M::TileShadingRateQCOM), has(M::NonCoherentTileAttachmentReadQCOM));
    let compute = entry.model == ExecutionModel::GLCompute;
    let fragment = entry.model == ExecutionModel::Fragment;
    let declared = cx.has(Capability::TileShadingQCOM);
    let (vuid, problem) = if rate && !compute {
        (10688, "`TileShadingRateQCOM` is only for compute shaders")
    } else if rate && !declared {
        (10691, "`TileShadingRateQCOM` needs the `TileShadingQCOM` capability")
    } else if rate && (has(M::LocalSize) || has(M::LocalSizeId)) {
        (10692, "`TileShadingRateQCOM` sets the workgroup size, so the entry point cannot also have a local size")
    } else if read && !fragment && (declared || !compute) {
        (10687, "`NonCoherentTileAttachmentReadQCOM` is only for fragment shaders")
    } else if read && fragment && !declared {
        (10690, "`NonCoherentTileAttachmentReadQCOM` needs the `TileShadingQCOM` capability")
    } else if declared && !compute && !fragment {
        (10686, "a module that declares `TileShadingQCOM` can have only compute and fragment shaders")
    } else {
        return Ok(());
    };
    Err(fault!(TILE_SHADING, inst, vuid vuid, "{problem}"))
}
