//! The module builder.
//!
//! Every instruction is encoded at the end of the function code. Most belong there. The rest are then moved to their
//! section, or dropped if an equal one is there already.

mod filing;
mod finish;
mod flow;
mod gaps;
mod interfaces;
mod layout;
mod requirements;
mod sharing;

pub use flow::{Loop, OpenPhi};
pub(crate) use gaps::Gap;
pub use layout::{LaidOut, Layout};

use crate::imports::Imports;
use crate::{
    AnyId, Emit, Error, ExtSet, Instruction, Instructions, LabelId, Op, Operands, Problem, SetId, Target, ext,
};
use spirvkit_core::grammar::word;
use spirvkit_core::{Placement, Section};
use std::ops::Range;

/// Builds a module from calls in any order. See the [crate's example](crate).
///
/// Its instruction methods come from [`Instructions`] and [`Shorthands`](crate::Shorthands). After finishing it is
/// empty again, and keeps its memory for the next module.
///
/// ```
/// # use spirvkit_build::*;
/// let mut b = Builder::new(Target::VULKAN_1_3).declare_requirements();
/// b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let void: TypeId = b.type_void();
/// let main: FunctionId = b.define_function(void, [], |b, []| {
///     let (float, two): (TypeId, ValueId) = (b.type_of::<f32>(), b.constant_of(2f32));
///     b.glsl().sqrt(float, two);
/// });
/// b.entry_point(ExecutionModel::GLCompute, main, "main", []);
/// b.execution_mode(main, ExecutionMode::LocalSize(64, 1, 1));
/// let words: Vec<u32> = b.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Builder {
    target: Target,
    generator: u32,
    declares_requirements: bool,
    fills_interfaces: bool,
    /// The function definitions, without what fills their gaps.
    code: Vec<u32>,
    /// Every other section.
    sections: Sections,
    /// The lowest id that is neither defined nor reserved.
    next_id: AnyId,
    /// The open block.
    block: Option<LabelId>,
    frame: Frame,
    /// The open function's variables.
    locals: Vec<u32>,
    gaps: gaps::Gaps,
    /// Where the last `OpLine` or `OpNoLine` among the globals is.
    global_line: Range<usize>,
    /// What is known of each id, by its number. The vector ends soon after the last id that has a record.
    records: Vec<Record>,
    /// How many ids are reserved and not yet defined.
    undefined: usize,
    shared: sharing::Shared,
    imports: Imports,
    layouts: layout::Layouts,
    error: Option<Error>,
}

type Sections = [Vec<u32>; Section::ALL.len()];

/// The open function or graph.
#[derive(Clone, Copy, Debug)]
enum Frame {
    None,
    /// A function that has no block yet, and where it starts in the code.
    Signature {
        id: AnyId,
        start: usize,
    },
    /// A function with a block, and the gap that will hold its variables.
    Body {
        id: AnyId,
        locals: Gap,
    },
    Graph(AnyId),
}

/// What is kept about an id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Record {
    #[default]
    None,
    /// It has been handed out, and is not defined yet.
    Reserved,
    /// A type, with its position among the globals.
    Type { start: u32, holders: Holders },
}

/// How many calls have been given a type. It matters for arrays and structs, which decorations change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holders {
    /// One call has it, and no later call will be given it.
    Exclusive,
    /// One call has it, so it can still be decorated.
    One,
    /// Several calls have it, so a decoration for one would change it for all.
    Many,
}

impl Builder {
    /// A builder for a module of the newest version of SPIR-V that `target` takes.
    pub fn new(target: Target) -> Self {
        // The capacities suit a small shader, which would otherwise spend much of its time growing the vectors.
        let mut sections = Sections::default();
        sections[Section::Globals as usize] = Vec::with_capacity(256);
        Self {
            target,
            generator: 0,
            declares_requirements: false,
            fills_interfaces: false,
            code: Vec::with_capacity(2048),
            sections,
            next_id: AnyId::FIRST,
            block: None,
            frame: Frame::None,
            locals: Vec::new(),
            gaps: gaps::Gaps::default(),
            global_line: 0..0,
            records: Vec::with_capacity(128),
            undefined: 0,
            shared: sharing::Shared::new(),
            imports: Imports::default(),
            layouts: layout::Layouts::default(),
            error: None,
        }
    }

    /// Makes finishing declare the capabilities and extensions that the grammar demands for what was used, and those
    /// that depend on types and stages, such as `Int64Atomics`. Where several would do, one that the caller declared
    /// is enough. `VariablePointers` for choosing between storage buffers, and some capabilities of single vendors, are
    /// left to the caller.
    #[must_use]
    pub fn declare_requirements(self) -> Self {
        Self { declares_requirements: true, ..self }
    }

    /// Makes finishing add to each entry point's interface the global variables that its call tree uses: inputs and
    /// outputs before SPIR-V 1.4, and all of them from then on.
    #[must_use]
    pub fn fill_interfaces(self) -> Self {
        Self { fills_interfaces: true, ..self }
    }

    /// Sets the header's generator word, which is otherwise 0.
    #[must_use]
    pub fn generator(self, generator: u32) -> Self {
        Self { generator, ..self }
    }

    /// The environment that the module is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The block that instructions go into, from its label until its terminator.
    #[inline]
    pub fn current_block(&self) -> Option<LabelId> {
        self.block
    }

    /// The first misuse so far, for finding the call that made it.
    pub fn error(&self) -> Option<Error> {
        self.error
    }

    /// Drops the module so far, and any error. It keeps its options and its memory.
    pub fn reset(&mut self) {
        let Self {
            target: _,
            generator: _,
            declares_requirements: _,
            fills_interfaces: _,
            code,
            sections,
            next_id,
            block,
            frame,
            locals,
            gaps,
            global_line,
            records,
            undefined,
            shared,
            imports,
            layouts,
            error,
        } = self;
        sections.iter_mut().chain([code, locals]).for_each(Vec::clear);
        *next_id = AnyId::FIRST;
        *block = None;
        *frame = Frame::None;
        *global_line = 0..0;
        *undefined = 0;
        *error = None;
        gaps.clear();
        records.clear();
        shared.clear();
        imports.clear();
        layouts.clear();
    }

    /// Encodes `instruction` at the end of the code, and says whether that worked.
    #[inline(always)]
    fn append(&mut self, instruction: Instruction<impl Operands>) -> bool {
        let (op, start) = (instruction.op(), self.code.len());
        let id = instruction.chosen_id().unwrap_or(self.next_id);
        match instruction.encode(id, &mut self.code) {
            Ok(highest_id) if highest_id < self.next_id.get() => return true,
            Ok(highest_id) => self.refuse(op, start, Problem::Undefined(AnyId::new(highest_id).unwrap_or(AnyId::LAST))),
            Err(error) => self.fail(error),
        }
        false
    }

    /// Drops the instruction at `start`, and records what is wrong with it.
    #[cold]
    fn refuse(&mut self, op: Op, start: usize, problem: Problem) {
        self.code.truncate(start);
        self.fail(problem.at(op));
    }

    #[inline]
    fn take_id(&mut self) -> AnyId {
        let id = self.next_id;
        self.next_id = id.after(1);
        id
    }

    #[inline]
    fn record(&self, id: u32) -> Record {
        self.records.get(id as usize).copied().unwrap_or_default()
    }

    #[inline]
    fn set_record(&mut self, id: AnyId, record: Record) {
        let index = id.get() as usize;
        if index >= self.records.len() {
            // The slack saves doing this for each new id.
            self.records.resize(index + 32, Record::None);
        }
        self.records[index] = record;
    }

    /// The words of the instruction that declares the type `id`; none if there is none.
    #[inline]
    fn type_words(&self, id: u32) -> &[u32] {
        let Record::Type { start, .. } = self.record(id) else { return &[] };
        let rest = &self.sections[Section::Globals as usize][start as usize..];
        &rest[..word::count(rest[0])]
    }

    /// The opcode that declares the type `id`, or `OpNop` if there is none.
    #[inline]
    fn type_op(&self, id: u32) -> Op {
        self.type_words(id).first().map_or(Op::Nop, |&first| word::opcode(first))
    }
}

impl Emit for Builder {
    // Each method gets a copy in which the head is constant and the operands stay in registers.
    #[inline(always)]
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        let (head, start) = (instruction.head, self.code.len());
        if !self.append(instruction) {
            return None;
        }
        match head.placement {
            Placement::Block if self.block.is_some() && head.chosen_id.is_none() => head.result.map(|_| self.take_id()),
            _ => self.file(&head, start),
        }
    }

    #[inline]
    fn new_id(&mut self) -> AnyId {
        let id = self.take_id();
        self.set_record(id, Record::Reserved);
        self.undefined += 1;
        id
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[inline]
    fn import(&mut self, set: ExtSet) -> SetId {
        self.imports.id_of(set).unwrap_or_else(|| self.ext_inst_import(ext::import_name(set)))
    }
}
