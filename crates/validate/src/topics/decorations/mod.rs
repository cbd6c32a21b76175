//! Decorations once groups are resolved: what each means for its target, which go together, and which are required.

mod entry_points;
mod linkage;
mod meanings;
mod members;
mod repeats;
mod resources;

use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic {
    rules: &[entry_points::RULES, linkage::RULES, meanings::RULES, members::RULES, repeats::RULES, resources::RULES],
    finish: Some(finish),
    ..Topic::EMPTY
};

fn finish(cx: &Context) {
    entry_points::check(cx);
    resources::check(cx);
    repeats::check(cx);
    linkage::check(cx);
    meanings::check(cx);
    if cx.is_vulkan() {
        members::check(cx);
    }
}

/// Whether neither the decoration nor its target has been reported.
fn is_sound(cx: &Context, decorated: &Decorated) -> bool {
    !cx.is_poisoned(decorated.target) && !cx.state.annotations.is_rejected(decorated.inst)
}

/// Whether `Block` or `BufferBlock` is on the struct `id` or, as `spirv-val` also counts, on one nested in it.
fn is_or_nests(cx: &Context, id: Id, kind: Decoration) -> bool {
    let part = if kind == Decoration::Block { Part::Block } else { Part::BufferBlock };
    cx.decorations(id).has(kind) || (cx.mentions(Decoration::table(), kind.0) && cx.holds(id, part))
}

/// A fault at the instruction that states a decoration, which also points at what is decorated.
#[cold]
fn misapplied(cx: &Context, rule: &'static Rule, decorated: &Decorated, message: std::fmt::Arguments) -> Fault {
    let target = decorated.target;
    fault!(rule, cx.inst(decorated.inst), "{message}").related(cx.def(target), format_args!("{target} is defined here"))
}
