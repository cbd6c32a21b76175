//! Builds the command and the Vulkan driver, which `cargo install` cannot install, and installs them with the C
//! libraries.

use crate::install_c::{InstallC, InstalledFile};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// The loader does not search this folder, so no program gets the driver unasked.
const MANIFEST: &str = "share/spirvkit/spirvkit_icd.json";

pub(crate) fn run(workspace: &Path, installation: &InstallC) -> Result<()> {
    let output = Command::new(env!("CARGO"))
        .args([
            "build",
            "--package=spirvkit-cli",
            "--package=spirvkit-vulkan",
            "--message-format=json-render-diagnostics",
        ])
        .args(["--profile", &installation.profile])
        .current_dir(workspace)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the build failed");
    let messages: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
    let artifacts =
        messages.iter().filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
    let program = |folder: &str, name: &str| {
        let built = artifacts.clone().map(Path::new).find(|path| path.ends_with(name));
        let content = fs::read(built.with_context(|| format!("cargo made no {name}"))?)?;
        anyhow::Ok(InstalledFile { path: Path::new(folder).join(name), content, is_executable: true })
    };

    let driver = format!("{DLL_PREFIX}spirvkit_vulkan{DLL_SUFFIX}");
    // A relative path lets the installation be moved.
    let described = json!({"library_path": format!("../../lib/{driver}"), "api_version": "1.3.0"});
    let manifest = format!("{:#}\n", json!({"file_format_version": "1.0.0", "ICD": described}));
    let files = vec![
        program("bin", &format!("spirvkit{EXE_SUFFIX}"))?,
        program("lib", &driver)?,
        InstalledFile::plain(MANIFEST, manifest),
    ];
    installation.run(workspace, files)
}
