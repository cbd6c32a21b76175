//! Splits an instruction into operands, as the grammar and the module's types dictate.

use crate::grammar::{Category, EntryId, ExtSet, Op, OperandCursor, OperandKind, OperandSpec, Quantifier, Table, word};
use crate::inst::string_length;
use crate::{Id, Inst, Module, Type};

/// One operand of an instruction. An enumerant's parameters are operands of their own.
///
/// See the [example of `OperandIter`](crate::OperandIter).
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// Its kind and name.
    pub spec: OperandSpec,
    /// The index of its first word in the instruction.
    pub word: usize,
    /// Its words.
    pub words: &'a [u32],
    /// What they mean.
    pub value: Value<'a>,
}

/// What an operand holds.
///
/// See the [example of `OperandIter`](crate::OperandIter).
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// An id: the result, the result type or any other.
    Id(Id),
    /// A 32-bit literal integer.
    Integer(u32),
    /// A 32-bit literal float.
    Float(f32),
    /// A number of this scalar type, in the operand's words, lowest first.
    Number(&'a Type),
    /// A string, without its terminator. It need not be UTF-8.
    String(&'a [u8]),
    /// An enumerant, or the instruction that `OpExtInst` or `OpSpecConstantOp` names.
    Named(EntryId),
    /// Flags of the operand's kind.
    Mask(u32),
    /// The number of an instruction that its non-semantic set's grammar does not have.
    UnknownExtended(u32),
}

/// Why an instruction cannot be decoded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Malformed {
    UnknownOpcode,
    UnknownEnumerant(OperandKind),
    UnknownExtended(ExtSet),
    UnknownSpecConstantOp,
    Missing(OperandSpec),
    Extra,
    ZeroId(OperandSpec),
    NotASet,
    Unterminated,
    NoNumericType,
    ShortNumber { width: u32 },
}

/// The operands of one instruction, from [`Module::operands`]. It stops early at an operand that cannot be decoded.
///
/// ```
/// # use spirvkit_core::{Module, Value};
/// // %1 = OpTypeInt 32 0
/// let module = Module::from_words(vec![0x0723_0203, 0x0001_0000, 0, 2, 0, 0x0004_0015, 1, 32, 0])?;
/// let width = module.operands(module.inst(0)).find(|operand| operand.word == 2).unwrap();
/// assert!(matches!(width.value, Value::Integer(32)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct OperandIter<'a> {
    module: &'a Module<'a>,
    inst: Inst<'a>,
    cursor: OperandCursor,
    /// The word at which the next operand starts.
    pub(crate) word: usize,
}

impl<'a> Iterator for OperandIter<'a> {
    type Item = Operand<'a>;

    #[inline]
    fn next(&mut self) -> Option<Operand<'a>> {
        self.decode().unwrap_or_else(|_| {
            self.word = usize::MAX;
            None
        })
    }
}

impl<'a> OperandIter<'a> {
    #[inline]
    pub(crate) fn new(module: &'a Module<'a>, inst: Inst<'a>) -> Self {
        let cursor = OperandCursor::new(inst.op().entry().map_or(&[], |entry| entry.operands()));
        Self { module, inst, cursor, word: 1 }
    }

    /// The next operand, or `None` where the instruction properly ends.
    #[inline(always)]
    pub(crate) fn decode(&mut self) -> Result<Option<Operand<'a>>, Malformed> {
        let rest = self.inst.words_from(self.word);
        let (spec, first) = match (self.cursor.next(), rest.first()) {
            (Some(spec), Some(&first)) => (spec, first),
            (Some(spec), None) if spec.quantifier == Quantifier::One => return Err(Malformed::Missing(spec)),
            (None, Some(_)) => return Err(Malformed::Extra),
            (_, None) => return Ok(None),
        };
        let mut length = 1;
        let value = match spec.kind.category() {
            Category::Id if first == 0 => return Err(Malformed::ZeroId(spec)),
            Category::Id => Value::Id(Id(first)),
            Category::ValueEnum => {
                let id = Table::of_kind(spec.kind).id_by_value(first).ok_or(Malformed::UnknownEnumerant(spec.kind))?;
                self.cursor.enter_enumerant(id.entry());
                Value::Named(id)
            }
            Category::BitEnum => {
                if bits(first).any(|bit| Table::of_kind(spec.kind).id_by_value(bit).is_none()) {
                    return Err(Malformed::UnknownEnumerant(spec.kind));
                }
                self.cursor.enter_mask(spec.kind, first);
                Value::Mask(first)
            }
            Category::Literal | Category::Composite => match spec.kind {
                OperandKind::LiteralString => {
                    let bytes = string_length(rest).ok_or(Malformed::Unterminated)?;
                    length = bytes / 4 + 1;
                    Value::String(&bytemuck::cast_slice(rest)[..bytes])
                }
                OperandKind::LiteralContextDependentNumber => {
                    let ty = self.number_type()?;
                    length = ty.width.div_ceil(32) as usize;
                    if length > rest.len() {
                        return Err(Malformed::ShortNumber { width: ty.width });
                    }
                    Value::Number(ty)
                }
                OperandKind::LiteralExtInstInteger => self.extended(first)?,
                OperandKind::LiteralSpecConstantOpInteger => {
                    let id = Op::table().id_by_value(first).filter(|_| Op(first).is_spec_constant_operation());
                    let id = id.ok_or(Malformed::UnknownSpecConstantOp)?;
                    self.cursor.enter_spec_constant_op(id.entry());
                    Value::Named(id)
                }
                OperandKind::LiteralFloat => Value::Float(f32::from_bits(first)),
                _ => Value::Integer(first),
            },
        };
        let word = self.word;
        self.word += length;
        Ok(Some(Operand { spec, word, words: &rest[..length], value }))
    }

    /// The type of a literal whose width depends on it: that of a switch's selector, or of a constant.
    #[inline]
    fn number_type(&self) -> Result<&'a Type, Malformed> {
        let is_switch = self.inst.op() == Op::Switch;
        let ty = match is_switch {
            true => self.module.type_of(self.inst.id(word::Switch::SELECTOR)),
            false => self.module.ty(self.inst.id(word::RESULT_TYPE)),
        };
        let is_allowed = ty.op == Op::TypeInt || (ty.op == Op::TypeFloat && !is_switch);
        if is_allowed && ty.width > 0 { Ok(ty) } else { Err(Malformed::NoNumericType) }
    }

    /// Decodes the `number` of an extended instruction, and expects that instruction's operands next.
    #[inline]
    fn extended(&mut self, number: u32) -> Result<Value<'a>, Malformed> {
        let set = self.module.ext_set(self.inst.id(word::ExtInst::SET)).ok_or(Malformed::NotASet)?;
        let id = Table::of_set(set).id_by_value(number);
        self.cursor.enter_extended(set, id.map(EntryId::entry));
        match id {
            Some(id) => Ok(Value::Named(id)),
            None if set.is_non_semantic() => Ok(Value::UnknownExtended(number)),
            None => Err(Malformed::UnknownExtended(set)),
        }
    }
}

impl Operand<'_> {
    /// Calls `visit` with the grammar's entry for the enumerant, instruction or each bit that it names.
    #[inline]
    pub fn for_each_entry(&self, mut visit: impl FnMut(EntryId)) {
        match self.value {
            Value::Named(id) => visit(id),
            Value::Mask(mask) => {
                bits(mask).filter_map(|bit| Table::of_kind(self.spec.kind).id_by_value(bit)).for_each(visit)
            }
            _ => {}
        }
    }
}

/// Each set bit of `mask` as a mask of its own, lowest first.
#[inline]
fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = mask & mask.wrapping_neg();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}
