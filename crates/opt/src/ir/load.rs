//! Reads a module into the IR.

use super::debug::Position;
use super::{Block, Class, Flags, Function, Ir, Location, Node, Traits, TypeInfo, Value, glsl};
use crate::rules;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::ext::shader_debug_info::Op as Debug;
use spirvkit_core::grammar::{Decoration, ExtSet, Op, word};
use spirvkit_core::{Diagnostic, Id, Inst, Module, Placement, Section};

/// Why a module has no IR.
#[derive(Debug)]
pub(crate) enum Unloadable {
    /// It is invalid, in a way that the IR cannot hold.
    Malformed(Box<Diagnostic>),
    /// It may be valid, but has instructions where the IR has no place for them, or types that nest too deeply. It is
    /// left as it is.
    Unsupported,
}

pub(super) fn malformed(inst: Inst<'_>, message: String) -> Unloadable {
    let place = (inst.op() != Op::Nop).then(|| inst.into());
    Unloadable::Malformed(Box::new(Diagnostic::new(&rules::MALFORMED, place, message)))
}

/// Where the loader is in the module.
#[derive(Default)]
struct Cursor {
    function: Option<Function>,
    block: Option<Block>,
    position: Position,
    location: Location,
}

impl<'m> Ir<'m> {
    /// The IR of `module`, which has no decoration groups, without the instructions that `is_omitted` accepts. Nothing
    /// else may use those.
    pub(crate) fn load(module: &'m Module<'m>, is_omitted: impl Fn(Inst<'_>) -> bool) -> Result<Self, Unloadable> {
        let is_preamble = |inst: &Inst<'_>| match Placement::of(inst.op()) {
            Placement::In(section) => section < Section::Globals,
            _ => inst.op() == Op::MemoryModel,
        };
        let (mut preamble, mut first_loaded) = (Vec::new(), 0);
        for inst in module.instructions().take_while(is_preamble) {
            preamble.extend((!is_omitted(inst)).then_some(first_loaded));
            first_loaded += 1;
        }
        let count = (module.instruction_count() - first_loaded) as usize + 1;
        // With room to spare, most modules never move their tables.
        let capacity = count + count / 4 + 16;
        let mut ir = Self {
            module,
            traits: Traits::of(module),
            globals: Vec::new(),
            functions: Vec::with_capacity(module.functions().len()),
            epilogue: Vec::new(),
            hasher: Default::default(),
            nodes: Vec::with_capacity(capacity),
            args: Vec::with_capacity(capacity + capacity / 2),
            literals: Vec::with_capacity(capacity / 2),
            replacements: Vec::with_capacity(capacity),
            has_stale_uses: false,
            types: Vec::with_capacity(module.types().len() + 8),
            pool: hashbrown::HashTable::with_capacity(2 * module.types().len() + 16),
            locations: Default::default(),
            debug_copies: 0,
            first_loaded,
            preamble,
            preamble_values: Default::default(),
            glsl_set: Value::NONE,
            has_lost_blocks: false,
            unstructured: Vec::new(),
            dropped: Vec::new(),
            declared: Vec::new(),
        };
        ir.nodes.resize(count, Node::default());
        ir.replacements.resize(count, Value::NONE);
        ir.types.push(TypeInfo::default());

        let mut cursor = Cursor::default();
        for (index, inst) in module.instructions_in(first_loaded..module.instruction_count()).enumerate() {
            let value = Value::at(index + 1);
            if is_omitted(inst) {
                continue;
            }
            if is_preamble(&inst) {
                return Err(malformed(inst, format!("this `{}` must come before the types", inst.op())));
            }
            ir.load_instruction(value, inst)?;
            ir.place(value, inst, &mut cursor)?;
        }
        if cursor.function.is_some() {
            return Err(malformed(Inst::MISSING, "the last function has no `OpFunctionEnd`".to_owned()));
        }
        // Transforms join paths of indices, and any path within a type must fit in one instruction.
        if ir.types.iter().any(|info| usize::from(info.depth) > super::MOST_INDICES) {
            return Err(Unloadable::Unsupported);
        }
        // Equal constants have been made one.
        let functions = std::mem::take(&mut ir.functions);
        if std::mem::take(&mut ir.has_stale_uses) {
            functions.iter().for_each(|function| function.for_each_instruction(|inst| ir.resolve_args(inst)));
        }
        ir.functions = functions;
        Ok(ir)
    }

    /// The value for `id`, which `user` names.
    fn operand(&mut self, id: Id, user: Inst<'_>) -> Result<Value, Unloadable> {
        if let Some(value) = self.value_of(id).some() {
            return Ok(value);
        }
        let Some(definition) = self.module.definition(id) else {
            return Err(malformed(user, format!("this `{}` uses {id}, which nothing defines", user.op())));
        };
        let mut node = Node::default();
        node.set_op(definition.op());
        node.origin = id;
        let value = self.push(node);
        self.preamble_values.insert(id, value);
        Ok(value)
    }

    fn load_instruction(&mut self, value: Value, inst: Inst<'m>) -> Result<(), Unloadable> {
        let mut node = Node::default();
        let mut op = inst.op();
        let mut first_operand = 1;
        if let Some(ty) = inst.result_type() {
            node.ty = self.operand(ty, inst)?;
            first_operand += 1;
        }
        if let Some(id) = inst.result() {
            node.origin = id;
            node.flags = Flags::RESULT | self.decoration_flags(id);
            first_operand += 1;
        }
        if op == Op::ExtInst && self.module.ext_set_of(inst) == Some(ExtSet::Glsl) {
            self.glsl_set = self.operand(inst.id(word::ExtInst::SET), inst)?;
            op = glsl(Glsl(inst.word(word::ExtInst::INSTRUCTION)));
            first_operand += 2;
        }
        node.set_op(op);
        node.class = Class::of(op);
        let (first_arg, first_literal) = (self.args.len(), self.literals.len());
        node.early_literals |= self.load_operands(inst, first_operand)?;
        node.set_arg_range(first_arg, self.args.len() - first_arg);
        node.set_literal_range(first_literal, self.literals.len() - first_literal);
        self[value] = node;
        Ok(())
    }

    /// Sorts the operands from word `first` on into ids and literals, and returns which literals stand before an id.
    fn load_operands(&mut self, inst: Inst<'m>, first: usize) -> Result<u32, Unloadable> {
        let mask = self.module.use_mask(inst);
        let mut late_ids = Vec::new();
        if inst.word_count() > u32::BITS as usize {
            late_ids.resize(inst.word_count(), false);
            self.module.for_each_use(inst, |word, _| late_ids[word] = true);
        }
        let (mut literals, mut early_literals) = (0u64, 0);
        for (position, &word) in inst.words_from(first).iter().enumerate() {
            if late_ids.get(first + position).copied().unwrap_or_else(|| mask >> (first + position) & 1 != 0) {
                let arg = self.operand(Id(word), inst)?;
                self.args.push(arg);
                early_literals = literals;
            } else {
                self.literals.push(word);
                literals |= 1 << position.min(32);
            }
        }
        // The writer knows how the cases of a switch alternate.
        if inst.op() == Op::Switch { Ok(0) } else { early_literals.try_into().map_err(|_| Unloadable::Unsupported) }
    }

    #[rustfmt::skip]
    fn decoration_flags(&self, id: Id) -> Flags {
        use Decoration as D;
        let flags = self.module.decorations(id).into_iter().map(|decorated| match decorated.kind {
            D::RelaxedPrecision => Flags::RELAXED,
            D::NoContraction => Flags::PRECISE,
            D::NonUniform => Flags::NON_UNIFORM,
            D::NoSignedWrap | D::NoUnsignedWrap | D::FPFastMathMode | D::Uniform | D::UniformId | D::Restrict
            | D::Aliased | D::RestrictPointer | D::AliasedPointer | D::Alignment | D::AlignmentId | D::NonWritable
            | D::NonReadable | D::UserSemantic | D::UserTypeGOOGLE | D::Invariant => Flags::DECORATED,
            _ => Flags::DECORATED | Flags::FIXED,
        });
        flags.fold(Flags::empty(), |all, flags| all | flags)
    }

    /// Puts `value` among the globals, in a function or in a block, or takes it as the location of what follows.
    fn place(&mut self, value: Value, inst: Inst<'m>, cursor: &mut Cursor) -> Result<(), Unloadable> {
        let op = inst.op();
        let debug_op = self.debug_op(value).filter(|_| cursor.function.is_some());
        if let Some(position) = moved(cursor.position, value, op, debug_op) {
            cursor.position = position;
            cursor.location = self.location_of(position);
            return Ok(());
        }
        self[value].location = cursor.location;
        match (op, &mut cursor.function, &mut cursor.block) {
            (Op::Nop, ..) => {}
            (Op::Function, None, _) => cursor.function = Some(Function { header: value, ..Function::default() }),
            (Op::FunctionParameter, Some(function), None) if function.blocks.is_empty() => {
                function.parameters.push(value)
            }
            (Op::Label, Some(_), None) => cursor.block = Some(Block { label: value, ..Block::default() }),
            (Op::FunctionEnd, Some(_), None) => self.add_function(std::mem::take(cursor).function.unwrap_or_default()),
            (Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd, ..) => {
                return Err(malformed(inst, format!("this `{op}` is out of place")));
            }
            (_, None, _) => self.place_outside_functions(value, inst),
            (_, Some(_), None) if op.is_extended() => return Err(Unloadable::Unsupported),
            (_, Some(_), None) => return Err(malformed(inst, format!("this `{op}` is in no block"))),
            (_, Some(function), Some(block)) if op.is_terminator() => {
                block.terminator = value;
                function.blocks.extend(cursor.block.take());
                cursor.position = Position::default();
                cursor.location = Location::default();
            }
            (_, Some(function), Some(block)) => self.place_in_block(value, inst, debug_op, function, block)?,
        }
        Ok(())
    }

    fn place_outside_functions(&mut self, value: Value, inst: Inst<'m>) {
        let is_graph = Placement::of(inst.op()) == Placement::In(Section::Graphs);
        if is_graph || !self.functions.is_empty() || !self.epilogue.is_empty() {
            self.epilogue.push(value);
        } else {
            self.add_global(value);
        }
    }

    fn add_global(&mut self, value: Value) {
        self.globals.push(value);
        let node = self[value];
        let is_shared = match node.class {
            Class::Type => {
                self.summarise(value);
                matches!(
                    node.op(),
                    Op::TypeVoid
                        | Op::TypeBool
                        | Op::TypeInt
                        | Op::TypeVector
                        | Op::TypeMatrix
                        | Op::TypePointer
                        | Op::TypeFunction
                )
            }
            class => matches!(class, Class::Constant | Class::Undef),
        };
        if is_shared && !node.flags.contains(Flags::DECORATED) {
            let first = self.offer_to_pool(value);
            if node.class != Class::Type {
                self.replace(value, first);
            }
        }
    }

    fn place_in_block(
        &mut self,
        value: Value,
        inst: Inst<'m>,
        debug_op: Option<Debug>,
        function: &mut Function,
        block: &mut Block,
    ) -> Result<(), Unloadable> {
        self[value].class = match (debug_op, self.extended_set(value)) {
            (Some(Debug::DebugDeclare | Debug::DebugValue | Debug::DebugFunctionDefinition), _) => Class::Debug,
            (Some(_), _) => return Err(Unloadable::Unsupported),
            (_, Some(ExtSet::AmdTrinaryMinMax)) => Class::Pure,
            (_, Some(ExtSet::OpenCl)) if self.args(value).iter().all(|&arg| self.type_of(arg).storage.is_none()) => {
                Class::Pure
            }
            _ => self.refined_class(value),
        };
        match self[value].class {
            Class::Phi => block.phis.push(value),
            Class::Variable if function.blocks.is_empty() => function.variables.push(value),
            Class::Undef => {
                self[value].location = Location::default();
                self.add_global(value);
            }
            Class::Control if block.merge == Value::NONE => block.merge = value,
            Class::Control | Class::Variable | Class::Type | Class::Constant | Class::Declaration => {
                return Err(malformed(inst, format!("this `{}` is out of place", inst.op())));
            }
            _ => block.body.push(value),
        }
        Ok(())
    }
}

/// The position after `inst`, if that only states one.
fn moved(position: Position, inst: Value, op: Op, debug_op: Option<Debug>) -> Option<Position> {
    Some(match (op, debug_op) {
        (Op::Line, _) => Position { line: inst, ..position },
        (Op::NoLine, _) => Position { line: Value::NONE, ..position },
        (_, Some(Debug::DebugLine)) => Position { debug_line: inst, ..position },
        (_, Some(Debug::DebugNoLine)) => Position { debug_line: Value::NONE, ..position },
        (_, Some(Debug::DebugScope)) => Position { scope: inst, ..position },
        (_, Some(Debug::DebugNoScope)) => Position { scope: Value::NONE, ..position },
        _ => return None,
    })
}
