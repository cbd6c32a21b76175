//! A summary of each type, and the types that transforms ask for.

use super::When;
use super::{Ir, Value};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{Capability, Decoration, Op, StorageClass};
use spirvkit_core::{Contains, Scalar};

bitflags::bitflags! {
    /// What a type is or holds at any depth, not looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Holds: u8 {
        /// An image, a sampler or an acceleration structure.
        const HANDLE = 1 << 0;
        /// A pointer that has no address.
        const LOGICAL_POINTER = 1 << 1;
        /// A pointer into `PhysicalStorageBuffer`.
        const PHYSICAL_POINTER = 1 << 2;
        /// A narrow number that the module may only load, store and convert.
        const STORAGE_ONLY = 1 << 3;
        /// Something else that is not numbers of a known count: a run-time array, a cooperative matrix, a ray query.
        const OTHER = 1 << 4;
        /// A member that is decorated `Volatile`.
        const VOLATILE = 1 << 5;
        /// A member that is decorated `Coherent`.
        const COHERENT = 1 << 6;
    }
}

/// The most components that a vector may have with the capability `Vector16`. Transforms leave longer ones alone.
const MOST_COMPONENTS: u32 = 16;

/// The most indices that an access chain, an extraction or an insertion may have, by the specification's universal
/// limits.
pub(crate) const MOST_INDICES: usize = 255;

/// What transforms ask about a type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TypeInfo {
    /// The opcode that declares it.
    pub op: Op,
    /// How many components, columns, elements or members it has. Zero if it has none, or if that is not known.
    pub count: u32,
    /// The component, column, element or pointee.
    pub element: Value,
    /// The scalar type of a scalar, a vector or a matrix.
    pub component: Value,
    /// How that scalar is computed, if it can be.
    pub format: Option<Format>,
    pub is_signed: bool,
    /// Whether `RelaxedPrecision` has a meaning for its values.
    pub can_be_relaxed: bool,
    /// The storage class of a pointer.
    pub storage: Option<StorageClass>,
    pub holds: Holds,
    /// How many levels of types it is made of, not looking through pointers. No part of it takes more indices to reach.
    pub depth: u16,
}

impl TypeInfo {
    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat)
    }

    pub(crate) fn is_vector(&self) -> bool {
        self.op == Op::TypeVector
    }

    /// Whether it is a struct, or an array of a known length.
    pub(crate) fn is_aggregate(&self) -> bool {
        matches!(self.op, Op::TypeStruct | Op::TypeArray) && self.count > 0
    }

    /// Whether its values are only numbers and Booleans, on which every instruction may work.
    pub(crate) fn is_plain(&self) -> bool {
        self.holds - (Holds::VOLATILE | Holds::COHERENT) == Holds::empty()
    }

    /// Whether it is or holds what HLSL front ends keep in variables, and Vulkan does not allow there.
    pub(crate) fn holds_resource(&self) -> bool {
        self.holds.intersects(Holds::HANDLE | Holds::LOGICAL_POINTER)
    }
}

impl Ir<'_> {
    /// The summary of the type `ty`. For anything but a type it has the opcode `OpNop`.
    #[inline]
    pub(crate) fn ty(&self, ty: Value) -> &TypeInfo {
        let node = &self[ty];
        &self.types[if node.class == super::Class::Type { node.slot as usize } else { 0 }]
    }

    /// The summary of the type of `value`.
    #[inline]
    pub(crate) fn type_of(&self, value: Value) -> &TypeInfo {
        self.ty(self[value].ty)
    }

    /// The type that `pointer` points to.
    #[inline]
    pub(crate) fn pointee(&self, pointer: Value) -> Value {
        self.type_of(pointer).element
    }

    /// The type of part `index` of a composite of type `ty`, if it surely has that part.
    pub(crate) fn part_type(&self, ty: Value, index: u32) -> Option<Value> {
        let info = self.ty(ty);
        (index < info.count)
            .then(|| if info.op == Op::TypeStruct { self.args(ty)[index as usize] } else { info.element })
    }

    /// The type that an access chain's `index` leads to from `ty`.
    pub(crate) fn indexed_type(&self, ty: Value, index: Value) -> Option<Value> {
        match self.ty(ty).op {
            Op::TypeStruct => self.part_type(ty, self.index_value(index)?),
            _ => self.ty(ty).element.some(),
        }
    }

    /// Whether a phi of type `ty` is valid.
    pub(crate) fn allows_phi(&self, ty: Value) -> bool {
        let info = self.ty(ty);
        let is_variable_pointer = self.traits.has_variable_pointers
            && matches!(info.storage, Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
        is_variable_pointer || !info.holds_resource() && !info.holds.contains(Holds::STORAGE_ONLY)
    }

    pub(crate) fn pointer_type(&mut self, storage: StorageClass, pointee: Value) -> Value {
        self.intern(Op::TypePointer, Value::NONE, &[pointee], &[storage.0])
    }

    /// The vector of `count` of `component`, or `component` itself for one.
    pub(crate) fn vector_type(&mut self, component: Value, count: usize) -> Value {
        if count == 1 { component } else { self.intern(Op::TypeVector, Value::NONE, &[component], &[count as u32]) }
    }

    pub(crate) fn bool_type(&mut self) -> Value {
        self.intern(Op::TypeBool, Value::NONE, &[], &[])
    }

    pub(crate) fn void_type(&mut self) -> Value {
        self.intern(Op::TypeVoid, Value::NONE, &[], &[])
    }

    /// Records the summary of the type `ty`, whose parts have theirs.
    pub(super) fn summarise(&mut self, ty: Value) {
        let op = self.op(ty);
        let first = self.first_arg(ty);
        let part = *self.ty(first);
        let bare = TypeInfo { op, ..TypeInfo::default() };
        let literal = self.literals(ty).first().copied().unwrap_or(0);
        let info = match op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => self.summarise_scalar(ty),
            Op::TypeVector | Op::TypeMatrix if literal <= MOST_COMPONENTS => {
                TypeInfo { op, count: literal, element: first, ..part }
            }
            // A longer vector is opaque, like one whose length is a specialisation constant.
            Op::TypeVector | Op::TypeMatrix => {
                TypeInfo { op: Op::TypeVectorIdEXT, element: first, holds: part.holds | Holds::OTHER, ..bare }
            }
            Op::TypeArray => {
                let length = self.args(ty).last().and_then(|&length| self.index_value(length));
                let holds = self.held_by(first);
                TypeInfo {
                    count: length.unwrap_or(0),
                    element: first,
                    holds,
                    can_be_relaxed: part.can_be_relaxed,
                    ..bare
                }
            }
            Op::TypeStruct => {
                let holds =
                    self.args(ty).iter().fold(self.member_qualifiers(ty), |holds, &it| holds | self.held_by(it));
                TypeInfo { count: self.args(ty).len() as u32, holds, ..bare }
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let is_physical = literal == StorageClass::PhysicalStorageBuffer.0 || !self.traits.is_shader;
                let holds = if is_physical { Holds::PHYSICAL_POINTER } else { Holds::LOGICAL_POINTER };
                TypeInfo { element: first, storage: Some(StorageClass(literal)), holds, ..bare }
            }
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR => {
                TypeInfo { holds: Holds::HANDLE, ..bare }
            }
            Op::TypeRuntimeArray | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                TypeInfo { element: first, holds: self.held_by(first) | Holds::OTHER, ..bare }
            }
            _ => TypeInfo { holds: Holds::OTHER, ..bare },
        };
        let parts = self.args(ty).iter().filter(|_| info.storage.is_none() && op != Op::TypeFunction);
        let depth = parts.map(|&part| self.ty(part).depth.saturating_add(1)).max().unwrap_or(0);
        self[ty].slot = self.types.len() as u32;
        self.types.push(TypeInfo { depth, ..info });
    }

    /// A part that has no summary yet is a pointer that has been declared forward.
    fn held_by(&self, part: Value) -> Holds {
        let info = self.ty(part);
        if info.op == Op::Nop { Holds::PHYSICAL_POINTER } else { info.holds }
    }

    fn member_qualifiers(&self, ty: Value) -> Holds {
        let decorations = self.module.decorations_with_members(self[ty].origin);
        Holds::VOLATILE.when(self.traits.has_volatile && decorations.has(Decoration::Volatile))
            | Holds::COHERENT.when(self.traits.has_coherent && decorations.has(Decoration::Coherent))
    }

    fn summarise_scalar(&self, ty: Value) -> TypeInfo {
        let bare = TypeInfo { op: self.op(ty), component: ty, ..TypeInfo::default() };
        let Some(declared) = Some(self.module.ty(self[ty].origin)).filter(|declared| declared.op != Op::Nop) else {
            // Transforms declare no scalars but the Boolean and the 32-bit unsigned integer.
            let format = if bare.op == Op::TypeBool { Format::Bool } else { Format::Int(32) };
            return TypeInfo { format: Some(format), can_be_relaxed: format != Format::Bool, ..bare };
        };
        let lacks = |narrow, capability| declared.contains(narrow) && !self.module.capabilities().contains(capability);
        let is_storage_only = lacks(Contains::INT8, Capability::Int8)
            || lacks(Contains::INT16, Capability::Int16)
            || lacks(Contains::FLOAT16, Capability::Float16)
            || declared.contains(Contains::ENCODED_FLOAT);
        TypeInfo {
            format: Format::of(declared).filter(|_| !is_storage_only),
            is_signed: declared.scalar == Scalar::Signed,
            can_be_relaxed: declared.width == 32,
            holds: Holds::STORAGE_ONLY.when(is_storage_only),
            ..bare
        }
    }
}
