//! spirvkit as a C library with the interface of SPIRV-Tools.
//!
//! `include/spirv-tools/libspirv.h` documents each function, and states what callers must uphold for those that are
//! `unsafe` here. A pointer to one object arrives as an `Option` of a reference or a `Box`, which has the same layout
//! and makes null a case that must be handled. An enum arrives as a number, since C can pass any value.
//!
//! The C++ classes in `cpp/` call those functions, and the ones that start with `spirvkit`, which `cpp/bridge.hpp`
//! declares.

mod boundary;
mod consumer;
mod context;
mod diagnostic;
mod link;
mod optimizer;
mod options;
mod parse;
mod tables;
mod text;
mod validate;
