//! The properties of the jobs that only read a module.

use crate::{Comparison, any_target, choices, readable_modules_in};
use spirvkit::graph::pictures::Picture;
use spirvkit::prelude::*;
use spirvkit::profile::{ApiVersion, Profile};
use spirvkit::reflect::{Pipeline, Reflection};
use spirvkit::report::{Report, Source, sarif};
use spirvkit::specialization::{SpecValues, Specialization};
use spirvkit::text::{AssembleOptions, DisassembleOptions, assemble, disassemble, tokenize};
use spirvkit::{Header, is_unprintable, validate};

/// Any bytes are read or refused, and what is read can be printed. Alignment and byte order make no difference.
pub fn reader(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse_lenient(bytes) else { return vec![] };
    let swapped = module.words().iter().flat_map(|word| word.to_be_bytes());
    let shifted: Vec<u8> = [0].into_iter().chain(swapped).collect();
    let again = Module::parse_lenient(&shifted[1..]).expect("the other byte order is read too");
    assert_eq!((again.words(), again.faults()), (module.words(), module.faults()));
    for inst in module.instructions().filter(|&inst| module.is_decoded(inst)) {
        let decoded: usize = module.operands(inst).map(|operand| operand.words.len()).sum();
        assert_eq!(decoded + 1, inst.word_count(), "the operands cover {inst:?}");
    }
    let mut choices = choices(&module);
    let mut flag = || choices.bool();
    let options = DisassembleOptions {
        friendly_names: flag(),
        offsets: flag(),
        comments: flag(),
        nested_indent: flag(),
        reorder_blocks: flag(),
        color: flag(),
        escape_controls: flag(),
        ..Default::default()
    };
    disassemble(&module, &options);
    if !module.faults().is_empty() {
        let source = Source::new("input", module);
        shows_as_text(&source.report(source.module().faults()));
        return vec![Comparison::ByteOrder];
    }
    let function = choices.choice(module.functions());
    let picture = match (choices.u8(..3), function) {
        (0, Some(function)) => Picture::control_flow(&module, function),
        (1, Some(function)) => Picture::data_flow(&module, function),
        _ => Picture::calls(&module),
    };
    is_text(&[Picture::dot, Picture::mermaid, Picture::tree, Picture::svg][choices.usize(..4)](&picture));
    vec![Comparison::ByteOrder]
}

/// Any text is assembled or refused, and every error has a place in it.
pub fn assembler(text: &[u8]) -> Vec<Comparison> {
    assert!(tokenize(text).all(|(_, span)| text.get(span).is_some()));
    let options = AssembleOptions { preserve_numeric_ids: true, target: None };
    for error in assemble(text, &options).err().unwrap_or_default().iter() {
        assert!(text.get(error.span.clone()).is_some(), "{error} is outside the text");
    }
    match Source::load_lenient("input", text, Target::default()) {
        Ok(source) => validates(&source, Target::default().into()),
        Err(report) => {
            shows_as_text(&report);
            vec![Comparison::ErrorPlaces]
        }
    }
}

/// Any module gets a verdict, and a valid one survives a round trip through text.
pub fn validator(bytes: &[u8]) -> Vec<Comparison> {
    let Ok(module) = Module::parse_lenient(bytes) else { return vec![] };
    let mut choices = choices(&module);
    let mut options = validate::Options::from(any_target(&mut choices));
    let mut rarely = || choices.u8(..8) == 0;
    (options.like_spirv_val, options.before_hlsl_legalization) = (rarely(), rarely());
    (options.relax_logical_pointer, options.relax_struct_store) = (rarely(), rarely());
    (options.relax_block_layout, options.scalar_block_layout) = (rarely(), rarely());
    let layout = rarely().then_some(validate::DescriptorLayout { size: 32, alignment: 16 });
    (options.buffer_descriptor_layout, options.image_descriptor_layout) = (layout, layout);
    // Wording errors takes much longer than finding them.
    options.max_diagnostics = 4;
    if rarely() {
        // A device without features makes every need a message.
        let device = Profile::new("bare", ApiVersion::V1_3);
        let values = SpecValues::new().with(choices.u32(..4), [0, 1, 7, u32::MAX][choices.usize(..4)]);
        let constants = Specialization::new(&module, &values).unwrap_or_else(|_| Specialization::defaults(&module));
        is_text(&constants.validate_for(&[device], options).unwrap_or_else(|errors| errors).to_string());
    }
    validates(&Source::new("input", module), options)
}

/// Any modules are reflected or refused, alone and as a pipeline, and every form of the result is text.
pub fn reflection(bytes: &[u8]) -> Vec<Comparison> {
    let modules = readable_modules_in(bytes);
    let reflections: Vec<_> = modules.iter().filter_map(specialised_reflection).collect();
    for reflection in &reflections {
        is_text(&reflection.to_string());
        is_text(&reflection.to_rust().unwrap_or_default());
        reflection.to_json();
    }
    match Pipeline::new(reflections.iter().flat_map(Reflection::stages)) {
        Ok(pipeline) => is_text(&pipeline.to_string()),
        Err(conflicts) => is_text(&conflicts.to_string()),
    }
    Vec::from_iter(reflections.first().map(|_| Comparison::ReflectionText))
}

fn specialised_reflection<'m>(module: &'m Module<'m>) -> Option<Reflection<'m>> {
    let mut choices = choices(module);
    let values = SpecValues::new().with(choices.u32(..4), [0, 1, 7, u32::MAX][choices.usize(..4)]);
    let constants = Specialization::new(module, &values).unwrap_or_else(|_| Specialization::defaults(module));
    Reflection::new(&constants).ok()
}

fn validates(source: &Source<'_>, options: validate::Options) -> Vec<Comparison> {
    let verdict = source.module().validate(options);
    let report = source.report(verdict.as_ref().unwrap_or_else(|errors| errors));
    assert_eq!(report.is_valid(), verdict.is_ok());
    shows_as_text(&report);
    if verdict.is_err() {
        return vec![];
    }
    survives_text(source.module());
    vec![Comparison::RoundTrip]
}

/// Compares text and not words, since text does not show the bytes after a string's terminator.
fn survives_text(module: &Module<'_>) {
    let raw = DisassembleOptions { friendly_names: false, header: false, ..Default::default() };
    let text = disassemble(module, &raw);
    let words = assemble(&text, &AssembleOptions { preserve_numeric_ids: true, target: None });
    let again = Module::from_words(words.unwrap_or_else(|errors| panic!("{errors}"))).expect("and can be read");
    assert_eq!(again.words().len(), module.words().len());
    assert_eq!(String::from_utf8_lossy(&disassemble(&again, &raw)), String::from_utf8_lossy(&text));
    // Friendly names change the numbers of the ids, and nothing else.
    let named = assemble(disassemble(module, &Default::default()), &Default::default());
    let named = Module::from_words(named.expect("its text with names assembles")).expect("and can be read");
    let results = |module: &Module<'_>| module.instructions().filter_map(|inst| inst.result()).count();
    assert_eq!(named.words()[Header::WORDS..].len(), module.words()[Header::WORDS..].len());
    assert_eq!(named.header().bound as usize, results(module) + 1, "no two ids share a name");
}

pub(crate) fn shows_as_text(report: &Report) {
    is_text(&report.render(false));
    report.to_json();
    sarif(std::slice::from_ref(report));
}

/// Asserts that nothing from a module can drive a terminal.
pub(crate) fn is_text(output: &str) {
    assert!(!output.contains(|it: char| is_unprintable(it) && !matches!(it, '\n' | '\t')), "{output:?}");
}
