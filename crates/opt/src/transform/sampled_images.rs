//! An `OpSampledImage` must be in the block of each instruction that uses it. Transforms ignore that rule, and this
//! restores it at the end, with a copy in each block that needs one.

use super::Scratch;
use crate::ir::{Function, Ir};
use spirvkit_core::grammar::Op;

/// Gives each block its own copies of the sampled images that it uses.
pub(crate) fn localise_sampled_images(ir: &mut Ir<'_>, function: &mut Function, scratch: &mut Scratch) {
    let homes = scratch.homes.cleared();
    // The latest copy of each sampled image, and whether anything in its own block uses it.
    let copies = scratch.values.cleared();
    let is_used = scratch.numbers.cleared();
    let mut has_changed = false;
    for (position, block) in (0..).zip(&mut function.blocks) {
        for inst in std::mem::take(&mut block.body) {
            for operand in 0..ir.args(inst).len() {
                let original = ir.args(inst)[operand];
                if homes.get(original).is_none() || ir.described(inst).is_some() {
                    continue;
                }
                if homes.get(copies.map(original)) != Some(position) {
                    let copy = ir.duplicate(original);
                    block.body.push(copy);
                    homes.set(copy, position);
                    copies.set(original, copy);
                    has_changed = true;
                }
                ir.args_mut(inst)[operand] = copies.map(original);
                is_used.set(copies.map(original), 1);
            }
            if ir.op(inst) == Op::SampledImage {
                homes.set(inst, position);
            }
            block.body.push(inst);
        }
    }
    for (position, block) in (0..).zip(&mut function.blocks) {
        let is_idle =
            |image| homes.get(image).is_some_and(|home| home != position || has_changed && is_used.at(image) == 0);
        block.body.retain(|&inst| !is_idle(ir.described(inst).unwrap_or(inst)));
    }
}
