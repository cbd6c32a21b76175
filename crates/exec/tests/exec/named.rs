use crate::Shader;
use serde_json::{Value, json};
use spirvkit_exec::{Glimpse, Named};
use spirvkit_reflect::Reflect;

/// The words of a buffer of lights after setting `path`, and then the whole of it by name.
fn set(path: &str, value: Value) -> Result<(Vec<u32>, Value), String> {
    let annotations = r#"OpName %lights "lights"; OpMemberName %Lights 0 "count"; OpMemberName %Lights 1 "items"
        OpMemberName %Light 0 "turn"; OpDecorate %Lights Block; OpDecorate %items ArrayStride 20
        OpMemberDecorate %Lights 0 Offset 0; OpMemberDecorate %Lights 1 Offset 4; OpMemberDecorate %Light 0 Offset 0
        OpMemberDecorate %Light 0 RowMajor; OpMemberDecorate %Light 0 MatrixStride 8
        OpDecorate %lights DescriptorSet 0; OpDecorate %lights Binding 1"#;
    let globals = "%int = OpTypeInt 32 1; %float2 = OpTypeVector %float 2; %float2x2 = OpTypeMatrix %float2 2
        %Light = OpTypeStruct %float2x2; %items = OpTypeRuntimeArray %Light; %Lights = OpTypeStruct %int %items
        %to_lights = OpTypePointer StorageBuffer %Lights; %lights = OpVariable %to_lights StorageBuffer";
    let module = Shader { annotations, globals, ..Shader::new(1, "") }.module();
    let (reflection, mut bytes) = (module.reflect().unwrap(), Vec::new());
    Named::find(&reflection, path)
        .and_then(|named| named.set(&value, &mut bytes))
        .map_err(|error| error.to_string())?;
    let whole = Named::at(&reflection, (0, 1).into()).unwrap().get(&bytes, Some(1)).unwrap();
    Ok((bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect(), whole))
}

#[test]
fn values_go_where_the_layout_says_and_come_back() {
    let lights = json!({"count": -1, "items": [{"turn": [[0.0, 2.0], ["inf", 0.0]]}]});
    let words = vec![u32::MAX, 0, f32::INFINITY.to_bits(), 2f32.to_bits(), 0, 0];
    assert_eq!(set("lights", lights.clone()).unwrap(), (words, lights));
    assert_eq!(set("set0_binding1.0", json!("0x10")).unwrap().0, [16]);
    let (words, whole) = set("lights.items.length", json!(3)).unwrap();
    assert_eq!((words.len(), &whole["items"][1]), (16, &json!("2 more")));
    assert_eq!(set("lights.items[1].turn[1][1]", json!(1)).unwrap().0.len(), 11);
}

#[test]
fn a_wrong_name_or_value_says_what_is_wrong() {
    for (path, value, problem) in [
        ("lamps", json!(1), r#"no "lamps"; it has ["#),
        ("lights.size", json!(1), r#"only ["count", "items"]"#),
        ("lights.count", json!(2_147_483_648u32), "not a 32-bit signed integer"),
        ("lights.count", json!(1.5), "not a 32-bit signed integer"),
        ("lights.items[0].turn", json!([[1, 2, 3]]), "no element 2"),
        ("lights.items.length", json!(u64::MAX), "1 GiB"),
    ] {
        let error = set(path, value).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

/// The buffer of a block with one member of the type `%ty`, which is 16 bytes at most, after setting that to `json`.
fn round_trip(ty: &str, json: &str) -> Result<(Vec<u8>, String), String> {
    let annotations = "OpDecorate %One Block; OpMemberDecorate %One 0 Offset 0; OpDecorate %one DescriptorSet 0
        OpDecorate %one Binding 1";
    let globals = format!(
        "%ty = {ty}; %One = OpTypeStruct %ty; %to_one = OpTypePointer StorageBuffer %One
        %one = OpVariable %to_one StorageBuffer"
    );
    let globals = if ty == "OpTypeFloat 32" {
        globals.replace("%ty = OpTypeFloat 32;", "").replace("%ty", "%float")
    } else {
        globals
    };
    let capabilities = "OpCapability Float64; OpCapability Int64; OpCapability StorageBuffer16BitAccess";
    let module = Shader { capabilities, annotations, globals: &globals, ..Shader::new(1, "") }.module();
    let (reflection, mut bytes, mut text) = (module.reflect().unwrap(), Vec::new(), Vec::new());
    let named = Named::find(&reflection, "set0_binding1.0").unwrap();
    named.set_json(json, &mut bytes).map_err(|error| error.to_string())?;
    named.write_json(&bytes, &mut { Glimpse::ALL }, &mut text).unwrap();
    Ok((bytes, String::from_utf8(text).unwrap()))
}

#[test]
fn numbers_pass_through_json_unchanged() {
    let mut random = crate::Random(5);
    for _ in 0..100 {
        let double = f64::from(random.word()) / 4e9 * 10f64.powi(random.below(600) as i32 - 300);
        assert_eq!(
            round_trip("OpTypeFloat 64", &format!("{double:?}")),
            Ok((double.to_le_bytes().into(), format!("{double:?}")))
        );
    }
    // The last is the float that goes wrong when it is read as a double first.
    for text in ["0.1", "1e-30", "-0.0", "3.4028235e38", "1e-45", "7.038531e-26"] {
        let bytes = text.parse::<f32>().unwrap().to_le_bytes().into();
        assert_eq!(round_trip("OpTypeFloat 32", text), Ok((bytes, text.to_owned())));
    }
    assert_eq!(round_trip("OpTypeInt 64 0", "18446744073709551615").unwrap().1, "18446744073709551615");
    assert_eq!(round_trip("OpTypeFloat 32", r#""-inf""#).unwrap().1, r#""-inf""#);
}

#[test]
fn a_number_that_its_type_cannot_hold_is_refused() {
    for (ty, json) in [("OpTypeFloat 16", "65520"), ("OpTypeFloat 32", "-1e39"), ("OpTypeFloat 64", "1e309")] {
        assert!(round_trip(ty, json).unwrap_err().contains("too large"), "{json}");
    }
    assert!(round_trip("OpTypeInt 64 0", "18446744073709551616").unwrap_err().contains("64-bit unsigned"));
}
