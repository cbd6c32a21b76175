//! Saves a faulty dispatch as an Amber script, with its data as it was before the dispatch.

use crate::device::Device;
use crate::failure::Result;
use crate::{files, reports};
use spirvkit_amber::Snapshot;
use spirvkit_device::{Dispatch, Incident};
use spirvkit_journal::{PlaceKey, Shader};
use std::path::Path;

/// The folder, within that of the scripts, which they share. Each file there is named by a hash of its contents.
const DATA: &str = "data";

pub(crate) struct Capture {
    snapshot: Snapshot,
    folder: &'static Path,
}

impl Capture {
    /// Keeps what `dispatch` is about to overwrite, if the settings ask for captures.
    pub(crate) fn before(device: &Device, dispatch: &Dispatch<'_>) -> Result<Option<Self>> {
        let Some(folder) = &reports::settings()?.capture else { return Ok(None) };
        Ok(Some(Self { snapshot: Snapshot::before(&device.engine, dispatch)?, folder }))
    }

    /// Writes the script for a fault of the dispatch, and gives its path.
    pub(crate) fn save(&self, key: PlaceKey, incident: &Incident) -> Option<String> {
        let store = |bytes: &[u8], extension: &str| {
            let name = format!("{DATA}/{:016x}.{extension}", Shader::digest(bytes));
            files::save(&self.folder.join(&name), |out| out.write_all(bytes)).map(|()| name)
        };
        let rule = incident.diagnostic.rule.name.trim_start_matches("run.");
        let path = self.folder.join(format!("{rule}-{:08x}.amber", key.0 as u32));
        let saved = self
            .snapshot
            .script(incident, store)
            .and_then(|script| files::save(&path, |out| out.write_all(script.as_bytes())));
        saved.map_err(|failure| reports::failure("a capture", failure)).ok().map(|()| path.display().to_string())
    }
}
