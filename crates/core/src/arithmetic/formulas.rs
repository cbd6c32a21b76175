//! `GLSL.std.450` as formulas on the primitives of a [`Calculator`]. Halves are widened first, and rounded once at the
//! end. A result is undefined where the specification calls it poison.

use super::matrices::Minor;
use super::{Calculator, Format};
use crate::grammar::Op;
use crate::grammar::ext::glsl::Op as Glsl;

const HALF: Format = Format::Float(16);
const FLOAT: Format = Format::Float(32);
const WORD: Format = Format::Int(32);

/// The components of the result of the `GLSL.std.450` instruction `op`, given those of its operands.
///
/// `result` is the format of the result's components. `Modf`, `Frexp` and their `Struct` forms take only the number to
/// split, and give its fractions or significands and then its whole parts or exponents, which have the format `result`.
/// There is nothing if `op` is not a function of this many operands and components.
pub fn glsl<C: Calculator>(
    calculator: &mut C,
    op: Glsl,
    operands: &[Vec<C::Number>],
    result: Format,
) -> Option<Vec<C::Number>> {
    if operands.iter().any(Vec::is_empty) {
        return None;
    }
    let format = C::format_of(operands.first()?[0]);
    let mut formulas = Formulas { calculator, format };
    let operands: Vec<_> = operands.iter().map(|operand| formulas.widened(operand)).collect();
    let results = match (op, &operands[..]) {
        (Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct, [numbers]) => {
            return Some(formulas.split(op, numbers, result));
        }
        (Glsl::Determinant, [matrix]) => vec![Minor::whole(matrix)?.determinant(formulas.calculator)],
        (Glsl::MatrixInverse, [matrix]) => Minor::whole(matrix)?.inverse(formulas.calculator),
        (_, [numbers]) if (Glsl::PackSnorm4x8..=Glsl::UnpackDouble2x32).contains(&op) => formulas.repack(op, numbers),
        _ if (Glsl::Length..=Glsl::Refract).contains(&op) => formulas.geometric(op, &operands)?,
        _ => {
            let scalar = |calculator: &mut C, set: &[C::Number]| Formulas { calculator, format }.scalar(op, set);
            formulas.calculator.componentwise(&operands, scalar)
        }
    };
    let resize = if let Format::Float(_) = result { Op::FConvert } else { Op::SConvert };
    Some(results.into_iter().map(|number| calculator.convert(resize, number, result)).collect())
}

/// The result of an instruction that works on each component alone, for one set of components that are not halves.
pub fn glsl_scalar<C: Calculator>(calculator: &mut C, op: Glsl, operands: &[C::Number]) -> C::Number {
    Formulas { calculator, format: C::format_of(operands[0]) }.scalar(op, operands)
}

/// The fields of a word that hold normalised numbers.
#[derive(Clone, Copy)]
struct Fields {
    width: u32,
    is_signed: bool,
}

impl Fields {
    fn of(op: Glsl) -> Self {
        match op {
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => Self { width: 8, is_signed: true },
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => Self { width: 8, is_signed: false },
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => Self { width: 16, is_signed: true },
            _ => Self { width: 16, is_signed: false },
        }
    }

    /// The integer that stands for 1.
    fn scale(self) -> f64 {
        f64::from((1 << (self.width - u32::from(self.is_signed))) - 1)
    }
}

struct Formulas<'a, C> {
    calculator: &'a mut C,
    /// The format of the instruction's first operand, before it was widened.
    format: Format,
}

impl<C: Calculator> Formulas<'_, C> {
    fn widened(&mut self, numbers: &[C::Number]) -> Vec<C::Number> {
        let widen = |&number: &C::Number| match C::format_of(number) {
            HALF => self.calculator.convert(Op::FConvert, number, FLOAT),
            _ => number,
        };
        numbers.iter().map(widen).collect()
    }

    fn binary(&mut self, op: Op, a: C::Number, b: C::Number) -> C::Number {
        self.calculator.apply(op, &[a, b])
    }

    fn unary(&mut self, op: Glsl, x: C::Number) -> C::Number {
        self.calculator.apply_glsl(op, &[x])
    }

    /// The float `value` in the format of `number`.
    fn like(&mut self, number: C::Number, value: f64) -> C::Number {
        self.calculator.float(C::format_of(number), value)
    }

    fn with_float(&mut self, op: Op, a: C::Number, b: f64) -> C::Number {
        let b = self.like(a, b);
        self.binary(op, a, b)
    }

    fn float_with(&mut self, op: Op, a: f64, b: C::Number) -> C::Number {
        let a = self.like(b, a);
        self.binary(op, a, b)
    }

    fn compare_with(&mut self, op: Op, a: C::Number, b: f64) -> C::Number {
        let b = self.like(a, b);
        self.calculator.compare(op, a, b)
    }

    fn clamp(&mut self, [max, min]: [Glsl; 2], x: C::Number, low: C::Number, high: C::Number) -> C::Number {
        let raised = self.calculator.apply_glsl(max, &[x, low]);
        self.calculator.apply_glsl(min, &[raised, high])
    }

    /// `x` clamped to the range from `low` to 1.
    fn saturate(&mut self, x: C::Number, low: f64) -> C::Number {
        let [low, high] = [low, 1.0].map(|bound| self.like(x, bound));
        self.clamp([Glsl::FMax, Glsl::FMin], x, low, high)
    }

    /// The instructions that pack numbers into a word or a double, and unpack them.
    fn repack(&mut self, op: Glsl, numbers: &[C::Number]) -> Vec<C::Number> {
        let fields = Fields::of(op);
        match op {
            Glsl::PackDouble2x32 => self.calculator.regroup(numbers, Format::Float(64)),
            Glsl::UnpackDouble2x32 => self.calculator.regroup(numbers, WORD),
            Glsl::UnpackHalf2x16 => self.calculator.regroup(numbers, HALF),
            Glsl::PackHalf2x16 => {
                let halves: Vec<_> = numbers.iter().map(|&x| self.calculator.convert(Op::FConvert, x, HALF)).collect();
                self.calculator.regroup(&halves, WORD)
            }
            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                let integers: Vec<_> = numbers.iter().map(|&x| self.normalise(x, fields)).collect();
                self.calculator.regroup(&integers, WORD)
            }
            _ => {
                let integers = self.calculator.regroup(numbers, Format::Int(fields.width));
                integers.into_iter().map(|integer| self.denormalise(integer, fields)).collect()
            }
        }
    }

    fn normalise(&mut self, x: C::Number, fields: Fields) -> C::Number {
        let (low, convert) = if fields.is_signed { (-1.0, Op::ConvertFToS) } else { (0.0, Op::ConvertFToU) };
        let clamped = self.saturate(x, low);
        let scaled = self.with_float(Op::FMul, clamped, fields.scale());
        let rounded = self.unary(Glsl::RoundEven, scaled);
        self.calculator.convert(convert, rounded, Format::Int(fields.width))
    }

    fn denormalise(&mut self, integer: C::Number, fields: Fields) -> C::Number {
        let convert = if fields.is_signed { Op::ConvertSToF } else { Op::ConvertUToF };
        let float = self.calculator.convert(convert, integer, FLOAT);
        let scaled = self.with_float(Op::FDiv, float, fields.scale());
        if fields.is_signed { self.saturate(scaled, -1.0) } else { scaled }
    }

    /// The fractions or significands, and then the whole parts or exponents in `second_format`.
    fn split(&mut self, op: Glsl, numbers: &[C::Number], second_format: Format) -> Vec<C::Number> {
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for &x in numbers {
            let first;
            if let Glsl::Modf | Glsl::ModfStruct = op {
                first = self.unary(Glsl::Modf, x);
                let whole = self.unary(Glsl::Trunc, x);
                seconds.push(self.calculator.convert(Op::FConvert, whole, second_format));
            } else {
                first = self.unary(Glsl::Frexp, x);
                let exponent = self.unary(Glsl::FrexpStruct, x);
                let exponent = self.calculator.convert(Op::ConvertFToS, exponent, second_format);
                let size = self.unary(Glsl::FAbs, x);
                let has_none = self.compare_with(Op::FUnordEqual, size, f64::INFINITY);
                let reason = "takes the exponent of an infinity or a NaN";
                seconds.push(self.calculator.undefined_if(exponent, has_none, reason, &[x]));
            }
            firsts.push(self.calculator.convert(Op::FConvert, first, self.format));
        }
        [firsts, seconds].concat()
    }

    /// The instructions that work on each component alone.
    fn scalar(&mut self, op: Glsl, operands: &[C::Number]) -> C::Number {
        let format = C::format_of(operands[0]);
        match (op, operands) {
            (Glsl::FClamp | Glsl::NClamp | Glsl::UClamp | Glsl::SClamp, &[x, low, high]) => {
                let (bounds, greater) = match op {
                    Glsl::UClamp => ([Glsl::UMax, Glsl::UMin], Op::UGreaterThan),
                    Glsl::SClamp => ([Glsl::SMax, Glsl::SMin], Op::SGreaterThan),
                    _ => ([Glsl::FMax, Glsl::FMin], Op::FOrdGreaterThan),
                };
                let clamped = self.clamp(bounds, x, low, high);
                let is_empty = self.calculator.compare(greater, low, high);
                self.calculator.undefined_if(clamped, is_empty, "clamps with a minimum above its maximum", &[low, high])
            }
            (Glsl::SSign, &[x]) => {
                let [minus_one, one] = [u64::MAX, 1].map(|bits| self.calculator.integer(format, bits));
                self.clamp([Glsl::SMax, Glsl::SMin], x, minus_one, one)
            }
            (Glsl::FSign, &[x]) => {
                let [minus_one, zero, one] = [-1.0, 0.0, 1.0].map(|value| self.like(x, value));
                let is_below = self.calculator.compare(Op::FOrdLessThan, x, zero);
                let is_above = self.calculator.compare(Op::FOrdGreaterThan, x, zero);
                let unless_below = self.calculator.select(is_above, one, zero);
                self.calculator.select(is_below, minus_one, unless_below)
            }
            (Glsl::Fract, &[x]) => {
                let floor = self.unary(Glsl::Floor, x);
                self.binary(Op::FSub, x, floor)
            }
            (Glsl::Radians, &[x]) => self.with_float(Op::FMul, x, 1f64.to_radians()),
            (Glsl::Degrees, &[x]) => self.with_float(Op::FMul, x, 1f64.to_degrees()),
            (Glsl::InverseSqrt, &[x]) => {
                let root = self.unary(Glsl::Sqrt, x);
                self.float_with(Op::FDiv, 1.0, root)
            }
            (Glsl::Tan, &[x]) => {
                let [sine, cosine] = [Glsl::Sin, Glsl::Cos].map(|op| self.unary(op, x));
                self.binary(Op::FDiv, sine, cosine)
            }
            (Glsl::Atan, &[x]) => {
                let one = self.like(x, 1.0);
                self.calculator.apply_glsl(Glsl::Atan2, &[x, one])
            }
            (Glsl::Asin | Glsl::Acos, &[x]) => {
                let [less, more] = [Op::FSub, Op::FAdd].map(|op| self.float_with(op, 1.0, x));
                let square = self.binary(Op::FMul, less, more);
                let other = self.unary(Glsl::Sqrt, square);
                self.calculator.apply_glsl(Glsl::Atan2, &if op == Glsl::Asin { [x, other] } else { [other, x] })
            }
            (Glsl::Atan2, &[y, x]) => {
                let angle = self.calculator.apply_glsl(op, operands);
                let are_zero = [y, x].map(|it| self.compare_with(Op::FOrdEqual, it, 0.0));
                let is_origin = self.calculator.apply(Op::LogicalAnd, &are_zero);
                self.calculator.undefined_if(angle, is_origin, "takes the angle of the origin", operands)
            }
            (Glsl::Pow, &[base, exponent]) => self.power(base, exponent),
            (Glsl::FMix, &[x, y, weight]) => {
                let rest = self.float_with(Op::FSub, 1.0, weight);
                self.calculator.dot(&[x, y], &[rest, weight])
            }
            (Glsl::Step, &[edge, x]) => {
                let [zero, one] = [0.0, 1.0].map(|value| self.like(x, value));
                let is_below = self.calculator.compare(Op::FOrdLessThan, x, edge);
                self.calculator.select(is_below, zero, one)
            }
            (Glsl::SmoothStep, &[low, high, x]) => self.smooth_step(low, high, x),
            (Glsl::Ldexp, &[x, exponent]) => self.ldexp(x, exponent),
            (Glsl::FindILsb, &[x]) => {
                let negated = self.calculator.apply(Op::SNegate, &[x]);
                let lowest = self.binary(Op::BitwiseAnd, x, negated);
                self.unary(Glsl::FindUMsb, lowest)
            }
            (Glsl::FindSMsb, &[x]) => {
                let sign = self.calculator.apply_constant(Op::ShiftRightArithmetic, x, u64::from(format.width()) - 1);
                let differing = self.binary(Op::BitwiseXor, x, sign);
                self.unary(Glsl::FindUMsb, differing)
            }
            _ => self.calculator.apply_glsl(op, operands),
        }
    }

    fn power(&mut self, base: C::Number, exponent: C::Number) -> C::Number {
        let power = self.calculator.apply_glsl(Glsl::Pow, &[base, exponent]);
        let is_negative = self.compare_with(Op::FOrdLessThan, base, 0.0);
        let are_not_positive = [base, exponent].map(|it| self.compare_with(Op::FOrdLessThanEqual, it, 0.0));
        let is_neither_positive = self.calculator.apply(Op::LogicalAnd, &are_not_positive);
        let is_outside = self.binary(Op::LogicalOr, is_negative, is_neither_positive);
        let reason = "raises a negative number to a power, or zero to one that is not positive";
        self.calculator.undefined_if(power, is_outside, reason, &[base, exponent])
    }

    fn smooth_step(&mut self, low: C::Number, high: C::Number, x: C::Number) -> C::Number {
        let [part, whole] = [x, high].map(|end| self.binary(Op::FSub, end, low));
        let ratio = self.binary(Op::FDiv, part, whole);
        let t = self.saturate(ratio, 0.0);
        let slope = self.with_float(Op::FMul, t, -2.0);
        let rest = self.with_float(Op::FAdd, slope, 3.0);
        let step = self.calculator.reduce(Op::FMul, &[t, t, rest]);
        let is_backwards = self.calculator.compare(Op::FOrdGreaterThanEqual, low, high);
        self.calculator.undefined_if(step, is_backwards, "steps from an edge that is not below the other", &[low, high])
    }

    fn ldexp(&mut self, x: C::Number, exponent: C::Number) -> C::Number {
        let exponent = self.calculator.convert(Op::ConvertSToF, exponent, C::format_of(x));
        let product = self.calculator.apply_glsl(Glsl::Ldexp, &[x, exponent]);
        let product = self.calculator.convert(Op::FConvert, product, self.format);
        let largest_exponent = match self.format.width() {
            16 => 16.0,
            32 => 128.0,
            _ => 1024.0,
        };
        let is_too_far = self.compare_with(Op::FOrdGreaterThan, exponent, largest_exponent);
        let overflows = self.calculator.operate(Op::IsInf, &[product], Format::Bool);
        let is_outside = self.binary(Op::LogicalOr, is_too_far, overflows);
        self.calculator.undefined_if(product, is_outside, "scales a float beyond its range", &[x, exponent])
    }

    fn length(&mut self, vector: &[C::Number]) -> C::Number {
        if let [only] = *vector {
            return self.unary(Glsl::FAbs, only);
        }
        let square = self.calculator.dot(vector, vector);
        self.unary(Glsl::Sqrt, square)
    }

    /// `x - a * b`.
    fn less_product(&mut self, x: C::Number, a: C::Number, b: C::Number) -> C::Number {
        let product = self.binary(Op::FMul, a, b);
        self.binary(Op::FSub, x, product)
    }

    /// The instructions that work on whole vectors.
    fn geometric(&mut self, op: Glsl, operands: &[Vec<C::Number>]) -> Option<Vec<C::Number>> {
        Some(match (op, operands) {
            (Glsl::Length, [vector]) => vec![self.length(vector)],
            (Glsl::Distance, [_, _]) => {
                let between = self.calculator.componentwise(operands, |it, pair| it.apply(Op::FSub, pair));
                vec![self.length(&between)]
            }
            (Glsl::Normalize, [vector]) => {
                let length = self.length(vector);
                vector.iter().map(|&x| self.binary(Op::FDiv, x, length)).collect()
            }
            (Glsl::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                let component = |(i, j): (usize, usize)| {
                    let product = self.binary(Op::FMul, a[i], b[j]);
                    self.less_product(product, a[j], b[i])
                };
                [(1, 2), (2, 0), (0, 1)].map(component).into()
            }
            (Glsl::FaceForward, [normal, incident, reference]) => {
                let dot = self.calculator.dot(reference, incident);
                let is_facing = self.compare_with(Op::FOrdLessThan, dot, 0.0);
                let orient = |&x: &C::Number| {
                    let negated = self.calculator.apply(Op::FNegate, &[x]);
                    self.calculator.select(is_facing, x, negated)
                };
                normal.iter().map(orient).collect()
            }
            (Glsl::Reflect, [incident, normal]) => {
                let dot = self.calculator.dot(normal, incident);
                let twice = self.with_float(Op::FMul, dot, 2.0);
                incident.iter().zip(normal).map(|(&i, &n)| self.less_product(i, twice, n)).collect()
            }
            (Glsl::Refract, [incident, normal, eta]) => self.refract(incident, normal, eta[0]),
            _ => return None,
        })
    }

    fn refract(&mut self, incident: &[C::Number], normal: &[C::Number], eta: C::Number) -> Vec<C::Number> {
        let dot = self.calculator.dot(normal, incident);
        let eta = self.calculator.convert(Op::FConvert, eta, C::format_of(dot));
        let [zero, one] = [0.0, 1.0].map(|value| self.like(dot, value));
        let eta_squared = self.binary(Op::FMul, eta, eta);
        let sine_squared = self.less_product(one, dot, dot);
        let k = self.less_product(one, eta_squared, sine_squared);
        let is_reflected = self.calculator.compare(Op::FOrdLessThan, k, zero);
        let terms = [self.binary(Op::FMul, eta, dot), self.unary(Glsl::Sqrt, k)];
        let along_normal = self.calculator.apply(Op::FAdd, &terms);
        let bend = |(&i, &n): (&C::Number, &C::Number)| {
            let scaled = self.binary(Op::FMul, eta, i);
            let bent = self.less_product(scaled, along_normal, n);
            self.calculator.select(is_reflected, zero, bent)
        };
        incident.iter().zip(normal).map(bend).collect()
    }
}
