//! Takes values out of SSA form and into variables, so that edges can be changed freely.

use super::super::Context;
use super::super::close::{MOST_RECOMPUTED, must_be_recomputed};
use crate::ir::{BlockId, Class, Flags, Flow, Function, Ir, Table, Value};
use spirvkit_core::grammar::{Op, StorageClass};

/// Adds a local variable of type `ty`.
pub(super) fn new_variable(ir: &mut Ir<'_>, function: &mut Function, ty: Value) -> Value {
    let pointer_type = ir.pointer_type(StorageClass::Function, ty);
    let variable = ir.add(Op::Variable, pointer_type, &[], &[StorageClass::Function.0]);
    function.variables.push(variable);
    variable
}

/// Makes each phi a load of a variable that its predecessors store to.
pub(super) fn demote_phis(ir: &mut Ir<'_>, function: &mut Function) {
    for position in 0..function.blocks.len() {
        let phis = std::mem::take(&mut function.blocks[position].phis);
        for &phi in &phis {
            let variable = new_variable(ir, function, ir[phi].ty);
            let precision = ir[phi].flags & Flags::RELAXED;
            ir[variable].flags |= precision;
            for [value, from] in ir.incoming(phi).to_vec() {
                if let Some(source) =
                    function.blocks.get_mut(ir.block_of(from) as usize).filter(|source| source.label == from)
                {
                    source.body.push(ir.derive(source.terminator, Op::Store, Value::NONE, &[variable, value], &[]));
                }
            }
            ir.rewrite(phi, Op::Load, &[variable], &[]);
        }
        function.blocks[position].body.splice(..0, phis);
    }
}

struct Demoter<'a, 'm> {
    ir: &'a mut Ir<'m>,
    flow: &'a Flow,
    homes: &'a mut Table<BlockId>,
    variables: &'a mut Table<Value>,
    /// A function that only collects the new variables.
    additions: Function,
}

/// Gives a variable to each value that is used where its definition does not dominate.
pub(super) fn demote_undominated(cx: &mut Context<'_>) {
    let Context { ir, function, flow, scratch } = cx;
    let homes = scratch.homes.cleared();
    flow.blocks()
        .zip(&function.blocks)
        .for_each(|(position, block)| block.body.iter().for_each(|&inst| homes.set(inst, position)));
    let mut demoter = Demoter { ir, flow, homes, variables: scratch.values.cleared(), additions: Function::default() };
    for (position, block) in flow.blocks().zip(&mut function.blocks) {
        for inst in std::mem::take(&mut block.body) {
            // Debug information must not make variables.
            if demoter.ir[inst].class != Class::Debug
                || demoter.ir.args(inst).iter().all(|&arg| demoter.is_available(arg, position))
            {
                demoter.mend(inst, position, &mut block.body, MOST_RECOMPUTED);
                block.body.push(inst);
            }
        }
        demoter.mend(block.terminator, position, &mut block.body, MOST_RECOMPUTED);
    }
    let Demoter { ir, variables, mut additions, .. } = demoter;
    for block in &mut function.blocks {
        let stores: Vec<[Value; 2]> =
            block.body.iter().filter_map(|&inst| Some([variables.get(inst)?, inst])).collect();
        block.body.extend(stores.iter().map(|args| ir.derive(args[1], Op::Store, Value::NONE, args, &[])));
    }
    function.variables.append(&mut additions.variables);
}

impl Demoter<'_, '_> {
    fn is_available(&self, value: Value, block: BlockId) -> bool {
        self.homes.get(value).is_none_or(|home| self.flow.dominates(home, block))
    }

    fn mend(&mut self, user: Value, block: BlockId, body: &mut Vec<Value>, depth: u32) {
        for position in 0..self.ir.args(user).len() {
            let arg = self.ir.args(user)[position];
            if self.is_available(arg, block) {
                continue;
            }
            let stand_in = if depth > 0 && must_be_recomputed(self.ir, arg) {
                let copy = self.ir.duplicate(arg);
                self.mend(copy, block, body, depth - 1);
                copy
            } else {
                let variable = self
                    .variables
                    .get(arg)
                    .unwrap_or_else(|| new_variable(self.ir, &mut self.additions, self.ir[arg].ty));
                self.variables.set(arg, variable);
                let load = self.ir.derive(arg, Op::Load, self.ir[arg].ty, &[variable], &[]);
                self.ir[load].flags.remove(Flags::PRECISE);
                load
            };
            body.push(stand_in);
            self.ir.args_mut(user)[position] = stand_in;
        }
    }
}
