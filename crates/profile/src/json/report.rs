//! The reports that the Vulkan Hardware Capability Viewer saves, and uploads to the hardware database.
//!
//! They group members by version of Vulkan, or name their extension, rather than their struct.

use super::node::Object;
use super::{Result, members};
use crate::registry::Slot;
use crate::{ApiVersion, DeviceExtension, Profile};

pub(super) fn read(top: &Object, wanted: Option<&str>) -> Result<Profile> {
    if wanted.is_some() {
        return Err(top.node.error("is a report of one device, and has no profiles to choose from"));
    }
    let properties = top.require("properties")?.object()?;
    let version = properties.require("apiVersion")?;
    let packed = u32::try_from(members::integer(version)?).map(ApiVersion::from_packed);
    let api_version =
        packed.ok().filter(|it| it.major == 1).ok_or_else(|| version.error("must be a packed version of Vulkan"))?;
    let mut profile = Profile::new(properties.require("deviceName")?.string()?, api_version);
    for extension in top.list_at("extensions")? {
        members::add_extension(&mut profile, &extension.object()?.require("extensionName")?.string()?);
    }
    members::read_struct(&mut profile, "VkPhysicalDeviceFeatures", top.get("features"))?;
    members::read_struct(&mut profile, "VkPhysicalDeviceLimits", properties.get("limits"))?;
    members::read_struct(&mut profile, "VkPhysicalDeviceSubgroupProperties", properties.get("subgroupProperties"))?;
    if let Some(extended) = top.object_at("extended")? {
        read_extended(&mut profile, &extended, "devicefeatures2", "supported")?;
        read_extended(&mut profile, &extended, "deviceproperties2", "value")?;
    }
    for minor in 1..=ApiVersion::V1_4.minor {
        let Some(core) = top.object_at(&format!("core1{minor}"))? else { continue };
        members::read_struct(&mut profile, &format!("VkPhysicalDeviceVulkan1{minor}Features"), core.get("features"))?;
        members::read_struct(
            &mut profile,
            &format!("VkPhysicalDeviceVulkan1{minor}Properties"),
            core.get("properties"),
        )?;
    }
    Ok(profile)
}

fn read_extended(profile: &mut Profile, extended: &Object, list: &str, value_key: &str) -> Result<()> {
    for item in extended.list_at(list)? {
        let item = item.object()?;
        let name = item.require("name")?.string()?;
        let extension = DeviceExtension::from_name(&item.require("extension")?.string()?);
        // The viewer writes an empty string for a value that it cannot print.
        if let Some(value) = item.get(value_key).filter(|value| !value.scalar().is_empty()) {
            members::read_member(profile, extension.and_then(|extension| Slot::of_extension(extension, &name)), value)?;
        }
    }
    Ok(())
}
