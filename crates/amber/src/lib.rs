//! Runs AmberScript, the format of Google's Amber and of Khronos's conformance suite, on the CPU.
//!
//! A script declares shaders, buffers and pipelines, runs them, and says what it expects. Besides those expectations,
//! the undefined behaviour of its shaders fails it. In a test, one line runs a script and panics with its report:
//!
//! ```no_run
//! spirvkit_amber::assert_passes("tests/blur.amber");
//! ```
//!
//! [`run_file`] and [`run_text`] give what happened as data:
//!
//! ```
//! use spirvkit_amber::{TestOptions, Verdict, run_text};
//!
//! let script = "#!amber
//! BUFFER counts DATA_TYPE uint32 SIZE 3 SERIES_FROM 1 INC_BY 1
//! EXPECT counts IDX 0 EQ 1 2 4";
//! let run = run_text("counts.amber", script.as_bytes(), &TestOptions::default());
//! assert_eq!(run.verdict, Verdict::Failed);
//! assert!(run.report.to_string().contains("byte 8: expected 4, got 3"));
//! ```
//!
//! # How it works
//!
//! | Module | Job |
//! |---|---|
//! | `tokens`, `parse` | Turn the text into a `script::Script`, whose names and sizes have been checked |
//! | `layout` | Where the scalars of a data type lie |
//! | `features` | What a script may ask the device for |
//! | `compile` | Turns each kind of shader into a module |
//! | `run` | Makes the resources, carries out the commands on a device, and judges the expectations |
//! | `capture` | The other way round: writes a dispatch as a script |

mod capture;
mod compile;
mod features;
mod files;
mod layout;
mod parse;
mod pictures;
mod problem;
mod rules;
mod run;
mod script;
mod tokens;

pub use capture::Snapshot;
pub use pictures::{Picture, PictureMismatch};
pub use rules::RULES;

use spirvkit_report::Report;
use std::io;
use std::path::{Path, PathBuf};

/// How to run a script.
///
/// ```
/// let mut options = spirvkit_amber::TestOptions::default();
/// options.shaders.subgroup_size = 8;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestOptions {
    /// How shaders run. The script sets their entry points and constants, and may set their subgroup size.
    pub shaders: spirvkit_exec::Options,
    /// The program that compiles GLSL; `glslang` on the PATH by default.
    pub glslang: PathBuf,
    /// The bytes of all the script's buffers, images and files; 2 GiB by default.
    pub max_bytes: u64,
    /// The commands that it may carry out, with each repetition counted; a million by default.
    pub max_commands: u64,
    /// Whether [`TestRun::pictures`] is filled; not by default.
    pub keeps_pictures: bool,
}

impl Default for TestOptions {
    fn default() -> Self {
        Self {
            shaders: Default::default(),
            glslang: "glslang".into(),
            max_bytes: 2 << 30,
            max_commands: 1_000_000,
            keeps_pictures: false,
        }
    }
}

/// Whether a script has passed.
///
/// See the [example of the crate](crate).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every expectation holds, and no shader has a fault.
    Passed,
    /// It is malformed, an expectation does not hold, or a shader has a fault.
    Failed,
    /// Nothing is wrong but that it needs what the device lacks.
    Unsupported,
}

/// What came of running a script.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug)]
#[must_use = "the script may have failed"]
#[non_exhaustive]
pub struct TestRun {
    /// Whether it has passed.
    pub verdict: Verdict,
    /// Why not, and any warnings, with their places in the script.
    pub report: Report,
    /// The pictures of the expectations about images that do not hold.
    pub mismatches: Vec<PictureMismatch>,
    /// The pictures that its draws have left, each with the name of its buffer, if they were asked for.
    pub pictures: Vec<(String, Picture)>,
    /// What its shaders have printed, and the values of the invocation that is traced.
    pub output: Vec<String>,
}

/// Runs the script at `path`. The files that it names are found from its folder.
///
/// # Errors
///
/// If the script itself cannot be read.
pub fn run_file(path: impl AsRef<Path>, options: &TestOptions) -> io::Result<TestRun> {
    Ok(run_text(&path, &files::read(path.as_ref(), options.max_bytes)?, options))
}

/// Runs the script `text` as if it had been read from `path`.
pub fn run_text(path: impl AsRef<Path>, text: &[u8], options: &TestOptions) -> TestRun {
    run::run(path.as_ref(), text, options)
}

/// Runs the script at `path` with the default options.
///
/// # Panics
///
/// With the script's report, unless it passes.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>) {
    let path = path.as_ref();
    let run = run_file(path, &TestOptions::default());
    let run = run.unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    run.output.iter().for_each(|line| eprintln!("{line}"));
    assert!(run.verdict == Verdict::Passed, "{} has failed\n{}", path.display(), run.report);
}
