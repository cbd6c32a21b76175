//! The methods that are written by hand.

use crate::emit::{Change, number, plain, supporting};
use crate::encode::{Carrier, Each};
use crate::*;
use spirvkit_core::Scalar;
use spirvkit_core::grammar::word;

/// The instructions that choose their own opcode or take a number of any width, ways to choose a result's id, and
/// short forms of common types and constants. Everything that implements [`Emit`] has them.
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let float = b.type_of::<f32>();
/// assert_eq!(b.constant_of(0.5f32), b.constant(float, 0.5f32));
/// assert_ne!(b.distinct().constant_of(0.5f32), b.constant_of(0.5f32));
/// ```
pub trait Shorthands: Emit {
    /// An id to refer to before [`with_id`](Self::with_id) defines it.
    #[inline]
    fn reserve<T: ResultId>(&mut self) -> T {
        self.new_id().cast()
    }

    /// Gives `id` to the result of the method called next, as in `b.with_id(pointer).type_pointer(class, node)`.
    #[inline]
    fn with_id<T: ResultId>(&mut self, id: T) -> Modified<'_, Self> {
        Modified { inner: self, change: Change::Id(id.into(), T::KIND) }
    }

    /// Makes the method called next declare a new type or constant even if an equal one exists, so that it can have
    /// decorations of its own.
    #[inline]
    fn distinct(&mut self) -> Modified<'_, Self> {
        Modified { inner: self, change: Change::Shared(false) }
    }

    /// Makes the declaration called next reuse an equal one that was made this way. Structs are otherwise distinct.
    #[inline]
    fn shared(&mut self) -> Modified<'_, Self> {
        Modified { inner: self, change: Change::Shared(true) }
    }

    /// Turns the method called next into an `OpSpecConstantOp`, as in `b.spec_constant_op().i_add(int, size, one)`.
    #[doc(alias = "OpSpecConstantOp")]
    #[inline]
    fn spec_constant_op(&mut self) -> Modified<'_, Self> {
        Modified { inner: self, change: Change::Specialized }
    }

    /// Starts the block with this reserved label.
    #[inline]
    fn begin_block(&mut self, label: LabelId) {
        self.with_id(label).label();
    }

    /// Writes `OpDecorate`, `OpDecorateId` or `OpDecorateString`, whichever the decoration's parameters need.
    #[doc(alias("OpDecorate", "OpDecorateId", "OpDecorateString"))]
    fn decorate(&mut self, target: impl Into<AnyId>, decoration: Decoration<'_>) {
        let operands = (target.into(), decoration);
        match decoration.carrier() {
            Carrier::Literals => plain::<{ Op::Decorate.0 }>(self, operands),
            Carrier::Ids => plain::<{ Op::DecorateId.0 }>(self, operands),
            Carrier::Strings => plain::<{ Op::DecorateString.0 }>(self, operands),
        }
    }

    /// Writes `OpMemberDecorate`, `OpMemberDecorateIdEXT` or `OpMemberDecorateString`, whichever the decoration's
    /// parameters need.
    #[doc(alias("OpMemberDecorate", "OpMemberDecorateIdEXT", "OpMemberDecorateString"))]
    fn member_decorate(&mut self, structure: TypeId, member: u32, decoration: Decoration<'_>) {
        let operands = (structure, (member, decoration));
        match decoration.carrier() {
            Carrier::Literals => plain::<{ Op::MemberDecorate.0 }>(self, operands),
            Carrier::Ids => plain::<{ Op::MemberDecorateIdEXT.0 }>(self, operands),
            Carrier::Strings => plain::<{ Op::MemberDecorateString.0 }>(self, operands),
        }
    }

    /// Writes `OpExecutionMode`, or `OpExecutionModeId` if the mode's parameters are ids.
    #[doc(alias("OpExecutionMode", "OpExecutionModeId"))]
    fn execution_mode(&mut self, entry_point: FunctionId, mode: ExecutionMode) {
        match mode.carrier() {
            Carrier::Ids => plain::<{ Op::ExecutionModeId.0 }>(self, (entry_point, mode)),
            Carrier::Literals | Carrier::Strings => plain::<{ Op::ExecutionMode.0 }>(self, (entry_point, mode)),
        }
    }

    /// Writes `OpSource`, and as many `OpSourceContinued` as the text needs. Text needs a file.
    #[doc(alias = "OpSource")]
    fn source(&mut self, language: SourceLanguage, version: u32, file: Option<StringId>, text: Option<&str>) {
        let mut pieces = text.into_iter().flat_map(pieces);
        plain::<{ Op::Source.0 }>(self, (language, (version, (file, pieces.next()))));
        pieces.for_each(|piece| self.source_continued(piece));
    }

    /// Writes a `DebugSource` of `NonSemantic.Shader.DebugInfo`, and as many `DebugSourceContinued` as the text needs.
    fn debug_source_text(&mut self, file: StringId, text: &str) -> ValueId {
        let void = supporting(self).type_void();
        let mut pieces = pieces(text);
        let first = pieces.next().map(|piece| supporting(self).string(piece).into());
        let source = self.shader_debug_info().debug_source(void, file, first);
        for piece in pieces {
            let piece = supporting(self).string(piece);
            supporting(self).shader_debug_info().debug_source_continued(void, piece);
        }
        source
    }

    /// Writes `OpConstant`. The value's bits are written as they are, so give a 16-bit float as a `u16`.
    /// The builder refuses a signed integer for a float, as in `constant(float, 1)`.
    #[doc(alias = "OpConstant")]
    #[inline]
    fn constant(&mut self, result_type: TypeId, value: impl Literal) -> ValueId {
        number::<{ Op::Constant.0 }, _>(self, result_type, value)
    }

    /// Writes `OpSpecConstant`.
    #[doc(alias = "OpSpecConstant")]
    #[inline]
    fn spec_constant(&mut self, result_type: TypeId, default: impl Literal) -> ValueId {
        number::<{ Op::SpecConstant.0 }, _>(self, result_type, default)
    }

    /// Writes `OpSwitch`. The literals are as wide as the selector.
    #[doc(alias = "OpSwitch")]
    #[inline]
    fn switch<L: Literal>(
        &mut self,
        selector: ValueId,
        default: LabelId,
        cases: impl IntoIterator<Item = (L, LabelId)>,
    ) {
        plain::<{ Op::Switch.0 }>(self, (selector, (default, Each(cases))));
    }

    /// The type that matches the Rust number type `L`.
    #[inline]
    fn type_of<L: Literal>(&mut self) -> TypeId {
        match L::SCALAR {
            Scalar::Float => self.type_float(L::WIDTH, None),
            scalar => self.type_int(L::WIDTH, (scalar == Scalar::Signed).into()),
        }
    }

    /// The type of a vector of `count` numbers of the Rust type `L`.
    #[inline]
    fn vector_of<L: Literal>(&mut self, count: u32) -> TypeId {
        let component = supporting(self).type_of::<L>();
        self.type_vector(component, count)
    }

    /// A constant of the type that matches `value`.
    #[inline]
    fn constant_of<L: Literal>(&mut self, value: L) -> ValueId {
        let ty = supporting(self).type_of::<L>();
        self.constant(ty, value)
    }

    /// The constant `true` or `false`.
    fn constant_bool(&mut self, value: bool) -> ValueId {
        let ty = supporting(self).type_bool();
        if value { self.constant_true(ty) } else { self.constant_false(ty) }
    }

    /// A variable that holds a `pointee`, with no initialiser.
    fn variable_of(&mut self, pointee: TypeId, class: StorageClass) -> ValueId {
        let pointer = supporting(self).type_pointer(class, pointee);
        self.variable(pointer, class, None)
    }
}

impl<E: Emit> Shorthands for E {}

/// Splits `text` between characters into one or more pieces that each fit in an `OpSource`.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    const MAX_BYTES: usize = (word::MAX_COUNT - word::Source::SOURCE) * 4 - 1;
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let (piece, after) = (0..=text.len().min(MAX_BYTES)).rev().find_map(|end| text.split_at_checked(end))?;
        rest = Some(after).filter(|after| !after.is_empty());
        Some(piece)
    })
}
