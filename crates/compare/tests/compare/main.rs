//! Pairs of small shaders that differ in one known way.

use spirvkit_compare::{Difference, Mismatch, Obstacle, Options, Verdict, compare};
use spirvkit_core::Module;
use spirvkit_exec::Slot;

const TYPES: &str = "%void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32  %vec2 = OpTypeVector %float 2  %vec4 = OpTypeVector %float 4
    %0u = OpConstant %uint 0  %1u = OpConstant %uint 1  %2u = OpConstant %uint 2
    %0f = OpConstant %float 0  %1f = OpConstant %float 1  %3f = OpConstant %float 3";

fn module(text: &str) -> Module<'static> {
    Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap()).unwrap()
}

/// A compute shader that has loaded `%n` and `%x` from `data.items[1]`, whose members are at `%to_n` and `%to_x`.
fn compute(body: &str) -> Module<'static> {
    module(&format!(
        r#"OpCapability Shader  OpExtension "SPV_KHR_non_semantic_info"
        %printf = OpExtInstImport "NonSemantic.DebugPrintf"  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %data %other  OpExecutionMode %main LocalSize 1 1 1
        %text = OpString "%u"
        OpName %data "data"  OpMemberName %block 0 "items"  OpMemberName %item 0 "n"  OpMemberName %item 1 "xy"
        OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0  OpDecorate %items ArrayStride 16
        OpMemberDecorate %item 0 Offset 0  OpMemberDecorate %item 1 Offset 8  OpDecorate %flag SpecId 3
        OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
        OpDecorate %other DescriptorSet 0  OpDecorate %other Binding 1
        {TYPES}  %flag = OpSpecConstantTrue %bool
        %item = OpTypeStruct %uint %vec2  %items = OpTypeRuntimeArray %item  %block = OpTypeStruct %items
        %to_block = OpTypePointer StorageBuffer %block  %to_uint = OpTypePointer StorageBuffer %uint
        %to_float = OpTypePointer StorageBuffer %float
        %data = OpVariable %to_block StorageBuffer  %other = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %fn  %start = OpLabel
        %to_n = OpAccessChain %to_uint %data %0u %1u %0u  %to_x = OpAccessChain %to_float %data %0u %1u %1u %1u
        %n = OpLoad %uint %to_n  %x = OpLoad %float %to_x
        {body}  OpReturn  OpFunctionEnd"#
    ))
}

/// A fragment shader that samples at its input and writes `%result`. It leaves its second output undefined.
fn fragment(body: &str) -> Module<'static> {
    module(&format!(
        r#"OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %uv %colour %unset %texture  OpExecutionMode %main OriginUpperLeft
        OpName %colour "colour"  OpDecorate %uv Location 0  OpDecorate %colour Location 0  OpDecorate %unset Location 1
        OpDecorate %texture DescriptorSet 0  OpDecorate %texture Binding 0
        {TYPES}  %image = OpTypeImage %float 2D 0 0 0 1 Unknown  %sampled = OpTypeSampledImage %image
        %to_texture = OpTypePointer UniformConstant %sampled  %texture = OpVariable %to_texture UniformConstant
        %in = OpTypePointer Input %vec2  %uv = OpVariable %in Input
        %out = OpTypePointer Output %vec4  %colour = OpVariable %out Output  %unset = OpVariable %out Output
        %main = OpFunction %void None %fn  %start = OpLabel
        %t = OpLoad %sampled %texture  %at = OpLoad %vec2 %uv  %texel = OpImageSampleImplicitLod %vec4 %t %at
        {body}  OpStore %colour %result  OpReturn  OpFunctionEnd"#
    ))
}

#[track_caller]
fn difference(first: &Module<'_>, second: &Module<'_>, options: &Options) -> Difference {
    match compare(first, second, options) {
        Verdict::Different(difference) => *difference,
        other => panic!("{other}"),
    }
}

#[track_caller]
fn assert_same(first: &Module<'_>, second: &Module<'_>, options: &Options) {
    match compare(first, second, options) {
        Verdict::Same(agreement) => assert!(agreement.runs == 8 && agreement.runs_with_results > 0, "{agreement}"),
        other => panic!("{other}"),
    }
}

#[test]
fn a_correct_rewrite_is_the_same() {
    let product = compute("%r = OpIMul %uint %n %2u  OpStore %to_n %r");
    assert_same(&product, &compute("%r = OpShiftLeftLogical %uint %n %1u  OpStore %to_n %r"), &Options::default());
}

#[test]
fn a_difference_names_its_member_and_repeats_with_its_seed() {
    let (first, second) = (compute("OpStore %to_x %1f"), compute("OpStore %to_x %3f"));
    let mut options = Options::default();
    options.seed = 5;
    let found = difference(&first, &second, &options);
    let expected = "`data.items[1].xy[1]` (binding 0.0) is 1 in the first module and 3 in the second";
    assert_eq!(found.mismatch.to_string().replace(".0 ", " "), expected);
    (options.seed, options.runs) = (found.seed, 1);
    assert_eq!(difference(&first, &second, &options).to_string(), found.to_string());
}

#[test]
fn special_floats_show_unsafe_algebra_and_a_tolerance_hides_rounding() {
    let mut options = Options::default();
    options.runs = 400;
    let (cancelled, zero) = (compute("%r = OpFSub %float %x %x  OpStore %to_x %r"), compute("OpStore %to_x %0f"));
    difference(&cancelled, &zero, &options);
    options.special_floats = false;
    assert!(matches!(compare(&cancelled, &zero, &options), Verdict::Same(_)));

    let quotient = compute("%r = OpFDiv %float %x %3f  OpStore %to_x %r");
    let product = compute("%third = OpFDiv %float %1f %3f  %r = OpFMul %float %x %third  OpStore %to_x %r");
    difference(&quotient, &product, &options);
    options.tolerance = 1e-6;
    assert!(matches!(compare(&quotient, &product, &options), Verdict::Same(_)));
}

#[test]
fn any_nan_equals_any_other() {
    let nan = "%nan = OpFDiv %float %0f %0f";
    let negated = compute(&format!("{nan}  %r = OpFNegate %float %nan  OpStore %to_x %r"));
    assert_same(&compute(&format!("{nan}  OpStore %to_x %nan")), &negated, &Options::default());
}

#[test]
fn specialisation_constants_vary_unless_they_were_frozen() {
    let (chosen, frozen) =
        (compute("%r = OpSelect %float %flag %1f %3f  OpStore %to_x %r"), compute("OpStore %to_x %1f"));
    let mut options = Options::default();
    difference(&chosen, &frozen, &options);
    options.vary_constants = false;
    assert_same(&chosen, &frozen, &options);
}

#[test]
fn a_fault_counts_only_in_the_second_module() {
    let (sound, faulty) = (compute("OpStore %to_n %n"), compute("%r = OpUDiv %uint %n %0u  OpStore %to_n %r"));
    assert!(matches!(difference(&sound, &faulty, &Options::default()).mismatch, Mismatch::Fails(_)));
    let Verdict::NotRun(reasons) = compare(&faulty, &sound, &Options::default()) else { panic!() };
    assert!(matches!(reasons.skipped[0].obstacle, Obstacle::Faults(_)));
}

#[test]
fn either_module_may_use_a_resource_that_the_other_does_not() {
    let chain = "OpStore %to_x %1f  %p = OpAccessChain %to_uint %other %0u %0u %0u";
    let (plain, reading) = (compute("OpStore %to_x %1f"), compute(&format!("{chain}  %unused = OpLoad %uint %p")));
    assert_same(&plain, &reading, &Options::default());
    assert_same(&reading, &plain, &Options::default());
    let writing = compute(&format!("{chain}  OpStore %p %2u"));
    for found in [difference(&plain, &writing, &Options::default()), difference(&writing, &plain, &Options::default())]
    {
        assert!(matches!(found.mismatch, Mismatch::Value { slot, .. } if slot == Slot::from((0, 1))), "{found}");
    }
}

#[test]
fn messages_are_results() {
    let (printing, silent) = (compute("%r = OpExtInst %void %printf 1 %text %2u"), compute(""));
    assert!(difference(&printing, &silent, &Options::default()).to_string().contains("only the first module prints"));
}

#[test]
fn a_draw_is_compared_by_the_outputs_that_it_defines() {
    let plain = fragment("%result = OpCopyObject %vec4 %texel");
    assert_same(&plain, &fragment("%result = OpVectorShuffle %vec4 %texel %texel 0 5 2 7"), &Options::default());
    let found =
        difference(&plain, &fragment("%result = OpVectorShuffle %vec4 %texel %texel 0 1 3 3"), &Options::default());
    assert!(found.to_string().contains("`colour[2] of invocation (0, 0)` (output 0)"), "{found}");
    assert!(matches!(difference(&plain, &compute(""), &Options::default()).mismatch, Mismatch::NoEntryPoint));
}

#[test]
fn the_defined_components_of_an_output_are_compared() {
    let shuffled = |components| fragment(&format!("%result = OpVectorShuffle %vec4 %texel %texel {components}"));
    assert_same(&shuffled("0 1 2 0xffffffff"), &shuffled("0 1 2 3"), &Options::default());
    difference(&shuffled("0 1 2 0xffffffff"), &shuffled("0 1 1 3"), &Options::default());
}

#[test]
fn workgroups_take_their_tickets_in_the_same_order_however_the_shader_is_written() {
    // An atomic whose result is used in a loop looks as if it waited for another workgroup.
    let with_loop = |use_of_result: &str| {
        compute(&format!(
            "%to_count = OpAccessChain %to_uint %other %0u %0u %0u  %to_sum = OpAccessChain %to_uint %other %0u %1u %0u
                OpBranch %loop  %loop = OpLabel
                %first = OpAtomicIAdd %uint %to_count %1u %0u %0u  {use_of_result}
                %never = OpIEqual %bool %0u %1u  OpLoopMerge %end %loop None  OpBranchConditional %never %loop %end
                %end = OpLabel
                %second = OpAtomicIAdd %uint %to_count %1u %0u %1u  %third = OpAtomicIAdd %uint %to_count %1u %0u %2u
                %sum = OpAtomicIAdd %uint %to_sum %1u %0u %second"
        ))
    };
    assert_same(&with_loop("%copy = OpIAdd %uint %first %1u"), &with_loop(""), &Options::default());
}
