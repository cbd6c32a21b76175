use crate::interfaces::stage;
use crate::{function, module, variable};
use spirvkit_core::Module;
use spirvkit_reflect::*;

/// A stage that loads from each of its variables, given as a storage class, a type and decorations.
fn using(model: &str, types: &str, variables: &[(&str, &str, &str)]) -> Module<'static> {
    let mut text = format!("OpEntryPoint {model} %main \"main\"\n{types}\n");
    let mut body = String::new();
    for (index, (storage, ty, decorations)) in variables.iter().enumerate() {
        text += &variable(&format!("v{index}"), storage, ty, decorations);
        body += &format!("%l{index} = OpLoad %{ty} %v{index}\n");
    }
    module(&(text + &function("main", &body)))
}

fn merge<T>(modules: &[Module], then: impl FnOnce(Result<Pipeline, Conflicts>) -> T) -> T {
    let reflections: Vec<_> = modules.iter().map(|module| module.reflect().unwrap()).collect();
    then(Pipeline::new(reflections.iter().flat_map(Reflection::stages)))
}

/// Each conflict's, or else each warning's, rule, stage and other stage.
fn conflicts(modules: &[Module]) -> Vec<(&'static str, usize, Option<usize>)> {
    let summary = |it: &StageConflict| (it.diagnostic.rule.name, it.stage, it.other.as_ref().map(|other| other.0));
    merge(modules, |result| result.map_or_else(|all| all.0, |pipeline| pipeline.warnings).iter().map(summary).collect())
}

#[test]
fn bindings_and_push_constants_merge() {
    let types = "%sampler = OpTypeSampler\n%samplers = OpTypeArray %sampler %three
        OpMemberDecorate %late 0 Offset 18\n%short = OpTypeInt 16 0\n%late = OpTypeStruct %short";
    let (slot, far) = ("DescriptorSet 0,Binding 4", "DescriptorSet 2,Binding 0");
    let modules = [
        using("Fragment", types, &[("UniformConstant", "samplers", slot), ("PushConstant", "late", "")]),
        using("Vertex", "", &[("UniformConstant", "image", slot), ("PushConstant", "block", "")]),
        using("Geometry", "", &[("Uniform", "block", far), ("PushConstant", "block", "")]),
    ];
    merge(&modules, |result| {
        let pipeline = result.unwrap();
        assert_eq!(pipeline.sets.iter().map(|set| set.set).collect::<Vec<_>>(), [0, 2]);
        let LayoutBinding { binding, kind, count, stages, .. } = pipeline.sets[0].bindings[0];
        assert_eq!((binding, kind, count, stages.0), (4, DescriptorKind::CombinedImageSampler, Some(3), 0x11));
        let ranges = pipeline.push_constants.iter().map(|range| (range.offset, range.size, range.stages.to_string()));
        assert_eq!(ranges.collect::<Vec<_>>(), [(0, 4, "VERTEX|GEOMETRY".to_owned()), (16, 4, "FRAGMENT".to_owned())]);
    });
}

#[test]
fn bindings_conflict_by_kind() {
    let slot = "DescriptorSet 0,Binding 0";
    let modules = [
        using("Vertex", "", &[("Uniform", "block", slot)]),
        using("Fragment", "", &[("StorageBuffer", "block", slot), ("Uniform", "block", "")]),
    ];
    assert_eq!(conflicts(&modules), [("pipeline.unbound", 1, None), ("pipeline.binding", 1, Some(0))]);
}

#[test]
fn inputs_match_outputs_by_type_and_component() {
    let table = [
        (("vec4", "Location 1"), ("vec2", "Location 1,Component 0,Flat"), true),
        (("vec4", "Location 1"), ("vec2", "Location 1,Component 2"), false),
        (("vec4", "Location 1"), ("float", "Location 1"), false),
        (("mat2", "Location 1"), ("mat2", "Location 1"), true),
        (("mat2", "Location 1"), ("pair", "Location 1"), false),
        (("pair", "Location 1"), ("pair", "Location 2"), false),
        (("pair", "Location 1"), ("vec2", "Location 2"), false),
        (("trio", "Location 1"), ("pair", "Location 1"), false),
        (("record", "Location 1"), ("twin", "Location 1"), true),
        (("record", "Location 1"), ("pair", "Location 1"), false),
        (("both", "Location 1"), ("both", "Location 1"), true),
        (("both", "Location 1"), ("vec2", "Location 2"), true),
        (("both", "Location 1"), ("first", "Location 1"), false),
        (("vec2", "Location 1"), ("first", "Location 1"), false),
        (("vec2", "Location 1"), ("vec3", "Location 1"), false),
        (("vec2", "Location 1"), ("vec2", "Location 0"), false),
        (("float", "Location 1"), ("int", "Location 1"), false),
        (("double", "Location 1"), ("vec2", "Location 1"), false),
        (("float", "Location 1"), ("float", "Location 1,PerPrimitiveEXT"), false),
        (("float", "Location 1"), ("vec4", "BuiltIn FragCoord"), true),
    ];
    let types = "%mat2 = OpTypeMatrix %vec2 2  %pair = OpTypeArray %vec2 %two  %trio = OpTypeArray %vec2 %three
        %record = OpTypeStruct %vec2 %vec2  %twin = OpTypeStruct %vec2 %vec2
        OpDecorate %both Block  %both = OpTypeStruct %vec2 %vec2  OpDecorate %first Block  %first = OpTypeStruct %vec2";
    for ((given, there), (taken, here), is_match) in table {
        let fragment = stage("Fragment", &[types, &variable("v", "Input", taken, here)]);
        let found = conflicts(&[fragment, stage("Vertex", &[types, &variable("v", "Output", given, there)])]);
        let expected = Vec::from_iter((!is_match).then_some(("pipeline.interface", 0, Some(1))));
        assert_eq!(found, expected, "{given} to {taken} at {here}");
    }
}

#[test]
fn each_stage_meets_only_the_one_before() {
    let vertex = || stage("Vertex", &[&variable("v", "Output", "vec2", "Location 0")]);
    let arrayed = ["%each = OpTypeArray %vec2 %three", &variable("v", "Input", "each", "Location 0")];
    let fragment = stage("Fragment", &[&variable("v", "Input", "vec2", "Location 0")]);
    assert_eq!(conflicts(&[vertex(), stage("Geometry", &arrayed), fragment]), [("pipeline.interface", 2, Some(1))]);

    assert_eq!(conflicts(&[vertex(), vertex()]), [("pipeline.stages", 1, Some(0))]);
    assert_eq!(conflicts(&[vertex(), stage("MeshEXT", &[])]), [("pipeline.stages", 1, Some(0))]);
    assert_eq!(conflicts(&[stage("Kernel", &[])]), [("pipeline.stages", 0, None)]);
    assert_eq!(conflicts(&[stage("MissKHR", &[]), stage("MissKHR", &[])]), []);
}

#[test]
fn a_stage_uses_what_its_entry_point_lists() {
    let listed = [
        variable("idle", "Uniform", "block", "DescriptorSet 1,Binding 2"),
        variable("pushed", "PushConstant", "block", ""),
    ];
    let module = stage("Fragment", &[&listed[0], &listed[1]]);
    assert_eq!(module.reflect().unwrap().entry_points()[0].bindings, []);
    merge(&[module], |result| {
        let pipeline = result.unwrap();
        let LayoutBinding { binding, stages, access, .. } = pipeline.sets[0].bindings[0];
        assert_eq!((pipeline.sets[0].set, binding, stages, access), (1, 2, StageFlags::FRAGMENT, Access::default()));
        assert_eq!((pipeline.push_constants[0].size, pipeline.push_constants[0].stages), (4, StageFlags::FRAGMENT));
    });
}

#[test]
fn two_outputs_do_not_feed_one_input() {
    let [low, high] = [("low", 0), ("high", 2)]
        .map(|(name, component)| variable(name, "Output", "vec2", &format!("Location 0,Component {component}")));
    let fragment = stage("Fragment", &[&variable("both", "Input", "vec4", "Location 0")]);
    assert_eq!(conflicts(&[stage("Vertex", &[&low, &high]), fragment]), [("pipeline.interface", 1, Some(0))]);
}

#[test]
fn tessellation_stages_come_in_pairs() {
    let stages = |models: &[&str]| conflicts(&Vec::from_iter(models.iter().map(|model| stage(model, &[]))));
    assert_eq!(stages(&["Vertex", "TessellationControl", "Fragment"]), [("pipeline.stages", 1, None)]);
    assert_eq!(stages(&["TessellationEvaluation", "Vertex"]), [("pipeline.stages", 0, None)]);
    assert_eq!(stages(&["TessellationEvaluation", "Vertex", "TessellationControl"]), []);
}

#[test]
fn a_passthrough_input_is_an_output_too() {
    let types = "%each = OpTypeArray %vec2 %three
        OpDecorate %mixed Block  OpMemberDecorate %mixed 1 PassthroughNV  %mixed = OpTypeStruct %float %vec2
        %blocks = OpTypeArray %mixed %three";
    for (ty, decorations, is_passed) in
        [("each", "Location 1,PassthroughNV", true), ("each", "Location 1", false), ("blocks", "Location 0", true)]
    {
        let geometry = stage("Geometry", &[types, &variable("v", "Input", ty, decorations)]);
        let fragment = stage("Fragment", &[&variable("v", "Input", "vec2", "Location 1")]);
        assert_eq!(conflicts(&[geometry, fragment]).is_empty(), is_passed, "{ty} {decorations}");
    }
}

#[test]
fn a_task_shader_sends_all_that_its_mesh_shader_takes() {
    let types =
        "%pair = OpTypeArray %uint %two  %short = OpTypeStruct %vec4 %uint  %long = OpTypeStruct %vec4 %uint %bool";
    let with = |model, ty| using(model, types, &[("TaskPayloadWorkgroupEXT", ty, "")]);
    let (error, warning) = ([("pipeline.task-payload", 1, Some(0))], [("pipeline.payload", 1, Some(0))]);
    assert_eq!(conflicts(&[with("TaskEXT", "pair"), with("MeshEXT", "pair")]), []);
    assert_eq!(conflicts(&[with("TaskEXT", "uint"), with("MeshEXT", "pair")]), error);
    assert_eq!(conflicts(&[with("TaskEXT", "short"), with("MeshEXT", "long")]), error);
    assert_eq!(conflicts(&[stage("TaskEXT", &[]), with("MeshEXT", "uint")]), error);
    assert_eq!(conflicts(&[with("TaskEXT", "vec4"), with("MeshEXT", "pair")]), warning);
    assert_eq!(conflicts(&[with("TaskEXT", "uint"), stage("MeshEXT", &[])]), []);
    assert_eq!(conflicts(&[with("MeshEXT", "uint")]), [("pipeline.payload", 0, None)]);
    let older = |model, storage, ty| stage(model, &[types, &variable("v", storage, ty, "PerTaskNV")]);
    assert_eq!(conflicts(&[older("TaskNV", "Output", "uint"), older("MeshNV", "Input", "pair")]), error);
}

#[test]
fn a_ray_payload_that_no_stage_sends_is_a_warning() {
    let types = "%wrapped = OpTypeStruct %vec3";
    for (outgoing, incoming, model) in [
        ("RayPayloadKHR", "IncomingRayPayloadKHR", "MissKHR"),
        ("CallableDataKHR", "IncomingCallableDataKHR", "CallableKHR"),
    ] {
        for (ty, is_sent) in [("vec3", true), ("wrapped", true), ("bool", true), ("vec4", false)] {
            let sender = using("RayGenerationKHR", "", &[(outgoing, "vec3", ""), (outgoing, "bool", "")]);
            let expected = Vec::from_iter((!is_sent).then_some(("pipeline.payload", 1, Some(0))));
            assert_eq!(conflicts(&[sender, using(model, types, &[(incoming, ty, "")])]), expected, "{incoming} {ty}");
        }
    }
}

#[test]
fn a_shared_block_that_is_laid_out_differently_is_a_warning() {
    let block = |members: &[(&str, &str, u32)]| {
        let mut text = "OpDecorate %tight ArrayStride 4  %tight = OpTypeArray %float %two
            OpDecorate %longer ArrayStride 4  %longer = OpTypeArray %float %three
            OpDecorate %loose ArrayStride 16  %loose = OpTypeArray %float %two  OpDecorate %b Block
            OpMemberDecorate %wrapper 0 Offset 4  %wrapper = OpTypeStruct %vec2\n"
            .to_owned();
        for (index, (name, _, offset)) in members.iter().enumerate() {
            text += &format!("OpMemberName %b {index} \"{name}\"  OpMemberDecorate %b {index} Offset {offset}\n");
        }
        members.iter().fold(text + "%b = OpTypeStruct", |text, (_, ty, _)| format!("{text} %{ty}"))
    };
    let first = block(&[("a", "vec2", 0), ("b", "vec2", 8), ("c", "tight", 16)]);
    for (second, is_alike) in [
        (&[("a", "vec2", 0)][..], true),
        (&[("renamed", "vec2", 8), ("c", "longer", 16), ("later", "int", 64)], true),
        (&[("wrapped", "wrapper", 4)], true),
        (&[("wrapped", "wrapper", 0)], false),
        (&[("x", "vec4", 0)], false),
        (&[("x", "float", 12)], false),
        (&[("b", "vec2", 0), ("a", "vec2", 8)], false),
        (&[("c", "loose", 16)], false),
    ] {
        for variable in [("Uniform", "b", "DescriptorSet 0,Binding 0"), ("PushConstant", "b", "")] {
            let found =
                conflicts(&[using("Vertex", &first, &[variable]), using("Fragment", &block(second), &[variable])]);
            assert_eq!(found, Vec::from_iter((!is_alike).then_some(("pipeline.block", 1, Some(0)))), "{second:?}");
        }
    }
}
