use crate::{Shader, assert_body, key, named, names, valid_text};
use spirvkit_build::*;
use spirvkit_core::{Section, grammar};
use spirvkit_graph::{Error, Graph};

fn id<T: ResultId>(graph: &Graph, name: &str) -> T {
    named(graph, name).result().unwrap()
}

fn sums() -> Graph {
    Shader { body: "%a = OpIAdd %uint %one %one  %b = OpIMul %uint %a %a", ..Default::default() }.graph()
}

#[test]
fn a_used_node_is_not_removed() {
    let mut graph = sums();
    let (before, a) = (graph.to_words(), named(&graph, "a").id());
    assert_eq!(graph.remove(key(&graph, "a")), Err(Error::StillUsed { id: a, user: Op::IMul }));
    assert_eq!(graph.to_words(), before);

    graph.replace_uses(a, id::<ValueId>(&graph, "zero"));
    let removed = key(&graph, "a");
    graph.remove(removed).unwrap();
    assert_body(&graph, "%b = OpIMul %uint %zero %zero");
    assert_eq!(graph.before(removed).raw(Op::Nop, &[]), Err(Error::Removed));
}

#[test]
fn a_replacement_keeps_the_id_and_its_users() {
    let mut graph = sums();
    let (uint, zero, one) = (id(&graph, "uint"), id(&graph, "zero"), key(&graph, "one"));
    graph.replace(key(&graph, "a")).not(uint, zero);
    assert!(!graph.node(one).is_used());
    graph.replace(one).constant_of(5u32);
    assert_eq!(graph.constant_of(5u32), id(&graph, "one"));
    assert_ne!(graph.constant_of(1u32), id(&graph, "one"));
    assert_body(&graph, "%a = OpNot %uint %zero  %b = OpIMul %uint %a %a");
}

#[test]
fn declarations_are_reused_unless_decorated() {
    let globals = "%row = OpTypeArray %uint %one";
    let mut graph = Shader { annotations: "OpDecorate %row ArrayStride 4", globals, ..Default::default() }.graph();
    let (uint, one, bound) = (id(&graph, "uint"), id(&graph, "one"), graph.header().bound);
    assert_eq!((graph.constant_of(1u32), graph.header().bound), (one, bound));
    let plain = graph.type_array(uint, one);
    assert_ne!(plain, id(&graph, "row"));
    assert_ne!(graph.distinct().type_array(uint, one), plain);
    assert_eq!(graph.type_array(uint, one), plain);
    graph.capability(Capability::Shader);
    assert_eq!(valid_text(&graph).matches("OpCapability").count(), 1);
}

#[test]
fn a_label_splits_the_block_and_its_phis_follow() {
    let body = "%a = OpIAdd %uint %one %one  OpBranch %end  %end = OpLabel  %phi = OpPhi %uint %a %entry";
    let mut graph = Shader { body, ..Default::default() }.graph();
    let (uint, one, condition) = (id(&graph, "uint"), id(&graph, "one"), id(&graph, "true"));
    let mut b = graph.before(key(&graph, "a"));
    let (then, rest): (LabelId, LabelId) = (b.reserve(), b.reserve());
    b.selection_merge(rest, SelectionControl::None);
    b.branch_conditional(condition, then, rest, []);
    b.begin_block(then);
    let (local, least) = (b.variable_of(uint, StorageClass::Function), b.glsl().u_min(uint, one, one));
    b.store(local, least, None);
    b.branch(rest);
    b.begin_block(rest);
    [(then.into(), "then"), (rest.into(), "rest"), (local.into(), "local"), (least.into(), "least")]
        .into_iter()
        .for_each(|(id, name): (AnyId, _)| b.name(id, name));
    assert_body(
        &graph,
        "%local = OpVariable %_ptr_Function_uint Function  OpSelectionMerge %rest None
        OpBranchConditional %true %then %rest  %then = OpLabel  %least = OpExtInst %uint %18 UMin %one %one
        OpStore %local %least  OpBranch %rest  %rest = OpLabel  %a = OpIAdd %uint %one %one  OpBranch %end
        %end = OpLabel  %phi = OpPhi %uint %a %rest",
    );
}

#[test]
fn a_cursor_writes_a_whole_function() {
    let mut graph = sums();
    let mut b = graph.at_end_of(Section::Definitions);
    let uint = b.type_of::<u32>();
    let signature = b.type_function(uint, [uint]);
    let function = b.function(uint, FunctionControl::None, signature);
    let parameter = b.function_parameter(uint);
    b.label();
    b.return_value(parameter);
    b.function_end();
    let one = id(&graph, "one");
    graph.replace(key(&graph, "a")).function_call(uint, function, [one]);
    valid_text(&graph);
    assert_eq!(names(graph.def(function).children()), "OpFunctionParameter OpLabel OpFunctionEnd");
}

#[test]
fn misuse_is_reported() {
    let failure = |edit: fn(&mut Graph)| {
        let mut graph = sums();
        edit(&mut graph);
        graph.to_words().unwrap_err()
    };
    assert_eq!(failure(|graph| graph.kill()), Problem::OutsideFunction.at(Op::Kill).into());
    assert_eq!(failure(|graph| graph.at_end(key(graph, "entry")).kill()), Problem::OutsideBlock.at(Op::Kill).into());
    assert!(matches!(failure(|graph| graph.replace(key(graph, "a")).nop()), Error::StillUsed { .. }));
    let dangling = |graph: &mut Graph| {
        let missing: ValueId = graph.reserve();
        graph.set_input(key(graph, "b"), 3, missing).unwrap();
    };
    assert!(matches!(failure(dangling), Error::Undefined { user: Op::IMul, .. }));

    let mut graph = sums();
    let (a, one) = (key(&graph, "a"), named(&graph, "one").id());
    assert_eq!(graph.set_input(a, 2, one), Err(Error::NoSuchOperand { op: Op::IAdd, word: 2 }));
    assert_eq!(graph.set_words(a, Op::IAdd, &[1]), Err(Problem::Unreadable.at(Op::IAdd).into()));
    let main = key(&graph, "main");
    assert_eq!(graph.before(a).take(main), Err(Error::IntoItself));
    assert_eq!(graph.to_words(), sums().to_words());
}

#[test]
fn a_node_leaves_its_groups_and_the_others_stay() {
    let mut graph = Shader {
        annotations: "OpDecorate %g RelaxedPrecision  OpDecorate %g NoContraction  %g = OpDecorationGroup
            OpGroupDecorate %g %a %b %c",
        body: "%a = OpIAdd %uint %one %one  %b = OpIAdd %uint %one %one  %c = OpIAdd %uint %one %one",
        ..Default::default()
    }
    .graph();
    graph.remove(key(&graph, "a")).unwrap();
    graph.undecorate(key(&graph, "b"), |found| found.kind == grammar::Decoration::NoContraction).unwrap();
    assert!(valid_text(&graph).contains("OpGroupDecorate %g %c OpDecorate %b RelaxedPrecision %void"));
    graph.remove(key(&graph, "c")).unwrap();
    assert!(!named(&graph, "g").is_used());
}
