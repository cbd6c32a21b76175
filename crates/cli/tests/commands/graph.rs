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
fn an_image_has_a_box_for_each_block_and_an_arrow_for_each_branch() {
    let run = Folder::new().pipe("graph --format svg", LOOP);
    let count = |class| run.ends(0, &[]).text().matches(&format!("<g class=\"{class}\"")).count();
    assert_eq!(["node", "edge", "cluster"].map(count), [4, 4, 2]);
    assert_shows("--show calls --format svg", &["&lt;b&gt;&amp;"]);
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
    assert_shows("--show calls --format mermaid", &["#34;a#92;#34;#60;b#62;#38;%#37;#92;#92;#34;"]);
}

#[test]
fn an_unknown_function_is_refused_with_the_choices() {
    Folder::new().pipe("graph --function other", LOOP).ends(2, &["\"other\"", "main, leaf_u1_"]);
}

/// A function that is `body` and nothing else, with the entry point `name`.
fn function(name: &str, body: &str) -> String {
    format!(
        r#"OpEntryPoint Vertex %f "{name}"  %void = OpTypeVoid  %fn = OpTypeFunction %void
        %f = OpFunction %void None %fn  %start = OpLabel  {body}  OpReturn  OpFunctionEnd"#
    )
}

#[test]
fn mermaid_reads_no_directive_emphasis_or_formula_in_a_name() {
    let run = Folder::new().pipe("graph --show calls --format mermaid", function("direction LR _a_b $:", ""));
    assert!(run.ends(0, &[]).text().contains("direction#32;LR #95;a_b #36;#8288;#58;#8288;"), "{}", run.text());
}

#[test]
fn a_picture_that_mermaid_would_not_draw_gets_a_warning() {
    let warns = |arrows: usize| {
        let body: String = (0..arrows).map(|block| format!("OpBranch %b{block}  %b{block} = OpLabel ")).collect();
        Folder::new().pipe("graph --format mermaid", function("main", &body)).ends(0, &[]).stderr.contains("Mermaid")
    };
    assert_eq!([warns(500), warns(501)], [false, true]);
}

#[test]
fn a_function_of_millions_of_words_is_refused() {
    let text = function("main", &format!("OpSourceExtension \"{}\" ", "a".repeat(250_000)).repeat(33));
    Folder::new().pipe("graph", text).ends(2, &["at most 2000000"]);
}
