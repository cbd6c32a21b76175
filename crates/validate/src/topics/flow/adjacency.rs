//! Instructions that have a fixed place in their block.

use crate::prelude::*;

rules! {
    /// A function's variables are the first instructions of its first block.
    VARIABLE = "flow.variable-position", fix "Hoist the variable to the top of the entry block, and store to it here.";
    /// `OpPhi` instructions come first in their block, which is not the function's first.
    PHI = "flow.phi-position", fix "Move the `OpPhi` up to the label, or give it a new block.";
    /// A merge instruction is the second to last in its block. `OpSelectionMerge` goes with `OpBranchConditional` or
    /// `OpSwitch`, and `OpLoopMerge` with `OpBranch` or `OpBranchConditional`.
    MERGE = "flow.merge-position",
        fix "Emit the merge instruction directly before the branch, after any line information.";
}

/// The last instruction before `inst` that is not line information or from one of the older debug sets.
#[inline]
fn previous<'m>(cx: &Context<'m>, inst: Inst) -> Inst<'m> {
    let is_transparent = |inst: &Inst| {
        matches!(inst.op(), Op::Line | Op::NoLine) || (cx.is_debug_info(*inst) && !cx.is_non_semantic(*inst))
    };
    (0..inst.index()).rev().map(|index| cx.module.inst(index)).find(|it| !is_transparent(it)).unwrap_or(Inst::MISSING)
}

fn opens_function(cx: &Context, label: Inst) -> bool {
    label.op() == Op::Label && matches!(previous(cx, label).op(), Op::Function | Op::FunctionParameter)
}

pub(super) fn variable(cx: &Context, inst: Inst) -> Check {
    if cx.block.is_some() && StorageClass(inst.word(word::Variable::STORAGE_CLASS)) == StorageClass::Function {
        let before = previous(cx, inst);
        // The variable is sound wherever it stands, so its uses are still checked.
        if !before.op().is_variable() && !opens_function(cx, before) {
            let fault =
                fault!(VARIABLE, inst, "{} is not declared at the start of its function", inst.id(word::RESULT));
            cx.report(fault.related(before, "it comes after this"));
        }
    }
    Ok(())
}

pub(super) fn phi(cx: &Context, inst: Inst) -> Check {
    let before = previous(cx, inst);
    ensure!(!opens_function(cx, before), PHI, inst, "`OpPhi` cannot be in a function's first block");
    let op = before.op();
    ensure!(matches!(op, Op::Label | Op::Phi), PHI, inst, "`OpPhi` must start its block, but comes after `{op}`");
    Ok(())
}

/// Checks that the merge instruction `inst` is directly followed by one of `branches`.
#[inline]
pub(super) fn merge(cx: &Context, inst: Inst, branches: [Op; 2]) -> Check {
    let next = cx.inst(inst.index() + 1);
    if branches.contains(&next.op()) {
        return Ok(());
    }
    let fault = fault!(MERGE, inst, "`{}` must come directly before {}", inst.op(), one_of(branches));
    Err(fault.related(next, format_args!("`{}` follows it", next.op())))
}
