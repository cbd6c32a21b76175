//! spirvkit as a C library with the interface of SPIRV-Tools.
//!
//! `include/spirv-tools/libspirv.h` documents each function, and states what callers must uphold for those that are
//! `unsafe` here. A pointer to one object arrives as an `Option` of a reference or a `Box`, which has the same layout
//! and makes null a case that must be handled. An enum arrives as a number, since C can pass any value.

mod boundary;
mod context;
mod diagnostic;
mod options;
mod parse;
mod result;
mod tables;
mod text;
mod validate;
