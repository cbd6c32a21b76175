use super::Outcome;
use crate::Arguments;
use anyhow::{Context, Result};
use clap::CommandFactory;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Man {
    /// Where to put them, such as ~/.local/share/man/man1; it is created if it is missing
    folder: PathBuf,
}

impl Man {
    pub(crate) fn run(self) -> Result<Outcome> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &self.folder))
            .with_context(|| format!("cannot write the pages into {}", self.folder.display()))?;
        Ok(Outcome::Success)
    }
}
