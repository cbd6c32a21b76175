//! Tells debug information from code.

use spirvkit_core::grammar::{ExtSet, Op, word};
use spirvkit_core::{Inst, Module};

/// Whether `inst` is a name, a line, source text, or an instruction of a set of debug information. Strings are not,
/// since `DebugPrintf` uses them too.
pub(crate) fn is_debug(module: &Module<'_>, inst: Inst<'_>) -> bool {
    match inst.op() {
        Op::String => false,
        Op::ModuleProcessed => true,
        op if op.is_extended() => module.ext_set_of(inst).is_some_and(ExtSet::is_debug_info),
        op => op.is_debug(),
    }
}

/// For each instruction, whether it is debug information or a declaration that nothing else uses.
pub(crate) fn only_for_debugging(module: &Module<'_>) -> Vec<bool> {
    let mut is_needed = module.id_map::<bool>();
    let mut flags = vec![false; module.instruction_count() as usize];
    // Going backwards meets the uses of a constant before its definition.
    for inst in module.instructions().rev() {
        let op = inst.op();
        let is_declaration = matches!(op, Op::String | Op::ExtInstImport | Op::TypeInt | Op::TypeBool)
            || op.is_constant() && !op.is_spec_constant();
        let is_unused = |id| !is_needed[id] && module.decorations(id).as_slice().is_empty();
        let is_for_non_semantics =
            op == Op::Extension && inst.string(word::Extension::NAME) == b"SPV_KHR_non_semantic_info";
        if is_debug(module, inst) || is_for_non_semantics || is_declaration && inst.result().is_some_and(is_unused) {
            flags[inst.index() as usize] = true;
        } else {
            module.for_each_use(inst, |_, id| is_needed[id] = true);
        }
    }
    // The operands of an execution mode or a decoration come later than it does.
    for inst in module.instructions().filter(|inst| matches!(inst.op(), Op::ExecutionModeId | Op::DecorateId)) {
        module.for_each_use(inst, |_, id| {
            for used in [module.definition(id), module.definition(module.type_of(id).id)].into_iter().flatten() {
                flags[used.index() as usize] = false;
            }
        });
    }
    flags
}
