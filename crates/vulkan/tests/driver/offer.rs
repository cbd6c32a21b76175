//! What the device says of itself, as it is and when it poses as another.

use crate::gpu::{self, Gpu};
use crate::{stderr_of, without_reports};
use ash::vk::{self, Format, FormatFeatureFlags as Can};

#[test]
fn the_device_is_named_and_says_that_it_is_not_conformant() {
    without_reports(|gpu| unsafe {
        let mut driver = vk::PhysicalDeviceDriverProperties::default()
            .conformance_version(vk::ConformanceVersion::default().major(9));
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        gpu.instance.get_physical_device_properties2(gpu.physical, &mut all);
        assert_eq!(
            (all.properties.device_name_as_c_str().unwrap(), vk::api_version_minor(all.properties.api_version)),
            (c"spirvkit", 3)
        );
        assert_eq!(all.properties.limits.max_compute_work_group_size, [1024; 3]);
        assert_eq!((driver.driver_name_as_c_str().unwrap(), driver.conformance_version.major), (c"spirvkit", 0));

        let has = |name: &std::ffi::CStr| gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()).is_some();
        assert!(has(c"vkCmdPushDescriptorSetKHR") && !has(c"vkCmdSetLogicOpEXT") && !has(c"vkCmdTraceRaysKHR"));
    });
}

#[test]
fn formats_can_do_what_vulkan_requires_of_them() {
    without_reports(|gpu| {
        let filtered = Can::SAMPLED_IMAGE | Can::SAMPLED_IMAGE_FILTER_LINEAR | Can::BLIT_SRC | Can::TRANSFER_DST;
        let blended = filtered | Can::COLOR_ATTACHMENT | Can::COLOR_ATTACHMENT_BLEND | Can::BLIT_DST;
        let texels = Can::VERTEX_BUFFER | Can::UNIFORM_TEXEL_BUFFER | Can::STORAGE_TEXEL_BUFFER;
        for (format, image, buffer) in [
            (Format::R5G6B5_UNORM_PACK16, blended, Can::empty()),
            (Format::B8G8R8A8_SRGB, blended, Can::empty()),
            (Format::A8B8G8R8_SNORM_PACK32, filtered, texels),
            (Format::R16G16B16A16_SFLOAT, blended | Can::STORAGE_IMAGE, texels),
            (
                Format::R32_UINT,
                Can::COLOR_ATTACHMENT | Can::STORAGE_IMAGE_ATOMIC,
                texels | Can::STORAGE_TEXEL_BUFFER_ATOMIC,
            ),
            (Format::R32G32B32_SFLOAT, Can::empty(), Can::VERTEX_BUFFER),
            (Format::E5B9G9R9_UFLOAT_PACK32, filtered, Can::empty()),
            (Format::A4R4G4B4_UNORM_PACK16, filtered, Can::empty()),
            (Format::D24_UNORM_S8_UINT, Can::DEPTH_STENCIL_ATTACHMENT | Can::SAMPLED_IMAGE, Can::empty()),
            (Format::BC7_SRGB_BLOCK, filtered, Can::empty()),
        ] {
            let has = unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
            assert!(
                has.optimal_tiling_features.contains(image) && has.buffer_features.contains(buffer),
                "{format:?}: {has:?}"
            );
        }
        let lacking =
            unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, Format::ASTC_4X4_UNORM_BLOCK) };
        assert!(lacking.optimal_tiling_features.is_empty());
    });
}

#[test]
fn private_data_and_caches_give_back_what_they_should() {
    without_reports(|gpu| unsafe {
        let [slot, other] = [(); 2].map(|()| gpu.create_private_data_slot(&Default::default(), None).unwrap());
        let cache = gpu.create_pipeline_cache(&Default::default(), None).unwrap();
        gpu.set_private_data(cache, slot, 42).unwrap();
        assert_eq!([slot, other].map(|slot| gpu.get_private_data(cache, slot)), [42, 0]);
        let data = gpu.get_pipeline_cache_data(cache).unwrap();
        let uuid = gpu.instance.get_physical_device_properties(gpu.physical).pipeline_cache_uuid;
        assert_eq!((&data[..8], &data[16..32]), (&[32, 0, 0, 0, 1, 0, 0, 0][..], &uuid[..]));
    });
}

#[test]
fn a_profile_makes_the_device_smaller() {
    let profile = tempfile::NamedTempFile::new().unwrap();
    let text = r#"{"profiles": {"VP_phone": {"api-version": "1.1.0", "capabilities": ["all"]}}, "capabilities": {"all": {
        "extensions": {"VK_KHR_swapchain": 1, "VK_EXT_mesh_shader": 1},
        "features": {"VkPhysicalDeviceFeatures": {"shaderInt16": true, "geometryShader": true}},
        "properties": {"VkPhysicalDeviceSubgroupProperties": {"subgroupSize": 64},
            "VkPhysicalDeviceProperties": {"limits": {"maxImageDimension2D": 8192, "maxImageDimension3D": 100000}}}}}}"#;
    std::fs::write(&profile, text).unwrap();
    let stderr = stderr_of(&[("DEVICE", profile.path().to_str().unwrap())], || unsafe {
        let instance = gpu::instance(&gpu::entry()).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        instance.get_physical_device_properties2(physical, &mut all);
        let vk::PhysicalDeviceProperties { api_version, limits, .. } = all.properties;
        assert_eq!((vk::api_version_minor(api_version), subgroups.subgroup_size), (1, 64));
        assert_eq!(
            [limits.max_image_dimension2_d, limits.max_image_dimension3_d, limits.max_push_constants_size],
            [8192, 2048, 128]
        );
        let features = instance.get_physical_device_features(physical);
        assert_eq!([features.shader_int16, features.geometry_shader, features.shader_float64], [1, 0, 0]);
        assert_eq!(instance.enumerate_device_extension_properties(physical).unwrap().len(), 1);

        let (doubles, queues) =
            (features.shader_float64(true), [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])]);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&doubles);
        assert_eq!(instance.create_device(physical, &info, None).err(), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    });
    assert!(stderr.contains("error[driver.unsupported]: the device lacks the feature `shaderFloat64`"), "{stderr}");
}

#[test]
fn a_wrong_setting_keeps_the_driver_from_starting() {
    let stderr = stderr_of(&[("DENY", "out-of-bonds")], || assert!(gpu::instance(&gpu::entry()).is_err()));
    assert!(stderr.contains("SPIRVKIT_DENY is wrong: `out-of-bonds` is none of"), "{stderr}");
}

#[test]
fn one_summary_covers_devices_that_have_come_and_gone() {
    let stderr = stderr_of(&[("FORMAT", "human")], || {
        for _ in 0..2 {
            let gpu = Gpu::new();
            assert!(gpu.allocate(1 << 50).is_err());
            unsafe {
                gpu.destroy_device(None);
                gpu.instance.destroy_instance(None);
            }
        }
    });
    assert_eq!([stderr.matches("warning[").count(), stderr.matches("spirvkit: ").count()], [1, 1], "{stderr}");
    assert!(stderr.contains("warning driver.out-of-memory at vkAllocateMemory, 2 times"), "{stderr}");
}
