use crate::Shader;
use serde_json::{Value, json};
use spirvkit_exec::Named;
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
        ("lamps", json!(1), r#"no "lamps"; its buffers are ["#),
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
