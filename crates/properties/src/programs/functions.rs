//! Functions and calls. Callees are written first, so nothing is recursive and the cost of each call is known.

use super::scope::{Access, Home, Memory, Route, Scope};
use super::statements::Context;
use super::types::Ty;
use super::{Feature, Generator};
use spirvkit::build::*;

/// The most statements that one call may run, over all the iterations of the loops around it.
const MAX_CALL_COST: u32 = 150;
/// The most statements in one function, so that a large program has many.
const MAX_STATEMENTS: u32 = 200;

#[derive(Clone)]
pub(super) struct Function {
    id: FunctionId,
    result: Option<Ty>,
    parameters: Vec<Parameter>,
    /// Whether its pointer parameters are decorated `Aliased`.
    takes_aliases: bool,
    /// Whether all the invocations of a workgroup must call it together.
    has_barriers: bool,
    cost: u32,
    is_called: bool,
}

#[derive(Clone, Copy)]
enum Parameter {
    Value(Ty),
    /// A pointer to a variable of the caller.
    Pointer(Ty),
    /// A pointer to the private variable at this position in every scope.
    Private(usize),
}

/// The state of the function that is being written.
#[derive(Default)]
pub(super) struct Current {
    result: Option<Ty>,
    pub is_main: bool,
    pub statements_left: u32,
    /// How often the code at this point may run in one call.
    pub repeats: u32,
    /// How many statements one call may run.
    pub cost: u32,
    /// Whether the open block may end. A loop's header must last until its `OpLoopMerge`.
    pub may_branch: bool,
}

impl Generator {
    pub(super) fn define_functions(&mut self, statements: u32) {
        let globals = self.scope.clone();
        let mut left = statements;
        while self.has(Feature::Calls) && left > (statements / 2).min(MAX_STATEMENTS) {
            let size = self.rng.u32(1..=(statements / 4).clamp(1, 15));
            let function = self.helper(&globals, size);
            self.functions.push(function);
            left = left.saturating_sub(size + 1);
        }
        let mut main = self.main(&globals, left);
        let void = self.b.type_void();
        if self.habit([0, 100, 10, 0]) {
            main = self.b.define_function(void, [], |b, []| _ = b.function_call(void, main, []));
        }
        self.b.name(main, "main");
        self.b.entry_point(ExecutionModel::GLCompute, main, "main", []);
        self.b.execution_mode(main, ExecutionMode::LocalSize(self.globals.invocations, 1, 1));
    }

    /// Begins a function and its first block, with its parameters in scope.
    fn open_function(&mut self, function: &Function, globals: &Scope, statements: u32) {
        self.scope = globals.clone();
        self.current = Current {
            result: function.result,
            statements_left: statements,
            repeats: 1,
            may_branch: true,
            ..Current::default()
        };
        let result_type = self.result_type(function.result);
        let described: Vec<(Ty, Option<StorageClass>)> =
            function.parameters.iter().map(|&it| self.describe(it)).collect();
        let mut types = Vec::new();
        for &(ty, class) in &described {
            let id = self.id(ty);
            types.push(class.map_or(id, |class| self.b.type_pointer(class, id)));
        }
        let function_type = self.b.type_function(result_type, types.iter().copied());
        let hints = [FunctionControl::DontInline, FunctionControl::DontInline, FunctionControl::Inline];
        let control = if self.chance(20) { self.pick(&hints) } else { FunctionControl::None };
        self.b.with_id(function.id).function(result_type, control, function_type);
        let values: Vec<ValueId> = types.into_iter().map(|ty| self.b.function_parameter(ty)).collect();
        self.b.label();
        self.debug_function(function.id, function.result, &described.iter().map(|it| it.0).collect::<Vec<_>>());
        for (number, (value, (ty, class))) in (1..).zip(values.into_iter().zip(described)) {
            let memory = class.map(|class| Memory { pointer: value, class, layout: None, route: Route::Parameter });
            if memory.is_some() && function.takes_aliases {
                self.b.decorate(value, Decoration::Aliased);
            }
            let access = if memory.is_some() || self.habit([0, 0, 50, 80]) { Access::Write } else { Access::Read };
            let index = self.add_variable(ty, memory.map_or(Home::Register(value), Home::Memory), access);
            self.debug_variable(index, Some(number));
        }
    }

    /// The type of a parameter, and its storage class if it is a pointer to that.
    fn describe(&self, parameter: Parameter) -> (Ty, Option<StorageClass>) {
        match parameter {
            Parameter::Value(ty) => (ty, None),
            Parameter::Pointer(ty) => (ty, Some(StorageClass::Function)),
            Parameter::Private(variable) => (self.scope.variables[variable].ty, Some(StorageClass::Private)),
        }
    }

    fn result_type(&mut self, result: Option<Ty>) -> TypeId {
        match result {
            Some(ty) => self.id(ty),
            None => self.b.type_void(),
        }
    }

    fn helper(&mut self, globals: &Scope, statements: u32) -> Function {
        self.scope = globals.clone();
        let takes_aliases = self.has(Feature::Aliases) && self.chance(60);
        let mut parameters = Vec::new();
        let mut ty = self.any_type();
        for _ in 0..self.rng.u8(..=4) {
            if self.chance(60) {
                ty = self.any_type();
            }
            let private =
                self.any_variable(Access::Write, |this, it| this.declared_in(it, StorageClass::Private).is_some());
            parameters.push(match private {
                Some(variable) if takes_aliases && self.chance(25) => Parameter::Private(variable),
                _ if self.habit([85, 100, 35, 30]) => Parameter::Pointer(ty),
                _ => Parameter::Value(ty),
            });
        }
        let result = match self.rng.u8(..10) {
            0 | 1 => None,
            2 | 3 => Some(self.pick(&[Ty::BOOL, Ty::UINT])),
            _ => Some(self.any_type()),
        };
        let has_barriers = self.has(Feature::Barriers) && self.chance(35);
        let id = self.b.reserve();
        let mut function = Function { id, result, parameters, takes_aliases, has_barriers, cost: 0, is_called: false };
        if self.chance(20) {
            // With nothing but its parameters in reach, a function is often pure.
            let mut hidden = globals.clone();
            hidden.variables.iter_mut().for_each(|variable| variable.access = Access::Hidden);
            self.open_function(&function, &hidden, 0);
        } else {
            self.open_function(&function, globals, statements);
            self.fill_function(has_barriers);
        }
        self.close_function();
        function.cost = self.current.cost + 1;
        function
    }

    fn main(&mut self, globals: &Scope, statements: u32) -> FunctionId {
        let (id, has_barriers) = (self.b.reserve(), self.has(Feature::Barriers));
        let function = Function {
            id,
            result: None,
            parameters: Vec::new(),
            takes_aliases: false,
            has_barriers,
            cost: 0,
            is_called: true,
        };
        self.open_function(&function, globals, statements);
        self.current.is_main = true;
        self.store_record_index();
        self.initialise_globals();
        self.fill_function(has_barriers);
        for index in 0..self.functions.len() {
            if self.is_open() && !self.functions[index].is_called && self.chance(90) {
                self.in_one_block(|this| this.call_and_observe(index));
            }
        }
        self.close_function();
        id
    }

    fn initialise_globals(&mut self) {
        let variables = self.globals.uninitialised.clone();
        let accesses: Vec<Access> = variables.iter().map(|&it| self.scope.variables[it].access).collect();
        variables.iter().for_each(|&it| self.scope.variables[it].access = Access::Hidden);
        for (variable, access) in variables.into_iter().zip(accesses) {
            if self.has(Feature::Barriers) && variable == self.globals.broadcast {
                self.broadcast(0);
            } else {
                let value = self.leaf(self.scope.variables[variable].ty);
                self.write_variable(variable, value);
            }
            self.scope.variables[variable].access = access;
        }
    }

    fn fill_function(&mut self, is_convergent: bool) {
        let context = Context { may_return: true, is_convergent, depth: 4, ..Context::default() };
        (0..self.rng.u8(..=2) + u8::from(self.current.is_main)).for_each(|_| self.declaration(1));
        while self.current.statements_left > 0 && self.is_open() && !self.scope.is_dead {
            self.statement(context);
        }
    }

    fn close_function(&mut self) {
        if self.is_open() {
            if self.current.is_main {
                self.observe_variables(0, 75);
            } else if self.current.cost > 0 {
                self.observe_variables(0, 12);
            }
            self.leave_function();
        }
        self.b.function_end();
    }

    /// Returns, with a value if the function has one.
    pub(super) fn leave_function(&mut self) {
        if self.current.is_main && self.globals.checksum != self.globals.stored_checksum {
            let checksum = self.read_variable(self.globals.checksum);
            self.write_variable(self.globals.stored_checksum, checksum);
        }
        let Some(ty) = self.current.result else { return self.b.return_void() };
        let value = if self.scope.is_dead { self.undefined(ty) } else { self.value(ty, 2) };
        self.b.return_value(value);
    }

    /// The pointer of a variable that is a whole `OpVariable` in `class`.
    fn declared_in(&self, variable: usize, class: StorageClass) -> Option<ValueId> {
        match self.scope.variables[variable].home {
            Home::Memory(memory) if memory.class == class && memory.route == Route::Declared => Some(memory.pointer),
            _ => None,
        }
    }

    fn any_callee(&mut self, test: impl Fn(&Function) -> bool) -> Option<usize> {
        let is_affordable = |function: &Function| function.cost * self.current.repeats <= MAX_CALL_COST;
        let recent = self.functions.len().saturating_sub(12)..self.functions.len();
        let suitable: Vec<usize> =
            recent.filter(|&it| is_affordable(&self.functions[it]) && test(&self.functions[it])).collect();
        self.rng.choice(suitable)
    }

    /// Calls any function that returns a `ty`.
    pub(super) fn call_for(&mut self, ty: Ty, depth: u32) -> Option<ValueId> {
        let callee = self.any_callee(|function| function.result == Some(ty) && !function.has_barriers)?;
        Some(self.call(callee, depth / 2))
    }

    pub(super) fn call_statement(&mut self, context: Context) {
        match self.any_callee(|function| context.is_convergent || !function.has_barriers) {
            Some(callee) => self.call_and_observe(callee),
            None => self.simple_statement(),
        }
    }

    fn call_and_observe(&mut self, callee: usize) {
        self.count_statement();
        let value = self.call(callee, 1);
        if let Some(ty) = self.functions[callee].result.filter(|_| self.chance(80)) {
            self.remember(value, ty);
            self.observe(value, ty);
        }
    }

    fn call(&mut self, callee: usize, depth: u32) -> ValueId {
        self.functions[callee].is_called = true;
        let function = self.functions[callee].clone();
        self.current.cost += function.cost * self.current.repeats;
        let (mut arguments, mut copies_back) = (Vec::new(), Vec::new());
        let pointer_count = function.parameters.iter().filter(|it| !matches!(it, Parameter::Value(_))).count();
        for &parameter in &function.parameters {
            let argument = match parameter {
                Parameter::Value(ty) => self.value(ty, depth),
                Parameter::Private(variable) => {
                    self.declared_in(variable, StorageClass::Private).expect("it is private")
                }
                Parameter::Pointer(ty) => {
                    let may_alias = function.takes_aliases || pointer_count == 1;
                    match self.variable_to_pass(ty, if may_alias { None } else { Some(&arguments) }) {
                        Some(pointer) => pointer,
                        None => {
                            // The argument is copied in, and out again if it is an `inout` one.
                            let place = self.any_place(ty, Access::Write).filter(|_| self.chance(50));
                            let value = if let Some(place) = &place { self.read(place) } else { self.value(ty, depth) };
                            let temporary = self.memory(ty, StorageClass::Function, None).pointer;
                            self.b.store(temporary, value, None);
                            copies_back.extend(place.map(|place| (place, temporary)));
                            temporary
                        }
                    }
                }
            };
            arguments.push(argument);
        }
        let result_type = self.result_type(function.result);
        let result = self.b.function_call(result_type, function.id, arguments);
        for (place, temporary) in copies_back {
            let ty = self.id(place.ty);
            let value = self.b.load(ty, temporary, None);
            self.write(&place, value);
        }
        result
    }

    /// The pointer of a variable to pass as it is. With `distinct_from`, it is sure to alias none of those.
    fn variable_to_pass(&mut self, ty: Ty, distinct_from: Option<&[ValueId]>) -> Option<ValueId> {
        let pointer_of = |this: &Self, it: usize| match this.scope.variables[it].home {
            Home::Memory(memory) if memory.class == StorageClass::Function && this.scope.variables[it].ty == ty => {
                let is_suitable = match distinct_from {
                    Some(others) => memory.route == Route::Declared && !others.contains(&memory.pointer),
                    None => memory.route != Route::Chain,
                };
                is_suitable.then_some(memory.pointer)
            }
            _ => None,
        };
        let variable = self.any_variable(Access::Write, |this, it| pointer_of(this, it).is_some())?;
        pointer_of(self, variable).filter(|_| self.habit([25, 50, 90, 90]))
    }
}
