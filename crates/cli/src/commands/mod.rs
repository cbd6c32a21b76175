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
pub(crate) use run::slot_and;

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
pub(crate) enum Command {
    Validate(validate::Validate),
    Explain(explain::Explain),
    #[command(name = "as")]
    Assemble(assemble::Assemble),
    #[command(name = "dis")]
    Disassemble(disassemble::Disassemble),
    #[command(name = "opt")]
    Optimize(optimize::Optimize),
    Graph(graph::Graph),
    Reflect(reflect::Reflect),
    Run(run::Run),
    Link(link::Link),
    InstallAliases(install_aliases::InstallAliases),
    Completions(completions::Completions),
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
