use crate::files;
use crate::outcome::Outcome;
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Man {
    /// Where to put them, such as ~/.local/share/man/man1; it is created if it is missing
    folder: PathBuf,
}

impl Man {
    pub(crate) fn run(self, interface: clap::Command) -> Result<Outcome> {
        std::fs::create_dir_all(&self.folder).with_context(|| format!("cannot write {}", self.folder.display()))?;
        let mut main = interface.disable_help_subcommand(true);
        main.build();
        for command in main.get_subcommands().chain([&main]) {
            let page = clap_mangen::Man::new(command.clone());
            files::write(&self.folder.join(page.get_filename()), |out| page.render(out))?;
        }
        Ok(Outcome::Success)
    }
}
