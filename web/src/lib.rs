//! The functions behind the npm package, which `lib/index.ts` types and documents.
//!
//! A module is a binary, a hex stream or assembly. Options and structured results cross as JSON. A text comes in as
//! bytes, which the engine's encoder makes several times faster than the generated bindings copy a string.

mod failure;
mod listing;
mod settings;

use failure::{Failure, Result, js_string, report_json};
use listing::Listing;
use serde_json::{Value, json};
use settings::Settings;
use spirvkit::graph::pictures::Picture;
use spirvkit::opt::{self, Optimizer, Preserve, Step};
use spirvkit::reflect::Reflect;
use spirvkit::report::{Report, Source};
use spirvkit::text::{self, AssembleOptions, DisassembleOptions, Format, TokenKind};
use spirvkit::validate::{Options, Validate};
use spirvkit::{Id, Inst, Target};
use std::collections::BTreeSet;
use wasm_bindgen::prelude::wasm_bindgen;

/// What reports call their input.
const NAME: &str = "input";

/// The name and description of each target environment, as JSON.
#[wasm_bindgen]
pub fn targets() -> String {
    let describe = |target: &Target| json!({"name": target.name(), "description": target.description()});
    Value::from_iter(Target::ALL.iter().map(describe)).to_string()
}

/// What the rule with this name demands.
#[wasm_bindgen]
pub fn explain(code: &str) -> Option<String> {
    spirvkit::rules().find(|rule| rule.name == code).map(|rule| rule.explanation().to_owned())
}

/// Whether `input` is assembly.
#[wasm_bindgen]
pub fn is_assembly(input: &[u8]) -> bool {
    Format::of(input) == Format::Assembly
}

/// The report on a module, as JSON.
#[wasm_bindgen]
pub fn validate(input: &[u8], options: &str) -> Result<String> {
    Ok(report_json(&check(input, options)?).to_string())
}

/// As [`validate`], with the place of each diagnostic in `text`. That is the module, or the disassembly of `original`.
#[wasm_bindgen]
pub fn lint(text: &[u8], original: Option<Vec<u8>>, options: &str) -> Result<String> {
    let report = check(original.as_deref().unwrap_or(text), options)?;
    let mut json = report_json(&report);
    if !report.findings.is_empty() {
        Listing::new(&String::from_utf8_lossy(text), original.is_some()).add_spans(&report, &mut json);
    }
    Ok(json.to_string())
}

/// The validator's options, which must be all that is left of `settings`.
fn validator_options(mut settings: Settings) -> Result<Options> {
    let mut options = Options::from(settings.take_target()?.unwrap_or_default());
    settings.apply([
        ("allowLocalSizeId", &mut options.allow_localsizeid),
        ("allowOffsetTextureOperand", &mut options.allow_offset_texture_operand),
        ("allowVulkan32BitBitwise", &mut options.allow_vulkan_32_bit_bitwise),
        ("beforeHlslLegalization", &mut options.before_hlsl_legalization),
        ("likeSpirvVal", &mut options.like_spirv_val),
        ("relaxBlockLayout", &mut options.relax_block_layout),
        ("relaxLogicalPointer", &mut options.relax_logical_pointer),
        ("relaxStructStore", &mut options.relax_struct_store),
        ("scalarBlockLayout", &mut options.scalar_block_layout),
        ("skipBlockLayout", &mut options.skip_block_layout),
        ("uniformBufferStandardLayout", &mut options.uniform_buffer_standard_layout),
        ("workgroupScalarBlockLayout", &mut options.workgroup_scalar_block_layout),
    ])?;
    Ok(options)
}

fn check(input: &[u8], options: &str) -> Result<Report> {
    let options = validator_options(Settings::parse(options)?)?;
    Ok(Source::load_lenient(NAME, input, options.target).map_or_else(
        |report| report,
        |source| source.report(&source.module().validate(options).unwrap_or_else(|errors| errors)),
    ))
}

/// The words of a module after the levels and passes with these flags.
#[wasm_bindgen]
pub fn optimize(input: &[u8], flags: Vec<String>, options: &str) -> Result<Vec<u32>> {
    let mut settings = Settings::parse(options)?;
    let preserve = Preserve {
        bindings: settings.take_switch("preserveBindings")?,
        interface: settings.take_switch("preserveInterface")?,
        spec_constants: settings.take_switch("preserveSpecConstants")?,
    };
    let validates = !settings.take_switch("skipValidation")?;
    let mut optimizer = Optimizer::new(validator_options(settings)?);
    optimizer.preserve = preserve;
    optimizer.validates_input = validates;
    optimizer.validates_result = validates;
    for flag in flags {
        let step = Step::all().iter().find(|step| step.flag() == flag);
        optimizer.steps.push(step.ok_or_else(|| Failure::Call(format!("there is no pass {flag:?}")))?.clone());
    }
    let source = Source::load(NAME, input, optimizer.validation.target)?;
    optimizer.run(source.module()).map_err(|error| match error {
        opt::Error::Input(errors) => source.report(&errors).into(),
        opt::Error::Result { diagnostics, .. } => Report::of_diagnostics("the result", &diagnostics).into(),
        error => Failure::Call(error.to_string()),
    })
}

/// The words of an assembly text.
#[wasm_bindgen]
pub fn assemble(text: &[u8], options: &str) -> Result<Vec<u32>> {
    let mut settings = Settings::parse(options)?;
    let mut options = AssembleOptions { target: settings.take_target()?, ..Default::default() };
    settings.apply([("preserveNumericIds", &mut options.preserve_numeric_ids)])?;
    Ok(text::assemble(text, &options).map_err(|errors| Report::of_text(NAME, text, &errors))?)
}

/// The words of the module that [`validate`] checks for the same target.
#[wasm_bindgen]
pub fn to_words(input: &[u8], options: &str) -> Result<Vec<u32>> {
    let mut settings = Settings::parse(options)?;
    let target = settings.take_target()?.unwrap_or_default();
    settings.apply([])?;
    Ok(Source::load_lenient(NAME, input, target)?.module().words().to_vec())
}

/// The text of a module.
#[wasm_bindgen]
pub fn disassemble(input: &[u8], options: &str) -> Result<String> {
    let (mut lenient, settings) = (false, Settings::parse(options)?);
    let mut options = DisassembleOptions::default();
    settings.apply([
        ("comments", &mut options.comments),
        ("friendlyNames", &mut options.friendly_names),
        ("header", &mut options.header),
        ("indent", &mut options.indent),
        ("lenient", &mut lenient),
        ("nestedIndent", &mut options.nested_indent),
        ("offsets", &mut options.offsets),
        ("reorderBlocks", &mut options.reorder_blocks),
    ])?;
    let source = if lenient { Source::load_lenient(NAME, input, Target::default())? } else { load(input)? };
    js_string(text::disassemble(source.module(), &options))
}

/// The reflection of a module, as JSON.
#[wasm_bindgen]
pub fn reflect(input: &[u8]) -> Result<String> {
    let source = load(input)?;
    let reflection = source.module().reflect().map_err(|errors| source.report(&errors))?;
    js_string(serde_json::to_vec(&reflection.as_json()).map_err(|error| Failure::Call(error.to_string()))?)
}

/// How the assembly, or the disassembly of a binary, spells an id.
#[wasm_bindgen]
pub fn id_name(input: &[u8], id: u32) -> Result<String> {
    Ok(load(input)?.with_names(&Id(id).to_string()))
}

/// How each function, and each id that is defined outside the functions, is spelled, as a JSON object by number.
#[wasm_bindgen]
pub fn global_names(input: &[u8]) -> Result<String> {
    let source = load(input)?;
    let module = source.module();
    let globals = module.instructions().filter(|inst| module.function_containing(inst.index()).is_none());
    let ids = globals.filter_map(Inst::result).chain(module.functions().iter().map(|function| function.id));
    js_string(Value::from_iter(ids.map(|id| (id.0.to_string(), source.with_names(&id.to_string())))).to_string())
}

/// The name of each function, how many blocks it has and whether an entry point starts in it, as JSON.
#[wasm_bindgen]
pub fn functions(input: &[u8]) -> Result<String> {
    let source = load(input)?;
    let entries: BTreeSet<Id> = source.module().entry_points().iter().map(|entry| entry.function).collect();
    let described = source.module().functions().iter().map(|function| {
        let name = source.with_names(&function.id.to_string());
        json!({"name": name, "blocks": function.blocks.len(), "entryPoint": entries.contains(&function.id)})
    });
    Ok(Value::from_iter(described).to_string())
}

/// The control flow of the function at `index`, as Graphviz DOT or as SVG.
#[wasm_bindgen]
pub fn control_flow(input: &[u8], index: usize, options: &str) -> Result<String> {
    let (mut outline, mut svg) = (false, false);
    Settings::parse(options)?.apply([("outline", &mut outline), ("svg", &mut svg)])?;
    let (source, named) = (load(input)?, is_assembly(input).then(|| with_debug_names(input)));
    let source = named.as_deref().and_then(|text| load(text).ok()).unwrap_or(source);
    let functions = source.module().functions();
    let function = functions
        .get(index)
        .ok_or_else(|| Failure::Call(format!("there is no function {index}: the module has {}", functions.len())))?;
    let picture = Picture::control_flow(source.module(), function);
    let picture = if outline { picture.outline() } else { picture };
    js_string(if svg { picture.svg() } else { picture.dot() })
}

/// `text` after an `OpName` for each of its results, so that a picture spells ids as the text does.
fn with_debug_names(text: &[u8]) -> Vec<u8> {
    let mut tokens = text::tokenize(text).peekable();
    let body = &text[tokens.peek().map_or(0, |(_, span)| span.start)..];
    let results = tokens.filter(|(kind, _)| *kind == TokenKind::Result).map(|(_, span)| &text[span]);
    let names = results.flat_map(|id| [b"OpName ", id, b" \"", &id[1..], b"\"\n"]);
    names.chain([body]).collect::<Vec<_>>().concat()
}

/// The start, the end and the kind of each token of an assembly text, in UTF-16 units.
#[wasm_bindgen]
pub fn tokenize(text: &[u8]) -> Vec<u32> {
    let units = listing::Utf16::new(text);
    let tokens = text::tokenize(text).map(|(kind, span)| [units.at(span.start), units.at(span.end), kind as u32]);
    tokens.collect::<Vec<_>>().into_flattened()
}

fn load(input: &[u8]) -> Result<Source<'_>> {
    Ok(Source::load(NAME, input, Target::default())?)
}
