//! The stages, types and operands of subgroup operations.

use super::{Scan, feature};
use crate::{Enable, Feature as F, Need, Property as P};
use spirvkit_core::grammar::{Capability, ExecutionModel as Model, Op, word};
use spirvkit_core::{Inst, Scalar};

/// The group operations that have a scope, which in Vulkan is `Subgroup`.
const OPERATIONS: &[Op] = &{
    const CORE: usize = (Op::GroupNonUniformQuadSwap.0 - Op::GroupNonUniformElect.0 + 1) as usize;
    let mut ops = [Op::GroupNonUniformRotateKHR; CORE + 1];
    let mut index = 0;
    while index < CORE {
        ops[index] = Op(Op::GroupNonUniformElect.0 + index as u32);
        index += 1;
    }
    ops
};

const EXTENDED_TYPES: Need = feature(F::shaderSubgroupExtendedTypes);
const DYNAMIC_ID: Need = feature(F::subgroupBroadcastDynamicId);
const QUADS_ANYWHERE: Need = Need::One(Enable::Flags(P::subgroupQuadOperationsInAllStages, 1));

pub(super) fn scan(scan: &mut Scan) {
    if !scan.has(Capability::GroupNonUniform) {
        return;
    }
    scan.limit_stages(OPERATIONS, P::subgroupSupportedStages, 6343);
    if scan.has(Capability::GroupNonUniformQuad) && !scan.is_met(QUADS_ANYWHERE) {
        scan.for_each_in_stage(
            &[Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap],
            |scan, inst, model| {
                if !matches!(model, Model::Fragment | Model::GLCompute) {
                    scan.require(QUADS_ANYWHERE, 6342, inst, format_args!("`{}` in the `{model}` stage", inst.op()));
                }
            },
        );
    }
    if !scan.is_met(EXTENDED_TYPES) || !scan.is_met(DYNAMIC_ID) || scan.has(Capability::GroupNonUniformRotateKHR) {
        scan.module.code_with(OPERATIONS).for_each(|inst| operands(scan, inst));
    }
}

fn operands(scan: &mut Scan, inst: Inst) {
    const VALUE: usize = 4;
    const LANE: usize = 5;
    const CLUSTER_SIZE: usize = 6;
    let (module, op) = (scan.module, inst.op());
    let value = if op == Op::GroupNonUniformAllEqual {
        module.type_of(inst.id(VALUE))
    } else {
        module.ty(inst.id(word::RESULT_TYPE))
    };
    let is_extended = match value.scalar {
        Scalar::Float => value.width == 16,
        Scalar::Signed | Scalar::Unsigned => value.width != 32,
        _ => false,
    };
    if is_extended {
        scan.require(EXTENDED_TYPES, 6275, inst, format_args!("`{op}` on {value}"));
    }
    match op {
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
            if !module.op_of(inst.id(LANE)).is_constant() =>
        {
            let vuid = if op == Op::GroupNonUniformBroadcast { 6277 } else { 6276 };
            scan.require(DYNAMIC_ID, vuid, inst, format_args!("`{op}` from an invocation that is not a constant"));
        }
        Op::GroupNonUniformRotateKHR if inst.get(CLUSTER_SIZE).is_some() => {
            scan.require(feature(F::shaderSubgroupRotateClustered), 9566, inst, "a rotation within clusters");
        }
        _ => {}
    }
}
