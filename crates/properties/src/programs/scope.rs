//! What code may use at each point, and the phis where paths meet.
//!
//! Each edge carries a copy of the scope at its branch. Scopes only grow along a path, so the common prefix of a block's
//! incoming scopes is exactly what dominates it. That includes a loop's values after the loop, and an arm's values
//! after an `if` whose other arm returns.

use super::Generator;
use super::expressions::Binary;
use super::types::Ty;
use spirvkit::build::*;

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub values: Vec<Known>,
    pub variables: Vec<Variable>,
    /// Whether nothing branches to this point.
    pub is_dead: bool,
}

/// A value that dominates the current point.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub id: ValueId,
    pub ty: Ty,
    /// The operation and operands that gave it, for computing it again.
    pub origin: Option<(Binary, [ValueId; 2])>,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// Tells it from every other variable of the program.
    pub key: u32,
    pub ty: Ty,
    pub home: Home,
    pub access: Access,
    /// A number that it is known to be below, so that it can be an index as it is.
    pub bound: Option<u32>,
    /// Its `DebugLocalVariable`.
    pub debug: Option<ValueId>,
}

/// What randomly chosen code may do with a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(super) enum Home {
    /// It is in SSA form, and has this value now.
    Register(ValueId),
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub pointer: ValueId,
    pub class: StorageClass,
    pub layout: Option<Layout>,
    pub route: Route,
}

/// How to get from a pointer to the variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// The pointer is an `OpVariable`.
    Declared,
    /// The pointer is a parameter.
    Parameter,
    /// The pointer is an access chain into another variable.
    Chain,
    /// It is this invocation's element of a buffer's run-time array.
    OwnRecord,
    /// It is this invocation's element of an array in workgroup memory.
    OwnSlot,
    /// It is any element of an array, whose length is this specialisation constant.
    AnyElement(ValueId),
}

pub(super) struct Edge {
    from: LabelId,
    scope: Scope,
}

impl Generator {
    pub(super) fn is_open(&self) -> bool {
        self.b.current_block().is_some()
    }

    /// Lets later code use a value.
    pub(super) fn remember(&mut self, id: ValueId, ty: Ty) -> ValueId {
        self.scope.values.push(Known { id, ty, origin: None });
        id
    }

    /// Adds a variable to the scope, and returns its position there.
    pub(super) fn add_variable(&mut self, ty: Ty, home: Home, access: Access) -> usize {
        self.variable_count += 1;
        self.scope.variables.push(Variable { key: self.variable_count, ty, home, access, bound: None, debug: None });
        self.scope.variables.len() - 1
    }

    /// Notes that the open block is about to branch to `target`.
    pub(super) fn add_edge(&mut self, target: LabelId) {
        let from = self.b.current_block().expect("an edge leaves an open block");
        self.edges.entry(target).or_default().push(Edge { from, scope: self.scope.clone() });
    }

    /// Branches to `target`, unless the block has ended.
    pub(super) fn jump(&mut self, target: LabelId) {
        if self.is_open() {
            self.add_edge(target);
            self.b.branch(target);
        }
    }

    pub(super) fn fork(&mut self, condition: ValueId, if_true: LabelId, if_false: LabelId) {
        self.add_edge(if_true);
        self.add_edge(if_false);
        let weights = self.chance(3).then_some([1, 7]);
        self.b.branch_conditional(condition, if_true, if_false, weights.into_iter().flatten());
    }

    /// Branches to a new block, and begins it.
    pub(super) fn split_block(&mut self) {
        let next = self.b.reserve();
        self.jump(next);
        self.begin(next);
    }

    /// Begins a block, with a phi for each register that its edges disagree on, and for a few that they agree on.
    pub(super) fn begin(&mut self, label: LabelId) {
        self.b.begin_block(label);
        let mut edges = self.edges.remove(&label).unwrap_or_default();
        self.rng.shuffle(&mut edges);
        let mut live = edges.iter().map(|edge| &edge.scope).filter(|scope| !scope.is_dead);
        let Some(first) = live.next() else {
            self.scope.is_dead = true;
            return self.debug_block();
        };
        let mut scope = first.clone();
        for other in live {
            let values = scope.values.iter().zip(&other.values).take_while(|(a, b)| a.id == b.id).count();
            let variables = scope.variables.iter().zip(&other.variables).take_while(|(a, b)| a.key == b.key).count();
            scope.values.truncate(values);
            scope.variables.truncate(variables);
        }
        for (index, variable) in scope.variables.iter_mut().enumerate() {
            let Home::Register(value) = variable.home else { continue };
            let incoming: Vec<_> =
                edges.iter().map(|edge| (self.register_in(&edge.scope, index, variable), edge.from)).collect();
            if incoming.iter().any(|&(other, _)| other != value) || self.chance(2) {
                let ty = self.id(variable.ty);
                variable.home = Home::Register(self.b.phi(ty, incoming));
            }
        }
        self.scope = scope;
        self.debug_block();
    }

    /// The value of the register at `index` in `scope`. Only a dead scope can lack it.
    pub(super) fn register_in(&mut self, scope: &Scope, index: usize, variable: &Variable) -> ValueId {
        match scope.variables.get(index) {
            Some(&Variable { key, home: Home::Register(value), .. }) if key == variable.key && !scope.is_dead => value,
            _ => self.undefined(variable.ty),
        }
    }

    pub(super) fn undefined(&mut self, ty: Ty) -> ValueId {
        let ty = self.id(ty);
        self.b.undef(ty)
    }
}
