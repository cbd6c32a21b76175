//! What a variable pointer may point at, which depends on where it can have come from.
//!
//! This is a flow-insensitive points-to analysis. The graph has a node for each result and one for what is stored
//! through it, and an edge wherever a pointer is copied, indexed, stored, passed or returned. A worklist carries a few
//! bits of facts along the edges to a fixed point.

use super::{GIVE_VARIABLE_POINTERS, logical_storage};
use crate::prelude::*;

rules! {
    /// A variable pointer does not point to a matrix, to what holds one or into one, nor to an array of blocks.
    POINTEE = "pointer.variable-pointee", fix "Choose between indices, and then use an access chain from the variable.";
    /// Without `VariablePointers`, the pointers that `OpSelect` or `OpPhi` chooses between lead into one variable.
    SOURCES = "pointer.variable-sources",
        fix "Declare `VariablePointers`, or branch and access each buffer separately.";
    /// The length of a run-time array is not asked through a variable pointer.
    LENGTH = "pointer.variable-length", fix "Take the length of each buffer's array, and choose between the lengths.";
}

// The facts about a value.
const IS_VARIABLE: u8 = 1;
const IN_TYPED_MATRIX: u8 = 1 << 1;
const IN_ANY_MATRIX: u8 = 1 << 2;
const FROM_SEVERAL_BUFFERS: u8 = 1 << 3;
const IS_BLOCK_ARRAY: u8 = 1 << 4;
/// What stays true when a pointer is indexed.
const ANCESTRY: u8 = IN_TYPED_MATRIX | IN_ANY_MATRIX | FROM_SEVERAL_BUFFERS;
/// What stays true when a pointer is copied, stored, passed or returned.
const IDENTITY: u8 = ANCESTRY | IS_BLOCK_ARRAY;

#[derive(Clone, Copy, Default, PartialEq)]
struct Facts {
    flags: u8,
    /// One of the `StorageBuffer` or `Workgroup` variables that it comes from.
    buffer: Id,
    /// One of the access chains into a matrix that it comes from.
    chain: Id,
}

/// Each instruction has two nodes: its result, and whatever is stored through that.
fn result_of(inst: Inst) -> u32 {
    inst.index().wrapping_mul(2)
}

fn contents_of(inst: Inst) -> u32 {
    result_of(inst) | 1
}

pub(super) fn check(cx: &Context) {
    let facts = propagate(cx);
    let facts_of = |inst| facts.get(result_of(inst) as usize).copied().unwrap_or_default();
    let mut is_reported = vec![false; cx.instruction_count() as usize];
    for inst in cx.instructions() {
        let mut follows = inst.result().is_some_and(|id| cx.is_poisoned(id));
        cx.for_each_use(inst, |_, id| {
            follows |= cx.is_poisoned(id) || is_reported.get(cx.def(id).index() as usize) == Some(&true);
        });
        let is_variable = |word| facts_of(cx.def(inst.id(word))).flags & IS_VARIABLE != 0;
        let passes = || cx.passes(access(cx, inst, is_variable).and_then(|()| result(cx, inst, facts_of(inst))));
        is_reported[inst.index() as usize] = follows || !passes();
    }
}

fn access(cx: &Context, inst: Inst, is_variable: impl Fn(usize) -> bool) -> Check {
    let (word, data) = match inst.op() {
        Op::ArrayLength => (word::ArrayLength::STRUCTURE, None),
        Op::UntypedArrayLengthKHR => (word::UntypedArrayLengthKHR::POINTER, None),
        Op::Load => (word::Load::POINTER, Some(cx.ty(inst.id(RESULT_TYPE)))),
        Op::Store => (word::Store::POINTER, Some(cx.type_of(inst.id(word::Store::OBJECT)))),
        _ => return Ok(()),
    };
    let (id, place) = (inst.id(word), inst.at(word));
    let Some(data) = data else {
        ensure!(!is_variable(word), LENGTH, place, "`{}` cannot take {id}, which is a variable pointer", inst.op());
        return Ok(());
    };
    let is_untyped = cx.type_of(id).op == Op::TypeUntypedPointerKHR;
    let is_wrong = is_untyped && is_variable(word) && data.contains(Contains::MATRIX);
    ensure!(!is_wrong, POINTEE, place, "a matrix is accessed through the variable pointer {id}");
    Ok(())
}

fn result(cx: &Context, inst: Inst, Facts { flags, chain, .. }: Facts) -> Check {
    if flags & IS_VARIABLE == 0 {
        return Ok(());
    }
    let id = inst.id(word::RESULT);
    let pointer = cx.ty(inst.id(RESULT_TYPE));
    let is_confined = matches!(inst.op(), Op::Select | Op::Phi) && !cx.has(Capability::VariablePointers);
    ensure!(!is_confined || flags & FROM_SEVERAL_BUFFERS == 0, SOURCES, inst, "{id} can point into several variables");
    let pointee = cx.ty(pointer.element);
    let is_typed = pointer.op == Op::TypePointer;
    let target = match is_typed {
        false if flags & IN_ANY_MATRIX != 0 => "into a matrix",
        false if flags & IS_BLOCK_ARRAY != 0 => "to an array of blocks",
        true if is_block_array(cx, pointee) => "to an array of blocks",
        true if pointee.contains(Contains::MATRIX) => "to a matrix, or to what holds one",
        true if pointee.is(FLOAT.or_vector()) && flags & IN_TYPED_MATRIX != 0 => "into a matrix",
        _ => return Ok(()),
    };
    let fault = fault!(POINTEE, inst, "the variable pointer {id} can point {target}");
    Err(if chain == id { fault } else { fault.related(cx.def(chain), "it can come from this access to a matrix") })
}

fn is_block_array(cx: &Context, ty: &Type) -> bool {
    ty.is_array() && cx.is_block(ty.element)
}

/// The facts about every node. Each can change only a few times, so this takes linear time after sorting.
fn propagate(cx: &Context) -> Vec<Facts> {
    let mut facts = vec![Facts::default(); cx.instruction_count() as usize * 2];
    let mut edges = edges(cx);
    edges.retain(|&(from, to, _)| (from.max(to) as usize) < facts.len());
    edges.sort_unstable();
    let mut pending = Vec::new();
    for inst in cx.instructions() {
        let own = own_facts(cx, inst);
        facts[result_of(inst) as usize] = own;
        pending.extend((own != Facts::default()).then(|| result_of(inst)));
    }
    while let Some(node) = pending.pop() {
        let source = facts[node as usize];
        let onward = edges[edges.partition_point(|edge| edge.0 < node)..].iter().take_while(|edge| edge.0 == node);
        for &(_, to, carried) in onward {
            let mut joined = facts[to as usize];
            joined.flags |= source.flags & carried;
            if joined.chain == Id::NONE && joined.flags & IN_ANY_MATRIX != 0 {
                joined.chain = source.chain;
            }
            if carried & FROM_SEVERAL_BUFFERS != 0 && source.buffer != Id::NONE {
                if joined.buffer == Id::NONE {
                    joined.buffer = source.buffer;
                } else if joined.buffer != source.buffer {
                    joined.flags |= FROM_SEVERAL_BUFFERS;
                }
            }
            if std::mem::replace(&mut facts[to as usize], joined) != joined {
                pending.push(to);
            }
        }
    }
    facts
}

fn gives_pointer(cx: &Context, inst: Inst) -> bool {
    inst.result_type().is_some_and(|ty| logical_storage(cx, cx.ty(ty)).is_some())
}

fn own_facts(cx: &Context, inst: Inst) -> Facts {
    let (op, mut facts) = (inst.op(), Facts::default());
    if op != Op::Function && GIVE_VARIABLE_POINTERS.contains(&op) && gives_pointer(cx, inst) {
        facts.flags |= IS_VARIABLE;
    }
    if enters_matrix(cx, inst) {
        facts.chain = inst.id(word::RESULT);
        facts.flags |= if op.is_typed_access_chain() { IN_ANY_MATRIX | IN_TYPED_MATRIX } else { IN_ANY_MATRIX };
    }
    if op.is_variable() {
        if is_block_array(cx, cx.data_type(inst)) {
            facts.flags |= IS_BLOCK_ARRAY;
        }
        if matches!(
            StorageClass(inst.word(word::Variable::STORAGE_CLASS)),
            StorageClass::StorageBuffer | StorageClass::Workgroup
        ) {
            facts.buffer = inst.id(word::RESULT);
        }
    }
    facts
}

/// Whether `inst` is an access chain that starts at a matrix or comes to one.
fn enters_matrix(cx: &Context, inst: Inst) -> bool {
    let (base, first) = match inst.op() {
        Op::AccessChain | Op::InBoundsAccessChain => {
            (cx.type_of(inst.id(word::AccessChain::BASE)).element, word::AccessChain::INDEXES)
        }
        Op::PtrAccessChain => (cx.type_of(inst.id(word::PtrAccessChain::BASE)).element, word::PtrAccessChain::INDEXES),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            (inst.id(word::UntypedAccessChainKHR::BASE_TYPE), word::UntypedAccessChainKHR::INDEXES)
        }
        Op::UntypedPtrAccessChainKHR => {
            (inst.id(word::UntypedPtrAccessChainKHR::BASE_TYPE), word::UntypedPtrAccessChainKHR::INDEXES)
        }
        _ => return false,
    };
    let mut indexes = inst.ids_from(first);
    let step = |&ty: &Id| {
        let member = indexes.next().map(|index| cx.constant_u64(index).unwrap_or(0) as usize)?;
        if cx.ty(ty).op == Op::TypeStruct {
            cx.def(ty).words_from(word::TypeStruct::MEMBER_TYPES).get(member).map(|&id| Id(id))
        } else {
            Some(cx.ty(ty).element)
        }
    };
    std::iter::successors(Some(base), step).any(|ty| cx.ty(ty).op == Op::TypeMatrix)
}

/// The edges of the graph, each as its source, its target, and the mask of the facts that it carries.
fn edges(cx: &Context) -> Vec<(u32, u32, u8)> {
    let mut edges = Vec::new();
    let parameters: Vec<Vec<u32>> =
        cx.functions().iter().map(|it| cx.parameters(it).map(result_of).collect()).collect();
    let mut function = Inst::MISSING;
    for inst in cx.instructions() {
        let (op, own) = (inst.op(), result_of(inst));
        let operand = |word| result_of(cx.def(inst.id(word)));
        let end = inst.word_count();
        match op {
            Op::Function => function = inst,
            Op::ReturnValue => edges.push((operand(word::ReturnValue::VALUE), result_of(function), IDENTITY)),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => {
                edges.push((operand(word::AccessChain::BASE), own, ANCESTRY))
            }
            _ if op.is_untyped_access_chain() => {
                edges.push((operand(word::UntypedAccessChainKHR::BASE), own, ANCESTRY))
            }
            Op::Phi => edges.extend((FIRST_OPERAND..end).step_by(2).map(|word| (operand(word), own, IDENTITY))),
            Op::Select => edges
                .extend([word::Select::OBJECT_1, word::Select::OBJECT_2].map(|word| (operand(word), own, IDENTITY))),
            Op::CopyObject | Op::Load => edges.push((operand(FIRST_OPERAND), own, IDENTITY)),
            Op::Store => {
                edges.push((operand(word::Store::OBJECT), contents_of(cx.def(inst.id(word::Store::POINTER))), IDENTITY))
            }
            Op::FunctionCall => {
                edges.push((operand(word::FunctionCall::FUNCTION), own, IDENTITY));
                let callee = cx
                    .function_index(inst.id(word::FunctionCall::FUNCTION))
                    .map_or(&[][..], |callee| &parameters[callee]);
                edges.extend(
                    (word::FunctionCall::ARGUMENTS..end)
                        .zip(callee)
                        .map(|(word, &to)| (operand(word), to, IDENTITY | IS_VARIABLE)),
                );
            }
            _ if op.is_variable()
                && matches!(
                    StorageClass(inst.word(word::Variable::STORAGE_CLASS)),
                    StorageClass::Function | StorageClass::Private
                ) =>
            {
                let initialiser = operand(if op == Op::Variable {
                    word::Variable::INITIALIZER
                } else {
                    word::UntypedVariableKHR::INITIALIZER
                });
                edges.extend([(initialiser, own, IDENTITY), (contents_of(inst), own, IDENTITY)]);
            }
            _ => {}
        }
        if gives_pointer(cx, inst) {
            cx.for_each_use(inst, |word, id| {
                if logical_storage(cx, cx.type_of(id)).is_some() {
                    edges.push((operand(word), own, IS_VARIABLE));
                    edges.push((contents_of(inst), contents_of(cx.def(id)), IDENTITY));
                }
            });
        }
    }
    edges
}
