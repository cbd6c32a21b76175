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

/// Each conflict's rule, stage and other stage.
fn conflicts(modules: &[Module]) -> Vec<(&'static str, usize, Option<usize>)> {
    let summary = |it: &Conflict| (it.diagnostic.rule.name, it.stage, it.other.as_ref().map(|other| other.0));
    merge(modules, |result| result.err().map_or(Vec::new(), |conflicts| conflicts.0.iter().map(summary).collect()))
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
fn inputs_match_outputs_by_component() {
    let table = [
        (("vec4", "Location 1"), ("vec2", "Location 1,Component 2,Flat"), true),
        (("vec2", "Location 1"), ("vec3", "Location 1"), false),
        (("vec2", "Location 1"), ("vec2", "Location 0"), false),
        (("float", "Location 1"), ("int", "Location 1"), false),
        (("double", "Location 1"), ("vec2", "Location 1"), false),
        (("float", "Location 1"), ("float", "Location 1,PerPrimitiveEXT"), false),
        (("float", "Location 1"), ("vec4", "BuiltIn FragCoord"), true),
    ];
    for ((given, there), (taken, here), is_match) in table {
        let fragment = stage("Fragment", &[&variable("v", "Input", taken, here)]);
        let found = conflicts(&[fragment, stage("Vertex", &[&variable("v", "Output", given, there)])]);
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
