//! Vertex and fragment shaders.

use crate::assert_breaks;
use spirvkit_core::Module;
use spirvkit_core::grammar::BuiltIn;
use spirvkit_exec::{Bindings, Error, Execute, Image, Options, Program, Sampler, Slot, TexelFormat};
use spirvkit_text::{AssembleOptions, assemble};

fn prepare(text: &str, options: &Options) -> Program {
    let assembly = AssembleOptions { target: Some("spv1.3".parse().unwrap()), ..AssembleOptions::default() };
    Module::from_words(assemble(text.replace(';', "\n"), &assembly).unwrap()).unwrap().prepare(options).unwrap()
}

/// A fragment shader. `%x` and `%y` are the centre of its pixel, and `%left` is whether it is in the first column.
fn fragment(body: &str, options: &Options) -> Program {
    let text = format!(
        r#"OpCapability Shader; OpCapability DerivativeControl; OpCapability DemoteToHelperInvocation
        OpCapability InterpolationFunction; OpCapability ImageQuery; OpCapability InputAttachment
        OpExtension "SPV_EXT_demote_to_helper_invocation"; %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450; OpEntryPoint Fragment %main "main" %coord %in %out %depth
        OpExecutionMode %main OriginUpperLeft; OpExecutionMode %main DepthReplacing; OpName %out "out"; OpName %in "in"
        OpDecorate %coord BuiltIn FragCoord; OpDecorate %depth BuiltIn FragDepth
        OpDecorate %in Location 0; OpDecorate %out Location 0
        OpDecorate %Count Block; OpMemberDecorate %Count 0 Offset 0
        OpDecorate %count DescriptorSet 0; OpDecorate %count Binding 0
        OpDecorate %texture DescriptorSet 0; OpDecorate %texture Binding 1
        OpDecorate %behind DescriptorSet 0; OpDecorate %behind Binding 2; OpDecorate %behind InputAttachmentIndex 0
        %void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32; %float2 = OpTypeVector %float 2; %float4 = OpTypeVector %float 4
        %uint2 = OpTypeVector %uint 2; %here = OpConstantNull %uint2
        %u0 = OpConstant %uint 0; %u1 = OpConstant %uint 1; %one = OpConstant %float 1; %half = OpConstant %float 0.5
        %in4 = OpTypePointer Input %float4; %in1 = OpTypePointer Input %float; %out1 = OpTypePointer Output %float
        %coord = OpVariable %in4 Input; %in = OpVariable %in1 Input
        %out = OpVariable %out1 Output; %depth = OpVariable %out1 Output
        %Count = OpTypeStruct %uint; %to_count = OpTypePointer StorageBuffer %Count
        %to_uint = OpTypePointer StorageBuffer %uint; %count = OpVariable %to_count StorageBuffer
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown; %Texture = OpTypeSampledImage %Image
        %to_texture = OpTypePointer UniformConstant %Texture; %texture = OpVariable %to_texture UniformConstant
        %Behind = OpTypeImage %float SubpassData 0 0 0 2 Unknown; %to_behind = OpTypePointer UniformConstant %Behind
        %behind = OpVariable %to_behind UniformConstant
        %main = OpFunction %void None %action; %start = OpLabel; %xyzw = OpLoad %float4 %coord
        %x = OpCompositeExtract %float %xyzw 0; %y = OpCompositeExtract %float %xyzw 1
        %left = OpFOrdLessThan %bool %x %one; {body}; OpReturn; OpFunctionEnd"#
    );
    prepare(&text, options)
}

/// The three by two pixels that `body` leaves as `%r`, where those that it does not write are -1.
fn draw_with(body: &str, options: &Options, bindings: Bindings<'_>) -> Result<[f32; 6], Error> {
    let mut out = [-1.0; 6];
    let program = fragment(&format!("{body}; OpStore %out %r"), options);
    program.draw([3, 2], &mut bindings.write(Slot::Output(0), &mut out)).map(|()| out)
}

/// As `draw_with`, in both modes, which must agree.
#[track_caller]
fn draw<'a>(body: &str, bindings: impl Fn() -> Bindings<'a>) -> [f32; 6] {
    let checked = draw_with(body, &Options::default(), bindings()).unwrap();
    assert_eq!(draw_with(body, &Options::fast(), bindings()).unwrap(), checked);
    checked
}

/// `%r` is the red of `%texture` at `%x` times `%in`, with the instruction's further `operands`.
fn sample(operands: &str) -> String {
    format!(
        "%scale = OpLoad %float %in; %s = OpFMul %float %x %scale; %st = OpCompositeConstruct %float2 %s %half
        %t = OpLoad %Texture %texture; %texel = OpImageSampleImplicitLod %float4 %t %st {operands}
        %r = OpCompositeExtract %float %texel 0"
    )
}

/// A row whose levels each hold their own number.
fn numbered_levels(scale: &[f32], levels: u32) -> Bindings<'_> {
    let mut image = Image::new(TexelFormat::R32Float, [4, 1, 1]);
    image.levels = levels;
    let bindings = Bindings::new().read_image((0, 1), image, &[0f32, 0.0, 0.0, 0.0, 1.0, 1.0, 2.0]);
    bindings.sampler((0, 1), Sampler::LINEAR).read(Slot::Input(0), scale)
}

const IF_LEFT: &str = "OpSelectionMerge %after None; OpBranchConditional %left %then %after; %then = OpLabel";

#[test]
fn every_pixel_of_any_size_gets_its_own_coordinates() {
    let body = "%r = OpExtInst %float %glsl Fma %y %y %x; OpStore %out %r; OpStore %depth %y";
    for (size, subgroup_size) in [([1, 1], 4), ([0, 3], 8), ([1, 9], 32), ([67, 41], 128), ([130, 30], 4)] {
        for mut options in [Options::default(), Options::fast()] {
            (options.subgroup_size, options.threads) = (subgroup_size, 3.try_into().ok());
            let centres = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (x as f32 + 0.5, y as f32 + 0.5)));
            let expected: (Vec<_>, Vec<_>) = centres.map(|(x, y)| (y * y + x, y)).unzip();
            let (mut out, mut depth) = (vec![0f32; expected.0.len()], vec![0f32; expected.0.len()]);
            let bindings = Bindings::new().write(Slot::BuiltInOutput(BuiltIn::FragDepth), &mut depth);
            fragment(body, &options).draw(size, &mut bindings.write(Slot::Output(0), &mut out)).unwrap();
            assert_eq!((out, depth), expected);
        }
    }
}

#[test]
fn derivatives_span_quads_with_helpers_beyond_the_edge() {
    let of = |op| draw(&format!("%xy = OpFMul %float %x %y; %r = {op} %float %xy"), Bindings::new);
    assert_eq!(of("OpDPdxFine"), [0.5, 0.5, 0.5, 1.5, 1.5, 1.5]);
    assert_eq!(of("OpDPdxCoarse"), [0.5; 6]);
    assert_eq!(of("OpDPdy"), [0.5, 1.5, 2.5, 0.5, 1.5, 2.5]);
    assert_eq!(of("OpFwidthCoarse"), [1.0, 1.0, 3.0, 1.0, 1.0, 3.0]);
    let row = || Bindings::new().read(Slot::Input(0), &[1f32, 3.0, 8.0]);
    assert_eq!(draw("%v = OpLoad %float %in; %r = OpDPdx %float %v", row), [2.0, 2.0, 5.0, 2.0, 2.0, 5.0]);
    let moved =
        "%by = OpCompositeConstruct %float2 %half %half; %r = OpExtInst %float %glsl InterpolateAtOffset %in %by";
    assert_eq!(draw(moved, row)[..3], [2.0, 4.0, 10.5]);
}

#[test]
fn the_level_of_detail_follows_the_derivatives() {
    for (scale, operands, level) in
        [(0.125, "", 0.0), (0.5, "", 1.0), (0.5f32.sqrt(), "", 1.5), (0.25, "Bias %half", 0.5), (8.0, "", 2.0)]
    {
        let scale = [scale];
        let reds = draw(&sample(operands), || numbered_levels(&scale, 3));
        assert!(reds.iter().all(|red| (red - level).abs() < 1e-5), "{reds:?} for {level}");
    }
    let query = sample("").replace("OpImageSampleImplicitLod %float4", "OpImageQueryLod %float2");
    assert_eq!(draw(&query, || numbered_levels(&[4.0], 3)), [2.0; 6]);
    assert_eq!(draw(&query.replace("%texel 0", "%texel 1"), || numbered_levels(&[4.0], 3)), [4.0; 6]);
}

#[test]
fn absurd_coordinates_give_some_texel_on_a_small_stack() {
    use spirvkit_exec::AddressMode::*;
    let job = || {
        for mode in [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge] {
            let mut sampler = Sampler::LINEAR;
            sampler.address = [mode; 3];
            let scales = [f32::NAN, f32::INFINITY, f32::MIN, 3e9, -3e9, 1e-40];
            let reds = draw(&sample(""), || numbered_levels(&scales, 3).sampler((0, 1), sampler));
            assert!(reds.iter().all(|red| (0.0..=2.0).contains(red)), "{reds:?} with {mode:?}");
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(job).unwrap().join().unwrap();
}

#[test]
fn a_killed_fragment_writes_nothing_and_breaks_its_quad() {
    let kill = format!("{IF_LEFT}; OpKill; %after = OpLabel");
    assert_eq!(draw(&format!("{kill}; %r = OpDPdy %float %y"), Bindings::new), [-1.0, 1.0, 1.0, -1.0, 1.0, 1.0]);
    let body = format!("{kill}; {}", sample(""));
    let outcome = draw_with(&body, &Options::default(), numbered_levels(&[0.5], 3));
    assert_breaks(outcome, "run.undefined-value", &["pixel (1, 0)", "\"out\"", "neighbour in its quad"]);
    // With one level, the derivatives cannot matter.
    assert_eq!(draw(&body, || numbered_levels(&[0.5], 1)), [-1.0, 0.0, 0.0, -1.0, 0.0, 0.0]);
}

#[test]
fn a_demoted_fragment_helps_its_quad_but_has_no_effect() {
    let demote = format!(
        "%p = OpAccessChain %to_uint %count %u0; {IF_LEFT}; OpDemoteToHelperInvocation; OpStore %p %u0
        OpBranch %after; %after = OpLabel; %old = OpAtomicIAdd %uint %p %u1 %u0 %u1
        %helps = OpIsHelperInvocationEXT %bool; %v = OpSelect %float %helps %half %one; %r = OpDPdx %float %v"
    );
    for options in [Options::default(), Options::fast()] {
        let mut count = [10u32];
        let out = draw_with(&demote, &options, Bindings::new().write((0, 0), &mut count)).unwrap();
        assert_eq!((out, count), ([-1.0, 0.5, -0.5, -1.0, 0.5, -0.5], [14]));
    }
}

#[test]
fn an_input_attachment_is_read_at_the_pixel_even_by_helpers() {
    let body = "%a = OpLoad %Behind %behind; %texel = OpImageRead %float4 %a %here
        %v = OpCompositeExtract %float %texel 0; %slope = OpDPdx %float %x; %r = OpFMul %float %v %slope";
    let texels = [1f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let image = Image::new(TexelFormat::R32Float, [3, 2, 1]);
    assert_eq!(draw(body, || Bindings::new().read_image((0, 2), image, &texels)), texels);
}

#[test]
fn an_output_must_be_written_only_if_it_is_bound() {
    let program =
        fragment(&format!("{IF_LEFT}; OpStore %out %x; OpBranch %after; %after = OpLabel"), &Options::default());
    program.draw([2, 1], &mut Bindings::new()).unwrap();
    let outcome = program.draw([2, 1], &mut Bindings::new().write(Slot::Output(0), &mut [0f32; 2]));
    assert_breaks(outcome, "run.undefined-value", &["pixel (1, 0)", "\"out\"", "nothing has written it"]);
}

#[test]
fn wrong_calls_are_refused_by_name() {
    let program = fragment("%v = OpLoad %float %in; OpStore %out %v", &Options::default());
    let refusal = |size, mut bindings| program.draw(size, &mut bindings).unwrap_err().to_string();
    let (input, mut out) = (|count| Bindings::new().read(Slot::Input(0), &[0f32; 6][..count]), [0f32; 3]);
    assert!(refusal([3, 2], Bindings::new()).contains("input 0 (\"in\"), but nothing is bound"));
    assert!(refusal([3, 2], input(5)).contains("24 bytes for input 0 (\"in\"), 4 each, but 20"));
    assert!(refusal([3, 2], input(6).write(Slot::Output(0), &mut out)).contains("24 bytes for output 0"));
    assert!(refusal([u32::MAX; 2], input(1)).contains("the limit"));
    assert!(program.dispatch([1; 3], &mut input(1)).unwrap_err().to_string().contains("drawn"));
}

#[test]
fn vertices_take_matrices_components_formats_and_halves() {
    let text = r#"OpCapability Shader; OpCapability Float16; OpCapability StorageInputOutput16
        OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main "main" %matrix %point %instance %block %first %third
        OpDecorate %matrix Location 1; OpDecorate %point Location 0; OpDecorate %instance BuiltIn InstanceIndex
        OpDecorate %Block Block; OpMemberDecorate %Block 0 BuiltIn PointSize; OpMemberDecorate %Block 1 BuiltIn Position
        OpDecorate %first Location 3; OpDecorate %third Location 3; OpDecorate %third Component 2
        %void = OpTypeVoid; %action = OpTypeFunction %void; %int = OpTypeInt 32 1; %i1 = OpConstant %int 1
        %half = OpTypeFloat 16; %float = OpTypeFloat 32; %float2 = OpTypeVector %float 2
        %float4 = OpTypeVector %float 4; %Matrix = OpTypeMatrix %float4 2; %Block = OpTypeStruct %float %float4
        %p0 = OpTypePointer Input %Matrix; %matrix = OpVariable %p0 Input
        %p1 = OpTypePointer Input %float2; %point = OpVariable %p1 Input
        %p2 = OpTypePointer Input %int; %instance = OpVariable %p2 Input
        %p3 = OpTypePointer Output %Block; %block = OpVariable %p3 Output; %p4 = OpTypePointer Output %float4
        %p5 = OpTypePointer Output %half; %first = OpVariable %p5 Output; %third = OpVariable %p5 Output
        %main = OpFunction %void None %action; %start = OpLabel
        %m = OpLoad %Matrix %matrix; %v = OpLoad %float2 %point; %moved = OpMatrixTimesVector %float4 %m %v
        %position = OpAccessChain %p4 %block %i1; OpStore %position %moved
        %n = OpLoad %int %instance; %h = OpConvertSToF %half %n; %g = OpFNegate %half %h
        OpStore %first %h; OpStore %third %g; OpReturn; OpFunctionEnd"#;
    let (mut positions, mut others) = ([[0f32; 4]; 4], [[9f32; 3]; 4]);
    let mut bindings = Bindings::new()
        .read_image(Slot::Input(0), Image::new(TexelFormat::Rg8Unorm, [2, 1, 1]), &[255u8, 0, 255, 255])
        .read(Slot::Input(1), &[1f32, 2.0, 3.0, 4.0])
        .read(Slot::Input(2), &[[0f32; 4], [10.0; 4], [20.0; 4], [30.0; 4]])
        .write(Slot::BuiltInOutput(BuiltIn::Position), &mut positions)
        .write(Slot::Output(3), &mut others);
    prepare(text, &Options::default()).draw([2, 2], &mut bindings).unwrap();
    assert_eq!(
        positions,
        [[1.0, 2.0, 3.0, 4.0], [11.0, 12.0, 13.0, 14.0], [1.0, 2.0, 3.0, 4.0], [31.0, 32.0, 33.0, 34.0]]
    );
    assert_eq!(others, [[0.0; 3], [0.0; 3], [1.0, 0.0, -1.0], [1.0, 0.0, -1.0]]);
}
