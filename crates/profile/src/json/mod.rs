//! Reads a [`Profile`] from JSON, in either of the two formats that describe devices.

mod members;
mod node;
mod profiles;
mod report;

use crate::Profile;
use node::Node;
use std::fmt;
use std::path::Path;

/// Why a profile cannot be read, and where.
///
/// See the [example of `Profile::from_json`](crate::Profile::from_json).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileError {
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ProfileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ProfileError {}

type Result<T> = std::result::Result<T, ProfileError>;

impl Profile {
    /// Splits `FILE:NAME`, as a user names one profile of several, unless a file has all of `argument` as its path.
    pub fn split_argument(argument: &Path) -> (&Path, Option<&str>) {
        match argument.to_str().and_then(|text| text.rsplit_once(':')).filter(|_| !argument.exists()) {
            Some((path, name)) if Path::new(path).exists() => (Path::new(path), Some(name)),
            _ => (argument, None),
        }
    }

    /// Reads a file of Vulkan Profiles, as `vulkaninfo --json` and Khronos write them, or a report of the Vulkan
    /// hardware database. `name` chooses a profile, which is needed if the file has several.
    ///
    /// Names that are newer than the registry are passed over.
    ///
    /// ```
    /// # use spirvkit_profile::{Feature, Profile};
    /// let text = r#"{
    ///   "capabilities": {"doubles": {"features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": true}}}},
    ///   "profiles": {"VP_MY_desktop": {"api-version": "1.3.204", "capabilities": ["doubles"]}}
    /// }"#;
    /// assert!(Profile::from_json(text, None)?.has_feature(Feature::shaderFloat64));
    /// let error = Profile::from_json(text.replace("true", "\"yes\""), None).unwrap_err();
    /// assert_eq!(error.to_string(), r#"2:91: "shaderFloat64" must be true or false"#);
    /// # Ok::<(), spirvkit_profile::ProfileError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is not JSON in one of those formats, a value has the wrong type, or there is no such profile.
    pub fn from_json(text: impl AsRef<[u8]>, name: Option<&str>) -> Result<Self> {
        let bytes = text.as_ref();
        let root = Node::root(&bytes[spirvkit_core::bom_length(bytes)..])?;
        let top = root.object()?;
        if top.get("capabilities").is_some() || top.get("profiles").is_some_and(Node::is_object) {
            profiles::read(&top, name)
        } else if top.get("properties").is_some() {
            report::read(&top, name)
        } else {
            Err(root
                .error("has neither the \"profiles\" of a Vulkan profile nor the \"properties\" of a device report"))
        }
    }
}
