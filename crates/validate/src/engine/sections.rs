//! The logical layout of a module: its sections, and the nesting of functions, blocks and graphs.
//!
//! It is a state machine that the engine steps with each instruction. It also tells the context which function and
//! block the walk is in.

use super::Phase;
use crate::prelude::*;
use spirvkit_core::{Placement, Section};

rules! {
    /// A module's sections come in this order: capabilities, extensions, imports, the memory model, entry points,
    /// execution modes, strings and sources, names, `OpModuleProcessed`, annotations, types with constants and global
    /// variables, function declarations, function definitions, graphs.
    ORDER = "layout.order", fix "Move the instruction into its section. Builders usually keep one list for each.";
    /// A module has exactly one `OpMemoryModel`.
    MEMORY_MODEL = "layout.memory-model", fix "Add one after the imports, such as `OpMemoryModel Logical GLSL450`.";
    /// A function is `OpFunction`, its parameters, its blocks and `OpFunctionEnd`. Functions do not nest.
    FUNCTION = "layout.function", fix "Close each function before the next, and put its parameters first.";
    /// Executable instructions are in blocks. A block runs from `OpLabel` to one terminator, such as a branch.
    BLOCK = "layout.block", fix "End every block with a terminator, and start a new one with `OpLabel` after it.";
    /// Debug scopes, lines, values and declarations are in functions. All other debug information is among the types.
    DEBUG_INFO = "layout.debug-info", fix "Emit descriptions of types, variables and functions in the global section.";
    /// A graph is `OpGraphARM`, its inputs, its body, at least one `OpGraphSetOutputARM` and `OpGraphEndARM`.
    GRAPH = "layout.graph", fix "Put the graph's instructions in that order, and its entry point outside it.";
}

/// How far into a graph the walk is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum GraphPart {
    #[default]
    Outside,
    Inputs,
    Body,
    Outputs,
}

#[derive(Default)]
pub(super) struct Sections {
    section: Section,
    /// The sections that have begun, each with the position of its first instruction.
    begun: [Option<(Section, u32)>; Section::Graphs as usize + 1],
    graph: GraphPart,
    has_memory_model: bool,
    /// Whether the open function has had a block.
    has_body: bool,
    /// The position after the last misplaced instruction: a run of them is one mistake.
    run_end: Option<u32>,
    /// Whether functions and blocks are too malformed to follow control through.
    is_broken: bool,
}

impl Sections {
    /// Moves on to `inst`, and says whether it stands where it can be checked.
    #[inline(always)]
    pub(super) fn admit(&mut self, cx: &mut Context, inst: Inst, placement: Placement) -> bool {
        let stays = match placement {
            Placement::In(section) => section == self.section && section != Section::Graphs,
            Placement::Block | Placement::Terminator | Placement::GlobalOrBlock => cx.block.is_some(),
            Placement::Special => false,
        };
        stays || self.place(cx, inst, placement).map_err(|fault| self.misplaced(cx, inst, fault)).is_ok()
    }

    #[cold]
    fn misplaced(&mut self, cx: &Context, inst: Inst, fault: Fault) {
        self.is_broken |= [&FUNCTION, &BLOCK, &GRAPH].contains(&fault.0.rule);
        if self.run_end.replace(inst.index() + 1) != Some(inst.index()) {
            cx.report_in(Phase::Structure, fault);
        }
    }

    #[inline(never)]
    fn place(&mut self, cx: &mut Context, inst: Inst, placement: Placement) -> Check {
        let op = inst.op();
        match (placement, op) {
            (Placement::In(Section::Graphs), _) => self.in_graph(cx, inst),
            (Placement::In(section), _) => self.enter(cx, inst, section),
            (_, Op::MemoryModel) => {
                let is_first = !std::mem::replace(&mut self.has_memory_model, true);
                ensure!(is_first, MEMORY_MODEL, inst, "the module has a second `OpMemoryModel`");
                self.enter(cx, inst, Section::MemoryModel)
            }
            _ if self.section == Section::Graphs => self.in_graph(cx, inst),
            (_, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label) => self.frame(cx, inst),
            (_, Op::Line | Op::NoLine) => self.among_globals_or_later(cx, inst),
            (Placement::GlobalOrBlock, _) if self.section <= Section::Globals => self.enter(cx, inst, Section::Globals),
            _ if op.is_extended() => self.extended(cx, inst),
            _ => in_block(cx, inst),
        }
    }

    fn enter(&mut self, cx: &Context, inst: Inst, section: Section) -> Check {
        if section < self.section {
            return Err(self.out_of_order(cx, inst, section));
        }
        if section > self.section {
            (self.section, self.begun[section as usize]) = (section, Some((section, inst.index())));
        }
        Ok(())
    }

    /// Points at the first instruction that `inst`, which belongs in `section`, should have come before.
    #[cold]
    fn out_of_order(&self, cx: &Context, inst: Inst, section: Section) -> Fault {
        let (next, start) = self.begun[section as usize + 1..].iter().find_map(|begun| *begun).unwrap_or_default();
        let op = inst.op();
        let own = section.name();
        let next = next.name();
        fault!(ORDER, inst, "`{op}` belongs with the {own}, before the {next}")
            .related(cx.inst(start), format_args!("the {next} start here"))
    }

    fn among_globals_or_later(&mut self, cx: &Context, inst: Inst) -> Check {
        self.enter(cx, inst, if self.section <= Section::Globals { Section::Globals } else { Section::Definitions })
    }

    /// Steps over an instruction that opens or closes a function, a parameter, or a label.
    fn frame(&mut self, cx: &mut Context, inst: Inst) -> Check {
        let op = inst.op();
        let was_in_function = cx.function.is_some();
        let unterminated = cx.block.take().map(|block| cx.module.blocks()[block].label(cx.module));
        if op == Op::Function {
            (cx.function, self.has_body) = (cx.function_index(inst.id(word::RESULT)), false);
            cx.local_until = cx.function.map_or(0, |function| cx.functions()[function].insts.end);
            cx.function.into_iter().for_each(|function| cx.state.flow.enter(cx.module, function));
            self.enter(cx, inst, self.section.max(Section::Declarations))?;
            ensure!(!was_in_function, FUNCTION, inst, "a function starts before the last one's `OpFunctionEnd`");
            return Ok(());
        }
        ensure!(was_in_function, FUNCTION, inst, "`{op}` is outside any function");
        match op {
            Op::FunctionParameter => {
                cx.block = unterminated.and_then(|label| cx.block_index(label.id(word::RESULT_WITHOUT_TYPE)));
                ensure!(!self.has_body, FUNCTION, inst, "a parameter comes after the function's first block has begun");
                return Ok(());
            }
            Op::Label => {
                cx.block = cx.block_index(inst.id(word::RESULT_WITHOUT_TYPE));
                // What the first block defines is available in the whole function, like the parameters.
                if std::mem::replace(&mut self.has_body, true) {
                    cx.local_until = cx.block.map_or(0, |block| cx.blocks()[block].insts.end);
                }
                self.enter(cx, inst, Section::Definitions)?;
            }
            _ => {
                cx.function = None;
                if !self.has_body && self.section == Section::Definitions {
                    let fault = fault!(ORDER, inst, "a function without a body comes after the definitions have begun");
                    let (_, start) = self.begun[Section::Definitions as usize].unwrap_or_default();
                    return Err(fault.related(cx.inst(start), "the definitions start here"));
                }
            }
        }
        unterminated.map_or(Ok(()), |label| {
            let fault = fault!(
                BLOCK,
                inst,
                "`{op}` comes before block {} has a terminator",
                label.id(word::RESULT_WITHOUT_TYPE)
            );
            Err(fault.related(label, "the block starts here"))
        })
    }

    fn extended(&mut self, cx: &Context, inst: Inst) -> Check {
        let Some(set) = cx.ext_set_of(inst).filter(|set| set.is_debug_info() || set.is_non_semantic()) else {
            return in_block(cx, inst);
        };
        self.among_globals_or_later(cx, inst)?;
        if !set.is_debug_info() {
            return if cx.function.is_some() { in_block(cx, inst) } else { Ok(()) };
        }
        let (is_placed, home) = match ext::shader_debug_info::Op(inst.word(word::ExtInst::INSTRUCTION)).is_local() {
            true => (cx.function.is_some(), "in a function"),
            false => (self.section == Section::Globals, "among the types, before the first function"),
        };
        ensure!(is_placed, DEBUG_INFO, inst, "`{}` must be {home}", cx.name_of(inst));
        Ok(())
    }

    #[cold]
    fn in_graph(&mut self, cx: &Context, inst: Inst) -> Check {
        use GraphPart::*;
        let (op, part) = (inst.op(), self.graph);
        ensure!(cx.function.is_none(), GRAPH, inst, "`{op}` cannot be in a function");
        self.enter(cx, inst, Section::Graphs)?;
        let (allowed, next, home) = match op {
            Op::GraphEntryPointARM => (Outside..=Outside, part, "outside any graph"),
            Op::GraphARM => (Outside..=Outside, Inputs, "outside any other graph"),
            Op::GraphInputARM => (Inputs..=Inputs, part, "directly after `OpGraphARM` or another input"),
            Op::GraphSetOutputARM => (Inputs..=Outputs, Outputs, "in a graph"),
            Op::GraphEndARM => (Outputs..=Outputs, Outside, "after at least one `OpGraphSetOutputARM`"),
            Op::ExtInst if cx.is_non_semantic(inst) => return Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::CompositeExtract => {
                (Inputs..=Body, Body, "in a graph, before its outputs")
            }
            _ => return Err(fault!(GRAPH, inst, "`{op}` cannot come after the graphs have begun")),
        };
        if part != Outside || op == Op::GraphARM {
            self.graph = next;
        }
        ensure!(allowed.contains(&part), GRAPH, inst, "`{op}` must be {home}");
        Ok(())
    }

    /// Reports what is missing at the end, and says whether functions and blocks are well formed.
    pub(super) fn finish(self, cx: &Context) -> bool {
        let report = |fault| cx.report_in(Phase::Structure, fault);
        if !self.has_memory_model {
            let is_late = |inst: &Inst| match Placement::of(inst.op()) {
                Placement::In(section) => section >= Section::MemoryModel,
                _ => true,
            };
            report(fault!(
                MEMORY_MODEL,
                cx.instructions().find(is_late).map(Place::from),
                "the module has no `OpMemoryModel`"
            ));
        }
        if let Some(function) = cx.function {
            report(fault!(
                FUNCTION,
                cx.inst(cx.functions()[function].insts.start),
                "the function has no `OpFunctionEnd`"
            ));
        }
        if self.graph != GraphPart::Outside {
            report(fault!(GRAPH, None, "the last graph has no `OpGraphEndARM`"));
        }
        self.has_memory_model && !self.is_broken && cx.function.is_none() && self.graph == GraphPart::Outside
    }
}

fn in_block(cx: &Context, inst: Inst) -> Check {
    let outside = if cx.function.is_some() { "no `OpLabel` has opened one" } else { "it is outside any function" };
    ensure!(cx.block.is_some(), BLOCK, inst, "`{}` must be in a block, but {outside}", cx.name_of(inst));
    Ok(())
}
