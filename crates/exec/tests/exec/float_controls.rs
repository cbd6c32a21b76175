use crate::{Random, Shader, only};
use std::cmp::Ordering;

/// What `instruction` gives, as `%r`, for each pair `%a` and `%b` of floats of `width` under an execution `mode`.
fn run(mode: &str, width: u32, instruction: &str, pairs: &[[u64; 2]]) -> Vec<u64> {
    let capabilities = format!(
        r#"OpCapability {mode}; OpCapability Float64; OpCapability Int64; OpExtension "SPV_KHR_float_controls""#
    );
    let (real, bits) = if width == 32 { ("%float", "%uint") } else { ("%double", "%long") };
    let narrow = |name: &str| {
        if width == 32 { format!("OpUConvert %uint {name}") } else { format!("OpCopyObject %long {name}") }
    };
    let load = |name: &str, first: u32| {
        let word = |index: u32| {
            format!(
                "{name}n{index} = OpIAdd %uint %base %u{index}; {name}p{index} = OpAccessChain %in_buffer %data %u0 {name}n{index}; {name}w{index} = OpLoad %uint {name}p{index};"
            )
        };
        format!(
            "{} {} {name}v = OpCompositeConstruct %uint2 {name}w{first} {name}w{}; {name}l = OpBitcast %long {name}v
            {name}i = {}; {name} = OpBitcast {real} {name}i;",
            word(first),
            word(first + 1),
            first + 1,
            narrow(&format!("{name}l"))
        )
    };
    let widen = if width == 32 { "OpUConvert" } else { "OpCopyObject" };
    let body = format!(
        "%base = OpIMul %uint %i %u4; {} {} %r = {}; %ri = OpBitcast {bits} %r; %rl = {widen} %long %ri
        %rv = OpBitcast %uint2 %rl; %r0 = OpCompositeExtract %uint %rv 0; %r1 = OpCompositeExtract %uint %rv 1
        OpStore %ap0 %r0; OpStore %ap1 %r1",
        load("%a", 0),
        load("%b", 2),
        instruction.replace("TYPE", real)
    );
    let globals = "%double = OpTypeFloat 64; %long = OpTypeInt 64 0; %uint2 = OpTypeVector %uint 2";
    let strings = &format!("OpExecutionMode %main {mode} {width}");
    let shader = Shader { capabilities: &capabilities, strings, globals, ..Shader::new(1, &body) };
    let words = shader.run(pairs.len() as u32, bytemuck::cast_slice(pairs).to_vec());
    words.chunks(4).map(|words| u64::from(words[1]) << 32 | u64::from(words[0])).collect()
}

#[test]
fn floats_round_towards_zero() {
    let mut random = Random(1);
    // Integers keep every exact result within reach: a quotient is compared through a product.
    let mut integer = || (random.word() as i32 >> 8) as i128 * (1 << random.below(30));
    let pairs = Vec::from_iter((0..200).map(|_| [integer(), integer()]).filter(|pair| pair[1] != 0));
    let bits = Vec::from_iter(pairs.iter().map(|pair| pair.map(|it| u64::from((it as f32).to_bits()))));
    type Case = (&'static str, fn(f64, i128, i128) -> Ordering);
    let cases: [Case; 4] = [
        ("OpFAdd", |result, a, b| (result as i128).abs().cmp(&(a + b).abs())),
        ("OpFSub", |result, a, b| (result as i128).abs().cmp(&(a - b).abs())),
        ("OpFMul", |result, a, b| (result as i128).abs().cmp(&(a * b).abs())),
        ("OpFDiv", |result, a, b| (result * b as f64).abs().total_cmp(&(a as f64).abs())),
    ];
    for (op, against_exact) in cases {
        for (&[a, b], result) in pairs.iter().zip(run("RoundingModeRTZ", 32, &format!("{op} TYPE %a %b"), &bits)) {
            let [own, next] = [result, result + 1].map(|bits| f64::from(f32::from_bits(bits as u32)));
            let is_exact_integer = op != "OpFDiv" && own.abs() < 16_777_216.0;
            assert!(
                against_exact(own, a, b).is_le() && (is_exact_integer || against_exact(next, a, b).is_gt()),
                "{op} {a} {b}: {own}"
            );
        }
    }
}

#[test]
fn rounding_towards_zero_holds_at_the_edges() {
    let floats = |op: &str, pair: [f32; 2]| {
        f32::from_bits(run("RoundingModeRTZ", 32, op, &[pair.map(|it| it.to_bits().into())])[0] as u32)
    };
    assert_eq!(floats("OpFSub TYPE %a %b", [1.0, 1e-30]), 1f32.next_down());
    assert_eq!(floats("OpFMul TYPE %a %b", [1e30, -1e30]), f32::MIN);
    assert_eq!(floats("OpFDiv TYPE %a %b", [1.0, 0.0]), f32::INFINITY);
    assert_eq!(floats("OpConvertUToF TYPE %ai", [f32::from_bits(0x7f7f_ffff), 0.0]), 2_139_094_912.0);
    let doubles =
        |op: &str, pair: [f64; 2]| f64::from_bits(run("RoundingModeRTZ", 64, op, &[pair.map(f64::to_bits)])[0]);
    assert_eq!(doubles("OpFAdd TYPE %a %b", [-1.0, 1e-300]), -1f64.next_down());
    assert_eq!(doubles("OpFAdd TYPE %a %b", [f64::MAX; 2]), f64::MAX);
    assert_eq!(doubles("OpFAdd TYPE %a %b", [f64::INFINITY, 1.0]), f64::INFINITY);
    assert_eq!(doubles("OpFDiv TYPE %a %b", [1.0, 10.0]), 0.1f64.next_down());
    assert_eq!(doubles("OpFMul TYPE %a %b", [5e-324, 0.75]), 0.0);
    assert_eq!(doubles("OpConvertUToF TYPE %ai", [f64::from_bits(u64::MAX), 0.0]), 2f64.powi(64).next_down());
}

#[test]
fn denormals_are_flushed_on_the_way_in_and_out() {
    let pairs = [[1e-40, 1e30], [-1e-30, 1e-10], [1e-20, 1e-10f32]].map(|pair| pair.map(|it| it.to_bits().into()));
    let expected = [0.0, -0.0, 1e-20f32 * 1e-10].map(|it| u64::from(it.to_bits()));
    assert_eq!(run("DenormFlushToZero", 32, "OpFMul TYPE %a %b", &pairs), expected);
    assert_ne!(run("DenormPreserve", 32, "OpFMul TYPE %a %b", &pairs)[..2], expected[..2]);
}

/// Lets two invocations, which have `%f` from `values`, run `body`. Returns the first word of their buffer afterwards.
fn combined(mode: &str, values: [f32; 2], body: &str) -> f32 {
    let capabilities = format!(
        r#"OpCapability {mode}; OpCapability GroupNonUniformArithmetic; OpCapability AtomicFloat32AddEXT
        OpCapability AtomicFloat32MinMaxEXT; OpExtension "SPV_KHR_float_controls"
        OpExtension "SPV_EXT_shader_atomic_float_add"; OpExtension "SPV_EXT_shader_atomic_float_min_max""#
    );
    let globals = "%to_sum = OpTypePointer Workgroup %float; %sum = OpVariable %to_sum Workgroup";
    let body = format!("%f = OpBitcast %float %x; {body}; %bits = OpBitcast %uint %r; OpStore %own %bits");
    let strings = &format!("OpExecutionMode %main {mode} 32");
    let shader = Shader { capabilities: &capabilities, strings, globals, ..Shader::new(2, &body) };
    f32::from_bits(shader.run(1, values.map(f32::to_bits).into())[0])
}

#[test]
fn subgroup_operations_and_atomics_follow_the_modes() {
    let subgroup = |op: &str| format!("%r = OpGroupNonUniform{op} %float %u3 Reduce %f");
    // The first invocation stores its value, and the second one combines its own with that.
    let atomic = |op: &str| {
        let barrier = "OpControlBarrier %u2 %u2 %u264;";
        let first = only("OpIEqual %bool %i %u0", "OpStore %sum %f");
        let second = only("OpIEqual %bool %i %u1", &format!("%old = OpAtomic{op}EXT %float %sum %u2 %u0 %f"));
        format!("{first} {barrier} {second} {barrier} %r = OpLoad %float %sum")
    };
    let least_normal = f32::MIN_POSITIVE;
    let cases = [
        ("RoundingModeRTZ", "FAdd", [1.0, -1e-30], 1f32.next_down(), 1.0),
        ("DenormFlushToZero", "FAdd", [1.5 * least_normal, -least_normal], 0.0, 0.5 * least_normal),
        ("DenormFlushToZero", "FMin", [1.0, 1e-40], 0.0, 1e-40),
        ("DenormFlushToZero", "FMax", [1e-40, -1.0], 0.0, 1e-40),
    ];
    for (mode, op, values, expected, by_default) in cases {
        for body in [subgroup(op), atomic(op)] {
            assert_eq!(combined(mode, values, &body), expected, "{mode}: {body}");
            assert_eq!(combined("DenormPreserve", values, &body), by_default, "{body}");
        }
    }
}
