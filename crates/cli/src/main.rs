//! The `spirvkit` command.

mod commands;
mod files;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod input;

use clap::Parser;
use commands::{Command, OldName, Outcome};
use std::process::ExitCode;

/// The SPIR-V toolchain. Exits with 0 on success, 1 if the input is at fault and 2 if the call is.
#[derive(Parser)]
#[command(name = "spirvkit", version, propagate_version = true, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    OldName::of_process().map_or_else(|| exit_status(Arguments::parse().command.run(), 1, 2), OldName::run)
}

fn exit_status(ended: anyhow::Result<Outcome>, bad_input: u8, bad_call: u8) -> ExitCode {
    match ended {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::BadInput) => bad_input.into(),
        Err(error) => {
            input::show_failure(&error);
            bad_call.into()
        }
    }
}
