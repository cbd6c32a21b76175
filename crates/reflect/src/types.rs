//! A module's types as a table, so that a shared or recursive part is described once.

use crate::context::{Result, fault};
use crate::usage::Role;
use crate::{Name, rules};
use spirvkit_core::grammar::{Decoration, FPEncoding, Op, StorageClass};
use spirvkit_core::layout::{DeclaredSizes, Distance, Extent, Major, MemberLayout, Standard};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{self as core, Id, Image, Inst, Module, Scalar};
use std::fmt;

/// A type. It names its parts by id; [`Reflection::ty`](crate::Reflection::ty) looks them up.
///
/// ```
/// # use spirvkit_reflect::{Length, Reflect, TypeKind};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// // buffer X { float x[]; };
/// let reflection = module.reflect()?;
/// let block = reflection.ty(reflection.bindings()[0].ty.unwrap());
/// let x = reflection.ty(block.members()[0].ty);
/// assert!(matches!(x.kind, TypeKind::Array { length: Length::Runtime, .. }));
/// assert_eq!(reflection.type_name(x.id), "array<f32>");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Type<'m> {
    /// Its result id.
    pub id: Id,
    /// Its name, if it is a struct.
    pub name: Name<'m>,
    /// What it is.
    pub kind: TypeKind<'m>,
    /// Its size in bytes, unless that depends on a length, stride or offset that has no value.
    ///
    /// An array's is its stride times its length, and 0 at run-time length. A struct's is where its farthest member
    /// ends. Parts without decorations follow one another unpadded; Booleans and opaque types take no room.
    pub size: Option<u64>,
    /// How many scalars it flattens to. A pointer or an opaque type is one, and an array without a fixed length none.
    pub scalars: u64,
    /// The type without its array levels.
    pub innermost: Id,
    /// How many of that it holds.
    pub elements: Length,
    /// The room that it takes in workgroup memory without an explicit layout.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) extent: Extent,
}

/// What a [`Type`] is.
///
/// See the [example of `Type`](crate::Type).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum TypeKind<'m> {
    /// A number or a Boolean.
    Scalar(ScalarType),
    /// A vector.
    Vector {
        /// The type of its components.
        scalar: ScalarType,
        /// How many it has.
        count: u32,
    },
    /// A matrix. The [`Member`] that holds it says how it is stored.
    Matrix {
        /// The type of its components.
        scalar: ScalarType,
        /// How many columns it has.
        columns: u32,
        /// How many components each column has.
        rows: u32,
    },
    /// An array.
    Array {
        /// The type of its elements.
        element: Id,
        /// How many it has.
        length: Length,
        /// The bytes from one to the next, if it is decorated with a value.
        stride: Option<u32>,
    },
    /// A struct, with its members in the order of their declaration.
    Struct(Vec<Member<'m>>),
    /// A pointer.
    Pointer {
        /// Where it points.
        storage: StorageClass,
        /// What it points to, unless it is untyped.
        pointee: Option<Id>,
    },
    /// An image.
    Image(Image),
    /// An image combined with a sampler.
    SampledImage(Image),
    /// A sampler.
    Sampler,
    /// An acceleration structure.
    AccelerationStructure,
    /// A tensor.
    Tensor {
        /// The type of its elements.
        element: Id,
        /// How many dimensions it has, if it says.
        rank: Option<u64>,
        /// The size of each, if it says.
        shape: Option<Vec<u64>>,
    },
    /// Any other type, by the opcode that declares it.
    Other(Op),
}

/// A number or Boolean type. It displays as in Rust: `f32`, `u8`, `bool`.
///
/// See the [example of `InterfaceVariable`](crate::InterfaceVariable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ScalarType {
    /// Its kind.
    pub kind: Scalar,
    /// Its width in bits; zero for a Boolean.
    pub width: u32,
    /// Its encoding, if it is a float other than IEEE 754's.
    pub encoding: Option<FPEncoding>,
}

impl ScalarType {
    /// What a physical pointer is held as.
    pub(crate) const ADDRESS: Self = Self { kind: Scalar::Unsigned, width: 64, encoding: None };

    fn extent(self, count: u32) -> Extent {
        Standard::Std430.vector(if self.kind == Scalar::Bool { 4 } else { self.width / 8 }, count)
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.encoding) {
            (_, Some(encoding)) => write!(f, "{encoding}"),
            (Scalar::Float, _) => write!(f, "f{}", self.width),
            (Scalar::Signed, _) => write!(f, "i{}", self.width),
            (Scalar::Unsigned, _) => write!(f, "u{}", self.width),
            (Scalar::Bool | Scalar::None, _) => f.write_str("bool"),
        }
    }
}

/// How many elements an array has.
///
/// See the [example of `Type`](crate::Type).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Length {
    /// This many, after specialisation.
    Fixed(u64),
    /// As many as are bound.
    Runtime,
    /// Only a device can evaluate it, or specialisation left it undefined or negative.
    Unknown,
}

impl Length {
    /// Its value, if it is fixed.
    pub fn fixed(self) -> Option<u64> {
        if let Self::Fixed(length) = self { Some(length) } else { None }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Fixed(a), Self::Fixed(b)) => Self::Fixed(a.saturating_mul(b)),
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ => Self::Runtime,
        }
    }
}

/// A member of a struct.
///
/// See the [example of `PushConstants`](crate::PushConstants).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Member<'m> {
    /// Its name.
    pub name: Name<'m>,
    /// Its type.
    pub ty: Id,
    /// Where it starts in its struct, if it is decorated with a value.
    pub offset: Option<u32>,
    /// As [`Type::size`], but a matrix's is its stride times the vectors that it is stored as.
    pub size: Option<u64>,
    /// The stride of its outermost array.
    pub array_stride: Option<u32>,
    /// The stride of the matrix that it is, or is an array of.
    pub matrix_stride: Option<u32>,
    /// Which vectors of that matrix are contiguous.
    pub major: Option<Major>,
    /// Whether it is declared `NonWritable`.
    pub non_writable: bool,
    /// Whether it is declared `NonReadable`.
    pub non_readable: bool,
}

impl<'m> Type<'m> {
    const fn opaque(id: Id, kind: TypeKind<'m>) -> Self {
        let (elements, extent) = (Length::Fixed(1), Extent::scalar(0));
        Self { id, name: Name(&[]), kind, size: Some(0), scalars: 1, innermost: id, elements, extent }
    }

    /// Its members; none if it is not a struct.
    pub fn members(&self) -> &[Member<'m>] {
        if let TypeKind::Struct(members) = &self.kind { members } else { &[] }
    }

    /// The types that it is made of or points to.
    pub fn parts(&self) -> impl Iterator<Item = Id> {
        let single = match self.kind {
            TypeKind::Array { element, .. } | TypeKind::Tensor { element, .. } => Some(element),
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image.sampled_type),
            TypeKind::Pointer { pointee, .. } => pointee,
            _ => None,
        };
        single.into_iter().chain(self.members().iter().map(|member| member.ty))
    }
}

static NOT_A_TYPE: Type<'static> = Type::opaque(Id::NONE, TypeKind::Other(Op::Nop));

/// What is asked of a type for each of its values, and so is worked out once.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub role: Role,
    /// Where its lowest member starts.
    pub lowest_offset: u32,
    /// Whether it has members, and all are `NonWritable`.
    pub non_writable: bool,
    pub non_readable: bool,
}

impl Traits {
    fn new(role: Role, members: &[Member<'_>]) -> Self {
        let has_any = !members.is_empty();
        let (mut lowest, mut non_writable, mut non_readable) = (u64::MAX, has_any, has_any);
        for member in members {
            lowest = lowest.min(member.offset.map_or(u64::MAX, u64::from));
            non_writable &= member.non_writable;
            non_readable &= member.non_readable;
        }
        Self { role, lowest_offset: lowest.try_into().unwrap_or(0), non_writable, non_readable }
    }
}

/// One entry for each of `Module::types`. Following anything but pointers leads to earlier entries, and so ends.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub(crate) struct Types<'m> {
    #[cfg_attr(feature = "serde", serde(skip))]
    pub module: &'m Module<'m>,
    pub types: Vec<Type<'m>>,
    /// Those of no type, and then those of each.
    #[cfg_attr(feature = "serde", serde(skip))]
    traits: Vec<Traits>,
}

impl fmt::Debug for Types<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.types.fmt(f)
    }
}

impl<'m> Types<'m> {
    pub(crate) fn read(constants: &Specialization<'m>) -> Result<Self> {
        let module = constants.module();
        let mut sizes = DeclaredSizes::new(module);
        let count = module.types().len();
        let mut table = Self { module, types: Vec::with_capacity(count), traits: Vec::with_capacity(count + 1) };
        table.traits.push(Traits::default());
        for ty in module.types() {
            let described = Reader { table: &table, constants }.describe(ty, &mut sizes)?;
            table.traits.push(Traits::new(Role::of(module, ty), described.members()));
            table.types.push(described);
        }
        module
            .member_namings()
            .for_each(|inst| table.name_member(inst.id(1), inst.word(2), Name::debug(inst.string(3))));
        Ok(table)
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> &Type<'m> {
        self.module.type_index(id).and_then(|index| self.types.get(index)).unwrap_or(&NOT_A_TYPE)
    }

    pub(crate) fn traits(&self, id: Id) -> Traits {
        self.traits[self.module.type_index(id).map_or(0, |index| index + 1)]
    }

    #[inline]
    pub(crate) fn role_of(&self, value: Id) -> Role {
        self.traits[self.module.type_number_of(value)].role
    }

    fn name_member(&mut self, id: Id, index: u32, name: Name<'m>) {
        if let Some(TypeKind::Struct(members)) = self.module.type_index(id).map(|index| &mut self.types[index].kind)
            && let Some(member) = members.get_mut(index as usize).filter(|member| member.name.is_empty())
        {
            member.name = name;
        }
    }

    /// The types that `roots` lead to, in the order of the table.
    pub(crate) fn reached_from(&self, roots: impl IntoIterator<Item = Id>) -> impl Iterator<Item = &Type<'m>> + Clone {
        let (mut is_reached, mut pending) = (vec![false; self.types.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if let Some(index) = self.module.type_index(id).filter(|&index| !is_reached[index]) {
                is_reached[index] = true;
                pending.extend(self.types[index].parts());
            }
        }
        self.types.iter().zip(is_reached).filter_map(|(ty, is_reached)| is_reached.then_some(ty))
    }
}

struct Reader<'a, 'm> {
    table: &'a Types<'m>,
    constants: &'a Specialization<'m>,
}

impl<'m> Reader<'_, 'm> {
    fn describe(&self, ty: &core::Type, sizes: &mut DeclaredSizes<'m>) -> Result<Type<'m>> {
        if ty.op == Op::TypeStruct {
            return self.structure(ty, sizes);
        }
        let (module, size) = (self.table.module, Some(sizes.add(ty, |id| self.length(id), |_, _| {})));
        let scalar = ScalarType { kind: ty.scalar, width: ty.width, encoding: ty.encoding };
        let leaf = |kind, scalars, extent| Type { size, scalars, extent, ..Type::opaque(ty.id, kind) };
        let opaque = |kind| leaf(kind, 1, Extent::scalar(0));
        let is_numeric = scalar.kind != Scalar::None;
        Ok(match (ty.op, ty.storage) {
            (_, Some(storage)) => {
                let pointee = (ty.op == Op::TypePointer).then_some(ty.element);
                leaf(TypeKind::Pointer { storage, pointee }, 1, Extent::POINTER)
            }
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, _) => leaf(TypeKind::Scalar(scalar), 1, scalar.extent(1)),
            (Op::TypeVector | Op::TypeVectorIdEXT, _) if is_numeric => {
                match self.constants.length(ty.id).and_then(|count| u32::try_from(count).ok()) {
                    Some(count) => leaf(TypeKind::Vector { scalar, count }, count.into(), scalar.extent(count)),
                    None => Type { size: None, ..opaque(TypeKind::Other(ty.op)) },
                }
            }
            (Op::TypeMatrix, _) if is_numeric => {
                let (columns, rows) = (ty.count, module.ty(ty.element).count);
                let extent = Standard::Std430.array(scalar.extent(rows), columns.into());
                leaf(TypeKind::Matrix { scalar, columns, rows }, u64::from(columns) * u64::from(rows), extent)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => self.array(ty, size)?,
            (Op::TypeImage, _) => opaque(module.image(ty.id).map_or(TypeKind::Other(ty.op), TypeKind::Image)),
            (Op::TypeSampledImage, _) => {
                opaque(module.image(ty.id).map_or(TypeKind::Other(ty.op), TypeKind::SampledImage))
            }
            (Op::TypeSampler, _) => opaque(TypeKind::Sampler),
            (Op::TypeAccelerationStructureKHR, _) => opaque(TypeKind::AccelerationStructure),
            (Op::TypeTensorARM, _) => opaque(self.tensor(ty)),
            (op, _) => opaque(TypeKind::Other(op)),
        })
    }

    /// The part of `whole` that word `word` of its instruction names.
    fn part(&self, whole: &core::Type, word: usize, id: Id) -> Result<&Type<'m>> {
        static FORWARD_POINTER: Type<'static> = {
            let mut pointer = Type::opaque(Id::NONE, TypeKind::Other(Op::Nop));
            (pointer.size, pointer.extent) = (Some(Extent::POINTER.size), Extent::POINTER);
            pointer
        };
        let module = self.table.module;
        match module.type_index(id).and_then(|index| self.table.types.get(index)) {
            Some(part) => Ok(part),
            None if module.ty(id).is_pointer() => Ok(&FORWARD_POINTER),
            None => {
                let message = format!("{} holds {id}, which is not a type declared before it", whole.id);
                Err(fault(&rules::TYPE, module.definition(whole.id).map(|inst| inst.at(word)), message))
            }
        }
    }

    /// What a length, stride or offset counts as in a size, which is dropped if it has no value.
    fn length(&self, id: Id) -> u64 {
        self.constants.size(id).unwrap_or(0)
    }

    /// The value of a stride or an offset, and whether it is missing or has one.
    fn distance(&self, distance: Distance) -> (Option<u32>, bool) {
        let Distance::Deferred(id) = distance else { return (distance.bytes(), true) };
        let bytes = self.constants.size(id).and_then(|bytes| bytes.try_into().ok());
        (bytes, bytes.is_some())
    }

    fn array(&self, ty: &core::Type, size: Option<u64>) -> Result<Type<'m>> {
        let element = self.part(ty, 2, ty.element)?;
        let length = match ty.op {
            Op::TypeRuntimeArray => Length::Runtime,
            _ => self.constants.length(ty.id).map_or(Length::Unknown, Length::Fixed),
        };
        let (stride, has_stride) = self.distance(self.table.module.array_stride(ty.id));
        let count = length.fixed().unwrap_or(0);
        Ok(Type {
            size: size.filter(|_| has_stride && length != Length::Unknown && element.size.is_some()),
            scalars: element.scalars.saturating_mul(count),
            innermost: if matches!(element.kind, TypeKind::Array { .. }) { element.innermost } else { ty.element },
            elements: length.times(element.elements),
            extent: Standard::Std430.array(element.extent, count),
            ..Type::opaque(ty.id, TypeKind::Array { element: ty.element, length, stride })
        })
    }

    fn structure(&self, ty: &core::Type, sizes: &mut DeclaredSizes<'m>) -> Result<Type<'m>> {
        let module = self.table.module;
        let (mut members, mut scalars) = (Vec::with_capacity(ty.count as usize), 0u64);
        let (mut packed, mut is_sized, mut fault) = (Standard::Std430.structure(), true, None);
        let add_member = |layout: MemberLayout, size| {
            if fault.is_some() {
                return;
            }
            let part = match self.part(ty, layout.index as usize + 2, layout.ty) {
                Ok(part) => part,
                Err(error) => return fault = Some(error),
            };
            let (offset, has_offset) = self.distance(layout.offset);
            is_sized &= has_offset && part.size.is_some();
            scalars = scalars.saturating_add(part.scalars);
            packed.place(part.extent);
            members.push(Member {
                name: Name::default(),
                ty: layout.ty,
                offset,
                size: part.size.map(|_| size),
                array_stride: if let TypeKind::Array { stride, .. } = part.kind { stride } else { None },
                matrix_stride: layout.matrix.stride,
                major: layout.matrix.major,
                non_writable: false,
                non_readable: false,
            });
        };
        let size = sizes.add(ty, |id| self.length(id), add_member);
        fault.map_or(Ok(()), Err)?;
        for decorated in module.decorations_with_members(ty.id) {
            if let Some(member) = decorated.member().and_then(|index| members.get_mut(index as usize)) {
                member.non_writable |= decorated.kind == Decoration::NonWritable;
                member.non_readable |= decorated.kind == Decoration::NonReadable;
            }
        }
        Ok(Type {
            name: Name::of(module, ty.id),
            size: is_sized.then_some(size),
            scalars,
            extent: packed.extent(),
            ..Type::opaque(ty.id, TypeKind::Struct(members))
        })
    }

    fn tensor(&self, ty: &core::Type) -> TypeKind<'m> {
        /// Far above any device's, and short enough that a null shape cannot take much memory.
        const HIGHEST_RANK: u64 = 64;
        let inst = self.table.module.definition(ty.id).unwrap_or(Inst::MISSING);
        let (rank, shape) = (self.constants.size(inst.id(3)), self.constants.value(inst.id(4)));
        let shape = rank
            .filter(|&rank| rank <= HIGHEST_RANK)
            .and_then(|rank| (0..rank as u32).map(|axis| self.constants.part(shape, axis).bits()).collect());
        TypeKind::Tensor { element: ty.element, rank, shape }
    }
}
