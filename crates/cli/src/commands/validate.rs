use super::Outcome;
use super::validator_flags::ValidatorFlags;
use crate::files;
use anyhow::Result;
use serde_json::json;
use spirvkit::Module;
use spirvkit::validate::Validate as _;
use std::path::PathBuf;

/// Check modules against the rules of SPIR-V and of a target environment
#[derive(clap::Args)]
pub(crate) struct Validate {
    paths: Vec<PathBuf>,
    #[arg(long)]
    format: Option<String>,
    #[arg(short)]
    jobs: Option<usize>,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Validate {
    pub(crate) fn run(self) -> Result<Outcome> {
        let mut outcome = Outcome::Success;
        for path in &self.paths {
            let bytes = files::read(path)?;
            let (Ok(found) | Err(found)) =
                Module::parse(&bytes).and_then(|module| module.validate(self.flags.options()));
            if found.has_errors() {
                outcome = Outcome::BadInput;
            }
            if self.format.is_none() {
                eprintln!("{}: {found}", path.display());
                continue;
            }
            let list: Vec<_> = found.iter().map(|d| json!({"severity": d.severity.to_string(), "code": d.rule.name, "vuid": d.vuid, "message": d.message, "instruction": d.place.map(|p| p.instruction), "related": d.related.iter().map(|r| json!({"instruction": r.place.instruction, "message": r.message})).collect::<Vec<_>>()})).collect();
            println!("{}", json!({"file": path, "valid": !found.has_errors(), "diagnostics": list}));
        }
        Ok(outcome)
    }
}
