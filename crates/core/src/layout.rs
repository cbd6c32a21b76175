//! Where values lie in memory: the layout standards on plain numbers, and what a module's decorations declare.
//!
//! ```
//! use spirvkit_core::layout::{Extent, Standard};
//!
//! let (standard, float) = (Standard::Std140, Extent::scalar(4));
//! let mut block = standard.structure();
//! assert_eq!(block.place(float), 0);
//! assert_eq!(block.place(standard.vector(4, 3)), 16);
//! assert_eq!(block.place(standard.array(float, 2)), 32);
//! assert_eq!(standard.stride(float), 16);
//! assert_eq!(block.extent().size, 64);
//! ```

#[doc(hidden)]
pub mod blocks;
mod natural;
mod orders;

pub use natural::NaturalLayout;
pub use orders::WorstOrder;

use crate::grammar::{Decoration, Op, word};
use crate::{Decorated, Id, Module, Type};
use std::fmt;

/// What std140 rounds the alignment of an aggregate up to.
const VEC4_BYTES: u32 = 16;

/// A set of rules for aligning the members of a block.
///
/// See the [example of `layout`](crate::layout).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standard {
    /// Vulkan's extended alignment, for uniform buffers: arrays, matrices and structs align to 16 bytes.
    Std140,
    /// Vulkan's base alignment, for storage buffers and push constants.
    Std430,
    /// Vulkan's scalar alignment: everything aligns like the widest scalar in it.
    Scalar,
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Std140 => "std140",
            Self::Std430 => "std430",
            Self::Scalar => "scalar",
        })
    }
}

/// The room that a value takes, in bytes. Sizes saturate.
///
/// See the [example of `layout`](crate::layout).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// How far it reaches, with the padding at its end that nothing else may use.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub alignment: u32,
}

impl Extent {
    /// A pointer into `PhysicalStorageBuffer`, in every standard.
    pub const POINTER: Self = Self::scalar(8);

    /// A scalar of this many bytes, in every standard.
    #[inline]
    pub const fn scalar(bytes: u32) -> Self {
        Self { size: bytes as u64, alignment: bytes }
    }
}

/// The first multiple of `alignment` at or after `offset`. It saturates.
#[inline]
pub fn align_up(offset: u64, alignment: u32) -> u64 {
    let alignment = u64::from(alignment.max(1));
    // Division is slow, and only odd modules need it.
    if alignment.is_power_of_two() {
        return offset.checked_add(alignment - 1).map_or(u64::MAX, |past| past & !(alignment - 1));
    }
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// Whether a vector of `size` bytes at `offset` crosses a 16-byte boundary that the relaxed layout forbids it to.
#[inline]
pub fn straddles(offset: u64, size: u64) -> bool {
    offset % 16 + size.min(16) > 16
}

impl Standard {
    /// A vector of `count` scalars of `bytes` each.
    #[inline]
    pub fn vector(self, bytes: u32, count: u32) -> Extent {
        let aligned_count = match count {
            _ if self == Self::Scalar => 1,
            0..=2 => count,
            _ => 4,
        };
        Extent { size: u64::from(bytes) * u64::from(count), alignment: bytes.saturating_mul(aligned_count) }
    }

    /// The alignment of an array, matrix or struct whose most aligned part has `alignment`.
    #[inline]
    pub fn aggregate_alignment(self, alignment: u32) -> u32 {
        if self == Self::Std140 { alignment.saturating_add(VEC4_BYTES - 1) & !(VEC4_BYTES - 1) } else { alignment }
    }

    /// The least `ArrayStride` for an array of `element`, or `MatrixStride` for a matrix of such vectors.
    #[inline]
    pub fn stride(self, element: Extent) -> u64 {
        align_up(element.size, self.aggregate_alignment(element.alignment))
    }

    /// An array with the least stride; `length` is 0 for a run-time one. A matrix is an array of the vectors that
    /// [`Major::vectors`] describes.
    #[inline]
    pub fn array(self, element: Extent, length: u64) -> Extent {
        let alignment = self.aggregate_alignment(element.alignment);
        Extent { size: self.stride(element).saturating_mul(length), alignment }
    }

    /// A struct with no members yet.
    pub fn structure(self) -> StructLayout {
        StructLayout { standard: self, end: 0, alignment: 1 }
    }
}

/// Gives a struct's members the lowest offsets that a standard allows. From [`Standard::structure`].
///
/// See the [example of `layout`](crate::layout).
#[derive(Clone, Copy, Debug)]
pub struct StructLayout {
    standard: Standard,
    end: u64,
    alignment: u32,
}

impl StructLayout {
    /// Adds a member, and returns its offset.
    pub fn place(&mut self, member: Extent) -> u64 {
        let offset = align_up(self.end, member.alignment);
        self.end = offset.saturating_add(member.size);
        self.alignment = self.alignment.max(member.alignment);
        offset
    }

    /// The struct of the members so far.
    pub fn extent(&self) -> Extent {
        let alignment = self.standard.aggregate_alignment(self.alignment);
        let size = if self.standard == Standard::Scalar { self.end } else { align_up(self.end, alignment) };
        Extent { size, alignment }
    }
}

/// Which vectors of a matrix are contiguous in memory.
///
/// ```
/// # use spirvkit_core::layout::Major;
/// // Four columns of three rows are stored as three vectors of four.
/// assert_eq!(Major::Row.vectors(4, 3), (3, 4));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub enum Major {
    /// `ColMajor`.
    #[default]
    Column,
    /// `RowMajor`.
    Row,
}

impl Major {
    /// How many vectors a matrix is stored as, and how many scalars each has.
    #[inline]
    pub fn vectors(self, columns: u32, rows: u32) -> (u32, u32) {
        if self == Self::Column { (columns, rows) } else { (rows, columns) }
    }
}

/// An offset or an array stride, as a module declares it.
///
/// See the [example of `DeclaredSizes`](crate::layout::DeclaredSizes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Distance {
    /// No decoration gives it.
    #[default]
    Missing,
    /// A literal or a plain constant gives it.
    Bytes(u32),
    /// It is the value of this id, which only specialisation or the device knows.
    Deferred(Id),
}

impl Distance {
    /// Its value, if that is known.
    #[inline]
    pub fn bytes(self) -> Option<u32> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

/// What a member's decorations say about the matrices that it is, or is an array of at any depth.
///
/// See the [example of `DeclaredSizes`](crate::layout::DeclaredSizes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// Its `MatrixStride`.
    pub stride: Option<u32>,
    /// Its `ColMajor` or `RowMajor`.
    pub major: Option<Major>,
}

/// One member of a struct, with its layout decorations.
///
/// See the [example of `DeclaredSizes`](crate::layout::DeclaredSizes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberLayout {
    /// Its position in the struct.
    pub index: u32,
    /// Its type.
    pub ty: Id,
    /// Where it starts, counted from the start of the struct.
    pub offset: Distance,
    /// How its matrices are stored.
    pub matrix: MatrixLayout,
}

/// The size that a module's decorations give each of its types. From [`Module::declared_sizes`].
///
/// An array's size is its stride times its length, and 0 for a run-time array. A matrix's is its stride times the
/// vectors that it is stored as. A struct's is where its farthest member ends. A pointer's is 8. Where a stride or an
/// offset is missing, parts follow one another without padding. Sizes saturate.
///
/// ```
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// // struct Blur { vec2 step; float level; }
/// let blur = module.types().iter().find(|ty| module.name(ty.id) == Some(b"Blur")).unwrap();
/// let level = module.member_layout(blur.id, 1).unwrap();
/// assert_eq!(level.offset.bytes(), Some(8));
/// let sizes = module.declared_sizes(|length| module.constant_u64(length).unwrap_or(0));
/// assert_eq!(sizes.of(level.ty, level.matrix), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct DeclaredSizes<'m> {
    module: &'m Module<'m>,
    by_type: Vec<u64>,
    /// The size of an image or a sampler, which only bindless modules give.
    handle_size: u64,
}

impl<'m> DeclaredSizes<'m> {
    /// With no type measured yet, for a caller that walks [`Module::types`] anyway.
    pub fn new(module: &'m Module<'m>) -> Self {
        let bindless = Some(Op::SamplerImageAddressingModeNV).filter(|&op| module.has_op(op));
        let mode = bindless.and_then(|op| module.instructions().find(|inst| inst.op() == op));
        let handle_size =
            mode.map_or(0, |inst| u64::from(inst.word(word::SamplerImageAddressingModeNV::BIT_WIDTH) / 8));
        Self { module, by_type: Vec::with_capacity(module.types().len()), handle_size }
    }

    /// Measures `ty`, which is the next of the module's types, as [`Module::declared_sizes`] does. If it is a struct,
    /// `visit` gets each member with its size.
    #[inline(always)]
    pub fn add(
        &mut self,
        ty: &Type,
        mut length_of: impl FnMut(Id) -> u64,
        visit: impl FnMut(MemberLayout, u64),
    ) -> u64 {
        let size = self.measure(ty, &mut length_of, visit);
        self.by_type.push(size);
        size
    }

    /// The size of the type `id`, inside a member that has the decorations `matrix`.
    #[inline]
    pub fn of(&self, id: Id, matrix: MatrixLayout) -> u64 {
        let (module, ty) = (self.module, self.module.ty(id));
        match matrix.stride {
            Some(stride) if ty.op == Op::TypeMatrix => {
                let (vectors, _) = matrix.major.unwrap_or_default().vectors(ty.count, module.ty(ty.element).count);
                u64::from(stride) * u64::from(vectors)
            }
            _ => module.type_index(id).and_then(|index| self.by_type.get(index)).copied().unwrap_or_else(|| {
                // Only a pointer can be held before it is declared.
                if ty.is_pointer() { Extent::POINTER.size } else { 0 }
            }),
        }
    }

    #[inline(always)]
    fn measure(
        &self,
        ty: &Type,
        length_of: &mut impl FnMut(Id) -> u64,
        mut visit: impl FnMut(MemberLayout, u64),
    ) -> u64 {
        let element = || self.of(ty.element, MatrixLayout::default());
        let bytes = |distance, length_of: &mut dyn FnMut(Id) -> u64| match distance {
            Distance::Deferred(id) => Some(length_of(id)),
            _ => distance.bytes().map(u64::from),
        };
        match ty.op {
            Op::TypeInt | Op::TypeFloat => (ty.width / 8).into(),
            Op::TypeVector | Op::TypeMatrix => element().saturating_mul(ty.count.into()),
            Op::TypeArray | Op::TypeVectorIdEXT => {
                let length = self.module.definition(ty.id).map_or(Id::NONE, |inst| inst.id(word::TypeArray::LENGTH));
                let stride = bytes(self.module.array_stride(ty.id), length_of).unwrap_or_else(element);
                stride.saturating_mul(self.module.constant_u64(length).unwrap_or_else(|| length_of(length)))
            }
            Op::TypeStruct => self.module.member_layouts(ty.id).fold(0, |end, member| {
                let offset = bytes(member.offset, length_of).unwrap_or(end);
                let size = self.of(member.ty, member.matrix);
                visit(member, size);
                end.max(offset.saturating_add(size))
            }),
            Op::TypePointer | Op::TypeUntypedPointerKHR => Extent::POINTER.size,
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => self.handle_size,
            _ => 0,
        }
    }
}

impl Module<'_> {
    /// The members of the struct `id` in the order of their declaration; none if it is not a struct.
    #[inline]
    pub fn member_layouts(&self, id: Id) -> impl ExactSizeIterator<Item = MemberLayout> {
        let mut rest = self.decorations_with_members(id).as_slice();
        self.members(id).zip(0..u32::MAX).map(move |(ty, index)| self.read_member(index, ty, &mut rest))
    }

    /// One member of the struct `id`, if it has that many.
    #[inline]
    pub fn member_layout(&self, id: Id, index: u32) -> Option<MemberLayout> {
        let structure = self.definition(id).filter(|inst| inst.op() == Op::TypeStruct)?;
        let ty = structure.words_from(word::TypeStruct::MEMBER_TYPES).get(index as usize)?;
        Some(self.read_member(index, Id(*ty), &mut self.member_decorations(id, index).as_slice()))
    }

    /// The stride of the array or pointer type `id`.
    #[inline]
    pub fn array_stride(&self, id: Id) -> Distance {
        let stride = self.decorations(id).into_iter().find_map(|decorated| match decorated.kind {
            Decoration::ArrayStride => Some(Distance::Bytes(decorated.value)),
            Decoration::ArrayStrideIdEXT => Some(self.distance(Id(decorated.value))),
            _ => None,
        });
        stride.unwrap_or_default()
    }

    /// Measures every type, in linear time. `length_of` gives the value of a length, stride or offset that is not a
    /// plain constant.
    pub fn declared_sizes(&self, mut length_of: impl FnMut(Id) -> u64) -> DeclaredSizes<'_> {
        let mut sizes = DeclaredSizes::new(self);
        self.types().iter().for_each(|ty| _ = sizes.add(ty, &mut length_of, |_, _| {}));
        sizes
    }

    /// Takes the member's decorations, and any before them, from the front of `rest`.
    #[inline]
    fn read_member(&self, index: u32, ty: Id, rest: &mut &[Decorated]) -> MemberLayout {
        let mut member = MemberLayout { index, ty, offset: Distance::Missing, matrix: MatrixLayout::default() };
        while let [decorated, after @ ..] = *rest
            && decorated.member() <= Some(index)
        {
            *rest = after;
            match decorated.kind {
                _ if decorated.member().is_none() => {}
                Decoration::Offset => member.offset = Distance::Bytes(decorated.value),
                Decoration::OffsetIdEXT => member.offset = self.distance(Id(decorated.value)),
                Decoration::MatrixStride => member.matrix.stride = Some(decorated.value),
                Decoration::ColMajor => member.matrix.major = Some(Major::Column),
                Decoration::RowMajor => member.matrix.major = Some(Major::Row),
                _ => {}
            }
        }
        member
    }

    fn distance(&self, id: Id) -> Distance {
        self.constant_u64(id).map_or(Distance::Deferred(id), |bytes| Distance::Bytes(bytes as u32))
    }
}
