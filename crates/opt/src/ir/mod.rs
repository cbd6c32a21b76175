//! The optimiser's intermediate representation (IR): SSA values in one arena, and functions as lists of blocks.
//!
//! It differs from the editable graph in what it leaves out, and its speed comes from that:
//!
//! - There are no lists of uses. A transform sweeps a function in order, and records [replacements](Ir::replace) that
//!   later instructions pick up, as Cranelift's aliases do.
//! - Source lines and scopes are a [`Location`] on each instruction, so they move with it and cannot change the code.
//! - Names, decorations and entry points stay in the input [`Module`], and are copied from there at the end.
//!
//! | Module | Job |
//! |---|---|
//! | `load`, `write` | From a module and back |
//! | `node`, `function` | Instructions, blocks and functions |
//! | `types`, `constants` | Summaries of types, and the pool of types and constants |
//! | `effects`, `memory` | What an instruction does, and what a pointer may reach |
//! | `flow` | The order of blocks, their dominators and their constructs |
//! | `debug` | Locations, and the debug instructions that follow variables |
//! | `verify` | The invariants that transforms rely on |

mod constants;
mod debug;
mod effects;
mod flow;
mod function;
mod load;
mod memory;
mod node;
mod table;
mod traits;
mod types;
mod verify;
mod write;

pub(crate) use constants::Scalars;
pub(crate) use debug::Location;
pub(crate) use effects::Class;
pub(crate) use flow::{BlockId, Flow};
pub(crate) use function::{Block, Function};
pub(crate) use load::Unloadable;
pub(crate) use memory::Space;
pub(crate) use node::{Flags, Node, Value, When, as_glsl, glsl, size_with_operands};
pub(crate) use table::Table;
pub(crate) use traits::{FastMath, Traits};
pub(crate) use types::{Holds, MOST_INDICES, TypeInfo};
pub(crate) use verify::Input;

use debug::Locations;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, Inst, Module};
use std::ops::{Index, IndexMut};

/// A short list of values, such as the operands of one instruction.
pub(crate) type Values = SmallVec<[Value; 8]>;

/// A short list of literals, such as the indices of one instruction.
pub(crate) type Literals = SmallVec<[u32; 8]>;

/// A module that is being optimised.
#[derive(Clone, Debug)]
pub(crate) struct Ir<'m> {
    /// The input, which holds everything before the types.
    pub module: &'m Module<'m>,
    pub traits: Traits,
    /// Types, constants, global variables and global debug information, in order.
    pub globals: Vec<Value>,
    /// The functions in the order of the input. One that has been removed stays as [`Function::default`].
    pub functions: Vec<Function>,
    /// What follows the functions: graphs, and non-semantic instructions that name a function.
    pub epilogue: Vec<Value>,
    pub hasher: DefaultHashBuilder,
    nodes: Vec<Node>,
    args: Vec<Value>,
    literals: Vec<u32>,
    /// For each value, the one that has replaced it, or [`Value::NONE`].
    replacements: Vec<Value>,
    /// Whether some operand may still name a value that has been replaced.
    has_stale_uses: bool,
    types: Vec<TypeInfo>,
    /// The types and constants that have no decoration, found by their operands.
    pool: HashTable<Value>,
    locations: Locations,
    /// How many debug instructions have been copied with their blocks.
    debug_copies: usize,
    /// The position in the input of the first instruction that has a node.
    first_loaded: u32,
    /// The positions of the instructions before that, apart from those that were omitted.
    preamble: Vec<u32>,
    /// The strings, imports and other results that are defined there.
    preamble_values: HashMap<Id, Value>,
    /// The import of `GLSL.std.450`.
    glsl_set: Value,
    /// Whether [verifying](Self::verify) has dropped blocks that nothing leads to, which phis may still name.
    pub has_lost_blocks: bool,
    /// The positions of the functions that [verifying](Self::verify) has found not to be structured.
    pub unstructured: Vec<usize>,
    /// The strings and imports that are not to be written, in ascending order.
    pub dropped: Vec<Id>,
    /// New constants that stay although nothing uses them, unless a step removes unused constants.
    pub declared: Vec<Value>,
}

impl Index<Value> for Ir<'_> {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Value> for Ir<'_> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

impl<'m> Ir<'m> {
    /// How many values have been made, dead ones included.
    pub(crate) fn value_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub(crate) fn op(&self, value: Value) -> Op {
        self[value].op()
    }

    /// The operands of `value` that are ids, apart from its type and its result.
    #[inline]
    pub(crate) fn args(&self, value: Value) -> &[Value] {
        &self.args[self[value].arg_range()]
    }

    #[inline]
    pub(crate) fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let range = self[value].arg_range();
        &mut self.args[range]
    }

    /// The first id operand of `value`: the pointer of a load, the base of a chain, the condition of a branch.
    #[inline]
    pub(crate) fn first_arg(&self, value: Value) -> Value {
        self.args(value).first().copied().unwrap_or_default()
    }

    /// The operands of `value` that are not ids.
    #[inline]
    pub(crate) fn literals(&self, value: Value) -> &[u32] {
        &self.literals[self[value].literal_range()]
    }

    pub(crate) fn literals_mut(&mut self, value: Value) -> &mut [u32] {
        let range = self[value].literal_range();
        &mut self.literals[range]
    }

    /// Makes an instruction that is in no block yet. `ty` is [`Value::NONE`] for one without a result.
    pub(crate) fn add(&mut self, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Value {
        let value = self.push(Node::new(ty));
        self.rewrite(value, op, args, literals);
        value
    }

    /// As [`add`](Self::add), for an instruction that does part of the work of `source`. It gets the location of that
    /// and, where they suit its type, its precision and non-uniformity.
    pub(crate) fn derive(&mut self, source: Value, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Value {
        let value = self.add(op, ty, args, literals);
        self[value].location = self[source].location;
        if ty != Value::NONE {
            let mut inherited = self[source].flags & (Flags::PRECISE | Flags::NON_UNIFORM);
            if self.ty(ty).can_be_relaxed {
                inherited |= self[source].flags & Flags::RELAXED;
            }
            self[value].flags |= inherited;
        }
        value
    }

    fn push(&mut self, node: Node) -> Value {
        // Nodes are most of the memory, so their table grows by less than the usual doubling.
        if self.nodes.len() == self.nodes.capacity() {
            self.nodes.reserve_exact(self.nodes.len() / 3);
            self.replacements.reserve_exact(self.nodes.len() / 3);
        }
        self.nodes.push(node);
        self.replacements.push(Value::NONE);
        Value::at(self.nodes.len() - 1)
    }

    /// Gives `value` another opcode and other operands. It keeps its type, decorations and location.
    pub(crate) fn rewrite(&mut self, value: Value, op: Op, args: &[Value], literals: &[u32]) {
        self.set_args(value, args);
        let node = &mut self.nodes[value.index()];
        node.set_op(op);
        node.set_literal_range(self.literals.len(), literals.len());
        node.class = Class::of(op);
        self.literals.extend_from_slice(literals);
    }

    /// Gives `value` other id operands, which may be more or fewer.
    pub(crate) fn set_args(&mut self, value: Value, args: &[Value]) {
        let old = self[value].arg_range();
        let start = if args.len() <= old.len() {
            self.args[old.start..][..args.len()].copy_from_slice(args);
            old.start
        } else {
            self.args.extend_from_slice(args);
            self.args.len() - args.len()
        };
        self[value].set_arg_range(start, args.len());
    }

    /// A copy of `value` with the same operands, decorations and location, and no name.
    pub(crate) fn duplicate(&mut self, value: Value) -> Value {
        let mut node = self[value];
        let (args, literals) = (node.arg_range(), node.literal_range());
        node.set_arg_range(self.args.len(), args.len());
        node.set_literal_range(self.literals.len(), literals.len());
        node.flags |= Flags::NEW;
        self.args.extend_from_within(args);
        self.literals.extend_from_within(literals);
        self.push(node)
    }

    /// Makes every use of `old` a use of `new`, once the user's operands are [resolved](Self::resolve_args). The
    /// caller takes `old` out of its block.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new == old {
            return;
        }
        // Vulkan looks for `NonUniform` on the very operand of an access, so the replacement must have it too.
        if self[old].flags.contains(Flags::NON_UNIFORM) && self[new].class.is_computed() {
            self[new].flags |= Flags::NON_UNIFORM;
        }
        self.replacements[old.index()] = new;
        self.has_stale_uses = true;
    }

    #[inline]
    pub(crate) fn is_replaced(&self, value: Value) -> bool {
        self.replacements[value.index()] != Value::NONE
    }

    /// The value that stands for `value` after all replacements.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        if self.is_replaced(value) { self.resolve_chain(value) } else { value }
    }

    /// Follows replacements to their end, and shortens the path as a union-find structure does.
    fn resolve_chain(&mut self, mut value: Value) -> Value {
        let mut end = value;
        while self.is_replaced(end) {
            end = self.replacements[end.index()];
        }
        while value != end {
            value = std::mem::replace(&mut self.replacements[value.index()], end);
        }
        end
    }

    /// Applies the replacements to the operands of `user`.
    #[inline]
    pub(crate) fn resolve_args(&mut self, user: Value) {
        for position in self[user].arg_range() {
            let arg = self.args[position];
            if self.is_replaced(arg) {
                self.args[position] = self.resolve_chain(arg);
            }
        }
    }

    /// Makes the next [`resolve_all`](Self::resolve_all) do its work, although another function has had its turn since
    /// the replacements were made.
    pub(crate) fn expect_stale_uses(&mut self) {
        self.has_stale_uses = true;
    }

    /// Applies the replacements to all of `function`. Every transform leaves its function this way.
    pub(crate) fn resolve_all(&mut self, function: &Function) {
        if std::mem::take(&mut self.has_stale_uses) {
            function.for_each_instruction(|inst| self.resolve_args(inst));
        }
    }

    /// As [`resolve_all`](Self::resolve_all), after a sweep in order of dominance that has resolved all but the phis.
    pub(crate) fn resolve_phis(&mut self, function: &Function) {
        if std::mem::take(&mut self.has_stale_uses) {
            function.blocks.iter().flat_map(|block| &block.phis).for_each(|&phi| self.resolve_args(phi));
        }
    }

    /// The import that `inst` needs without naming it, which is so for the instructions of `GLSL.std.450`.
    pub(crate) fn implied_import(&self, inst: Value) -> Option<Value> {
        as_glsl(self.op(inst)).map(|_| self.glsl_set)
    }

    /// The instructions of the input before its types.
    pub(crate) fn preamble(&self) -> impl DoubleEndedIterator<Item = Inst<'m>> + Clone {
        self.preamble.iter().map(|&position| self.module.inst(position))
    }

    /// The value that the input calls `id`, or [`Value::NONE`].
    pub(crate) fn value_of(&self, id: Id) -> Value {
        let Some(definition) = self.module.definition(id) else { return Value::NONE };
        match definition.index().checked_sub(self.first_loaded) {
            Some(offset) => Value::at(offset as usize + 1),
            None => self.preamble_values.get(&id).copied().unwrap_or_default(),
        }
    }
}
