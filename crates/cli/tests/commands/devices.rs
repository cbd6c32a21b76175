//! `validate --device`, the requirements that `reflect` reports, and `explain` on VUIDs.

use crate::{Folder, checked_in};
use serde_json::{Value, json};

/// A compute shader whose workgroup is as wide as the specialisation constant 0, with `head` among its capabilities.
fn shader(head: &str) -> String {
    format!(
        "; SPIR-V\n; Version: 1.0\nOpCapability Shader\n{head}\nOpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"\nOpDecorate %width SpecId 0\nOpDecorate %size BuiltIn WorkgroupSize
         %void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%triple = OpTypeVector %uint 3
         %one = OpConstant %uint 1\n%width = OpSpecConstant %uint 8
         %size = OpSpecConstantComposite %triple %width %one %one
         %main = OpFunction %void None %action\n%start = OpLabel\nOpReturn\nOpFunctionEnd"
    )
}

/// A folder with the example device as `small.json`, and a file of the two profiles `VP_big` and `VP_bare`.
fn devices() -> Folder {
    let two = json!({
        "capabilities": {"big": {
            "extensions": {"VK_NEW_extension": 1},
            "features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": true}},
        }},
        "profiles": {
            "VP_big": {"api-version": "1.3.0", "capabilities": ["big"]},
            "VP_bare": {"api-version": "1.0.0", "capabilities": []},
        },
    });
    let folder = Folder::new();
    folder.write("small.json", checked_in("examples/small-device.json")).write("two.json", two.to_string());
    folder
}

#[test]
fn a_fleet_gets_an_error_for_each_device_that_falls_short() {
    let folder = devices();
    folder.write("doubles.spvasm", shader("OpCapability Float64"));
    folder.run("validate --device two.json:VP_big doubles.spvasm").ends(0, &[]);
    let fleet = "validate --device two.json:VP_big --device small.json --device two.json:VP_bare doubles.spvasm";
    let shown = ["`shaderFloat64`", "\"VP_EXAMPLE_small\" lacks it", "\"VP_bare\" lacks it", "doubles.spvasm:4:"];
    assert!(!folder.run(fleet).ends(1, &shown).stderr.contains("VP_big"));
}

#[test]
fn constants_are_specialised_before_limits_are_compared() {
    let folder = devices();
    folder.write("wide.spvasm", shader(""));
    folder.run("validate --device small.json --spec 0=32 wide.spvasm").ends(0, &[]);
    let shown = ["`maxComputeWorkGroupInvocations` to be at least 33, but it is 32", "06432"];
    folder.run("validate --device small.json --spec 0=33 wide.spvasm").ends(1, &shown);
    folder.run("validate --device small.json --spec 7=1 wide.spvasm").ends(2, &["7"]);
}

#[test]
fn the_version_is_the_devices_or_an_older_one_that_is_asked_for() {
    let folder = devices();
    folder.write("new.spvasm", shader("").replace("Version: 1.0", "Version: 1.5")).run("as new.spvasm").ends(0, &[]);
    folder.run("validate --device two.json:VP_big out.spv").ends(0, &[]);
    folder.run("validate --device two.json:VP_bare out.spv").ends(1, &["1.5", "\"VP_bare\""]);
    folder.run("validate --device two.json:VP_big --target-env vulkan1.1 out.spv").ends(1, &["1.5"]);
    folder.run("validate --device two.json:VP_big --target-env opencl2.2 out.spv").ends(2, &["for Vulkan"]);
}

#[test]
fn what_the_registry_lacks_is_refused_unless_the_device_is_newer() {
    let folder = devices();
    folder.write("extension.spvasm", shader("OpExtension \"SPV_NEW_extension\""));
    folder.run("validate --device small.json extension.spvasm").ends(1, &["device.extension", "08741"]);
    folder.run("validate --device two.json:VP_big extension.spvasm").ends(0, &["warning[device.undecided]"]);
    let head = "OpCapability SubgroupShuffleINTEL\nOpExtension \"SPV_INTEL_subgroups\"";
    folder.write("capability.spvasm", shader(head));
    folder.run("validate --device two.json:VP_big capability.spvasm").ends(1, &["device.capability", "08739"]);
}

#[test]
fn built_ins_that_pass_the_limit_on_components_get_a_warning() {
    let folder = devices();
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %position %last
        OpDecorate %position BuiltIn Position\nOpDecorate %last Location 15
        %void = OpTypeVoid\n%action = OpTypeFunction %void\n%float = OpTypeFloat 32\n%vec4 = OpTypeVector %float 4
        %to_vec4 = OpTypePointer Output %vec4\n%position = OpVariable %to_vec4 Output
        %last = OpVariable %to_vec4 Output
        %main = OpFunction %void None %action\n%start = OpLabel\nOpReturn\nOpFunctionEnd";
    let validate = |location| folder.pipe("validate --device small.json", text.replace("Location 15", location));
    assert!(!validate("Location 14").ends(0, &[]).stderr.contains("warning["));
    validate("Location 15").ends(0, &["warning[device.builtin-components]"]);
    validate("Location 16").ends(1, &["`maxVertexOutputComponents`"]);
}

#[test]
fn a_bad_profile_is_a_mistake_in_the_call() {
    let folder = devices();
    folder.write("a.spvasm", shader("")).write("cut.json", "{\n  \"profiles\": {");
    folder.run("validate --device cut.json a.spvasm").ends(2, &["cut.json:2:"]);
    folder.run("validate --device two.json a.spvasm").ends(2, &["\"VP_bare\" or \"VP_big\"", "FILE:NAME"]);
    folder.run("validate --device none.json a.spvasm").ends(2, &["none.json"]);
}

#[test]
fn reflection_lists_what_a_module_and_a_pipeline_need() {
    let folder = Folder::new();
    folder.write("doubles.spvasm", shader("OpCapability Float64"));
    let table = folder.run("reflect --spec 0=512 doubles.spvasm");
    for words in ["needs Vulkan 1.0", "shaderFloat64", "the capability `Float64`", "at least 512"] {
        assert!(table.text().contains(words), "no `{words}` in:\n{}", table.text());
    }
    folder.write("blur.spv", checked_in("examples/blur.frag.spv"));
    let output: Value =
        serde_json::from_slice(&folder.run("reflect --format json blur.spv doubles.spvasm").stdout).unwrap();
    assert_eq!(output["modules"][1]["requirements"]["vulkan"], "1.0");
    let requests = output["requirements"]["requests"].as_array().unwrap();
    let doubles = requests.iter().find(|request| request["name"] == "shaderFloat64").unwrap();
    let fields = ["kind", "structure", "module", "instruction"].map(|key| doubles[key].clone());
    assert_eq!(json!(fields), json!(["feature", "VkPhysicalDeviceFeatures", 1, 1]));
}

#[test]
fn explain_says_how_a_vuid_is_checked_or_why_it_is_not() {
    for (vuid, words) in [
        ("VUID-StandaloneSpirv-XfbBuffer-04696", "feedback.overlap"),
        ("6432", "validate --device"),
        ("8743", "the pipeline's state"),
        ("6315", "`run.misaligned`"),
        ("10713", "not written"),
    ] {
        let run = Folder::new().run(&format!("explain {vuid}"));
        assert!(run.ends(0, &[]).text().contains(words), "{}", run.text());
    }
}
