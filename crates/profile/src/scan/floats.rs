//! The float controls, which a device supports separately for each width.

use super::{Scan, feature};
use crate::{Enable, Feature as F, Need, Property as P};
use spirvkit_core::grammar::{Capability, Decoration, ExecutionMode as M, FPFastMathMode, Op, word};
use spirvkit_core::{EntryInst, Inst, Scalar, Type};

/// The values of `VkShaderFloatControlsIndependence` that tie widths together.
const ONLY_32_BITS_ARE_INDEPENDENT: u32 = 0;
const NONE_ARE_INDEPENDENT: u32 = 2;

const PRESERVE_SPECIALS: [P; 3] = [
    P::shaderSignedZeroInfNanPreserveFloat16,
    P::shaderSignedZeroInfNanPreserveFloat32,
    P::shaderSignedZeroInfNanPreserveFloat64,
];

/// The position of a width among 16, 32 and 64 bits.
fn width_index(bits: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&width| width == bits)
}

fn float_width_index(ty: &Type) -> Option<usize> {
    width_index(ty.width).filter(|_| ty.scalar == Scalar::Float && ty.encoding.is_none())
}

fn is_true(property: P) -> Need {
    Need::One(Enable::Flags(property, 1))
}

pub(super) fn entry_point(scan: &mut Scan, entry: &EntryInst) {
    // For each width, the instruction that chooses its mode.
    let (mut denormals, mut roundings) = ([None; 3], [None; 3]);
    for inst in scan.module.modes(entry.function) {
        let (mode, bits) = (M(inst.word(word::ExecutionMode::MODE)), inst.word(word::ExecutionMode::PARAMETERS));
        let (properties, first_vuid, chosen) = match mode {
            M::SignedZeroInfNanPreserve => (PRESERVE_SPECIALS, 6293, None),
            M::DenormPreserve => (
                [P::shaderDenormPreserveFloat16, P::shaderDenormPreserveFloat32, P::shaderDenormPreserveFloat64],
                6296,
                Some(&mut denormals),
            ),
            M::DenormFlushToZero => (
                [
                    P::shaderDenormFlushToZeroFloat16,
                    P::shaderDenormFlushToZeroFloat32,
                    P::shaderDenormFlushToZeroFloat64,
                ],
                6299,
                Some(&mut denormals),
            ),
            M::RoundingModeRTE => (
                [P::shaderRoundingModeRTEFloat16, P::shaderRoundingModeRTEFloat32, P::shaderRoundingModeRTEFloat64],
                6302,
                Some(&mut roundings),
            ),
            M::RoundingModeRTZ => (
                [P::shaderRoundingModeRTZFloat16, P::shaderRoundingModeRTZFloat32, P::shaderRoundingModeRTZFloat64],
                6305,
                Some(&mut roundings),
            ),
            M::FPFastMathDefault => {
                let flags = FPFastMathMode(scan.count(inst.id(word::ExecutionMode::PARAMETERS + 1)).unwrap_or(0));
                fast_math(scan, inst, flags, scan.module.ty(inst.id(word::ExecutionMode::PARAMETERS)), 9559);
                continue;
            }
            _ => continue,
        };
        let Some(width) = width_index(bits) else { continue };
        scan.require(
            is_true(properties[width]),
            first_vuid + width as u32,
            inst,
            format_args!("`{mode}` for {bits} bits"),
        );
        if let Some(chosen) = chosen {
            chosen[width] = Some(inst);
        }
    }
    independence(scan, denormals, P::denormBehaviorIndependence, 6289);
    independence(scan, roundings, P::roundingModeIndependence, 6291);
}

/// Requires that the widths for which `modes` differ are independent.
fn independence(scan: &mut Scan, modes: [Option<Inst>; 3], property: P, first_vuid: u32) {
    for (narrow, wide) in [(0, 1), (1, 2), (0, 2)] {
        let (Some(one), Some(other)) = (modes[narrow], modes[wide]) else { continue };
        let (mode, other_mode) = (M(one.word(word::ExecutionMode::MODE)), M(other.word(word::ExecutionMode::MODE)));
        if mode == other_mode {
            continue;
        }
        let reason = format_args!(
            "`{mode}` for {} bits with `{other_mode}` for {}",
            one.word(word::ExecutionMode::PARAMETERS),
            other.word(word::ExecutionMode::PARAMETERS)
        );
        scan.require(Need::One(Enable::OtherThan(property, NONE_ARE_INDEPENDENT)), first_vuid + 1, other, reason);
        if (narrow, wide) == (0, 2) {
            scan.require(
                Need::One(Enable::OtherThan(property, ONLY_32_BITS_ARE_INDEPENDENT)),
                first_vuid,
                other,
                reason,
            );
        }
    }
}

/// Flags that leave out `NSZ`, `NotInf` or `NotNaN` ask for those values to be preserved.
fn fast_math(scan: &mut Scan, inst: Inst, flags: FPFastMathMode, ty: &Type, first_vuid: u32) {
    const IGNORES_SPECIALS: FPFastMathMode =
        FPFastMathMode::NSZ.union(FPFastMathMode::NotInf).union(FPFastMathMode::NotNaN);
    if let Some(width) =
        float_width_index(ty).filter(|_| !flags.contains(IGNORES_SPECIALS) && !flags.contains(FPFastMathMode::Fast))
    {
        let reason = format_args!("fast math on {} bits without `NSZ`, `NotInf` and `NotNaN`", ty.width);
        scan.require(is_true(PRESERVE_SPECIALS[width]), first_vuid + 2 * width as u32, inst, reason);
    }
}

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    if scan.has(Capability::FloatControls2) {
        for decorated in
            module.all_decorations().into_iter().filter(|decorated| decorated.kind == Decoration::FPFastMathMode)
        {
            let inst = scan.definition(decorated.target);
            module.for_each_use(inst, |word, id| {
                let ty = if word == 1 { module.ty(id) } else { module.type_of(id) };
                fast_math(scan, inst, FPFastMathMode(decorated.value), ty, 9560);
            });
        }
    }
    if scan.has(Capability::FMAKHR) {
        for inst in module.code_with(&[Op::FmaKHR]) {
            let ty = module.ty(inst.id(word::RESULT_TYPE));
            let Some(width) = float_width_index(ty) else { continue };
            let need = feature([F::shaderFmaFloat16, F::shaderFmaFloat32, F::shaderFmaFloat64][width]);
            scan.require(need, 10977 + width as u32, inst, format_args!("`OpFmaKHR` on {} bits", ty.width));
        }
    }
}
