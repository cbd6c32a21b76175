//! Objects, lists and strings that are worked out while they are serialised, so that no tree of them is ever held.

use serde_core::ser::{Serialize, SerializeMap, Serializer};
use std::fmt::Display;

/// An [`Object`] of `"key": value` pairs and of `..fields`, in order.
macro_rules! object {
    () => { () };
    (..$fields:expr $(, $($rest:tt)*)?) => { $crate::output::json::lazy::Object($fields, object!($($($rest)*)?)) };
    ($key:literal: $value:expr $(, $($rest:tt)*)?) => {
        object!(..$crate::output::json::lazy::Field($key, $value), $($($rest)*)?)
    };
}
pub(super) use object;

/// Keys and values that can be a part of an object.
pub(super) trait Fields {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

#[derive(Clone, Copy)]
pub(super) struct Field<T>(pub &'static str, pub T);

/// The fields of both.
#[derive(Clone, Copy)]
pub(super) struct Object<A, B>(pub A, pub B);

impl Fields for () {
    fn write<M: SerializeMap>(&self, _: &mut M) -> Result<(), M::Error> {
        Ok(())
    }
}

impl<T: Serialize> Fields for Field<T> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry(self.0, &self.1)
    }
}

impl<A: Fields, B: Fields> Fields for Object<A, B> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.0.write(map)?;
        self.1.write(map)
    }
}

impl<A: Fields, B: Fields> Serialize for Object<A, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.write(&mut map)?;
        map.end()
    }
}

/// The items of an iterator.
pub(super) struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// A list of what `show` makes of each item.
pub(super) fn each<'a, T, U: Serialize>(items: &'a [T], show: impl Fn(&'a T) -> U + Clone) -> impl Serialize {
    List(items.iter().map(show))
}

/// A string of what it displays.
pub(super) struct Text<T>(pub T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
