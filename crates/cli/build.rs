//! Links release builds against glibc's static library, where the machine has it and the `static-glibc` feature is on.
//!
//! Loading shared libraries takes as long as most commands do. `-C target-feature=+crt-static` would do this properly,
//! but Cargo cannot set it for one binary, and it breaks procedural macros when it is set for all.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The libraries that `std` asks the linker for, and the archives that stand in for each.
const STAND_INS: &[(&str, &str)] = &[
    ("gcc_s", "libgcc_eh.a"),
    ("c", "libc.a libgcc_eh.a libgcc.a"),
    ("m", "libm.a"),
    ("dl", "libdl.a"),
    ("pthread", "libpthread.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    let is_plain_native_release = setting("TARGET") == setting("HOST")
        && setting("TARGET").ends_with("-linux-gnu")
        && setting("PROFILE") == "release"
        && setting("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && setting("RUSTC_LINKER").is_empty();
    let mut archives = STAND_INS.iter().flat_map(|(_, archives)| archives.split(' '));
    if !(cfg!(feature = "static-glibc") && is_plain_native_release && archives.all(is_installed)) {
        return Ok(());
    }
    // The linker takes a text file in a library's place as a script, and looks in this folder before the system's.
    let folder = PathBuf::from(setting("OUT_DIR"));
    for (library, archives) in STAND_INS {
        let inputs: String = archives.split(' ').map(|archive| format!(" -l:{archive}")).collect();
        fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({inputs} )\n"))?;
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn is_installed(archive: &str) -> bool {
    let found = Command::new("cc").arg(format!("-print-file-name={archive}")).output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
