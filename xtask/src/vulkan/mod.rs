//! The sources that are generated from Vulkan's registry.

mod device_members;
mod driver;
mod profile_tables;
mod registry;
mod vuids;

use crate::grammar::Grammar;
use anyhow::Result;
use registry::Registry;
use std::path::Path;

/// The path in the workspace and the text of each generated file. `folder` has `vk.xml` and `shader-vuids.json`.
pub(crate) fn outputs(folder: &Path, grammar: &Grammar) -> Result<Vec<(&'static str, String)>> {
    let registry = Registry::load(&folder.join("vk.xml"))?;
    let banner = crate::banner("Vulkan's registry", &registry.notice);
    let bodies = [
        ("crates/profile/src/generated/tables.rs", profile_tables::tables(&registry, grammar)?),
        ("crates/validate/src/vuids/generated.rs", vuids::names(&folder.join("shader-vuids.json"))?),
    ];
    Ok(bodies
        .into_iter()
        .chain(driver::outputs(&registry)?)
        .map(|(path, body)| (path, banner.clone() + &body))
        .collect())
}
