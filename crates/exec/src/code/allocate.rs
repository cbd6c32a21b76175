//! Register allocation by linear scan (Poletto and Sarkar, "Linear Scan Register Allocation").
//!
//! A value is live from the first step that mentions it to the last, and through the whole of any loop that it enters
//! or leaves. Values are visited in the order in which their lives start, and each takes a register whose last value
//! has died, or else a new one. Registers are unlimited, so nothing is spilled: sharing only keeps the rows in use in
//! cache. Constants, inputs and indexed locals have registers of their own.

use super::accumulate::Compiled;
use super::schedule::{Draft, Layout, Planned};
use super::{Code, Kind, Local, Node, Schedule, Source, Value};
use crate::batch::Register;
use crate::interpreter::{Action, Command, Cost};
use crate::machine::Step;
use crate::operations::{Condition, Fused, Kernel, LocalWords, Operation, ReadLocal, ResetLocal, WriteLocal};
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// The most words that an instruction on one scalar reads and writes. A step with more counts as several.
const WORDS_IN_STEP: u32 = 4;

/// The first and the last step during which a value needs its register.
type Life = (u32, u32);

impl Code {
    pub(super) fn allocate(self, layout: Layout) -> Schedule {
        let lives = self.lives(&layout);
        let used =
            || lives.iter().zip(&self.sources).enumerate().filter_map(|(at, (life, it))| Some((at, (*life)?, *it)));
        let mut registers = vec![Register(0); lives.len()];
        let (mut constants, mut inputs, mut computed) = (Vec::new(), Vec::new(), Vec::new());
        for (value, life, source) in used() {
            registers[value] = Register(constants.len() as u32);
            match source {
                Source::Constant(word) => constants.push((word, None)),
                Source::Undefined(site) => constants.push((0, Some(site))),
                Source::Input(input) => inputs.push((input, value)),
                Source::Block(_) | Source::Same(_) => computed.push((life, value)),
            }
        }
        let mut count = constants.len() as u32;
        let mut take = |words: u32| {
            count += words;
            Register(count - words)
        };
        inputs.iter().for_each(|&(_, value)| registers[value] = take(1));

        computed.sort_unstable();
        let (mut busy, mut free) = (BinaryHeap::new(), Vec::new());
        for ((start, end), value) in computed {
            while let Some(&Reverse((_, register))) = busy.peek().filter(|Reverse((end, _))| *end < start) {
                free.push(Register(register));
                busy.pop();
            }
            registers[value] = free.pop().unwrap_or_else(|| take(1));
            busy.push(Reverse((end, registers[value].0)));
        }

        let mut locals = vec![None; self.locals.len()];
        let mut words_of = |Local(local): Local| {
            let count = self.locals[local as usize];
            *locals[local as usize].get_or_insert_with(|| LocalWords { first: take(count), count })
        };
        let mut loads = Vec::new();
        let at = |index: u32| layout.positions[index as usize];
        let end = |value: Value| lives[value.0 as usize].map_or(0, |(_, end)| end);
        let steps = layout.drafts.into_iter().zip(0..).map(|(Draft { action, inputs, outputs, site }, position)| {
            let moving = |holders| {
                let is_last_use = matches!(self.source(inputs[0]), Source::Block(_)) && end(inputs[0]) == position;
                Action::Move { holders, is_last_use }
            };
            let cost = self.cost(&action, inputs.len() + outputs.len());
            let assign = |values: &[Value]| values.iter().map(|value| registers[value.0 as usize]).collect();
            let step = Step { inputs: assign(&inputs), outputs: assign(&outputs), site };
            let action = match action {
                Planned::Node(kind) => {
                    if let Kind::Load(load, _) = kind {
                        loads.push((site, load.access));
                    }
                    Action::Run(self.operation(kind, &step, &mut words_of))
                }
                Planned::Phi(block) => moving(at(block)..=at(block)),
                Planned::Keep => moving(position..=end(outputs[0])),
                Planned::Copy => moving(position..=position),
                Planned::Branch(when, target) => Action::Branch { when, target: at(target) },
                Planned::Jump(target) => Action::Jump { target: at(target) },
                Planned::Repeat(target) => Action::Repeat { target: at(target) },
                Planned::Stop => Action::Stop,
            };
            Command { action, step, cost }
        });
        let commands = steps.collect();
        let inputs = inputs.into_iter().map(|(input, value)| (input, registers[value])).collect();
        Schedule { commands, loads, constants, inputs, registers: count as usize }
    }

    /// What runs a node as this `step`.
    fn operation(&self, kind: Kind, step: &Step, words_of: &mut dyn FnMut(Local) -> LocalWords) -> Arc<dyn Operation> {
        match kind {
            Kind::Pure(function) => {
                Arc::<dyn Kernel>::from(function.kernel().expect("lowering makes only functions that exist"))
            }
            Kind::Load(load, _) => Arc::new(load),
            Kind::Store(store) => Arc::new(store),
            Kind::Atomic(atomic) => Arc::new(atomic),
            Kind::Barrier(barrier) => Arc::new(barrier),
            Kind::Lookup(lookup) => Arc::new(lookup),
            Kind::Mark(mark) => Arc::new(mark),
            Kind::Alarm(alarm) => alarm,
            Kind::Condition => Arc::new(Condition),
            Kind::Other(operation, _) => operation,
            Kind::Read(local, word) => Arc::new(ReadLocal { local: words_of(local), word }),
            Kind::Write(local, word) => Arc::new(WriteLocal { local: words_of(local), word }),
            Kind::Reset(local) => Arc::new(ResetLocal(words_of(local))),
            Kind::Group(group) => {
                let operands = [&step.inputs[..], &step.outputs].concat();
                let registers: HashMap<&Value, &Register> = group.operands.iter().zip(&operands).collect();
                let assign = |values: &[Value]| values.iter().map(|value| *registers[value]).collect();
                let member = |node: &Node| {
                    let step = Step { inputs: assign(&node.inputs), outputs: assign(&node.outputs), site: node.site };
                    (self.operation(node.kind.clone(), &step, words_of), step)
                };
                let members = group.members.iter().filter(|_| self.is_checked).map(member).collect();
                let Compiled { code, dependencies, temporaries } = &group.compiled;
                let code = code.iter().map(|instruction| instruction.renamed(|place| operands[place])).collect();
                Arc::new(Fused { code, dependencies: dependencies.clone(), temporaries: *temporaries, members })
            }
        }
    }

    /// The cost of a step with this many inputs and outputs.
    fn cost(&self, action: &Planned, words: usize) -> Cost {
        let (more_words, for_chunk) = match *action {
            Planned::Node(Kind::Reset(Local(local))) => (self.locals[local as usize], 0),
            Planned::Node(Kind::Group(ref group)) => return Cost { fixed: group.members.len() as u32, for_chunk: 0 },
            Planned::Node(Kind::Pure(function)) => (0, function.is_slow().into()),
            Planned::Node(Kind::Read(..) | Kind::Write(..)) => (0, 0),
            Planned::Node(_) => (0, 1),
            _ => (0, 0),
        };
        Cost { fixed: (words as u32 + more_words).div_ceil(WORDS_IN_STEP).max(1), for_chunk }
    }

    /// The life of each value that any step mentions. One that enters or leaves a loop lasts for the whole of it.
    fn lives(&self, layout: &Layout) -> Vec<Option<Life>> {
        // Each loop as its first step, its last step and the loop around it; and the innermost loop of each step.
        let mut loops: Vec<(u32, u32, Option<usize>)> = Vec::new();
        let (mut innermost, mut open) = (vec![None; layout.drafts.len()], None::<usize>);
        let mut lives = vec![None; self.sources.len()];
        for (position, draft) in layout.drafts.iter().enumerate().rev() {
            let step = position as u32;
            while let Some((_, _, around)) = open.map(|index| loops[index]).filter(|&(first, ..)| first > step) {
                open = around;
            }
            if let Planned::Repeat(header) = draft.action {
                loops.push((layout.positions[header as usize], step, open));
                open = Some(loops.len() - 1);
            }
            innermost[position] = open;
            for value in draft.inputs.iter().chain(&draft.outputs) {
                lives[value.0 as usize].get_or_insert((step, step)).0 = step;
            }
        }
        let around = |step: u32| {
            std::iter::successors(innermost[step as usize].map(|index| loops[index]), |inner| Some(loops[inner.2?]))
        };
        for (start, end) in lives.iter_mut().flatten() {
            let left = around(*start).take_while(|&(_, last, _)| last < *end).last();
            let entered = around(*end).take_while(|&(first, ..)| first > *start).last();
            (*start, *end) = (left.map_or(*start, |it| it.0), entered.map_or(*end, |it| it.1));
        }
        lives
    }
}
