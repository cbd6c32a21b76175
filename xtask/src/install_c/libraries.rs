//! Builds the static and shared libraries, from the Rust archive and the C++ layer.
//!
//! `SPIRV-Tools` holds all of the Rust code, so it has every C function. The other two hold only their C++ classes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::env::consts::{DLL_EXTENSION, OS};
use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(super) const BASE: &str = "SPIRV-Tools";

/// The libraries that build on it, each with its sources in `crates/capi/cpp`.
pub(super) const PARTS: [(&str, &[&str]); 2] =
    [("SPIRV-Tools-opt", &["optimizer", "passes"]), ("SPIRV-Tools-link", &["linker"])];

/// What the shared libraries export: the C functions, the bridge, and the namespace `spvtools`.
const EXPORTS: [&str; 4] = ["spv*", "spirvkit[A-Z]*", "_ZN8spvtools*", "_ZNK8spvtools*"];

pub(super) struct Libraries {
    /// The files, under the names that they are installed with.
    pub files: Vec<PathBuf>,
    /// The linker flags that the archives need.
    pub system_libraries: String,
}

pub(super) fn build(workspace: &Path, profile: &str) -> Result<Libraries> {
    if !matches!(OS, "linux" | "macos") {
        bail!("this installs on Linux and macOS; on {OS}, take what `cargo build -p spirvkit-capi` makes");
    }
    let folder = std::env::current_exe()?.with_file_name(format!("spirv-tools-{profile}"));
    let builder = Builder { sources: workspace.join("crates/capi"), folder };
    fs::create_dir_all(&builder.folder)?;

    // rustc puts the C++ object into its archive, since `ar` can lose the symbols of objects that hold a newer LLVM's
    // bitcode. Cargo does not look into a native library, so its name changes with its contents.
    let object = builder.compile("libspirv")?;
    let classes = format!("classes-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(fs::read(&object)?));
    builder.archive(&classes, &[object])?;
    let (rust, system_libraries) = build_rust(workspace, profile, &builder.folder, &classes)?;
    let static_base = builder.folder.join(format!("lib{BASE}.a"));
    fs::copy(rust, &static_base)?;

    let mut contents = whole_archive(&static_base);
    contents.extend(system_libraries.split_whitespace().map(OsString::from));
    let shared_base = builder.link(BASE, &[], &contents)?;
    let mut files = vec![static_base, builder.link(&format!("{BASE}-shared"), &[], &contents)?];
    for (name, sources) in PARTS {
        let objects: Vec<PathBuf> = sources.iter().map(|source| builder.compile(source)).collect::<Result<_>>()?;
        files.push(builder.archive(name, &objects)?);
        files.push(builder.link(name, &objects, &[shared_base.clone().into()])?);
    }
    files.push(shared_base);
    Ok(Libraries { files, system_libraries })
}

/// An archive of the Rust code and of the library `bundled` in `folder`, and the linker flags that it needs.
fn build_rust(workspace: &Path, profile: &str, folder: &Path, bundled: &str) -> Result<(PathBuf, String)> {
    let output = Command::new(env!("CARGO"))
        .args(["rustc", "--package=spirvkit-capi", "--lib", "--crate-type=staticlib", "--message-format=json"])
        .args(["--profile", profile, "--", "--print=native-static-libs", &format!("-lstatic={bundled}"), "-L"])
        .arg(folder)
        .current_dir(workspace)
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let messages: Vec<Value> = messages.collect::<Result<_, _>>()?;
    let notes = || messages.iter().filter_map(|message| message["message"]["rendered"].as_str());
    ensure!(output.status.success(), "the build failed\n{}", notes().collect::<String>());
    let ours = messages.iter().filter(|message| message["target"]["name"] == "spirvkit_capi");
    let mut artifacts = ours.filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
    let archive = artifacts.find(|path| path.ends_with(".a")).context("cargo made no archive")?;
    let libraries = notes().find_map(|note| note.strip_prefix("note: native-static-libs:"));
    Ok((archive.into(), libraries.context("rustc did not list the system libraries")?.trim().to_owned()))
}

/// The flags that link every member of an archive, whether something uses it or not.
fn whole_archive(archive: &Path) -> Vec<OsString> {
    match OS {
        "macos" => vec!["-force_load".into(), archive.into()],
        _ => vec!["-Wl,--whole-archive".into(), archive.into(), "-Wl,--no-whole-archive".into()],
    }
}

/// The program that an environment variable names, with any arguments that follow it there.
fn tool(variable: &str, default: &str) -> Command {
    let line = std::env::var(variable).unwrap_or_default();
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(default));
    command.args(words);
    command
}

/// The C++ compiler, with the user's flags.
fn compiler() -> Command {
    let mut command = tool("CXX", "c++");
    command.args(["-std=c++17", "-O2", "-fPIC"]).args(std::env::var("CXXFLAGS").unwrap_or_default().split_whitespace());
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}; CXX and AR name the tools to use"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}

struct Builder {
    sources: PathBuf,
    folder: PathBuf,
}

impl Builder {
    fn compile(&self, name: &str) -> Result<PathBuf> {
        let object = self.folder.join(format!("{name}.o"));
        let source = self.sources.join(format!("cpp/{name}.cpp"));
        run(compiler().arg("-I").arg(self.sources.join("include")).arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }

    fn archive(&self, name: &str, objects: &[PathBuf]) -> Result<PathBuf> {
        const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";
        let path = self.folder.join(format!("lib{name}.a"));
        fs::write(&path, EMPTY_ARCHIVE)?;
        run(tool("AR", "ar").arg("rs").arg(&path).args(objects))?;
        Ok(path)
    }

    /// A shared library, which finds those that it needs in its own folder.
    fn link(&self, name: &str, objects: &[PathBuf], others: &[OsString]) -> Result<PathBuf> {
        let file_name = format!("lib{name}.{DLL_EXTENSION}");
        let path = self.folder.join(&file_name);
        let mut command = compiler();
        command.current_dir(&self.folder).arg("-shared").args(objects).args(others).arg("-o").arg(&path);
        if OS == "macos" {
            command.args([
                "-Wl,-dead_strip",
                "-Wl,-rpath,@loader_path",
                &format!("-Wl,-install_name,@rpath/{file_name}"),
            ]);
            command.args(EXPORTS.map(|pattern| format!("-Wl,-exported_symbol,_{pattern}")));
        } else {
            fs::write(self.folder.join("exports"), format!("{{ global: {}; local: *; }};", EXPORTS.join("; ")))?;
            command.args([
                "-Wl,--version-script=exports",
                "-Wl,--gc-sections",
                "-Wl,--strip-debug",
                "-Wl,--no-undefined",
            ]);
            command.args(["-Wl,-z,relro,-z,now", "-Wl,-rpath,$ORIGIN", &format!("-Wl,-soname,{file_name}")]);
        }
        run(&mut command).map(|()| path)
    }
}
