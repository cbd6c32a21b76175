//! Statements, and the checksum by which their values reach a buffer.

use super::places::{Place, Step};
use super::scope::{Access, Home, Memory, Route};
use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::Scalar;
use spirvkit::build::*;

/// What the constructs around a statement allow it to do.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The merge block of the innermost construct, if that is an `if`.
    pub selection: Option<LabelId>,
    /// The merge block of the innermost switch, unless a loop lies between.
    pub switch: Option<LabelId>,
    pub innermost_loop: Option<Loop>,
    pub may_return: bool,
    /// Whether all the invocations of a workgroup get here together, and later barriers rely on that.
    pub is_convergent: bool,
    /// How many more constructs may nest.
    pub depth: u32,
}

impl Context {
    /// The context inside a construct that only some invocations may enter. They must not leave by another way if
    /// barriers rely on their return.
    pub(super) fn divergent(self) -> Self {
        if self.is_convergent { Self { depth: self.depth, ..Self::default() } } else { self }
    }

    /// The blocks that a `break` or `continue` may branch to.
    pub(super) fn exits(self) -> Vec<LabelId> {
        let of_loop = self.innermost_loop.into_iter().flat_map(|it| [it.merge, it.continue_target]);
        of_loop.chain(self.switch).collect()
    }
}

impl Generator {
    /// Up to `most` statements. The last may end the block.
    pub(super) fn statements(&mut self, context: Context, most: u32) {
        let first_variable = self.scope.variables.len();
        for _ in 0..self.rng.u32(most / 3..=most) {
            if self.is_open() && !self.scope.is_dead {
                self.statement(context);
            }
        }
        if self.is_open() {
            self.observe_variables(first_variable, 50);
        }
    }

    pub(super) fn statement(&mut self, mut context: Context) {
        let may_nest = context.depth > 0 && self.current.statements_left > 0 && self.current.may_branch;
        context.depth = context.depth.saturating_sub(1);
        match self.rng.u8(..100) {
            0..15 if may_nest => self.selection(context),
            15..27 if may_nest && self.has(Feature::Loops) => self.any_loop(context),
            27..32 if may_nest && self.has(Feature::Switches) => self.switch(context),
            32..34 if may_nest => self.region(context),
            34..36 if may_nest && self.has(Feature::Undefined) => self.conditional_initialisation(context),
            36..44 if self.current.may_branch => self.conditional_exit(context),
            44..52 if context.is_convergent => self.synchronisation(),
            52..62 => self.call_statement(context),
            62 if self.current.may_branch => self.split_block(),
            _ => self.simple_statement(),
        }
    }

    /// A statement with no control flow apart from that of its expressions.
    pub(super) fn simple_statement(&mut self) {
        self.count_statement();
        let depth = self.rng.u32(1..=3);
        match self.rng.u8(..40) {
            0..8 => self.declaration(depth),
            8..15 => {
                let ty = self.any_type();
                let value = self.value(ty, depth);
                self.observe(value, ty);
            }
            15..17 => self.rotation(),
            17..20 => self.copy(),
            20..22 => self.reference(),
            22..26 if self.has(Feature::Atomics) => self.atomic(),
            26..29 => self.accesses_in_a_row(),
            _ => self.assignment(depth),
        }
    }

    pub(super) fn count_statement(&mut self) {
        self.current.statements_left = self.current.statements_left.saturating_sub(1);
        self.current.cost += self.current.repeats;
        self.debug_line();
    }

    pub(super) fn declaration(&mut self, depth: u32) {
        let ty = self.any_type();
        if self.habit([5, 2, 10, 20]) {
            // The initialiser runs on every call, and not again in a loop.
            let initialiser = self.constant(ty);
            let home = self.local(ty, Some(initialiser));
            let index = self.add_variable(ty, home, Access::Write);
            return self.debug_variable(index, None);
        }
        if matches!(ty, Ty::Aggregate(_)) && self.chance(30) {
            let variable = self.declare(ty, Access::Hidden);
            for (position, part) in (0..).zip(self.types.parts(ty)) {
                let value = self.value(part, 1);
                self.write(&Place { variable, steps: vec![Step::Constant(position)], ty: part }, value);
            }
            self.scope.variables[variable].access = Access::Write;
            return;
        }
        let value = self.value(ty, depth);
        // One that is written only once is bait for copy propagation.
        let access = if self.chance(25) { Access::Read } else { Access::Write };
        let variable = self.declare(ty, access);
        self.write_variable(variable, value);
    }

    /// A writable variable, and the type of any part of it.
    fn any_target(&mut self) -> (usize, Ty) {
        let variable = self.any_variable(Access::Write, |_, _| true).unwrap_or(self.globals.record);
        let whole = self.scope.variables[variable].ty;
        let whole = if self.types.palette.contains(&whole) {
            whole
        } else {
            self.rng.choice(self.types.parts(whole)).unwrap_or(whole)
        };
        (variable, self.any_part(whole))
    }

    fn assignment(&mut self, depth: u32) {
        let (variable, ty) = self.any_target();
        let place = self.place_in(variable, ty);
        let mut value = self.value(ty, depth);
        if let (Ty::Numbers(number, _), true) = (ty, self.chance(45)) {
            let operation = match number.kind {
                Scalar::Bool => Builder::logical_not_equal,
                Scalar::Float => Builder::f_add,
                _ => Builder::i_add,
            };
            let old = self.read(&place);
            value = self.apply(operation, ty, [old, value]);
        }
        self.write(&place, value);
    }

    /// Moves the values of a few places on by one. In a loop, its phis then depend on one another.
    fn rotation(&mut self) {
        let (variable, ty) = self.any_target();
        let mut places = vec![self.place_in(variable, ty)];
        for _ in 0..self.rng.u8(1..=2) {
            places.extend(self.any_place(ty, Access::Write));
        }
        let mut values: Vec<ValueId> = places.iter().map(|place| self.read(place)).collect();
        values.rotate_left(1);
        places.iter().zip(values).for_each(|(place, value)| self.write(place, value));
    }

    /// Copies a place, and may then change the source, after which the copy must not be read through it.
    fn copy(&mut self) {
        let ty = self.any_type();
        let Some(source) = self.any_place(ty, Access::Read) else { return };
        let target = self.declare(ty, Access::Write);
        match [source.variable, target].map(|variable| self.scope.variables[variable].home) {
            [Home::Memory(from @ Memory { layout: None, .. }), Home::Memory(to)] if self.habit([10, 10, 50, 70]) => {
                self.scope.variables[target].access = Access::Hidden;
                let from = self.pointer_to(&source, from);
                self.b.copy_memory(to.pointer, from, None, None);
            }
            _ => {
                self.scope.variables[target].access = Access::Hidden;
                let value = self.read(&source);
                self.write_variable(target, value);
            }
        }
        self.scope.variables[target].access = if self.chance(60) { Access::Read } else { Access::Write };
        if self.scope.variables[source.variable].access == Access::Write && self.chance(50) {
            let part = self.any_part(ty);
            let (place, value) = (self.place_in(source.variable, part), self.value(part, 1));
            self.write(&place, value);
        }
    }

    /// Keeps a pointer into a variable, through which later code reaches the same memory by another way.
    fn reference(&mut self) {
        let (variable, ty) = self.any_target();
        let Home::Memory(memory) = self.scope.variables[variable].home else { return };
        let place = self.place_in(variable, ty);
        let mut pointer = self.pointer_to(&place, memory);
        if self.chance(15) {
            let pointee = self.id_in(ty, memory.layout);
            let pointer_type = self.b.type_pointer(memory.class, pointee);
            pointer = self.b.copy_object(pointer_type, pointer);
        }
        self.add_variable(ty, Home::Memory(Memory { pointer, route: Route::Chain, ..memory }), Access::Write);
    }

    /// Loads and stores that may overlap, as bait for forwarding loads and removing dead stores.
    fn accesses_in_a_row(&mut self) {
        let (variable, ty) = self.any_target();
        let same = self.place_in(variable, ty);
        for _ in 0..self.rng.u8(3..=5) {
            let other = match self.rng.u8(..4) {
                0 | 1 => None,
                2 => {
                    let part = self.any_part(ty);
                    Some(self.place_in(variable, part))
                }
                _ => self.any_place(ty, Access::Write),
            };
            let place = other.as_ref().unwrap_or(&same);
            if self.chance(55) {
                let value = self.leaf(place.ty);
                self.write(place, value);
            } else {
                let value = self.read(place);
                self.remember(value, place.ty);
                self.observe(value, place.ty);
            }
        }
    }

    /// Observes about `percent` of the variables from position `first` on.
    pub(super) fn observe_variables(&mut self, first: usize, percent: u32) {
        for variable in first..self.scope.variables.len() {
            let (ty, access) = (self.scope.variables[variable].ty, self.scope.variables[variable].access);
            let is_in_buffer =
                matches!(self.scope.variables[variable].home, Home::Memory(memory) if memory.layout.is_some());
            if access != Access::Hidden && !is_in_buffer && self.chance(percent) {
                let value = self.read_variable(variable);
                self.observe(value, ty);
            }
        }
    }

    /// Hashes a value into the checksum. Some of the parts of a composite are left out, so that they may be dead.
    pub(super) fn observe(&mut self, value: ValueId, ty: Ty) {
        let checksum = self.read_variable(self.globals.checksum);
        let checksum = self.hash(checksum, value, ty);
        self.write_variable(self.globals.checksum, checksum);
    }

    fn hash(&mut self, mut checksum: ValueId, value: ValueId, ty: Ty) -> ValueId {
        let uint = self.id(Ty::UINT);
        let Ty::Numbers(number, 1) = ty else {
            let mut parts: Vec<(u32, Ty)> = (0..).zip(self.types.parts(ty)).collect();
            self.rng.shuffle(&mut parts);
            parts.truncate(self.rng.usize(1..=4));
            for (position, part) in parts {
                let part_id = self.id(part);
                let extracted = self.b.composite_extract(part_id, value, [position]);
                checksum = self.hash(checksum, extracted, part);
            }
            return checksum;
        };
        let value = self.without_nan(value, number, 1);
        let word = match (number.kind, number.width) {
            (Scalar::Bool, _) => {
                let [if_true, if_false] = [5, 2].map(|word| self.uint(word));
                self.b.select(uint, value, if_true, if_false)
            }
            (_, 64) => {
                let pair = self.id(Number::UINT.times(2));
                let halves = self.b.bitcast(pair, value);
                let [low, high] = [0, 1].map(|half| self.b.composite_extract(uint, halves, [half]));
                self.b.i_sub(uint, low, high)
            }
            (Scalar::Float, _) => {
                let single = self.convert(value, number, Number::FLOAT, 1);
                self.b.bitcast(uint, single)
            }
            _ => self.convert(value, number, Number::UINT, 1),
        };
        // Multiplying alone would let two wrong sign bits cancel, which the shift prevents.
        let [factor, distance] = [0x0100_0193, 15].map(|word| self.uint(word));
        let product = self.b.i_mul(uint, checksum, factor);
        let mixed = if number.is_float() || self.chance(25) {
            let high = self.b.shift_right_logical(uint, product, distance);
            self.b.bitwise_xor(uint, product, high)
        } else {
            product
        };
        self.b.i_add(uint, mixed, word)
    }
}
