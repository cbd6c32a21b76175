//! A small summary of each type, computed once where it is declared.

use crate::grammar::{FPEncoding, Op, StorageClass, word};
use crate::module::SlotKind;
use crate::prose::article;
use crate::{Id, Inst, Module, TypePattern};
use std::fmt;

/// The kind of scalar that a numeric or Boolean type is made of.
///
/// See the [example of `Type`](crate::Type).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub enum Scalar {
    /// The type is not a scalar, a vector or a matrix.
    None,
    /// `OpTypeBool`.
    Bool,
    /// `OpTypeInt` with signedness 0.
    Unsigned,
    /// `OpTypeInt` with signedness 1.
    Signed,
    /// `OpTypeFloat`, in any encoding.
    Float,
}

/// What a type is or holds at any depth, not looking through pointers.
///
/// See the [example of `Type`](crate::Type).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contains(u32);

impl Contains {
    const NOTHING: Self = Self(0);
    /// A Boolean.
    pub const BOOL: Self = Self(1);
    /// An 8-bit integer.
    pub const INT8: Self = Self(1 << 1);
    /// A 16-bit integer.
    pub const INT16: Self = Self(1 << 2);
    /// A 16-bit float in any encoding.
    pub const FLOAT16: Self = Self(1 << 3);
    /// A float with an encoding other than IEEE 754's.
    pub const ENCODED_FLOAT: Self = Self(1 << 4);
    /// A run-time array.
    pub const RUNTIME_ARRAY: Self = Self(1 << 5);
    /// A pointer into `PhysicalStorageBuffer`, or one that is only declared forward so far.
    pub const PHYSICAL_POINTER: Self = Self(1 << 6);
    /// Any other pointer.
    pub const OTHER_POINTER: Self = Self(1 << 7);
    /// An image, a sampler or a sampled image.
    pub const TEXTURE: Self = Self(1 << 8);
    /// A cooperative matrix.
    pub const COOPERATIVE_MATRIX: Self = Self(1 << 9);
    /// A vector whose length is an id.
    pub const LONG_VECTOR: Self = Self(1 << 10);
    /// A matrix.
    pub const MATRIX: Self = Self(1 << 11);
    /// A struct.
    pub const STRUCT: Self = Self(1 << 12);
    /// An array, sized or not.
    pub const ARRAY: Self = Self(1 << 13);
    /// Any type without parts that has no flag of its own and is not a number: void, an event, a ray query.
    pub const OTHER: Self = Self(1 << 14);

    /// The flags of both.
    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What most questions about a type need. The rest is in its instruction.
///
/// ```
/// # use spirvkit_core::{Contains, Scalar, TypePattern};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let colour = module.types().iter().find(|ty| ty.is(TypePattern::FLOAT.vector_of(4))).unwrap();
/// assert_eq!((colour.scalar, colour.width), (Scalar::Float, 32));
/// assert!(!colour.contains(Contains::FLOAT16));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Type {
    /// Its result id.
    pub id: Id,
    /// The opcode that declares it.
    pub op: Op,
    /// The scalar that it is, or that this vector, matrix or cooperative matrix is made of.
    pub scalar: Scalar,
    /// That scalar's type.
    pub component: Id,
    /// That scalar's width in bits; zero for a Boolean.
    pub width: u32,
    /// That scalar's encoding, if it is a float that gives one.
    pub encoding: Option<FPEncoding>,
    /// One for a scalar; else the number of components, columns, elements or members, or zero if that is not known
    /// before specialisation. A longer array than fits here has `u32::MAX`.
    pub count: u32,
    /// The component, column, element, pointee, sampled type, image type or return type.
    pub element: Id,
    /// The storage class, if it is a pointer.
    pub storage: Option<StorageClass>,
    pub(crate) contains: Contains,
    pub(crate) class: TypePattern,
}

impl Type {
    /// What is returned for an id that is not a type, or has none. Its opcode is `OpNop`.
    pub const NONE: Self = Self {
        id: Id::NONE,
        op: Op::Nop,
        scalar: Scalar::None,
        component: Id::NONE,
        width: 0,
        encoding: None,
        count: 0,
        element: Id::NONE,
        storage: None,
        contains: Contains::NOTHING,
        class: TypePattern::CLASS_OF_NONE,
    };

    /// Whether it matches `pattern`.
    #[inline]
    pub fn is(&self, pattern: TypePattern) -> bool {
        pattern.admits(self.class)
    }

    /// Whether it is or holds any of `flags`.
    #[inline]
    pub fn contains(&self, flags: Contains) -> bool {
        self.contains.0 & flags.0 != 0
    }

    /// Whether it is a typed or untyped pointer.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        self.storage.is_some()
    }

    /// Whether it is a vector, with a literal or an id as its length.
    #[inline]
    pub fn is_vector(&self) -> bool {
        matches!(self.op, Op::TypeVector | Op::TypeVectorIdEXT)
    }

    /// Whether it is a sized or run-time array.
    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.op, Op::TypeArray | Op::TypeRuntimeArray)
    }
}

impl PartialEq for Type {
    /// Types are equal when they are the same declaration.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Type {
    /// Describes it with an article, as in "a 4-component vector of 32-bit floats".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, count, width, element, .. } = *self;
        let scalar = match (self.scalar, self.encoding) {
            (Scalar::None, _) => format!("{} value", self.component),
            (Scalar::Bool, _) => "Boolean".to_owned(),
            (Scalar::Unsigned, _) => format!("{width}-bit unsigned integer"),
            (Scalar::Signed, _) => format!("{width}-bit signed integer"),
            (Scalar::Float, None) => format!("{width}-bit float"),
            (Scalar::Float, Some(encoding)) => format!("{encoding} float"),
        };
        let noun = match (self.op, self.storage) {
            (Op::Nop, _) => return f.write_str("not a value"),
            (Op::TypeVoid, _) => return f.write_str("void"),
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, _) => scalar,
            (Op::TypeVector | Op::TypeVectorIdEXT, _) if count > 0 => format!("{count}-component vector of {scalar}s"),
            (Op::TypeVectorIdEXT, _) => format!("vector of {scalar}s"),
            (Op::TypeMatrix, _) => format!("{count}-column matrix of {element}"),
            (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, _) => {
                format!("cooperative matrix of {scalar}s ({id})")
            }
            (Op::TypeArray, _) => format!("array of {element} ({id})"),
            (Op::TypeRuntimeArray, _) => format!("run-time array of {element} ({id})"),
            (Op::TypeStruct, _) => format!("struct ({id})"),
            (Op::TypeImage, _) => format!("image ({id})"),
            (Op::TypeSampledImage, _) => format!("sampled image ({id})"),
            (Op::TypeSampler, _) => "sampler".to_owned(),
            (Op::TypePointer, Some(storage)) => format!("pointer to {element} in `{storage}`"),
            (_, Some(storage)) => format!("untyped pointer into `{storage}`"),
            (op, None) => return write!(f, "an `{op}` ({id})"),
        };
        write!(f, "{} {noun}", article(&noun))
    }
}

impl Module<'_> {
    /// The type that `id` declares, or [`Type::NONE`].
    #[inline]
    pub fn ty(&self, id: Id) -> &Type {
        self.type_at(self.definitions[id].slot_if(SlotKind::Type).unwrap_or(0))
    }

    /// The type of the value `id`, or [`Type::NONE`].
    #[inline]
    pub fn type_of(&self, id: Id) -> &Type {
        self.type_at(self.definitions[id].value_type as usize)
    }

    #[inline]
    fn type_at(&self, slot: usize) -> &Type {
        self.types.get(slot).unwrap_or(&Type::NONE)
    }

    /// Its types, in the order of their declarations.
    #[inline]
    pub fn types(&self) -> &[Type] {
        &self.types[1..]
    }

    /// The position of the type `id` in [`types`](Self::types), for keeping further facts about each.
    #[inline]
    pub fn type_index(&self, id: Id) -> Option<usize> {
        self.definitions[id].slot_if(SlotKind::Type).map(|slot| slot - 1)
    }

    /// One more than the position in [`types`](Self::types) of the type of the value `id`, or zero if it has none.
    #[inline]
    pub fn type_number_of(&self, id: Id) -> usize {
        self.definitions[id].value_type as usize
    }

    /// The member types of the struct `id`; none if it is not a struct.
    #[inline]
    pub fn members(&self, id: Id) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
        let structure = self.definition(id).filter(|inst| inst.op() == Op::TypeStruct);
        structure.unwrap_or(Inst::MISSING).ids_from(word::TypeStruct::MEMBER_TYPES)
    }

    /// The summary of the type that `inst`, whose opcode is `op`, declares. It builds on those of its parts.
    #[inline(always)]
    pub(crate) fn summarise(&self, op: Op, inst: Inst<'_>) -> Type {
        let id = inst.id(word::RESULT_WITHOUT_TYPE);
        let bare = Type { id, op, ..Type::NONE };
        // Every type that is made from one other names it first, as an array does. Floats give a width as integers do.
        let element = inst.id(word::TypeArray::ELEMENT_TYPE);
        let width = inst.word(word::TypeInt::WIDTH);

        let scalar = |scalar, contains| Type { scalar, component: id, width, count: 1, contains, ..bare };
        let if_width = |wanted, flag| if width == wanted { flag } else { Contains::NOTHING };
        let holder = |count, flag: Contains| Type { count, element, contains: flag.or(self.contents(element)), ..bare };
        let numeric = |count, flag| {
            let Type { scalar, component, width, encoding, .. } = *self.ty(element);
            let component = if scalar == Scalar::None { element } else { component };
            Type { scalar, component, width, encoding, ..holder(count, flag) }
        };
        let length_at =
            |word| self.constant_u64(inst.id(word)).map_or(0, |length| length.try_into().unwrap_or(u32::MAX));

        let mut ty = match op {
            Op::TypeBool => scalar(Scalar::Bool, Contains::BOOL),
            Op::TypeInt => {
                let sign = if inst.word(word::TypeInt::SIGNEDNESS) == 0 { Scalar::Unsigned } else { Scalar::Signed };
                scalar(sign, if_width(8, Contains::INT8).or(if_width(16, Contains::INT16)))
            }
            Op::TypeFloat => {
                let encoding = inst.get(word::TypeFloat::FLOATING_POINT_ENCODING).map(FPEncoding);
                let encoded = encoding.map_or(Contains::NOTHING, |_| Contains::ENCODED_FLOAT);
                Type { encoding, ..scalar(Scalar::Float, encoded.or(if_width(16, Contains::FLOAT16))) }
            }
            Op::TypeVector => numeric(inst.word(word::TypeVector::COMPONENT_COUNT), Contains::NOTHING),
            Op::TypeVectorIdEXT => numeric(length_at(word::TypeVectorIdEXT::COMPONENT_COUNT), Contains::LONG_VECTOR),
            Op::TypeMatrix => numeric(inst.word(word::TypeMatrix::COLUMN_COUNT), Contains::MATRIX),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => numeric(0, Contains::COOPERATIVE_MATRIX),
            Op::TypeArray => holder(length_at(word::TypeArray::LENGTH), Contains::ARRAY),
            Op::TypeRuntimeArray => holder(0, Contains::ARRAY.or(Contains::RUNTIME_ARRAY)),
            Op::TypeNodePayloadArrayAMDX => holder(0, Contains::OTHER),
            Op::TypeStruct => {
                let members = inst.ids_from(word::TypeStruct::MEMBER_TYPES);
                let count = members.len() as u32;
                let contains = members.fold(Contains::STRUCT, |flags, member| flags.or(self.contents(member)));
                Type { count, contains, ..bare }
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let storage = StorageClass(inst.word(word::TypePointer::STORAGE_CLASS));
                let is_physical = storage == StorageClass::PhysicalStorageBuffer;
                let contains = if is_physical { Contains::PHYSICAL_POINTER } else { Contains::OTHER_POINTER };
                Type { storage: Some(storage), element: inst.id(word::TypePointer::TYPE), contains, ..bare }
            }
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler => {
                Type { element, contains: Contains::TEXTURE, ..bare }
            }
            Op::TypeFunction | Op::TypeTensorARM => Type { element, contains: Contains::OTHER, ..bare },
            _ => Type { contains: Contains::OTHER, ..bare },
        };
        ty.class = TypePattern::class_of(&ty);
        ty
    }

    /// What the type `part` brings to one that holds it. A part that is not declared yet can only be a forward pointer.
    #[inline]
    fn contents(&self, part: Id) -> Contains {
        let ty = self.ty(part);
        if ty.op == Op::Nop { Contains::PHYSICAL_POINTER } else { ty.contains }
    }
}
