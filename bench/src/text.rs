//! Disassembly with friendly names, from bytes, and assembly of that text.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use rspirv2::core::inst_set::CoreInstSet;
use rspirv2::dis::DisOptions;
use spirvkit::text::{assemble, disassemble};
use spirvkit::{Diagnostics, Module};

fn text_of(sample: &Sample) -> Result<Vec<u8>, Diagnostics> {
    Module::parse(sample.bytes()).map(|module| disassemble(&module, &Default::default()))
}

pub fn disassembly(bench: &Bench) -> Result<()> {
    let rspirv2 = |sample: &Sample| {
        let module = rspirv2::module::Module::<CoreInstSet>::from_bytes(sample.bytes());
        succeeded(module.map(|module| module.dis(DisOptions::like_spirv_tools()).to_string()))
    };
    bench.compare(
        "dis",
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", &|sample: &Sample| succeeded(text_of(sample))),
            ("SPIRV-Tools", &|sample| bench.reference.disassemble(&sample.words)),
            ("rspirv2", &rspirv2),
        ],
    );
    Ok(())
}

pub fn assembly(bench: &Bench) -> Result<()> {
    let texts = bench.corpus.samples.iter().map(|sample| Ok((text_of(sample)?, sample.instructions)));
    bench.compare(
        "as",
        &texts.collect::<Result<Vec<_>>>()?,
        |(_, instructions)| *instructions,
        &[
            ("spirvkit", &|(text, _): &(Vec<u8>, u64)| succeeded(assemble(text, &Default::default()))),
            ("SPIRV-Tools", &|(text, _)| bench.reference.assemble(text)),
        ],
    );
    Ok(())
}
