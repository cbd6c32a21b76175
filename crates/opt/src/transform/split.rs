//! Scalar replacement of aggregates: splits a local struct or array into a variable for each part.
//!
//! One sweep records how each part is accessed, in a tree that has a node only for the parts that some access chain
//! names. A part is split if all indices into it are constants. Loading or storing all of it then costs an instruction
//! for each of its own parts, so a large aggregate that is often copied stays whole.

use super::Context;
use super::budget::Expansion;
use crate::ir::{Class, Flags, Function, Holds, Ir, Literals, Table, Value, Values};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, StorageClass};

/// How many levels of an aggregate are split.
const MOST_LEVELS: u32 = 16;

/// How many instructions splitting a part may add, beyond [`COST_PER_ACCESS`] for each access into it.
const COST_ALLOWANCE: u64 = 96;
const COST_PER_ACCESS: u64 = 8;

/// The same allowance for a part that holds a resource, which must not stay in a variable.
const RESOURCE_ALLOWANCE: u64 = 4096;

type PartId = u32;

/// A variable, or a member or element of one at any depth.
#[derive(Clone, Copy, Default)]
struct Part {
    ty: Value,
    /// The variable of the input.
    root: Value,
    /// The part that holds it, and its index there.
    parent: Option<(PartId, u32)>,
    level: u32,
    /// How often all of it is loaded or stored; once its parent is decided, as a piece of that too.
    copies: u64,
    /// How many access chains lead through it.
    accesses: u64,
    /// Whether an index into it is not a constant, or its address is used in a way that is not followed.
    is_pinned: bool,
    is_split: bool,
    /// Its own variable, once it has one.
    variable: Value,
}

/// Where a pointer points: at a part, or somewhere inside one.
#[derive(Clone, Copy)]
struct Target {
    part: PartId,
    is_exact: bool,
}

struct Splitter<'a, 'm> {
    ir: &'a mut Ir<'m>,
    /// Each pointer's [`Target`], with `is_exact` in the lowest bit.
    targets: &'a mut Table<u32>,
    parts: Vec<Part>,
    children: HashMap<(PartId, u32), PartId>,
    new_variables: Vec<Value>,
}

/// Splits the local aggregates that are indexed by constants.
pub(crate) fn split_aggregates(cx: &mut Context<'_>) -> bool {
    split_to(cx, Extent::Profitable)
}

/// Which aggregates are split.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// Those that an access chain leads into. SSA construction takes the others whole.
    Profitable,
    /// Those that have at most this many parts, even if they are only loaded and stored whole.
    UpTo(u32),
}

/// Splits those of the local aggregates that `extent` names and that are indexed by constants alone.
pub(crate) fn split_to(cx: &mut Context<'_>, extent: Extent) -> bool {
    let Context { ir, function, scratch, .. } = cx;
    let targets = scratch.numbers.cleared();
    let mut splitter = Splitter { ir, targets, parts: Vec::new(), children: HashMap::new(), new_variables: Vec::new() };
    function.variables.iter().for_each(|&variable| splitter.add_root(variable));
    if splitter.parts.is_empty() {
        return false;
    }
    function.for_each_instruction(|inst| splitter.record(inst));
    function.blocks.iter().flat_map(|block| &block.phis).for_each(|&phi| splitter.record(phi));
    if !splitter.decide(extent, &mut scratch.expansion) {
        return false;
    }
    splitter.rewrite(function);
    ir.resolve_all(function);
    true
}

impl Splitter<'_, '_> {
    fn target(&self, pointer: Value) -> Option<Target> {
        self.targets.get(pointer).map(|bits| Target { part: bits >> 1, is_exact: bits & 1 != 0 })
    }

    fn set_target(&mut self, pointer: Value, target: Target) {
        self.targets.set(pointer, target.part << 1 | u32::from(target.is_exact));
    }

    fn add_root(&mut self, variable: Value) {
        let ir = &*self.ir;
        let ty = ir.pointee(variable);
        let initialiser = ir.first_arg(variable);
        let can_split = ir.op(variable) == Op::Variable
            && ir.ty(ty).is_aggregate()
            && !ir.ty(ty).holds.contains(Holds::STORAGE_ONLY)
            && !ir[variable].flags.contains(Flags::FIXED)
            && !ir.is_synchronised(variable)
            && (initialiser == Value::NONE || matches!(ir[initialiser].class, Class::Constant | Class::Undef));
        if can_split {
            self.set_target(variable, Target { part: self.parts.len() as u32, is_exact: true });
            let copies = (initialiser != Value::NONE).into();
            self.parts.push(Part { ty, root: variable, variable, copies, ..Part::default() });
        }
    }

    fn child(&mut self, parent: PartId, index: u32) -> PartId {
        *self.children.entry((parent, index)).or_insert_with(|| {
            let Part { ty, root, level, .. } = self.parts[parent as usize];
            let ty = self.ir.part_type(ty, index).unwrap_or_default();
            self.parts.push(Part { ty, root, parent: Some((parent, index)), level: level + 1, ..Part::default() });
            self.parts.len() as u32 - 1
        })
    }

    /// The index by which `index` picks a part of `part` that could be split off.
    fn constant_index(&self, part: PartId, index: Value) -> Option<u32> {
        let Part { ty, level, .. } = self.parts[part as usize];
        let info = self.ir.ty(ty);
        self.ir.index_value(index).filter(|&index| info.is_aggregate() && index < info.count && level < MOST_LEVELS)
    }

    fn record(&mut self, inst: Value) {
        for position in 0..self.ir.args(inst).len() {
            let Some(target) = self.target(self.ir.args(inst)[position]) else { continue };
            let part = &mut self.parts[target.part as usize];
            match self.ir[inst].class {
                Class::Debug => {}
                Class::Load | Class::Store if position == 0 => {
                    let copied = self.ir.args(inst).get(1).copied().unwrap_or(inst);
                    part.copies += u64::from(target.is_exact);
                    part.is_pinned |= target.is_exact && self.ir[copied].ty != part.ty;
                }
                _ if position == 0 && self.ir.is_chain(inst) => self.record_chain(inst, target),
                _ => {
                    let root = part.root;
                    let root = self.target(root).map_or(0, |root| root.part);
                    self.parts[root as usize].is_pinned = true;
                }
            }
        }
    }

    fn record_chain(&mut self, chain: Value, mut target: Target) {
        for position in 1..self.ir.args(chain).len() {
            let index = self.constant_index(target.part, self.ir.args(chain)[position]).filter(|_| target.is_exact);
            let part = &mut self.parts[target.part as usize];
            part.accesses += 1;
            let Some(index) = index else {
                part.is_pinned = true;
                target.is_exact = false;
                break;
            };
            target.part = self.child(target.part, index);
        }
        self.set_target(chain, target);
    }

    /// Decides which parts are split, parents first, and returns whether any is.
    fn decide(&mut self, extent: Extent, expansion: &mut Expansion) -> bool {
        for index in 0..self.parts.len() {
            let parent = self.parts[index].parent.map(|(parent, _)| self.parts[parent as usize]);
            let part = &mut self.parts[index];
            let info = self.ir.ty(part.ty);
            part.copies += parent.map_or(0, |parent| parent.copies);
            let cost = (part.copies * u64::from(info.count)).saturating_sub(COST_PER_ACCESS * part.accesses);
            part.is_split = parent.is_none_or(|parent| parent.is_split)
                && !part.is_pinned
                && match extent {
                    Extent::Profitable => part.accesses > 0,
                    Extent::UpTo(most_parts) => info.count <= most_parts && (part.accesses > 0 || parent.is_none()),
                }
                && (part.copies == 0 || info.count < u32::from(u16::MAX) / 2)
                && (cost <= COST_ALLOWANCE
                    || info.holds_resource() && cost <= RESOURCE_ALLOWANCE && expansion.admit(cost));
        }
        self.parts.iter().any(|part| part.is_split)
    }

    fn split_target(&self, pointer: Value) -> Option<PartId> {
        self.target(pointer).map(|target| target.part).filter(|&part| self.parts[part as usize].is_split)
    }

    /// The indices that lead to `part` from `ancestor`, or from the variable.
    fn path(&self, part: PartId, ancestor: Option<PartId>) -> Literals {
        let step = |part: PartId| self.parts[part as usize].parent.filter(|_| Some(part) != ancestor);
        let mut path: Literals =
            std::iter::successors(step(part), |&(parent, _)| step(parent)).map(|(_, index)| index).collect();
        path.reverse();
        path
    }

    /// The variable of `part`, which is not split while its parent is.
    fn variable(&mut self, part: PartId) -> Value {
        let Part { ty, root, variable, .. } = self.parts[part as usize];
        if variable != Value::NONE {
            return variable;
        }
        let mut initialiser = self.ir.first_arg(root).some();
        for index in self.path(part, None) {
            initialiser = initialiser.and_then(|whole| self.ir.constant_part(whole, index));
        }
        let initialiser = initialiser.filter(|&value| self.ir[value].class != Class::Undef);
        let pointer_type = self.ir.pointer_type(StorageClass::Function, ty);
        let variable =
            self.ir.derive(root, Op::Variable, pointer_type, initialiser.as_slice(), &[StorageClass::Function.0]);
        let precision = self.ir[root].flags & Flags::RELAXED;
        self.ir[variable].flags |= precision;
        self.parts[part as usize].variable = variable;
        self.new_variables.push(variable);
        variable
    }

    fn rewrite(&mut self, function: &mut Function) {
        let mut declares = Vec::new();
        let mut body = Vec::new();
        for (position, block) in function.blocks.iter_mut().enumerate() {
            for inst in block.body.drain(..) {
                let pointer = self.ir.described(inst).unwrap_or_else(|| self.ir.first_arg(inst));
                match (self.split_target(pointer), self.ir[inst].class) {
                    (None, _) => body.push(inst),
                    (Some(part), Class::Load) => {
                        let value = self.load(inst, part, &mut body);
                        self.ir.replace(inst, value);
                    }
                    (Some(part), Class::Store) => self.store(inst, part, part, &mut body),
                    (Some(part), Class::Debug) if self.ir.is_declare(inst) && self.parts[part as usize].level == 0 => {
                        declares.push(position);
                        body.push(inst);
                    }
                    (Some(_), Class::Debug) => {}
                    (Some(part), _) => self.shorten_chain(inst, part, &mut body),
                }
            }
            block.body.append(&mut body);
        }
        declares.dedup();
        self.declare_parts(function, &declares);
        function.variables.retain(|&variable| self.split_target(variable).is_none());
        function.variables.append(&mut self.new_variables);
    }

    /// Makes `chain`, whose base is the split `part`, start at the variable that it leads into.
    fn shorten_chain(&mut self, chain: Value, mut part: PartId, body: &mut Vec<Value>) {
        let args = Values::from_slice(self.ir.args(chain));
        let mut indices = args[1..].iter();
        while self.parts[part as usize].is_split {
            let Some(index) = indices.next().and_then(|&index| self.constant_index(part, index)) else { return };
            part = self.child(part, index);
        }
        let variable = self.variable(part);
        if indices.len() == 0 {
            return self.ir.replace(chain, variable);
        }
        let args: Values = std::iter::once(variable).chain(indices.copied()).collect();
        self.ir.set_args(chain, &args);
        body.push(chain);
    }

    /// The value of `part`, for `load`.
    fn load(&mut self, load: Value, part: PartId, body: &mut Vec<Value>) -> Value {
        let Part { ty, is_split, .. } = self.parts[part as usize];
        let value = if is_split {
            let pieces: Values = (0..self.ir.ty(ty).count)
                .map(|index| {
                    let child = self.child(part, index);
                    self.load(load, child, body)
                })
                .collect();
            self.ir.derive(load, Op::CompositeConstruct, ty, &pieces, &[])
        } else {
            let variable = self.variable(part);
            self.ir.derive(load, Op::Load, ty, &[variable], &[])
        };
        body.push(value);
        value
    }

    /// Stores `part` of the object that `store` writes to `whole`.
    fn store(&mut self, store: Value, part: PartId, whole: PartId, body: &mut Vec<Value>) {
        let Part { ty, is_split, .. } = self.parts[part as usize];
        if is_split {
            for index in 0..self.ir.ty(ty).count {
                let child = self.child(part, index);
                self.store(store, child, whole, body);
            }
            return;
        }
        let &[_, object] = self.ir.args(store) else { return };
        let path = self.path(part, Some(whole));
        let piece = self.ir.derive(store, Op::CompositeExtract, ty, &[object], &path);
        let variable = self.variable(part);
        body.extend([piece, self.ir.derive(store, Op::Store, Value::NONE, &[variable, piece], &[])]);
    }

    /// Replaces the `DebugDeclare`s of split variables, in these blocks, with one for each new variable.
    fn declare_parts(&mut self, function: &mut Function, blocks: &[usize]) {
        let mut leaves = HashMap::<Value, Vec<PartId>>::new();
        for (id, part) in (0..)
            .zip(&self.parts)
            .filter(|(_, part)| !blocks.is_empty() && part.level > 0 && part.variable != Value::NONE)
        {
            leaves.entry(part.root).or_default().push(id);
        }
        for &position in blocks {
            for inst in std::mem::take(&mut function.blocks[position].body) {
                let body = &mut function.blocks[position].body;
                let Some(root) = self.ir.described(inst).filter(|&root| self.split_target(root).is_some()) else {
                    body.push(inst);
                    continue;
                };
                // Only the first declaration is repeated, so that the work stays linear.
                for leaf in leaves.remove(&root).unwrap_or_default() {
                    let path = self.path(leaf, None);
                    body.push(self.ir.declare_part(inst, self.parts[leaf as usize].variable, &path));
                }
            }
        }
    }
}
