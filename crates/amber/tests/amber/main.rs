//! Tests of `spirvkit-amber` through its public interface. No script here needs glslang.

mod commands;
mod expectations;
mod syntax;

use spirvkit_amber::{TestOptions, TestRun, Verdict, run_text};

/// A shader that doubles each word of binding 0, and a pipeline that runs it on `words`. It ends on line 35.
const DOUBLE: &str = r#"SHADER compute double SPIRV-ASM TARGET_ENV vulkan1.1
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %array ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %words DescriptorSet 0
OpDecorate %words Binding 0
%void = OpTypeVoid %action = OpTypeFunction %void
%uint = OpTypeInt 32 0 %uvec3 = OpTypeVector %uint 3 %zero = OpConstant %uint 0
%array = OpTypeRuntimeArray %uint %Block = OpTypeStruct %array
%to_block = OpTypePointer StorageBuffer %Block %to_word = OpTypePointer StorageBuffer %uint
%to_id = OpTypePointer Input %uvec3
%id = OpVariable %to_id Input
%words = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %action
%start = OpLabel
%ids = OpLoad %uvec3 %id
%x = OpCompositeExtract %uint %ids 0
%word = OpAccessChain %to_word %words %zero %x
%old = OpLoad %uint %word
%new = OpIAdd %uint %old %old
OpStore %word %new
OpReturn
OpFunctionEnd
END
BUFFER words DATA_TYPE uint32 DATA 1 2 3 END
PIPELINE compute doubling
  ATTACH double
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
"#;

/// A pipeline that draws red on `picture`, which has four by two pixels.
const RED: &str = r#"SHADER vertex through PASSTHROUGH
SHADER fragment red SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %colour
OpExecutionMode %main OriginUpperLeft
OpDecorate %colour Location 0
%void = OpTypeVoid %action = OpTypeFunction %void
%float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4 %to_colour = OpTypePointer Output %vec4
%off = OpConstant %float 0 %on = OpConstant %float 1 %red = OpConstantComposite %vec4 %on %off %off %on
%colour = OpVariable %to_colour Output
%main = OpFunction %void None %action
%start = OpLabel
OpStore %colour %red
OpReturn
OpFunctionEnd
END
BUFFER picture FORMAT B8G8R8A8_UNORM
PIPELINE graphics drawing
  ATTACH through
  ATTACH red
  FRAMEBUFFER_SIZE 4 2
  BIND BUFFER picture AS color LOCATION 0
END
"#;

fn run_with(body: &str, options: &TestOptions) -> TestRun {
    run_text("test.amber", format!("#!amber\n{body}").as_bytes(), options)
}

fn run(body: &str) -> TestRun {
    run_with(body, &TestOptions::default())
}

#[track_caller]
fn assert_passes(body: &str) {
    let run = run(body);
    assert_eq!(run.verdict, Verdict::Passed, "{}", run.report);
}

/// Asserts that the first finding breaks `rule`, and that the report has each of `words`.
#[track_caller]
fn assert_breaks(run: &TestRun, rule: &str, words: &[&str]) {
    let text = run.report.to_string();
    assert_ne!(run.verdict, Verdict::Passed, "{text}");
    assert_eq!(run.report.findings[0].rule.name, rule, "{text}");
    words.iter().for_each(|word| assert!(text.contains(word), "no `{word}` in:\n{text}"));
}
