use std::sync::{Mutex, PoisonError};

/// What reports call a resource, a module or a pipeline. It can be set at any time, through any handle.
///
/// ```
/// let buffer = spirvkit_device::Buffer::new(64)?;
/// buffer.name().set("particles");
/// assert_eq!(buffer.clone().name().get().as_deref(), Some("particles"));
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Debug, Default)]
pub struct DebugName(Mutex<String>);

impl DebugName {
    /// Gives it a name, or takes that away if `name` is empty.
    pub fn set(&self, name: &str) {
        name.clone_into(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// The name, if it has one.
    pub fn get(&self) -> Option<String> {
        Some(self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()).filter(|name| !name.is_empty())
    }
}
