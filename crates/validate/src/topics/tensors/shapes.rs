//! The shapes of tensor types. Each is read once, however many types and constants share it.

use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What is remembered about the constants that give shapes.
#[derive(Default)]
pub(crate) struct Shapes {
    read: RefCell<BTreeMap<Id, Rc<Shape>>>,
    /// The answers of [`is_slice_of`].
    slices: RefCell<BTreeMap<(Id, Id), bool>>,
}

pub(crate) struct Shape {
    constant: Id,
    /// The size of each dimension, where it is known.
    pub sizes: Vec<Option<u64>>,
    /// The first dimension of size 0.
    pub empty: Option<usize>,
}

pub(crate) fn shape(cx: &Context, tensor: Id) -> Rc<Shape> {
    let constant = cx.def(tensor).id(word::TypeTensorARM::SHAPE);
    let read = || {
        let sizes: Vec<_> = cx
            .def(constant)
            .ids_from(word::ConstantComposite::CONSTITUENTS)
            .map(|size| cx.constant_u64(size))
            .collect();
        Rc::new(Shape { constant, empty: sizes.iter().position(|&size| size == Some(0)), sizes })
    };
    Rc::clone(cx.state.tensor_shapes.read.borrow_mut().entry(constant).or_insert_with(read))
}

/// Whether the shape of the type `slice` is that of `tensor` without its outermost dimension, where both are known.
pub(crate) fn is_slice_of(cx: &Context, slice: Id, tensor: Id) -> bool {
    let (inner, outer) = (shape(cx, slice), shape(cx, tensor));
    let agree = |(own, other): (&Option<u64>, &Option<u64>)| own.zip(*other).is_none_or(|(own, other)| own == other);
    let compare = || inner.sizes.iter().zip(outer.sizes.iter().skip(1)).all(agree);
    *cx.state.tensor_shapes.slices.borrow_mut().entry((inner.constant, outer.constant)).or_insert_with(compare)
}
