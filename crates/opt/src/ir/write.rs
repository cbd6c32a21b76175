//! Writes the IR as a module. Values of the input keep their ids, and new ones are numbered from its bound on.

use super::debug::Position;
use super::{Block, Class, Flags, Function, Ir, Value, as_glsl};
use spirvkit_core::grammar::ext::shader_debug_info::Op as Debug;
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Header, Id, Inst};

/// The decorations that an instruction's flags stand for.
const FLAGGED: [(Flags, Decoration); 3] = [
    (Flags::RELAXED, Decoration::RelaxedPrecision),
    (Flags::PRECISE, Decoration::NoContraction),
    (Flags::NON_UNIFORM, Decoration::NonUniform),
];

/// What has been written of a value.
#[derive(Clone, Copy, Default, PartialEq)]
enum Written {
    #[default]
    No,
    /// Its decorations are copied from the input.
    Global,
    /// Its decorations are written from its flags and its origin.
    Local,
}

struct Writer<'a> {
    ir: &'a Ir<'a>,
    /// Everything from the first type on.
    words: Vec<u32>,
    /// The decorations of the values in functions.
    annotations: Vec<u32>,
    /// The id of each new value, once it has been mentioned.
    new_ids: Vec<u32>,
    written: Vec<Written>,
    bound: u32,
    /// The position that a reader of `words` is at.
    position: Position,
}

impl Ir<'_> {
    /// The words of the module.
    pub(crate) fn to_words(&self) -> Vec<u32> {
        let input = self.module;
        let mut writer = Writer {
            ir: self,
            words: Vec::with_capacity(self.args.len().min(input.words().len()) * 2),
            annotations: Vec::new(),
            new_ids: vec![0; self.value_count()],
            written: vec![Written::No; self.value_count()],
            bound: input.header().bound,
            position: Position::default(),
        };
        self.globals.iter().for_each(|&global| writer.global(global));
        let functions = self.functions.iter().filter(|function| function.header != Value::NONE);
        functions.for_each(|function| writer.function(function));
        self.epilogue.iter().for_each(|&inst| writer.global(inst));

        let preamble = self.preamble();
        let preamble_length =
            preamble.clone().next_back().map_or(0, |last| last.offset() as usize / 4 + last.word_count());
        let mut words =
            Vec::with_capacity(Header::WORDS + preamble_length + writer.annotations.len() + writer.words.len());
        words.extend(Header { bound: writer.bound, ..*input.header() }.words());
        preamble.for_each(|inst| writer.copy_if_needed(inst, &mut words));
        words.extend_from_slice(&writer.annotations);
        words.extend_from_slice(&writer.words);
        words
    }
}

impl Writer<'_> {
    fn id(&mut self, value: Value) -> u32 {
        let node = &self.ir[value];
        if !node.flags.contains(Flags::NEW) {
            return node.origin.0;
        }
        if self.new_ids[value.index()] == 0 {
            self.new_ids[value.index()] = self.fresh_id();
        }
        self.new_ids[value.index()]
    }

    fn fresh_id(&mut self) -> u32 {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    fn push_id(&mut self, value: Value) {
        let id = self.id(value);
        self.words.push(id);
    }

    fn instruction(&mut self, value: Value, result: Option<u32>) {
        let ir = self.ir;
        let node = &ir[value];
        let start = self.words.len();
        self.words.push(0);
        if node.ty != Value::NONE {
            self.push_id(node.ty);
        }
        self.words.extend(result);
        let mut op = node.op();
        if let Some(function) = as_glsl(op) {
            op = Op::ExtInst;
            self.words.extend([ir[ir.glsl_set].origin.0, function.0]);
        }
        let mut args = ir.args(value).iter();
        let mut literals = ir.literals(value).iter();
        if op == Op::Switch {
            args.by_ref().take(2).for_each(|&selector_or_default| self.push_id(selector_or_default));
            let case_width = literals.len().checked_div(args.len()).unwrap_or(0);
            for &target in args.by_ref() {
                self.words.extend(literals.by_ref().take(case_width));
                self.push_id(target);
            }
        }
        let mut early_literals = node.early_literals;
        while early_literals != 0 {
            match early_literals & 1 {
                0 => args.next().into_iter().for_each(|&arg| self.push_id(arg)),
                _ => self.words.extend(literals.next()),
            }
            early_literals >>= 1;
        }
        args.for_each(|&arg| self.push_id(arg));
        self.words.extend(literals);
        self.words[start] = word::first(op, self.words.len() - start);
    }

    fn define(&mut self, value: Value, how: Written) -> Option<u32> {
        let result = self.ir[value].flags.contains(Flags::RESULT).then(|| self.id(value));
        self.written[value.index()] = how;
        self.instruction(value, result);
        result
    }

    fn global(&mut self, value: Value) {
        self.move_to_line_of(value);
        self.define(value, Written::Global);
    }

    fn local(&mut self, value: Value) {
        let ir = self.ir;
        let Some(id) = self.define(value, Written::Local) else { return };
        for (_, decoration) in FLAGGED.iter().filter(|(flag, _)| ir[value].flags.contains(*flag)) {
            self.annotations.extend([word::first(Op::Decorate, 3), id, decoration.0]);
        }
        for decorated in ir.decorations(value).into_iter().filter(|it| FLAGGED.iter().all(|(_, kind)| *kind != it.kind))
        {
            if let [head, _target, rest @ ..] = ir.module.inst(decorated.inst).words() {
                self.annotations.extend([head, &id].into_iter().chain(rest));
            }
        }
    }

    /// States the `OpLine` of `value`, which unlike a debug set's instructions may stand before anything.
    fn move_to_line_of(&mut self, value: Value) {
        let line = self.ir.position(self.ir[value].location).line;
        if self.differs(line, self.position.line) {
            match line.some() {
                Some(line) => self.instruction(line, None),
                None => self.words.push(word::first(Op::NoLine, 1)),
            }
            self.position.line = line;
        }
    }

    /// States the whole location of `value`.
    fn move_to(&mut self, value: Value) {
        let Position { debug_line, scope, .. } = self.ir.position(self.ir[value].location);
        self.restate(self.position.scope, scope, Debug::DebugNoScope);
        self.restate(self.position.debug_line, debug_line, Debug::DebugNoLine);
        self.position = Position { debug_line, scope, ..self.position };
        self.move_to_line_of(value);
    }

    fn differs(&self, a: Value, b: Value) -> bool {
        a != b && (self.ir.args(a) != self.ir.args(b) || self.ir.literals(a) != self.ir.literals(b))
    }

    /// Goes from the scope or line `old` to `new`. If there is no new one, `ending` ends the old.
    fn restate(&mut self, old: Value, new: Value, ending: Debug) {
        if !self.differs(old, new) {
            return;
        }
        let id = self.fresh_id();
        if new != Value::NONE {
            return self.instruction(new, Some(id));
        }
        let (void, set) = (self.id(self.ir[old].ty), self.id(self.ir.first_arg(old)));
        self.words.extend([word::first(Op::ExtInst, 5), void, id, set, ending.0]);
    }

    fn function(&mut self, function: &Function) {
        self.global(function.header);
        for &parameter in &function.parameters {
            self.move_to_line_of(parameter);
            self.local(parameter);
        }
        for (index, block) in function.blocks.iter().enumerate() {
            self.block(block, if index == 0 { &function.variables } else { &[] });
        }
        self.words.push(word::first(Op::FunctionEnd, 1));
    }

    fn block(&mut self, block: &Block, variables: &[Value]) {
        self.local(block.label);
        for &inst in block.phis.iter().chain(variables) {
            self.move_to_line_of(inst);
            self.local(inst);
        }
        let ir = self.ir;
        for &inst in
            block.body.iter().filter(|&&inst| ir[inst].class != Class::Debug || !ir.is_unwritable_declare(inst))
        {
            self.move_to(inst);
            self.local(inst);
        }
        // Nothing may stand between a merge instruction and its branch.
        self.move_to(block.terminator);
        block.merge.some().into_iter().chain([block.terminator]).for_each(|inst| self.local(inst));
        self.position = Position::default();
    }

    /// How the value that the input calls `id` has been written. One of the preamble counts as a global.
    fn written_as(&self, id: Id) -> Written {
        let value = self.ir.value_of(id);
        let is_in_preamble = self.ir.module.definition(id).is_some_and(|it| it.index() < self.ir.first_loaded);
        match is_in_preamble {
            true if self.ir.dropped.binary_search(&id).is_ok() => Written::No,
            true => Written::Global,
            false => self.written[value.index()],
        }
    }

    /// Copies an instruction of the preamble, unless what it is about is gone.
    fn copy_if_needed(&self, inst: Inst<'_>, words: &mut Vec<u32>) {
        // The target of a name or a decoration, or the result of a string or an import.
        let subject = || self.written_as(inst.id(word::AFTER_OPCODE));
        let is_needed = match inst.op() {
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => return self.copy_entry_point(inst, words),
            Op::Name | Op::MemberName | Op::String | Op::ExtInstImport => subject() != Written::No,
            op if op.is_decoration() => {
                let mut has_operands = true;
                self.ir.module.for_each_use(inst, |_, id| has_operands &= self.written_as(id) != Written::No);
                has_operands && subject() == Written::Global
            }
            _ => true,
        };
        if is_needed {
            words.extend_from_slice(inst.words());
        }
    }

    fn copy_entry_point(&self, inst: Inst<'_>, words: &mut Vec<u32>) {
        let entries = self.ir.module.entry_points();
        let entry = &entries[entries.partition_point(|entry| entry.inst < inst.index())];
        let start = words.len();
        words.extend(inst.words().iter().take(entry.interface_word));
        words.extend(entry.interface(self.ir.module).filter(|&id| self.written_as(id) != Written::No).map(|id| id.0));
        words[start] = word::first(inst.op(), words.len() - start);
    }
}
