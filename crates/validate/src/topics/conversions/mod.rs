//! Conversions between numbers, between pointers and between representations.

mod bitcasts;
mod cooperative;
mod numbers;
mod pointers;

use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic {
    rules: &[numbers::RULES, pointers::RULES, bitcasts::RULES, cooperative::RULES],
    checks: &[
        (&[Op::ConvertFToU], |cx, inst| numbers::between_kinds(cx, inst, FLOAT, UINT)),
        (&[Op::ConvertFToS], |cx, inst| numbers::between_kinds(cx, inst, FLOAT, INT)),
        (&[Op::ConvertSToF, Op::ConvertUToF], |cx, inst| numbers::between_kinds(cx, inst, INT, FLOAT)),
        (&[Op::UConvert], |cx, inst| numbers::between_integers(cx, inst, UINT)),
        (&[Op::SConvert], |cx, inst| numbers::between_integers(cx, inst, INT)),
        (&[Op::FConvert], numbers::between_floats),
        (&[Op::QuantizeToF16], numbers::quantize),
        (&[Op::SatConvertSToU, Op::SatConvertUToS], numbers::saturate),
        (&[Op::ConvertPtrToU, Op::ConvertUToPtr], pointers::address),
        (&[Op::PtrCastToGeneric, Op::GenericCastToPtr, Op::GenericCastToPtrExplicit], pointers::generic),
        (&[Op::ConvertUToAccelerationStructureKHR], pointers::acceleration_structure),
        (&[Op::Bitcast], bitcasts::bitcast),
        (&[Op::BitcastExtractEXT], bitcasts::extract),
        (&[Op::BitCastArrayQCOM], bitcasts::array),
        (&[Op::CooperativeMatrixConvertUseEXT, Op::CooperativeMatrixTransposeNV], cooperative::change_use),
    ],
    ..Topic::EMPTY
};
