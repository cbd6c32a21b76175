//! What modules need of any device.

use spirvkit_core::Module;
use spirvkit_core::specialization::{SpecValues, Specialization};
use spirvkit_profile::{ApiVersion, Enable, Need, Profile, Property, Requirements};

/// A compute shader for this version of SPIR-V, with more lines in its first sections and among its types.
fn shader(version: &str, head: &str, decorations: &str, types: &str) -> Module<'static> {
    let text = format!(
        "; Version: {version}\nOpCapability Shader\n{head}\nOpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1\n{decorations}
         %void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n{types}
         %main = OpFunction %void None %action\n%start = OpLabel\nOpReturn\nOpFunctionEnd"
    );
    let mut words = spirvkit_text::assemble(text, &Default::default()).unwrap();
    words[1] = 0x1_0000 | version[2..].parse::<u32>().unwrap() << 8;
    Module::from_words(words).unwrap()
}

/// The requests that a device might not meet, in words.
fn asked(modules: &[&Module<'_>]) -> Vec<String> {
    let constants: Vec<_> = modules.iter().map(|module| Specialization::defaults(module)).collect();
    let needs = Requirements::of(&constants);
    // A device with exactly what is asked for runs them all.
    let mut device = Profile::new("least", needs.api_version);
    for request in &needs.requests {
        match request.need {
            Need::One(Enable::Extension(extension)) => device.add_extension(extension),
            Need::One(Enable::Feature(feature)) => device.add_feature(feature),
            Need::AtLeast(limit, value) | Need::AtMost(limit, value) => device.set(limit, value),
            _ => {}
        }
    }
    constants.iter().for_each(|constants| assert_eq!(device.unmet(constants), []));
    let beyond = needs.requests.iter().filter(|request| !request.is_guaranteed(needs.api_version));
    beyond.map(|request| request.need.to_string()).collect()
}

#[test]
fn a_plain_shader_needs_nothing() {
    assert_eq!(asked(&[&shader("1.0", "", "", "")]), [""; 0]);
}

#[test]
fn a_feature_brings_its_extension_until_a_stage_needs_the_version_that_has_it() {
    let bytes = shader("1.0", "OpCapability Int8", "", "");
    assert_eq!(asked(&[&bytes]), ["the extension `VK_KHR_shader_float16_int8`", "the feature `shaderInt8`"]);
    assert_eq!(asked(&[&bytes, &shader("1.5", "", "", "")]), ["Vulkan 1.2", "the feature `shaderInt8`"]);
}

#[test]
fn a_block_asks_for_the_layout_that_it_needs() {
    let with_stride = |stride| {
        let decorations = format!(
            "OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0\nOpDecorate %Array ArrayStride {stride}
             OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0"
        );
        let types = "%two = OpConstant %uint 2\n%pair = OpTypeVector %uint 2\n%Array = OpTypeArray %pair %two
             %Block = OpTypeStruct %Array\n%to_block = OpTypePointer Uniform %Block
             %buffer = OpVariable %to_block Uniform";
        asked(&[&shader("1.5", "", &decorations, types)])
    };
    assert_eq!(with_stride(16), ["Vulkan 1.2"]);
    assert_eq!(with_stride(8), ["Vulkan 1.2", "the feature `uniformBufferStandardLayout`"]);
    assert_eq!(with_stride(12), ["Vulkan 1.2", "the feature `scalarBlockLayout`"]);
}

#[test]
fn a_limit_is_the_largest_that_any_module_needs_after_specialisation() {
    let types = "%one = OpConstant %uint 1\n%width = OpSpecConstant %uint 8\n%triple = OpTypeVector %uint 3
         %size = OpSpecConstantComposite %triple %width %one %one";
    let module = shader("1.0", "", "OpDecorate %width SpecId 0\nOpDecorate %size BuiltIn WorkgroupSize", types);
    let wide = Specialization::new(&module, &SpecValues::new().with(0, 512u32)).unwrap();
    let needs = Requirements::of([&Specialization::defaults(&module), &wide]);
    let wanted = Need::AtLeast(Property::maxComputeWorkGroupInvocations, 512);
    let request = needs.requests.iter().find(|request| request.need == wanted).unwrap();
    assert_eq!((request.module, &*request.reason), (1, "the workgroup of 512 by 1 by 1 in \"main\""));
    assert!(!request.is_guaranteed(ApiVersion::V1_4));
}
