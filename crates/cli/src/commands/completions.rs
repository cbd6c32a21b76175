use crate::files::print;
use crate::outcome::Outcome;
use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(self, mut interface: clap::Command) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut interface, "spirvkit", &mut script);
        print(script)
    }
}
