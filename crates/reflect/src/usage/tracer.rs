//! Builds the [`Graph`] from the instructions of a module.

use super::effects::{effect, is_idle};
use super::graph::{Graph, NodeId};
use super::role::Role;
use super::steps::{Tag, passes_on};
use super::{Bits, FunctionUse, NAMED, NONE, READ, WRITE};
use spirvkit_core::grammar::{Capability, Op, StorageClass};
use spirvkit_core::{Function, Id, Inst, Module};

/// A carrier that a call passes.
#[derive(Clone, Copy)]
struct Argument {
    callee: usize,
    position: usize,
    value: Id,
    caller: usize,
}

pub(super) struct Tracer<'m> {
    module: &'m Module<'m>,
    graph: Graph,
    /// Those of the open function. They wait for its end, since their operands may follow them.
    phis: Vec<Inst<'m>>,
    arguments: Vec<Argument>,
    /// Each function that an instruction other than a call names, and the index of the function that it stands in.
    pub callbacks: Vec<(Id, usize)>,
}

impl<'m> Tracer<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        Self { module, graph: Graph::new(module), phis: Vec::new(), arguments: Vec::new(), callbacks: Vec::new() }
    }

    /// Tags what is declared outside functions.
    fn declare(&mut self, globals: impl Iterator<Item = Id>) {
        let module = self.module;
        globals.enumerate().for_each(|(position, id)| _ = self.graph.add(id, self.role(id), Some(position as u32)));
        let mut has_cells = false;
        for ty in module.types() {
            let role = Role::of(module, ty);
            has_cells |= role == Role::Cell;
            self.graph.tags[ty.id] = if role == Role::Plain { Tag::default() } else { Tag::CARRIER_TYPE };
        }
        if module.capabilities().contains(Capability::Addresses) && module.has_op(Op::SpecConstantOp) {
            self.add_constant_addresses();
        }
        if has_cells {
            self.add_private_cells();
        }
    }

    /// A kernel's constant can be the address of a part of a global.
    fn add_constant_addresses(&mut self) {
        let module = self.module;
        let end = module.functions().first().map_or(0, |function| function.insts.start);
        for inst in module.instructions_where(0..end, |op, _| op == Op::SpecConstantOp) {
            let base = inst.id(if Op(inst.word(3)).is_untyped_access_chain() { 5 } else { 4 });
            if self.is_carrier(inst.id(2)) && self.is_carrier(base) {
                self.graph.tags[inst.id(2)] = self.graph.tags[base];
            }
        }
    }

    /// One that starts out holding a global counts as that global.
    fn add_private_cells(&mut self) {
        for inst in self.module.global_variables().filter(|inst| StorageClass(inst.word(3)) == StorageClass::Private) {
            let (variable, initializer) = (inst.id(2), inst.id(if inst.op() == Op::Variable { 4 } else { 5 }));
            if self.role(variable) == Role::Cell {
                self.graph.add(variable, Role::Cell, self.graph.global(self.graph.tags[initializer].node()));
            }
        }
    }

    pub(super) fn trace(&mut self, globals: impl Iterator<Item = Id>) -> Vec<FunctionUse> {
        self.declare(globals);
        for (index, function) in self.module.functions().iter().enumerate() {
            self.graph.function = index;
            self.scan(function);
            while let Some(phi) = self.phis.pop() {
                self.other(phi);
            }
            self.graph.close_function();
        }
        self.pass_arguments();
        self.graph.finish()
    }

    fn scan(&mut self, function: &Function) {
        let (module, mut rest) = (self.module, function.insts.clone());
        while let Some(inst) = self.graph.tags.skip(module, rest.clone()) {
            self.visit(function, inst);
            rest.start = inst.index() + 1;
        }
    }

    #[inline(never)]
    fn visit(&mut self, function: &Function, inst: Inst<'m>) {
        match inst.op() {
            op if passes_on(op) => {
                let source = self.graph.tags[inst.id(3)].node();
                if source != NodeId::NONE {
                    self.graph.tags[inst.id(2)] = self.graph.touch_alone(source, NONE);
                }
            }
            Op::Load => {
                let (result, is_carrier) = (inst.id(2), self.is_carrier(inst.id(2)));
                match self.load(inst.id(3), is_carrier) {
                    Some(source) => self.graph.tags[result] = Tag::new(source, NAMED),
                    None if is_carrier => _ = self.node(result),
                    None => {}
                }
            }
            Op::Store => {
                let value = self.is_carrier(inst.id(2)).then(|| self.node(inst.id(2)));
                self.store(inst.id(1), value);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let value = self.load(inst.id(2), self.role(inst.id(1)) == Role::Cell);
                self.store(inst.id(1), value);
            }
            Op::FunctionCall => self.call(inst),
            Op::ReturnValue => self.derive(function.id, inst.id(1)),
            Op::Phi | Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter if !self.is_carrier(inst.id(2)) => {
            }
            Op::Phi => {
                self.node(inst.id(2));
                self.phis.push(inst);
            }
            Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter => {
                self.node(inst.id(2));
                self.other(inst);
            }
            op if op.is_extended() && self.module.ext_set_of(inst).is_some_and(|set| is_idle(self.module, set)) => {
                self.graph.tags[inst.id(3)] = Tag::IDLE_SET;
            }
            _ => self.other(inst),
        }
    }

    #[inline]
    fn role(&self, value: Id) -> Role {
        Role::of(self.module, self.module.type_of(value))
    }

    #[inline]
    fn is_carrier(&self, value: Id) -> bool {
        self.graph.tags[self.module.type_of(value).id] == Tag::CARRIER_TYPE
    }

    /// The node of `value`, which gets one if it has none.
    fn node(&mut self, value: Id) -> NodeId {
        match self.graph.tags[value].node() {
            NodeId::NONE => self.graph.add(value, self.role(value), None),
            node => node,
        }
    }

    fn touch(&mut self, value: Id, access: Bits) -> NodeId {
        let node = self.node(value);
        self.graph.touch(node, access);
        node
    }

    /// Loads through `pointer`. If what is loaded `is_carrier` and is followed, it gives the node that stands for it.
    #[inline]
    fn load(&mut self, pointer: Id, is_carrier: bool) -> Option<NodeId> {
        match self.role(pointer) {
            Role::Plain => None,
            Role::Cell => Some(self.touch_cell(pointer, READ)).filter(|_| is_carrier),
            Role::Descriptor if is_carrier => Some(self.touch(pointer, NONE)),
            Role::Data | Role::Holder | Role::Descriptor => {
                self.touch(pointer, READ);
                None
            }
        }
    }

    #[inline]
    fn store(&mut self, pointer: Id, carrier: Option<NodeId>) {
        match self.role(pointer) {
            Role::Plain => {}
            Role::Cell => {
                let cell = self.touch_cell(pointer, WRITE);
                carrier.inspect(|&carrier| self.graph.link(cell, carrier));
            }
            Role::Data | Role::Holder | Role::Descriptor => {
                self.touch(pointer, WRITE);
                carrier.inspect(|&carrier| self.graph.touch(carrier, NONE));
            }
        }
    }

    /// An access to a cell is not one to what it holds. It is reported only of a cell in workgroup memory.
    fn touch_cell(&mut self, pointer: Id, access: Bits) -> NodeId {
        let cell = self.touch(pointer, NONE);
        if self.module.type_of(pointer).storage == Some(StorageClass::Workgroup) {
            self.graph.touch_alone(cell, access);
        }
        cell
    }

    fn call(&mut self, inst: Inst<'m>) {
        let (module, caller) = (self.module, self.graph.function);
        self.derive(inst.id(2), inst.id(3));
        let callee = module.function_index(inst.id(3)).filter(|&index| !module.functions()[index].blocks.is_empty());
        for (position, value) in inst.ids_from(4).enumerate() {
            match callee {
                _ if !self.is_carrier(value) => {}
                Some(callee) => self.arguments.push(Argument { callee, position, value, caller }),
                // An imported function may do anything.
                None => _ = self.touch(value, READ | WRITE),
            }
        }
    }

    /// Derives parameters from arguments. Any number of lines can lie between parameters, so they are found only once.
    fn pass_arguments(&mut self) {
        let (module, mut arguments) = (self.module, std::mem::take(&mut self.arguments));
        arguments.sort_by_key(|argument| argument.callee);
        for passed in arguments.chunk_by(|a, b| a.callee == b.callee) {
            let parameters: Vec<_> = module.parameters(&module.functions()[passed[0].callee]).collect();
            for argument in passed {
                self.graph.function = argument.caller;
                if let Some(parameter) = parameters.get(argument.position) {
                    self.derive(parameter.id(2), argument.value);
                }
            }
        }
    }

    fn other(&mut self, inst: Inst<'m>) {
        let module = self.module;
        module.for_each_use(inst, |word, operand| {
            if module.op_of(operand) == Op::Function {
                self.callbacks.push((operand, self.graph.function));
            } else if self.is_carrier(operand) {
                let result = inst.result().filter(|&result| self.is_carrier(result));
                match (effect(module, inst, word), result) {
                    (None, Some(result)) => self.derive(result, operand),
                    (access, _) => _ = self.touch(operand, access.unwrap_or(READ)),
                }
            }
        });
    }

    /// `result` may be `source`, or hold it.
    fn derive(&mut self, result: Id, source: Id) {
        if self.is_carrier(source) {
            let (from, to) = (self.node(result), self.node(source));
            self.graph.link(from, to);
            // What is stored through one pointer to a cell can be loaded through any other.
            if self.role(source) == Role::Cell {
                self.graph.link(to, from);
            }
        }
    }
}
