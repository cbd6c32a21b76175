//! Makes a doc test of each Rust snippet in the manual.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/builder.md")]
mod builder {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/device.md")]
mod device {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/frontend.md")]
mod frontend {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/graph.md")]
mod graph {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/graphics.md")]
mod graphics {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/inspect.md")]
mod inspect {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/link.md")]
mod link {}
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
mod readme {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/opt.md")]
mod opt {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/reflect.md")]
mod reflect {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/run.md")]
mod run {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
mod rust {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/test.md")]
mod test {}
#[cfg(doctest)]
#[doc = include_str!("../../../docs/validate.md")]
mod validate {}
