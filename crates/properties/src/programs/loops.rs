//! Loops. Each has a counter that nothing else writes, so each ends.

use super::Generator;
use super::expressions::Binary;
use super::scope::{Access, Home};
use super::statements::Context;
use super::types::{Number, Ty};
use spirvkit::Scalar;
use spirvkit::build::*;

/// The most times that a statement runs in one call of its function.
const MAX_REPEATS: u32 = 24;

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// In a block after the header, as glslang does.
    TestAfterHeader,
    /// In the header itself.
    TestInHeader,
    /// In an `if` that breaks, at the start of the body.
    BreakAtStart,
    /// At the end of the continue construct: `do { } while`.
    TestAtEnd,
    /// At the end of the header, which is its own continue target.
    SingleBlock,
}

/// A counter that goes from its start by `advance(counter, step)` for as long as `test(counter, limit)` holds.
struct Counter {
    variable: usize,
    ty: Ty,
    advance: Binary,
    step: ValueId,
    test: Test,
    limit: ValueId,
    /// The most iterations.
    trips: u32,
    /// Whether it takes the values from 0 to `trips - 1`, as a 32-bit integer.
    is_index: bool,
}

/// Four ways to write one comparison, as `a < b`, `b > a`, `!(a >= b)` and `!(b <= a)`.
type Test = [Binary; 4];

const UNSIGNED_BELOW: Test =
    [Builder::u_less_than, Builder::u_greater_than, Builder::u_greater_than_equal, Builder::u_less_than_equal];
const SIGNED_BELOW: Test =
    [Builder::s_less_than, Builder::s_greater_than, Builder::s_greater_than_equal, Builder::s_less_than_equal];
const FLOAT_BELOW: Test = [
    Builder::f_ord_less_than,
    Builder::f_ord_greater_than,
    Builder::f_ord_greater_than_equal,
    Builder::f_ord_less_than_equal,
];
const DIFFERENT: Test = [Builder::i_not_equal, Builder::i_not_equal, Builder::i_equal, Builder::i_equal];

/// A loop whose header has begun.
struct Open {
    header: LabelId,
    entry: LabelId,
    targets: Loop,
    /// Each register that the loop may change, by its position in the scope, with its phi and its first value.
    carried: Vec<(usize, OpenPhi, ValueId)>,
    /// The registers that are read-only until the loop ends.
    frozen: Vec<usize>,
    /// The position of its counter in the scope.
    counter: Option<usize>,
    variable_count: usize,
}

impl Generator {
    pub(super) fn any_loop(&mut self, context: Context) {
        self.count_statement();
        let form = match self.rng.u8(..10) {
            0 | 1 => Form::TestAtEnd,
            2 if self.habit([20, 20, 30, 100]) => Form::SingleBlock,
            _ if self.habit([85, 10, 5, 15]) => Form::TestAfterHeader,
            _ if self.habit([0, 90, 10, 70]) => Form::TestInHeader,
            _ => Form::BreakAtStart,
        };
        let is_uniform = context.is_convergent && self.chance(60);
        let tests_first = !matches!(form, Form::TestAtEnd | Form::SingleBlock);
        let counter = self.counter(is_uniform, tests_first);
        let repeats = self.current.repeats;
        self.current.repeats *= counter.trips.max(1);
        let open = self.open_loop(form == Form::SingleBlock, Some(counter.variable));
        let outside = if is_uniform { context } else { context.divergent() };
        let inner = Context { selection: None, switch: None, innermost_loop: Some(open.targets), ..outside };
        if form == Form::SingleBlock {
            self.single_block(&counter, open, inner);
        } else {
            self.loop_start(&counter, form, open.targets, inner);
            self.scope.variables[counter.variable].bound = counter.is_index.then_some(counter.trips.max(1));
            if self.chance(50) {
                self.simple_statement();
            }
            self.body(inner, 8);
            self.loop_end(&counter, form, open, inner);
        }
        self.current.repeats = repeats;
    }

    /// Declares and starts a counter. If the loop does not test it first, it makes at least one trip.
    fn counter(&mut self, is_uniform: bool, tests_first: bool) -> Counter {
        let most = (MAX_REPEATS / self.current.repeats).clamp(1, 9);
        let trips = self.pick(&[0, 1, 2, 2, 3, 3, 4, 4, 5, 9]).clamp((!tests_first).into(), most);
        let number = if self.chance(75) { self.pick(&[Number::INT, Number::UINT]) } else { self.any_number(|_| true) };
        let (ty, count) = (number.times(1), i64::from(trips));
        let (below, add, subtract): (Test, Binary, Binary) = match number.kind {
            Scalar::Float => (FLOAT_BELOW, Builder::f_add, Builder::f_sub),
            Scalar::Signed => (SIGNED_BELOW, Builder::i_add, Builder::i_sub),
            _ => (UNSIGNED_BELOW, Builder::i_add, Builder::i_sub),
        };
        let above = [below[1], below[0], below[3], below[2]];
        let at_most = [below[3], below[2], below[1], below[0]];
        let is_signed = number.kind != Scalar::Unsigned;
        let largest = i64::MAX >> (64 - number.width);
        let (start, advance, step, test, limit) = match self.rng.u8(..16) {
            0 => (count, subtract, 1, above, 0),
            1 if is_signed => (count - 2, add, -1, above, -2),
            2 => (1, add, 1, at_most, count),
            3 => (2, add, 3, below, 3 * count),
            4 if is_signed => (-3, add, 2, below, 2 * count - 4),
            // These wrap around, as an unsigned and as a signed number.
            5 if number.is_integer() => (-2, add, 1, DIFFERENT, count - 2),
            6 if number.is_integer() => (largest, add, 1, DIFFERENT, largest.wrapping_add(count)),
            7 if number.is_integer() && trips <= 5 => (1, Builder::i_mul as Binary, 2, below, 1 << count),
            _ => (0, add, 1, below, count),
        };
        let counts_from_zero = start == 0 && step == 1 && limit == count && number.is_integer();
        let [start, step, mut limit] = [start, step, limit].map(|value| self.whole(number, 1, value));
        if counts_from_zero && trips >= 3 && self.chance(45) {
            let word = if is_uniform || self.chance(30) { self.uniform_word() } else { self.value(Ty::UINT, 1) };
            let three = self.uint(3);
            let masked = self.apply(Builder::bitwise_and, Ty::UINT, [word, three]);
            limit = self.convert(masked, Number::UINT, number, 1);
        }
        let variable = self.declare(ty, Access::Read);
        self.write_variable(variable, start);
        Counter { variable, ty, advance, step, test, limit, trips, is_index: counts_from_zero && number.width == 32 }
    }

    /// Begins the header, with a phi for the counter and for most of the other registers.
    fn open_loop(&mut self, is_own_continue_target: bool, counter: Option<usize>) -> Open {
        let [header, merge] = [(); 2].map(|()| self.b.reserve());
        let continue_target = if is_own_continue_target { header } else { self.b.reserve() };
        let entry = self.b.current_block().expect("a loop starts in an open block");
        self.b.branch(header);
        self.b.begin_block(header);
        let (mut carried, mut frozen) = (Vec::new(), Vec::new());
        for index in 0..self.scope.variables.len() {
            let variable = self.scope.variables[index];
            let Home::Register(first) = variable.home else { continue };
            if Some(index) == counter || variable.access == Access::Write && self.chance(70) {
                let ty = self.id(variable.ty);
                let phi = self.b.open_phi(ty);
                self.scope.variables[index].home = Home::Register(phi.id());
                carried.push((index, phi, first));
            } else if variable.access == Access::Write {
                self.scope.variables[index].access = Access::Read;
                frozen.push(index);
            }
        }
        self.debug_block();
        let variable_count = self.scope.variables.len();
        Open { header, entry, targets: Loop { merge, continue_target }, carried, frozen, counter, variable_count }
    }

    fn declare_loop(&mut self, targets: Loop) {
        let control = match self.rng.u8(..10) {
            0..4 => LoopControl::new().unroll(),
            4 => LoopControl::new().dont_unroll(),
            _ => LoopControl::new(),
        };
        self.b.loop_merge(targets.merge, targets.continue_target, control);
    }

    /// Tests the counter, and perhaps more. Returns the condition, and the value that it has if the loop goes on.
    fn test(&mut self, counter: &Counter, context: Context) -> (ValueId, bool) {
        let (value, way) = (self.read_variable(counter.variable), self.pick(&[0, 0, 0, 1, 2, 3]));
        let operands = if way % 2 == 0 { [value, counter.limit] } else { [counter.limit, value] };
        let (condition, goes_on) = (self.apply(counter.test[way], Ty::BOOL, operands), way < 2);
        if context.is_convergent || self.chance(80) {
            return (condition, goes_on);
        }
        let other = self.call_for(Ty::BOOL, 1).unwrap_or_else(|| self.condition(2));
        let operation = if goes_on { Builder::logical_and } else { Builder::logical_or };
        (self.apply(operation, Ty::BOOL, [condition, other]), goes_on)
    }

    fn fork_on(&mut self, (condition, goes_on): (ValueId, bool), onwards: LabelId, merge: LabelId) {
        if goes_on { self.fork(condition, onwards, merge) } else { self.fork(condition, merge, onwards) }
    }

    /// Writes from the header to the start of the body.
    fn loop_start(&mut self, counter: &Counter, form: Form, targets: Loop, context: Context) {
        let body = self.b.reserve();
        if self.habit([0, 5, 10, 25]) {
            self.in_one_block(Self::simple_statement);
        }
        if form == Form::TestInHeader {
            let test = self.in_one_block(|this| this.test(counter, context));
            self.declare_loop(targets);
            self.fork_on(test, body, targets.merge);
            return self.begin(body);
        }
        self.declare_loop(targets);
        self.jump(body);
        self.begin(body);
        if form == Form::TestAfterHeader {
            let (test, next) = (self.test(counter, context), self.b.reserve());
            self.fork_on(test, next, targets.merge);
            self.begin(next);
        } else if form == Form::BreakAtStart {
            let (condition, goes_on) = self.test(counter, context);
            self.branch(condition, goes_on, |this, holds, _| {
                if holds != goes_on {
                    this.jump(targets.merge);
                }
            });
        }
    }

    /// Writes from the end of the body to the merge block.
    fn loop_end(&mut self, counter: &Counter, form: Form, open: Open, context: Context) {
        self.jump(open.targets.continue_target);
        self.begin(open.targets.continue_target);
        if self.scope.is_dead {
            return self.close_loop(open, None);
        }
        if self.chance(30) {
            let is_convergent = context.is_convergent;
            self.statements(Context { depth: context.depth.min(1), is_convergent, ..Context::default() }, 2);
        }
        self.advance(counter);
        let test = (form == Form::TestAtEnd).then(|| self.test(counter, context));
        self.close_loop(open, test);
    }

    fn single_block(&mut self, counter: &Counter, open: Open, context: Context) {
        self.scope.variables[counter.variable].bound = counter.is_index.then_some(counter.trips);
        let test = self.in_one_block(|this| {
            (0..this.rng.u8(1..=3)).for_each(|_| this.simple_statement());
            this.advance(counter);
            this.test(counter, context)
        });
        self.declare_loop(open.targets);
        self.close_loop(open, Some(test));
    }

    fn advance(&mut self, counter: &Counter) {
        let old = self.read_variable(counter.variable);
        let new = self.apply(counter.advance, counter.ty, [old, counter.step]);
        self.write_variable(counter.variable, new);
        self.scope.variables[counter.variable].bound = None;
    }

    /// Ends the open block with the back edge, completes the phis, and begins the merge block.
    fn close_loop(&mut self, open: Open, test: Option<(ValueId, bool)>) {
        let latch = self.b.current_block().expect("the back edge leaves an open block");
        let scope = self.scope.clone();
        for (index, phi, first) in open.carried {
            let last = self.register_in(&scope, index, &scope.variables[index]);
            let mut incoming = [(first, open.entry), (last, latch)];
            self.rng.shuffle(&mut incoming);
            self.b.complete_phi(phi, incoming);
        }
        match test {
            Some(test) => self.fork_on(test, open.header, open.targets.merge),
            None => self.b.branch(open.header),
        }
        self.edges.remove(&open.header);
        self.begin_merge(open.targets.merge);
        self.scope.variables.truncate(open.variable_count);
        open.frozen.into_iter().for_each(|index| self.scope.variables[index].access = Access::Write);
        if let Some(counter) = open.counter {
            self.scope.variables[counter].bound = None;
        }
    }

    /// `do { } while (false)`, or a loop whose body always breaks.
    pub(super) fn single_pass_loop(&mut self, context: Context) {
        let open = self.open_loop(false, None);
        self.declare_loop(open.targets);
        self.split_block();
        let Loop { merge, continue_target } = open.targets;
        let always_breaks = self.chance(40);
        let targets = Loop { merge, continue_target: if always_breaks { merge } else { continue_target } };
        let inner = Context { selection: None, switch: None, innermost_loop: Some(targets), ..context };
        self.conditional_exit(inner);
        self.body(inner, 10);
        self.jump(targets.continue_target);
        self.begin(continue_target);
        let never = (!self.scope.is_dead).then(|| (self.b.constant_bool(false), true));
        self.close_loop(open, never);
    }
}
