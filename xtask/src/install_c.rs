//! Builds the C library, and installs it under the file names of SPIRV-Tools, so that build systems find it unchanged.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::env::consts::{DLL_EXTENSION, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const HEADER: &str = "include/spirv-tools/libspirv.h";

#[derive(clap::Args)]
pub(crate) struct InstallC {
    /// The folder that gets include/ and lib/.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    /// The cargo profile to build with.
    #[arg(long, default_value = "release")]
    profile: String,
    /// Replace the files of SPIRV-Tools, if the prefix has them.
    #[arg(long)]
    force: bool,
}

/// What cargo built.
struct Built {
    shared: PathBuf,
    archive: PathBuf,
    /// The linker flags that the archive needs.
    system_libraries: String,
}

impl InstallC {
    pub(crate) fn run(&self, workspace: &Path) -> Result<()> {
        let shared_name = format!("libSPIRV-Tools-shared.{DLL_EXTENSION}");
        let Built { shared, archive, system_libraries } = self.build(workspace, &shared_name)?;
        let template = |name| fs::read_to_string(workspace.join("crates/capi").join(name));
        let pkg_config = template("install/SPIRV-Tools.pc.in")?;
        let linking = |flags: &str| pkg_config.replace("@LIBRARIES@", flags).into_bytes();
        let cmake = template("install/SPIRV-ToolsConfig.cmake.in")?
            .replace("@SHARED_LIBRARY@", &shared_name)
            .replace("@SYSTEM_LIBRARIES@", &system_libraries.replace(" -", ";-"));
        let files = [
            (HEADER, template(HEADER)?.into_bytes()),
            (&format!("lib/{shared_name}"), fs::read(shared)?),
            ("lib/libSPIRV-Tools.a", fs::read(archive)?),
            ("lib/pkgconfig/SPIRV-Tools.pc", linking(&format!("-lSPIRV-Tools {system_libraries}"))),
            ("lib/pkgconfig/SPIRV-Tools-shared.pc", linking("-lSPIRV-Tools-shared")),
            ("lib/cmake/SPIRV-Tools/SPIRV-ToolsConfig.cmake", cmake.into_bytes()),
        ];
        for path in files.iter().map(|(name, _)| self.prefix.join(name)) {
            ensure!(self.force || is_free(&path), "{} is not spirvkit's; --force replaces it", path.display());
        }
        for (name, content) in &files {
            let path = self.prefix.join(name);
            replace(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
            println!("{}", path.display());
        }
        Ok(())
    }

    fn build(&self, workspace: &Path, shared_name: &str) -> Result<Built> {
        let own_name = match OS {
            "linux" => format!("-Clink-arg=-Wl,-soname,{shared_name}"),
            "macos" => format!("-Clink-arg=-Wl,-install_name,@rpath/{shared_name}"),
            _ => bail!("this installs on Linux and macOS; on {OS}, take what `cargo build -p spirvkit-capi` makes"),
        };
        let output = Command::new(env!("CARGO"))
            .args(["rustc", "--package=spirvkit-capi", "--lib", "--message-format=json", "--profile", &self.profile])
            .args(["--", "--print=native-static-libs", &own_name])
            .current_dir(workspace)
            .stderr(Stdio::inherit())
            .output()?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let messages: Vec<Value> = messages.collect::<Result<_, _>>()?;
        let notes = || messages.iter().filter_map(|message| message["message"]["rendered"].as_str());
        ensure!(output.status.success(), "the build failed\n{}", notes().collect::<String>());
        let ours = messages.iter().filter(|message| message["target"]["name"] == "spirvkit_capi");
        let artifacts = ours.filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
        let artifact = |extension: &str| {
            let found = artifacts.clone().map(PathBuf::from).find(|path| path.extension() == Some(extension.as_ref()));
            found.with_context(|| format!("cargo made no .{extension} file"))
        };
        let libraries = notes().find_map(|note| note.strip_prefix("note: native-static-libs:"));
        Ok(Built {
            shared: artifact(DLL_EXTENSION)?,
            archive: artifact("a")?,
            system_libraries: libraries.context("rustc did not list the system libraries")?.trim().to_owned(),
        })
    }
}

/// Whether nothing is at `path`, or an earlier installation, every file of which has our name in it.
fn is_free(path: &Path) -> bool {
    !path.exists() || fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("spirvkit"))
}

/// Renames a new file into place, since writing over a library crashes the programs that have it loaded.
fn replace(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let scratch = path.with_extension("new");
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&scratch, content)?;
    fs::rename(scratch, path)
}
