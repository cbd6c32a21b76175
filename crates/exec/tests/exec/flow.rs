//! Random structured programs, against an interpreter that runs one invocation at a time.

use crate::{Random, Shader};
use std::fmt::Write;

const VARIABLES: usize = 5;
const ELEMENTS: usize = 4;
const DEPTH: usize = 4;

/// The counters of the loops follow the variables. They and the constants give values that all lanes agree on.
#[derive(Clone, Copy)]
enum Operand {
    Constant(u32),
    Variable(usize),
    /// The element of the array that this variable picks.
    Element(usize),
}

enum Statement {
    Assign(Operand, usize, [Operand; 2]),
    If(Operand, [Vec<Statement>; 2]),
    /// Runs at most three times, and then as long as the operand is odd.
    Loop(usize, Operand, Vec<Statement>),
    /// The first case falls through to the second, and the third is the default.
    Switch(Operand, [Vec<Statement>; 3]),
    Leave(Exit),
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Break,
    Continue,
    Return,
}

type Arithmetic = (&'static str, fn(u32, u32) -> u32);
const OPERATIONS: [Arithmetic; 4] = [
    ("OpIAdd", u32::wrapping_add),
    ("OpIMul", u32::wrapping_mul),
    ("OpBitwiseXor", |a, b| a ^ b),
    ("OpISub", u32::wrapping_sub),
];

fn operand(random: &mut Random) -> Operand {
    match random.below(6) {
        0 => Operand::Constant(random.below(4)),
        1 => Operand::Element(random.below((VARIABLES + DEPTH) as u32) as usize),
        _ => Operand::Variable(random.below((VARIABLES + DEPTH) as u32) as usize),
    }
}

fn block(random: &mut Random, depth: usize, is_in_loop: bool) -> Vec<Statement> {
    let statement = |random: &mut Random| match random.below(if depth == DEPTH { 5 } else { 10 }) {
        0..5 => {
            let variable = random.below(VARIABLES as u32) as usize;
            let target = if random.below(5) == 0 { Operand::Element(variable) } else { Operand::Variable(variable) };
            Statement::Assign(target, random.below(4) as usize, [operand(random), operand(random)])
        }
        5 | 6 => Statement::Loop(VARIABLES + depth, operand(random), block(random, depth + 1, true)),
        7 => Statement::Switch(operand(random), [(); 3].map(|()| block(random, depth + 1, is_in_loop))),
        _ => {
            let mut sides = [(); 2].map(|()| block(random, depth + 1, is_in_loop));
            let exit = [Exit::Return, Exit::Break, Exit::Continue, Exit::Break].get(random.below(7) as usize).copied();
            let exit = exit.filter(|&exit| is_in_loop || exit == Exit::Return);
            sides[random.below(2) as usize].extend(exit.map(Statement::Leave));
            Statement::If(operand(random), sides)
        }
    };
    (0..random.below(3) + if depth == 0 { 4 } else { 1 }).map(|_| statement(random)).collect()
}

#[derive(Default)]
struct Invocation {
    variables: [u32; VARIABLES + DEPTH],
    elements: [u32; ELEMENTS],
}

impl Invocation {
    fn place(&mut self, operand: Operand) -> &mut u32 {
        match operand {
            Operand::Variable(index) => &mut self.variables[index],
            Operand::Element(index) => &mut self.elements[self.variables[index] as usize % ELEMENTS],
            Operand::Constant(_) => unreachable!(),
        }
    }

    fn get(&mut self, operand: Operand) -> u32 {
        if let Operand::Constant(value) = operand { value } else { *self.place(operand) }
    }

    fn run(&mut self, statements: &[Statement]) -> Result<(), Exit> {
        statements.iter().try_for_each(|statement| match statement {
            &Statement::Assign(target, operation, [a, b]) => {
                *self.place(target) = OPERATIONS[operation].1(self.get(a), self.get(b));
                Ok(())
            }
            Statement::If(condition, sides) => {
                let side = 1 - self.get(*condition) as usize % 2;
                self.run(&sides[side])
            }
            Statement::Loop(counter, condition, body) => {
                self.variables[*counter] = 0;
                loop {
                    match self.run(body) {
                        Err(Exit::Return) => return Err(Exit::Return),
                        Err(Exit::Break) => return Ok(()),
                        _ => self.variables[*counter] += 1,
                    }
                    if self.variables[*counter] > 2 && self.get(*condition).is_multiple_of(2)
                        || self.variables[*counter] > 4
                    {
                        return Ok(());
                    }
                }
            }
            Statement::Switch(selector, cases) => match self.get(*selector) % 4 {
                0 => self.run(&cases[0]).and_then(|()| self.run(&cases[1])),
                1 => self.run(&cases[1]),
                _ => self.run(&cases[2]),
            },
            Statement::Leave(exit) => Err(*exit),
        })
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    ids: u32,
}

impl Writer {
    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%t{}", self.ids)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, instruction: String) -> String {
        let id = self.id();
        self.line(format!("{id} = {instruction}"));
        id
    }

    fn pointer(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Variable(index) => format!("%v{index}"),
            Operand::Element(index) => {
                let index = self.remainder(Operand::Variable(index), ELEMENTS);
                self.value(format!("OpAccessChain %private %array {index}"))
            }
            Operand::Constant(_) => unreachable!(),
        }
    }

    fn get(&mut self, operand: Operand) -> String {
        if let Operand::Constant(value) = operand {
            return format!("%u{value}");
        }
        let pointer = self.pointer(operand);
        self.value(format!("OpLoad %uint {pointer}"))
    }

    fn remainder(&mut self, operand: Operand, divisor: usize) -> String {
        let value = self.get(operand);
        self.value(format!("OpUMod %uint {value} %u{divisor}"))
    }

    /// Writes the block `label`, which goes on to `next` unless it leaves for one of `exits`.
    fn block(&mut self, label: &str, statements: &[Statement], next: &str, exits: [&str; 2]) {
        self.line(format!("{label} = OpLabel"));
        for statement in statements {
            let [a, b, c, merge] = [(); 4].map(|()| self.id());
            match statement {
                &Statement::Assign(target, operation, operands) => {
                    let ([left, right], target) = (operands.map(|operand| self.get(operand)), self.pointer(target));
                    self.line(format!("{a} = {} %uint {left} {right}; OpStore {target} {a}", OPERATIONS[operation].0));
                    continue;
                }
                Statement::If(condition, sides) => {
                    let bit = self.remainder(*condition, 2);
                    self.line(format!("{c} = OpIEqual %bool {bit} %u1; OpSelectionMerge {merge} None"));
                    self.line(format!("OpBranchConditional {c} {a} {b}"));
                    self.block(&a, &sides[0], &merge, exits);
                    self.block(&b, &sides[1], &merge, exits);
                }
                Statement::Loop(counter, condition, body) => {
                    self.line(format!("OpStore %v{counter} %u0; OpBranch {a}; {a} = OpLabel"));
                    self.line(format!("OpLoopMerge {merge} {c} None; OpBranch {b}"));
                    self.block(&b, body, &c, [&merge, &c]);
                    self.line(format!("{c} = OpLabel; {c}a = OpLoad %uint %v{counter}; {c}b = OpIAdd %uint {c}a %u1"));
                    self.line(format!("OpStore %v{counter} {c}b"));
                    let bit = self.remainder(*condition, 2);
                    self.line(format!("{c}c = OpIMul %uint {bit} %u2; {c}d = OpIAdd %uint {c}c %u3"));
                    self.line(format!("{c}e = OpULessThan %bool {c}b {c}d; OpBranchConditional {c}e {a} {merge}"));
                }
                Statement::Switch(selector, cases) => {
                    let selector = self.remainder(*selector, 4);
                    self.line(format!("OpSelectionMerge {merge} None; OpSwitch {selector} {c} 0 {a} 1 {b}"));
                    self.block(&a, &cases[0], &b, exits);
                    self.block(&b, &cases[1], &merge, exits);
                    self.block(&c, &cases[2], &merge, exits);
                }
                Statement::Leave(Exit::Return) => return self.line("OpReturn".into()),
                Statement::Leave(exit) => return self.line(format!("OpBranch {}", exits[*exit as usize])),
            }
            self.line(format!("{merge} = OpLabel"));
        }
        self.line(format!("OpBranch {next}"));
    }
}

#[test]
fn lanes_compute_what_lone_invocations_do() {
    for seed in 0..150 {
        let (mut random, mut writer) = (Random(seed), Writer::default());
        let program = block(&mut random, 0, false);
        writer.block("%first", &program, "%last", [""; 2]);
        let variables: String =
            (0..VARIABLES + DEPTH).map(|it| format!("%v{it} = OpVariable %private Private %u0;")).collect();
        let globals = format!(
            "%private = OpTypePointer Private %uint; %to_array = OpTypePointer Private %uint4
            %zeros = OpConstantNull %uint4; %array = OpVariable %to_array Private %zeros; {variables}
            %work = OpFunction %void None %action; {} %last = OpLabel; OpReturn; OpFunctionEnd",
            writer.text
        );
        let mut body =
            "OpStore %v0 %x; OpStore %v1 %i; %c1 = OpFunctionCall %void %work; %c2 = OpFunctionCall %void %work
            %all = OpLoad %uint4 %array; %sum0 = OpCompositeExtract %uint %all 1;"
                .to_owned();
        for index in 0..VARIABLES {
            write!(body, "%r{index} = OpLoad %uint %v{index}; %m{index} = OpIMul %uint %sum{index} %u31;").unwrap();
            write!(body, "%sum{} = OpIAdd %uint %m{index} %r{index};", index + 1).unwrap();
        }
        write!(body, "OpStore %own %sum{VARIABLES}").unwrap();

        let size = [1, 7, 40][seed as usize % 3];
        let data = random.words(size * 4);
        let alone = |(&word, id): (&u32, u32)| {
            let mut invocation = Invocation::default();
            (invocation.variables[0], invocation.variables[1]) = (word, id);
            (0..2).for_each(|_| _ = invocation.run(&program));
            let variables = invocation.variables[..VARIABLES].iter();
            variables.fold(invocation.elements[1], |sum, &value| sum.wrapping_mul(31).wrapping_add(value))
        };
        let expected: Vec<u32> = data.iter().zip(0..).map(alone).collect();
        assert_eq!(Shader { globals: &globals, ..Shader::new(size, &body) }.run(4, data), expected, "seed {seed}");
    }
}

#[test]
fn phis_that_feed_each_other_change_at_once() {
    let body = "OpBranch %head; %head = OpLabel
        %a = OpPhi %uint %u1 %start %b %head; %b = OpPhi %uint %u2 %start %a %head; %n = OpPhi %uint %u0 %start %m %head
        %m = OpIAdd %uint %n %u1; %more = OpULessThan %bool %n %x
        OpLoopMerge %end %head None; OpBranchConditional %more %head %end; %end = OpLabel; OpStore %own %a";
    assert_eq!(Shader::new(4, body).run(1, vec![0, 1, 2, 7]), [1, 2, 1, 2]);
}
