//! Each execution mode: its form, its operands and the stages that it is for.

use super::{distinct_entries, entries_of, float_controls};
use crate::prelude::*;
use crate::topics::pointers;
use ExecutionMode as M;

rules! {
    /// An execution mode is set on a function that an `OpEntryPoint` names.
    TARGET = "mode.target", fix "Set the mode on the entry point's own function, or remove it.";
    /// A mode whose operands are ids is set with `OpExecutionModeId`, and any other with `OpExecutionMode`.
    FORM = "mode.form", fix "Use the other of the two instructions.";
    /// The id operands of a mode are constants. In Vulkan, a `MeshShadingEXT` module outputs at least one vertex and
    /// one primitive, and a tile shading rate's width and height are powers of two.
    OPERAND = "mode.operand", fix "Give the mode a constant of the kind named.", vuids [7330, 7331];
    /// Most modes are for particular stages, and every entry point that starts in the function must be of one.
    STAGE = "mode.stage", fix "Remove the mode, or give each stage a function of its own.";
    /// Vulkan has neither `OriginLowerLeft` nor `PixelCenterInteger`, and has `LocalSizeId` only from version 1.3 or
    /// with the `maintenance4` feature.
    ENVIRONMENT = "mode.environment", fix "Use `OriginUpperLeft`, half-integer pixel centres and `LocalSize`.",
        vuids [4653, 4654];
    /// An entry point has each mode once. The floating-point controls may be given once for each width or type.
    REPEATED = "mode.repeated", fix "Remove the second instruction.";
}

#[rustfmt::skip]
fn stages_for(mode: M) -> Stages {
    match mode {
        M::Invocations | M::InputPoints | M::InputLines | M::InputLinesAdjacency | M::InputTrianglesAdjacency
        | M::OutputLineStrip | M::OutputTriangleStrip => Stages::GEOMETRY,
        M::OutputPoints => Stages::GEOMETRY.or(Stages::MESH),
        M::SpacingEqual | M::SpacingFractionalEven | M::SpacingFractionalOdd | M::VertexOrderCw | M::VertexOrderCcw
        | M::PointMode | M::Quads | M::Isolines => Stages::TESSELLATION,
        M::Triangles => Stages::GEOMETRY.or(Stages::TESSELLATION),
        M::OutputVertices => Stages::GEOMETRY.or(Stages::TESSELLATION).or(Stages::MESH),
        M::OutputLinesEXT | M::OutputTrianglesEXT | M::OutputPrimitivesEXT => Stages::MESH,
        M::QuadDerivativesKHR => Stages::FRAGMENT.or(Stages::COMPUTE),
        M::PixelCenterInteger | M::OriginUpperLeft | M::OriginLowerLeft | M::EarlyFragmentTests | M::DepthReplacing
        | M::DepthGreater | M::DepthLess | M::DepthUnchanged | M::StencilRefReplacingEXT
        | M::NonCoherentColorAttachmentReadEXT | M::NonCoherentDepthAttachmentReadEXT
        | M::NonCoherentStencilAttachmentReadEXT | M::PixelInterlockOrderedEXT | M::PixelInterlockUnorderedEXT
        | M::SampleInterlockOrderedEXT | M::SampleInterlockUnorderedEXT | M::ShadingRateInterlockOrderedEXT
        | M::ShadingRateInterlockUnorderedEXT | M::PostDepthCoverage | M::EarlyAndLateFragmentTestsAMD
        | M::StencilRefUnchangedFrontAMD | M::StencilRefGreaterFrontAMD | M::StencilRefLessFrontAMD
        | M::StencilRefUnchangedBackAMD | M::StencilRefGreaterBackAMD | M::StencilRefLessBackAMD
        | M::RequireFullQuadsKHR => Stages::FRAGMENT,
        M::LocalSizeHint | M::LocalSizeHintId | M::VecTypeHint | M::ContractionOff => Stages::KERNEL,
        M::LocalSize | M::LocalSizeId => Stages::KERNEL.or(Stages::WORKGROUP),
        _ => Stages::ALL,
    }
}

/// Whether all that is asked of the mode's operands is that they are the ids of constants.
#[rustfmt::skip]
fn takes_constants(mode: M) -> bool {
    matches!(
        mode,
        M::SubgroupsPerWorkgroupId | M::LocalSizeHintId | M::LocalSizeId | M::IsApiEntryAMDX | M::MaxNodeRecursionAMDX
            | M::MaxNumWorkgroupsAMDX | M::ShaderIndexAMDX | M::SharesInputWithAMDX | M::StaticNumWorkgroupsAMDX
    )
}

/// Whether the mode's first operand is a float width or type, for each of which it may be given.
#[rustfmt::skip]
fn is_for_each_float(mode: M) -> bool {
    matches!(
        mode,
        M::DenormPreserve | M::DenormFlushToZero | M::SignedZeroInfNanPreserve | M::RoundingModeRTE | M::RoundingModeRTZ
            | M::FPFastMathDefault | M::RoundingModeRTPINTEL | M::RoundingModeRTNINTEL | M::FloatingPointModeALTINTEL
            | M::FloatingPointModeIEEEINTEL
    )
}

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    let function = inst.id(word::ExecutionMode::ENTRY_POINT);
    let mode = M(inst.word(word::ExecutionMode::MODE));
    let entries = entries_of(cx, function);
    ensure!(
        !entries.is_empty(),
        TARGET,
        inst.at(word::ExecutionMode::ENTRY_POINT),
        "`{mode}` is set on {function}, which is not an entry point"
    );
    if inst.op() == Op::ExecutionModeId {
        id_operands(cx, inst, mode)?;
    } else {
        ensure!(
            !takes_constants(mode) && mode != M::FPFastMathDefault,
            FORM,
            inst.at(word::ExecutionMode::MODE),
            "`{mode}` takes ids, so it needs `OpExecutionModeId`"
        );
    }
    let allowed = stages_for(mode);
    if let Some(entry) = entries.iter().find(|entry| !allowed.has(entry.model)) {
        let fault = fault!(
            STAGE,
            inst.at(word::ExecutionMode::MODE),
            "`{mode}` is for {allowed}, but {function} is a `{}` entry point",
            entry.model
        );
        return Err(fault.related(cx.inst(entry.inst), "declared here"));
    }
    if cx.is_vulkan() { in_vulkan(cx, inst, mode) } else { Ok(()) }
}

fn id_operands(cx: &Context, inst: Inst, mode: M) -> Check {
    match mode {
        M::FPFastMathDefault => return float_controls::check_default(cx, inst),
        M::MaximumRegistersIdINTEL
            if pointers::logical_storage(cx, cx.type_of(inst.id(word::ExecutionMode::PARAMETERS))).is_some() =>
        {
            return Err(cx.wrong_type(&OPERAND, inst, word::ExecutionMode::PARAMETERS, "a number"));
        }
        M::MaximumRegistersIdINTEL => {}
        M::OpacityMicromapIdKHR => {
            let id = inst.id(word::ExecutionMode::PARAMETERS);
            ensure!(
                cx.op_of(id).is_constant() && cx.type_of(id).is(BOOL),
                OPERAND,
                inst.at(word::ExecutionMode::PARAMETERS),
                "`{mode}` takes a Boolean constant, but {id} is not one"
            );
        }
        _ => {
            ensure!(
                takes_constants(mode),
                FORM,
                inst.at(word::ExecutionModeId::MODE),
                "`{mode}` takes no ids, so it needs `OpExecutionMode`"
            );
            if let Some(word) = (word::ExecutionMode::PARAMETERS..inst.word_count())
                .find(|&word| !cx.op_of(inst.id(word)).is_constant())
            {
                return Err(fault!(
                    OPERAND,
                    inst.at(word),
                    "`{mode}` takes constants, but {} is not one",
                    inst.id(word)
                ));
            }
        }
    }
    Ok(())
}

fn in_vulkan(cx: &Context, inst: Inst, mode: M) -> Check {
    let target = cx.options.target;
    Err(match mode {
        M::OriginLowerLeft => fault!(ENVIRONMENT, inst.at(word::ExecutionMode::MODE), vuid 4653,
            "Vulkan does not have `{mode}`"),
        M::PixelCenterInteger => fault!(ENVIRONMENT, inst.at(word::ExecutionMode::MODE), vuid 4654,
            "Vulkan does not have `{mode}`"),
        M::LocalSizeId if target.client_version() < (1, 3) && !cx.options.allow_localsizeid => fault!(
            ENVIRONMENT,
            inst.at(word::ExecutionModeId::MODE),
            "`{mode}` needs Vulkan 1.3, but the target is `{target}`"
        )
        .help("if the device enables `maintenance4`, pass `--allow-localsizeid`"),
        M::OutputVertices | M::OutputPrimitivesEXT
            if inst.word(word::ExecutionMode::PARAMETERS) == 0 && cx.has(Capability::MeshShadingEXT) =>
        {
            let vuid = if mode == M::OutputVertices { 7330 } else { 7331 };
            fault!(OPERAND, inst.at(word::ExecutionMode::PARAMETERS), vuid vuid,
                "`{mode}` of a mesh shader must be at least 1, but is 0")
        }
        M::TileShadingRateQCOM
            if inst.word(word::ExecutionMode::PARAMETERS).count_ones() > 1
                || inst.word(word::ExecutionMode::PARAMETERS + 1).count_ones() > 1 =>
        {
            fault!(
                OPERAND,
                inst,
                "`{mode}` takes powers of two, but is {} by {}",
                inst.word(word::ExecutionMode::PARAMETERS),
                inst.word(word::ExecutionMode::PARAMETERS + 1)
            )
        }
        _ => return Ok(()),
    })
}

pub(super) fn check_repeats(cx: &Context) {
    let key = |inst: &Inst| {
        (
            M(inst.word(word::ExecutionMode::MODE)),
            if is_for_each_float(M(inst.word(word::ExecutionMode::MODE))) {
                inst.word(word::ExecutionMode::PARAMETERS)
            } else {
                0
            },
        )
    };
    for entries in distinct_entries(cx).chunk_by(|a, b| a.function == b.function) {
        let modes = cx.unthinned.modes(entries[0].function);
        if modes.clone().is_sorted_by(|a, b| key(a) < key(b)) {
            continue;
        }
        let mut modes: Vec<Inst> = modes.collect();
        modes.sort_by_key(key);
        for pair in modes.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1])) {
            let fault = fault!(
                REPEATED,
                pair[1],
                "{} is given `{}` a second time",
                pair[1].id(word::ExecutionMode::ENTRY_POINT),
                key(&pair[1]).0
            );
            cx.report(fault.related(pair[0], "it is already given here"));
        }
    }
}
