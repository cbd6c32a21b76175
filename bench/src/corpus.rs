//! The modules that are timed.

use anyhow::Result;
use spirvkit::Module;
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
    pub fn load(folder: &Path) -> Result<Self> {
        let sample = |words: Vec<u32>| {
            let instructions = Module::from_words(&words)?.instruction_count().into();
            Ok(Sample { words, instructions })
        };
        Ok(Self { samples: spirvkit_bench::valid_modules(folder)?.into_iter().map(sample).collect::<Result<_>>()? })
    }

    pub fn instructions(&self) -> u64 {
        self.samples.iter().map(|sample| sample.instructions).sum()
    }
}
