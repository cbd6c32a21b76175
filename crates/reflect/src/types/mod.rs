//! A module's types as a table, so that a shared or recursive part is described once.

mod table;

pub(crate) use table::Types;

use crate::Name;
use spirvkit_core::grammar::{FPEncoding, Op, StorageClass};
use spirvkit_core::layout::Major;
use spirvkit_core::{self as core, Id, ImageType, Scalar};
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
pub struct TypeInfo<'m> {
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
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) traits: Traits,
}

/// What a [`TypeInfo`] is.
///
/// See the [example of `TypeInfo`](crate::TypeInfo).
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
    Image(ImageType),
    /// An image combined with a sampler.
    SampledImage(ImageType),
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
        /// The size of each, if it says and there are at most 64.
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

    fn of(ty: &core::Type) -> Self {
        Self { kind: ty.scalar, width: ty.width, encoding: ty.encoding }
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
/// See the [example of `TypeInfo`](crate::TypeInfo).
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
    /// As [`TypeInfo::size`], but a matrix's is its stride times the vectors that it is stored as.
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

impl<'m> TypeInfo<'m> {
    const fn opaque(size: u64) -> Self {
        Self {
            id: Id::NONE,
            name: Name(&[]),
            kind: TypeKind::Other(Op::Nop),
            size: Some(size),
            scalars: 1,
            innermost: Id::NONE,
            elements: Length::Fixed(1),
            traits: Traits::NONE,
        }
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

/// Facts about a struct that each of its variables needs, worked out once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traits {
    /// Where its lowest member starts.
    pub lowest_offset: u32,
    pub is_block: bool,
    pub is_buffer_block: bool,
    /// Whether its first member is `Patch`.
    pub is_patch: bool,
    /// Whether it has members, and all are `NonWritable`.
    pub non_writable: bool,
    pub non_readable: bool,
}

impl Traits {
    const NONE: Self = Self {
        lowest_offset: 0,
        is_block: false,
        is_buffer_block: false,
        is_patch: false,
        non_writable: false,
        non_readable: false,
    };
}
