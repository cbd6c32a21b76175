//! Keeps a result valid where optimising has revealed a value that a rule forbids.
//!
//! Some rules are about values at run time, and the validator judges them only for constants: a ray's `Tmin` is at most
//! its `Tmax`, or a mesh shader writes no primitive past its count. Folding can turn such an operand into a constant,
//! in code that may never run. The operand then goes through an `OpCopyObject`, which computes the same.

use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Diagnostics, Header, Id, Inst, Module, Severity};
use std::collections::BTreeSet;

/// The words of `module` with a copy for each constant in its code that `diagnostics` blame, unless there is none.
pub(crate) fn with_blamed_constants_copied(module: &Module<'_>, diagnostics: &Diagnostics) -> Option<Vec<u32>> {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let places = errors.filter_map(|error| Some((error.place?.instruction, usize::from(error.place?.word?))));
    let blamed: BTreeSet<_> =
        places.filter(|&(position, word)| is_known(module, module.inst(position), word)).collect();
    blamed.first()?;

    let mut bound = module.header().bound;
    let mut words = module.header().words().to_vec();
    for inst in module.instructions() {
        let mut changed = inst.words().to_vec();
        for &(_, operand) in blamed.range((inst.index(), 0)..(inst.index() + 1, 0)) {
            let (constant, copy) = (inst.id(operand), Id(bound));
            bound = bound.checked_add(1)?;
            words.extend([word::first(Op::CopyObject, 4), module.type_of(constant).id.0, copy.0, constant.0]);
            changed[operand] = copy.0;
        }
        words.extend(changed);
    }
    words[..Header::WORDS].copy_from_slice(&Header { bound, ..*module.header() }.words());
    Some(words)
}

/// Whether `inst` is in a function, and its `operand` is a constant or a composite, which may have constant parts.
fn is_known(module: &Module<'_>, inst: Inst<'_>, operand: usize) -> bool {
    let mut is_known = false;
    module.for_each_use(inst, |word, id| {
        let op = module.op_of(id);
        is_known |= word == operand && (op.is_constant() || op == Op::CompositeConstruct);
    });
    is_known && module.function_containing(inst.index()).is_some()
}
