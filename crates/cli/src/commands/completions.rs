use super::{Outcome, print};
use crate::Arguments;
use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Args)]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "spirvkit", &mut script);
        print(script)
    }
}
