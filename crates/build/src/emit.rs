//! The small core that every method goes through.
//!
//! A typed method calls one of the functions at the end of this file with its opcode as a constant. That makes an
//! [`Instruction`], whose operands are still Rust values, and hands it to an [`Emit`] to encode where it wants.

use crate::instruction::Head;
use crate::{AnyId, Error, ExtSet, IdKind, Instruction, Instructions, Op, Operands, Problem, ResultId};
use crate::{Literal, SetId, TypeId, ValueId, ext};
use spirvkit_core::Scalar;

/// Takes instructions. Implement it to get every method of [`Instructions`] and [`Shorthands`](crate::Shorthands).
///
/// ```
/// use spirvkit_build::*;
///
/// /// Keeps each instruction in a vector of its own.
/// #[derive(Default)]
/// struct Listing {
///     instructions: Vec<Vec<u32>>,
///     ids: u32,
///     error: Option<Error>,
/// }
///
/// impl Emit for Listing {
///     fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
///         let id = instruction.result_word().map(|_| instruction.chosen_id().unwrap_or_else(|| self.new_id()));
///         let mut words = Vec::new();
///         match instruction.encode(id.or(AnyId::new(1))?, &mut words) {
///             Ok(_) => self.instructions.push(words),
///             Err(error) => self.fail(error),
///         }
///         id
///     }
///
///     fn new_id(&mut self) -> AnyId {
///         self.ids += 1;
///         AnyId::new(self.ids).unwrap()
///     }
///
///     fn fail(&mut self, error: Error) {
///         self.error.get_or_insert(error);
///     }
/// }
///
/// let mut listing = Listing::default();
/// listing.constant_of(7u32);
/// assert_eq!(listing.instructions, [[0x4_0015, 1, 32, 0], [0x4_002b, 1, 2, 7]]);
/// ```
pub trait Emit: Sized {
    /// Takes one instruction, and returns the id of its result, or of the instruction that stands in for it. It
    /// returns `None` if there is no result, and may after a failure.
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId>;

    /// An id that nothing defines yet.
    fn new_id(&mut self) -> AnyId;

    /// Records a misuse. The methods go on after one, so an implementation keeps the first and reports it at the end.
    fn fail(&mut self, error: Error);

    /// The id of `set`. This emits an import each time, which is right where shared instructions are deduplicated.
    fn import(&mut self, set: ExtSet) -> SetId {
        self.ext_inst_import(ext::import_name(set))
    }
}

/// Passes instructions on with one change. From [`with_id`](crate::Shorthands::with_id),
/// [`distinct`](crate::Shorthands::distinct), [`shared`](crate::Shorthands::shared) and
/// [`spec_constant_op`](crate::Shorthands::spec_constant_op).
///
/// See the [example of `Shorthands`](crate::Shorthands).
#[derive(Debug)]
#[must_use = "call an instruction's method on it"]
pub struct Modified<'a, E> {
    pub(crate) inner: &'a mut E,
    pub(crate) change: Change,
}

/// What a [`Modified`] does to the instructions that pass through it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// Gives the result this id, which is of this kind.
    Id(AnyId, IdKind),
    /// Says whether an equal declaration may stand in for it.
    Shared(bool),
    /// Wraps it in an `OpSpecConstantOp`.
    Specialized,
    /// Exempts it from any other change.
    Supporting,
}

/// Emits what a shorthand needs beside its own instruction, untouched by any [`Modified`] that `inner` is.
#[inline]
pub(crate) fn supporting<E>(inner: &mut E) -> Modified<'_, E> {
    Modified { inner, change: Change::Supporting }
}

impl<E: Emit> Modified<'_, E> {
    #[cold]
    fn refuse(&mut self, error: Error) -> Option<AnyId> {
        self.fail(error);
        None
    }
}

impl<E: Emit> Emit for Modified<'_, E> {
    #[inline(always)]
    fn emit(&mut self, mut instruction: Instruction<impl Operands>) -> Option<AnyId> {
        let head = &mut instruction.head;
        match self.change {
            _ if head.is_supporting => {}
            Change::Supporting => head.is_supporting = true,
            Change::Shared(is_shared) => head.is_shared = is_shared,
            Change::Id(id, kind) if head.result.is_some_and(|own| own == kind || kind == IdKind::Any) => {
                head.chosen_id = Some(id);
            }
            Change::Id(id, _) => return self.refuse(Problem::WrongKind(id).at(head.op)),
            Change::Specialized if head.op.is_spec_constant_operation() => {
                let Instruction { head: Head { op, chosen_id, .. }, result_type, operands } = instruction;
                let head = Head { chosen_id, ..const { Head::of(Op::SpecConstantOp, Some(IdKind::Value), true) } };
                return self.inner.emit(Instruction { head, result_type, operands: (op.0, operands) });
            }
            Change::Specialized => return self.refuse(Problem::NotSpecializable.at(head.op)),
        }
        self.inner.emit(instruction)
    }

    fn new_id(&mut self) -> AnyId {
        self.inner.new_id()
    }

    fn fail(&mut self, error: Error) {
        self.inner.fail(error);
    }

    fn import(&mut self, set: ExtSet) -> SetId {
        self.inner.import(set)
    }
}

/// Emits an instruction that has no result.
#[inline(always)]
pub(crate) fn plain<const OP: u32>(out: &mut impl Emit, operands: impl Operands) {
    out.emit(Instruction { head: const { Head::of(Op(OP), None, false) }, result_type: None, operands });
}

/// Emits an instruction that has a result and no result type.
#[inline(always)]
pub(crate) fn untyped<const OP: u32, R: ResultId>(out: &mut impl Emit, operands: impl Operands) -> R {
    let head = const { Head::of(Op(OP), Some(R::KIND), false) };
    or_placeholder(out.emit(Instruction { head, result_type: None, operands }))
}

/// Emits an instruction that has a result type.
#[inline(always)]
pub(crate) fn typed<const OP: u32, R: ResultId>(out: &mut impl Emit, ty: TypeId, operands: impl Operands) -> R {
    let head = const { Head::of(Op(OP), Some(R::KIND), true) };
    or_placeholder(out.emit(Instruction { head, result_type: Some(ty), operands }))
}

/// Emits a constant or a specialisation constant that is one number.
#[inline(always)]
pub(crate) fn number<const OP: u32, L: Literal>(out: &mut impl Emit, ty: TypeId, value: L) -> ValueId {
    let has_signed_literal = L::SCALAR == Scalar::Signed;
    let head = Head { has_signed_literal, ..const { Head::of(Op(OP), Some(IdKind::Value), true) } };
    or_placeholder(out.emit(Instruction { head, result_type: Some(ty), operands: value }))
}

/// Emits an instruction of an extended set.
#[inline]
pub(crate) fn extended(out: &mut impl Emit, set: ExtSet, number: u32, ty: TypeId, operands: impl Operands) -> ValueId {
    let set = out.import(set);
    typed::<{ Op::ExtInst.0 }, _>(out, ty, (set, (number, operands)))
}

/// After a failure the caller goes on with an id that nothing defines.
#[inline]
pub(crate) fn or_placeholder<R: ResultId>(id: Option<AnyId>) -> R {
    id.unwrap_or(AnyId::LAST).cast()
}
