//! Runs the rows of `identities.txt`, each an expression with what `-O` makes of it, and compares runs of the two.

use crate::shader::{assert_same_results, assert_snapshot, module};
use spirvkit_core::grammar::{Op, ext::glsl};
use spirvkit_core::{Id, Module, Target};
use spirvkit_opt::{Level, Optimize};
use std::fmt::Write;

/// Assembles an expression, an instruction at a time.
#[derive(Default)]
struct Writer {
    text: String,
    count: usize,
    /// The decoration that each float instruction gets.
    decoration: &'static str,
}

impl Writer {
    /// Returns the id and the type of the next expression.
    fn expression<'a>(&mut self, tokens: &mut impl Iterator<Item = &'a str>) -> Option<(String, &'static str)> {
        let token = tokens.next().filter(|&token| token != ")")?;
        let leaf = |ty| Some((format!("%{token}"), ty));
        let number =
            |ty| Some((format!("%{ty}_{}", token.trim_end_matches(".0").replace('-', "n").replace('.', "_")), ty));
        match token {
            "(" => {}
            "a" | "b" => return leaf("uint"),
            "x" | "y" => return leaf("float"),
            "v" | "w" => return leaf("v4float"),
            "m" => return leaf("mat4v4float"),
            "p" | "q" | "true" | "false" => return leaf("bool"),
            _ => return number(if token.contains('.') { "float" } else { "uint" }),
        }
        let name = tokens.next()?;
        let (operands, types): (Vec<_>, Vec<_>) = std::iter::from_fn(|| self.expression(tokens)).unzip();
        let ty = match name {
            "Dot" | "Length" | "Distance" | "ConvertUToF" => "float",
            "ConvertFToU" => "uint",
            "Select" | "MatrixTimesVector" => types[1],
            _ if ["Equal", "Than"].iter().any(|part| name.contains(part)) => "bool",
            _ => types[0],
        };
        self.count += 1;
        let op = if glsl::Op::from_name(name).is_some() {
            format!("ExtInst %{ty} %glsl {name}")
        } else {
            format!("{name} %{ty}")
        };
        writeln!(self.text, "%t{} = Op{op} {}", self.count, operands.join(" ")).unwrap();
        if !self.decoration.is_empty() {
            writeln!(self.text, "OpDecorate %t{} {}", self.count, self.decoration).unwrap();
        }
        Some((format!("%t{}", self.count), ty))
    }
}

fn shader(expression: &str) -> String {
    let mut writer = Writer::default();
    if expression.starts_with("fast") {
        writer.text += "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"\n";
        writer.decoration = "FPFastMathMode NotNaN|NotInf|NSZ|AllowReassoc";
    } else if expression.starts_with("precise") {
        writer.decoration = "NoContraction";
    }
    let spaced = expression[expression.find('(').unwrap()..].replace('(', " ( ").replace(')', " ) ");
    let (id, ty) = writer.expression(&mut spaced.split_whitespace()).unwrap();
    let store = match ty {
        "bool" => format!("%shown = OpSelect %uint {id} %uint_77 %uint_88\nOpStore %out_a %shown"),
        "uint" => format!("OpStore %out_a {id}"),
        "float" => format!("OpStore %out_x {id}"),
        "v4float" => format!("OpStore %out_v {id}"),
        _ => format!("OpStore %out_m {id}"),
    };
    writer.text + &store
}

fn print(module: &Module<'_>, id: Id) -> String {
    let inst = module.definition(id).unwrap();
    let name = String::from_utf8_lossy(module.name(id).unwrap_or_default());
    let call = |name: String, first| {
        format!("({name} {})", Vec::from_iter(inst.ids_from(first).map(|id| print(module, id))).join(" "))
    };
    match (inst.op(), module.constant_u32(id), module.constant_u32(inst.id(4))) {
        _ if name.len() == 1 || matches!(inst.op(), Op::ConstantTrue | Op::ConstantFalse) => name.into(),
        (_, Some(77), _) => "true".into(),
        (_, Some(88), _) => "false".into(),
        (_, Some(number), _) => number.to_string(),
        (Op::Constant, ..) => format!("{:?}", f32::from_bits(inst.word(3))),
        (Op::Select, _, Some(77)) => print(module, inst.id(3)),
        (Op::Select, _, Some(88)) => format!("(LogicalNot {})", print(module, inst.id(3))),
        (Op::ExtInst, ..) => call(glsl::Op(inst.word(4)).to_string(), 5),
        (op, ..) => call(op.to_string()["Op".len()..].into(), 3),
    }
}

fn simplified(expression: &str) -> String {
    let input = Module::from_words(module(&shader(expression), Target::VULKAN_1_1)).unwrap();
    let result =
        input.optimize(Level::Performance, Target::VULKAN_1_1).unwrap_or_else(|error| panic!("{expression}: {error}"));
    let result = Module::from_words(result).unwrap();
    if !expression.starts_with("fast") {
        assert_same_results(&input, &result, expression);
    }
    print(&result, result.instructions().find(|inst| inst.op() == Op::Store).unwrap().id(2))
}

#[test]
fn each_expression_becomes_its_expected_form() {
    let path = std::path::Path::new("tests/opt/identities.txt");
    let rewrite = |line: &str| match line.split_once(" =>") {
        Some((expression, _)) if !line.starts_with('#') => format!("{expression} => {}\n", simplified(expression)),
        _ => format!("{line}\n"),
    };
    assert_snapshot(path, &std::fs::read_to_string(path).unwrap().lines().map(rewrite).collect::<String>());
}
