//! What steps do at run time. Each type here is an [`Operation`](crate::machine::Operation).

mod access;
mod atomic;
mod checks;
mod function;
mod kernel;
mod locals;
mod print;
mod subgroup;
mod texels;
mod varyings;

pub(crate) use access::{Access, FindElement, Length, Load, Store};
pub(crate) use atomic::{Atomic, Barrier, Change};
pub(crate) use checks::{Mark, Unreachable};
pub(crate) use function::Function;
pub(crate) use kernel::Combine;
pub(crate) use locals::{LocalWords, Lookup, ReadLocal, ResetLocal, WriteLocal};
pub(crate) use print::{Printf, Shown, Trace};
pub(crate) use subgroup::{Ballot, Scan, Shuffle};
pub(crate) use texels::{Locate, Measure, ReadTexel, Sample, Sampled, WriteTexel};
pub(crate) use varyings::{Derivative, Finish};
