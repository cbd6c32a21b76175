//! Builds the [`Graph`] from the instructions of a module.

use super::effects::{effect, is_idle};
use super::graph::{Graph, NodeId};
use super::role::Role;
use super::steps::{Tag, passes_on};
use super::{Bits, FunctionUse, NAMED, NONE, READ, WRITE};
use spirvkit_core::grammar::{Capability, Op, StorageClass, word};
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
    /// The phis of the open function. They wait for its end, since their operands may follow them.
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
        for inst in module.instructions_where(0..module.code().start, |op, _| op == Op::SpecConstantOp) {
            // An untyped access chain has its base type before its base.
            let is_untyped = Op(inst.word(word::SpecConstantOp::OPCODE)).is_untyped_access_chain();
            let base = inst.id(word::SpecConstantOp::OPERANDS + usize::from(is_untyped));
            let result = inst.id(word::RESULT);
            if self.is_carrier(result) && self.is_carrier(base) {
                self.graph.tags[result] = self.graph.tags[base];
            }
        }
    }

    /// Adds the `Private` variables that are cells. A cell that is initialised with a global counts as that global.
    fn add_private_cells(&mut self) {
        for inst in self.module.global_variables() {
            let variable = inst.id(word::RESULT);
            let is_private = StorageClass(inst.word(word::Variable::STORAGE_CLASS)) == StorageClass::Private;
            if is_private && self.role(variable) == Role::Cell {
                let initializer = inst.id(match inst.op() {
                    Op::Variable => word::Variable::INITIALIZER,
                    _ => word::UntypedVariableKHR::INITIALIZER,
                });
                self.graph.add(variable, Role::Cell, self.graph.global(self.graph.tags[initializer].node()));
            }
        }
    }

    /// What each function does to each of `globals`, which go by their positions.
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
        let result = || inst.id(word::RESULT);
        match inst.op() {
            op if passes_on(op) => {
                let source = self.graph.tags[inst.id(word::AccessChain::BASE)].node();
                if source != NodeId::NONE {
                    self.graph.tags[result()] = self.graph.touch_alone(source, NONE);
                }
            }
            Op::Load => {
                let is_carrier = self.is_carrier(result());
                match self.load(inst.id(word::Load::POINTER), is_carrier) {
                    Some(source) => self.graph.tags[result()] = Tag::new(source, NAMED),
                    None if is_carrier => _ = self.node(result()),
                    None => {}
                }
            }
            Op::Store => {
                let object = inst.id(word::Store::OBJECT);
                let carrier = self.is_carrier(object).then(|| self.node(object));
                self.store(inst.id(word::Store::POINTER), carrier);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let target = inst.id(word::CopyMemory::TARGET);
                let carrier = self.load(inst.id(word::CopyMemory::SOURCE), self.role(target) == Role::Cell);
                self.store(target, carrier);
            }
            Op::FunctionCall => self.call(inst),
            // The function's own id stands for what it returns.
            Op::ReturnValue => self.derive(function.id, inst.id(word::ReturnValue::VALUE)),
            Op::Phi | Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter if !self.is_carrier(result()) => {}
            Op::Phi => {
                self.node(result());
                self.phis.push(inst);
            }
            Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter => {
                self.node(result());
                self.other(inst);
            }
            op if op.is_extended() && self.module.ext_set_of(inst).is_some_and(|set| is_idle(self.module, set)) => {
                self.graph.tags[inst.id(word::ExtInst::SET)] = Tag::IDLE_SET;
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

    /// Records a load through `pointer`. If it loads a carrier from a cell or a descriptor, returns the carrier's node.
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

    /// Records an access to a cell itself, and not to what its carrier leads to. Only workgroup memory reports those.
    fn touch_cell(&mut self, pointer: Id, access: Bits) -> NodeId {
        let cell = self.touch(pointer, NONE);
        if self.module.type_of(pointer).storage == Some(StorageClass::Workgroup) {
            self.graph.touch_alone(cell, access);
        }
        cell
    }

    fn call(&mut self, inst: Inst<'m>) {
        let module = self.module;
        let caller = self.graph.function;
        let function = inst.id(word::FunctionCall::FUNCTION);
        self.derive(inst.id(word::RESULT), function);
        let callee = module.function_index(function).filter(|&index| !module.functions()[index].blocks.is_empty());
        for (position, value) in inst.ids_from(word::FunctionCall::ARGUMENTS).enumerate() {
            match callee {
                _ if !self.is_carrier(value) => {}
                Some(callee) => self.arguments.push(Argument { callee, position, value, caller }),
                // An imported function may do anything.
                None => _ = self.touch(value, READ | WRITE),
            }
        }
    }

    /// Derives parameters from arguments. Calls are grouped by callee, since any number of `OpLine` can lie between
    /// parameters, and finding them for each call could take quadratic time.
    fn pass_arguments(&mut self) {
        let (module, mut arguments) = (self.module, std::mem::take(&mut self.arguments));
        arguments.sort_by_key(|argument| argument.callee);
        for passed in arguments.chunk_by(|a, b| a.callee == b.callee) {
            let parameters: Vec<_> = module.parameters(&module.functions()[passed[0].callee]).collect();
            for argument in passed {
                self.graph.function = argument.caller;
                if let Some(parameter) = parameters.get(argument.position) {
                    self.derive(parameter.id(word::RESULT), argument.value);
                }
            }
        }
    }

    /// Follows an instruction that has no rule of its own in [`visit`](Self::visit).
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

    /// Records that `result` may be `source`, or hold it.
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
