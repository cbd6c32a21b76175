//! `spirvkit vulkan`: runs a program with the driver as its only Vulkan device, and shows what the driver finds.

mod signals;

use super::device_flags::read_profile;
use crate::json::Escaped;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Context, Result, anyhow, ensure};
use spirvkit::journal::{Follower, Journal, ReportFormat, Selector, Settings, library_name, manifest};
use spirvkit::profile::Profile;
use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// The longest that a report waits to be shown.
const INTERVAL: Duration = Duration::from_millis(100);

/// What makes libraries accept a device that is a CPU, and is not conformant. The user's own values stay.
const CLIENT_VARIABLES: [(&str, &str); 2] =
    [("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1"), ("GGML_VK_VISIBLE_DEVICES", "0")];

#[derive(clap::Args)]
pub(crate) struct Vulkan {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", last = true, required_unless_present = "manifest")]
    program: Vec<OsString>,
    /// Do not look for undefined behaviour
    #[arg(long)]
    fast: bool,
    /// Do not report this rule, or only not for one variable or SET.BINDING
    #[arg(long, value_name = "RULE[:VARIABLE]")]
    allow: Vec<Selector>,
    /// Make the warnings of this rule errors
    #[arg(long, value_name = "RULE[:VARIABLE]")]
    deny: Vec<Selector>,
    /// Make an access out of bounds a warning, even if the program has not turned robustness on
    #[arg(long)]
    robust: bool,
    /// Report each instruction that makes a NaN or an infinity
    #[arg(long)]
    nan: bool,
    /// The only subgroup size that the device has: a power of two from 4 to 128 [default: 32, and any on request]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The steps that the invocations which run together may take [default: as for `spirvkit run`]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Offer only what this device has too: a Vulkan profile, as `vulkaninfo --json` writes. NAME chooses one of several
    #[arg(long, value_name = "FILE[:NAME]")]
    device: Option<PathBuf>,
    /// The driver's library [default: the one beside this command, or in its installation]
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,
    /// Run nothing, and print the manifest that VK_DRIVER_FILES takes
    #[arg(long, conflicts_with = "program")]
    manifest: bool,
    /// Write a script for each faulty dispatch here, with its data, for `spirvkit test`
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    capture: Option<PathBuf>,
    /// Write each frame that the program presents here, as a PNG
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    frames: Option<PathBuf>,
    /// How to write the findings when the program has ended: human, json or sarif. The last two go to standard output
    #[arg(long, value_name = "FORMAT", help_heading = "Results")]
    format: Option<ReportFormat>,
    /// Write the findings to this file
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    report: Option<PathBuf>,
}

impl Vulkan {
    /// The flags, over whatever the environment says.
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::read(|name| std::env::var_os(name)).map_err(anyhow::Error::msg)?;
        settings.fast |= self.fast;
        settings.robust |= self.robust;
        settings.nan |= self.nan;
        settings.allow.extend(self.allow.clone());
        settings.deny.extend(self.deny.clone());
        settings.subgroup_size = self.subgroup_size.or(settings.subgroup_size);
        settings.jobs = self.jobs.or(settings.jobs);
        settings.max_steps = self.max_steps.or(settings.max_steps);
        settings.device = self.device.clone().or(settings.device);
        settings.capture = self.capture.clone().or(settings.capture);
        settings.frames = self.frames.clone().or(settings.frames);
        settings.format = self.format.unwrap_or(settings.format);
        settings.report = self.report.clone().or(settings.report);
        settings.check().map_err(anyhow::Error::msg)?;

        // What is wrong is better said now than from within the program, or after it.
        if let Some(argument) = &settings.device {
            let (file, _) = Profile::split_argument(argument);
            ensure!(file.is_file() || !file.exists(), "each process reads {}, so it must be a file", file.display());
            read_profile(argument)?;
        }
        let report_folder = settings.report.as_deref().and_then(Path::parent).filter(|it| !it.as_os_str().is_empty());
        for folder in settings.capture.as_deref().into_iter().chain(settings.frames.as_deref()).chain(report_folder) {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Ok(settings)
    }

    fn library(&self) -> Result<PathBuf> {
        if let Some(given) = &self.driver {
            return given.canonicalize().with_context(|| format!("cannot read {}", given.display()));
        }
        let command = std::env::current_exe()?.canonicalize()?;
        let places = [".", "../lib"].map(|folder| command.with_file_name(folder).join(library_name()));
        places.iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
            anyhow!(
                "the Vulkan driver, {}, is not beside {}. `cargo install` cannot install libraries: in a checkout of \
                 spirvkit, `cargo xtask install --prefix DIR` installs both, and `cargo build --release` builds both",
                library_name(),
                command.display()
            )
        })
    }

    pub(crate) fn run(self) -> Result<Outcome> {
        let manifest = manifest(&self.library()?);
        let Some((program, arguments)) = self.program.split_first() else { return files::print(manifest) };
        let mut settings = self.settings()?;
        let scratch = tempfile::Builder::new().prefix("spirvkit-vulkan-").tempdir()?;
        let manifest_path = scratch.path().join("spirvkit_icd.json");
        let journal_path = scratch.path().join("journal");
        std::fs::write(&manifest_path, manifest)?;
        std::fs::write(&journal_path, "")?;
        let follower = Follower::open(&journal_path)?;
        settings.journal = Some(journal_path);

        let mut command = Command::new(program);
        command.args(arguments).envs(settings.variables());
        command.envs(CLIENT_VARIABLES.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
        // Older loaders know only the second name.
        command.env("VK_DRIVER_FILES", &manifest_path).env("VK_ICD_FILENAMES", &manifest_path);
        command.env_remove("VK_LOADER_DRIVERS_SELECT").env_remove("VK_LOADER_DRIVERS_DISABLE");
        let child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;

        let (status, journal) = follow(child, follower)?;
        input::show_note(journal.summary().trim_end());
        if settings.report.is_some() || settings.format != ReportFormat::Human {
            let path = settings.report.as_deref().unwrap_or(Path::new("-"));
            let text = journal.render(settings.format);
            files::write(path, |out| Escaped(out).write_all(text.as_bytes()))?;
        }
        Ok(match signals::exit_code(status) {
            0 if journal.has_errors() => Outcome::BadInput,
            code => Outcome::Status(code),
        })
    }
}

/// Shows each new place in the journal until the program has ended.
fn follow(mut child: Child, mut follower: Follower) -> Result<(ExitStatus, Journal)> {
    let (mut journal, (sender, receiver)) = (Journal::default(), mpsc::channel());
    signals::forward_to(&child);
    std::thread::spawn(move || sender.send(child.wait()));
    loop {
        let ended = receiver.recv_timeout(INTERVAL);
        while let Some(record) = follower.next_record().transpose() {
            match record {
                Ok(record) => journal.add(record).into_iter().for_each(|report| _ = input::show(report)),
                Err(error) => {
                    return Err(error).context("cannot read what the driver has found; is it of this version?");
                }
            }
        }
        if !matches!(ended, Err(RecvTimeoutError::Timeout)) {
            return Ok((ended??, journal));
        }
    }
}
