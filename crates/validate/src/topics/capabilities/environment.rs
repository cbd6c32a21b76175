//! The capabilities that each client API takes without an extension.

use crate::engine::Phase;
use crate::prelude::*;
use spirvkit_core::grammar::Capability as C;
use spirvkit_core::{Client, Target};

rules! {
    /// Each declared capability is one that the target environment has, or comes from a declared extension.
    UNSUPPORTED = "capability.environment",
        fix "Declare the extension that provides it, or name a newer environment with `--target-env`.";
    /// `vulkan1.1spv1.4` has the capabilities of Vulkan 1.1, and those of declared extensions.
    UNLISTED_TARGET = "capability.vulkan-1-1-spirv-1-4",
        fix "Declare the extension that provides it, or name a newer environment with `--target-env`.", level Strict;
}

/// The capabilities that each version of an API adds, whether every device has them or only some.
type Additions = &'static [((u8, u8), &'static [Capability])];

#[rustfmt::skip]
const VULKAN: Additions = &[
    ((1, 0), &[
        C::Matrix, C::Shader, C::Geometry, C::Tessellation, C::Float16, C::Float64, C::Int64, C::Int64Atomics, C::Int16,
        C::TessellationPointSize, C::GeometryPointSize, C::ImageGatherExtended, C::StorageImageMultisample,
        C::UniformBufferArrayDynamicIndexing, C::SampledImageArrayDynamicIndexing, C::StorageBufferArrayDynamicIndexing,
        C::StorageImageArrayDynamicIndexing, C::ClipDistance, C::CullDistance, C::ImageCubeArray, C::SampleRateShading,
        C::Int8, C::InputAttachment, C::SparseResidency, C::MinLod, C::Sampled1D, C::Image1D, C::SampledCubeArray,
        C::SampledBuffer, C::ImageBuffer, C::ImageMSArray, C::StorageImageExtendedFormats, C::ImageQuery,
        C::DerivativeControl, C::InterpolationFunction, C::TransformFeedback, C::GeometryStreams,
        C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat, C::MultiViewport, C::Float8EXT,
        C::Float6EXT, C::Float4EXT, C::Float8UnsignedE8M0EXT, C::MXInt8EXT, C::BitcastExtractEXT, C::BFloat16TypeKHR,
        C::PushConstantBanksNV,
    ]),
    ((1, 1), &[
        C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot,
        C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformClustered,
        C::GroupNonUniformQuad, C::DrawParameters, C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess,
        C::StoragePushConstant16, C::StorageInputOutput16, C::DeviceGroup, C::MultiView,
        C::VariablePointersStorageBuffer, C::VariablePointers,
    ]),
    ((1, 2), &[
        C::ShaderLayer, C::ShaderViewportIndex, C::StorageBuffer8BitAccess, C::UniformAndStorageBuffer8BitAccess,
        C::StoragePushConstant8, C::DenormPreserve, C::DenormFlushToZero, C::SignedZeroInfNanPreserve,
        C::RoundingModeRTE, C::RoundingModeRTZ, C::ShaderNonUniform, C::RuntimeDescriptorArray,
        C::InputAttachmentArrayDynamicIndexing, C::UniformTexelBufferArrayDynamicIndexing,
        C::StorageTexelBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing,
        C::SampledImageArrayNonUniformIndexing, C::StorageBufferArrayNonUniformIndexing,
        C::StorageImageArrayNonUniformIndexing, C::InputAttachmentArrayNonUniformIndexing,
        C::UniformTexelBufferArrayNonUniformIndexing, C::StorageTexelBufferArrayNonUniformIndexing,
        C::VulkanMemoryModel, C::VulkanMemoryModelDeviceScope, C::PhysicalStorageBufferAddresses,
    ]),
    ((1, 3), &[
        C::DemoteToHelperInvocation, C::DotProductInputAll, C::DotProductInput4x8Bit, C::DotProductInput4x8BitPacked,
        C::DotProduct,
    ]),
    ((1, 4), &[
        C::FloatControls2,
    ]),
];

/// `VK_KHR_spirv_1_4` depends on `VK_KHR_shader_float_controls`, and SPIR-V 1.4 has these without an `OpExtension`.
const FLOAT_CONTROLS: &[Capability] =
    &[C::DenormPreserve, C::DenormFlushToZero, C::SignedZeroInfNanPreserve, C::RoundingModeRTE, C::RoundingModeRTZ];

#[rustfmt::skip]
const OPENCL: Additions = &[
    ((1, 2), &[
        C::Addresses, C::Linkage, C::Kernel, C::Vector16, C::Float16Buffer, C::Float16, C::Float64, C::Int64,
        C::ImageBasic, C::Int16, C::Int8,
    ]),
    ((2, 0), &[
        C::Pipes, C::Groups, C::DeviceEnqueue, C::GenericPointer,
    ]),
    ((2, 2), &[
        C::SubgroupDispatch, C::PipeStorage,
    ]),
];

/// What OpenCL takes besides, together with `ImageBasic`.
const OPENCL_IMAGES: Additions = &[
    ((1, 2), &[C::LiteralSampler, C::Sampled1D, C::Image1D, C::SampledBuffer, C::ImageBuffer]),
    ((2, 0), &[C::ImageReadWrite]),
];

pub(super) fn is_supported(cx: &Context, inst: Inst) -> Check {
    let word = inst.word_count() - 1;
    let target = cx.options.target;
    let capability = Capability(inst.word(word));
    let has = |api: Additions| {
        api.iter().any(|(since, added)| *since <= target.client_version() && added.contains(&capability))
    };
    let is_core = match target.client() {
        Client::Vulkan => has(VULKAN) || (target == Target::VULKAN_1_1_SPV_1_4 && FLOAT_CONTROLS.contains(&capability)),
        Client::OpenClEmbedded if capability == C::Int64 => false,
        Client::OpenCl | Client::OpenClEmbedded => has(OPENCL) || (cx.has(C::ImageBasic) && has(OPENCL_IMAGES)),
        _ => true,
    };
    let extensions = capability.entry().map_or(&[][..], Entry::extensions);
    if !is_core && !cx.extensions().contains_any(extensions) {
        let unless = if extensions.is_empty() {
            String::new()
        } else {
            format!(" without the extension {}", one_of(extensions))
        };
        // `spirv-val` has no list for this one environment, and so takes any capability.
        let rule = if target == Target::VULKAN_1_1_SPV_1_4 { &UNLISTED_TARGET } else { &UNSUPPORTED };
        cx.report_in(
            Phase::Structure,
            fault!(rule, inst.at(word), "`{target}` does not have the capability `{capability}`{unless}"),
        );
    }
    Ok(())
}
