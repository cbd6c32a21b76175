//! Which part of Vulkan the driver offers, and which of its commands need no code of their own.

use super::Version;

/// The version of the core.
pub(super) const VERSION: Version = (1, 3);

/// The extensions that the core has adopted. Programs still ask for them by name.
const ADOPTED: &str = "
    VK_EXT_4444_formats VK_EXT_descriptor_indexing VK_EXT_extended_dynamic_state VK_EXT_extended_dynamic_state2
    VK_EXT_host_query_reset VK_EXT_image_robustness VK_EXT_inline_uniform_block VK_EXT_pipeline_creation_cache_control
    VK_EXT_pipeline_creation_feedback VK_EXT_private_data VK_EXT_scalar_block_layout VK_EXT_separate_stencil_usage
    VK_EXT_shader_demote_to_helper_invocation VK_EXT_shader_viewport_index_layer VK_EXT_subgroup_size_control
    VK_EXT_texel_buffer_alignment VK_EXT_tooling_info VK_KHR_16bit_storage VK_KHR_8bit_storage VK_KHR_bind_memory2
    VK_KHR_buffer_device_address VK_KHR_copy_commands2 VK_KHR_create_renderpass2 VK_KHR_dedicated_allocation
    VK_KHR_depth_stencil_resolve VK_KHR_descriptor_update_template VK_KHR_device_group VK_KHR_device_group_creation
    VK_KHR_draw_indirect_count VK_KHR_driver_properties VK_KHR_dynamic_rendering VK_KHR_external_fence
    VK_KHR_external_fence_capabilities VK_KHR_external_memory VK_KHR_external_memory_capabilities
    VK_KHR_external_semaphore VK_KHR_external_semaphore_capabilities VK_KHR_format_feature_flags2
    VK_KHR_get_memory_requirements2 VK_KHR_get_physical_device_properties2 VK_KHR_image_format_list
    VK_KHR_imageless_framebuffer VK_KHR_maintenance1 VK_KHR_maintenance2 VK_KHR_maintenance3 VK_KHR_maintenance4
    VK_KHR_multiview VK_KHR_relaxed_block_layout VK_KHR_sampler_mirror_clamp_to_edge
    VK_KHR_separate_depth_stencil_layouts VK_KHR_shader_atomic_int64 VK_KHR_shader_draw_parameters
    VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls VK_KHR_shader_integer_dot_product
    VK_KHR_shader_non_semantic_info VK_KHR_shader_subgroup_extended_types VK_KHR_shader_terminate_invocation
    VK_KHR_spirv_1_4 VK_KHR_storage_buffer_storage_class VK_KHR_synchronization2 VK_KHR_timeline_semaphore
    VK_KHR_uniform_buffer_standard_layout VK_KHR_variable_pointers VK_KHR_vulkan_memory_model
    VK_KHR_zero_initialize_workgroup_memory";

/// The extensions for what the executor can run.
const FOR_SHADERS: &str = "
    VK_EXT_shader_atomic_float VK_EXT_shader_atomic_float2 VK_EXT_shader_image_atomic_int64
    VK_EXT_shader_replicated_composites VK_EXT_shader_stencil_export VK_EXT_shader_subgroup_ballot
    VK_EXT_shader_subgroup_vote VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type
    VK_KHR_acceleration_structure VK_KHR_cooperative_matrix VK_KHR_deferred_host_operations VK_KHR_ray_query
    VK_KHR_shader_expect_assume VK_KHR_shader_float_controls2 VK_KHR_shader_maximal_reconvergence
    VK_KHR_shader_relaxed_extended_instruction VK_KHR_shader_subgroup_rotate
    VK_KHR_shader_subgroup_uniform_control_flow VK_KHR_shader_untyped_pointers
    VK_KHR_workgroup_memory_explicit_layout";

/// Every kind of surface is headless: it shows nothing, but lets a program that wants a window run.
const FOR_PRESENTING: &str = "
    VK_EXT_headless_surface VK_EXT_metal_surface VK_KHR_get_surface_capabilities2 VK_KHR_surface VK_KHR_swapchain
    VK_KHR_swapchain_mutable_format VK_KHR_wayland_surface VK_KHR_win32_surface VK_KHR_xcb_surface
    VK_KHR_xlib_surface";

const OTHERS: &str = "
    VK_EXT_debug_utils VK_EXT_depth_clip_enable VK_EXT_index_type_uint8 VK_EXT_load_store_op_none VK_EXT_memory_budget
    VK_EXT_primitive_topology_list_restart VK_EXT_robustness2 VK_EXT_vertex_attribute_divisor VK_KHR_index_type_uint8
    VK_KHR_load_store_op_none VK_KHR_push_descriptor VK_KHR_vertex_attribute_divisor";

pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
    [ADOPTED, FOR_SHADERS, FOR_PRESENTING, OTHERS].into_iter().flat_map(str::split_whitespace)
}

/// The types of parameters that mean nothing to the driver, and so do not reach its safe code. It allocates for
/// itself, its images have one layout, its commands run one after another, and it keeps nothing in caches or surfaces.
pub(super) const UNUSED_TYPES: &str = "
    VkAllocationCallbacks VkImageLayout VkPipelineStageFlags VkPipelineStageFlagBits VkPipelineStageFlags2
    VkDependencyInfo VkMemoryBarrier VkBufferMemoryBarrier VkImageMemoryBarrier VkSubpassContents VkSubpassBeginInfo
    VkSubpassEndInfo VkPipelineCache VkSurfaceKHR VkPhysicalDeviceSurfaceInfo2KHR VkDeferredOperationKHR";

/// What the entry point of a command does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    /// It calls the function of its name in the driver's `api` module.
    Call,
    /// It forgets the object that it is given.
    Destroy,
    /// It makes an object that has nothing but its handle.
    Placeholder,
    /// It succeeds, or answers zero.
    NoEffect,
    /// It answers one, or true.
    One,
    /// It lists nothing.
    EmptyList,
    /// It fails, since it needs this feature.
    Refuse(&'static str),
}

const TREATMENTS: &[(Treatment, &str)] = &[
    (Treatment::Call, "vkDestroyDevice"),
    (Treatment::Destroy, "vkFreeMemory"),
    (
        Treatment::Placeholder,
        "vkCreateDebugUtilsMessengerEXT vkCreateDeferredOperationKHR vkCreatePipelineCache vkCreatePrivateDataSlot",
    ),
    // Each command has finished before the next starts, memory is coherent, and no operation is ever deferred.
    (
        Treatment::NoEffect,
        "vkCmdPipelineBarrier vkCmdPipelineBarrier2 vkFlushMappedMemoryRanges vkInvalidateMappedMemoryRanges
        vkUnmapMemory vkTrimCommandPool vkCmdSetDeviceMask vkMergePipelineCaches vkDeferredOperationJoinKHR
        vkGetDeferredOperationResultKHR vkGetDeferredOperationMaxConcurrencyKHR",
    ),
    // The loader calls the program's messengers itself.
    (
        Treatment::NoEffect,
        "vkSubmitDebugUtilsMessageEXT vkSetDebugUtilsObjectTagEXT vkQueueInsertDebugUtilsLabelEXT
        vkCmdInsertDebugUtilsLabelEXT",
    ),
    (
        Treatment::EmptyList,
        "vkEnumerateInstanceLayerProperties vkEnumerateDeviceLayerProperties vkGetImageSparseMemoryRequirements
        vkGetImageSparseMemoryRequirements2 vkGetDeviceImageSparseMemoryRequirements
        vkGetPhysicalDeviceSparseImageFormatProperties vkGetPhysicalDeviceSparseImageFormatProperties2",
    ),
    (Treatment::Refuse("sparseBinding"), "vkQueueBindSparse"),
    (Treatment::Refuse("samplerYcbcrConversion"), "vkCreateSamplerYcbcrConversion"),
    (Treatment::Refuse("extendedDynamicState2PatchControlPoints"), "vkCmdSetPatchControlPointsEXT"),
    (
        Treatment::Refuse("bufferDeviceAddressCaptureReplay"),
        "vkGetBufferOpaqueCaptureAddress vkGetDeviceMemoryOpaqueCaptureAddress",
    ),
    (Treatment::Refuse("accelerationStructureIndirectBuild"), "vkCmdBuildAccelerationStructuresIndirectKHR"),
    (
        Treatment::Refuse("accelerationStructureHostCommands"),
        "vkBuildAccelerationStructuresKHR vkCopyAccelerationStructureKHR vkCopyAccelerationStructureToMemoryKHR
        vkCopyMemoryToAccelerationStructureKHR vkWriteAccelerationStructuresPropertiesKHR",
    ),
];

pub(super) fn treatment(command: &str) -> Treatment {
    let listed = TREATMENTS.iter().find(|(_, names)| names.split_whitespace().any(|name| name == command));
    match listed {
        Some(&(treatment, _)) => treatment,
        None if command.starts_with("vkDestroy") => Treatment::Destroy,
        None if command.starts_with("vkCreate") && command.contains("Surface") => Treatment::Placeholder,
        None if command.ends_with("PresentationSupportKHR") => Treatment::One,
        None => Treatment::Call,
    }
}
