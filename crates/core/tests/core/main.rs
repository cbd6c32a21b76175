//! Tests of `spirvkit-core` through its public interface.

mod arithmetic;
mod flow;
mod index;
mod layout;
mod reader;

use spirvkit_core::grammar::{MAGIC, Op, Version};

/// A module of these instructions, each an opcode and its operands.
fn module(bound: u32, instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = vec![MAGIC, Version::V1_3.word(), 0, bound, 0];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op.0);
        words.extend(*operands);
    }
    words
}
