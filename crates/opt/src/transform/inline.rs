//! Inlining: replaces calls with the bodies of their callees.
//!
//! The last call of a function takes its body, and the others take copies. The calls in an inlined body are inlined in
//! their turn, so a chain of functions that are each called once takes linear time.

use super::calls::{CallGraph, for_each_named_function};
use super::returns::merge_returns;
use super::{Context, MOST_DEPTH, tidy};
use crate::ir::{Block, Flags, Flow, Function, Ir, Table, Value, Values, When};
use spirvkit_core::grammar::Op;

/// The calls of a module, and which of them are to be inlined.
#[derive(Debug)]
pub(crate) struct Inliner {
    pub graph: CallGraph,
    /// For each function, whether calls to it are inlined.
    pub is_wanted: Vec<bool>,
    /// How many more instructions may be copied.
    pub budget: usize,
    /// Whether a call has stayed for lack of budget.
    pub is_exhausted: bool,
    /// The functions that do nothing but end the invocation, by their terminators.
    abort_functions: Vec<(Op, Value)>,
}

/// Where in the caller a block is.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    is_continuing: bool,
}

fn places(flow: &Flow, outer: Place) -> impl Iterator<Item = Place> {
    flow.blocks().map(move |block| Place {
        // What is cut off a loop header is inside the loop.
        depth: outer.depth + flow.nest(block).depth + u32::from(flow.is_loop_header(block)),
        is_continuing: outer.is_continuing
            || flow.nest(block).is_continuing && flow.nest(block).continue_of != Some(block),
    })
}

/// The body of a callee, which ends with its only return.
struct Body {
    function: Function,
    places: Vec<Place>,
}

impl Inliner {
    pub(crate) fn new(graph: CallGraph, budget: usize) -> Self {
        Self {
            is_wanted: vec![false; graph.usages.len()],
            graph,
            budget,
            is_exhausted: false,
            abort_functions: Vec::new(),
        }
    }

    fn wants(&self, ir: &Ir<'_>, inst: Value) -> bool {
        ir.callee(inst).is_some_and(|callee| self.is_wanted.get(callee) == Some(&true))
    }

    /// Inlines the wanted calls of the function.
    pub(crate) fn inline_calls(&mut self, cx: &mut Context<'_>) -> bool {
        if !cx.function.bodies().any(|inst| self.wants(&cx.ir, inst)) {
            return false;
        }
        let mut caller = std::mem::take(&mut cx.function);
        let mut queue: Vec<(Block, Place)> = caller.blocks.drain(..).zip(places(&cx.flow, Place::default())).collect();
        queue.reverse();
        // For each block that has been cut, its label and that of its last piece.
        let mut cuts = Vec::new();
        while let Some((block, place)) = queue.pop() {
            if block.body.iter().any(|&inst| self.wants(&cx.ir, inst)) {
                let label = block.label;
                self.inline_in_block(cx, &mut caller, block, place, &mut queue);
                cuts.extend(caller.blocks.last().map(|last| (label, last.label)));
            } else {
                caller.blocks.push(block);
            }
        }
        let last_pieces = cx.scratch.values.cleared();
        cuts.into_iter().for_each(|(label, last)| last_pieces.set(label, last));
        for &phi in caller.blocks.iter().flat_map(|block| &block.phis) {
            cx.ir.args_mut(phi).iter_mut().skip(1).step_by(2).for_each(|from| *from = last_pieces.map(*from));
        }
        cx.function = caller;
        cx.ir.expect_stale_uses();
        tidy(cx);
        true
    }

    /// Adds the pieces of `block` to `caller`, the last one last, and the blocks of its callees to `queue`.
    fn inline_in_block(
        &mut self,
        cx: &mut Context<'_>,
        caller: &mut Function,
        block: Block,
        place: Place,
        queue: &mut Vec<(Block, Place)>,
    ) {
        let Block { label, phis, body: mut pending, mut merge, terminator } = block;
        pending.reverse();
        let mut piece = Block { label, phis, ..Block::default() };
        let mut needs_latch = None;
        while let Some(inst) = pending.pop() {
            let Some(Body { mut function, places }) =
                self.wants(&cx.ir, inst).then(|| self.body_for(cx, inst, place)).flatten()
            else {
                piece.body.push(inst);
                continue;
            };
            bind(&mut cx.ir, inst, &mut function);
            caller.variables.append(&mut function.variables);
            if let [only] = &mut function.blocks[..] {
                pending.extend(only.body.drain(..).rev());
                continue;
            }
            let ir = &mut cx.ir;
            let rest = Block { label: ir.new_label(), ..Block::default() };
            let Some(last) = function.blocks.last() else { continue };
            ir.rewrite(last.terminator, Op::Branch, &[rest.label], &[]);
            piece.terminator = ir.new_branch(inst, function.blocks[0].label);
            // A loop's declaration stays in the block that its back edge goes to.
            if ir.op(merge) == Op::LoopMerge {
                needs_latch = Some(merge);
                piece.merge = std::mem::take(&mut merge);
            }
            caller.blocks.push(std::mem::replace(&mut piece, rest));
            queue.extend(function.blocks.into_iter().zip(places).rev());
        }
        (piece.merge, piece.terminator) = (merge, terminator);
        if let Some(declaration) = needs_latch {
            piece = finish_cut_header(&mut cx.ir, caller, piece, label, declaration);
        }
        caller.blocks.push(piece);
    }

    /// The body to inline for `call`, or none if the call must stay.
    fn body_for(&mut self, cx: &mut Context<'_>, call: Value, place: Place) -> Option<Body> {
        let index = cx.ir.callee(call)?;
        let usage = self.graph.usages[index];
        let callee = &cx.ir.functions[index];
        if callee.blocks.is_empty() || callee.parameters.len() + 1 != cx.ir.args(call).len() {
            return None;
        }
        let is_last = usage.sites == 1 && !usage.is_root;
        if !is_last {
            let Some(budget) = self.budget.checked_sub(callee.size(&cx.ir)) else {
                self.is_exhausted = true;
                self.is_wanted[index] = false;
                return None;
            };
            self.budget = budget;
        }
        let mut original = std::mem::take(&mut cx.ir.functions[index]);
        if is_last {
            cx.function = original;
        } else {
            cx.function = duplicate_function(&mut cx.ir, &mut original, cx.scratch.values.cleared());
            cx.ir.functions[index] = original;
        }
        let places = self.prepare(cx, place);
        let function = std::mem::take(&mut cx.function);
        let Some(places) = places else {
            self.is_wanted[index] = false;
            if is_last {
                cx.ir.functions[index] = function;
            }
            return None;
        };
        self.graph.usages[index].sites -= 1;
        if !is_last {
            for_each_named_function(&cx.ir, &function, |named, _| {
                self.graph.usages.get_mut(named).into_iter().for_each(|it| it.sites += 1)
            });
        }
        Some(Body { function, places })
    }

    /// Gives the open function one return, and returns where its blocks will be if it is inlined at `place`.
    fn prepare(&mut self, cx: &mut Context<'_>, place: Place) -> Option<Vec<Place>> {
        if let [only] = &cx.function.blocks[..]
            && matches!(cx.ir.op(only.terminator), Op::Return | Op::ReturnValue)
        {
            return Some(Vec::new());
        }
        // The caller's replacements are pending, but none of them concerns the callee.
        tidy(cx);
        let is_too_deep = places(&cx.flow, place).any(|place| place.depth + 1 > MOST_DEPTH);
        if is_too_deep || place.is_continuing && !self.wrap_aborts(cx) || !merge_returns(cx, place.is_continuing) {
            return None;
        }
        // In a kernel no construct puts the return last.
        let returns = |block: &Block| matches!(cx.ir.op(block.terminator), Op::Return | Op::ReturnValue);
        let last = cx.function.blocks.len() - 1;
        let position = cx.function.blocks.iter().rposition(returns)?;
        cx.function.blocks.swap(position, last);
        Some(places(&cx.flow, place).collect())
    }

    /// A continue construct may not end the invocation, but it may call a function that does.
    fn wrap_aborts(&mut self, cx: &mut Context<'_>) -> bool {
        let Context { ir, function, .. } = cx;
        let is_abort = |op: Op| !op.is_branch() && !matches!(op, Op::Return | Op::ReturnValue | Op::Unreachable);
        if function
            .blocks
            .iter()
            .any(|block| is_abort(ir.op(block.terminator)) && !ir.args(block.terminator).is_empty())
        {
            return false;
        }
        for block in &mut function.blocks {
            let op = ir.op(block.terminator);
            if is_abort(op) {
                let (void, callee) = (ir.void_type(), self.abort_function(ir, op));
                block.body.push(ir.derive(block.terminator, Op::FunctionCall, void, &[callee], &[]));
                ir.rewrite(block.terminator, Op::Unreachable, &[], &[]);
            }
        }
        true
    }

    fn abort_function(&mut self, ir: &mut Ir<'_>, op: Op) -> Value {
        if let Some(&(_, header)) = self.abort_functions.iter().find(|(known, _)| *known == op) {
            return header;
        }
        let void = ir.void_type();
        let signature = ir.intern(Op::TypeFunction, Value::NONE, &[void], &[]);
        let header = ir.add(Op::Function, void, &[signature], &[0]);
        let block = Block { label: ir.new_label(), terminator: ir.add(op, Value::NONE, &[], &[]), ..Block::default() };
        ir.add_function(Function { header, blocks: vec![block], ..Function::default() });
        self.abort_functions.push((op, header));
        header
    }
}

fn duplicate_function(ir: &mut Ir<'_>, function: &mut Function, copies: &mut Table<Value>) -> Function {
    let mut copy = |&value: &Value| {
        let copy = ir.duplicate(value);
        copies.set(value, copy);
        copy
    };
    let parameters = function.parameters.iter().map(&mut copy).collect();
    let variables = function.variables.iter().map(copy).collect();
    Function { parameters, variables, blocks: ir.duplicate_blocks(&mut function.blocks, copies), ..*function }
}

/// Connects the parameters and the result of `callee` to `call`, and makes its debug information say where it is.
fn bind(ir: &mut Ir<'_>, call: Value, callee: &mut Function) {
    let arguments = Values::from_slice(&ir.args(call)[1..]);
    callee.parameters.iter().zip(arguments).for_each(|(&parameter, argument)| ir.replace(parameter, argument));
    if let Some(result) = callee.blocks.last().and_then(|last| ir.first_arg(last.terminator).some()) {
        ir.replace(call, result);
    }
    callee.blocks[0].take_definitions(ir);
    // A variable gets its initial value on every call, so also on every trip of a loop around the call.
    let mut initialisers = Vec::new();
    for &variable in &callee.variables {
        let typing = usize::from(ir.op(variable) == Op::UntypedVariableKHR);
        if let Some(&initial) = ir.args(variable).get(typing) {
            initialisers.push(ir.derive(call, Op::Store, Value::NONE, &[variable, initial], &[]));
            ir.set_args(variable, &Values::from_slice(&ir.args(variable)[..typing]));
            // A variable that is only read may be decorated `NonWritable`.
            ir[variable].flags = ir[variable].flags
                - Flags::DECORATED.when(ir.decorations(variable).has(spirvkit_core::grammar::Decoration::NonWritable));
        }
    }
    if let Some(mut site) = ir.call_site(call) {
        callee.for_each_instruction(|inst| ir.move_to_call_site(inst, &mut site));
    }
    callee.blocks[0].body.splice(..0, initialisers);
}

/// Mends a loop whose header has been cut. `piece` is the last piece, and the result is the new last one.
fn finish_cut_header(
    ir: &mut Ir<'_>,
    caller: &mut Function,
    mut piece: Block,
    header: Value,
    declaration: Value,
) -> Block {
    let &[merge, continue_target] = ir.args(declaration) else { return piece };
    let targets = ir.targets(piece.terminator);
    if continue_target == header && targets.contains(&header) {
        // The loop was one block. Its branch becomes a continue target of its own.
        let latch = Block { label: ir.new_label(), terminator: piece.terminator, ..Block::default() };
        piece.terminator = ir.new_branch(latch.terminator, latch.label);
        ir.args_mut(declaration)[1] = latch.label;
        caller.blocks.push(piece);
        return latch;
    }
    if targets.len() > 1 && !targets.contains(&merge) && !targets.contains(&continue_target) {
        // The header chose between two blocks of the body, which now needs a selection.
        let never = Block {
            label: ir.new_label(),
            terminator: ir.add(Op::Unreachable, Value::NONE, &[], &[]),
            ..Block::default()
        };
        piece.merge = ir.derive(piece.terminator, Op::SelectionMerge, Value::NONE, &[never.label], &[0]);
        caller.blocks.push(never);
    }
    piece
}
