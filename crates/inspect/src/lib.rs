//! Tools for whoever writes a compiler: what changed between two builds, the smallest module that still fails, how
//! large a shader is, and what a value depends on.
//!
//! | Module | Start at |
//! |---|---|
//! | [`diff`] | [`diff::Diff::new`] |
//! | [`reduce`] | [`reduce::reduce`] |
//! | [`stats`] | [`stats::ModuleStats::new`] |
//! | [`slice`](mod@slice) | [`slice::backward_slice`] |

mod debug_info;
pub mod diff;
pub mod reduce;
pub mod slice;
pub mod stats;
