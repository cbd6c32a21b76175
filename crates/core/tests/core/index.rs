//! What the index says about a module.

use crate::module;
use spirvkit_core::grammar::{Decoration, Op, StorageClass};
use spirvkit_core::{Contains, Id, Module, Quoted, TypePattern};

#[test]
fn groups_are_resolved_onto_ids_and_members() {
    let module = Module::from_words(module(
        9,
        &[
            (Op::MemberDecorate, &[3, 1, Decoration::Offset.0, 16]),
            (Op::Decorate, &[1, Decoration::Location.0, 7]),
            (Op::DecorationGroup, &[1]),
            (Op::GroupDecorate, &[1, 2, 4]),
            (Op::GroupMemberDecorate, &[1, 3, 1]),
            (Op::Decorate, &[3, Decoration::Block.0]),
        ],
    ))
    .unwrap();
    assert_eq!(module.decorations(Id(4)).value(Decoration::Location), Some(7));
    let kinds = |member| module.member_decorations(Id(3), member).into_iter().map(|on| on.kind).collect::<Vec<_>>();
    assert_eq!((kinds(0), kinds(1)), (vec![], vec![Decoration::Offset, Decoration::Location]));
    assert!(module.decorations(Id(3)).has(Decoration::Block) && !module.decorations(Id(3)).has(Decoration::Offset));
}

#[test]
fn types_are_summarised_and_described() {
    let module = Module::from_words(module(
        9,
        &[
            (Op::TypeFloat, &[1, 16]),
            (Op::TypeVector, &[2, 1, 3]),
            (Op::TypeRuntimeArray, &[3, 2]),
            (Op::TypeStruct, &[4, 1, 3]),
            (Op::TypePointer, &[5, StorageClass::Private.0, 4]),
        ],
    ))
    .unwrap();
    let half3 = TypePattern::FLOAT.bits(16).vector_of(3);
    assert!(module.ty(Id(2)).is(half3) && !module.ty(Id(1)).is(half3) && !module.ty(Id(2)).is(half3.bits(32)));
    assert_eq!(half3.or(half3.bits(32)).to_string(), "a 3-component 16- or 32-bit float vector");
    assert_eq!(module.ty(Id(2)).to_string(), "a 3-component vector of 16-bit floats");
    assert!(module.ty(Id(4)).contains(Contains::RUNTIME_ARRAY) && !module.ty(Id(5)).contains(Contains::FLOAT16));
    assert_eq!(module.members(Id(4)).collect::<Vec<_>>(), [Id(1), Id(3)]);
}

/// A module whose function `n` has the id `n + 1` and calls the functions `callees[n]`.
fn calling(callees: &[Vec<u32>]) -> Module<'static> {
    let mut words = module(u32::MAX, &[]);
    let mut fresh = callees.len() as u32 + 1..;
    for (id, callees) in (1..).zip(callees) {
        words.extend([5 << 16 | Op::Function.0, 1, id, 0, 1, 2 << 16 | Op::Label.0, fresh.next().unwrap()]);
        words.extend(
            callees.iter().flat_map(|callee| [4 << 16 | Op::FunctionCall.0, 1, fresh.next().unwrap(), callee + 1]),
        );
        words.extend([1 << 16 | Op::Return.0, 1 << 16 | Op::FunctionEnd.0]);
    }
    Module::from_words(words).unwrap()
}

#[test]
fn call_groups_come_callees_first_with_cycles_together() {
    let module = calling(&[vec![1, 3], vec![2], vec![1, 3], vec![], vec![0]]);
    let mut groups = Vec::new();
    module.for_each_call_group(|group| groups.push(group.to_vec()));
    assert_eq!(groups, [vec![3], vec![1, 2], vec![0], vec![4]]);
    let reach = module.reach([(7, Id(1))]);
    assert_eq!((reach.root(2), reach.root(4), reach.calls_to(2).count()), (Some(7), None, 2));
}

#[test]
fn calls_may_nest_deeper_than_the_stack() {
    let module = calling(&(1..=100_000).map(|next| vec![next % 100_000]).collect::<Vec<_>>());
    let mut sizes = Vec::new();
    module.for_each_call_group(|group| sizes.push(group.len()));
    assert_eq!(sizes, [100_000]);
}

#[test]
fn quoted_strings_stay_text() {
    assert_eq!(Quoted("\x1b[2J\"größe\"\u{202e}".as_bytes()).to_string(), r#""\u{1b}[2J\"größe\"\u{202e}""#);
}
