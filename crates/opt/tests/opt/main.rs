//! The optimiser, through its public interface.

mod cases;
mod identities;
mod limits;
mod random;
mod shader;
mod structuriser;
