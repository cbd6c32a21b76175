//! The `spirvkit` command.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

mod commands;
mod files;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc;
mod input;

use clap::Parser;
use commands::{Command, OldName, Outcome};

/// The SPIR-V toolchain. Exits with 0 on success, 1 if the input is at fault and 2 if the call is.
#[derive(Parser)]
#[command(name = "spirvkit", version, propagate_version = true, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    run().into()
}

/// Does what the command line says, and returns the exit status.
fn run() -> u8 {
    OldName::of_process().map_or_else(|| exit_status(Arguments::parse().command.run(), 1, 2), OldName::run)
}

fn exit_status(ended: anyhow::Result<Outcome>, bad_input: u8, bad_call: u8) -> u8 {
    match ended {
        Ok(Outcome::Success) => 0,
        Ok(Outcome::BadInput) => bad_input,
        Err(error) => {
            input::show_failure(&error);
            bad_call
        }
    }
}
