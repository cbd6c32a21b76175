//! Why a call does not return `VK_SUCCESS`.

use ash::vk;
use spirvkit_core::{Diagnostic, Rule};
use spirvkit_device::DeviceError;
use spirvkit_journal::rules;
use std::fmt::Display;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    /// What the call returns.
    pub code: vk::Result,
    /// What the user is told. An ordinary answer, such as `VK_TIMEOUT`, has nothing to tell.
    pub diagnostic: Option<Box<Diagnostic>>,
}

impl Failure {
    pub(crate) fn new(code: vk::Result, rule: &'static Rule, message: impl Display) -> Self {
        Self { code, diagnostic: Some(Box::new(Diagnostic::new(rule, None, message.to_string()))) }
    }

    /// The program has broken a rule of Vulkan.
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(vk::Result::ERROR_VALIDATION_FAILED_EXT, &rules::INVALID_CALL, message)
    }

    /// The program has used `what`, which the driver does not advertise.
    pub(crate) fn unsupported(what: impl Display) -> Self {
        Self::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, &rules::UNSUPPORTED, format_args!("the device lacks {what}"))
    }

    /// The program has used a feature that the driver does not advertise.
    pub(crate) fn lacking(feature: &str) -> Self {
        Self::unsupported(format_args!("the feature `{feature}`"))
    }

    pub(crate) fn out_of_memory(message: impl Display) -> Self {
        Self::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, &rules::OUT_OF_MEMORY, message)
    }

    /// The same, with another result for the call.
    pub(crate) fn with_code(self, code: vk::Result) -> Self {
        Self { code, ..self }
    }
}

impl From<vk::Result> for Failure {
    fn from(code: vk::Result) -> Self {
        Self { code, diagnostic: None }
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::OutOfMemory(message) => Self::out_of_memory(message),
            DeviceError::Unsupported(message) => {
                Self::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, &rules::UNSUPPORTED, message)
            }
            other => Self::invalid(other),
        }
    }
}

/// Returns [`Failure::invalid`] with a message unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::failure::Failure::invalid(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;
