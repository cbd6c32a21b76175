//! Scripts that are malformed, saved in unusual ways, or past a limit.

use crate::{DOUBLE, RED, assert_breaks, assert_passes, run, run_with};
use spirvkit_amber::{TestOptions, Verdict, run_text};

#[test]
fn a_syntax_error_has_a_place_and_a_suggestion() {
    let cases = [
        ("BUFER a DATA_TYPE uint32 SIZE 1 FILL 0", ["test.amber:2:1", "did you mean `BUFFER`?"]),
        ("BUFFER a DATA_TYPE unit32 SIZE 1 FILL 0", ["test.amber:2:20", "did you mean `uint32`?"]),
        ("BUFFER counts DATA_TYPE uint8 DATA 1 END\nEXPECT cuonts IDX 0 EQ 1", [":3:8", "did you mean `counts`?"]),
        ("BUFFER a DATA_TYPE uint32 DATA 1 2.5 END", [":2:34", "expected an integer"]),
        ("BUFFER a DATA_TYPE vec2<float> DATA 1 2 3 END", ["3 values", "takes 2"]),
        ("SHADER compute s SPIRV-ASM\nOpCapability Shader", [":2:1", "has no `END`"]),
        ("DEVICE_FEATURE shaderFloat46", [":2:16", "did you mean `shaderFloat64`?"]),
    ];
    cases.iter().for_each(|(body, words)| assert_breaks(&run(body), "amber.syntax", words));
    let headless = run_text("old.amber", b"[test]\nclear", &TestOptions::default());
    assert_breaks(&headless, "amber.syntax", &["#!amber", "VkScript"]);
}

#[test]
fn a_mistake_in_assembly_is_shown_at_its_line_of_the_script() {
    let run = run(&DOUBLE.replace("OpIAdd", "OpIAd"));
    assert!(run.verdict == Verdict::Failed && run.report.to_string().contains("test.amber:26:8"), "{}", run.report);
}

#[test]
fn what_the_device_lacks_is_refused_by_name() {
    let cases = [
        ("DEVICE_FEATURE tessellationShader", "tessellationShader"),
        ("DEVICE_FEATURE meshShader", "meshShader"),
        ("DEVICE_FEATURE AccelerationStructureFeaturesKHR.accelerationStructure", "accelerationStructure"),
        ("DEVICE_FEATURE SubgroupSupportedStages.geometry", "geometry"),
        ("DEVICE_EXTENSION VK_KHR_ray_tracing_pipeline", "VK_KHR_ray_tracing_pipeline"),
        ("SHADER geometry s GLSL\nEND", "geometry"),
        ("SHADER compute s HLSL\nEND", "HLSL"),
    ];
    for (body, name) in cases {
        let run = run(body);
        assert_eq!(run.verdict, Verdict::Unsupported);
        assert!(run.report.findings[0].message.contains(name), "{}", run.report);
    }
}

#[test]
fn a_script_may_ask_for_any_extension_of_the_driver() {
    for name in ["VK_EXT_shader_atomic_float2", "VK_EXT_shader_viewport_index_layer", "VK_GOOGLE_user_type"] {
        assert_passes(&format!("DEVICE_EXTENSION {name}\n{DOUBLE}RUN doubling 3 1 1\nEXPECT words IDX 0 EQ 2 4 6"));
    }
}

#[test]
fn a_script_may_ask_for_any_feature_of_the_device() {
    let features: String = spirvkit_device::FEATURES.iter().map(|name| format!("DEVICE_FEATURE {name}\n")).collect();
    assert_passes(&format!("{features}{DOUBLE}RUN doubling 3 1 1\nEXPECT words IDX 0 EQ 2 4 6"));
}

#[test]
fn glsl_without_glslang_says_what_to_install() {
    let mut options = TestOptions::default();
    options.glslang = "no-such-glslang".into();
    let body = "SHADER compute s GLSL\n#version 450\nvoid main() {}\nEND\nPIPELINE compute p\nATTACH s\nEND";
    assert_breaks(&run_with(body, &options), "amber.compile", &["cannot run `no-such-glslang`", "install glslang"]);
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let script = format!("#!amber\n{DOUBLE}RUN doubling \\\n  4 1 1 # one too many\nEXPECT words IDX 0 EQ 2 4 7\n");
    let findings = |text: &str| {
        let findings = run_text("test.amber", text.as_bytes(), &TestOptions::default()).report.findings;
        findings.into_iter().map(|it| (it.message, it.site.and_then(|site| site.position))).collect::<Vec<_>>()
    };
    assert_eq!(findings(&script).len(), 3);
    let with_line_end = |end| script.replace('\n', end);
    for variant in [with_line_end("\r\n"), with_line_end("\r"), format!("\u{feff}{script}"), script.replace(' ', "\t")]
    {
        assert_eq!(findings(&variant), findings(&script));
    }
}

#[test]
fn sizes_past_the_limits_are_refused_before_anything_runs() {
    let bodies = [
        "BUFFER a DATA_TYPE vec4<double> SIZE 4000000000 FILL 0".to_owned(),
        "IMAGE a FORMAT R32G32B32A32_SFLOAT DIM_3D WIDTH 4000000000 HEIGHT 4000000000 DEPTH 4000000000".to_owned(),
        RED.replace("SIZE 4 2", "SIZE 100000 100000"),
        format!("{DOUBLE}REPEAT 4000000000\nRUN doubling 1 1 1\nEND"),
    ];
    bodies.iter().for_each(|body| assert_breaks(&run(body), "amber.limit", &["limit"]));
}

/// `count` copies of `text`, each with its number in place of any `@`.
fn numbered(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('@', &number.to_string())).collect()
}

#[test]
fn copies_of_structs_and_pipelines_count_against_the_limits() {
    let derived = |count| numbered(count, "DERIVE_PIPELINE copy@ FROM doubling\nEND\n");
    let array = format!("BIND BUFFER_ARRAY {}", "words ".repeat(1000));
    let large_struct = format!("STRUCT large\n{}END\n", "mat4x4<float> member\n".repeat(256));
    let attributes = numbered(513, "VERTEX_DATA picture LOCATION @\n");
    let cases = [
        (format!("{DOUBLE}{}", derived(4096)), "4097 pipelines"),
        (DOUBLE.replace("BIND BUFFER words", &array) + &derived(1000), "1001000 scalars of structs and descriptors"),
        (large_struct + &numbered(244, "STRUCT copy@\nlarge member\nEND\n"), "1003520 scalars of structs"),
        (RED.replace("ATTACH red", &attributes), "513 attributes"),
    ];
    cases.iter().for_each(|(body, words)| assert_breaks(&run(body), "amber.limit", &[words]));
}

#[test]
fn expectations_past_the_fiftieth_are_only_counted() {
    let run = run(&format!("BUFFER a DATA_TYPE uint8 DATA \"1\" END\n{}", "EXPECT a IDX 0 EQ 2\n".repeat(20_000)));
    assert_eq!((run.report.findings.len(), run.report.omitted), (50, 19_950));
}

#[test]
fn a_script_names_only_regular_files() {
    assert_breaks(&run("BUFFER a DATA_TYPE uint8 FILE BINARY ."), "amber.file", &["not a regular file"]);
}

#[test]
fn no_change_of_a_word_panics() {
    let script = format!(
        "{DOUBLE}{RED}RUN doubling 3 1 1\nCLEAR drawing\nRUN drawing DRAW_RECT POS 0 0 SIZE 2 2\n\
         EXPECT picture IDX 0 0 SIZE 2 2 EQ_RGB 255 0 0\nEXPECT words IDX 4 TOLERANCE 1 EQ 4 6\n"
    );
    let words: Vec<_> = script.split(' ').collect();
    let is_of_the_script = |index: &usize| !words[*index].contains(['%', '=']) && !words[*index].contains("Op");
    let places: Vec<_> = (0..words.len()).filter(is_of_the_script).collect();
    let strays = ["", "0", "-1", "4294967295", "1e40", "0x", "\"", "\\", "é", "END", "\n", "picture", "words"];
    let (mut random, mut options, mut passes) = (fastrand::Rng::with_seed(18), TestOptions::default(), 0);
    (options.max_bytes, options.shaders.limits.invocations) = (1 << 20, 1 << 12);
    for _ in 0..600 {
        let mut changed = words.clone();
        let [place, model] = [(); 2].map(|()| places[random.usize(..places.len())]);
        changed[place] = if random.bool() { words[model] } else { strays[random.usize(..strays.len())] };
        let run = run_with(&changed.join(" "), &options);
        assert_eq!(run.verdict == Verdict::Passed, run.report.is_valid(), "{}", run.report);
        passes += usize::from(run.verdict == Verdict::Passed);
    }
    assert!((1..300).contains(&passes), "{passes} changed scripts pass");
}
