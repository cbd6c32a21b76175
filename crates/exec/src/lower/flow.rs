//! Blocks, branches and calls. Every call is inlined; phis and results go through locals, which are promoted later.

use super::{Lowered, Lowering, Number, feature_of};
use crate::code::{Effect, Exit, Kind, Label, Local};
use crate::operations::Unreachable;
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::flow::{ControlFlowGraph, DepthFirst, Edges};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{BasicBlock, Function, Id, Inst, Module};
use std::ops::Range;
use std::rc::Rc;

/// The deepest nesting of loops. It is limited because the passes of `code` look at each loop around each operation.
const MAX_LOOP_DEPTH: usize = 256;

/// What is worked out once for each function. Blocks are numbered within it.
struct Plan {
    /// Its blocks, each construct before its merge block and each loop's body before its continue target.
    order: Vec<u32>,
    /// For each block, the phis that it leads to, with the values that it gives them.
    feeds: Vec<Vec<(Id, Id)>>,
}

impl Plan {
    fn of(module: &Module<'_>, function: &Function) -> Self {
        let (mut graph, mut search) = (ControlFlowGraph::default(), DepthFirst::default());
        graph.load(module, function);
        search.compute(&graph, Edges::Structured, [0]);
        let mut feeds = vec![Vec::new(); function.blocks.len()];
        for phi in module.instructions_in(function.insts.clone()).filter(|inst| inst.op() == Op::Phi) {
            for pair in phi.words_from(word::Phi::INCOMING).chunks_exact(2) {
                module
                    .block_labelled(function, Id(pair[1]))
                    .inspect(|&it| feeds[it as usize].push((phi.id(word::RESULT), Id(pair[0]))));
            }
        }
        Self { order: search.reverse_post_order().collect(), feeds }
    }
}

/// A function that is being inlined.
struct Frame<'m> {
    index: usize,
    function: &'m Function,
    plan: Rc<Plan>,
    /// How many blocks of the plan have been begun.
    begun: usize,
    /// What is left of the current block.
    rest: Range<u32>,
    /// The label of each block, until it is placed; after that, only a loop's header has one.
    labels: Vec<Option<Label>>,
    /// The merge blocks of the loops that are open.
    loops: Vec<Id>,
    /// The call, unless this is the entry point.
    call: Option<Inst<'m>>,
    after: Label,
}

/// The functions that are being inlined, outermost first.
struct Calls<'m> {
    frames: Vec<Frame<'m>>,
    plans: Vec<Option<Rc<Plan>>>,
    is_open: Vec<bool>,
}

impl<'m> Lowering<'m> {
    /// Lowers the function `entry`. After that, the current block is the one that all its returns lead to.
    pub(super) fn inline(&mut self, entry: Id) -> Lowered {
        let count = self.module.functions().len();
        let mut calls = Calls { frames: Vec::new(), plans: vec![None; count], is_open: vec![false; count] };
        self.enter(&mut calls, entry, None)?;
        while let Some(frame) = calls.frames.last_mut() {
            self.spend(1)?;
            if let Some(position) = frame.rest.next() {
                let inst = self.module.inst(position);
                self.begin(inst);
                self.spend_lightly(inst.word_count())?;
                self.count(inst);
                match inst.op() {
                    Op::FunctionCall => self.enter(&mut calls, inst.id(word::FunctionCall::FUNCTION), Some(inst))?,
                    Op::SelectionMerge | Op::LoopMerge => {}
                    Op::Phi => self.receive(inst.id(word::RESULT))?,
                    op if op.is_terminator() => self.terminator(frame, inst)?,
                    _ if self.is_barred_to_helpers(inst) => self.instruction_unless_helper(inst)?,
                    _ => self.instruction(inst)?,
                }
            } else if frame.begun < frame.plan.order.len() {
                self.begin_block(frame)?;
            } else {
                self.leave(&mut calls)?;
            }
        }
        Ok(())
    }

    fn enter(&mut self, calls: &mut Calls<'m>, callee: Id, call: Option<Inst<'m>>) -> Lowered {
        let functions = self.module.functions();
        let Some(index) = self.module.function_index(callee).filter(|&index| !functions[index].blocks.is_empty())
        else {
            return self.unsupported(format_args!("calling {callee}, which has no body"));
        };
        if std::mem::replace(&mut calls.is_open[index], true) {
            return self.unsupported("recursion");
        }
        let function = &functions[index];
        self.spend(function.blocks.len() as u64)?;
        let arguments = call.unwrap_or(Inst::MISSING).ids_from(word::FunctionCall::ARGUMENTS);
        for (parameter, argument) in self.module.parameters(function).zip(arguments) {
            self.meanings[parameter.id(word::RESULT)] = Some(self.meaning(argument)?);
        }
        self.trace_call(callee, self.module.parameters(function))?;
        let plan = calls.plans[index].get_or_insert_with(|| Rc::new(Plan::of(self.module, function))).clone();
        let labels: Vec<_> = function.blocks.clone().map(|_| Some(self.code.label())).collect();
        self.code.exit(labels[0].map_or(Exit::Stop, Exit::Jump));
        let after = self.code.label();
        calls.frames.push(Frame {
            index,
            function,
            plan,
            begun: 0,
            rest: 0..0,
            labels,
            loops: Vec::new(),
            call,
            after,
        });
        Ok(())
    }

    fn leave(&mut self, calls: &mut Calls<'m>) -> Lowered {
        let Some(frame) = calls.frames.pop() else { return Ok(()) };
        calls.is_open[frame.index] = false;
        self.loop_depth -= frame.loops.len();
        self.trace_end_of_call();
        match (self.code.place(frame.after), frame.call, calls.frames.last_mut()) {
            (false, _, Some(caller)) => caller.rest = 0..0,
            (true, Some(call), _) => {
                self.begin(call);
                self.begin_count();
                self.receive(frame.function.id)?;
            }
            (true, None, _) => self.write_outputs()?,
            _ => {}
        }
        Ok(())
    }

    fn begin_block(&mut self, frame: &mut Frame<'m>) -> Lowered {
        let number = frame.plan.order[frame.begun] as usize;
        frame.begun += 1;
        let block: &BasicBlock = &self.module.blocks()[frame.function.blocks.start as usize + number];
        if frame.loops.pop_if(|merge| *merge == block.label(self.module).id(word::RESULT_WITHOUT_TYPE)).is_some() {
            self.loop_depth -= 1;
        }
        if !frame.labels[number].take().is_some_and(|label| self.code.place(label)) {
            return Ok(());
        }
        frame.rest = block.insts.start + 1..block.insts.end;
        let merge = self.module.inst(block.insts.end.wrapping_sub(2));
        if merge.op() == Op::LoopMerge {
            frame.labels[number] = Some(self.code.fall_through());
            frame.loops.push(merge.id(word::LoopMerge::MERGE_BLOCK));
            self.loop_depth += 1;
        }
        self.begin_count();
        if self.loop_depth > MAX_LOOP_DEPTH {
            self.begin(merge);
            return self.unsupported(format_args!("more than {MAX_LOOP_DEPTH} loops within one another"));
        }
        Ok(())
    }

    fn target(&self, frame: &Frame<'m>, label: Id) -> Lowered<Label> {
        let target = self.module.block_labelled(frame.function, label).and_then(|block| frame.labels[block as usize]);
        target.map_or_else(|| self.unsupported("control flow that is not structured"), Ok)
    }

    fn terminator(&mut self, frame: &Frame<'m>, inst: Inst<'m>) -> Lowered {
        for &(phi, value) in &frame.plan.feeds[frame.plan.order[frame.begun - 1] as usize] {
            self.send(phi, value)?;
        }
        self.trace_terminator(inst, frame.loops.last().copied())?;
        let exit = match inst.op() {
            Op::Branch => Exit::Jump(self.target(frame, inst.id(word::Branch::TARGET_LABEL))?),
            Op::BranchConditional => {
                use word::BranchConditional::{CONDITION, FALSE_LABEL, TRUE_LABEL};
                let targets = [self.target(frame, inst.id(TRUE_LABEL))?, self.target(frame, inst.id(FALSE_LABEL))?];
                // What a constant turns off is not lowered, so it may be unsupported.
                let condition = self.number(inst.id(CONDITION))?.low();
                match self.code.as_constant(condition) {
                    Some(word) => Exit::Jump(targets[usize::from(word == 0)]),
                    None => Exit::Branch(condition, targets),
                }
            }
            Op::Switch => self.switch(frame, inst)?,
            Op::Return => Exit::Jump(frame.after),
            Op::ReturnValue => {
                self.send(frame.function.id, inst.id(word::ReturnValue::VALUE))?;
                Exit::Jump(frame.after)
            }
            Op::Kill | Op::TerminateInvocation => Exit::Stop,
            Op::Unreachable => {
                self.operation(Unreachable, Effect::Acts, &[], 0);
                Exit::Stop
            }
            op => return self.unsupported(feature_of(op)),
        };
        self.code.exit(exit);
        Ok(())
    }

    /// Tests the cases in turn, and returns the exit to the default.
    fn switch(&mut self, frame: &Frame<'m>, inst: Inst<'m>) -> Lowered<Exit> {
        let selector = self.number(inst.id(word::Switch::SELECTOR))?;
        let known = self.constants.bits(inst.id(word::Switch::SELECTOR));
        for case in inst.words_from(word::Switch::TARGETS).chunks_exact(selector.words().len() + 1) {
            let (label, literal) = (case[case.len() - 1], &case[..case.len() - 1]);
            let bits = Number::wrap(selector.format, literal.iter().rfold(0, |high, &low| high << 32 | u64::from(low)));
            let target = self.target(frame, Id(label))?;
            if known == Some(bits) {
                return Ok(Exit::Jump(target));
            } else if known.is_none() {
                let (literal, next) = (self.integer(selector.format, bits), self.code.label());
                let matches = self.compare(Op::IEqual, selector, literal);
                self.code.exit(Exit::Branch(matches.low(), [target, next]));
                self.code.place(next);
            }
        }
        self.target(frame, inst.id(word::Switch::DEFAULT)).map(Exit::Jump)
    }

    /// The local that holds `words` for a variable, a phi or the result of a function.
    pub(super) fn local_for(&mut self, id: Id, words: usize) -> Local {
        *self.locals[id].get_or_insert_with(|| self.code.local(words as u32))
    }

    /// Passes `value` to a phi, or returns it from a function.
    pub(super) fn send(&mut self, receiver: Id, value: Id) -> Lowered {
        let words = self.words(value)?;
        self.spend(words.len().max(1) as u64)?;
        let local = self.local_for(receiver, words.len());
        words.iter().zip(0..).for_each(|(&value, word)| _ = self.code.add(Kind::Write(local, word), &[value], 0));
        Ok(())
    }

    /// Defines the current instruction as what was sent to `receiver`.
    fn receive(&mut self, receiver: Id) -> Lowered {
        let count = self.words_of_type(self.inst.id(word::RESULT_TYPE))?;
        let local = self.local_for(receiver, count);
        let words = (0..count as u32).map(|word| self.code.add(Kind::Read(local, word), &[], 1)[0]).collect();
        self.define(words)?;
        self.trace(self.inst)
    }
}
