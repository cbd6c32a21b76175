//! Declares variables, and reads and writes their parts.

use super::Generator;
use super::scope::{Access, Home, Memory, Route};
use super::types::{Number, Ty};
use spirvkit::build::*;

/// A variable in scope, or a part of one.
#[derive(Clone)]
pub(super) struct Place {
    /// The variable's position in the scope.
    pub variable: usize,
    pub steps: Vec<Step>,
    pub ty: Ty,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Constant(u32),
    Dynamic(ValueId),
}

impl Generator {
    /// Declares a variable with no value yet, in memory or as a register, and returns its position in the scope.
    pub(super) fn declare(&mut self, ty: Ty, access: Access) -> usize {
        let in_register = if matches!(ty, Ty::Aggregate(_)) { [0, 0, 25, 60] } else { [0, 0, 55, 95] };
        let home = if self.habit(in_register) { Home::Register(self.undefined(ty)) } else { self.local(ty, None) };
        let index = self.add_variable(ty, home, access);
        self.debug_variable(index, None);
        index
    }

    /// A new variable in `Function` storage.
    pub(super) fn local(&mut self, ty: Ty, initialiser: Option<ValueId>) -> Home {
        Home::Memory(self.memory(ty, StorageClass::Function, initialiser))
    }

    pub(super) fn memory(&mut self, ty: Ty, class: StorageClass, initialiser: Option<ValueId>) -> Memory {
        let pointee = self.id(ty);
        let pointer_type = self.b.type_pointer(class, pointee);
        Memory {
            pointer: self.b.variable(pointer_type, class, initialiser),
            class,
            layout: None,
            route: Route::Declared,
        }
    }

    pub(super) fn whole_variable(&self, variable: usize) -> Place {
        Place { variable, steps: Vec::new(), ty: self.scope.variables[variable].ty }
    }

    /// The position of a variable that allows `access` and passes `test`. Recent ones are the likeliest.
    pub(super) fn any_variable(&mut self, access: Access, test: impl Fn(&Self, usize) -> bool) -> Option<usize> {
        let all = 0..self.scope.variables.len();
        let suitable: Vec<usize> =
            all.filter(|&it| self.scope.variables[it].access >= access && test(self, it)).collect();
        let first = if self.chance(40) { suitable.len().saturating_sub(3) } else { 0 };
        self.rng.choice(&suitable[first..]).copied()
    }

    /// A place of the type `ty` in any variable.
    pub(super) fn any_place(&mut self, ty: Ty, access: Access) -> Option<Place> {
        let variable = self.any_variable(access, |this, it| this.types.contains(this.scope.variables[it].ty, ty))?;
        Some(self.place_in(variable, ty))
    }

    /// A place of the type `ty` in a variable that contains one.
    pub(super) fn place_in(&mut self, variable: usize, ty: Ty) -> Place {
        let mut place = self.whole_variable(variable);
        let is_memory = matches!(self.scope.variables[variable].home, Home::Memory(_));
        // One variable in three is never indexed dynamically, so that it can be replaced by its scalars.
        let may_be_dynamic = is_memory && !self.scope.variables[variable].key.is_multiple_of(3);
        while place.ty != ty {
            let (position, part) = self.part_containing(place.ty, ty);
            let is_dynamic = may_be_dynamic && !self.types.is_struct(place.ty) && self.chance(35);
            let length = self.types.parts(place.ty).len() as u32;
            place.steps.push(if is_dynamic {
                Step::Dynamic(self.index_below(length))
            } else {
                Step::Constant(position)
            });
            place.ty = part;
        }
        place
    }

    /// The position and the type of any part of `whole` that contains a `wanted`.
    pub(super) fn part_containing(&mut self, whole: Ty, wanted: Ty) -> (u32, Ty) {
        let parts = (0..).zip(self.types.parts(whole));
        let suitable: Vec<(u32, Ty)> = parts.filter(|&(_, part)| self.types.contains(part, wanted)).collect();
        self.pick(&suitable)
    }

    /// The type of `whole` or of any part of it, at any depth.
    pub(super) fn any_part(&mut self, whole: Ty) -> Ty {
        match self.rng.choice(self.types.parts(whole)) {
            Some(part) if self.chance(65) => self.any_part(part),
            _ => whole,
        }
    }

    /// A 32-bit integer from 0 to `length - 1`.
    pub(super) fn index_below(&mut self, length: u32) -> ValueId {
        let is_counter = |this: &Self, it: usize| this.scope.variables[it].bound.is_some_and(|bound| bound <= length);
        if let Some(counter) = self.any_variable(Access::Read, is_counter).filter(|_| self.chance(80)) {
            return self.read_variable(counter);
        }
        let (uint, any) = (self.id(Ty::UINT), self.simple_leaf(Ty::UINT));
        let (last, count) = (self.uint(length - 1), self.uint(length));
        match self.rng.u8(..3) {
            0 => self.b.glsl().u_min(uint, any, last),
            1 if length.is_power_of_two() => self.b.bitwise_and(uint, any, last),
            _ => self.b.u_mod(uint, any, count),
        }
    }

    pub(super) fn read_variable(&mut self, variable: usize) -> ValueId {
        self.read(&self.whole_variable(variable))
    }

    pub(super) fn write_variable(&mut self, variable: usize, value: ValueId) {
        self.write(&self.whole_variable(variable), value);
    }

    pub(super) fn read(&mut self, place: &Place) -> ValueId {
        let variable = self.scope.variables[place.variable];
        let memory = match variable.home {
            Home::Register(value) => return self.extract(value, place),
            Home::Memory(memory) => memory,
        };
        let is_constant = place.steps.iter().all(|step| matches!(step, Step::Constant(_)));
        let is_local = matches!(memory.class, StorageClass::Function | StorageClass::Private);
        if !place.steps.is_empty() && is_constant && is_local && self.habit([10, 30, 40, 20]) {
            let whole = self.read_variable(place.variable);
            return self.extract(whole, place);
        }
        let (pointer, ty) = (self.pointer_to(place, memory), self.id_in(place.ty, memory.layout));
        let access = self.any_memory_access();
        let loaded = self.b.load(ty, pointer, access);
        self.relayout(loaded, place.ty, memory.layout, None)
    }

    pub(super) fn write(&mut self, place: &Place, value: ValueId) {
        let variable = self.scope.variables[place.variable];
        match variable.home {
            Home::Register(old) => {
                let ty = self.id(variable.ty);
                let new = if place.steps.is_empty() {
                    value
                } else {
                    self.b.composite_insert(ty, value, old, literals(place))
                };
                self.scope.variables[place.variable].home = Home::Register(new);
                self.debug_value(place.variable);
            }
            Home::Memory(memory) => {
                let value = self.relayout(value, place.ty, None, memory.layout);
                let (pointer, access) = (self.pointer_to(place, memory), self.any_memory_access());
                self.b.store(pointer, value, access);
            }
        }
    }

    fn any_memory_access(&mut self) -> Option<MemoryAccess> {
        (self.globals.has_volatile && self.chance(4)).then(|| MemoryAccess::new().volatile())
    }

    fn extract(&mut self, whole: ValueId, place: &Place) -> ValueId {
        let ty = self.id(place.ty);
        if place.steps.is_empty() { whole } else { self.b.composite_extract(ty, whole, literals(place)) }
    }

    /// A pointer to a place in `memory`.
    pub(super) fn pointer_to(&mut self, place: &Place, memory: Memory) -> ValueId {
        let mut indices = match memory.route {
            Route::Declared | Route::Parameter | Route::Chain => Vec::new(),
            Route::OwnRecord => vec![self.uint(0), self.record_index()],
            Route::OwnSlot => vec![self.local_index()],
            Route::AnyElement(length) => {
                let (uint, any) = (self.id(Ty::UINT), self.simple_leaf(Ty::UINT));
                vec![self.b.u_mod(uint, any, length)]
            }
        };
        let mut base = memory.pointer;
        let mut ty = self.scope.variables[place.variable].ty;
        for &step in &place.steps {
            if !indices.is_empty() && self.habit([0, 25, 90, 15]) {
                base = self.chain(Memory { pointer: base, ..memory }, ty, std::mem::take(&mut indices));
            }
            let (index, position) = match step {
                Step::Dynamic(index) => (index, 0),
                Step::Constant(position) => {
                    let number = if self.habit([90, 80, 90, 20]) { Number::INT } else { Number::UINT };
                    (self.whole(number, 1, position.into()), position)
                }
            };
            indices.push(index);
            ty = self.types.parts(ty)[position as usize];
        }
        if indices.is_empty() && !self.chance(2) {
            base
        } else {
            self.chain(Memory { pointer: base, ..memory }, ty, indices)
        }
    }

    /// An access chain from the pointer of `memory` to a part of the type `ty`.
    pub(super) fn chain(&mut self, memory: Memory, ty: Ty, indices: Vec<ValueId>) -> ValueId {
        let pointee = self.id_in(ty, memory.layout);
        let pointer = self.b.type_pointer(memory.class, pointee);
        if self.habit([0, 0, 0, 30]) {
            self.b.in_bounds_access_chain(pointer, memory.pointer, indices)
        } else {
            self.b.access_chain(pointer, memory.pointer, indices)
        }
    }

    /// The same array or struct with another layout.
    pub(super) fn relayout(&mut self, value: ValueId, ty: Ty, from: Option<Layout>, to: Option<Layout>) -> ValueId {
        if from == to || !matches!(ty, Ty::Aggregate(_)) {
            return value;
        }
        let result_type = self.id_in(ty, to);
        if self.is_modern() && self.habit([90, 20, 60, 60]) {
            return self.b.copy_logical(result_type, value);
        }
        let mut parts = Vec::new();
        for (position, part) in (0..).zip(self.types.parts(ty)) {
            let part_type = self.id_in(part, from);
            let extracted = self.b.composite_extract(part_type, value, [position]);
            parts.push(self.relayout(extracted, part, from, to));
        }
        self.b.composite_construct(result_type, parts)
    }
}

/// The indices of a place that has only constant ones.
fn literals(place: &Place) -> impl Iterator<Item = u32> {
    place.steps.iter().map(|step| match *step {
        Step::Constant(position) => position,
        Step::Dynamic(_) => unreachable!("a register is not indexed dynamically"),
    })
}
