//! Descriptor sets. They are read when a command runs, so every binding can be updated after it is bound.

pub(crate) mod layouts;
pub(crate) mod sets;
pub(crate) mod templates;
pub(crate) mod writes;
