//! The modules that are timed.

use anyhow::{Result, ensure};
use spirvkit::validate::Validate;
use spirvkit::{Module, Target};
use std::path::Path;

pub struct Sample {
    pub words: Vec<u32>,
    pub instructions: u64,
}

impl Sample {
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }
}

pub struct Corpus {
    pub samples: Vec<Sample>,
}

impl Corpus {
    /// Reads the `.spv` files below `folder` that are valid SPIR-V 1.6.
    pub fn load(folder: &Path) -> Result<Self> {
        let mut samples = Vec::new();
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "spv")
                && let Ok(module) = Module::parse(&std::fs::read(path)?)
                && module.validate(Target::SPV_1_6).is_ok()
            {
                samples
                    .push(Sample { words: module.words().to_vec(), instructions: module.instruction_count().into() });
            }
        }
        ensure!(!samples.is_empty(), "there is no valid module below {}", folder.display());
        Ok(Self { samples })
    }

    pub fn instructions(&self) -> u64 {
        self.samples.iter().map(|sample| sample.instructions).sum()
    }
}
