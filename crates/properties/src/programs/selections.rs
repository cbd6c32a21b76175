//! `if`, `switch`, and the ways out of a construct.

use super::places::{Place, Step};
use super::scope::{Access, Home};
use super::statements::Context;
use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::build::*;

impl Generator {
    /// A word that is the same in all invocations.
    pub(super) fn uniform_word(&mut self) -> ValueId {
        if self.chance(30) {
            return self.constant_or_specialised(Ty::UINT);
        }
        self.read(&Place { variable: self.globals.push_constants, steps: vec![Step::Constant(0)], ty: Ty::UINT })
    }

    /// A condition, and the context of the code that depends on it.
    fn condition_in(&mut self, context: Context, must_converge: bool) -> (ValueId, Context) {
        if context.is_convergent && (must_converge || self.chance(40)) {
            let limit = self.rng.u32(1..=3);
            let operands = [self.uniform_word(), self.uint(limit)];
            return (self.apply(Builder::u_less_than, Ty::BOOL, operands), context);
        }
        (self.condition(2), context.divergent())
    }

    fn declare_selection(&mut self, merge: LabelId) {
        let hints = [SelectionControl::Flatten, SelectionControl::DontFlatten];
        let control = if self.chance(12) { self.pick(&hints) } else { SelectionControl::None };
        self.b.selection_merge(merge, control);
    }

    /// Begins a merge block. One that nothing reaches usually ends at once.
    pub(super) fn begin_merge(&mut self, merge: LabelId) {
        self.begin(merge);
        if !self.scope.is_dead {
            return;
        }
        if self.has(Feature::DeadBlocks) && self.chance(70) {
            self.in_one_block(Self::simple_statement);
        } else {
            self.b.unreachable();
        }
    }

    /// Runs `write` without letting it branch.
    pub(super) fn in_one_block<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.current.may_branch, false);
        let result = write(self);
        self.current.may_branch = before;
        result
    }

    /// Runs `arm` with `true` where `condition` holds, and with `false` elsewhere if there is a second arm.
    pub(super) fn branch(&mut self, condition: ValueId, has_else: bool, mut arm: impl FnMut(&mut Self, bool, LabelId)) {
        let [first, merge] = [(); 2].map(|()| self.b.reserve());
        let second = if has_else { self.b.reserve() } else { merge };
        self.declare_selection(merge);
        self.fork(condition, first, second);
        let mut arms = vec![(first, true)];
        arms.extend(has_else.then_some((second, false)));
        if self.habit([0, 0, 30, 30]) {
            arms.reverse();
        }
        for (label, holds) in arms {
            self.begin(label);
            arm(self, holds, merge);
            self.jump(merge);
        }
        self.begin_merge(merge);
    }

    /// The value of whichever arm runs, through a phi or a temporary variable.
    pub(super) fn branch_for_value(
        &mut self,
        ty: Ty,
        condition: ValueId,
        mut arm: impl FnMut(&mut Self, bool) -> ValueId,
    ) -> ValueId {
        let home = if self.habit([50, 0, 50, 100]) { Home::Register(self.undefined(ty)) } else { self.local(ty, None) };
        let result = self.add_variable(ty, home, Access::Hidden);
        let has_else = self.chance(70);
        if !has_else {
            let otherwise = arm(self, false);
            self.write_variable(result, otherwise);
        }
        self.branch(condition, has_else, |this, holds, _| {
            let value = arm(this, holds);
            this.write_variable(result, value);
        });
        let value = self.read_variable(result);
        self.scope.variables.truncate(result);
        value
    }

    pub(super) fn selection(&mut self, context: Context) {
        self.count_statement();
        let (condition, inner) = self.condition_in(context, false);
        let has_else = self.chance(55);
        self.branch(condition, has_else, |this, _, merge| this.body(Context { selection: Some(merge), ..inner }, 18));
    }

    /// A few statements in a lexical block of their own, which `percent` of the time end by leaving it early.
    pub(super) fn body(&mut self, context: Context, percent: u32) {
        self.debug_enter();
        let most = self.pick(&[0, 1, 2, 2, 3, 3, 4]);
        self.statements(context, most);
        if self.is_open() && self.chance(percent) {
            self.exit(context);
        }
        self.debug_leave();
    }

    /// Breaks, continues or returns, if the context allows any of them.
    fn exit(&mut self, context: Context) {
        match self.rng.choice(context.exits()) {
            Some(target) if !context.may_return || self.chance(70) => self.jump(target),
            // An early return from `main` would hide the rest of the program.
            _ if context.may_return && (!self.current.is_main || self.chance(25)) => self.leave_function(),
            _ => {}
        }
    }

    /// `if (condition) break;` and the like, as a selection or as a bare conditional branch.
    pub(super) fn conditional_exit(&mut self, context: Context) {
        let mut targets = context.exits();
        if targets.is_empty() && (!context.may_return || self.current.is_main && self.chance(70)) {
            return self.simple_statement();
        }
        self.count_statement();
        let (condition, _) = self.condition_in(context, true);
        targets.extend(context.selection);
        match self.rng.choice(targets).filter(|_| self.habit([0, 0, 30, 60])) {
            Some(target) => {
                let next = self.b.reserve();
                if self.chance(50) {
                    self.fork(condition, target, next)
                } else {
                    self.fork(condition, next, target)
                }
                self.begin(next);
            }
            None => self.branch(condition, false, |this, _, _| this.exit(context)),
        }
    }

    /// Writes a variable under a condition, and reads it later under the same one. On other paths it is undefined.
    pub(super) fn conditional_initialisation(&mut self, context: Context) {
        self.count_statement();
        let (condition, ty) = (self.condition(1), self.any_type());
        let variable = self.declare(ty, Access::Hidden);
        self.branch(condition, false, |this, _, _| {
            let value = this.value(ty, 2);
            this.write_variable(variable, value);
        });
        self.statements(context, 2);
        if self.is_open() && !self.scope.is_dead {
            self.branch(condition, false, |this, _, _| {
                let value = this.read_variable(variable);
                this.observe(value, ty);
            });
        }
    }

    pub(super) fn switch(&mut self, context: Context) {
        self.count_statement();
        let (selector, number, inner) = self.selector(context);
        let merge = self.b.reserve();
        let labels: Vec<LabelId> = (0..self.rng.u8(1..=4)).map(|_| self.b.reserve()).collect();
        let default = if self.chance(70) { self.pick(&labels) } else { merge };
        let mut literals = vec![0, 1, 2, 3, 4, 7, -1, i64::from(i32::MIN), 100];
        self.rng.shuffle(&mut literals[..5]);
        let (mut literals, mut cases) = (literals.into_iter(), Vec::new());
        let empty_case = self.chance(20).then_some(merge);
        for &label in labels.iter().chain(&empty_case) {
            let count = if label == default { self.pick(&[0, 0, 1]) } else { self.pick(&[1, 1, 2]) };
            cases.extend(literals.by_ref().take(count).map(|literal| (literal, label)));
        }
        let has_edge_to_merge = default == merge || cases.iter().any(|case| case.1 == merge);
        labels.iter().chain(has_edge_to_merge.then_some(&merge)).for_each(|&label| self.add_edge(label));
        self.declare_selection(merge);
        if number.width == 64 {
            self.b.switch(selector, default, cases);
        } else {
            self.b.switch(selector, default, cases.into_iter().map(|(literal, label)| (literal as i32, label)));
        }
        for (position, &label) in labels.iter().enumerate() {
            self.begin(label);
            self.body(Context { selection: None, switch: Some(merge), ..inner }, 15);
            let falls_to = labels.get(position + 1).copied().filter(|_| self.chance(35));
            self.jump(falls_to.unwrap_or(merge));
        }
        self.begin_merge(merge);
    }

    /// A value to switch on, which is mostly small, with its type and the context of the cases.
    fn selector(&mut self, context: Context) -> (ValueId, Number, Context) {
        if context.is_convergent && self.chance(40) {
            return (self.uniform_word(), Number::UINT, context);
        }
        let number = self.any_number(|number| number.is_integer() && number.width >= 32);
        let ty = number.times(1);
        let mut selector = if self.chance(20) { self.constant_or_specialised(ty) } else { self.value(ty, 1) };
        if self.chance(70) {
            let mask = self.whole(number, 1, 3);
            selector = self.apply(Builder::bitwise_and, ty, [selector, mask]);
        }
        (selector, number, context.divergent())
    }

    /// A construct that runs once, only to be broken out of: `switch (0) { default: }` or `do { } while (false)`.
    pub(super) fn region(&mut self, context: Context) {
        if self.has(Feature::Loops) && (!self.has(Feature::Switches) || self.habit([80, 50, 10, 40])) {
            return self.single_pass_loop(context);
        } else if !self.has(Feature::Switches) {
            return self.selection(context);
        }
        let ([inside, merge], zero) = ([(); 2].map(|()| self.b.reserve()), self.uint(0));
        self.add_edge(inside);
        self.b.selection_merge(merge, SelectionControl::None);
        self.b.switch::<u32>(zero, inside, []);
        self.begin(inside);
        let inner = Context { selection: None, switch: Some(merge), ..context };
        self.conditional_exit(inner);
        self.body(inner, 10);
        self.jump(merge);
        self.begin_merge(merge);
    }
}
