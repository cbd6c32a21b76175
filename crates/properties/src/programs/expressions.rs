//! Values of any type: leaves, choices between values, and Booleans.

use super::places::{Place, Step};
use super::scope::{Access, Home, Known, Route};
use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::Scalar;
use spirvkit::build::*;

pub(super) type Unary = fn(&mut Builder, TypeId, ValueId) -> ValueId;
pub(super) type Binary = fn(&mut Builder, TypeId, ValueId, ValueId) -> ValueId;

const LOGIC: [Binary; 4] =
    [Builder::logical_and, Builder::logical_or, Builder::logical_equal, Builder::logical_not_equal];

const INTEGER_COMPARISONS: [Binary; 10] = [
    Builder::i_equal,
    Builder::i_not_equal,
    Builder::u_less_than,
    Builder::u_less_than_equal,
    Builder::u_greater_than,
    Builder::u_greater_than_equal,
    Builder::s_less_than,
    Builder::s_less_than_equal,
    Builder::s_greater_than,
    Builder::s_greater_than_equal,
];

const FLOAT_COMPARISONS: [Binary; 12] = [
    Builder::f_ord_equal,
    Builder::f_ord_not_equal,
    Builder::f_ord_less_than,
    Builder::f_ord_less_than_equal,
    Builder::f_ord_greater_than,
    Builder::f_ord_greater_than_equal,
    Builder::f_unord_equal,
    Builder::f_unord_not_equal,
    Builder::f_unord_less_than,
    Builder::f_unord_less_than_equal,
    Builder::f_unord_greater_than,
    Builder::f_unord_greater_than_equal,
];

impl Generator {
    /// Any value of a type, from an expression of at most `depth` levels.
    pub(super) fn value(&mut self, ty: Ty, depth: u32) -> ValueId {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.chance(15)) else { return self.leaf(ty) };
        let special = match self.rng.u8(..100) {
            0..6 => Some(self.choice(ty, depth)),
            6..13 => self.call_for(ty, depth),
            13..18 => self.recompute(ty),
            18..26 => self.part_of_composite(ty, depth),
            26..28 => self.guarded_element(ty),
            28..35 if self.has(Feature::Subgroups) => self.subgroup_operation(ty, depth),
            35 => Some(self.unary(Builder::copy_object, ty, ty, depth)),
            _ => None,
        };
        let value = special.unwrap_or_else(|| match ty {
            Ty::Numbers(number, count) if count == 1 || self.chance(55) => match number.kind {
                Scalar::Bool => self.boolean(count, depth),
                Scalar::Float => self.float(number, count, depth),
                _ => self.integer(number, count, depth),
            },
            _ => self.composite(ty, depth),
        });
        self.remember(value, ty)
    }

    /// A constant, a variable or an earlier value.
    pub(super) fn leaf(&mut self, ty: Ty) -> ValueId {
        if self.chance(self.constant_leaves) {
            return self.constant_or_specialised(ty);
        }
        if let Some(known) = self.earlier_value(ty).filter(|_| self.habit([10, 10, 35, 45])) {
            return known.id;
        }
        match (self.any_place(ty, Access::Read), ty) {
            (Some(place), _) => {
                let value = self.read(&place);
                self.remember(value, ty)
            }
            (None, Ty::Numbers(number, 1)) => {
                let word = self.leaf(Ty::UINT);
                self.word_as(word, number)
            }
            (None, _) => self.construct(ty, 0),
        }
    }

    /// A leaf that needs no index, so that making an index comes to an end.
    pub(super) fn simple_leaf(&mut self, ty: Ty) -> ValueId {
        if let Some(known) = self.earlier_value(ty).filter(|_| self.chance(40)) {
            return known.id;
        }
        let is_simple = |this: &Self, it: usize| this.scope.variables[it].ty == ty && !this.needs_index(it);
        match self.any_variable(Access::Read, is_simple) {
            Some(variable) if !self.chance(self.constant_leaves / 2) => self.read_variable(variable),
            _ => self.constant_or_specialised(ty),
        }
    }

    fn needs_index(&self, variable: usize) -> bool {
        let home = self.scope.variables[variable].home;
        matches!(home, Home::Memory(memory) if matches!(memory.route, Route::AnyElement(_)))
    }

    pub(super) fn constant_or_specialised(&mut self, ty: Ty) -> ValueId {
        let suitable: Vec<ValueId> =
            self.globals.spec_constants.iter().filter(|it| it.1 == ty).map(|it| it.0).collect();
        self.rng.choice(suitable).filter(|_| self.chance(20)).unwrap_or_else(|| self.constant(ty))
    }

    /// A value that dominates this point. Recent ones are the likeliest, which makes patterns such as `(a + b) - b`.
    pub(super) fn earlier_value(&mut self, ty: Ty) -> Option<Known> {
        let reach = if self.chance(60) { 3 } else { 40 };
        let suitable: Vec<Known> =
            self.scope.values.iter().rev().filter(|it| it.ty == ty).take(reach).copied().collect();
        self.rng.choice(suitable)
    }

    /// Computes an earlier value again, perhaps with its operands swapped, as bait for value numbering.
    fn recompute(&mut self, ty: Ty) -> Option<ValueId> {
        let origins = self.scope.values.iter().filter(|known| known.ty == ty).filter_map(|known| known.origin);
        let (operation, mut operands) = self.rng.choice(origins.collect::<Vec<_>>())?;
        self.rng.shuffle(&mut operands);
        Some(self.apply(operation, ty, operands))
    }

    /// Applies an operation that is defined for all operands, which have one type.
    pub(super) fn apply(&mut self, operation: Binary, ty: Ty, operands: [ValueId; 2]) -> ValueId {
        let result_type = self.id(ty);
        let id = operation(&mut self.b, result_type, operands[0], operands[1]);
        self.scope.values.push(Known { id, ty, origin: Some((operation, operands)) });
        id
    }

    pub(super) fn unary(&mut self, operation: Unary, result: Ty, operand: Ty, depth: u32) -> ValueId {
        let (ty, value) = (self.id(result), self.value(operand, depth));
        operation(&mut self.b, ty, value)
    }

    /// Two operands, of which one is often a constant or the same as the other.
    pub(super) fn operands(&mut self, ty: Ty, depth: u32) -> [ValueId; 2] {
        let first = self.value(ty, depth);
        let second = match self.rng.u8(..20) {
            0 => first,
            1..8 => self.constant(ty),
            8..11 => self.earlier_value(ty).map_or(first, |known| known.id),
            _ => self.value(ty, depth),
        };
        if self.chance(30) { [second, first] } else { [first, second] }
    }

    pub(super) fn binary(&mut self, operations: &[Binary], result: Ty, operand: Ty, depth: u32) -> ValueId {
        let (operation, operands) = (self.pick(operations), self.operands(operand, depth));
        self.apply(operation, result, operands)
    }

    /// `(x op c) op d` with constants, which tempts reassociation. The two operations are often the same.
    pub(super) fn chain_with_constants(&mut self, operations: &[Binary], ty: Ty, depth: u32) -> ValueId {
        let (mut operation, mut value) = (self.pick(operations), self.value(ty, depth));
        for _ in 0..2 {
            let constant = self.constant(ty);
            let operands = if self.chance(25) { [constant, value] } else { [value, constant] };
            value = self.apply(operation, ty, operands);
            if self.chance(50) {
                operation = self.pick(operations);
            }
        }
        value
    }

    /// `condition ? a : b`, as `OpSelect` or with branches.
    fn choice(&mut self, ty: Ty, depth: u32) -> ValueId {
        if self.current.may_branch && self.chance(50) {
            let condition = self.condition(depth);
            return self.branch_for_value(ty, condition, |this, _| this.value(ty, depth));
        }
        let conditions = match ty {
            Ty::Numbers(_, count) if !self.is_modern() || self.chance(50) => count,
            _ if self.is_modern() => 1,
            _ => return self.leaf(ty),
        };
        let condition = self.value(Number::BOOL.times(conditions), depth);
        let (result_type, [if_true, if_false]) = (self.id(ty), self.operands(ty, depth));
        self.b.select(result_type, condition, if_true, if_false)
    }

    /// `i < length ? array[i] : other`, whose load is out of bounds if it is hoisted.
    fn guarded_element(&mut self, ty: Ty) -> Option<ValueId> {
        let holds_array = |this: &Self, it: usize| {
            let variable = this.scope.variables[it];
            let is_indexed = matches!(variable.home, Home::Memory(_)) && !this.types.is_struct(variable.ty);
            is_indexed && this.types.parts(variable.ty).first() == Some(&ty)
        };
        let variable = self.any_variable(Access::Read, holds_array).filter(|_| self.current.may_branch)?;
        let length = self.uint(self.types.parts(self.scope.variables[variable].ty).len() as u32);
        let index = self.value(Ty::UINT, 1);
        let is_inside = self.apply(Builder::u_less_than, Ty::BOOL, [index, length]);
        let element = Place { variable, steps: vec![Step::Dynamic(index)], ty };
        Some(self.branch_for_value(ty, is_inside, |this, arm| if arm { this.read(&element) } else { this.leaf(ty) }))
    }

    /// A condition to branch on. Many are a bit of an input, so that both ways are taken.
    pub(super) fn condition(&mut self, depth: u32) -> ValueId {
        match self.rng.u8(..10) {
            0 => self.constant_or_specialised(Ty::BOOL),
            1 => self.earlier_value(Ty::BOOL).map_or_else(|| self.leaf(Ty::BOOL), |known| known.id),
            2..5 => {
                let (word, bit) = (self.leaf(Ty::UINT), self.rng.u32(..2));
                let [mask, zero] = [1 << bit, 0].map(|value| self.uint(value));
                let masked = self.apply(Builder::bitwise_and, Ty::UINT, [word, mask]);
                let comparison = self.pick(&INTEGER_COMPARISONS[..2]);
                self.apply(comparison, Ty::BOOL, [masked, zero])
            }
            _ => self.value(Ty::BOOL, depth.max(1)),
        }
    }

    fn boolean(&mut self, count: u32, depth: u32) -> ValueId {
        let (ty, number) = (Number::BOOL.times(count), self.any_number(|_| true));
        match self.rng.u8(..20) {
            0..3 => self.unary(Builder::logical_not, ty, ty, depth + 1),
            3..6 => self.binary(&LOGIC, ty, ty, depth),
            6..9 if count == 1 && self.current.may_branch => {
                // `a && b` or `a || b`, which evaluates `b` only if it must.
                let (first, needs_second) = (self.condition(depth), self.rng.bool());
                self.branch_for_value(
                    ty,
                    first,
                    |this, arm| if arm == needs_second { this.value(ty, depth) } else { first },
                )
            }
            9 if count == 1 => {
                let (reduction, length) = (self.pick(&[Builder::any as Unary, Builder::all]), self.rng.u32(2..=4));
                self.unary(reduction, ty, Number::BOOL.times(length), depth + 1)
            }
            10 if number.is_float() => {
                let test = self.pick(&[Builder::is_nan as Unary, Builder::is_inf]);
                self.unary(test, ty, number.times(count), depth)
            }
            _ if number.is_float() => self.binary(&FLOAT_COMPARISONS, ty, number.times(count), depth),
            _ => self.binary(&INTEGER_COMPARISONS, ty, number.times(count), depth),
        }
    }

    /// Turns a 32-bit word into any scalar.
    fn word_as(&mut self, word: ValueId, number: Number) -> ValueId {
        if number != Number::BOOL {
            return self.convert(word, Number::UINT, number, 1);
        }
        let two = self.uint(2);
        self.apply(Builder::u_less_than, Ty::BOOL, [word, two])
    }
}
