//! Atomics and narrow scalars, whose features depend on the width and the storage class, and the scopes of memory and
//! of clocks.

use super::{Scan, feature};
use crate::{Enable, Feature as F, Need};
use spirvkit_core::grammar::{Capability as C, Decoration, Op, OperandKind, Scope, StorageClass as S, word};
use spirvkit_core::layout::{NaturalLayout, Standard};
use spirvkit_core::{Contains, Inst, Scalar, Type, Value, needs};

#[rustfmt::skip]
const ATOMICS: &[Op] = &[
    Op::AtomicLoad, Op::AtomicStore, Op::AtomicExchange, Op::AtomicCompareExchange, Op::AtomicIIncrement,
    Op::AtomicIDecrement, Op::AtomicIAdd, Op::AtomicISub, Op::AtomicSMin, Op::AtomicUMin, Op::AtomicSMax,
    Op::AtomicUMax,
    Op::AtomicAnd, Op::AtomicOr, Op::AtomicXor, Op::AtomicFMinEXT, Op::AtomicFMaxEXT, Op::AtomicFAddEXT,
];
/// The atomics that can work on floats.
const FLOAT_ATOMICS: &[Op] =
    &[Op::AtomicLoad, Op::AtomicStore, Op::AtomicExchange, Op::AtomicFMinEXT, Op::AtomicFMaxEXT, Op::AtomicFAddEXT];
const BIT_FIELDS: &[Op] =
    &[Op::BitCount, Op::BitReverse, Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract];

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    module
        .code_with(if scan.has(C::Int64Atomics) { ATOMICS } else { FLOAT_ATOMICS })
        .for_each(|inst| atomic(scan, inst));
    if module.types().iter().any(|ty| matches!(ty.width, 8 | 16)) {
        narrow_storage(scan);
    }
    if scan.has(C::VulkanMemoryModel) {
        scopes(scan);
    }
    if scan.has(C::ShaderClockKHR) {
        module.code_with(&[Op::ReadClockKHR]).for_each(|inst| clock(scan, inst));
    }
    if module.capabilities().contains_any(&[C::Int8, C::Int16, C::Int64]) {
        for inst in module.code_with(BIT_FIELDS) {
            let width = module.type_of(inst.id(word::BitCount::BASE)).width;
            if width != 32 {
                scan.require(feature(F::maintenance9), 10824, inst, format_args!("`{}` on {width} bits", inst.op()));
            }
        }
    }
}

fn atomic(scan: &mut Scan, inst: Inst) {
    let (module, op) = (scan.module, inst.op());
    let (pointer, value) = match op {
        Op::AtomicStore => (inst.id(word::AtomicStore::POINTER), module.type_of(inst.id(word::AtomicStore::VALUE))),
        _ => (inst.id(word::AtomicLoad::POINTER), module.ty(inst.id(word::RESULT_TYPE))),
    };
    let Some(storage) = module.type_of(pointer).storage else { return };
    let (needed, vuid) = match (value.scalar, storage) {
        (Scalar::Float, _) if value.is_vector() => (F::shaderFloat16VectorAtomics, 9581),
        (Scalar::Float, _) => return float_atomic(scan, inst, value, storage),
        _ if value.width != 64 => return,
        (_, S::Workgroup | S::TaskPayloadWorkgroupEXT) => (F::shaderSharedInt64Atomics, 6279),
        (_, S::Image) => (F::shaderImageInt64Atomics, 6288),
        _ => (F::shaderBufferInt64Atomics, 6278),
    };
    scan.require(feature(needed), vuid, inst, format_args!("`{op}` on {value} in `{storage}` memory"));
}

/// Each feature for float atomics is for one kind of memory, one width and one kind of operation.
fn float_atomic(scan: &mut Scan, inst: Inst, value: &Type, storage: S) {
    let is_shared = matches!(storage, S::Workgroup | S::TaskPayloadWorkgroupEXT);
    let [to_move, to_add, to_compare] = match value.width {
        32 if storage == S::Image => {
            [F::shaderImageFloat32Atomics, F::shaderImageFloat32AtomicAdd, F::shaderImageFloat32AtomicMinMax]
        }
        16 if is_shared => {
            [F::shaderSharedFloat16Atomics, F::shaderSharedFloat16AtomicAdd, F::shaderSharedFloat16AtomicMinMax]
        }
        32 if is_shared => {
            [F::shaderSharedFloat32Atomics, F::shaderSharedFloat32AtomicAdd, F::shaderSharedFloat32AtomicMinMax]
        }
        64 if is_shared => {
            [F::shaderSharedFloat64Atomics, F::shaderSharedFloat64AtomicAdd, F::shaderSharedFloat64AtomicMinMax]
        }
        16 => [F::shaderBufferFloat16Atomics, F::shaderBufferFloat16AtomicAdd, F::shaderBufferFloat16AtomicMinMax],
        32 => [F::shaderBufferFloat32Atomics, F::shaderBufferFloat32AtomicAdd, F::shaderBufferFloat32AtomicMinMax],
        _ => [F::shaderBufferFloat64Atomics, F::shaderBufferFloat64AtomicAdd, F::shaderBufferFloat64AtomicMinMax],
    };
    let needed = match inst.op() {
        Op::AtomicFAddEXT => to_add,
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => to_compare,
        _ => to_move,
    };
    // One id is about the memory and another about the width. The second is cited if the device has the memory's.
    let (siblings, for_memory): (&[F], u32) = match storage {
        S::Image => (&[F::shaderImageFloat32Atomics, F::shaderImageFloat32AtomicAdd], 6286),
        _ if is_shared => (&[F::shaderSharedFloat32Atomics, F::shaderSharedFloat32AtomicAdd], 6285),
        _ => (&[F::shaderBufferFloat32Atomics, F::shaderBufferFloat32AtomicAdd], 6284),
    };
    let for_width = match value.width {
        16 => 6337,
        32 => 6338,
        _ => 6339,
    };
    let vuid = if siblings.iter().any(|&sibling| scan.is_met(feature(sibling))) { for_width } else { for_memory };
    scan.require(feature(needed), vuid, inst, format_args!("`{}` on {value} in `{storage}` memory", inst.op()));
}

/// What allows scalars of `bits` in `storage`, and its valid usage id. Access to bytes also allows 16 bits.
fn narrow_need(storage: S, bits: u32) -> Option<(Need, u32)> {
    use Enable::Feature as Has;
    Some(match (storage, bits) {
        (S::StorageBuffer | S::PhysicalStorageBuffer | S::ShaderRecordBufferKHR, 8) => {
            (feature(F::storageBuffer8BitAccess), 6328)
        }
        (S::StorageBuffer | S::PhysicalStorageBuffer | S::ShaderRecordBufferKHR, _) => {
            (Need::AnyOf(&[Has(F::storageBuffer16BitAccess), Has(F::storageBuffer8BitAccess)]), 11161)
        }
        (S::Uniform, 8) => (feature(F::uniformAndStorageBuffer8BitAccess), 6329),
        (S::Uniform, _) => (
            Need::AnyOf(&[Has(F::uniformAndStorageBuffer16BitAccess), Has(F::uniformAndStorageBuffer8BitAccess)]),
            6332,
        ),
        (S::PushConstant, 8) => (feature(F::storagePushConstant8), 6330),
        (S::PushConstant, _) => (Need::AnyOf(&[Has(F::storagePushConstant16), Has(F::storagePushConstant8)]), 6333),
        (S::Workgroup, 8) => (feature(F::workgroupMemoryExplicitLayout8BitAccess), 10756),
        (S::Workgroup, _) => (
            Need::AnyOf(&[
                Has(F::workgroupMemoryExplicitLayout16BitAccess),
                Has(F::workgroupMemoryExplicitLayout8BitAccess),
            ]),
            10757,
        ),
        _ => return None,
    })
}

fn require_narrow(scan: &mut Scan, inst: Inst, storage: S, bits: u32) {
    if let Some((need, vuid)) = narrow_need(storage, bits) {
        scan.require(need, vuid, inst, format_args!("{bits}-bit data in `{storage}` memory"));
    }
}

fn narrow_storage(scan: &mut Scan) {
    let module = scan.module;
    if scan.has(C::UntypedPointersKHR) {
        return narrow_accesses(scan);
    }
    // Memory behind an address has no variable, so its pointer type stands for it.
    let addresses =
        module.types().iter().filter(|ty| ty.storage == Some(S::PhysicalStorageBuffer)).map(|ty| (ty, ty.id));
    for (pointer, id) in module
        .global_variables()
        .map(|variable| (module.ty(variable.id(word::RESULT_TYPE)), variable.id(word::RESULT)))
        .chain(addresses)
    {
        let data = module.ty(pointer.element);
        let storage = needs::storage_class_of_buffer(module, pointer.storage.unwrap_or(S::Function), data);
        if storage == S::Workgroup && !module.decorations(data.id).has(Decoration::Block) {
            continue;
        }
        for (scalars, bits) in [(Contains::INT8, 8), (Contains::INT16.or(Contains::FLOAT16), 16)] {
            if data.contains(scalars) {
                require_narrow(scan, scan.definition(id), storage, bits);
            }
        }
    }
}

/// With untyped pointers, only the size of what is loaded or stored matters.
fn narrow_accesses(scan: &mut Scan) {
    let module = scan.module;
    let layout = NaturalLayout::new(module, Standard::Scalar, |ty| scan.constants.length(ty.id).unwrap_or(0));
    for inst in module.code_with(&[Op::Load, Op::Store]) {
        let (pointer, data) = match inst.op() {
            Op::Load => (module.type_of(inst.id(word::Load::POINTER)), inst.id(word::RESULT_TYPE)),
            _ => (module.type_of(inst.id(word::Store::POINTER)), module.type_of(inst.id(word::Store::OBJECT)).id),
        };
        let bits = match layout.extent(data).size % 4 {
            0 => continue,
            2 => 16,
            _ => 8,
        };
        if let Some(storage) =
            pointer.storage.filter(|&it| it != S::Workgroup || pointer.op == Op::TypeUntypedPointerKHR)
        {
            require_narrow(scan, inst, storage, bits);
        }
    }
}

fn scopes(scan: &mut Scan) {
    const DEVICE: Need = feature(F::vulkanMemoryModelDeviceScope);
    const QUEUE_FAMILY: Need = feature(F::vulkanMemoryModel);
    let module = scan.module;
    if scan.is_met(QUEUE_FAMILY) && (scan.is_met(DEVICE) || !scan.has(C::VulkanMemoryModelDeviceScope)) {
        return;
    }
    for inst in module.instructions_in(module.code()).filter(|inst| inst.op() != Op::ReadClockKHR) {
        for operand in module.operands(inst).filter(|operand| operand.spec.kind == OperandKind::IdScope) {
            let Value::Id(id) = operand.value else { continue };
            match scan.count(id).map(Scope) {
                Some(Scope::Device) => scan.require(DEVICE, 6265, inst, "`Device` scope under the Vulkan memory model"),
                Some(Scope::QueueFamily) => scan.require(QUEUE_FAMILY, 6266, inst, "`QueueFamily` scope"),
                _ => {}
            }
        }
    }
}

fn clock(scan: &mut Scan, inst: Inst) {
    match scan.count(inst.id(word::ReadClockKHR::SCOPE)).map(Scope) {
        Some(Scope::Subgroup) => {
            scan.require(feature(F::shaderSubgroupClock), 6267, inst, "reading the subgroup's clock")
        }
        Some(Scope::Device) => scan.require(feature(F::shaderDeviceClock), 6268, inst, "reading the device's clock"),
        _ => {}
    }
}
