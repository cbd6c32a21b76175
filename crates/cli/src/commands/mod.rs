//! The subcommands, a file each.

pub(crate) mod assemble;
mod completions;
mod device_flags;
mod diff;
pub(crate) mod disassemble;
mod explain;
mod graph;
mod install_aliases;
pub(crate) mod link;
mod man;
pub(crate) mod optimize;
mod reduce;
mod reflect;
mod run;
mod spec_ids;
mod stats;
mod test;
pub(crate) mod validate;
mod validator_flags;
mod vulkan;

use crate::outcome::Outcome;
use anyhow::Result;
use clap::CommandFactory;

/// The SPIR-V toolchain. Exits with 0 on success, 1 if the input is at fault and 2 if the call is.
#[derive(clap::Parser)]
#[command(name = "spirvkit", version, propagate_version = true, args_override_self = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Check modules against the rules of SPIR-V and of a target environment
    Validate(validate::Validate),
    /// Say what a rule demands, and how a breach is usually fixed
    Explain(explain::Explain),
    /// Assemble text into a binary module
    #[command(name = "as")]
    Assemble(assemble::Assemble),
    /// Print a module as assembly text
    #[command(name = "dis")]
    Disassemble(disassemble::Disassemble),
    /// Optimise modules, with the levels and passes in the order given
    #[command(name = "opt")]
    Optimize(optimize::Optimize),
    /// Draw a function's control flow or data flow, or the call graph
    Graph(graph::Graph),
    /// Describe the entry points, interfaces, descriptors and constants of shaders
    ///
    /// Several modules are merged into one pipeline layout. It is an error if their bindings conflict, or if the
    /// outputs of one stage do not match the inputs of the next.
    Reflect(reflect::Reflect),
    /// Run a shader on the CPU, and report its undefined behaviour
    Run(run::Run),
    /// Run Amber test scripts on the CPU, and report their shaders' undefined behaviour too
    Test(test::Test),
    /// Show what differs between two modules, whatever their numbering, or compare what they compute
    ///
    /// Exits with 0 if they are the same, and 1 if not.
    Diff(diff::Diff),
    /// Shrink a module for as long as a command succeeds on it, or it breaks a rule
    Reduce(reduce::Reduce),
    /// Count the size, instructions, loops and live values of each entry point, or compare two builds
    Stats(stats::Stats),
    /// Run a program on spirvkit's Vulkan driver, and report the undefined behaviour of all its shaders
    ///
    /// Exits with the program's status, or with 1 if that is 0 and an error was reported.
    Vulkan(vulkan::Vulkan),
    /// Join modules into one
    Link(link::Link),
    /// Make links to this program named spirv-val, spirv-as and so on, by which it acts as those tools
    InstallAliases(install_aliases::InstallAliases),
    /// Print the script with which a shell completes spirvkit's commands and flags
    Completions(completions::Completions),
    /// Write a manual page for each command
    Man(man::Man),
}

impl Command {
    pub(crate) fn run(self) -> Result<Outcome> {
        match self {
            Self::Validate(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Assemble(command) => command.run(),
            Self::Disassemble(command) => command.run(),
            Self::Optimize(command) => command.run(),
            Self::Graph(command) => command.run(),
            Self::Reflect(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Vulkan(command) => command.run(),
            Self::Link(command) => command.run(),
            Self::InstallAliases(command) => command.run(),
            Self::Completions(command) => command.run(Arguments::command()),
            Self::Man(command) => command.run(Arguments::command()),
        }
    }
}
