//! The tensors of `SPV_ARM_tensors`, and the layouts and views of `SPV_NV_tensor_addressing`.

mod addressing;
mod elements;
mod shapes;

pub(super) use shapes::{Shapes, is_slice_of, shape};

use crate::prelude::*;
use addressing::{layout_setter, view_setter};

pub(super) const TOPIC: Topic = Topic {
    rules: &[addressing::RULES, elements::RULES],
    checks: &[
        (&[Op::TypeTensorARM], elements::tensor_type),
        (&[Op::TensorReadARM], elements::read),
        (&[Op::TensorWriteARM], elements::write),
        (&[Op::TensorQuerySizeARM], elements::query_size),
        (&[Op::TypeTensorLayoutNV], addressing::layout_type),
        (&[Op::TypeTensorViewNV], addressing::view_type),
        (&[Op::CreateTensorLayoutNV], |cx, inst| addressing::makes(cx, inst, Op::TypeTensorLayoutNV)),
        (&[Op::CreateTensorViewNV], |cx, inst| addressing::makes(cx, inst, Op::TypeTensorViewNV)),
        (&[Op::TensorLayoutSetBlockSizeNV, Op::TensorLayoutSetDimensionNV, Op::TensorLayoutSetStrideNV], |cx, inst| {
            layout_setter(cx, inst, |dimensions| dimensions)
        }),
        (&[Op::TensorLayoutSliceNV], |cx, inst| layout_setter(cx, inst, |dimensions| 2 * dimensions)),
        (&[Op::TensorLayoutSetClampValueNV], |cx, inst| layout_setter(cx, inst, |_| 1)),
        (&[Op::TensorViewSetDimensionNV, Op::TensorViewSetStrideNV], |cx, inst| {
            view_setter(cx, inst, |dimensions| dimensions)
        }),
        (&[Op::TensorViewSetClipNV], |cx, inst| view_setter(cx, inst, |_| 4)),
    ],
    ..Topic::EMPTY
};
