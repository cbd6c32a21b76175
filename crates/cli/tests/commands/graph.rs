use crate::Folder;

const LOOP: &str = r#"OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %1 "a\"<b>&%%\\"
    OpName %1 "main"  OpName %2 "leaf(u1;"  %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
    %true = OpConstantTrue %bool  %1 = OpFunction %void None %fn  %entry = OpLabel  OpBranch %head
    %head = OpLabel  %a = OpLogicalNot %bool %true  %b = OpLogicalOr %bool %a %a  OpLoopMerge %end %next None
    OpBranchConditional %b %next %end  %next = OpLabel  %c = OpFunctionCall %void %2  OpBranch %head
    %end = OpLabel  OpReturn  OpFunctionEnd
    %2 = OpFunction %void None %fn  %start = OpLabel  %d = OpFunctionCall %void %2  OpReturn  OpFunctionEnd"#;

#[track_caller]
fn assert_shows(flags: &str, parts: &[&str]) {
    let run = Folder::new().pipe(&format!("graph {flags}"), LOOP);
    parts.iter().for_each(|part| assert!(run.ends(0, &[]).text().contains(part), "no `{part}` in:\n{}", run.text()));
}

#[test]
fn control_flow_has_its_constructs_and_edges() {
    assert_shows("--outline", &["├─ loop, merges at %11\n│  └─ %8\n│     └─ OpBranchConditional %10 %12 %11\n"]);
    assert_shows("--format dot", &["{ label=\"continue of %8\";", "n3 -> n6 [label=\"merge\", style=dashed"]);
    assert_shows("--format mermaid", &["n3 -->|\"true\"| n5", "n3 -.->|\"continue\"| n5", "n5 ==> n3", "\n  end\n"]);
}

#[test]
fn data_flow_is_a_tree_of_expressions() {
    assert_shows("--show data", &["└─ %10 = OpLogicalOr %bool %9 %9\n│        └─ %9 = OpLogicalNot %bool %true\n"]);
    assert_shows("--show data --function leaf", &["data flow of %leaf_u1_"]);
}

#[test]
fn the_call_graph_escapes_names_and_survives_recursion() {
    assert_shows("--show calls", &["└─ %leaf_u1_\n         └─ %leaf_u1_ (above)\n"]);
    assert_shows("--show calls --format dot", &[r#"GLCompute \"a\\\"<b>&amp;%%\\\\\"\l""#, "n3 -> n3"]);
    assert_shows("--show calls --format mermaid", &["#34;a#92;#34;#60;b#62;#38;#37;#37;#92;#92;#34;"]);
}

#[test]
fn an_unknown_function_is_refused_with_the_choices() {
    Folder::new().pipe("graph --function other", LOOP).ends(2, &["\"other\"", "main, leaf_u1_"]);
}
