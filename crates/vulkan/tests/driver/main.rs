//! Drives the driver's shared library as programs do: through the Vulkan loader, or directly where none is installed.
//!
//! The driver takes its settings from the environment, so each test runs its Vulkan calls in a process of its own.
//! With `JUDGE_ICD` set to the manifest of another driver, the tests that are only about results run on that instead.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "every call of Vulkan is unsafe")]

mod compute;
mod gpu;
mod graphics;
mod images;
mod offer;
mod rays;
mod reports;
mod sync;
mod transfers;

use gpu::Gpu;
use std::path::PathBuf;
use std::process::Command;

const IN_CHILD: &str = "SPIRVKIT_TEST_CHILD";

fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(spirvkit_journal::library_name())
}

/// Runs `program` in a child with these settings, and gives its standard error. It is for one call in each test.
fn stderr_of(settings: &[(&str, &str)], program: impl FnOnce()) -> String {
    if std::env::var_os(IN_CHILD).is_some() {
        program();
        std::process::exit(0);
    }
    let manifest = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&manifest, spirvkit_journal::manifest(&library())).unwrap();
    let manifest = std::env::var_os("JUDGE_ICD").unwrap_or_else(|| manifest.path().into());
    let output = Command::new(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .envs([(IN_CHILD, &manifest), ("VK_DRIVER_FILES", &manifest), ("VK_ICD_FILENAMES", &manifest)])
        .envs(settings.iter().map(|(name, value)| (format!("SPIRVKIT_{name}"), value)))
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && stdout.contains("running 1 test"), "{stdout}{stderr}");
    // That is where the validation layer speaks, if the environment turns it on.
    print!("{stdout}");
    stderr
}

/// Runs `program` on a device with every feature, which must find nothing wrong.
fn without_reports(program: impl FnOnce(&Gpu)) {
    let stderr = stderr_of(&[], || program(&Gpu::new()));
    assert!(
        stderr.contains("spirvkit: 0 errors and 0 warnings") || std::env::var_os("JUDGE_ICD").is_some(),
        "{stderr}"
    );
}
