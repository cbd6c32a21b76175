//! Times each job by the clock through each native interface, and takes the command's peak memory with GNU time.

use anyhow::{Context, Result};
use clap::Parser;
use spirvkit::graph::pictures::Picture;
use spirvkit::graph::{Graph, link, passes};
use spirvkit::inspect::{diff::Diff, stats::ModuleStats};
use spirvkit::opt::Level;
use spirvkit::prelude::*;
use spirvkit::report::Source;
use spirvkit::text::{assemble, disassemble};
use spirvkit::{exec, grammar::Op};
use spirvkit_bench::{Reference, ReferenceOptimizer};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Prints a table for each input. A folder stands for its valid modules, one call for each.
#[derive(Parser)]
struct Arguments {
    /// Modules, or folders of them
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// A release build of spirvkit
    #[arg(long, value_name = "FILE", default_value = "target/release/spirvkit")]
    command: PathBuf,
    /// Where `cargo xtask install-c` put spirvkit's C library
    #[arg(long, value_name = "PREFIX")]
    c_library: Option<PathBuf>,
    /// Where SPIRV-Tools is installed, to time its commands too, once each
    #[arg(long, value_name = "PREFIX")]
    reference: Option<PathBuf>,
    /// How many times each job runs; the best time counts
    #[arg(long, default_value_t = 3)]
    rounds: u32,
}

/// spirvkit's C libraries, which have the interface of the reference.
struct CLibraries {
    tools: Reference,
    optimizer: ReferenceOptimizer,
}

impl CLibraries {
    fn load(prefix: &Path) -> Result<Self> {
        Ok(Self { tools: Reference::load(prefix)?, optimizer: ReferenceOptimizer::load(prefix, "-O")? })
    }
}

struct Job {
    name: &'static str,
    /// Makes its input from a valid module.
    input: fn(&Module<'_>) -> Vec<u8>,
    library: fn(&[u8]) -> Option<()>,
    c: Option<fn(&CLibraries, &[u8]) -> bool>,
    /// The subcommand and its flags. The input follows them, and also stands for the word `INPUT`.
    arguments: &'static str,
    old_name: Option<&'static str>,
}

const VALIDATE: Job = Job {
    name: "validate",
    input: |module| bytemuck::cast_slice(module.words()).to_vec(),
    library: |bytes| {
        let source = Source::load("input", bytes, Target::default()).ok()?;
        used(source.module().validate(Target::default()).map_err(|errors| source.report(&errors).render(false)))
    },
    c: Some(|library, bytes| library.tools.validate(bytemuck::cast_slice(bytes), true)),
    arguments: "validate",
    old_name: Some("spirv-val"),
};
const OTHER: Job = Job { c: None, old_name: None, ..VALIDATE };

const JOBS: &[Job] = &[
    VALIDATE,
    Job { name: "validate, invalid", input: with_wrong_loads, ..VALIDATE },
    Job {
        name: "dis",
        library: |bytes| used(disassemble(&Module::parse(bytes).ok()?, &Default::default())),
        c: Some(|library, bytes| library.tools.disassemble(bytemuck::cast_slice(bytes))),
        arguments: "dis -o out",
        old_name: Some("spirv-dis"),
        ..OTHER
    },
    Job {
        name: "as",
        input: |module| disassemble(module, &Default::default()),
        library: |text| used(assemble(text, &Default::default()).ok()?),
        c: Some(|library, text| library.tools.assemble(text)),
        arguments: "as -o out",
        old_name: Some("spirv-as"),
    },
    Job {
        name: "reflect",
        library: |bytes| used(Module::parse(bytes).ok()?.reflect().ok()?),
        arguments: "reflect --format json",
        ..OTHER
    },
    Job {
        name: "optimise",
        library: |bytes| used(Module::parse(bytes).ok()?.optimize(Level::Performance, Target::default()).ok()?),
        c: Some(|library, bytes| library.optimizer.optimize(bytemuck::cast_slice(bytes))),
        arguments: "opt -O -o out",
        old_name: Some("spirv-opt"),
        ..OTHER
    },
    Job {
        name: "clean up",
        library: |bytes| {
            let mut graph = Graph::new(&Module::parse(bytes).ok()?).ok()?;
            passes::strip_debug(&mut graph).ok()?;
            passes::eliminate_dead_code(&mut graph, Default::default()).ok()?;
            passes::compact_ids(&mut graph);
            used(graph.to_words().ok()?)
        },
        arguments: "opt --strip-debug --eliminate-dead-code-aggressive --compact-ids -o out",
        old_name: Some("spirv-opt"),
        ..OTHER
    },
    Job {
        name: "link",
        library: |bytes| {
            let input = link::Input { name: "input", module: &Module::parse(bytes).ok()? };
            used(link::link(&[input], &Default::default()).ok()?.to_words().ok()?)
        },
        arguments: "link -o out",
        old_name: Some("spirv-link"),
        ..OTHER
    },
    Job {
        name: "graph",
        library: |bytes| used(Picture::calls(&Module::parse(bytes).ok()?).dot()),
        arguments: "graph --show calls --format dot",
        ..OTHER
    },
    Job {
        name: "stats",
        library: |bytes| used(ModuleStats::new(&Module::parse(bytes).ok()?).ok()?),
        arguments: "stats",
        ..OTHER
    },
    Job {
        name: "diff with itself",
        library: |bytes| {
            let (first, second) = (Module::parse(bytes).ok()?, Module::parse(bytes).ok()?);
            used(Diff::new(&first, &second, &Default::default()).is_same())
        },
        arguments: "diff INPUT",
        ..OTHER
    },
    Job {
        name: "prepare to run",
        library: |bytes| {
            let (module, mut options) = (Module::parse(bytes).ok()?, exec::Options::default());
            options.entry = Some(String::from_utf8_lossy(module.entry_points().first()?.name(&module)).into_owned());
            used(module.prepare(&options).ok()?)
        },
        arguments: "",
        ..OTHER
    },
];

fn used<T>(result: T) -> Option<()> {
    black_box(result);
    Some(())
}

/// Gives every load the module's first type, which is nearly always an error.
fn with_wrong_loads(module: &Module<'_>) -> Vec<u8> {
    let mut words = module.words().to_vec();
    for load in module.instructions().filter(|inst| inst.op() == Op::Load) {
        words[load.offset() as usize / 4 + 1] = module.types()[0].id.0;
    }
    bytemuck::cast_slice(&words).to_vec()
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (scratch, command) = (tempfile::tempdir()?, arguments.command.canonicalize().context("no such command")?);
    spirvkit_bench::install_aliases(&command, scratch.path())?;
    let c_library = arguments.c_library.as_deref().map(CLibraries::load).transpose()?;
    for path in &arguments.inputs {
        let modules = spirvkit_bench::valid_modules(path)?.into_iter().map(Module::from_words);
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        let bytes: usize = modules.iter().map(|module| size_of_val(module.words())).sum();
        println!("\n{}: {} modules, {bytes} bytes; times in ms", path.display(), modules.len());
        println!("| Job | Inputs | Library | C | Command | Old name | SPIRV-Tools | Peak MB |");
        for job in JOBS {
            // What the library refuses, such as a kernel to run, is left out everywhere.
            let inputs: Vec<_> = modules.iter().map(job.input).filter(|input| (job.library)(input).is_some()).collect();
            let files: Vec<PathBuf> = (0..inputs.len()).map(|at| scratch.path().join(format!("{at}.spv"))).collect();
            files.iter().zip(&inputs).try_for_each(|(file, input)| std::fs::write(file, input))?;
            let words: Vec<&str> = job.arguments.split_whitespace().collect();
            let call = |program: &Path, flags: &[&str], file: &Path| {
                let mut command = Command::new(program);
                command.args(flags.iter().map(|&flag| if flag == "INPUT" { file.as_os_str() } else { flag.as_ref() }));
                command.arg(file).current_dir(&scratch).stdout(Stdio::null()).stderr(Stdio::null());
                command.status().expect("the command starts")
            };
            let calls =
                |program: &Path, flags: &[&str], rounds| best(rounds, &files, |file| call(program, flags, file));
            let peak = |file: &PathBuf| {
                call("time".as_ref(), &[&["-q", "-f%M", "-opeak", command.to_str()?], &words[..]].concat(), file);
                Some(std::fs::read_to_string(scratch.path().join("peak")).ok()?.trim().parse::<f64>().ok()? / 1e3)
            };
            let (rounds, largest) = (arguments.rounds, files.iter().zip(&inputs).max_by_key(|(_, input)| input.len()));
            let peer = job.old_name.zip(arguments.reference.as_ref()).map(|(name, it)| it.join("bin").join(name));
            let cells = [
                Some(best(rounds, &inputs, |input| (job.library)(input))),
                job.c.zip(c_library.as_ref()).map(|(job, library)| best(rounds, &inputs, |input| job(library, input))),
                words.first().map(|_| calls(&command, &words, rounds)),
                job.old_name.map(|name| calls(&scratch.path().join(name), &words[1..], rounds)),
                peer.map(|program| calls(&program, &words[1..], 1)),
                words.first().and(largest).and_then(|(file, _)| peak(file)),
            ];
            let cells = cells.map(|cell| cell.map_or_else(String::new, |value| format!("{value:.3}")));
            println!("| {} | {} | {} |", job.name, inputs.len(), cells.join(" | "));
        }
    }
    Ok(())
}

/// The fewest milliseconds that `job` takes on all of `inputs`.
fn best<T, R>(rounds: u32, inputs: &[T], job: impl Fn(&T) -> R) -> f64 {
    let round = |_| {
        let start = Instant::now();
        inputs.iter().for_each(|input| _ = black_box(job(black_box(input))));
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..rounds).map(round).fold(f64::INFINITY, f64::min)
}
