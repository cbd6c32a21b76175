//! Arrays and structs with the strides and offsets of std140, std430 or the scalar layout.

use super::{Builder, Record};
use crate::emit::or_placeholder;
use crate::*;
use hashbrown::HashMap;
use spirvkit_core::grammar::word;
use spirvkit_core::layout::Extent;
use std::ops::Range;

/// How to lay out an array or a struct. A [`Standard`] converts into one with column-major matrices.
///
/// See the [example of `LaidOut`](crate::LaidOut).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The rules of alignment.
    pub standard: Standard,
    /// How the matrices that are its elements or members are stored.
    pub major: Major,
}

impl From<Standard> for Layout {
    fn from(standard: Standard) -> Self {
        Self { standard, major: Major::Column }
    }
}

/// Where the parts of a type lie, for the code that fills the buffer. From [`Builder::laid_out`].
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let (float, vec3) = (b.type_of::<f32>(), b.vector_of::<f32>(3));
/// let block = b.struct_in(Layout::from(Standard::Std140), [float, vec3]);
/// assert_eq!(b.laid_out(block).unwrap().offsets, [0, 16]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaidOut<'a> {
    /// Its size in bytes, with any padding at its end. A run-time array counts for nothing.
    pub size: u64,
    /// An array's stride.
    pub stride: Option<u32>,
    /// The offsets of a struct's members.
    pub offsets: &'a [u32],
}

/// What has been laid out.
#[derive(Clone, Debug, Default)]
pub(super) struct Layouts {
    types: HashMap<TypeId, Aggregate>,
    /// By layout, element and length.
    arrays: HashMap<(Layout, TypeId, Option<u32>), TypeId>,
    offsets: Vec<u32>,
}

#[derive(Clone, Debug)]
struct Aggregate {
    standard: Standard,
    part: Part,
    stride: Option<u32>,
    /// A part of `Layouts::offsets`.
    offsets: Range<usize>,
}

/// What an array or struct needs to know of an element or member.
#[derive(Clone, Copy, Debug)]
struct Part {
    extent: Extent,
    /// The order and stride of the matrix that it is, or is an array of.
    matrix: Option<(Major, u32)>,
}

impl Part {
    fn plain(extent: Extent) -> Self {
        Self { extent, matrix: None }
    }
}

impl Layouts {
    pub(super) fn clear(&mut self) {
        self.types.clear();
        self.arrays.clear();
        self.offsets.clear();
    }
}

impl Builder {
    /// A new struct with an `Offset` on each member, and the stride and order of each matrix. Members that are arrays
    /// or structs come from [`array_in`](Self::array_in), [`runtime_array_in`](Self::runtime_array_in) and this
    /// method, with the same standard.
    ///
    /// ```
    /// # use spirvkit_build::*;
    /// let mut b = Builder::new(Target::VULKAN_1_3);
    /// let (float, vec3) = (b.type_of::<f32>(), b.vector_of::<f32>(3));
    /// let weights = b.array_in(Standard::Std140, float, 4);
    /// let light = b.struct_in(Standard::Std140, [vec3, float, weights]);
    /// b.decorate(light, Decoration::Block);
    /// assert_eq!(b.laid_out(light), Some(LaidOut { size: 80, stride: None, offsets: &[0, 12, 16] }));
    /// ```
    pub fn struct_in(&mut self, layout: impl Into<Layout>, members: impl IntoIterator<Item = TypeId>) -> TypeId {
        let ty = self.type_struct(members);
        if let Err(problem) = self.place_members(layout.into(), ty) {
            self.fail(problem.at(Op::TypeStruct));
        }
        ty
    }

    /// An array with the `ArrayStride` of `layout`. The same arguments give the same type.
    pub fn array_in(&mut self, layout: impl Into<Layout>, element: TypeId, length: u32) -> TypeId {
        self.strided(layout.into(), element, Some(length))
    }

    /// A run-time array with the `ArrayStride` of `layout`. The same arguments give the same type.
    pub fn runtime_array_in(&mut self, layout: impl Into<Layout>, element: TypeId) -> TypeId {
        self.strided(layout.into(), element, None)
    }

    /// The size, stride and offsets of an array or struct that this builder laid out.
    pub fn laid_out(&self, ty: TypeId) -> Option<LaidOut<'_>> {
        let Aggregate { part, stride, offsets, .. } = self.layouts.types.get(&ty)?;
        Some(LaidOut { size: part.extent.size, stride: *stride, offsets: &self.layouts.offsets[offsets.clone()] })
    }

    fn place_members(&mut self, layout: Layout, ty: TypeId) -> Result<(), Problem> {
        let mut structure = layout.standard.structure();
        let first = self.layouts.offsets.len();
        for index in 0.. {
            let member = self.type_words(ty.get()).get(word::TypeStruct::MEMBER_TYPES + index as usize);
            let Some(member) = member.copied().and_then(TypeId::new) else { break };
            let part = self.part(layout, member).ok_or(Problem::NoLayout(member))?;
            let offset = narrow(structure.place(part.extent))?;
            self.layouts.offsets.push(offset);
            self.member_decorate(ty, index, Decoration::Offset(offset));
            if let Some((major, stride)) = part.matrix {
                let order = if major == Major::Row { Decoration::RowMajor } else { Decoration::ColMajor };
                self.member_decorate(ty, index, order);
                self.member_decorate(ty, index, Decoration::MatrixStride(stride));
            }
        }
        let part = Part::plain(structure.extent());
        let offsets = first..self.layouts.offsets.len();
        self.layouts.types.insert(ty, Aggregate { standard: layout.standard, part, stride: None, offsets });
        Ok(())
    }

    fn strided(&mut self, layout: Layout, element: TypeId, length: Option<u32>) -> TypeId {
        let known = self.layouts.arrays.get(&(layout, element, length)).copied();
        known.map_or_else(|| self.new_strided(layout, element, length), Ok).unwrap_or_else(|problem| {
            self.fail(problem.at(if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray }));
            or_placeholder(None)
        })
    }

    fn new_strided(&mut self, layout: Layout, element: TypeId, length: Option<u32>) -> Result<TypeId, Problem> {
        let standard = layout.standard;
        let Part { extent, matrix } = self.part(layout, element).ok_or(Problem::NoLayout(element))?;
        let stride = narrow(standard.stride(extent))?;
        let ty = match length.map(|length| self.constant_of(length)) {
            Some(length) => self.distinct().type_array(element, length),
            None => self.distinct().type_runtime_array(element),
        };
        self.decorate(ty, Decoration::ArrayStride(stride));
        let part = Part { extent: standard.array(extent, length.unwrap_or(0).into()), matrix };
        self.layouts.types.insert(ty, Aggregate { standard, part, stride: Some(stride), offsets: 0..0 });
        self.layouts.arrays.insert((layout, element, length), ty);
        Ok(ty)
    }

    /// The room that `ty` takes as an element or a member, if it can be one in this layout.
    fn part(&self, Layout { standard, major }: Layout, ty: TypeId) -> Option<Part> {
        if let Some(aggregate) = self.layouts.types.get(&ty) {
            return (aggregate.standard == standard).then_some(aggregate.part);
        }
        let id = ty.get();
        let words = self.type_words(id);
        match self.type_op(id) {
            // Only a physical pointer can be used before it is defined.
            _ if self.record(id) == Record::Reserved => Some(Part::plain(Extent::POINTER)),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let storage = StorageClass(words[word::TypePointer::STORAGE_CLASS]);
                (storage == StorageClass::PhysicalStorageBuffer).then_some(Part::plain(Extent::POINTER))
            }
            Op::TypeVector => self.vector_shape(id).map(|(bytes, count)| Part::plain(standard.vector(bytes, count))),
            Op::TypeMatrix => {
                let (bytes, rows) = self.vector_shape(words[word::TypeMatrix::COLUMN_TYPE])?;
                let (count, length) = major.vectors(words[word::TypeMatrix::COLUMN_COUNT], rows);
                let vector = standard.vector(bytes, length);
                let stride = narrow(standard.stride(vector)).ok()?;
                Some(Part { extent: standard.array(vector, count.into()), matrix: Some((major, stride)) })
            }
            _ => self.scalar_bytes(id).map(|bytes| Part::plain(Extent::scalar(bytes))),
        }
    }

    /// The size of the type `id`, if it is a number that can be laid out.
    fn scalar_bytes(&self, id: u32) -> Option<u32> {
        let is_number = matches!(self.type_op(id), Op::TypeInt | Op::TypeFloat);
        let bits = is_number.then(|| self.type_words(id)[word::TypeInt::WIDTH])?;
        (bits >= 8 && bits.is_power_of_two()).then_some(bits / 8)
    }

    /// The size of each component and how many there are, if the type `id` is a vector that can be laid out.
    fn vector_shape(&self, id: u32) -> Option<(u32, u32)> {
        use word::TypeVector::{COMPONENT_COUNT, COMPONENT_TYPE};
        let words = (self.type_op(id) == Op::TypeVector).then(|| self.type_words(id))?;
        Some((self.scalar_bytes(words[COMPONENT_TYPE])?, words[COMPONENT_COUNT]))
    }
}

fn narrow(bytes: u64) -> Result<u32, Problem> {
    bytes.try_into().map_err(|_| Problem::TooLarge)
}
