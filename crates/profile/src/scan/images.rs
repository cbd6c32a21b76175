//! The offsets of image instructions, and the vendors' instructions on images, tensors and hit objects.

use super::{Scan, at_least, feature};
use crate::{Feature as F, Need, Property as P};
use spirvkit_core::grammar::{Capability as C, ImageOperands as Mask, Op, StorageClass, word};
use spirvkit_core::specialization::Constant;
use spirvkit_core::{Id, Inst};

#[rustfmt::skip]
const WITH_OFFSETS: &[Op] = &[
    Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod, Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod, Op::ImageSampleProjImplicitLod, Op::ImageSampleProjExplicitLod,
    Op::ImageSampleProjDrefImplicitLod, Op::ImageSampleProjDrefExplicitLod, Op::ImageFetch, Op::ImageGather,
    Op::ImageDrefGather, Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleExplicitLod,
    Op::ImageSparseSampleDrefImplicitLod, Op::ImageSparseSampleDrefExplicitLod, Op::ImageSparseFetch,
    Op::ImageSparseGather, Op::ImageSparseDrefGather,
];

#[rustfmt::skip]
const PROCESSING: &[Op] = &[
    Op::ImageSampleWeightedQCOM, Op::ImageBoxFilterQCOM, Op::ImageBlockMatchSSDQCOM, Op::ImageBlockMatchSADQCOM,
    Op::ImageBlockMatchWindowSSDQCOM, Op::ImageBlockMatchWindowSADQCOM, Op::ImageBlockMatchGatherSSDQCOM,
    Op::ImageBlockMatchGatherSADQCOM,
];

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    let is_used = |operand: Mask| module.mentions(Mask::table(), operand.0);
    if is_used(Mask::ConstOffset) || is_used(Mask::Offset) || is_used(Mask::ConstOffsets) {
        module.code_with(WITH_OFFSETS).for_each(|inst| offsets(scan, inst));
    }
    const FOR_PROCESSING: &[C] =
        &[C::TextureSampleWeightedQCOM, C::TextureBoxFilterQCOM, C::TextureBlockMatchQCOM, C::TextureBlockMatch2QCOM];
    if module.capabilities().contains_any(FOR_PROCESSING) {
        module.code_with(PROCESSING).for_each(|inst| processing(scan, inst));
    }
    if scan.has(C::TileShadingQCOM) {
        let pointers = module.code_with(&[Op::ImageTexelPointer, Op::UntypedImageTexelPointerEXT]);
        for inst in pointers.filter(|inst| {
            is_tile(
                module,
                inst.id(if inst.op() == Op::ImageTexelPointer {
                    word::ImageTexelPointer::IMAGE
                } else {
                    word::UntypedImageTexelPointerEXT::IMAGE
                }),
            )
        }) {
            scan.require(feature(F::tileShadingAtomicOps), 10706, inst, "an atomic on a tile attachment");
        }
    }
    if scan.has(C::TensorsARM) {
        scan.limit_stages(
            &[Op::TensorReadARM, Op::TensorWriteARM, Op::TensorQuerySizeARM],
            P::shaderTensorSupportedStages,
            9901,
        );
        module.code_with(&[Op::TensorReadARM, Op::TensorWriteARM]).for_each(|inst| tensor_access(scan, inst));
    }
    if scan.has(C::ShaderInvocationReorderEXT) {
        for inst in module.code_with(&[Op::HitObjectSetShaderBindingTableRecordIndexEXT]) {
            let Some(index) = scan.count(inst.id(word::HitObjectSetShaderBindingTableRecordIndexEXT::SBT_RECORD_INDEX))
            else {
                continue;
            };
            let need = at_least(P::maxShaderBindingTableRecordIndex, index);
            scan.require(need, 11888, inst, format_args!("record {index} of the shader binding table"));
        }
    }
}

fn offsets(scan: &mut Scan, inst: Inst) {
    let (module, op) = (scan.module, inst.op());
    let is_gather =
        matches!(op, Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather);
    let mut operands = module.operands(inst);
    let Some(mask_word) =
        operands.find(|it| it.spec.kind == spirvkit_core::grammar::OperandKind::ImageOperands).map(|it| it.word)
    else {
        return;
    };
    let mask = Mask(inst.word(mask_word));
    if !mask.intersects(Mask::ConstOffset | Mask::Offset | Mask::ConstOffsets) {
        return;
    }
    if mask.contains(Mask::Offset) && !is_gather {
        scan.require(feature(F::maintenance8), 10213, inst, format_args!("the `Offset` operand of `{op}`"));
    }
    // The parameters follow in the order of their bits, and `Grad` has two.
    let earlier = (mask & (Mask::Bias | Mask::Lod | Mask::Grad)).0.count_ones() + u32::from(mask.contains(Mask::Grad));
    let (least, most, first_vuid) = match is_gather {
        true => (P::minTexelGatherOffset, P::maxTexelGatherOffset, 6376),
        false => (P::minTexelOffset, P::maxTexelOffset, 6435),
    };
    for bits in components(scan, inst.id(mask_word + 1 + earlier as usize)) {
        let offset = i64::from(bits as i32);
        let (need, vuid) = if offset < 0 {
            (Need::AtMost(least, offset), first_vuid)
        } else {
            (Need::AtLeast(most, offset), first_vuid + 1)
        };
        scan.require(need, vuid, inst, format_args!("`{op}` with an offset of {offset}"));
    }
}

/// The 32 bits of each known scalar in a constant that is a scalar, a vector, or an array of four vectors.
/// Narrower integers are sign-extended.
fn components(scan: &Scan, id: Id) -> Vec<u32> {
    const MOST_PARTS: u32 = 4;
    let (constants, mut ty) = (scan.constants, scan.module.type_of(id));
    let mut values: Vec<Constant> = vec![constants.value(id)];
    for _level in 0..2 {
        if ty.is_array() || ty.is_vector() {
            let parts =
                |&value: &Constant| (0..ty.count.min(MOST_PARTS)).map(move |index| constants.part(value, index));
            values = values.iter().flat_map(parts).collect();
            ty = scan.module.ty(ty.element);
        }
    }
    let unused = 32 - ty.width.clamp(1, 32);
    values.into_iter().filter_map(Constant::bits).map(|bits| ((bits as i32) << unused >> unused) as u32).collect()
}

fn is_tile(module: &spirvkit_core::Module<'_>, pointer: Id) -> bool {
    module.type_of(pointer).storage == Some(StorageClass::TileAttachmentQCOM)
}

fn processing(scan: &mut Scan, inst: Inst) {
    const TEXTURE: usize = 3;
    const BOX_SIZE: usize = 5;
    const BLOCK_SIZE: usize = 7;
    let (module, op) = (scan.module, inst.op());
    let combined = scan.definition(inst.id(TEXTURE));
    let load = if combined.op() == Op::SampledImage {
        scan.definition(combined.id(word::SampledImage::IMAGE))
    } else {
        combined
    };
    if load.op() == Op::Load && is_tile(module, load.id(word::Load::POINTER)) {
        scan.require(feature(F::tileShadingImageProcessing), 10712, inst, format_args!("`{op}` on a tile attachment"));
    }
    if op == Op::ImageBoxFilterQCOM {
        if let (&[_, height], Some(limit)) =
            (&components(scan, inst.id(BOX_SIZE))[..], P::maxBoxFilterBlockSize.components().last())
            && module.type_of(inst.id(BOX_SIZE)).width == 32
        {
            let height = f32::from_bits(height);
            scan.require(at_least(limit, height.ceil() as u64), 6989, inst, format_args!("a box of height {height}"));
        }
    } else if op != Op::ImageSampleWeightedQCOM {
        let vuid = if matches!(op, Op::ImageBlockMatchSSDQCOM | Op::ImageBlockMatchSADQCOM) { 6988 } else { 9225 };
        for (limit, size) in P::maxBlockMatchRegion.components().zip(components(scan, inst.id(BLOCK_SIZE))) {
            scan.require(at_least(limit, size), vuid, inst, format_args!("`{op}` with a block size of {size}"));
        }
    }
}

fn tensor_access(scan: &mut Scan, inst: Inst) {
    let (module, op) = (scan.module, inst.op());
    let data = if op == Op::TensorReadARM {
        module.ty(inst.id(word::RESULT_TYPE))
    } else {
        module.type_of(inst.id(word::TensorWriteARM::OBJECT))
    };
    let (length, element) = match data.op {
        Op::TypeArray => (scan.constants.length(data.id).unwrap_or(1), module.ty(data.element)),
        _ => (1, data),
    };
    let bytes = length.saturating_mul((element.width / 8).max(1).into());
    scan.require(
        at_least(P::maxTensorShaderAccessArrayLength, length),
        9903,
        inst,
        format_args!("`{op}` of {length} elements"),
    );
    scan.require(at_least(P::maxTensorShaderAccessSize, bytes), 9904, inst, format_args!("`{op}` of {bytes} bytes"));
}
