//! An editable graph of a module, with clean-up passes, a linker and pictures. Start at [`Graph`].

pub use spirvkit_graph::*;
pub use spirvkit_opt::passes;
