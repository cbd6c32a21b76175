//! Checks what the transforms rely on: that no type or constant contains itself, that constructs nest, and that
//! operands are of the right sort and dominate their uses. Any other fault is carried into the result.

use super::load::{Unloadable, malformed};
use super::{Block, BlockId, Class, Flow, Function, Ir, Table, Value};
use spirvkit_core::Inst;
use spirvkit_core::flow::Merge;
use spirvkit_core::grammar::Op;

/// Where a value is defined: its block, and its place in the order of that block.
type Definition = (BlockId, u32);

/// What is known of a module that is being verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    /// Only its structure needs checking, since validators accept a few loops and selections that do not nest.
    Validated,
    Unchecked,
    /// A function that is not structured loses its merge instructions, and is noted for the structuriser.
    Unstructured,
}

impl Ir<'_> {
    /// Checks every declaration and function.
    pub(crate) fn verify(&mut self, input: Input) -> Result<(), Unloadable> {
        let is_validated = input == Input::Validated;
        let is_global = |arg: &Value| self.is_global(*arg);
        for &global in self.globals.iter().filter(|_| !is_validated) {
            let needs_globals = self.debug_op(global).is_none();
            let is_code = self[global].class.is_in_code() && self[global].class != Class::Pure;
            if is_code || needs_globals && !self.args(global).iter().all(is_global) {
                return Err(self.fault(global, "is outside any function, where it cannot be or use such an operand"));
            }
            if needs_globals && self.args(global).iter().any(|&arg| self.could_close_cycle(global, arg)) {
                return Err(self.fault(global, "uses a type or a constant that is not declared before it"));
            }
        }
        let mut flow = Flow::default();
        let mut definitions = Table::default();
        for index in 0..self.functions.len() {
            if is_validated && self.functions[index].blocks.len() < 2 {
                continue;
            }
            let mut function = std::mem::take(&mut self.functions[index]);
            self.verify_labels(&function, definitions.cleared())?;
            let count = function.blocks.len();
            flow.compute(self, &mut function);
            let structure = self.verify_structure(&function, &flow);
            if input == Input::Unstructured && (structure.is_err() || !self.has_only_proper_branches(&function, &flow))
            {
                function.blocks.iter_mut().for_each(|block| block.merge = Value::NONE);
                flow.compute(self, &mut function);
                self.unstructured.push(index);
            } else {
                structure?;
            }
            if !is_validated {
                self.verify_dominance(&function, &flow, definitions.cleared())?;
            }
            self.has_lost_blocks |= function.blocks.len() < count;
            self.functions[index] = function;
        }
        Ok(())
    }

    fn is_global(&self, value: Value) -> bool {
        let definition = self.module.definition(self[value].origin).unwrap_or(Inst::MISSING);
        matches!(self.op(value), Op::Function | Op::Undef)
            || self.module.function_containing(definition.index()).is_none()
    }

    /// Whether `arg` is a type or a constant that does not come before `global`. Only a pointer may come later.
    fn could_close_cycle(&self, global: Value, arg: Value) -> bool {
        let is_declaration = matches!(self[arg].class, Class::Type | Class::Constant);
        is_declaration && arg.index() >= global.index() && self.ty(arg).storage.is_none()
    }

    fn fault(&self, inst: Value, complaint: &str) -> Unloadable {
        let inst = self.module.inst(self.first_loaded + inst.index() as u32 - 1);
        malformed(inst, format!("this `{}` {complaint}", inst.op()))
    }

    fn verify_labels(&self, function: &Function, labels: &mut Table<Definition>) -> Result<(), Unloadable> {
        function.blocks.iter().skip(1).for_each(|block| labels.set(block.label, Definition::default()));
        for Block { merge, terminator, .. } in &function.blocks {
            let is_label = |label: &Value| labels.get(*label).is_some();
            if let Some(&inst) = [(merge, self.args(*merge)), (terminator, self.targets(*terminator))]
                .into_iter()
                .find_map(|(inst, targets)| (!targets.iter().all(is_label)).then_some(inst))
            {
                return Err(self.fault(inst, "names something that is not a later block of its function"));
            }
            let suits = match self.op(*merge) {
                Op::SelectionMerge => matches!(self.op(*terminator), Op::BranchConditional | Op::Switch),
                Op::LoopMerge => matches!(self.op(*terminator), Op::Branch | Op::BranchConditional),
                _ => true,
            };
            if !suits {
                return Err(self.fault(*merge, "does not suit the branch that follows it"));
            }
        }
        Ok(())
    }

    fn verify_structure(&self, function: &Function, flow: &Flow) -> Result<(), Unloadable> {
        let end =
            |header: Option<BlockId>| header.and_then(|it| flow.merge(it)).map_or(flow.blocks().end, Merge::block);
        for (position, block) in flow.blocks().zip(&function.blocks) {
            let nest = flow.nest(position);
            let nests = flow.merge(position).is_none_or(|declared| {
                let merge = declared.block();
                let continues_inside =
                    |target| (position..merge).contains(&target) && flow.nest(target).continue_of.is_some();
                position < merge
                    && merge < end(nest.parent)
                    && flow.nest(merge).merge_of == Some(position)
                    && declared.continue_target().is_none_or(continues_inside)
            });
            // An edge may not enter a construct from the side, and a loop is left only through its merge block.
            let own_loop = Some(position).filter(|&it| flow.is_loop_header(it)).or(nest.in_loop);
            let is_proper = |&target: &BlockId| {
                let around = flow.nest(target).merge_of.or(flow.nest(target).parent);
                let goes_back_properly =
                    own_loop == Some(target) && flow.predecessors(target).last() == Some(&position);
                match target <= position {
                    true => goes_back_properly || !self.traits.is_shader && own_loop.is_none(),
                    false => around.is_none_or(|header| header <= position) && target <= end(own_loop),
                }
            };
            let lacks_back_edge = flow.is_loop_header(position) && flow.predecessors(position).last() < Some(&position);
            if !nests || lacks_back_edge || !flow.successors(position).iter().all(is_proper) {
                return Err(self.fault(block.terminator, "breaks the rules of structured control flow"));
            }
        }
        Ok(())
    }

    /// Whether each block has the merge instruction that it needs, and leaves its construct only in the ways that
    /// SPIR-V allows.
    fn has_only_proper_branches(&self, function: &Function, flow: &Flow) -> bool {
        flow.blocks().zip(&function.blocks).all(|(position, block)| {
            let targets = flow.successors(position);
            let level = flow.merge(position).map_or(flow.nest(position).parent, |_| Some(position));
            let leaves = |&target: &BlockId| {
                flow.is_jump(position, target) || level.is_some() && flow.nest(target).merge_of == level
            };
            let stays = |&target: &BlockId| {
                let is_case = level.is_some_and(|header| flow.successors(header).contains(&target));
                let has_one_way_in = flow.predecessors(target).iter().filter(|&&source| source < target).count() == 1;
                let is_next =
                    target > position && flow.nest(target).merge_of.is_none() && flow.nest(target).parent == level;
                is_next && (has_one_way_in || is_case || flow.nest(target).continue_of.is_some())
                    || target == position && flow.is_loop_header(target)
            };
            let needs_merge =
                self.op(block.terminator) == Op::Switch || targets.len() > 1 && !targets.iter().any(leaves);
            (block.merge != Value::NONE || !needs_merge) && targets.iter().all(|target| leaves(target) || stays(target))
        })
    }

    fn verify_dominance(
        &self,
        function: &Function,
        flow: &Flow,
        definitions: &mut Table<Definition>,
    ) -> Result<(), Unloadable> {
        let mut order = 0;
        let mut define = |inst: Value, block: BlockId| {
            order += 1;
            definitions.set(inst, (block, order));
        };
        function.parameters.iter().chain(&function.variables).for_each(|&inst| define(inst, 0));
        flow.blocks()
            .zip(&function.blocks)
            .for_each(|(position, block)| block.for_each_instruction(|inst| define(inst, position)));
        let is_available = |value: Value, (block, order): Definition| match definitions.get(value) {
            Some((home, defined)) => {
                flow.dominates(home, block) && defined < order && self[value].class != Class::Control
            }
            None => self.is_global(value),
        };
        let mut culprit = None;
        let mut check = |inst: Value| {
            let place = definitions.at(inst);
            let is_sound = match self.op(inst) {
                _ if !flow.is_reachable(place.0) => true,
                Op::Phi => {
                    let is_edge = |from: Value| {
                        function.blocks.get(self.block_of(from) as usize).is_some_and(|it| it.label == from)
                    };
                    let is_taken = |&&[_, from]: &&[Value; 2]| is_edge(from) && flow.is_reachable(self.block_of(from));
                    place.0 != 0
                        && self
                            .incoming(inst)
                            .iter()
                            .filter(is_taken)
                            .all(|&[value, from]| is_available(value, (self.block_of(from), u32::MAX)))
                }
                Op::Branch | Op::SelectionMerge | Op::LoopMerge => true,
                Op::BranchConditional | Op::Switch => is_available(self.first_arg(inst), place),
                Op::Variable | Op::UntypedVariableKHR => self.args(inst).iter().all(|&arg| self.is_global(arg)),
                _ => self.args(inst).iter().all(|&arg| is_available(arg, place)),
            };
            culprit = culprit.or((!is_sound).then_some(inst));
        };
        function.for_each_instruction(&mut check);
        culprit.map_or(Ok(()), |inst| Err(self.fault(inst, "uses a value whose definition does not dominate it")))
    }
}
