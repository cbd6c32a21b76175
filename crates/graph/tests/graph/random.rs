//! Writes random structured programs, and damages them.

use crate::Shader;
use fastrand::Rng;
use spirvkit_core::{Id, Module};
use spirvkit_graph::Graph;
use spirvkit_opt::passes::{self, Preserve};
use std::collections::HashMap;

/// The buffer has a field that programs load and store, and then a hash of every value that they have stored there.
pub(crate) const DECLARATIONS: Shader<'static> = Shader {
    requirements: "",
    interface: "%buffer %hidden",
    annotations: "%file = OpString \"a\" ;strings
        OpDecorate %group RelaxedPrecision  %group = OpDecorationGroup  OpGroupDecorate %group %hidden %mlocal
        OpDecorate %flag SpecId 0  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 4
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0",
    globals: "%two = OpConstant %uint 2  %again = OpConstant %uint 2  %limit = OpConstant %uint 9
        %flag = OpSpecConstantTrue %bool  %unflag = OpSpecConstantOp %bool LogicalNot %flag
        %block = OpTypeStruct %uint %uint  %to_block = OpTypePointer StorageBuffer %block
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
    /// What its ids start with.
    prefix: &'static str,
    may_call: bool,
    ids: u32,
    block: String,
    value: String,
    incoming: HashMap<String, String>,
}

impl Writer {
    fn name(&mut self) -> String {
        self.ids += 1;
        format!("%{}{}", self.prefix, self.ids)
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
            let [local, field] = ["local", "field"].map(|name| format!("%{}{name}", self.prefix));
            let (value, variable) = (self.value.clone(), self.pick(&[&local, "%hidden", &field]));
            match self.rng.u8(..if depth == 0 { 8 } else { 14 }) {
                0 | 1 => self.value = self.define(&format!("OpIAdd %uint {value} %again")),
                2 => self.value = self.define(&format!("OpLoad %uint {variable}")),
                3 | 4 => {
                    self.line(&format!("OpLine %file 1 1  OpStore {variable} {value}"));
                    if variable == field {
                        self.log(&value);
                    }
                }
                5 if self.may_call && self.rng.bool() => _ = self.define("OpFunctionCall %void %helper"),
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

    fn log(&mut self, value: &str) {
        let place = self.define("OpAccessChain %to_field %buffer %one");
        let mut hash = self.define(&format!("OpLoad %uint {place}"));
        for (op, operand) in [("IMul", "%limit"), ("IAdd", value), ("IAdd", "%one")] {
            hash = self.define(&format!("Op{op} %uint {hash} {operand}"));
        }
        self.line(&format!("OpStore {place} {hash}"));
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

/// What follows the label `first` of a function, up to its last `OpReturn`.
pub(crate) fn body(rng: Rng, prefix: &'static str, first: &str, may_call: bool) -> String {
    let text = format!(
        "%{prefix}local = OpVariable %to_local Function %one  %{prefix}field = OpAccessChain %to_field %buffer %zero
        %{prefix}input = OpLoad %uint %{prefix}field\n"
    );
    let (block, value) = (first.to_owned(), format!("%{prefix}input"));
    let mut writer = Writer { rng, text, prefix, may_call, ids: 0, block, value, incoming: HashMap::new() };
    (0..3).for_each(|_| writer.statements(3, Exits::default()));
    writer.text
}

pub(crate) fn program(rng: Rng) -> Graph {
    Shader { body: &body(rng, "m", "%entry", true), ..DECLARATIONS }.graph()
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
        (0..12).for_each(|_| _ = (rng.choice(passes::ALL).unwrap().run)(&mut graph, Preserve::default()));
        written += usize::from(graph.to_words().is_ok_and(|words| Module::from_words(words).is_ok()));
    }
    assert!(written > 20, "only {written} modules came through");
}
