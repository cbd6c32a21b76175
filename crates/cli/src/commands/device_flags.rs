//! The flags that name the devices to validate for, and the specialisation to apply first.

use anyhow::{Context, Result, anyhow, ensure};
use spirvkit::profile::{ApiVersion, Profile};
use spirvkit::specialization::{Assignment, SpecError, SpecValues, Specialization};
use spirvkit::validate::{Options, Validate};
use spirvkit::{Diagnostics, Module, Quoted, Target};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(clap::Args)]
#[command(next_help_heading = "Devices")]
pub(crate) struct DeviceFlags {
    /// Check against a device: a Vulkan profile, as `vulkaninfo --json` writes, or a report from the Vulkan hardware
    /// database. NAME chooses one profile of several. Repeat it for a fleet
    #[arg(long, value_name = "FILE[:NAME]")]
    device: Vec<PathBuf>,
    /// Give a specialisation constant a value first, which is read as its type
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Assignment>,
}

/// Validates modules by the flags, on any number of threads.
pub(crate) struct Validator {
    /// With a device, the target is the newest among the devices', for assembly that does not give its version.
    pub options: Options,
    devices: Vec<Profile>,
    values: SpecValues,
    /// The ids of specialisation constants that some module has had.
    known_ids: Mutex<BTreeSet<u32>>,
}

impl DeviceFlags {
    pub(crate) fn validator(&self, mut options: Options) -> Result<Validator> {
        let mut devices = self.device.iter().map(|argument| read_profile(argument)).collect::<Result<Vec<_>>>()?;
        let target = options.target;
        if target.is_vulkan() {
            // An application that asks for an older version gets only what that version has.
            let (major, minor) = target.client_version();
            let asked = ApiVersion { major: major.into(), minor: minor.into() };
            devices.iter_mut().for_each(|device| device.api_version = device.api_version.min(asked));
        } else {
            ensure!(
                devices.is_empty() || target == Target::default(),
                "--device is for Vulkan, but the target is {target}"
            );
        }
        options.target = devices.iter().map(Profile::target).max_by_key(Target::spirv_version).unwrap_or(target);
        Ok(Validator { options, devices, values: self.spec.iter().cloned().collect(), known_ids: Mutex::default() })
    }
}

/// Reads `FILE`, or `FILE:NAME` if no file has the whole argument as its path.
pub(crate) fn read_profile(argument: &Path) -> Result<Profile> {
    let (path, name) = Profile::split_argument(argument);
    let mut text = Vec::new();
    crate::files::read_into(path, &mut text)?;
    Profile::from_json(&text, name).map_err(|error| {
        let advice = if error.message.contains("; choose ") { ", as in --device FILE:NAME" } else { "" };
        anyhow!("{}:{error}{advice}", path.display())
    })
}

impl Validator {
    pub(crate) fn validate(&self, path: &Path, module: &Module<'_>) -> Result<Diagnostics> {
        let verdict = if self.values.ids().next().is_some() {
            self.known_ids
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .extend(module.spec_ids().map(|(id, _)| id));
            let constants = Specialization::new(module, &self.values.known_to(module));
            constants
                .with_context(|| format!("cannot specialise {}", path.display()))?
                .validate_for(&self.devices, self.options)
        } else if self.devices.is_empty() {
            module.validate(self.options)
        } else {
            module.validate_for(&self.devices, self.options)
        };
        Ok(verdict.unwrap_or_else(|errors| errors))
    }

    /// Fails if `--spec` named a constant that none of the modules had.
    pub(crate) fn finish(self) -> Result<()> {
        let known = self.known_ids.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        match self.values.ids().find(|id| !known.contains(id)) {
            Some(id) => Err(SpecError::UnknownId { id, known: known.into_iter().collect() }.into()),
            None => Ok(()),
        }
    }

    /// What the modules are checked for, as in `vulkan1.3` or `"phone" (vulkan1.1)`.
    pub(crate) fn subject(&self) -> String {
        match &self.devices[..] {
            [] => self.options.target.to_string(),
            [only] => format!("{} ({})", Quoted(only.name.as_bytes()), only.target()),
            fleet => format!("{} devices", fleet.len()),
        }
    }
}
