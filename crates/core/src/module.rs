//! A module: its words, the tables of its index, and the questions about instructions and ids that they answer.

use crate::calls::Call;
use crate::decorations::Decorated;
use crate::functions::{BasicBlock, EntryInst, Function};
use crate::grammar::{
    AddressingModel, CapabilitySet, EntrySet, ExtSet, ExtensionSet, MemoryModel, Op, OperandKind, Table, word,
};
use crate::names::MemberName;
use crate::reused::Reused;
use crate::{Diagnostics, Header, Id, IdMap, Inst, OperandIter, Type, Value, binary, reader};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// A module's words, and the index over them.
///
/// It borrows its input, unless that is misaligned or in the other byte order: then it holds one converted copy.
///
/// ```
/// # use spirvkit_core::{Module, grammar::{Capability, Version}};
/// let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// let module = Module::parse(&bytes)?;
/// assert!(module.header().version <= Version::V1_6);
/// assert!(module.capabilities().contains(Capability::Shader));
/// assert_eq!(module.entry_points()[0].name(&module), b"main");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Module<'a> {
    pub(crate) words: Cow<'a, [u32]>,
    pub(crate) header: Header,
    pub(crate) records: Reused<Record>,
    pub(crate) definitions: IdMap<Definition>,
    /// Starts with [`Type::NONE`].
    pub(crate) types: Reused<Type>,
    pub(crate) sets: Reused<ExtSet>,
    /// Sorted by target, member and position.
    pub(crate) decorations: Reused<Decorated>,
    pub(crate) entry_points: Reused<EntryInst>,
    /// Each execution mode's function and instruction, sorted.
    pub(crate) modes: Reused<(Id, u32)>,
    pub(crate) functions: Reused<Function>,
    pub(crate) blocks: Reused<BasicBlock>,
    pub(crate) calls: Reused<Call>,
    pub(crate) capabilities: CapabilitySet,
    pub(crate) extensions: ExtensionSet,
    pub(crate) entries: EntrySet,
    /// The positions of the variables before the first function.
    pub(crate) variables: Reused<u32>,
    /// The position after the last `OpCapability` or `OpExtension`.
    pub(crate) requirements_end: u32,
    /// The positions from the first `OpName` to the last.
    pub(crate) name_span: Range<u32>,
    /// For each id, one more than the position of its first `OpName`.
    pub(crate) names: OnceLock<IdMap<u32>>,
    /// The positions from the first `OpMemberName` to the last.
    pub(crate) member_name_span: Range<u32>,
    pub(crate) member_names: OnceLock<Vec<MemberName>>,
    pub(crate) faults: Diagnostics,
}

/// What is kept for each instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub start: u32,
    /// A bit for each of the first 32 words that uses an id, or else [`UNDECODED`].
    pub uses: u32,
}

/// `Record::uses` of an instruction that could not be decoded. Word 0 holds no id, so its bit is free for this.
pub(crate) const UNDECODED: u32 = 1;

/// What is kept for each id. All zero means that nothing defines it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Definition {
    /// The position of the instruction that defines it.
    pub inst: u32,
    /// A value's type, as an index into `types`.
    pub value_type: u32,
    /// An index into the table that `kind` names.
    pub slot: u32,
    /// One more than the index of its first decoration.
    pub decorations: u32,
    pub op: u16,
    pub kind: SlotKind,
}

/// Which table has more about an id. A label, and any id that is defined in a block, has that block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u16)] // Leaves `Definition` without padding, so that a table of them is cleared in one go.
pub(crate) enum SlotKind {
    #[default]
    None,
    Type,
    Set,
    Function,
    Block,
}

impl Definition {
    #[inline]
    pub(crate) fn slot_if(&self, kind: SlotKind) -> Option<usize> {
        (self.kind == kind).then_some(self.slot as usize)
    }
}

impl<'a> Module<'a> {
    /// Reads a binary module, in either byte order and at any alignment.
    ///
    /// # Errors
    ///
    /// If the header is wrong, or any instruction is malformed or newer than the grammar.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Diagnostics> {
        reader::read(binary::words_of(bytes).map_err(|fault| *fault)?, false)
    }

    /// As [`parse`](Self::parse), from borrowed or owned words.
    pub fn from_words(words: impl Into<Cow<'a, [u32]>>) -> Result<Self, Diagnostics> {
        reader::read(words.into(), false)
    }

    /// Reads a module that may have instructions that are malformed, or newer than the grammar. They can still be
    /// walked as words, and [`faults`](Self::faults) lists them.
    ///
    /// # Errors
    ///
    /// If the header is wrong.
    pub fn parse_lenient(bytes: &'a [u8]) -> Result<Self, Diagnostics> {
        Self::from_words_lenient(binary::words_of(bytes).map_err(|fault| *fault)?)
    }

    /// As [`parse_lenient`](Self::parse_lenient), from borrowed or owned words.
    pub fn from_words_lenient(words: impl Into<Cow<'a, [u32]>>) -> Result<Self, Diagnostics> {
        reader::read(words.into(), true)
    }

    /// Why some instructions could not be decoded. Only a lenient read leaves any.
    pub fn faults(&self) -> &Diagnostics {
        &self.faults
    }

    /// Whether `inst` fits the grammar. Only a lenient read leaves any that does not.
    #[inline]
    pub fn is_decoded(&self, inst: Inst<'_>) -> bool {
        self.records.get(inst.index() as usize).is_some_and(|record| record.uses & UNDECODED == 0)
    }

    /// Its header.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// All of its words, header included, in the host's byte order.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The capabilities that it declares, and those that they imply.
    #[inline]
    pub fn capabilities(&self) -> &CapabilitySet {
        &self.capabilities
    }

    /// The known extensions that it declares.
    #[inline]
    pub fn extensions(&self) -> &ExtensionSet {
        &self.extensions
    }

    /// Its `OpCapability` and `OpExtension` instructions, in order.
    #[inline]
    pub fn requirements(&self) -> impl Iterator<Item = Inst<'_>> {
        self.instructions_in(0..self.requirements_end)
            .filter(|inst| matches!(inst.op(), Op::Capability | Op::Extension))
    }

    /// The variables that it declares before its first function, in order.
    #[inline]
    pub fn global_variables(&self) -> impl Iterator<Item = Inst<'_>> {
        self.variables.iter().map(|&index| self.inst(index))
    }

    /// Every opcode, extended instruction and enumerant that appears in it.
    #[inline]
    pub fn entries_used(&self) -> &EntrySet {
        &self.entries
    }

    /// Whether any of its instructions has this opcode, or is an `OpSpecConstantOp` that names it.
    #[inline]
    pub fn has_op(&self, op: Op) -> bool {
        Op::table().id_by_value(op.0).is_some_and(|id| self.entries.contains(id))
    }

    /// Whether the enumerant `value` of `table` appears anywhere in it.
    #[inline]
    pub fn mentions(&self, table: Table, value: u32) -> bool {
        table.id_by_value(value).is_some_and(|entry| self.entries.contains(entry))
    }

    /// The operands of its `OpMemoryModel`, or zeros if it has none.
    pub fn models(&self) -> (AddressingModel, MemoryModel) {
        let inst = self.instructions().find(|inst| inst.op() == Op::MemoryModel).unwrap_or(Inst::MISSING);
        let addressing = AddressingModel(inst.word(word::MemoryModel::ADDRESSING_MODEL));
        (addressing, MemoryModel(inst.word(word::MemoryModel::MEMORY_MODEL)))
    }

    /// How many instructions it has.
    #[inline]
    pub fn instruction_count(&self) -> u32 {
        self.records.len() as u32
    }

    /// The instruction at `index`, or [`Inst::MISSING`] past the last.
    #[inline]
    pub fn inst(&self, index: u32) -> Inst<'_> {
        self.records.get(index as usize).map_or(Inst::MISSING, |record| self.inst_at(index, record))
    }

    #[inline]
    fn inst_at(&self, index: u32, record: &Record) -> Inst<'_> {
        Inst::new(&self.words, index, record.start)
    }

    /// Its instructions in order.
    #[inline]
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Inst<'_>> + ExactSizeIterator + Clone {
        self.instructions_in(0..self.instruction_count())
    }

    /// The instructions at these positions, such as a function's or a block's.
    #[inline]
    pub fn instructions_in(
        &self,
        range: Range<u32>,
    ) -> impl DoubleEndedIterator<Item = Inst<'_>> + ExactSizeIterator + Clone {
        let records = self.records.get(range.start as usize..range.end as usize).unwrap_or_default();
        records.iter().zip(range).map(|(record, index)| self.inst_at(index, record))
    }

    /// The instructions at these positions whose opcode and first four words pass `test`. Words past the end of an
    /// instruction are arbitrary.
    ///
    /// It tests 64 at a time, so that a test without branches costs no misprediction for those that fail it.
    #[inline]
    pub fn instructions_where<'m>(
        &'m self,
        range: Range<u32>,
        test: impl Fn(Op, &[u32; 4]) -> bool,
    ) -> impl Iterator<Item = Inst<'m>> {
        let words = self.words();
        let passes = move |start: usize| match words.get(start..start + 4).and_then(<[u32]>::first_chunk) {
            Some(head) => test(word::opcode(head[0]), head),
            None => test(word::opcode(words[start]), &padded(&words[start..])),
        };
        let mut batch = range.start..range.start;
        // A bit for each instruction of the batch that passed and has not been yielded yet.
        let mut passed = 0u64;
        std::iter::from_fn(move || {
            while passed == 0 {
                batch = batch.end..range.end.min(batch.end.saturating_add(u64::BITS));
                if batch.is_empty() {
                    return None;
                }
                let records = self.records.get(batch.start as usize..batch.end as usize)?;
                passed = records.iter().rfold(0, |bits, record| bits << 1 | u64::from(passes(record.start as usize)));
            }
            let index = batch.start + passed.trailing_zeros();
            passed &= passed - 1;
            Some(self.inst(index))
        })
    }

    /// The operands of `inst`, decoded.
    #[inline]
    pub fn operands<'m>(&'m self, inst: Inst<'m>) -> OperandIter<'m> {
        OperandIter::new(self, inst)
    }

    /// A bit for each of the first 32 words of `inst` that [`for_each_use`](Self::for_each_use) visits.
    #[inline]
    pub fn use_mask(&self, inst: Inst<'_>) -> u32 {
        self.records.get(inst.index() as usize).map_or(0, |record| record.uses & !UNDECODED)
    }

    /// Calls `visit` with the word index and value of each id that `inst` uses: all but its result.
    #[inline]
    pub fn for_each_use(&self, inst: Inst<'_>, mut visit: impl FnMut(usize, Id)) {
        let mut uses = self.use_mask(inst);
        while uses != 0 {
            let word = uses.trailing_zeros() as usize;
            visit(word, inst.id(word));
            uses &= uses - 1;
        }
        if inst.word_count() > u32::BITS as usize {
            self.for_each_late_use(inst, &mut visit);
        }
    }

    /// Visits the uses that are past the words which `Record::uses` covers.
    #[cold]
    pub(crate) fn for_each_late_use(&self, inst: Inst<'_>, visit: &mut dyn FnMut(usize, Id)) {
        for operand in self.operands(inst).filter(|operand| operand.word >= u32::BITS as usize) {
            if let Value::Id(id) = operand.value
                && operand.spec.kind != OperandKind::IdResult
            {
                visit(operand.word, id);
            }
        }
    }

    /// An empty map of the right size for this module's ids.
    pub fn id_map<T: Clone + Default>(&self) -> IdMap<T> {
        IdMap::with_dense_ids(self.definitions.dense_ids())
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn definition(&self, id: Id) -> Option<Inst<'_>> {
        let definition = &self.definitions[id];
        (definition.op != 0).then(|| self.inst(definition.inst))
    }

    /// The opcode that defines `id`, or `OpNop` if nothing does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        Op(self.definitions[id].op.into())
    }

    /// The extended instruction sets that it imports, in order.
    #[inline]
    pub fn imported_sets(&self) -> &[ExtSet] {
        &self.sets
    }

    /// The set that `id` imports, if it is an `OpExtInstImport`.
    #[inline]
    pub fn ext_set(&self, id: Id) -> Option<ExtSet> {
        self.definitions[id].slot_if(SlotKind::Set).map(|slot| self.sets[slot])
    }

    /// The set of `inst`, if it is an extended instruction.
    #[inline]
    pub fn ext_set_of(&self, inst: Inst<'_>) -> Option<ExtSet> {
        if inst.op().is_extended() { self.ext_set(inst.id(word::ExtInst::SET)) } else { None }
    }
}

#[cold]
fn padded(words: &[u32]) -> [u32; 4] {
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}
