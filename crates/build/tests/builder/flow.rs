use crate::{builder, finish, operands_of, outline, procedure};
use spirvkit_build::*;
use spirvkit_core::{Module, Value};

/// Each block's merges, phis and terminator, with blocks numbered in their order and other ids left out.
fn blocks(module: &Module) -> Vec<String> {
    let describe = |inst: spirvkit_core::Inst<'_>| {
        let targets = module.operands(inst).filter_map(|operand| match operand.value {
            Value::Id(id) if module.op_of(id) == Op::Label => module.block_index(id).map(|block| format!(" {block}")),
            _ => None,
        });
        inst.op().to_string().split_off(2) + &targets.collect::<String>()
    };
    let lines = module.blocks().iter().map(|block| module.instructions_in(block.insts.clone()).skip(1).map(describe));
    lines.map(|line| line.collect::<Vec<_>>().join(", ")).collect()
}

#[test]
fn a_selection_takes_its_value_from_the_blocks_that_end_its_arms() {
    let mut b = builder(Target::VULKAN_1_3);
    let (boolean, yes, no) = (b.type_bool(), b.constant_bool(true), b.constant_bool(false));
    procedure(&mut b, |b| {
        let nested = |b: &mut Builder| {
            b.if_then(no, |b| b.kill());
            yes
        };
        b.if_else_value(boolean, yes, nested, |_| no);
    });
    let expected = [
        "SelectionMerge 5, BranchConditional 1 4",
        "SelectionMerge 3, BranchConditional 2 3",
        "Kill",
        "Branch 5",
        "Branch 5",
        "Phi 3 4, Return",
    ];
    assert_eq!(blocks(&finish(&mut b)), expected);
}

#[test]
fn a_counted_loop_has_its_phi_in_the_header() {
    let mut b = builder(Target::VULKAN_1_3);
    let (start, end, yes) = (b.constant_of(2), b.constant_of(5), b.constant_bool(true));
    procedure(&mut b, |b| {
        b.for_range::<i32>(LoopControl::new(), start..end, |b, _, exits| b.if_then(yes, |b| b.branch(exits.merge)));
    });
    let expected = [
        "Branch 1",
        "Phi 0 6, LoopMerge 7 6, Branch 2",
        "SLessThan, BranchConditional 3 7",
        "SelectionMerge 5, BranchConditional 4 5",
        "Branch 7",
        "Branch 6",
        "IAdd, Branch 1",
        "Return",
    ];
    assert_eq!(blocks(&finish(&mut b)), expected);
}

#[test]
fn a_while_loop_runs_its_step_in_the_continue_target() {
    let mut b = builder(Target::VULKAN_1_3);
    let yes = b.constant_bool(true);
    procedure(&mut b, |b| {
        let body = |b: &mut Builder, exits: Loop| b.if_else(yes, |b| b.branch(exits.continue_target), |_| {});
        b.while_loop(LoopControl::new().dont_unroll(), |_| yes, body, |b| b.nop());
    });
    let expected = [
        "Branch 1",
        "LoopMerge 8 7, Branch 2",
        "BranchConditional 3 8",
        "SelectionMerge 6, BranchConditional 4 5",
        "Branch 7",
        "Branch 6",
        "Branch 7",
        "Nop, Branch 1",
        "Return",
    ];
    assert_eq!(blocks(&finish(&mut b)), expected);
}

#[test]
fn a_switch_has_an_arm_for_each_group_of_cases() {
    let mut b = builder(Target::VULKAN_1_3);
    let selector = b.constant_of(1u64);
    procedure(&mut b, |b| {
        b.switch_cases(selector, &[&[1u64, 2], &[3]], |b, arm, _| match arm {
            Some(0) => b.nop(),
            Some(_) => b.kill(),
            None => {}
        });
    });
    let expected = ["SelectionMerge 4, Switch 3 1 1 2", "Nop, Branch 4", "Kill", "Branch 4", "Return"];
    assert_eq!(blocks(&finish(&mut b)), expected);
}

#[test]
fn phis_are_completed_in_any_order_and_locals_are_hoisted() {
    let mut b = builder(Target::VULKAN_1_3);
    let (int, one) = (b.type_of::<i32>(), b.constant_of(1));
    let mut open = Vec::new();
    for _ in 0..2 {
        procedure(&mut b, |b| {
            let (entry, next) = (b.current_block().unwrap(), b.reserve());
            b.branch(next);
            b.begin_block(next);
            open.extend([(b.open_phi(int), entry), (b.open_phi(int), entry)]);
            b.variable_of(int, StorageClass::Function);
        });
    }
    let expected: Vec<_> = open.iter().map(|(phi, from)| [int.get(), phi.id().get(), one.get(), from.get()]).collect();
    open.into_iter().rev().for_each(|(phi, from)| b.complete_phi(phi, [(one, from)]));
    let module = finish(&mut b);
    assert_eq!(operands_of(&module, Op::Phi), expected);
    let function = "Function Label Variable Branch Label Phi Phi Return FunctionEnd";
    assert_eq!(outline(&module, Op::Function), [function, function].join(" "));
}

#[test]
fn functions_and_pointers_are_used_before_they_are_defined() {
    let mut b = builder(Target::VULKAN_1_3);
    let (void, class) = (b.type_void(), StorageClass::PhysicalStorageBuffer);
    let (pointer, callee): (TypeId, FunctionId) = (b.reserve(), b.reserve());
    b.type_forward_pointer(pointer, class);
    let node = b.struct_in(Standard::Scalar, [pointer, pointer]);
    b.with_id(pointer).type_pointer(class, node);
    assert_eq!(b.type_pointer(class, node), pointer);
    assert_eq!(b.laid_out(node).unwrap().offsets, [0, 8]);
    procedure(&mut b, |b| _ = b.function_call(void, callee, []));
    b.define_reserved_function(callee, FunctionControl::None, void, [], |_, []| {});
    let module = finish(&mut b);
    assert_eq!(module.function_index(module.calls(&module.functions()[0])[0].callee), Some(1));
    assert_eq!(module.ty(pointer.into()).element, node.into());
}
