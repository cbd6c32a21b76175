//! Removes a store that a later store of the same block overwrites before anything can read it.

use super::Context;
use crate::ir::{Class, Ir, Space, Value};
use smallvec::SmallVec;

/// How many later stores are remembered.
const MOST_REMEMBERED: usize = 16;

/// Removes the overwritten stores of the function.
pub(crate) fn eliminate_dead_stores(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, .. } = cx;
    let mut has_changed = false;
    for block in &mut function.blocks {
        // The pointers that are stored through further on, with nothing between that may read them.
        let mut overwritten = SmallVec::<[(Space, Value); MOST_REMEMBERED]>::new();
        let mut has_dead = false;
        for inst in block.body.iter_mut().rev() {
            let pointer = ir.first_arg(*inst);
            match ir[*inst].class {
                Class::Pure | Class::Convergent | Class::Debug => {}
                Class::Load if overwritten.is_empty() => {}
                Class::Load | Class::Store if ir.is_synchronised(pointer) || is_untraced_local(ir, pointer) => {
                    overwritten.clear()
                }
                Class::Load => {
                    let read = ir.space(pointer);
                    overwritten.retain(|&mut (space, later)| space != read || !ir.may_alias(space, pointer, later));
                }
                Class::Store if overwritten.iter().any(|&(_, later)| covers(ir, later, pointer)) => {
                    *inst = Value::NONE;
                    has_dead = true;
                }
                Class::Store => {
                    if overwritten.len() == MOST_REMEMBERED {
                        overwritten.remove(0);
                    }
                    // An untyped pointer does not say how much is written.
                    overwritten.extend(ir.pointee(pointer).some().map(|_| (ir.space(pointer), pointer)));
                }
                _ => overwritten.clear(),
            }
        }
        if has_dead {
            block.body.retain(|&inst| inst != Value::NONE);
            has_changed = true;
        }
    }
    has_changed
}

/// Before legalisation, a pointer that its type says is local may point to anything.
fn is_untraced_local(ir: &Ir<'_>, pointer: Value) -> bool {
    ir.space(pointer) == Space::Local && !matches!(ir[ir.root(pointer)].class, Class::Variable | Class::Parameter)
}

/// Whether `whole` points to all that `part` points to.
fn covers(ir: &Ir<'_>, whole: Value, part: Value) -> bool {
    let (whole_base, whole_indices) = ir.base_and_indices(whole);
    let (base, indices) = ir.base_and_indices(part);
    whole_base == base && indices.starts_with(whole_indices)
}
