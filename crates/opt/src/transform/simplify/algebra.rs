//! Applies the algebraic [rules](super::rules): matches an instruction against their patterns, and builds the result.

use super::rules::rules_for;
use super::{Rewrite, Simplifier};
use crate::ir::{Class, FastMath, Flags, Ir, Value, Values};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;

/// A number, as a constant of whatever scalar or vector type is at hand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    /// Zero, or false.
    Zero,
    /// One, or true.
    One,
    /// Minus one, which in an integer is every bit.
    MinusOne,
    /// The negative zero of floats.
    MinusZero,
}

impl Number {
    fn bits(self, format: Format) -> u64 {
        match (self, format) {
            (Self::Zero, _) => 0,
            (Self::One, Format::Float(_)) => format.float_bits(1.0),
            (Self::MinusOne, Format::Float(_)) => format.float_bits(-1.0),
            (Self::One, _) => 1,
            (Self::MinusOne, _) => u64::MAX >> (64 - format.width()),
            (Self::MinusZero, _) => 1 << (format.width() - 1),
        }
    }
}

/// An expression with holes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    /// Any value, which is the same wherever the hole's number recurs.
    Any(usize),
    /// Any constant.
    Constant(usize),
    Is(Number),
    Apply(Op, &'static [Pattern]),
}

/// What must hold, besides the pattern, for a rule to apply.
#[derive(Clone, Copy, Debug)]
pub(super) enum Guard {
    Always,
    /// Every hole has the type of the result.
    SameType,
    /// No part is decorated `NoContraction`.
    NotPrecise,
    /// The first constant is at most the second, in each component.
    Ordered(Op),
    /// Every part grants these liberties.
    Grants(&'static [FastMath]),
}

/// An identity. The operands of a commutative instruction match in either order.
#[derive(Debug)]
pub(super) struct Rule {
    pub operands: &'static [Pattern],
    pub result: Pattern,
    pub guard: Guard,
}

/// What the holes of a pattern have matched.
type Holes = [Value; 5];

/// The holes that hold constants.
pub(super) const CONSTANT_HOLES: [usize; 2] = [3, 4];

struct Matcher<'a> {
    ir: &'a Ir<'a>,
    root: Value,
    guard: Guard,
}

impl Matcher<'_> {
    fn operands(&self, inst: Value, patterns: &[Pattern], holes: &mut Holes) -> bool {
        let args = self.ir.args(inst);
        if args.len() != patterns.len() {
            return false;
        }
        let before = *holes;
        if args.iter().zip(patterns).all(|(&arg, pattern)| self.value(arg, pattern, holes)) {
            return true;
        }
        *holes = before;
        self.ir.is_commutative(inst)
            && args.iter().rev().zip(patterns).all(|(&arg, pattern)| self.value(arg, pattern, holes))
    }

    #[inline]
    fn value(&self, value: Value, pattern: &Pattern, holes: &mut Holes) -> bool {
        let ir = self.ir;
        match *pattern {
            Pattern::Constant(_) | Pattern::Is(_) if ir[value].class != Class::Constant => false,
            Pattern::Any(hole) | Pattern::Constant(hole) => {
                std::mem::replace(&mut holes[hole], value).some().is_none_or(|earlier| earlier == value)
            }
            Pattern::Is(number) => {
                ir.type_of(value).format.is_some_and(|it| ir.splat_bits(value) == Some(number.bits(it)))
            }
            Pattern::Apply(op, patterns) => {
                ir.op(value) == op && self.can_absorb(value) && self.operands(value, patterns, holes)
            }
        }
    }

    /// Whether the root may take over the work of `inner`.
    fn can_absorb(&self, inner: Value) -> bool {
        let ir = self.ir;
        let loses_precision = ir[self.root].flags.contains(Flags::RELAXED) && !ir[inner].flags.contains(Flags::RELAXED);
        let loses_decorations = ir[inner].flags.contains(Flags::DECORATED)
            && !matches!(ir.type_of(inner).format, Some(Format::Int(_)))
            && !ir.has_same_decorations(inner, self.root);
        !ir[inner].flags.contains(Flags::FIXED)
            && !loses_precision
            && !loses_decorations
            && self.allows(inner)
            && (!ir[inner].flags.contains(Flags::PRECISE) || ir[self.root].flags.contains(Flags::PRECISE))
    }

    /// Whether the guard allows `part` to be a part of the pattern.
    fn allows(&self, part: Value) -> bool {
        match self.guard {
            Guard::NotPrecise => !self.ir[part].flags.contains(Flags::PRECISE),
            Guard::Grants(liberties) => liberties.iter().all(|&liberty| self.ir.fast_math(part).contains(liberty)),
            _ => true,
        }
    }

    fn rule(&self, rule: &Rule) -> Option<Holes> {
        let ir = self.ir;
        let mut holes = Holes::default();
        if !self.operands(self.root, rule.operands, &mut holes) || !self.allows(self.root) {
            return None;
        }
        let holds = match rule.guard {
            Guard::SameType => holes.iter().all(|&hole| hole == Value::NONE || ir[hole].ty == ir[self.root].ty),
            Guard::Ordered(at_most) => {
                let [low, high] = CONSTANT_HOLES.map(|hole| ir.scalars(holes[hole]));
                let format = ir.type_of(self.root).format?;
                let is_ordered = |(low, high)| {
                    spirvkit_core::arithmetic::evaluate(at_most, format, Format::Bool, &[low, high]) == Ok(1)
                };
                low?.into_iter().zip(high?).all(is_ordered)
            }
            _ => true,
        };
        holds.then_some(holes)
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn apply_rules(&mut self, inst: Value) -> Option<Rewrite> {
        let rules = rules_for(self.ir.op(inst));
        let format = self.ir.type_of(inst).format;
        // Under another rounding mode, even multiplying by one may flush a denormal.
        if rules.is_empty() || matches!(format, Some(Format::Float(_))) && !self.ir.traits.has_default_rounding {
            return None;
        }
        let ir = &*self.ir;
        let args = ir.args(inst);
        let has_constant = args.iter().any(|&arg| ir[arg].class == Class::Constant);
        // Most rules are ruled out by the opcodes of the operands alone, in either order.
        let is_possible = |pattern: &Pattern| match *pattern {
            Pattern::Any(_) => true,
            Pattern::Constant(_) | Pattern::Is(_) => has_constant,
            Pattern::Apply(op, _) => args.iter().any(|&arg| ir.op(arg) == op),
        };
        let matches = |rule: &Rule| Matcher { ir, root: inst, guard: rule.guard }.rule(rule);
        let (rule, holes) = rules
            .iter()
            .filter(|rule| rule.operands.iter().all(is_possible))
            .find_map(|rule| Some((rule, matches(rule)?)))?;
        let Pattern::Apply(op, patterns) = rule.result else {
            let value = self.build(inst, &rule.result, &holes)?;
            return self.become_value(inst, value);
        };
        let args: Values = patterns.iter().map(|pattern| self.build(inst, pattern, &holes)).collect::<Option<_>>()?;
        if matches!(format, Some(Format::Int(_))) {
            // A promise not to wrap was about the old operands.
            self.ir[inst].flags.remove(Flags::DECORATED);
        }
        self.change(inst, op, &args, &[])
    }

    /// The value of a pattern below the root of a result. Its instructions must fold, or the rule does not apply.
    fn build(&mut self, root: Value, pattern: &Pattern, holes: &Holes) -> Option<Value> {
        let ty = self.ir[root].ty;
        match *pattern {
            Pattern::Any(hole) | Pattern::Constant(hole) => Some(holes[hole]),
            Pattern::Is(number) => self.ir.splat_constant(ty, number.bits(self.ir.ty(ty).format?)),
            Pattern::Apply(op, patterns) => {
                let args: Values =
                    patterns.iter().map(|pattern| self.build(root, pattern, holes)).collect::<Option<_>>()?;
                let inst = self.ir.add(op, self.ir[*args.first()?].ty, &args, &[]);
                super::fold::fold(self.ir, inst)
            }
        }
    }

    /// Makes `inst` be `value`, which for integers may differ from it in signedness.
    fn become_value(&mut self, inst: Value, value: Value) -> Option<Rewrite> {
        if self.ir[value].ty == self.ir[inst].ty {
            return Some(Rewrite::Is(value));
        }
        let (from, to) = (self.ir.type_of(value), self.ir.type_of(inst));
        if !matches!(to.format, Some(Format::Int(_))) || from.format != to.format || from.count != to.count {
            return None;
        }
        self.ir[inst].flags.remove(Flags::DECORATED);
        self.change(inst, Op::Bitcast, &[value], &[])
    }
}
