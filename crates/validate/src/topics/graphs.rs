//! The data graphs of `SPV_ARM_graph`.

use crate::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

rules! {
    /// `OpGraphARM` has a graph type. That has its stated number of inputs and then at least one output, each a tensor
    /// or an array of tensors. A graph constant is a tensor.
    TYPE = "graph.type", fix "List the input types and then the output types, and count only the inputs.";
    /// A module with `GraphARM` has a graph entry point. Each names a graph, and lists a `UniformConstant` variable of
    /// the right type for each of its inputs and outputs.
    ENTRY_POINT = "graph.entry-point", fix "List the variables in the order of the graph's type.";
    /// Graph inputs and outputs are chosen by 32-bit integers that are in range, and in Vulkan constant. An element
    /// index selects from an array of tensors.
    INDEX = "graph.index", fix "Count inputs and outputs separately, each from 0.", vuids [9931, 9932];
    /// What is read from a graph's input, or written to its output, has the type that the graph's type gives.
    VALUE = "graph.value", fix "Use the type in `OpTypeGraphARM`, or its element type if there is an element index.";
    /// Graph constants have distinct numbers, and graph entry points distinct names. A graph reads each input, and
    /// writes each output, at most once.
    DUPLICATE = "graph.duplicate", fix "Use the first one's result again, or give the second another number or name.";
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    start: None,
    checks: &[
        (&[Op::TypeGraphARM], graph_type),
        (&[Op::GraphConstantARM], constant),
        (&[Op::GraphEntryPointARM], entry_point),
        (&[Op::GraphARM], graph),
        (&[Op::GraphInputARM, Op::GraphSetOutputARM], port),
        (&[Op::GraphEndARM], |cx, _| {
            cx.state.graphs.open.set(Id::NONE);
            Ok(())
        }),
    ],
    finish: Some(has_entry_point),
};

/// What has been walked of the module's graphs.
#[derive(Default)]
pub(crate) struct Graphs {
    /// The graph being walked, if it is sound.
    open: Cell<Id>,
    /// The position of the first instruction that took each key.
    taken: RefCell<BTreeMap<Key, u32>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Constant(u32),
    Name(Vec<u8>),
    Port { graph: Id, word: usize, element: Option<u64> },
}

/// The word of an `OpTypeGraphARM` at which its inputs and outputs start.
const FIRST_PORT: usize = word::TypeGraphARM::IN_OUT_TYPES;

fn claim(cx: &Context, inst: Inst, key: Key, what: &str) -> Check {
    let first = *cx.state.graphs.taken.borrow_mut().entry(key).or_insert(inst.index());
    if first == inst.index() { Ok(()) } else { Err(duplicate(cx, inst, first, what)) }
}

fn duplicate(cx: &Context, inst: Inst, first: u32, what: &str) -> Fault {
    fault!(DUPLICATE, inst, "`{}` repeats the {what} of an earlier one", inst.op()).related(cx.inst(first), "this one")
}

fn graph_type(cx: &Context, inst: Inst) -> Check {
    let inputs = inst.word(word::TypeGraphARM::NUM_INPUTS);
    let ports = inst.words_from(FIRST_PORT).len() as u32;
    ensure!(ports > inputs, TYPE, inst, "`NumInputs` is {inputs}, which leaves the graph no output");
    for word in FIRST_PORT..inst.word_count() {
        let ty = cx.ty(inst.id(word));
        if (if ty.is_array() { cx.ty(ty.element) } else { ty }).op != Op::TypeTensorARM {
            return Err(cx.wrong_type(&TYPE, inst, word, "a tensor or an array of tensors"));
        }
    }
    Ok(())
}

fn constant(cx: &Context, inst: Inst) -> Check {
    cx.need(&TYPE, inst, RESULT_TYPE, Declared(Op::TypeTensorARM))?;
    claim(cx, inst, Key::Constant(inst.word(word::GraphConstantARM::GRAPH_CONSTANT_ID)), "`GraphConstantID`")
}

fn graph(cx: &Context, inst: Inst) -> Check {
    cx.need(&TYPE, inst, RESULT_TYPE, Declared(Op::TypeGraphARM))?;
    cx.state.graphs.open.set(inst.id(word::RESULT));
    Ok(())
}

fn entry_point(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::GraphEntryPointARM::GRAPH);
    let name = inst.string(word::GraphEntryPointARM::NAME);
    claim(cx, inst, Key::Name(name.to_vec()), "name")?;
    ensure!(
        cx.op_of(id) == Op::GraphARM,
        ENTRY_POINT,
        inst.at(word::GraphEntryPointARM::GRAPH),
        "`Graph` must be an `OpGraphARM`, but {id} is not"
    );
    let ty = cx.def(cx.type_of(id).id);
    let first = word::GraphEntryPointARM::NAME + name.len() / 4 + 1;
    if ty.op() != Op::TypeGraphARM || cx.is_poisoned(ty.id(word::RESULT_WITHOUT_TYPE)) {
        return Ok(());
    }
    let listed = inst.words_from(first).len();
    let ports = ty.words_from(FIRST_PORT).len();
    ensure!(listed == ports, ENTRY_POINT, inst, "the interface needs {ports} ids, but has {listed}");
    for (word, port) in (first..).zip(ty.ids_from(FIRST_PORT)) {
        let variable = inst.id(word);
        let pointer = cx.type_of(inst.id(word));
        let is_uniform = cx.op_of(variable) == Op::Variable && pointer.storage == Some(StorageClass::UniformConstant);
        ensure!(is_uniform, ENTRY_POINT, inst.at(word), "{variable} must be a variable in `UniformConstant`");
        ensure!(pointer.element == port, ENTRY_POINT, inst.at(word), "{variable} must hold {}", cx.ty(port));
    }
    Ok(())
}

/// Checks the reading of an input, or the writing of an output. The type of either is at word 1.
fn port(cx: &Context, inst: Inst) -> Check {
    let is_input = inst.op() == Op::GraphInputARM;
    let (index_word, vuid, noun) = if is_input {
        (word::GraphInputARM::INPUT_INDEX, 9931, "input")
    } else {
        (word::GraphSetOutputARM::OUTPUT_INDEX, 9932, "output")
    };
    let element_word = index_word + 1;
    let indexes = index_word..inst.word_count().min(index_word + 2);
    indexes.clone().try_for_each(|word| cx.expect(&INDEX, inst, word, INT32).map(drop))?;
    for word in indexes.filter(|_| cx.is_vulkan()) {
        let id = inst.id(word);
        ensure!(cx.op_of(id).is_constant(), INDEX, inst.at(word), vuid vuid, "the {noun}'s index {id} is no constant");
    }
    let graph = cx.state.graphs.open.get();
    let Some(index) = cx.constant_u64(inst.id(index_word)).filter(|_| graph != Id::NONE) else { return Ok(()) };
    let ty = cx.def(cx.type_of(graph).id);
    let first_output = FIRST_PORT + ty.word(word::TypeGraphARM::NUM_INPUTS) as usize;
    let mut ports = if is_input { FIRST_PORT..first_output } else { first_output..ty.word_count() };
    let (count, place) = (ports.len(), inst.at(index_word));
    let Some(word) = ports.nth(index as usize) else {
        return Err(fault!(INDEX, place, "there is no {noun} {index}: the graph has {count}"));
    };
    let mut needed = cx.ty(ty.id(word));
    let element = cx.constant_u64(inst.id(element_word));
    let has_element = inst.get(element_word).is_some();
    if has_element {
        let place = inst.at(element_word);
        let length = needed.count;
        ensure!(needed.is_array(), INDEX, place, "{noun} {index} is no array, and so has no elements");
        if let Some(element) = element.filter(|&element| length > 0 && element >= length.into()) {
            return Err(fault!(INDEX, place, "there is no element {element}: {noun} {index} has {length}"));
        }
        needed = cx.ty(needed.element);
    }
    if cx.type_at(inst, word::GraphSetOutputARM::VALUE) != needed {
        return Err(cx.wrong_type(&VALUE, inst, word::GraphSetOutputARM::VALUE, needed));
    }
    if has_element && element.is_none() {
        return Ok(());
    }
    if let Some(&whole) = cx.state.graphs.taken.borrow().get(&Key::Port { graph, word, element: None }) {
        return Err(duplicate(cx, inst, whole, noun));
    }
    claim(cx, inst, Key::Port { graph, word, element }, noun)
}

fn has_entry_point(cx: &Context) {
    if cx.has(Capability::GraphARM) && !cx.has_op(Op::GraphEntryPointARM) {
        cx.report(fault!(ENTRY_POINT, None, "the module declares `GraphARM`, but has no `OpGraphEntryPointARM`"));
    }
}
