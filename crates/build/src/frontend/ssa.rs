//! Variables that become SSA values, by the algorithm of Braun et al., "Simple and Efficient Construction of Static
//! Single Assignment Form", which Cranelift's front end uses too.
//!
//! Each block records the last value that it gives each variable. Reading one that the block has not set walks back to
//! the nearest block that has, or to one where paths meet, which gets a phi. The phis are given their operands when the
//! function ends and every edge is known, by reading the variable at the end of each predecessor. A phi with only one
//! distinct operand besides itself is trivial, and is replaced by that operand in the finished module.

use super::{Checked, Frontend, Func, Mistake, MistakeKind, Ty, Val};
use crate::module::Gap;
use crate::{Error, Instructions, LabelId, Problem, Shorthands, ValueId};
use hashbrown::HashMap;
use spirvkit_core::{Header, Module};

/// A variable of one function that takes no memory: its values and phis are worked out.
///
/// See the [module's example](super).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    function: Func,
    index: usize,
}

/// The position of a block in [`Body::blocks`].
pub(super) type BlockIndex = usize;

/// The blocks and variables of the open function.
#[derive(Clone, Debug)]
pub(super) struct Body {
    function: Func,
    pub result: Ty,
    pub blocks: Vec<Block>,
    /// The open block, unless nothing can reach this point.
    pub current: Option<BlockIndex>,
    variables: Vec<Variable>,
    /// The last value that a block gives a variable.
    definitions: HashMap<(BlockIndex, usize), ValueId>,
    phis: Vec<Phi>,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub label: LabelId,
    pub predecessors: Vec<BlockIndex>,
    /// Where its phis go, if paths meet in it.
    pub phi_gap: Option<Gap>,
}

#[derive(Clone, Debug)]
struct Variable {
    ty: Ty,
    /// Its value on paths that have not set it, which is undefined if there is none.
    default: Option<ValueId>,
    /// Its `DebugLocalVariable`.
    description: Option<ValueId>,
}

#[derive(Clone, Debug)]
struct Phi {
    id: ValueId,
    block: BlockIndex,
    variable: usize,
    /// The value from each predecessor of its block.
    operands: Vec<ValueId>,
}

impl Body {
    pub(super) fn new(function: Func, result: Ty, entry: LabelId) -> Self {
        Self {
            function,
            result,
            blocks: vec![Block { label: entry, predecessors: Vec::new(), phi_gap: None }],
            current: Some(0),
            variables: Vec::new(),
            definitions: HashMap::new(),
            phis: Vec::new(),
        }
    }
}

impl Frontend {
    /// Declares a variable of the open function, with its type and first value.
    #[track_caller]
    pub fn declare_variable(&mut self, name: &str, value: Val) -> Result<Var, Mistake> {
        self.checked("declare_variable", |f| {
            f.require(f.types.is_plain_data(value.ty), "plain data of a fixed size", value.ty)?;
            let variable = f.add_variable(value.ty, None)?;
            let description = f.describe_variable(name, value.ty, None);
            f.body_mut()?.variables[variable.index].description = description;
            f.write_variable(variable, value).map(|()| variable)
        })
    }

    /// The value that a variable has here.
    #[track_caller]
    pub fn get(&mut self, variable: Var) -> Result<Val, Mistake> {
        self.checked("get", |f| f.read_variable(variable))
    }

    /// Gives a variable another value.
    #[track_caller]
    pub fn set(&mut self, variable: Var, value: Val) -> Result<(), Mistake> {
        self.checked("set", |f| f.write_variable(variable, value))
    }

    pub(super) fn body(&self) -> Checked<&Body> {
        self.body.as_ref().ok_or(NO_FUNCTION)
    }

    pub(super) fn body_mut(&mut self) -> Checked<&mut Body> {
        self.body.as_mut().ok_or(NO_FUNCTION)
    }

    pub(super) fn add_variable(&mut self, ty: Ty, default: Option<ValueId>) -> Checked<Var> {
        let body = self.body_mut()?;
        body.variables.push(Variable { ty, default, description: None });
        Ok(Var { function: body.function, index: body.variables.len() - 1 })
    }

    fn look_up(&self, variable: Var) -> Checked<&Variable> {
        let body = self.body()?;
        let own = body.variables.get(variable.index).filter(|_| variable.function == body.function);
        own.ok_or(MistakeKind::Nesting("the variable belongs to another function"))
    }

    pub(super) fn write_variable(&mut self, variable: Var, value: Val) -> Checked<()> {
        let Variable { ty, description, .. } = *self.look_up(variable)?;
        self.require_type(value, ty)?;
        let body = self.body_mut()?;
        if let Some(block) = body.current {
            body.definitions.insert((block, variable.index), value.id);
            self.describe_value(description, value);
        }
        Ok(())
    }

    pub(super) fn read_variable(&mut self, variable: Var) -> Checked<Val> {
        let ty = self.look_up(variable)?.ty;
        let mut body = self.body.take().ok_or(NO_FUNCTION)?;
        let id = match body.current {
            Some(block) => self.value_at_end(&mut body, block, variable.index),
            None => self.default_value(&body.variables[variable.index]),
        };
        self.body = Some(body);
        Ok(Val::new(id, ty))
    }

    fn default_value(&mut self, variable: &Variable) -> ValueId {
        variable.default.unwrap_or_else(|| {
            let ty = self.id_of(variable.ty, None);
            self.b.undef(ty)
        })
    }

    /// The value of a variable at the end of as much of `block` as has been written.
    fn value_at_end(&mut self, body: &mut Body, mut block: BlockIndex, variable: usize) -> ValueId {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&value) = body.definitions.get(&(block, variable)) {
                break value;
            }
            passed.push(block);
            match body.blocks[block] {
                Block { phi_gap: Some(_), .. } => {
                    let id = self.b.reserve();
                    body.phis.push(Phi { id, block, variable, operands: Vec::new() });
                    break id;
                }
                Block { ref predecessors, .. } if !predecessors.is_empty() => block = predecessors[0],
                _ => break self.default_value(&body.variables[variable]),
            }
        };
        body.definitions.extend(passed.into_iter().map(|block| ((block, variable), value)));
        value
    }

    /// Closes the open function's body, and writes its phis.
    pub(super) fn complete_phis(&mut self) {
        let Some(mut body) = self.body.take() else { return };
        // Reading an operand may add further phis.
        let mut next = 0;
        while let Some(&Phi { block, variable, .. }) = body.phis.get(next) {
            let predecessors = body.blocks[block].predecessors.clone();
            let mut operands: Vec<ValueId> = Vec::with_capacity(predecessors.len());
            for predecessor in predecessors {
                // A back edge that nothing reaches leaves the value as it is.
                let is_dead = predecessor != 0 && body.blocks[predecessor].predecessors.is_empty();
                operands.push(if is_dead {
                    body.phis[next].id
                } else {
                    self.value_at_end(&mut body, predecessor, variable)
                });
            }
            body.phis[next].operands = operands;
            next += 1;
        }
        self.trivial_phis.extend(find_trivial(&body.phis));
        body.phis.sort_by_key(|phi| phi.block);
        for phis in body.phis.chunk_by(|a, b| a.block == b.block) {
            let block = &body.blocks[phis[0].block];
            let types: Vec<_> = phis.iter().map(|phi| self.id_of(body.variables[phi.variable].ty, None)).collect();
            let labels = block.predecessors.iter().map(|&predecessor| body.blocks[predecessor].label);
            let Some(gap) = block.phi_gap else { continue };
            self.b.fill_gap(gap, |b| {
                for (phi, ty) in phis.iter().zip(types) {
                    b.with_id(phi.id).phi(ty, phi.operands.iter().copied().zip(labels.clone()));
                }
            });
        }
    }
}

const NO_FUNCTION: MistakeKind = MistakeKind::Nesting("no function is open");

/// Each trivial phi, with the value that replaces it. Replacing one may make the phis that use it trivial too.
fn find_trivial(phis: &[Phi]) -> HashMap<ValueId, ValueId> {
    let mut replacements = HashMap::new();
    let mut users: HashMap<ValueId, Vec<usize>> = HashMap::new();
    for (index, phi) in phis.iter().enumerate() {
        phi.operands.iter().for_each(|&operand| users.entry(operand).or_default().push(index));
    }
    let mut pending: Vec<usize> = (0..phis.len()).collect();
    while let Some(index) = pending.pop() {
        let phi = &phis[index];
        if replacements.contains_key(&phi.id) {
            continue;
        }
        let mut others = phi.operands.iter().map(|&it| resolve(&mut replacements, it)).filter(|&it| it != phi.id);
        if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
            replacements.insert(phi.id, only);
            let mut affected = users.remove(&phi.id).unwrap_or_default();
            affected.retain(|&user| !replacements.contains_key(&phis[user].id));
            pending.extend(&affected);
            users.entry(only).or_default().append(&mut affected);
        }
    }
    let trivial: Vec<ValueId> = replacements.keys().copied().collect();
    trivial.into_iter().map(|phi| (phi, resolve(&mut replacements, phi))).collect()
}

/// Follows replacements to their end, and shortens the way for the next time, as a union-find structure does.
fn resolve(replacements: &mut HashMap<ValueId, ValueId>, start: ValueId) -> ValueId {
    let end = std::iter::successors(Some(start), |id| replacements.get(id).copied()).last().unwrap_or(start);
    let mut id = start;
    while let Some(replacement) = replacements.get_mut(&id) {
        id = std::mem::replace(replacement, end);
    }
    end
}

/// The module without the phis among `replacements`, whose uses get the values that replace them.
pub(super) fn remove_phis(words: Vec<u32>, replacements: &HashMap<ValueId, ValueId>) -> Result<Vec<u32>, Error> {
    if replacements.is_empty() {
        return Ok(words);
    }
    let module = Module::from_words_lenient(&words[..]).map_err(|_| Problem::Unreadable)?;
    let mut replacement_of = module.id_map::<u32>();
    replacements.iter().for_each(|(&phi, value)| replacement_of[phi.into()] = value.get());
    let mut kept = Vec::with_capacity(words.len());
    kept.extend_from_slice(&words[..Header::WORDS]);
    for inst in module.instructions().filter(|inst| inst.result().is_none_or(|id| replacement_of[id] == 0)) {
        let start = kept.len();
        kept.extend_from_slice(inst.words());
        module.for_each_use(inst, |word, id| {
            if replacement_of[id] != 0 {
                kept[start + word] = replacement_of[id];
            }
        });
    }
    Ok(kept)
}
