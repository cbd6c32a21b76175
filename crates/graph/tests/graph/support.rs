//! Writes small modules and reads the results. The tests of the passes use it too.

use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Target};
use spirvkit_graph::{Error, Graph, Node};
use spirvkit_text::{DisassembleOptions, assemble, disassemble};
use spirvkit_validate::Validate;

/// The parts of a compute shader that a test cares about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shader<'a> {
    pub requirements: &'a str,
    pub interface: &'a str,
    pub annotations: &'a str,
    pub globals: &'a str,
    pub body: &'a str,
    pub functions: &'a str,
}

impl Shader<'_> {
    /// Each id that starts a definition gets its own name as an `OpName`, so that tests can find and print it.
    pub(crate) fn words(self) -> Vec<u32> {
        let Self { requirements, interface, annotations, globals, body, functions } = self;
        let code = format!(
            "{annotations}
            %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %uint = OpTypeInt 32 0
            %true = OpConstantTrue %bool  %false = OpConstantFalse %bool
            %zero = OpConstant %uint 0  %one = OpConstant %uint 1
            {globals}
            %main = OpFunction %void None %fn  %entry = OpLabel  {body}  OpReturn  OpFunctionEnd  {functions}"
        );
        let tokens: Vec<&str> = code.split_whitespace().collect();
        let defined = tokens.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0]);
        let names: String = defined.map(|id| format!("OpName {id} \"{}\"\n", &id[1..])).collect();
        let (strings, code) = code.split_once(";strings").unwrap_or(("", &code));
        let text = format!(
            "OpCapability Shader  {requirements}  OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" {interface}  OpExecutionMode %main LocalSize 1 1 1
            {strings} {names} {code}"
        );
        assemble(text, &Default::default()).unwrap_or_else(|errors| panic!("{errors}"))
    }

    pub(crate) fn graph(self) -> Graph {
        let graph = Graph::new(&Module::from_words(self.words()).unwrap()).unwrap();
        valid_text(&graph);
        graph
    }
}

/// The graph of a text that need not be valid.
pub(crate) fn load(text: &str) -> Result<Graph, Error> {
    Graph::new(&Module::from_words(assemble(text, &Default::default()).unwrap()).unwrap())
}

pub(crate) fn named<'g>(graph: &'g Graph, name: &str) -> Node<'g> {
    graph.nodes().find(|node| node.name() == Some(name.as_bytes())).unwrap_or_else(|| panic!("no %{name}"))
}

pub(crate) fn names<'g>(nodes: impl IntoIterator<Item = Node<'g>>) -> String {
    let name = |node: Node<'_>| node.name().map_or(node.op().to_string(), |name| String::from_utf8_lossy(name).into());
    nodes.into_iter().map(name).collect::<Vec<_>>().join(" ")
}

/// The graph as assembly on one line, after checking that it is valid.
#[track_caller]
pub(crate) fn valid_text(graph: &Graph) -> String {
    let module = Module::from_words(graph.to_words().unwrap()).unwrap();
    let options = DisassembleOptions { header: false, indent: false, ..Default::default() };
    let text = String::from_utf8(disassemble(&module, &options)).unwrap();
    if let Err(diagnostics) = module.validate(Target::SPV_1_6) {
        panic!("{diagnostics}\n{text}");
    }
    one_line(&text)
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Checks that the graph is valid, and that `main` has this body.
#[track_caller]
pub(crate) fn assert_body(graph: &Graph, expected: &str) {
    let text = valid_text(graph);
    let body = text.split_once("%entry = OpLabel").unwrap().1.split_once("OpFunctionEnd").unwrap().0.trim();
    assert_eq!(body.strip_suffix("OpReturn").unwrap_or(body).trim(), one_line(expected));
}

pub(crate) fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join(" ")
}

pub(crate) fn count(graph: &Graph, op: Op) -> usize {
    graph.nodes().filter(|node| node.op() == op).count()
}
