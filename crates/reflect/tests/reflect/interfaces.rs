use crate::{function, module, variable};
use spirvkit_core::Module;
use spirvkit_core::grammar::{BuiltIn, ExecutionMode};
use spirvkit_reflect::*;

/// An entry point that lists every variable of `declarations`.
pub(crate) fn stage(model: &str, declarations: &[&str]) -> Module<'static> {
    let declarations = declarations.join("\n");
    let listed = declarations.lines().filter_map(|line| Some(line.split_once(" = OpVariable")?.0)).collect::<Vec<_>>();
    module(&format!("OpEntryPoint {model} %main \"main\" {}\n{declarations}{}", listed.join(" "), function("main", "")))
}

/// Each slot as "location.component count type @first scalar" and its interpolation.
fn slots(variables: &[InterfaceVariable]) -> Vec<String> {
    let describe = |slot: &InterfaceSlot| {
        let InterfaceSlot { location, component, count, scalar, first_scalar, .. } = slot;
        let head = format!("{location}.{component} {count} {scalar} @{first_scalar}");
        slot.interpolation.names().fold(head, |text, name| text + " " + name)
    };
    variables.iter().flat_map(|variable| &variable.slots).map(describe).collect()
}

#[test]
fn vertex_inputs_flatten_with_their_formats() {
    let module = stage(
        "Vertex",
        &[
            "%dvec3 = OpTypeVector %double 3\n%mat2x3 = OpTypeMatrix %vec3 2\n%pair = OpTypeArray %int %two",
            &variable("wide", "Input", "dvec3", "Location 0"),
            &variable("matrix", "Input", "mat2x3", "Location 2"),
            &variable("low", "Input", "int", "Location 4"),
            &variable("high", "Input", "pair", "Location 4,Component 2"),
        ],
    );
    let reflection = module.reflect().unwrap();
    assert_eq!(
        slots(&reflection.entry_points()[0].inputs),
        [
            "0.0 2 f64 @0",
            "1.0 1 f64 @2",
            "2.0 3 f32 @0",
            "3.0 3 f32 @3",
            "4.0 1 i32 @0",
            "4.2 1 i32 @0",
            "5.2 1 i32 @1"
        ]
    );
    let attributes = Pipeline::new(reflection.stages()).unwrap().vertex_attributes;
    let attributes = attributes.iter().map(|it| format!("{} {} {}", it.location, it.format, it.format.as_raw()));
    assert_eq!(
        attributes.collect::<Vec<_>>(),
        [
            "0 R64G64B64_SFLOAT 118",
            "2 R32G32B32_SFLOAT 106",
            "3 R32G32B32_SFLOAT 106",
            "4 R32G32B32_SINT 105",
            "5 R32G32B32_SINT 105",
        ]
    );
}

#[test]
fn block_members_inherit_locations_and_interpolation() {
    let module = stage(
        "Fragment",
        &[
            "OpDecorate %io Block
             OpMemberName %io 1 \"nested\"
             OpMemberDecorate %inner 1 Flat
             OpMemberDecorate %io 2 Location 9
             OpMemberDecorate %io 2 Component 1
             OpDecorate %group NoPerspective
             %group = OpDecorationGroup
             OpGroupMemberDecorate %group %io 3
             %inner = OpTypeStruct %vec2 %int
             %io = OpTypeStruct %vec4 %inner %float %vec3",
            &variable("v", "Input", "io", "Location 2,Centroid"),
        ],
    );
    let reflection = module.reflect().unwrap();
    let inputs = &reflection.entry_points()[0].inputs;
    assert_eq!(inputs.iter().map(|input| input.location.unwrap()).collect::<Vec<_>>(), [2, 3, 9, 10]);
    assert!(inputs[1].name == "nested" && inputs[1].variable_name == "v" && inputs[1].member == Some(1));
    assert_eq!(
        slots(inputs),
        [
            "2.0 4 f32 @0 centroid",
            "3.0 2 f32 @4 centroid",
            "4.0 1 i32 @6 flat centroid",
            "9.1 1 f32 @7 centroid",
            "10.0 3 f32 @8 no_perspective centroid",
        ]
    );
}

#[test]
fn an_array_of_blocks_takes_locations_for_each() {
    let types = "OpDecorate %io Block\n%io = OpTypeStruct %vec2 %int\n%ios = OpTypeArray %io %two";
    let module = stage("Vertex", &[types, &variable("v", "Output", "ios", "Location 1")]);
    let reflection = module.reflect().unwrap();
    assert_eq!(
        slots(&reflection.entry_points()[0].outputs),
        ["1.0 2 f32 @0", "3.0 2 f32 @3", "2.0 1 i32 @2", "4.0 1 i32 @5"]
    );
}

#[test]
fn per_vertex_arrays_take_no_locations() {
    let module = stage(
        "TessellationControl",
        &[
            "OpExecutionMode %main OutputVertices 3
             OpExecutionMode %main SpacingFractionalOdd
             OpExecutionMode %main VertexOrderCw
             OpExecutionMode %main Quads
             OpDecorate %vertex Block
             OpMemberDecorate %vertex 0 BuiltIn Position
             OpMemberDecorate %vertex 1 BuiltIn ClipDistance
             %floats = OpTypeArray %float %two
             %vertex = OpTypeStruct %vec4 %floats
             %vertices = OpTypeArray %vertex %three
             %colours = OpTypeArray %vec3 %three",
            &variable("built_ins", "Output", "vertices", ""),
            &variable("colour", "Output", "colours", "Location 0"),
            &variable("weights", "Output", "floats", "Location 1,Patch"),
            &variable("levels", "Output", "floats", "BuiltIn TessLevelInner"),
        ],
    );
    let reflection = module.reflect().unwrap();
    let entry = &reflection.entry_points()[0];
    assert_eq!(slots(&entry.outputs), ["0.0 3 f32 @0", "1.0 1 f32 @0 patch", "2.0 1 f32 @1 patch"]);
    let shape = |builtin| entry.output(builtin).map(|it| (it.first_scalar, it.scalars, it.per_vertex, it.location));
    assert_eq!(shape(BuiltIn::ClipDistance), Some((4, 2, Some(Length::Fixed(3)), None)));
    assert_eq!(shape(BuiltIn::TessLevelInner), Some((0, 2, None, None)));

    let modes = &entry.modes;
    assert_eq!((modes.spacing(), modes.vertex_order()), (Some(Spacing::FractionalOdd), Some(VertexOrder::Clockwise)));
    assert_eq!((modes.input_primitive(), modes.output_vertices()), (Some(InputPrimitive::Quads), Some(3)));
    assert_eq!((modes.point_mode(), modes.origin(), entry.workgroup_size), (false, None, None));
}

#[test]
fn fragment_and_mesh_modes_are_typed() {
    let modes = ["OriginUpperLeft", "DepthReplacing", "DepthLess"].map(|mode| format!("OpExecutionMode %main {mode}"));
    let module = stage("Fragment", &[&modes.join("\n")]);
    let modes = module.reflect().unwrap().entry_points()[0].modes.clone();
    assert_eq!((modes.origin(), modes.depth_bound()), (Some(Origin::UpperLeft), Some(DepthBound::Less)));
    assert!(modes.depth_replacing() && !modes.early_fragment_tests());

    let module = stage(
        "MeshEXT",
        &["OpExecutionMode %main OutputTrianglesEXT
           OpExecutionMode %main OutputPrimitivesEXT 126
           OpExecutionModeId %main LocalSizeId %width %one %one
           OpDecorate %width SpecId 7
           %width = OpSpecConstant %uint 32"],
    );
    let reflection = module.reflect().unwrap();
    let EntryPoint { modes, workgroup_size, workgroup_size_spec_ids, .. } = &reflection.entry_points()[0];
    assert_eq!((modes.output_primitive(), modes.output_primitives()), (Some(OutputPrimitive::Triangles), Some(126)));
    assert_eq!(modes.get(ExecutionMode::LocalSizeId).unwrap().to_string(), "LocalSizeId 32 1 1");
    assert_eq!((*workgroup_size, *workgroup_size_spec_ids), (Some([32, 1, 1]), [Some(7), None, None]));
}

#[test]
fn the_indices_of_a_whole_mesh_are_not_per_vertex() {
    let indices = variable("v", "Output", "indices", "BuiltIn PrimitiveIndicesNV");
    let module = stage("MeshNV", &["%indices = OpTypeArray %uint %three", &indices]);
    let reflection = module.reflect().unwrap();
    let output = &reflection.entry_points()[0].outputs[0];
    assert_eq!((output.per_vertex, output.scalars), (None, 3));
}
