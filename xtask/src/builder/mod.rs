//! Writes the builder's methods, its operand types, and the calls that test them.

pub(crate) mod methods;
mod names;
pub(crate) mod operands;
pub(crate) mod read_back;
pub(crate) mod signature;
