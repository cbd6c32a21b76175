//! The `spirvkit` command.

mod commands;
mod files;
mod input;

use clap::Parser;
use commands::{Command, Outcome};
use std::process::ExitCode;

/// The SPIR-V toolchain. Exits with 0 on success, 1 if the input is at fault and 2 if the call is.
#[derive(Parser)]
#[command(name = "spirvkit", version, propagate_version = true, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    match Arguments::parse().command.run() {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::BadInput) => ExitCode::from(1),
        Err(error) => {
            input::show_failure(&error);
            ExitCode::from(2)
        }
    }
}
