//! Images, and what is bound for them. The command's tests also compare sampling with lavapipe.

use crate::{Shader, assert_breaks};
use spirvkit_exec::{AddressMode, Bindings, Error, Image, Options, Sampler, TexelFormat};

/// Runs `body` in four invocations, with `%handle` an image of the type `ty` and `%at` the point (x, 1).
fn run(
    options: &Options,
    ty: &str,
    body: &str,
    image: Image,
    texels: &mut [u8],
    data: [u32; 4],
) -> Result<[u32; 4], Error> {
    let globals = format!(
        "%long = OpTypeInt 64 0; %long4 = OpTypeVector %long 4; %in_longs = OpTypePointer Image %long
        %Sparse = OpTypeStruct %uint %uint4
        %uint2 = OpTypeVector %uint 2; %float4 = OpTypeVector %float 4; %in_image = OpTypePointer Image %uint
        %Image = OpTypeImage {ty}; %to_image = OpTypePointer UniformConstant %Image
        %image = OpVariable %to_image UniformConstant"
    );
    let body = format!("%handle = OpLoad %Image %image; %at = OpCompositeConstruct %uint2 %x %u1; {body}");
    let shader = Shader {
        capabilities: r#"OpCapability ImageQuery; OpCapability ImageBuffer; OpCapability StorageImageMultisample
            OpCapability StorageImageReadWithoutFormat; OpCapability StorageImageWriteWithoutFormat
            OpCapability SparseResidency; OpCapability Int64Atomics; OpCapability Int64ImageEXT
            OpExtension "SPV_EXT_shader_image_int64""#,
        annotations: r#"OpName %image "image"; OpDecorate %image DescriptorSet 0; OpDecorate %image Binding 1"#,
        globals: &globals,
        ..Shader::new(4, &body)
    };
    let mut data = data;
    let mut bindings = Bindings::new().write((0, 0), &mut data).write_image((0, 1), image, texels);
    shader.prepare(options)?.dispatch([1; 3], &mut bindings)?;
    Ok(data)
}

const ANY: &str = "%uint 2D 0 0 0 2 Unknown";
const WORDS: &str = "%uint 2D 0 0 0 2 R32ui";
const READ: &str = "%texel = OpImageRead %uint4 %handle %at; %r = OpCompositeExtract %uint %texel 0; OpStore %own %r";
const WRITE: &str = "%n = OpIMul %uint %i %u100; %texel = OpCompositeConstruct %uint4 %n %n %n %n
    OpImageWrite %handle %at %texel";
const BYTES: Image = Image::new(TexelFormat::R8Uint, [5, 2, 1]);

#[test]
fn neighbouring_bytes_are_written_without_a_race() {
    for options in [Options::default(), Options::fast()] {
        let mut texels = [7; 10];
        run(&options, ANY, WRITE, BYTES, &mut texels, [4, 0, 1, 2]).unwrap();
        assert_eq!(texels, [7, 7, 7, 7, 7, 100, 200, 255, 7, 0]);
        assert_eq!(run(&options, ANY, READ, BYTES, &mut texels, [3, 1, 1, 0]).unwrap(), [7, 200, 200, 100]);
    }
}

#[test]
fn texels_outside_are_faults_or_else_zero_and_dropped() {
    let (checked, mut texels, outside) = (Options::default(), [7; 10], [0, 5, u32::MAX, 1]);
    let words = ["invocation (1, 0, 0) reads texel (5, 1) of \"image\"", "5x2 R8Uint"];
    assert_breaks(run(&checked, ANY, READ, BYTES, &mut texels, outside), "run.out-of-bounds", &words);
    assert_breaks(run(&checked, ANY, WRITE, BYTES, &mut [7; 10], outside), "run.out-of-bounds", &["writes texel"]);
    assert_eq!(run(&Options::fast(), ANY, READ, BYTES, &mut texels, outside).unwrap(), [7, 0, 0, 7]);
    run(&Options::fast(), ANY, WRITE, BYTES, &mut texels, outside).unwrap();
    assert_eq!(texels, [7, 7, 7, 7, 7, 0, 255, 7, 7, 7]);
}

#[test]
fn two_writes_to_a_texel_race() {
    let outcome = run(&Options::default(), ANY, WRITE, BYTES, &mut [0; 10], [0, 1, 2, 1]);
    assert_breaks(outcome, "run.data-race", &["(3, 0, 0)", "(1, 0, 0)", "\"image\""]);
}

#[test]
fn only_the_channels_of_the_format_must_be_defined() {
    let body =
        "%no = OpUndef %uint; %texel = OpCompositeConstruct %uint4 %i %no %no %no; OpImageWrite %handle %at %texel";
    let write = |format| run(&Options::default(), ANY, body, Image::new(format, [4, 2, 1]), &mut [0; 16], [0, 1, 2, 3]);
    write(TexelFormat::R16Uint).unwrap();
    assert_breaks(write(TexelFormat::Rg8Uint), "run.undefined-value", &["\"image\"", "OpUndef"]);
}

#[test]
fn atomics_count_in_texels_and_a_pointer_may_lie_outside_until_used() {
    let pointer = "%p = OpImageTexelPointer %in_image %image %at %u0";
    let add = format!("{pointer}; %old = OpAtomicIAdd %uint %p %u1 %u0 %u3; OpStore %own %old");
    let (options, image, mut texels) = (Options::default(), Image::new(TexelFormat::R32Uint, [2, 2, 1]), [0; 16]);
    assert_eq!(run(&options, WORDS, &add, image, &mut texels, [1, 0, 1, 1]).unwrap(), [0, 0, 3, 6]);
    assert_eq!(texels[8..], [3, 0, 0, 0, 9, 0, 0, 0]);
    run(&options, WORDS, pointer, image, &mut texels, [9; 4]).unwrap();
    assert_breaks(
        run(&options, WORDS, &add, image, &mut texels, [9; 4]),
        "run.out-of-bounds",
        &["index 9", "length, 2"],
    );
}

#[test]
fn layers_samples_and_texel_buffers_are_addressed() {
    let mut texels: [u8; 64] = std::array::from_fn(|index| index as u8);
    let mut read = |ty: &str, at: &str, image: Image| {
        let body = format!("%xyz = OpCompositeConstruct %uint3 %at %i; {}", READ.replace("%at", at));
        run(&Options::default(), &format!("%uint {ty} 2 Unknown"), &body, image, &mut texels, [1, 0, 1, 0]).unwrap()
    };
    let square = Image::new(TexelFormat::R8Uint, [2, 2, 1]);
    let mut multisampled = square;
    multisampled.samples = 4;
    assert_eq!(read("2D 0 1 0", "%xyz", square.with_layers(4)), [3, 6, 11, 14]);
    assert_eq!(read("Cube 0 0 0", "%xyz", square.with_layers(6)), [3, 6, 11, 14]);
    assert_eq!(read("2D 0 0 1", "%at Sample %i", multisampled), [12, 9, 14, 11]);
    assert_eq!(read("Buffer 0 0 0", "%i", Image::new(TexelFormat::Rg8Uint, [4, 1, 1])), [0, 2, 4, 6]);
}

#[test]
fn an_image_that_does_not_suit_is_refused_before_anything_runs() {
    let words = Image::new(TexelFormat::R32Uint, [2, 2, 1]);
    let mut deep = words;
    deep.levels = 3;
    for (ty, image, expected) in [
        (WORDS, BYTES, "the format R32Uint"),
        (ANY, Image::new(TexelFormat::R8Unorm, [2, 2, 1]), "integers"),
        (ANY, words.with_layers(2), "one layer"),
        (ANY, Image::new(TexelFormat::R8Uint, [2; 3]), "a depth of one"),
        (ANY, Image::new(TexelFormat::R32Uint, [9, 1, 1]), "takes 36 bytes, but 32"),
        (ANY, Image::new(TexelFormat::R32Uint, [u32::MAX; 3]), "but 32 are bound"),
        (ANY, Image::new(TexelFormat::R32Uint, [2, 0, 1]), "there can be no"),
        (ANY, deep, "there can be no"),
    ] {
        let error = run(&Options::default(), ty, READ, image, &mut [0; 32], [0; 4]).unwrap_err();
        assert!(matches!(&error, Error::Binding { message, .. } if message.contains(expected)), "{error}");
    }
}

#[test]
fn an_array_of_textures_may_be_partly_bound_and_needs_its_sampler() {
    let shader = Shader {
        capabilities: "OpCapability ShaderNonUniform; OpExtension \"SPV_EXT_descriptor_indexing\"",
        annotations: "OpDecorate %all DescriptorSet 0; OpDecorate %all Binding 1; OpDecorate %both NonUniform
            OpDecorate %sampler DescriptorSet 0; OpDecorate %sampler Binding 2",
        globals: "%float2 = OpTypeVector %float 2; %corner = OpConstantNull %float2
            %Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
            %Both = OpTypeSampledImage %Image; %All = OpTypeArray %Image %u3; %Sampler = OpTypeSampler
            %to_all = OpTypePointer UniformConstant %All; %to_image = OpTypePointer UniformConstant %Image
            %to_sampler = OpTypePointer UniformConstant %Sampler; %all = OpVariable %to_all UniformConstant
            %sampler = OpVariable %to_sampler UniformConstant",
        ..Shader::new(
            2,
            "%p = OpAccessChain %to_image %all %x; %image = OpLoad %Image %p; %s = OpLoad %Sampler %sampler
            %both = OpSampledImage %Both %image %s; %four = OpImageGather %uint4 %both %corner %u0
            %r = OpCompositeExtract %uint %four 0; OpStore %own %r",
        )
    };
    let one = Image::new(TexelFormat::R8Uint, [1; 3]);
    let run = |options: Options, sampler_at: u32, mut data: [u32; 2]| {
        let bindings = Bindings::new().read_image((0, 1, 0), one, &[5u8]).read_image((0, 1, 2), one, &[8u8]);
        let mut bindings =
            bindings.read((0, 2), &[0u8]).sampler((0, sampler_at), Sampler::NEAREST).write((0, 0), &mut data);
        shader.prepare(&options)?.dispatch([1; 3], &mut bindings).map(|()| data)
    };
    assert_eq!(run(Options::default(), 2, [2, 0]).unwrap(), [8, 5]);
    assert_eq!(run(Options::fast(), 2, [1, 2]).unwrap(), [0, 8]);
    assert_breaks(run(Options::default(), 2, [0, 1]), "run.out-of-bounds", &["(1, 0, 0)", "not bound"]);
    assert!(run(Options::default(), 3, [0, 0]).unwrap_err().to_string().contains("needs a sampler for binding 0.2"));
}

#[test]
fn formats_round_clamp_and_come_back() {
    use TexelFormat::*;
    let from_floats = |floats: [f32; 4], to| Rgba32Float.convert(bytemuck::bytes_of(&floats), to);
    assert_eq!(from_floats([0.5, -1.0, 7.0, f32::NAN], Rgba8Unorm), [128, 0, 255, 0]);
    assert_eq!(from_floats([0.5, -3.0, 1.0, 0.0], Rgba8Snorm), [64, 129, 127, 0]);
    assert_eq!(from_floats([0.5, 0.0, 1.0, 0.5], Bgra8Srgb), [255, 0, 188, 128]);
    assert_eq!(from_floats([1.0, -2.0, 0.5, 0.0], Rg11B10Float), (0x3c0u32 | 0x1c0 << 22).to_le_bytes());
    let bytes: Vec<u8> = (0..=255).flat_map(|byte| [byte; 4]).collect();
    for format in [Rgba8Unorm, Rgba8Srgb, Bgra8Srgb, Rgb10A2Unorm, Rg16Unorm] {
        assert_eq!(Rgba32Float.convert(&format.convert(&bytes, Rgba32Float), format), bytes, "{format:?}");
    }
}

#[test]
fn levels_are_means_of_what_they_cover() {
    let image = Image::new(TexelFormat::R8Unorm, [5, 2, 1]).with_all_levels();
    let mut texels = [0, 20, 30, 30, 90, 40, 20, 30, 30, 30, 0, 0, 0];
    image.fill_levels(&mut texels);
    assert_eq!(texels[10..], [20, 40, 30]);
}

#[test]
fn texels_of_64_bits_are_read_written_and_added_to_whole() {
    let body = "%texel = OpImageRead %long4 %handle %at; %old = OpCompositeExtract %long %texel 0
        %twice = OpIAdd %long4 %texel %texel; OpImageWrite %handle %at %twice
        %p = OpImageTexelPointer %in_longs %image %at %u0; %before = OpAtomicIAdd %long %p %u1 %u0 %old
        %high = OpShiftRightLogical %long %before %u32; %r = OpUConvert %uint %high; OpStore %own %r";
    let (image, row) = (Image::new(TexelFormat::R64Uint, [4, 2, 1]), [1, 0x8000_0000, 0x7_0000_0001, u64::MAX]);
    for options in [Options::default(), Options::fast()] {
        let mut texels = [[9; 4], row];
        let bytes = bytemuck::bytes_of_mut(&mut texels);
        let highs = run(&options, "%long 2D 0 0 0 2 R64ui", body, image, bytes, [3, 2, 1, 0]).unwrap();
        assert_eq!((highs, texels), ([u32::MAX, 14, 1, 0], [[9; 4], row.map(|it| it.wrapping_mul(3))]));
    }
}

#[test]
fn a_sparse_read_finds_its_texel_resident() {
    let body = "%both = OpImageSparseRead %Sparse %handle %at; %code = OpCompositeExtract %uint %both 0
        %is_there = OpImageSparseTexelsResident %bool %code; %red = OpCompositeExtract %uint %both 1 0
        %r = OpSelect %uint %is_there %red %u99; OpStore %own %r";
    let mut texels = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    assert_eq!(run(&Options::default(), ANY, body, BYTES, &mut texels, [4, 0, 2, 1]).unwrap(), [9, 5, 7, 6]);
}

/// The red that the sparse `instruction` gives at (s, 0.5) in a row of 10, 20, 40 and 80, for each s of `points`.
fn sparse_reds(instruction: &str, sampler: Sampler, points: &[f32]) -> Vec<f32> {
    let body = format!(
        "%s = OpBitcast %float %x; %st = OpCompositeConstruct %float2 %s %half; %t = OpLoad %Texture %texture
        {instruction}; %red = OpCompositeExtract %float %both 1 0; %r = OpBitcast %uint %red; OpStore %own %r"
    );
    let shader = Shader {
        capabilities: "OpCapability SparseResidency",
        annotations: "OpDecorate %texture DescriptorSet 0; OpDecorate %texture Binding 1",
        globals: "%float2 = OpTypeVector %float 2; %float4 = OpTypeVector %float 4; %half = OpConstant %float 0.5
            %zero = OpConstant %float 0; %Sparse = OpTypeStruct %uint %float4
            %Image = OpTypeImage %float 2D 0 0 0 1 Unknown; %Texture = OpTypeSampledImage %Image
            %to_texture = OpTypePointer UniformConstant %Texture; %texture = OpVariable %to_texture UniformConstant",
        ..Shader::new(points.len() as u32, &body)
    };
    let (image, mut data) = (Image::new(TexelFormat::R32Float, [4, 1, 1]), points.to_vec());
    let bindings = Bindings::new().read_image((0, 1), image, &[10f32, 20.0, 40.0, 80.0]).sampler((0, 1), sampler);
    shader.prepare(&Options::default()).unwrap().dispatch([1; 3], &mut bindings.write((0, 0), &mut data)).unwrap();
    data
}

const SAMPLE: &str = "%both = OpImageSparseSampleExplicitLod %Sparse %t %st Lod %zero";

#[test]
fn an_anisotropic_filter_averages_along_the_footprint() {
    // The footprint is as long as the row, and has no width.
    let stretched = "%none = OpCompositeConstruct %float2 %zero %zero; %one = OpFAdd %float %half %half
        %across = OpCompositeConstruct %float2 %one %zero
        %both = OpImageSparseSampleExplicitLod %Sparse %t %st Grad %across %none";
    for (most, mean) in [(1.0, 40.0), (2.0, (20.0 + 40.0) / 2.0), (16.0, (10.0 + 20.0 + 40.0 + 80.0) / 4.0)] {
        let mut sampler = Sampler::NEAREST;
        sampler.max_anisotropy = most;
        assert_eq!(sparse_reds(stretched, sampler, &[0.5]), [mean]);
    }
}

#[test]
fn unnormalised_coordinates_count_texels() {
    let (mut sampler, points) = (Sampler::LINEAR, [0.5, 1.0, 2.75, 4.0, -7.0]);
    (sampler.unnormalized, sampler.address) = (true, [AddressMode::ClampToEdge; 3]);
    assert_eq!(sparse_reds(SAMPLE, sampler, &points), [10.0, 15.0, 50.0, 80.0, 10.0]);
    (sampler.address, sampler.border) = ([AddressMode::ClampToBorder; 3], [2.0; 4]);
    assert_eq!(sparse_reds(SAMPLE, sampler, &points), [10.0, 15.0, 50.0, 41.0, 2.0]);
}

#[test]
fn each_address_mode_finds_its_texel_in_every_lane() {
    let points: Vec<f32> = (-24..24).map(|index| (index as f32 + 0.5) / 4.0).collect();
    type Model = fn(i32) -> i32;
    let models: [(AddressMode, Model); 4] = [
        (AddressMode::Repeat, |index| index & 3),
        (AddressMode::MirroredRepeat, |index| (index & 7).min(!index & 7)),
        (AddressMode::ClampToEdge, |index| index.clamp(0, 3)),
        (AddressMode::MirrorClampToEdge, |index| index.max(!index).min(3)),
    ];
    for (mode, model) in models {
        let expected: Vec<f32> = (-24..24).map(|index| (10 << model(index)) as f32).collect();
        for mut sampler in [Sampler::NEAREST, Sampler::LINEAR] {
            sampler.address = [mode; 3];
            assert_eq!(sparse_reds(SAMPLE, sampler, &points), expected, "{mode:?}");
            assert_eq!(
                sparse_reds("%both = OpImageSparseGather %Sparse %t %st %u0", sampler, &points),
                expected,
                "{mode:?}"
            );
        }
    }
}
