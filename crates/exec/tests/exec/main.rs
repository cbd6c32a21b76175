//! Tests of `spirvkit-exec` through its public interface.

mod arithmetic;
mod cooperative;
mod draws;
mod faults;
mod float_controls;
mod flow;
mod images;
mod limits;
mod memory;
mod messages;
#[cfg(feature = "json")]
mod named;
mod ordering;
mod rays;
mod reports;
mod shortcuts;
mod subgroups;
mod traces;

use spirvkit_core::Module;
use spirvkit_exec::{Bindings, Error, Execute, Options, Program};
use spirvkit_text::{AssembleOptions, assemble};
use std::collections::BTreeSet;

/// A compute shader in assembly, with the usual declarations around it.
///
/// `%data` is an array of words at binding 0.0, and `%tile` one of 64 in workgroup memory. `%i` is the global id,
/// `%own` points to `data[i]` and `%x` is its value. A constant such as `%u7` is declared by being used. Statements may
/// be separated by `;`.
#[derive(Clone, Default)]
struct Shader<'a> {
    size: u32,
    capabilities: &'a str,
    strings: &'a str,
    annotations: &'a str,
    globals: &'a str,
    variables: &'a str,
    body: &'a str,
}

impl<'a> Shader<'a> {
    fn new(size: u32, body: &'a str) -> Self {
        Self { size, body, ..Self::default() }
    }

    fn module(&self) -> Module<'static> {
        let Self { size, capabilities, strings, annotations, globals, variables, body } = self;
        let used = format!("%u0 %u64 {globals} {variables} {body}").replace(';', " ");
        let numbers: BTreeSet<u32> =
            used.split_whitespace().filter_map(|it| it.strip_prefix("%u")?.parse().ok()).collect();
        let constants: String =
            numbers.iter().map(|number| format!("%u{number} = OpConstant %uint {number};")).collect();
        let has_addresses = capabilities.contains("PhysicalStorageBufferAddresses");
        let addressing = if has_addresses { "PhysicalStorageBuffer64" } else { "Logical" };
        let model = if capabilities.contains("VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
        // Before 1.4 an entry point need not list the globals that it uses.
        let (target, listed) = if body.contains("OpPtrDiff") { ("spv1.4", "%data") } else { ("spv1.3", "") };
        let text = format!(
            r#"OpCapability Shader; {capabilities}; %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel {addressing} {model}; OpEntryPoint GLCompute %main "main" %ids {listed}
            OpExecutionMode %main LocalSize {size} 1 1
            {strings}; OpName %data "data"; OpName %tile "tile"; {annotations}
            OpDecorate %ids BuiltIn GlobalInvocationId; OpDecorate %words ArrayStride 4
            OpDecorate %Data Block; OpMemberDecorate %Data 0 Offset 0
            OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 0
            %void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool; %float = OpTypeFloat 32
            %uint = OpTypeInt 32 0; %uint3 = OpTypeVector %uint 3; %uint4 = OpTypeVector %uint 4; {constants}
            %words = OpTypeRuntimeArray %uint; %Data = OpTypeStruct %words; %Tile = OpTypeArray %uint %u64
            %in_buffer = OpTypePointer StorageBuffer %uint; %in_tile = OpTypePointer Workgroup %uint
            %local = OpTypePointer Function %uint; %to_ids = OpTypePointer Input %uint3; %ids = OpVariable %to_ids Input
            %to_data = OpTypePointer StorageBuffer %Data; %data = OpVariable %to_data StorageBuffer
            %to_tile = OpTypePointer Workgroup %Tile; %tile = OpVariable %to_tile Workgroup; {globals}
            %main = OpFunction %void None %action; %start = OpLabel; {variables}
            %id = OpLoad %uint3 %ids; %i = OpCompositeExtract %uint %id 0
            %own = OpAccessChain %in_buffer %data %u0 %i; {load}
            {body}; OpReturn; OpFunctionEnd"#,
            load = if used.split_whitespace().any(|word| word == "%x") { "%x = OpLoad %uint %own" } else { "" },
        );
        let options = AssembleOptions { target: Some(target.parse().unwrap()), ..AssembleOptions::default() };
        Module::from_words(assemble(text.replace(';', "\n").as_bytes(), &options).unwrap()).unwrap()
    }

    fn prepare(&self, options: &Options) -> Result<Program, Error> {
        self.module().prepare(options)
    }

    /// What `groups` workgroups make of `data`.
    fn run_with(&self, options: &Options, groups: u32, mut data: Vec<u32>) -> Result<Vec<u32>, Error> {
        self.prepare(options)?.dispatch([groups, 1, 1], &mut Bindings::new().write((0, 0), &mut data))?;
        Ok(data)
    }

    /// As `run_with`, in checked mode and on one and three threads without it, which must all agree.
    #[track_caller]
    fn run(&self, groups: u32, data: Vec<u32>) -> Vec<u32> {
        let checked = self.run_with(&Options::default(), groups, data.clone()).unwrap();
        for threads in [1, 3] {
            let mut options = Options::fast();
            options.threads = threads.try_into().ok();
            assert_eq!(self.run_with(&options, groups, data.clone()).unwrap(), checked, "on {threads} threads");
        }
        checked
    }
}

/// Asserts that `outcome` is a breach of `rule` whose message has each of `words`.
#[track_caller]
fn assert_breaks<T: std::fmt::Debug>(outcome: Result<T, Error>, rule: &str, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.diagnostics().map(|all| all[0].rule.name), Some(rule), "{error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "no `{word}` in: {error}"));
}

/// `body`, for the invocations that pass `test`.
fn only(test: &str, body: &str) -> String {
    let label = format!("%l{}", test.replace(['%', ' '], ""));
    format!(
        "{label}c = {test}; OpSelectionMerge {label}e None; OpBranchConditional {label}c {label}t {label}e
        {label}t = OpLabel; {body}; OpBranch {label}e; {label}e = OpLabel;"
    )
}

/// One of the compiled shaders beside these tests.
fn compiled(name: &str, options: &Options) -> Result<Program, Error> {
    let bytes = std::fs::read(format!("{}/tests/shaders/{name}.spv", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Module::parse(&bytes).unwrap().prepare(options)
}

/// A seeded source of numbers.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.word() % bound
    }

    fn words(&mut self, count: u32) -> Vec<u32> {
        (0..count).map(|_| self.word()).collect()
    }
}
