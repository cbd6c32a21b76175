//! Random sequences of passes on random structured programs keep them valid, and keep what they store.

use crate::{Shader, valid_text};
use fastrand::Rng;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, Module};
use spirvkit_graph::passes::{self, Preserve};
use spirvkit_graph::{Error, Graph, Node, View};
use std::collections::HashMap;

fn run_any_pass(graph: &mut Graph, rng: &mut Rng) -> Result<(), Error> {
    (rng.choice(passes::ALL).unwrap().run)(graph, Preserve::default())
}

const DECLARATIONS: Shader<'static> = Shader {
    requirements: "",
    interface: "%buffer %hidden",
    annotations: "%file = OpString \"a\" ;strings
        OpDecorate %group RelaxedPrecision  %group = OpDecorationGroup  OpGroupDecorate %group %hidden %local
        OpDecorate %flag SpecId 0  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0",
    globals: "%two = OpConstant %uint 2  %again = OpConstant %uint 2  %limit = OpConstant %uint 9
        %flag = OpSpecConstantTrue %bool  %unflag = OpSpecConstantOp %bool LogicalNot %flag
        %block = OpTypeStruct %uint  %to_block = OpTypePointer StorageBuffer %block
        %to_field = OpTypePointer StorageBuffer %uint  %buffer = OpVariable %to_block StorageBuffer
        %to_private = OpTypePointer Private %uint  %hidden = OpVariable %to_private Private %zero
        %to_local = OpTypePointer Function %uint",
    body: "",
    functions: "%helper = OpFunction %void None %fn  %start = OpLabel  OpStore %hidden %two  OpReturn  OpFunctionEnd",
};

/// Where the code being written may jump.
#[derive(Clone, Copy, Default)]
struct Exits<'a> {
    selection: Option<&'a str>,
    switch: Option<&'a str>,
    /// The merge block and the continue target.
    repeat: Option<[&'a str; 2]>,
    is_continuing: bool,
}

/// Writes a body that threads one value through every block, with a phi at the start of each.
struct Writer {
    rng: Rng,
    text: String,
    ids: u32,
    block: String,
    value: String,
    incoming: HashMap<String, String>,
}

impl Writer {
    fn name(&mut self) -> String {
        self.ids += 1;
        format!("%n{}", self.ids)
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("{line}\n");
    }

    fn define(&mut self, instruction: &str) -> String {
        let id = self.name();
        self.line(&format!("{id} = {instruction}"));
        id
    }

    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].to_owned()
    }

    fn end(&mut self, terminator: &str, targets: &[&str]) {
        self.line(terminator);
        for target in targets {
            *self.incoming.entry(target.to_string()).or_default() += &format!(" {} {}", self.value, self.block);
        }
    }

    fn jump(&mut self, target: &str) {
        self.end(&format!("OpBranch {target}"), &[target]);
    }

    fn choose(&mut self, declaration: &str, mut targets: [&str; 2]) {
        let computed = self.define(&format!("OpULessThan %bool {} %limit", self.value));
        let condition = self.pick(&["%true", "%false", "%flag", "%unflag", &computed, &computed, &computed]);
        self.rng.shuffle(&mut targets);
        self.end(&format!("{declaration} OpBranchConditional {condition} {} {}", targets[0], targets[1]), &targets);
    }

    fn begin(&mut self, label: &str) {
        self.line(&format!("{label} = OpLabel"));
        let incoming = self.incoming.remove(label);
        self.value = incoming.map_or("%one".to_owned(), |pairs| self.define(&format!("OpPhi %uint{pairs}")));
        self.block = label.to_owned();
    }

    fn exit(&mut self, exits: Exits<'_>) -> Option<String> {
        let targets: Vec<&str> =
            [exits.selection, exits.switch].into_iter().flatten().chain(exits.repeat.into_iter().flatten()).collect();
        self.rng.choice(targets).map(str::to_owned)
    }

    /// Statements, and then a jump that usually goes to `next`.
    fn arm(&mut self, label: &str, next: &str, depth: u32, exits: Exits<'_>) {
        self.begin(label);
        self.statements(depth, exits);
        match (self.rng.u8(..10), self.exit(exits)) {
            (0, _) if !exits.is_continuing => self.line("OpReturn"),
            (1 | 2, Some(target)) if !exits.is_continuing => self.jump(&target),
            _ => self.jump(next),
        }
    }

    fn statements(&mut self, depth: u32, exits: Exits<'_>) {
        for _ in 0..self.rng.u8(..4) {
            let (value, variable) = (self.value.clone(), self.pick(&["%local", "%hidden", "%field"]));
            match self.rng.u8(..if depth == 0 { 8 } else { 14 }) {
                0 | 1 => self.value = self.define(&format!("OpIAdd %uint {value} %again")),
                2 => self.value = self.define(&format!("OpLoad %uint {variable}")),
                3 | 4 => self.line(&format!("OpLine %file 1 1  OpStore {variable} {value}")),
                5 if self.rng.bool() => _ = self.define("OpFunctionCall %void %helper"),
                5 => self.value = "%one".to_owned(),
                6 | 7 => {
                    let (Some(target), next) = (self.exit(exits), self.name()) else { continue };
                    self.choose("", [&target, &next]);
                    self.begin(&next);
                }
                8..=10 => self.selection(depth - 1, exits),
                11 => self.switch(depth - 1, exits),
                _ => self.repeat(depth - 1, exits),
            }
        }
    }

    fn selection(&mut self, depth: u32, exits: Exits<'_>) {
        let [yes, no, merge] = [(); 3].map(|()| self.name());
        let no = self.pick(&[&no, &merge]);
        self.choose(&format!("OpSelectionMerge {merge} None"), [&yes, &no]);
        for label in [&yes, &no].into_iter().filter(|&label| *label != merge) {
            self.arm(label, &merge, depth, Exits { selection: Some(&merge), ..exits });
        }
        self.begin(&merge);
    }

    fn switch(&mut self, depth: u32, exits: Exits<'_>) {
        let ([first, second, other, merge], value) = ([(); 4].map(|()| self.name()), self.value.clone());
        let selector = self.pick(&["%zero", "%one", "%two", &value]);
        let terminator = format!("OpSelectionMerge {merge} None  OpSwitch {selector} {other} 1 {first} 2 {second}");
        self.end(&terminator, &[&first, &second, &other]);
        for (label, next) in [(&first, &self.pick(&[&second, &merge])), (&second, &merge), (&other, &merge)] {
            self.arm(label, next, depth, Exits { selection: None, switch: Some(&merge), ..exits });
        }
        self.begin(&merge);
    }

    fn repeat(&mut self, depth: u32, exits: Exits<'_>) {
        let [header, body, next, latch, merge, carried] = [(); 6].map(|()| self.name());
        self.jump(&header);
        *self.incoming.entry(header.clone()).or_default() += &format!(" {carried} {latch}");
        self.begin(&header);
        self.choose(&format!("OpLoopMerge {merge} {next} None"), [&body, &merge]);
        let inner = Exits { selection: None, switch: None, repeat: Some([&merge, &next]), ..exits };
        self.arm(&body, &next, depth, inner);
        self.arm(&next, &latch, depth, Exits { is_continuing: true, ..Exits::default() });
        self.begin(&latch);
        self.line(&format!("{carried} = OpIAdd %uint {} %two", self.value));
        if self.rng.bool() {
            self.choose("", [&header, &merge])
        } else {
            self.jump(&header)
        }
        self.begin(&merge);
    }
}

fn program(rng: Rng) -> Graph {
    let text = "%local = OpVariable %to_local Function %one  %field = OpAccessChain %to_field %buffer %zero
        %input = OpLoad %uint %field\n";
    let (text, block, value) = (text.to_owned(), "%entry".to_owned(), "%input".to_owned());
    let mut writer = Writer { rng, text, ids: 0, block, value, incoming: HashMap::new() };
    (0..3).for_each(|_| writer.statements(3, Exits::default()));
    Shader { body: &writer.text, ..DECLARATIONS }.graph()
}

/// Runs the instructions that [`Writer`] writes. A pointer's id stands for its memory.
struct Machine {
    input: u64,
    values: HashMap<Id, u64>,
    stored: Vec<u64>,
}

impl Machine {
    fn get(&self, node: Node<'_>) -> u64 {
        self.values.get(&node.id()).copied().or(node.constant_bits()).unwrap_or_else(|| match node.op() {
            Op::SpecConstantTrue => 1,
            Op::SpecConstantOp => 1 - self.get(node.input(4)),
            Op::Variable => self.get(node.input(4)),
            Op::AccessChain => self.input,
            _ => panic!("{node:?} has no value"),
        })
    }

    /// Gives up on a run that may never end.
    fn run(&mut self, function: Node<'_>) -> Option<()> {
        let (mut from, mut block) = (function, function.blocks().next()?);
        for _ in 0..500 {
            let chosen = |phi: Node<'_>| {
                let View::Phi { mut incoming, .. } = phi.view() else { unreachable!() };
                (phi.id(), self.get(*incoming.find(|(_, source)| **source == from).unwrap().0))
            };
            self.values.extend(block.phis().map(chosen).collect::<Vec<_>>());
            from = block;
            for node in from.children() {
                let [a, b, c] = [1, 3, 4].map(|word| node.input(word));
                match node.view() {
                    View::IAdd { .. } => _ = self.values.insert(node.id(), self.get(b) + self.get(c)),
                    View::ULessThan { .. } => _ = self.values.insert(node.id(), (self.get(b) < self.get(c)).into()),
                    View::Load { .. } => _ = self.values.insert(node.id(), self.get(b)),
                    View::Store { object, .. } => {
                        let value = self.get(*object);
                        self.stored.extend((a.op() == Op::AccessChain).then_some(value));
                        self.values.insert(a.id(), value);
                    }
                    View::FunctionCall { function, .. } => self.run(*function)?,
                    View::Branch { .. } => block = a,
                    View::BranchConditional { .. } => block = node.input(if self.get(a) != 0 { 2 } else { 3 }),
                    View::Switch { default, mut targets, .. } => {
                        block = *targets.find(|(case, _)| *case == self.get(a)).map_or(default, |(_, label)| label);
                    }
                    View::Return => return Some(()),
                    View::Unreachable => panic!("an `OpUnreachable` is reached"),
                    _ => {}
                }
            }
        }
        None
    }
}

fn stores(graph: &Graph, input: u64) -> Option<Vec<u64>> {
    let mut machine = Machine { input, values: HashMap::new(), stored: Vec::new() };
    machine.run(graph.functions().next()?).map(|()| machine.stored)
}

#[test]
fn random_passes_keep_programs_valid_and_equivalent() {
    let (mut compared, mut shrunk) = (0, 0);
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = program(rng.fork());
        let (expected, size) = ([0, 2, 20].map(|input| (input, stores(&graph, input))), graph.nodes().count());
        for _ in 0..12 {
            run_any_pass(&mut graph, &mut rng).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            valid_text(&graph);
        }
        for (input, expected) in expected.into_iter().filter(|(_, stored)| stored.is_some()) {
            assert_eq!(stores(&graph, input), expected, "seed {seed}, input {input}");
            compared += usize::from(expected.is_some_and(|stored| !stored.is_empty()));
        }
        shrunk += usize::from(graph.nodes().count() < size / 2);
    }
    assert!(compared > 100 && shrunk > 100, "{compared} runs stored something, and {shrunk} programs shrank");
}

#[test]
fn no_pass_panics_on_a_damaged_module() {
    let mut written = 0;
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = program(rng.fork());
        let (keys, ids): (Vec<_>, Vec<Id>) =
            graph.nodes().filter(|node| !node.op().is_debug()).map(|node| (node.key(), node.id())).unzip();
        for _ in 0..20 {
            let [key, other] = [(); 2].map(|()| keys[rng.usize(..keys.len())]);
            let id = ids[rng.usize(..ids.len())];
            // An edit that is refused does no damage.
            _ = match rng.u8(..4) {
                0 => graph.before(other).take(key),
                _ if id == Id::NONE => graph.remove(key),
                _ => graph.set_input(key, rng.usize(1..6), id),
            };
        }
        let Some(module) = graph.to_words().ok().and_then(|words| Module::from_words(words).ok()) else { continue };
        let mut graph = Graph::new(&module).unwrap();
        assert_eq!(graph.to_words().unwrap(), module.words(), "seed {seed}");
        (0..12).for_each(|_| _ = run_any_pass(&mut graph, &mut rng));
        written += usize::from(graph.to_words().is_ok_and(|words| Module::from_words(words).is_ok()));
    }
    assert!(written > 20, "only {written} modules came through");
}
