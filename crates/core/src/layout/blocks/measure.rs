//! Measures and judges each type once for each packing, parts first.
//!
//! Only the rule against straddling depends on where a type is put, and only on that offset modulo 16. So a type's
//! verdict is a set of 16 bad starts, and an array of any length costs at most 16 steps.

use super::Descriptors;
use super::matrix_arrays::Dimensions;
use crate::grammar::{AddressingModel, Capability, Op, word};
use crate::layout::{self, Distance, Extent, Major, MatrixLayout, MemberLayout, Standard};
use crate::{Contains, Id, Inst, Module, Type};
use std::cell::OnceCell;

/// The rules that a block is held to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Packing {
    /// The standard that gives the alignments.
    pub standard: Standard,
    /// Whether a vector that is a member needs only the alignment of its component, as long as it does not straddle.
    pub is_relaxed: bool,
}

/// What is known about a type under one packing.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Where its data ends. Like `spirv-val`, the rules that are errors for it look only at the low 32 bits.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub alignment: u32,
    /// A bit for each offset modulo 16 at which it breaks a rule.
    bad_starts: u16,
}

impl Shape {
    const NOTHING: Self = Self { size: 0, alignment: 1, bad_starts: 0 };

    fn of(Extent { size, alignment }: Extent) -> Self {
        Self { size, alignment, bad_starts: 0 }
    }

    /// Whether it breaks a rule when it is put at the offset `start`.
    pub fn fails_at(self, start: u64) -> bool {
        self.bad_starts >> (start % 16) & 1 != 0
    }

    /// Takes on the faults of a part at `offset`.
    fn include(&mut self, part: Self, offset: u32) {
        self.bad_starts |= part.bad_starts.rotate_right(offset % 16);
    }
}

/// A rule that a type breaks wherever it is put.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are offsets and sizes in bytes, which each variant explains")]
pub enum Problem {
    /// An array has no stride.
    NoStride,
    /// A member lacks the decoration that this names.
    Undecorated(&'static str),
    /// A member's offset is not a multiple of its alignment.
    Misaligned { offset: u32, alignment: u32 },
    /// A member starts before the `end` of the member `previous`, or before the end of its padding.
    Overlap { offset: u32, previous: u32, end: u64, padded_end: u64 },
    /// A run-time array has another member after it.
    AfterRuntimeArray { offset: u32 },
    /// A stride is not a multiple of the alignment.
    MisalignedStride { stride: u32, alignment: u32 },
    /// A stride is less than the size of an element.
    ShortStride { stride: u32, size: u64 },
}

/// The result of judging one type.
#[derive(Clone, Copy)]
pub struct Verdict {
    /// Its shape.
    pub shape: Shape,
    /// The first problem of the type itself, after the member that has it.
    pub problem: Option<(Option<u32>, Problem)>,
}

impl Verdict {
    fn of(shape: Shape) -> Self {
        Self { shape, problem: None }
    }

    fn fail(&mut self, member: Option<u32>, problem: Problem) {
        self.shape.bad_starts = u16::MAX;
        self.problem.get_or_insert((member, problem));
    }

    /// Checks the stride of an array or matrix whose elements take `size` bytes.
    fn check_stride(&mut self, stride: u32, size: u64) {
        let alignment = self.shape.alignment;
        if !stride.is_multiple_of(alignment) {
            self.fail(None, Problem::MisalignedStride { stride, alignment });
        } else if stride == 0 || stride < size as u32 {
            self.fail(None, Problem::ShortStride { stride, size });
        }
    }
}

/// The shapes of a module's types.
pub struct Layouts<'c> {
    pub(super) module: &'c Module<'c>,
    descriptors: Descriptors,
    /// For each packing that has been asked for, the shapes of structs and arrays by type index.
    known: Vec<(Packing, Vec<Option<Shape>>)>,
    /// The position in `known` of the packing in use.
    current: usize,
    members: Vec<MemberLayout>,
    pending: Vec<Id>,
    /// By type index; only an array of arrays of matrices asks.
    dimensions: OnceCell<Vec<Dimensions>>,
    /// The width of a bindless image or sampler.
    handle_bits: OnceCell<u32>,
    /// The extent of a pointer, which depends on the addressing model.
    pointer: OnceCell<Extent>,
    /// The struct, member and problem of each fault that `spirv-val` does not see, until it is reported.
    pub missed: Vec<(Id, u32, Problem)>,
}

impl<'c> Layouts<'c> {
    /// Starts with nothing measured.
    pub fn new(module: &'c Module<'c>, descriptors: Descriptors) -> Self {
        Self {
            module,
            descriptors,
            known: Vec::new(),
            current: 0,
            members: Vec::new(),
            pending: Vec::new(),
            dimensions: OnceCell::new(),
            handle_bits: OnceCell::new(),
            pointer: OnceCell::new(),
            missed: Vec::new(),
        }
    }

    /// The shape of `root`. `packing` stays in use for the other methods.
    pub fn measure(&mut self, root: &Type, packing: Packing) -> Shape {
        let module = self.module;
        self.current = self.known.iter().position(|(known, _)| *known == packing).unwrap_or_else(|| {
            self.known.push((packing, vec![None; module.types().len()]));
            self.known.len() - 1
        });
        let mut next = Some(root.id);
        while let Some(id) = next {
            if let Some(index) = self.unmeasured(id) {
                let (ty, waiting) = (module.ty(id), self.pending.len());
                for part in module.members(id).chain([ty.element]) {
                    // A part is declared before what holds it, which rules out cycles.
                    if self.unmeasured(part).is_some_and(|part| part < index) {
                        self.pending.push(part);
                    }
                }
                if self.pending.len() == waiting {
                    self.known[self.current].1[index] = Some(self.judge(ty, MatrixLayout::default()).shape);
                } else {
                    self.pending.insert(waiting, id);
                }
            }
            next = self.pending.pop();
        }
        self.shape(root, MatrixLayout::default())
    }

    fn packing(&self) -> Packing {
        self.known[self.current].0
    }

    #[inline]
    fn unmeasured(&self, id: Id) -> Option<usize> {
        let index = self.module.type_index(id).filter(|_| is_remembered(self.module.ty(id)))?;
        self.known[self.current].1[index].is_none().then_some(index)
    }

    /// The shape of a type whose parts have been measured, inside a member with the decorations `matrix`.
    #[inline]
    pub fn shape(&self, ty: &Type, matrix: MatrixLayout) -> Shape {
        match ty.op {
            Op::TypeInt | Op::TypeFloat => Shape::of(Extent::scalar(ty.width / 8)),
            Op::TypeVector | Op::TypeVectorIdEXT => self.vector(ty),
            Op::TypeMatrix => self.matrix(ty, matrix).shape,
            _ if is_remembered(ty) => self
                .module
                .type_index(ty.id)
                .and_then(|index| self.known[self.current].1[index])
                .unwrap_or(Shape::NOTHING),
            _ if ty.is_array() && self.module.ty(ty.element).is_array() => self.nested_matrices(ty, matrix),
            _ if ty.is_array() => self.array(ty, matrix).shape,
            _ => self.opaque(ty),
        }
    }

    /// As [`shape`](Self::shape) for a member, where a relaxed vector trades its alignment for not straddling.
    #[inline]
    pub fn member_shape(&self, ty: &Type, matrix: MatrixLayout) -> Shape {
        let mut shape = self.shape(ty, matrix);
        if ty.is_vector() && self.packing().is_relaxed {
            shape.alignment = self.component(ty).alignment;
            shape.bad_starts =
                (0..16).fold(0, |bad, start| bad | u16::from(layout::straddles(start, shape.size)) << start);
        }
        shape
    }

    /// Works out the verdict on a type whose parts have been measured.
    pub fn judge(&mut self, ty: &Type, matrix: MatrixLayout) -> Verdict {
        match ty.op {
            Op::TypeStruct => self.structure(ty),
            Op::TypeMatrix => self.matrix(ty, matrix),
            _ if ty.is_array() => self.array(ty, matrix),
            _ => Verdict::of(self.shape(ty, matrix)),
        }
    }

    /// An offset or a stride, if it is known. `spirv-val` takes the largest number to mean that it is not.
    #[inline]
    pub fn bytes(&self, distance: Distance) -> Option<u32> {
        match distance {
            Distance::Deferred(id) => self.value(id),
            _ => distance.bytes().filter(|&bytes| bytes != u32::MAX),
        }
    }

    /// The length of an array or a long vector, if it is known.
    pub fn length(&self, ty: &Type) -> Option<u32> {
        self.value(self.module.definition(ty.id)?.id(word::TypeArray::LENGTH))
    }

    fn value(&self, id: Id) -> Option<u32> {
        let module = self.module;
        if module.op_of(id) != Op::ConstantSizeOfEXT {
            return module.constant_u64(id).map(|value| value as u32);
        }
        let measured = module.definition(id).unwrap_or(Inst::MISSING).id(word::ConstantSizeOfEXT::TYPE);
        self.descriptor(module.op_of(measured)).map(|extent| extent.size as u32).filter(|&size| size > 0)
    }

    fn descriptor(&self, op: Op) -> Option<Extent> {
        match op {
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => self.descriptors.buffer,
            Op::TypeImage => self.descriptors.image,
            Op::TypeSampler => self.descriptors.sampler,
            Op::TypeTensorARM => self.descriptors.tensor,
            _ => None,
        }
    }

    fn opaque(&self, ty: &Type) -> Shape {
        let module = self.module;
        Shape::of(match self.descriptor(ty.op) {
            _ if ty.is_pointer() => *self.pointer.get_or_init(|| match module.models() {
                (AddressingModel::Physical32, _) => Extent::scalar(4),
                _ => Extent::POINTER,
            }),
            _ if ty.contains(Contains::TEXTURE) && module.capabilities().contains(Capability::BindlessTextureNV) => {
                Extent::scalar(self.handle_bits() / 8)
            }
            Some(extent) if ty.op != Op::TypeTensorARM => extent,
            _ => return Shape::NOTHING,
        })
    }

    fn handle_bits(&self) -> u32 {
        let mode = || self.module.instructions().find(|inst| inst.op() == Op::SamplerImageAddressingModeNV);
        *self
            .handle_bits
            .get_or_init(|| mode().map_or(0, |mode| mode.word(word::SamplerImageAddressingModeNV::BIT_WIDTH)))
    }

    #[inline]
    fn component(&self, ty: &Type) -> Shape {
        if ty.width > 0 { Shape::of(Extent::scalar(ty.width / 8)) } else { self.opaque(self.module.ty(ty.component)) }
    }

    #[inline]
    fn vector(&self, ty: &Type) -> Shape {
        let count = if ty.op == Op::TypeVector { ty.count } else { self.length(ty).unwrap_or(0) };
        let component = self.component(ty);
        let alignment = self.packing().standard.vector(component.alignment, count).alignment;
        Shape { size: component.size * u64::from(count), alignment, bad_starts: 0 }
    }

    fn matrix(&self, ty: &Type, matrix: MatrixLayout) -> Verdict {
        let standard = self.packing().standard;
        let major = matrix.major.unwrap_or_default();
        let (vectors, length) = major.vectors(ty.count, self.module.ty(ty.element).count);
        let vector = standard.vector(ty.width / 8, length);
        let stride = matrix.stride.unwrap_or(0);
        // `spirv-val` counts the padding after the last column, but not that after the last row.
        let last = if major == Major::Row { vector.size } else { stride.into() };
        let size = (u64::from(vectors.saturating_sub(1)) * u64::from(stride)).wrapping_add(last);
        let mut verdict =
            Verdict::of(Shape::of(Extent { size, alignment: standard.aggregate_alignment(vector.alignment) }));
        if stride != 0 {
            verdict.check_stride(stride, vector.size);
        }
        verdict
    }

    #[cold]
    fn nested_matrices(&self, ty: &Type, matrix: MatrixLayout) -> Shape {
        let all = self.dimensions.get_or_init(|| Dimensions::of_all(self));
        let Some(dimensions) = self.module.type_index(ty.id).map(|index| all[index]) else { return Shape::NOTHING };
        let each = self.shape(self.module.ty(dimensions.matrix), matrix);
        let alignment = self.packing().standard.aggregate_alignment(each.alignment);
        let is_sound = dimensions.suit(each.size, alignment) && !(dimensions.is_strided && each.fails_at(0));
        Shape { size: dimensions.size(each.size), alignment, bad_starts: if is_sound { 0 } else { u16::MAX } }
    }

    fn array(&self, ty: &Type, matrix: MatrixLayout) -> Verdict {
        let module = self.module;
        let mut verdict = Verdict::of(Shape::NOTHING);
        let element = self.shape(module.ty(ty.element), matrix);
        let (declared, length) = (module.array_stride(ty.id), self.length(ty));
        let stride = self.bytes(declared);
        let before_last = |length: u32| u64::from(length.wrapping_sub(1)) * u64::from(stride.unwrap_or(0));
        verdict.shape.size = length.map_or(0, |length| before_last(length).wrapping_add(element.size));
        verdict.shape.alignment = self.packing().standard.aggregate_alignment(element.alignment);
        if declared == Distance::Missing {
            verdict.fail(None, Problem::NoStride);
        } else if let Some(stride) = stride {
            verdict.check_stride(stride, element.size);
            if element.bad_starts != 0 {
                distinct_elements(length).for_each(|index| verdict.shape.include(element, index.wrapping_mul(stride)));
            }
        }
        verdict
    }

    fn structure(&mut self, ty: &Type) -> Verdict {
        let (module, standard) = (self.module, self.packing().standard);
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        members.extend(module.member_layouts(ty.id));
        members.sort_by_key(|member| self.bytes(member.offset).unwrap_or(u32::MAX));
        let mut verdict = Verdict::of(Shape::NOTHING);
        if let Some((index, missing)) = members.iter().find_map(|member| Some((member.index, lacks(module, member)?))) {
            verdict.fail(Some(index), Problem::Undecorated(missing));
        }
        let mut previous = 0;
        // Where the data of the previous member ends.
        let mut end = 0;
        // Where its padding ends for Vulkan, and for `spirv-val`, which overlooks the padding after a matrix.
        let mut padded_end = 0;
        let mut checked_end = 0;
        for (position, member) in members.iter().enumerate() {
            let (index, member_type) = (member.index, module.ty(member.ty));
            let shape = self.member_shape(member_type, member.matrix);
            let alignment = shape.alignment;
            verdict.shape.alignment = standard.aggregate_alignment(verdict.shape.alignment.max(alignment));
            let Some(offset) = self.bytes(member.offset) else {
                end = 0;
                continue;
            };
            let overlap = Problem::Overlap { offset, previous, end, padded_end };
            if member_type.op == Op::TypeRuntimeArray && position + 1 != members.len() {
                verdict.fail(Some(index), Problem::AfterRuntimeArray { offset });
            } else if !offset.is_multiple_of(alignment) {
                verdict.fail(Some(index), Problem::Misaligned { offset, alignment });
            } else if offset < checked_end {
                verdict.fail(Some(index), overlap);
            } else if u64::from(offset) < padded_end {
                self.missed.push((ty.id, index, overlap));
            } else if member_type.op == Op::TypeTensorARM
                && let Some(Extent { alignment, .. }) = self.descriptors.tensor
                && !offset.is_multiple_of(alignment)
            {
                self.missed.push((ty.id, index, Problem::Misaligned { offset, alignment }));
            }
            verdict.shape.include(shape, offset);
            let is_padded = standard != Standard::Scalar
                && matches!(member_type.op, Op::TypeArray | Op::TypeStruct | Op::TypeMatrix);
            (previous, end) = (index, shape.size.wrapping_add(offset.into()));
            padded_end = if is_padded { layout::align_up(end, alignment) } else { end };
            checked_end = if member_type.op == Op::TypeMatrix { end } else { padded_end } as u32;
        }
        verdict.shape.size = end;
        self.members = members;
        verdict
    }
}

/// The indexes that cover every offset modulo 16 at which an array has an element. An unknown length counts as 1.
pub fn distinct_elements(length: Option<u32>) -> std::ops::Range<u32> {
    0..length.unwrap_or(1).clamp(1, 16)
}

/// Whether it is a matrix or an array of them, whose layout depends on the member that holds it.
#[inline]
pub(super) fn holds_matrices(ty: &Type) -> bool {
    ty.contains(Contains::MATRIX) && !ty.contains(Contains::STRUCT)
}

#[inline]
fn is_remembered(ty: &Type) -> bool {
    ty.op == Op::TypeStruct || (ty.is_array() && !holds_matrices(ty))
}

fn lacks(module: &Module<'_>, member: &MemberLayout) -> Option<&'static str> {
    match member.matrix {
        _ if member.offset == Distance::Missing => Some("`Offset`"),
        _ if !holds_matrices(module.ty(member.ty)) => None,
        MatrixLayout { major: None, .. } => Some("`RowMajor` or `ColMajor`"),
        MatrixLayout { stride: None | Some(0), .. } => Some("non-zero `MatrixStride`"),
        _ => None,
    }
}
