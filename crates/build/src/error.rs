//! What can go wrong that the compiler cannot catch.

use crate::{AnyId, ExtSet, LabelId, Op, TypeId};
use std::{fmt, io};

/// The first misuse of a builder or writer.
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let (int, one) = (b.type_of::<u32>(), b.constant_of(1u32));
/// b.i_add(int, one, one);
/// let error = b.finish().unwrap_err();
/// assert_eq!((error.op, error.problem), (Some(Op::IAdd), Problem::OutsideFunction));
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error {
    /// The instruction at fault, unless it is the module as a whole.
    pub op: Option<Op>,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with an instruction or a module.
///
/// See the [example of `Error`](crate::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// The instruction has more than 65,535 words.
    TooLong,
    /// A string holds a NUL.
    Nul,
    /// An operand is given after an optional one that is left out.
    Gap,
    /// A constant's literal does not fit this type: it has the wrong width or is out of range, or the type is no
    /// number.
    LiteralWidth(TypeId),
    /// A float constant of this type is given a signed integer, whose bits are another number.
    IntegerForFloat(TypeId),
    /// `OpSpecConstantOp` cannot name the instruction.
    NotSpecializable,
    /// The instruction belongs in a function or graph, and none is open.
    OutsideFunction,
    /// The instruction belongs in a block, and none is open.
    OutsideBlock,
    /// A parameter comes after the function's first block.
    LateParameter,
    /// This block has no terminator.
    Unterminated(LabelId),
    /// This function or graph is still open.
    Unfinished(AnyId),
    /// No instruction defines this id.
    Undefined(AnyId),
    /// The id chosen for a result was not reserved, or is already defined.
    NotReserved(AnyId),
    /// The id chosen for a result is of another kind.
    WrongKind(AnyId),
    /// A decoration would change this array or struct for everyone who has asked for it.
    SharedType(TypeId),
    /// The type has no place in a block of the requested layout.
    NoLayout(TypeId),
    /// The module has no memory model.
    NoMemoryModel,
    /// The module already has another memory model.
    SecondMemoryModel,
    /// The writer does not know the id of this set.
    NotImported(ExtSet),
    /// The reader cannot decode the instruction, so what it needs and uses is not known.
    Unreadable,
    /// The module is larger than 1 GiB, a block is larger than 4 GiB, or the ids have run out.
    TooLarge,
    /// The sink failed.
    Io(io::ErrorKind),
}

impl Problem {
    /// The error of an instruction with this problem.
    #[inline]
    pub fn at(self, op: Op) -> Error {
        Error { op: Some(op), problem: self }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { op: None, problem }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong => f.write_str("the instruction has more than 65,535 words"),
            Self::Nul => f.write_str("a string holds a NUL, which would end it early"),
            Self::Gap => f.write_str("an operand is given after an optional one that is left out"),
            Self::LiteralWidth(ty) => write!(f, "{ty} is not a number type that the literal fits: check its suffix"),
            Self::IntegerForFloat(ty) => {
                write!(f, "{ty} is a float type: write `1.0f32` for the value, or `1u32` for its bits")
            }
            Self::NotSpecializable => f.write_str("`OpSpecConstantOp` cannot name this instruction"),
            Self::OutsideFunction => f.write_str("no function or graph that could hold it is open"),
            Self::OutsideBlock => f.write_str("no block is open: start one with `label` or `begin_block`"),
            Self::LateParameter => f.write_str("the function's first block has already begun"),
            Self::Unterminated(block) => write!(f, "block {block} has no terminator"),
            Self::Unfinished(id) => write!(f, "the function or graph {id} has not ended"),
            Self::Undefined(id) => write!(f, "{id} is never defined"),
            Self::NotReserved(id) => write!(f, "{id} is already defined, or did not come from `reserve`"),
            Self::WrongKind(id) => write!(f, "{id} is not the kind of id that this instruction defines"),
            Self::SharedType(ty) => {
                write!(f, "type {ty} was asked for more than once: make the one to decorate with `distinct()`")
            }
            Self::NoLayout(ty) => write!(
                f,
                "type {ty} has no size in this layout: use numbers of 8 bits or more, vectors, matrices, physical \
                 pointers, and arrays and structs laid out by the same standard"
            ),
            Self::NoMemoryModel => f.write_str("the module has no memory model: call `memory_model`"),
            Self::SecondMemoryModel => f.write_str("the module already has another memory model"),
            Self::NotImported(set) => {
                write!(f, "`{}` has no id: import it, or call `use_import`", set.name())
            }
            Self::Unreadable => f.write_str("its operands do not fit the grammar or their types"),
            Self::TooLarge => f.write_str("the module is over 1 GiB, a block is over 4 GiB, or the ids have run out"),
            Self::Io(kind) => write!(f, "cannot write: {kind}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            Some(op) => write!(f, "`{op}`: {}", self.problem),
            None => self.problem.fmt(f),
        }
    }
}

/// The same as `Display`, since that is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
