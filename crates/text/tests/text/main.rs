//! The assembler and disassembler through their public interface. Expected words and texts are those of SPIRV-Tools.

mod assembly;
mod constants;
mod disassembly;
mod errors;
mod hex;
mod numbers;
mod pieces;
mod round_trips;
mod snippets;
mod tokens;

use spirvkit_core::Module;
use spirvkit_text::{AssembleOptions, DisassembleOptions, TextErrors, assemble, disassemble};

fn try_words(text: impl AsRef<[u8]>) -> Result<Vec<u32>, TextErrors> {
    assemble(text, &AssembleOptions::default())
}

#[track_caller]
fn words(text: impl AsRef<[u8]>) -> Vec<u32> {
    try_words(text).unwrap()
}

/// The words after the header.
#[track_caller]
fn body(text: impl AsRef<[u8]>) -> Vec<u32> {
    words(text).split_off(5)
}

#[track_caller]
fn module(text: impl AsRef<[u8]>) -> Module<'static> {
    Module::from_words_lenient(words(text)).unwrap()
}

fn bare() -> DisassembleOptions {
    DisassembleOptions { header: false, indent: false, ..Default::default() }
}

#[track_caller]
fn reprint(text: &str, options: DisassembleOptions) -> String {
    String::from_utf8(disassemble(&module(text), &options)).unwrap()
}

const SHADER: &str = r#"; A loop around a selection.
               OpCapability Shader
       %glsl = OpExtInstImport "GLSL.std.450"
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main"
               OpName %main "main"
               OpDecorate %limit SpecId 3
       %void = OpTypeVoid
     %action = OpTypeFunction %void
       %bool = OpTypeBool
       %long = OpTypeInt 64 1
      %limit = OpSpecConstant %long -5000000000
     %beyond = OpSpecConstantOp %bool SLessThan %limit %limit
       %main = OpFunction %void Inline|Pure %action
      %entry = OpLabel
               OpBranch %loop
       %done = OpLabel
               OpReturn
       %loop = OpLabel
               OpLoopMerge %done %again DependencyLength|MinIterations 4 2
               OpBranchConditional %beyond %choose %done
      %again = OpLabel
               OpBranch %loop
     %choose = OpLabel
       %size = OpExtInst %long %glsl SAbs %limit
               OpSelectionMerge %join None
               OpSwitch %size %join -1 %case
       %case = OpLabel
               OpBranch %join
       %join = OpLabel
               OpBranch %again
               OpFunctionEnd
"#;
