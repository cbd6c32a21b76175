//! What involves other invocations: barriers, atomics and subgroup operations. No result depends on their order.

use super::Generator;
use super::globals::WORDS;
use super::places::{Place, Step};
use super::scope::Home;
use super::types::{Number, Ty};
use spirvkit::build::*;

type Atomic = fn(&mut Builder, TypeId, ValueId, ValueId, ValueId, ValueId) -> ValueId;
type Reduction = fn(&mut Builder, TypeId, ValueId, GroupOperation, ValueId, Option<ValueId>) -> ValueId;

/// The first four commute, and each has one of the shared counters to itself.
const ATOMICS: [Atomic; 7] = [
    Builder::atomic_i_add,
    Builder::atomic_u_max,
    Builder::atomic_xor,
    Builder::atomic_i_sub,
    Builder::atomic_s_min,
    Builder::atomic_or,
    Builder::atomic_exchange,
];

const REDUCTIONS: [Reduction; 4] = [
    Builder::group_non_uniform_i_add,
    Builder::group_non_uniform_i_add,
    Builder::group_non_uniform_bitwise_xor,
    Builder::group_non_uniform_bitwise_or,
];

const DEVICE: u32 = 1;
const WORKGROUP: u32 = 2;
const SUBGROUP: u32 = 3;
/// `AcquireRelease | UniformMemory | WorkgroupMemory`.
const ORDERS_ALL_MEMORY: u32 = 0x148;

impl Generator {
    fn barrier(&mut self) {
        let (scope, semantics) = (self.uint(WORKGROUP), self.uint(ORDERS_ALL_MEMORY));
        self.b.control_barrier(scope, scope, semantics);
    }

    /// Passes values between the invocations of a workgroup, which must all be here.
    pub(super) fn synchronisation(&mut self) {
        self.count_statement();
        match self.rng.u8(..3) {
            0 => {
                self.barrier();
                let writer = self.rng.u32(..self.globals.invocations);
                self.broadcast(writer);
            }
            1 => self.read_neighbour(self.globals.record),
            _ => self.read_neighbour(self.globals.slot),
        }
    }

    /// Lets one invocation write the variable that all may read.
    pub(super) fn broadcast(&mut self, writer: u32) {
        let operands = [self.local_index(), self.uint(writer)];
        let is_writer = self.apply(Builder::i_equal, Ty::BOOL, operands);
        self.branch(is_writer, false, |this, _, _| {
            let value = this.leaf(this.scope.variables[this.globals.broadcast].ty);
            this.write_variable(this.globals.broadcast, value);
        });
        self.barrier();
    }

    /// Writes this invocation's part of `variable`, reads another's between barriers, and writes its own again. The
    /// first store looks dead, and a later load of the other's part looks redundant.
    fn read_neighbour(&mut self, variable: usize) {
        let Home::Memory(memory) = self.scope.variables[variable].home else { return };
        let is_record = variable == self.globals.record;
        let own = if is_record {
            Place { variable, steps: vec![Step::Constant(0)], ty: Ty::UINT }
        } else {
            self.whole_variable(variable)
        };
        let value = self.value(own.ty, 1);
        self.write(&own, value);
        self.barrier();
        // The number of invocations is even, so flipping the lowest bit stays in the workgroup.
        let operands = [if is_record { self.record_index() } else { self.local_index() }, self.uint(1)];
        let (other, zero) = (self.apply(Builder::bitwise_xor, Ty::UINT, operands), self.uint(0));
        let pointer = self.chain(memory, own.ty, if is_record { vec![zero, other, zero] } else { vec![other] });
        let ty = self.id(own.ty);
        let seen = self.b.load(ty, pointer, None);
        self.barrier();
        self.remember(seen, own.ty);
        self.observe(seen, own.ty);
        if self.chance(60) {
            let value = self.leaf(own.ty);
            self.write(&own, value);
        }
    }

    pub(super) fn atomic(&mut self) {
        let (uint, value) = (self.id(Ty::UINT), self.value(Ty::UINT, 1));
        let (scope, relaxed) = (self.uint(DEVICE), self.uint(0));
        if let Some(counters) = self.globals.counters.filter(|_| self.chance(35)) {
            let counter = self.rng.u32(..WORDS);
            let indices = vec![self.uint(1), self.uint(counter)];
            let pointer = self.chain(counters, Ty::UINT, indices);
            ATOMICS[counter as usize](&mut self.b, uint, pointer, scope, relaxed, value);
            return;
        }
        // On the invocation's own record, atomics mix with plain loads and stores, and their results can be used.
        let Home::Memory(memory) = self.scope.variables[self.globals.record].home else { return };
        let place = self.place_in(self.globals.record, Ty::UINT);
        let pointer = self.pointer_to(&place, memory);
        let old = match self.rng.u8(..8) {
            0 => return self.b.atomic_store(pointer, scope, relaxed, value),
            1 => self.b.atomic_load(uint, pointer, scope, relaxed),
            2 => {
                let expected = self.read(&place);
                self.b.atomic_compare_exchange(uint, pointer, scope, relaxed, relaxed, value, expected)
            }
            _ => self.pick(&ATOMICS)(&mut self.b, uint, pointer, scope, relaxed, value),
        };
        self.remember(old, Ty::UINT);
        if self.chance(60) {
            let new = self.read(&place);
            self.observe(new, Ty::UINT);
        }
    }

    /// An operation whose result depends on which invocations are active. Its operand is often a constant,
    /// so that the same instruction stands in several places.
    pub(super) fn subgroup_operation(&mut self, ty: Ty, depth: u32) -> Option<ValueId> {
        let Ty::Numbers(number, count) = ty else { return None };
        let (id, scope) = (self.id(ty), self.uint(SUBGROUP));
        if ty == Ty::BOOL {
            let predicate = self.condition(depth);
            return Some(match self.rng.u8(..3) {
                0 => self.b.group_non_uniform_elect(id, scope),
                1 => self.b.group_non_uniform_all(id, scope, predicate),
                _ => self.b.group_non_uniform_any(id, scope, predicate),
            });
        } else if number.width != 32 {
            return None;
        }
        if ty == Ty::UINT && self.chance(30) {
            let predicate = if self.chance(60) { self.b.constant_bool(true) } else { self.condition(depth) };
            let words = self.id(Number::UINT.times(4));
            let ballot = self.b.group_non_uniform_ballot(words, scope, predicate);
            return Some(self.b.composite_extract(id, ballot, [0]));
        }
        let operand = if self.chance(40) { self.whole(number, count, 1) } else { self.value(ty, depth) };
        if number.is_float() || self.chance(25) {
            return Some(self.b.group_non_uniform_broadcast_first(id, scope, operand));
        }
        let operation = self.pick(&[
            GroupOperation::Reduce,
            GroupOperation::Reduce,
            GroupOperation::InclusiveScan,
            GroupOperation::ExclusiveScan,
        ]);
        Some(self.pick(&REDUCTIONS)(&mut self.b, id, scope, operation, operand, None))
    }
}
