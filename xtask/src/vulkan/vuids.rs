//! Writes the names of Vulkan's valid usage ids about shaders. Their wording is not copied.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

/// `path` is a JSON object with a key for each id.
pub(super) fn names(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let ids: BTreeMap<String, serde_json::Value> = serde_json::from_str(&text)?;
    let mut out =
        String::from("/// Each valid usage id about shaders, a line each.\npub(super) const NAMES: &str = \"\\\n");
    ids.keys().try_for_each(|id| writeln!(out, "{id}"))?;
    Ok(out + "\";\n")
}
