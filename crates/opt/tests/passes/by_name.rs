//! What the files of `tests/cases` cannot show: analyses, flags, ids and limits.

use crate::{Shader, each, load, valid_text};
use spirvkit_core::grammar::{BuiltIn, Op};
use spirvkit_core::{Module, Target};
use spirvkit_graph::{Error, Graph};
use spirvkit_opt::passes::{self, DescriptorLevels, LiveInputs, Preserve};
use spirvkit_opt::{Dialect, Level, Optimizer, Step, ValuedPass};
use std::collections::{BTreeMap, BTreeSet};

fn blur() -> Module<'static> {
    Module::from_words(bytemuck::pod_collect_to_vec::<u8, u32>(include_bytes!("../../shaders/blur.frag.spv"))).unwrap()
}

#[test]
fn live_inputs_are_as_narrow_as_constant_indices_make_them() {
    let text = |stage: &str| {
        format!(
            r#"OpEntryPoint {stage} %main "main" %block %wide %vertices
            OpDecorate %block Location 1  OpMemberDecorate %Block 2 Location 10  OpDecorate %wide Location 20
            OpMemberDecorate %PerVertex 0 BuiltIn PointSize  OpMemberDecorate %PerVertex 1 BuiltIn ClipDistance
            %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %double = OpTypeFloat 64
            %c1 = OpConstant %uint 1  %c2 = OpConstant %uint 2  %c3 = OpConstant %uint 3  %any = OpUndef %uint
            %dvec4 = OpTypeVector %double 4  %three = OpTypeArray %uint %c3  %Block = OpTypeStruct %three %three %three
            %wides = OpTypeArray %dvec4 %c2  %PerVertex = OpTypeStruct %uint %three
            %blocks = OpTypeArray %Block %c3  %rows = OpTypeArray %wides %c3  %each = OpTypeArray %PerVertex %c3
            %p1 = OpTypePointer Input %blocks  %p2 = OpTypePointer Input %rows  %p3 = OpTypePointer Input %each
            %to_uint = OpTypePointer Input %uint  %to_wide = OpTypePointer Input %dvec4
            %block = OpVariable %p1 Input  %wide = OpVariable %p2 Input  %vertices = OpVariable %p3 Input
            %main = OpFunction %void None %fn  %entry = OpLabel
            %a = OpAccessChain %to_uint %block %any %c1 %c2  %x = OpLoad %uint %a
            %b = OpAccessChain %to_uint %block %any %c2 %any  %y = OpLoad %uint %b
            %c = OpAccessChain %to_wide %wide %c1 %c1  %z = OpLoad %dvec4 %c
            %d = OpAccessChain %to_uint %vertices %any %c1 %any  %w = OpLoad %uint %d
            OpReturn  OpFunctionEnd"#
        )
    };
    let live = LiveInputs::of(&load(&text("Geometry")).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(live.locations), [6, 10, 11, 12, 22, 23]);
    assert_eq!(Vec::from_iter(live.built_ins), [BuiltIn::ClipDistance]);
    assert!(matches!(LiveInputs::of(&load(&text("Vertex")).unwrap()), Err(Error::Unsuitable(_))));
}

#[test]
fn canonical_ids_do_not_depend_on_the_old_ones_and_survive_an_edit() {
    let canonical = |mut graph: Graph| {
        passes::canonicalize_ids(&mut graph).unwrap();
        valid_text(&graph);
        graph
    };
    let original = Graph::new(&blur()).unwrap();
    let mut compacted = original.clone();
    compacted.compact_ids();
    assert_ne!(compacted.to_words(), original.to_words());
    assert_eq!(canonical(compacted).to_words(), canonical(original.clone()).to_words());

    // A new first type would move every compact id.
    let mut edited = original.clone();
    let first = edited.nodes().find(|node| node.op().is_type()).unwrap().key();
    let id = original.header().bound;
    spirvkit_build::Emit::new_id(&mut edited);
    edited.before(first).raw(Op::TypeSampler, &[id]).unwrap();
    let instructions = |graph: Graph| BTreeSet::from_iter(canonical(graph).nodes().map(|node| node.words().to_vec()));
    let (before, after) = (instructions(original), instructions(edited));
    assert!(before.is_subset(&after) && after.len() == before.len() + 1);
}

#[test]
fn a_forward_reference_gets_its_opcode_and_its_extension() {
    let requirements = r#"%own = OpExtInstImport "NonSemantic.Own""#;
    let globals = "%early = OpExtInst %void %own 1 %late  %late = OpExtInstWithForwardRefsKHR %void %own 2";
    let body = "%dead = OpNot %uint %one";
    let input = Module::from_words(Shader { requirements, globals, body, ..Default::default() }.words()).unwrap();
    for step in [Step::named("fix-opextinst-opcodes").unwrap(), Level::Legalize.into()] {
        let keeps_dead_code = step.flag() != "--legalize-hlsl";
        let mut optimizer = Optimizer::new(Target::SPV_1_6).then(step);
        optimizer.validates_input = false;
        let result = Module::from_words(optimizer.run(&input).unwrap()).unwrap();
        let opcodes = result.instructions().map(|inst| inst.op()).filter(|op| op.is_extended());
        assert_eq!(Vec::from_iter(opcodes), [Op::ExtInstWithForwardRefsKHR, Op::ExtInst]);
        assert_eq!(result.has_op(Op::Not), keeps_dead_code);
    }
}

#[test]
fn legalisation_makes_no_graph_for_a_module_that_needs_no_repair() {
    let mut transforms = Vec::new();
    let optimizer = Optimizer::new(Target::VULKAN_1_3).then(Level::Legalize);
    optimizer.run_observed(&blur(), |progress| transforms.push(progress.transform.to_owned())).unwrap();
    assert!(transforms.len() > 5 && !transforms.contains(&"legalize-hlsl".to_owned()), "{transforms:?}");
}

#[test]
fn a_default_in_words_is_cut_to_its_width() {
    let mut graph = Shader {
        requirements: "OpCapability Int16  OpCapability Int64",
        annotations: "OpDecorate %a SpecId 0  OpDecorate %b SpecId 1  OpDecorate %c SpecId 2  OpDecorate %d SpecId 3",
        globals: "%short = OpTypeInt 16 1  %long = OpTypeInt 64 0  %a = OpSpecConstant %short 0
            %b = OpSpecConstant %long 0  %c = OpSpecConstant %long 5  %d = OpSpecConstantFalse %bool",
        ..Default::default()
    }
    .graph();
    let words = BTreeMap::from([(0, vec![0x1234_fffe]), (1, vec![1, 1]), (2, vec![1]), (3, vec![2]), (9, vec![])]);
    passes::set_spec_default_words(&mut graph, &words).unwrap();
    let expected = "%short -2 %b = OpSpecConstant %long 4294967297 %c = OpSpecConstant %long 5 %d = OpSpecConstantTrue";
    assert!(valid_text(&graph).contains(expected));
}

#[test]
fn a_huge_array_of_descriptors_is_split_only_where_it_is_used() {
    let text = format!(
        "OpDecorate %all DescriptorSet 0  OpDecorate %all Binding 0  %uint = OpTypeInt 32 0  %sampler = OpTypeSampler
        %count = OpConstant %uint 2000000000  %array = OpTypeArray %sampler %count
        %pointer = OpTypePointer UniformConstant %array  %all = OpVariable %pointer UniformConstant
        %fn = OpTypeFunction %uint  %f = OpFunction %uint None %fn  %entry = OpLabel  %whole = OpLoad %array %all
        {}  OpUnreachable  OpFunctionEnd",
        each(3, |i| format!("%s{i} = OpCompositeExtract %sampler %whole {i}000000"))
    );
    let split = |preserve| {
        let mut graph = load(&text).unwrap();
        passes::split_descriptors(&mut graph, DescriptorLevels::All, preserve)
            .map(|()| crate::count(&graph, Op::Variable))
    };
    assert_eq!(split(Preserve::default()), Ok(3));
    assert!(matches!(split(Preserve { bindings: true, ..Preserve::default() }), Err(Error::Unsuitable(_))));
}

#[test]
fn a_wrong_flag_is_refused_with_its_name() {
    let refusal =
        |flag: &str| Optimizer::new(Target::SPV_1_6).add_flag(flag, Dialect::SpirvOpt).unwrap_err().to_string();
    for name in Step::absent() {
        assert!(refusal(&format!("--{name}=1")).contains(&format!("the pass --{name} of spirv-opt; ")));
    }
    for (flag, words) in [
        ("--merge-return=1", "--merge-return takes no value"),
        ("--remap-bindings", "needs a value: SET"),
        ("--scalar-replacement=-1", "\"-1\" is not a number"),
        ("--reduce-load-size=NaN", "is not a share"),
        ("--convert-to-sampled-image=0:1 2", "\"2\" is not SET:BINDING"),
        ("--set-spec-const-default-value=1:2 01:3", "given twice"),
        ("--max-id-bound=many", "32-bit number"),
        ("merge-return", "starts with --"),
        ("--merge-returns", "no pass \"--merge-returns\""),
        ("-Oconfig=no such file", "-Oconfig=no such file: "),
    ] {
        assert!(refusal(flag).contains(words), "{}", refusal(flag));
    }
}

#[test]
fn the_manual_lists_every_pass() {
    let manual = include_str!("../../../../docs/passes.md");
    let plain = Step::all().iter().filter_map(|step| step.flag().strip_prefix("--"));
    for name in plain.chain(ValuedPass::all().iter().map(|pass| pass.name)).chain(Step::absent()) {
        assert!(["`", "=", "[", " "].iter().any(|end| manual.contains(&format!("`--{name}{end}"))), "--{name}");
    }
}
