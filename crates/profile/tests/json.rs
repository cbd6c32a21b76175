//! Reads profiles in both formats, whole and broken.

use spirvkit_profile::{ApiVersion, DeviceExtension, Feature, Profile, Property};

const PROFILES: &str = r#"{
  "capabilities": {
    "base": {
      "extensions": {"VK_KHR_spirv_1_4": 1, "VK_NEW_not_yet_registered": 1},
      "features": {"VkPhysicalDeviceFeatures": {"shaderInt16": true, "shaderInt64": false, "aNewFeature": true}},
      "properties": {
        "VkPhysicalDeviceProperties": {"limits": {"maxComputeWorkGroupSize": [256, 128, 64], "minTexelOffset": -8}},
        "VkPhysicalDeviceVulkan11Properties": {"subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT"]}
      }
    },
    "more": {
      "features": {"VkPhysicalDeviceShaderFloat16Int8FeaturesKHR": {"shaderInt8": true}},
      "properties": {
        "VkPhysicalDeviceProperties": {"limits": {"maxComputeWorkGroupSize": [128, 512, 64], "minTexelOffset": -16}},
        "VkPhysicalDeviceSubgroupProperties": {"supportedOperations": ["VK_SUBGROUP_FEATURE_VOTE_BIT"]}
      }
    },
    "wide": {"features": {"VkPhysicalDeviceFeatures": {"shaderInt64": true, "shaderFloat64": true}}},
    "long": {"features": {"VkPhysicalDeviceFeatures": {"shaderInt64": true}}}
  },
  "profiles": {
    "VP_old": {"api-version": "1.1.0", "capabilities": ["base"]},
    "VP_new": {"api-version": "1.3.204", "profiles": ["VP_old", "VP_new"], "capabilities": ["more", ["wide", "long"]]}
  }
}"#;

const REPORT: &str = r#"{
  "properties": {
    "apiVersion": 4202496, "deviceName": "A phone",
    "limits": {"maxComputeSharedMemorySize": 32768, "maxStorageBufferRange": "0x8000000"},
    "subgroupProperties": {"supportedOperations": 3}
  },
  "features": {"shaderInt16": 1, "shaderFloat64": 0},
  "extensions": [{"extensionName": "VK_EXT_shader_atomic_float", "specVersion": 1}],
  "core12": {"features": {"scalarBlockLayout": true}},
  "extended": {
    "devicefeatures2": [
      {"extension": "VK_EXT_shader_atomic_float", "name": "shaderBufferFloat32Atomics", "supported": true}
    ],
    "deviceproperties2": [{"extension": "VK_EXT_mesh_shader", "name": "maxMeshOutputVertices", "value": "128"}]
  }
}"#;

fn workgroup_size(profile: &Profile) -> Vec<i64> {
    Property::maxComputeWorkGroupSize.components().map(|axis| profile.limit(axis)).collect()
}

#[test]
fn a_profile_has_what_its_blocks_list() {
    let old = Profile::from_json(PROFILES, Some("vp_OLD")).unwrap();
    assert_eq!((&*old.name, old.api_version), ("VP_old", ApiVersion::V1_1));
    assert_eq!(Vec::from_iter(old.extensions()), [DeviceExtension::VK_KHR_spirv_1_4]);
    assert_eq!(old.unknown_extensions, ["VK_NEW_not_yet_registered"]);
    assert_eq!(Vec::from_iter(old.features()), [Feature::shaderInt16]);
    assert_eq!(workgroup_size(&old), [256, 128, 64]);
    assert_eq!(old.target(), spirvkit_core::Target::VULKAN_1_1_SPV_1_4);
}

#[test]
fn included_profiles_unite_and_alternatives_intersect() {
    let new = Profile::from_json(PROFILES, Some("VP_new")).unwrap();
    assert_eq!(new.api_version, ApiVersion::V1_3);
    let features = [Feature::shaderInt16, Feature::shaderInt8, Feature::shaderInt64, Feature::shaderFloat64];
    assert_eq!(features.map(|feature| new.has_feature(feature)), [true, true, true, false]);
    assert_eq!(workgroup_size(&new), [256, 512, 64]);
    assert_eq!(new.limit(Property::minTexelOffset), -16);
    assert_eq!(new.limit(Property::subgroupSupportedOperations), 0b11);
}

#[test]
fn a_report_of_the_hardware_database_is_read() {
    let phone = Profile::from_json(REPORT, None).unwrap();
    assert_eq!((&*phone.name, phone.api_version), ("A phone", ApiVersion::V1_2));
    assert_eq!(phone.features().count(), 3);
    for feature in [Feature::shaderInt16, Feature::scalarBlockLayout, Feature::shaderBufferFloat32Atomics] {
        assert!(phone.has_feature(feature), "{feature}");
    }
    assert!(phone.has_extension(DeviceExtension::VK_EXT_shader_atomic_float));
    assert_eq!(phone.limit(Property::maxComputeSharedMemorySize), 32768);
    assert_eq!(phone.limit(Property::maxStorageBufferRange), 1 << 27);
    assert_eq!(phone.limit(Property::subgroupSupportedOperations), 0b11);
    assert_eq!(phone.limit(Property::maxMeshOutputVertices), 128);
}

#[test]
fn a_byte_order_mark_and_line_ends_make_no_difference() {
    let saved = format!("\u{feff}{}", REPORT.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(Profile::from_json(saved, None), Ok(Profile::from_json(REPORT, None).unwrap()));
}

#[test]
fn text_in_utf_16_is_named_as_the_cause() {
    let saved: Vec<u8> = format!("\u{feff}{REPORT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = Profile::from_json(saved, None).unwrap_err();
    assert!(error.message.contains("UTF-16"), "{error}");
}

#[test]
fn a_mistake_is_reported_with_its_place() {
    for (old, new, line, words) in [
        ("[256, 128, 64]", "[256, 128]", 7, "must have 3 values"),
        ("[256, 128, 64]", "[256, -1, 64]", 7, "must not be negative"),
        ("[256, 128, 64]", "[256, 1.5, 64]", 7, "must be a whole number"),
        ("\"shaderInt16\": true", "\"shaderInt16\": null", 5, "must be true or false"),
        ("\"shaderInt16\": true,", "\"shaderInt16\": true", 5, "expected"),
        ("\"shaderInt16\": true,", "\"shaderInt16\": true, // for the blur\n", 5, "it has a comment"),
        ("[256, 128, 64]", "[256, 128, 64,\n]", 8, "a comma follows the last value"),
        ("\"minTexelOffset\": -8", "\"maxSamplerLodBias\": \"NaN\"", 7, "must be a finite number"),
        ("1.1.0", "one", 22, "must be a version of Vulkan"),
        ("[\"base\"]", "[\"bass\"]", 22, "\"bass\", which the file does not define"),
        ("\"VP_old\": {", "\"VP_older\": {", 21, "choose \"VP_new\" or \"VP_older\""),
    ] {
        let error = Profile::from_json(PROFILES.replace(old, new), Some("VP_old")).unwrap_err();
        assert!(error.line == line && error.message.contains(words), "{new}: {error}");
    }
    assert!(Profile::from_json(PROFILES, None).unwrap_err().message.contains("has several"));
    assert!(Profile::from_json("{}", None).unwrap_err().message.contains("has neither"));
}

#[test]
fn size_and_depth_are_refused_quickly() {
    let many = PROFILES.replace("[\"base\"]", &format!("[{}\"base\"]", "\"base\", ".repeat(1000)));
    assert!(Profile::from_json(many, Some("VP_old")).unwrap_err().message.contains("more than 1000 blocks"));
    let extensions = String::from_iter((0..10_000).map(|number| format!("\"VK_NEW_{number}\": 1, ")));
    let long = PROFILES.replace("\"VK_KHR_spirv_1_4\": 1,", &extensions);
    assert!(Profile::from_json(long, Some("VP_old")).unwrap_err().message.contains("more than 10000 cooperative"));
    let large = PROFILES.to_owned() + &" ".repeat(8 << 20);
    assert!(Profile::from_json(large, Some("VP_old")).unwrap_err().message.contains("the limit is 8388608"));
    let deep = PROFILES.replace("[\"base\"]", &format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)));
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    assert!(small_stack.spawn(move || Profile::from_json(deep, Some("VP_old"))).unwrap().join().unwrap().is_err());
}

#[test]
fn any_edit_gives_a_profile_or_a_place_in_the_text() {
    const PIECES: [&str; 10] = ["", "0", "-1", "1e999", "null", "[]", "{}", "\"é\"", "[[]]", "18446744073709551616"];
    let mut random = fastrand::Rng::with_seed(1);
    let (mut read, mut refused) = (0, 0);
    for _ in 0..2000 {
        let (text, name) = if random.bool() { (PROFILES, Some("VP_new")) } else { (REPORT, None) };
        let colons: Vec<usize> = text.match_indices(": ").map(|(at, _)| at + 2).collect();
        let start = random.choice(colons).unwrap();
        let end = start + text[start..].find([',', '}']).unwrap();
        let edited = format!("{}{}{}", &text[..start], random.choice(PIECES).unwrap(), &text[end..]);
        match Profile::from_json(&edited, name) {
            Ok(_) => read += 1,
            Err(error) => {
                assert!((1..=edited.lines().count()).contains(&error.line), "{error} in {edited}");
                refused += 1;
            }
        }
    }
    assert!(read > 100 && refused > 100, "{read} read and {refused} refused");
}
