//! Each limit of a pass, from both sides, and shapes on which a careless walk would not end in any reasonable time.

use crate::{Shader, count, each, load, named, names, valid_text};
use spirvkit_core::Section;
use spirvkit_core::grammar::Op;
use spirvkit_opt::passes;

#[test]
fn a_deep_or_huge_composite_is_not_folded() {
    let is_folded = |levels: usize, length: u32| {
        let arrays = each(levels, |i| format!("%t{} = OpTypeArray %t{i} %length", i + 1));
        let globals = format!(
            "%t0 = OpTypeFloat 32  %half = OpConstant %t0 0.5  %length = OpConstant %uint {length}  {arrays}
            %null = OpConstantNull %t{levels}  %value = OpSpecConstantOp %t{levels} CompositeInsert %half %null {}",
            "0 ".repeat(levels)
        );
        let mut graph = Shader { globals: &globals, ..Default::default() }.graph();
        passes::fold_spec_constants(&mut graph).unwrap();
        valid_text(&graph);
        named(&graph, "value").op() == Op::ConstantComposite
    };
    assert_eq!([is_folded(16, 2), is_folded(17, 2)], [true, false]);
    assert_eq!([is_folded(2, 50_000), is_folded(2, 51_000)], [true, false]);
}

#[test]
fn a_branch_behind_many_negations_stays() {
    let branches_left = |negations: usize| {
        let body = format!(
            "%n0 = OpLogicalNot %bool %true  {}  OpSelectionMerge %end None  OpBranchConditional %n{} %yes %end
            %yes = OpLabel  OpBranch %end  %end = OpLabel",
            each(negations - 1, |i| format!("%n{} = OpLogicalNot %bool %n{i}", i + 1)),
            negations - 1
        );
        let mut graph = Shader { body: &body, ..Default::default() }.graph();
        passes::eliminate_dead_branches(&mut graph).unwrap();
        count(&graph, Op::BranchConditional)
    };
    assert_eq!([branches_left(16), branches_left(17)], [0, 1]);
}

#[test]
fn many_inputs_can_share_a_block_with_many_decorations() {
    const COUNT: usize = 20_000;
    let text = format!(
        "{}  %bool = OpTypeBool  %block = OpTypeStruct %bool  %pointer = OpTypePointer Input %block  {}",
        "OpMemberDecorate %block 0 Flat ".repeat(COUNT),
        each(COUNT, |i| format!("%v{i} = OpVariable %pointer Input")),
    );
    let mut graph = load(&text).unwrap();
    passes::eliminate_dead_code(&mut graph, Default::default()).unwrap();
    assert_eq!(names(graph.section(Section::Globals)), "");
}

#[test]
fn a_long_name_counts_against_the_growth_of_a_split() {
    let split = |name_length: usize| {
        let text = format!(
            "OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint Vertex %main \"main\" %values
            OpName %values \"{}\"  OpDecorate %values Location 0
            %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %length = OpConstant %uint 1000
            %array = OpTypeArray %uint %length  %pointer = OpTypePointer Output %array
            %values = OpVariable %pointer Output
            %main = OpFunction %void None %fn  %entry = OpLabel  OpReturn  OpFunctionEnd",
            "a".repeat(name_length)
        );
        let mut graph = load(&text).unwrap();
        passes::split_interface_variables(&mut graph).map(|()| count(&graph, Op::Variable)).map_err(|it| it.to_string())
    };
    assert_eq!(split(100), Ok(1000));
    assert_eq!(split(100_000), Err("it would add more than 500000 instructions".to_owned()));
}
