//! Each limit, from both sides, and shapes on which a careless walk would not end in any reasonable time.

use crate::{count, each, load};
use spirvkit_build::Shorthands;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Section};
use spirvkit_graph::Error;
use spirvkit_graph::link::{Input, LinkError, link};

#[test]
fn groups_may_not_multiply_out_to_millions_of_words() {
    // The reader counts only the decorations that come before the group is applied.
    let group = |size| {
        let (targets, decorations) = (" %bool".repeat(size), "OpDecorate %group Location 0 ".repeat(size));
        load(&format!("%group = OpDecorationGroup  OpGroupDecorate %group {targets} {decorations} %bool = OpTypeBool"))
    };
    assert!(group(1000).is_ok());
    assert_eq!(group(1010).err(), Some(Error::GroupsTooLarge));
}

#[test]
fn entry_points_may_not_list_millions_of_variables_between_them() {
    let listed = |size: usize| {
        let text = format!(
            "OpMemoryModel Logical GLSL450  {}  %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
            %pointer = OpTypePointer Private %bool  {}  %main = OpFunction %void None %fn  %entry = OpLabel  {}
            OpReturn  OpFunctionEnd",
            each(size, |i| format!("OpEntryPoint Vertex %main \"e{i}\"")),
            each(size, |i| format!("%v{i} = OpVariable %pointer Private")),
            each(size, |i| format!("%x{i} = OpLoad %bool %v{i}")),
        );
        let module = Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap()).unwrap();
        let graph = link(&[Input { name: "a", module: &module }], &Default::default())?;
        Ok(graph.section(Section::EntryPoints).map(|entry| entry.inputs().len() - 1).sum::<usize>())
    };
    assert_eq!([listed(500), listed(2010)], [Ok(250_000), Err(LinkError::InterfacesTooLarge)]);
}

#[test]
fn cycles_are_merged_unless_some_differ_only_far_away() {
    let structs_left = |length: usize| {
        let ring = |name: &str| {
            let forward = each(length, |i| format!("OpTypeForwardPointer %to_{name}{i} CrossWorkgroup"));
            let extra = |i| if i == 0 { "%bool" } else { "" };
            let structs =
                each(length, |i| format!("%{name}{i} = OpTypeStruct %to_{name}{} {}", (i + 1) % length, extra(i)));
            let pointers = each(length, |i| format!("%to_{name}{i} = OpTypePointer CrossWorkgroup %{name}{i}"));
            format!("{forward} {structs} {pointers}")
        };
        let mut graph = load(&format!("%bool = OpTypeBool {} {}", ring("a"), ring("b"))).unwrap();
        graph.merge_duplicates().unwrap();
        count(&graph, Op::TypeStruct)
    };
    assert_eq!([structs_left(32), structs_left(33)], [32, 66]);
}

#[test]
fn a_constant_with_many_names_is_not_reused() {
    let constants = |names: usize| {
        let mut graph =
            load(&format!("{} %uint = OpTypeInt 32 0  %k = OpConstant %uint 1", "OpName %k \"k\" ".repeat(names)))
                .unwrap();
        graph.constant_of(1u32);
        count(&graph, Op::Constant)
    };
    assert_eq!([constants(64), constants(65)], [1, 2]);
}
