//! Functions, structured control flow, and phis that are completed later.

use super::{Builder, Gap};
use crate::*;

/// Where the body of a loop can branch to.
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let (void, zero, ten) = (b.type_void(), b.constant_of(0u32), b.constant_of(10u32));
/// b.define_function(void, [], |b, []| {
///     b.for_range::<u32>(LoopControl::new().unroll(), zero..ten, |b, counter, this| {
///         let boolean = b.type_bool();
///         let is_first = b.i_equal(boolean, counter, zero);
///         b.if_then(is_first, |b| b.branch(this.continue_target));
///     });
/// });
/// # b.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The block after the loop: branch here to break.
    pub merge: LabelId,
    /// The block that ends an iteration: branch here to continue.
    pub continue_target: LabelId,
}

/// An `OpPhi` that has its place and its id, and waits for [`Builder::complete_phi`].
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let (void, int, one) = (b.type_void(), b.type_of::<u32>(), b.constant_of(1u32));
/// b.define_function(void, [], |b, []| {
///     let (entry, next) = (b.current_block().unwrap(), b.reserve());
///     b.branch(next);
///     b.begin_block(next);
///     let phi = b.open_phi(int);
///     b.i_add(int, phi.id(), one);
///     b.complete_phi(phi, [(one, entry)]);
/// });
/// # b.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "a phi must be completed"]
pub struct OpenPhi {
    id: ValueId,
    ty: TypeId,
    gap: Gap,
}

impl OpenPhi {
    /// Its result, which can be used at once.
    pub fn id(&self) -> ValueId {
        self.id
    }
}

impl Builder {
    /// Defines a function, whose `body` starts in the first block with the parameters' values. If it returns void, a
    /// last block that is left open returns.
    pub fn define_function<const N: usize>(
        &mut self,
        return_type: TypeId,
        parameters: [TypeId; N],
        body: impl FnOnce(&mut Self, [ValueId; N]),
    ) -> FunctionId {
        let id = self.reserve();
        self.define_reserved_function(id, FunctionControl::None, return_type, parameters, body);
        id
    }

    /// As [`define_function`](Self::define_function), for an id that earlier calls may refer to.
    pub fn define_reserved_function<const N: usize>(
        &mut self,
        id: FunctionId,
        control: FunctionControl,
        return_type: TypeId,
        parameters: [TypeId; N],
        body: impl FnOnce(&mut Self, [ValueId; N]),
    ) {
        let ty = self.type_function(return_type, parameters);
        self.with_id(id).function(return_type, control, ty);
        let values = parameters.map(|ty| self.function_parameter(ty));
        self.label();
        body(self, values);
        let is_void = self.type_op(return_type.get()) == Op::TypeVoid;
        if is_void && self.block.is_some() {
            self.return_void();
        }
        self.function_end();
    }

    /// Runs `then` if `condition` holds. Like every construct here, it leaves the merge block open, and branches on
    /// from an arm unless that has ended with a terminator of its own.
    pub fn if_then(&mut self, condition: ValueId, then: impl FnOnce(&mut Self)) {
        let (arm, merge) = (self.reserve(), self.reserve());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, arm, merge, []);
        self.arm(arm, merge, then);
        self.begin_block(merge);
    }

    /// Runs `then` if `condition` holds, and `otherwise` if not.
    pub fn if_else(&mut self, condition: ValueId, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        self.two_arms(condition, then, otherwise);
    }

    /// As [`if_else`](Self::if_else), giving the value of the arm that ran.
    pub fn if_else_value(
        &mut self,
        result_type: TypeId,
        condition: ValueId,
        then: impl FnOnce(&mut Self) -> ValueId,
        otherwise: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        match self.two_arms(condition, then, otherwise) {
            [None, None] => self.undef(result_type),
            incoming => self.phi(result_type, incoming.into_iter().flatten()),
        }
    }

    /// Runs one of several arms. `cases` has the selector's values for each arm, and `arm` is called with each index
    /// into it and then with `None` for the default. It is also given the merge block, to break to.
    pub fn switch_cases<L: Literal>(
        &mut self,
        selector: ValueId,
        cases: &[&[L]],
        mut arm: impl FnMut(&mut Self, Option<usize>, LabelId),
    ) {
        // Ids are consecutive, so the labels need no list.
        let (merge, default): (LabelId, LabelId) = (self.reserve(), self.reserve());
        let label = |index: usize| AnyId::from(default).after(1 + index as u32).cast::<LabelId>();
        cases.iter().for_each(|_| _ = self.new_id());
        self.selection_merge(merge, SelectionControl::None);
        let targets = cases.iter().enumerate().flat_map(|(at, values)| values.iter().map(move |&v| (v, label(at))));
        self.switch(selector, default, targets);
        for index in (0..cases.len()).map(Some).chain([None]) {
            self.arm(index.map_or(default, label), merge, |b| arm(b, index, merge));
        }
        self.begin_block(merge);
    }

    /// Runs `body` and then `step` for as long as `condition` gives true. `step` is the continue construct.
    pub fn while_loop(
        &mut self,
        control: LoopControl,
        condition: impl FnOnce(&mut Self) -> ValueId,
        body: impl FnOnce(&mut Self, Loop),
        step: impl FnOnce(&mut Self),
    ) {
        let header = self.begin_next_block();
        let merge = self.loop_from(header, control, condition, body, step);
        self.begin_block(merge);
    }

    /// Runs `body` for each value of a counter of type `L`, from `range.start` up to but not including `range.end`.
    pub fn for_range<L: Literal + Ord + From<bool>>(
        &mut self,
        control: LoopControl,
        range: std::ops::Range<ValueId>,
        body: impl FnOnce(&mut Self, ValueId, Loop),
    ) {
        let ty = self.type_of::<L>();
        let boolean = self.type_bool();
        let one = self.constant_of(L::from(true));
        let entry = self.block;
        let header = self.begin_next_block();
        let phi = self.open_phi(ty);
        let counter = phi.id();
        let merge = self.loop_from(
            header,
            control,
            |b| match L::SCALAR {
                spirvkit_core::Scalar::Signed => b.s_less_than(boolean, counter, range.end),
                _ => b.u_less_than(boolean, counter, range.end),
            },
            |b, targets| body(b, counter, targets),
            |b| {
                let incoming = [(range.start, entry), (b.i_add(ty, counter, one), b.block)];
                b.complete_phi(phi, incoming.into_iter().filter_map(|(value, block)| Some((value, block?))));
            },
        );
        self.begin_block(merge);
    }

    /// Puts a phi here whose incoming values are not known yet.
    pub fn open_phi(&mut self, result_type: TypeId) -> OpenPhi {
        if self.block.is_none() {
            self.fail(self.outside().at(Op::Phi));
        }
        OpenPhi { id: self.reserve(), ty: result_type, gap: self.leave_gap() }
    }

    /// Gives a phi its incoming values, each with the block that it comes from, at any time before finishing.
    pub fn complete_phi(&mut self, phi: OpenPhi, incoming: impl IntoIterator<Item = (ValueId, LabelId)>) {
        self.fill_gap(phi.gap, |b| _ = b.with_id(phi.id).phi(phi.ty, incoming));
    }

    /// Fills the block `label` and branches to `next`. Returns what `fill` gave and the block that branches, unless
    /// `fill` ended with a terminator.
    fn arm<T>(&mut self, label: LabelId, next: LabelId, fill: impl FnOnce(&mut Self) -> T) -> Option<(T, LabelId)> {
        self.begin_block(label);
        let value = fill(self);
        let last = self.block?;
        self.branch(next);
        Some((value, last))
    }

    fn two_arms<T>(
        &mut self,
        condition: ValueId,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> [Option<(T, LabelId)>; 2] {
        let (first, second, merge) = (self.reserve(), self.reserve(), self.reserve());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, first, second, []);
        let ends = [self.arm(first, merge, then), self.arm(second, merge, otherwise)];
        self.begin_block(merge);
        ends
    }

    /// Branches to a new block, and begins it.
    fn begin_next_block(&mut self) -> LabelId {
        let label = self.reserve();
        self.branch(label);
        self.begin_block(label);
        label
    }

    /// Builds a loop whose header is open, and returns its merge block, which has not begun.
    fn loop_from(
        &mut self,
        header: LabelId,
        control: LoopControl,
        condition: impl FnOnce(&mut Self) -> ValueId,
        body: impl FnOnce(&mut Self, Loop),
        step: impl FnOnce(&mut Self),
    ) -> LabelId {
        let (first, continue_target, merge) = (self.reserve(), self.reserve(), self.reserve());
        self.loop_merge(merge, continue_target, control);
        // The condition has a block of its own, so that it can hold constructs too.
        self.begin_next_block();
        let goes_on = condition(self);
        self.branch_conditional(goes_on, first, merge, []);
        self.arm(first, continue_target, |b| body(b, Loop { merge, continue_target }));
        self.arm(continue_target, header, step);
        merge
    }
}
