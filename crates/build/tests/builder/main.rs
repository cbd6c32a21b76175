//! The builder and the writer, through their public interface.

mod chores;
mod flow;
mod layout;
mod misuse;
mod read_back;
mod requirements;
mod writer;

use spirvkit_build::*;
use spirvkit_core::Module;

fn builder(target: Target) -> Builder {
    let mut b = Builder::new(target);
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    b
}

fn finish(b: &mut Builder) -> Module<'static> {
    Module::from_words(b.finish().unwrap()).unwrap()
}

/// Defines a function that takes and returns nothing.
fn procedure(b: &mut Builder, body: impl FnOnce(&mut Builder)) -> FunctionId {
    let void = b.type_void();
    b.define_function(void, [], |b, []| body(b))
}

/// The names of the opcodes from the first `start` on, without their prefix.
fn outline(module: &Module, start: Op) -> String {
    let ops = module.instructions().map(|inst| inst.op()).skip_while(|&op| op != start);
    ops.map(|op| op.to_string().split_off(2)).collect::<Vec<_>>().join(" ")
}

/// The words after the first of each instruction with this opcode.
fn operands_of<'m>(module: &'m Module, op: Op) -> Vec<&'m [u32]> {
    module.instructions().filter(|inst| inst.op() == op).map(|inst| inst.words_from(1)).collect()
}
