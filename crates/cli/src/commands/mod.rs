//! The subcommands, a file each.

mod assemble;
mod disassemble;
mod explain;
mod reflect;
mod validate;
mod validator_flags;

use anyhow::Result;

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
    Reflect(reflect::Reflect),
}

impl Command {
    pub(crate) fn run(self) -> Result<Outcome> {
        match self {
            Self::Validate(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Assemble(command) => command.run(),
            Self::Disassemble(command) => command.run(),
            Self::Reflect(command) => command.run(),
        }
    }
}
