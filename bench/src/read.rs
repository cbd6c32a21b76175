//! Reading a module and checking every operand. Only spirvkit also builds an index.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr;
use rspirv2::core::inst_set::CoreInstSet;

pub fn run(bench: &Bench) -> Result<()> {
    bench.compare(
        "read",
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", &|sample: &Sample| succeeded(spirvkit::Module::parse(sample.bytes()))),
            ("rspirv2", &|sample| succeeded(rspirv2::module::Module::<CoreInstSet>::from_bytes(sample.bytes()))),
            ("SPIRV-Tools", &|sample| bench.reference.parse(&sample.words)),
            ("rspirv", &|sample| succeeded(rspirv::binary::parse_words(&sample.words, &mut Discard))),
        ],
    );
    Ok(())
}

struct Discard;

impl Consumer for Discard {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, _: dr::Instruction) -> ParseAction {
        ParseAction::Continue
    }
}
