//! A small compiler from an expression in `x` and `y` to a fragment shader that plots it.
//!
//! ```text
//! cargo run --example expression -- plot.spv "(if (< x y) (sum 4 (sin (* i x))) (sqrt y))"
//! ```
//!
//! `(sum N E)` adds up `E` for `i` from 0 to `N - 1`.

use spirvkit::build::*;
use std::cell::RefCell;
use std::iter::Peekable;

const DEFAULT: &str = "(if (< x y) (sum 4 (/ (sin (* i x)) (+ i 1))) (- (sqrt y) 1))";
/// Parsing and lowering recurse.
const MAX_DEPTH: usize = 64;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

enum Expression<'a> {
    Atom(&'a str),
    Call(&'a str, Vec<Self>),
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: expression OUT.spv [EXPRESSION]")?;
    let source = arguments.next().unwrap_or_else(|| DEFAULT.to_owned());
    let spaced = source.replace('(', " ( ").replace(')', " ) ");
    let mut tokens = spaced.split_whitespace().peekable();
    let expression = parse(&mut tokens, 0)?;
    if let Some(extra) = tokens.next() {
        return Err(format!("`{extra}` comes after the end of the expression").into());
    }
    let words = compile(&expression)?;
    Ok(std::fs::write(path, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?)
}

fn parse<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, depth: usize) -> Result<Expression<'a>> {
    match tokens.next().ok_or("the expression ends early")? {
        "(" if depth == MAX_DEPTH => Err(format!("the expression nests deeper than {MAX_DEPTH}").into()),
        "(" => {
            let (operator, mut operands) = (tokens.next().ok_or("an operator is missing")?, Vec::new());
            while tokens.next_if_eq(&")").is_none() {
                operands.push(parse(tokens, depth + 1)?);
            }
            Ok(Expression::Call(operator, operands))
        }
        atom => Ok(Expression::Atom(atom)),
    }
}

fn compile(expression: &Expression) -> Result<Vec<u32>> {
    let mut b = Builder::new(Target::VULKAN_1_1).declare_requirements().fill_interfaces();
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, float, vec2) = (b.type_void(), b.type_of::<f32>(), b.vector_of::<f32>(2));

    let back_end = BackEnd { float, errors: RefCell::default() };
    let plot = b.define_function(float, [float, float], |b, [x, y]| {
        let value = back_end.lower(b, expression, Scope { x, y, i: None });
        b.return_value(value);
    });
    let errors = back_end.errors.into_inner();
    if !errors.is_empty() {
        return Err(errors.join("; ").into());
    }

    let (input, output) = (b.variable_of(vec2, StorageClass::Input), b.variable_of(float, StorageClass::Output));
    b.decorate(input, Decoration::Location(0));
    b.decorate(output, Decoration::Location(0));
    let main = b.define_function(void, [], |b, []| {
        let point = b.load(vec2, input, None);
        let coordinates = [0, 1].map(|axis| b.composite_extract(float, point, [axis]));
        let value = b.function_call(float, plot, coordinates);
        b.store(output, value, None);
    });
    b.entry_point(ExecutionModel::Fragment, main, "main", []);
    b.execution_mode(main, ExecutionMode::OriginUpperLeft);
    Ok(b.finish_validated()?)
}

struct BackEnd {
    float: TypeId,
    errors: RefCell<Vec<String>>,
}

#[derive(Clone, Copy)]
struct Scope {
    x: ValueId,
    y: ValueId,
    i: Option<ValueId>,
}

impl BackEnd {
    fn lower(&self, b: &mut Builder, expression: &Expression, scope: Scope) -> ValueId {
        let float = self.float;
        let (operator, operands) = match (expression, scope.i) {
            (Expression::Atom("x"), _) => return scope.x,
            (Expression::Atom("y"), _) => return scope.y,
            (Expression::Atom("i"), Some(i)) => return i,
            (Expression::Atom(text), _) => match text.parse::<f32>() {
                Ok(number) => return b.constant(float, number),
                Err(_) => return self.refuse(b, format!("`{text}` is not a number or a variable")),
            },
            (Expression::Call(operator, operands), _) => (*operator, &operands[..]),
        };
        match (operator, operands) {
            ("if", [Expression::Call("<", sides), then, otherwise]) if sides.len() == 2 => {
                let (left, right) = (self.lower(b, &sides[0], scope), self.lower(b, &sides[1], scope));
                let boolean = b.type_bool();
                let is_less = b.f_ord_less_than(boolean, left, right);
                b.if_else_value(float, is_less, |b| self.lower(b, then, scope), |b| self.lower(b, otherwise, scope))
            }
            ("sum", [count, term]) => self.sum(b, count, term, scope),
            _ => {
                let values: Vec<ValueId> = operands.iter().map(|operand| self.lower(b, operand, scope)).collect();
                match (operator, &values[..]) {
                    ("+", &[left, right]) => b.f_add(float, left, right),
                    ("-", &[left, right]) => b.f_sub(float, left, right),
                    ("*", &[left, right]) => b.f_mul(float, left, right),
                    ("/", &[left, right]) => b.f_div(float, left, right),
                    ("sin", &[angle]) => b.glsl().sin(float, angle),
                    ("sqrt", &[square]) => b.glsl().sqrt(float, square),
                    _ => self.refuse(b, format!("no `{operator}` takes these operands")),
                }
            }
        }
    }

    fn sum(&self, b: &mut Builder, count: &Expression, term: &Expression, scope: Scope) -> ValueId {
        let (float, int, count) = (self.float, b.type_of::<i32>(), self.lower(b, count, scope));
        let range = b.constant_of(0i32)..b.convert_f_to_s(int, count);
        // However deep in other constructs this is, the variable goes to the function's first block.
        let (total, zero) = (b.variable_of(float, StorageClass::Function), b.constant_of(0f32));
        b.store(total, zero, None);
        b.for_range::<i32>(LoopControl::new(), range, |b, counter, _| {
            let i = Some(b.convert_s_to_f(float, counter));
            let (term, so_far) = (self.lower(b, term, Scope { i, ..scope }), b.load(float, total, None));
            let sum = b.f_add(float, so_far, term);
            b.store(total, sum, None);
        });
        b.load(float, total, None)
    }

    /// Notes an error, and gives a value to go on with.
    fn refuse(&self, b: &mut Builder, message: String) -> ValueId {
        self.errors.borrow_mut().push(message);
        b.undef(self.float)
    }
}
