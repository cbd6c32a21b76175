//! The capabilities for declaring, storing and computing with numbers.

use super::AnyOf;
use crate::grammar::{Capability as C, Decoration, FPEncoding, Op, StorageClass};
use crate::{Module, Scalar, Type};

/// What allows the declaration of a scalar, vector or cooperative matrix of this width, encoding or length.
#[inline]
pub fn to_declare_number(ty: &Type) -> AnyOf {
    match (ty.op, ty.encoding) {
        (Op::TypeInt, _) => match ty.width {
            4 => &[C::Int4TypeINTEL, C::ArbitraryPrecisionIntegersINTEL],
            8 => &[
                C::Int8,
                C::StorageBuffer8BitAccess,
                C::UniformAndStorageBuffer8BitAccess,
                C::StoragePushConstant8,
                C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ],
            16 => &[
                C::Int16,
                C::StorageBuffer16BitAccess,
                C::StoragePushConstant16,
                C::StorageInputOutput16,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            32 => &[],
            64 => &[C::Int64],
            _ => &[C::ArbitraryPrecisionIntegersINTEL],
        },
        (Op::TypeFloat, None) => match ty.width {
            16 => &[
                C::Float16,
                C::Float16Buffer,
                C::StorageBuffer16BitAccess,
                C::StoragePushConstant16,
                C::StorageInputOutput16,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            64 => &[C::Float64],
            _ => &[],
        },
        (Op::TypeVector, _) => match ty.count {
            2..=4 => &[],
            8 | 16 => &[C::Vector16, C::LongVectorEXT],
            _ => &[C::LongVectorEXT],
        },
        (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, Some(encoding)) => match encoding {
            FPEncoding::BFloat16KHR => &[C::BFloat16CooperativeMatrixKHR],
            FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT => &[C::Float8CooperativeMatrixEXT],
            _ => &[],
        },
        _ => &[],
    }
}

/// `storage`, except that a `BufferBlock` in `Uniform`, which is how old modules write a storage buffer, counts as
/// `StorageBuffer`. `data` is what the memory holds.
pub fn storage_class_of_buffer(module: &Module<'_>, storage: StorageClass, data: &Type) -> StorageClass {
    let block = if data.is_array() { data.element } else { data.id };
    let is_old_storage_buffer =
        storage == StorageClass::Uniform && module.decorations(block).has(Decoration::BufferBlock);
    if is_old_storage_buffer { StorageClass::StorageBuffer } else { storage }
}

/// What allows scalars of `bits`, which is 8 or 16, in `storage` without the capability to compute with them. It is
/// empty if nothing does.
pub fn to_store_narrow(storage: StorageClass, bits: u32) -> AnyOf {
    use StorageClass as S;
    match (storage, bits) {
        (S::StorageBuffer | S::PhysicalStorageBuffer, 8) => &[C::StorageBuffer8BitAccess],
        (S::StorageBuffer | S::PhysicalStorageBuffer, 16) => &[C::StorageBuffer16BitAccess],
        (S::Uniform, 8) => &[C::UniformAndStorageBuffer8BitAccess],
        (S::Uniform, 16) => &[C::UniformAndStorageBuffer16BitAccess],
        (S::PushConstant, 8) => &[C::StoragePushConstant8],
        (S::PushConstant, 16) => &[C::StoragePushConstant16],
        (S::Workgroup, 8) => &[C::WorkgroupMemoryExplicitLayout8BitAccessKHR],
        (S::Workgroup, 16) => &[C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
        (S::Input | S::Output, 16) => &[C::StorageInputOutput16],
        _ => &[],
    }
}

/// What allows the atomic `op` on a value of the type `ty`.
pub fn for_atomic(op: Op, ty: &Type) -> AnyOf {
    let is_min_or_max = matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
    match ty.width {
        64 if ty.op == Op::TypeInt => &[C::Int64Atomics],
        16 if ty.is_vector() && ty.scalar == Scalar::Float => &[C::AtomicFloat16VectorNV],
        16 if op == Op::AtomicFAddEXT => &[C::AtomicFloat16AddEXT],
        32 if op == Op::AtomicFAddEXT => &[C::AtomicFloat32AddEXT],
        64 if op == Op::AtomicFAddEXT => &[C::AtomicFloat64AddEXT],
        16 if is_min_or_max => &[C::AtomicFloat16MinMaxEXT],
        32 if is_min_or_max => &[C::AtomicFloat32MinMaxEXT],
        64 if is_min_or_max => &[C::AtomicFloat64MinMaxEXT],
        _ => &[],
    }
}

/// What allows the dot product `op` of two values of the type `input`.
pub fn for_dot_product(op: Op, input: &Type) -> AnyOf {
    let is_bfloat = input.encoding == Some(FPEncoding::BFloat16KHR);
    match op {
        Op::Dot if is_bfloat => &[C::BFloat16DotProductKHR],
        Op::FDot2MixAcc16VALVE | Op::FDot2MixAcc32VALVE if is_bfloat => &[C::DotProductBFloat16AccVALVE],
        Op::FDot2MixAcc16VALVE => &[C::DotProductFloat16AccFloat16VALVE],
        Op::FDot2MixAcc32VALVE => &[C::DotProductFloat16AccFloat32VALVE],
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
            match (input.count, input.width) {
                _ if !input.is_vector() => &[C::DotProductInput4x8BitPacked],
                (4, 8) => &[C::DotProductInput4x8Bit, C::DotProductInputAll],
                _ => &[C::DotProductInputAll],
            }
        }
        _ => &[],
    }
}
