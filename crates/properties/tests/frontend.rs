//! What the builder's front end writes is valid, and computes what its calls mean.

use fastrand::Rng;
use spirvkit::build::frontend::*;
use spirvkit::build::{BuiltIn, ExecutionMode, ExecutionModel, LoopControl, Op, SourceLanguage, StorageClass};
use spirvkit::exec::{Bindings, Options};
use spirvkit::prelude::*;

type Result<T> = std::result::Result<T, Mistake>;

const VARIABLES: usize = 4;
const LEVELS: [DebugLevel; 4] = [DebugLevel::None, DebugLevel::Names, DebugLevel::Lines, DebugLevel::Full];

/// A statement on a few variables. Jumps name their loop or switch by its depth.
enum Statement {
    /// `a = 3 * b + constant`
    Assign(usize, usize, u32),
    If(usize, Vec<Statement>, Option<Vec<Statement>>),
    /// Runs at most three times. It tests before its body, or after its continuing code.
    Loop {
        tests_first: bool,
        body: Vec<Statement>,
        continuing: Vec<Statement>,
    },
    /// Each case has its value, unless it is the default, and says whether it falls through.
    Switch(usize, Vec<(Option<u32>, Vec<Statement>, bool)>),
    Break(usize),
    BreakUnless(usize, usize),
    Continue(usize),
    Return,
}

/// `open` says of each construct around whether it is a loop. Nothing jumps to those before `floor`.
fn statements(rng: &mut Rng, depth: u32, open: &mut Vec<bool>, floor: Option<usize>) -> Vec<Statement> {
    let mut all = Vec::new();
    for _ in 0..rng.u8(1..4) {
        let (variable, target) = (rng.usize(..VARIABLES), rng.choice(floor.unwrap_or(0)..open.len()));
        all.push(match (rng.u8(..if depth == 0 { 9 } else { 18 }), target) {
            (0, Some(target)) if floor.is_none() => Statement::Break(target),
            (1, Some(target)) if open[target] => Statement::Continue(target),
            (2 | 3, Some(target)) => Statement::BreakUnless(variable, target),
            (4, _) if floor.is_none() && rng.u8(..4) == 0 => Statement::Return,
            (9..13, _) => {
                let then = statements(rng, depth - 1, open, floor);
                Statement::If(variable, then, rng.bool().then(|| statements(rng, depth - 1, open, floor)))
            }
            (13..16, _) => {
                open.push(true);
                let body = statements(rng, depth - 1, open, floor);
                let continuing = statements(rng, depth.min(2) - 1, open, Some(open.len()));
                open.pop();
                Statement::Loop { tests_first: rng.bool(), body, continuing }
            }
            (16.., _) => {
                open.push(false);
                let mut values = [None, Some(0), Some(1), Some(2)];
                rng.shuffle(&mut values);
                let count = rng.usize(..=4);
                let cases = values[..count]
                    .iter()
                    .map(|&it| (it, statements(rng, depth - 1, open, floor), rng.bool()))
                    .collect();
                open.pop();
                Statement::Switch(variable, cases)
            }
            _ => Statement::Assign(variable, rng.usize(..VARIABLES), rng.u32(..9)),
        });
    }
    all
}

#[derive(PartialEq)]
enum Jump {
    Break(usize),
    Continue(usize),
    Return,
}

fn interpret(code: &[Statement], values: &mut [u32], depth: usize) -> std::result::Result<(), Jump> {
    let unless = |outcome: std::result::Result<(), Jump>, ours| {
        outcome.or_else(|jump| if jump == ours { Ok(()) } else { Err(jump) })
    };
    code.iter().try_for_each(|statement| match *statement {
        Statement::Assign(a, b, constant) => {
            values[a] = values[b].wrapping_mul(3).wrapping_add(constant);
            Ok(())
        }
        Statement::If(a, ref then, _) if values[a] & 2 != 0 => interpret(then, values, depth),
        Statement::If(_, _, ref otherwise) => interpret(otherwise.as_deref().unwrap_or(&[]), values, depth),
        Statement::Loop { ref body, ref continuing, .. } => {
            let iteration = |_| {
                unless(interpret(body, values, depth + 1), Jump::Continue(depth))?;
                interpret(continuing, values, depth + 1)
            };
            unless((0..3).try_for_each(iteration), Jump::Break(depth))
        }
        Statement::Switch(a, ref cases) => {
            let find = |value| cases.iter().position(|case| case.0 == value);
            let first = find(Some(values[a] & 3)).or(find(None)).unwrap_or(cases.len());
            let run = |(_, body, falls): &(_, Vec<Statement>, bool)| {
                interpret(body, values, depth + 1).and(if *falls { Ok(()) } else { Err(Jump::Break(depth)) })
            };
            unless(cases[first..].iter().try_for_each(run), Jump::Break(depth))
        }
        Statement::BreakUnless(a, _) if values[a] & 2 != 0 => Ok(()),
        Statement::Break(target) | Statement::BreakUnless(_, target) => Err(Jump::Break(target)),
        Statement::Continue(target) => Err(Jump::Continue(target)),
        Statement::Return => Err(Jump::Return),
    })
}

struct Compiler {
    f: Frontend,
    file: SourceFile,
    array: Val,
    variables: Vec<Var>,
    open: Vec<Breakable>,
}

impl Compiler {
    fn masked(&mut self, variable: usize, mask: u32) -> Result<Val> {
        let (value, mask) = (self.f.get(self.variables[variable])?, self.f.constant_of(mask));
        self.f.binary(BinaryOp::And, value, mask)
    }

    fn condition(&mut self, variable: usize) -> Result<Val> {
        let (bit, boolean) = (self.masked(variable, 2)?, self.f.bool_type());
        self.f.convert(bit, boolean)
    }

    fn store_and_return(&mut self) -> Result<()> {
        let values = self.variables.iter().map(|&variable| self.f.get(variable)).collect::<Result<Vec<_>>>()?;
        let ty = self.f.array_type(values[0].ty(), VARIABLES as u32)?;
        let all = self.f.construct(ty, &values)?;
        self.f.store(self.array, all)?;
        self.f.return_void()
    }

    fn compile(&mut self, code: &[Statement]) -> Result<()> {
        self.f.begin_scope()?;
        for (line, statement) in (1..).zip(code) {
            self.f.set_location(self.file, line, 0);
            match *statement {
                Statement::Assign(a, b, constant) => {
                    let f = &mut self.f;
                    let (value, three, constant) =
                        (f.get(self.variables[b])?, f.constant_of(3u32), f.constant_of(constant));
                    let product = f.mul(value, three)?;
                    let sum = f.add(product, constant)?;
                    f.set(self.variables[a], sum)?;
                }
                Statement::If(a, ref then, ref otherwise) => {
                    let condition = self.condition(a)?;
                    self.f.begin_if(condition)?;
                    self.compile(then)?;
                    if let Some(otherwise) = otherwise {
                        self.f.begin_else()?;
                        self.compile(otherwise)?;
                    }
                    self.f.end_if()?;
                }
                Statement::Loop { tests_first, ref body, ref continuing } => {
                    self.repeat(tests_first, body, continuing)?
                }
                Statement::Switch(a, ref cases) => {
                    let selector = self.masked(a, 3)?;
                    self.open.push(self.f.begin_switch(selector)?);
                    for (value, body, falls_through) in cases {
                        match *value {
                            Some(value) => self.f.begin_case(&[value.into()])?,
                            None => self.f.begin_default()?,
                        }
                        self.compile(body)?;
                        if *falls_through {
                            self.f.fall_through()?;
                        }
                    }
                    self.open.pop();
                    self.f.end_switch()?;
                }
                Statement::Break(target) => self.f.break_from(self.open[target])?,
                Statement::BreakUnless(a, target) => {
                    let condition = self.condition(a)?;
                    self.f.break_unless(condition, self.open[target])?;
                }
                Statement::Continue(target) => self.f.continue_loop(self.open[target])?,
                Statement::Return => self.store_and_return()?,
            }
        }
        self.f.end_scope()
    }

    fn repeat(&mut self, tests_first: bool, body: &[Statement], continuing: &[Statement]) -> Result<()> {
        let [zero, one, three] = [0u32, 1, 3].map(|value| self.f.constant_of(value));
        let counter = self.f.declare_variable("i", zero)?;
        let goes_on = |f: &mut Frontend| f.get(counter).and_then(|count| f.compare(Comparison::Less, count, three));
        let this = self.f.begin_loop(LoopControl::new())?;
        self.open.push(this);
        if tests_first {
            let condition = goes_on(&mut self.f)?;
            self.f.break_unless(condition, this)?;
        }
        self.compile(body)?;
        self.f.begin_continuing()?;
        self.compile(continuing)?;
        self.open.pop();
        let next = self.f.get(counter).and_then(|count| self.f.add(count, one))?;
        self.f.set(counter, next)?;
        if tests_first { self.f.end_loop() } else { goes_on(&mut self.f).and_then(|it| self.f.end_loop_while(it)) }
    }
}

/// Begins a compute shader's `main`.
fn begin(target: Target, level: DebugLevel) -> Result<Frontend> {
    let mut f = Frontend::new(target, level);
    let void = f.void_type();
    let main = f.declare_function("main", void, &[])?;
    f.entry_point(ExecutionModel::GLCompute, main, &[ExecutionMode::LocalSize(1, 1, 1)])?;
    f.begin_function(main).map(|_| f)
}

fn end(mut f: Frontend) -> Module<'static> {
    f.end_function().unwrap();
    Module::from_words(f.finish_validated().unwrap()).unwrap()
}

fn run<T: bytemuck::Pod>(module: &Module<'_>, data: &mut [T]) {
    let program = module.prepare(&Options::default()).unwrap();
    program.dispatch([1; 3], &mut Bindings::new().write((0, 0), data)).unwrap();
}

#[test]
fn random_control_flow_computes_what_an_interpreter_does() -> Result<()> {
    let mut phis = 0;
    for seed in 0..std::env::var("SPIRVKIT_PROGRAMS").map_or(200, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let code = statements(&mut rng, 4, &mut Vec::new(), None);
        let mut f =
            begin(if seed % 3 == 0 { Target::VULKAN_1_0 } else { Target::VULKAN_1_3 }, LEVELS[seed as usize % 4])?;
        let (file, uint) = (f.add_file("a", SourceLanguage::Unknown, None), f.scalar_type::<u32>());
        let words = f.array_type(uint, VARIABLES as u32)?;
        let block = f.struct_type("Data", &[("words", words)])?;
        let buffer = f.storage_buffer("data", block, 0, 0)?;
        let array = f.member(buffer, 0)?;
        let first = f.load(array)?;
        let variables =
            (0..VARIABLES as u32).map(|it| f.extract(first, it).and_then(|value| f.declare_variable("v", value)));
        let variables = variables.collect::<Result<_>>()?;
        let mut compiler = Compiler { f, file, array, variables, open: Vec::new() };
        compiler.compile(&code)?;
        compiler.store_and_return()?;
        let module = end(compiler.f);
        for phi in module.instructions().filter(|inst| inst.op() == Op::Phi) {
            let mut values = phi.ids_from(3).step_by(2).filter(|&id| Some(id) != phi.result());
            assert!(
                values.next().is_some_and(|first| values.any(|other| other != first)),
                "seed {seed} has a trivial phi"
            );
            phis += 1;
        }
        for _ in 0..4 {
            let mut expected = [(); VARIABLES].map(|()| rng.u32(..));
            let mut computed = expected;
            _ = interpret(&code, &mut expected, 0);
            run(&module, &mut computed);
            assert_eq!(computed, expected, "seed {seed}");
        }
    }
    assert!(phis > 1000, "only {phis} phis");
    Ok(())
}

#[test]
fn one_struct_serves_buffers_locals_calls_and_the_debugger() -> Result<()> {
    for (target, level) in
        [Target::VULKAN_1_1, Target::VULKAN_1_3].into_iter().flat_map(|it| LEVELS.map(|level| (it, level)))
    {
        let mut f = begin(target, level)?;
        let (float, uint) = (f.scalar_type::<f32>(), f.scalar_type::<u32>());
        let (vec2, uvec3) = (f.vector_type(float, 2)?, f.vector_type(uint, 3)?);
        let mat2 = f.matrix_type(vec2, 2)?;
        let item = f.struct_type("Item", &[("turn", mat2), ("at", vec2)])?;
        let items = f.runtime_array_type(item)?;
        let block = f.struct_type("Items", &[("items", items)])?;
        let (buffer, id) = (
            f.storage_buffer("data", block, 0, 0)?,
            f.built_in(BuiltIn::GlobalInvocationId, StorageClass::Input, uvec3)?,
        );
        let (void, to_item) = (f.void_type(), f.pointer_type(StorageClass::Function, item)?);
        let turn = f.declare_function("turn", void, &[("item", to_item), ("count", uint)])?;

        let (id, array, count) = (f.load(id)?, f.member(buffer, 0)?, f.array_length(buffer)?);
        let index = f.swizzle(id, &[0])?;
        let (place, copy) = (f.element(array, index)?, f.local("copy", item)?);
        f.load(place).and_then(|value| f.store(copy, value))?;
        f.call(turn, &[copy, count])?;
        f.load(copy).and_then(|value| f.store(place, value))?;
        f.end_function()?;

        // item.at = max(count * (item.turn * item.at).yx, 0)
        let parameters = f.begin_function(turn)?;
        let (whole, at) = (f.load(parameters[0])?, f.member_index(to_item, "at")?);
        let (matrix, vector) = (f.extract(whole, 0)?, f.extract(whole, at)?);
        let (turned, scale, zero) = (f.mul(matrix, vector)?, f.convert(parameters[1], float)?, f.constant(vec2, 0)?);
        let scaled = f.swizzle(turned, &[1, 0]).and_then(|swapped| f.mul(scale, swapped))?;
        let changed = f.math(Math::FMax, &[scaled, zero]).and_then(|positive| f.insert(whole, at, positive))?;
        f.store(parameters[0], changed)?;

        let mut data = [[1.0f32, 2.0, -3.0, 4.0, 1.0, 10.0]; 2];
        run(&end(f), &mut data);
        assert_eq!(data[0][4..], [84.0, 0.0]);
    }
    Ok(())
}

#[test]
fn every_conversion_and_operator_is_valid_or_refused() -> Result<()> {
    use {BinaryOp::*, Comparison::*};
    let mut f = begin(Target::VULKAN_1_1, DebugLevel::None)?;
    let mut types = vec![f.bool_type(), f.half_type(), f.scalar_type::<f64>(), f.scalar_type::<i8>()];
    types.extend([f.scalar_type::<u16>(), f.scalar_type::<i32>(), f.scalar_type::<u32>(), f.scalar_type::<f32>()]);
    for index in 0..types.len() {
        types.extend([f.vector_type(types[index], 2)?, f.vector_type(types[index], 3)?]);
    }
    for (column, count) in [(22, 2), (22, 3), (23, 2)] {
        types.push(f.matrix_type(types[column], count)?);
    }
    let values = types.iter().map(|&ty| f.zero(ty)).collect::<Result<Vec<_>>>()?;
    let mut accepted = Vec::new();
    for &a in &values {
        accepted.extend([f.negate(a), f.not(a), f.any(a), f.all(a)]);
        accepted.extend((1..=81).flat_map(|number| [1, 2, 3].map(|count| f.math(Math(number), &[a; 3][..count]))));
        for &b in &values {
            accepted
                .extend([Add, Sub, Mul, Div, Rem, And, Or, Xor, ShiftLeft, ShiftRight].map(|op| f.binary(op, a, b)));
            accepted
                .extend([Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual].map(|it| f.compare(it, a, b)));
            accepted.extend([
                f.convert(a, b.ty()),
                f.bitcast(a, b.ty()),
                f.dot(a, b),
                f.select(a, b, b),
                f.construct(b.ty(), &[a, a]),
            ]);
        }
    }
    assert!(accepted.iter().flatten().count() > 1000);
    end(f);
    Ok(())
}

#[test]
fn a_mistake_names_the_call_and_the_source_and_changes_nothing() -> Result<()> {
    let mut f = begin(Target::VULKAN_1_3, DebugLevel::Lines)?;
    let file = f.add_file("a.fx", SourceLanguage::Unknown, Some("one\ntwo"));
    f.set_location(file, 2, 1);
    let (one, yes) = (f.constant_of(1u32), f.constant_bool(true));
    let (mistake, line) = (f.begin_if(one).unwrap_err(), line!());
    assert!(mistake.to_string().contains(&format!("frontend.rs:{line}:")), "{mistake}");
    assert!(mistake.to_string().ends_with("`begin_if` needs bool, but is given u32 (compiling a.fx:2:1)"), "{mistake}");

    let repeat = f.begin_loop(LoopControl::new())?;
    let variable = f.declare_variable("v", one)?;
    let mut mistakes =
        vec![f.end_if(), f.begin_else(), f.end_switch(), f.end_function(), f.set(variable, yes), f.return_value(one)];
    mistakes.extend([
        f.store(one, one),
        f.extract(one, 0).map(drop),
        f.constant(one.ty(), -1).map(drop),
        f.end_scope(),
    ]);
    f.begin_continuing()?;
    mistakes.extend([f.break_from(repeat), f.continue_loop(repeat), f.return_void()]);
    f.end_loop_while(yes)?;
    mistakes.push(f.break_from(repeat));
    assert_eq!(mistakes.iter().position(Result::is_ok), None);
    end(f);
    Ok(())
}

#[test]
fn an_invalid_module_is_reported_with_names_and_source_lines() -> Result<()> {
    for level in [DebugLevel::Lines, DebugLevel::Full] {
        let mut f = begin(Target::VULKAN_1_3, level)?;
        let (file, uint) =
            (f.add_file("a.fx", SourceLanguage::Unknown, Some("let x;\nlet y = x + x;")), f.scalar_type::<u32>());
        let x = f.local("counter", uint)?;
        f.set_location(file, 2, 9);
        f.raw(uint, |b, ty| b.i_add(ty, x.id(), x.id()))?;
        f.end_function()?;
        let report = format!("{:?}", Box::<dyn std::error::Error>::from(f.finish_validated().unwrap_err()));
        assert!(report.contains("%counter") && report.contains("let y = x + x;"), "{report}");
    }
    Ok(())
}
