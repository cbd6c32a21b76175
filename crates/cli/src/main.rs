//! The `spirvkit` command.
//!
//! Each module uses only those on later lines:
//!
//! | Modules | Job |
//! |---|---|
//! | `old_names` | Reads the command lines of the tools of SPIRV-Tools |
//! | `commands` | The subcommands |
//! | `batch` | Runs one job on many files |
//! | `input` | Loads a module, and shows what is wrong with one |
//! | `files` | Reads inputs and writes outputs |
//! | `dialect`, `interrupts`, `json`, `outcome`, `progress` | Small things that the others share |

mod batch;
mod commands;
mod dialect;
mod files;
mod input;
mod interrupts;
mod json;
mod old_names;
mod outcome;
mod progress;

use clap::Parser;
use commands::Arguments;
use commands::optimize::{Optimize, expand_configs};
use old_names::OldName;
use outcome::{ExitStatuses, Outcome};
use std::process::ExitCode;

fn run() -> anyhow::Result<Outcome> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|subcommand| subcommand == "opt") {
        arguments = expand_configs(arguments.into_iter())?;
        if let Some(command) = Optimize::parse_quickly(&arguments[1..]) {
            return command.run();
        }
    }
    Arguments::parse_from(arguments).command.run()
}

fn main() -> ExitCode {
    let (ended, statuses) = match OldName::of_process() {
        Some(old_name) => (old_name.run(), old_name.statuses()),
        None => (run(), ExitStatuses { bad_input: 1, bad_call: 2 }),
    };
    ExitCode::from(match ended {
        Ok(Outcome::Success) => 0,
        Ok(Outcome::BadInput) => statuses.bad_input,
        Ok(Outcome::Status(status)) => status,
        Err(error) => {
            input::show_failure(&error);
            statuses.bad_call
        }
    })
}
