//! The one pass that checks every operand and builds a module's index.
//!
//! An instruction takes the first of three paths that covers it:
//!
//! 1. A computation, such as `OpFAdd`, is checked by two masks of its [`Plan`], and only its result is recorded.
//! 2. Any other instruction goes to [`Reader::read`], where its plan also checks an enumerant, a string or a number.
//!    The common opcodes each have a copy of that function, in which the plan is a constant.
//! 3. What no plan covers, and everything that is malformed, is decoded operand by operand in [`Reader::decode`].

mod faults;
mod plan;
pub mod rules;

pub(crate) use plan::Plan;

use crate::calls::Call;
use crate::functions::{BasicBlock, EntryInst, Function};
use crate::grammar::{Capability, EntrySet, ExtSet, Extension, Op, OperandKind, word};
use crate::module::{Record, SlotKind, UNDECODED};
use crate::names::extend_span;
use crate::operands::Malformed;
use crate::reused::reused;
use crate::{Decorated, Diagnostics, Header, Id, IdMap, Inst, Module, Type, Value};
use std::borrow::Cow;

/// Unless `is_lenient`, an instruction that cannot be decoded is an error.
pub(crate) fn read(mut words: Cow<'_, [u32]>, is_lenient: bool) -> Result<Module<'_>, Diagnostics> {
    let header = Header::read(&mut words).map_err(|fault| *fault)?;
    let mut reader = Reader::new(&words, header);
    reader.read_instructions(&words);
    reader.finish();
    if !is_lenient && !reader.module.faults.is_empty() {
        return Err(reader.module.faults);
    }
    let entries = reader.entries;
    // The index borrows nothing, but a struct update cannot change the lifetime that `words` gives the module.
    macro_rules! with_own_words {
        ($($field:ident)*) => {{
            let Module { words: _, entries: _, $($field),* } = reader.module;
            Module { words, entries, $($field),* }
        }};
    }
    Ok(with_own_words!(
        header records definitions types sets decorations entry_points modes functions blocks calls capabilities
        extensions variables requirements_end name_span names member_name_span member_names faults
    ))
}

struct Reader<'w> {
    module: Module<'w>,
    /// The `Definition::kind` and `slot` that a result gets: those of the open block, if there is one.
    scope: (SlotKind, u32),
    in_function: bool,
    /// `Module::entries`, kept apart so that it can grow while the decoder borrows the module.
    entries: EntrySet,
    /// The instructions that apply decoration groups.
    group_uses: Vec<u32>,
}

/// Whether [`Reader::index`] has anything to do for `op`.
const fn is_indexed(op: Op) -> bool {
    op.is_type()
        || op.is_decoration()
        || op.is_terminator()
        || matches!(
            op,
            Op::Capability
                | Op::ConditionalCapabilityINTEL
                | Op::Extension
                | Op::ConditionalExtensionINTEL
                | Op::ExtInstImport
                | Op::EntryPoint
                | Op::ConditionalEntryPointINTEL
                | Op::ExecutionMode
                | Op::ExecutionModeId
                | Op::Name
                | Op::MemberName
                | Op::Variable
                | Op::UntypedVariableKHR
                | Op::Function
                | Op::FunctionEnd
                | Op::FunctionCall
                | Op::Label
        )
}

impl<'w> Reader<'w> {
    fn new(words: &'w [u32], header: Header) -> Self {
        // An instruction that defines an id has at least two words; the slack is for modules with gaps in their ids.
        let dense_ids = (header.bound as usize).min(words.len() / 2 + 4096);
        // Room for a typical module that has one item for each `words_each` words, so that few vectors have to grow.
        let typical = |words_each: usize| (words.len() / words_each).min(1024) + 4;
        let mut types = reused!(Type, typical(16).min(128));
        types.push(Type::NONE);
        let module = Module {
            words: Cow::Borrowed(words),
            header,
            records: reused!(Record, words.len() / 4 + typical(16)),
            definitions: IdMap::with_dense_ids(dense_ids),
            types,
            sets: reused!(ExtSet, 0),
            decorations: reused!(Decorated, typical(12).min(40)),
            entry_points: reused!(EntryInst, 1),
            modes: reused!((Id, u32), 0),
            functions: reused!(Function, 4),
            blocks: reused!(BasicBlock, typical(32)),
            calls: reused!(Call, 0),
            capabilities: Default::default(),
            extensions: Default::default(),
            entries: Default::default(),
            variables: reused!(u32, 32),
            requirements_end: 0,
            name_span: 0..0,
            names: Default::default(),
            member_name_span: 0..0,
            member_names: Default::default(),
            faults: Diagnostics::default(),
        };
        Self {
            module,
            scope: (SlotKind::None, 0),
            in_function: false,
            entries: EntrySet::default(),
            group_uses: Vec::new(),
        }
    }

    #[allow(clippy::ptr_arg, reason = "an `Inst` holds this thin reference")]
    fn read_instructions(&mut self, words: &'w Cow<'w, [u32]>) {
        let mut start = Header::WORDS;
        while let Some(rest @ &[first, ..]) = words.get(start..) {
            let count = word::count(first);
            let inst = Inst::new(words, self.module.records.len() as u32, start as u32);
            let Some(own) = rest.get(..count).filter(|own| !own.is_empty()) else {
                return self.module.bad_word_count(inst);
            };
            let op = word::opcode(first);
            // Computations come in long runs, in which a jump on the opcode would mostly be mispredicted.
            if let Some((entry, uses)) = Plan::computation(op, rest, count) {
                self.module.records.push(Record { start: start as u32, uses });
                self.entries.insert(entry);
                self.define(inst, own, word::RESULT);
            } else {
                crate::specialize_for_opcode!(op, |op| self.read(op, inst, own, rest));
            }
            start += count;
        }
    }

    /// `own` is the words of `inst`, and `rest` the module from there on.
    #[inline(always)]
    fn read(&mut self, op: Op, inst: Inst<'w>, own: &[u32], rest: &[u32]) {
        let plan = Plan::of(op);
        let uses = match plan.uses_if_ordinary(&self.module, &mut self.entries, rest, own.len()) {
            Some(uses) => uses,
            None => self.decode(inst, plan),
        };
        self.module.records.push(Record { start: inst.offset() / 4, uses });
        if let Some(entry) = plan.entry {
            self.entries.insert(entry);
        }
        let is_new = plan.result == 0 || self.define(inst, own, plan.result.into());
        if plan.indexed && is_new && uses != UNDECODED {
            self.index(op, inst);
        }
    }

    /// Checks `inst` operand by operand, and returns its `Record::uses`.
    #[inline(never)]
    fn decode(&mut self, inst: Inst<'w>, plan: &Plan) -> u32 {
        if plan.entry.is_none() {
            self.module.malformed(inst, 0, Malformed::UnknownOpcode);
            return UNDECODED;
        }
        let (mut uses, mut operands) = (0, self.module.operands(inst));
        let problem = loop {
            match operands.decode() {
                Ok(Some(operand)) if matches!(operand.value, Value::Id(_)) => {
                    let is_use = operand.spec.kind != OperandKind::IdResult;
                    uses |= u32::from(is_use).checked_shl(operand.word as u32).unwrap_or(0);
                }
                Ok(Some(operand)) => operand.for_each_entry(|entry| self.entries.insert(entry)),
                Ok(None) => break None,
                Err(problem) => break Some((operands.word, problem)),
            }
        };
        let Some((word, problem)) = problem else { return uses };
        self.module.malformed(inst, word, problem);
        UNDECODED
    }

    /// Records the result at `word`, and says whether it is a new id.
    #[inline(always)]
    fn define(&mut self, inst: Inst<'w>, own: &[u32], word: usize) -> bool {
        let Some(id) = own.get(word).map(|&id| Id(id)).filter(|&id| id != Id::NONE) else { return false };
        let definitions = &mut self.module.definitions;
        // Without a result type this looks up the result itself, which is not a type yet.
        let value_type = definitions[Id(own[word::RESULT_TYPE])].slot_if(SlotKind::Type).unwrap_or(0) as u32;
        let definition = &mut definitions[id];
        if definition.op != 0 {
            let first = definition.inst;
            self.module.duplicate_id(inst, word, self.module.inst(first).into());
            return false;
        }
        definition.inst = inst.index();
        definition.op = word::opcode(own[0]).0 as u16;
        definition.value_type = value_type;
        (definition.kind, definition.slot) = self.scope;
        true
    }

    /// Notes that the table which `kind` names has more about `id` at `slot`.
    fn file_under(&mut self, id: Id, kind: SlotKind, slot: usize) {
        let definition = &mut self.module.definitions[id];
        (definition.kind, definition.slot) = (kind, slot as u32);
    }

    /// Adds a decoded instruction to the table that its opcode belongs in.
    #[inline(always)]
    fn index(&mut self, op: Op, inst: Inst<'w>) {
        let (module, index) = (&mut self.module, inst.index());
        if matches!(op, Op::Capability | Op::Extension) {
            module.requirements_end = index + 1;
        }
        match op {
            Op::Capability => module.capabilities.declare(Capability(inst.word(word::Capability::CAPABILITY))),
            Op::ConditionalCapabilityINTEL => {
                module.capabilities.declare(Capability(inst.word(word::ConditionalCapabilityINTEL::CAPABILITY)));
            }
            Op::Extension | Op::ConditionalExtensionINTEL => {
                let name =
                    if op == Op::Extension { word::Extension::NAME } else { word::ConditionalExtensionINTEL::NAME };
                if let Some(extension) = Extension::from_name(inst.string(name)) {
                    module.extensions.insert(extension);
                }
            }
            Op::ExtInstImport => self.import(inst),
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => module.entry_points.push(EntryInst::of(inst)),
            Op::ExecutionMode | Op::ExecutionModeId => {
                module.modes.push((inst.id(word::ExecutionMode::ENTRY_POINT), index))
            }
            Op::Name => extend_span(&mut module.name_span, index),
            Op::MemberName => extend_span(&mut module.member_name_span, index),
            Op::Variable | Op::UntypedVariableKHR if module.functions.is_empty() => module.variables.push(index),
            Op::GroupDecorate | Op::GroupMemberDecorate => self.group_uses.push(index),
            Op::Function => self.open_function(inst),
            Op::FunctionEnd => {
                self.close_block(index);
                self.close_function(index + 1);
            }
            Op::FunctionCall if self.in_function => {
                module.calls.push(Call { inst: index, callee: inst.id(word::FunctionCall::FUNCTION) })
            }
            Op::Label if self.in_function => self.open_block(inst),
            op if op.is_decoration() => module.add_decoration(op, inst),
            op if op.is_terminator() => self.close_block(index + 1),
            op if op.is_type() => self.add_type(op, inst),
            _ => {}
        }
    }

    #[inline(always)]
    fn add_type(&mut self, op: Op, inst: Inst<'w>) {
        let (ty, slot) = (self.module.summarise(op, inst), self.module.types.len());
        self.module.types.push(ty);
        self.file_under(inst.id(word::RESULT_WITHOUT_TYPE), SlotKind::Type, slot);
    }

    fn import(&mut self, inst: Inst<'w>) {
        let Some(set) = ExtSet::from_import_name(inst.string(word::ExtInstImport::NAME)) else {
            self.module.records[inst.index() as usize].uses = UNDECODED;
            return self.module.unknown_import(inst);
        };
        self.file_under(inst.id(word::RESULT_WITHOUT_TYPE), SlotKind::Set, self.module.sets.len());
        self.module.sets.push(set);
    }

    fn open_function(&mut self, inst: Inst<'w>) {
        let index = inst.index();
        self.close_block(index);
        self.close_function(index);
        self.file_under(inst.id(word::RESULT), SlotKind::Function, self.module.functions.len());
        let blocks = self.module.blocks.len() as u32;
        let calls = self.module.calls.len() as u32;
        self.module.functions.push(Function {
            id: inst.id(word::RESULT),
            insts: index..index,
            blocks: blocks..blocks,
            calls: calls..calls,
        });
        self.in_function = true;
    }

    fn close_function(&mut self, end: u32) {
        let module = &mut self.module;
        if let Some(function) = module.functions.last_mut().filter(|_| self.in_function) {
            function.insts.end = end;
            function.blocks.end = module.blocks.len() as u32;
            function.calls.end = module.calls.len() as u32;
        }
        self.in_function = false;
    }

    fn open_block(&mut self, label: Inst<'w>) {
        self.close_block(label.index());
        let slot = self.module.blocks.len();
        self.file_under(label.id(word::RESULT_WITHOUT_TYPE), SlotKind::Block, slot);
        self.module.blocks.push(BasicBlock { insts: label.index()..label.index() });
        self.scope = (SlotKind::Block, slot as u32);
    }

    fn close_block(&mut self, end: u32) {
        if let (SlotKind::Block, slot) = std::mem::take(&mut self.scope) {
            self.module.blocks[slot as usize].insts.end = end;
        }
    }

    fn finish(&mut self) {
        let end = self.module.instruction_count();
        self.close_block(end);
        self.close_function(end);
        self.module.modes.sort_unstable();
        self.module.finish_decorations(&self.group_uses);
    }
}
