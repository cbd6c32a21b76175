//! What the header, the capabilities, the extensions, the stages and the execution modes need.

use super::{Scan, at_least, feature, stage_bit};
use crate::generated::tables::{enables_of_capability, enables_of_extension};
use crate::{ApiVersion, DeviceExtension, Enable, Feature as F, Need, Property as P};
use spirvkit_core::grammar::{
    BuiltIn, Capability, Entry, ExecutionMode as M, ExecutionModel as Model, Extension, Op, Version, word,
};
use spirvkit_core::{EntryInst, Inst, Quoted};

pub(super) fn version(scan: &mut Scan) {
    let version = scan.module.header().version;
    let need = match version {
        Version::V1_0 => return,
        Version::V1_1 | Version::V1_2 | Version::V1_3 => Need::One(Enable::Version(ApiVersion::V1_1)),
        Version::V1_4 => {
            Need::AnyOf(&[Enable::Version(ApiVersion::V1_2), Enable::Extension(DeviceExtension::VK_KHR_spirv_1_4)])
        }
        Version::V1_5 => Need::One(Enable::Version(ApiVersion::V1_2)),
        _ => Need::One(Enable::Version(ApiVersion::V1_3)),
    };
    scan.require(need, None, Inst::MISSING, format_args!("SPIR-V {version}"));
}

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    for inst in module.requirements() {
        if inst.op() == Op::Capability {
            let capability = Capability(inst.word(word::Capability::CAPABILITY));
            let extensions = capability.entry().into_iter().flat_map(Entry::extensions).filter_map(|it| it.entry());
            let (need, vuid) = match enables_of_capability(capability) {
                [] => (unregistered(scan, extensions.map(|it| it.name().as_bytes())), 8739),
                enables => (Need::AnyOf(enables), 8740),
            };
            scan.require(need, vuid, inst, format_args!("the capability `{capability}`"));
        } else {
            let name = inst.string(word::Extension::NAME);
            let (need, vuid) = match Extension::from_name(name).map_or(&[][..], enables_of_extension) {
                [] => (unregistered(scan, [name]), 8741),
                enables => (Need::AnyOf(enables), 8742),
            };
            scan.require(need, vuid, inst, format_args!("the SPIR-V extension {}", Quoted(name)));
        }
    }
    if module.has_op(Op::ExtInstWithForwardRefsKHR)
        && let Some(inst) = module.instructions().find(|inst| inst.op() == Op::ExtInstWithForwardRefsKHR)
    {
        scan.require(feature(F::shaderRelaxedExtendedInstruction), 10773, inst, "`OpExtInstWithForwardRefsKHR`");
    }
    if scan.has(Capability::InterpolationFunction) {
        let declaration = module
            .requirements()
            .find(|inst| inst.words_from(word::Capability::CAPABILITY) == [Capability::InterpolationFunction.0]);
        let need = Need::AnyOf(&[Enable::FullVulkan, Enable::Feature(F::shaderSampleRateInterpolationFunctions)]);
        scan.require(need, 6325, declaration.unwrap_or(Inst::MISSING), "the capability `InterpolationFunction`");
    }
    scan.for_each_distinct_entry(entry_point);
}

/// The need for one of these SPIR-V extensions, none of which the registry allows. By convention, a Vulkan extension
/// that allows `SPV_KHR_abort` has a name that ends in `_abort`, so a device that is newer than the registry can be
/// seen to have a likely one.
fn unregistered<'a>(scan: &Scan, extensions: impl IntoIterator<Item = &'a [u8]>) -> Need {
    let newer = scan.device.map_or(&[][..], |device| &device.unknown_extensions);
    let mut subjects = extensions.into_iter().filter_map(|name| name.splitn(3, |&byte| byte == b'_').nth(2));
    let is_likely = subjects.any(|subject| newer.iter().any(|name| name.as_bytes().ends_with(subject)));
    if is_likely { Need::NewerExtension } else { Need::Unregistered }
}

fn entry_point<'s>(scan: &mut Scan<'s>, entry: &'s EntryInst) {
    let (module, model) = (scan.module, entry.model);
    let inst = module.inst(entry.inst);
    let for_stage = match model {
        Model::MeshEXT => Some((F::meshShader, 2091)),
        Model::MeshNV => Some((F::meshShaderNV, 2091)),
        Model::TaskEXT => Some((F::taskShader, 2092)),
        Model::TaskNV => Some((F::taskShaderNV, 2092)),
        _ => None,
    };
    if let Some((stage_feature, vuid)) = for_stage {
        scan.require(feature(stage_feature), vuid, inst, format_args!("the `{model}` stage"));
    }
    if scan.has(Capability::TileShadingQCOM) {
        let (tiles, vuid) =
            if model == Model::Fragment { (F::tileShadingFragmentStage, 10699) } else { (F::tileShading, 10698) };
        scan.require(feature(tiles), vuid, inst, format_args!("`TileShadingQCOM` in the `{model}` stage"));
    }
    for inst in module.modes(entry.function) {
        switching_mode(scan, model, inst);
        counting_mode(scan, model, inst);
    }
    super::floats::entry_point(scan, entry);
}

/// A mode that a device has or lacks.
fn switching_mode(scan: &mut Scan, model: Model, inst: Inst) {
    const EARLY_AND_LATE: Need = feature(F::shaderEarlyAndLateFragmentTests);
    let mode = M(inst.word(word::ExecutionMode::MODE));
    let (need, vuid) = match mode {
        M::LocalSizeId => (feature(F::maintenance4), 6434),
        M::Isolines => (Need::AnyOf(&[Enable::FullVulkan, Enable::Feature(F::tessellationIsolines)]), 6326),
        M::PointMode => (Need::AnyOf(&[Enable::FullVulkan, Enable::Feature(F::tessellationPointMode)]), 6327),
        M::EarlyAndLateFragmentTestsAMD => (EARLY_AND_LATE, 6767),
        M::StencilRefUnchangedFrontAMD => (EARLY_AND_LATE, 6768),
        M::StencilRefUnchangedBackAMD => (EARLY_AND_LATE, 6769),
        M::StencilRefGreaterFrontAMD => (EARLY_AND_LATE, 6770),
        M::StencilRefGreaterBackAMD => (EARLY_AND_LATE, 6771),
        M::StencilRefLessFrontAMD => (EARLY_AND_LATE, 6772),
        M::StencilRefLessBackAMD => (EARLY_AND_LATE, 6773),
        M::DerivativeGroupQuadsKHR | M::DerivativeGroupLinearKHR if model != Model::GLCompute => {
            (Need::One(Enable::Flags(P::meshAndTaskShaderDerivatives, 1)), 10153)
        }
        M::PostDepthCoverage if scan.module.mentions(BuiltIn::table(), BuiltIn::FullyCoveredEXT.0) => {
            (Need::One(Enable::Flags(P::conservativeRasterizationPostDepthCoverage, 1)), 4235)
        }
        M::SubgroupUniformControlFlowKHR => {
            scan.require(feature(F::shaderSubgroupUniformControlFlow), 6379, inst, format_args!("the mode `{mode}`"));
            (Need::One(Enable::Flags(P::subgroupSupportedStages, stage_bit(model))), 6379)
        }
        _ => return,
    };
    scan.require(need, vuid, inst, format_args!("the mode `{mode}` in the `{model}` stage"));
}

/// A mode whose operands a device limits.
fn counting_mode(scan: &mut Scan, model: Model, inst: Inst) {
    let mode = M(inst.word(word::ExecutionMode::MODE));
    let (limit, vuids): (P, &[u32]) = match (mode, model) {
        (M::OutputVertices, Model::MeshEXT) => (P::maxMeshOutputVertices, &[7115]),
        (M::OutputVertices, Model::MeshNV) => (P::maxMeshOutputVerticesNV, &[7113]),
        (M::OutputVertices, Model::Geometry) => (P::maxGeometryOutputVertices, &[714]),
        (M::OutputVertices, _) => (P::maxTessellationPatchSize, &[713]),
        (M::OutputPrimitivesEXT, Model::MeshEXT) => (P::maxMeshOutputPrimitives, &[7116]),
        (M::OutputPrimitivesEXT, _) => (P::maxMeshOutputPrimitivesNV, &[7114]),
        (M::Invocations, _) => (P::maxGeometryShaderInvocations, &[715]),
        (M::TileShadingRateQCOM, _) => (P::maxTileShadingRate, &[10702, 10703]),
        _ => return,
    };
    for ((limit, &vuid), &value) in limit.components().zip(vuids).zip(inst.words_from(word::ExecutionMode::PARAMETERS))
    {
        scan.require(at_least(limit, value), vuid, inst, format_args!("the mode `{mode}` with {value}"));
    }
}
