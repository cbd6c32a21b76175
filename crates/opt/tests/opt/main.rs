//! The optimiser, through its public interface.

mod cases;
mod identities;
mod random;
mod shader;
mod structuriser;
