use crate::{Random, Shader};

/// Applies an instruction of `GLSL.std.450`, or a few, to floats that are in `%f`, leaving `%result`.
fn on_floats(instructions: &str, inputs: &[f32]) -> Vec<f32> {
    let body = format!("%f = OpBitcast %float %x; {instructions}; %bits = OpBitcast %uint %result; OpStore %own %bits");
    let shader = Shader { globals: "%other = OpConstant %float 2.5", ..Shader::new(1, &body) };
    shader.run(inputs.len() as u32, bytemuck::cast_slice(inputs).to_vec()).into_iter().map(f32::from_bits).collect()
}

#[test]
fn elementary_functions_are_within_a_few_ulps() {
    type Case = (&'static str, fn(f64) -> f64, f32, f32);
    let cases: [Case; 17] = [
        ("Sin %f", f64::sin, -1000.0, 1000.0),
        ("Cos %f", f64::cos, -1000.0, 1000.0),
        ("Tan %f", f64::tan, -10.0, 10.0),
        ("Asin %f", f64::asin, -1.0, 1.0),
        ("Acos %f", f64::acos, -1.0, 1.0),
        ("Atan %f", f64::atan, -30.0, 30.0),
        ("Atan2 %other %f", |x| 2.5f64.atan2(x), -9.0, 9.0),
        ("Exp %f", f64::exp, -110.0, 100.0),
        ("Exp2 %f", f64::exp2, -160.0, 140.0),
        ("Log %f", f64::ln, -1.0, 3.0),
        ("Log2 %f", f64::log2, 0.0, 1e30),
        ("Pow %other %f", |x| 2.5f64.powf(x), -120.0, 100.0),
        ("Tanh %f", f64::tanh, -0.01, 0.01),
        ("Tanh %f", f64::tanh, -20.0, 20.0),
        ("Asinh %f", f64::asinh, -20.0, 20.0),
        ("InverseSqrt %f", |x| x.sqrt().recip(), 0.0, 100.0),
        ("Fract %f", |x| x - x.floor(), -9.0, 9.0),
    ];
    for (instruction, exact, low, high) in cases {
        let spread = (0..=500).map(|step| low + (high - low) * step as f32 / 500.0);
        let inputs: Vec<f32> = spread.chain([0.0, 1.0, 1e-40, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]).collect();
        let results = on_floats(&format!("%result = OpExtInst %float %glsl {instruction}"), &inputs);
        for (input, result) in inputs.into_iter().zip(results) {
            let expected = exact(input.into()) as f32;
            let is_close = result.to_bits().abs_diff(expected.to_bits()) <= 3 || result == expected;
            assert!(
                is_close || result.is_nan() && expected.is_nan(),
                "{instruction} of {input}: {result}, not {expected}"
            );
        }
    }
}

#[test]
fn a_product_is_rounded_before_it_is_added_to_unless_fma_says_otherwise() {
    let (input, square) = (1.0 + 1.0 / 8192.0, "%square = OpFMul %float %f %f; %less = OpFNegate %float %square");
    let unfused = format!("{square}; %g = OpFAdd %float %f %f; %h = OpFSub %float %g %f; %p = OpFMul %float %f %h");
    assert_eq!(on_floats(&format!("{unfused}; %result = OpFAdd %float %p %less"), &[input]), [0.0]);
    assert_eq!(
        on_floats(&format!("{square}; %result = OpExtInst %float %glsl Fma %f %f %less"), &[input]),
        [2f32.powi(-26)]
    );
}

#[test]
fn long_products_have_a_high_half() {
    let body = "%a = OpUConvert %long %x; %b = OpShiftLeftLogical %long %a %u32; %pair = OpSMulExtended %Pair %b %a
        %high = OpCompositeExtract %long %pair 1; %word = OpUConvert %uint %high; OpStore %own %word";
    let globals = "%long = OpTypeInt 64 0; %Pair = OpTypeStruct %long %long";
    let data = Random(1).words(64);
    let high = |&word: &u32| ((i128::from((i64::from(word)) << 32) * i128::from(word)) >> 64) as u32;
    let expected: Vec<u32> = data.iter().map(high).collect();
    assert_eq!(Shader { capabilities: "OpCapability Int64", globals, ..Shader::new(64, body) }.run(1, data), expected);
}

#[test]
fn packed_dot_products_saturate() {
    let capabilities = r#"OpCapability DotProduct; OpCapability DotProductInput4x8BitPacked
        OpExtension "SPV_KHR_integer_dot_product""#;
    let body = "%dot = OpSDotAccSat %uint %x %u33686018 %u2147483640 PackedVectorFormat4x8Bit; OpStore %own %dot";
    let results = Shader { capabilities, ..Shader::new(3, body) }.run(1, vec![0x0101, 0x7f7f_0000, 0xff]);
    assert_eq!(results, [2_147_483_644, i32::MAX as u32, 2_147_483_638]);
}

#[test]
fn division_by_a_constant_agrees_with_division_by_a_variable() {
    let data = Random(2).words(64);
    for divisor in [1u32, 8, 10, 1 << 30, 1 << 31] {
        type Case = (&'static str, fn(u32, u32) -> u32);
        let floored =
            |a: u32, b: u32| (((a as i32 as i64 % b as i32 as i64) + b as i32 as i64) % b as i32 as i64) as u32;
        let cases: [Case; 3] = [("OpUDiv", |a, b| a / b), ("OpUMod", |a, b| a % b), ("OpSMod", floored)];
        for (op, exact) in cases {
            let body = format!("%result = {op} %uint %x %u{divisor}; OpStore %own %result");
            let expected: Vec<u32> = data.iter().map(|&word| exact(word, divisor)).collect();
            assert_eq!(Shader::new(64, &body).run(1, data.clone()), expected, "{op} by {divisor}");
        }
    }
}

#[test]
fn a_conversion_rounds_as_it_is_decorated() {
    let capabilities = "OpCapability Float16; OpCapability StorageBuffer16BitAccess";
    let globals = "%half = OpTypeFloat 16; %Half = OpTypeStruct %half; %to_block = OpTypePointer StorageBuffer %Half
        %block = OpVariable %to_block StorageBuffer; %to_half = OpTypePointer StorageBuffer %half";
    let body = "%f = OpBitcast %float %x; %narrow = OpFConvert %half %f
        %place = OpAccessChain %to_half %block %u0; OpStore %place %narrow";
    let inputs = [1.0f32, 1.0001, -1.0009, 1e9, -1e-9];
    for (mode, expected) in [
        ("RTZ", [0x3c00, 0x3c00, 0xbc00, 0x7bff, 0x8000]),
        ("RTP", [0x3c00, 0x3c01, 0xbc00, 0x7c00, 0x8000]),
        ("RTN", [0x3c00, 0x3c00, 0xbc01, 0x7bff, 0x8001]),
    ] {
        let annotations = &format!(
            "OpDecorate %narrow FPRoundingMode {mode}; OpDecorate %Half Block; OpMemberDecorate %Half 0 Offset 0
            OpDecorate %block DescriptorSet 0; OpDecorate %block Binding 0"
        );
        let shader = Shader { capabilities, annotations, globals, ..Shader::new(1, body) };
        assert_eq!(inputs.map(|input| shader.run(1, vec![input.to_bits()])[0] & 0xffff), expected, "{mode}");
    }
}

#[test]
fn geometric_functions_follow_their_formulas() {
    let globals = "%float3 = OpTypeVector %float 3; %zero = OpConstant %float 0; %one = OpConstant %float 1
        %a = OpConstant %float 0.6; %b = OpConstant %float -0.8; %half = OpConstant %float 0.5
        %two = OpConstant %float 2; %ray = OpConstantComposite %float3 %a %b %zero
        %up = OpConstantComposite %float3 %zero %one %zero";
    for (instruction, expected) in [
        ("Cross %ray %up", [0.0, 0.0, 0.6]),
        ("Reflect %ray %up", [0.6, 0.8, 0.0]),
        ("Refract %ray %up %half", [0.3, -0.91f32.sqrt(), 0.0]),
        ("Refract %ray %up %two", [0.0; 3]),
        ("FaceForward %ray %up %up", [-0.6, 0.8, 0.0]),
    ] {
        let body = format!(
            "%all = OpExtInst %float3 %glsl {instruction}; %result = OpVectorExtractDynamic %float %all %i
            %bits = OpBitcast %uint %result; OpStore %own %bits"
        );
        let results = Shader { globals, ..Shader::new(3, &body) }.run(1, vec![0; 3]);
        let is_close = |(&bits, expected): (&u32, f32)| (f32::from_bits(bits) - expected).abs() < 1e-6;
        assert!(results.iter().zip(expected).all(is_close), "{instruction}");
    }
}

#[test]
fn scalars_of_64_bits_stay_in_their_lanes() {
    let body = "%a = OpUConvert %long %x; %square = OpIMul %long %a %a; %moved = OpShiftRightLogical %long %square %u19
        %low = OpUConvert %uint %moved; %d = OpConvertUToF %double %x; %root = OpExtInst %double %glsl Sqrt %d
        %whole = OpConvertFToU %uint %root; %sum = OpIAdd %uint %low %whole; OpStore %own %sum";
    let globals = "%long = OpTypeInt 64 0; %double = OpTypeFloat 64";
    let shader = Shader { capabilities: "OpCapability Int64; OpCapability Float64", globals, ..Shader::new(35, body) };
    let data = Random(4).words(70);
    let exact = |&x: &u32| ((u64::from(x).pow(2) >> 19) as u32).wrapping_add(x.isqrt());
    assert_eq!(shader.run(2, data.clone()), data.iter().map(exact).collect::<Vec<_>>());
}
