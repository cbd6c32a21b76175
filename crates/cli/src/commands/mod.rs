//! The subcommands, a file each.

mod assemble;
mod completions;
mod disassemble;
mod explain;
mod graph;
mod install_aliases;
mod link;
mod man;
mod old_names;
mod optimize;
mod reflect;
mod run;
mod validate;
mod validator_flags;

pub(crate) use old_names::OldName;

use crate::files;
use anyhow::Result;
use std::path::Path;

/// How a well-formed call ended. A wrong call, or a file that cannot be read or written, is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// The input is at fault, and the command has said why.
    BadInput,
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
    /// Clean a module up, with the passes in the order given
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
            Self::Link(command) => command.run(),
            Self::InstallAliases(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

/// Ends a command whose result is `text`, on standard output.
fn print(text: impl AsRef<[u8]>) -> Result<Outcome> {
    files::write(Path::new("-"), |out| out.write_all(text.as_ref()))?;
    Ok(Outcome::Success)
}
