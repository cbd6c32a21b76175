//! The physical device: what the driver offers, or as much of that as a smaller device has.

pub(crate) mod formats;
pub(crate) mod offer;
pub(crate) mod properties;

use crate::failure::Result;
use crate::objects::Object;
use crate::reports;
use spirvkit_core::MAX_MODULE_BYTES;
use spirvkit_profile::{ApiVersion, Profile, Property};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

#[derive(Clone)]
pub(crate) struct PhysicalDevice {
    pub profile: Arc<Profile>,
    /// The newest version of Vulkan that the program has said it uses.
    pub asked: ApiVersion,
    /// The bytes of its heap that are allocated.
    pub heap_usage: Arc<AtomicU64>,
}

impl Object for PhysicalDevice {}

impl PhysicalDevice {
    pub(crate) fn new(asked: ApiVersion) -> Result<Self> {
        let settings = reports::settings()?;
        let mut profile = offer::profile();
        if let Some(path) = &settings.device {
            profile = pose(&profile, &read_profile(path).map_err(|message| reports::refusal_to_start(&message))?);
        }
        if let Some(size) = settings.subgroup_size {
            for property in [Property::subgroupSize, Property::minSubgroupSize, Property::maxSubgroupSize] {
                profile.set(property, i64::from(size));
            }
        }
        Ok(Self { profile: Arc::new(profile), asked, heap_usage: Arc::default() })
    }
}

fn read_profile(argument: &Path) -> std::result::Result<Profile, String> {
    let (path, name) = Profile::split_argument(argument);
    let mut text = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_MODULE_BYTES as u64).read_to_end(&mut text));
    read.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Profile::from_json(text, name).map_err(|error| format!("{}:{error}", path.display()))
}

/// What both `own` and `smaller` have.
fn pose(own: &Profile, smaller: &Profile) -> Profile {
    let mut posed = own.limited_to(smaller);
    posed.name = format!("{} as {}", own.name, smaller.name);
    // A subgroup size is a choice rather than a limit. A device that gives no range has only its usual size.
    let supported = |size: i64| size.clamp(own.limit(Property::minSubgroupSize), own.limit(Property::maxSubgroupSize));
    let listed = |property| smaller.listed(property).map(|_| 1 << supported(smaller.limit(property)).ilog2());
    let usual: i64 = listed(Property::subgroupSize).unwrap_or(own.limit(Property::subgroupSize));
    posed.set(Property::subgroupSize, usual);
    posed.set(Property::minSubgroupSize, listed(Property::minSubgroupSize).unwrap_or(usual).min(usual));
    posed.set(Property::maxSubgroupSize, listed(Property::maxSubgroupSize).unwrap_or(usual).max(usual));
    posed
}
