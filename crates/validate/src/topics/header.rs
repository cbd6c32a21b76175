//! Checks the header's version and id bound, and the universal limits on the numbers of variables and switch cases.

use crate::engine::Phase;
use crate::prelude::*;
use std::cell::Cell;

rules! {
    /// The module's version is no newer than the target environment takes.
    VERSION = "header.version",
        fix "Compile for an older SPIR-V version, or name a newer environment with `--target-env`.";
    /// The header's id bound is at most 4,194,303.
    ID_BOUND = "limit.id-bound", fix "Compact the ids, or raise the limit with `--max-id-bound`.";
    /// A module has at most 65,535 global variables and 524,287 local ones.
    VARIABLES = "limit.variables",
        fix "Use fewer, or raise the limit with `--max-global-variables` or `--max-local-variables`.";
    /// An `OpSwitch` has at most 16,383 cases.
    SWITCH = "limit.switch-branches", fix "Split the switch, or raise the limit with `--max-switch-branches`.";
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    start: Some(header),
    checks: &[(&[Op::Variable], count_variable), (&[Op::Switch], switch_cases)],
    finish: None,
};

/// How many variables have been walked.
#[derive(Default)]
pub(crate) struct VariableCounts {
    local: Cell<u32>,
    global: Cell<u32>,
}

fn header(cx: &Context) {
    let (target, version) = (cx.options.target, cx.version);
    if version > target.spirv_version() {
        cx.report(fault!(
            VERSION,
            None,
            "the module is SPIR-V {version}, but `{target}` takes at most {}",
            target.spirv_version()
        ));
    }
    let bound = cx.header().bound;
    let limit = cx.options.limits.id_bound;
    if bound > limit {
        cx.report(fault!(ID_BOUND, None, "the header's id bound is {bound}, and the limit is {limit}"));
    }
}

fn count_variable(cx: &Context, inst: Inst) -> Check {
    let counts = &cx.state.variables;
    let limits = &cx.options.limits;
    let (count, limit, kind) = match StorageClass(inst.word(word::Variable::STORAGE_CLASS)) {
        StorageClass::Function => (&counts.local, limits.local_variables, "local"),
        _ => (&counts.global, limits.global_variables, "global"),
    };
    if count.replace(count.get() + 1) == limit {
        cx.report_in(Phase::Structure, fault!(VARIABLES, inst, "the module has more than {limit} {kind} variables"));
    }
    Ok(())
}

fn switch_cases(cx: &Context, inst: Inst) -> Check {
    let words_each = cx.type_of(inst.id(word::Switch::SELECTOR)).width.div_ceil(32) as usize + 1;
    let cases = inst.words_from(word::Switch::TARGETS).len() / words_each;
    let limit = cx.options.limits.switch_branches;
    ensure!(cases <= limit as usize, SWITCH, inst, "the switch has {cases} cases, and the limit is {limit}");
    Ok(())
}
