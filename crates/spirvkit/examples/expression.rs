//! A small compiler from an expression in `x` and `y` to a fragment shader that plots it, with debug information.
//!
//! ```text
//! cargo run --example expression -- plot.spv "(if (< x y) (sum 4 (sin (* i x))) (sqrt y))"
//! ```
//!
//! `(sum N E)` adds up `E` for `i` from 0 to `N - 1`. Code is written while the text is parsed, in one pass.

use spirvkit::build::frontend::*;
use spirvkit::build::{ExecutionMode, ExecutionModel, FinishValidated, LoopControl, SourceLanguage, Target};

const DEFAULT: &str = "(if (< x y) (sum 4 (/ (sin (* i x)) (+ i 1))) (- (sqrt y) 1))";
/// Compiling recurses.
const MAX_DEPTH: usize = 64;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: expression OUT.spv [EXPRESSION]")?;
    let source = arguments.next().unwrap_or_else(|| DEFAULT.to_owned());

    let mut f = Frontend::new(Target::VULKAN_1_1, DebugLevel::Full);
    let file = f.add_file("plot", SourceLanguage::Unknown, Some(&source));
    f.set_location(file, 1, 1);
    let (void, float) = (f.void_type(), f.scalar_type::<f32>());
    let vec2 = f.vector_type(float, 2)?;
    let (input, output) = (f.input("point", vec2, 0)?, f.output("height", float, 0)?);
    let (main, plot) =
        (f.declare_function("main", void, &[])?, f.declare_function("plot", float, &[("x", float), ("y", float)])?);
    f.entry_point(ExecutionModel::Fragment, main, &[ExecutionMode::OriginUpperLeft])?;

    f.begin_function(main)?;
    let point = f.load(input)?;
    let coordinates = [f.extract(point, 0)?, f.extract(point, 1)?];
    let height = f.call(plot, &coordinates)?;
    f.store(output, height)?;
    f.end_function()?;

    let names = ["x", "y"].into_iter().zip(f.begin_function(plot)?).collect();
    let mut compiler = Compiler { file, source: &source, rest: &source, names };
    let value = compiler.expression(&mut f, 0)?;
    compiler.expect("")?;
    f.return_value(value)?;
    f.end_function()?;
    Ok(std::fs::write(path, f.finish_validated()?.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>())?)
}

struct Compiler<'a> {
    file: SourceFile,
    source: &'a str,
    /// The text that has not been parsed.
    rest: &'a str,
    /// The variables in scope, innermost last.
    names: Vec<(&'a str, Val)>,
}

impl<'a> Compiler<'a> {
    /// The next bracket or word, which is empty at the end.
    fn token(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| c.is_whitespace() || "()".contains(c)).map_or(text.len(), |end| end.max(1));
        self.rest = &text[end..];
        &text[..end]
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let found = self.token();
        if found == wanted { Ok(()) } else { Err(format!("expected `{wanted}`, and found `{found}`").into()) }
    }

    fn expression(&mut self, f: &mut Frontend, depth: usize) -> Result<Val> {
        let before = &self.source[..self.source.len() - self.rest.trim_start().len()];
        let (line, column) = (before.split('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count() + 1);
        let operator = match self.token() {
            "(" if depth < MAX_DEPTH => self.token(),
            "(" => return Err(format!("the expression nests deeper than {MAX_DEPTH}").into()),
            atom => match self.names.iter().rfind(|(name, _)| *name == atom) {
                Some(&(_, value)) => return Ok(value),
                None => {
                    return Ok(
                        f.constant_of(atom.parse::<f32>().map_err(|_| format!("`{atom}` is no number or variable"))?)
                    );
                }
            },
        };
        let first = self.expression(f, depth + 1)?;
        let second = if "+-*/<".contains(operator) { self.expression(f, depth + 1)? } else { first };
        f.set_location(self.file, line as u32, column as u32);
        // The front end checks the types, so `(+ x (< x y))` is an error.
        let value = match operator {
            "+" => f.add(first, second)?,
            "-" => f.sub(first, second)?,
            "*" => f.mul(first, second)?,
            "/" => f.div(first, second)?,
            "<" => f.compare(Comparison::Less, first, second)?,
            "sin" => f.math(Math::Sin, &[first])?,
            "sqrt" => f.math(Math::Sqrt, &[first])?,
            "if" => self.choice(f, first, depth + 1)?,
            "sum" => self.sum(f, first, depth + 1)?,
            _ => return Err(format!("there is no operator `{operator}`").into()),
        };
        self.expect(")").map(|()| value)
    }

    fn choice(&mut self, f: &mut Frontend, condition: Val, depth: usize) -> Result<Val> {
        f.begin_if(condition)?;
        let then = self.expression(f, depth)?;
        let result = f.declare_variable("", then)?;
        f.begin_else()?;
        let otherwise = self.expression(f, depth)?;
        f.set(result, otherwise)?;
        f.end_if()?;
        Ok(f.get(result)?)
    }

    fn sum(&mut self, f: &mut Frontend, count: Val, depth: usize) -> Result<Val> {
        let (start, step, zero) = (f.constant_of(0i32), f.constant_of(1i32), f.constant_of(0f32));
        let count = f.convert(count, start.ty())?;
        let (counter, total) = (f.declare_variable("i", start)?, f.declare_variable("total", zero)?);
        let terms = f.begin_loop(LoopControl::new())?;
        let (i, so_far) = (f.get(counter)?, f.get(total)?);
        let goes_on = f.compare(Comparison::Less, i, count)?;
        f.break_unless(goes_on, terms)?;
        self.names.push(("i", f.convert(i, zero.ty())?));
        let term = self.expression(f, depth)?;
        self.names.pop();
        let (sum, next) = (f.add(so_far, term)?, f.add(i, step)?);
        f.set(total, sum)?;
        f.set(counter, next)?;
        f.end_loop()?;
        Ok(so_far)
    }
}
