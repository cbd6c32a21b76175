//! The stages, shapes and component types of cooperative matrices and vectors, and the lengths of long vectors.

use super::{Scan, at_least, feature};
use crate::{ComponentKind, Feature as F, MatrixProduct, MatrixUse, Need, ProductKind, Property as P, VectorProduct};
use spirvkit_core::grammar::{
    Capability as C, ComponentType, CooperativeMatrixOperands as Flags, CooperativeMatrixUse, Op, Scope, word,
};
use spirvkit_core::{Id, Inst, Scalar, Type};

const MATRICES_KHR: &[Op] = &[
    Op::CooperativeMatrixLoadKHR,
    Op::CooperativeMatrixStoreKHR,
    Op::CooperativeMatrixMulAddKHR,
    Op::CooperativeMatrixLengthKHR,
];
const MATRICES_NV: &[Op] = &[
    Op::CooperativeMatrixLoadNV,
    Op::CooperativeMatrixStoreNV,
    Op::CooperativeMatrixMulAddNV,
    Op::CooperativeMatrixLengthNV,
];
#[rustfmt::skip]
const VECTORS: &[Op] = &[
    Op::CooperativeVectorLoadNV, Op::CooperativeVectorStoreNV, Op::CooperativeVectorMatrixMulNV,
    Op::CooperativeVectorMatrixMulAddNV, Op::CooperativeVectorReduceSumAccumulateNV,
    Op::CooperativeVectorOuterProductAccumulateNV,
];

// The words of both types of matrix.
const SCOPE: usize = 3;
const ROWS: usize = 4;
const COLUMNS: usize = 5;
const USE: usize = 6;

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    if !module.capabilities().contains_any(&[
        C::CooperativeMatrixKHR,
        C::CooperativeMatrixNV,
        C::CooperativeVectorNV,
        C::LongVectorEXT,
    ]) {
        return;
    }
    scan.limit_stages(MATRICES_KHR, P::cooperativeMatrixSupportedStages, 8985);
    scan.limit_stages(MATRICES_NV, P::cooperativeMatrixSupportedStagesNV, 6322);
    scan.limit_stages(VECTORS, P::cooperativeVectorSupportedStages, 10091);
    for ty in module.types() {
        match ty.op {
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => _ = matrix_type(scan, ty),
            Op::TypeVector | Op::TypeVectorIdEXT => vector_type(scan, ty),
            _ => {}
        }
    }
    for inst in module.code_with(&[Op::CooperativeMatrixMulAddKHR, Op::CooperativeMatrixMulAddNV]) {
        matrix_product(scan, inst);
    }
    module.code_with(VECTORS).for_each(|inst| _ = vector_instruction(scan, inst));
}

pub(super) fn has_workgroup_scope(scan: &Scan) -> bool {
    let mut matrices = scan.module.types().iter().filter(|ty| ty.op == Op::TypeCooperativeMatrixKHR);
    matrices.any(|ty| scan.count(scan.definition(ty.id).id(SCOPE)) == Some(Scope::Workgroup.0))
}

fn has_flexible_dimensions(scan: &Scan) -> bool {
    scan.is_met(feature(F::cooperativeMatrixFlexibleDimensions))
}

/// The matrix of the type `ty` after specialisation, if its operands can be evaluated.
fn matrix(scan: &Scan, ty: &Type) -> Option<MatrixUse> {
    let inst = scan.definition(ty.id);
    let scope = Scope(scan.count(inst.id(SCOPE))?);
    // Which entry point uses the type is not known, so the size of a workgroup counts only if there is just one.
    let size = match scan.module.entry_points() {
        [only] if scope == Scope::Workgroup => scan.constants.workgroup_size(only),
        _ => None,
    };
    Some(MatrixUse {
        role: if ty.op == Op::TypeCooperativeMatrixKHR {
            Some(CooperativeMatrixUse(scan.count(inst.id(USE))?))
        } else {
            None
        },
        rows: scan.count(inst.id(ROWS))?,
        columns: scan.count(inst.id(COLUMNS))?,
        component: ComponentKind::of(ty, ty.scalar == Scalar::Signed)?,
        scope,
        workgroup_invocations: size.map_or(0, |size| size.into_iter().fold(1, u32::saturating_mul)),
    })
}

fn matrix_type(scan: &mut Scan, ty: &Type) -> Option<()> {
    const REASON: &str = "a cooperative matrix type";
    let (inst, matrix) = (scan.definition(ty.id), matrix(scan, ty)?);
    if matrix.role.is_none() {
        scan.require(Need::Matrix(matrix), 6316, inst, REASON);
        return Some(());
    }
    if matrix.scope == Scope::Workgroup {
        scan.require(
            feature(F::cooperativeMatrixWorkgroupScope),
            10164,
            inst,
            "a cooperative matrix in `Workgroup` scope",
        );
    }
    let is_flexible = has_flexible_dimensions(scan);
    scan.require(Need::Matrix(matrix), if is_flexible { 10165 } else { 10163 }, inst, REASON);
    if is_flexible {
        let longer = matrix.rows.max(matrix.columns);
        let need = at_least(P::cooperativeMatrixFlexibleDimensionsMaxDimension, longer);
        scan.require(need, 10167, inst, format_args!("a cooperative matrix with a side of {longer}"));
    }
    Some(())
}

fn matrix_product(scan: &mut Scan, inst: Inst) -> Option<()> {
    let (module, is_nv) = (scan.module, inst.op() == Op::CooperativeMatrixMulAddNV);
    let types = [
        module.type_of(inst.id(word::CooperativeMatrixMulAddKHR::A)),
        module.type_of(inst.id(word::CooperativeMatrixMulAddKHR::B)),
        module.type_of(inst.id(word::CooperativeMatrixMulAddKHR::C)),
        module.ty(inst.id(word::RESULT_TYPE)),
    ];
    let flags = Flags(inst.word(word::CooperativeMatrixMulAddKHR::COOPERATIVE_MATRIX_OPERANDS));
    let signs = [
        Flags::MatrixASignedComponentsKHR,
        Flags::MatrixBSignedComponentsKHR,
        Flags::MatrixCSignedComponentsKHR,
        Flags::MatrixResultSignedComponentsKHR,
    ];
    let component = |index: usize| {
        let is_signed = if is_nv { types[index].scalar == Scalar::Signed } else { flags.contains(signs[index]) };
        ComponentKind::of(types[index], is_signed)
    };
    let (a, b) = (matrix(scan, types[0])?, matrix(scan, types[1])?);
    let product = MatrixProduct {
        kind: if is_nv { ProductKind::Nv } else { ProductKind::Khr },
        sizes: [a.rows, b.columns, a.columns],
        components: [component(0)?, component(1)?, component(2)?, component(3)?],
        saturates: flags.contains(Flags::SaturatingAccumulationKHR),
        scope: a.scope,
        workgroup_invocations: a.workgroup_invocations,
    };
    let vuid = match has_flexible_dimensions(scan) {
        _ if is_nv => 10059,
        true => 10166,
        false => 10060,
    };
    scan.require(Need::MatrixProduct(product), vuid, inst, format_args!("`{}`", inst.op()));
    Some(())
}

/// `OpTypeVectorIdEXT` declares both long vectors and cooperative ones, and the capability tells which.
fn vector_type(scan: &mut Scan, ty: &Type) {
    let (inst, length) = (scan.definition(ty.id), scan.constants.length(ty.id).unwrap_or(0));
    let reason = format_args!("a vector of {length} components");
    if scan.has(C::LongVectorEXT) && length > 4 {
        scan.require(at_least(P::maxVectorComponents, length), 12296, inst, reason);
    } else if ty.op == Op::TypeVectorIdEXT && !scan.has(C::LongVectorEXT) {
        scan.require(at_least(P::maxCooperativeVectorComponents, length), 10094, inst, reason);
        if let Some(component) = ComponentKind::of(ty, ty.scalar == Scalar::Signed) {
            scan.require(Need::Vector(component), 10095, inst, "a cooperative vector type");
        }
    }
}

fn vector_instruction(scan: &mut Scan, inst: Inst) -> Option<()> {
    match inst.op() {
        Op::CooperativeVectorMatrixMulNV | Op::CooperativeVectorMatrixMulAddNV => vector_product(scan, inst)?,
        Op::CooperativeVectorReduceSumAccumulateNV => accumulation(
            scan,
            inst,
            scan.module.type_of(inst.id(word::CooperativeVectorReduceSumAccumulateNV::V)).width == 16,
            10092,
        ),
        Op::CooperativeVectorOuterProductAccumulateNV => {
            accumulation(
                scan,
                inst,
                ComponentType(
                    scan.count(inst.id(word::CooperativeVectorOuterProductAccumulateNV::MATRIX_INTERPRETATION))?,
                ) == ComponentType::Float16NV,
                10093,
            );
        }
        _ => {}
    }
    Some(())
}

fn accumulation(scan: &mut Scan, inst: Inst, is_half: bool, vuid: u32) {
    let (property, bits) = match is_half {
        true => (P::cooperativeVectorTrainingFloat16Accumulation, 16),
        false => (P::cooperativeVectorTrainingFloat32Accumulation, 32),
    };
    scan.require(
        Need::One(crate::Enable::Flags(property, 1)),
        vuid,
        inst,
        format_args!("`{}` of {bits}-bit floats", inst.op()),
    );
}

fn vector_product(scan: &mut Scan, inst: Inst) -> Option<()> {
    let (module, has_bias) = (scan.module, inst.op() == Op::CooperativeVectorMatrixMulAddNV);
    let (transpose_word, flags_word) = if has_bias { (14, 16) } else { (11, 13) };
    let flags = Flags(inst.word(flags_word));
    let kind = |ty: &Type, sign: Flags| ComponentKind::of(ty, flags.contains(sign) || ty.scalar == Scalar::Signed);
    // SPIR-V numbers the component types as Vulkan does.
    let interpretation = |id: Id| scan.count(id).map(ComponentKind);
    let product = VectorProduct {
        input: kind(
            module.type_of(inst.id(word::CooperativeVectorMatrixMulAddNV::INPUT)),
            Flags::MatrixBSignedComponentsKHR,
        )?,
        input_interpretation: interpretation(inst.id(word::CooperativeVectorMatrixMulAddNV::INPUT_INTERPRETATION))?,
        matrix_interpretation: interpretation(inst.id(word::CooperativeVectorMatrixMulAddNV::MATRIX_INTERPRETATION))?,
        bias_interpretation: if has_bias {
            Some(interpretation(inst.id(word::CooperativeVectorMatrixMulAddNV::BIAS_INTERPRETATION))?)
        } else {
            None
        },
        result: kind(module.ty(inst.id(word::RESULT_TYPE)), Flags::MatrixResultSignedComponentsKHR)?,
        transposes: scan.constants.bits(inst.id(transpose_word))? != 0,
    };
    scan.require(Need::VectorProduct(product), 10089, inst, format_args!("`{}`", inst.op()));
    Some(())
}
