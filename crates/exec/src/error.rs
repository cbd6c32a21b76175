use crate::Slot;
use spirvkit_core::Diagnostics;
use spirvkit_core::specialization::SpecError;
use std::fmt;

/// Why a shader was not prepared, or did not run to its end.
///
/// ```
/// # use spirvkit_exec::{Bindings, Error, Execute, Options, Slot};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let program = module.prepare(&Options::default())?;
/// let error = program.dispatch([1, 1, 1], &mut Bindings::new().read((0, 0), &[1.0f32])).unwrap_err();
/// assert!(matches!(error, Error::Binding { slot, .. } if slot == Slot::from((0, 1))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// The module is invalid, or needs what the executor does not support.
    Module(Diagnostics),
    /// The shader has undefined behaviour, or has met a limit. These are all the findings of the run, warnings too, and
    /// the buffers hold what it has written.
    Fault(Diagnostics),
    /// A specialisation constant cannot have the value that was given.
    Constant(SpecError),
    /// What is bound does not suit the shader. Nothing has run.
    Binding {
        /// Where it is, or should be.
        slot: Slot,
        /// What is wrong, with the shader's name for it.
        message: String,
    },
    /// An option, or the size of the dispatch, is not possible. Nothing has run.
    Request(String),
}

impl Error {
    /// The diagnostics, if the module is at fault rather than the call.
    pub fn diagnostics(&self) -> Option<&Diagnostics> {
        if let Self::Module(diagnostics) | Self::Fault(diagnostics) = self { Some(diagnostics) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(diagnostics) | Self::Fault(diagnostics) => diagnostics.fmt(f),
            Self::Constant(error) => error.fmt(f),
            Self::Binding { message, .. } | Self::Request(message) => f.write_str(message),
        }
    }
}

/// The same as `Display`, since that is what a failing test should print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
