use crate::dialect::OLD_NAMES;
use crate::files::print;
use crate::interrupts;
use crate::outcome::Outcome;
use anyhow::{Context, Result, ensure};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(clap::Args)]
pub(crate) struct InstallAliases {
    /// Where to put them; it is created if it is missing
    folder: PathBuf,
    /// Replace the files that have those names, such as the tools of SPIRV-Tools
    #[arg(long)]
    force: bool,
}

impl InstallAliases {
    pub(crate) fn run(self) -> Result<Outcome> {
        let program = std::env::current_exe().and_then(fs::canonicalize).context("cannot find this program's file")?;
        let aliases: Vec<PathBuf> =
            OLD_NAMES.iter().map(|name| self.folder.join(format!("{name}{EXE_SUFFIX}"))).collect();
        let missing: Vec<&PathBuf> =
            aliases.iter().filter(|alias| !fs::canonicalize(alias).is_ok_and(|target| target == program)).collect();
        for alias in &missing {
            let is_free = alias.symlink_metadata().is_err();
            ensure!(is_free || self.force, "{} exists, so nothing was changed; --force replaces it", alias.display());
        }
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot create {}", self.folder.display()))?;
        for alias in missing {
            interrupts::deferred_during(|| self.replace(alias, &program))
                .with_context(|| format!("cannot make {}", alias.display()))?;
        }
        print(aliases.iter().map(|alias| format!("{}\n", alias.display())).collect::<String>())
    }

    fn replace(&self, alias: &Path, program: &Path) -> io::Result<()> {
        #[cfg(unix)]
        let make = |scratch: &Path| std::os::unix::fs::symlink(program, scratch);
        // On Windows a link needs a privilege that few users have.
        #[cfg(not(unix))]
        let make = |scratch: &Path| fs::copy(program, scratch);
        Ok(tempfile::Builder::new().make_in(&self.folder, make)?.into_temp_path().persist(alias)?)
    }
}
