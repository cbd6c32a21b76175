//! What checked mode finds in draws, and the draws that are refused.

use crate::{Pick, Scene, cover, module, target};
use spirvkit_core::{Module, Severity};
use spirvkit_device::state::DrawState;
use spirvkit_device::{
    Buffer, Device, DeviceError, Draw, DrawCall, IndexBuffer, IndexType, Outcome, Pipeline, ShaderModule, Targets,
};
use spirvkit_exec::{CompareOp, Options, TexelFormat};

/// Asserts that the only incident breaks `rule`, and has each of `words`.
#[track_caller]
fn assert_finds(outcome: Result<Outcome, DeviceError>, rule: &str, words: &[&str]) {
    let incidents = outcome.unwrap().incidents;
    assert_eq!(incidents.iter().map(|it| it.diagnostic.rule.name).collect::<Vec<_>>(), [rule], "{incidents:?}");
    let text = incidents[0].to_string();
    words.iter().for_each(|word| assert!(text.contains(word), "no `{word}` in: {text}"));
}

#[test]
fn a_fetch_out_of_bounds_is_a_fault_or_with_robustness_a_warning() {
    let mut scene = Scene::new([2, 2], 1, Pick::Flat);
    scene.state.attributes[1].offset = 20;
    let outcome = |scene: &Scene| scene.try_calls(&cover(0.0, [1.0; 4]), &[DrawCall::of(3)]);
    let words =
        ["vertex 2 fetches \"value\" from bytes 84 to 100 of vertex buffer 0, which has 96", "pipeline \"scene\""];
    assert_finds(outcome(&scene), "run.out-of-bounds", &words);
    scene.options.robust = true;
    assert_eq!(outcome(&scene).unwrap().into_result().unwrap().incidents[0].diagnostic.severity, Severity::Warning);
    scene.options.checked = false;
    assert!(outcome(&scene).unwrap().incidents.is_empty());

    let mut scene = Scene::new([2, 2], 1, Pick::Flat);
    scene.indices = Some(IndexBuffer { range: Buffer::with_data(&[1u32, 2]).unwrap().whole(), ty: IndexType::U32 });
    assert_finds(outcome(&scene), "run.out-of-bounds", &["index 2 of a buffer of 2 indices"]);
    assert_eq!(scene.digits(), "11 11");
}

#[test]
fn an_undefined_output_of_a_vertex_is_a_fault_only_where_it_reaches_a_target() {
    let mut scene = Scene::new([4, 4], 1, Pick::WrittenOnTheLeft);
    scene.draw(&[scene.at(0.0, 0.0, [0.0; 4]), scene.at(0.0, 4.0, [0.0; 4]), scene.at(1.9, 0.0, [0.0; 4])]);
    let outcome = scene.try_calls(&cover(0.0, [0.0; 4]), &[DrawCall::of(3)]);
    assert_finds(outcome, "run.undefined-value", &["pixel (0, 0)", "\"colour\"", "\"on_the_left\"", "vertex shader"]);

    scene.targets.depth = Some(target(TexelFormat::D16Unorm, scene.size, 1));
    scene.state.depth_test = Some(CompareOp::Less);
    assert_eq!(scene.draw(&cover(0.5, [0.0; 4])), 0);
    (scene.state.depth_test, scene.targets.colours) = (None, vec![]);
    assert_eq!(scene.draw(&cover(0.5, [0.0; 4])), 16);
}

#[test]
fn an_input_that_the_vertex_shader_lacks_is_undefined() {
    let mut scene = Scene::new([1, 1], 1, Pick::Linear);
    scene.shaders[0] = "distances.vert";
    assert_finds(scene.try_calls(&cover(0.0, [0.0; 4]), &[DrawCall::of(3)]), "run.undefined-value", &["\"linear\""]);
}

#[test]
fn fragments_of_one_pixel_race_unless_they_are_atomic_or_interlocked() {
    let (words, twice) = (Buffer::new(4 * 64).unwrap(), [cover(0.0, [0.0; 4]); 2].concat());
    words.name().set("ids");
    let with_words = |pick| {
        let mut scene = Scene::new([8, 8], 1, pick);
        scene.set.write(1, 0, &words);
        scene
    };
    assert_eq!(with_words(Pick::Count).draw(&twice), 128);
    assert_eq!(words.to_vec::<u32>()[0], 128);

    let mut scene = with_words(Pick::StorePrimitive);
    scene.draw(&twice[..3]);
    let expected = ["pixel (0, 0) of primitive 1", "pixel (0, 0) of primitive 0", "binding 0.1 is \"ids\""];
    assert_finds(scene.try_calls(&twice, &[DrawCall::of(6)]), "run.data-race", &expected);

    words.write(0, &[0u32; 64]).unwrap();
    scene.shaders[1] = "interlock.frag";
    scene.draw(&twice.repeat(2));
    assert_eq!(words.to_vec::<u32>(), [1234; 64]);

    // An interlock does not order different pixels, and in a wider picture those share words.
    let mut scene = Scene::new([10, 2], 1, Pick::One);
    scene.shaders[1] = "interlock.frag";
    scene.set.write(1, 0, &words);
    let incidents = scene.try_calls(&twice, &[DrawCall::of(3)]).unwrap().incidents;
    assert!(incidents[0].to_string().contains("pixel (8, 0)"), "{incidents:?}");
}

#[test]
fn draws_that_cannot_be_are_refused_by_name() {
    let refusal = |change: fn(&mut Scene), calls: &[DrawCall]| {
        let mut scene = Scene::new([2, 2], 1, Pick::Smooth);
        change(&mut scene);
        scene.try_calls(&cover(0.0, [0.0; 4]), calls).unwrap_err().to_string()
    };
    let one = &[DrawCall::of(3)];
    assert!(refusal(|it| it.state.attributes.truncate(1), one).contains("reads location 1, which no attribute has"));
    assert!(refusal(|it| it.targets.depth = Some(target(TexelFormat::D16Unorm, [2, 2], 4)), one).contains("samples"));
    assert!(
        refusal(|it| it.targets.depth = it.targets.colours[0].clone(), one).contains("depth target has the format")
    );
    assert!(refusal(|it| it.targets.layers = 2, one).contains("2 layers"));
    assert!(refusal(|it| it.state.viewport.size[0] = f32::NAN, one).contains("viewport"));
    assert!(refusal(|_| {}, &[DrawCall { instances: u32::MAX, ..DrawCall::of(3) }]).contains("the limit"));
    let twice =
        |it: &mut Scene| (it.shaders[1], it.targets.colours) = ("discard.frag", vec![it.targets.colours[0].clone(); 2]);
    assert!(refusal(twice, one).contains("a target overlaps another"));

    let text = r#"OpCapability Geometry
        OpMemoryModel Logical GLSL450
        OpEntryPoint Geometry %main "main"
        OpExecutionMode %main InputPoints
        OpExecutionMode %main OutputPoints
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %main = OpFunction %void None %action
        %start = OpLabel
        OpReturn
        OpFunctionEnd"#;
    let geometry =
        ShaderModule::from(Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap()).unwrap());
    let options = Options::default();
    assert!(Pipeline::graphics((&geometry, &options), None).unwrap_err().to_string().contains("`Geometry`"));
    assert!(Pipeline::compute(&module("plain.vert"), &options).unwrap_err().to_string().contains("`Vertex`"));
}

#[test]
fn a_vertex_has_at_most_eight_clip_distances() {
    let draw_with = |count: u32| {
        let text = format!(
            r#"OpCapability Shader
            OpCapability ClipDistance
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main" %distances
            OpDecorate %distances BuiltIn ClipDistance
            %void = OpTypeVoid
            %action = OpTypeFunction %void
            %float = OpTypeFloat 32
            %uint = OpTypeInt 32 0
            %count = OpConstant %uint {count}
            %Distances = OpTypeArray %float %count
            %to_distances = OpTypePointer Output %Distances
            %zeros = OpConstantNull %Distances
            %distances = OpVariable %to_distances Output
            %main = OpFunction %void None %action
            %start = OpLabel
            OpStore %distances %zeros
            OpReturn
            OpFunctionEnd"#
        );
        let module = Module::from_words(spirvkit_text::assemble(&text, &Default::default()).unwrap()).unwrap();
        let pipeline = Pipeline::graphics((&module.into(), &Options::fast()), None).unwrap();
        let (state, targets) = (DrawState::covering([1, 1]), Targets::new([1, 1]));
        Device::new().draw(&Draw::new(&pipeline, &state, &targets), &[DrawCall::of(3)])
    };
    assert!(draw_with(8).unwrap().incidents.is_empty());
    assert!(draw_with(9).unwrap_err().to_string().contains("at most 8 distances"));
}
