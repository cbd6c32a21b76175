//! Acceleration structures for ray queries: building them from triangles, boxes and instances, and traversing them.
//!
//! A structure is a bounding volume hierarchy in a flat run of words, so it is bound as a buffer is. A *level* starts
//! with a word that gives its length, and then has its nodes in pre-order. Each node has a box and the position of the
//! node after its subtree, so that traversal needs no stack; a leaf has its primitive or instance behind that. The top
//! level comes first, and is followed by a copy of each bottom level that it uses.

mod build;
mod traverse;

pub use build::{AccelerationStructure, BottomLevel, Geometry, Instance, Primitives};
pub(crate) use traverse::{Hit, HitKind, Query};

/// The words of a node, counted from its start.
pub(crate) mod node {
    /// The least and then the greatest corner of its box.
    pub(crate) const BOX: u32 = 0;
    /// Where the node after its subtree starts, counted from the start of the level.
    pub(crate) const NEXT: u32 = 6;
    /// One of the kinds below.
    pub(crate) const KIND: u32 = 7;
    pub(crate) const WORDS: u32 = 8;

    pub(crate) const INTERIOR: u32 = 0;
    pub(crate) const TRIANGLE: u32 = 1;
    pub(crate) const AABB: u32 = 2;
    pub(crate) const INSTANCE: u32 = 3;
}

/// The further words of the leaf for a triangle or a box.
pub(crate) mod primitive {
    pub(crate) const INDEX: u32 = super::node::WORDS;
    pub(crate) const GEOMETRY: u32 = INDEX + 1;
    pub(crate) const IS_OPAQUE: u32 = INDEX + 2;
    /// Only a triangle has these nine.
    pub(crate) const VERTICES: u32 = INDEX + 3;
}

/// The further words of the leaf for an instance. Its matrices have four columns of three.
pub(crate) mod instance {
    pub(crate) const ID: u32 = super::node::WORDS;
    pub(crate) const CUSTOM_INDEX: u32 = ID + 1;
    pub(crate) const MASK: u32 = ID + 2;
    pub(crate) const RECORD_OFFSET: u32 = ID + 3;
    pub(crate) const FLAGS: u32 = ID + 4;
    pub(crate) const TO_WORLD: u32 = ID + 5;
    pub(crate) const TO_OBJECT: u32 = TO_WORLD + 12;
    /// Where its bottom level starts, counted from the start of the structure.
    pub(crate) const BOTTOM: u32 = TO_OBJECT + 12;
}
