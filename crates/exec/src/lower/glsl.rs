//! `GLSL.std.450`, as formulas. Halves are widened first and rounded once at the end.

use super::numbers::{FLOAT, LONG, WORD};
use super::{Lowered, Lowering, Number};
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

const HALF: Format = Format::Float(16);

/// The width of the fields that `op` packs or unpacks, and whether they are signed.
fn normalised_fields(op: Glsl) -> (u32, bool) {
    match op {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, true),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, false),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, true),
        _ => (16, false),
    }
}

impl<'m> Lowering<'m> {
    pub(super) fn glsl(&mut self, inst: Inst<'m>) -> Lowered {
        let op = Glsl(inst.word(4));
        let mut results = match op {
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split_float(inst, op)?,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(inst, op)?
            }
            Glsl::IMix => {
                return self.unsupported(format_args!("`{op}`"));
            }
            _ => self.glsl_numbers(op, 5)?,
        };
        if let Glsl::Modf | Glsl::Frexp = op {
            let (pointer, second) = (self.pointer(inst.id(6))?, results.split_off(results.len() / 2));
            self.store(&pointer, pointer.ty, &Number::flatten(second))?;
        }
        self.define_numbers(results)
    }

    fn widened(&mut self, numbers: Vec<Number>) -> Vec<Number> {
        numbers
            .into_iter()
            .map(|it| if it.format == HALF { self.convert(Op::FConvert, it, FLOAT) } else { it })
            .collect()
    }

    /// The result of `op` on the current instruction's operands from word `first` on.
    pub(super) fn glsl_numbers(&mut self, op: Glsl, first: usize) -> Lowered<Vec<Number>> {
        let operands: Vec<_> = self.operands(first)?.into_iter().map(|operand| self.widened(operand)).collect();
        let results = match (op, &operands[..]) {
            (Glsl::Determinant, [matrix]) => vec![self.determinant(matrix)?],
            (Glsl::MatrixInverse, [matrix]) => self.inverse(matrix)?,
            (Glsl::PackDouble2x32, [words]) => self.regroup(words, Format::Float(64)),
            (Glsl::UnpackDouble2x32, [double]) => self.regroup(double, WORD),
            (Glsl::PackHalf2x16, [floats]) => {
                let halves: Vec<_> = floats.iter().map(|&float| self.convert(Op::FConvert, float, HALF)).collect();
                self.regroup(&halves, WORD)
            }
            (Glsl::UnpackHalf2x16, [word]) => self.regroup(word, HALF),
            (Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16, [floats]) => {
                let fields: Vec<_> = floats.iter().map(|&float| self.normalise(float, normalised_fields(op))).collect();
                self.regroup(&fields, WORD)
            }
            (Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 | Glsl::UnpackSnorm2x16 | Glsl::UnpackUnorm2x16, [word]) => {
                let (width, is_signed) = normalised_fields(op);
                self.regroup(word, Format::Int(width))
                    .into_iter()
                    .map(|field| self.denormalise(field, is_signed))
                    .collect()
            }
            _ => self
                .geometric(op, &operands)
                .unwrap_or_else(|| self.componentwise(&operands, |this, set| this.formula(op, set))),
        };
        let format = self.format(self.inst.id(1))?;
        let resize = if let Format::Float(_) = format { Op::FConvert } else { Op::SConvert };
        Ok(results.into_iter().map(|result| self.convert(resize, result, format)).collect())
    }

    fn with_float(&mut self, op: Op, a: Number, b: f64) -> Number {
        let b = self.float(a.format, b);
        self.apply(op, &[a, b])
    }

    fn float_with(&mut self, op: Op, a: f64, b: Number) -> Number {
        let a = self.float(b.format, a);
        self.apply(op, &[a, b])
    }

    fn clamp(&mut self, a: Number, low: f64, high: f64) -> Number {
        let (low, high) = (self.float(a.format, low), self.float(a.format, high));
        self.formula(Glsl::FClamp, &[a, low, high])
    }

    fn normalise(&mut self, float: Number, (width, is_signed): (u32, bool)) -> Number {
        let clamped = self.clamp(float, if is_signed { -1.0 } else { 0.0 }, 1.0);
        let scaled = self.with_float(Op::FMul, clamped, f64::from((1 << (width - u32::from(is_signed))) - 1));
        let rounded = self.apply_glsl(Glsl::RoundEven, &[scaled]);
        self.convert(if is_signed { Op::ConvertFToS } else { Op::ConvertFToU }, rounded, Format::Int(width))
    }

    fn denormalise(&mut self, field: Number, is_signed: bool) -> Number {
        let float = self.convert(if is_signed { Op::ConvertSToF } else { Op::ConvertUToF }, field, FLOAT);
        let scaled =
            self.with_float(Op::FDiv, float, f64::from((1 << (field.format.width() - u32::from(is_signed))) - 1));
        if is_signed { self.clamp(scaled, -1.0, 1.0) } else { scaled }
    }

    /// The fractions or significands, and then the whole parts or exponents.
    fn split_float(&mut self, inst: Inst<'m>, op: Glsl) -> Lowered<Vec<Number>> {
        let numbers = self.numbers(inst.id(5))?;
        let format = numbers[0].format;
        let second_type = self.module.members(inst.id(1)).nth(1).unwrap_or(self.module.type_of(inst.id(6)).element);
        let (second_format, mut firsts, mut seconds) = (self.format(second_type)?, Vec::new(), Vec::new());
        for x in self.widened(numbers) {
            let (first, second, convert) = if let Glsl::Modf | Glsl::ModfStruct = op {
                let whole = self.apply_glsl(Glsl::Trunc, &[x]);
                (self.apply(Op::FSub, &[x, whole]), whole, Op::FConvert)
            } else {
                (self.apply_glsl(Glsl::Frexp, &[x]), self.apply_glsl(Glsl::FrexpStruct, &[x]), Op::ConvertFToS)
            };
            firsts.push(self.convert(Op::FConvert, first, format));
            seconds.push(self.convert(convert, second, second_format));
        }
        Ok([firsts, seconds].concat())
    }

    /// The instructions that work on each component alone.
    pub(super) fn formula(&mut self, op: Glsl, operands: &[Number]) -> Number {
        let format = operands[0].format;
        let clamp = |this: &mut Self, [max, min]: [Glsl; 2], [x, low, high]: [Number; 3]| {
            let raised = this.apply_glsl(max, &[x, low]);
            this.apply_glsl(min, &[raised, high])
        };
        match (op, operands) {
            (Glsl::FClamp | Glsl::NClamp, &[x, low, high]) => clamp(self, [Glsl::FMax, Glsl::FMin], [x, low, high]),
            (Glsl::UClamp, &[x, low, high]) => clamp(self, [Glsl::UMax, Glsl::UMin], [x, low, high]),
            (Glsl::SClamp, &[x, low, high]) => clamp(self, [Glsl::SMax, Glsl::SMin], [x, low, high]),
            (Glsl::SSign, &[x]) => {
                let (low, high) = (self.integer(format, u64::MAX), self.integer(format, 1));
                clamp(self, [Glsl::SMax, Glsl::SMin], [x, low, high])
            }
            (Glsl::FSign, &[x]) => {
                let [minus, zero, plus] = [-1.0, 0.0, 1.0].map(|value| self.float(format, value));
                let (is_below, is_above) =
                    (self.compare(Op::FOrdLessThan, x, zero), self.compare(Op::FOrdGreaterThan, x, zero));
                let rest = self.select(is_above, plus, zero);
                self.select(is_below, minus, rest)
            }
            (Glsl::Fract, &[x]) => {
                let floor = self.apply_glsl(Glsl::Floor, &[x]);
                self.apply(Op::FSub, &[x, floor])
            }
            (Glsl::Radians, &[x]) => self.with_float(Op::FMul, x, 1f64.to_radians()),
            (Glsl::Degrees, &[x]) => self.with_float(Op::FMul, x, 1f64.to_degrees()),
            (Glsl::InverseSqrt, &[x]) => {
                let root = self.apply_glsl(Glsl::Sqrt, &[x]);
                self.float_with(Op::FDiv, 1.0, root)
            }
            (Glsl::Tan, &[x]) => {
                let ratio = [Glsl::Sin, Glsl::Cos].map(|op| self.apply_glsl(op, &[x]));
                self.apply(Op::FDiv, &ratio)
            }
            (Glsl::Atan, &[x]) => {
                let one = self.float(format, 1.0);
                self.apply_glsl(Glsl::Atan2, &[x, one])
            }
            (Glsl::Asin | Glsl::Acos, &[x]) => {
                let factors = [Op::FSub, Op::FAdd].map(|op| self.float_with(op, 1.0, x));
                let square = self.apply(Op::FMul, &factors);
                let other = self.apply_glsl(Glsl::Sqrt, &[square]);
                self.apply_glsl(Glsl::Atan2, &if op == Glsl::Asin { [x, other] } else { [other, x] })
            }
            (Glsl::FMix, &[x, y, weight]) => {
                let rest = self.float_with(Op::FSub, 1.0, weight);
                self.dot(&[x, y], &[rest, weight])
            }
            (Glsl::Step, &[edge, x]) => {
                let (is_below, zero, one) =
                    (self.compare(Op::FOrdLessThan, x, edge), self.float(format, 0.0), self.float(format, 1.0));
                self.select(is_below, zero, one)
            }
            (Glsl::SmoothStep, &[low, high, x]) => {
                let lengths = [x, high].map(|end| self.apply(Op::FSub, &[end, low]));
                let ratio = self.apply(Op::FDiv, &lengths);
                let t = self.clamp(ratio, 0.0, 1.0);
                let slope = self.with_float(Op::FMul, t, -2.0);
                let rest = self.with_float(Op::FAdd, slope, 3.0);
                self.reduce(Op::FMul, &[t, t, rest])
            }
            (Glsl::Ldexp, &[x, exponent]) => {
                let exponent = self.convert(Op::ConvertSToF, exponent, format);
                self.apply_glsl(op, &[x, exponent])
            }
            (Glsl::FindILsb, &[x]) => {
                let negated = self.apply(Op::SNegate, &[x]);
                let lowest = self.apply(Op::BitwiseAnd, &[x, negated]);
                self.apply_glsl(Glsl::FindUMsb, &[lowest])
            }
            (Glsl::FindSMsb, &[x]) => {
                let sign = self.apply_constant(Op::ShiftRightArithmetic, x, u64::from(format.width()) - 1);
                let differing = self.apply(Op::BitwiseXor, &[x, sign]);
                self.apply_glsl(Glsl::FindUMsb, &[differing])
            }
            _ => self.apply_glsl(op, operands),
        }
    }

    fn length(&mut self, vector: &[Number]) -> Number {
        if let [only] = *vector {
            return self.apply_glsl(Glsl::FAbs, &[only]);
        }
        let square = self.dot(vector, vector);
        self.apply_glsl(Glsl::Sqrt, &[square])
    }

    /// `a * x - b * y`, or `x - b * y` without an `a`.
    fn difference(&mut self, a: Option<Number>, x: Number, b: Number, y: Number) -> Number {
        let terms = [a.map_or(x, |a| self.apply(Op::FMul, &[a, x])), self.apply(Op::FMul, &[b, y])];
        self.apply(Op::FSub, &terms)
    }

    /// The instructions that work on whole vectors.
    fn geometric(&mut self, op: Glsl, operands: &[Vec<Number>]) -> Option<Vec<Number>> {
        let zero = self.integer(LONG, 0).cast(operands.first()?[0].format);
        Some(match (op, operands) {
            (Glsl::Length, [vector]) => vec![self.length(vector)],
            (Glsl::Distance, [_, _]) => {
                let between = self.componentwise(operands, |this, pair| this.apply(Op::FSub, pair));
                vec![self.length(&between)]
            }
            (Glsl::Normalize, [vector]) => {
                let length = self.length(vector);
                vector.iter().map(|&x| self.apply(Op::FDiv, &[x, length])).collect()
            }
            (Glsl::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                [(1, 2), (2, 0), (0, 1)].map(|(i, j)| self.difference(Some(a[i]), b[j], a[j], b[i])).into()
            }
            (Glsl::FaceForward, [normal, incident, reference]) => {
                let dot = self.dot(reference, incident);
                let is_facing = self.compare(Op::FOrdLessThan, dot, zero);
                let orient = |&x: &Number| {
                    let negated = self.apply(Op::FNegate, &[x]);
                    self.select(is_facing, x, negated)
                };
                normal.iter().map(orient).collect()
            }
            (Glsl::Reflect, [incident, normal]) => {
                let dot = self.dot(normal, incident);
                let twice = self.with_float(Op::FMul, dot, 2.0);
                incident.iter().zip(normal).map(|(&i, &n)| self.difference(None, i, twice, n)).collect()
            }
            (Glsl::Refract, [incident, normal, eta]) => {
                let (eta, one) = (self.convert(Op::FConvert, eta[0], zero.format), self.float(zero.format, 1.0));
                let (dot, eta_squared) = (self.dot(normal, incident), self.apply(Op::FMul, &[eta, eta]));
                let sine_squared = self.difference(None, one, dot, dot);
                let k = self.difference(None, one, eta_squared, sine_squared);
                let terms = [self.apply(Op::FMul, &[eta, dot]), self.apply_glsl(Glsl::Sqrt, &[k])];
                let (along, is_total) = (self.apply(Op::FAdd, &terms), self.compare(Op::FOrdLessThan, k, zero));
                let bend = |(&i, &n): (&Number, &Number)| {
                    let bent = self.difference(Some(eta), i, along, n);
                    self.select(is_total, zero, bent)
                };
                incident.iter().zip(normal).map(bend).collect()
            }
            _ => return None,
        })
    }
}
