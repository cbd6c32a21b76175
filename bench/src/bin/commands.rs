//! Compares the `spirvkit` command with an installed SPIRV-Tools: whether they agree, and the CPU time of each.
//!
//! ```text
//! cargo run --release --manifest-path bench/Cargo.toml --bin commands -- FOLDER
//! ```
//!
//! Each job first runs once on every input, for the results. It is then timed on the inputs that both sides accept, with
//! the results thrown away. The sides take turns, so that both see the same load, and the best round counts.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use spirvkit::Module;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// A call that takes longer than this counts as a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// Compares spirvkit with SPIRV-Tools on the .spv files below a folder. It fails if a verdict, text or word differs.
#[derive(Parser)]
struct Arguments {
    /// The folder of modules
    folder: PathBuf,
    /// A release build of spirvkit
    #[arg(long, value_name = "FILE", default_value = "target/release/spirvkit")]
    command: PathBuf,
    /// Where SPIRV-Tools is installed, if its commands are not on the PATH
    #[arg(long, value_name = "PREFIX")]
    reference: Option<PathBuf>,
    /// The environment that the modules are meant for
    #[arg(long, value_name = "NAME", default_value = "spv1.6")]
    target_env: String,
    /// Take only this many of the largest modules
    #[arg(long, value_name = "COUNT")]
    largest: Option<usize>,
    /// How many times each side is timed
    #[arg(long, default_value_t = 3)]
    rounds: u32,
}

/// What the two sides' results are compared by.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Verdict,
    Text,
    /// The words after the header, whose generator differs.
    Words,
    /// The number of instructions, since optimisers may differ in all else.
    Size,
}

struct Job {
    name: &'static str,
    tool: &'static str,
    flags: &'static str,
    outcome: Outcome,
}

const CLEAN_UP: &str = "--strip-debug --strip-nonsemantic --flatten-decorations --freeze-spec-const \
    --fold-spec-const-op-composite --eliminate-dead-branches --eliminate-dead-functions \
    --eliminate-dead-code-aggressive --eliminate-dead-const --compact-ids";

const JOBS: &[Job] = &[
    Job { name: "Validate", tool: "spirv-val", flags: "", outcome: Outcome::Verdict },
    Job { name: "Disassemble", tool: "spirv-dis", flags: "", outcome: Outcome::Text },
    Job { name: "Assemble", tool: "spirv-as", flags: "", outcome: Outcome::Words },
    Job { name: "Clean up", tool: "spirv-opt", flags: CLEAN_UP, outcome: Outcome::Size },
    Job { name: "`-O`", tool: "spirv-opt", flags: "-O", outcome: Outcome::Size },
    Job { name: "`-Os`", tool: "spirv-opt", flags: "-Os", outcome: Outcome::Size },
];

/// One side: the folder that has its commands, which is empty for those on the PATH.
struct Side<'a> {
    folder: &'a Path,
    target_env: &'a str,
}

impl Side<'_> {
    /// Runs `job`, and says whether it succeeded.
    fn call(&self, job: &Job, input: &Path, output: &Path) -> Result<bool> {
        let mut command = Command::new(self.folder.join(job.tool));
        command.args(job.flags.split_whitespace()).arg(input).stdout(Stdio::null()).stderr(Stdio::null());
        match job.tool {
            "spirv-dis" => &mut command,
            "spirv-opt" => command.arg(format!("--target-env={}", self.target_env)),
            _ => command.args(["--target-env", self.target_env]),
        };
        if job.outcome != Outcome::Verdict {
            command.arg("-o").arg(output);
        }
        let mut child = command.spawn().with_context(|| format!("cannot start {}", job.tool))?;
        if child.wait_timeout(PATIENCE)?.is_none() {
            child.kill()?;
        }
        Ok(child.wait()?.success())
    }

    /// The bytes that `job` writes, or `None` if it fails.
    fn result(&self, job: &Job, input: &Path, output: &Path) -> Result<Option<Vec<u8>>> {
        std::fs::write(output, [])?;
        Ok(if self.call(job, input, output)? { Some(std::fs::read(output)?) } else { None })
    }

    fn milliseconds(&self, job: &Job, inputs: &[&PathBuf]) -> Result<f64> {
        let before = milliseconds_of_children()?;
        for input in inputs {
            ensure!(self.call(job, input, "/dev/null".as_ref())?, "{} failed on {}", job.tool, input.display());
        }
        Ok(milliseconds_of_children()? - before)
    }
}

fn milliseconds_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3)
}

/// What one run of a job on every input showed.
#[derive(Default)]
struct Comparison<'a> {
    accepted_by_both: Vec<&'a PathBuf>,
    differences: usize,
    our_instructions: u64,
    their_instructions: u64,
}

fn compare<'a>(job: &Job, inputs: &'a [PathBuf], sides: [&Side<'_>; 2], output: &Path) -> Result<Comparison<'a>> {
    const HEADER_BYTES: usize = 20;
    let instructions = |bytes: &[u8]| anyhow::Ok(u64::from(Module::parse(bytes)?.instruction_count()));
    let mut comparison = Comparison::default();
    for input in inputs {
        let [ours, theirs] = sides.map(|side| side.result(job, input, output));
        let difference = match (ours?, theirs?) {
            (None, None) => None,
            (None, Some(_)) => Some("only SPIRV-Tools accepts it"),
            // spirv-opt crashes on some valid modules, which is no difference in what the two are meant to do.
            (Some(_), None) => (job.outcome != Outcome::Size).then_some("only spirvkit accepts it"),
            (Some(ours), Some(theirs)) => {
                comparison.accepted_by_both.push(input);
                match job.outcome {
                    Outcome::Verdict => None,
                    Outcome::Text => (ours != theirs).then_some("the texts differ"),
                    Outcome::Words => (ours[HEADER_BYTES..] != theirs[HEADER_BYTES..]).then_some("the words differ"),
                    Outcome::Size => {
                        comparison.our_instructions += instructions(&ours)?;
                        comparison.their_instructions += instructions(&theirs)?;
                        None
                    }
                }
            }
        };
        if let Some(difference) = difference {
            eprintln!("{} on {}: {difference}", job.tool, input.display());
            comparison.differences += 1;
        }
    }
    Ok(comparison)
}

/// The reference's disassembly of each module that it can read, as files in `folder`.
fn texts(modules: &[PathBuf], theirs: &Side<'_>, folder: &Path) -> Result<Vec<PathBuf>> {
    let disassemble = JOBS.iter().find(|job| job.outcome == Outcome::Text).context("no job disassembles")?;
    let mut texts = Vec::new();
    for (number, module) in modules.iter().enumerate() {
        let text = folder.join(format!("{number}-{}asm", module.file_name().unwrap_or_default().display()));
        if theirs.call(disassemble, module, &text)? {
            texts.push(text);
        }
    }
    Ok(texts)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut modules = spirvkit_bench::module_files(&arguments.folder)?;
    modules.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().map_or(0, |metadata| metadata.len())));
    modules.truncate(arguments.largest.unwrap_or(usize::MAX));
    ensure!(!modules.is_empty(), "there is no module at {}", arguments.folder.display());

    let scratch = tempfile::tempdir()?;
    spirvkit_bench::install_aliases(&arguments.command, scratch.path())?;
    let their_folder = arguments.reference.map(|prefix| prefix.join("bin")).unwrap_or_default();
    let ours = Side { folder: scratch.path(), target_env: &arguments.target_env };
    let theirs = Side { folder: &their_folder, ..ours };
    let texts = texts(&modules, &theirs, scratch.path())?;

    println!(
        "| Job | Inputs timed | Differences | spirvkit, ms | SPIRV-Tools, ms | Ratio | Our share of its instructions |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut differences = 0;
    for job in JOBS {
        let inputs = if job.outcome == Outcome::Words { &texts } else { &modules };
        let comparison = compare(job, inputs, [&ours, &theirs], &scratch.path().join("result"))?;
        let (mut our_time, mut their_time) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..arguments.rounds {
            our_time = our_time.min(ours.milliseconds(job, &comparison.accepted_by_both)?);
            their_time = their_time.min(theirs.milliseconds(job, &comparison.accepted_by_both)?);
        }
        let share = match comparison.their_instructions {
            0 => String::new(),
            theirs => format!("{:.0}%", 100.0 * comparison.our_instructions as f64 / theirs as f64),
        };
        println!(
            "| {} | {} | {} | {our_time:.1} | {their_time:.1} | {:.1}x | {share} |",
            job.name,
            comparison.accepted_by_both.len(),
            comparison.differences,
            their_time / our_time
        );
        differences += comparison.differences;
    }
    ensure!(differences == 0, "{differences} results differ");
    Ok(())
}
