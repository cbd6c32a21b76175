//! What `LinkageAttributes` demands of functions and variables.

use crate::prelude::*;

rules! {
    /// A function has no body exactly when it is imported, and an imported variable has no initialiser: the module
    /// that exports them gives those.
    IMPORT = "linkage.import", fix "Give the function a body or `LinkageAttributes` with `Import`, but not both.";
    /// The function of an entry point has no `LinkageAttributes`.
    ENTRY_POINT = "linkage.entry-point", fix "Export a separate function, and call it from the entry point.";
}

pub(super) fn check(cx: &Context) {
    for function in cx.functions().iter().filter(|function| !cx.is_poisoned(function.id)) {
        cx.passes(function_body(cx, function.id, !function.blocks.is_empty()));
    }
    if !cx.has(Capability::Linkage) {
        return;
    }
    for variable in cx.global_variables().filter(|variable| variable.op() == Op::Variable) {
        if let Some(import) =
            variable.get(word::Variable::INITIALIZER).and_then(|_| import_of(cx, variable.id(word::RESULT)))
        {
            let fault =
                fault!(IMPORT, variable, "{} is imported, so it cannot have an initialiser", variable.id(word::RESULT));
            cx.report(fault.related(import, "imported here").help("initialise it in the module that exports it"));
        }
    }
    for entry in cx.entry_points().iter().filter(|entry| !cx.is_poisoned(entry.function)) {
        if let Some(linkage) = cx.decorations(entry.function).find(Decoration::LinkageAttributes) {
            let name = Quoted(entry.name(cx));
            let message = format_args!("{} is the entry point {name}, so it cannot be linked", entry.function);
            cx.report(super::misapplied(cx, &ENTRY_POINT, linkage, message));
        }
    }
}

fn import_of<'c>(cx: &'c Context, id: Id) -> Option<Inst<'c>> {
    let linkages = cx.decorations(id).into_iter().filter(|decorated| decorated.kind == Decoration::LinkageAttributes);
    linkages.map(|linkage| cx.inst(linkage.inst)).find(|inst| inst.words().last() == Some(&LinkageType::Import.0))
}

fn function_body(cx: &Context, id: Id, has_body: bool) -> Check {
    match (import_of(cx, id), has_body) {
        (None, false) => Err(fault!(IMPORT, cx.def(id), "{id} has no body, and is not imported")),
        (Some(import), true) => {
            Err(fault!(IMPORT, cx.def(id), "{id} is imported, so it cannot have a body")
                .related(import, "imported here"))
        }
        _ => Ok(()),
    }
}
