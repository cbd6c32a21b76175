//! How the Vulkan loader finds the driver.

use serde_json::json;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

/// The name of the driver's file on this system, such as `libspirvkit_vulkan.so`.
pub fn library_name() -> String {
    format!("{DLL_PREFIX}spirvkit_vulkan{DLL_SUFFIX}")
}

/// The manifest for the driver at `library`. A relative path counts from the manifest's folder.
pub fn manifest(library: &Path) -> String {
    let driver = json!({"library_path": library.to_string_lossy(), "api_version": "1.3.0"});
    format!("{:#}\n", json!({"file_format_version": "1.0.0", "ICD": driver}))
}
