use crate::{Incident, ShaderModule};
use spirvkit_core::Diagnostics;
use std::fmt;

/// Why a resource or a pipeline was not made, or a command did not run.
///
/// ```
/// use spirvkit_device::{Buffer, DeviceError};
///
/// assert!(matches!(Buffer::new(u64::MAX), Err(DeviceError::OutOfMemory(_))));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub enum DeviceError {
    /// The call breaks a rule of Vulkan, or what is bound does not suit the shader.
    Invalid(String),
    /// The call needs what this device lacks.
    Unsupported(String),
    /// A size is past a [limit](crate::limits), or the system has no room for it.
    OutOfMemory(String),
    /// A module is invalid, or needs what the executor lacks. If it could be read, it is here too.
    Module(Option<ShaderModule>, Diagnostics),
    /// A shader has had a fault; see [`Outcome::into_result`](crate::Outcome::into_result).
    Faults(Vec<Incident>),
}

impl DeviceError {
    /// The error for a refusal of the executor that is about `module`.
    pub(crate) fn of(module: &ShaderModule, error: spirvkit_exec::Error) -> Self {
        match error.diagnostics() {
            Some(diagnostics) => Self::Module(Some(module.clone()), diagnostics.clone()),
            None => Self::Invalid(error.to_string()),
        }
    }
}

/// Returns [`DeviceError::Invalid`] with a message unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::DeviceError::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

impl fmt::Display for DeviceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::Unsupported(message) | Self::OutOfMemory(message) => f.write_str(message),
            Self::Module(_, diagnostics) => diagnostics.fmt(f),
            Self::Faults(incidents) => {
                f.write_str(&incidents.iter().map(Incident::to_string).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

/// The same as `Display`, since that is what a failing test should print.
impl fmt::Debug for DeviceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DeviceError {}
