use crate::{Shader, assert_body, load, named, names, valid_text};
use spirvkit_core::Section;
use spirvkit_core::grammar::{Decoration, Op};
use spirvkit_core::specialization::SpecValues;
use spirvkit_graph::{Error, Graph};
use spirvkit_opt::passes::{self, BindingMove, Preserve};

const BUFFERS: Shader<'static> = Shader {
    requirements: "",
    interface: "%first %second",
    annotations: "OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %set DescriptorSet 0  %set = OpDecorationGroup  OpGroupDecorate %set %first %second
        OpDecorate %first Binding 0  OpDecorate %second Binding 1",
    globals: "%block = OpTypeStruct %uint  %to_block = OpTypePointer StorageBuffer %block
        %to_field = OpTypePointer StorageBuffer %uint  %to_local = OpTypePointer Function %uint
        %first = OpVariable %to_block StorageBuffer  %second = OpVariable %to_block StorageBuffer",
    body: "",
    functions: "",
};

const DEBUG_INFO: Shader<'static> = Shader {
    requirements: r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %print = OpExtInstImport "NonSemantic.DebugPrintf""#,
    interface: "%unused",
    annotations: r#"%file = OpString "a.comp"  %format = OpString "hello"  OpSource GLSL 450 %file ;strings
        OpDecorateString %unused UserTypeGOOGLE "x""#,
    globals: "%bits = OpConstant %uint 32  %to_private = OpTypePointer Private %uint
        %unused = OpVariable %to_private Private  %source = OpExtInst %void %debug DebugSource %file
        %unit = OpExtInst %void %debug DebugCompilationUnit %one %one %source %one
        %basic = OpExtInst %void %debug DebugTypeBasic %file %bits %one %zero
        %global = OpExtInst %void %debug DebugGlobalVariable %file %basic %source %one %one %unit %file %unused %zero",
    body: "OpLine %file 1 1  %scope = OpExtInst %void %debug DebugScope %unit
        %hello = OpExtInst %void %print DebugPrintf %format",
    functions: "",
};

fn with_debug_info() -> Graph {
    let requirements = format!("OpExtension \"SPV_GOOGLE_user_type\"  {}", DEBUG_INFO.requirements);
    Shader { requirements: &requirements, ..DEBUG_INFO }.graph()
}

fn without_dead_code(shader: Shader<'_>, preserve: Preserve) -> Graph {
    let mut graph = shader.graph();
    passes::eliminate_dead_code(&mut graph, preserve).unwrap();
    valid_text(&graph);
    graph
}

fn without_dead_branches(body: &str) -> Graph {
    let mut graph = Shader { globals: "%maybe = OpUndef %bool", body, ..Default::default() }.graph();
    passes::eliminate_dead_branches(&mut graph).unwrap();
    graph
}

#[test]
fn stripping_debug_information_keeps_what_prints() {
    let mut graph = with_debug_info();
    passes::strip_debug(&mut graph).unwrap();
    let text = valid_text(&graph);
    assert!(["OpName", "OpLine", "OpSource", "DebugInfo", "a.comp"].iter().all(|gone| !text.contains(gone)), "{text}");
    assert!(text.contains("OpString \"hello\"") && text.contains("UserTypeGOOGLE"));

    passes::strip_nonsemantic(&mut graph).unwrap();
    let text = valid_text(&graph);
    assert!(["OpExtInst", "OpExtension", "OpDecorate"].iter().all(|gone| !text.contains(gone)), "{text}");
}

#[test]
fn debug_information_keeps_no_variable_alive() {
    let mut graph = with_debug_info();
    passes::eliminate_dead_code(&mut graph, Preserve::default()).unwrap();
    assert!(!valid_text(&graph).contains("OpVariable"));
    assert_eq!(named(&graph, "global").input(12).extended().map(|(_, number)| number), Some(0));
    assert_eq!(names(named(&graph, "entry").children()), "OpExtInst OpLine hello OpReturn");
}

#[test]
fn groups_become_plain_decorations_each_once() {
    let annotations = format!(
        "{}  OpGroupDecorate %set %first  OpDecorate %hint Constant  %hint = OpDecorationGroup
        OpGroupDecorate %hint %pointer",
        BUFFERS.annotations
    );
    let globals = format!("{}  %takes = OpTypeFunction %void %to_local", BUFFERS.globals);
    let functions = "%callee = OpFunction %void None %takes  %pointer = OpFunctionParameter %to_local
        %start = OpLabel  OpReturn  OpFunctionEnd";
    let requirements = "OpCapability Kernel";
    let mut graph = Shader { requirements, annotations: &annotations, globals: &globals, functions, ..BUFFERS }.graph();
    passes::flatten_decorations(&mut graph).unwrap();
    let text = valid_text(&graph);
    assert!(text.contains("OpDecorate %first DescriptorSet 0 OpDecorate %second DescriptorSet 0"));
    assert!(!text.contains("Group"));
}

#[test]
fn a_group_that_a_non_semantic_instruction_names_stays_empty() {
    let (requirements, body) = (r#"%own = OpExtInstImport "NonSemantic.Own""#, "%note = OpExtInst %void %own 1 %set");
    let mut graph = Shader { requirements, body, ..BUFFERS }.graph();
    passes::flatten_decorations(&mut graph).unwrap();
    assert!(valid_text(&graph).contains("OpDecorate %second DescriptorSet 0"));
    assert_eq!(names(named(&graph, "set").users()), "note");
}

#[test]
fn specialisation_is_set_frozen_and_folded() {
    let mut graph = Shader {
        requirements: "OpCapability Int16",
        annotations: "OpDecorate %size SpecId 3  OpDecorate %small SpecId 4  OpDecorate %group BuiltIn WorkgroupSize",
        globals: "%short = OpTypeInt 16 1  %uvec3 = OpTypeVector %uint 3  %size = OpSpecConstant %uint 1
            %small = OpSpecConstant %short 0  %twice = OpSpecConstantOp %short IAdd %small %small
            %group = OpSpecConstantComposite %uvec3 %size %one %one  %sum = OpSpecConstantOp %uvec3 IAdd %group %group
            %fixed = OpSpecConstantOp %bool IEqual %one %one  %none = OpSpecConstantOp %uint UDiv %one %zero",
        ..Default::default()
    }
    .graph();
    let misfit = passes::set_spec_defaults(&mut graph, &SpecValues::new().with(3, -1));
    assert!(matches!(misfit, Err(Error::Value(_))));
    passes::set_spec_defaults(&mut graph, &SpecValues::new().with(3, 8).with(4, "-3").with(99, 1)).unwrap();
    passes::fold_spec_constants(&mut graph).unwrap();
    assert!(valid_text(&graph).contains("%sum = OpSpecConstantOp %uvec3 IAdd %group %group %fixed = OpConstantTrue"));

    passes::freeze_spec_constants(&mut graph).unwrap();
    passes::fold_spec_constants(&mut graph).unwrap();
    let text = valid_text(&graph);
    for expected in ["%twice = OpConstant %short -6", "%uvec3 %uint_16 %uint_2 %uint_2", "%none = OpSpecConstantOp"] {
        assert!(text.contains(expected) && !text.contains("SpecId"), "{expected} in {text}");
    }
    passes::eliminate_dead_constants(&mut graph).unwrap();
    assert_eq!(names(graph.section(Section::Globals).filter(|node| node.op().is_constant())), "one size group");
}

#[test]
fn a_constant_selection_goes_and_its_blocks_are_put_in_order() {
    let graph = without_dead_branches(
        "%not = OpLogicalNot %bool %true  OpSelectionMerge %end None  OpBranchConditional %not %yes %no
        %end = OpLabel  %phi = OpPhi %uint %zero %yes %one %no  %use = OpNot %uint %phi  OpReturn
        %no = OpLabel  OpBranch %end  %yes = OpLabel  OpBranch %end  %stray = OpLabel",
    );
    let rest = "OpBranch %no  %no = OpLabel  OpBranch %end  %end = OpLabel  %use = OpNot %uint %one";
    assert_body(&graph, &format!("%not = OpLogicalNot %bool %true  {rest}"));
}

#[test]
fn an_early_exit_takes_over_the_selection() {
    let rest = "OpBranchConditional %maybe %end %more  %more = OpLabel  OpBranch %end  %end = OpLabel";
    let body = format!("OpSelectionMerge %end None  OpBranchConditional %true %yes %end  %yes = OpLabel  {rest}");
    let expected = format!("OpBranch %yes  %yes = OpLabel  OpSelectionMerge %end None  {rest}");
    assert_body(&without_dead_branches(&body), &expected);
}

#[test]
fn a_loop_that_never_runs_keeps_its_shape() {
    let graph = without_dead_branches(
        "OpBranch %head  %head = OpLabel  %i = OpPhi %uint %zero %entry %j %next  OpLoopMerge %end %next None
        OpBranchConditional %false %body %end  %body = OpLabel  %j = OpNot %uint %i  OpBranch %next
        %next = OpLabel  OpBranch %head  %end = OpLabel  %use = OpNot %uint %i",
    );
    assert_body(
        &graph,
        "OpBranch %head  %head = OpLabel  OpLoopMerge %end %next None  OpBranch %end
        %next = OpLabel  OpBranch %head  %end = OpLabel  %use = OpNot %uint %zero",
    );
}

#[test]
fn dead_stores_and_constructs_go_and_unknown_effects_stay() {
    let kept = "%field = OpAccessChain %to_field %first %zero  %volatile = OpLoad %uint %field Volatile
        %atomic = OpAtomicIIncrement %uint %field %one %zero";
    let body = format!(
        "%local = OpVariable %to_local Function  {kept}  %plain = OpLoad %uint %field
        %small = OpULessThan %bool %plain %one  OpSelectionMerge %end None  OpBranchConditional %small %yes %end
        %yes = OpLabel  OpStore %local %plain  OpBranch %end  %end = OpLabel"
    );
    let graph = without_dead_code(Shader { body: &body, ..BUFFERS }, Preserve::default());
    assert_body(&graph, &format!("{kept}  OpBranch %end  %end = OpLabel"));
    assert_eq!(names(graph.section(Section::Globals)), "void fn uint zero one block to_block to_field first");
}

#[test]
fn a_decoration_keeps_its_operands_while_its_target_lives() {
    let annotations =
        format!("{}  OpDecorateId %kept UniformId %three  OpDecorateId %lost UniformId %two", BUFFERS.annotations);
    let globals = format!("{}  %two = OpConstant %uint 2  %three = OpConstant %uint 3", BUFFERS.globals);
    let body = "%field = OpAccessChain %to_field %first %zero  %kept = OpNot %uint %zero  %lost = OpNot %uint %zero
        OpStore %field %kept";
    let graph = without_dead_code(
        Shader { annotations: &annotations, globals: &globals, body, ..BUFFERS },
        Preserve::default(),
    );
    assert_eq!(names(graph.nodes().filter(|node| node.op().is_constant())), "zero three");
}

#[test]
fn unused_resources_go_unless_they_are_preserved() {
    let variables =
        |preserve| names(without_dead_code(BUFFERS, preserve).nodes().filter(|node| node.op().is_variable()));
    assert_eq!(variables(Preserve::default()), "");
    assert_eq!(variables(Preserve { bindings: true, ..Default::default() }), "first second");
    assert_eq!(variables(Preserve { interface: true, ..Default::default() }), "first second");
}

#[test]
fn exports_and_what_they_call_are_not_dead() {
    let function = |name: &str, body| format!("%{name} = OpFunction %void None %fn  %{name}_0 = OpLabel  {body}");
    let calls =
        [("public", "%a = OpFunctionCall %void %inner"), ("inner", ""), ("lost", "%b = OpFunctionCall %void %lost")];
    let functions: String = calls.map(|(name, body)| function(name, body) + " OpReturn OpFunctionEnd ").concat();
    let annotations = "OpDecorate %public LinkageAttributes \"public\" Export";
    let mut graph =
        Shader { requirements: "OpCapability Linkage", annotations, functions: &functions, ..Default::default() }
            .graph();
    passes::eliminate_dead_functions(&mut graph).unwrap();
    assert_eq!(names(graph.functions()), "main public inner");
}

#[test]
fn equal_declarations_merge_through_cycles() {
    let list = |name: &str, offset| {
        let decorations = format!("OpMemberDecorate %{name} 0 Offset {offset} ");
        let types = format!(
            "OpTypeForwardPointer %to_{name} PhysicalStorageBuffer  %{name} = OpTypeStruct %to_{name}
            %to_{name} = OpTypePointer PhysicalStorageBuffer %{name} "
        );
        (decorations, types)
    };
    let (annotations, types): (String, String) = [list("a", 0), list("b", 8), list("c", 0)].into_iter().unzip();
    let globals = types + "%again = OpConstant %uint 1  %row = OpTypeArray %c %one  %same = OpTypeArray %a %again";
    let requirements = "OpCapability PhysicalStorageBufferAddresses  OpCapability Shader";
    let mut graph = Shader { requirements, annotations: &annotations, globals: &globals, ..Default::default() }.graph();
    passes::remove_duplicates(&mut graph).unwrap();
    assert_eq!(names(graph.nodes().filter(|node| node.op() == Op::TypeStruct)), "a b c");

    let (name, c) = (named(&graph, "c").annotations().next().unwrap().user.key(), named(&graph, "c").id());
    graph.set_words(name, Op::Name, &[c.0, b'a'.into()]).unwrap();
    passes::remove_duplicates(&mut graph).unwrap();
    assert_eq!(valid_text(&graph).matches("OpCapability").count(), 2);
    let rest = names(graph.section(Section::Globals).skip(8));
    assert_eq!(rest, "OpTypeForwardPointer a to_a OpTypeForwardPointer b to_b row");
}

#[test]
fn bindings_swap_and_clashes_are_refused() {
    let mut graph = BUFFERS.graph();
    let clash = passes::remap_bindings(&mut graph, &[BindingMove::Binding((0, 0), (0, 1))]);
    assert_eq!(clash, Err(Error::BindingClash { from: [(0, 0), (0, 1)], to: (0, 1) }));
    passes::remap_bindings(&mut graph, &[BindingMove::Binding((0, 0), (0, 1)), BindingMove::Set(0, 5)]).unwrap();
    valid_text(&graph);
    let place = |name| {
        [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| named(&graph, name).decoration(kind).unwrap().value())
    };
    assert_eq!([place("first"), place("second")], [[0, 1], [5, 1]]);
}

#[test]
fn one_entry_point_is_kept_and_renamed() {
    let text = r#"OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %vertex "main" %place  OpEntryPoint Fragment %fragment "main" %colour
        OpExecutionMode %fragment OriginUpperLeft  OpName %place "place"  OpName %vertex "vertex"
        %void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32  %out = OpTypePointer Output %float
        %place = OpVariable %out Output  %colour = OpVariable %out Output
        %vertex = OpFunction %void None %fn  %a = OpLabel  OpReturn  OpFunctionEnd
        %fragment = OpFunction %void None %fn  %b = OpLabel  OpReturn  OpFunctionEnd"#;
    let mut graph = load(text).unwrap();
    let ambiguous = passes::keep_entry_point(&mut graph, &"main".into()).unwrap_err();
    assert!(ambiguous.to_string().ends_with(r#"the module has "main:Vertex", "main:Fragment""#));
    passes::keep_entry_point(&mut graph, &"main:Vertex".into()).unwrap();
    passes::rename_entry_point(&mut graph, &"main".into(), "a::longer").unwrap();
    assert!(valid_text(&graph).contains(r#"GLSL450 OpEntryPoint Vertex %vertex "a::longer" %place OpName"#));
    assert_eq!(names(graph.outermost().filter(|node| node.result_type().is_some())), "place vertex");
}

#[test]
fn a_name_is_taken_only_within_its_stage() {
    let entries = r#"OpEntryPoint Vertex %f "a"  OpEntryPoint Vertex %f "b"  OpEntryPoint Geometry %f "c""#;
    let mut graph = load(&format!("{entries}  %f = OpTypeVoid")).unwrap();
    let mut rename = |name| passes::rename_entry_point(&mut graph, &"a".into(), name);
    assert_eq!([rename("b"), rename("a"), rename("c")], [Err(Error::NameTaken("b:Vertex".into())), Ok(()), Ok(())]);
}

#[test]
fn an_unused_input_that_asks_for_sample_shading_stays() {
    for (held, annotation, stays) in [
        ("%float", "OpDecorate %input Sample", true),
        ("%block", "OpMemberDecorate %block 0 Sample", true),
        ("%grid", "OpMemberDecorate %block 0 Sample", true),
        ("%grid", "OpMemberDecorate %block 0 Centroid", false),
    ] {
        let text = format!(
            "{annotation}  %float = OpTypeFloat 32  %uint = OpTypeInt 32 0  %two = OpConstant %uint 2
            %block = OpTypeStruct %float  %row = OpTypeArray %block %two  %grid = OpTypeArray %row %two
            %pointer = OpTypePointer Input {held}  %input = OpVariable %pointer Input"
        );
        let mut graph = load(&text).unwrap();
        passes::eliminate_dead_code(&mut graph, Preserve::default()).unwrap();
        assert_eq!(graph.nodes().any(|node| node.op() == Op::Variable), stays, "{held}, {annotation}");
    }
}

#[test]
fn arithmetic_that_rounds_in_another_way_is_not_folded() {
    for (setting, left) in [
        ("OpExecutionMode %half RoundingModeRTE 16", ""),
        ("OpExecutionMode %half RoundingModeRTZ 16", "narrow"),
        ("OpExecutionMode %half DenormFlushToZero 16", "narrow"),
        ("OpName %short \"short\"  OpDecorate %short SaturatedConversion", "short"),
        ("OpDecorate %narrow FPRoundingMode RTP", "narrow"),
    ] {
        let (mode, annotation) = if setting.contains("OpExecutionMode") { (setting, "") } else { ("", setting) };
        let text = format!(
            r#"{mode}  OpName %narrow "narrow"  {annotation}  %half = OpTypeFloat 16  %float = OpTypeFloat 32
            %u16 = OpTypeInt 16 0  %u32 = OpTypeInt 32 0  %x = OpConstant %float 0.9999  %n = OpConstant %u32 70000
            %narrow = OpSpecConstantOp %half FConvert %x  %short = OpSpecConstantOp %u16 UConvert %n"#
        );
        let mut graph = load(&text).unwrap();
        passes::fold_spec_constants(&mut graph).unwrap();
        assert_eq!(names(graph.nodes().filter(|node| node.op() == Op::SpecConstantOp)), left, "{setting}");
    }
}
