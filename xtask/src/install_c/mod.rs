//! Builds the C and C++ libraries, and installs them under the file names of SPIRV-Tools, so that build systems find
//! them unchanged.

mod libraries;

use anyhow::{Context, Result, ensure};
use libraries::{BASE, Libraries, PARTS};
use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

const HEADERS: [&str; 4] = ["libspirv.h", "libspirv.hpp", "linker.hpp", "optimizer.hpp"];

#[derive(clap::Args)]
pub(crate) struct InstallC {
    /// The folder that gets include/, lib/ and so on.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    /// The cargo profile to build with.
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// Replace the files of SPIRV-Tools, if the prefix has them.
    #[arg(long)]
    force: bool,
}

pub(crate) struct InstalledFile {
    /// Its path below the prefix.
    pub path: PathBuf,
    pub content: Vec<u8>,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has permission bits"))]
    pub is_executable: bool,
}

impl InstalledFile {
    pub(crate) fn plain(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), is_executable: false }
    }
}

impl InstallC {
    /// Installs the libraries, and `others` with them.
    pub(crate) fn run(&self, workspace: &Path, others: Vec<InstalledFile>) -> Result<()> {
        let mut files = files(workspace, &libraries::build(workspace, &self.profile)?)?;
        files.extend(others);
        for path in files.iter().map(|file| self.prefix.join(&file.path)) {
            ensure!(self.force || is_free(&path), "{} is not spirvkit's; --force replaces it", path.display());
        }
        for file in &files {
            let path = self.prefix.join(&file.path);
            replace(&path, file).with_context(|| format!("cannot write {}", path.display()))?;
            println!("{}", path.display());
        }
        Ok(())
    }
}

/// Each file of an installation of the libraries.
fn files(workspace: &Path, libraries: &Libraries) -> Result<Vec<InstalledFile>> {
    let source = |name: &str| fs::read_to_string(workspace.join("crates/capi").join(name));
    let system_libraries = &libraries.system_libraries;
    let cmake = |name: &str| {
        let text = source(&format!("install/{name}"))?.replace("@SHARED_EXTENSION@", DLL_EXTENSION);
        anyhow::Ok(text.replace("@SYSTEM_LIBRARIES@", &system_libraries.replace(" -", ";-")))
    };
    let pkg_config = source("install/SPIRV-Tools.pc.in")?;
    // With `-l`, a linker would take the shared libraries that lie beside these.
    let archives =
        PARTS.map(|(name, _)| name).into_iter().chain([BASE]).map(|name| format!("${{libdir}}/lib{name}.a "));
    let static_flags = archives.collect::<String>() + system_libraries;
    let mut texts = vec![
        (format!("lib/pkgconfig/{BASE}.pc"), pkg_config.replace("@LIBRARIES@", &static_flags)),
        (format!("lib/pkgconfig/{BASE}-shared.pc"), pkg_config.replace("@LIBRARIES@", &format!("-l{BASE}-shared"))),
        (format!("lib/cmake/{BASE}/{BASE}Config.cmake"), cmake("SPIRV-ToolsConfig.cmake.in")?),
        (format!("lib/cmake/{BASE}/InPlaceOfSource.cmake"), cmake("InPlaceOfSource.cmake")?),
    ];
    for (name, _) in PARTS {
        let package = cmake("SPIRV-Tools-partConfig.cmake.in")?.replace("@NAME@", name);
        texts.push((format!("lib/cmake/{name}/{name}Config.cmake"), package));
    }
    for path in HEADERS.map(|name| format!("include/spirv-tools/{name}")) {
        texts.push((path.clone(), source(&path)?));
    }
    let mut files: Vec<_> = texts.into_iter().map(|(path, text)| InstalledFile::plain(path, text)).collect();
    for library in &libraries.files {
        let path = Path::new("lib").join(library.file_name().unwrap_or_default());
        files.push(InstalledFile::plain(path, fs::read(library)?));
    }
    Ok(files)
}

/// Whether nothing is at `path`, or an earlier installation, every file of which has our name in it.
fn is_free(path: &Path) -> bool {
    !path.exists() || fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("spirvkit"))
}

/// Renames a new file into place, since writing over a library crashes the programs that have it loaded.
fn replace(path: &Path, file: &InstalledFile) -> std::io::Result<()> {
    let scratch = path.with_extension("new");
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&scratch, &file.content)?;
    #[cfg(unix)]
    if file.is_executable {
        fs::set_permissions(&scratch, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    fs::rename(scratch, path)
}
