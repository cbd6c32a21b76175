//! Each limit holds at its value, and input past it is refused or cut as the manual says.

use crate::interfaces::stage;
use crate::robustness::nested_structs;
use crate::{bound, function, module, variable};
use spirvkit_core::Module;
use spirvkit_core::grammar::{Op, StorageClass};
use spirvkit_reflect::*;

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn refusal(module: &Module) -> Option<&'static str> {
    module.reflect().err().map(|errors| errors[0].rule.name)
}

/// `count` entry points that all start in `%main`, and list `interface`.
fn entry_points(count: usize, interface: &str) -> String {
    format!("OpEntryPoint GLCompute %main \"main\" {interface}\n").repeat(count)
}

/// `count` buffers, and the instructions that load each.
fn buffers(count: usize, declare: impl Fn(usize) -> String) -> (String, String) {
    (each(count, declare), each(count, |index| format!("%l{index} = OpLoad %block %b{index}\n")))
}

#[test]
fn a_huge_interface_is_refused() {
    let types = "%most = OpConstant %uint 0xffffffff\n%empty = OpTypeStruct\n%all = OpTypeArray %empty %most";
    assert_eq!(
        refusal(&stage("Vertex", &[types, &variable("v", "Input", "all", "Location 0")])),
        Some("reflect.limit")
    );
    let wide = |count| {
        let types = format!("%wide = OpTypeVector %float {count}");
        refusal(&stage("Vertex", &[&types, &variable("v", "Input", "wide", "Location 0")]))
    };
    assert_eq!([790_000, 810_000].map(wide), [None, Some("reflect.limit")]);
    let doubling = stage("Vertex", &[&nested_structs(60, 2), &variable("v", "Input", "s60", "Location 0")]);
    assert_eq!(refusal(&doubling), Some("reflect.limit"));
}

#[test]
fn uses_are_counted_for_each_entry_point() {
    let (declared, loads) = buffers(1100, |index| bound(&format!("b{index}"), 0, "ubo", "Uniform"));
    let with = |entries| refusal(&module(&(entry_points(entries, "") + &declared + &function("main", &loads))));
    assert_eq!([180, 220].map(with), [None, Some("reflect.limit")]);
}

#[test]
fn what_entry_points_share_is_not_walked_without_end() {
    let main = function("main", "");
    let name = format!("OpName %v \"{}\"\n", "x".repeat(200_000));
    let listed = entry_points(1, &"%v ".repeat(10_000));
    let named = format!("{name}{}{listed}{}{main}", crate::PRELUDE, variable("v", "Input", "uint", ""));
    assert_eq!(refusal(&crate::assembled(&named)), Some("reflect.limit"));

    let size = "%n = OpSpecConstant %uint 1\nOpExecutionModeId %main LocalSizeId %n %n %n\n";
    let decorated = "OpDecorate %n RelaxedPrecision\n".repeat(3000);
    assert_eq!(refusal(&module(&(entry_points(3000, "") + size + &decorated + &main))), Some("reflect.limit"));
}

#[test]
fn uses_are_not_carried_through_the_call_graph_without_end() {
    // Each function loads from a variable of its own. They are too many to assemble quickly.
    let text = format!("{}%1 = OpTypeInt 32 0\n%2 = OpTypePointer Workgroup %1\n", entry_points(2, ""));
    let (start, count) = (crate::assembled(&(text + &function("main", ""))), 300_000);
    let (first, word) = (start.header().bound, |op: Op, length: u32| length << 16 | op.0);
    let (head, main) = start.words().split_at(start.inst(start.functions()[0].insts.start).offset() as usize / 4);
    let [int, pointer] = [0, 1].map(|index| start.types()[index].id.0);
    let ids = || (0..count).map(|index| first + 3 * index);
    let mut words = head.to_vec();
    words.extend(ids().flat_map(|id| [word(Op::Variable, 4), pointer, id, StorageClass::Workgroup.0]));
    words.extend(main);
    words.extend(ids().flat_map(|id| {
        [word(Op::Function, 5), int, id + 1, 0, int, word(Op::Load, 4), int, id + 2, id, word(Op::FunctionEnd, 1)]
    }));
    words[3] = first + 3 * count;
    assert_eq!(refusal(&Module::from_words(words).unwrap()), Some("reflect.limit"));
}

#[test]
fn a_long_name_is_cut() {
    let module = module(&bound(&"x".repeat(1025), 0, "ubo", "Uniform"));
    assert_eq!(module.reflect().unwrap().bindings()[0].name, &"x".repeat(1024)[..]);
}

#[test]
fn a_type_name_spells_out_eight_levels() {
    let levels = each(9, |level| format!("%a{} = OpTypeRuntimeArray %a{level}\n", level + 1));
    let module = module(&format!("%a0 = OpTypeSampler\n{levels}"));
    let reflection = module.reflect().unwrap();
    let [.., eight, nine] = reflection.types() else { panic!() };
    assert!(reflection.type_name(eight.id).contains("<sampler>") && reflection.type_name(nine.id).contains("<...>"));
}

#[test]
fn a_tensor_has_a_shape_up_to_rank_64() {
    let shape = |rank: u32| {
        let module = module(&format!(
            "%rank = OpConstant %uint {rank}\n%sizes = OpTypeArray %uint %rank\n%shape = OpConstantNull %sizes
             %tensor = OpTypeTensorARM %float %rank %shape"
        ));
        let reflection = module.reflect().unwrap();
        let TypeKind::Tensor { shape, .. } = &reflection.types().last().unwrap().kind else { panic!() };
        shape.as_ref().map(Vec::len)
    };
    assert_eq!([64, 65, u32::MAX].map(shape), [Some(64), None, None]);
}

#[test]
fn json_writes_out_members_within_its_limits() {
    let is_written = |types: &str, inner: &str| {
        let module =
            module(&format!("{types}%outer = OpTypeStruct %{inner}\n{}", variable("v", "Uniform", "outer", "")));
        module.reflect().unwrap().to_json()["bindings"][0]["block"]["members"][0]["members"].is_array()
    };
    let wide = |count| format!("%wide = OpTypeStruct{}\n", " %float".repeat(count));
    assert_eq!([10_000, 10_001].map(|count| is_written(&wide(count), "wide")), [true, false]);
    assert_eq!(["s31", "s32"].map(|inner| is_written(&nested_structs(32, 1), inner)), [true, false]);

    let module = module(&(wide(5000) + &each(23, |index| variable(&format!("v{index}"), "Uniform", "wide", ""))));
    let text = serde_json::to_string(&module.reflect().unwrap().as_json()).unwrap();
    assert_eq!(text.matches("\"members\":null").count(), 2);
}

#[test]
fn rust_takes_32_dimensions_in_a_member_and_a_million_in_all() {
    let result = |depth: usize, structs: usize, members: usize| {
        let level = |level| format!("OpDecorate %a{0} ArrayStride 2\n%a{0} = OpTypeArray %a{level} %one\n", level + 1);
        let block = |s| {
            each(members, |index| format!("OpMemberDecorate %s{s} {index} Offset {}\n", 2 * index))
                + &format!("%s{s} = OpTypeStruct{}\n", format!(" %a{depth}").repeat(members))
                + &variable(&format!("v{s}"), "Uniform", &format!("s{s}"), "")
        };
        let text = format!("%a0 = OpTypeFloat 16\n{}{}", each(depth, level), each(structs, block));
        module(&text).reflect().unwrap().to_rust().err().map(|errors| errors[0].message.clone())
    };
    assert_eq!(result(32, 1, 1), None);
    assert!(result(33, 1, 1).unwrap().ends_with("too many dimensions"));
    assert!(result(32, 4, 10_000).unwrap().ends_with("past a million"));
}

#[test]
fn rust_splits_off_a_limited_number_of_fields() {
    // A member lies in the padding at the end of each copy of `%inner`, which is therefore taken apart.
    let inner = each(1001, |index| format!("OpMemberDecorate %inner {index} Offset {}\n", 4 * index))
        + "OpDecorate %tail ArrayStride 16\n%tail = OpTypeArray %float %one\n"
        + &format!("%inner = OpTypeStruct{} %tail\n", " %float".repeat(1000));
    let offsets =
        each(202, |index| format!("OpMemberDecorate %s {index} Offset {}\n", index / 2 * 4016 + index % 2 * 4004));
    let outer = format!("{offsets}%s = OpTypeStruct{}\n", " %inner %float".repeat(101));
    let errors =
        module(&(inner + &outer + &variable("v", "Uniform", "s", ""))).reflect().unwrap().to_rust().unwrap_err();
    assert!(errors[0].message.ends_with("more than 100000 fields to be split off"), "{errors}");
}

#[test]
fn a_pipeline_keeps_its_first_thousand_conflicts() {
    let (declared, loads) = buffers(40, |index| format!("%b{index} = OpVariable %ubo Uniform\n"));
    let module = module(&(entry_points(40, "") + &declared + &function("main", &loads)));
    assert_eq!(Pipeline::new(module.reflect().unwrap().stages()).unwrap_err().0.len(), 1000);
}
