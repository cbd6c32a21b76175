//! What each function does to the contents of each global variable.
//!
//! Accesses are traced backwards. Each pointer or handle gathers what is done through it and passes that on to the
//! values that it came from, until it arrives where a function names a global. So the cost is linear, and a helper
//! that is given a different buffer by each caller blames each caller for its own buffer only.

mod relevance;

pub(crate) use relevance::Role;

use crate::context::{Context, Result};
use crate::resources::Resources;
use crate::types::Types;
use relevance::{can_matter, effect};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Function, Id, IdMap, Inst, Module};
use std::ops::{BitOr, BitOrAssign};

/// What code does to the contents of a variable. All are false if it only names it, or asks for its size.
///
/// See the [example of `EntryPoint`](crate::EntryPoint).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Access {
    /// It loads, samples or fetches from it.
    pub read: bool,
    /// It stores to it.
    pub write: bool,
    /// Some of those accesses are atomic.
    pub atomic: bool,
}

/// An [`Access`] as flags, which merge in one operation.
type Bits = u32;
const NONE: Bits = 0;
const READ: Bits = 1;
const WRITE: Bits = 2;
const ATOMIC: Bits = 4;

impl Access {
    fn of(bits: Bits) -> Self {
        Self { read: bits & READ != 0, write: bits & WRITE != 0, atomic: bits & ATOMIC != 0 }
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, write: self.write | other.write, atomic: self.atomic | other.atomic }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// A position in `Resources::ids` with what is done to that global, and the index of the function that does it.
pub(crate) type FunctionUse = ((u32, Access), usize);

pub(crate) fn function_uses(cx: &Context<'_, '_>, resources: &Resources<'_>) -> Result<Vec<FunctionUse>> {
    if resources.ids().next().is_none() {
        return Ok(Vec::new());
    }
    let mut tracer = Tracer::new(cx.types, resources);
    for (index, function) in cx.module.functions().iter().enumerate() {
        tracer.function = index;
        for inst in cx.module.instructions_where(function.insts.clone(), |op, head| can_matter(cx.types, op, head)) {
            tracer.visit(function, inst);
        }
    }
    tracer.pass_arguments();
    tracer.propagate();
    let mut uses = tracer.uses();
    add_callbacks(cx, &mut uses, tracer.callbacks)?;
    Ok(uses)
}

/// Gives each function the uses of those that its cooperative matrix instructions call, which the call graph lacks.
fn add_callbacks(cx: &Context<'_, '_>, uses: &mut Vec<FunctionUse>, mut callbacks: Vec<(Id, usize)>) -> Result<()> {
    let direct = uses.len();
    callbacks.sort_unstable();
    callbacks.dedup();
    for (callee, caller) in callbacks {
        cx.spend((direct + cx.module.functions().len()) / 16, callee)?;
        let reach = cx.module.reach([(0, callee)]);
        let reached = uses[..direct].iter().filter(|&&(_, function)| reach.root(function).is_some());
        let inherited: Vec<FunctionUse> = reached.map(|&(used, _)| (used, caller)).collect();
        cx.spend(inherited.len(), callee)?;
        uses.extend(inherited);
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// One more than the index of the last edge from it.
    last_edge: u32,
    /// One more than its position in `Resources::ids`.
    global: u32,
    access: Bits,
}

#[derive(Clone, Copy)]
struct Edge {
    to: Id,
    /// As `Node::last_edge`, for the edge from the same node before it.
    previous: u32,
}

/// A function names a global, and does `access` to it as well as whatever is done through `result`.
#[derive(Clone, Copy)]
struct Mention {
    global: u32,
    function: u32,
    result: Id,
    access: Bits,
}

/// A value that a call passes, and that can lead to a global.
#[derive(Clone, Copy)]
struct Argument {
    callee: usize,
    position: usize,
    value: Id,
    caller: usize,
}

struct Tracer<'m> {
    module: &'m Module<'m>,
    types: &'m Types<'m>,
    function: usize,
    globals: usize,
    nodes: IdMap<Node>,
    edges: Vec<Edge>,
    /// The nodes with edges whose access has grown since it was last passed on.
    pending: Vec<Id>,
    mentions: Vec<Mention>,
    arguments: Vec<Argument>,
    callbacks: Vec<(Id, usize)>,
}

impl<'m> Tracer<'m> {
    fn new(types: &'m Types<'m>, resources: &Resources<'_>) -> Self {
        // Enough for most modules, and small enough for the allocator's fastest path.
        const TYPICAL: usize = 60;
        let module = types.module;
        let (mut nodes, mut globals) = (module.id_map::<Node>(), 0);
        for id in resources.ids() {
            globals += 1;
            nodes[id].global = globals as u32;
        }
        for &(alias, target) in &resources.aliases {
            nodes[alias].global = nodes[target].global;
        }
        Self {
            module,
            types,
            function: 0,
            globals,
            nodes,
            edges: Vec::new(),
            pending: Vec::new(),
            mentions: Vec::with_capacity(TYPICAL),
            arguments: Vec::new(),
            callbacks: Vec::new(),
        }
    }

    #[inline]
    fn role(&self, value: Id) -> Role {
        self.types.role_of(value)
    }

    #[inline]
    fn visit(&mut self, function: &Function, inst: Inst<'m>) {
        match inst.op() {
            Op::Load => self.load(inst.id(2), inst.id(3)),
            Op::Store => self.store(inst.id(1), inst.id(2)),
            Op::AccessChain | Op::InBoundsAccessChain => self.derive(inst.id(2), inst.id(3)),
            Op::CopyMemory | Op::CopyMemorySized => {
                let cell = Some(inst.id(1)).filter(|&target| self.role(target) == Role::Cell);
                self.load(cell.unwrap_or_default(), inst.id(2));
                self.store(inst.id(1), Id::NONE);
            }
            Op::FunctionCall => self.call(inst),
            Op::ReturnValue => self.derive(function.id, inst.id(1)),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.is_debug_info(inst) => {}
            _ => self.other(inst),
        }
    }

    fn is_debug_info(&self, inst: Inst<'_>) -> bool {
        self.module.ext_set_of(inst).is_some_and(|set| set.is_debug_info() || set.is_non_semantic())
    }

    #[inline(always)]
    fn load(&mut self, result: Id, pointer: Id) {
        match self.role(pointer) {
            Role::Plain => {}
            Role::Cell => self.link(result, pointer),
            Role::Descriptor if self.role(result) != Role::Plain => self.link(result, pointer),
            Role::Carrier | Role::Descriptor => self.touch(pointer, READ),
        }
    }

    #[inline(always)]
    fn store(&mut self, pointer: Id, value: Id) {
        let role = self.role(pointer);
        if role != Role::Plain {
            self.touch(pointer, if role == Role::Cell { NONE } else { WRITE });
            if self.role(value) != Role::Plain {
                self.link(if role == Role::Cell { pointer } else { Id::NONE }, value);
            }
        }
    }

    fn call(&mut self, inst: Inst<'m>) {
        let (module, types, caller) = (self.module, self.types, self.function);
        self.derive(inst.id(2), inst.id(3));
        let callee = module.function_index(inst.id(3)).filter(|&index| !module.functions()[index].blocks.is_empty());
        for (position, value) in inst.ids_from(4).enumerate().filter(|&(_, value)| types.role_of(value) != Role::Plain)
        {
            match callee {
                Some(callee) => self.arguments.push(Argument { callee, position, value, caller }),
                // An imported function may do anything.
                None => self.touch(value, READ | WRITE),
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
                self.function = argument.caller;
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
                self.callbacks.push((operand, self.function));
            } else if self.role(operand) != Role::Plain {
                let result = inst.result().filter(|&result| self.role(result) != Role::Plain);
                match (effect(module, inst, word), result) {
                    (None, Some(result)) => self.derive(result, operand),
                    (access, _) => self.touch(operand, access.unwrap_or(READ)),
                }
            }
        });
    }

    /// `result` is `source`, or a part of it.
    #[inline(always)]
    fn derive(&mut self, result: Id, source: Id) {
        let role = self.role(source);
        if role != Role::Plain {
            self.link(result, source);
        }
        // What is stored through one pointer to a cell can be loaded through any other.
        if role == Role::Cell {
            self.link(source, result);
        }
    }

    /// Whatever is done through `from` is done through `to`.
    #[inline(always)]
    fn link(&mut self, from: Id, to: Id) {
        // Only a global that is a cell leads any further.
        if !self.mention(to, from, NONE) || self.role(to) == Role::Cell {
            self.add_edge(from, to);
        }
    }

    fn add_edge(&mut self, from: Id, to: Id) {
        let previous = std::mem::replace(&mut self.nodes[from].last_edge, self.edges.len() as u32 + 1);
        self.edges.push(Edge { to, previous });
        self.raise(to, self.nodes[from].access);
    }

    #[inline(always)]
    fn touch(&mut self, value: Id, access: Bits) {
        self.raise(value, access);
        self.mention(value, Id::NONE, access);
    }

    /// Notes a mention of `value`, if it is a global, and says whether it is.
    #[inline(always)]
    fn mention(&mut self, value: Id, result: Id, access: Bits) -> bool {
        let Some(global) = self.nodes[value].global.checked_sub(1) else { return false };
        self.mentions.push(Mention { global, function: self.function as u32, result, access });
        true
    }

    #[inline(always)]
    fn raise(&mut self, value: Id, access: Bits) {
        let node = &mut self.nodes[value];
        if node.last_edge != 0 && access & !node.access != 0 {
            self.pending.push(value);
        }
        node.access |= access;
    }

    fn propagate(&mut self) {
        while let Some(value) = self.pending.pop() {
            let Node { mut last_edge, access, .. } = self.nodes[value];
            while let Some(index) = last_edge.checked_sub(1) {
                let edge = self.edges[index as usize];
                self.raise(edge.to, access);
                last_edge = edge.previous;
            }
        }
    }

    /// The mentions, with each run of those of one global in one function merged.
    fn uses(&self) -> Vec<FunctionUse> {
        const NOWHERE: usize = usize::MAX;
        // The open run of each global, and then the runs that are over.
        let mut uses: Vec<_> = (0..self.globals as u32).map(|global| ((global, Access::default()), NOWHERE)).collect();
        for &Mention { global, function, result, access } in &self.mentions {
            let (access, function) = (Access::of(access | self.nodes[result].access), function as usize);
            let run = &mut uses[global as usize];
            if (run.1 == function) | (run.1 == NOWHERE) {
                *run = ((global, run.0.1 | access), function);
            } else {
                let over = std::mem::replace(run, ((global, access), function));
                uses.push(over);
            }
        }
        uses.retain(|&(_, function)| function != NOWHERE);
        uses
    }
}
